"""What changed between two states, each value with its quote."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import pandas as pd

from searchos_nb.report import shown_finding
from searchos_nb.session.frames import Frames, as_cell
from searchos_nb.state import State
from searchos_nb.state.coverage import key_identity
from searchos_nb.values import Data

TEXTS = ["key", "column", "change", "old_quote", "new_quote", "old_url", "new_url"]
COLUMNS = ["row", *TEXTS[:3], "old", "new", *TEXTS[3:]]


class Shown(NamedTuple):
    place: tuple[Hashable, str, str]  # its row's label and name, and its column's name
    value: Data | None = None
    quote: str | None = None
    url: str | None = None


Cells = dict[tuple[Hashable, str], Shown]


def cells_of(state: State, frames: Frames, *, by_id: bool) -> Cells:
    """Two states of one session are matched by id, so that a renamed row or column is still itself."""
    plan, coverage = state.plan, state.coverage
    cells: Cells = {}
    for label, _, row in frames.lines(state):
        for column in plan.shown if row else ():
            if row and (value := coverage.value(row, column)) is not None:
                finding = shown_finding(coverage, row.id, column)
                citation = (finding.quote, coverage.sources[finding.source].url) if finding else ()
                name = (row.id, column) if by_id else (key_identity("", row.key), plan.name(column))
                cells.setdefault(name, Shown((label, coverage.name(row), plan.name(column)), value, *citation))
    return cells


def differences(before: Cells, after: Cells) -> pd.DataFrame:
    lines: list[tuple[Any, ...]] = []
    for name, latest in (after | {name: cell for name, cell in before.items() if name not in after}).items():
        old, new = before.get(name, Shown(latest.place)), after.get(name, Shown(latest.place))
        if old.value != new.value:
            change = "added" if old.value is None else "removed" if new.value is None else "changed"
            values = as_cell(old.value), as_cell(new.value)
            lines.append((*latest.place, change, *values, old.quote, new.quote, old.url, new.url))
    frame = pd.DataFrame(lines, columns=COLUMNS, dtype=object).astype(dict.fromkeys(TEXTS, "string"))
    return frame.assign(row=frame["row"].infer_objects())

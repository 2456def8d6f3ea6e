"""Undo in the workbench, and the words that tell what an edit did: what Undo would reverse, and what was lost."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from searchos_nb.errors import SearchOSError
from searchos_nb.session import Session
from searchos_nb.state import Row, State

LONGEST_DESCRIPTION = 160  # characters

MAX_ROWS_NAMED = 3  # in a notice


class UndoButton:
    """The Undo button. It reverses all the edits of one action, such as a paste, together."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._actions: dict[int, tuple[int, str]] = {}  # by its last edit: the step before an action, and its name

    @contextmanager
    def as_one_action(self, description: str) -> Iterator[None]:
        """Make the block's edits one action. If one of them is refused, the others are undone."""
        before = self._session.step
        try:
            yield
        except SearchOSError:
            self._undo_back_to(before)
            raise
        if (latest := self._latest_edit()) > before:
            self._actions[latest] = before, description

    def undo(self) -> None:
        if action := self._actions.pop(self._latest_edit(), None):
            self._undo_back_to(action[0])
        else:
            self._session.undo()

    def describe(self, state: State) -> str | None:
        """What Undo would reverse, in words. None if there is no edit."""
        if not state.edits:
            return None
        step = next(reversed(state.edits))
        return self._actions[step][1] if step in self._actions else describe_edit(state.edits[step])

    def _latest_edit(self) -> int:
        with self._session.read() as state:
            return next(reversed(state.edits), 0)

    def _undo_back_to(self, step: int) -> None:
        while self._latest_edit() > step:
            self._session.undo()


@lru_cache(maxsize=1)
def describe_edit(call: str) -> str:
    """Describe an edit that the log names by its call, such as `drop_column('Area')`, or as `said` and some words."""
    if call.startswith("said "):
        words = f"the changes made for “{call.removeprefix('said ')}”"
    else:
        name, _, arguments = call.partition("(")
        try:
            words = _phrase(name, ast.literal_eval(f"[{arguments[:-1]}]"))
        except (ValueError, SyntaxError):  # an argument was an object, such as a date
            words = _phrase(name, [])
    return words if len(words) <= LONGEST_DESCRIPTION else f"{words[:LONGEST_DESCRIPTION]}…"


def _phrase(name: str, arguments: list[Any]) -> str:
    match name, arguments:
        case "set", [row, column, None | ""]:
            return f"deleting {_cell(row, column)}"
        case "set", [row, column, value]:
            return f"setting {_cell(row, column)} to {value}"
        case "reject", [row, column, *_]:
            return f"rejecting {_cell(row, column)}"
        case "mark", [row, column, right]:
            return f"marking {_cell(row, column)} as {'right' if right else 'wrong'}"
        case "teach", [row, column, *_, whole_column]:
            return f"reading {f'the column {column}' if whole_column else _cell(row, column)} from the page"
        case "accept", _:
            return "accepting suggestions"
        case "choose", _:
            return "choosing a value"
        case "repair", [cells]:
            return f"looking again for {_cells(cells)}"
        case "repair", _:
            return "looking again"
        case "confirm", [cells]:
            return f"confirming {_cells(cells)}"
        case "confirm", _:
            return "seeking second sources"
        case "prioritise", [cells]:
            return f"prioritising {_cells(cells)}"
        case "block", [host]:
            return f"blocking {host}"
        case "add_column", [column, *_]:
            return f"adding the column {column}"
        case "edit_column", [column, _]:
            return f"the change to the column {column}"
        case "drop_column", [column]:
            return f"dropping the column {column}"
        case "add_rows", [rows]:
            return f"adding {_rows(rows)}"
        case "drop_rows", [rows]:
            return f"dropping {_rows(rows)}"
        case "merge_rows", [kept, merged]:
            return f"merging {_row(merged)} into {_row(kept)}"
    return "the latest edit"


def _row(label: Any) -> str:
    if isinstance(label, dict | tuple | list):
        return " ".join(map(str, label.values() if isinstance(label, dict) else label))
    return label if isinstance(label, str) else f"row {label}"


def _rows(labels: list[Any]) -> str:
    return _row(labels[0]) if len(labels) == 1 else f"{len(labels):,} rows"


def _cell(row: Any, column: str) -> str:
    return f"{column} of {_row(row)}"


def _cells(cells: list[Any]) -> str:
    return _cell(*cells[0]) if len(cells) == 1 else f"{len(cells):,} cells"


class RowsBefore:
    """The main table's rows as they stood before an edit."""

    def __init__(self, state: State) -> None:
        self._rows = state.coverage.shown_rows()
        self._keys = [row.key for row in self._rows]

    def losses(self, state: State) -> str | None:
        """A notice of the rows and values that have left the table unasked since then. None if none has."""
        coverage = state.coverage
        shown = {row.id for row in coverage.shown_rows()}
        gone = [row for row in self._rows if row.id not in shown and not row.dropped and row.merged_into is None]
        renamed = [
            row
            for row, key in zip(self._rows, self._keys, strict=True)
            if row.key != key and _has_withdrawn_values(state, row)
        ]
        reasons: dict[str, list[Row]] = {}
        for row in gone:
            reasons.setdefault(_why_gone(state, row), []).append(row)
        sentences = [f"{_listed(state, rows)} left the table{reason}." for reason, rows in reasons.items()]
        if renamed:
            sentences.append(f"The values found under the old name of {_listed(state, renamed)} were set aside.")
        return " ".join([*sentences, "Undo reverses this."]) if sentences else None


def blocked_rows_note(state: State) -> str | None:
    """A note on the rows that only blocked sites listed."""
    coverage = state.coverage
    if not coverage.blocked:
        return None
    key = state.plan.main.key
    hosts = Counter[str]()
    for row in coverage.rows.values():
        if row.table != state.plan.main.name or row.dropped or coverage.belongs(row):
            continue
        findings = [finding for column in key for finding in coverage.all_findings(row, column)]
        if findings and all(coverage.finding_status(finding) == "blocked" for finding in findings):
            hosts[coverage.sources[findings[0].source].host] += 1
    if not hosts:
        return None
    rows = "1 row is" if hosts.total() == 1 else f"{hosts.total():,} rows are"
    return f"{rows} left out, listed only by a blocked site: {', '.join(hosts)}."


def _has_withdrawn_values(state: State, row: Row) -> bool:
    coverage = state.coverage
    key = state.plan.main.key
    findings = (finding for column in row.cells if column not in key for finding in coverage.all_findings(row, column))
    return any(coverage.finding_status(finding) == "withdrawn" for finding in findings)


def _why_gone(state: State, row: Row) -> str:
    plan = state.plan
    if failed := state.coverage.failed_condition(row) or state.coverage.failed_condition(row, among_others=True):
        return f", since the question asks that {plan.describe(failed)}"
    return f", since the question asks for only the first {plan.limit:,}" if plan.limit else ""


def _listed(state: State, rows: Sequence[Row]) -> str:
    names = ", ".join(map(state.coverage.row_name, rows[:MAX_ROWS_NAMED]))
    return f"{names} and {len(rows) - MAX_ROWS_NAMED:,} more" if len(rows) > MAX_ROWS_NAMED else names

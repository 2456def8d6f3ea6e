"""The state as DataFrames. Each is a snapshot: changing it changes nothing."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from searchos_nb.errors import BadInput
from searchos_nb.report import Snapshot, shown_finding
from searchos_nb.state import Finding, Row, State
from searchos_nb.values import Data, to_array

EVIDENCE = {
    "row": "object",
    "row_id": "int64",
    "column": "string",
    "value": "object",
    "raw": "string",
    "url": "string",
    "quote": "string",
    "method": "string",
    "confidence": "float64",
    "chosen": "bool",
    "status": "string",
    "fetched_at": "datetime64[us, UTC]",
    "finding": "int64",
    "title": "string",
    "page": "Int64",
    "how": "string",
    "via": "string",
}


class Line(NamedTuple):
    """A row of `df`."""

    label: Hashable
    id: int  # unique, though labels may not be
    row: Row | None  # None where the caller's table has no key


class Frames:
    """Rows are labelled by their ids."""

    nested = False  # whether labels are tuples

    def lines(self, state: State) -> list[Line]:
        return [Line(row.id, row.id, row) for row in state.coverage.shown()]

    def rows_at(self, state: State, label: Any) -> list[Row]:
        """The rows under an index label, dropped ones included."""
        row = state.coverage.row(int(label)) if pd.api.types.is_integer(label) else None
        if row is None:
            raise no_row(label)
        return [row]

    def other_columns(self, state: State) -> Collection[Hashable]:
        """Those of `df` that the state knows nothing of."""
        return ()

    def keeps_own(self, state: State, line: Line, column: str) -> bool:
        """Whether `df` shows a value of the caller's there, and not the state's."""
        return False

    def df(self, state: State) -> pd.DataFrame:
        return table_frame(state, state.coverage.shown(), state.plan.shown)

    def states(self, state: State) -> pd.DataFrame:
        rows, plan = state.coverage.shown(), state.plan
        cells = {plan.name(column): [state.cell_state(row, column) for row in rows] for column in plan.shown}
        return pd.DataFrame(cells, index=_index(rows), dtype="string")

    def evidence(self, state: State) -> pd.DataFrame:
        found = [entry for line in self.lines(state) for entry in self._evidence(state, line)]
        frame = pd.DataFrame(found, columns=list(EVIDENCE), dtype=object)
        frame["fetched_at"] = pd.to_datetime(frame["fetched_at"].astype(float).round(), unit="s", utc=True)
        frame["row"] = frame["row"].infer_objects()
        return frame.astype({name: dtype for name, dtype in EVIDENCE.items() if dtype != "object"})

    def shown(self, state: State, line: Line, column: str) -> Finding | None:
        finding = shown_finding(state.coverage, line.row.id, column) if line.row else None
        if finding and column not in state.plan.main.key and self.keeps_own(state, line, column):
            return None
        return finding

    def for_export(self, state: State) -> pd.DataFrame:
        return self.df(state)

    def snapshot(self, state: State) -> Snapshot:
        lines, plan = self.lines(state), state.plan
        findings: dict[Hashable, list[Finding | None]] = {
            plan.name(column): [self.shown(state, line, column) for line in lines] for column in plan.shown
        }
        return Snapshot(state, self.for_export(state), findings, self.evidence(state))

    def _evidence(self, state: State, line: Line) -> Iterator[tuple[Any, ...]]:
        for column in state.plan.columns if line.row else ():
            holder = line.row and state.coverage.holder(line.row, column)
            if holder and (findings := state.coverage.evidence(holder, column)):
                shown = self.shown(state, line, column)
                yield from ((line.label, line.id, *_describe(state, f, chosen=f is shown)) for f in findings)


def no_row(label: object) -> BadInput:
    return BadInput(f"There is no row {label!r}. Give a label of df.index, or a dict of key values.")


def as_cell(value: Data | None) -> Any:
    return list(value) if isinstance(value, tuple) else value


def table_frame(state: State, rows: Sequence[Row], columns: Sequence[str]) -> pd.DataFrame:
    plan, value = state.plan, state.coverage.value
    arrays = {plan.name(c): to_array([value(row, c) for row in rows], plan.columns[c]) for c in columns}
    return pd.DataFrame(arrays, index=_index(rows))


def tables(state: State) -> dict[str, pd.DataFrame]:
    plan = state.plan
    return {
        table.name: table_frame(state, state.coverage.shown(table.name), [c for c in table.columns if c in plan.shown])
        for table in plan.tables
    }


def _index(rows: Sequence[Row]) -> "pd.Index[int]":
    return pd.Index([row.id for row in rows], dtype="int64")


def _describe(state: State, finding: Finding, *, chosen: bool) -> tuple[Any, ...]:
    source = state.coverage.sources[finding.source]
    return (
        state.plan.name(finding.column),
        as_cell(finding.value),
        finding.raw,
        source.url,
        finding.quote,
        finding.method,
        finding.confidence,
        chosen,
        state.coverage.status(finding),
        source.fetched_at,
        finding.id,
        source.title,
        finding.page,
        finding.how,
        source.via,
    )

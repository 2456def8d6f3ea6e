"""The state as DataFrames. Each is a snapshot: changing it changes nothing."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import pandas as pd

from searchos_nb.errors import BadInput
from searchos_nb.state import Finding, Row, State
from searchos_nb.values import to_array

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


class Frames:
    """Rows are labelled by their ids."""

    def labelled(self, state: State) -> list[tuple[Hashable, Row]]:
        return [(row.id, row) for row in state.coverage.shown()]

    def rows_at(self, state: State, label: object) -> list[Row]:
        """The rows under an index label, dropped ones included."""
        row = state.coverage.row(int(label)) if pd.api.types.is_integer(label) else None
        if row is None:
            raise BadInput(f"There is no row {label!r}. Give a label of df.index, or a dict of key values.")
        return [row]

    def df(self, state: State) -> pd.DataFrame:
        return table_frame(state, state.coverage.shown(), state.plan.shown)

    def states(self, state: State) -> pd.DataFrame:
        rows, plan = state.coverage.shown(), state.plan
        cells = {plan.name(column): [state.cell_state(row, column) for row in rows] for column in plan.shown}
        return pd.DataFrame(cells, index=_index(rows), dtype="string")

    def evidence(self, state: State) -> pd.DataFrame:
        lines = [line for label, row in self.labelled(state) for line in _evidence_lines(state, label, row)]
        frame = pd.DataFrame(lines, columns=list(EVIDENCE), dtype=object)
        frame["fetched_at"] = pd.to_datetime(frame["fetched_at"].astype(float).round(), unit="s", utc=True)
        frame["row"] = frame["row"].infer_objects()
        return frame.astype({name: dtype for name, dtype in EVIDENCE.items() if dtype != "object"})


def _index(rows: Sequence[Row]) -> pd.Index:
    return pd.Index([row.id for row in rows], dtype="int64")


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


def _evidence_lines(state: State, label: Hashable, row: Row) -> Iterator[tuple[Any, ...]]:
    coverage = state.coverage
    for column in state.plan.columns:
        if holder := coverage.holder(row, column):
            cell = holder.cell(column)
            for finding in coverage.evidence(holder, column):
                yield label, row.id, *_describe(state, finding, chosen=finding is cell.verdict.winner and not cell.pin)


def _describe(state: State, finding: Finding, *, chosen: bool) -> tuple[Any, ...]:
    source = state.coverage.sources[finding.source]
    return (
        state.plan.name(finding.column),
        list(finding.value) if isinstance(finding.value, tuple) else finding.value,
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

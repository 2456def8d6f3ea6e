"""The state as DataFrames: the table, its evidence and its differences. Changing one does not change the session."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from msgspec import structs

from searchos_nb.errors import BadInput
from searchos_nb.report import ExportTables, other_quotes
from searchos_nb.state import Finding, Row, State
from searchos_nb.state.rows import key_identity
from searchos_nb.state.suggestions import open_suggestions
from searchos_nb.values import Condition, Data, show, to_array

EVIDENCE_DTYPES = {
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
    "reason": "string",
    "other_quotes": "string",
}

SUGGESTION_DTYPES = {
    "row": "object",
    "key": "string",
    "column": "string",
    "value": "object",
    "label": "string",
    "quote": "string",
    "url": "string",
    "confidence": "float64",
    "finding": "int64",
}

_DIFF_TEXTS = ["key", "column", "change", "old_quote", "new_quote", "old_url", "new_url"]
_DIFF_COLUMNS = ["row", *_DIFF_TEXTS[:3], "old", "new", *_DIFF_TEXTS[3:]]


class FrameLine(NamedTuple):
    """One line of `df`: its label, and the row of the state that it shows."""

    label: Hashable
    id: int  # unique, though labels may not be
    row: Row | None  # None where the caller's table has no key


class Frames:
    """Builds a session's DataFrames, with rows labelled by their ids. `Overlay` does so for the caller's own table."""

    nested = False  # whether labels are tuples

    def lines(self, state: State) -> list[FrameLine]:
        """Return the lines of `df`, in order."""
        return [FrameLine(row.id, row.id, row) for row in state.coverage.answer_rows()]

    def row_at(self, state: State, label: Any) -> Row:
        """Return the row under an index label, even a dropped one."""
        row = state.coverage.row(int(label)) if pd.api.types.is_integer(label) else None
        if row is None:
            raise no_row_error(label)
        return row

    def other_columns(self, state: State) -> Collection[Hashable]:
        """Return the columns of `df` that the state knows nothing of."""
        return ()

    def shows_callers_value(self, state: State, line: FrameLine, column: str) -> bool:
        """Whether `df` shows the caller's own value in a cell, and not the state's."""
        return False

    def df(self, state: State) -> pd.DataFrame:
        return table_frame(state, state.coverage.answer_rows(), state.plan.shown_columns)

    def states(self, state: State) -> pd.DataFrame:
        rows = state.coverage.answer_rows()
        plan = state.plan
        cells = {
            plan.column_name(column): [state.cell_state(row, column) for row in rows] for column in plan.shown_columns
        }
        return pd.DataFrame(cells, index=_index(rows), dtype="string")

    def evidence(self, state: State) -> pd.DataFrame:
        plan = state.plan
        found = [entry for line in self.lines(state) for entry in self._evidence(state, line, plan.columns)]
        for row in state.coverage.shown_rows() if plan.groups else ():
            found += self._evidence(state, FrameLine(row.id, row.id, row), plan.main.columns)
        frame = pd.DataFrame(found, columns=list(EVIDENCE_DTYPES), dtype=object)
        frame["fetched_at"] = pd.to_datetime(frame["fetched_at"].astype(float).round(), unit="s", utc=True)
        frame["row"] = frame["row"].infer_objects()
        return frame.astype({name: dtype for name, dtype in EVIDENCE_DTYPES.items() if dtype != "object"})

    def support(self, state: State) -> pd.DataFrame:
        plan = state.plan
        lines = self.lines(state)
        shape = self.df(state)
        counts = pd.DataFrame(0, index=shape.index, columns=shape.columns, dtype="int64")
        for column in (column for column in plan.shown_columns if plan.column_name(column) in shape.columns):
            counts[plan.column_name(column)] = [
                state.coverage.support(line.row, column) if line.row and self.cited_findings(state, line, column) else 0
                for line in lines
            ]
        return counts

    def cited_findings(self, state: State, line: FrameLine, column: str) -> list[Finding]:
        """Return the findings that a cell's value in `df` rests on."""
        found = state.coverage.cited_findings(line.row, column) if line.row else []
        return (
            []
            if found and column not in state.plan.main.key and self.shows_callers_value(state, line, column)
            else found
        )

    def for_export(self, state: State) -> pd.DataFrame:
        return self.df(state)

    def export_tables(self, state: State) -> ExportTables:
        """Gather what an export needs."""
        lines = self.lines(state)
        plan = state.plan
        findings: dict[Hashable, list[list[Finding]]] = {
            plan.column_name(column): [self.cited_findings(state, line, column) for line in lines]
            for column in plan.shown_columns
        }
        unsought: dict[Hashable, set[int]] = {}
        for column in plan.shown_columns:
            if plan.columns[column].blank:
                states = (state.cell_state(line.row, column) if line.row else "empty" for line in lines)
                open_places = {place for place, how in enumerate(states) if how in ("failed", "searching", "empty")}
                unsought[plan.column_name(column)] = open_places
        return ExportTables(state, self.for_export(state), findings, partial(self.evidence, state), unsought)

    def _evidence(self, state: State, line: FrameLine, columns: Iterable[str]) -> Iterator[tuple[Any, ...]]:
        coverage = state.coverage
        for column in columns:
            if not (line.row and (holder := coverage.row_holding(line.row, column))):
                continue
            chosen = self.cited_findings(state, line, column)
            if coverage.is_computed(holder, column):
                findings = chosen = [_as_input(state, finding, holder, column) for finding in chosen]
            else:
                findings = coverage.all_findings(holder, column)
            numbers = {finding.id for finding in chosen}
            for finding in findings:
                yield line.label, line.id, *_evidence_values(state, finding, chosen=finding.id in numbers)


def no_row_error(label: object) -> BadInput:
    """Make the error for a label that names no row, with advice on how to name one."""
    return BadInput(f"There is no row {label!r}. Give a label of df.index, or a dict of key values.")


def _quotes_and_urls(state: State, findings: Sequence[Finding]) -> tuple[str | None, str | None]:
    """Return the findings' distinct quotes and their addresses, one to a line, or None where there are none."""
    quotes = dict.fromkeys(finding.quote for finding in findings)
    urls = dict.fromkeys(state.coverage.sources[finding.source].url for finding in findings)
    return "\n".join(quotes) or None, "\n".join(urls) or None


def as_cell(value: Data | None) -> Any:
    """Return a stored value as a DataFrame holds it, with a list for a tuple."""
    return list(value) if isinstance(value, tuple) else value


def table_frame(state: State, rows: Sequence[Row], columns: Sequence[str]) -> pd.DataFrame:
    """Return these rows and columns as a typed DataFrame."""
    plan, value = state.plan, state.coverage.value
    arrays = {plan.column_name(c): to_array([value(row, c) for row in rows], plan.columns[c]) for c in columns}
    return pd.DataFrame(arrays, index=_index(rows))


def tables(state: State) -> dict[str, pd.DataFrame]:
    """Return each of the plan's tables as a DataFrame, by name."""
    plan = state.plan
    return {
        table.name: table_frame(state, state.coverage.shown_rows(table.name), plan.shown_columns_of(table.name))
        for table in plan.tables
    }


def excluded(state: State) -> pd.DataFrame:
    """Return the rows that a condition or a criterion keeps out, each with why and its quote."""
    plan, coverage = state.plan, state.coverage
    failures = coverage.excluded_rows()
    lines = []
    for row, condition in failures:
        name = plan.column_name(condition.column)
        grounds = coverage.cited_findings(row, condition.column)
        test = name if condition.column in plan.criteria else plan.describe(condition)
        lines.append((test, why_excluded(state, row, condition), *_quotes_and_urls(state, grounds)))
    rows = [row for row, _ in failures]
    keys = table_frame(
        state, rows, [c for c in dict.fromkeys((*plan.answer_table.key, *plan.main.key)) if c in plan.columns]
    )
    reasons = pd.DataFrame(lines, index=keys.index, columns=["condition", "why", "quote", "url"], dtype="string")
    return pd.concat([keys, reasons], axis=1)


def why_excluded(state: State, row: Row, condition: Condition) -> str:
    """Say in a sentence why a row fails a condition."""
    plan, column = state.plan, condition.column
    if (value := state.coverage.value(row, column)) is None:
        return f"It could not be tested. {state.why_blank(row, column)}".strip()
    if column in plan.criteria:
        return " ".join(["It does not hold.", *(f.reason for f in state.coverage.cited_findings(row, column))]).strip()
    return f"Its {plan.column_name(column)} is {show(value, plan.columns[column])}."


def decisions(state: State) -> pd.DataFrame:
    """Return the agents' decisions that the user can undo, by step."""
    steps = pd.Index(list(state.decisions), dtype="int64", name="step")
    return pd.DataFrame({"decision": list(state.decisions.values())}, index=steps, dtype="string")


def conversation(state: State) -> pd.DataFrame:
    """Return each steer and question with its latest reply."""
    talk: dict[str, tuple[str, str, str | None]] = {}
    for said in state.conversation:
        if said.kind in ("steer", "ask"):
            talk.pop(said.text, None)
            talk[said.text] = said.kind, said.text, None
        elif said.kind == "reply" and said.to in talk:
            talk[said.to] = *talk[said.to][:2], said.text
    return pd.DataFrame(list(talk.values()), columns=["kind", "text", "reply"], dtype="string")


def _index(rows: Sequence[Row]) -> "pd.Index[int]":
    return pd.Index([row.id for row in rows], dtype="int64")


def _as_input(state: State, finding: Finding, row: Row, column: str) -> Finding:
    """Present an input's finding as evidence for the computed cell that it goes into."""
    plan, coverage = state.plan, state.coverage
    owner = "" if finding.row == row.id else f" of {coverage.row_name(coverage.rows[finding.row])}"
    return structs.replace(
        finding,
        column=column,
        value=coverage.value(row, column),
        method="computed",
        how=f"Computed from {plan.column_name(finding.column)}{owner}",
        reason=plan.columns[column].formula,
    )


def _evidence_values(state: State, finding: Finding, *, chosen: bool) -> tuple[Any, ...]:
    as_found = state.coverage.findings[finding.id]
    source = state.coverage.sources[finding.source]
    return (
        state.plan.column_name(finding.column),
        as_cell(finding.value),
        finding.raw,
        source.url,
        finding.quote,
        finding.method,
        finding.confidence,
        chosen,
        state.coverage.finding_status(as_found),
        source.fetched_at,
        finding.id,
        source.title,
        finding.page,
        finding.how,
        source.via,
        finding.reason,
        other_quotes(state, as_found),
    )


def suggestions(state: State, frames: Frames) -> pd.DataFrame:
    """Return the unsure values that wait for the user to accept them."""
    coverage = state.coverage
    lines = []
    for line in frames.lines(state):
        for column in state.plan.columns:
            if (
                line.row
                and (row := coverage.row_holding(line.row, column))
                and not frames.shows_callers_value(state, line, column)
            ):
                cell = line.label, coverage.row_name(line.row), state.plan.column_name(column)
                for f in open_suggestions(coverage, row, column):
                    url = coverage.sources[f.source].url
                    lines.append((*cell, as_cell(f.value), f.label, f.quote, url, f.confidence, f.id))
    frame = pd.DataFrame(lines, columns=list(SUGGESTION_DTYPES), dtype=object)
    return frame.astype(SUGGESTION_DTYPES).assign(row=frame["row"].infer_objects())


class _ShownCell(NamedTuple):
    """A cell's value with its quote, for comparing two states."""

    place: tuple[Hashable, str, str]  # its row's label and name, and its column's name
    value: Data | None = None
    quote: str | None = None
    url: str | None = None


_ShownCells = dict[tuple[Hashable, str], _ShownCell]


def shown_cells(state: State, frames: Frames, *, by_id: bool) -> _ShownCells:
    """Return every cell that has a value, keyed for `differences`.

    Match two states of one session `by_id`, so that a renamed row or column is still itself. Otherwise cells are
    matched by key and column name.
    """
    plan, coverage = state.plan, state.coverage
    cells: _ShownCells = {}
    for label, _, row in frames.lines(state):
        if not row:
            continue
        for column in plan.shown_columns:
            if (value := coverage.value(row, column)) is not None:
                citation = _quotes_and_urls(state, coverage.cited_findings(row, column))
                name = (row.id, column) if by_id else (key_identity("", row.key), plan.column_name(column))
                cells.setdefault(
                    name, _ShownCell((label, coverage.row_name(row), plan.column_name(column)), value, *citation)
                )
    return cells


def differences(before: _ShownCells, after: _ShownCells) -> pd.DataFrame:
    """Return the cells that were added, removed or changed, with the old and new quotes."""
    lines: list[tuple[Any, ...]] = []
    removed = {name: cell for name, cell in before.items() if name not in after}
    for name, latest in (after | removed).items():
        old = before.get(name, _ShownCell(latest.place))
        new = after.get(name, _ShownCell(latest.place))
        if old.value != new.value:
            change = "added" if old.value is None else "removed" if new.value is None else "changed"
            values = as_cell(old.value), as_cell(new.value)
            lines.append((*latest.place, change, *values, old.quote, new.quote, old.url, new.url))
    frame = pd.DataFrame(lines, columns=_DIFF_COLUMNS, dtype=object).astype(dict.fromkeys(_DIFF_TEXTS, "string"))
    return frame.assign(row=frame["row"].infer_objects())

"""Answering a follow-up from the table: by reciting the cells that it names, or by SQL that the judge wrote.

Either way, code cites the cells that the answer rests on.
"""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from searchos_nb import sql
from searchos_nb.engine.lifecycle import describe_uncounted_rows, shortfalls
from searchos_nb.errors import BadInput
from searchos_nb.extract import Amendment, locate
from searchos_nb.state import Coverage, Row, State
from searchos_nb.state import events as e
from searchos_nb.text import terms
from searchos_nb.text.patterns import without_aside
from searchos_nb.values import Column, holds, show, sort_key

if TYPE_CHECKING:
    import pyarrow as pa

MAX_CELLS = 30
NO_ANSWER = "The table does not answer this."

Cited = tuple[str, tuple[int, ...]]
MAX_LINES = 50  # of a result
INCOMPLETE = ("rows_missing", "rows_merged", "unchecked", "stage_failed", "page_unread")


def quote_cells(state: State, question: str, wish: Amendment) -> list[Cited]:
    """The cells that answer a follow-up, each as a sentence with its findings."""
    plan, coverage = state.plan, state.coverage
    asked = set(terms(question))
    attributes = [column for column in plan.shown_columns if column not in plan.answer_table.key]
    new_conditions = (condition for condition in wish.conditions or () if condition not in plan.conditions)
    used = {*(condition.column for condition in new_conditions), *(wish.ranking or ())[:1]}
    columns = [column for column in attributes if column in used or _is_named_in(asked, plan.column_name(column))]
    named = _named_rows(coverage, question)
    rows = _narrowed(coverage, named or coverage.answer_rows(), wish) if named or columns else []
    return _at_most([cell for row in rows for column in columns or attributes if (cell := _cell(state, row, column))])


def explain_blanks(state: State, question: str) -> list[Cited]:
    """The recorded reason for each blank cell: of the rows that the question names, or else of all."""
    coverage = state.coverage
    rows = _named_rows(coverage, question) or coverage.answer_rows()
    blanks = (
        (row, column) for row in rows for column in state.plan.shown_columns if coverage.value(row, column) is None
    )
    return _at_most([cell for row, column in blanks if (cell := _cell(state, row, column))])


def _is_named_in(asked: set[str], column_name: str) -> bool:
    """Whether a question's terms hold all of a column's name, its bracket aside."""
    name = set(terms(without_aside(column_name)))
    return bool(name) and name <= asked


def _named_rows(coverage: Coverage, question: str) -> list[Row]:
    def letters(text: str) -> str:
        return re.sub(r"[\Wʼ]", "", text.casefold())

    asked = letters(question)
    names = ((row, coverage.row_name(row)) for row in coverage.answer_rows())
    # `locate` compiles a pattern for each name, so it is kept for the few that the question may hold.
    return [row for row, name in names if name and letters(name) in asked and locate(question, name)]


def _at_most(cells: list[Cited]) -> list[Cited]:
    more: list[Cited] = [(f"The table has {len(cells) - MAX_CELLS} more.", ())] if len(cells) > MAX_CELLS else []
    return cells[:MAX_CELLS] + more


def _narrowed(coverage: Coverage, rows: Sequence[Row], wish: Amendment) -> Sequence[Row]:
    columns = coverage.plan.columns
    for condition in (condition for condition in wish.conditions or () if condition.column in columns):
        rows = [r for r in rows if holds(condition, coverage.value(r, condition.column), columns[condition.column])]
    order, descending, limit = wish.ranking or (None, False, None)
    if order and order in columns:
        keys = {r.id: sort_key(v, columns[order]) for r in rows if (v := coverage.value(r, order)) is not None}
        rows = sorted((row for row in rows if row.id in keys), key=lambda row: keys[row.id], reverse=descending)
    return rows[:limit]


def _cell(state: State, row: Row, name: str) -> Cited | None:
    coverage = state.coverage
    column = state.plan.columns[name]
    place = ", ".join(filter(None, (coverage.row_name(row), column.name)))
    if (value := coverage.value(row, name)) is None:
        return (f"{place} is blank. {why}", ()) if (why := state.why_blank(row, name)) else None
    return f"{place}: {show(value, column)}.", tuple(finding.id for finding in coverage.cited_findings(row, name))


def reply_event(state: State, question: str, sentences: Sequence[Cited], otherwise: str) -> e.Said:
    """The reply to a follow-up: its sentences or, if there are none, `otherwise`."""
    cited = tuple(dict.fromkeys(finding for _, findings in sentences for finding in findings))
    words = " ".join(text for text, _ in sentences) or otherwise
    return e.Said("reply", words, to=question, findings=cited, table=state.coverage.digest())


class QueryTable(NamedTuple):
    """A table as a query sees it. An enriched frame's other columns are in none."""

    rows: Sequence[Row]
    columns: list[str]


def query_tables(state: State) -> dict[str, QueryTable]:
    """The tables that a follow-up's query may read, by name."""
    plan, coverage = state.plan, state.coverage
    answer = plan.answer_table.columns if plan.groups else plan.columns
    members = {"members": QueryTable(coverage.shown_rows(), list(plan.main.columns))} if plan.groups else {}
    return {"df": QueryTable(coverage.answer_rows(), list(answer)), **members}


def check_query(state: State, query: str) -> None:
    """Try a query on empty tables, so that what the judge is told of a mistake holds no value. Raises BadInput."""
    parsed = sql.parse_query(query)
    used = _used(state, query)
    if parsed.varies:
        raise BadInput(f"A query must always give the same result, which {parsed.varies} does not.")
    names = {state.plan.column_name(column).lower() for view in used.values() for column in view.columns}
    if not used or not (parsed.counts or parsed.columns is None or names & parsed.columns):
        raise BadInput(f"A query must read cells of {' or '.join(query_tables(state))}.")
    sql.run(query, {name: _table(state, view, []) for name, view in used.items()})


def calculate(state: State, title: str, query: str) -> Cited:
    """The result in words, with the query and with any blanks that it had to leave out."""
    coverage = state.coverage
    used = _used(state, query)
    named = sql.parse_query(query).columns
    try:
        result = sql.run(query, {name: _table(state, view, view.rows) for name, view in used.items()})
    except BadInput as error:
        return f"{title}: it could not be worked out. {error} (SQL: {query})", ()
    cells: list[tuple[Row, str]] = []
    for view in used.values():
        read = [column for column in view.columns if named is None or state.plan.column_name(column).lower() in named]
        cells += [(row, column) for row in view.rows for column in read or view.columns[:1]]
    blank = len({row.id for row, column in cells if coverage.value(row, column) is None})
    said = [f"{title}: {_in_words(result)}."]
    if blank:
        said.append(f"Rows that lack a value which it uses: {blank:,}.")
    if state.uncounted_lines:
        said.append(f"It leaves out {describe_uncounted_rows(state)}.")
    if short := next((text for kind, text in shortfalls(state) if kind in INCOMPLETE), None):
        said.append(f"The table is not complete. {short}")
    cited = dict.fromkeys(finding.id for cell in cells for finding in coverage.cited_findings(*cell))
    return " ".join([*said, f"(SQL: {' '.join(query.split())})"]), tuple(cited)


def _used(state: State, query: str) -> dict[str, QueryTable]:
    return {name: view for name, view in query_tables(state).items() if name in sql.parse_query(query).tables}


def _table(state: State, view: QueryTable, rows: Sequence[Row]) -> "pa.Table":
    """The view's first `len(rows)` rows as an Arrow table, with the types that all its rows give."""
    import pyarrow as pa

    plan, value = state.plan, state.coverage.value
    arrays = {
        plan.column_name(c): sql.to_arrow([value(row, c) for row in view.rows], plan.columns[c]) for c in view.columns
    }
    return pa.table(arrays).slice(0, len(rows))


def _in_words(result: "pa.Table") -> str:
    names = result.column_names
    columns = result.slice(0, MAX_LINES).columns

    def line(values: Sequence[Any]) -> str:
        texts = [_text(name, value) for name, value in zip(names, values, strict=True)]
        return ", ".join([texts[0], *(f"{name} {text}" for name, text in zip(names[1:], texts[1:], strict=True))])

    lines = [line(values) for values in zip(*(column.to_pylist() for column in columns), strict=True)]
    more = [f"and {len(result) - MAX_LINES:,} more"] if len(result) > MAX_LINES else []
    return "; ".join(lines + more) or "no rows"


def _text(name: str, value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(_text(name, item) for item in value)
    if isinstance(value, Decimal):
        value = int(value) if value == int(value) else float(value)
    if isinstance(value, float) and not abs(value) < float("inf"):
        value = None
    if isinstance(value, int | float):
        return show(float(f"{value:.12g}") if isinstance(value, float) else value, Column(name, "number"))
    return "blank" if value is None else str(value)

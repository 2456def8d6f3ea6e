"""An answer with no model: the cells whose rows and columns a follow-up names, tests or ranks."""

import re

from searchos_nb.extract import Amendment, locate
from searchos_nb.state import Coverage, Row, State
from searchos_nb.values import holds, show, sort_key, terms

MOST_CELLS = 30

Cited = tuple[str, tuple[int, ...]]


def recite(state: State, question: str, wish: Amendment) -> list[Cited]:
    plan, coverage, asked = state.plan, state.coverage, set(terms(question))
    attributes = [column for column in plan.shown if column not in plan.main.key]
    new_conditions = (condition for condition in wish.conditions or () if condition not in plan.conditions)
    used = {*(condition.column for condition in new_conditions), *(wish.ranking or ())[:1]}
    columns = [c for c in attributes if c in used or set() < set(terms(re.split(r"[(（]", plan.name(c))[0])) <= asked]
    named = [row for row in coverage.shown() if locate(question, coverage.name(row))]
    rows = _narrowed(coverage, named or coverage.shown(), wish) if named or columns else []
    cells = [cell for row in rows for column in columns or attributes if (cell := _cell(coverage, row, column))]
    return cells[:MOST_CELLS] + [(f"The table has {len(cells) - MOST_CELLS} more.", ())] * (len(cells) > MOST_CELLS)


def _narrowed(coverage: Coverage, rows: list[Row], wish: Amendment) -> list[Row]:
    columns = coverage.plan.columns
    for condition in (condition for condition in wish.conditions or () if condition.column in columns):
        rows = [r for r in rows if holds(condition, coverage.value(r, condition.column), columns[condition.column])]
    order, descending, limit = wish.ranking or (None, False, None)
    if order and order in columns:
        keys = {r.id: sort_key(v, columns[order]) for r in rows if (v := coverage.value(r, order)) is not None}
        rows = sorted((row for row in rows if row.id in keys), key=lambda row: keys[row.id], reverse=descending)
    return rows[:limit]


def _cell(coverage: Coverage, row: Row, name: str) -> Cited | None:
    holder, value, column = coverage.holder(row, name), coverage.value(row, name), coverage.plan.columns[name]
    if holder is None or value is None:
        return None
    cell = holder.cell(name)
    cites = (cell.verdict.winner.id,) if cell.verdict.winner and not cell.pin else ()
    return f"{coverage.name(row)}, {column.name}: {show(value, column)}.", cites

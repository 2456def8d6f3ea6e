"""Tables, their rows, and where each row stands."""

from typing import Any

from searchos_nb.notebook.topics import Topic
from searchos_nb.state import Plan, Row, State
from searchos_nb.values import show


def columns_of(plan: Plan, table: str) -> list[str]:
    """The main table is shown as `df` has it: joined along its foreign keys."""
    return [column for column in plan.shown if table == plan.main.name or column in plan.table(table).columns]


def tables(plan: Plan) -> list[Topic]:
    def describe(name: str, key: tuple[str, ...]) -> Topic:
        column = plan.columns[name]
        details = {field: getattr(column, field) or "" for field in ("name", "type", "unit", "description", "label")}
        return {"id": name, "key": name in key, **details}

    return [
        {"name": table.name, "columns": [describe(name, table.key) for name in columns_of(plan, table.name)]}
        for table in plan.tables
    ]


def places(state: State) -> Topic:
    shown = (state.coverage.shown(table.name) for table in state.plan.tables)
    return {str(row.id): place for rows in shown for place, row in enumerate(rows)}


def row_of(state: State, row: Row) -> Topic:
    cells = {column: _cell(state, row, column) for column in columns_of(state.plan, row.table)}
    filled = {column: cell for column, cell in cells.items() if cell[0] != "empty"}
    return {"id": row.id, "table": row.table, "name": state.coverage.name(row), "cells": filled}


def _cell(state: State, row: Row, name: str) -> list[Any]:
    column, value = state.plan.columns[name], state.coverage.value(row, name)
    cell = [state.cell_state(row, name), show(value, column)]
    sorts_by_value = value is not None and (column.numeric or column.type == "date")
    return [*cell, value] if sorts_by_value else cell

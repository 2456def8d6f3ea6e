"""Edits to the schema."""

import re
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, Self

from searchos_nb.agents import changes
from searchos_nb.errors import BadInput
from searchos_nb.session.arguments import MOST_COLUMNS
from searchos_nb.session.edits.editor import Editor, Events, column_named
from searchos_nb.state import State, shape_of
from searchos_nb.state import events as e
from searchos_nb.values import Column, coerce, guess_type, unit_of

_DETAILS = {field.name: field.default for field in fields(Column)}


class ColumnEdits(Editor):
    def add_column(self, name: str | Column, type: Any = None, *, table: str | None = None, **details: Any) -> Self:
        """Add a column, which is tried on the stored pages first. `details` are those of `searchos.Column`."""
        _check_details(details)
        column = name if isinstance(name, Column) else Column(name, type or guess_type(str(name)), **details)
        stated = {k: v for k, v in vars(column).items() if k not in ("name", "type") and v != _DETAILS[k]}
        arguments = (column.name, column.type, *filter(None, (table, stated)))

        def add(state: State) -> Events:
            plan = state.plan
            if table not in (None, *(spec.name for spec in plan.tables)):
                raise BadInput(f"There is no table {table!r}.")
            if column in (plan.columns[c] for c in plan.shown):
                return []
            if self._stands(self._call("add_column", *arguments)) and column.name in plan.shown:  # it was edited since
                return []
            self._check_name(state, column.name)
            if len(plan.columns) >= MOST_COLUMNS:
                raise BadInput(f"A table may have up to {MOST_COLUMNS} columns.")
            return changes.add_column(state, column, table)[1]

        return self._edit("add_column", arguments, add)

    def edit_column(self, name: str, /, **details: Any) -> Self:
        """Change a column's `name`, `type`, `unit`, `format`, `description`, `label` or checks.

        A new type or unit reads the stored quotes again. A new description or label looks the column up again.
        """
        _check_details(details)

        def change(state: State) -> Events:
            column = column_named(state, name)
            old = state.plan.columns[column]
            if (new := _with_one_unit(old, replace(old, **details))) == old:
                return []
            if new.name != old.name:
                self._check_name(state, new.name)
            if shape_of(new) != shape_of(old):
                _check_own_values(state, column, old, new)
            return [e.ColumnChanged(column, new), *_look_again(state, column, old, new)]

        return self._edit("edit_column", (name, details), change)

    def drop_column(self, name: str) -> Self:
        def drop(state: State) -> Events:
            if (column := column_named(state, name)) in state.plan.main.key:
                raise BadInput(f"{name!r} is the key, which tells the rows apart. It cannot be dropped.")
            return [e.ColumnDropped(column)]

        return self._edit("drop_column", (name,), drop)

    def _check_name(self, state: State, name: str) -> None:
        if name in map(state.plan.name, state.plan.shown):
            raise BadInput(f"There is already a column {name!r}.")
        if name in self._frames.other_columns(state):
            raise BadInput(f"Your table already has a column {name!r}. To fill its gaps, name it in enrich().")


def _check_details(details: Mapping[str, Any]) -> None:
    if unknown := [name for name in details if name not in _DETAILS]:
        raise BadInput(f"A column has no {unknown[0]!r}. It has {list(_DETAILS)}.")


def _with_one_unit(old: Column, new: Column) -> Column:
    """A header must not name one unit over values in another, so whichever of the two was edited leads."""
    was_named, named = unit_of(replace(old, unit=None)), unit_of(replace(new, unit=None))
    if new.unit and new.unit != old.unit and named and new.name == old.name:
        return replace(new, name=re.sub(r"[(（][^()（）]*[)）]", lambda found: _reword(found[0], named, new), new.name))
    return replace(new, unit=None) if named and named != was_named and new.unit == old.unit else new


def _reword(bracket: str, unit: str, column: Column) -> str:
    if unit in bracket:
        return bracket.replace(unit, column.unit or "")
    return f"({column.unit})" if unit_of(Column(f"Value {bracket}", "number")) else bracket


def _check_own_values(state: State, name: str, old: Column, new: Column) -> None:
    """Keys and pinned values have no quote to read again, so a change that they would not survive is refused."""
    unit = unit_of(old) if old.numeric and new.numeric and unit_of(new) not in (None, unit_of(old)) else None
    for row in state.coverage.rows.values():
        pin, is_key = row.cell(name).pin, name in state.plan.table(row.table).key
        if row.dropped or not (is_key or pin) or (value := state.coverage.value(row, name)) is None:
            continue
        if unit and (is_key or (pin and pin.given)):
            raise BadInput(f"{old.name!r} holds values of yours in {unit}. Add a column with the other unit instead.")
        coerce(f"{value:f} {unit}" if unit else value, new)


def _look_again(state: State, name: str, old: Column, new: Column) -> Events:
    if name in state.plan.home(name).key:
        return []
    if (new.description, new.label) != (old.description, old.label):
        return changes.reread(state, name, "The column was described anew.")
    rows = state.coverage.rows.values()
    blanks = tuple((row.id, name) for row in rows if row.cell(name).looks and not row.cell(name).verdict.winner)
    return [e.Reopened(blanks)] if blanks and replace(new, format=old.format) != old else []

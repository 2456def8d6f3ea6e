"""The commands that add, change and drop columns."""

import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from msgspec import structs

from searchos_nb.errors import BadInput
from searchos_nb.state import events as e
from searchos_nb.state import formulas
from searchos_nb.state.commands import URGENT_PRIORITY, Command
from searchos_nb.state.evidence import shape_of
from searchos_nb.state.fold import changed_plan
from searchos_nb.state.state import State
from searchos_nb.values import Column, as_read, coerce, unit_of

MAX_COLUMNS = 100


@dataclass(frozen=True)
class AddColumns(Command):
    """Add columns to a table, to be looked up or computed."""

    columns: Sequence[Column]
    table: str | None = None
    reserved: Collection[Hashable] = ()  # the names of the other columns of the caller's own table

    def events(self, state: State) -> list[e.Event]:
        plan = state.plan
        if self.table not in (None, *(table.name for table in plan.tables)):
            raise BadInput(f"There is no table {self.table!r}.")
        new = [column for column in self.columns if not _is_there(state, column)]
        for column in new:
            _check_name(state, column.name, self.reserved)
        added = [self._added(state, column) for column in new]
        if added and len({*plan.columns, *(event.id for event in added)}) > MAX_COLUMNS:
            raise BadInput(f"A table may have up to {MAX_COLUMNS} columns.")
        return _with_formulas_checked(state, added)

    def _added(self, state: State, column: Column) -> e.ColumnAdded:
        """The event that adds one column.

        A column that comes back with its old meaning takes its old id, and so has its findings again.
        """
        plan = state.plan
        if hidden := next((name for name in plan.hidden if plan.column_name(name) == column.name), None):
            if plan.groups and hidden not in plan.answer_table.columns:
                raise BadInput(f"The groups' members already have a column {column.name!r}. See it in `tables`.")
            return e.ColumnAdded(hidden, plan.table_of(hidden).name, column, column.hidden)
        name = column.name
        while name in plan.columns or _meaning(state.dropped_columns.get(name, column)) != _meaning(column):
            name += "'"
        table = self.table or plan.answer_table.name
        return e.ColumnAdded(name, table, column, column.hidden or (bool(plan.groups) and table != plan.groups))


@dataclass(frozen=True)
class EditColumn(Command):
    """Change some of a column's details, such as its name, type or unit."""

    column: str
    details: Mapping[str, Any]  # fields of Column
    reserved: Collection[Hashable] = ()

    def events(self, state: State) -> list[e.Event]:
        plan = state.plan
        old = replace(plan.columns[self.column], hidden=self.column in plan.hidden)
        if (new := _with_one_unit(old, replace(old, **self.details))) == old:
            return []
        if new.name != old.name:
            _check_name(state, new.name, self.reserved)
            if new.name in map(plan.column_name, plan.hidden) and (plan.formulas or new.formula):
                raise BadInput(f"There is already a hidden column {new.name!r}.")
        if new.hidden != old.hidden and plan.groups and self.column not in plan.answer_table.columns:
            raise BadInput(f"{old.name!r} belongs to the groups' members. See it in `tables`.")
        if self.column in plan.criteria and (new.type != "bool" or new.formula):
            raise BadInput(f"{old.name!r} is a criterion, which is judged as yes or no.")
        if new.hidden and self.column in plan.answer_table.key:
            raise BadInput(f"{old.name!r} is the key, which tells the rows apart. It cannot be hidden.")
        if shape_of(new) != shape_of(old):
            _check_own_values(state, self.column, old, new)
        hidden = {self.column: new.hidden} if new.hidden != old.hidden else {}
        followed = formulas.columns_after_change(plan, self.column, new)
        changed = [e.ColumnChanged(name, column, hidden.get(name)) for name, column in followed.items()]
        events = _with_formulas_checked(state, changed)
        if not new.formula:
            return [*events, *self._look_again(state, old, new)]
        read = tuple(f.id for f in state.coverage.findings.values() if f.column == self.column and not old.formula)
        return [*events, e.Withdrawn(read, "The column is now computed.")] if read else events

    def _look_again(self, state: State, old: Column, new: Column) -> list[e.Event]:
        column = self.column
        if _meaning(new) != _meaning(old):
            return RereadColumn(column, "The column was described anew.").events(state)
        if column in state.plan.table_of(column).key or as_read(new) == as_read(old):
            return []
        cells = ((row.id, row.cell(column)) for row in state.coverage.rows.values())
        blanks = tuple((row, column) for row, cell in cells if cell.looks and not cell.verdict.winner)
        return [e.Reopened(blanks)] if blanks else []


@dataclass(frozen=True)
class RereadColumn(Command):
    """Withdraw all that was read for a column and look it up again, since its meaning has changed."""

    column: str
    reason: str

    def events(self, state: State) -> list[e.Event]:
        column = self.column
        home = state.plan.table_of(self.column)
        if column in home.key or state.plan.columns[column].formula:
            return []
        rows = [row for row in state.coverage.rows.values() if row.table == home.name]
        recipes = (recipe.id for recipe in state.recipes.values() if column in recipe.recipe["picks"])
        return [
            e.Withdrawn(tuple(finding for row in rows for finding in row.cell(column).findings), self.reason),
            *(e.RecipeDropped(recipe, self.reason) for recipe in recipes),
            e.Reopened(tuple((row.id, column) for row in rows), URGENT_PRIORITY),
        ]


@dataclass(frozen=True)
class DropColumn(Command):
    """Take a column out of the table."""

    column: str

    def events(self, state: State) -> list[e.Event]:
        plan = state.plan
        column = state.plan.columns[self.column]
        if self.column in (*plan.main.key, *plan.answer_table.key):
            raise BadInput(f"{column.name!r} is the key, which tells the rows apart. It cannot be dropped.")
        if formulas.dependents(plan, self.column):
            return [] if self.column in plan.hidden else [e.ColumnChanged(self.column, column, hidden=True)]
        return [e.ColumnDropped(self.column)] if self.column in plan.shown_columns or column.hidden else []


def _is_there(state: State, column: Column) -> bool:
    plan = state.plan
    standing = (spec for name, spec in plan.columns.items() if (name in plan.hidden) == column.hidden)
    # A formula's type may have been taken from its result.
    is_untyped = bool(column.formula) and column.type == "text"
    return any(vars(column) == vars(spec) | ({"type": "text"} if is_untyped else {}) for spec in standing)


def _with_formulas_checked(state: State, events: Sequence[e.ColumnAdded | e.ColumnChanged]) -> list[e.Event]:
    """Try the formulas as the events would leave them, on the table as it is. Each gets its type and its table."""
    plan = state.plan
    placed = []
    for event in events:
        if isinstance(event, e.ColumnAdded) and event.column.formula:
            with formulas.explained(event.column):
                of_groups = formulas.is_of_groups(plan, event.column)
            home = plan.answer_table if of_groups else plan.main
            event = structs.replace(event, table=home.name, hidden=event.column.hidden or home is not plan.answer_table)
        placed.append(event)
        plan = changed_plan(plan, event)
    if not plan.formulas:
        return [*events]
    before = state.plan.columns
    following = (name for name in formulas.typed_by_result(state.plan) if plan.columns[name].type == before[name].type)
    plan = formulas.checked(formulas.with_types_open(plan, [name for name in following if name in plan.formulas]))
    edited = {event.id for event in placed}
    placed += [
        e.ColumnChanged(name, old) for name, old in before.items() if name not in edited and old != plan.columns[name]
    ]
    retyped = (c for c, old in state.plan.columns.items() if not old.formula and old.type != plan.columns[c].type)
    if not any(retyped):  # their values have yet to be read again
        state.coverage.try_formulas(plan)
    return [structs.replace(event, column=plan.columns[event.id]) for event in placed]


def _meaning(column: Column) -> tuple[str | None, str | None]:
    return column.description, column.label


def _check_name(state: State, name: str, reserved: Collection[Hashable]) -> None:
    if name in map(state.plan.column_name, state.plan.shown_columns):
        raise BadInput(f"There is already a column {name!r}.")
    if name in reserved:
        raise BadInput(f"Your table already has a column {name!r}. To fill its gaps, name it in enrich().")


def _with_one_unit(old: Column, new: Column) -> Column:
    """The edited column, with one unit in both its name and its `unit`: that of whichever was edited."""
    was_named = unit_of(replace(old, unit=None))
    named = unit_of(replace(new, unit=None))
    if new.unit and new.unit != old.unit and named and new.name == old.name:
        return replace(new, name=re.sub(r"[(（][^()（）]*[)）]", lambda found: _reword(found[0], named, new), new.name))
    return replace(new, unit=None) if named and named != was_named and new.unit == old.unit else new


def _reword(bracket: str, unit: str, column: Column) -> str:
    if unit in bracket:
        return bracket.replace(unit, column.unit or "")
    return f"({column.unit})" if unit_of(Column(f"Value {bracket}", "number")) else bracket


def _check_own_values(state: State, name: str, old: Column, new: Column) -> None:
    """Raise BadInput if a key or a pinned value would not fit the changed column. Neither can be read again."""
    unit = unit_of(old) if old.numeric and new.numeric and unit_of(new) not in (None, unit_of(old)) else None
    for row in state.coverage.rows.values():
        pin = row.cell(name).pin
        is_key = name in state.plan.table(row.table).key
        if row.dropped or not (is_key or pin) or (value := state.coverage.value(row, name)) is None:
            continue
        if unit and (is_key or (pin and pin.given)):
            raise BadInput(f"{old.name!r} holds values of yours in {unit}. Add a column with the other unit instead.")
        coerce(f"{value:f} {unit}" if unit else value, new)

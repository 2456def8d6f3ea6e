"""The user's edits. Each is checked first, takes effect before it returns, and is reversed by `undo`.

An edit that is made again changes and spends nothing, so a notebook can be run twice.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, Literal, Self

import pandas as pd

from searchos_nb.agents import changes
from searchos_nb.errors import BadInput
from searchos_nb.session import background
from searchos_nb.session.arguments import LONGEST_QUESTION, MOST_COLUMNS, as_rows, is_blank, read_key
from searchos_nb.session.control import Control
from searchos_nb.state import Row, State, shape_of
from searchos_nb.state import events as e
from searchos_nb.values import Column, coerce, guess_type
from searchos_nb.web import host_of

Events = Sequence[e.Event]


class Edits(Control):
    def set(self, row: Any, column: str, value: Any) -> Self:
        """Pin a value; None pins a blank. Setting a key looks the row's other cells up again.

        `row` is a label of `df.index`, or a dict of key values.
        """

        def pin(state: State, holder: Row, name: str) -> Events:
            data = None if is_blank(value) else coerce(value, state.plan.columns[name])
            cell, table = holder.cell(name), state.plan.table(holder.table)
            if name in table.key:
                return _change_key(state, holder, name, data)
            if cell.pin and cell.pin.value == data:
                return []
            corrected = [winner] if (winner := cell.verdict.winner) and data not in (None, winner.value) else []
            return [e.Pinned(holder.id, name, data), *changes.doubt(state, corrected)]

        return self._edit_cells(f"set({row!r}, {column!r}, {value!r})", [(row, column)], pin)

    def reject(self, row: Any, column: str, value: Any = None) -> Self:
        """Never accept a cell's value again, and look elsewhere. To reject its next value too, name it as `value`."""
        call = f"reject({row!r}, {column!r}, {value!r})"

        def refuse(state: State, holder: Row, name: str) -> Events:
            if name in state.plan.table(holder.table).key:
                raise BadInput("A key cannot be rejected. Set another, or drop the row.")
            data = state.coverage.value(holder, name) if value is None else coerce(value, state.plan.columns[name])
            if data is None:
                raise BadInput("The cell has no value to reject.")
            return [] if state.coverage.is_rejected(holder, name, data) else changes.reject(state, holder, name, data)

        if value is None and self._stands(call):
            warnings.warn("This cell's value was rejected before. Pass value= to reject another.", stacklevel=2)
            return self
        return self._edit_cells(call, [(row, column)], refuse)

    def choose(self, finding: Any) -> Self:
        """Show one of a cell's rival values: a line of `evidence`, or the number in its `finding` column."""
        number = getattr(finding, "finding", finding)

        def rule(state: State) -> Events:
            found = state.coverage.findings.get(int(number)) if pd.api.types.is_integer(number) else None
            if found is None:
                raise BadInput(f"There is no finding {number!r}. See the `finding` column of `evidence`.")
            if (status := state.coverage.status(found)) != "active":
                raise BadInput(f"That finding is {status}, so it cannot be chosen.")
            choice, cell = (
                e.Chosen(found.row, found.column, found.id, by_user=True),
                state.coverage.rows[found.row].cell(found.column),
            )
            return [] if cell.ruling == choice and not cell.pin else [choice]

        return self._edit(f"choose({number!r})", rule)

    def repair(self, cells: Iterable[tuple[Any, str]] | None = None, *, again: bool = False) -> Self:
        """Look (row, column) pairs up afresh, before other work. By default: all that are unfilled or in conflict.

        The same repair is made only once, unless `again` is true.
        """
        pairs = None if cells is None else _pairs(cells)
        call = f"repair({pairs!r})"

        def reopen(state: State) -> Events:
            places = [] if pairs is None else [place for pair in pairs for place in self._cells(state, *pair)]
            for row in state.coverage.shown() if pairs is None else ():
                gaps = (c for c in state.plan.shown if state.cell_state(row, c) in ("not_found", "failed", "conflict"))
                places += [(holder, column) for column in gaps if (holder := state.coverage.holder(row, column))]
            ids = tuple((row.id, column) for row, column in places if column not in state.plan.table(row.table).key)
            return [e.Reopened(ids, priority=1, recheck=True)] if ids else []

        return self if self._stands(call) and not again else self._edit(call, reopen)

    def prioritise(self, cells: Iterable[tuple[Any, str]]) -> Self:
        """Move (row, column) pairs that are still waiting to the front of the queue."""
        pairs = _pairs(cells)

        def move_up(state: State) -> Events:
            places = (place for pair in pairs for place in self._cells(state, *pair))
            waiting = tuple((row.id, column) for row, column in places if state.cell_state(row, column) == "empty")
            return [e.Reopened(waiting, priority=1)] if waiting else []

        return self._edit(f"prioritise({pairs!r})", move_up)

    def add_column(self, name: str | Column, type: Any = None, *, table: str | None = None, **details: Any) -> Self:
        """Add a column, which is tried on the stored pages first. `details` are those of `searchos.Column`."""
        _check_details(details)
        column = name if isinstance(name, Column) else Column(name, type or guess_type(str(name)), **details)
        call = f"add_column({column!r}, {table!r})"

        def add(state: State) -> Events:
            plan = state.plan
            if table not in (None, *(spec.name for spec in plan.tables)):
                raise BadInput(f"There is no table {table!r}.")
            if column in (plan.columns[c] for c in plan.shown):
                return []
            if self._stands(call) and column.name in plan.shown:  # it has been edited since
                return []
            _check_name(state, column.name)
            if len(plan.columns) >= MOST_COLUMNS:
                raise BadInput(f"A table may have up to {MOST_COLUMNS} columns.")
            return changes.add_column(state, column, table)[1]

        return self._edit(call, add)

    def edit_column(self, name: str, /, **details: Any) -> Self:
        """Change a column's `name`, `type`, `unit`, `format`, `description`, `label` or checks.

        A new type or unit reads the stored quotes again. A new description or label looks the column up again.
        """
        _check_details(details)

        def change(state: State) -> Events:
            column = _column(state, name)
            old = state.plan.columns[column]
            if (new := replace(old, **details)) == old:
                return []
            if new.name != old.name:
                _check_name(state, new.name)
            events: list[e.Event] = [e.ColumnChanged(column, new)]
            if shape_of(new) != shape_of(old):
                _check_own_values(state, column, new)
            if (new.description, new.label) != (old.description, old.label) and column not in state.plan.home(
                column
            ).key:
                return events + changes.reread(state, column, "The column was described anew.")
            blank = [row.id for row in state.coverage.rows.values() if row.cell(column).looks]
            reopens = blank and replace(new, format=old.format) != old
            return [*events, e.Reopened(tuple((row, column) for row in blank))] if reopens else events

        return self._edit(f"edit_column({name!r}, {details!r})", change)

    def drop_column(self, name: str) -> Self:
        def drop(state: State) -> Events:
            if (column := _column(state, name)) in state.plan.main.key:
                raise BadInput(f"{name!r} is the key, which tells the rows apart. It cannot be dropped.")
            return [e.ColumnDropped(column)]

        return self._edit(f"drop_column({name!r})", drop)

    def add_rows(self, keys: Any) -> Self:
        """Add rows by key: values, tuples or dicts."""
        rows = as_rows(keys)

        def add(state: State) -> Events:
            if not state.plan.columns:
                raise BadInput("The columns are still being planned. Add rows once they show.")
            new = [read_key(state.plan, row) for row in rows]
            if self._stands(call):  # rows that have since been renamed or merged are not added again
                new = [key for key in new if not (r := state.coverage.find(state.plan.main.name, key)) or r.dropped]
            return changes.add_rows(state, new)

        return self._edit(call := f"add_rows({rows!r})", add)

    def drop_rows(self, rows: Any) -> Self:
        """A dropped row is not found again."""
        labels = as_rows(rows)

        def drop(state: State) -> Events:
            found = {row.id: row for label in labels for row in self._rows(state, label)}
            return [e.RowDropped(row.id) for row in found.values() if not row.dropped]

        return self._edit(f"drop_rows({labels!r})", drop)

    def merge_rows(self, a: Any, b: Any) -> Self:
        """Make `b` another name for `a`, which takes its evidence."""

        def merge(state: State) -> Events:
            kept, merged = self._rows(state, a)[0], self._rows(state, b)[0]
            if kept is merged:
                raise BadInput("Those are the same row.")
            if kept.table != merged.table or kept.dropped or merged.dropped:
                raise BadInput("Only two rows that stand in one table can be merged.")
            return [e.RowsMerged(kept.id, merged.id)]

        return self._edit(f"merge_rows({a!r}, {b!r})", merge)

    def block(self, host: str) -> Self:
        """Withdraw the values from a site and its subdomains, and use it no more."""
        name = host_of(host if "//" in host else f"https://{host.strip()}") if isinstance(host, str) else ""
        if not name or " " in name:
            raise BadInput(f"{host!r} is not a host name, such as 'example.org'.")
        return self._edit(f"block({name!r})", lambda state: [] if name in state.coverage.blocked else [e.Blocked(name)])

    def undo(self) -> Self:
        """Reverse the latest edit that stands."""

        def reverse() -> None:
            if not (edits := self._store.state.edits):
                raise BadInput("There is nothing to undo.")
            self._store.commit(e.Undone(max(edits)))
            self._react()

        background.call(reverse)
        return self

    def steer(self, text: str) -> Self:
        """Tell the orchestrator something. The agents are not interrupted; its reply joins `conversation`."""
        return self._say("steer", text)

    def ask(self, text: str) -> Self:
        """Ask a follow-up. It is answered from the table, which is extended if need be. See `answer`."""
        return self._say("ask", text)

    def _say(self, kind: Literal["steer", "ask"], text: str) -> Self:
        if not isinstance(text, str) or not 0 < len(text.strip()) <= LONGEST_QUESTION:
            raise BadInput(f"Say something, in up to {LONGEST_QUESTION:,} characters.")
        said = e.Said(kind, text.strip())

        def say() -> None:
            talk = [other for other in self._store.state.conversation if said.text in (other.text, other.to)]
            if said not in talk or talk[-1].failed:
                self._store.commit(said)
                self._react()

        background.call(say)
        return self

    def _stands(self, call: str) -> bool:
        with self.read() as state:
            return call in state.edits.values()

    def _edit(self, call: str, make: Callable[[State], Events]) -> Self:
        def apply() -> None:
            try:
                events = make(self._store.state)
            except BadInput:
                if self._stands(call):  # it was made, and a later edit has taken its row or column away
                    return
                raise
            if events:
                self._store.edit(call, events)
                self._react()

        background.call(apply)
        return self

    def _edit_cells(self, call: str, cells: list[tuple[Any, str]], make: Callable[[State, Row, str], Events]) -> Self:
        def for_each(state: State) -> Events:
            return [event for cell in cells for place in self._cells(state, *cell) for event in make(state, *place)]

        return self._edit(call, for_each)

    def _rows(self, state: State, label: Any) -> list[Row]:
        if isinstance(label, Row):  # from a view, which knows rows of every table
            label_row = state.coverage.row(label.id)
        elif isinstance(label, Mapping):
            label_row = state.coverage.find(state.plan.main.name, read_key(state.plan, label))
        else:
            return self._frames.rows_at(state, label)
        if label_row is None:
            raise BadInput(f"There is no row {label!r}.")
        return [label_row]

    def _cells(self, state: State, label: Any, name: str) -> list[tuple[Row, str]]:
        column, places = _column(state, name), []
        for row in self._rows(state, label):
            if row.dropped:
                raise BadInput(f"The row {state.coverage.name(row)!r} was dropped.")
            if (holder := state.coverage.holder(row, column)) is None:
                first = ", ".join(map(state.plan.name, state.plan.home(column).key))
                raise BadInput(f"{name!r} depends on {first}, which this row does not have yet.")
            places.append((holder, column))
        return places


def _pairs(cells: Any) -> list[tuple[Any, str]]:
    pairs = [cells] if isinstance(cells, tuple) and len(cells) == 2 and isinstance(cells[1], str) else as_rows(cells)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise BadInput("Cells are given as (row, column) pairs.")
    return [tuple(pair) for pair in pairs]  # type: ignore[arg-type, misc]


def _column(state: State, name: str) -> str:
    plan = state.plan
    names = {plan.name(column): column for column in plan.shown}
    column = names.get(name, state.former_names.get(name))
    if column is None or column not in plan.shown:
        raise BadInput(f"There is no column {name!r}. The columns are {list(names)}.")
    return column


def _check_name(state: State, name: str) -> None:
    if name in map(state.plan.name, state.plan.shown):
        raise BadInput(f"There is already a column {name!r}.")


def _check_details(details: Mapping[str, Any]) -> None:
    known = [field.name for field in fields(Column)]
    if unknown := [name for name in details if name not in known]:
        raise BadInput(f"A column has no {unknown[0]!r}. It has {known}.")


def _check_own_values(state: State, name: str, column: Column) -> None:
    """Keys and pinned values have no quote to read again, so a change that they do not survive is refused."""
    for row in state.coverage.rows.values():
        own = name in state.plan.table(row.table).key or row.cell(name).pin
        if own and not row.dropped and (value := state.coverage.value(row, name)) is not None:
            coerce(value, column)


def _change_key(state: State, row: Row, column: str, value: Any) -> Events:
    parts = zip(state.plan.table(row.table).key, row.key, strict=True)
    key = tuple(value if name == column else part for name, part in parts)
    if value is None and column not in state.plan.context:
        raise BadInput("A key cannot be blank. Drop the row instead.")
    other = state.coverage.find(row.table, key)
    if other and other is not row and not other.dropped:
        raise BadInput(f"There is already a row {state.coverage.name(other)!r}. Merge the two instead.")
    return [] if key == row.key else [e.KeyChanged(row.id, key, version=state.step)]

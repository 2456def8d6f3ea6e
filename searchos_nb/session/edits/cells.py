"""Edits to values, and to the sources that they may come from."""

import warnings
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any, Self

import pandas as pd

from searchos_nb.agents import changes
from searchos_nb.errors import BadInput
from searchos_nb.session.arguments import as_rows, is_blank
from searchos_nb.session.edits.editor import BY_HAND, Editor, Events
from searchos_nb.state import Row, State
from searchos_nb.state import events as e
from searchos_nb.values import Data, coerce
from searchos_nb.web import host_of


class CellEdits(Editor):
    def set(self, row: Any, column: str, value: Any) -> Self:
        """Pin a value; None pins a blank. Setting a key looks the row's other cells up again.

        `row` is a label of `df.index`, or a dict of key values.
        """

        def pin(state: State) -> Events:
            return [event for place in self._cells(state, row, column) for event in _pin(state, *place, value)]

        return self._edit("set", (row, column, value), pin)

    def reject(self, row: Any, column: str, value: Any = None) -> Self:
        """Never accept a cell's value again, and look elsewhere. To reject its next value too, name it as `value`."""

        def refuse(state: State) -> Events:
            return [event for place in self._cells(state, row, column) for event in _reject(state, *place, value)]

        if value is not None:
            return self._edit("reject", (row, column, value), refuse)
        if not self._stands(call := self._call("reject", row, column)) or BY_HAND.get():
            return self._edit("reject", (row, column), refuse)
        if not self._runner.repeats.take(call):
            warnings.warn("This cell's value was rejected before. Pass value= to reject another.", stacklevel=2)
        return self

    def choose(self, finding: Any) -> Self:
        """Show one of a cell's rival values: a line of `evidence`, or the number in its `finding` column."""
        number = getattr(finding, "finding", finding)
        if isinstance(number, pd.Series) and len(number) == 1:
            number = number.iloc[0]
        if not pd.api.types.is_integer(number):
            raise BadInput("Choose one line of `evidence`, or the number in its `finding` column.")

        def rule(state: State) -> Events:
            if (found := state.coverage.findings.get(int(number))) is None:
                raise BadInput(f"There is no finding {number}. See the `finding` column of `evidence`.")
            if (status := state.coverage.status(found)) != "active":
                raise BadInput(f"That finding is {status}, so it cannot be chosen.")
            row = state.coverage.rows[found.row]
            if found.column in state.plan.table(row.table).key:
                raise BadInput("That finding names a row. To rename the row, set its key.")
            choice, cell = e.Chosen(found.row, found.column, found.id, by_user=True), row.cell(found.column)
            return [] if cell.ruling == choice and not cell.pin else [choice]

        return self._edit("choose", (number,), rule)

    def repair(self, cells: Iterable[tuple[Any, str]] | None = None, *, again: bool = False) -> Self:
        """Look (row, column) pairs up afresh, before other work. By default: all that are unfilled or in conflict.

        The same repair is made only once, unless `again` is true.
        """
        pairs = None if cells is None else _pairs(cells)

        def reopen(state: State) -> Events:
            places = _gaps(state) if pairs is None else [p for pair in pairs for p in self._cells(state, *pair)]
            ids = {(row.id, column): 0 for row, column in places if column not in state.plan.table(row.table).key}
            return [e.Reopened(tuple(ids), priority=1, recheck=True)] if ids else []

        with self.by_hand() if again else nullcontext():
            return self._edit("repair", () if pairs is None else (pairs,), reopen, once=True)

    def prioritise(self, cells: Iterable[tuple[Any, str]]) -> Self:
        """Move (row, column) pairs that are still waiting to the front of the queue."""
        pairs = _pairs(cells)

        def move_up(state: State) -> Events:
            places = (place for pair in pairs for place in self._cells(state, *pair))
            waiting = tuple((row.id, column) for row, column in places if state.cell_state(row, column) == "empty")
            return [e.Reopened(waiting, priority=1)] if waiting else []

        return self._edit("prioritise", (pairs,), move_up, once=True)

    def block(self, host: str) -> Self:
        """Withdraw the values from a site and its subdomains, and use it no more."""
        name = host_of(host if "//" in host else f"https://{host.strip()}") if isinstance(host, str) else ""
        if not name or " " in name:
            raise BadInput(f"{host!r} is not a host name, such as 'example.org'.")
        return self._edit("block", (name,), lambda state: [] if name in state.coverage.blocked else [e.Blocked(name)])


def _pin(state: State, row: Row, column: str, value: Any) -> Events:
    data, cell = None if is_blank(value) else coerce(value, state.plan.columns[column]), row.cell(column)
    if column in state.plan.table(row.table).key:
        return _change_key(state, row, column, data)
    if cell.pin == (pin := e.Pinned(row.id, column, data)):
        return []
    corrected = [winner] if (winner := cell.verdict.winner) and data not in (None, winner.value) else []
    return [pin, *changes.doubt(state, corrected)]


def _change_key(state: State, row: Row, column: str, value: Data | None) -> Events:
    parts = zip(state.plan.table(row.table).key, row.key, strict=True)
    key = tuple(value if name == column else part for name, part in parts)
    if value is None and column not in state.plan.context:
        raise BadInput("A key cannot be blank. Drop the row instead.")
    other = state.coverage.find(row.table, key)
    if other and other is not row and not other.dropped and not state.coverage.is_former(other, key):
        raise BadInput(f"There is already a row {state.coverage.name(other)!r}. Merge the two instead.")
    return [] if key == row.key else [e.KeyChanged(row.id, key, version=state.step)]


def _reject(state: State, row: Row, column: str, value: Any) -> Events:
    if column in state.plan.table(row.table).key:
        raise BadInput("A key cannot be rejected. Set another, or drop the row.")
    data = state.coverage.value(row, column) if value is None else coerce(value, state.plan.columns[column])
    if data is None:
        raise BadInput("The cell has no value to reject.")
    pinned = (pin := row.cell(column).pin) and pin.value == data
    return (
        changes.reject(state, row, column, data) if pinned or not state.coverage.is_rejected(row, column, data) else []
    )


def _gaps(state: State) -> list[tuple[Row, str]]:
    cells = ((row, column) for row in state.coverage.shown() for column in state.plan.shown)
    gaps = (cell for cell in cells if state.cell_state(*cell) in ("not_found", "failed", "conflict"))
    return [(holder, column) for row, column in gaps if (holder := state.coverage.holder(row, column))]


def _pairs(cells: Any) -> list[tuple[Any, str]]:
    one = isinstance(cells, tuple) and len(cells) == 2 and isinstance(cells[1], str)
    given = [cells] if one else as_rows(cells)
    pairs = [(pair[0], pair[1]) for pair in given if isinstance(pair, tuple | list) and len(pair) == 2]
    if len(pairs) < len(given):
        raise BadInput("Cells are given as (row, column) pairs.")
    return pairs

"""What every edit shares: finding its row and column, being made once, and being undone."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, Self

from searchos_nb.errors import BadInput
from searchos_nb.session import background
from searchos_nb.session.arguments import read_key
from searchos_nb.session.control import Control
from searchos_nb.state import Row, State
from searchos_nb.state import events as e

Events = Sequence[e.Event]

BY_HAND = ContextVar("by_hand", default=False)


class Editor(Control):
    @contextmanager
    def by_hand(self) -> Iterator[None]:
        """For views: a click is always meant, so no edit in this block is taken for a notebook's repeat."""
        token = BY_HAND.set(True)
        try:
            yield
        finally:
            BY_HAND.reset(token)

    def undo(self) -> Self:
        """Reverse the latest edit that stands."""
        runner, by_hand = self._runner, BY_HAND.get()

        def reverse() -> str | None:
            if not by_hand and (call := runner.repeats.take_undo()):
                return call
            if not runner.state.edits:
                raise BadInput("There is nothing to undo.")
            runner.require_writer()
            runner.store.commit(e.Undone(max(runner.state.edits)))
            runner.repeats.active = False
            runner.react()
            return None

        if (call := background.call(reverse)) and self._stands(call):
            _say_skipped("undo()")
        return self

    def _edit(
        self, name: str, arguments: Sequence[Any], make: Callable[[State], Events], *, once: bool = False
    ) -> Self:
        """Commit what `make` gives. An edit that would find more to do each time is made only `once`."""
        runner, call, by_hand = self._runner, self._call(name, *arguments), BY_HAND.get()

        def apply() -> bool:
            """True if the edit was skipped though it would change something."""
            repeated = not by_hand and runner.repeats.take(call) and runner.repeats.active
            if once and not by_hand and self._stands(call):
                return False
            try:
                events = make(runner.state)
            except BadInput:
                if repeated or (not by_hand and self._stands(call)):
                    return False  # it was made, and a later edit has taken its row or column away
                raise
            if events and not repeated:
                runner.require_writer()
                runner.store.edit(call, events)
                runner.repeats.active = False
                runner.react()
            return bool(events) and repeated

        if background.call(apply):
            _say_skipped(call)
        return self

    def _call(self, name: str, *arguments: Any) -> str:
        """An edit as the log and the Undo button name it."""

        def written(value: Any) -> str:
            if isinstance(value, Row):
                return repr(self._runner.state.coverage.name(value))
            if isinstance(value, list | tuple):
                inside = ", ".join(map(written, value))
                return f"[{inside}]" if isinstance(value, list) else f"({inside})"
            with suppress(AttributeError, ValueError):
                value = value.item()  # a numpy scalar is the same label as Python's own
            return repr(value)

        return f"{name}({', '.join(map(written, arguments))})"

    def _stands(self, call: str) -> bool:
        with self.read() as state:
            return call in state.edits.values()

    def _rows(self, state: State, label: Any) -> list[Row]:
        if isinstance(label, Row):  # from a view, which knows rows of every table
            row = state.coverage.row(label.id)
        elif isinstance(label, Mapping):
            row = _row_with_key(state, label)
        else:
            return self._frames.rows_at(state, label)
        if row is None:
            raise BadInput(f"There is no row {state.coverage.name(label) if isinstance(label, Row) else label!r}.")
        return [row]

    def _cells(self, state: State, label: Any, name: str) -> list[tuple[Row, str]]:
        column, places = column_named(state, name), []
        for row in self._rows(state, label):
            if row.dropped:
                raise BadInput(f"The row {state.coverage.name(row)!r} was dropped.")
            if (holder := state.coverage.holder(row, column)) is None:
                first = ", ".join(map(state.plan.name, state.plan.home(column).key))
                raise BadInput(f"{name!r} depends on {first}, which this row does not have yet.")
            places.append((holder, column))
        return places


def column_named(state: State, name: str) -> str:
    """A column's id, by its name or by one that it had."""
    plan = state.plan
    names = {plan.name(column): column for column in plan.shown}
    column = names.get(name, state.former_names.get(name)) if isinstance(name, str) else None
    if column is None or column not in plan.shown:
        raise BadInput(f"There is no column {name!r}. The columns are {list(names)}.")
    return column


def _row_with_key(state: State, given: Mapping[Any, Any]) -> Row | None:
    plan, coverage = state.plan, state.coverage
    if not plan.columns:
        return None
    key = read_key(plan, given)
    if (row := coverage.find(plan.main.name, key)) or not plan.context:
        return row
    # Context may be left out where the name alone is enough.
    fitting = [row for row in coverage.shown() if all(a in (None, b) for a, b in zip(key, row.key, strict=True))]
    if len(fitting) > 1:
        raise BadInput(f"{len(fitting)} rows fit {given!r}. Add {', '.join(map(plan.name, plan.context))}.")
    return fitting[0] if fitting else None


def _say_skipped(call: str) -> None:
    print(f"Skipped {call:.100}: it was made before, and later reversed. Call it again to make it.", file=sys.stderr)

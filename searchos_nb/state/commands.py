"""The user's edits, as typed commands. Python, the workbench, the command line and a steer all issue these.

A command names rows and columns by id. Its `events` checks it against the state, and raises BadInput if it cannot be
carried out. One that would change nothing gives no events.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import structs

from searchos_nb.errors import BadInput
from searchos_nb.state import events as e
from searchos_nb.state import rechecks
from searchos_nb.state.rows import Place, Row, key_identity
from searchos_nb.state.sampling import finding_to_mark
from searchos_nb.state.state import State
from searchos_nb.values import Condition, Data, coerce

URGENT_PRIORITY = 0.8  # what the user has just asked for goes before what was queued
TOP_PRIORITY = 1  # and what they have pointed at goes before that


class Command(ABC):
    """One edit, as the user asked for it."""

    @abstractmethod
    def events(self, state: State) -> list[e.Event]: ...

    def events_again(self, state: State) -> list[e.Event]:
        """Its events where the same call was made before and still stands, as when a cell is run twice."""
        return self.events(state)


# Cells


@dataclass(frozen=True)
class SetValue(Command):
    """Pin a cell's value or, in a key column, rename the row."""

    row: int
    column: str
    value: Any  # as it was given. None pins a blank

    def events(self, state: State) -> list[e.Event]:
        row = editable_row(state, self.row, self.column)
        column = self.column
        value = None if self.value is None else coerce(self.value, state.plan.columns[column])
        if _is_key(state, row, column):
            return _rename(state, row, column, value)
        cell = row.cell(column)
        pin = e.Pinned(row.id, column, value)
        if cell.pin == pin:
            return []
        corrected = [winner] if (winner := cell.verdict.winner) and value not in (None, winner.value) else []
        return [pin, *rechecks.question_recipes(corrected)]


@dataclass(frozen=True)
class RejectValue(Command):
    """Refuse a value for a cell, now and later, and have the cell looked up again."""

    row: int
    column: str
    value: Any = None  # None for the one that the cell shows

    def events(self, state: State) -> list[e.Event]:
        coverage = state.coverage
        row = editable_row(state, self.row, self.column)
        column = self.column
        if _is_key(state, row, column):
            raise BadInput("A key cannot be rejected. Set another, or drop the row.")
        if coverage.is_computed(row, column):
            raise BadInput("A computed value cannot be rejected. Reject one of its inputs, or change its formula.")
        value = None if self.value is None else coerce(self.value, state.plan.columns[column])
        if value in (None, coverage.value(row, column)):  # `df` may have it rounded
            value = coverage.exact_value(row, column)
        if value is None and (words := row.cell(column).words):
            return [e.Rejected(row.id, column, words.value), e.Reopened(((row.id, column),), URGENT_PRIORITY)]
        if value is None:
            raise BadInput("The cell has no value to reject.")
        is_pinned = (pin := row.cell(column).pin) and pin.value == value
        if coverage.is_rejected(row, column, value) and not is_pinned:
            return []
        wrong = [finding for finding in coverage.active_findings(row, column) if finding.value == value]
        return [
            e.Rejected(row.id, column, value),
            *rechecks.question_recipes(wrong),
            e.Reopened(((row.id, column),), URGENT_PRIORITY),
        ]

    def events_again(self, state: State) -> list[e.Event]:
        """Repeat the rejection only if it names its value. Otherwise it would reject that value's replacement."""
        return [] if self.value is None else self.events(state)


@dataclass(frozen=True)
class ChooseFinding(Command):
    """Have a cell show one of its findings."""

    finding: int

    def events(self, state: State) -> list[e.Event]:
        if (finding := state.coverage.findings.get(self.finding)) is None:
            raise BadInput(f"There is no finding {self.finding}. See the `finding` column of `evidence`.")
        if (status := state.coverage.finding_status(finding)) not in ("active", "suggested"):
            raise BadInput(f"That finding is {status}, so it cannot be chosen.")
        row = state.coverage.rows[finding.row]
        if _is_key(state, row, finding.column):
            raise BadInput("That finding names a row. To rename the row, set its key.")
        choice = e.Chosen(row.id, finding.column, finding.id, by_user=True)
        cell = row.cell(finding.column)
        return [] if cell.ruling == choice and not cell.pin else [choice]


@dataclass(frozen=True)
class Repair(Command):
    """Look cells up again before other work, even those that have a value."""

    cells: Sequence[Place] | None = None  # None for all that are unfilled or in conflict
    again: bool = False

    def events(self, state: State) -> list[e.Event]:
        cells = _unsettled_cells(state) if self.cells is None else _input_cells(state, self.cells)
        places = tuple(dict.fromkeys((row.id, column) for row, column in cells if not _is_key(state, row, column)))
        return [e.Reopened(places, TOP_PRIORITY, recheck=True)] if places else []

    def events_again(self, state: State) -> list[e.Event]:
        return self.events(state) if self.again else []


@dataclass(frozen=True)
class Confirm(Command):
    """Look for a second, independent source for cells."""

    cells: Sequence[Place] | None = None  # None for all

    def events(self, state: State) -> list[e.Event]:
        """Reopen each cell that one source alone gives, unless another has been sought already."""
        cells = _answer_input_cells(state) if self.cells is None else _input_cells(state, self.cells)
        lonely = (
            (row.id, column)
            for row, column in cells
            if not (_is_key(state, row, column) or row.cell(column).pin or row.cell(column).wants_other_site)
            and state.coverage.support(row, column) == 1
        )
        places = tuple(dict.fromkeys(lonely))
        return [e.Reopened(places, TOP_PRIORITY, recheck=True, independent=True)] if places else []


@dataclass(frozen=True)
class Prioritise(Command):
    """Move cells that are still waiting to the front of the queue."""

    cells: Sequence[Place]

    def events(self, state: State) -> list[e.Event]:
        cells = _input_cells(state, self.cells)
        waiting = tuple((row.id, column) for row, column in cells if state.cell_state(row, column) == "empty")
        return [e.Reopened(waiting, TOP_PRIORITY)] if waiting else []

    def events_again(self, state: State) -> list[e.Event]:
        return []


@dataclass(frozen=True)
class BlockHost(Command):
    """Withdraw the values from a site, and use it no more."""

    host: str
    reason: str = ""

    def events(self, state: State) -> list[e.Event]:
        return [] if self.host in state.coverage.blocked else [e.Blocked(self.host, self.reason)]


def _is_key(state: State, row: Row, column: str) -> bool:
    return column in state.plan.table(row.table).key


def _holder(state: State, row_id: int, column: str) -> Row:
    """The row that has the cell: this one, or the one that it is joined to."""
    row = state.coverage.rows[row_id]
    if row.dropped:
        raise BadInput(f"The row {state.coverage.row_name(row)!r} was dropped.")
    if (holder := state.coverage.row_holding(row, column)) is None:
        if row.table == state.plan.groups:
            raise BadInput(
                f"{state.plan.column_name(column)!r} belongs to the group's members. Give a row of their table."
            )
        key = ", ".join(map(state.plan.column_name, state.plan.table_of(column).key))
        raise BadInput(f"{state.plan.column_name(column)!r} depends on {key}, which this row does not have yet.")
    return holder


def editable_row(state: State, row_id: int, column: str) -> Row:
    """The row in which an edit to this cell is made. Raises BadInput if the cell cannot be edited."""
    row = _holder(state, row_id, column)
    spec = state.plan.columns[column]
    if row.table == state.plan.groups and _is_key(state, row, column):
        raise BadInput(f"A group has the {spec.name!r} of its members. Change it in their table.")
    return row


def _input_cells(state: State, cells: Sequence[Place]) -> list[tuple[Row, str]]:
    """The cells that must be looked up for these to have values. For a computed cell, those are its inputs."""
    return [cell for row, column in cells for cell in state.coverage.inputs(_holder(state, row, column), column)]


def _unsettled_cells(state: State) -> list[tuple[Row, str]]:
    return [
        cell for cell in _answer_input_cells(state) if state.cell_state(*cell) in ("not_found", "failed", "conflict")
    ]


def _answer_input_cells(state: State) -> list[tuple[Row, str]]:
    coverage = state.coverage
    return [
        cell
        for row in coverage.answer_rows()
        for column in state.plan.shown_columns
        for cell in coverage.inputs(row, column)
    ]


def _rename(state: State, row: Row, column: str, value: Data | None) -> list[e.Event]:
    """The events that change one part of a row's key."""
    coverage = state.coverage
    parts = zip(state.plan.table(row.table).key, row.key, strict=True)
    key = tuple(value if name == column else part for name, part in parts)
    if value is None and column not in state.plan.context:
        raise BadInput("A key cannot be blank. Drop the row instead.")
    if key == row.key:
        return []
    renamed = e.KeyChanged(row.id, key, version=state.step)
    other = coverage.find_row(row.table, key)
    if other is None or other is row or other.dropped or coverage.is_former_key(other, key):
        return [renamed]
    if any(other is shown for shown in coverage.shown_rows(row.table)):
        raise BadInput(f"There is already a row {coverage.row_name(other)!r}. Merge the two instead.")
    return [renamed, e.RowsMerged(row.id, other.id)]  # the user cannot see that row, and so could not merge it


# Rows


@dataclass(frozen=True)
class AddRows(Command):
    """Add rows to the main table, by their keys."""

    keys: Sequence[e.Key]
    given: bool = False  # the question itself names them

    def events(self, state: State) -> list[e.Event]:
        """A row that comes back takes its old id, and so has its findings again."""
        table, coverage, next_row = state.plan.main.name, state.coverage, state.next_row
        events: list[e.Event] = []
        for identity, key in {key_identity(table, key): key for key in self.keys}.items():
            known = coverage.find_row(table, key)
            if known is None or coverage.is_former_key(known, key):
                number = state.undone_rows.get(identity, next_row)
            elif coverage.belongs(known):
                continue
            else:
                number = known.id
            events.append(e.RowAdded(number, table, key, "given" if self.given else "user"))
            next_row = max(next_row, number + 1)
        return events

    def events_again(self, state: State) -> list[e.Event]:
        """Add the rows again, except any that were renamed since."""
        rows = ((key, state.coverage.find_row(state.plan.main.name, key)) for key in self.keys)
        return AddRows([key for key, row in rows if row is None or row.dropped]).events(state)


@dataclass(frozen=True)
class DropRows(Command):
    """Take rows out of the table, so that they are not found again."""

    rows: Sequence[int]
    reason: str = ""

    def events(self, state: State) -> list[e.Event]:
        standing = (row for row in dict.fromkeys(self.rows) if not state.coverage.rows[row].dropped)
        return [e.RowDropped(row, self.reason) for row in standing]


@dataclass(frozen=True)
class MergeRows(Command):
    """Make one row another name for a second, which takes its evidence."""

    kept: int
    merged: int

    def events(self, state: State) -> list[e.Event]:
        kept = state.coverage.rows[self.kept]
        merged = state.coverage.rows[self.merged]
        if kept is merged:
            raise BadInput("Those are the same row.")
        if kept.table != merged.table or kept.dropped or merged.dropped:
            raise BadInput("Only two rows that stand in one table can be merged.")
        return [e.RowsMerged(kept.id, merged.id)]


@dataclass(frozen=True)
class SeekRows(Command):
    """Search for more rows with these queries."""

    queries: Sequence[str]

    def events(self, state: State) -> list[e.Event]:
        return [e.RowsSought(tuple(self.queries))] if self.queries else []


@dataclass(frozen=True)
class Rescope(Command):
    """Change which rows qualify, and their order. What is None stays as it is."""

    conditions: Sequence[Condition] | None = None  # all that now hold
    ranking: tuple[str | None, bool, int | None] | None = None  # order, descending and limit
    guidance: str = ""  # for the judge to keep in mind

    def events(self, state: State) -> list[e.Event]:
        plan = state.plan
        old = new = e.Narrowed(plan.conditions, plan.order, plan.descending, plan.limit, plan.guidance)
        if self.conditions is not None:
            new = structs.replace(new, conditions=tuple(self.conditions))
        if self.ranking:
            new = e.Narrowed(new.conditions, *self.ranking, new.guidance)
        if self.guidance:
            new = structs.replace(new, guidance=(*new.guidance, self.guidance))
        may_widen = not set(old.conditions) <= set(new.conditions) or bool(plan.limit and self.ranking)
        # The judge may have left out rows that now qualify.
        sought: list[e.Event] = [e.RowsSought()] if may_widen and not plan.rows_given else []
        return sought if new == old else [*sought, new]


@dataclass(frozen=True)
class MarkCell(Command):
    """Give a verdict on a cell. A wrong value is rejected too."""

    row: int
    column: str
    right: bool

    def events(self, state: State) -> list[e.Event]:
        row = editable_row(state, self.row, self.column)
        checks = state.spot_checks
        place = row.id, self.column
        finding = finding_to_mark(state, place)
        cell = row.cell(self.column)
        mark = e.Marked(*place, self.right, finding.id if finding else None)
        if self.right:
            return [mark] if checks.is_waiting(place) or checks.latest.get(place) != mark else []
        is_corrected = (
            finding and finding != cell.words and finding.value != state.coverage.exact_value(row, self.column)
        )
        if checks.is_waiting(place) and is_corrected:
            return [mark]
        return [mark, *RejectValue(self.row, self.column).events(state)]

    def events_again(self, state: State) -> list[e.Event]:
        """The value that has replaced a wrong one is not rejected in its turn."""
        is_waiting = state.spot_checks.is_waiting((editable_row(state, self.row, self.column).id, self.column))
        return self.events(state) if is_waiting else []

"""Edits as the log has them, and which events are left out of the fold when they are undone or set aside.

An edit is set aside while its notebook is run again. The table is then as it was before the edit, and when the edit is
made again, what was found for it comes back with it.

Some functions here take a log's events from the step `first` on, of which none bears on an earlier one.
"""

from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from searchos_nb.state import events as e
from searchos_nb.state.rows import Place, Row
from searchos_nb.state.schema import Plan

UNDO = "undo()"
PLAIN = e.Pinned | e.RowDropped | e.RecipeQuestioned  # events that change no row but their own, and no finding

# What a run does to the table. Its tasks, pages, spending and conversation are never left out.
_WORK = (
    e.Blocked
    | e.Chosen
    | e.Decided
    | e.DoubtsSettled
    | e.Found
    | e.KeyWidened
    | e.Led
    | e.Listed
    | e.Looked
    | e.NoteCleared
    | e.Noted
    | e.Reached
    | e.RecipeDropped
    | e.RecipeLearned
    | e.Reopened
    | e.RowAdded
    | e.RowDropped
    | e.RowsChecked
    | e.RowsMerged
    | e.Withdrawn
    | e.Written
)


def said_call(text: str) -> str:
    """The call of the edit that a steer or a follow-up leads to."""
    return f"said {text}"


@dataclass
class Edit:
    """An `Edited` event with those that it opens, or an `Undone` event."""

    step: int
    call: str
    by: e.Author
    events: list[e.Event] = field(default_factory=list)
    awaited_since: int = 0  # the step at which it was set aside, if it has not been made again since

    # What a plain edit found and left. While the table is still as it left it, an undo puts back what it found.
    plan: Plan | None = None
    rows_before: dict[int, Row] = field(default_factory=dict)
    rows_after: dict[int, Row] = field(default_factory=dict)
    questioned_before: dict[tuple[str, str], int | None] = field(default_factory=dict)
    is_reversible: bool = True  # false once anything else depends on it

    @property
    def is_plain(self) -> bool:
        """Whether it only sets values and drops rows."""
        return all(isinstance(event, PLAIN) for event in self.events)

    @property
    def undoes(self) -> int | None:
        """The step of the edit that this one reverses, if it is an undo."""
        return next((event.step for event in self.events if isinstance(event, e.Undone)), None)

    @cached_property
    def subjects(self) -> frozenset[Hashable]:
        """What it changes: rows and columns by id, cells as pairs of those, and the scope."""
        return frozenset(subject for event in self.events for subject in _subjects(event))

    @cached_property
    def _reach(self) -> frozenset[Hashable]:
        """All that the edit touches: its subjects, and the row and column of each cell among them."""
        return self.subjects.union(*(subject for subject in self.subjects if isinstance(subject, tuple)))

    def overlaps(self, other: "Edit") -> bool:
        """Whether it may matter which of the two comes first."""
        return not (self.subjects.isdisjoint(other._reach) and other.subjects.isdisjoint(self._reach))


def _subjects(event: e.Event) -> Iterator[Hashable]:
    match event:
        case e.Pinned() | e.Rejected() | e.Chosen() | e.Marked():
            yield event.row, event.column
        case e.Reopened():
            yield from event.cells
        case e.RowAdded() | e.ColumnAdded() | e.ColumnChanged() | e.ColumnDropped():
            yield event.id
        case e.LabelAccepted():
            yield event.column
        case e.RowDropped() | e.KeyChanged():
            yield event.row
        case e.RowsMerged():
            yield from (event.kept, event.merged)
        case e.Narrowed():
            yield e.Narrowed


def undone_steps(log: Sequence[e.Event], first: int, aside: Container[int]) -> set[int]:
    """The steps of a log that its undos leave out. An undo that is itself `aside` does nothing."""
    omitted: set[int] = set()
    if e.Undone not in set(map(type, log)):
        return omitted
    places: dict[int, Place] = {}
    caused: dict[int, list[int]] = {}  # the agents' decisions, by the edit that led to them
    for step, event in enumerate(log, first):
        if type(event) is e.Found:
            places[event.finding.id] = event.finding.row, event.finding.column
        elif type(event) is e.Decided:
            caused.setdefault(event.cause, []).append(step)
        elif type(event) is e.Undone and step not in aside:
            for start in (event.step, *caused.get(event.step, ())):
                if isinstance(opening := log[start - first], e.Edited | e.Decided):
                    after = start + opening.size + 1
                    omitted.update(range(start, after))
                    if cells := _put_in_doubt(log[start - first : after - first]):
                        omitted.update(_work_on(cells, enumerate(log[after - first : step - first], after), places))
    return omitted


def _put_in_doubt(events: Sequence[e.Event]) -> set[Place]:
    """Cells that the edit had read again. Moving a cell up the queue changes nothing about what is found for it."""
    doubts = any(isinstance(event, e.Rejected | e.Withdrawn) for event in events)
    return {
        cell for event in events if isinstance(event, e.Reopened) and (doubts or event.recheck) for cell in event.cells
    }


def _work_on(cells: set[Place], steps: Iterable[tuple[int, e.Event]], places: dict[int, Place]) -> Iterator[int]:
    """The steps in which agents worked on these cells."""
    columns = {column for _, column in cells}
    for step, event in steps:
        match event:
            case e.Found(finding=finding) if (finding.row, finding.column) in cells:
                yield step
            case e.Looked(row=row) if any((row, column) in cells for column in event.columns):
                yield step
            case e.Withdrawn(findings=findings) if any(places.get(finding) in cells for finding in findings):
                yield step
            case e.RecipeLearned(recipe=recipe) if columns & recipe["picks"].keys():
                yield step


@dataclass
class StepsAside:
    """The events that are left out of the fold for now."""

    steps: set[int] = field(default_factory=set)  # all that are left out
    with_work: set[int] = field(default_factory=set)  # the edits that took some of the agents' work with them


def steps_set_aside(log: Sequence[e.Event], first: int) -> StepsAside:
    """Work out from a log which of its events are set aside."""
    edits = _edits_aside(log)
    aside = StepsAside()
    if not edits:
        return aside
    causes: set[int] = set()  # the edits since the table was last finished
    is_wanted_anyway = True  # the run would take place without the edits that are aside, as the first one does
    is_finished = False
    only_adding: set[int] = set()
    editing = range(0)
    for step, event in enumerate(log, first):
        cause = None
        match event:
            case e.Edited(size=size):
                cause = step
                editing = range(step, step + size + 1)
                opened = log[editing.start - first + 1 : editing.stop - first]
                if all(isinstance(own, e.RowAdded | e.ColumnAdded) for own in opened):
                    only_adding.add(step)
            case e.Undone():
                cause = step
                editing = range(step, step + 1)
            case e.Restored():
                cause = event.step
            case e.StatusChanged(status="done" | "partial" | "failed"):
                causes = set()
                is_wanted_anyway = False
                is_finished = True
            case e.StatusChanged(status="running") if is_finished:
                is_wanted_anyway = is_wanted_anyway or not event.by_edit
                is_finished = False
            case e.RefreshAsked():
                is_wanted_anyway = True
            case e.SetAside() if not is_finished:
                is_wanted_anyway = True
        if cause:
            causes.add(cause)
            is_wanted_anyway |= cause not in edits
        if step in editing:
            if editing.start in edits:
                aside.steps.add(step)
        elif isinstance(event, _WORK) and not is_wanted_anyway and not only_adding.issuperset(causes):
            # Work on added rows and columns does not show without them. It stays, for whichever edit adds them next.
            aside.steps.add(step)
            aside.with_work.update(causes)
    return aside


def _edits_aside(log: Sequence[e.Event]) -> set[int]:
    edits: set[int] = set()
    for event in log:
        if type(event) is e.SetAside:
            edits = set(event.steps)
        elif type(event) is e.Restored:
            edits.discard(event.step)
    return edits

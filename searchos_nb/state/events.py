"""Everything that can happen to a session. These classes are the stored format: see `log.FORMAT`."""

from typing import Any, Literal, NamedTuple

from msgspec import Struct

from searchos_nb.settings import Budget
from searchos_nb.state.evidence import Finding, Source
from searchos_nb.state.frontier import Lead, MemoryKind, Outcome, Task
from searchos_nb.state.schema import Plan, Request
from searchos_nb.values import Column, Condition, Data

Status = Literal["running", "paused", "done", "partial", "stopped", "failed"]
Stage = Literal["plan", "rows", "refresh", "audit", "write"]
Author = Literal["python", "hand", "unknown"]  # of an edit. Format 1 did not say
NoteEnd = Literal["resumed", "files_read"]  # the moment when a note about a failure is cleared
Key = tuple[Data | None, ...]
# Why a run stopped short of `done`. Format 1 did not say, so its serious notes are "other".
ShortfallKind = Literal[
    "halted",
    "stage_failed",
    "page_unread",
    "rows_missing",
    "rows_merged",
    "unchecked",
    "cell_given_up",
    "trial",
    "searches_spent",
    "other",
]


class Event(Struct, frozen=True, tag=True, omit_defaults=True, gc=False):
    """Something that happened. Its class name and its fields' names are stored."""


class Record(NamedTuple):
    """An event with its number in the log, and its time in seconds since 1970."""

    step: int
    at: float
    event: Event


# The run


class Started(Event, frozen=True):
    """The call that began the session, or that call with other sources."""

    request: Request


class StatusChanged(Event, frozen=True):
    """The run began, paused or ended."""

    status: Status
    reason: str = ""
    by_edit: bool = False  # the run began because an edit opened a gap in a finished table


class CutOff(Event, frozen=True):
    """The log ended mid-run: its process died."""


class BudgetSet(Event, frozen=True):
    """The session's own limits were set."""

    budget: Budget


class Held(Event, frozen=True):
    """Rows to leave alone during a trial. With no rows, it lets them go."""

    rows: tuple[int, ...] = ()


class LinesUncounted(Event, frozen=True):
    """The number of an enriched frame's rows that are not researched, since they repeat a key or have none."""

    count: int


class RefreshAsked(Event, frozen=True):
    """The sources are to be fetched again."""

    files_only: bool = False  # local files have changed, and the web is left alone


class Reached(Event, frozen=True):
    """A stage ended, or with no outcome was opened again."""

    stage: Stage
    outcome: Literal["done", "not_found", "failed"] | None = "done"
    note: str = ""


class Noted(Event, frozen=True):
    """Something that the reader of the result must know. A serious note keeps a run from counting as done."""

    text: str
    serious: bool = False
    kind: ShortfallKind = "other"  # of a serious note
    until: NoteEnd | None = None


class NoteCleared(Event, frozen=True):
    """A note no longer holds."""

    text: str


class Called(Event, frozen=True):
    """A model call was charged."""

    role: str
    model: str
    tokens_in: int
    tokens_out: int
    usd: float | None


class CallSent(Event, frozen=True):
    """A model call is under way. If the run is cut off before its `CallEnded`, the estimate is charged."""

    id: str
    estimate: Called


class CallEnded(Event, frozen=True):
    """A model call is no longer under way."""

    id: str


class SearchPaid(Event, frozen=True):
    """A query is about to go to a paid search service."""

    service: str


class Said(Event, frozen=True):
    """A steer or a follow-up from the user, or a reply to one."""

    kind: Literal["steer", "ask", "progress", "reply"]
    text: str
    to: str = ""  # the user's words that this answers
    findings: tuple[int, ...] = ()
    failed: bool = False  # the words may then be said again
    by: Author = "unknown"  # of a steer or a follow-up
    table: str = ""  # of a reply: a digest of the table that it was given for


class Section(Struct, frozen=True):
    """A part of the written answer."""

    heading: str
    sentences: tuple[tuple[str, tuple[int, ...]], ...]  # each with the findings that it rests on


class Written(Event, frozen=True):
    """The answer in prose, which replaces any earlier one."""

    sections: tuple[Section, ...]


# The schema


class Planned(Event, frozen=True):
    """The question was read as this plan."""

    plan: Plan


class Narrowed(Event, frozen=True):
    """The plan's conditions, order, limit and guidance were replaced."""

    conditions: tuple[Condition, ...]
    order: str | None
    descending: bool
    limit: int | None
    guidance: tuple[str, ...]


class ColumnAdded(Event, frozen=True):
    """A column was added to a table."""

    id: str
    table: str
    column: Column
    hidden: bool = False


class ColumnChanged(Event, frozen=True):
    """A column's details were replaced."""

    id: str
    column: Column
    hidden: bool | None = None  # None leaves it as it is


class ColumnDropped(Event, frozen=True):
    """A column was taken out of the table."""

    id: str


# Rows


class RowAdded(Event, frozen=True):
    """A new row, or a dropped one that the user wants back."""

    id: int
    table: str
    key: Key
    origin: Literal["given", "user", "found", "joined"]
    url: str | None = None  # where a listing links it to
    unchecked: bool = False  # a recipe took it, and the judge has yet to see whether it belongs


class RowsChecked(Event, frozen=True):
    """The judge has seen whether these rows belong."""

    rows: tuple[int, ...]


class KeyWidened(Event, frozen=True):
    """A column joins the main table's key, since a list has namesakes that differ in it."""

    column: str


class RowsSought(Event, frozen=True):
    """Look for more rows, even if the first were given."""

    queries: tuple[str, ...] = ()


class RowDropped(Event, frozen=True):
    """A row was taken out of its table."""

    row: int
    reason: str = ""


class RowsMerged(Event, frozen=True):
    """Two rows turned out to be one."""

    kept: int
    merged: int


class KeyChanged(Event, frozen=True):
    """The user renamed a row."""

    row: int
    key: Key
    version: int


# Cells


class PageStored(Event, frozen=True):
    """A page was saved, so that it can be quoted."""

    source: Source


class PageReplaced(Event, frozen=True):
    """A refresh found that a stored page has changed or gone."""

    old: str
    new: str | None  # None: the page is gone


class Found(Event, frozen=True):
    """A value was read for a cell, with its quote."""

    finding: Finding


class Looked(Event, frozen=True):
    """A look-up that left cells empty. One that is not final hands them to a search agent."""

    row: int
    columns: tuple[str, ...]
    outcome: Literal["not_found", "failed"]
    reason: str
    tried: tuple[str, ...] = ()  # queries and URLs
    final: bool = True
    version: int = 0
    gave_up: bool = False  # it failed for want of a page that should have had the value, and not by an error

    @property
    def read_documents(self) -> bool:
        """Whether it read the user's own documents, of which its reason may then tell."""
        return any(step.startswith(("file:", "ragflow:")) for step in self.tried)


class Led(Event, frozen=True):
    """Where to look next for a row's empty cells. These leads replace any earlier ones."""

    row: int
    leads: tuple[Lead, ...]


class DoubtsSettled(Event, frozen=True):
    """The judge has seen what code doubted in these findings. They stand, unless it also withdrew them."""

    findings: tuple[int, ...]
    reason: str = ""


class Pinned(Event, frozen=True):
    """The user set a cell, or its value came with the call."""

    row: int
    column: str
    value: Data | None  # None pins a blank
    given: bool = False


class Rejected(Event, frozen=True):
    """The user refused a value for a cell."""

    row: int
    column: str
    value: Data


class Chosen(Event, frozen=True):
    """A ruling on a conflict. With no finding, the conflict was weighed and left open."""

    row: int
    column: str
    finding: int | None
    by_user: bool = False
    reason: str = ""
    failed: bool = False  # the judge could not be asked, and is asked again once the cell is reopened


class LabelAccepted(Event, frozen=True):
    """What is suggested for a column under this label counts as found, now and later."""

    column: str
    label: str


class Sampled(Event, frozen=True):
    """Cells drawn at random for the user to check."""

    cells: tuple[tuple[int, str, int], ...]  # a row, a column, and the finding that it showed


class Marked(Event, frozen=True):
    """The user's verdict on a cell. It counts towards the accuracy only if the cell was sampled."""

    row: int
    column: str
    right: bool
    finding: int | None = None


class Withdrawn(Event, frozen=True):
    """These findings no longer count."""

    findings: tuple[int, ...]
    reason: str
    refuted: bool = False  # the judge found them wrong, so the same reading of the same page is not recorded again


class Reopened(Event, frozen=True):
    """Cells to look up again. With `recheck`, even those that have a value."""

    cells: tuple[tuple[int, str], ...]
    priority: float = 0.5
    recheck: bool = False
    independent: bool = False  # on other sites than gave their values


class Blocked(Event, frozen=True):
    """A site is not to be used."""

    host: str
    reason: str = ""


# Work


class TaskAdded(Event, frozen=True):
    """A task was queued."""

    task: Task


class TaskStarted(Event, frozen=True):
    """An agent took up a task."""

    task: int
    agent: int


class TaskEnded(Event, frozen=True):
    """A task was finished, failed or was cancelled."""

    task: int
    outcome: Outcome
    note: str = ""


class Stepped(Event, frozen=True):
    """A task took a step, which the workbench shows."""

    task: int
    action: Literal["search", "open", "find", "read", "think", "skill", "warning"]
    detail: str


class Listed(Event, frozen=True):
    """A judge has read a page that lists rows, with these columns in mind."""

    source: str
    columns: tuple[str, ...]


class Searched(Event, frozen=True):
    """A search agent came back, with this many rows and values."""

    gained: int


class Remembered(Event, frozen=True):
    """A query, host or skill did not work, or an agent drew a lesson."""

    kind: MemoryKind
    name: str
    note: str


class RecipeLearned(Event, frozen=True):
    """A recipe may now be used on other pages."""

    id: str
    recipe: dict[str, Any]


class RecipeDropped(Event, frozen=True):
    """A recipe proved wrong, and is not used again."""

    id: str
    reason: str


class RecipeQuestioned(Event, frozen=True):
    """The judge is to see a sample of what a recipe read for a column: it is new, or the user corrected it."""

    id: str  # or, for values that the judge quoted itself, their label as `Finding.ways_read` has it
    column: str


class RecipeChecked(Event, frozen=True):
    """The judge has seen that sample."""

    id: str
    column: str


# What can be undone


class Edited(Event, frozen=True):
    """Opens an edit: it and the next `size` events are undone together."""

    call: str
    size: int
    by: Author = "unknown"


class Decided(Event, frozen=True):
    """Opens an agent's decision to drop, merge or reject: it and the next `size` events are undone together."""

    summary: str
    size: int
    cause: int = 0  # the step of the user's edit that led to it, with which it is undone too


class Undone(Event, frozen=True):
    """An edit or an agent's decision was reversed."""

    step: int  # of the Edited or Decided event
    by: Author = "unknown"


class SetAside(Event, frozen=True):
    """From now on, exactly these edits and undos are left out, since their notebook is being run again."""

    steps: tuple[int, ...] = ()


class Restored(Event, frozen=True):
    """An edit or undo that was set aside has been made again, and stands in its old place in the log."""

    step: int

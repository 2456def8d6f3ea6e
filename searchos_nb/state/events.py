"""Everything that can happen to a session. These classes are the stored format: see `log.FORMAT`."""

from typing import Any, Literal, NamedTuple

from msgspec import Struct

from searchos_nb.settings import Budget
from searchos_nb.state.evidence import Finding, Source
from searchos_nb.state.frontier import Outcome, Task
from searchos_nb.state.memory import Subject
from searchos_nb.state.schema import Plan, Request
from searchos_nb.values import Column, Condition, Data

Status = Literal["running", "paused", "done", "partial", "stopped", "failed"]
Stage = Literal["plan", "rows", "refresh", "audit", "write"]
Key = tuple[Data | None, ...]


class Event(Struct, frozen=True, tag=True, omit_defaults=True):
    pass


class Record(NamedTuple):
    step: int
    at: float
    event: Event


# The run


class Started(Event, frozen=True):
    request: Request


class StatusChanged(Event, frozen=True):
    status: Status
    reason: str = ""


class CutOff(Event, frozen=True):
    """The log ended mid-run: its process died."""


class BudgetSet(Event, frozen=True):
    budget: Budget


class Held(Event, frozen=True):
    """Rows to leave alone during a trial. With no rows, it lets them go."""

    rows: tuple[int, ...] = ()


class RefreshAsked(Event, frozen=True):
    pass


class Reached(Event, frozen=True):
    """A stage ended, or with no outcome was opened again."""

    stage: Stage
    outcome: Literal["done", "not_found", "failed"] | None = "done"
    note: str = ""


class Noted(Event, frozen=True):
    """Something that the reader of the result must know. A serious note keeps a run from counting as done."""

    text: str
    serious: bool = False


class NoteCleared(Event, frozen=True):
    text: str


class Called(Event, frozen=True):
    role: str
    model: str
    tokens_in: int
    tokens_out: int
    usd: float | None


class Said(Event, frozen=True):
    kind: Literal["steer", "ask", "progress", "reply"]
    text: str
    to: str = ""  # the user's words that this answers
    findings: tuple[int, ...] = ()
    failed: bool = False  # the words may then be said again


class Section(Struct, frozen=True):
    heading: str
    sentences: tuple[tuple[str, tuple[int, ...]], ...]  # each with the findings that it rests on


class Written(Event, frozen=True):
    sections: tuple[Section, ...]


# The schema


class Planned(Event, frozen=True):
    plan: Plan


class Narrowed(Event, frozen=True):
    conditions: tuple[Condition, ...]
    order: str | None
    descending: bool
    limit: int | None
    guidance: tuple[str, ...]


class ColumnAdded(Event, frozen=True):
    id: str
    table: str
    column: Column
    hidden: bool = False


class ColumnChanged(Event, frozen=True):
    id: str
    column: Column


class ColumnDropped(Event, frozen=True):
    id: str


# Rows


class RowAdded(Event, frozen=True):
    """A new row, or a dropped one that the user wants back."""

    id: int
    table: str
    key: Key
    origin: Literal["given", "user", "found", "joined"]
    url: str | None = None  # where a listing links it to


class RowsSought(Event, frozen=True):
    """Look for more rows, even if the first were given."""

    queries: tuple[str, ...] = ()


class RowDropped(Event, frozen=True):
    row: int
    reason: str = ""


class RowsMerged(Event, frozen=True):
    kept: int
    merged: int


class KeyChanged(Event, frozen=True):
    row: int
    key: Key
    version: int


# Cells


class PageStored(Event, frozen=True):
    source: Source


class PageReplaced(Event, frozen=True):
    old: str
    new: str | None  # None: the page is gone


class Found(Event, frozen=True):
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


class Pinned(Event, frozen=True):
    row: int
    column: str
    value: Data | None  # None pins a blank
    given: bool = False


class Rejected(Event, frozen=True):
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


class Withdrawn(Event, frozen=True):
    findings: tuple[int, ...]
    reason: str


class Reopened(Event, frozen=True):
    """Cells to look up again. With `recheck`, even those that have a value."""

    cells: tuple[tuple[int, str], ...]
    priority: float = 0.5
    recheck: bool = False


class Blocked(Event, frozen=True):
    host: str
    reason: str = ""


# Work


class TaskAdded(Event, frozen=True):
    task: Task


class TaskStarted(Event, frozen=True):
    task: int
    agent: int


class TaskEnded(Event, frozen=True):
    task: int
    outcome: Outcome
    note: str = ""


class Stepped(Event, frozen=True):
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
    kind: Subject
    name: str
    note: str


class RecipeLearned(Event, frozen=True):
    id: str
    recipe: dict[str, Any]


class RecipeDropped(Event, frozen=True):
    id: str
    reason: str


# The user's hand


class Edited(Event, frozen=True):
    """Opens an edit: it and the next `size` events are undone together."""

    call: str
    size: int


class Undone(Event, frozen=True):
    step: int  # of the Edited event

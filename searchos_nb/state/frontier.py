"""The pool of tasks, with its priorities and dependencies, and the memory of what did not work."""

import heapq
from collections import Counter
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from searchos_nb.text import words

MemoryKind = Literal["query", "host", "skill", "lesson"]

STRIKES: dict[MemoryKind, int] = {"query": 1, "host": 3, "skill": 2, "lesson": 1}
MEMORIES_SHOWN = 8

# These names are stored. An "audit" checks rows and values, and a "map" finds where a site keeps each row's page.
Job = Literal[
    "plan", "rows", "refresh", "audit", "steer", "lookup", "read", "map", "browse", "arbitrate", "write", "answer"
]
Outcome = Literal["done", "failed", "looped", "cancelled"]
TaskState = Literal["pending", "running"] | Outcome


def _signature(kind: MemoryKind, name: str) -> str:
    return " ".join(sorted(words(name))) if kind == "query" else name


class StrategyMemory:
    """The queries, hosts and skills that have failed, and the lessons that agents have drawn."""

    def __init__(self) -> None:
        self._strikes: Counter[tuple[MemoryKind, str]] = Counter()
        self._notes: dict[MemoryKind, dict[str, str]] = {kind: {} for kind in STRIKES}

    def add(self, kind: MemoryKind, name: str, note: str) -> None:
        self._strikes[kind, _signature(kind, name)] += 1
        if self.avoids(kind, name):
            self._notes[kind][name] = note

    def avoids(self, kind: MemoryKind, name: str) -> bool:
        """Whether something has failed too often to be tried again."""
        return self._strikes[kind, _signature(kind, name)] >= STRIKES[kind]

    def count(self, kind: MemoryKind) -> int:
        return len(self._notes[kind])

    def recent(self, kind: MemoryKind) -> dict[str, str]:
        """The latest names to avoid, each with its reason."""
        return dict(list(self._notes[kind].items())[-MEMORIES_SHOWN:])

    def forgive(self) -> None:
        """Forget the failures before a new run, since hosts come back and indexes grow. Lessons stay."""
        lessons = self._notes["lesson"]
        self._strikes.clear()
        self._notes = {kind: lessons if kind == "lesson" else {} for kind in STRIKES}


class Lead(Struct, frozen=True, omit_defaults=True):
    """A next step for one row. Code follows a `search` or an `open` until it is a `page`, which waits for the judge.

    A `result` is a search hit that was not opened, kept in case the others are the wrong pages.
    """

    kind: Literal["search", "open", "page", "result"]
    target: str  # a query, an address, or a stored page's id
    words: str = ""  # to find on the page; of a result, its title
    lines: tuple[int, int] | None = None  # the first and last to show
    query: str = ""  # that found the page
    alone: bool = False  # no other page may share its prompt
    brief: bool = False  # a recipe has read the page, so only a little of it need be shown


class Task(Struct, frozen=True, omit_defaults=True, gc=False):
    """A piece of work for one agent: a job, and the rows and columns that it is for."""

    job: Job
    brief: str  # its title or, for a steer or an answer, the user's words
    rows: tuple[int, ...] = ()
    columns: tuple[str, ...] = ()
    priority: float = 0.5
    blocked_by: tuple[int, ...] = ()  # only earlier tasks, so there is never a cycle
    attempt: int = 1
    id: int = 0

    @property
    def kind(self) -> Literal["explore", "search", "write"]:
        """The group of jobs that the workbench shows it under."""
        if self.job in ("lookup", "read", "map", "browse", "arbitrate"):
            return "search"
        return "write" if self.job in ("write", "answer") else "explore"


class TaskEntry(Struct, gc=False):
    """A task, and how it has fared."""

    task: Task
    state: TaskState = "pending"
    agent: int | None = None
    started: float | None = None
    ended: float | None = None
    note: str = ""
    trouble: Literal["failed", "warned"] | None = None  # whether its latest step is a warning, or an earlier one


class Frontier:
    """Every task of a session, with the queue of those that have yet to start."""

    def __init__(self) -> None:
        self.entries: dict[int, TaskEntry] = {}
        self.active: dict[int, TaskEntry] = {}  # pending or running
        self.running: dict[int, TaskEntry] = {}
        self._by_row: dict[int | None, set[int]] = {}
        self._queue: list[tuple[float, int]] = []
        self._blocked: dict[int, list[int]] = {}  # by the task that they wait for

    def add(self, task: Task) -> None:
        self.entries[task.id] = self.active[task.id] = TaskEntry(task)
        for row in task.rows or (None,):
            self._by_row.setdefault(row, set()).add(task.id)
        self._enqueue(task)

    def start(self, task: int, agent: int, at: float) -> None:
        entry = self.running[task] = self.entries[task]
        entry.state = "running"
        entry.agent = agent
        entry.started = at

    def note_step(self, task: int, *, is_warning: bool) -> None:
        if (entry := self.active.get(task)) and (is_warning or entry.trouble):
            entry.trouble = "failed" if is_warning else "warned"

    def end(self, task: int, outcome: Outcome, note: str, at: float) -> None:
        if entry := self.active.pop(task, None):
            entry.state, entry.note, entry.ended = outcome, note, at
            self.running.pop(task, None)
            for row in set(entry.task.rows or (None,)):
                self._by_row[row].discard(task)
                if not self._by_row[row]:
                    del self._by_row[row]
            for waiting in self._blocked.pop(task, ()):
                self._enqueue(self.entries[waiting].task)

    def next(self) -> Task | None:
        """The pending task to start now: the highest priority, then the oldest."""
        while self._queue:
            entry = self.entries[self._queue[0][1]]
            if entry.state == "pending":
                return entry.task
            heapq.heappop(self._queue)
        return None

    def in_order(self) -> Iterator[Task]:
        """The pending tasks that wait for no other, in the order in which they would start."""
        queue = self._queue.copy()
        while queue:
            if (entry := self.entries[heapq.heappop(queue)[1]]).state == "pending":
                yield entry.task

    def on_row(self, row: int | None) -> list[TaskEntry]:
        """The active tasks that concern a row, or those that concern none."""
        return [self.entries[task] for task in sorted(self._by_row.get(row, ()))]

    def covering(self, task: Task) -> TaskEntry | None:
        """An active task that already does all that this one would."""
        for entry in self.on_row(task.rows[0] if task.rows else None):
            other = entry.task
            if task.rows:
                same = set(task.rows) <= set(other.rows) and set(task.columns) <= set(other.columns)
            else:
                same = task.brief.casefold().split() == other.brief.casefold().split()
            if same and other.job == task.job:
                return entry
        return None

    def searching(self, row: int, column: str) -> bool:
        """Whether a running task is looking for a cell's value."""
        tasks = self._by_row.get(row, ())
        return any(task in self.running and column in self.entries[task].task.columns for task in tasks)

    def _enqueue(self, task: Task) -> None:
        if (blocker := next((other for other in task.blocked_by if other in self.active), None)) is not None:
            self._blocked.setdefault(blocker, []).append(task.id)
        else:
            heapq.heappush(self._queue, (-task.priority, task.id))

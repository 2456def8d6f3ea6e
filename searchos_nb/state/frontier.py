"""The pool of tasks: priorities, dependencies and duplicates."""

import heapq
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

Job = Literal["plan", "rows", "refresh", "audit", "steer", "lookup", "read", "browse", "arbitrate", "write", "answer"]
Outcome = Literal["done", "failed", "looped", "cancelled"]
TaskState = Literal["pending", "running"] | Outcome


class Task(Struct, frozen=True, omit_defaults=True):
    job: Job
    brief: str
    rows: tuple[int, ...] = ()
    columns: tuple[str, ...] = ()
    priority: float = 0.5
    blocked_by: tuple[int, ...] = ()  # only earlier tasks, so there is never a cycle
    attempt: int = 1
    id: int = 0

    @property
    def kind(self) -> Literal["explore", "search", "write"]:
        if self.job in ("lookup", "read", "browse", "arbitrate"):
            return "search"
        return "write" if self.job in ("write", "answer") else "explore"


@dataclass(slots=True)
class Entry:
    task: Task
    state: TaskState = "pending"
    agent: int | None = None
    started: float | None = None
    ended: float | None = None
    note: str = ""


class Frontier:
    def __init__(self) -> None:
        self.entries: dict[int, Entry] = {}
        self.active: dict[int, Entry] = {}  # pending or running
        self.running: dict[int, Entry] = {}
        self._by_row: dict[int | None, set[int]] = {}
        self._queue: list[tuple[float, int]] = []
        self._blocked: dict[int, list[int]] = {}  # by the task that they wait for

    def add(self, task: Task) -> None:
        self.entries[task.id] = self.active[task.id] = Entry(task)
        for row in task.rows or (None,):
            self._by_row.setdefault(row, set()).add(task.id)
        self._enqueue(task)

    def start(self, task: int, agent: int, at: float) -> None:
        entry = self.running[task] = self.entries[task]
        entry.state, entry.agent, entry.started = "running", agent, at

    def end(self, task: int, outcome: Outcome, note: str, at: float) -> None:
        if entry := self.active.pop(task, None):
            entry.state, entry.note, entry.ended = outcome, note, at
            self.running.pop(task, None)
            for row in entry.task.rows or (None,):
                self._by_row[row].discard(task)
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

    def on_row(self, row: int | None) -> list[Entry]:
        """The active tasks that concern a row, or those that concern none."""
        return [self.entries[task] for task in sorted(self._by_row.get(row, ()))]

    def covering(self, task: Task) -> Entry | None:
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
        tasks = self._by_row.get(row, ())
        return any(task in self.running and column in self.entries[task].task.columns for task in tasks)

    def _enqueue(self, task: Task) -> None:
        if (blocker := next((other for other in task.blocked_by if other in self.active), None)) is not None:
            self._blocked.setdefault(blocker, []).append(task.id)
        else:
            heapq.heappush(self._queue, (-task.priority, task.id))

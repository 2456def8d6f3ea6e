"""The seam between the engine and a way of researching: with a language model, or with no key."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Protocol

from searchos_nb.engine.context import TaskContext
from searchos_nb.state import Task
from searchos_nb.state.frontier import Job

if TYPE_CHECKING:
    from searchos_nb.extract import Judge
    from searchos_nb.llm import Models
    from searchos_nb.skills import Skills

JobFunction = Callable[[TaskContext], Awaitable[str]]  # gives a note for the task's record


class Strategy(Protocol):
    """A judge, the jobs that use it, and when each job is due. One is made for each run."""

    @property
    def models(self) -> Models | None:
        """The language models, which skills may use too."""

    @property
    def jobs(self) -> Mapping[Job, JobFunction]:
        """At least "rows", "lookup" and "answer", and any other job that the methods below ask for."""

    def judge(self, skills: Skills) -> Judge: ...

    def admit(self, lookups: list[Task]) -> list[Task]:
        """Choose which of the rows' first look-ups to queue now. `next_tasks` gives the others later."""

    def next_tasks(self, *, quiet: bool) -> list[Task]:
        """The tasks to queue now. It is asked whenever a task has ended.

        `quiet` means that no task has ended for a while, so a batch should go as it is instead of waiting to fill.
        """

    def last_tasks(self) -> list[Task]:
        """Asked when nothing else is left to do. The run ends once this gives nothing."""

"""A session over time: earlier states, branches, refreshing, and what changed."""

import tempfile
from pathlib import Path
from typing import Any, Self

import pandas as pd

from searchos_nb.errors import BadInput
from searchos_nb.session import background, workspace
from searchos_nb.session.arguments import check_budget
from searchos_nb.session.control import Control
from searchos_nb.session.diff import cells_of, differences
from searchos_nb.session.runner import Runner
from searchos_nb.settings import Budget
from searchos_nb.state import Store
from searchos_nb.state import events as e


class Versions(Control):
    @property
    def step(self) -> int:
        """The number of the latest event. Keep it to come back with `at`."""
        with self.read() as state:
            return state.step

    def at(self, step: int) -> Self:
        """The session as it was after a step, read-only. A negative step counts back from the latest, which is -1."""
        last = self.step
        if not pd.api.types.is_integer(step) or not -last <= step <= last:
            raise BadInput(f"There is no step {step!r}. This session has steps 0 to {last:,}.")
        store = Store(self._runner.store.path, writable=False, until=int(step) % (last + 1))
        earlier = Runner(store, self._runner.settings, frozen=True)
        earlier.obstacle = self._runner.obstacle
        return type(self)(earlier, self._frames)

    def branch(self) -> Self:
        """A copy that goes its own way. One made mid-run is stopped until it is resumed."""
        runner = (self if self._runner.store.close.alive else self.at(-1))._runner
        home = runner.store.path.parent.parent
        with workspace.turn(home), tempfile.TemporaryDirectory(dir=workspace.folder(home)) as folder:
            runner.store.copy(draft := Path(folder, "branch"))
            path = draft.replace(workspace.next_path(home, runner.store.path.stem))
            fork = workspace.open_runner(path, runner.settings)
        fork.obstacle = runner.obstacle
        session = fork.session = type(self)(fork, self._frames)
        return session

    def refresh(self, budget: Budget | None = None) -> Self:
        """Fetch the sources again in the background, read those that changed, and look for new rows.

        Edits stay. What it spends counts against the session's budget, whose limits `budget` replaces.
        """
        runner = self._runner
        check_budget(budget)

        def begin() -> None:
            state = runner.state
            if state.refreshed and "refresh" not in state.stages:  # the last one has not finished
                runner.resume(budget)
            elif state.status == "running" or runner.scheduler.active:
                raise BadInput("The session is still at work. wait() for it or stop() it, and then refresh.")
            else:
                runner.resume(budget, e.RefreshAsked())

        background.call(begin)
        return self

    def diff(self, other: Any = None) -> pd.DataFrame:
        """Each value that is not as in `other`, old beside new, with their quotes.

        `other` is a session or a step. Left out, it is this session before its latest refresh.
        """
        if other is None:
            with self.read() as state:
                if not state.refreshed:
                    raise BadInput("This session has not been refreshed. Give diff() a session or a step.")
                other = state.refreshed[0]
        earlier = other if isinstance(other, Versions) else self.at(other)
        by_id = earlier._runner.store.path == self._runner.store.path
        with earlier.read() as state:
            before = cells_of(state, earlier._frames, by_id=by_id)
        with self.read() as state:
            return differences(before, cells_of(state, self._frames, by_id=by_id))

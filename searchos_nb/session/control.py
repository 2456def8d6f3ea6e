"""The part of a session that starts, stops and waits for its work."""

import asyncio
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

from searchos_nb.agents import Scheduler, changes
from searchos_nb.errors import BadInput, ResearchFailed
from searchos_nb.session import background
from searchos_nb.session.frames import Frames
from searchos_nb.settings import Budget, Settings
from searchos_nb.state import Change, State, Store
from searchos_nb.state import events as e

POLL = 0.1  # seconds: a wait in slices can be interrupted on every system


class Control:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._scheduler = Scheduler(store, settings, owner=self)
        self._frames = Frames()

    @property
    def status(self) -> e.Status:
        """running, paused, done, partial (a look-up failed or the budget ran out), stopped or failed."""
        return self._store.state.status

    @property
    def stop_reason(self) -> str | None:
        return self._store.state.reason or None

    @contextmanager
    def read(self) -> Iterator[State]:
        """The live state, for views. The agents wait while it is held, so copy what is needed and change nothing."""
        with self._store.lock:
            yield self._store.state

    def watch(self, watcher: Callable[[Change], None]) -> Callable[[], None]:
        """Call `watcher` after each event, on the agents' thread, until the returned function is called.

        It must be quick and must not raise.
        """
        return self._store.watch(watcher)

    def wait(self, timeout: float | None = None) -> Self:
        """Block until the run ends or pauses. Interrupting the wait leaves the agents running."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while not (idle := self._scheduler.idle).done():
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"The session is still running after {timeout:g} s.")
            wait([idle], min(POLL, left))
        if self.status == "failed":
            raise ResearchFailed(self.stop_reason)
        return self

    def __await__(self) -> Generator[Any, None, Self]:
        """As `wait`, but the kernel goes on taking edits from the table."""
        while not (idle := self._scheduler.idle).done():
            yield from asyncio.shield(asyncio.wrap_future(idle)).__await__()
        return self.wait()

    def pause(self) -> Self:
        """Hold each agent at its next step."""
        return self._change_status(("running",), e.StatusChanged("paused", "Paused."))

    def stop(self) -> Self:
        """Cancel the work and keep what was found."""
        return self._change_status(("running", "paused"), e.StatusChanged("stopped", "Stopped by the user."))

    def resume(self, budget: Budget | None = None) -> Self:
        """Carry on, and try again what could not be looked up. The limits in `budget` replace the session's own."""
        if not isinstance(budget, Budget | None):
            raise BadInput(f"A budget is a searchos.Budget, such as Budget(usd=5), not {budget!r}.")

        def carry_on() -> None:
            state = self._store.state
            if budget:
                limits = {name: limit for name, limit in vars(budget).items() if limit is not None}
                self._store.commit(e.BudgetSet(replace(state.budget, **limits)))
            if state.status not in ("running", "done"):
                self._store.commit(*changes.retry_failures(state), e.StatusChanged("running"))
            if self.status == "running":
                self._scheduler.wake()

        background.call(carry_on)
        return self

    def _change_status(self, only_from: tuple[e.Status, ...], change: e.StatusChanged) -> Self:
        def apply() -> None:
            if self.status in only_from:
                self._store.commit(change)
                self._scheduler.wake()

        background.call(apply)
        return self

    def _react(self) -> None:
        """After an edit, on the loop: a finished session runs again if the edit opened a gap."""
        if self.status in ("done", "partial", "failed"):
            self._scheduler.reconsider()
        if self.status == "running" or self._scheduler.active or self._scheduler.has_talk():
            self._scheduler.wake()

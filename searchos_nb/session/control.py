"""The part of a session that starts, stops and waits for its work."""

import asyncio
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from typing import Any, Self

from searchos_nb.errors import BadInput, ResearchFailed
from searchos_nb.session import background
from searchos_nb.session.arguments import check_budget
from searchos_nb.session.frames import Frames
from searchos_nb.session.runner import Runner
from searchos_nb.settings import Budget
from searchos_nb.state import Change, State
from searchos_nb.state import events as e

POLL = 0.1  # seconds: a wait in slices can be interrupted on every system


class Control:
    def __init__(self, runner: Runner, frames: Frames) -> None:
        self._runner, self._frames = runner, frames

    @property
    def status(self) -> e.Status:
        """running, paused, done, partial (a look-up failed or the budget ran out), stopped or failed."""
        self._runner.follow()
        return self._runner.state.status

    @property
    def stop_reason(self) -> str | None:
        self._runner.follow()
        return self._runner.state.reason or None

    @contextmanager
    def read(self) -> Iterator[State]:
        """The live state, for views. The agents wait while it is held, so copy what is needed and change nothing."""
        with self._runner.store.lock:
            self._runner.follow()
            yield self._runner.state

    def watch(self, watcher: Callable[[Change], None]) -> Callable[[], None]:
        """Call `watcher` after each event, on the agents' thread, until the returned function is called.

        It must be quick and must not raise.
        """
        return self._runner.store.watch(watcher)

    def wait(self, timeout: float | None = None) -> Self:
        """Block until the run ends or pauses. Interrupting the wait leaves the agents running."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while self._busy():
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"The session is still running after {timeout:g} s.")
            if self._runner.store.writable:
                wait([self._runner.scheduler.idle], min(POLL, left))
            else:
                time.sleep(min(POLL, left))
        if self.status == "failed":
            raise ResearchFailed(self.stop_reason)
        return self

    def __await__(self) -> Generator[Any, None, Self]:
        """As `wait`, but the kernel goes on taking edits from the table."""
        while self._busy():
            idle, ours = self._runner.scheduler.idle, self._runner.store.writable
            yield from (asyncio.shield(asyncio.wrap_future(idle)) if ours else asyncio.sleep(POLL)).__await__()
        return self.wait()

    def pause(self) -> Self:
        """Hold each agent at its next step."""
        return self._change_status(("running",), e.StatusChanged("paused", "Paused."))

    def stop(self) -> Self:
        """Cancel the work and keep what was found."""
        return self._change_status(("running", "paused"), e.StatusChanged("stopped", "Stopped by the user."))

    def resume(self, budget: Budget | None = None) -> Self:
        """Carry on, and try again what could not be looked up. After a finished trial, look up the other rows.

        The limits in `budget` replace the session's own.
        """
        runner = self._runner
        check_budget(budget)

        def carry_on() -> None:
            past_trial = runner.state.held and self.status == "partial" and not runner.scheduler.has_work()
            runner.resume(budget, *([e.Held()] if past_trial else []))

        if runner.budgeted(budget) or self.status not in ("running", "done"):
            background.call(carry_on)
        return self

    def close(self) -> None:
        """Stop the work and let go of the file, so that another process can write it. The tables stay readable."""
        runner = self._runner
        if runner.store.writable:
            self.stop()
            runner.scheduler.idle.result()
        background.call(runner.close)

    def _busy(self) -> bool:
        runner = self._runner
        if runner.store.writable:
            return not runner.scheduler.idle.done()
        if runner.frozen and self.status == "running":
            raise BadInput("This is the session as it once was, mid-run. It will never finish: wait on the session.")
        return self.status == "running"

    def _change_status(self, only_from: tuple[e.Status, ...], change: e.StatusChanged) -> Self:
        def apply() -> None:
            if self.status in only_from:
                self._runner.require_writer()
                self._runner.store.commit(change)
                self._runner.scheduler.wake()

        background.call(apply)
        return self

"""What stands behind a Session: its store, its scheduler, and when the two are set going."""

import asyncio
import sys
import time
from collections.abc import Callable
from dataclasses import replace

from searchos_nb.engine import Scheduler, Strategy, lifecycle
from searchos_nb.errors import BadInput, ResearchFailed, SessionBusy
from searchos_nb.session import background, stored_settings
from searchos_nb.session.reruns import RerunDetector
from searchos_nb.settings import LOCAL, Budget, Settings
from searchos_nb.state import State, Store, rechecks
from searchos_nb.state import events as e
from searchos_nb.state.replay import replay

POLL = 0.1  # seconds: a wait in slices can be interrupted on every system

ReadSettings = Callable[[], tuple[Settings, str]]  # gives them, and why they cannot be run with


def strategy_for(store: Store, settings: Settings, on_download: Callable[[int, int], None]) -> Strategy:
    """The strategy that the settings call for. Each takes a while to import, and most users need only one."""
    if settings.model == LOCAL:
        from searchos_nb.keyless import KeylessStrategy

        return KeylessStrategy(store, settings, on_download)
    from searchos_nb.agents import ModelStrategy

    return ModelStrategy(store, settings, on_download)


class Runner:
    """Controls one session's run. Methods that change anything run on the background loop, but for `start`."""

    def __init__(self, store: Store, settings: Settings, *, frozen: bool = False) -> None:
        self.store = store
        self.scheduler = Scheduler(store, settings, strategy_for, owner=self)
        self.rerun = RerunDetector(store)
        self.last_said = ""  # the latest words, which in a second run are not the last in the log
        self.frozen = frozen  # an earlier state, or a closed session
        self.cannot_run_reason = ""  # why these settings must not be used to carry on
        self._read_again: ReadSettings | None = None  # in case that reason no longer holds
        self.session: object = None  # so that a call that attaches gives the same object

    @property
    def state(self) -> State:
        return self.store.state

    @property
    def settings(self) -> Settings:
        return self.scheduler.settings

    @property
    def status(self) -> e.Status:
        self.catch_up()
        return self.state.status

    def configure(self, settings: Settings, obstacle: str = "", read_again: ReadSettings | None = None) -> None:
        """Set the settings for the next run. One under way keeps its model and sources."""
        self.scheduler.settings, self.cannot_run_reason, self._read_again = settings, obstacle, read_again

    def catch_up(self) -> None:
        """In a read-only view, take in what the writing process has added."""
        if not (self.store.writable or self.frozen):
            self.store.catch_up()

    def start(self) -> None:
        """Wake the scheduler, from any thread."""
        self.scheduler.expect_work()
        background.soon(self.scheduler.wake)

    def at(self, step: int) -> "Runner":
        """A read-only runner for the session as it was after a step."""
        earlier = Runner(Store(self.store.path, writable=False, until=step), self.settings, frozen=True)
        earlier.cannot_run_reason = self.cannot_run_reason
        return earlier

    def before_refresh(self) -> "Runner":
        """A view of the state before the latest refresh, without the edits that are now set aside."""
        with self.store.lock:
            self.catch_up()
            if not self.state.refreshed:
                raise BadInput("This session has not been refreshed. Give diff() a session or a step.")
            step = self.state.refreshed[0]
            aside = set(self.state.edits_aside)
        earlier = self.at(step)
        if (aside := aside & earlier.state.history.keys()) != earlier.state.edits_aside:
            supposed = e.Record(step + 1, earlier.state.updated, e.SetAside(tuple(aside)))
            earlier.store.state = replay([*earlier.store.records(), supposed])
        return earlier

    def wait(self, timeout: float | None) -> None:
        """Block until the run ends or pauses. Raises ResearchFailed or TimeoutError."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while self._is_busy():
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"The session is still running after {timeout:g} s.")
            if self.store.writable:
                self.scheduler.wait_until_idle(min(POLL, left))
            else:
                time.sleep(min(POLL, left))
        if self.status == "failed":
            raise ResearchFailed(self.state.reason)

    async def until_idle(self) -> None:
        """As `wait`, but awaited on the caller's own loop."""
        while self._is_busy():
            ours = self.store.writable
            await (asyncio.shield(asyncio.wrap_future(self.scheduler.idle)) if ours else asyncio.sleep(POLL))

    def _is_busy(self) -> bool:
        if self.store.writable:
            return not self.scheduler.wait_until_idle(0)
        if self.frozen and self.status == "running":
            raise BadInput("This is the session as it once was, mid-run. It will never finish: wait on the session.")
        return self.status == "running"

    def require_writer(self) -> None:
        """Raise SessionBusy if the session cannot be changed from here."""
        if not self.store.writable:
            why = "an earlier state, or was closed" if self.frozen else "open in another process"
            raise SessionBusy(f"This session is {why}, so it is read-only. branch() makes a copy that can be changed.")

    def set_budget(self, budget: Budget | None) -> None:
        """The limits that `budget` sets replace the session's own."""
        if budget:
            limits = self.state.budget.overlaid(budget)
            events = [] if limits == self.state.budget else [e.BudgetSet(limits)]
            self.store.commit(*events, blobs=[stored_settings.seal(self.state.request.question, limits)])

    def cap_foreign_budget(self) -> None:
        """A limit that this user did not set holds only if it is no higher than their own."""
        state = self.state
        if stored_settings.is_sealed(self.store, state.budget):
            return
        theirs, ours = (self.settings.limits.fill(b, state.given_rows) for b in (state.budget, self.settings.budget))
        if higher := theirs.higher_than(ours):
            own = {name: getattr(self.settings.budget, name) for name in higher}
            self.store.commit(e.BudgetSet(replace(state.budget, **own)))
            print(
                f"This session's limit on {' and '.join(higher)} was set by someone else, on another machine or in an "
                "earlier release, so yours holds. resume(budget=...) raises it.",
                file=sys.stderr,
            )

    def pause(self) -> None:
        if self.status == "running":
            self.require_writer()
            lifecycle.pause(self.store)
            self.scheduler.wake()

    def stop(self) -> None:
        if self.status in ("running", "paused"):
            self.require_writer()
            lifecycle.stop(self.store)
            self.scheduler.wake()

    def resume_on_request(self, budget: Budget | None) -> None:
        """Resume as the user asks for it: after a finished trial, with the other rows."""
        has_new_limit = self.state.budget.overlaid(budget or Budget()) != self.state.budget
        if has_new_limit or self.status not in ("running", "done") or self.state.is_refreshing:
            past_trial = self.state.held_rows and self.status == "partial" and not self.scheduler.has_work()
            self.resume(budget, *([e.Held()] if past_trial else []))

    def refresh(self, budget: Budget | None) -> None:
        """Start a refresh, or go on with one that has not finished."""
        state = self.state
        if state.is_refreshing and not state.refreshes_files_only:  # the last one has not finished
            self.resume(budget)
        elif state.status == "running" or self.scheduler.active:
            raise BadInput("The session is still at work. wait() for it or stop() it, and then refresh.")
        else:
            self.resume(budget, e.RefreshAsked())

    def reread_files(self) -> None:
        """Have the run under way, or the next, read the files that have changed."""
        if not self.state.is_refreshing:
            self.store.commit(e.RefreshAsked(files_only=True))
        if self.scheduler.active:
            self.scheduler.wake()

    def resume(self, budget: Budget | None, *first: e.Event) -> None:
        """Run again after the `first` events, with the keys and addresses that are set now."""
        self.require_writer()
        if self.cannot_run_reason and self._read_again:
            self.configure(*self._read_again(), self._read_again)
        if self.cannot_run_reason:
            raise BadInput(self.cannot_run_reason)
        self.configure(self.settings.with_current_keys())
        self.scheduler.restart_if_settings_changed()
        self.set_budget(budget)
        state = self.state
        events = list(first)
        if (
            state.status != "running"
            and not self.scheduler.active
            and (state.frontier.active or state.status == "failed")
        ):
            # Tasks left by a process that died while paused, or that a full disk kept from ending in the log.
            events.insert(0, e.CutOff())
        if state.status != "running" and (first or state.is_refreshing or state.status != "done"):
            lifecycle.start(self.store, *events, *rechecks.retry_failures(state))
        else:
            self.store.commit(*events)
        if self.state.status == "running":
            self.scheduler.wake()

    def after_edit(self) -> None:
        """Set the agents going if the edit that was just made has opened a gap."""
        scheduler = self.scheduler
        finished = self.state.status in ("done", "partial", "failed")
        if self.cannot_run_reason and (scheduler.has_work() or scheduler.has_waiting_message()):
            lifecycle.end(self.store, self.cannot_run_reason, can_go_on=True)
            return
        if finished:
            scheduler.restart_or_end()
        if self.state.status == "running" or scheduler.active or scheduler.has_waiting_message():
            scheduler.wake()

    def rewind(self, event: e.SetAside | e.Restored) -> None:
        """Change which edits stand, and start nothing for it."""
        self.store.commit(event)
        if self.scheduler.active:
            self.scheduler.wake()
        elif self.state.status in ("done", "partial"):
            waiting = "Some cells are still to be looked up. resume() carries on." if self.scheduler.has_work() else ""
            lifecycle.end(self.store, waiting, can_go_on=bool(waiting))

    def close(self) -> None:
        """Give the file up. The state stays readable."""
        with self.store.lock:
            self.frozen, self.store.writable = True, False
            self.store.close()

"""Turns empty cells into tasks, and refills a slot the moment that it frees. Lives on the background loop."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Protocol

from searchos_nb.agents import dispatch, orchestrator, queue, writer
from searchos_nb.agents.agent import TALK, Agent
from searchos_nb.agents.arbitration import arbitrate
from searchos_nb.agents.audit import audit
from searchos_nb.agents.column_types import settle_types
from searchos_nb.agents.ending import ending
from searchos_nb.agents.lookup import look_up, read_prose
from searchos_nb.agents.refresh import refresh
from searchos_nb.agents.run import Run
from searchos_nb.agents.search import browse
from searchos_nb.agents.sensors import Looped, coverage_stalled
from searchos_nb.errors import BudgetSpent, CouldNotLook, ModelError, SearchOSError, StorageError
from searchos_nb.models import limits_of
from searchos_nb.settings import Settings
from searchos_nb.skills import forget
from searchos_nb.state import State, Store, Task
from searchos_nb.state import events as e
from searchos_nb.state.frontier import Job, Outcome

logger = logging.getLogger("searchos")
_drivers: set[asyncio.Task[None]] = set()  # a loop holds its tasks only weakly

JOBS: dict[Job, Callable[[Agent], Awaitable[str]]] = {
    "plan": orchestrator.plan,
    "rows": orchestrator.find_rows,
    "refresh": refresh,
    "steer": orchestrator.steer,
    "lookup": look_up,
    "read": read_prose,
    "browse": browse,
    "arbitrate": arbitrate,
    "audit": audit,
    "write": writer.write,
    "answer": writer.answer,
}
ATTEMPTS = 2  # the web and the models have already retried each request
HOPELESS = 12  # tasks in a row that could reach nothing


class Crew(Protocol):
    """Workers beyond this process."""

    slots: int

    def regroup(self, state: State, tasks: list[Task]) -> list[Task]: ...
    async def perform(self, agent: Agent, job: Callable[[Agent], Awaitable[str]]) -> str: ...


def _explained(error: BaseException) -> SearchOSError:
    if isinstance(error, SearchOSError):
        return error
    logger.error("A fault in searchos", exc_info=error)
    return SearchOSError(f"A fault in searchos itself ({error!r}). The logger 'searchos' has the traceback.")


class Scheduler:
    def __init__(self, store: Store, settings: Settings, owner: object = None) -> None:
        self.store, self.settings = store, settings
        self._owner = owner  # kept alive while there is work, though the user let go of it
        self.idle: Future[None] = Future()  # done whenever there is nothing to wait for
        self.idle.set_result(None)
        self.download: tuple[int, int] | None = None  # bytes of the embedded reader, while it is being fetched
        self.crew: Crew | None = None
        self._driver: asyncio.Task[None] | None = None
        self._workers: dict[int, tuple[Agent, asyncio.Task[None]]] = {}  # by slot
        self._wake = asyncio.Event()
        self._look_again = False
        self.halt: SearchOSError | None = None
        self._failures = 0
        self._idle_lock = threading.Lock()

    @property
    def state(self) -> State:
        return self.store.state

    def expect_work(self) -> None:
        """From any thread, before `wake`: a wait that begins now must not end early."""
        with self._idle_lock:
            if self.idle.done():
                self.idle = Future()

    @property
    def active(self) -> bool:
        return self._driver is not None

    def has_talk(self) -> bool:
        return any(dispatch.talk(self.state))

    def has_work(self) -> bool:
        state = self.state
        if not self._planned():
            return "plan" not in state.stages
        first = (dispatch.first_looks(state), dispatch.joined_rows(state), dispatch.unanswered(state))
        return any(map(any, first)) or bool(dispatch.later_work(state, self.settings))

    def reconsider(self) -> None:
        """A finished session was edited: it runs again if there is now a gap, or else its summary is put right."""
        state = self.state
        self._forget_wrong_recipes()
        if self.has_work():
            rewrite = [e.Reached("write", None)] if any(dispatch.first_looks(state)) else []
            self.store.commit(*rewrite, e.StatusChanged("running"))
        elif state.status != "failed":
            self.store.commit(ending(state))

    def wake(self) -> None:
        """The state was changed from outside: drop work that is no longer wanted, and look for new."""
        self.expect_work()
        self._look_again = True
        self._wake.set()
        for agent, worker in self._workers.values():
            stopped = self.state.status == "stopped" and agent.task.job not in ("steer", "answer")
            if stopped or (agent.task.columns and not any(map(agent.wanted, agent.task.rows))):
                worker.cancel()
        if not self._driver:
            self._driver = asyncio.create_task(self._drive())
            _drivers.add(self._driver)
            self._driver.add_done_callback(_drivers.discard)

    async def _drive(self) -> None:
        self.halt, self._failures, self._look_again = None, 0, False
        try:
            run = Run(self.store, self.settings, self._on_download)
            async with run.web:
                await self._work(run)
                await self._finish(run)
        except Exception as error:  # noqa: BLE001 (nobody awaits this task, so it must end the session itself)
            await self._cancel_workers()
            self._fail(error)
        self._driver, self.download = None, None
        if self._look_again and (self.state.status == "running" or self.halt is None):  # an edit came while it closed
            self.wake()
        else:
            self._settle()

    async def _work(self, run: Run) -> None:
        self._look_again = True
        while not self.halt:
            self._wake.clear()
            running = self.state.status == "running"
            (run.unpaused.set if running else run.unpaused.clear)()
            if running and self._seconds_left() <= 0:
                self.halt = BudgetSpent("The time budget is spent. resume(budget=Budget(seconds=...)) carries on.")
            elif await self._dispatch(run):
                continue
            elif self._workers:
                if not running and not any(agent.task.job in TALK for agent, _ in self._workers.values()):
                    self._settle()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wake.wait(), self._seconds_left() if running else None)
            else:
                return

    async def _dispatch(self, run: Run) -> bool:
        """Start one task or queue some. False when there is nothing to do but wait."""
        state = self.state
        if self._look_again:
            self._look_again = False
            self._queue_new_work(run)
        if task := state.frontier.next():
            slots = max(self.settings.agents, self.crew.slots if self.crew else 0)
            if task.job in TALK or (state.status == "running" and len(self._workers) < slots):
                self._start(run, task)
                await asyncio.sleep(0)
                return True
            return False
        if state.frontier.active or state.status != "running":
            return False
        self._queue_new_work(run)
        if not state.frontier.active and self._planned():
            queue.add_round(self.store, dispatch.later_work(state, self.settings))
        return bool(state.frontier.active)

    def _planned(self) -> bool:
        return "plan" in self.state.stages and self.state.stages["plan"].outcome == "done"

    def _queue_new_work(self, run: Run) -> None:
        state = self.state
        run.web.block(state.coverage.blocked)
        if state.status == "stopped":
            queue.cancel(self.store, [task for task in queue.pending(self.store) if task.job != "steer"], "Stopped.")
        tasks = [task for task in dispatch.talk(state) if task.job != "plan" or state.status != "stopped"]
        if self._planned() and state.status == "running":
            for events in dispatch.joined_rows(state):
                self.store.commit(*events)
            queue.move_up(self.store)
            tasks += dispatch.first_looks(state)
        tasks = [task for task in tasks if not state.frontier.covering(task)]
        queue.add(self.store, self.crew.regroup(state, tasks) if self.crew else tasks)

    def _start(self, run: Run, task: Task) -> None:
        if not dispatch.still_needed(self.state, task):
            queue.cancel(self.store, [task], "Its cells no longer need it.")
            return
        slot = next(slot for slot in range(len(self._workers) + 1) if slot not in self._workers)
        self.store.commit(e.TaskStarted(task.id, slot))
        agent = Agent(run, task)
        worker = asyncio.create_task(self._perform(agent))
        worker.add_done_callback(lambda _: self._free(slot))
        self._workers[slot] = agent, worker

    async def _perform(self, agent: Agent) -> None:
        outcome: Outcome = "done"
        try:
            if agent.run.models:
                await agent.run.models.ready()
            if agent.task.job == "browse" and self.settings.sensors and coverage_stalled(self.state):
                note = orchestrator.close_gaps(agent)
            else:
                job = JOBS[agent.task.job]
                note = await (self.crew.perform(agent, job) if self.crew else job(agent))
        except Looped as loop:
            outcome, note = "looped", str(loop)
        except CouldNotLook as error:
            outcome, note, agent.fault = "failed", self.settings.redact(str(error)), error
        self._count_failure(agent)
        self.store.commit(e.TaskEnded(agent.task.id, outcome, note))
        if outcome == "done":
            return
        if agent.task.attempt < ATTEMPTS and not self.halt:
            queue.retry(self.store, agent.task)
        else:
            orchestrator.abandon(agent, note)

    def _count_failure(self, agent: Agent) -> None:
        """End the run once no other task could fare better. Without the embedded reader, tables can still be read."""
        fault = agent.fault
        if isinstance(fault, ModelError):
            lasting = fault.fault in ("unreachable", "throttled") and agent.task.attempt >= ATTEMPTS
            if agent.run.models and (lasting or fault.fault in ("bad_key", "out_of_quota", "missing")):
                self.halt = self.halt or fault
        elif fault and not (agent.gained or agent.opened or agent.answered):
            self._failures += 1
            if self._failures >= HOPELESS:
                self.halt = self.halt or fault
        else:
            self._failures = 0

    def _free(self, slot: int) -> None:
        agent, worker = self._workers.pop(slot)
        self._wake.set()
        self._look_again |= worker.cancelled() or agent.task.job not in ("lookup", "read")
        error = None if worker.cancelled() else worker.exception()
        if error:
            self.halt = self.halt or _explained(error)
        if agent.task.id in self.state.frontier.active:
            try:
                self.store.commit(e.TaskEnded(agent.task.id, "cancelled", self.settings.redact(str(error or ""))))
            except StorageError as full:
                self.halt = full

    async def _finish(self, run: Run) -> None:
        halt = self.halt
        if isinstance(halt, BudgetSpent) and self._seconds_left() > 0:
            await self._drain(run)
        await self._cancel_workers()
        if isinstance(halt, StorageError):
            raise halt
        reason = self.settings.redact(str(halt or ""))
        if halt:
            queue.cancel(self.store, queue.pending(self.store), reason)
            orchestrator.abandon_all(run, reason, failed=not isinstance(halt, BudgetSpent))
        for warning in (*run.web.warnings, *run.skills.warnings):
            run.note(warning)
        if not halt and self.state.status == "running":
            if not run.models:
                self.store.commit(*settle_types(self.state))
            await run.skills.learn()
        else:
            self._forget_wrong_recipes()
        if self._look_again and not halt and self.has_work():
            return
        if self.state.status == "running" or (self.state.status == "paused" and halt and not self._planned()):
            self.store.commit(ending(self.state, reason, by_budget=isinstance(halt, BudgetSpent)))
        self._look_again &= not halt

    def _forget_wrong_recipes(self) -> None:
        self.store.commit(
            *(e.Noted(text) for text in forget(self.settings, self.store) if text not in self.state.notes)
        )

    async def _drain(self, run: Run) -> None:
        """Calls under way are paid for, so they are allowed to land."""
        if self._workers and run.unpaused.is_set():
            await asyncio.wait([worker for _, worker in self._workers.values()], timeout=self._seconds_left())

    async def _cancel_workers(self) -> None:
        workers = [worker for _, worker in self._workers.values()]
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)

    def _fail(self, error: Exception) -> None:
        reason = self.settings.redact(str(_explained(error)))
        self.halt, self._look_again = SearchOSError(reason), False
        try:
            self.store.commit(e.CutOff(), ending(self.state, reason))
        except StorageError:  # the disk is full: the log ends mid-run, which the next open sees
            self.store.show(
                e.CutOff(), e.StatusChanged("failed", f"{reason} What was saved is safe: resume() carries on.")
            )

    def _seconds_left(self) -> float:
        state = self.state
        spent = state.usage.seconds + (time.time() - state.updated) * (state.status == "running")
        return (limits_of(state.budget, self.settings).seconds or 0) - spent

    def _settle(self) -> None:
        with self._idle_lock:
            if not self.idle.done():
                self.idle.set_result(None)

    def _on_download(self, done: int, total: int) -> None:
        self.download = (done, total) if done < total else None

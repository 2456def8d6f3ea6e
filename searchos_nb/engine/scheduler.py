"""Turns empty cells into tasks, and refills a slot the moment that it frees. Lives on the background loop."""

import asyncio
import logging
import math
import threading
import time
from collections.abc import Callable, Collection, Hashable, Mapping
from concurrent.futures import Future
from functools import partial
from itertools import islice, takewhile
from typing import NamedTuple, Protocol

from searchos_nb import engine, skills
from searchos_nb.engine import dispatch, lifecycle, planning, queue
from searchos_nb.engine.context import INTERACTIVE_JOBS, TaskContext
from searchos_nb.engine.files import file_changes
from searchos_nb.engine.latch import Latch
from searchos_nb.engine.lifecycle import describe_other_sources
from searchos_nb.engine.strategy import JobFunction, Strategy
from searchos_nb.errors import BudgetSpent, CouldNotLook, ModelError, SearchesSpent, SearchOSError, StorageError
from searchos_nb.settings import Settings
from searchos_nb.state import State, Store, Task, commands
from searchos_nb.state import events as e
from searchos_nb.state.frontier import Job, Outcome

logger = logging.getLogger("searchos")
_drivers: dict[asyncio.Task[None], "Scheduler"] = {}  # a loop holds its tasks only weakly

ATTEMPTS = 2  # the web and the models have already retried each request
MAX_CONSECUTIVE_FAILURES = 12  # tasks in a row that could reach nothing
CANCELLED_AT_ONCE = 2_000  # tasks; more would hold up an edit
QUIET_AFTER = 5  # seconds in which no task has ended: a batch no longer waits for those that are slow

StrategyFactory = Callable[[Store, Settings, Callable[[int, int], None]], Strategy]


class Executor(Protocol):
    """Workers beyond this process."""

    slots: int

    def regroup(self, state: State, tasks: list[Task]) -> list[Task]: ...
    async def perform(self, context: TaskContext, job: JobFunction) -> str: ...


class Run(NamedTuple):
    """What the scheduler works with, from being woken until it has nothing left to do."""

    services: "engine.Services"
    strategy: Strategy
    jobs: Mapping[Job, JobFunction]


def _explained(error: BaseException) -> SearchOSError:
    if isinstance(error, SearchOSError):
        return error
    logger.error("A fault in searchos", exc_info=error)
    return SearchOSError(f"A fault in searchos itself ({error!r}). The logger 'searchos' has the traceback.")


async def cut_off_all() -> None:
    """Stop every run, since the process is ending. Whatever they tried now would go on record as a fault."""
    await asyncio.gather(*(scheduler.cut_off() for scheduler in list(_drivers.values())), return_exceptions=True)


class Scheduler:
    """Runs one session's tasks until nothing is left to do."""

    def __init__(self, store: Store, settings: Settings, strategy: StrategyFactory, owner: object = None) -> None:
        self.store, self.settings, self._strategy = store, settings, strategy
        self._owner = owner  # kept alive while there is work, though the user let go of it
        self.idle: Future[None] = Future()  # done whenever there is nothing to wait for
        self.idle.set_result(None)
        self.download: tuple[int, int] | None = None  # bytes of the embedded reader, while it is being fetched
        self.executor: Executor | None = None
        self.reserved: Collection[Hashable] = ()  # the names of the other columns of the caller's own table
        self._driver: asyncio.Task[None] | None = None
        self._workers: dict[int, tuple[TaskContext, asyncio.Task[None]]] = {}  # by slot
        self._wake = asyncio.Event()
        self._needs_scan = False  # for new work, which takes a pass over every row
        self._task_ended = False  # since the strategy was last asked for tasks
        self._quiet = False  # no task has ended for `QUIET_AFTER` seconds
        self.halt: SearchOSError | None = None  # why the run cannot go on
        self._failures = 0  # tasks in a row that could reach nothing
        self._running_with = settings
        self._outdated = False  # the settings have changed since the run began
        self._exiting = False  # the process is ending
        self._idle_lock = threading.Lock()
        self._gate: Latch | None = None  # while `idle`, which is only for awaiting, is not done

    @property
    def state(self) -> State:
        return self.store.state

    def expect_work(self) -> None:
        """Make a wait that begins now last until the coming work ends. Call it from any thread, before `wake`."""
        with self._idle_lock:
            if self._gate is None:
                self.idle, self._gate = Future(), Latch()

    def wait_until_idle(self, timeout: float = math.inf) -> bool:
        """Wait, from the user's thread, until there is nothing to wait for. Return whether that is so."""
        if gate := self._gate:
            gate.wait(timeout)
        return self._gate is None

    @property
    def active(self) -> bool:
        """Whether a run is under way."""
        return self._driver is not None

    def has_waiting_message(self) -> bool:
        """Whether the question, a steer or a follow-up waits to be read."""
        return any(dispatch.interactive_tasks(self.state))

    def has_work(self) -> bool:
        """Whether a run would find anything to do."""
        state = self.state
        if not self._has_plan():
            return "plan" not in state.stages
        first = (dispatch.initial_tasks(state), dispatch.new_joined_rows(state), dispatch.unanswered_messages(state))
        strategy = self._strategy(self.store, self.settings, self._on_download)
        return any(map(any, first)) or bool(strategy.next_tasks(quiet=True) or strategy.last_tasks())

    def restart_or_end(self) -> None:
        """After an edit to a finished session: run again if there is now a gap, or else work out its status anew."""
        state = self.state
        self._forget_wrong_recipes()
        if self.has_work():
            rewrite = [e.Reached("write", None)] if any(dispatch.initial_tasks(state)) else []  # opens it again
            lifecycle.start(self.store, *rewrite, by_edit=True)
        elif state.status != "failed":
            lifecycle.end(self.store)

    def wake(self) -> None:
        """After a change from outside: drop work that is no longer wanted, and look for new."""
        if self._exiting:
            self._mark_idle()
            return
        self.expect_work()
        self._needs_scan = True
        self._wake.set()
        for context, worker in self._workers.values():
            stopped = self.state.status == "stopped" and context.task.job not in ("steer", "answer")
            needless = context.task.columns and not any(map(context.wanted_columns, context.task.rows))
            if stopped or needless or context.is_outdated:
                worker.cancel()
        if not self._driver:
            self._driver = asyncio.create_task(self._run_to_end())
            _drivers[self._driver] = self
            self._driver.add_done_callback(_drivers.pop)

    def restart_if_settings_changed(self) -> None:
        """Have a run that is under way start its tasks again, if its settings have been replaced by others."""
        self._outdated = self.active and self.settings != self._running_with

    async def cut_off(self) -> None:
        """Stop at once, since the process is ending."""
        self._exiting = True
        if self._driver:
            self._driver.cancel()
        await self._cancel_workers()
        self._mark_idle()
        if self.state.status == "running":
            lifecycle.cut_off(self.store)

    async def _run_to_end(self) -> None:
        """One run, from its first task to its final status."""
        self.halt, self._failures, self._needs_scan = None, 0, False
        self._running_with = self.settings
        self._outdated = False
        try:
            run = self._new_run()
            async with run.services.web:
                await self._notice_files()
                await self._work(run)
                await self._finish(run)
        except Exception as error:  # noqa: BLE001 (nobody awaits this task, so it must end the session itself)
            await self._cancel_workers()
            self._fail(error)
        self._driver, self.download = None, None
        if self._needs_scan and (self.state.status == "running" or self.halt is None):  # an edit came while it closed
            self.wake()
        else:
            self._mark_idle()

    def _new_run(self) -> Run:
        from searchos_nb.engine.refresh import refresh

        strategy = self._strategy(self.store, self.settings, self._on_download)
        services = engine.Services(self.store, self.settings, strategy.models, self.wake)
        judge = strategy.judge(services.skills)
        own: dict[Job, JobFunction] = {
            "plan": partial(planning.plan, judge),
            "steer": partial(planning.steer, judge, self.reserved),
            "refresh": refresh,
        }
        return Run(services, strategy, {**strategy.jobs, **own})

    async def _notice_files(self) -> None:
        """Ask for a refresh if local files have changed, so that no run adds to values from an old copy."""
        state = self.state
        if not state.request.options.get("paths") or state.is_refreshing or dispatch.has_failed(state, "refresh"):
            return
        changes = await asyncio.to_thread(file_changes, self.store, self.settings)
        if not (changes.urls and self.state.frontier.entries):
            changes.mark_as_read(self.store)
        elif not self.state.is_refreshing:
            self.store.commit(e.RefreshAsked(files_only=True))

    async def _work(self, run: Run) -> None:
        """Keep the agents busy until there is no work, or the run must halt."""
        self._needs_scan = True
        while not (self.halt or self._outdated):
            self._wake.clear()
            running = self.state.status == "running"
            if running:
                run.services.unpaused.set()
            else:
                run.services.unpaused.clear()
            if running and self._seconds_left() <= 0:
                self.halt = BudgetSpent(
                    "The time budget is spent. resume(budget=searchos.Budget(seconds=...)) goes on."
                )
            elif await self._dispatch(run):
                continue
            elif self._workers:
                jobs = {context.task.job for context, _ in self._workers.values()}
                if self.state.status == "paused" and jobs.isdisjoint(INTERACTIVE_JOBS):
                    self._mark_idle()
                try:
                    await asyncio.wait_for(
                        self._wake.wait(), min(QUIET_AFTER, self._seconds_left()) if running else None
                    )
                except TimeoutError:
                    self._quiet = self._needs_scan = True
            else:
                return

    async def _dispatch(self, run: Run) -> bool:
        """Start one task or queue some. False when there is nothing to do but wait."""
        state = self.state
        if self._needs_scan:
            self._needs_scan = False
            self._queue_new_work(run)
        if (self._task_ended or self._quiet) and state.status == "running" and self._has_plan():
            self._queue(run.strategy.next_tasks(quiet=self._quiet))
        self._task_ended = self._quiet = False
        if task := state.frontier.next():
            if task.job in INTERACTIVE_JOBS or (state.status == "running" and self._has_free_agent(run, task)):
                self._start(run, task)
                await asyncio.sleep(0)
                return True
            return False
        if state.frontier.active or state.status != "running":
            return False
        self._queue_new_work(run)
        if not state.frontier.active and self._has_plan():
            self._queue(run.strategy.next_tasks(quiet=True) or run.strategy.last_tasks())
        return bool(state.frontier.active)

    def _has_free_agent(self, run: Run, task: Task) -> bool:
        """Whether a task can start now. A "read" only waits for the model, so it may use an extra call slot."""
        agents = max(self.settings.agents, self.executor.slots if self.executor else 0)
        extra_call_slots = run.strategy.models.slots.extra if run.strategy.models else 0
        jobs = [task.job, *(context.task.job for context, _ in self._workers.values())]
        return len(jobs) - min(jobs.count("read"), extra_call_slots) <= agents

    def _has_plan(self) -> bool:
        return "plan" in self.state.stages and self.state.stages["plan"].outcome == "done"

    def _queue_new_work(self, run: Run) -> None:
        """Go over the table, and queue a task for whatever has none."""
        state = self.state
        run.services.web.block(state.coverage.blocked)
        if state.status == "stopped":
            # A retry that was cancelled would be queued again as a first attempt, and so never give up.
            research = [task for task in queue.pending(self.store) if task.job not in ("steer", "answer")]
            queue.cancel(self.store, research, "Stopped.")
        tasks = [task for task in dispatch.interactive_tasks(state) if task.job != "plan" or state.status != "stopped"]
        if self._has_plan() and state.status == "running":
            if state.plan.criteria and not run.strategy.models:
                self.store.commit(*dispatch.fail_open_criteria(state))
            if state.plan.wants_second_source and not (state.frontier.active or dispatch.open_cells_by_row(state)):
                self.store.commit(*commands.Confirm().events(state))
            for events in dispatch.new_joined_rows(state):
                self.store.commit(*events)
            queue.move_up(self.store)
            due = list(dispatch.initial_tasks(state))
            tasks += [task for task in due if task.job != "lookup"]
            tasks += run.strategy.admit([task for task in due if task.job == "lookup"])
        self._queue([task for task in tasks if not state.frontier.covering(task)])

    def _queue(self, tasks: list[Task]) -> None:
        queue.enqueue(self.store, self.executor.regroup(self.state, tasks) if self.executor else tasks)

    def _start(self, run: Run, task: Task) -> None:
        """Give a task to a free agent, or cancel it if it is no longer needed."""
        if not dispatch.still_needed(self.state, task):
            # One page may have filled thousands of rows, whose tasks are then all next in line.
            in_line = self.state.frontier.in_order()
            needless = takewhile(lambda other: not dispatch.still_needed(self.state, other), in_line)
            queue.cancel(self.store, list(islice(needless, CANCELLED_AT_ONCE)), "Its cells no longer need it.")
            return
        slot = next(slot for slot in range(len(self._workers) + 1) if slot not in self._workers)
        self.store.commit(e.TaskStarted(task.id, slot))
        context = TaskContext(run.services, task)
        worker = asyncio.create_task(self._perform(run, context))
        worker.add_done_callback(lambda _: self._release_slot(slot))
        self._workers[slot] = context, worker

    async def _perform(self, run: Run, context: TaskContext) -> None:
        """Run a task's job and record its outcome. A failed one is tried again, and then given up."""
        outcome: Outcome = "done"
        try:
            if run.strategy.models:
                await run.strategy.models.ready()
            job = run.jobs[context.task.job]
            note = await (self.executor.perform(context, job) if self.executor else job(context))
        except queue.Looped as loop:
            outcome = "looped"
            note = str(loop)
        except CouldNotLook as error:
            outcome = "failed"
            note = self.settings.redact(str(error))
            context.faults.insert(0, error)
        self._count_failure(run, context)
        self.store.commit(e.TaskEnded(context.task.id, outcome, note))
        if outcome == "done":
            return
        if context.task.attempt < ATTEMPTS and not self.halt:
            queue.retry(self.store, context.task)
        else:
            queue.abandon(context, note)

    def _count_failure(self, run: Run, context: TaskContext) -> None:
        """End the run once no other task could fare better. Without the embedded reader, tables can still be read."""
        fault = context.fault
        if isinstance(fault, ModelError):
            lasting = fault.fault in ("unreachable", "throttled") and context.task.attempt >= ATTEMPTS
            if run.strategy.models and (lasting or fault.fault in ("bad_key", "out_of_quota", "missing")):
                self.halt = self.halt or fault
        elif isinstance(fault, SearchesSpent):  # the pages that were already found are still to be read
            return
        elif fault and not (context.gained or context.opened or context.answered):
            self._failures += 1
            if self._failures >= MAX_CONSECUTIVE_FAILURES:
                self.halt = self.halt or fault
        else:
            self._failures = 0

    def _release_slot(self, slot: int) -> None:
        """Release the slot of a task that has ended."""
        context, worker = self._workers.pop(slot)
        self._wake.set()
        self._task_ended = True
        self._needs_scan |= worker.cancelled() or context.task.job not in ("lookup", "read")
        error = None if worker.cancelled() else worker.exception()
        if error:
            self.halt = self.halt or _explained(error)
        if context.task.id in self.state.frontier.active:
            try:
                self.store.commit(e.TaskEnded(context.task.id, "cancelled", self.settings.redact(str(error or ""))))
            except StorageError as full:
                self.halt = full

    async def _finish(self, run: Run) -> None:
        """Wind a run down: end its tasks, save what it has learned, and set its status."""
        halt = self.halt
        if isinstance(halt, BudgetSpent) and self._seconds_left() > 0:
            await self._wait_for_paid_calls(run)
        await self._cancel_workers()
        if isinstance(halt, StorageError):
            raise halt
        if self._outdated and not halt:
            self._needs_scan = True
            return
        reason = self.settings.redact(str(halt or ""))
        if halt:
            queue.cancel(self.store, queue.pending(self.store), reason)
            queue.abandon_all(self.store, reason, failed=not isinstance(halt, BudgetSpent))
        run.services.note_warnings()
        if not halt and self.state.status == "running":
            if elsewhere := describe_other_sources(self.state):
                run.services.note(elsewhere)
            await run.services.skills.learn()
        else:
            self._forget_wrong_recipes()
        if self._needs_scan and not halt and self.has_work():
            return
        if self.state.status == "running" or (self.state.status == "paused" and halt and not self._has_plan()):
            lifecycle.end(self.store, reason, can_go_on=isinstance(halt, BudgetSpent))
        self._needs_scan &= not halt

    def _forget_wrong_recipes(self) -> None:
        self.store.commit(
            *(e.Noted(text) for text in skills.forget(self.settings, self.store) if text not in self.state.notes)
        )

    async def _wait_for_paid_calls(self, run: Run) -> None:
        """Wait for the calls under way, since they are paid for."""
        if self._workers and run.services.unpaused.is_set():
            await asyncio.wait([worker for _, worker in self._workers.values()], timeout=self._seconds_left())

    async def _cancel_workers(self) -> None:
        workers = [worker for _, worker in self._workers.values()]
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)

    def _fail(self, error: Exception) -> None:
        reason = self.settings.redact(str(_explained(error)))
        self.halt = SearchOSError(reason)
        self._needs_scan = False
        lifecycle.crash(self.store, reason)

    def _seconds_left(self) -> float:
        state = self.state
        spent = state.usage.seconds
        if state.status == "running":
            spent += time.time() - state.updated
        return (self.settings.limits.fill(state.budget).seconds or 0) - spent

    def _mark_idle(self) -> None:
        with self._idle_lock:
            if gate := self._gate:
                self._gate = None  # first, as those who wait on `idle` look here when they wake
                self.idle.set_result(None)
                gate.set()

    def _on_download(self, done: int, total: int) -> None:
        self.download = (done, total) if done < total else None

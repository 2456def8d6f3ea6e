"""The session's side of a cluster: it sends look-ups out in shards, records their reports, and resends what was lost.

The budget and the rate limits are divided among the shards, never multiplied.
"""

import asyncio
import math
import socket
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from itertools import count
from typing import Any, TypeVar

import msgspec
from msgspec import structs

from searchos_nb.engine.context import INTERACTIVE_JOBS, TaskContext
from searchos_nb.engine.recorder import why_refused
from searchos_nb.errors import BadInput, BudgetSpent, CouldNotLook, SearchOSError
from searchos_nb.session.cluster.worker import REPORT_INTERVAL, Shard, ShardOutcome, ShardReport, run_shard
from searchos_nb.session.stored_settings import settings_to_store
from searchos_nb.session.transfer import renumbered
from searchos_nb.settings import Budget, Settings
from searchos_nb.state import Finding, Row, State, Task
from searchos_nb.state import events as e

Spending = e.Called | e.CallSent | e.CallEnded | e.SearchPaid

T = TypeVar("T")

FIRST_SHARD = 4  # rows, which go alone so that the rest start from their recipes
FEW_ROWS = 8  # so many stay here, where what they teach of their site serves every shard
MAX_SHARD_ROWS = 200
MAX_MODEL_SHARD_ROWS = 2000  # rows, which a model reads in about a hundred calls
SHARDS_PER_WORKER = 4  # at least, so that the workers finish together
MAX_LOSSES = 3  # of one shard, before its rows count as failed
SHUTDOWN_GRACE_SECONDS = 10  # seconds for a stopped shard to report what it has spent


def opening_events(context: TaskContext, allowance: Budget) -> list[e.Event]:
    """The events that begin a shard's session: keys, columns and recipes. No other value of a row is sent."""
    state = context.state
    plan, main = state.plan, state.plan.main
    columns = {column: plan.columns[column] for column in main.columns}
    alone = structs.replace(plan, columns=columns, tables=(main,), conditions=(), order=None, limit=None)
    fresh = {"fresh_since": state.request.options.get("fresh_since", 0)}
    events: list[e.Event] = [
        e.Started(structs.replace(state.request, options=fresh)),
        e.BudgetSet(allowance),
        e.Planned(structs.replace(alone, rows_given=True)),
        *(e.Reached(stage) for stage in ("plan", "rows", "audit", "write")),
        *(e.RecipeDropped(*dropped) for dropped in state.dropped_recipes.items()),
        *state.recipes.values(),
        *(e.Blocked(*blocked) for blocked in state.coverage.blocked.items()),
    ]
    for row in context.rows():
        if wanted := context.wanted_columns(row.id):
            events.append(e.RowAdded(row.id, row.table, row.key, "given", row.url))
            events.append(e.Led(row.id, state.coverage.leads.get(row.id, ())))
            events += [e.Pinned(row.id, c, None, given=True) for c in columns if c not in (*wanted, *main.key)]
    return events


class ReportMerger:
    """Records one shard's reports. The user's edits turn late findings away, as they do an agent's."""

    def __init__(self, context: TaskContext) -> None:
        self._context, self._goal = context, context.goal()
        self._theirs: dict[int, Finding] = {}
        self._calls: list[str] = []

    def merge(self, report: ShardReport) -> None:
        """Commit a report's pages, findings and spending. Recording the same report twice adds no finding."""
        context, store = self._context, self._context.store
        for page in report.pages:
            store.add_page(*page)
        findings = [event.finding for event in report.events if isinstance(event, e.Found)]
        self._theirs |= {finding.id: finding for finding in findings}
        admitted = ((row, finding) for finding in findings if (row := self._admits(finding)))
        found = list(renumbered(store.state, admitted, count(store.state.next_finding)))
        spending = [event for event in report.events if isinstance(event, Spending)]
        self._calls += [event.id for event in spending if isinstance(event, e.CallSent)]
        store.commit(*found, *spending)
        for event in report.events:
            if isinstance(event, e.DoubtsSettled):
                store.commit(structs.replace(event, findings=self._local_ids(event.findings)))
            elif isinstance(event, e.Withdrawn) and (wrong := self._local_ids(event.findings)):
                store.decide(
                    f"Rejected {len(wrong)} of a worker's values: {event.reason}",
                    [structs.replace(event, findings=wrong)],
                )
        store.commit(*(ours for event in report.events for ours in self._translate(event)))
        context.gained += len(found)

    def charge_lost_calls(self) -> None:
        """Charge the estimated cost of the calls that were under way when the shard was last heard of."""
        store = self._context.store
        lost = [(call, cost) for call in self._calls if (cost := store.state.calls_under_way.get(call))]
        store.commit(*(event for call, cost in lost for event in (e.CallEnded(call), cost)))

    def _admits(self, finding: Finding) -> Row | None:
        """The row that a worker's finding belongs to, or None if the finding may no longer be recorded."""
        row = self._context.row(finding.row)
        if row and not why_refused(self._context, self._goal, row, finding.column, finding.value, finding.source):
            return row
        return None

    def _local_ids(self, numbers: Iterable[int]) -> tuple[int, ...]:
        """The numbers under which a shard's findings were recorded here."""
        coverage = self._context.state.coverage
        return tuple(
            ours.id
            for theirs in map(self._theirs.__getitem__, numbers)
            if (row := self._context.row(theirs.row))
            for ours in coverage.live_findings(row, theirs.column)
            if (ours.source, ours.value) == (theirs.source, theirs.value)
        )

    def _translate(self, event: e.Event) -> Iterator[e.Event]:
        """A worker's event as it is to be logged here, if at all."""
        context, state = self._context, self._context.state
        match event:
            case e.Stepped():
                yield structs.replace(event, task=context.task.id)
            case e.Noted() if event.text not in state.notes:
                yield event
            case e.RecipeLearned() if event.id not in state.recipes and event.id not in state.dropped_recipes:
                yield event
            case e.RecipeDropped() if event.id in state.recipes:
                yield event
            case e.RecipeQuestioned():  # it is checked here too, on what every shard has read by it
                yield event
            case e.Looked(final=True) if row := context.row(event.row):
                if columns := tuple(column for column in event.columns if column in context.wanted_columns(row.id)):
                    yield structs.replace(event, columns=columns, version=row.version)
            case e.Chosen(finding=int(number)):
                yield from (structs.replace(event, finding=ours) for ours in self._local_ids([number]))


class Cluster:
    """Runs the scheduler's look-ups on a Dask cluster, and its other tasks in this process."""

    def __init__(self, client: Any, has_model: bool) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise BadInput("cluster= needs Dask: pip install 'searchos-nb[cluster]'.") from None
        if not isinstance(client, Client) or client.asynchronous or client.status != "running":
            raise BadInput(f"cluster= takes an open, synchronous distributed.Client, not {client!r}.")
        self._client: Any = client
        self.slots = max(1, len(client.nthreads()))  # type: ignore[no-untyped-call]
        self._lock = ExecutionLock(self.slots)
        self._shares_out: list[Budget] = []
        self._urgent: set[TaskContext] = set()  # what the user is waiting for, and so shards stop for
        self._has_model = has_model
        self._unreachable = False
        self._needs_first_shard = not has_model  # a model's scouts have found the recipes, in this process

    def regroup(self, state: State, tasks: list[Task]) -> list[Task]:
        """Join the look-ups of new rows into one task for each shard.

        A row that has a history stays here, with its stored pages and the user's corrections.
        """

        def is_new(task: Task) -> bool:
            row = state.coverage.rows[task.rows[0]]
            cells = (cell for cell in row.cells.values() if cell.findings or cell.rejected)
            stored = (lead for lead in state.coverage.leads.get(row.id, ()) if lead.kind == "page")
            looked = any(row.cell(column).looks for column in task.columns)
            return row.table == state.plan.main.name and not (any(cells) or any(stored) or looked)

        if any(task.blocked_by for task in tasks):  # they are counted by their places, which must not change
            return tasks
        usable = not self._unreachable and self._client.status == "running"
        new = {task.rows[0]: task for task in tasks if usable and task.job == "lookup" and is_new(task)}
        if len(new) <= FEW_ROWS:
            return tasks
        kept = [task for task in tasks if task.job != "lookup" or task.rows[0] not in new]
        ranked = sorted(new.values(), key=lambda task: -task.priority)
        starts = self._shard_starts(len(ranked))
        return kept + [_joined(ranked[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=False)]

    def _shard_starts(self, rows: int) -> list[int]:
        """The place of each shard's first row."""
        if not self._has_model:
            size = max(FIRST_SHARD, min(MAX_SHARD_ROWS, rows // (self.slots * SHARDS_PER_WORKER)))
            return [0, *range(FIRST_SHARD, rows, size)]
        # A worker runs one shard at a time, and each waits some rounds for the model, however few rows it has.
        # So the shards are as few as will give every worker the same load.
        shards = self.slots * math.ceil(rows / (self.slots * MAX_MODEL_SHARD_ROWS))
        return list(range(0, rows, max(FIRST_SHARD, math.ceil(rows / shards))))

    async def perform(self, context: TaskContext, job: Callable[[TaskContext], Awaitable[str]]) -> str:
        """Run a task: a shard's on a worker, until its rows are done, and any other in this process."""
        if context.task.job != "lookup" or len(context.task.rows) == 1:
            return await self._run_here(context, job)
        alone = self._needs_first_shard
        losses = 0
        self._needs_first_shard = False
        while any(map(context.wanted_columns, context.task.rows)):
            await context.services.unpaused.wait()
            async with self._lock.take("alone" if alone else "shards"):
                if self._urgent:  # it is further back in the line
                    continue
                how, reason = await self._send(context, 1 if alone else self.slots)
            if how == "done":
                break
            if how == "failed":
                raise SearchOSError(f"On the cluster: {reason}")
            if how == "spent" and alone:
                raise BudgetSpent("The budget cannot cover the next model call or search. resume(budget=...) goes on.")
            if how == "lost":
                losses += 1
            if losses >= MAX_LOSSES:
                raise CouldNotLook(f"{MAX_LOSSES} workers died while they had these rows.")
            alone = how == "spent"  # its share ran out, though the whole may not have
        return ""

    async def _run_here(self, context: TaskContext, job: Callable[[TaskContext], Awaitable[str]]) -> str:
        if context.state.status != "running" and not self._shares_out:  # paused work may be holding a turn
            return await job(context)
        if context.task.job in INTERACTIVE_JOBS:
            self._urgent.add(context)
        try:
            async with self._lock.take("here"):
                return await job(context)
        finally:
            self._urgent.discard(context)

    async def _send(self, context: TaskContext, parts: int) -> ShardOutcome:
        """Send the task's rows as one shard, with one of `parts` shares of the limits, and wait for its end."""
        services = context.services
        share = shard_budget(services.state, services.settings, self._shares_out, parts - len(self._shares_out))
        name = f"searchos-{uuid.uuid4().hex}"
        shard = Shard(
            name, opening_events(context, share), _for_workers(services.settings, parts), socket.gethostname()
        )
        self._shares_out.append(share)
        # A task of its own, so that a cancelled shard is still heard out: what it spent must be counted.
        stop = asyncio.Event()
        following = asyncio.ensure_future(self._follow(context, shard, stop))
        try:
            return await asyncio.shield(following)
        finally:
            stop.set()
            while not following.done():
                with suppress(asyncio.CancelledError):  # cancelled once more; the first is still on its way up
                    await asyncio.wait([following])
            self._shares_out.remove(share)
            following.exception()

    async def _follow(self, context: TaskContext, shard: Shard, stop: asyncio.Event) -> ShardOutcome:
        """Record a shard's reports as they come, until it ends."""
        merger = ReportMerger(context)
        deadline = float("inf")
        handle = await self._call_dask(_ShardHandle, self._client, shard)
        try:
            while time.monotonic() < deadline:
                if stopping := stop.is_set() or bool(self._urgent) or context.state.status != "running":
                    deadline = min(deadline, time.monotonic() + SHUTDOWN_GRACE_SECONDS)
                reports, outcome = await self._call_dask(handle.poll, stopping)
                for report in reports:
                    merger.merge(msgspec.msgpack.decode(report, type=ShardReport))
                if outcome:
                    return outcome
                await asyncio.sleep(REPORT_INTERVAL / 2)
            return ShardOutcome("stopped")
        finally:
            merger.charge_lost_calls()
            with suppress(SearchOSError):
                await self._call_dask(handle.close)

    async def _call_dask(self, function: Callable[..., T], *arguments: Any) -> T:
        """Make a Dask call off the loop, since they block. Any error, a worker's own too, becomes a SearchOSError."""
        try:
            return await asyncio.to_thread(function, *arguments)
        except Exception as error:
            self._unreachable = True
            raise SearchOSError(f"The cluster failed ({error!r}). resume() carries on in this process.") from error


class _ShardHandle:
    """A shard's future, the queue of its reports, and the signal that tells it to go or stop."""

    def __init__(self, client: Any, shard: Shard) -> None:
        import distributed

        dask: Any = distributed
        self._lost = dask.KilledWorker
        self._queue, self._signal = dask.Queue(shard.name, client), dask.Variable(shard.name, client)
        self._signal.set("go")
        self._future = client.submit(run_shard, shard, key=shard.name)

    def poll(self, stopping: bool) -> tuple[list[bytes], ShardOutcome | None]:
        """The reports that have come since the last poll, and the outcome if the shard has ended."""
        if stopping:
            self._signal.set("stop")
        ended = self._future.done()  # asked first, so that no last report is missed
        reports = self._queue.get(batch=True)
        try:
            return reports, self._future.result() if ended else None
        except self._lost:
            return reports, ShardOutcome("lost")

    def close(self) -> None:
        self._future.cancel()
        self._signal.delete()
        self._queue.close()


def _joined(tasks: list[Task]) -> Task:
    columns = tuple(dict.fromkeys(column for task in tasks for column in task.columns))
    brief = tasks[0].brief + (f" and {len(tasks) - 1:,} more, on the cluster" if len(tasks) > 1 else "")
    return structs.replace(tasks[0], brief=brief, rows=tuple(task.rows[0] for task in tasks), columns=columns)


def _for_workers(settings: Settings, parts: int) -> Settings:
    """The settings to send with a shard: without this process's environment, and with absolute sources."""
    options = settings_to_store(settings)
    sources = (*options["sources"], *(path for path, _ in options["paths"]), *options["set_up"])
    changes = {"sources": sources, "share": settings.share / parts, "variables": {}, "build_skills": False}
    return settings.model_copy(update=changes)


def shard_budget(state: State, settings: Settings, out: list[Budget], parts: int) -> Budget:
    """A shard's budget: one of `parts` shares of what is neither spent nor `out` with other shards."""
    limits = settings.limits.fill(state.budget, state.given_rows)
    usage = state.usage

    def share(name: str, spent: float) -> float:
        return float(max(0, getattr(limits, name) - spent - sum(getattr(other, name) or 0 for other in out)) / parts)

    counts_tokens = state.budget.tokens is not None
    # Where a price is unknown, a cap on tokens stands in for the dollars and moves with them.
    unpriced = 0 if counts_tokens else settings.limits.usd_for(usage.unpriced_tokens)
    return Budget(
        usd=share("usd", usage.usd + unpriced),
        tokens=int(share("tokens", usage.tokens)) if counts_tokens else None,
        calls=None if limits.calls is None else int(share("calls", usage.calls)),
        seconds=limits.seconds,
        searches=int(share("searches", usage.paid_searches)),
    )


class ExecutionLock:
    """Lets either shards or work in this process run, but never both at once.

    Shards divide the limits among them, while work in this process counts on having them all.
    """

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._queue = asyncio.Lock()  # first come, first served
        self._freed = asyncio.Event()
        self._side, self._inside = "", 0

    @asynccontextmanager
    async def take(self, side: str) -> AsyncIterator[None]:
        """Wait for a turn. `side` is "shards", "here", or "alone" for one shard with all that is left."""
        room = {"shards": self._slots, "alone": 1}.get(side, float("inf"))
        async with self._queue:
            while self._inside and (self._side != side or self._inside >= room):
                self._freed.clear()
                await self._freed.wait()
            self._side, self._inside = side, self._inside + 1
        try:
            yield
        finally:
            self._inside -= 1
            self._freed.set()

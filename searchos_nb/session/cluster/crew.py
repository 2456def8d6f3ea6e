"""The session's side: it cuts look-ups into shards, sends them out, and sends again what was lost."""

import asyncio
import socket
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import structs

from searchos_nb.agents.agent import Agent
from searchos_nb.errors import BadInput, BudgetSpent, CouldNotLook, SearchOSError
from searchos_nb.session.cluster.merging import Merger, opening
from searchos_nb.session.cluster.shares import Turns, allowance
from searchos_nb.session.cluster.worker import TICK, News, Outcome, Shard, run_shard
from searchos_nb.session.remembered import remember
from searchos_nb.settings import Budget, Settings
from searchos_nb.state import State, Task

T = TypeVar("T")

FIRST_SHARD = 4  # rows, which go alone so that the rest start from their recipes
LARGEST_SHARD = 200
SHARDS_A_WORKER = 4  # at least, so that the workers finish together
LOSSES = 3  # of one shard, before its rows count as failed
LAST_WORDS = 10  # seconds for a stopped shard to report what it has spent


class Cluster:
    """The scheduler's crew."""

    def __init__(self, client: Any) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise BadInput("cluster= needs Dask: pip install 'searchos-nb[cluster]'.") from None
        if not isinstance(client, Client) or client.asynchronous or client.status != "running":
            raise BadInput(f"cluster= takes an open, synchronous distributed.Client, not {client!r}.")
        self._client: Any = client
        self.slots = max(1, len(client.nthreads()))  # type: ignore[no-untyped-call]
        self._turns = Turns(self.slots)
        self._out: list[Budget] = []
        self._pioneered = self._unreachable = False

    def regroup(self, state: State, tasks: list[Task]) -> list[Task]:
        """A row that has a history stays here, with its stored pages and the user's corrections."""

        def is_new(task: Task) -> bool:
            row = state.coverage.rows[task.rows[0]]
            cells = (cell for cell in row.cells.values() if cell.findings or cell.rejected)
            return row.table == state.plan.main.name and not any(cells)

        usable = not self._unreachable and self._client.status == "running"
        new = {task.rows[0]: task for task in tasks if usable and task.job == "lookup" and is_new(task)}
        kept = [task for task in tasks if task.job != "lookup" or task.rows[0] not in new]
        ranked = sorted(new.values(), key=lambda task: -task.priority)
        size = max(FIRST_SHARD, min(LARGEST_SHARD, len(ranked) // (self.slots * SHARDS_A_WORKER)))
        starts = [0, *range(FIRST_SHARD, len(ranked), size)] if ranked else []
        return kept + [_joined(ranked[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=False)]

    async def perform(self, agent: Agent, job: Callable[[Agent], Awaitable[str]]) -> str:
        if agent.task.job != "lookup" or len(agent.task.rows) == 1:
            return await self._here(agent, job)
        alone, losses, self._pioneered = not self._pioneered, 0, True
        while any(map(agent.wanted, agent.task.rows)):
            await agent.run.unpaused.wait()
            async with self._turns.take("alone" if alone else "shards"):
                how, reason = await self._send(agent, 1 if alone else self.slots)
            if how == "done":
                break
            if how == "failed":
                raise SearchOSError(f"On the cluster: {reason}")
            if how == "spent" and alone:
                raise BudgetSpent("The budget cannot cover the next model call. resume(budget=...) carries on.")
            if (losses := losses + (how == "lost")) >= LOSSES:
                agent.fault = CouldNotLook(f"{LOSSES} workers died while they had these rows.")
                raise agent.fault
            alone = how == "spent"  # its share ran out, though the whole may not have
        return ""

    async def _here(self, agent: Agent, job: Callable[[Agent], Awaitable[str]]) -> str:
        if agent.run.state.status != "running" and not self._out:  # paused work may be holding a turn
            return await job(agent)
        async with self._turns.take("here"):
            return await job(agent)

    async def _send(self, agent: Agent, parts: int) -> Outcome:
        run = agent.run
        share = allowance(run.state, run.settings, self._out, parts - len(self._out))
        name = f"searchos-{uuid.uuid4().hex}"
        shard = Shard(name, opening(agent, share), _for_workers(run.settings, parts), socket.gethostname())
        self._out.append(share)
        # A task of its own, so that a cancelled shard is still heard out: what it spent must be counted.
        stop = asyncio.Event()
        following = asyncio.ensure_future(self._follow(agent, shard, stop))
        try:
            return await asyncio.shield(following)
        finally:
            stop.set()
            while not following.done():
                with suppress(asyncio.CancelledError):  # cancelled once more; the first is still on its way up
                    await asyncio.wait([following])
            self._out.remove(share)
            following.exception()

    async def _follow(self, agent: Agent, shard: Shard, stop: asyncio.Event) -> Outcome:
        merger, deadline = Merger(agent), float("inf")
        line = await self._ask(_Line, self._client, shard)
        try:
            while time.monotonic() < deadline:
                if stopping := stop.is_set() or agent.run.state.status != "running":
                    deadline = min(deadline, time.monotonic() + LAST_WORDS)
                reports, outcome = await self._ask(line.poll, stopping)
                for report in reports:
                    merger.file(msgspec.msgpack.decode(report, type=News))
                if outcome:
                    return outcome
                await asyncio.sleep(TICK / 2)
            return Outcome("stopped")
        finally:
            with suppress(SearchOSError):
                await self._ask(line.close)

    async def _ask(self, function: Callable[..., T], *arguments: Any) -> T:
        """Dask's calls block, and raise errors of any kind, a worker's own among them."""
        try:
            return await asyncio.to_thread(function, *arguments)
        except Exception as error:
            self._unreachable = True
            raise SearchOSError(f"The cluster failed ({error!r}). resume() carries on in this process.") from error


class _Line:
    """A shard's future, the queue of its news, and the signal that tells it to go or stop."""

    def __init__(self, client: Any, shard: Shard) -> None:
        import distributed

        dask: Any = distributed
        self._lost = dask.KilledWorker
        self._queue, self._signal = dask.Queue(shard.name, client), dask.Variable(shard.name, client)
        self._signal.set("go")
        self._future = client.submit(run_shard, shard, key=shard.name)

    def poll(self, stopping: bool) -> tuple[list[bytes], Outcome | None]:
        if stopping:
            self._signal.set("stop")
        ended = self._future.done()  # asked first, so that no last report is missed
        reports = self._queue.get(batch=True)
        try:
            return reports, self._future.result() if ended else None
        except self._lost:
            return reports, Outcome("lost")

    def close(self) -> None:
        self._future.cancel()
        self._signal.delete()
        self._queue.close()


def _joined(tasks: list[Task]) -> Task:
    columns = tuple(dict.fromkeys(column for task in tasks for column in task.columns))
    brief = tasks[0].brief + f" and {len(tasks) - 1:,} more, on the cluster" * (len(tasks) > 1)
    return structs.replace(tasks[0], brief=brief, rows=tuple(task.rows[0] for task in tasks), columns=columns)


def _for_workers(settings: Settings, parts: int) -> Settings:
    """Without this process's environment, and with sources that mean the same anywhere."""
    options = remember(settings)
    sources = (*options["sources"], *(path for path, _ in options["paths"]), *options["set_up"])
    changes = {"sources": sources, "share": settings.share / parts, "variables": {}, "build_skills": False}
    return settings.model_copy(update=changes)

"""The budget and the rate limits are divided among the shards, never multiplied."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from searchos_nb.models import limits_of
from searchos_nb.settings import Budget, Settings
from searchos_nb.state import State


def allowance(state: State, settings: Settings, out: list[Budget], parts: int) -> Budget:
    """One of `parts` shares of what is neither spent nor `out` with other shards."""
    limits, usage = limits_of(state.budget, settings), state.usage

    def share(name: str, spent: float) -> float:
        return float(max(0, getattr(limits, name) - spent - sum(getattr(other, name) or 0 for other in out)) / parts)

    counts_tokens = state.budget.tokens is not None
    # Where a price is unknown, a cap on tokens stands in for the dollars and moves with them.
    unpriced = 0 if counts_tokens else usage.unpriced_tokens * settings.limits.usd / settings.limits.tokens
    return Budget(
        usd=share("usd", usage.usd + unpriced),
        tokens=int(share("tokens", usage.tokens)) if counts_tokens else None,
        calls=None if limits.calls is None else int(share("calls", usage.calls)),
        seconds=limits.seconds,
    )


class Turns:
    """Shards share the limits, while work in this process counts on having them all. So the two take turns."""

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._queue = asyncio.Lock()  # first come, first served
        self._freed = asyncio.Event()
        self._side, self._inside = "", 0

    @asynccontextmanager
    async def take(self, side: str) -> AsyncIterator[None]:
        """`side` is "shards", "here", or "alone" for one shard with all that is left."""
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

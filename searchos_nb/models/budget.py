"""A call's worst case is set aside before it is made, so that concurrent calls cannot overshoot."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import NamedTuple

from searchos_nb.errors import BudgetSpent
from searchos_nb.settings import Budget, Settings
from searchos_nb.state import Store, events
from searchos_nb.state.log import Blob


class Cost(NamedTuple):
    tokens_in: int
    tokens_out: int
    usd: float | None  # None where the price is unknown


def limits_of(budget: Budget, settings: Settings) -> Budget:
    """The budget with its defaults filled in. The default for `tokens` holds only where a price is unknown."""
    effort = settings.limits
    usd = effort.usd if budget.usd is None else budget.usd
    # That cap stands in for the dollars, so it moves with them.
    tokens = round(effort.tokens * usd / effort.usd) if budget.tokens is None else budget.tokens
    return replace(budget, usd=usd, tokens=tokens, seconds=effort.seconds if budget.seconds is None else budget.seconds)


class Ledger:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        self._held: list[Cost] = []
        self._released = asyncio.Event()

    @asynccontextmanager
    async def reserve(self, worst: Cost) -> AsyncIterator[None]:
        """Charge what the call really cost before leaving the block."""
        while self._refusal(worst, self._held):
            if refusal := self._refusal(worst, []):
                raise BudgetSpent(refusal)
            await self._released.wait()
        self._held.append(worst)
        try:
            yield
        finally:
            self._held.remove(worst)
            self._released.set()
            self._released = asyncio.Event()

    def charge(self, role: str, model: str, cost: Cost, reply: tuple[str, str] | None = None) -> None:
        """A reply is stored under its name in the same commit, so that no crash makes it cost twice."""
        blobs: list[Blob] = [("reply", reply[0], reply[1].encode(errors="replace"))] if reply else []
        self._store.commit(events.Called(role, model, *cost), blobs=blobs)

    def _refusal(self, call: Cost, others: list[Cost]) -> str | None:
        budget, spent = self._store.state.budget, self._store.state.usage
        limits = limits_of(budget, self._settings)
        assert limits.usd is not None and limits.tokens is not None
        calls = [call, *others]

        if limits.calls is not None and spent.calls + len(calls) > limits.calls:
            return f"The budget of {limits.calls:,} model calls is spent. {_go_on('calls', spent.calls + 20)}"

        if call.usd and spent.usd + sum(cost.usd or 0 for cost in calls) > limits.usd:
            return (
                f"The budget of ${limits.usd:g} cannot cover the next model call: ${spent.usd:.4f} is spent, and it "
                f"may cost ${call.usd:.4f}. {_go_on('usd', round(spent.usd + call.usd + 0.5, 1))}"
            )

        if budget.tokens is not None:
            used, why = spent.tokens, ""
        elif call.usd is None:
            used, why = spent.unpriced_tokens, ", which holds because the model's price is unknown,"
            calls = [cost for cost in calls if cost.usd is None]
        else:
            return None
        if used + sum(cost.tokens_in + cost.tokens_out for cost in calls) > limits.tokens:
            most = call.tokens_in + call.tokens_out
            return (
                f"The budget of {limits.tokens:,} tokens{why} cannot cover the next model call: {used:,} are spent, "
                f"and it may take {most:,}. {_go_on('tokens', round(spent.tokens + most + 10_000, -4))}"
            )
        return None


def _go_on(limit: str, needed: float) -> str:
    return f"To go on, call resume(budget=searchos.Budget({limit}={2 * needed}))."

"""Keeps model calls within the budget. A call's worst case is reserved first, so concurrent calls cannot overshoot."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from searchos_nb.errors import BudgetSpent
from searchos_nb.settings import Settings
from searchos_nb.state import Store, events
from searchos_nb.state.log import Blob


class CallCost(NamedTuple):
    """What one call costs, or may cost."""

    tokens_in: int
    tokens_out: int
    usd: float | None  # None where the price is unknown

    @property
    def tokens(self) -> int:
        return self.tokens_in + self.tokens_out


class BudgetLedger:
    """Reserves and records the cost of a session's model calls, in its log."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._reserved: list[CallCost] = []
        self._released = asyncio.Event()

    @asynccontextmanager
    async def reserve(self, worst: CallCost) -> AsyncIterator[None]:
        """Hold a call's worst cost for the length of the block, in which the real cost must be charged.

        It waits if other calls' reservations are in the way, and raises BudgetSpent if the budget itself is.
        """
        while self._why_not_covered(worst, self._reserved):
            if refusal := self._why_not_covered(worst, []):
                raise BudgetSpent(refusal)
            await self._released.wait()
        self._reserved.append(worst)
        try:
            yield
        finally:
            self._reserved.remove(worst)
            self._released.set()
            self._released = asyncio.Event()

    def record_sent(self, role: str, model: str, estimate: CallCost) -> str:
        """Put a call on record before it leaves, so that it counts even if the process dies. Gives its id."""
        call = secrets.token_hex(6)  # not a count, since a cluster's workers report to one log
        self._store.commit(events.CallSent(call, events.Called(role, model, *estimate)))
        return call

    def waive(self, call: str) -> None:
        """End a call at no cost, since the provider turned it away."""
        self._store.commit(events.CallEnded(call))

    def charge(self, call: str, role: str, model: str, cost: CallCost, reply: tuple[str, str] | None = None) -> None:
        """End a call and record its cost.

        `reply` is a name and a text to store. They go in the same commit, so that no crash makes the reply cost twice.
        """
        blobs: list[Blob] = []
        if reply:
            name, text = reply
            blobs.append(("reply", name, text.encode(errors="replace")))
        self._store.commit(events.CallEnded(call), events.Called(role, model, *cost), blobs=blobs)

    def _why_not_covered(self, call: CallCost, others: list[CallCost]) -> str | None:
        """Why the budget cannot cover a call beside the `others` under way. None if it can."""
        budget = self._store.state.budget
        spent = self._store.state.usage
        limits = self._settings.limits.fill(budget)
        assert limits.usd is not None and limits.tokens is not None
        calls = [call, *others]

        if limits.calls is not None and spent.calls + len(calls) > limits.calls:
            return f"The budget of {limits.calls:,} model calls is spent. {_how_to_resume('calls', spent.calls + 20)}"

        if call.usd and spent.usd + sum(cost.usd or 0 for cost in calls) > limits.usd:
            return (
                f"The budget of ${limits.usd:g} cannot cover the next model call: ${spent.usd:.4f} is spent, and it "
                f"may cost ${call.usd:.4f}. {_how_to_resume('usd', round(spent.usd + call.usd + 0.5, 1))}"
            )

        if budget.tokens is not None:
            used = spent.tokens
            why = ""
        elif call.usd is None:  # the default limit on tokens stands in for the one on dollars
            used = spent.unpriced_tokens
            why = ", which holds because the model's price is unknown,"
            calls = [cost for cost in calls if cost.usd is None]
        else:
            return None
        if used + sum(cost.tokens for cost in calls) > limits.tokens:
            most = call.tokens
            return (
                f"The budget of {limits.tokens:,} tokens{why} cannot cover the next model call: {used:,} are spent, "
                f"and it may take {most:,}. {_how_to_resume('tokens', round(spent.tokens + most + 10_000, -4))}"
            )
        return None


def _how_to_resume(limit: str, needed: float) -> str:
    return f"To go on, call resume(budget=searchos.Budget({limit}={2 * needed}))."

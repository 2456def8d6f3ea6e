"""Limits on one model at one address, shared by every session on the loop."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from searchos_nb.models.roles import Route

AT_ONCE = 32


class Throttle:
    """Spaces calls evenly. A burst would pass a token bucket, but not a provider that counts over a sliding minute."""

    def __init__(self, rpm: int | None, tpm: int | None, share: float) -> None:
        self._per_call = 60 / (rpm * share) if rpm else 0
        self._per_token = 60 / (tpm * share) if tpm else 0
        self._slots = asyncio.Semaphore(max(1, round(AT_ONCE * share)))
        self._queue = asyncio.Lock()
        self._free_at = 0.0

    @asynccontextmanager
    async def turn(self, tokens: int) -> AsyncIterator[None]:
        async with self._slots:
            async with self._queue:
                while (wait := self._free_at - time.monotonic()) > 0:  # noqa: ASYNC110  # a pause may move the time
                    await asyncio.sleep(wait)
                self.pause(max(self._per_call, tokens * self._per_token))
            yield

    def count(self, tokens: int) -> None:
        """Tokens that were not known when the turn was taken."""
        self._free_at += tokens * self._per_token

    def pause(self, seconds: float) -> None:
        self._free_at = max(self._free_at, time.monotonic() + seconds)


_throttles: WeakValueDictionary[tuple[object, ...], Throttle] = WeakValueDictionary()


def throttle_for(route: Route, share: float) -> Throttle:
    """Shared for as long as a caller keeps it."""
    limits = route.profile.rpm, route.profile.tpm, share
    return _throttles.setdefault((asyncio.get_running_loop(), route.model, route.api_base, *limits), Throttle(*limits))

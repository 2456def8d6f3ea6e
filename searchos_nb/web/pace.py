"""Rate limits, shared by everything on one event loop."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from searchos_nb.errors import WebError

PATIENCE = 60.0  # seconds; a request that would have to wait longer fails at once


@dataclass(frozen=True, slots=True)
class Pace:
    """At most `calls` requests start in any `seconds`, and `at_once` are under way."""

    calls: int = 1
    seconds: float = 0.0
    at_once: int = 4

    def scaled(self, share: float) -> "Pace":
        calls = max(1, int(self.calls * share))
        return Pace(calls, self.seconds * calls / (self.calls * share), max(1, int(self.at_once * share)))


class Gate:
    """A sliding window. A token bucket would let twice the limit through after a quiet spell."""

    def __init__(self, name: str, pace: Pace) -> None:
        self._name = name
        self._pace = pace
        self._slots = asyncio.Semaphore(pace.at_once)
        self._starts: deque[float] = deque([-math.inf] * pace.calls, maxlen=pace.calls)
        self._held_until = 0.0
        self._queued = 0
        self.spacing = 0.0  # seconds between starts, where a site asks for it

    @property
    def delay(self) -> float:
        """About how long a request made now would wait for its turn."""
        rounds, place = divmod(self._queued, self._pace.calls)
        return max(self._wait(), self._starts[place] + self._pace.seconds * (rounds + 1) - time.monotonic())

    def hold(self, seconds: float) -> None:
        self._held_until = max(self._held_until, time.monotonic() + seconds)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        self._queued += 1
        started = False
        try:
            async with self._slots:
                while (wait := self._wait()) > 0:
                    if wait > max(PATIENCE, self._pace.seconds):
                        raise WebError(f"{self._name} asks for a pause of {wait:.0f} s.", "throttled", wait)
                    await asyncio.sleep(wait)
                self._starts.append(time.monotonic())
                self._queued -= 1
                started = True
                yield
        finally:
            self._queued -= not started

    def _wait(self) -> float:
        opens = max(self._held_until, self._starts[0] + self._pace.seconds, self._starts[-1] + self.spacing)
        return max(0.0, opens - time.monotonic())


_gates: dict[asyncio.AbstractEventLoop, dict[tuple[str, Pace], Gate]] = {}


def gate(name: str, pace: Pace) -> Gate:
    loop = asyncio.get_running_loop()
    if loop not in _gates:
        for closed in [other for other in list(_gates) if other.is_closed()]:
            _gates.pop(closed, None)
    gates = _gates.setdefault(loop, {})
    if (name, pace) not in gates:
        gates[name, pace] = Gate(name, pace)
    return gates[name, pace]

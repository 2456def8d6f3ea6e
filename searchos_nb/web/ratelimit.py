"""Rate limits and retries, for sites, services and models alike. A limit is shared by all on one event loop."""

import asyncio
import math
import random
import re
import time
from asyncio import sleep
from collections import Counter, deque
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import MAXYEAR
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple, TypeVar

from searchos_nb.errors import CouldNotLook, WebError

MAX_WAIT = 60.0  # seconds; a request that would have to wait longer fails at once

T = TypeVar("T")

_LONGEST_PAUSE = 86_400.0


@dataclass(frozen=True, slots=True)
class Pace:
    """A rate limit: at most `calls` requests start in any `seconds`, and `at_once` are under way."""

    calls: int = 1
    seconds: float = 0.0
    at_once: int = 4

    def scaled(self, share: float) -> "Pace":
        """This limit cut to a share of itself, for one of several workers that divide it."""
        calls = max(1, int(self.calls * share))
        return Pace(calls, self.seconds * calls / (self.calls * share), max(1, int(self.at_once * share)))


class RateLimiter:
    """Makes requests wait for their turn under a `Pace`.

    It counts over a sliding window. A token bucket would let twice the limit through after a quiet spell.
    """

    def __init__(self, name: str, pace: Pace) -> None:
        self._name = name
        self._pace = pace
        self._slots = asyncio.Semaphore(pace.at_once)
        self._first_in_line = asyncio.Lock()
        self._recent_starts: deque[float] = deque([-math.inf] * pace.calls, maxlen=pace.calls)
        self._held_until = 0.0
        self._queued = 0
        self.spacing = 0.0  # seconds between starts, where a server asks for it

    @property
    def delay(self) -> float:
        """About how long a request made now would wait for its turn."""
        rounds, place = divmod(self._queued, self._pace.calls)
        start = self._recent_starts[place] + self._pace.seconds * (rounds + 1)
        return max(self._seconds_until_open(), start - time.monotonic())

    def hold(self, seconds: float) -> None:
        """Start no request for so long from now."""
        self._held_until = max(self._held_until, time.monotonic() + seconds)

    def extend_hold(self, seconds: float) -> None:
        """Lengthen the hold, for a request that turned out to cost more than was known when it started."""
        self._held_until += seconds

    @asynccontextmanager
    async def turn(self, max_wait: float = MAX_WAIT) -> AsyncIterator[None]:
        """Wait until a request may start. Raises WebError if the server has asked for a longer pause than that."""
        self._queued += 1
        started = False
        try:
            async with self._slots:
                async with self._first_in_line:
                    while (wait := self._seconds_until_open()) > 0:
                        if wait > max(max_wait, self._pace.seconds):
                            raise WebError(f"{self._name} asks for a pause of {wait:.0f} s.", "throttled", wait)
                        await asyncio.sleep(wait)
                self._recent_starts.append(time.monotonic())
                self._queued -= 1
                started = True
                yield
        finally:
            if not started:
                self._queued -= 1

    def _seconds_until_open(self) -> float:
        opens = max(
            self._held_until, self._recent_starts[0] + self._pace.seconds, self._recent_starts[-1] + self.spacing
        )
        return max(0.0, opens - time.monotonic())


_limiters: dict[asyncio.AbstractEventLoop, dict[tuple[str, Pace], RateLimiter]] = {}


def rate_limiter(name: str, pace: Pace) -> RateLimiter:
    """The running loop's one limiter with that name and pace."""
    loop = asyncio.get_running_loop()
    if loop not in _limiters:
        for closed in [other for other in list(_limiters) if other.is_closed()]:
            _limiters.pop(closed, None)
    limiters = _limiters.setdefault(loop, {})
    if (name, pace) not in limiters:
        limiters[name, pace] = RateLimiter(name, pace)
    return limiters[name, pace]


class Backoff(NamedTuple):
    """How one kind of failure is retried."""

    tries: int  # the first included
    first_pause: float  # seconds; it doubles with each try


async def with_retries(
    attempt: Callable[[], Awaitable[T]],
    backoff_for: Callable[[CouldNotLook], Backoff | None],
    limiter: RateLimiter,
    max_wait: float,
) -> T:
    """Repeat `attempt` while its error has a backoff with tries left, pausing for at most `max_wait` seconds in all.

    A pause for throttling, or one that the server asks for, holds back every user of the limiter.
    """
    failures: Counter[Backoff] = Counter()
    while True:
        try:
            return await attempt()
        except CouldNotLook as error:
            if not (backoff := backoff_for(error)):
                raise
            pause = error.retry_after or backoff.first_pause * 2 ** failures[backoff] * random.uniform(1, 1.5)
            failures[backoff] += 1
            max_wait -= pause
            gives_up = failures[backoff] >= backoff.tries or max_wait < 0
            if error.retry_after or (error.fault == "throttled" and not gives_up):
                limiter.hold(pause)
            if gives_up:
                raise
        await sleep(pause)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a Retry-After header asks for, whether it gives them or a date."""
    given = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", given):
        return min(float(given), _LONGEST_PAUSE)
    moment = parsedate_tz(given)
    if not moment or moment[0] > MAXYEAR:
        return None
    return min(max(0.0, mktime_tz(moment) - time.time()), _LONGEST_PAUSE)

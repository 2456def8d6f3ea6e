"""Names for failed replies, and which of them are worth another try."""

import random
import time
from collections.abc import Awaitable, Callable
from email.utils import mktime_tz, parsedate_tz

import httpx
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception

from searchos_nb.errors import Fault, WebError
from searchos_nb.web.pace import PATIENCE, Gate
from searchos_nb.web.transport import NoConnection

ATTEMPTS = 6
FIRST_PAUSE = 0.1  # seconds; it doubles with each attempt
_LONGEST_PAUSE = 86_400.0

_FAULTS: dict[int, Fault] = {
    **dict.fromkeys((401, 402, 403, 407, 451), "blocked"),
    **dict.fromkeys((404, 410), "missing"),
    **dict.fromkeys((408, 425), "unreachable"),
    429: "throttled",
}


def fault_of(reply: httpx.Response) -> Fault | None:
    if reply.headers.get("cf-mitigated") == "challenge":
        return "blocked"
    if reply.status_code < 400:
        return None
    return _FAULTS.get(reply.status_code, "bad_request" if reply.status_code < 500 else "unreachable")


def retry_after(reply: httpx.Response) -> float | None:
    given = reply.headers.get("Retry-After", "").strip()
    if given.isdecimal():
        return min(float(given), _LONGEST_PAUSE)
    moment = parsedate_tz(given)
    return min(max(0.0, mktime_tz(moment) - time.time()), _LONGEST_PAUSE) if moment and moment[0] < 10_000 else None


async def persist(
    send: Callable[[], Awaitable[httpx.Response]], gate: Gate, attempts: int = ATTEMPTS
) -> httpx.Response:
    """Send in turn, and again after a fault that may pass. A pause that the server asks for holds for all callers."""

    async def attempt() -> httpx.Response:
        async with gate.turn():
            try:
                return await send()
            except WebError as error:
                if error.retry_after and _may_pass(error):
                    gate.hold(error.retry_after)
                raise

    def is_last(state: RetryCallState) -> bool:
        error = _error(state)
        most = min(attempts, 2) if isinstance(error, NoConnection) else attempts
        return state.attempt_number >= most or state.idle_for + (error.retry_after or 0) > PATIENCE

    retrying = AsyncRetrying(retry=retry_if_exception(_may_pass), stop=is_last, wait=_pause, reraise=True)
    return await retrying(attempt)


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, WebError) and error.fault in ("unreachable", "throttled")


def _pause(state: RetryCallState) -> float:
    error = _error(state)
    first = FIRST_PAUSE * (5 if error.fault == "throttled" else 1)
    return error.retry_after or first * 2.0 ** (state.attempt_number - 1) * random.uniform(0.5, 1)


def _error(state: RetryCallState) -> WebError:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, WebError)
    return error

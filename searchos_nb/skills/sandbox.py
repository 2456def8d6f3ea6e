"""Runs a script in a Monty process, where it has no files, no environment and no network but `fetch`."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from searchos_nb.errors import CouldNotLook, SkillError


@dataclass(frozen=True)
class Limits:
    seconds: float = 5  # of the script's own running; waiting for a page does not count
    memory: int = 200_000_000  # bytes
    output: int = 1_000_000  # characters of JSON
    fetches: int = 20


LIMITS = Limits()

Fetch = Callable[[str, Mapping[str, Any]], Awaitable[dict[str, Any]]]

_CALL = "import json as _json\n_json.dumps({function}(**_arguments), ensure_ascii=False)[:{room}]"

# Not the loop's own threads: a script holds its thread while a fetch needs one of those.
_threads = ThreadPoolExecutor(4, thread_name_prefix="searchos-skill")


async def execute(script: str, function: str, arguments: Mapping[str, Any], fetch: Fetch) -> Any:
    """What the function returns, as JSON carries it. Raises SkillError."""
    bridge = _Bridge(fetch)
    try:
        output = await bridge.loop.run_in_executor(_threads, _run, script, function, dict(arguments), bridge)
    finally:
        bridge.close()
    # The script can rebind any name in `_CALL`, so nothing that comes back is trusted.
    if not isinstance(output, str) or len(output) > LIMITS.output:
        raise SkillError(f"its result is over the limit of {LIMITS.output:,} characters", "too_large")
    try:
        return json.loads(output, parse_float=str)
    except (ValueError, RecursionError):
        raise SkillError("its result is not JSON", "bad_reply") from None


class _Bridge:
    """Takes a script's fetches from its thread to the event loop."""

    def __init__(self, fetch: Fetch) -> None:
        self.loop = asyncio.get_running_loop()
        self.fault: CouldNotLook | None = None  # of the latest fetch
        self._fetch, self._left = fetch, LIMITS.fetches
        self._waiting: Future[dict[str, Any]] | None = None

    def fetch(self, url: str, params: Mapping[str, Any] | None = None) -> dict[str, Any]:
        if not (isinstance(url, str) and isinstance(params, dict | None)):
            raise TypeError("fetch takes a URL and a dict of parameters")
        self._left, self.fault = self._left - 1, None
        if self._left < 0:
            raise RuntimeError(f"a call may fetch at most {LIMITS.fetches} pages")

        async def ask() -> dict[str, Any]:
            return await self._fetch(url, params or {})

        self._waiting = asyncio.run_coroutine_threadsafe(ask(), self.loop)
        if self._left < 0:  # closed meanwhile
            self._waiting.cancel()
        try:
            return self._waiting.result()
        except CouldNotLook as error:
            self.fault = error
            raise RuntimeError(str(error)) from None

    def close(self) -> None:
        self._left = -1
        if self._waiting:
            self._waiting.cancel()


def _run(script: str, function: str, arguments: dict[str, Any], bridge: _Bridge) -> object:
    # The blocking interface, since the threads of the async one can abort the interpreter as it exits.
    from pydantic_monty import Monty, MontyError, MontyRuntimeError, ResourceLimits

    limits = ResourceLimits(
        max_feed_duration_secs=LIMITS.seconds, max_total_sleep_secs=LIMITS.seconds, max_memory=LIMITS.memory
    )
    try:
        with Monty(max_processes=1) as pool, pool.checkout(limits=limits) as session:
            return session.feed_run(
                f"{script}\n{_CALL.format(function=function, room=LIMITS.output + 1)}",
                inputs={"_arguments": arguments},
                external_lookup={"fetch": bridge.fetch},
                print_callback=lambda stream, text: None,
            )
    except (MontyError, OSError) as error:
        frames = error.traceback() if isinstance(error, MontyRuntimeError) else []
        place = f" (line {frames[-1].line})" if len(frames) > 1 else ""
        raise SkillError(f"{str(error)[:300]}{place}", bridge.fault.fault if bridge.fault else "bad_reply") from None

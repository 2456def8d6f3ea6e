"""The one background thread whose event loop runs every agent, so that the notebook stays free."""

import asyncio
import concurrent.futures.thread  # noqa: F401 (its exit hook must be registered before ours, to run after it)
import os
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from contextvars import Context
from queue import SimpleQueue
from typing import Any, TypeVar

from searchos_nb.engine.scheduler import cut_off_all

T = TypeVar("T")

SHUTDOWN_GRACE = 2  # seconds; Jupyter kills a kernel that takes much longer to exit

_starting = threading.Lock()
_loops: dict[int, tuple[asyncio.AbstractEventLoop, threading.Thread]] = {}  # by process: a fork has no threads


def _background() -> tuple[asyncio.AbstractEventLoop, threading.Thread]:
    with _starting:
        if os.getpid() not in _loops:
            if sys.platform == "win32":  # ipykernel 6 asks there for a kind of loop that cannot start the browser
                loop = asyncio.ProactorEventLoop()
            else:
                loop = asyncio.new_event_loop()
            thread = threading.Thread(target=loop.run_forever, name="searchos", daemon=True)
            _loops[os.getpid()] = loop, thread
            thread.start()
            # Python shuts its thread pools down before it runs `atexit`. This is the hook that they use.
            threading._register_atexit(_cut_off)  # type: ignore[attr-defined]
        return _loops[os.getpid()]


def _cut_off() -> None:
    if os.getpid() in _loops:
        with suppress(TimeoutError):  # the log then ends in mid-run, which the next open takes as a cut-off too
            submit(cut_off_all()).result(SHUTDOWN_GRACE)


def submit(coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    """Start a coroutine on the background loop, and return its future."""
    # An empty context, or ipykernel would take the work for part of the cell that started it.
    return Context().run(asyncio.run_coroutine_threadsafe, coroutine, _background()[0])


def soon(function: Callable[[], object]) -> None:
    """Have the background loop call a function, without waiting for it."""
    _background()[0].call_soon_threadsafe(function, context=Context())


def call(function: Callable[[], T]) -> T:
    """Run `function` on the loop, between two steps of the agents, and wait for its result."""
    if threading.current_thread() is _background()[1]:
        return function()

    async def run() -> T:
        return function()

    # Ctrl-C in a wait on a future can leave its lock held, and the loop would then block as it gives the result.
    finished: SimpleQueue[asyncio.Task[T]] = SimpleQueue()
    soon(lambda: asyncio.create_task(run()).add_done_callback(finished.put))
    return finished.get().result()

"""The one background thread whose event loop runs every agent, so that the notebook stays free."""

import asyncio
import concurrent.futures.thread  # noqa: F401 (its exit hook must be registered before ours, to run after it)
import os
import sys
import threading
from collections.abc import Callable, Coroutine
from contextvars import Context
from typing import Any, Generic, TypeVar

from searchos_nb.engine.latch import Latch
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
        # If it takes longer, the log ends in mid-run, which the next open takes as a cut-off too.
        submit(cut_off_all()).wait(SHUTDOWN_GRACE)


class Work(Generic[T]):
    """A coroutine on the background loop, as other threads see it. Ctrl-C in its methods cannot block the loop."""

    def __init__(self, coroutine: Coroutine[Any, Any, T], on_end: Callable[[], object] | None) -> None:
        self._ended = Latch()
        self._task: asyncio.Task[T]

        def start() -> None:
            self._task = asyncio.create_task(coroutine)
            self._task.add_done_callback(end)

        def end(_: asyncio.Task[T]) -> None:
            self._ended.set()
            if on_end:
                on_end()

        soon(start)

    def wait(self, timeout: float) -> bool:
        """Wait for the work to end, and return whether it has."""
        return self._ended.wait(timeout)

    def result(self) -> T:
        """Wait for the work to end. Return its result, or raise its error."""
        self._ended.wait()
        return self._task.result()

    def cancel(self) -> None:
        """Stop the work, if it has not ended."""
        soon(lambda: self._task.cancel())  # the task exists only once the loop has started it


def submit(coroutine: Coroutine[Any, Any, T], on_end: Callable[[], object] | None = None) -> Work[T]:
    """Start a coroutine on the background loop. The loop calls `on_end` when it ends in any way."""
    return Work(coroutine, on_end)


def soon(function: Callable[[], object]) -> None:
    """Have the background loop call a function, without waiting for it."""
    # An empty context, or ipykernel would take the work for part of the cell that started it.
    _background()[0].call_soon_threadsafe(function, context=Context())


def call(function: Callable[[], T]) -> T:
    """Run `function` on the loop, between two steps of the agents, and wait for its result."""
    if threading.current_thread() is _background()[1]:
        return function()

    async def run() -> T:
        return function()

    return submit(run()).result()

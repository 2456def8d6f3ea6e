"""The one thread on whose loop every agent runs, so that the notebook stays free."""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextvars import Context
from typing import Any, TypeVar

T = TypeVar("T")

_starting = threading.Lock()
_loops: dict[int, tuple[asyncio.AbstractEventLoop, threading.Thread]] = {}  # by process: a fork has no threads


def _background() -> tuple[asyncio.AbstractEventLoop, threading.Thread]:
    with _starting:
        if os.getpid() not in _loops:
            loop = asyncio.new_event_loop()
            thread = threading.Thread(target=loop.run_forever, name="searchos", daemon=True)
            _loops[os.getpid()] = loop, thread
            thread.start()
        return _loops[os.getpid()]


def submit(coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    # An empty context, or ipykernel would take the work for part of the cell that started it.
    return Context().run(asyncio.run_coroutine_threadsafe, coroutine, _background()[0])


def soon(function: Callable[[], object]) -> None:
    _background()[0].call_soon_threadsafe(function, context=Context())


def call(function: Callable[[], T]) -> T:
    """Run `function` on the loop, between two steps of the agents, and wait for its result."""
    if threading.current_thread() is _background()[1]:
        return function()

    async def run() -> T:
        return function()

    return submit(run()).result()

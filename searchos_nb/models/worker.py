"""The one thread that runs the small models, and the one copy of each that a process holds."""

import asyncio
import os
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Generic, TypeVar

from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from searchos_nb.errors import ModelError
from searchos_nb.models.weights import Progress, locate

M = TypeVar("M")
R = TypeVar("R")

MOST_THREADS = 4
RETRY_AFTER = 60  # seconds for which a failed download is not tried again


class Worker:
    """A daemon, unlike an executor's thread, so that Ctrl-C does not wait for a download to end."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = queue.SimpleQueue()
        self._started = threading.Lock()

    async def run(self, job: Callable[[], R]) -> R:
        if self._started.acquire(blocking=False):
            threading.Thread(target=self._work, name="searchos-reader", daemon=True).start()
        future: Future[R] = Future()
        self._jobs.put((future, job))
        return await asyncio.wrap_future(future)

    def _work(self) -> None:
        # BLAS threads spin while they wait for each other, so with every core taken two are slower than one.
        blas, threads = ThreadpoolController(), max(1, min(MOST_THREADS, (os.cpu_count() or 1) - 1))
        while True:
            future, job = self._jobs.get()
            if future.set_running_or_notify_cancel():
                try:
                    with blas.limit(limits=threads, user_api="blas"):
                        result = job()
                    future.set_result(result)
                except Exception as error:  # noqa: BLE001  # the caller gets it
                    future.set_exception(error)


_worker = Worker()  # one is enough: numpy spreads each product over the cores
_loaded: dict[tuple[object, str], Any] = {}


class Lazy(Generic[M]):
    """A model that is fetched and loaded on the worker when it is first used."""

    def __init__(
        self, name: str, vocabulary: tuple[str, ...], load: Callable[[Path], M], on_progress: Progress | None
    ) -> None:
        self._name, self._vocabulary, self._load, self._on_progress = name, vocabulary, load, on_progress
        self._failure: tuple[float, ModelError] | None = None

    async def use(self, job: Callable[[M], R]) -> R:
        return await _worker.run(lambda: job(self._model()))

    def _model(self) -> M:
        key = self._load, self._name
        if key not in _loaded:
            if self._failure and time.monotonic() < self._failure[0]:
                raise ModelError(str(self._failure[1]), self._failure[1].fault)
            try:
                _loaded[key] = self._open(locate(self._name, self._vocabulary, self._on_progress))
            except ModelError as error:
                self._failure = time.monotonic() + RETRY_AFTER, error
                raise
        model: M = _loaded[key]
        return model

    def _open(self, folder: Path) -> M:
        try:
            return self._load(folder)
        except Exception as error:  # safetensors and tokenizers raise bare Exceptions
            raise ModelError(
                f"Could not load the model in {folder} ({error!r}). Fetch it again, or check SEARCHOS_READER.",
                "missing",
            ) from error

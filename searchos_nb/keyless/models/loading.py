"""Finds or downloads a small model's files, loads them once for each process, and runs the model on one thread."""

import asyncio
import logging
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

Progress = Callable[[int, int], None]  # bytes so far, and in all

CONFIG, WEIGHTS = "config.json", "model.safetensors"
HUB_TIMEOUT = 10  # seconds, to learn whether the hub can be reached at all

M = TypeVar("M")
R = TypeVar("R")

MAX_THREADS = 4
RETRY_AFTER = 60  # seconds for which a failed download is not tried again


def is_folder(name: str) -> bool:
    """Whether a model's name is a local folder, rather than a name on huggingface.co."""
    return name.startswith((".", "~")) or Path(name).is_absolute() or Path(name).is_dir()


def locate(name: str, vocabulary: tuple[str, ...], on_progress: Progress | None) -> Path:
    """The folder that holds the model. Makes no connection if it is already on this machine."""
    files = (CONFIG, *vocabulary, WEIGHTS)
    if is_folder(name):
        folder = Path(name).expanduser()
        if not folder.is_dir():
            raise ModelError(f"There is no model folder {folder}. Check SEARCHOS_READER.", "missing")
        if absent := [file for file in files if not (folder / file).is_file()]:
            raise ModelError(f"The model folder {folder} lacks {' and '.join(absent)}. Copy it whole.", "missing")
        return folder

    from huggingface_hub import try_to_load_from_cache

    try:
        cached = [try_to_load_from_cache(name, file) for file in files]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        return _download(name, files, on_progress)
    except Exception as error:  # the hub's client raises errors of the disk, of its own and of its HTTP library
        raise ModelError(
            f"Could not download the model {name} ({' '.join(str(error).split())[:160].rstrip('.')}). Check the "
            "connection to huggingface.co, set SEARCHOS_READER to a folder that holds it, or set SEARCHOS_MODEL.",
            "unreachable",
        ) from error


def _download(name: str, files: tuple[str, ...], on_progress: Progress | None) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from tqdm import tqdm

    done = 0

    class ProgressRelay(tqdm):  # type: ignore[type-arg]
        """Takes the place of the hub's progress bar, and draws nothing."""

        def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)

        def update(self, n: float | None = 1) -> None:
            nonlocal done
            self.n += n or 0
            # The other files are too small to show. The weights may have two bars, for the network and the disk.
            if on_progress and self.total == total and self.n > done:
                done = min(int(self.n), total)
                on_progress(done, total)

    log = logging.getLogger("huggingface_hub")
    level = log.level
    log.setLevel(logging.ERROR)  # its warnings would land in whichever cell ran last
    try:
        # One plain request first: the download would retry for half a minute before it said that there is no network.
        total = get_hf_file_metadata(hf_hub_url(name, WEIGHTS), timeout=HUB_TIMEOUT).size or 0
        if on_progress:
            on_progress(0, total)
        paths = [hf_hub_download(name, file, tqdm_class=ProgressRelay) for file in files]
    finally:
        log.setLevel(level)
    if on_progress:
        on_progress(total, total)
    return Path(paths[0]).parent


class ModelThread:
    """The thread on which the small models run.

    A daemon, unlike an executor's thread, so that Ctrl-C does not wait for a download to end.
    """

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
        blas = ThreadpoolController()
        threads = max(1, min(MAX_THREADS, (os.cpu_count() or 1) - 1))
        while True:
            future, job = self._jobs.get()
            if future.set_running_or_notify_cancel():
                try:
                    with blas.limit(limits=threads, user_api="blas"):
                        result = job()
                    future.set_result(result)
                except Exception as error:  # noqa: BLE001  # the caller gets it
                    future.set_exception(error)


_worker = ModelThread()  # only one, so that the models leave cores for the agents and the notebook
_loaded: dict[tuple[object, str], Any] = {}


class LazyModel(Generic[M]):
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

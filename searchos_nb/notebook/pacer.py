"""A thread that repeats a piece of work for as long as there is any."""

import logging
import threading
import time
from collections.abc import Callable
from contextvars import Context

logger = logging.getLogger("searchos")


class Pacer:
    """Calls `work` after each `wake`, and again while it returns true, with `rest` seconds between two calls."""

    def __init__(self, work: Callable[[], bool | None], rest: float) -> None:
        self._work, self._rest = work, rest
        self._lock = threading.Lock()
        self._wanted = self._running = False

    def wake(self) -> None:
        with self._lock:
            self._wanted = True
            if not self._running:
                self._running = True
                # An empty context, or ipykernel would take the work for part of the cell that woke it.
                threading.Thread(target=Context().run, args=(self._run,), name="searchos view", daemon=True).start()

    def _run(self) -> None:
        more, took = False, 0.0
        while True:
            time.sleep(max(self._rest, took))  # however large the table, the agents keep half of the time
            with self._lock:
                if not (more or self._wanted):
                    self._running = False
                    return
                self._wanted = False
            began = time.monotonic()
            try:
                more = bool(self._work())
            except Exception:  # a traceback from this thread would be printed into some cell
                logger.exception("A view could not be updated")
                more = False
            took = time.monotonic() - began

"""How the user's thread waits for the agents' thread."""

import math
import threading
import time

_SLICE = 0.2  # seconds


class Latch:
    """A signal that is given once, and that is safe to wait for where Ctrl-C may come.

    Ctrl-C in a wait on a `Future` or an `Event` can leave its lock held. The thread that then gives the signal would
    block for good. `set` takes no lock.
    """

    def __init__(self) -> None:
        self.is_set = False
        self._gate = threading.Lock()
        self._gate.acquire()

    def set(self) -> None:
        """Let all who wait go on. Call it once."""
        self.is_set = True
        self._gate.release()

    def wait(self, timeout: float = math.inf) -> bool:
        """Wait for the signal, and return whether it has been given."""
        deadline = time.monotonic() + timeout
        while not self.is_set and (left := deadline - time.monotonic()) > 0:
            # In slices, since another thread may have been interrupted while it held the gate.
            if self._gate.acquire(timeout=min(left, _SLICE)):
                self._gate.release()
        return self.is_set

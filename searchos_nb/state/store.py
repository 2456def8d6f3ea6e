"""The one writer. An event is on disk before it is in the state, and a finding is checked before either."""

import threading
import time
import weakref
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from searchos_nb.errors import SessionBusy, StorageError
from searchos_nb.state import events as e
from searchos_nb.state.evidence import Finding, Source
from searchos_nb.state.fold import Touched, apply, replay
from searchos_nb.state.log import Blob, Log, Shelf
from searchos_nb.state.state import State


class Change(NamedTuple):
    record: e.Record
    rows: Touched  # None means any of them, or the schema


class Unanchored(ValueError):
    """A finding whose quote is not where it says."""


class Store:
    """Other threads than the writer's hold `lock` while they read `state`."""

    def __init__(self, path: Path, *, writable: bool = True, until: int | None = None) -> None:
        self.path, self.writable = path, writable
        self.lock = threading.RLock()
        self._watchers: list[Callable[[Change], None]] = []
        claim = _claim(path) if writable else None
        try:
            log = self._log = Log(path, writable=writable)
        except StorageError:
            _release(None, claim)
            raise
        self.close = weakref.finalize(self, _release, log, claim)
        self._text = lru_cache(32)(lambda source: (log.blob("text", source) or b"").decode())
        self.state: State = replay(log.records(until))  # an undo replaces it, so keep the store and not the state
        if writable and (self.state.status == "running" or self.state.frontier.running):
            self.commit(e.CutOff())

    def commit(self, *events: e.Event, blobs: Sequence[Blob] = ()) -> None:
        """Append the events, all or none, and fold them."""
        if not self.writable:
            raise SessionBusy("This is a read-only view of the session. branch() makes a copy that can be changed.")
        if not events and not blobs:
            return
        with self.lock:
            for event in events:
                if isinstance(event, e.Found) and (fault := self.fault(event.finding)):
                    raise Unanchored(fault)
            now = time.time()
            records = [e.Record(self.state.step + place, now, event) for place, event in enumerate(events, 1)]
            self._log.append(records, blobs)
            self._tell([self._fold(record) for record in records])

    def show(self, *events: e.Event) -> None:
        """Fold events that cannot be written, to say so. Only for those that opening the log would bring about."""
        with self.lock:
            for event in events:
                self._tell([self._fold(e.Record(self.state.step, time.time(), event))])

    def catch_up(self) -> None:
        """For a reader: fold what the writer has added since. If the writer died mid-run, say so."""
        with self.lock:
            alive = self.state.status != "running" or is_claimed(self.path)  # asked first, so no last event is missed
            self._tell([self._fold(record) for record in self._log.records(after=self.state.step)])
            if not alive and self.state.status == "running":
                self.show(e.CutOff())

    def edit(self, call: str, events: Sequence[e.Event]) -> None:
        """Commit events that one undo reverses."""
        self.commit(e.Edited(call, len(events)), *events)

    def add_page(self, source: Source, text: str, body: bytes) -> None:
        if source.id not in self.state.coverage.sources:
            blobs: list[Blob] = [("text", source.id, text.encode(errors="replace")), ("body", source.id, body)]
            self.commit(e.PageStored(source), blobs=blobs)

    def text(self, source: str) -> str:
        """The stored text of a page, which findings' offsets index."""
        with self.lock:
            return self._text(source) if source in self.state.coverage.sources else ""

    def blob(self, shelf: Shelf, name: str) -> bytes | None:
        with self.lock:
            return self._log.blob(shelf, name)

    def fault(self, finding: Finding, text: str | None = None) -> str | None:
        """Why a finding's citation does not hold, if it does not."""
        text = self.text(finding.source) if text is None else text
        if not text:
            return "its page is not stored"
        if finding.start < 0 or not text.startswith(finding.quote, finding.start):
            return "its quote is not at that place on the stored page"
        if not finding.raw.strip() or finding.offset < 0 or not finding.quote.startswith(finding.raw, finding.offset):
            return "its raw text is not in its quote"
        return None

    def records(self) -> list[e.Record]:
        with self.lock:
            return self._log.records(self.state.step)

    def copy(self, path: Path) -> None:
        with self.lock:
            self._log.copy(path, self.state.step)

    def watch(self, watcher: Callable[[Change], None]) -> Callable[[], None]:
        """Call `watcher` after each event, on the writer's thread, until the returned function is called."""

        def unwatch() -> None:
            with self.lock:
                self._watchers = [other for other in self._watchers if other is not watcher]

        with self.lock:
            self._watchers = [*self._watchers, watcher]
        return unwatch

    def _tell(self, changes: list[Change]) -> None:
        for change in changes:
            for watcher in self._watchers:
                watcher(change)

    def _fold(self, record: e.Record) -> Change:
        if isinstance(record.event, e.Undone):
            self.state = replay(self._log.records(record.step))
            return Change(record, None)
        return Change(record, apply(self.state, record))


def _claim(path: Path) -> FileLock:
    """The system drops this lock when its process dies, so a crash never leaves a session shut."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        claim = FileLock(path.with_suffix(".lock"), thread_local=False)
        claim.acquire(blocking=False)
    except Timeout:
        raise SessionBusy(f"Session {path.stem} is open in another process. Close it there, or branch() it.") from None
    except OSError as error:
        raise StorageError(f"Could not write in {path.parent}: {error.strerror}. Set SEARCHOS_HOME.") from error
    return claim


def is_claimed(path: Path) -> bool:
    try:
        _claim(path).release()
    except StorageError:
        return True
    return False


def _release(log: Log | None, claim: FileLock | None) -> None:
    if log:
        log.close()
    if claim:
        claim.release()

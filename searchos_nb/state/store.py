"""The one writer. An event is on disk before it is in the state, and a finding is checked before either."""

import threading
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from filelock import FileLock, Timeout

from searchos_nb.errors import SessionBusy, StorageError
from searchos_nb.state import events as e
from searchos_nb.state.evidence import Finding, Source
from searchos_nb.state.fold import Touched
from searchos_nb.state.log import AnEvent, Blob, Compressed, EventLog, Shelf
from searchos_nb.state.replay import apply_event, needs_replay
from searchos_nb.state.snapshots import Snapshots
from searchos_nb.state.state import State

TEXTS_IN_MEMORY = 32


class Change(NamedTuple):
    """An event that has just been folded, with the rows that it changed."""

    record: e.Record
    rows: Touched  # None means any of them, or the schema


class QuoteNotOnPage(ValueError):
    """A finding whose quote is not where it says."""


class Store:
    """A session's log together with its state. Other threads than the writer's hold `lock` to read `state`."""

    def __init__(self, path: Path, *, writable: bool = True, until: int | None = None) -> None:
        self.path, self.writable = path, writable
        self.lock = threading.RLock()
        self._watchers: list[Callable[[Change], None]] = []
        write_lock = _take_write_lock(path) if writable else None
        try:
            log = self._log = EventLog(path, writable=writable)
        except StorageError:
            _release(None, write_lock)
            raise
        self._snapshots = Snapshots(log, self.lock)
        self.close = weakref.finalize(self, _release, log, write_lock, self._snapshots)
        self._texts: dict[str, str] = {}  # of the pages that were used lately, by id, the latest last
        self.state = self._snapshots.restore(until)  # an undo replaces it, so keep the store and not the state
        if writable and (self.state.status == "running" or self.state.frontier.running):
            self.commit(e.CutOff())
        elif writable:
            self._take_snapshot()

    def commit(self, *events: e.Event, blobs: Sequence[Blob] = ()) -> None:
        """Append the events, all or none, and fold them."""
        if not self.writable:
            raise SessionBusy("This is a read-only view of the session. branch() makes a copy that can be changed.")
        if not events and not blobs:
            return
        with self.lock:
            for event in events:
                if type(event) is e.Found and (fault := self.citation_fault(event.finding)):
                    raise QuoteNotOnPage(fault)
            now = time.time()
            records = [e.Record(self.state.step + place, now, event) for place, event in enumerate(events, 1)]
            self._log.append(records, blobs)
            self._notify_watchers(self._fold(records))
            if events and self.state.status != "running":
                with suppress(StorageError):  # the events stand, and `history` can fold them instead
                    self._log.append([], [SessionSummary.of(self.state).as_blob()])
                self._take_snapshot()

    def fold_unlogged(self, *events: e.Event) -> None:
        """Fold events without writing them, where the disk is full or is another process's to write.

        Use it only for events that opening the log would bring about anyway.
        """
        with self.lock:
            for event in events:
                self._notify_watchers(self._fold([e.Record(self.state.step, time.time(), event)]))

    def catch_up(self) -> None:
        """For a reader: fold what the writer has added since. If the writer died mid-run, say so."""
        with self.lock:
            alive = self.state.status != "running" or has_writer(self.path)  # asked first, so no last event is missed
            self._notify_watchers(self._fold(list(self._log.records(after=self.state.step))))
            if not alive and self.state.status == "running":
                self.fold_unlogged(e.CutOff())

    def edit(self, call: str, events: Sequence[e.Event], by: e.Author = "unknown") -> None:
        """Commit events that one undo reverses."""
        self.commit(e.Edited(call, len(events), by), *events)

    def decide(self, summary: str, events: Sequence[e.Event], cause: int = 0) -> None:
        """Commit an agent's decision, with a note that shows it. One undo reverses both."""
        self.commit(e.Decided(summary, len(events) + 1, cause), *events, e.Noted(summary))

    def add_page(self, source: Source, text: str, body: bytes, compressed: Sequence[Compressed] = ()) -> None:
        """Store a page's text and bytes, unless it is stored already. `compressed` has the two, made ready."""
        if source.id in self.state.coverage.sources:
            return
        text_data, body_data = compressed or (text.encode(errors="replace"), body)
        self.commit(e.PageStored(source), blobs=[("text", source.id, text_data), ("body", source.id, body_data)])
        if compressed:  # so that a large text need not be read back at once
            with self.lock:
                self._keep_text(source.id, text)

    def text(self, source: str) -> str:
        """The stored text of a page, which findings' offsets index."""
        with self.lock:
            if source not in self.state.coverage.sources:
                return ""
            text = self._texts.pop(source, "") or (self._log.blob("text", source) or b"").decode()
            self._keep_text(source, text)
            return text

    def blob(self, shelf: Shelf, name: str) -> bytes | None:
        with self.lock:
            return self._log.blob(shelf, name)

    def citation_fault(self, finding: Finding, text: str | None = None) -> str | None:
        """Why a finding's citation does not hold, if it does not."""
        text = self.text(finding.source) if text is None else text
        if not text:
            return "its page is not stored"
        if finding.start < 0 or not text.startswith(finding.quote, finding.start):
            return "its quote is not at that place on the stored page"
        if not finding.raw.strip() or finding.offset < 0 or not finding.quote.startswith(finding.raw, finding.offset):
            return "its raw text is not in its quote"
        for other in finding.supporting_findings:
            if fault := self.citation_fault(other, text if other.source == finding.source else None):
                return fault
        return None

    def records(self) -> list[e.Record]:
        """The whole log, up to the state's step."""
        with self.lock:
            return list(self._log.records(self.state.step))

    def events_of(self, kind: type[AnEvent]) -> dict[int, AnEvent]:
        """The log's events of one kind, by their steps."""
        with self.lock:
            return self._log.events_of(kind, self.state.step)

    def copy(self, path: Path) -> None:
        """Write the session, up to the state's step, to a file of its own."""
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

    def _keep_text(self, source: str, text: str) -> None:
        self._texts[source] = text
        if len(self._texts) > TEXTS_IN_MEMORY:
            del self._texts[next(iter(self._texts))]

    def _take_snapshot(self) -> None:
        if self._snapshots.take(self.state):
            threading.Thread(target=self._write_snapshots, name="searchos-snapshot").start()

    def _write_snapshots(self) -> None:
        while self._snapshots.write_part():
            time.sleep(0.001)  # so that a thread which waits for the lock gets it

    def _notify_watchers(self, changes: list[Change]) -> None:
        for change in changes:
            for watcher in self._watchers:
                watcher(change)

    def _fold(self, records: Sequence[e.Record]) -> list[Change]:
        changes: list[Change] = []
        for place, record in enumerate(records):
            if needs_replay(self.state, record.event):
                self.state = self._snapshots.restore(records[-1].step)
                return changes + [Change(rest, None) for rest in records[place:]]
            changes.append(Change(record, apply_event(self.state, record)))
        return changes


def _take_write_lock(path: Path) -> FileLock:
    """Take the lock that makes this process the file's one writer. The system drops it if the process dies."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_lock = FileLock(path.with_suffix(".lock"), thread_local=False)
        write_lock.acquire(blocking=False)
    except Timeout:
        raise SessionBusy(f"Session {path.stem} is open in another process. Close it there, or branch() it.") from None
    except OSError as error:
        raise StorageError(f"Could not write in {path.parent}: {error.strerror}. Set SEARCHOS_HOME.") from error
    return write_lock


def has_writer(path: Path) -> bool:
    """Whether a living process has the file open for writing."""
    try:
        _take_write_lock(path).release()
    except StorageError:
        return True
    return False


def _release(log: EventLog | None, write_lock: FileLock | None, unwritten: Snapshots | None = None) -> None:
    if unwritten:
        unwritten.flush()
    if log:
        log.close()
    if write_lock:
        write_lock.release()


class SessionSummary(msgspec.Struct, frozen=True):
    """What `history` shows of a session, as of a step. It is kept beside the log, so that listing need not fold."""

    step: int
    question: str
    status: str
    rows: int
    findings: int
    usd: float | None
    model: str | None
    created: float
    updated: float
    stop_reason: str

    @classmethod
    def of(cls, state: State) -> "SessionSummary":
        return cls(
            step=state.step,
            question=state.request.question,
            status=state.status,
            rows=len(state.coverage.answer_rows()),
            findings=len(state.coverage.findings),
            usd=None if state.usage.unpriced_tokens else state.usage.usd,
            model=state.request.options.get("model"),
            created=state.created,
            updated=state.updated,
            stop_reason=state.reason,
        )

    def as_blob(self) -> Blob:
        return "summary", "", msgspec.json.encode(self)


def stored_summary(path: Path) -> SessionSummary | None:
    """The summary in a session's file. None if there is none, or if the log has gone on since it was written."""
    with closing(EventLog(path, writable=False)) as log, suppress(msgspec.DecodeError):
        summary = msgspec.json.decode(log.blob("summary", "") or b"", type=SessionSummary)
        return summary if (summary.step, summary.updated) == log.last_event() else None
    return None

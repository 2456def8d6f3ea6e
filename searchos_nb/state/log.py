"""One SQLite file for a session: its events, its pages, and the model replies that it has paid for."""

import re
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import reduce
from operator import or_
from pathlib import Path, PurePath
from typing import Literal, TypeVar

import msgspec

from searchos_nb.errors import StorageError
from searchos_nb.state.events import CutOff, Event, Record, StatusChanged

# MIGRATIONS[n] takes a file from format n to n + 1. Append to it; never change one that has been released.
Migration = Callable[[sqlite3.Connection], None]
Shelf = Literal["text", "body", "reply", "attachment", "files", "seal", "summary"]  # the last is only a cache
Blob = tuple[Shelf, str, bytes]
AnEvent = TypeVar("AnEvent", bound=Event)

_COMPRESSION_LEVEL = 1
_COMPRESSED_AT_ONCE = 1_000_000  # characters or bytes


class Compressed(bytes):
    """A blob's data as it is stored."""

    @classmethod
    def of(cls, data: str | bytes) -> "Compressed":
        """Compress in parts, so that a thread which does so ahead of a commit does not hold up the others."""
        compressor = zlib.compressobj(_COMPRESSION_LEVEL)
        parts = (data[at : at + _COMPRESSED_AT_ONCE] for at in range(0, len(data), _COMPRESSED_AT_ONCE))
        packed = [compressor.compress(p.encode(errors="replace") if isinstance(p, str) else p) for p in parts]
        return cls(b"".join([*packed, compressor.flush()]))


def _create(db: sqlite3.Connection) -> None:
    db.execute("create table event (step integer primary key, at real not null, body text not null)")
    db.execute("create table blob (shelf text, name text, data blob not null, primary key (shelf, name))")


def _guard_summary(db: sqlite3.Connection) -> None:
    """Format 2 has new events, which an older reader must refuse, and a summary for `history`."""
    for change in ("update", "delete"):  # the summary must not outlive the events that it sums up
        db.execute(
            f"create trigger event_{change} after {change} on event begin delete from blob where shelf = 'summary'; end"
        )


MIGRATIONS: list[Migration] = [_create, _guard_summary]
FORMAT = len(MIGRATIONS)

# What SQLite says where locks or shared memory do not work, or a sync client holds the file.
_FOLDER_FAULTS = ("SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_PROTOCOL", "SQLITE_BUSY")
_USE_A_LOCAL_FOLDER = " If its folder is synced or on a network, set SEARCHOS_HOME to a local one."

_decode = msgspec.json.Decoder(reduce(or_, Event.__subclasses__())).decode
_SET_STATUS = frozenset({StatusChanged, CutOff})


def _status_after(event: Event) -> str:
    return event.status if isinstance(event, StatusChanged) else "stopped"


def damaged(path: Path, cause: str) -> StorageError:
    """The error for a session's file that cannot be read."""
    remedy = "Get another copy of it, or start again with fresh=True."
    return StorageError(f"Could not read {path}, which is damaged ({cause}). {remedy}")


def sqlite_uri(path: PurePath) -> str:
    """A path as SQLite's URI. It refuses a host there, so the server of a Windows share goes in the path."""
    return re.sub(r"^file://(?!/)", "file:////", path.as_uri())


class EventLog:
    """Reads and writes one session's file. It is not thread-safe: `Store` holds the lock."""

    def __init__(self, path: Path, *, writable: bool) -> None:
        self.path, self._writable = path, writable
        self._status = ""  # as of the last event that was read or written
        with self._storage_errors("open"):
            mode = "rwc" if writable else "ro"
            self._db = sqlite3.connect(
                f"{sqlite_uri(path.resolve())}?mode={mode}", uri=True, check_same_thread=False, isolation_level=None
            )
            try:
                self._prepare(writable)
            except BaseException:
                self._db.close()
                raise

    def _prepare(self, writable: bool) -> None:
        """Check the file's format, and migrate an older one."""
        (found,) = self._db.execute("pragma user_version").fetchone()
        if found > len(MIGRATIONS):
            raise StorageError(
                f"{self.path} has format {found}, and this searchos reads up to {len(MIGRATIONS)}. Upgrade searchos-nb."
            )
        (page_size,) = self._db.execute("pragma page_size").fetchone()
        wal = self.path.with_name(f"{self.path.name}-wal")
        # SQLite would read the missing end of a page as zeros.
        if self.path.stat().st_size % page_size and not (wal.exists() and wal.stat().st_size):
            raise damaged(self.path, "its end is missing")
        if writable:
            # A commit then survives the death of the process without waiting for the disk each time.
            self._db.execute("pragma journal_mode = wal")
            self._db.execute("pragma synchronous = normal")
        elif found < len(MIGRATIONS):  # a reader migrates a copy of its own
            copy = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
            with closing(self._db):
                self._db.backup(copy)
            self._db = copy
        for version, migrate in enumerate(MIGRATIONS[found:], found + 1):
            with self._transaction():
                migrate(self._db)
                self._db.execute(f"pragma user_version = {version}")

    def append(self, records: Sequence[Record], blobs: Sequence[Blob] = ()) -> None:
        """Write events and blobs in one transaction."""
        rows = [(step, at, msgspec.json.encode(event).decode()) for step, at, event in records]
        with self._storage_errors("write"), self._transaction():
            for shelf, name, data in blobs:
                packed = data if isinstance(data, Compressed) else Compressed.of(data)
                self._db.execute("insert or replace into blob values (?, ?, ?)", (shelf, name, packed))
            self._db.executemany("insert into event values (?, ?, ?)", rows)
        statuses = [_status_after(event) for _, _, event in records if type(event) in _SET_STATUS]
        self._status = statuses[-1] if statuses else self._status
        if self._status != "running" and (statuses or self._status not in ("", "paused")):
            self._checkpoint()

    def records(self, until: int | None = None, after: int = 0) -> Iterator[Record]:
        """The events past the step `after`, up to the step `until`. Read them all before using the log again."""
        with self._storage_errors("read"):
            query = "select step, at, body from event where step > ? and step <= coalesce(?, step) order by step"
            for expected, (step, at, body) in enumerate(self._db.execute(query, (after, until)), after + 1):
                if step != expected:
                    raise damaged(self.path, "events are missing")
                event = _decode(body)
                if type(event) in _SET_STATUS and until is None:
                    self._status = _status_after(event)
                yield Record(step, at, event)

    def events_of(self, kind: type[AnEvent], until: int) -> dict[int, AnEvent]:
        """The events of one kind up to a step, by their steps. The others are not decoded."""
        with self._storage_errors("read"):
            query = "select step, body from event where step <= ? and body glob ? order by step"
            rows = self._db.execute(query, (until, f'{{"type":"{kind.__name__}"*'))
            return {step: msgspec.json.decode(body, type=kind) for step, body in rows}

    def last_event(self) -> tuple[int, float] | None:
        """The step and the time of the latest event."""
        with self._storage_errors("read"):
            last = self._db.execute("select step, at from event order by step desc limit 1").fetchone()
        return (last[0], last[1]) if last else None

    def blob(self, shelf: Shelf, name: str) -> bytes | None:
        """The bytes that are stored under a name, if any are."""
        with self._storage_errors("read"):
            row = self._db.execute("select data from blob where shelf = ? and name = ?", (shelf, name)).fetchone()
            return zlib.decompress(row[0]) if row else None

    def keep_only(self, shelf: Shelf, names: Sequence[str]) -> None:
        """Delete a shelf's other blobs."""
        with self._storage_errors("write"):
            query = "delete from blob where shelf = ? and name not in (select value from json_each(?))"
            self._db.execute(query, (shelf, msgspec.json.encode(names).decode()))

    def copy(self, path: Path, until: int | None = None) -> None:
        """Write a file that stands alone, with the events up to a step."""
        with self._storage_errors("copy"), closing(sqlite3.connect(path, isolation_level=None)) as target:
            self._db.backup(target)
            target.execute("pragma journal_mode = delete")
            target.execute("delete from event where step > coalesce(?, step)", (until,))

    def close(self) -> None:
        if self._writable:
            with suppress(sqlite3.Error):  # while another process reads it, its empty -wal file stays
                self._db.execute("pragma busy_timeout = 0")
                self._db.execute("pragma journal_mode = delete")
        self._db.close()

    def _checkpoint(self) -> None:
        """Move everything from the -wal file into the session's own, so that a copy of that one file is whole."""
        with suppress(sqlite3.Error):  # the commit stands, and the next one tries again
            self._db.execute("pragma wal_checkpoint(truncate)")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._db.execute("begin immediate")
        with self._db:
            yield

    @contextmanager
    def _storage_errors(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, sqlite3.ProgrammingError, sqlite3.IntegrityError, OSError) as error:
            code = getattr(error, "sqlite_errorname", "")
            remedy = _USE_A_LOCAL_FOLDER if code.startswith(_FOLDER_FAULTS) else ""
            raise StorageError(f"Could not {verb} {self.path}: {error}.{remedy}") from error
        except (sqlite3.Error, zlib.error, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise damaged(self.path, str(error)) from error

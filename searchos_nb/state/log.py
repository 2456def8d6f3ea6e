"""One SQLite file for a session: its events, its pages, and the model replies that it has paid for."""

import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Literal

import msgspec

from searchos_nb.errors import StorageError
from searchos_nb.state.events import Event, Record

# MIGRATIONS[n] takes a file from format n to n + 1. Append to it; never change one that has been released.
Migration = Callable[[sqlite3.Connection], None]
Shelf = Literal["text", "body", "reply", "attachment"]
Blob = tuple[Shelf, str, bytes]


def _create(db: sqlite3.Connection) -> None:
    db.execute("create table event (step integer primary key, at real not null, body text not null)")
    db.execute("create table blob (shelf text, name text, data blob not null, primary key (shelf, name))")


MIGRATIONS: list[Migration] = [_create]
FORMAT = len(MIGRATIONS)

_decode = msgspec.json.Decoder(reduce(or_, Event.__subclasses__())).decode


class Log:
    """Not thread-safe: `Store` holds the lock."""

    def __init__(self, path: Path, *, writable: bool) -> None:
        self.path = path
        with self._faults("open"):
            mode = "rwc" if writable else "ro"
            self._db = sqlite3.connect(
                f"{path.resolve().as_uri()}?mode={mode}", uri=True, check_same_thread=False, isolation_level=None
            )
            try:
                self._prepare(writable)
            except BaseException:
                self._db.close()
                raise

    def _prepare(self, writable: bool) -> None:
        (found,) = self._db.execute("pragma user_version").fetchone()
        if found > len(MIGRATIONS):
            raise StorageError(
                f"{self.path} has format {found}, and this searchos reads up to {len(MIGRATIONS)}. Upgrade searchos-nb."
            )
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
        """All or nothing."""
        rows = [(step, at, msgspec.json.encode(event).decode()) for step, at, event in records]
        with self._faults("write"), self._transaction():
            for shelf, name, data in blobs:
                self._db.execute("insert or replace into blob values (?, ?, ?)", (shelf, name, zlib.compress(data, 1)))
            self._db.executemany("insert into event values (?, ?, ?)", rows)

    def records(self, until: int | None = None, after: int = 0) -> list[Record]:
        with self._faults("read"):
            query = "select step, at, body from event where step > ? and step <= coalesce(?, step) order by step"
            return [Record(step, at, _decode(body)) for step, at, body in self._db.execute(query, (after, until))]

    def blob(self, shelf: Shelf, name: str) -> bytes | None:
        with self._faults("read"):
            row = self._db.execute("select data from blob where shelf = ? and name = ?", (shelf, name)).fetchone()
            return zlib.decompress(row[0]) if row else None

    def copy(self, path: Path, until: int | None = None) -> None:
        """Write a file that stands alone, with the events up to a step."""
        with self._faults("copy"), closing(sqlite3.connect(path, isolation_level=None)) as target:
            self._db.backup(target)
            target.execute("pragma journal_mode = delete")
            target.execute("delete from event where step > coalesce(?, step)", (until,))

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._db.execute("begin immediate")
        with self._db:
            yield

    @contextmanager
    def _faults(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, zlib.error, msgspec.DecodeError) as error:
            raise StorageError(f"Could not {verb} {self.path}: {error}.") from error

"""Pages, robots.txt files and search results, kept for `cache_hours` in one SQLite file that processes share."""

import asyncio
import hashlib
import sqlite3
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from filelock import FileLock

from searchos_nb.settings import Settings

T = TypeVar("T")

_SCHEMA = """
    pragma auto_vacuum = full;
    pragma journal_mode = wal;
    create table if not exists entry(key blob primary key, stored real, expires real, value blob);
    create index if not exists by_expiry on entry(expires);
"""


def cache_folder(settings: Settings) -> Path:
    return settings.home / "cache"


def clear_cache(settings: Settings) -> None:
    """Forget pages and search results, and drop the folder indexes. Sessions keep the pages that they cite."""
    folder = cache_folder(settings)
    for path in (*folder.glob("web.sqlite*"), *folder.glob("index-*.sqlite*")):
        path.unlink(missing_ok=True)


class Cache:
    """A cache that cannot be used costs time, never a result: its faults become warnings."""

    def __init__(self, settings: Settings, warn: Callable[[str], None]) -> None:
        self._path = cache_folder(settings) / "web.sqlite"
        self._warn = warn
        self._db: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self.seconds = settings.cache_hours * 3600

    async def get(self, key: Hashable, kind: type[T]) -> T | None:
        sql = "select value from entry where key = ? and stored > ?"
        row = await self._run(sql, _digest(key), time.time() - self.seconds)
        try:
            return msgspec.msgpack.decode(row[0], type=kind) if row else None
        except msgspec.DecodeError:  # written by another version
            return None

    async def put(self, key: Hashable, value: object) -> None:
        now, packed = time.time(), msgspec.msgpack.encode(value)
        await self._run(
            "insert or replace into entry values (?, ?, ?, ?)", _digest(key), now, now + self.seconds, packed
        )

    async def aclose(self) -> None:
        await asyncio.to_thread(self._close)

    async def _run(self, sql: str, *values: object) -> Any:
        if not self.seconds:
            return None
        try:
            return await asyncio.to_thread(self._execute, sql, values)
        except (sqlite3.Error, OSError) as error:
            self._warn(f"The cache at {self._path} cannot be used ({error}). It is safe to delete.")
            return None

    def _execute(self, sql: str, values: tuple[object, ...]) -> Any:
        with self._lock:
            if self._db is None or not self._path.exists():  # clear_cache may have removed it
                self._db = connect(self._path, _SCHEMA)
                self._db.execute("delete from entry where expires < ?", (time.time(),))
            with closing(self._db.execute(sql, values)) as cursor:
                return cursor.fetchone()

    def _close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
            self._db = None


def connect(path: Path | None, schema: str) -> sqlite3.Connection:
    """Without a path, the database is in memory."""
    if path:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # it may hold pages from behind a login
    db = sqlite3.connect(path or ":memory:", timeout=30, isolation_level=None, check_same_thread=False)
    try:
        # SQLite does not wait for a lock when it switches to WAL.
        with FileLock(path.parent / "create.lock") if path else nullcontext():
            db.executescript(f"{schema}; pragma synchronous = normal;")
    except sqlite3.Error:
        db.close()
        raise
    return db


def _digest(key: Hashable) -> bytes:
    """Keys hold endpoints and the user's headers, so only a hash of them is stored."""
    return hashlib.sha256(repr(key).encode()).digest()

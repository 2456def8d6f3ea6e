"""Avoids doing the same work twice: `WebCache` keeps finished results, and `SingleFlight` shares those under way."""

import asyncio
import hashlib
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Callable, Coroutine, Hashable
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
from filelock import FileLock

from searchos_nb.settings import Settings
from searchos_nb.settings.private import make_in_workspace

T = TypeVar("T")

CACHE_ADVICE = "It is safe to delete. If its folder is synced or on a network, set SEARCHOS_HOME to a local one."

_SCHEMA = """
    pragma auto_vacuum = full;
    pragma journal_mode = wal;
    create table if not exists entry(key blob primary key, stored real, expires real, value blob);
    create index if not exists by_expiry on entry(expires);
"""


def cache_folder(settings: Settings) -> Path:
    """The workspace's folder for the web cache and the indexes of the user's documents."""
    return settings.home / "cache"


def clear_cache(settings: Settings) -> None:
    """Forget pages and search results, and drop the folder indexes. Sessions keep the pages that they cite."""
    folder = cache_folder(settings)
    for path in (*folder.glob("web.sqlite*"), *folder.glob("index-*.sqlite*")):
        path.unlink(missing_ok=True)


class WebCache:
    """Pages, robots.txt files and search results, kept for `cache_hours` in one SQLite file that processes share.

    A cache that cannot be used costs time, never a result: its faults become warnings.
    """

    def __init__(self, settings: Settings, warn: Callable[[str], None], since: float = 0) -> None:
        """Use the workspace's cache, ignoring what was stored before the time `since`."""
        self._since = since
        self._path = cache_folder(settings) / "web.sqlite"
        self._warn = warn
        self._db: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self.seconds = settings.cache_hours * 3600

    async def get(self, key: Hashable, kind: type[T]) -> T | None:
        """The value under a key, decoded as `kind`. None if there is none, or it has expired."""
        sql = "select value from entry where key = ? and stored > ?"
        row = await self._run(sql, _digest(key), max(self._since, time.time() - self.seconds))
        try:
            return msgspec.msgpack.decode(row[0], type=kind) if row else None
        except msgspec.DecodeError:  # written by another version
            return None

    async def put(self, key: Hashable, value: object) -> None:
        now = time.time()
        packed = msgspec.msgpack.encode(value)
        await self._run(
            "insert or replace into entry values (?, ?, ?, ?)", _digest(key), now, now + self.seconds, packed
        )

    async def aclose(self) -> None:
        await asyncio.to_thread(self._close)

    async def _run(self, sql: str, *values: object) -> Any:
        """Run a statement on a thread, and give its first row. None if the cache is off or cannot be used."""
        if not self.seconds:
            return None
        try:
            return await asyncio.to_thread(self._execute, sql, values)
        except (sqlite3.Error, OSError) as error:
            self._warn(f"The cache at {self._path} cannot be used ({error}). {CACHE_ADVICE}")
            return None

    def _execute(self, sql: str, values: tuple[object, ...]) -> Any:
        with self._lock:
            if self._db is None or not self._path.exists():  # clear_cache may have removed it
                self._db = connect_sqlite(self._path, _SCHEMA)
                self._db.execute("delete from entry where expires < ?", (time.time(),))
            with closing(self._db.execute(sql, values)) as cursor:
                return cursor.fetchone()

    def _close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
            self._db = None


def connect_sqlite(path: Path | None, schema: str) -> sqlite3.Connection:
    """Open a SQLite database and apply its schema. Without a path, the database is in memory."""
    if path:
        make_in_workspace(path.parent)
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
    """Hash a cache key. Keys hold endpoints and the user's headers, so they are not stored as they are."""
    return hashlib.sha256(repr(key).encode()).digest()


class SingleFlight(Generic[T]):
    """Lets callers who want the same thing at the same time share one piece of work."""

    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[T]] = {}
        self._waiting: Counter[asyncio.Task[T]] = Counter()

    async def run(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Start `work`, or join the run with the same key. It is cancelled only when its last caller is."""
        task = self._tasks.get(key)
        if task is None or task.done() or task.cancelling():
            task = self._tasks[key] = asyncio.create_task(work())
        self._waiting[task] += 1
        try:
            return await asyncio.shield(task)
        finally:
            self._waiting[task] -= 1
            if not self._waiting[task]:
                del self._waiting[task]
                task.cancel()
                if self._tasks.get(key) is task:
                    del self._tasks[key]

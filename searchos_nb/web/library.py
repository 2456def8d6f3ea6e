"""Search over what the user gave: folders and files, whose index follows their changes, and URLs."""

import asyncio
import hashlib
import os
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from searchos_nb.errors import CouldNotLook, UnreadablePage, WebError
from searchos_nb.pages import SUFFIXES
from searchos_nb.settings import Settings
from searchos_nb.web.cache import cache_folder
from searchos_nb.web.exported import exported, stamp
from searchos_nb.web.given import Given
from searchos_nb.web.guard import is_hidden
from searchos_nb.web.index import Index
from searchos_nb.web.once import Once
from searchos_nb.web.opener import read_file
from searchos_nb.web.results import Hit, Page
from searchos_nb.web.sources import PRODUCT, Query

_SCAN_SHARE = 0.05  # of the time, at most, goes to looking for changes
_FAULTS_SHOWN = 10


class Files:
    name = "files"

    def __init__(self, settings: Settings, given: Given, warn: Callable[[str], None]) -> None:
        self._given = given
        self._warn = warn
        self._home = settings.home
        # Another release may split words differently, so it has its own index.
        roots = repr([PRODUCT, *sorted(map(str, (*given.folders, *given.files)))])
        self._path = cache_folder(settings) / f"index-{hashlib.sha256(roots.encode()).hexdigest()[:16]}.sqlite"
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="searchos-index")
        self._index = Index(self._path)
        self._next_scan = 0.0
        self._readable = 0

    async def search(self, query: Query) -> list[Hit]:
        abandoned = threading.Event()
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, self._search, query, abandoned)
        except (sqlite3.Error, OSError) as error:
            raise WebError(f"The index at {self._path} cannot be used ({error}). It is safe to delete.") from None
        finally:
            abandoned.set()

    async def aclose(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._thread, self._close)

    def _search(self, query: Query, abandoned: threading.Event) -> list[Hit]:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        while time.monotonic() >= self._next_scan and not abandoned.is_set():
            with suppress(Timeout), FileLock(f"{self._path}.lock", timeout=0.5):  # another process may be at it
                self._update(abandoned)
                break
        if not self._readable:
            roots = ", ".join(map(str, (*self._given.folders, *self._given.files)))
            kinds = f"The kinds that can be read are {', '.join(sorted(SUFFIXES))}."
            cause = next(iter(self._index.faults()), kinds)
            raise WebError(f"There is no readable document in {roots}. {cause}", "bad_request")
        return self._index.search(query.text, query.limit, query.offset)

    def _update(self, abandoned: threading.Event) -> None:
        index, began = self._index, time.monotonic()
        found, known = dict(self._scan()), index.stamps()
        pause = (time.monotonic() - began) / _SCAN_SHARE
        for url in known.keys() - found.keys():
            index.remove(url)
        for url, version in found.items():
            if abandoned.is_set():
                return
            if known.get(url) != version:
                try:
                    index.add(url, version, read_file(url).document)
                except UnreadablePage as error:
                    index.add_fault(url, version, str(error).encode(errors="replace").decode())
        faults = index.faults()
        for fault in faults[:_FAULTS_SHOWN]:
            self._warn(fault)
        if len(faults) > _FAULTS_SHOWN:
            self._warn(f"{len(faults) - _FAULTS_SHOWN} more files could not be read.")
        self._readable = len(found) - len(faults)
        self._next_scan = time.monotonic() + pause

    def _scan(self) -> Iterator[tuple[str, str]]:
        """The URL of each document, and a stamp that changes with it."""
        skipped: Counter[str] = Counter()
        walked = (path for folder in self._given.folders for path in self._walk(folder, skipped))
        ours = exported(self._home)
        for path in (*self._given.files, *walked):
            with suppress(FileNotFoundError):
                if ours and stamp(path) in ours and path not in self._given.files:
                    continue
                status = path.stat()
                yield path.as_uri(), f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if skipped:
            kinds = ", ".join(f"{count} {kind}" for kind, count in skipped.most_common(8))
            self._warn(f"Files that cannot be read were left out: {kinds}.")

    def _walk(self, folder: Path, skipped: Counter[str]) -> Iterator[Path]:
        try:
            entries = [entry for entry in os.scandir(folder) if not is_hidden(entry.name)]
        except OSError as error:
            self._warn(f"The folder {folder} cannot be read: {error.strerror}.")
            return
        for entry in sorted(entries, key=lambda entry: entry.name):
            path = folder / entry.name
            if entry.is_symlink():  # what it points to is found in its own place, if that was named
                if not any(Path(os.path.realpath(path)).is_relative_to(root) for root in self._given.folders):
                    skipped["linked from outside the folder"] += 1
            elif entry.is_dir():
                if path != self._home:
                    yield from self._walk(path, skipped)
            elif entry.is_file() and path.suffix.lower() in SUFFIXES:
                yield path
            else:
                skipped[path.suffix.lower() or "without a suffix"] += 1

    def _close(self) -> None:
        self._index.close()
        self._next_scan = 0.0


class Urls:
    name = "urls"

    def __init__(self, urls: tuple[str, ...], open_page: Callable[[str], Awaitable[Page]], warn: Callable[[str], None]):
        self._urls = urls
        self._unread = dict.fromkeys(urls)
        self._open = open_page
        self._warn = warn
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="searchos-index")
        self._index = Index()
        self._once: Once[CouldNotLook | None] = Once()

    async def search(self, query: Query) -> list[Hit]:
        outcomes = await asyncio.gather(*(self._once.run(url, partial(self._add, url)) for url in self._unread))
        loop = asyncio.get_running_loop()
        hits = await loop.run_in_executor(self._thread, self._index.search, query.text, query.limit, query.offset)
        if not hits and (error := next(filter(None, outcomes), None)):  # the answer may be on the page that failed
            raise WebError(str(error), error.fault)
        return hits

    async def aclose(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._thread, self._index.close)
        self._unread = dict.fromkeys(self._urls)

    async def _add(self, url: str) -> CouldNotLook | None:
        try:
            page = await self._open(url)
        except CouldNotLook as error:
            self._warn(str(error))
            return error
        await asyncio.get_running_loop().run_in_executor(self._thread, self._index.add, url, "", page.document)
        self._unread.pop(url, None)
        return None

"""Search over what the user gave: folders and files, whose index follows their changes, and URLs."""

import asyncio
import hashlib
import sqlite3
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

from filelock import FileLock, Timeout

from searchos_nb.errors import CouldNotLook, UnreadablePage, WebError
from searchos_nb.pages import SUFFIXES
from searchos_nb.settings import Settings
from searchos_nb.settings.private import make_in_workspace
from searchos_nb.web.cache import CACHE_ADVICE, SingleFlight, cache_folder
from searchos_nb.web.connectors import PRODUCT, Query
from searchos_nb.web.folders import list_documents
from searchos_nb.web.index import LAYOUT, FullTextIndex
from searchos_nb.web.opener import read_file
from searchos_nb.web.results import Hit, Page
from searchos_nb.web.source_config import SourceConfig

_SCAN_SHARE = 0.05  # of the time, at most, goes to looking for changes
_FAULTS_SHOWN = 10

T = TypeVar("T")
Remember = Callable[[str, Page], None]


class FileSearch:
    name = "files"

    def __init__(
        self, settings: Settings, named: SourceConfig, warn: Callable[[str], None], remember: Remember
    ) -> None:
        """`remember` is given each file that was parsed for the index, on the loop, since it may be opened next."""
        self._remember = remember
        self._named = named
        self._warn = warn
        self._home = settings.home
        # Another release may split words differently, so it has its own index.
        roots = repr([PRODUCT, LAYOUT, *sorted(map(str, (*named.folders, *named.files)))])
        self._path = cache_folder(settings) / f"index-{hashlib.sha256(roots.encode()).hexdigest()[:16]}.sqlite"
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="searchos-index")
        self._index = FullTextIndex(self._path)
        self._next_scan = 0.0
        self._readable = 0
        self.unread: list[str] | None = None  # why each document could not be read, once that is known

    async def search(self, query: Query) -> list[Hit]:
        return await self._ask(partial(self._index.search, query.text, query.limit, query.offset))

    async def may_name(self, words: Sequence[str]) -> bool:
        """False if no file has a name with these words."""
        return await self._ask(partial(self._index.may_name, words))

    async def _ask(self, question: Callable[[], T]) -> T:
        """Put a question to the index on its own thread, once it is up to date."""
        abandoned, loop = threading.Event(), asyncio.get_running_loop()

        def remember(url: str, page: Page) -> None:
            loop.call_soon_threadsafe(self._remember, url, page)

        try:
            return await loop.run_in_executor(self._thread, self._answer, question, abandoned, remember)
        except (sqlite3.Error, OSError) as error:
            raise WebError(f"The index at {self._path} cannot be used ({error}). {CACHE_ADVICE}") from None
        finally:
            abandoned.set()

    async def aclose(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._thread, self._close)

    def _answer(self, question: Callable[[], T], abandoned: threading.Event, remember: Remember) -> T:
        while time.monotonic() >= self._next_scan and not abandoned.is_set():
            make_in_workspace(self._path.parent)
            with suppress(Timeout), FileLock(f"{self._path}.lock", timeout=0.5):  # another process may be at it
                self._update(abandoned, remember)
                break
        if not self._readable:
            roots = ", ".join(map(str, (*self._named.folders, *self._named.files)))
            kinds = f"The kinds that can be read are {', '.join(sorted(SUFFIXES))}."
            cause = next(iter(self._index.faults()), kinds)
            raise WebError(f"There is no readable document in {roots}. {cause}", "bad_request")
        return question()

    def _update(self, abandoned: threading.Event, remember: Remember) -> None:
        index, began = self._index, time.monotonic()
        listing, known = list_documents(self._named, self._home), index.stamps()
        found = {document.url: document.stamp for document in listing.documents}
        pause = (time.monotonic() - began) / _SCAN_SHARE
        for url in known.keys() - found.keys():
            index.remove(url)
        for url, version in found.items():
            if abandoned.is_set():
                return
            if known.get(url) != version:
                try:
                    remember(url, page := read_file(url))
                    index.add(url, version, page.document)
                except UnreadablePage as error:
                    index.add_fault(url, version, str(error).encode(errors="replace").decode())
        faults = index.faults()
        self.unread = [*faults, *listing.unread]
        for fault in (*listing.warnings, *faults[:_FAULTS_SHOWN]):
            self._warn(fault)
        if len(faults) > _FAULTS_SHOWN:
            self._warn(f"{len(faults) - _FAULTS_SHOWN} more files could not be read.")
        self._readable = len(found) - len(faults)
        self._next_scan = time.monotonic() + pause

    def _close(self) -> None:
        self._index.close()
        self._next_scan = 0.0


class UrlSearch:
    name = "urls"

    def __init__(self, urls: tuple[str, ...], open_page: Callable[[str], Awaitable[Page]], warn: Callable[[str], None]):
        self._urls = urls
        self._unread = dict.fromkeys(urls)
        self._open = open_page
        self._warn = warn
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="searchos-index")
        self._index = FullTextIndex()
        self._once: SingleFlight[CouldNotLook | None] = SingleFlight()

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

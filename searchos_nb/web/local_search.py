"""Searches the folders, files and URLs that the user gave, through a full-text index that follows their changes."""

import asyncio
import hashlib
import sqlite3
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

from filelock import FileLock, Timeout

from searchos_nb.errors import CouldNotLook, UnreadablePage, WebError
from searchos_nb.pages import SUFFIXES, Document
from searchos_nb.settings import Settings
from searchos_nb.settings.private import make_in_workspace
from searchos_nb.text import spaced_terms, terms
from searchos_nb.web.cache import CACHE_ADVICE, SingleFlight, cache_folder, connect_sqlite
from searchos_nb.web.connectors import PRODUCT, Query
from searchos_nb.web.folders import list_documents
from searchos_nb.web.page_loader import read_file
from searchos_nb.web.results import Hit, Page
from searchos_nb.web.source_config import SourceConfig

INDEX_VERSION = 2  # raise it when an index that was made before would answer otherwise

_PIECE_SIZE = 1000  # characters
_OVERLAP = 60  # characters of the next piece that are indexed with each, so that no name is cut in two
_NAME_TERMS = 3  # as many as surely fit in that overlap
_WORDS_INSIDE_A_NAME = 3  # words that may stand inside a name, as in "Acme (North America) Holdings"
_SNIPPET_SIZE = 300  # characters
_MAX_TERMS = 32
_MANY_PIECES = 200  # a term in fewer pieces than this is quick to rank

# The words arrive split, folded and stemmed, so SQLite must only part them at spaces.
_SCHEMA = """
    pragma page_size = 16384;
    pragma journal_mode = wal;
    create table if not exists document(id integer primary key, name text unique, stamp text, url, title, fault);
    create table if not exists piece(id integer primary key, document integer, text);
    create index if not exists by_document on piece(document);
    create virtual table if not exists word using fts5(title, text, tokenize = "ascii tokenchars '.+#'")
"""

_SEARCH = """
    with found as materialized (select rowid, bm25(word, 2, 1) as cost from word where word match ?),
    best as (
        select document, piece.id, min(cost) as cost from found join piece on piece.id = found.rowid
        group by document order by cost, document limit ? offset ?
    )
    select url, title, text from best join piece using (id) join document on document.id = best.document
    order by cost, best.document
"""

_SCAN_SHARE = 0.05  # of the time, at most, goes to looking for changes
_FAULTS_SHOWN = 10

T = TypeVar("T")
RememberPage = Callable[[str, Page], None]


class FullTextIndex:
    """An SQLite index for searching documents' text, for one thread at a time. Without a path it is in memory."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._common_term_counts: dict[str, int] = {}  # how many pieces hold each common word

    @property
    def _db(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = connect_sqlite(self._path, _SCHEMA)
            self._connection.isolation_level = "IMMEDIATE"
        return self._connection

    def stamps(self) -> dict[str, str]:
        """Each document's stamp from when it was indexed, by name."""
        return dict(self._db.execute("select name, stamp from document"))

    def faults(self) -> list[str]:
        """The reason for each document that could not be read."""
        return [fault for (fault,) in self._db.execute("select fault from document where fault is not null")]

    def add(self, name: str, stamp: str, document: Document) -> None:
        file_name = unquote(document.url.rstrip("/").rpartition("/")[2])
        title = spaced_terms(f"{document.title} {file_name.rpartition('.')[0] or file_name}")
        with self._db:
            document_id = self._replace(name, stamp, document.url, document.title or file_name, None)
            for text, following in pairwise(chain(_pieces(document.text), [""])):
                piece = self._db.execute("insert into piece values (null, ?, ?)", (document_id, text)).lastrowid
                words = spaced_terms(text + _overlap(following))
                self._db.execute("insert into word(rowid, title, text) values (?, ?, ?)", (piece, title, words))

    def add_fault(self, name: str, stamp: str, fault: str) -> None:
        with self._db:
            self._replace(name, stamp, None, None, fault)

    def remove(self, name: str) -> None:
        with self._db:
            self._delete(name)

    def search(self, query: str, limit: int, offset: int) -> list[Hit]:
        wanted = list(dict.fromkeys(terms(query)))[:_MAX_TERMS]
        if not wanted:
            return []
        match = " OR ".join(f'"{term}"' for term in self._rare_terms(wanted))
        rows = self._db.execute(_SEARCH, (match, limit, offset))
        return [Hit(url, title, _snippet(text, set(wanted))) for url, title, text in rows]

    def may_name(self, words: Sequence[str]) -> bool:
        """False if no document has a name's words close together, nor in its title."""
        if not (wanted := [f'"{term}"' for word in words for term in terms(word)]):
            return True
        together = f"NEAR({' '.join(wanted[:_NAME_TERMS])}, {len(wanted) + _WORDS_INSIDE_A_NAME})"
        match = f"{together} OR title: ({' '.join(wanted)})"
        return bool(self._db.execute("select 1 from word where word match ? limit 1", (match,)).fetchone())

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _rare_terms(self, wanted: list[str]) -> list[str]:
        """The terms worth searching for. BM25 gives no weight to one that most pieces hold, and it is slow to rank."""
        (pieces,) = self._db.execute("select coalesce(max(id), 0) from piece").fetchone()
        count = "select count(*) from word where word match ?"
        counts = {
            term: self._common_term_counts.get(term) or self._db.execute(count, (f'"{term}"',)).fetchone()[0]
            for term in wanted
        }
        self._common_term_counts |= {term: found for term, found in counts.items() if found > _MANY_PIECES}
        return [term for term in wanted if 0 < counts[term] <= max(_MANY_PIECES, pieces // 2)] or wanted

    def _replace(self, name: str, *values: str | None) -> int | None:
        self._delete(name)
        return self._db.execute("insert into document values (null, ?, ?, ?, ?, ?)", (name, *values)).lastrowid

    def _delete(self, name: str) -> None:
        self._common_term_counts.clear()
        for (document_id,) in self._db.execute("delete from document where name = ? returning id", (name,)).fetchall():
            self._db.execute(
                "delete from word where rowid in (select id from piece where document = ?)", (document_id,)
            )
            self._db.execute("delete from piece where document = ?", (document_id,))


def _pieces(text: str) -> Iterator[str]:
    """Cut a text into pieces to index, at the end of a line, a sentence or a word where one is near."""
    start = 0
    while start + _PIECE_SIZE < len(text):
        breaks = (text.rfind(mark, start + _PIECE_SIZE // 2, start + _PIECE_SIZE) for mark in ("\n", "。", " "))
        end = next((at + 1 for at in breaks if at > 0), start + _PIECE_SIZE)
        yield text[start:end]
        start = end
    yield text[start:]


def _overlap(piece: str) -> str:
    """The start of a piece, up to the end of a word, to index with the piece before it."""
    end = piece.find(" ", _OVERLAP, 2 * _OVERLAP)
    return piece[: max(end, _OVERLAP)]


def _snippet(text: str, wanted: set[str]) -> str:
    """A short extract of the text, starting at the line that has most of the wanted words."""
    lines = text.splitlines() or [""]
    best = max(range(len(lines)), key=lambda at: len(wanted.intersection(terms(lines[at]))))
    return " ".join(" ".join(lines[best:]).split())[:_SNIPPET_SIZE]


class FileSearch:
    """Searches the text of the user's folders and files, through an index on disk that follows their changes."""

    name = "files"

    def __init__(
        self, settings: Settings, sources: SourceConfig, warn: Callable[[str], None], remember: RememberPage
    ) -> None:
        """Set up the search. The index is built on first use.

        `remember` is called on the loop with each file that was parsed for the index, since it may be opened next.
        """
        self._remember = remember
        self._sources = sources
        self._warn = warn
        self._home = settings.home
        # Another release may split words differently, so it has its own index.
        roots = repr([PRODUCT, INDEX_VERSION, *sorted(map(str, (*sources.folders, *sources.files)))])
        self._path = cache_folder(settings) / f"index-{hashlib.sha256(roots.encode()).hexdigest()[:16]}.sqlite"
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="searchos-index")
        self._index = FullTextIndex(self._path)
        self._next_scan = 0.0
        self._readable_count = 0
        self.unread: list[str] | None = None  # why each document could not be read, once that is known

    async def search(self, query: Query) -> list[Hit]:
        return await self._query_index(partial(self._index.search, query.text, query.limit, query.offset))

    async def may_name(self, words: Sequence[str]) -> bool:
        """False if no file has a name with these words."""
        return await self._query_index(partial(self._index.may_name, words))

    async def _query_index(self, lookup: Callable[[], T]) -> T:
        """Bring the index up to date and run a look-up in it, both on the index's own thread."""
        abandoned = threading.Event()
        loop = asyncio.get_running_loop()

        def remember(url: str, page: Page) -> None:
            loop.call_soon_threadsafe(self._remember, url, page)

        try:
            return await loop.run_in_executor(self._thread, self._update_and_query, lookup, abandoned, remember)
        except (sqlite3.Error, OSError) as error:
            raise WebError(f"The index at {self._path} cannot be used ({error}). {CACHE_ADVICE}") from None
        finally:
            abandoned.set()

    async def aclose(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._thread, self._close)

    def _update_and_query(self, lookup: Callable[[], T], abandoned: threading.Event, remember: RememberPage) -> T:
        while time.monotonic() >= self._next_scan and not abandoned.is_set():
            make_in_workspace(self._path.parent)
            with suppress(Timeout), FileLock(f"{self._path}.lock", timeout=0.5):  # another process may be at it
                self._update(abandoned, remember)
                break
        if not self._readable_count:
            roots = ", ".join(map(str, (*self._sources.folders, *self._sources.files)))
            kinds = f"The kinds that can be read are {', '.join(sorted(SUFFIXES))}."
            cause = next(iter(self._index.faults()), kinds)
            raise WebError(f"There is no readable document in {roots}. {cause}", "bad_request")
        return lookup()

    def _update(self, abandoned: threading.Event, remember: RememberPage) -> None:
        """Index the files that are new or changed, and drop those that are gone. It stops early if `abandoned`."""
        index = self._index
        began = time.monotonic()
        listing = list_documents(self._sources, self._home)
        known = index.stamps()
        found = {document.url: document.stamp for document in listing.documents}
        pause = (time.monotonic() - began) / _SCAN_SHARE
        for url in known.keys() - found.keys():
            index.remove(url)
        for url, version in found.items():
            if abandoned.is_set():
                return
            if known.get(url) != version:
                try:
                    page = read_file(url)
                    remember(url, page)
                    index.add(url, version, page.document)
                except UnreadablePage as error:
                    index.add_fault(url, version, str(error).encode(errors="replace").decode())
        faults = index.faults()
        self.unread = [*faults, *listing.unread]
        for fault in (*listing.warnings, *faults[:_FAULTS_SHOWN]):
            self._warn(fault)
        if len(faults) > _FAULTS_SHOWN:
            self._warn(f"{len(faults) - _FAULTS_SHOWN} more files could not be read.")
        self._readable_count = len(found) - len(faults)
        self._next_scan = time.monotonic() + pause

    def _close(self) -> None:
        self._index.close()
        self._next_scan = 0.0


class UrlSearch:
    """Searches the text of the pages whose URLs the user gave, which it fetches and indexes on first use."""

    name = "urls"

    def __init__(self, urls: tuple[str, ...], open_page: Callable[[str], Awaitable[Page]], warn: Callable[[str], None]):
        self._urls = urls
        self._unread = dict.fromkeys(urls)
        self._open = open_page
        self._warn = warn
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="searchos-index")
        self._index = FullTextIndex()
        self._in_flight: SingleFlight[CouldNotLook | None] = SingleFlight()

    async def search(self, query: Query) -> list[Hit]:
        outcomes = await asyncio.gather(*(self._in_flight.run(url, partial(self._add, url)) for url in self._unread))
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

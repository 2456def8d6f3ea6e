"""A full-text index of documents, in pieces, so that one row of a long file can be found."""

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from urllib.parse import unquote

from searchos_nb.pages import Document
from searchos_nb.text import spaced_terms, terms
from searchos_nb.web.cache import connect
from searchos_nb.web.results import Hit

LAYOUT = 2  # raise it when an index that was made before would answer otherwise

_PIECE = 1000  # characters
_OVERLAP = 60  # characters of the next piece that are indexed with each, so that no name is cut in two
_NAME_TERMS = 3  # as many as surely fit in that overlap
_ASIDE = 3  # words that may stand inside a name, as in "Acme (North America) Holdings"
_SNIPPET = 300
_MAX_TERMS = 32
_MANY_PIECES = 200  # pieces; fewer are quick to rank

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


class FullTextIndex:
    """For one thread at a time. Without a path it lives in memory."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._spread: dict[str, int] = {}  # how many pieces hold each common word

    @property
    def _db(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = connect(self._path, _SCHEMA)
            self._connection.isolation_level = "IMMEDIATE"
        return self._connection

    def stamps(self) -> dict[str, str]:
        return dict(self._db.execute("select name, stamp from document"))

    def faults(self) -> list[str]:
        return [fault for (fault,) in self._db.execute("select fault from document where fault is not null")]

    def add(self, name: str, stamp: str, document: Document) -> None:
        file_name = unquote(document.url.rstrip("/").rpartition("/")[2])
        title = spaced_terms(f"{document.title} {file_name.rpartition('.')[0] or file_name}")
        with self._db:
            owner = self._replace(name, stamp, document.url, document.title or file_name, None)
            for text, following in pairwise(chain(_pieces(document.text), [""])):
                piece = self._db.execute("insert into piece values (null, ?, ?)", (owner, text)).lastrowid
                words = spaced_terms(text + _opening(following))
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
        rows = self._db.execute(_SEARCH, (" OR ".join(f'"{term}"' for term in self._rare_terms(wanted)), limit, offset))
        return [Hit(url, title, _snippet(text, set(wanted))) for url, title, text in rows]

    def may_name(self, words: Sequence[str]) -> bool:
        """False if no document has a name's words close together, nor in its title."""
        if not (wanted := [f'"{term}"' for word in words for term in terms(word)]):
            return True
        together = f"NEAR({' '.join(wanted[:_NAME_TERMS])}, {len(wanted) + _ASIDE})"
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
        spread = {
            term: self._spread.get(term) or self._db.execute(count, (f'"{term}"',)).fetchone()[0] for term in wanted
        }
        self._spread |= {term: found for term, found in spread.items() if found > _MANY_PIECES}
        return [term for term in wanted if 0 < spread[term] <= max(_MANY_PIECES, pieces // 2)] or wanted

    def _replace(self, name: str, *values: str | None) -> int | None:
        self._delete(name)
        return self._db.execute("insert into document values (null, ?, ?, ?, ?, ?)", (name, *values)).lastrowid

    def _delete(self, name: str) -> None:
        self._spread.clear()
        for (owner,) in self._db.execute("delete from document where name = ? returning id", (name,)).fetchall():
            self._db.execute("delete from word where rowid in (select id from piece where document = ?)", (owner,))
            self._db.execute("delete from piece where document = ?", (owner,))


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while start + _PIECE < len(text):
        breaks = (text.rfind(mark, start + _PIECE // 2, start + _PIECE) for mark in ("\n", "。", " "))
        end = next((at + 1 for at in breaks if at > 0), start + _PIECE)
        yield text[start:end]
        start = end
    yield text[start:]


def _opening(piece: str) -> str:
    """The start of a piece, up to the end of a word."""
    end = piece.find(" ", _OVERLAP, 2 * _OVERLAP)
    return piece[: max(end, _OVERLAP)]


def _snippet(text: str, wanted: set[str]) -> str:
    """From the line that has most of the words."""
    lines = text.splitlines() or [""]
    best = max(range(len(lines)), key=lambda at: len(wanted.intersection(terms(lines[at]))))
    return " ".join(" ".join(lines[best:]).split())[:_SNIPPET]

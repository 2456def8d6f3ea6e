"""A session's stored pages, parsed again to show them or to read more from them."""

import asyncio
from collections import Counter, OrderedDict
from heapq import nlargest
from pathlib import Path
from typing import TYPE_CHECKING

from searchos_nb import pages
from searchos_nb.errors import BadInput, UnreadablePage
from searchos_nb.pages import Document
from searchos_nb.session import background
from searchos_nb.state import Row, Source, State, Store

if TYPE_CHECKING:
    from searchos_nb.session.session import Session

DOCUMENTS_KEPT = 16

_parsed: OrderedDict[tuple[Path, str], background.Work[Document | None]] = OrderedDict()

PAGES_FOR_LABELS = 12


class StoredPage:
    """One page of a session: its source, its text, its bytes and, on request, its parsed document."""

    def __init__(self, session: "Session", source: str) -> None:
        with session.read() as state:
            if source not in state.coverage.sources:
                raise BadInput("That page is not stored in this session.")
            self.source = state.coverage.sources[source]
        self._store = session._with_open_file()._runner.store
        self.text = self._store.text(source)

    @property
    def body(self) -> bytes:
        return self._store.blob("body", self.source.id) or b""

    def document(self) -> background.Work[Document | None]:
        """Parse the page in the background, since a long one takes a while.

        The result is None if today's parser no longer gives the text that was stored.
        """
        key = self._store.path, self.source.id
        parsing = _parsed.pop(key, None) or background.submit(
            asyncio.to_thread(_parse, self.source, self.body, self.text)
        )
        _parsed[key] = parsing
        if len(_parsed) > DOCUMENTS_KEPT:
            _parsed.popitem(last=False)
        return parsing


def _parse(source: Source, body: bytes, text: str) -> Document | None:
    try:
        document = pages.parse(body, source.url, source.content_type)
    except UnreadablePage:
        return None
    return document if document.text == text else None


def current_pages(state: State) -> dict[str, Source]:
    """Return the latest copy of each stored page that is not blocked, by its address."""
    coverage = state.coverage
    current = (source for source in coverage.sources.values() if source.id not in coverage.replaced)
    return {source.url: source for source in current if not coverage.is_blocked(source.host)}


def pages_of(state: State, row: Row, column: str, current: dict[str, Source]) -> list[Source]:
    """Return the `current` pages that were read for a row, with those for this column first."""
    coverage = state.coverage
    urls: list[str | None] = []
    for name in (column, *row.cells):
        urls += (coverage.sources[finding.source].url for finding in coverage.all_findings(row, name))
        urls += (step for look in row.cell(name).looks for step in look.tried)
        urls.append(row.url)
    return [current[url] for url in dict.fromkeys(urls) if url in current]


def likely_labels(store: Store, column: str) -> list[str]:
    """Return the labels on the most cited pages that might stand for a column."""
    from searchos_nb import keyless  # it is slow to import, and a session with a model may never need it

    with store.lock:
        spec = store.state.plan.columns[column]
        coverage = store.state.coverage
        cited = Counter(finding.source for finding in coverage.findings.values())
        current = (source for source in coverage.sources.values() if source.id not in coverage.replaced)
        sources = nlargest(PAGES_FOR_LABELS, current, key=lambda source: cited[source.id])
        bodies = [store.blob("body", source.id) or b"" for source in sources]
    return keyless.likely_labels(
        [pages.parse(b, s.url, s.content_type) for b, s in zip(bodies, sources, strict=True)], spec
    )

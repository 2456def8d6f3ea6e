"""Pages with their record in the log, and a cache of those that were parsed lately."""

import asyncio
import hashlib
from bisect import bisect_right
from collections import OrderedDict
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

from searchos_nb.errors import StorageError
from searchos_nb.extract.views import PageView
from searchos_nb.pages import Document, Passage
from searchos_nb.state import Source, Store
from searchos_nb.state.log import Compressed
from searchos_nb.web import Download, Page, host_of, site_authority

if TYPE_CHECKING:
    from tldextract import TLDExtract

PAGES_IN_MEMORY = 128
LARGE_PAGE = 1_000_000  # characters of text and bytes, together
LARGE_PAGES_WAITING = 8


@cache
def _host_splitter() -> "TLDExtract":
    from tldextract import TLDExtract  # it imports requests, which is slow

    # The bundled suffixes, so that nothing is fetched. With the private ones, two github.io sites are two sources.
    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)


def domain_of(host: str) -> str:
    """The registered domain: "wikipedia.org" for "de.wikipedia.org". A host that has none stands for itself."""
    return _host_splitter()(host).top_domain_under_public_suffix or host


@dataclass(frozen=True)
class FetchedPage:
    """A page's raw bytes and parsed document, with the `Source` that describes it in the log."""

    source: Source
    document: Document
    body: bytes

    @classmethod
    def of(cls, page: Page) -> "FetchedPage":
        document = page.document
        host = host_of(page.url)
        source = Source(
            id=hashlib.sha256(f"{page.url} {document.digest}".encode()).hexdigest()[:16],
            url=page.url,
            host=host,
            title=document.title,
            fetched_at=page.fetched_at,
            content_type=page.content_type,
            via=page.via,
            authority=site_authority(page.url),
            published=document.published,
            language=document.language,
            decimal=document.decimal,
            digest=document.digest,
            domain=domain_of(host),
        )
        return cls(source, document, page.body)

    @cached_property
    def view(self) -> PageView:
        """The page as numbered lines to show to a judge. This is slow for a long page, so use it off the loop."""
        return PageView(self.document)

    def section_at(self, offset: int) -> str:
        """The heading that a place in the text stands under."""
        before = bisect_right(self._headings, offset, key=lambda heading: heading.span.start)
        return self._headings[before - 1].text[:120] if before else ""

    @cached_property
    def _headings(self) -> list[Passage]:
        return [passage for passage in self.document.passages if passage.kind == "heading"]


def is_user_document(url: str) -> bool:
    """Whether an address is that of one of the user's own documents."""
    return not url.startswith(("http://", "https://"))


class PageCache:
    """Stores a session's pages, and keeps the recently used ones in memory so that they are not parsed again."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._pages: OrderedDict[str, asyncio.Future[FetchedPage]] = OrderedDict()
        self._compressing: dict[str, asyncio.Future[list[Compressed]]] = {}

    async def prepare(self, page: FetchedPage) -> None:
        """Compress a large page off the loop, so that keeping it does not hold up the agents."""
        name = page.source.id
        parts: list[str | bytes] = [page.document.text, page.body]
        if sum(map(len, parts)) < LARGE_PAGE or name in self._store.state.coverage.sources:
            return
        if name not in self._compressing:
            if len(self._compressing) >= LARGE_PAGES_WAITING:  # not every page that is opened is kept
                del self._compressing[next(iter(self._compressing))]
            self._compressing[name] = asyncio.ensure_future(asyncio.to_thread(list, map(Compressed.of, parts)))
        await asyncio.shield(self._compressing[name])

    def keep(self, page: FetchedPage) -> None:
        """Write a page to the log, so that it can be quoted."""
        work = self._compressing.pop(page.source.id, None)
        self._store.add_page(page.source, page.document.text, page.body, work.result() if work and work.done() else ())
        if page.source.id not in self._pages:
            ready = asyncio.get_running_loop().create_future()
            ready.set_result(page)
            self._hold(page.source.id, ready)

    async def stored(self, source: Source) -> FetchedPage:
        """A page as it was when it was stored."""
        if source.id not in self._pages:
            self._hold(source.id, asyncio.ensure_future(self._parse_again(source)))
        self._pages.move_to_end(source.id)
        return await asyncio.shield(self._pages[source.id])

    def _hold(self, source: str, page: "asyncio.Future[FetchedPage]") -> None:
        self._pages[source] = page
        if len(self._pages) > PAGES_IN_MEMORY:
            self._pages.popitem(last=False)

    async def _parse_again(self, source: Source) -> FetchedPage:
        if (body := self._store.blob("body", source.id)) is None:
            raise StorageError(f"The stored copy of {source.url} is missing from {self._store.path}.")
        stored = Download(source.url, body, source.content_type, source.fetched_at, source.via)
        # A newer parser may give other text, and so another record: old offsets must keep their old text.
        return FetchedPage.of(await asyncio.to_thread(stored.parsed))

"""Where given rows stand in the lists whose pages the user named: on a later page, or behind a link."""

import asyncio
from collections import defaultdict

from searchos_nb.engine import TaskContext
from searchos_nb.engine.listing import MAX_LIST_PAGES
from searchos_nb.errors import CouldNotLook, WebError
from searchos_nb.extract.entities import name_key
from searchos_nb.pages import Document
from searchos_nb.text.patterns import without_aside
from searchos_nb.web import host_of


class NamedLists:
    """An index of the names on those pages. All rows share it, and it reads on only while one of them is missing."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._next_urls: dict[str, str | None] = {}  # by each page that has been tried
        self._faults: dict[str, CouldNotLook] = {}  # by each that could not be read
        self._addresses: defaultdict[str, dict[str, None]] = defaultdict(dict)  # by name, in order

    async def addresses_of(self, context: TaskContext, name: str) -> list[str]:
        """The pages that list a name, and those to which they link it. One that cannot be read is the task's fault."""
        key = _key(name)
        async with self._turn:
            for first in filter(host_of, context.services.web.named_urls):
                await self._read_until(context, first, key)
        return list(self._addresses.get(key, ()))

    async def _read_until(self, context: TaskContext, first: str, key: str) -> None:
        """Follow a list from its first page until it has the name, or ends."""
        url: str | None = first
        seen = set()
        while url and url not in seen and key not in self._addresses:
            seen.add(url)
            if url in self._faults or len(seen) > MAX_LIST_PAGES:
                await context.record_fault(self._faults.get(url) or WebError(f"The list goes on, unread, at {url}."))
                return
            if url not in self._next_urls:
                await self._read(context, url)
            url = self._next_urls[url]

    async def _read(self, context: TaskContext, url: str) -> None:
        faults_before = len(context.faults)
        if page := await context.open(url):
            await asyncio.to_thread(self._index, url, page.document)
        elif context.faults[faults_before:]:
            self._faults[url] = context.faults[-1]
        self._next_urls[url] = page.document.next_url if page and page.document.tables else None  # not an article's

    def _index(self, url: str, page: Document) -> None:
        for cell in (cell for table in page.tables for row in table.rows for cell in row.cells):
            self._addresses[_key(cell.text)][url] = None
        for link in (link for link in page.links if link.span.end > link.span.start):  # a menu's has no place
            self._addresses[_key(link.text)][link.url] = None


def _key(text: str) -> str:
    return name_key(without_aside(text.partition("\n")[0][:200]))

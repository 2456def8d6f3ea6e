"""Where given rows stand in the lists whose pages the user named: on a later page, or behind a link."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterator

from searchos_nb.engine import FetchedPage, TaskContext
from searchos_nb.engine.listing import MAX_LIST_PAGES
from searchos_nb.engine.lookup import read_listing
from searchos_nb.errors import CouldNotLook, WebError
from searchos_nb.extract import Goal
from searchos_nb.extract.entities import name_key
from searchos_nb.keyless.offers import key_places, table_offers
from searchos_nb.pages import Document, Link
from searchos_nb.text import words
from searchos_nb.text.patterns import without_aside
from searchos_nb.web import host_of

_DOWNLOAD = re.compile(r"(?i)\.(?:zip|gz|exe|dmg|mp[34]|jpe?g|png)$")  # not a page about the row


class NamedLists:
    """An index of the names in those lists. They are read to their ends, once, when a row first needs them."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._faults: list[CouldNotLook] | None = None  # None until the lists have been read
        self._pages: defaultdict[str, dict[str, None]] = defaultdict(dict)  # by name, those that have it
        self._links: defaultdict[str, set[str]] = defaultdict(set)  # by name, where it leads
        self._lists: list[list[FetchedPage]] = []  # those of several pages
        self._applied: set[tuple[str, str]] = set()  # each recipe, with the list that it has read whole

    async def pages_with(self, context: TaskContext, name: str) -> list[str]:
        """The pages that list a name. One that could not be read may have it too, and so is the task's fault."""
        async with self._turn:
            if self._faults is None:
                faults_before = len(context.faults)
                for url in filter(host_of, context.services.web.named_urls):
                    await self._read_list(context, url)
                self._faults = context.faults[faults_before:]
            elif self._faults:
                await context.record_fault(self._faults[0])
        return list(self._pages.get(_key(name), ()))

    def link_of(self, name: str) -> str | None:
        """Where the lists link a name. None if they do so to several pages, which may be its namesakes'."""
        links = self._links.get(_key(name), set())
        return min(links) if len(links) == 1 else None

    async def read_by_recipes(self, context: TaskContext) -> None:
        """Read every page by the recipes that have read one of its list, since a later line may differ."""
        for pages in self._lists:
            goal = context.goal()
            for recipe in context.services.sites.recipes(pages[0].source.host, goal):
                if recipe.lists_rows(goal.key) and (use := (recipe.id, pages[0].source.id)) not in self._applied:
                    for page in pages:
                        await read_listing(context, goal, recipe, page)
                    self._applied.add(use)

    async def _read_list(self, context: TaskContext, first: str) -> None:
        """Index a list's pages. An article or a manual has a next page too, but under another title."""
        pages: dict[str, FetchedPage] = {}
        url: str | None = first
        while url and url not in pages and (page := await context.open(url)):
            title = _title_words(page)  # the rows behind "Load more" have none
            if pages and not title and not any(any(table.headers) for table in page.document.tables):
                await context.record_fault(WebError(f"The list goes on at {url} without its headers."))
            is_same_list = not title or title >= _title_words(pages.get(first, page))
            if not (is_same_list and await asyncio.to_thread(self._index, context.goal(), url, page.document)):
                break
            pages[url], url = page, page.document.next_url
            if url and len(pages) >= MAX_LIST_PAGES:
                await context.record_fault(WebError(f"The list goes on at {url}, which was not read."))
                break
        if len(pages) > 1:
            self._lists.append(list(pages.values()))

    def _index(self, goal: Goal, url: str, page: Document) -> bool:
        """Take in a page's names, and say whether it has any."""
        names = list(_names(goal, page))
        for name, links in names:
            key = _key(name)
            self._pages[key][url] = None
            self._links[key].update(link.url for link in links[:1] if not _DOWNLOAD.search(link.url))
        return bool(names)


def _title_words(page: FetchedPage) -> set[str]:
    """The words of the title that a page shows, without the number or the letter that it has in a list."""
    titles = (passage.text for passage in page.document.passages[:1] if passage.kind == "title")
    return {word for word in words("".join(titles)) if word.isalpha() and len(word) > 1}


def _names(goal: Goal, page: Document) -> Iterator[tuple[str, tuple[Link, ...]]]:
    """The cells that may name a row, and the bulleted links. Only the key's own column links a row to its page."""
    for table in page.tables:
        offers = table_offers(page, table, goal.columns.values())
        places = key_places(goal, offers)
        for row in table.rows:
            yield from ((row.cells[n].text, row.cells[n].links if n == places[-1] else ()) for n in places)
    for item in (passage for passage in page.passages if passage.kind == "item" and passage.links):
        if item.links[0].span.start == item.span.start:
            yield item.links[0].text, item.links


def _key(text: str) -> str:
    return name_key(without_aside(text.partition("\n")[0][:200]))

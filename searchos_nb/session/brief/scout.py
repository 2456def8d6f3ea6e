"""A brief's way to the web: it tells of each step, and keeps what went wrong."""

import asyncio
from collections.abc import Callable, Sequence

from searchos_nb.errors import CouldNotLook, WebError
from searchos_nb.web import Hit, Page, Web

PATIENCE = 20.0  # seconds for one page, so that a slow site cannot hold up the whole brief


class WebScout:
    def __init__(self, web: Web, tell: Callable[[str], None], fresh: bool) -> None:
        self._web, self._tell, self._fresh = web, tell, fresh
        self._failures: dict[str, str] = {}  # the first of each engine or page
        self.search_fault = ""

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys([*self._failures.values(), *self._web.warnings]))

    async def search(self, query: str, limit: int) -> Sequence[Hit] | None:
        self._tell(f"Searching for {query}")
        try:
            results = await self._web.search(query, limit=limit, fresh=self._fresh)
        except WebError as error:
            self._failures[query] = f"Could not search for “{query}”. {error}"
            self.search_fault = self.search_fault or str(error)
            return None
        for engine, failure in results.failures.items():
            self._failures.setdefault(engine, f"The engine {engine} failed. {failure}")
        # The engine that failed may be the one that knows.
        return None if results.failures and not results.hits else results.hits

    async def open(self, url: str) -> Page | None:
        try:
            async with asyncio.timeout(None if url.startswith("file:") else PATIENCE):
                page = await self._web.open(url, fresh=self._fresh)
        except TimeoutError:
            self._failures[url] = f"{url} took more than {PATIENCE:.0f} s, so it was not read."
        except CouldNotLook as error:
            self._failures[url] = str(error)
        else:
            self._tell(f"Reading {page.document.title or url}")
            return page
        return None

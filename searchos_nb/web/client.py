"""`Web`: all that a session can reach, behind one object."""

import asyncio
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import httpx

from searchos_nb.errors import BadInput, WebError
from searchos_nb.settings import Settings
from searchos_nb.web.cache import Cache
from searchos_nb.web.given import read_sources
from searchos_nb.web.guard import Guard, is_private
from searchos_nb.web.http import Http
from searchos_nb.web.library import Files, Urls
from searchos_nb.web.opener import Opener
from searchos_nb.web.results import Engine, Health, Page, Results
from searchos_nb.web.routing import INTENTS, route
from searchos_nb.web.searcher import Searcher, Source
from searchos_nb.web.sources import DATA_APIS, Query, Service, catalogue, configured, in_use
from searchos_nb.web.urls import read_host

_MAX_SITES = 5  # more `site:` words than this crowd out the query


class Web:
    """Searches and opens pages within the user's sources and host lists. Use it on one event loop."""

    def __init__(self, settings: Settings) -> None:
        given = read_sources(settings)
        engine_names = in_use(settings, given.services)
        self.names = (*engine_names, *given.apis)
        self.seeds = (*given.urls, *(path.as_uri() for path in given.files))
        self.searchable = bool(engine_names or given.folders)  # whether a search can find more than the seeds

        self._settings = settings
        self._warnings: dict[str, None] = {}
        endpoints = [*settings.endpoints.values(), *(catalogue()[name](settings).endpoint for name in engine_names)]
        self._guard = Guard(settings, given, filter(None, endpoints))
        self._http = Http(settings, self._guard)
        self._cache = Cache(settings, self._warn)
        self._opener = Opener(settings, self._guard, self._http, self._cache, self._warn)
        self._searcher = Searcher(self._guard, self._http, self._cache, self._warn)
        self._services = [catalogue()[name](settings, self._http.call) for name in engine_names]
        self._chosen_by_user = bool(settings.sources or configured(settings))
        self._local: list[Files | Urls] = []
        if given.folders or given.files:
            self._local.append(Files(settings, given, self._warn))
        if given.urls and not engine_names:
            self._local.append(Urls(given.urls, self.open, self._warn))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._opener.aclose()
        await asyncio.gather(self._http.aclose(), self._cache.aclose(), *(source.aclose() for source in self._local))

    @property
    def warnings(self) -> list[str]:
        """Sentences for the user, each given once, oldest first."""
        return list(self._warnings)

    async def search(
        self,
        query: str,
        *,
        page: int = 1,
        limit: int = 10,
        intent: str | None = None,
        language: str | None = None,
        fresh: bool = False,
    ) -> Results:
        """The best pages. Raises WebError if no source could answer, so no hits means that there are none."""
        if intent not in (None, *INTENTS):
            raise BadInput(f"There is no intent {intent!r}. Choose from {', '.join(INTENTS)}.")
        if page < 1 or limit < 1:
            raise BadInput("A search's page and limit must be 1 or more.")
        asked = self._within_allowed(Query.read(query, page, limit, intent, language))
        if not asked.written:
            raise WebError("The query is empty.", "bad_request")
        lanes = route(asked, list(filter(self._is_unblocked, self._services)), self._chosen_by_user)
        results = await self._searcher.search(asked, lanes, self._local, fresh)
        for hit in results.hits:
            await self._opener.keep_copy(hit)
        return results

    async def open(self, url: str, *, fresh: bool = False) -> Page:
        """Raises WebError or UnreadablePage. Only the fault "missing" says that there is no such page."""
        return await self._opener.open(url, fresh)

    async def request(
        self,
        service: str,
        method: str,
        url: str,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        json: Any = None,
        data: Mapping[str, str] | None = None,
    ) -> httpx.Response:
        """Call a service at its public URL, with its key, User-Agent, rate limit and any endpoint override.

        A failure raises WebError, whether the status or the body reports it.
        """
        kind = {**catalogue(), **DATA_APIS}.get(service)
        if kind is None:
            raise BadInput(f"There is no service {service!r}.")
        self._guard.check_page(url)
        return await self._http.call(
            kind(self._settings), method, url, params=params, headers=headers, json=json, data=data
        )

    def permits(self, url: str) -> bool:
        """Whether the host lists and guards let the URL be opened, as far as can be told without the network."""
        return self._guard.permits(url)

    def block(self, hosts: Iterable[str]) -> None:
        """Block exactly these hosts from now on, besides those in the settings."""
        self._guard.blocked = tuple(hosts)

    async def health(self) -> list[Health]:
        """Put one query to each source in use. A paid service charges for it."""
        return list(await asyncio.gather(*map(_probe, (*self._services, *self._local))))

    async def browser_version(self) -> str:
        """Start Chromium as a fetch would. Raises WebError, with the remedy, if it cannot."""
        return (await self._opener.browser.start()).version

    def _within_allowed(self, query: Query) -> Query:
        """Left to themselves, engines would fill the page with hosts that we must then drop."""
        hosts = tuple(read_host(host)[0] for host in self._settings.allow)
        if query.sites or len(hosts) > _MAX_SITES or any(map(is_private, hosts)):
            return query
        return replace(query, sites=hosts) if query.text else query

    def _is_unblocked(self, service: Service) -> bool:
        return not service.covers or not all(self._guard.blocks(f"https://{host}/") for host in service.covers)

    def _warn(self, sentence: str) -> None:
        self._warnings[self._settings.redact(sentence)] = None


def engines(settings: Settings) -> list[Engine]:
    """Every search service and whether these settings use it. Nothing is asked."""
    used = in_use(settings, [source.lower() for source in settings.sources if source.lower() in catalogue()])
    return [
        Engine(name, kind.kind, kind.intents, name in used, kind(settings).needs) for name, kind in catalogue().items()
    ]


async def _probe(source: Source) -> Health:
    began, query = time.monotonic(), Query("water")
    try:
        hits = await (source.search(query) if isinstance(source, Files | Urls) else source.find(query))
        ok, detail = True, f"{len(hits)} results for {query.text!r}"
    except WebError as error:
        ok, detail = False, str(error)
    return Health(source.name, ok, detail, time.monotonic() - began)

"""`Web`: the one object through which a session searches and opens pages."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

from searchos_nb.errors import BadInput, WebError
from searchos_nb.settings import Settings
from searchos_nb.state.events import NoteEnd
from searchos_nb.web.cache import WebCache
from searchos_nb.web.connectors import Api, Query, Service, configured_services, service_catalogue, services_in_use
from searchos_nb.web.guard import AddressGuard
from searchos_nb.web.http import HttpClient
from searchos_nb.web.keyring import Keyring, hide_keys
from searchos_nb.web.local_search import FileSearch, UrlSearch
from searchos_nb.web.page_loader import PageLoader
from searchos_nb.web.results import EngineInfo, Hit, Page, Results, SourceHealth
from searchos_nb.web.search import PayForSearch, Searchable, Searcher, choose_services, count_paid_searches
from searchos_nb.web.source_config import read_sources
from searchos_nb.web.urls import host_of, is_private_host, parse_host

_MAX_SITES = 5  # more `site:` words than this crowd out the query


class Web:
    """Searches and opens pages within the user's sources and host lists. Use it on one event loop.

    The URLs that it gives out have stand-ins for their keys, and `open` takes them so.
    """

    def __init__(self, settings: Settings, *, pay: PayForSearch | None = None, cached_since: float = 0) -> None:
        """Set up the sources in the settings.

        `pay` is called before each paid query, and may refuse it. What was cached before the time `cached_since` is not
        used.
        """
        self._settings = settings
        self._warnings: dict[str, NoteEnd | None] = {}
        warn_of_outage = partial(self._warn, until="resumed")
        warn_of_file = partial(self._warn, until="files_read")

        sources = read_sources(settings)
        service_names = services_in_use(settings, sources.services)
        service_types = [service_catalogue()[name] for name in service_names]
        self._keyring = Keyring(settings)
        urls = tuple(map(self._keyring.keep, sources.urls))
        self.service_names = (*service_names, *sources.apis)  # of the outside services in use
        self.named_urls = (*urls, *(path.as_uri() for path in sources.files))  # the pages and files that the user named
        self.searchable = bool(service_names or sources.folders)  # whether a search can find more than `named_urls`

        endpoints = [*settings.endpoints.values(), *(service(settings).endpoint for service in service_types)]
        self._guard = AddressGuard(settings, sources, filter(None, endpoints))
        self._http = HttpClient(settings, self._guard, self._keyring, warn_of_outage)
        self._cache = WebCache(settings, self._warn, cached_since)
        self._loader = PageLoader(settings, self._guard, self._http, self._cache, self._warn)

        pay = pay or count_paid_searches(settings)
        self._searcher = Searcher(self._guard, self._keyring, self._http, self._cache, warn_of_outage, pay)
        self._services = [service(settings, self._http) for service in service_types]
        self._chosen_by_user = bool(settings.sources or configured_services(settings))
        has_files = sources.folders or sources.files
        self._files = FileSearch(settings, sources, warn_of_file, self._loader.remember) if has_files else None
        self._local: list[FileSearch | UrlSearch] = [self._files] if self._files else []
        if urls and not service_names:
            self._local.append(UrlSearch(urls, self.open, warn_of_outage))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._loader.aclose()
        await asyncio.gather(self._http.aclose(), self._cache.aclose(), *(source.aclose() for source in self._local))

    @property
    def warnings(self) -> list[str]:
        """What has gone wrong so far, as sentences for the user. Each is given once, the oldest first."""
        return list(self._warnings)

    def warning_ends_with(self, warning: str) -> NoteEnd | None:
        """The event after which one of the warnings no longer holds, if there is one."""
        return self._warnings[warning]

    @property
    def unread_files(self) -> list[str] | None:
        """A sentence on each of the user's documents that could not be read. None until they have been searched."""
        return self._files.unread if self._files else None

    async def search_files(self, query: str) -> list[Hit]:
        """Search only the user's own documents. No service is asked."""
        return await self._files.search(Query.parse(query, page=1, limit=10, language=None)) if self._files else []

    async def files_may_name(self, words: Sequence[str]) -> bool:
        """False if none of the user's own documents has a name with these words."""
        return await self._files.may_name(words) if self._files else False

    async def search(
        self,
        query: str,
        *,
        page: int = 1,
        limit: int = 10,
        language: str | None = None,
        fresh: bool = False,
    ) -> Results:
        """Search the sources, and give the best pages.

        Raises WebError if no source could answer, so a result without hits means that there are none.
        """
        if page < 1 or limit < 1:
            raise BadInput("A search's page and limit must be 1 or more.")
        parsed = self._restrict_to_allowed_hosts(Query.parse(hide_keys(query), page, limit, language))
        if not parsed.written:
            raise WebError("The query is empty.", "bad_request")
        allowed = self._allowed_hosts
        if allowed and all(map(is_private_host, allowed)) and not (self._chosen_by_user or self._settings.endpoints):
            raise WebError("Only private hosts are allowed, so no public engine is asked. Name `sources`.", "refused")
        groups = choose_services(parsed, list(filter(self._is_unblocked, self._services)), self._chosen_by_user)
        results = await self._searcher.search(parsed, groups, self._local, fresh)
        for hit in results.hits:
            await self._loader.keep_search_text(hit)
        return results

    async def open(self, url: str, *, fresh: bool = False) -> Page:
        """Fetch and parse a page, or take it from the cache unless `fresh`.

        Raises WebError or UnreadablePage. Only the fault "missing" says that there is no such page.
        """
        return await self._loader.open(self._keyring.hide(url) if host_of(url.strip()) else url, fresh)

    def connector(self, kind: type[Api]) -> Api:
        """Make a connector to use as a skill. Its requests have the service's key, rate limit and endpoint."""
        return kind(self._settings, self._http, self)

    def check_page(self, url: str) -> None:
        """Raise WebError, with the reason, unless this is a web page that the host lists and guards permit."""
        self._guard.check_page(url)

    def permits(self, url: str) -> bool:
        """Whether the host lists and guards let the URL be opened, as far as can be told without the network."""
        return self._guard.permits(url)

    def block(self, hosts: Iterable[str]) -> None:
        """Block exactly these hosts from now on, besides those in the settings."""
        self._guard.blocked = tuple(hosts)

    async def health(self) -> list[SourceHealth]:
        """Put one query to each source in use. A paid service charges for it."""
        return list(await asyncio.gather(*map(_probe, (*self._services, *self._local))))

    async def browser_version(self) -> str:
        """Start Chromium as a fetch would. Raises WebError, with the remedy, if it cannot."""
        return (await self._loader.browser.start()).version

    @property
    def _allowed_hosts(self) -> tuple[str, ...]:
        return tuple(parse_host(host)[0] for host in self._settings.allow)

    def _restrict_to_allowed_hosts(self, query: Query) -> Query:
        """Restrict a query to the allowed hosts, or engines would fill the page with hits that must be dropped."""
        hosts = self._allowed_hosts
        if query.sites or len(hosts) > _MAX_SITES or any(map(is_private_host, hosts)):
            return query
        return replace(query, sites=hosts) if query.text else query

    def _is_unblocked(self, service: Service) -> bool:
        """False for a service that searches only sites which are blocked."""
        sites = service.searched_sites
        return not sites or not all(self._guard.is_blocked(f"https://{site}/") for site in sites)

    def _warn(self, sentence: str, until: NoteEnd | None = None) -> None:
        self._warnings[self._settings.redact(sentence)] = until


def list_engines(settings: Settings) -> list[EngineInfo]:
    """Every search service and whether these settings use it. Nothing is asked."""
    named = [source.lower() for source in settings.sources if source.lower() in service_catalogue()]
    used = services_in_use(settings, named)
    return [
        EngineInfo(name, kind.kind, kind.intents, name in used, kind(settings).needs)
        for name, kind in service_catalogue().items()
    ]


async def _probe(source: Searchable) -> SourceHealth:
    """Put a test query to a source, and time it."""
    query = Query("water")
    began = time.monotonic()
    try:
        hits = await (source.checked_search(query) if isinstance(source, Service) else source.search(query))
    except WebError as error:
        return SourceHealth(source.name, False, str(error), time.monotonic() - began)
    return SourceHealth(source.name, True, f"{len(hits)} results for {query.text!r}", time.monotonic() - began)

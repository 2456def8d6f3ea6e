"""One connector for each outside service, and which of them a session uses."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import entry_points

from searchos_nb.errors import BadInput
from searchos_nb.settings import Settings
from searchos_nb.web.connectors.api import Api
from searchos_nb.web.connectors.arxiv import Arxiv
from searchos_nb.web.connectors.brave import Brave
from searchos_nb.web.connectors.crossref import Crossref
from searchos_nb.web.connectors.ddgs import Ddgs
from searchos_nb.web.connectors.edgar import Edgar
from searchos_nb.web.connectors.exa import Exa
from searchos_nb.web.connectors.github import GitHub
from searchos_nb.web.connectors.hackernews import HackerNews
from searchos_nb.web.connectors.openalex import OpenAlex
from searchos_nb.web.connectors.pubmed import PubMed
from searchos_nb.web.connectors.query import Query
from searchos_nb.web.connectors.ragflow import RAGFlow
from searchos_nb.web.connectors.result_pages import CHINESE_PAGES, OTHER_PAGES
from searchos_nb.web.connectors.searxng import SearXNG
from searchos_nb.web.connectors.serper import Serper
from searchos_nb.web.connectors.service import ACCEPT_PAGES, PRODUCT, Service
from searchos_nb.web.connectors.sitemap import Sitemap
from searchos_nb.web.connectors.stackexchange import StackExchange
from searchos_nb.web.connectors.tavily import Tavily
from searchos_nb.web.connectors.wayback import Wayback
from searchos_nb.web.connectors.wikimedia import Wikidata, Wikipedia
from searchos_nb.web.connectors.worldbank import WorldBank
from searchos_nb.web.urls import on_host

__all__ = [
    "ACCEPT_PAGES",
    "APIS_BY_SKILL",
    "DATA_APIS",
    "PRODUCT",
    "Api",
    "Query",
    "Service",
    "configured_services",
    "publisher_of",
    "service_catalogue",
    "services_in_use",
]

ENTRY_POINTS = "searchos.sources"

_SET_UP_BY_USERS: tuple[type[Service], ...] = (Serper, Tavily, Brave, Exa, SearXNG, RAGFlow)
_OPEN_APIS: tuple[type[Api], ...] = (
    Wikipedia,
    Wikidata,
    Arxiv,
    Crossref,
    OpenAlex,
    PubMed,
    GitHub,
    StackExchange,
    HackerNews,
)
_ASKED_BY_DEFAULT: tuple[type[Service], ...] = (Tavily, Ddgs, *CHINESE_PAGES, *_OPEN_APIS)
_BUILT_IN: tuple[type[Service], ...] = (*_SET_UP_BY_USERS, *_OPEN_APIS, Ddgs, *OTHER_PAGES, *CHINESE_PAGES)

# Named in `sources` like the others, but never searched.
DATA_APIS: dict[str, type[Api]] = {kind.name: kind for kind in (Edgar, Wayback, WorldBank)}
_SKILLS: tuple[type[Api], ...] = (*_OPEN_APIS, *DATA_APIS.values(), Sitemap)
APIS_BY_SKILL = {kind.skill: kind for kind in _SKILLS}


@cache
def service_catalogue() -> dict[str, type[Service]]:
    """Every search service by name: the built-in ones, and those that installed packages register."""
    kinds = {kind.name: kind for kind in _BUILT_IN}
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            kind = entry.load()
            if not issubclass(kind, Service):
                raise TypeError("it is not a Service")
            kinds.setdefault(kind.name, kind)
        except Exception as error:
            raise BadInput(f"The source {entry.value} cannot be loaded ({error}). Fix or uninstall it.") from error
    return kinds


def configured_services(settings: Settings) -> tuple[str, ...]:
    """The services that the user has set up with a key or a server."""
    services = [kind(settings) for kind in _SET_UP_BY_USERS]
    return tuple(
        service.name for service in services if service.key or (service.kind == "endpoint" and service.endpoint)
    )


def services_in_use(settings: Settings, named: Sequence[str]) -> tuple[str, ...]:
    """The services to search: those `named` in the sources, else those that are set up, else the keyless ones."""
    if settings.sources:
        return tuple(named)
    return configured_services(settings) or tuple(kind.name for kind in _ASKED_BY_DEFAULT)


def publisher_of(url: str, settings: Settings) -> Service | None:
    """The service on whose site this page is, if it wants the user's contact in requests for its pages too."""
    asking = (kind for kind in (Wikipedia, Wikidata, Edgar) if any(on_host(url, host) for host in kind.hosts))
    return next((kind(settings) for kind in asking), None)

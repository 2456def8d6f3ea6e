"""The search services, and which of them a session uses."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import entry_points

from searchos_nb.errors import BadInput
from searchos_nb.settings import Settings
from searchos_nb.web.sources.arxiv import Arxiv
from searchos_nb.web.sources.brave import Brave
from searchos_nb.web.sources.crossref import Crossref
from searchos_nb.web.sources.data_apis import Edgar, Wayback, WorldBank
from searchos_nb.web.sources.exa import Exa
from searchos_nb.web.sources.github import GitHub
from searchos_nb.web.sources.hackernews import HackerNews
from searchos_nb.web.sources.openalex import OpenAlex
from searchos_nb.web.sources.pubmed import PubMed
from searchos_nb.web.sources.query import Query
from searchos_nb.web.sources.ragflow import RAGFlow
from searchos_nb.web.sources.result_pages import RESULT_PAGES
from searchos_nb.web.sources.searxng import SearXNG
from searchos_nb.web.sources.serper import Serper
from searchos_nb.web.sources.service import PRODUCT, Service
from searchos_nb.web.sources.stackexchange import StackExchange
from searchos_nb.web.sources.tavily import Tavily
from searchos_nb.web.sources.wikimedia import Wikidata, Wikipedia
from searchos_nb.web.urls import on_host

__all__ = ["DATA_APIS", "PRODUCT", "Query", "Service", "catalogue", "configured", "in_use", "page_headers"]

ENTRY_POINTS = "searchos.sources"

_OWN: tuple[type[Service], ...] = (Serper, Tavily, Brave, Exa, SearXNG, RAGFlow)
_OPEN: tuple[type[Service], ...] = (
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
_KEYLESS: tuple[type[Service], ...] = (Tavily, *RESULT_PAGES, *_OPEN)

# Called by access skills, never searched.
DATA_APIS: dict[str, type[Service]] = {kind.name: kind for kind in (Edgar, Wayback, WorldBank)}


@cache
def catalogue() -> dict[str, type[Service]]:
    """Ours and those of installed packages, by name."""
    kinds = {kind.name: kind for kind in (*_OWN, *_OPEN, *RESULT_PAGES)}
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            kind = entry.load()
            if not issubclass(kind, Service):
                raise TypeError("it is not a Service")
            kinds.setdefault(kind.name, kind)
        except Exception as error:
            raise BadInput(f"The source {entry.value} cannot be loaded ({error}). Fix or uninstall it.") from error
    return kinds


def configured(settings: Settings) -> tuple[str, ...]:
    """The services that the user has set up with a key or a server."""
    services = [kind(settings) for kind in _OWN]
    return tuple(one.name for one in services if one.key or (one.kind == "endpoint" and one.endpoint))


def in_use(settings: Settings, named: Sequence[str]) -> tuple[str, ...]:
    if settings.sources:
        return tuple(named)
    return configured(settings) or tuple(kind.name for kind in _KEYLESS)


def page_headers(settings: Settings, url: str) -> dict[str, str]:
    """Wikimedia and the SEC ask who is calling for their pages too."""
    asking = (kind for kind in (Wikipedia, Wikidata, Edgar) if any(on_host(url, host) for host in kind.hosts))
    return next((kind(settings).user_agent for kind in asking), {})

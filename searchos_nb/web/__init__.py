"""Search and fetching, with their guards. `Web` is the way in."""

from searchos_nb.web.cache import clear_cache
from searchos_nb.web.client import Web, engines
from searchos_nb.web.exported import note_export
from searchos_nb.web.given import check_sources, read_sources
from searchos_nb.web.pace import Pace
from searchos_nb.web.results import SEARCH_TEXT, Download, Engine, Health, Hit, Page, Results
from searchos_nb.web.sources import Query, Service, configured
from searchos_nb.web.urls import authority, canonical, host_of, on_host

__all__ = [
    "SEARCH_TEXT",
    "Download",
    "Engine",
    "Health",
    "Hit",
    "Pace",
    "Page",
    "Query",
    "Results",
    "Service",
    "Web",
    "authority",
    "canonical",
    "check_sources",
    "clear_cache",
    "configured",
    "engines",
    "host_of",
    "note_export",
    "on_host",
    "read_sources",
]

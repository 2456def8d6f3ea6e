"""Searching and fetching, within the user's sources and host lists. `Web`, in `client`, is the way in."""

from typing import TYPE_CHECKING

from searchos_nb.lazy import export_lazily

if TYPE_CHECKING:
    from searchos_nb.web.cache import clear_cache
    from searchos_nb.web.client import Web, engines
    from searchos_nb.web.connectors import Query, Service, configured
    from searchos_nb.web.folders import is_export, note_export
    from searchos_nb.web.guard import CERTIFICATE_ADVICE, proxy_for
    from searchos_nb.web.keyring import Keyring, hide_keys
    from searchos_nb.web.ratelimit import Pace
    from searchos_nb.web.results import SEARCH_TEXT, Download, EngineInfo, Hit, Page, Results, SourceHealth
    from searchos_nb.web.source_config import check_sources, is_public_service, read_sources
    from searchos_nb.web.urls import authority, canonical, host_of, on_host

__all__ = [
    "CERTIFICATE_ADVICE",
    "SEARCH_TEXT",
    "Download",
    "EngineInfo",
    "Hit",
    "Keyring",
    "Pace",
    "Page",
    "Query",
    "Results",
    "Service",
    "SourceHealth",
    "Web",
    "authority",
    "canonical",
    "check_sources",
    "clear_cache",
    "configured",
    "engines",
    "hide_keys",
    "host_of",
    "is_export",
    "is_public_service",
    "note_export",
    "on_host",
    "proxy_for",
    "read_sources",
]

export_lazily(__name__)

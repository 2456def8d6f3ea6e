"""Searching and fetching, within the user's sources and host lists. `Web`, in `client`, is the way in."""

from typing import TYPE_CHECKING

from searchos_nb.lazy import export_lazily

if TYPE_CHECKING:
    from searchos_nb.web.cache import clear_cache
    from searchos_nb.web.client import Web, list_engines
    from searchos_nb.web.connectors import Query, Service, configured_services
    from searchos_nb.web.folders import is_export, note_export
    from searchos_nb.web.keyring import Keyring, hide_keys
    from searchos_nb.web.ratelimit import Pace
    from searchos_nb.web.results import SEARCH_TEXT, Download, EngineInfo, Hit, Page, Results, SourceHealth
    from searchos_nb.web.source_config import check_sources, is_public_service, read_sources
    from searchos_nb.web.transport import CERTIFICATE_ADVICE, proxy_for
    from searchos_nb.web.urls import canonical_url, host_of, on_host, site_authority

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
    "canonical_url",
    "check_sources",
    "clear_cache",
    "configured_services",
    "hide_keys",
    "host_of",
    "is_export",
    "is_public_service",
    "list_engines",
    "note_export",
    "on_host",
    "proxy_for",
    "read_sources",
    "site_authority",
]

export_lazily(__name__)

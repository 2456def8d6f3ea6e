"""General search with no key, through the ddgs library, whose makers follow the engines' changes.

The library has an HTTP client of its own that passes for a browser. It is given queries only, and never fetches a page.
"""

import asyncio
import os
from functools import partial

from searchos_nb import web
from searchos_nb.errors import BadInput, WebError
from searchos_nb.settings import Settings
from searchos_nb.web.connectors.query import Query, is_off_topic, without_bangs
from searchos_nb.web.connectors.service import Service, ServiceClient
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit
from searchos_nb.web.urls import host_of

_TIMEOUT = 10  # seconds
_ENCYCLOPAEDIAS = ("wikipedia", "grokipedia")  # the library counts them among its general engines
_REGIONS = {"zh": "cn-zh", "ja": "jp-jp", "ko": "kr-kr", "ru": "ru-ru", "de": "de-de", "fr": "fr-fr", "es": "es-es"}


class Ddgs(Service):
    """Searches the web with no key, by trying the ddgs library's engines in turn."""

    name = "ddgs"
    kind = "result page"
    intents = ("general", "news", "finance", "advanced")
    is_general = True
    attempts = 1  # the next engine is the better second try
    pace = Pace(2, 3, at_once=2)

    def __init__(self, settings: Settings, client: ServiceClient | None = None) -> None:
        super().__init__(settings, client)
        if self.endpoint:  # ignoring it would send the queries to the public engines
            raise BadInput("ddgs chooses its own addresses, so it takes no endpoint. Set HTTPS_PROXY to redirect it.")
        self._last_to_answer = ""

    async def search(self, query: Query) -> list[Hit]:
        """The results of the first engine that has any. The library cannot tell no results from a challenge."""
        engines = await asyncio.to_thread(_general_engines)
        errors = []
        for name in sorted(engines, key=lambda name: name != self._last_to_answer):
            try:
                hits = await self.client.call_library(
                    self, engines[name], partial(_search_engine, name, engines[name], query)
                )
            except WebError as error:
                errors.append(error)
            else:
                self._last_to_answer = name
                return hits
        causes = " ".join(map(str, errors)) or "It has no engine for this query. Upgrade ddgs."
        faults = {error.fault for error in errors}
        message = self.settings.redact(f"ddgs got no results. {causes}")
        raise WebError(message, faults.pop() if len(faults) == 1 else "bad_reply")


def _general_engines() -> dict[str, str]:
    """The address of each engine that the installed release has turned on."""
    from ddgs.engines import ENGINES

    return {name: engine.search_url for name, engine in ENGINES["text"].items() if name not in _ENCYCLOPAEDIAS}


def _search_engine(engine: str, url: str, query: Query) -> list[Hit]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException, TimeoutException

    host = host_of(url)
    try:
        found = DDGS(web.proxy_for(url), _TIMEOUT, verify=os.environ.get("SSL_CERT_FILE") or True).text(
            without_bangs(query.written),
            backend=engine,
            region=_REGIONS.get(query.language, "us-en"),
            page=query.page,
            max_results=query.limit,
        )
    except TimeoutException:
        raise WebError(f"{host} did not answer in time.") from None
    except DDGSException as error:
        if error.args == ("No results found.",):
            raise WebError(f"{host} found nothing, or turned us away.", "bad_reply") from None
        advice = web.CERTIFICATE_ADVICE if "certificate" in str(error).lower() else "Check the network and any proxy."
        raise WebError(f"Could not ask {host}. {advice}") from None
    except Exception as error:  # noqa: BLE001  # its HTTP client's own, which may quote the proxy's login
        hint = "Check HTTPS_PROXY and SSL_CERT_FILE."
        raise WebError(f"Cannot set up connections to {host} ({type(error).__name__}). {hint}", "bad_request") from None
    hits = [Hit(item["href"], item["title"], item["body"]) for item in found if host_of(item["href"])]
    if not hits or is_off_topic(hits, query):
        raise WebError(f"{host} sent results that are not for the query.", "bad_reply")
    return hits

"""SearXNG: the user's own metasearch server."""

from __future__ import annotations

from typing import TYPE_CHECKING

from searchos_nb.errors import Fault
from searchos_nb.web.connectors.query import Query
from searchos_nb.web.connectors.service import Service, json_field
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit

if TYPE_CHECKING:
    import httpx


class SearXNG(Service):
    """Searches the web through the user's own SearXNG server."""

    name = "searxng"
    kind = "endpoint"
    intents = ("general", "news", "academic", "tech", "advanced")
    is_general = True
    url_variable = "SEARXNG_URL"
    pace = Pace(at_once=16)

    @property
    def needs(self) -> str | None:
        return None if self.endpoint else self.url_variable

    async def search(self, query: Query) -> list[Hit]:
        # A word that begins with "!" or ":" would choose an engine or a language, or redirect elsewhere.
        text = " ".join(word.lstrip("!:<") for word in query.written.split())
        reply = await self.get(
            self.endpoint if self.endpoint.endswith("/search") else f"{self.endpoint}/search",
            q=text,
            format="json",
            pageno=query.page,
            language=None if query.language == "en" else query.language,  # any Latin text passes for English
        )
        return [
            Hit(item.get("url"), item.get("title"), item.get("content"), date=item.get("publishedDate"))
            for item in reply.json()["results"]
        ]

    def fault(self, reply: httpx.Response) -> Fault | None:
        """Count no results as a failure if some of its engines were down, since it does not say that any was up."""
        return "bad_reply" if json_field(reply, "unresponsive_engines") and not json_field(reply, "results") else None

    def remedy_for(self, fault: Fault) -> str:
        return {
            "blocked": "Check that `json` is under search.formats in its settings.yml.",
            "bad_reply": "Check that its engines answer.",
            "throttled": "Turn off its limiter, or add this machine to its pass list.",
            "missing": "Check SEARXNG_URL.",
        }.get(fault, "")

"""SearXNG: the user's own metasearch server."""

import httpx

from searchos_nb.errors import Fault
from searchos_nb.web.pace import Pace
from searchos_nb.web.results import Hit
from searchos_nb.web.sources.query import Query
from searchos_nb.web.sources.service import Service, field

_CATEGORIES = {"news": "general,news", "academic": "general,science", "tech": "general,it"}


class SearXNG(Service):
    name = "searxng"
    kind = "endpoint"
    intents = ("general", "news", "academic", "tech", "privacy", "advanced")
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
            categories=_CATEGORIES.get(query.intent or ""),
        )
        return [
            Hit(item.get("url"), item.get("title"), item.get("content"), date=item.get("publishedDate"))
            for item in reply.json()["results"]
        ]

    def fault(self, reply: httpx.Response) -> Fault | None:
        if field(reply, "unresponsive_engines") and not field(reply, "results"):
            return "blocked" if "captcha" in reply.text.lower() else "bad_reply"
        return None

    def advice(self, fault: Fault) -> str:
        return {
            "blocked": "Check that `json` is under search.formats in its settings.yml, and that its engines answer.",
            "throttled": "Turn off its limiter, or add this machine to its pass list.",
            "missing": "Check SEARXNG_URL.",
        }.get(fault, "")

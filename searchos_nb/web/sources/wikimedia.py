"""Wikipedia in any language, and Wikidata. They share an API and a rate limit."""

import re
from urllib.parse import quote

import httpx

from searchos_nb.errors import Fault
from searchos_nb.values import terms
from searchos_nb.web.pace import Pace
from searchos_nb.web.results import Hit
from searchos_nb.web.sources.query import Query
from searchos_nb.web.sources.service import Service, field, unmark

_FAULTS: dict[str, Fault] = {
    "ratelimited": "throttled",
    "maxlag": "throttled",
    "cirrussearch-too-busy-error": "throttled",
    "cirrussearch-backend-error": "unreachable",
    "no-such-entity": "missing",
    "missingtitle": "missing",
}


class _Wikimedia(Service):
    asks_who_calls = True

    @property
    def pace(self) -> Pace:
        return Pace(200 if self.settings.contact else 10, 60, at_once=3)

    @property
    def limit_name(self) -> str:
        return super().limit_name.replace(self.name, "wikimedia", 1)

    def fault(self, reply: httpx.Response) -> Fault | None:
        errors = field(reply, "errors") or [field(reply, "error")]
        return _FAULTS.get(errors[0].get("code", ""), "bad_request") if isinstance(errors[0], dict) else None

    def advice(self, fault: Fault) -> str:
        asks = fault in ("throttled", "blocked") and not self.settings.contact
        return "Set SEARCHOS_CONTACT to your email address for a higher limit." if asks else ""


class Wikipedia(_Wikimedia):
    name = "wikipedia"
    hosts = covers = ("wikipedia.org",)
    intents = ("general", "knowledge")

    async def search(self, query: Query) -> list[Hit]:
        editions = (re.fullmatch(r"(?!www\.)([a-z-]+)\.(?:m\.)?wikipedia\.org", site) for site in query.sites)
        site = f"https://{next((found[1] for found in editions if found), query.language)}.wikipedia.org"
        words = re.sub(r'[:*?~!\\"]', " ", query.plain).split()  # these signs are syntax there
        # Every word must match, so a whole question often finds nothing until any word may.
        for text in dict.fromkeys([" ".join(words), " OR ".join(word for word in words if terms(word))]):
            reply = await self.get(
                f"{site}/w/api.php",
                action="query",
                list="search",
                format="json",
                srsearch=text[:300].removesuffix(" OR"),
                srlimit=min(query.limit, 500),
                sroffset=query.offset,
            )
            found = reply.json()["query"]
            if found["search"] or found.get("searchinfo", {}).get("totalhits") or not terms(text):
                break
        return [
            Hit(
                f"{site}/wiki/{quote(item['title'].replace(' ', '_'), safe='/:(),')}",
                item["title"],
                unmark(item.get("snippet")),
                date=item.get("timestamp"),
            )
            for item in found["search"]
        ]


class Wikidata(_Wikimedia):
    name = "wikidata"
    hosts = covers = ("wikidata.org",)
    intents = ("knowledge",)
    weight = 0.6

    async def search(self, query: Query) -> list[Hit]:
        params = {
            "action": "wbsearchentities",
            "format": "json",
            "search": query.plain,
            "language": query.language,
            "uselang": query.language,
            "limit": min(query.limit, 50),
            "continue": query.offset,
        }
        reply = await self.get("https://www.wikidata.org/w/api.php", **params)
        return [
            Hit(f"https://www.wikidata.org/wiki/{item['id']}", item.get("label"), item.get("description"))
            for item in reply.json()["search"]
        ]

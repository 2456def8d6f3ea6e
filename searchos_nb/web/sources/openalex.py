"""OpenAlex: scholarly works. Without a key it allows about a hundred searches a day."""

from typing import Any

import httpx

from searchos_nb.errors import Fault
from searchos_nb.web.pace import Pace
from searchos_nb.web.results import Hit
from searchos_nb.web.sources.query import Query
from searchos_nb.web.sources.service import Service, unmark

WORKS = "https://api.openalex.org/works"


class OpenAlex(Service):
    name = "openalex"
    hosts = ("api.openalex.org",)
    intents = ("academic",)
    english_only = True
    asks_who_calls = True
    weight = 0.85
    key_variable = "OPENALEX_API_KEY"
    pace = Pace(10, 1)

    def params(self) -> dict[str, str | None]:
        return {"api_key": self.key}

    async def search(self, query: Query) -> list[Hit]:
        reply = await self.get(
            WORKS,
            search=" ".join(query.keywords),
            per_page=min(query.limit, 100),
            page=query.page,
            select="id,doi,title,publication_date,primary_location,abstract_inverted_index",
        )
        return [
            Hit(
                (work.get("primary_location") or {}).get("landing_page_url") or work.get("doi") or work["id"],
                unmark(work.get("title")),
                date=work.get("publication_date"),
                text=_abstract(work),
            )
            for work in reply.json()["results"]
        ]

    def fault(self, reply: httpx.Response) -> Fault | None:
        return "out_of_quota" if reply.status_code == 429 and "budget" in reply.text.lower() else None


def _abstract(work: dict[str, Any]) -> str:
    places = work.get("abstract_inverted_index") or {}
    return " ".join(word for _, word in sorted((at, word) for word, found in places.items() for at in found))

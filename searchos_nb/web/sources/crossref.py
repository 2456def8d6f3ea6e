"""Crossref: published works by DOI."""

from itertools import takewhile
from typing import Any

import httpx

from searchos_nb.web.pace import Pace
from searchos_nb.web.results import Hit
from searchos_nb.web.sources.query import Query
from searchos_nb.web.sources.service import Service, unmark

WORKS = "https://api.crossref.org/works"


class Crossref(Service):
    name = "crossref"
    hosts = ("api.crossref.org",)
    covers = ("doi.org",)
    intents = ("academic",)
    english_only = True
    asks_who_calls = True
    weight = 0.8

    @property
    def pace(self) -> Pace:
        return Pace(3, 1, at_once=3) if self.email else Pace(1, 1, at_once=1)

    def params(self) -> dict[str, str | None]:
        return {"mailto": self.email}

    async def search(self, query: Query) -> list[Hit]:
        reply = await self.get(
            WORKS,
            query=" ".join(query.keywords),
            rows=min(query.limit, 1000),
            offset=query.offset,
            select="DOI,URL,title,issued,abstract",
        )
        return [
            Hit(
                item["URL"],
                title_of(item),
                date=date_of(item),
                text=unmark(item.get("abstract")),
            )
            for item in reply.json()["message"]["items"]
        ]

    def pause(self, reply: httpx.Response) -> float:
        """Each reply states the limit in force, which may be lower than ours."""
        calls = reply.headers.get("x-rate-limit-limit", "")
        seconds = reply.headers.get("x-rate-limit-interval", "1s").removesuffix("s")
        if not (calls.isdecimal() and seconds.isdecimal()):
            return 0.0
        spacing = int(seconds) / max(1, int(calls))
        return spacing if spacing > self.pace.seconds / self.pace.calls else 0.0


def title_of(work: dict[str, Any]) -> str:
    return unmark(" ".join(work.get("title", [])))


def date_of(work: dict[str, Any]) -> str:
    parts = (work.get("issued", {}).get("date-parts") or [[]])[0]
    return "-".join(f"{part:02}" for part in takewhile(bool, parts))

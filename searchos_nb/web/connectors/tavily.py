"""Tavily, with a key or in its keyless mode."""

from __future__ import annotations

from typing import TYPE_CHECKING

from searchos_nb.errors import Fault
from searchos_nb.web.connectors.query import Query
from searchos_nb.web.connectors.service import Service, json_field
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit

if TYPE_CHECKING:
    import httpx

_MAX_RESULTS = 20


class Tavily(Service):
    """Searches the web through Tavily's API. With a key, it gets each page's text too."""

    name = "tavily"
    hosts = ("api.tavily.com",)
    intents = ("general", "news", "finance")
    is_general = True
    weight = 1.1
    key_variable = "TAVILY_API_KEY"

    @property
    def pace(self) -> Pace:
        return Pace(100, 60, at_once=8) if self.key else Pace(20, 60, at_once=2)

    @property
    def is_paid(self) -> bool:
        return bool(self.key)

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {"X-Tavily-Access-Mode": "keyless"}

    async def search(self, query: Query) -> list[Hit]:
        if query.offset >= _MAX_RESULTS:
            return []
        body = {
            "query": query.plain or " ".join(query.sites),
            "max_results": min(query.offset + query.limit, _MAX_RESULTS),  # it has no pages
            "search_depth": "basic",
            "include_domains": query.sites,
            "exclude_domains": query.without,
            "include_raw_content": "text" if self.key else False,
        }
        found = (await self.call("POST", "https://api.tavily.com/search", json=body)).json()
        return [
            Hit(
                item["url"],
                item.get("title"),
                item.get("content"),
                date=item.get("published_date"),
                text=item.get("raw_content"),
            )
            for item in found["results"][query.offset :]
        ]

    def fault(self, reply: httpx.Response) -> Fault | None:
        is_capped = not self.key and isinstance(json_field(reply, "error", "code"), str)
        return "out_of_quota" if is_capped or reply.status_code in (432, 433) else None

    def requested_pause(self, reply: httpx.Response) -> float:
        seconds = json_field(reply, "error", "retry_after_seconds")
        return float(seconds) if isinstance(seconds, int | float) else 0.0

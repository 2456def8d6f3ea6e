"""Stack Overflow, and with `site:` the other Stack Exchange sites."""

import html
import re
from datetime import UTC, datetime
from typing import Any

import httpx

from searchos_nb.errors import Fault
from searchos_nb.web.pace import Pace
from searchos_nb.web.results import Hit
from searchos_nb.web.sources.query import Query
from searchos_nb.web.sources.service import Service, field

API = "https://api.stackexchange.com/2.3"
_SITES = ("stackoverflow.com", "stackexchange.com", "superuser.com", "serverfault.com", "askubuntu.com")


class StackExchange(Service):
    name = "stackexchange"
    hosts = ("api.stackexchange.com",)
    covers = _SITES
    intents = ("tech",)
    english_only = True
    weight = 0.9
    key_variable = "STACKEXCHANGE_KEY"
    pace = Pace(10, 1, at_once=2)

    def params(self) -> dict[str, str | None]:
        return {"key": self.key}

    async def search(self, query: Query) -> list[Hit]:
        named = (site for site in query.sites if site.endswith(_SITES) and site != "stackexchange.com")
        reply = await self.get(
            f"{API}/search/advanced",
            q=" ".join(query.keywords),
            site=next(named, "stackoverflow"),
            sort="relevance",
            page=query.page,
            pagesize=min(query.limit, 100),
        )
        return [
            Hit(
                item["link"],
                html.unescape(item["title"]),
                ", ".join(item.get("tags", [])),
                date=day_of(item),
            )
            for item in reply.json()["items"]
        ]

    def fault(self, reply: httpx.Response) -> Fault | None:
        name = field(reply, "error_name")
        if name == "throttle_violation":  # the daily quota is reported in the same way, with a long wait
            return "out_of_quota" if self.pause(reply) > 600 else "throttled"
        return "bad_key" if name and self.key and "key" in str(field(reply, "error_message")) else None

    def pause(self, reply: httpx.Response) -> float:
        wait = re.search(r"available in (\d+) seconds", str(field(reply, "error_message")))
        backoff = field(reply, "backoff")
        return float(wait[1] if wait else backoff if isinstance(backoff, int | float) else 0)


def day_of(post: dict[str, Any]) -> str:
    return datetime.fromtimestamp(post["creation_date"], UTC).date().isoformat()

"""Serper: Google's results, with a key."""

import httpx

from searchos_nb.errors import Fault
from searchos_nb.web.pace import Pace
from searchos_nb.web.results import Hit
from searchos_nb.web.sources.query import Query
from searchos_nb.web.sources.service import Service, field


class Serper(Service):
    name = "serper"
    kind = "key"
    hosts = ("google.serper.dev",)
    intents = ("general", "news", "finance", "advanced")
    is_general = True
    weight = 1.2
    key_variable = "SERPER_API_KEY"
    pace = Pace(5, 1, at_once=8)

    def headers(self) -> dict[str, str]:
        return {"X-API-KEY": self.key or ""}

    async def search(self, query: Query) -> list[Hit]:
        # More than ten cost double, and free accounts refuse them together with operators.
        body = {"q": query.written, "num": min(query.limit, 10), "page": query.page}
        if query.language != "en":
            body["hl"] = "zh-cn" if query.language == "zh" else query.language
        found = (await self.call("POST", "https://google.serper.dev/search", json=body)).json()
        items = found.get("organic", []) if "searchParameters" in found else found["organic"]
        return [Hit(item.get("link"), item.get("title"), item.get("snippet"), date=item.get("date")) for item in items]

    def fault(self, reply: httpx.Response) -> Fault | None:
        return "out_of_quota" if reply.is_error and "credits" in str(field(reply, "message")).lower() else None

"""Serper: Google's results, with a key."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from searchos_nb.errors import Fault, WebError
from searchos_nb.web.connectors.query import Query
from searchos_nb.web.connectors.service import Service, json_field
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit

if TYPE_CHECKING:
    import httpx


class Serper(Service):
    """Gets Google's search results through Serper's API, which needs a key."""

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
        try:
            return await self._search(query.written, query)
        except WebError as error:
            plain = " ".join([*re.sub(r'["()]|\bOR\b', " ", query.plain).split(), *query.sites])
            if "pattern not allowed" not in str(error) or plain == query.written:
                raise
            # A free account refuses some operators. Finding nothing without them does not show that there is nothing.
            if not (hits := [hit for hit in await self._search(plain, query) if query.admits(hit.url)]):
                raise
            return hits

    async def _search(self, text: str, query: Query) -> list[Hit]:
        # More than ten cost double, and free accounts refuse them together with operators.
        body = {"q": text, "num": min(query.limit, 10), "page": query.page}
        if query.language != "en":
            body["hl"] = "zh-cn" if query.language == "zh" else query.language
        found = (await self.call("POST", "https://google.serper.dev/search", json=body)).json()
        items = found.get("organic", []) if "searchParameters" in found else found["organic"]
        return [Hit(item.get("link"), item.get("title"), item.get("snippet"), date=item.get("date")) for item in items]

    def fault(self, reply: httpx.Response) -> Fault | None:
        return "out_of_quota" if reply.is_error and "credits" in str(json_field(reply, "message")).lower() else None

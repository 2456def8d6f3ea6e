"""Brave's search API, with a key."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from searchos_nb.errors import Fault
from searchos_nb.web.connectors.query import MAX_CHARACTERS, Query
from searchos_nb.web.connectors.service import Service, json_field, strip_markup
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit

if TYPE_CHECKING:
    import httpx

_LAST_PAGE = 10
_MAX_WORDS = 50
_LANGUAGES = {"zh": "zh-hans", "ja": "jp", "ko": "ko", "ru": "ru", "ar": "ar", "de": "de", "fr": "fr", "es": "es"}
_FAULTS: dict[str, Fault] = {
    "SUBSCRIPTION_TOKEN_INVALID": "bad_key",
    "RATE_LIMITED": "throttled",
    "QUOTA_LIMITED": "out_of_quota",
}


class Brave(Service):
    """Searches the web through Brave's API, which needs a key."""

    name = "brave"
    kind = "key"
    hosts = ("api.search.brave.com",)
    intents = ("general", "news", "advanced")
    is_general = True
    weight = 1.1
    key_variable = "BRAVE_API_KEY"
    pace = Pace(20, 1, at_once=8)

    def headers(self) -> dict[str, str]:
        return {"X-Subscription-Token": self.key or "", "Accept": "application/json"}

    async def search(self, query: Query) -> list[Hit]:
        if query.page > _LAST_PAGE:
            return []
        operators = query.written.removeprefix(query.text)
        text = " ".join(query.text.split()[: _MAX_WORDS - len(operators.split())])
        reply = await self.get(
            "https://api.search.brave.com/res/v1/web/search",
            q=text[: MAX_CHARACTERS - len(operators)] + operators,
            count=min(query.limit, 20),
            offset=query.page - 1,  # in pages
            search_lang=_LANGUAGES.get(query.language),
            text_decorations=False,
        )
        found = reply.json()
        if not found.keys() & {"web", "query"}:  # only "web" is left out when nothing is found
            raise self.error_for("bad_reply", reply)
        return [
            Hit(
                item["url"],
                strip_markup(item.get("title")),
                strip_markup(item.get("description")),
                date=item.get("page_age"),
            )
            for item in found.get("web", {}).get("results", [])
        ]

    def fault(self, reply: httpx.Response) -> Fault | None:
        return _FAULTS.get(str(json_field(reply, "error", "code")))

    def requested_spacing(self, reply: httpx.Response) -> float | None:
        """Read the plan's rate limit from a header such as "1;w=1, 15000;w=2592000", with w in seconds."""
        stated = re.search(r"\b([1-9]\d*);w=1\b", reply.headers.get("X-RateLimit-Policy", ""))
        return 1 / int(stated[1]) if stated else None

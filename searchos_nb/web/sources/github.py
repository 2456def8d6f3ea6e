"""GitHub's repositories."""

import time

import httpx

from searchos_nb.errors import Fault
from searchos_nb.web.pace import Pace
from searchos_nb.web.results import Hit
from searchos_nb.web.sources.query import Query
from searchos_nb.web.sources.service import Service

_MOST = 1000
_MAX_CHARACTERS = 256


class GitHub(Service):
    name = "github"
    hosts = ("api.github.com",)
    covers = ("github.com",)
    intents = ("tech",)
    english_only = True
    weight = 0.8
    key_variable = "GITHUB_TOKEN"

    @property
    def pace(self) -> Pace:
        return Pace(30 if self.key else 10, 60, at_once=2)

    def headers(self) -> dict[str, str]:
        token = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        return {"Accept": "application/vnd.github+json", **self.user_agent, **token}

    async def search(self, query: Query) -> list[Hit]:
        if query.offset >= _MOST:
            return []
        reply = await self.get(
            "https://api.github.com/search/repositories",
            q=" ".join(query.keywords)[:_MAX_CHARACTERS],
            per_page=min(query.limit, 100),
            page=query.page,
        )
        found = reply.json()
        if found.get("incomplete_results") and not found["items"]:  # its search timed out
            raise self.error("unreachable", reply)
        return [
            Hit(item["html_url"], item["full_name"], item.get("description"), date=item.get("pushed_at"))
            for item in found["items"]
        ]

    def fault(self, reply: httpx.Response) -> Fault | None:
        if reply.status_code != 403:
            return None
        is_limit = self.pause(reply) or "Retry-After" in reply.headers or "rate limit" in reply.text.lower()
        return "throttled" if is_limit else "blocked"

    def pause(self, reply: httpx.Response) -> float:
        reset = reply.headers.get("x-ratelimit-reset", "")
        if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            return max(0.0, int(reset) - time.time())
        return 0.0

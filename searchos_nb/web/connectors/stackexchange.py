"""Questions and answers on Stack Overflow and its sister sites."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal

from searchos_nb.errors import Fault
from searchos_nb.web.connectors.api import PER_PAGE, Api, ApiResult, Hyperlink, JsonReply, offset_of, range_note
from searchos_nb.web.connectors.query import Query
from searchos_nb.web.connectors.service import json_field
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit

if TYPE_CHECKING:
    import httpx

_API = "https://api.stackexchange.com/2.3"
_SITES = ("stackoverflow.com", "stackexchange.com", "superuser.com", "serverfault.com", "askubuntu.com")
_QUESTION_URL = re.compile(r"https?://(?:www\.)?([a-z.]+)/(?:questions|q)/(\d+)(?:[/?].*)?")


class StackExchange(Api):
    """Searches the questions on Stack Overflow and its sister sites, and reads their answers."""

    name = "stackexchange"
    skill = "stackexchange"
    hosts = ("api.stackexchange.com",)
    searched_sites = _SITES
    intents = ("tech",)
    english_only = True
    weight = 0.9
    key_variable = "STACKEXCHANGE_KEY"
    pace = Pace(10, 1, at_once=2)

    def params(self) -> dict[str, str | None]:
        return {"key": self.key}

    async def search(self, query: Query) -> list[Hit]:
        named = (site for site in query.sites if site.endswith(_SITES) and site != "stackexchange.com")
        site = next(named, "stackoverflow")
        keywords = " ".join(query.keywords)
        found, _ = await self._search_api(site, "relevance", query.page, min(query.limit, 100), q=keywords)
        return [
            Hit(item["link"], html.unescape(item["title"]), ", ".join(item.get("tags", [])), date=_day_of(item))
            for item in found["items"]
        ]

    async def run(
        self,
        query: str = "",
        tags: Sequence[str] = (),
        site: str = "stackoverflow",
        sort: Literal["relevance", "votes", "creation"] = "relevance",
        page: int = 1,
    ) -> ApiResult:
        skipped = offset_of(page)
        reply, url = await self._search_api(site, sort, page, PER_PAGE, q=query, tagged=";".join(tags))
        rows = list(map(_question, reply["items"]))
        total = None if reply["has_more"] else skipped + len(rows)
        return ApiResult("Stack Exchange questions", url, rows=rows, note=range_note(len(rows), total, skipped))

    async def read(self, url: str) -> ApiResult | None:
        if not (found := _QUESTION_URL.fullmatch(url)):
            return None
        params = {"site": found[1], "filter": "withbody"}  # a site's domain serves as its name
        reply, _ = await self.get_json(f"{_API}/questions/{found[2]}", **params)
        if not (questions := reply["items"]):
            return None
        question = questions[0]
        parts = [question["body"]]
        if question["answer_count"]:
            answers, _ = await self.get_json(f"{_API}/questions/{found[2]}/answers", sort="votes", **params)
            for answer in answers["items"]:
                kind = "Accepted answer" if answer["is_accepted"] else "Answer"
                parts.append(f"<h2>{kind} of {_day_of(answer)}, score {answer['score']:d}</h2>{answer['body']}")
        return ApiResult(html.unescape(question["title"]), url, _question(question), markup="\n".join(parts))

    def fault(self, reply: httpx.Response) -> Fault | None:
        name = json_field(reply, "error_name")
        if name == "throttle_violation":  # the daily quota is reported in the same way, with a long wait
            return "out_of_quota" if self.requested_pause(reply) > 600 else "throttled"
        return "bad_key" if name and self.key and "key" in str(json_field(reply, "error_message")) else None

    def requested_pause(self, reply: httpx.Response) -> float:
        wait = re.search(r"available in (\d+) seconds", str(json_field(reply, "error_message")))
        backoff = json_field(reply, "backoff")
        if wait:
            return float(wait[1])
        return float(backoff) if isinstance(backoff, int | float) else 0.0

    async def _search_api(self, site: str, sort: str, page: int, most: int, **wanted: str) -> JsonReply:
        return await self.get_json(
            f"{_API}/search/advanced", order="desc", **wanted, site=site, sort=sort, page=page, pagesize=most
        )


def _day_of(post: dict[str, Any]) -> str:
    return datetime.fromtimestamp(post["creation_date"], UTC).date().isoformat()


def _question(question: dict[str, Any]) -> dict[str, object]:
    return {
        "Question": Hyperlink(html.unescape(question["title"]), question["link"]),
        "Score": question["score"],
        "Answers": question["answer_count"],
        "Has an accepted answer": "accepted_answer_id" in question,
        "Views": question["view_count"],
        "Asked": _day_of(question),
        "Tags": question["tags"],
    }

"""Questions and answers on Stack Overflow and its sister sites."""

import html
import re
from collections.abc import Sequence
from typing import Any, Literal

from searchos_nb.skills.access.api import PER_PAGE, Api, skipped
from searchos_nb.skills.result import Link, Result, count
from searchos_nb.web.sources.stackexchange import API, day_of

_QUESTION_URL = re.compile(r"https?://(?:www\.)?([a-z.]+)/(?:questions|q)/(\d+)(?:[/?].*)?")


async def run(
    api: Api,
    query: str = "",
    tags: Sequence[str] = (),
    site: str = "stackoverflow",
    sort: Literal["relevance", "votes", "creation"] = "relevance",
    page: int = 1,
) -> Result:
    before = skipped(page)
    params = {"q": query, "tagged": ";".join(tags), "site": site, "sort": sort, "page": page, "pagesize": PER_PAGE}
    reply = await api.json(f"{API}/search/advanced", order="desc", **params)
    rows = list(map(_question, reply["items"]))
    total = None if reply["has_more"] else before + len(rows)
    return Result("Stack Exchange questions", api.url, rows=rows, note=count(len(rows), total, before))


async def read(api: Api, url: str) -> Result | None:
    if not (found := _QUESTION_URL.fullmatch(url)):
        return None
    params = {"site": found[1], "filter": "withbody"}  # a site's domain serves as its name
    if not (questions := (await api.json(f"{API}/questions/{found[2]}", **params))["items"]):
        return None
    question, parts = questions[0], [questions[0]["body"]]
    if question["answer_count"]:
        for answer in (await api.json(f"{API}/questions/{found[2]}/answers", sort="votes", **params))["items"]:
            kind = "Accepted answer" if answer["is_accepted"] else "Answer"
            parts.append(f"<h2>{kind} of {day_of(answer)}, score {answer['score']:d}</h2>{answer['body']}")
    return Result(html.unescape(question["title"]), url, _question(question), markup="\n".join(parts))


def _question(question: dict[str, Any]) -> dict[str, object]:
    return {
        "Question": Link(html.unescape(question["title"]), question["link"]),
        "Score": question["score"],
        "Answers": question["answer_count"],
        "Has an accepted answer": "accepted_answer_id" in question,
        "Views": question["view_count"],
        "Asked": day_of(question),
        "Tags": question["tags"],
    }

"""Stories and threads on Hacker News, through Algolia."""

import html
import re
from typing import Any, Literal

from searchos_nb.skills.access.api import PER_PAGE, Api, skipped
from searchos_nb.skills.result import Link, Result, count

COMMENTS = 300

_API = "https://hn.algolia.com/api/v1"
_THREAD_URL = re.compile(r"https?://news\.ycombinator\.com/item\?id=(\d+)")


async def run(api: Api, query: str, sort: Literal["relevance", "date"] = "relevance", page: int = 1) -> Result:
    before, path = skipped(page), "search" if sort == "relevance" else "search_by_date"
    reply = await api.json(f"{_API}/{path}", query=query, tags="story", page=page - 1, hitsPerPage=PER_PAGE)
    rows = [_story(hit, hit["objectID"]) | {"Comments": hit.get("num_comments")} for hit in reply["hits"]]
    return Result("Hacker News stories", api.url, rows=rows, note=count(len(rows), reply.get("nbHits"), before))


async def read(api: Api, url: str) -> Result | None:
    if not (found := _THREAD_URL.fullmatch(url)):
        return None
    item, comments = await api.json(f"{_API}/items/{found[1]}"), []
    waiting = item["children"][::-1]
    while waiting:
        comment = waiting.pop()
        waiting += comment["children"][::-1]
        if comment.get("text"):  # a deleted one has none
            by = html.escape(f"{comment['author']}, {comment['created_at'][:10]}")
            comments.append(f"<h2>Comment by {by}</h2><div>{comment['text']}</div>")
    note = f"The first {COMMENTS} comments are shown." if len(comments) > COMMENTS else ""
    markup = "\n".join([f"<div>{item.get('text') or ''}</div>", *comments[:COMMENTS]])
    fields = _story(item, found[1]) | {"Comments": len(comments)}
    return Result(item.get("title") or "Hacker News comment", url, fields, note=note, markup=markup)


def _story(story: dict[str, Any], number: str) -> dict[str, object]:
    return {
        "Story": Link(story.get("title"), f"https://news.ycombinator.com/item?id={number}"),
        "Link": Link(None, story.get("url")),
        "Author": story.get("author"),
        "Posted": story["created_at"][:10],
        "Points": story.get("points"),
    }

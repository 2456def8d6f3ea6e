"""Stories and threads on Hacker News, through Algolia."""

import html
import re
from typing import Any, Literal

from searchos_nb.web.connectors.api import PER_PAGE, Api, ApiResult, Hyperlink, JsonReply, offset_of, range_note
from searchos_nb.web.connectors.query import Query
from searchos_nb.web.connectors.service import strip_markup
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit

MAX_COMMENTS = 300

_API = "https://hn.algolia.com/api/v1"
_THREAD_URL = re.compile(r"https?://news\.ycombinator\.com/item\?id=(\d+)")


class HackerNews(Api):
    """Searches Hacker News for stories, and reads a thread with its comments."""

    name = "hackernews"
    skill = "hackernews"
    hosts = ("hn.algolia.com",)
    intents = ("tech", "social", "news")
    english_only = True
    weight = 0.6
    pace = Pace(5, 2)

    async def search(self, query: Query) -> list[Hit]:
        found, _ = await self._stories("search", " ".join(query.keywords), query.page, query.limit)
        wants_threads = any(site.endswith("ycombinator.com") for site in query.sites)
        return [
            Hit(
                (None if wants_threads else story.get("url")) or _thread_url(story["objectID"]),
                story.get("title"),
                strip_markup(story.get("story_text")),
                date=story.get("created_at"),
            )
            for story in found["hits"]
        ]

    async def run(self, query: str, sort: Literal["relevance", "date"] = "relevance", page: int = 1) -> ApiResult:
        skipped = offset_of(page)
        path = "search" if sort == "relevance" else "search_by_date"
        reply, url = await self._stories(path, query, page, PER_PAGE)
        rows = [_story(hit, hit["objectID"]) | {"Comments": hit.get("num_comments")} for hit in reply["hits"]]
        return ApiResult(
            "Hacker News stories", url, rows=rows, note=range_note(len(rows), reply.get("nbHits"), skipped)
        )

    async def read(self, url: str) -> ApiResult | None:
        if not (found := _THREAD_URL.fullmatch(url)):
            return None
        item, _ = await self.get_json(f"{_API}/items/{found[1]}")
        comments = []
        waiting = item["children"][::-1]
        while waiting:
            comment = waiting.pop()
            waiting += comment["children"][::-1]
            if comment.get("text"):  # a deleted one has none
                by = html.escape(f"{comment['author']}, {comment['created_at'][:10]}")
                comments.append(f"<h2>Comment by {by}</h2><div>{comment['text']}</div>")
        note = f"The first {MAX_COMMENTS} comments are shown." if len(comments) > MAX_COMMENTS else ""
        markup = "\n".join([f"<div>{item.get('text') or ''}</div>", *comments[:MAX_COMMENTS]])
        fields = _story(item, found[1]) | {"Comments": len(comments)}
        return ApiResult(item.get("title") or "Hacker News comment", url, fields, note=note, markup=markup)

    async def _stories(self, path: str, words: str, page: int, most: int) -> JsonReply:
        return await self.get_json(f"{_API}/{path}", query=words, tags="story", page=page - 1, hitsPerPage=most)


def _thread_url(number: str) -> str:
    return f"https://news.ycombinator.com/item?id={number}"


def _story(story: dict[str, Any], number: str) -> dict[str, object]:
    return {
        "Story": Hyperlink(story.get("title"), _thread_url(number)),
        "Link": Hyperlink(None, story.get("url")),
        "Author": story.get("author"),
        "Posted": story["created_at"][:10],
        "Points": story.get("points"),
    }

"""Hacker News stories, through Algolia."""

from searchos_nb.web.pace import Pace
from searchos_nb.web.results import Hit
from searchos_nb.web.sources.query import Query
from searchos_nb.web.sources.service import Service, unmark


class HackerNews(Service):
    name = "hackernews"
    hosts = ("hn.algolia.com",)
    intents = ("tech", "social", "news")
    english_only = True
    weight = 0.6
    pace = Pace(5, 2)

    async def search(self, query: Query) -> list[Hit]:
        reply = await self.get(
            "https://hn.algolia.com/api/v1/search",
            query=" ".join(query.keywords),
            tags="story",
            page=query.page - 1,
            hitsPerPage=query.limit,
        )
        wants_threads = query.intent == "social" or any(site.endswith("ycombinator.com") for site in query.sites)
        return [
            Hit(
                (None if wants_threads else item.get("url"))
                or f"https://news.ycombinator.com/item?id={item['objectID']}",
                item.get("title"),
                unmark(item.get("story_text")),
                date=item.get("created_at"),
            )
            for item in reply.json()["hits"]
        ]

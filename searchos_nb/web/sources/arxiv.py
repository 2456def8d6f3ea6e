"""arXiv's preprints."""

import httpx

from searchos_nb.errors import Fault
from searchos_nb.web.pace import Pace
from searchos_nb.web.results import Hit
from searchos_nb.web.sources.query import Query
from searchos_nb.web.sources.service import Service, xml

API = "https://export.arxiv.org/api/query"
ATOM = {"": "http://www.w3.org/2005/Atom"}


class Arxiv(Service):
    name = "arxiv"
    hosts = covers = ("arxiv.org",)
    intents = ("academic",)
    english_only = True
    asks_who_calls = True
    weight = 0.9
    attempts = 3
    pace = Pace(1, 3, at_once=1)

    async def search(self, query: Query) -> list[Hit]:
        reply = await self.get(
            API,
            search_query=" AND ".join(f"all:{word}" for word in query.keywords),
            start=query.offset,
            max_results=query.limit,
            sortBy="relevance",
        )
        return [
            Hit(
                entry.findtext("id", "", ATOM).replace("http://", "https://"),
                entry.findtext("title", "", ATOM),
                date=entry.findtext("published", None, ATOM),
                text=" ".join(entry.findtext("summary", "", ATOM).split()),
            )
            for entry in xml(reply, "feed").findall("entry", ATOM)
        ]

    def fault(self, reply: httpx.Response) -> Fault | None:
        return "bad_request" if reply.is_success and b"arxiv.org/api/errors" in reply.content else None

"""Exa: search by meaning, with a key."""

from searchos_nb.web.connectors.query import Query
from searchos_nb.web.connectors.service import Service
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit

_MAX_RESULTS = 100
_TEXT_CHARACTERS = 10_000


class Exa(Service):
    """Searches the web through Exa's API, which needs a key and gives text from each page too."""

    name = "exa"
    kind = "key"
    hosts = ("api.exa.ai",)
    intents = ("general", "academic", "tech")
    is_general = True
    key_variable = "EXA_API_KEY"
    pace = Pace(10, 1, at_once=8)

    def headers(self) -> dict[str, str]:
        return {"x-api-key": self.key or ""}

    async def search(self, query: Query) -> list[Hit]:
        if query.offset >= _MAX_RESULTS:
            return []
        body: dict[str, object] = {
            "query": query.plain or " ".join(query.sites),
            "type": "auto",
            "numResults": min(query.offset + query.limit, _MAX_RESULTS),  # it has no pages
            "contents": {"text": {"maxCharacters": _TEXT_CHARACTERS}},
        }
        if query.sites:
            body["includeDomains"] = query.sites
        elif query.without:
            body["excludeDomains"] = query.without
        found = (await self.call("POST", "https://api.exa.ai/search", json=body)).json()
        return [
            Hit(item["url"], item.get("title"), date=item.get("publishedDate"), text=item.get("text"))
            for item in found["results"][query.offset :]
        ]

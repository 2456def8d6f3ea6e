"""Articles, searches and categories of Wikipedia in any language, or of any other MediaWiki site."""

import json
import re
from typing import Any
from urllib.parse import quote, unquote, urljoin

from searchos_nb.errors import BadInput
from searchos_nb.skills.access.api import PER_PAGE, Api, one_of
from searchos_nb.skills.result import Link, Result, count
from searchos_nb.web.sources.service import unmark

BATCHES = 4  # of 500 members of a category

# Articles are left to the general reader: the API gives the same HTML under a far tighter rate limit.
_CATEGORY = re.compile(r"https?://(?!www\.)([a-z-]+)\.(?:m\.)?wikipedia\.org/wiki/Category(?::|%3A)([^?]+)")


async def run(api: Api, title: str = "", search: str = "", category: str = "", wiki: str = "en") -> Result:
    one_of(title=title, search=search, category=category)
    site = _Wiki(api, wiki)
    if category:
        return await _category(site, category)
    if title:
        page = (await site.ask(action="parse", page=title, prop="text", redirects=1, disableeditsection=1))["parse"]
        return Result(page["title"], site.link(page["title"]), markup=page["text"], language=site.language)
    found = (await site.ask(action="query", list="search", srsearch=search, srlimit=PER_PAGE))["query"]
    rows = [
        {"Title": Link(hit["title"], site.link(hit["title"])), "Excerpt": unmark(hit.get("snippet"))}
        for hit in found["search"]
    ]
    total = found.get("searchinfo", {}).get("totalhits")
    return Result("Wiki search", api.url, rows=rows, note=count(len(rows), total))


async def read(api: Api, url: str) -> Result | None:
    if not (found := _CATEGORY.fullmatch(url)):
        return None
    return await _category(_Wiki(api, found[1]), unquote(found[2]).replace("_", " "))


class _Wiki:
    def __init__(self, api: Api, wiki: str) -> None:
        self._api = api
        self.language = wiki if re.fullmatch(r"[a-z]+(-[a-z]+)*", wiki) else ""
        if not (self.language or re.fullmatch(r"https?://[^?#]+/api\.php", wiki)):
            raise BadInput("wiki is a language code of Wikipedia, or another wiki's URL ending in /api.php.")
        self._url = f"https://{wiki}.wikipedia.org/w/api.php" if self.language else wiki

    async def ask(self, **params: Any) -> Any:
        params |= {"format": "json", "formatversion": 2}
        if self.language:
            return await self._api.json(self._url, **params)
        query = "&".join(f"{name}={quote(str(value), safe='')}" for name, value in params.items())
        reply = json.loads((await self._api.open(f"{self._url}?{query}")).body)
        if "error" in reply:
            raise BadInput(f"The wiki says: {str(reply['error'].get('info'))[:200]}")
        return reply

    def link(self, title: str) -> str:
        path = quote(title.replace(" ", "_"), safe="/:(),")
        return urljoin(self._url, f"/wiki/{path}" if self.language else f"index.php?title={path}")


async def _category(site: _Wiki, name: str) -> Result:
    title = f"Category:{name.removeprefix('Category:')}"  # every language accepts the English prefix
    members: list[dict[str, Any]] = []
    onward: dict[str, str] = {}
    for _ in range(BATCHES):
        reply = await site.ask(
            action="query", list="categorymembers", cmtitle=title, cmlimit=500, cmprop="title|type", **onward
        )
        members += reply["query"]["categorymembers"]
        if not (onward := reply.get("continue", {})):
            break
    links = [(member["type"], Link(member["title"], site.link(member["title"]))) for member in members]
    rows = [{"Page": link, "Type": kind} for kind, link in links if kind != "file"]
    return Result(title, site.link(title), rows=rows, note=count(len(rows), None if onward else len(rows)))

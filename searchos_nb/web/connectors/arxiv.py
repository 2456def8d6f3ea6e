"""arXiv's preprints."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from lxml import etree

from searchos_nb.errors import Fault
from searchos_nb.web.connectors.api import PER_PAGE, Api, ApiResult, Hyperlink, offset_of, range_note, require_one_of
from searchos_nb.web.connectors.query import Query
from searchos_nb.web.connectors.service import xml_root
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit

if TYPE_CHECKING:
    import httpx

_API = "https://export.arxiv.org/api/query"
_NAMESPACES = {
    "": "http://www.w3.org/2005/Atom",
    "arxiv": "http://arxiv.org/schemas/atom",
    "search": "http://a9.com/-/spec/opensearch/1.1/",
}
_ABSTRACT_URL = re.compile(r"https?://(?:www\.)?arxiv\.org/abs/((?:\d{4}\.\d{4,5}|[\w.-]+/\d{7})(?:v\d+)?)/?")


class Arxiv(Api):
    """Searches arXiv for preprints, and looks them up by id."""

    name = "arxiv"
    skill = "arxiv"
    hosts = searched_sites = ("arxiv.org",)
    intents = ("academic",)
    english_only = True
    wants_contact = True
    weight = 0.9
    attempts = 3
    pace = Pace(1, 3, at_once=1)

    async def search(self, query: Query) -> list[Hit]:
        reply = await self._search_api(_all_of(query.keywords), "relevance", query.offset, query.limit)
        return [
            Hit(
                _text(entry, "id").replace("http://", "https://"),
                _text(entry, "title"),
                date=_text(entry, "published"),
                text=" ".join(_text(entry, "summary").split()),
            )
            for entry in _entries(reply)
        ]

    async def run(
        self,
        query: str = "",
        ids: Sequence[str] = (),
        sort: Literal["relevance", "submittedDate"] = "relevance",
        page: int = 1,
    ) -> ApiResult:
        require_one_of(query=query, ids=ids)
        if query and not re.search(r"\b\w+:", query):
            query = _all_of(re.findall(r'"[^"]+"|[\w-]+', query))
        reply = await self._search_api(query, sort, offset_of(page), PER_PAGE, ids)
        rows = list(map(_paper, _entries(reply)))
        total = xml_root(reply, "feed").findtext("search:totalResults", None, _NAMESPACES)
        return ApiResult("arXiv papers", str(reply.url), rows=rows, note=range_note(len(rows), total, offset_of(page)))

    async def read(self, url: str) -> ApiResult | None:
        found = _ABSTRACT_URL.fullmatch(url)
        if not (found and (entries := _entries(await self.get(_API, id_list=found[1])))):
            return None
        full_text = Hyperlink("PDF", f"https://arxiv.org/pdf/{found[1]}")
        more = {"Abstract": _text(entries[0], "summary"), "Full text": full_text}
        return ApiResult(_text(entries[0], "title"), url, _paper(entries[0]) | more)

    def fault(self, reply: httpx.Response) -> Fault | None:
        if reply.status_code == 406:
            return "throttled"
        return "bad_request" if reply.is_success and b"arxiv.org/api/errors" in reply.content else None

    async def _search_api(
        self, query: str, sort: str, start: int, most: int, ids: Sequence[str] = ()
    ) -> httpx.Response:
        return await self.get(
            _API, id_list=",".join(ids) or None, search_query=query or None, sortBy=sort, start=start, max_results=most
        )


def _all_of(phrases: Sequence[str]) -> str:
    return " AND ".join(f"all:{phrase}" for phrase in phrases)


def _entries(reply: httpx.Response) -> list[etree._Element]:
    entries = xml_root(reply, "feed").findall("entry", _NAMESPACES)
    return [entry for entry in entries if _text(entry, "title")]  # an unknown id may give a blank


def _text(entry: etree._Element, path: str) -> str:
    return entry.findtext(path, "", _NAMESPACES)


def _paper(entry: etree._Element) -> dict[str, object]:
    name = _text(entry, "id").partition("/abs/")[2]
    return {
        "Title": Hyperlink(_text(entry, "title"), f"https://arxiv.org/abs/{name}"),
        "arXiv id": name,
        "Authors": [author.text for author in entry.findall("author/name", _NAMESPACES)],
        "Submitted": _text(entry, "published")[:10],
        "Last revised": _text(entry, "updated")[:10],
        "Categories": [category.get("term") for category in entry.findall("category", _NAMESPACES)],
        "Comments": _text(entry, "arxiv:comment"),
        "Journal reference": _text(entry, "arxiv:journal_ref"),
        "DOI": _text(entry, "arxiv:doi"),
    }

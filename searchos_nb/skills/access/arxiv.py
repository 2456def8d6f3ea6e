"""Preprints on arXiv."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from lxml import etree

from searchos_nb.skills.access.api import PER_PAGE, Api, one_of, skipped
from searchos_nb.skills.result import Link, Result, count
from searchos_nb.web.sources.arxiv import API, ATOM
from searchos_nb.web.sources.service import xml

_NAMES = {
    **ATOM,
    "arxiv": "http://arxiv.org/schemas/atom",
    "search": "http://a9.com/-/spec/opensearch/1.1/",
}
_ABSTRACT_URL = re.compile(r"https?://(?:www\.)?arxiv\.org/abs/((?:\d{4}\.\d{4,5}|[\w.-]+/\d{7})(?:v\d+)?)/?")


async def run(
    api: Api,
    query: str = "",
    ids: Sequence[str] = (),
    sort: Literal["relevance", "submittedDate"] = "relevance",
    page: int = 1,
) -> Result:
    one_of(query=query, ids=ids)
    if query and not re.search(r"\b\w+:", query):
        query = " AND ".join(f"all:{word}" for word in re.findall(r'"[^"]+"|[\w-]+', query))
    feed = await _feed(api, ids, search_query=query, sortBy=sort, start=skipped(page), max_results=PER_PAGE)
    rows = list(map(_paper, _entries(feed)))
    total = feed.findtext("search:totalResults", None, _NAMES)
    return Result("arXiv papers", api.url, rows=rows, note=count(len(rows), total, skipped(page)))


async def read(api: Api, url: str) -> Result | None:
    if not ((found := _ABSTRACT_URL.fullmatch(url)) and (entries := _entries(await _feed(api, [found[1]])))):
        return None
    more = {"Abstract": _text(entries[0], "summary"), "Full text": Link("PDF", f"https://arxiv.org/pdf/{found[1]}")}
    return Result(_text(entries[0], "title"), url, _paper(entries[0]) | more)


async def _feed(api: Api, ids: Sequence[str], **params: Any) -> etree._Element:
    return xml(await api.get(API, id_list=",".join(ids), **params), "feed")


def _entries(feed: etree._Element) -> list[etree._Element]:
    return [entry for entry in feed.findall("entry", _NAMES) if _text(entry, "title")]  # an unknown id may give a blank


def _text(entry: etree._Element, path: str) -> str:
    return entry.findtext(path, "", _NAMES)


def _paper(entry: etree._Element) -> dict[str, object]:
    name = _text(entry, "id").partition("/abs/")[2]
    return {
        "Title": Link(_text(entry, "title"), f"https://arxiv.org/abs/{name}"),
        "arXiv id": name,
        "Authors": [author.text for author in entry.findall("author/name", _NAMES)],
        "Submitted": _text(entry, "published")[:10],
        "Last revised": _text(entry, "updated")[:10],
        "Categories": [category.get("term") for category in entry.findall("category", _NAMES)],
        "Comments": _text(entry, "arxiv:comment"),
        "Journal reference": _text(entry, "arxiv:journal_ref"),
        "DOI": _text(entry, "arxiv:doi"),
    }

"""Publishers' records of works with a DOI."""

import re
from typing import Any
from urllib.parse import quote, unquote

from searchos_nb.errors import BadInput
from searchos_nb.skills.access.api import PER_PAGE, Api, skipped
from searchos_nb.skills.result import Link, Result, count
from searchos_nb.web.sources.crossref import WORKS, date_of, title_of
from searchos_nb.web.sources.service import unmark

_DOI = re.compile(r"(?:https?://(?:dx\.|www\.)?doi\.org/|doi:)?(10\.\d{4,9}/\S+)", re.IGNORECASE)
_SELECT = "DOI,URL,title,author,issued,container-title,volume,issue,page,publisher,type,is-referenced-by-count"


async def run(api: Api, doi: str = "", query: str = "", author: str = "", filter: str = "", page: int = 1) -> Result:
    if doi:
        if not (found := _DOI.fullmatch(doi.strip())):
            raise BadInput(f"{doi!r} is no DOI. One looks like 10.1000/xyz.")
        return await _work(api, found[1])
    if not (query or author or filter):
        raise BadInput("Give doi, or any of query, author and filter.")
    terms = {"query.bibliographic": query, "query.author": author, "filter": filter}
    reply = (await api.json(WORKS, **terms, rows=PER_PAGE, offset=skipped(page), select=_SELECT))["message"]
    rows = list(map(_record, reply["items"]))
    return Result("Crossref works", api.url, rows=rows, note=count(len(rows), reply["total-results"], skipped(page)))


async def read(api: Api, url: str) -> Result | None:
    found = _DOI.fullmatch(unquote(url))
    return await _work(api, found[1]) if found else None


async def _work(api: Api, doi: str) -> Result:
    work = (await api.json(f"{WORKS}/{quote(doi, safe='')}"))["message"]
    landing = work.get("resource", {}).get("primary", {}).get("URL")
    more = {"Abstract": unmark(work.get("abstract")), "Publisher's page": Link(None, landing)}
    return Result(title_of(work) or doi, api.url, _record(work) | more)


def _record(work: dict[str, Any]) -> dict[str, object]:
    names = ((one.get("given"), one.get("family"), one.get("name")) for one in work.get("author", []))
    return {
        "Title": Link(title_of(work), f"https://doi.org/{quote(work['DOI'])}"),
        "DOI": work["DOI"],
        "Authors": [" ".join(part for part in name if part) for name in names],
        "Published": date_of(work),
        "Journal or book": [unmark(title) for title in work.get("container-title", [])],
        "Volume": work.get("volume"),
        "Issue": work.get("issue"),
        "Pages": work.get("page"),
        "Publisher": work.get("publisher"),
        "Type": work.get("type"),
        "Citations": work.get("is-referenced-by-count"),
    }

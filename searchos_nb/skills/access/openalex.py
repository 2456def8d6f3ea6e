"""Scholarly works in OpenAlex, with citation counts and institutions."""

import re
from typing import Any, Literal

from searchos_nb.errors import BadInput
from searchos_nb.skills.access.api import PER_PAGE, Api, skipped
from searchos_nb.skills.result import Link, Result, count
from searchos_nb.web.sources.openalex import WORKS
from searchos_nb.web.sources.service import unmark

_WORK_URL = re.compile(r"https?://openalex\.org/(?:works/)?([Ww]\d+)")
_SELECT = "id,doi,title,publication_date,type,authorships,primary_location,cited_by_count,open_access"


async def run(
    api: Api,
    search: str = "",
    filter: str = "",
    sort: Literal["relevance", "cited_by_count", "publication_date"] = "relevance",
    page: int = 1,
) -> Result:
    if not (search or filter):
        raise BadInput("Give search, filter or both.")
    order, before = None if sort == "relevance" else f"{sort}:desc", skipped(page)
    reply = await api.json(
        WORKS, search=search, filter=filter, sort=order, per_page=PER_PAGE, page=page, select=_SELECT
    )
    rows = list(map(_record, reply["results"]))
    return Result("OpenAlex works", api.url, rows=rows, note=count(len(rows), reply["meta"]["count"], before))


async def read(api: Api, url: str) -> Result | None:
    if not (found := _WORK_URL.fullmatch(url)):
        return None
    work = await api.json(f"{WORKS}/{found[1].upper()}", select=_SELECT)
    return Result(unmark(work["title"]), url, _record(work))


def _record(work: dict[str, Any]) -> dict[str, object]:
    authorships = work.get("authorships") or []
    institutions = (place.get("display_name") for one in authorships for place in one.get("institutions") or [])
    return {
        "Title": Link(unmark(work["title"]), work["id"]),
        "OpenAlex id": work["id"].rpartition("/")[2],
        "DOI": (work.get("doi") or "").removeprefix("https://doi.org/"),
        "Authors": [one["author"].get("display_name") for one in authorships],
        "Institutions": list(dict.fromkeys(institutions)),
        "Published": (work.get("publication_date") or "").removesuffix("-01-01"),  # how it pads a bare year
        "Source": ((work.get("primary_location") or {}).get("source") or {}).get("display_name"),
        "Type": work.get("type"),
        "Citations": work.get("cited_by_count"),
        "Open access": (work.get("open_access") or {}).get("is_oa"),
    }

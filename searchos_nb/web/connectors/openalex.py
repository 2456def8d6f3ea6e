"""OpenAlex: scholarly works, with citations and institutions. With no key it allows about 100 searches a day."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, Literal

from searchos_nb.errors import BadInput, Fault
from searchos_nb.web.connectors.api import PER_PAGE, Api, ApiResult, Hyperlink, offset_of, range_note
from searchos_nb.web.connectors.query import Query
from searchos_nb.web.connectors.service import strip_markup
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit

if TYPE_CHECKING:
    import httpx

_WORKS = "https://api.openalex.org/works"
_WORK_URL = re.compile(r"https?://openalex\.org/(?:works/)?([Ww]\d+)")
_SELECT = "id,doi,title,publication_date,type,authorships,primary_location,cited_by_count,open_access"


class OpenAlex(Api):
    """Searches and filters the scholarly works in the OpenAlex catalogue."""

    name = "openalex"
    skill = "openalex"
    hosts = ("api.openalex.org",)
    intents = ("academic",)
    english_only = True
    wants_contact = True
    weight = 0.85
    key_variable = "OPENALEX_API_KEY"
    pace = Pace(10, 1)

    def params(self) -> dict[str, str | None]:
        return {"api_key": self.key}

    async def search(self, query: Query) -> list[Hit]:
        found, _ = await self.get_json(
            _WORKS,
            search=" ".join(query.keywords),
            per_page=min(query.limit, 100),
            page=query.page,
            select="id,doi,title,publication_date,primary_location,abstract_inverted_index",
        )
        return [
            Hit(
                (work.get("primary_location") or {}).get("landing_page_url") or work.get("doi") or work["id"],
                strip_markup(work.get("title")),
                date=work.get("publication_date"),
                text=_abstract(work),
            )
            for work in found["results"]
        ]

    async def run(
        self,
        search: str = "",
        filter: str = "",
        sort: Literal["relevance", "cited_by_count", "publication_date"] = "relevance",
        page: int = 1,
    ) -> ApiResult:
        if not (search or filter):
            raise BadInput("Give search, filter or both.")
        order = None if sort == "relevance" else f"{sort}:desc"
        skipped = offset_of(page)
        reply, url = await self.get_json(
            _WORKS, search=search, filter=filter, sort=order, per_page=PER_PAGE, page=page, select=_SELECT
        )
        rows = list(map(_record, reply["results"]))
        return ApiResult("OpenAlex works", url, rows=rows, note=range_note(len(rows), reply["meta"]["count"], skipped))

    async def read(self, url: str) -> ApiResult | None:
        if not (found := _WORK_URL.fullmatch(url)):
            return None
        work, _ = await self.get_json(f"{_WORKS}/{found[1].upper()}", select=_SELECT)
        return ApiResult(strip_markup(work["title"]), url, _record(work))

    def fault(self, reply: httpx.Response) -> Fault | None:
        return "out_of_quota" if reply.status_code == 429 and "budget" in reply.text.lower() else None


def _abstract(work: dict[str, Any]) -> str:
    """Rebuild a work's abstract, which OpenAlex gives as each word with its positions."""
    index = work.get("abstract_inverted_index") or {}
    in_order = sorted((position, word) for word, positions in index.items() for position in positions)
    return " ".join(word for _, word in in_order)


def _record(work: dict[str, Any]) -> dict[str, object]:
    authorships = work.get("authorships") or []
    institutions = (
        place.get("display_name") for authorship in authorships for place in authorship.get("institutions") or []
    )
    return {
        "Title": Hyperlink(strip_markup(work["title"]), work["id"]),
        "OpenAlex id": work["id"].rpartition("/")[2],
        "DOI": (work.get("doi") or "").removeprefix("https://doi.org/"),
        "Authors": [authorship["author"].get("display_name") for authorship in authorships],
        "Institutions": list(dict.fromkeys(institutions)),
        "Published": (work.get("publication_date") or "").removesuffix("-01-01"),  # how it pads a bare year
        "Source": ((work.get("primary_location") or {}).get("source") or {}).get("display_name"),
        "Type": work.get("type"),
        "Citations": work.get("cited_by_count"),
        "Open access": (work.get("open_access") or {}).get("is_oa"),
    }

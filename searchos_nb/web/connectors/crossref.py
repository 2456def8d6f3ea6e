"""Crossref: publishers' records of works with a DOI."""

from __future__ import annotations

import re
from itertools import takewhile
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from searchos_nb.errors import BadInput
from searchos_nb.web.connectors.api import PER_PAGE, Api, ApiResult, Hyperlink, offset_of, range_note
from searchos_nb.web.connectors.query import Query
from searchos_nb.web.connectors.service import strip_markup
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit

if TYPE_CHECKING:
    import httpx

_WORKS = "https://api.crossref.org/works"
_DOI = re.compile(r"(?:https?://(?:dx\.|www\.)?doi\.org/|doi:)?(10\.\d{4,9}/\S+)", re.IGNORECASE)
_SELECT = "DOI,URL,title,author,issued,container-title,volume,issue,page,publisher,type,is-referenced-by-count"


class Crossref(Api):
    """Searches Crossref for published works, and looks them up by DOI."""

    name = "crossref"
    skill = "crossref"
    hosts = ("api.crossref.org",)
    searched_sites = ("doi.org",)
    intents = ("academic",)
    english_only = True
    wants_contact = True
    weight = 0.8

    @property
    def pace(self) -> Pace:
        return Pace(3, 1, at_once=3) if self.email else Pace(1, 1, at_once=1)

    def params(self) -> dict[str, str | None]:
        return {"mailto": self.email}

    async def search(self, query: Query) -> list[Hit]:
        found, _ = await self.get_json(
            _WORKS,
            query=" ".join(query.keywords),
            rows=min(query.limit, 1000),
            offset=query.offset,
            select="DOI,URL,title,issued,abstract",
        )
        return [
            Hit(work["URL"], _title_of(work), date=_date_of(work), text=strip_markup(work.get("abstract")))
            for work in found["message"]["items"]
        ]

    async def run(self, doi: str = "", query: str = "", author: str = "", filter: str = "", page: int = 1) -> ApiResult:
        if doi:
            if not (found := _DOI.fullmatch(doi.strip())):
                raise BadInput(f"{doi!r} is no DOI. One looks like 10.1000/xyz.")
            return await self._work(found[1])
        if not (query or author or filter):
            raise BadInput("Give doi, or any of query, author and filter.")
        wanted = {"query.bibliographic": query, "query.author": author, "filter": filter}
        reply, url = await self.get_json(_WORKS, **wanted, rows=PER_PAGE, offset=offset_of(page), select=_SELECT)
        rows = list(map(_record, reply["message"]["items"]))
        total = reply["message"]["total-results"]
        return ApiResult("Crossref works", url, rows=rows, note=range_note(len(rows), total, offset_of(page)))

    async def read(self, url: str) -> ApiResult | None:
        found = _DOI.fullmatch(unquote(url))
        return await self._work(found[1]) if found else None

    def requested_spacing(self, reply: httpx.Response) -> float | None:
        calls = reply.headers.get("x-rate-limit-limit", "")
        seconds = reply.headers.get("x-rate-limit-interval", "1s").removesuffix("s")
        if not (calls.isdecimal() and seconds.isdecimal()):
            return None
        return int(seconds) / max(1, int(calls))

    async def _work(self, doi: str) -> ApiResult:
        reply, url = await self.get_json(f"{_WORKS}/{quote(doi, safe='')}")
        work = reply["message"]
        landing = work.get("resource", {}).get("primary", {}).get("URL")
        more = {"Abstract": strip_markup(work.get("abstract")), "Publisher's page": Hyperlink(None, landing)}
        return ApiResult(_title_of(work) or doi, url, _record(work) | more)


def _title_of(work: dict[str, Any]) -> str:
    return strip_markup(" ".join(work.get("title", [])))


def _date_of(work: dict[str, Any]) -> str:
    parts = (work.get("issued", {}).get("date-parts") or [[]])[0]
    return "-".join(f"{part:02}" for part in takewhile(bool, parts))


def _record(work: dict[str, Any]) -> dict[str, object]:
    names = ((author.get("given"), author.get("family"), author.get("name")) for author in work.get("author", []))
    return {
        "Title": Hyperlink(_title_of(work), f"https://doi.org/{quote(work['DOI'])}"),
        "DOI": work["DOI"],
        "Authors": [" ".join(part for part in name if part) for name in names],
        "Published": _date_of(work),
        "Journal or book": [strip_markup(title) for title in work.get("container-title", [])],
        "Volume": work.get("volume"),
        "Issue": work.get("issue"),
        "Pages": work.get("page"),
        "Publisher": work.get("publisher"),
        "Type": work.get("type"),
        "Citations": work.get("is-referenced-by-count"),
    }

"""The World Bank's indicators, by country and year."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs

from searchos_nb.errors import BadInput, Fault, WebError
from searchos_nb.text import terms
from searchos_nb.web.connectors.api import PER_PAGE, Api, ApiResult, JsonReply, range_note, require_one_of
from searchos_nb.web.ratelimit import Pace

if TYPE_CHECKING:
    import httpx

MAX_ROWS = 5000
RECENT_YEARS = 15  # of every country, these fit in MAX_ROWS

_API = "https://api.worldbank.org/v2"
_INDICATOR_URL = re.compile(r"https?://data\.worldbank\.org/indicator/([\w.]+)/?(?:\?(.*))?")


class WorldBank(Api):
    """Finds the World Bank's indicators by name, and looks up their values by country and year."""

    name = "worldbank"
    skill = "worldbank"
    hosts = ("api.worldbank.org",)
    pace = Pace(5, 1)

    async def run(
        self, indicator: str = "", countries: Sequence[str] = (), years: str = "", find: str = ""
    ) -> ApiResult:
        require_one_of(indicator=indicator, find=find)
        if find:
            return await self._find_indicators(find)
        if not (re.fullmatch(r"\w[\w.]*", indicator) and all(re.fullmatch(r"\w{2,3}", code) for code in countries)):
            raise BadInput("indicator is a code such as SP.POP.TOTL, and countries are ISO codes such as PE or PER.")
        if not re.fullmatch(r"(\d{4}(:\d{4})?)?", years):
            raise BadInput("years is one year or a range, such as 2015:2020.")
        regions = set() if countries else await self._aggregate_codes()
        url = f"{_API}/country/{';'.join(countries) or 'all'}/indicator/{indicator}"
        (paging, found), url = await (self._get_list(url, date=years) if years else self._latest(url))
        rows = [
            {
                "Country": entry["country"]["value"],
                "Code": entry["countryiso3code"],
                "Year": entry["date"],
                entry["indicator"]["value"]: entry["value"],
            }
            for entry in found or []
            if entry["value"] is not None and entry["country"]["id"] not in regions
        ]
        title = found[0]["indicator"]["value"] if found else indicator
        total = None if int(paging["pages"]) > 1 else len(rows)
        return ApiResult(title, url, rows=rows, note=range_note(len(rows), total))

    async def read(self, url: str) -> ApiResult | None:
        """Give an indicator's page through the API, since the site draws it with scripts."""
        if not (found := _INDICATOR_URL.fullmatch(url)):
            return None
        asked = {name: values[0] for name, values in parse_qs(found[2] or "").items()}
        countries = asked["locations"].split("-") if "locations" in asked else []
        years = f"{asked['start']}:{asked['end']}" if asked.keys() >= {"start", "end"} else ""
        return replace(await self.run(found[1], countries, years), url=url)

    def fault(self, reply: httpx.Response) -> Fault | None:
        is_error = re.search(rb'^\W*"message"|<wb:error', reply.content[:300])
        return "bad_request" if reply.is_success and is_error else None

    async def _get_list(self, url: str, **params: Any) -> JsonReply:
        """Request a list. Its data is a pair: facts on the list's pages, and the items or None."""
        return await self.get_json(url, format="json", per_page=MAX_ROWS, **params)

    async def _latest(self, url: str) -> JsonReply:
        """Each country's most recent value."""
        try:
            return await self._get_list(url, mrnev=1)
        except WebError as error:
            if error.fault != "bad_request":
                raise
        # Some indicators, such as those on debt, refuse `mrnev`. `mrv` counts the years that have no value too.
        (paging, found), url = await self._get_list(url, mrv=RECENT_YEARS)
        known = sorted((entry for entry in found or [] if entry["value"] is not None), key=lambda entry: entry["date"])
        return JsonReply((paging, list({entry["country"]["id"]: entry for entry in known}.values())), url)

    async def _aggregate_codes(self) -> set[str]:
        """The codes of the world, regions and income groups, which come with "all" and would top every ranking."""
        (_, places), _ = await self._get_list(f"{_API}/country")
        regions = (place for place in places if place["region"]["value"] == "Aggregates")
        return {place[code] for place in regions for code in ("id", "iso2Code")}

    async def _find_indicators(self, text: str) -> ApiResult:
        """Find indicators by name. The API has no search, but its main indicators, source 2, are few enough to sift."""
        (_, listed), url = await self._get_list(f"{_API}/source/2/indicator")
        wanted = set(terms(text))
        found = [entry for entry in listed if wanted <= set(terms(entry["name"]))]
        found.sort(key=lambda entry: len(entry["name"]))
        rows = [{"Indicator": entry["id"], "Name": entry["name"]} for entry in found[:PER_PAGE]]
        return ApiResult("World Bank indicators", url, rows=rows, note=range_note(len(rows), len(found)))

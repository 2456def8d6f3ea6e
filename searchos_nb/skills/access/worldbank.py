"""The World Bank's indicators, by country and year."""

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import parse_qs

from searchos_nb.errors import BadInput
from searchos_nb.skills.access.api import PER_PAGE, Api, one_of
from searchos_nb.skills.result import Result, count
from searchos_nb.values import terms

MOST = 5000

_API = "https://api.worldbank.org/v2"
_INDICATOR_URL = re.compile(r"https?://data\.worldbank\.org/indicator/([\w.]+)/?(?:\?(.*))?")


async def run(api: Api, indicator: str = "", countries: Sequence[str] = (), years: str = "", find: str = "") -> Result:
    one_of(indicator=indicator, find=find)
    if find:
        return await _find(api, find)
    if not (re.fullmatch(r"\w[\w.]*", indicator) and all(re.fullmatch(r"\w{2,3}", code) for code in countries)):
        raise BadInput("indicator is a code such as SP.POP.TOTL, and countries are ISO codes such as PE or PER.")
    if not re.fullmatch(r"(\d{4}(:\d{4})?)?", years):
        raise BadInput("years is one year or a range, such as 2015:2020.")
    regions = set() if countries else await _regions(api)
    url = f"{_API}/country/{';'.join(countries) or 'all'}/indicator/{indicator}"
    about, found = await api.json(url, format="json", per_page=MOST, date=years, mrnev=None if years else 1)
    rows = [
        {
            "Country": one["country"]["value"],
            "Code": one["countryiso3code"],
            "Year": one["date"],
            one["indicator"]["value"]: one["value"],
        }
        for one in found or []
        if one["value"] is not None and one["country"]["id"] not in regions
    ]
    title = found[0]["indicator"]["value"] if found else indicator
    return Result(title, api.url, rows=rows, note=count(len(rows), None if int(about["pages"]) > 1 else len(rows)))


async def read(api: Api, url: str) -> Result | None:
    """The site draws these pages with scripts."""
    if not (found := _INDICATOR_URL.fullmatch(url)):
        return None
    asked = {name: values[0] for name, values in parse_qs(found[2] or "").items()}
    countries = asked["locations"].split("-") if "locations" in asked else []
    years = f"{asked['start']}:{asked['end']}" if asked.keys() >= {"start", "end"} else ""
    return replace(await run(api, found[1], countries, years), url=url)


async def _regions(api: Api) -> set[str]:
    """Asked for all countries, the API adds the world, regions and income groups, which would top every ranking."""
    _, places = await api.json(f"{_API}/country", format="json", per_page=MOST)
    regions = (place for place in places if place["region"]["value"] == "Aggregates")
    return {place[code] for place in regions for code in ("id", "iso2Code")}


async def _find(api: Api, text: str) -> Result:
    """The API has no search, but its World Development Indicators, source 2, are few enough to sift."""
    _, listed = await api.json(f"{_API}/source/2/indicator", format="json", per_page=MOST)
    wanted = set(terms(text))
    found = sorted((one for one in listed if wanted <= set(terms(one["name"]))), key=lambda one: len(one["name"]))
    rows = [{"Indicator": one["id"], "Name": one["name"]} for one in found[:PER_PAGE]]
    return Result("World Bank indicators", api.url, rows=rows, note=count(len(rows), len(found)))

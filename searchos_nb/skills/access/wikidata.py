"""Wikidata's items by name, one item's statements, or a table from a SPARQL query."""

import re
from collections import defaultdict

from searchos_nb.errors import BadInput
from searchos_nb.skills.access.api import Api, one_of
from searchos_nb.skills.result import Link, Result, count

MOST = 2000
_ENTITY = "http://www.wikidata.org/entity/"
_ITEM_URL = re.compile(r"https?://(?:www\.|m\.)?wikidata\.org/(?:wiki|entity)/(Q\d+)")
_MOMENT = re.compile(r"(-?\d+)-(\d\d)-(\d\d)T00:00:00Z")
_NO_UNIT = f"{_ENTITY}Q199"

# One request, where the entity API would take several more for the labels.
_STATEMENTS = """SELECT ?itemLabel ?propertyLabel ?value ?valueLabel ?unit ?unitLabel ?precision ?when ?until WHERE {
VALUES ?item { wd:%s }
?item ?claim ?statement .
?property wikibase:claim ?claim ; wikibase:statementProperty ?simple .
?statement a wikibase:BestRank ; ?simple ?value .
OPTIONAL { ?property wikibase:statementValue ?full . ?statement ?full ?node .
  OPTIONAL { ?node wikibase:quantityUnit ?unit } OPTIONAL { ?node wikibase:timePrecision ?precision } }
OPTIONAL { ?statement pq:P585 ?when } OPTIONAL { ?statement pq:P582 ?until }
SERVICE wikibase:label { bd:serviceParam wikibase:language "%s,mul,en" } }"""


async def run(api: Api, search: str = "", item: str = "", sparql: str = "", language: str = "en") -> Result:
    one_of(search=search, item=item, sparql=sparql)
    if not re.fullmatch(r"[a-z]+(-[a-z]+)*", language):
        raise BadInput("language is a code such as en or zh.")
    if item:
        if not (re.fullmatch(r"Q\d+", item) and (found := await _item(api, item, language))):
            raise BadInput(f"Wikidata has no item {item!r}. Search by name for its id, such as Q42.")
        return found
    if search:
        return await _search(api, search, language)
    names, bindings = await _query(api, sparql)
    rows = [{name: _plain(found.get(name, "")) for name in names} for found in bindings[:MOST]]
    return Result("Wikidata query", api.url, rows=rows, note=count(len(rows), len(bindings)))


async def read(api: Api, url: str) -> Result | None:
    found = _ITEM_URL.fullmatch(url)
    return await _item(api, found[1], "en") if found else None


async def _search(api: Api, name: str, language: str) -> Result:
    params = {"search": name, "language": language, "uselang": language, "limit": 20, "format": "json"}
    reply = await api.json("https://www.wikidata.org/w/api.php", action="wbsearchentities", **params)
    rows = [
        {"Item": _plain(_ENTITY + hit["id"]), "Label": hit.get("label"), "Description": hit.get("description")}
        for hit in reply["search"]
    ]
    total = None if "search-continue" in reply else len(rows)
    return Result("Wikidata search", api.url, rows=rows, note=count(len(rows), total))


async def _query(api: Api, sparql: str) -> tuple[list[str], list[dict[str, str]]]:
    reply = await api.json("https://query.wikidata.org/sparql", query=sparql, format="json")
    bindings = [{name: cell["value"] for name, cell in found.items()} for found in reply["results"]["bindings"]]
    return reply["head"]["vars"], bindings


async def _item(api: Api, item: str, language: str) -> Result | None:
    _, statements = await _query(api, _STATEMENTS % (item, language))
    fields: defaultdict[str, list[str]] = defaultdict(list)
    for found in statements:
        if "/.well-known/genid/" in found["value"]:  # stands for "unknown"
            continue
        text = found.get("valueLabel", found["value"])
        if moment := _MOMENT.fullmatch(found["value"]):
            if (precision := int(found.get("precision", 9))) < 9:  # a decade or a century, written as one day
                continue
            text = "-".join(moment.groups()[: precision - 8])
        if found.get("unit", _NO_UNIT) != _NO_UNIT:
            text += f" {found['unitLabel']}"
        for name, words in (("when", "in"), ("until", "until")):
            if moment := _MOMENT.fullmatch(found.get(name, "")):
                text += f" ({words} {moment[1]})"
        if text not in fields[found["propertyLabel"]]:
            fields[found["propertyLabel"]].append(text)
    return Result(statements[0]["itemLabel"], f"https://www.wikidata.org/wiki/{item}", fields) if fields else None


def _plain(value: str) -> str | Link:
    if value.startswith(_ENTITY):
        name = value.removeprefix(_ENTITY)
        return Link(name, f"https://www.wikidata.org/wiki/{name}")
    if moment := _MOMENT.fullmatch(value):
        # A bare year or month comes padded to its first day. Leaving the padding off is coarser but never false.
        year, month, day = moment.groups()
        return year if month == day == "01" else f"{year}-{month}" if day == "01" else f"{year}-{month}-{day}"
    return "" if "/.well-known/genid/" in value else value

"""Wikipedia and Wikidata. They share an API's errors, a rate limit, and the wish to know who is calling."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote, unquote, urljoin

from searchos_nb.errors import BadInput, Fault, WebError
from searchos_nb.text import terms
from searchos_nb.web.connectors.api import PER_PAGE, Api, ApiResult, Hyperlink, JsonReply, range_note, require_one_of
from searchos_nb.web.connectors.query import Query
from searchos_nb.web.connectors.service import json_field, strip_markup
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit

if TYPE_CHECKING:
    import httpx

_ASK_FOR_A_CONTACT = (
    "Wikimedia limits or refuses callers that give no contact. "
    "Set SEARCHOS_CONTACT to your email address, or run `searchos setup`."
)
_FAULTS: dict[str, Fault] = {
    "ratelimited": "throttled",
    "maxlag": "throttled",
    "cirrussearch-too-busy-error": "throttled",
    "cirrussearch-backend-error": "unreachable",
    "no-such-entity": "missing",
    "missingtitle": "missing",
}

MAX_CATEGORY_BATCHES = 4  # of 500 members of a category

# Articles are left to the general reader: the API gives the same HTML under a far tighter rate limit.
_CATEGORY = re.compile(r"https?://(?!www\.)([a-z-]+)\.(?:m\.)?wikipedia\.org/wiki/Category(?::|%3A)([^?]+)")

MAX_ROWS = 2000
_ENTITY = "http://www.wikidata.org/entity/"
_ITEM_URL = re.compile(r"https?://(?:www\.|m\.)?wikidata\.org/(?:wiki|entity)/(Q\d+)")
_MOMENT = re.compile(r"(-?\d{4})-(\d\d)-(\d\d)T00:00:00Z")
_UNKNOWN_VALUE = "/.well-known/genid/"  # in the address that stands for one
_NO_UNIT = f"{_ENTITY}Q199"
_JULIAN = f"{_ENTITY}Q1985786"
_YEAR, _MONTH, _DAY = 9, 10, 11  # Wikidata's numbers for a date's precision
# The query service repeats the query, and only then says what is wrong. A time-out may follow rows sent with a 200.
_QUERY_FAULT = re.compile(r"^java\.util\.concurrent\.(?:(TimeoutException)|.*MalformedQueryException: (.+))", re.M)

# One request, where the entity API would take several more for the labels.
_STATEMENTS = """SELECT ?itemLabel ?propertyLabel ?value ?valueLabel ?unit ?unitLabel ?precision ?calendar ?when ?until
WHERE { VALUES ?item { wd:%s }
?item ?claim ?statement .
?property wikibase:claim ?claim ; wikibase:statementProperty ?simple .
?statement a wikibase:BestRank ; ?simple ?value .
OPTIONAL { ?property wikibase:statementValue ?full . ?statement ?full ?node .
  OPTIONAL { ?node wikibase:quantityUnit ?unit }
  OPTIONAL { ?node wikibase:timePrecision ?precision ; wikibase:timeCalendarModel ?calendar } }
OPTIONAL { ?statement pq:P585 ?when } OPTIONAL { ?statement pq:P582 ?until }
SERVICE wikibase:label { bd:serviceParam wikibase:language "%s,mul,en" } }"""


class Wikimedia(Api):
    """The base of the Wikipedia and Wikidata connectors, with the rate limit and error handling that they share."""

    wants_contact = True

    @property
    def pace(self) -> Pace:
        return Pace(200 if self.settings.contact else 10, 60, at_once=3)

    @property
    def rate_limit_name(self) -> str:
        return super().rate_limit_name.replace(self.name, "wikimedia", 1)

    def fault(self, reply: httpx.Response) -> Fault | None:
        errors = json_field(reply, "errors") or [json_field(reply, "error")]
        return _FAULTS.get(errors[0].get("code", ""), "bad_request") if isinstance(errors[0], dict) else None

    def remedy_for(self, fault: Fault) -> str:
        asks = fault in ("throttled", "blocked") and not self.settings.contact
        return _ASK_FOR_A_CONTACT if asks else ""


class Wikipedia(Wikimedia):
    """Searches Wikipedia or another MediaWiki site, reads its articles, and lists the pages in a category."""

    name = "wikipedia"
    skill = "mediawiki"
    hosts = searched_sites = ("wikipedia.org",)
    intents = ("general", "knowledge")

    async def search(self, query: Query) -> list[Hit]:
        editions = (
            re.fullmatch(r"(?!www\.)([a-z]+(?:-[a-z]+)*)\.(?:m\.)?wikipedia\.org", site) for site in query.sites
        )
        site = _WikiApi(self, next((found[1] for found in editions if found), query.language))
        words = re.sub(r'[:*?~!\\"]', " ", query.plain).split()  # these signs are syntax there
        # Every word must match, so a whole question often finds nothing until any word may.
        for text in dict.fromkeys([" ".join(words), " OR ".join(word for word in words if terms(word))]):
            found = await site.search(text[:300].removesuffix(" OR"), min(query.limit, 500), query.offset)
            if found.hits or found.total or not terms(text):
                break
        return found.hits

    async def run(self, title: str = "", search: str = "", category: str = "", wiki: str = "en") -> ApiResult:
        require_one_of(title=title, search=search, category=category)
        site = _WikiApi(self, wiki)
        if category:
            return await site.category(category)
        if title:
            reply, _ = await site.call(action="parse", page=title, prop="text", redirects=1, disableeditsection=1)
            page = reply["parse"]
            return ApiResult(page["title"], site.page_url(page["title"]), markup=page["text"], language=site.language)
        found = await site.search(search, PER_PAGE)
        rows = [{"Title": Hyperlink(hit.title, hit.url), "Excerpt": hit.snippet} for hit in found.hits]
        return ApiResult("Wiki search", found.url, rows=rows, note=range_note(len(rows), found.total))

    async def read(self, url: str) -> ApiResult | None:
        if not (found := _CATEGORY.fullmatch(url)):
            return None
        return await _WikiApi(self, found[1]).category(unquote(found[2]).replace("_", " "))


class _WikiSearch(NamedTuple):
    hits: list[Hit]
    total: int | None
    url: str


class _WikiApi:
    """The API of one edition of Wikipedia, or of another MediaWiki site."""

    def __init__(self, api: Api, wiki: str) -> None:
        self._api = api
        self.language = wiki if re.fullmatch(r"[a-z]+(-[a-z]+)*", wiki) else ""
        if not (self.language or re.fullmatch(r"https?://[^?#]+/api\.php", wiki)):
            raise BadInput("wiki is a language code of Wikipedia, or another wiki's URL ending in /api.php.")
        self._url = f"https://{wiki}.wikipedia.org/w/api.php" if self.language else wiki

    async def call(self, **params: Any) -> JsonReply:
        params |= {"format": "json", "formatversion": 2}
        if self.language:
            return await self._api.get_json(self._url, **params)
        query = "&".join(f"{name}={quote(str(value), safe='')}" for name, value in params.items())
        page = await self._api.open(f"{self._url}?{query}")
        reply = json.loads(page.body)
        if "error" in reply:
            raise BadInput(f"The wiki says: {str(reply['error'].get('info'))[:200]}")
        return JsonReply(reply, page.url)

    def page_url(self, title: str) -> str:
        path = quote(title.replace(" ", "_"), safe="/:(),")
        return urljoin(self._url, f"/wiki/{path}" if self.language else f"index.php?title={path}")

    async def search(self, text: str, most: int, offset: int = 0) -> _WikiSearch:
        reply, url = await self.call(action="query", list="search", srsearch=text, srlimit=most, sroffset=offset)
        hits = [
            Hit(
                self.page_url(item["title"]),
                item["title"],
                strip_markup(item.get("snippet")),
                date=item.get("timestamp"),
            )
            for item in reply["query"]["search"]
        ]
        return _WikiSearch(hits, reply["query"].get("searchinfo", {}).get("totalhits"), url)

    async def category(self, name: str) -> ApiResult:
        title = f"Category:{name.removeprefix('Category:')}"  # every language accepts the English prefix
        members: list[dict[str, Any]] = []
        continuation: dict[str, str] = {}
        for _ in range(MAX_CATEGORY_BATCHES):
            reply, _ = await self.call(
                action="query", list="categorymembers", cmtitle=title, cmlimit=500, cmprop="title|type", **continuation
            )
            members += reply["query"]["categorymembers"]
            if not (continuation := reply.get("continue", {})):
                break
        links = [(member["type"], Hyperlink(member["title"], self.page_url(member["title"]))) for member in members]
        rows = [{"Page": link, "Type": kind} for kind, link in links if kind != "file"]
        return ApiResult(
            title, self.page_url(title), rows=rows, note=range_note(len(rows), None if continuation else len(rows))
        )


class Wikidata(Wikimedia):
    """Searches Wikidata's items by name, reads an item's statements, and runs SPARQL queries."""

    name = "wikidata"
    skill = "wikidata"
    hosts = searched_sites = ("wikidata.org",)
    intents = ("knowledge",)
    weight = 0.6

    async def search(self, query: Query) -> list[Hit]:
        found, _ = await self._search_entities(query.plain, query.language, min(query.limit, 50), query.offset)
        return [Hit(_url_of(item["id"]), item.get("label"), item.get("description")) for item in found["search"]]

    async def run(self, search: str = "", item: str = "", sparql: str = "", language: str = "en") -> ApiResult:
        require_one_of(search=search, item=item, sparql=sparql)
        if not re.fullmatch(r"[a-z]+(-[a-z]+)*", language):
            raise BadInput("language is a code such as en or zh.")
        if item:
            if not (re.fullmatch(r"Q\d+", item) and (found := await self._item(item, language))):
                raise BadInput(
                    f"Wikidata's query service has no item {item!r}, and holds no scholarly articles. "
                    "Search by name for an id, such as Q42."
                )
            return found
        if search:
            return await self._items_named(search, language)
        names, bindings, url = await self._run_sparql(sparql)
        rows = [{name: _sparql_cell(found.get(name, "")) for name in names} for found in bindings[:MAX_ROWS]]
        return ApiResult("Wikidata query", url, rows=rows, note=range_note(len(rows), len(bindings)))

    async def read(self, url: str) -> ApiResult | None:
        found = _ITEM_URL.fullmatch(url)
        return await self._item(found[1], "en") if found else None

    def fault(self, reply: httpx.Response) -> Fault | None:
        """Count a failed query, such as one that ran out of time, as a bad request, so that it is not sent again.

        The service rations each caller by time.
        """
        return "bad_request" if _QUERY_FAULT.search(reply.text) else super().fault(reply)

    def error_for(self, fault: Fault, reply: httpx.Response, retry_after: float | None = None) -> WebError:
        if not (found := _QUERY_FAULT.search(reply.text)):
            return super().error_for(fault, reply, retry_after)
        cause = "It ran out of time, so ask for less." if found[1] else found[2][:200]
        return WebError(f"{self.name_and_address} did not accept the query. {cause}", fault)

    async def _search_entities(self, name: str, language: str, most: int, offset: int = 0) -> JsonReply:
        params = {"search": name, "language": language, "uselang": language, "limit": most, "continue": offset}
        return await self.get_json(
            "https://www.wikidata.org/w/api.php", action="wbsearchentities", format="json", **params
        )

    async def _items_named(self, name: str, language: str) -> ApiResult:
        reply, url = await self._search_entities(name, language, 20)
        rows = [
            {
                "Item": _sparql_cell(_ENTITY + hit["id"]),
                "Label": hit.get("label"),
                "Description": hit.get("description"),
            }
            for hit in reply["search"]
        ]
        total = None if "search-continue" in reply else len(rows)
        return ApiResult("Wikidata search", url, rows=rows, note=range_note(len(rows), total))

    async def _run_sparql(self, sparql: str) -> tuple[list[str], list[dict[str, str]], str]:
        """The variables, a row of their values for each match, and the URL that was asked."""
        reply, url = await self.get_json("https://query.wikidata.org/sparql", query=sparql, format="json")
        bindings = [{name: cell["value"] for name, cell in found.items()} for found in reply["results"]["bindings"]]
        return reply["head"]["vars"], bindings, url

    async def _item(self, item: str, language: str) -> ApiResult | None:
        """An item's statements as labelled fields. None if it has none."""
        _, statements, _ = await self._run_sparql(_STATEMENTS % (item, language))
        fields: defaultdict[str, list[str]] = defaultdict(list)
        for statement in statements:
            text = _statement_text(statement)
            if text is not None and text not in fields[statement["propertyLabel"]]:
                fields[statement["propertyLabel"]].append(text)
        return ApiResult(statements[0]["itemLabel"], _url_of(item), fields) if fields else None


def _statement_text(statement: dict[str, str]) -> str | None:
    """A statement's value with its unit and dates. None for an unknown value, or a date vaguer than a year."""
    if _UNKNOWN_VALUE in statement["value"]:
        return None
    precision = int(statement.get("precision", _YEAR))
    if precision < _YEAR:  # a decade or a century, written as one day
        return None
    text = statement.get("valueLabel", statement["value"])
    if moment := _MOMENT.fullmatch(statement["value"]):
        text = _format_date(moment, precision)
        if precision >= _DAY and statement.get("calendar") == _JULIAN:  # other sources will give another day
            text += " (converted from the Julian calendar)"
    if statement.get("unit", _NO_UNIT) != _NO_UNIT:
        text += f" {statement['unitLabel']}"
    for qualifier, preposition in (("when", "in"), ("until", "until")):
        if moment := _MOMENT.fullmatch(statement.get(qualifier, "")):
            text += f" ({preposition} {_format_date(moment, _YEAR)})"
    return text


def _url_of(item: str) -> str:
    return f"https://www.wikidata.org/wiki/{item}"


def _format_date(moment: re.Match[str], precision: int) -> str:
    """A date to that precision. The query service has a year 0, so its year -457 is 458 BC."""
    if (year := int(moment[1])) <= 0:
        return f"{1 - year} BC"
    return "-".join(moment.groups()[: precision - _YEAR + 1])


def _sparql_cell(value: str) -> str | Hyperlink:
    """A value from a query as a table's cell: an item as a link, and a date without its time."""
    if value.startswith(_ENTITY):
        name = value.removeprefix(_ENTITY)
        return Hyperlink(name, _url_of(name))
    if moment := _MOMENT.fullmatch(value):
        # A bare year or month comes padded to its first day. Leaving the padding off is coarser but never false.
        _, month, day = moment.groups()
        if day != "01":
            return _format_date(moment, _DAY)
        return _format_date(moment, _YEAR if month == "01" else _MONTH)
    return "" if _UNKNOWN_VALUE in value else value

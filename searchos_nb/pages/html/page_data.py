"""Reads what a page states but does not show, such as JSON-LD, microdata and meta tags, into a last section.

What the page shows already, or what another of these sources has said, is left out.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from lxml.etree import _Element as Element

from searchos_nb.pages import limits
from searchos_nb.pages.html.markup import elements_with, text_of
from searchos_nb.pages.html.scripts import PageKind, script_data
from searchos_nb.pages.html.spans import ElementSpans
from searchos_nb.pages.json_xml import JsonValue, flatten, json_to_nodes, load_json
from searchos_nb.pages.nodes import Block, Definition, Node, blocks, one_line

Thing = dict[str, JsonValue]

_ABOUT_THE_SITE = re.compile(
    r"Breadcrumb(List)?|WebSite|SiteNavigationElement|ImageObject|WP(Header|Footer|SideBar|AdBlock)|\w+Action"
)
SINGLE_THING_TYPE = re.compile(r"(Article|Posting|Recipe|Product)$")  # the types of a page that is about one thing
_SKIPPED_PROPERTIES = {
    "breadcrumb", "hasPart", "image", "isPartOf", "logo", "mainEntityOfPage", "potentialAction", "primaryImageOfPage",
    "sameAs", "speakable", "thumbnail", "thumbnailUrl", "video", "inLanguage", "isAccessibleForFree",
}  # fmt: skip
_FACTUAL_META = re.compile(
    r"^(citation|dc|dcterms|prism|product|book|place|geo|business|music)[._:]"
    r"|(^|[._:-])(author|creator|byline|publisher|site_name|section|description|availability|brand|sku|isbn|doi)$"
    r"|date|(publish|modifi|updat)\w*time|price|currency"
)
_TECHNICAL_META = re.compile(r"^(twitter|fb|al|ms)|image|title$|validat|format$|language$")
# What a template leaves where it has no value: its variable, a code of zeros, or a time counted back from 1970.
_UNFILLED = re.compile(r"\$[a-z]\w+|\$?\{[^{}\s]+\}|\{\{.+\}\}|0{8,}|PT?-\d.*")
_ZERO = re.compile(r"0(?:[.,]0+)?")
_VALUE_ATTRIBUTES = ("content", "datetime", "value")

DATA_HEADING = "Page data"
_BARE_PAGE = 400  # characters; a page that shows fewer is drawn by its scripts

_MAX_VALUE = 100  # characters; a longer text is prose, which is left out where the page shows it
_PIECE = 30  # letters; prose is compared in pieces, since a page may show it with other marks and breaks
_MAX_NOTES = 100  # struck-out texts, and dates behind words such as "yesterday"
_DOCUMENT_LINK = re.compile(r"pdf|download|content_?url|doi", re.IGNORECASE)  # keys whose addresses are worth keeping
_ABOUT_THE_PAGE = re.compile(r"\w*Page|Blog|CreativeWork|Meta tags")  # these mostly repeat what the page's subject says


def page_data(root: Element, positions: ElementSpans, struck: list[tuple[str, int]], title: str) -> list[Node]:
    """The nodes of the "Page data" section, without its heading. `struck` has the walker's struck-out texts."""
    section = _DataSection("\n".join([title, *(block.text for block in positions.blocks)]))
    things: dict[str, list[JsonValue]] = {}
    for kind, thing in _schema_things(root):
        things.setdefault(kind, []).append(thing)
    for kind, alike in sorted(things.items(), key=lambda pair: bool(_ABOUT_THE_PAGE.fullmatch(pair[0]))):
        names = {str(thing["name"]) for thing in alike if isinstance(thing, dict) and "name" in thing}
        if len(names) > 1:
            section.add(kind, alike)
        else:
            for value in alike if len(alike) <= 2 else [_as_variants(alike)]:
                section.add(kind, value)
    tags: dict[str, list[JsonValue]] = {}
    for name, content in dict.fromkeys(_meta_tags(root)):
        tags.setdefault(name, []).append(content)
    section.add("Meta tags", dict(tags))
    section.add_table("Dates", _full_dates(root, positions))
    old: list[Thing] = [{"struck out": text, "beside": positions.words_near(at, 40)} for text, at in struck]
    section.add_table("Struck out", old)

    headings = [text_of(heading) for heading in root.iter("h1")]
    names_of_page = [one_line(name).casefold() for name in (title, re.split(r" [-–—|] ", title)[0], *headings) if name]
    page: PageKind = "one thing" if any(map(SINGLE_THING_TYPE.search, things)) else "other"
    if positions.text_length < _BARE_PAGE:
        page = "bare"
    for name, value in script_data(root, names_of_page, section.is_shown, page):
        section.add(name, value, is_secondary=True)
    return section.nodes


def _schema_things(root: Element) -> Iterator[tuple[str, Thing]]:
    """The things that the page describes in schema.org's terms, each with its type."""
    things = [
        *_json_ld(root),
        *(_microdata_item(scope) for scope in elements_with(root, "itemscope") if _is_outermost(scope)),
    ]
    named = {key: thing for thing in things if isinstance(key := thing.get("@id"), str) and "name" in thing}
    is_video_page = not any(SINGLE_THING_TYPE.search(_type_of(thing)) for thing in things)
    for thing in things:
        kind = _type_of(thing)
        is_aside = _ABOUT_THE_SITE.fullmatch(kind) or (kind == "VideoObject" and not is_video_page)
        if not is_aside and isinstance(plain := _simplified(thing, named, 0), dict):
            yield kind, plain


def _meta_tags(root: Element) -> Iterator[tuple[str, str]]:
    """The meta tags that state a fact, and not how to show or index the page."""
    tags = [(name, meta.get("content", "")) for meta in root.iter("meta") if (name := _meta_name(meta))]
    by_name = dict(tags)
    for name, content in tags:
        if name.startswith("twitter:label"):  # such a card names its own facts
            yield content, by_name.get(name.replace("label", "data"), "")
        elif name.endswith("price:amount"):
            yield name, _with_currency(content, by_name.get(name.replace("amount", "currency"))) or content
        elif _is_factual_meta(name.lower()) and (not content.startswith(("http", "@")) or name.startswith("citation")):
            yield name, content


def _meta_name(meta: Element) -> str:
    """A meta tag's name. One that is the property of a microdata item has none, since it is read with that item."""
    name = meta.get("property") or meta.get("name") or (meta.get("itemprop", "") if _is_outermost(meta) else "")
    return name.strip()


def _with_currency(amount: JsonValue, currency: JsonValue) -> str:
    """A bare price with its currency, without which it would pass for one in any other."""
    is_bare = isinstance(amount, str) and re.fullmatch(r"[\d.,]+", amount)
    return f"{amount} {currency}" if is_bare and isinstance(currency, str) and currency else ""


def _is_factual_meta(name: str) -> bool:
    return bool(_FACTUAL_META.search(name)) and not _TECHNICAL_META.search(name)


def _json_ld(root: Element) -> Iterator[Thing]:
    for script in root.iter("script"):
        if not script.get("type", "").lower().startswith("application/ld+json"):
            continue
        try:
            value = load_json(re.sub(r"^\W*CDATA\[[\s*/]*|[\s*/]*\]\]>\W*$|;$", "", (script.text or "").strip()))
        except (ValueError, RecursionError):
            continue  # a browser shows the page all the same
        for outer in _as_list(value):
            inner = outer.get("@graph", outer) if isinstance(outer, dict) else None
            yield from (thing for thing in _as_list(inner) if isinstance(thing, dict))


def _is_outermost(element: Element) -> bool:
    """Whether an item or a property is the property of no item."""
    return not element.get("itemprop") or all(outer.get("itemscope") is None for outer in element.iterancestors())


def _microdata_item(scope: Element) -> Thing:
    """A microdata item, in the shape that JSON-LD would give it."""
    found: dict[str, list[JsonValue]] = {}
    waiting = list(reversed(scope))
    while waiting:
        element = waiting.pop()
        is_item = element.get("itemscope") is not None
        for name in element.get("itemprop", "").split()[:1]:
            value = _microdata_item(element) if is_item else _property_value(element, name)
            if value not in found.setdefault(name, [])[-1:]:
                found[name].append(value)
        if not is_item:
            waiting += reversed(element)
    return {"@type": scope.get("itemtype", ""), **found}


def _property_value(element: Element, name: str) -> str:
    stated = next((value for attribute in _VALUE_ATTRIBUTES if (value := element.get(attribute))), None)
    if stated or element.tag == "link" or name == "url":
        return stated or element.get("href", "")
    return text_of(element)


def _type_of(thing: Thing) -> str:
    kinds = _as_list(thing.get("@type"))
    return str(kinds[0] if kinds and kinds[0] else "Thing").rstrip("/").rpartition("/")[2]


def _simplified(value: JsonValue, named: dict[str, Thing], depth: int) -> JsonValue:
    """A schema.org value without its "@" keywords and skipped properties.

    A reference to a thing in `named`, and a thing that has only a name, become that name.
    """
    limits.check(depth, limits.MAX_DEPTH, "values inside one another")
    if isinstance(value, str):
        return "" if _UNFILLED.fullmatch(value) else re.sub(r"^https?://schema\.org/", "", value)
    if isinstance(value, list):
        items: list[JsonValue] = [_simplified(inner, named, depth + 1) for inner in value]
        items = [item for item in items if item not in (None, "", {})]
        return items[0] if len(items) == 1 else items
    if not isinstance(value, dict):
        return value
    if "@value" in value:
        return value["@value"]
    if depth and isinstance(key := value.get("@id"), str) and "name" not in value and key in named:
        return _simplified(named[key]["name"], {}, depth + 1)
    plain = {
        key: _simplified(inner, named, depth + 1)
        for key, inner in value.items()
        if not key.startswith("@") and key not in _SKIPPED_PROPERTIES
    }
    if priced := _with_currency(plain.get("price"), plain.get("priceCurrency")):
        plain["price"] = priced
    if "0" in (plain.get("ratingCount"), plain.get("reviewCount")) and _ZERO.fullmatch(str(plain.get("ratingValue"))):
        del plain["ratingValue"]  # nobody has rated it
    if isinstance(amounts := plain.get("recipeYield"), list) and len(amounts) == 2:
        bare, worded = map(str, amounts)
        plain["recipeYield"] = worded if bare in re.findall(r"\d+", worded) else amounts  # "8" and "8 bowls"
    if isinstance(authors := plain.get("author"), list) and all(isinstance(name, str) for name in authors):
        plain["author"] = "; ".join(dict.fromkeys(map(str, authors)))
    if isinstance(publisher := plain.get("publisher"), dict):
        plain["publisher"] = publisher.get("name")
    is_only_a_name = plain.keys() - {"url"} == {"name"} and _type_of(value) != "ListItem"
    return plain["name"] if depth and is_only_a_name else plain


def _as_list(value: JsonValue) -> list[JsonValue]:
    return value if isinstance(value, list) else [value]


def _as_variants(things: list[JsonValue]) -> JsonValue:
    """Merge things of one name, such as a product in each size, into their shared facts and a table of the rest."""
    records = [dict(flatten(thing)) for thing in things]
    shared = {key: value for key, value in records[0].items() if all(other.get(key) == value for other in records)}
    return shared | {"variants": [{key: record[key] for key in record if key not in shared} for record in records]}


def _full_dates(root: Element, positions: ElementSpans) -> list[dict[str, JsonValue]]:
    """The full dates behind those that are shown without a year."""
    times = ((text_of(time), time.get("datetime", "")) for time in root.iter("time") if time in positions.extents)
    pairs = dict.fromkeys(pair for pair in times if re.match(r"\d{4}-", pair[1]) and pair[1][:4] not in pair[0])
    return [{"shown as": shown, "date": date} for shown, date in pairs]


class _DataSection:
    """Collects the section's nodes, and remembers what has been said so as not to repeat it."""

    def __init__(self, shown: str) -> None:
        self.nodes: list[Node] = []
        self._shown = shown
        self._facts: set[tuple[str, ...]] = set()
        self._values: set[str] = set()

    @cached_property
    def _letters(self) -> str:
        return _letters(self._shown)

    def is_shown(self, text: str) -> bool:
        """Whether the page shows most of a text, whatever its punctuation and spacing."""
        letters = _letters(_without_markup(text))
        starts = range(0, max(1, len(letters) - _PIECE), max(_PIECE, len(letters) // 10))
        return sum(letters[at : at + _PIECE] in self._letters for at in starts) >= 0.8 * len(starts)

    def add(self, name: str, value: JsonValue, is_secondary: bool = False) -> None:
        """Add a thing or a list under a heading. A secondary source adds only values that no other has given."""
        name = one_line(name) or "data"
        is_secondary = is_secondary or bool(_ABOUT_THE_PAGE.fullmatch(name))
        if isinstance(value, dict):
            is_secondary = is_secondary or value.keys() <= {"name", "url"}
            nodes = list(self._entries(name, value, is_secondary))
        else:
            nodes = self._table(value) if isinstance(value, list) else []
        if nodes:
            self.nodes += [Block(name, "heading", 2), *nodes]

    def add_table(self, name: str, rows: list[dict[str, JsonValue]]) -> None:
        if rows:
            self.nodes += [Block(name, "heading", 2), *json_to_nodes(list(rows[:_MAX_NOTES]))]

    def _entries(self, name: str, thing: dict[str, JsonValue], is_secondary: bool) -> Iterator[Node]:
        """Yield a labelled entry for each of a thing's facts that is new."""
        for key, value in _facts(thing):
            *path, label = (one_line(part) or '""' for part in key.split(" > "))
            if isinstance(value, list) and any(isinstance(item, dict) for item in value):
                nodes = self._table(value)
            else:
                text = self._text(value)
                is_repeat = (is_secondary or len(text) > _MAX_VALUE) and _fact_key(label, text) in self._values
                is_new = not is_repeat and (name, key, text) not in self._facts
                is_idle_link = text.startswith("http") and not _DOCUMENT_LINK.search(key)
                nodes = blocks(text) if is_new and not is_idle_link else []
                self._facts.add((name, key, text))
                self._values.add(_fact_key(label, text))
            if nodes:
                yield Definition(Block(label), nodes, is_data=True, path=tuple(path), subject=name)

    def _text(self, value: JsonValue) -> str:
        """A value or a list as text, or "" if it is long and the page shows it."""
        text = _value_text(value)
        items = text.split("\n")
        if (len(text) > _MAX_VALUE or len(items) > 3) and sum(map(self.is_shown, items)) >= 0.8 * len(items):
            return ""
        return text

    def _is_shown_prose(self, texts: list[str]) -> bool:
        prose = [text for text in texts if len(text) > _MAX_VALUE and " " in text]
        return 2 * sum(map(self.is_shown, prose)) > len(prose)

    def _table(self, records: list[JsonValue]) -> list[Node]:
        """The records as a table, or nothing if the page already shows their prose or all that they say."""
        rows = [{key: _value_text(value) for key, value in _facts(r)} for r in records if isinstance(r, dict)]
        columns = Counter(key for row in rows for key, text in row.items() if text)
        keys = [key for key, count in columns.items() if count >= len(rows) / 4]
        prose = [key for key in keys if self._is_shown_prose([row.get(key, "") for row in rows[:20]])]
        if prose and not any("price" in key.lower() for key in keys):
            return []  # such as reviews, which the page shows whole
        keys = [key for key in keys if key not in prose]
        stated = [key for key in keys if key.rpartition(" > ")[2] not in ("url", "position", "item")]
        is_labelled = any(key.rpartition(" > ")[2] not in ("name", "text") for key in stated)
        is_new = is_labelled or not all(self.is_shown(row.get(key, "")) for row in rows for key in stated)
        fact = tuple(row.get(key, "") for row in rows for key in keys)
        if not is_new or fact in self._facts:
            return []
        self._facts.add(fact)
        return json_to_nodes([{key: row.get(key) for key in keys} for row in rows])


def _facts(thing: JsonValue) -> Iterator[tuple[str, JsonValue]]:
    """Each value with the keys that lead to it. A list of names with values counts as an object."""
    for key, value in flatten(thing):
        pairs = [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
        if pairs and all(isinstance(pair.get("name"), str) and "value" in pair and len(pair) < 5 for pair in pairs):
            for pair in pairs:
                unit = pair.get("unitText") or pair.get("unit")
                stated = f"{pair['value']} {unit}" if unit and isinstance(pair["value"], str) else pair["value"]
                yield f"{key} > {pair['name']}", stated
        else:
            yield key, value


def _value_text(value: JsonValue) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    items = [_without_markup(item) for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
    return "\n".join(dict.fromkeys(filter(None, items)))


def _fact_key(label: str, text: str) -> str:
    """A key that is equal for two statements of one fact. A short value may recur by chance, so its label counts."""
    if date := re.match(r"\d{4}-\d\d-\d\d", text):
        return f"{date[0]} {bool(re.search('modif|updat', label, re.IGNORECASE))}"
    return _letters(text)[:_MAX_VALUE] if len(text) > 8 else f"{label.casefold()} {text}"


def _without_markup(text: str) -> str:
    if "<" in text or "&" in text:
        text = html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", " ", html.unescape(text)))
    return one_line(text)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())

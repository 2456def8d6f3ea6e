"""Names the values that have no label: by their markup's classes, or by what they say themselves.

These are a card's columns, and the facts that stand just under a page's heading.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import regex
from lxml.etree import _Element as Element

from searchos_nb.pages.document import Document, Field, Span, TableCell
from searchos_nb.pages.html.markup import HEADINGS, is_within
from searchos_nb.pages.html.spans import ElementSpans
from searchos_nb.pages.labels import COMMON_LABEL

MONEY = regex.compile(r"\p{Sc} ?\d[\d.,]*(?: [A-Z]{3})?|\d[\d., ]*\p{Sc}\*?")
_COUNT = re.compile(r"\d[\d.,]* ([^\W\d]{3,})")
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+\.[\w.-]+")
_BARE = re.compile(r"(?s)\s*(?:(?i:by|par|von|por) )?(\S.*?)[\s/|·,]*")  # without a byline's word or a separator
_NAMING_WORD = re.compile(rf"{COMMON_LABEL.pattern}|\b(?:authors|pages|venue|vendor|department)\b")
_MARKUP_WORDS = {"item", "text", "value", "amount", "wrap", "wrapper", "container", "box", "info", "tag", "card"}
_LEAD_CLASSES = {"author", "brand", "department", "location", "salary", "venue"}
_LEAD_LENGTH = 400  # characters after the heading
_LEAD_ELEMENTS = 300
_MAX_HEADINGS = 20  # among which the page's own is sought
_MAX_FACT = 60  # characters


def name_in_markup(elements: Sequence[Element], prefixes: set[str]) -> str:
    """What the innermost of some nested elements call their value, without the theme's `prefixes`."""
    for element in reversed(elements[-3:]):
        if stated := element.get("data-label") or element.get("itemprop"):
            return " ".join(stated.split())
        if element.get("rel") == "author":
            return "author"
        names = (_class_words(name) for name in element.get("class", "").split())
        named = [words for words in names if len(words) <= 3 and _NAMING_WORD.search(" ".join(words))]
        if words := min(named, key=len, default=None):
            return " ".join(word for word in words if _NAMING_WORD.match(word) or word not in prefixes | _MARKUP_WORDS)
        if element.tag in HEADINGS or element.tag == "time":
            return "date" if element.tag == "time" else "title"
    return ""


def _class_words(name: str) -> list[str]:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", name.rpartition("__")[2]).lower().split()


def name_in_values(values: list[str]) -> str:
    """What all the values say that they are: "beds" for "3 beds", or "email"."""
    if all(map(_EMAIL.fullmatch, values)):
        return "email"
    nouns = {counted[1].lower() if (counted := _COUNT.fullmatch(text)) else "" for text in values}
    return max(nouns, key=len) if len({noun.removesuffix("s") for noun in nouns}) == 1 else ""


def lead_fields(root: Element, document: Document, positions: ElementSpans) -> Iterator[Field]:
    """The facts just under the heading that the page's title repeats, such as its price or its author.

    Each must be the only one of its kind there, and have no label elsewhere on the page.
    """
    for heading in islice(root.iter("h1", "h2"), _MAX_HEADINGS):
        if (title := positions.span(heading)) and document.text_at(title) in document.title:
            break
    else:
        return
    lead = _lead(document, title)
    found: defaultdict[str, dict[str, Span]] = defaultdict(dict)
    taken = [field.span for field in document.fields if field.span.overlaps(lead)]
    for name, place in (*_named_by_class(heading, positions, lead), *_named_by_shape(document, lead)):
        if not any(map(place.overlaps, taken)) and (bare := _BARE.fullmatch(document.text_at(place))):
            found[name].setdefault(bare[1], Span(*bare.span(1)).shifted(place.start))
    labelled = {field.label.casefold() for field in document.fields if not field.parents}
    for name, values in found.items():
        (text, place), *others = values.items()
        if name == "price":
            is_plain = bool(MONEY.fullmatch(text))
        else:
            is_plain = len(text) <= _MAX_FACT and "\n" not in text and ":" not in text
        if is_plain and not others and name not in labelled:
            yield Field(name, TableCell(text, place), place, (), (document.text_at(title),))


def _lead(document: Document, title: Span) -> Span:
    """What follows a page's heading, up to its first table or its next section. A price may be set as a heading."""
    tables = (table.span.start for table in document.tables if table.span.end > title.end)
    headings = (p for p in document.passages if p.kind == "heading" and p.span.start > title.end + 1)
    sections = (heading.span.start for heading in headings if not MONEY.fullmatch(heading.text))
    return Span(title.end, min(title.end + _LEAD_LENGTH, *tables, *islice(sections, 1), len(document.text)))


def _named_by_class(heading: Element, positions: ElementSpans, lead: Span) -> Iterator[tuple[str, Span]]:
    for element in heading.xpath(f"following::*[position() <= {_LEAD_ELEMENTS}][@class or @rel]"):
        names = _LEAD_CLASSES.intersection([*element.get("class", "").lower().split(), element.get("rel", "")])
        place = positions.span(element) if len(names) == 1 else None
        if place and lead.contains(place) and not is_within(element, "aside", "form"):
            yield names.pop(), place


def _named_by_shape(document: Document, lead: Span) -> Iterator[tuple[str, Span]]:
    """The lines that are an e-mail address, or begin with a sum of money."""
    for passage in (p for p in document.passages if lead.contains(p.span)):
        if MONEY.match(passage.text):
            yield "price", passage.span
        elif _EMAIL.fullmatch(passage.text):
            yield "email", passage.span

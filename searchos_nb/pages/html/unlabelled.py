"""Names the values that have no label: by their markup's classes, or by what they say themselves.

These are a card's columns, and the facts that stand just under a page's heading.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice

import regex
from lxml.etree import _Element as Element

from searchos_nb.pages.document import Document, Field, Span, TableCell
from searchos_nb.pages.html.markup import HEADINGS, MarkupHint, hints_of, is_within
from searchos_nb.pages.html.spans import ElementSpans
from searchos_nb.pages.labels import COMMON_LABEL
from searchos_nb.text.patterns import EMAIL

MONEY = regex.compile(r"\p{Sc} ?\d[\d.,]*(?: [A-Z]{3})?|\d[\d.,]*(?: \d{3}[\d.,]*)? ?\p{Sc}\*?")
_CAPITALISED = r"\p{Lu}[\w.'’-]*"
BYLINE = regex.compile(
    r"(?P<label>(?i:(?:written |posted |created )?by)) "
    rf"(?P<name>{_CAPITALISED}(?: {_CAPITALISED}){{1,3}})(?:$| on |, \d)"
)
_PROPER_NAME = regex.compile(rf"\s*(?:[Bb]y )?({_CAPITALISED}(?:,? {_CAPITALISED}){{0,3}})(?: /)?")
_COUNT = re.compile(r"\d[\d.,]* ([^\W\d]{3,})")

_NAMING_WORD = re.compile(rf"{COMMON_LABEL.pattern}|\b(?:authors|pages|venue|vendor|version|department)\b")
_NAMING_ATTRIBUTES = ("class", "data-test", "data-testid", "data-hook", "data-qa")  # a tool may make the classes up
_NAME_OF_TAG = dict.fromkeys(HEADINGS, "title") | {"time": "date", "address": "address"}
_MARKUP_WORDS = {"item", "text", "value", "amount", "wrap", "wrapper", "container", "box", "info", "tag"}
_OTHER_PRICE = re.compile(
    r"old|was|orig|regular|list-?price|rrp|compare|ship|month|night|week|\bper\b|unit", re.IGNORECASE
)
_STYLE_CLASSES = re.compile(r"$|.*[\s\dA-Z]|(?:text|font)-")  # none, several, or one that a tool made up
_LEAD_CLASSES = {"department", "location", "venue"}
_LEAD_LENGTH = 400  # characters after the heading
_LEAD_ELEMENTS = 300
_MAX_HEADINGS = 20  # among which the page's own is sought


def name_in_markup(elements: Sequence[Element], prefixes: set[str]) -> str:
    """What the innermost of some nested elements call their value, without the theme's `prefixes`."""
    for element in reversed(elements[-3:]):
        if stated := element.get("data-label") or element.get("itemprop"):
            return " ".join(stated.split())
        if element.get("rel") == "author":
            return "author"
        names = map(_class_words, " ".join(element.get(name, "") for name in _NAMING_ATTRIBUTES).split())
        named = [words for words in names if len(words) <= 3 and _NAMING_WORD.search(" ".join(words))]
        if words := min(named, key=len, default=None):
            words = [word for word in words if _NAMING_WORD.match(word) or word not in prefixes]
            return " ".join(reversed(list(dropwhile(_MARKUP_WORDS.__contains__, reversed(words)))))
        if element.tag in _NAME_OF_TAG:
            return _NAME_OF_TAG[str(element.tag)]
    return ""


def _class_words(name: str) -> list[str]:
    """The words of a class, without its block's name or a microformat's letter, as in "card__title" and "p-name"."""
    return re.sub(r"^[pu]-|(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", name.rpartition("__")[2]).lower().split()


def name_in_values(values: list[str]) -> str:
    """What all the values say that they are: "beds" for "3 beds", or "email"."""
    if all(map(EMAIL.fullmatch, values)):
        return "email"
    nouns = {counted[1].lower() if (counted := _COUNT.fullmatch(text)) else "" for text in values}
    return max(nouns, key=len) if len({noun.removesuffix("s") for noun in nouns}) == 1 else ""


def may_be_price(elements: Sequence[Element]) -> bool:
    """Whether a sum in these nested elements may be the price to pay. A class such as "deposit" says otherwise."""
    classes, *outer = [*filter(None, (element.get("class") for element in reversed(elements[-4:]))), ""]
    if classes in _MARKUP_WORDS:  # "value" leaves it to the elements around
        classes = " ".join(name for name in outer if "price" in name) or classes
    return not _OTHER_PRICE.search(classes) if "price" in classes.lower() else bool(_STYLE_CLASSES.match(classes))


def lead_fields(root: Element, document: Document, positions: ElementSpans) -> Iterator[Field]:
    """The facts just under the heading that the page's title begins with, such as its price or its author.

    Each must be the only one of its kind there, and have no label elsewhere on the page.
    """
    for heading in islice(root.iter("h1", "h2"), _MAX_HEADINGS):
        if (title := positions.span(heading)) and document.title.startswith(document.text_at(title)):
            break
    else:
        return
    lead = _lead(document, title)
    labelled = [field for field in document.fields if not field.parents or field.span.overlaps(lead)]
    found: defaultdict[str, set[Span]] = defaultdict(set)
    for element in heading.xpath(f"following::*[position() <= {_LEAD_ELEMENTS}]"):
        place = positions.span(element)
        if place and lead.contains(place) and (fact := _fact(element, place, document, lead)):
            found[fact[0]].add(fact[1])
    for name, places in found.items():
        place = min(places)
        is_only = len(set(map(document.text_at, places))) == 1
        if is_only and not any(name in field.label.casefold() or field.span.overlaps(place) for field in labelled):
            yield Field(name, TableCell(document.text_at(place), place), place, (), (document.text_at(title),))


def _lead(document: Document, title: Span) -> Span:
    """What follows a page's heading, up to its first table or its next section. A price may be set as a heading."""
    tables = (table.span.start for table in document.tables if table.span.end > title.end)
    headings = (p for p in document.passages if p.kind == "heading" and p.span.start > title.end + 1)
    sections = (heading.span.start for heading in headings if not MONEY.fullmatch(heading.text))
    return Span(title.end, min(title.end + _LEAD_LENGTH, *tables, *islice(sections, 1), len(document.text)))


def _fact(element: Element, place: Span, document: Document, lead: Span) -> tuple[str, Span] | None:
    """The name and place of the fact that an element in the lead holds, if its markup shows one."""
    text = document.text_at(place)
    if any(MarkupHint.MAYBE_MENU in hints_of(outer) for outer in islice(element.iterancestors(), 2)):
        return None  # such as "related"
    if MONEY.fullmatch(text):
        return ("price", place) if _is_lead_price(element, place, document, lead) else None
    names = _LEAD_CLASSES.intersection(element.get("class", "").lower().split())
    is_byline = element.get("rel") == "author" or element.get("class") == "author vcard"
    name = "author" if is_byline else "".join(sorted(names)[:1])
    proper = _PROPER_NAME.fullmatch(text)
    if not (name and proper) or name in text.lower() or is_within(element, "aside", "form", "footer"):
        return None
    return name, Span(*proper.span(1)).shifted(place.start)


def _is_lead_price(element: Element, place: Span, document: Document, lead: Span) -> bool:
    """Whether a sum is on a line of its own, marked as a price or set right under the heading, and has no rival.

    An old price may be struck out only by a style sheet, so any other sum without a label is a rival.
    """
    before, after = document.text[lead.start : place.start], document.text[place.end : place.end + 3]
    if not before.endswith("\n") or not re.match(r"$|\n(?![a-z/])", after):  # "per month" may follow
        return False
    nested = [*reversed(list(islice(element.iterancestors(), 2))), element]
    is_marked = before == "\n" or any("price" in outer.get("class", "").lower() for outer in nested)
    sums = (Span(*found.span()) for found in MONEY.finditer(document.text, *lead))
    unlabelled = (span for span in sums if not any(field.span.overlaps(span) for field in document.fields))
    return is_marked and may_be_price(nested) and set(map(document.text_at, unlabelled)) == {document.text_at(place)}

"""Finds the address of a list's next page, or else the signs that the list goes on with no address to follow."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import parse_qsl, urldefrag, urlencode, urlsplit

from lxml.etree import _Element as Element

from searchos_nb.pages.document import Document, Table
from searchos_nb.pages.html.links import LinkResolver, site_of
from searchos_nb.pages.html.markup import MarkupHint, hints_of, text_of
from searchos_nb.pages.html.page_data import SINGLE_THING_TYPE
from searchos_nb.pages.html.spans import ElementSpans
from searchos_nb.pages.labels import has_digit

_MORE = (
    r"(?:load|show|view|see) (?:\d+ )?more(?: (?!details|info|options|filters)[^\W\d]+)?(?: \(\d+\))?"
    r"|mehr (?:laden|anzeigen)|加载更多"
)
_NEXT = re.compile(
    r"[^\w<‹«←]*(?:go to )?(?:next|older|more|weiter|nächste|suivante?|siguiente)"
    rf"(?: (?:page|posts|entries|results|seite|\d+))?\W*|(?:{_MORE}|下一?[页頁]|后页|次へ|다음)\W*|[›»>→]",
    re.IGNORECASE,
)
_LOADS_MORE = re.compile(rf"(?:{_MORE})\W*", re.IGNORECASE)
_PAGE_NUMBER = re.compile(
    r"\W*(?:(?:current |go to )?(?:page|seite) ?)?(\d{1,3})(?: ?[-–] ?(\d{1,4}))?\W*", re.IGNORECASE
)
LETTERS = re.compile(r"([^\W\d_])(?: ?[-–—] ?([^\W\d_]))?")  # "B" or "A–C"
_PAGER_CLASS = re.compile(r"pagin|pager|paging|page-?(numbers|nav|links)", re.IGNORECASE)
_NAMES_PAGES = re.compile(r"(?<![a-z])(pages?|seite|list|index|results?)(?![a-z])", re.IGNORECASE)
_PAGE_PARAMETER = re.compile(
    r".*(page|offset|cursor|continue|token).*|p|pg|pn|start\w*|from|skip|after|first", re.IGNORECASE
)
_PAGE_IN_PATH = re.compile(r"(?:[-_/](?:page|p|pg|seite)[-_/]?|(?<=index)[-_]|(?<=list)[-_])(\d{1,6})(?=/?$|\.\w+$)")
_LAST_NUMBER = re.compile(r"[-_/]?(?<!\d)\d{1,3}(?=/?$|\.\w+$)")
_ADDRESS_ATTRIBUTES = ("href", "hx-get", "data-url", "data-href", "data-next", "data-next-url")
_MAX_NAME = 40  # characters, of a control
_WEEK = 7

_COUNT = r"\d{1,3}(?:[,. ]\d{3}){1,3}|\d{1,9}"
_ITEMS = r"results|items|entries|records|rows|products|Ergebnisse\w*|Einträge\w*|Treffer\w*|résultats|resultados"
_COUNTER = re.compile(
    rf"\b(?:(?P<verb>show\w*|display\w*|view\w*|zeige|affich\w*|mostr\w*|{_ITEMS}):? (?:\w+ ){{0,2}}?"
    r"|(?P<page>page|seite|p[aá]gina) )?"
    rf"(?:(?P<first>{_COUNT}) ?(?:[-–]|to|bis|à|al?) ?)?(?P<shown>{_COUNT}) (?:[^\W\d]+ ){{0,2}}?"
    rf"(?:of|von|sur|de|di|van|/) (?:[^\W\d]+ ){{0,2}}(?P<total>{_COUNT})\b"
    rf"(?:(?P<items> (?:{_ITEMS}))|(?P<noun> (?!stars)[^\W\d]))?",
    re.IGNORECASE,
)
_OUT_OF = re.compile(r" (?:of|von|sur|de|di|van|/) (?:\w+ ){0,2}\d")  # a quick first test
_CUT_SHORT = re.compile(r"\b(?:only|showing|limited to) (?:the )?(?:first|top) (\d{1,5})\b", re.IGNORECASE)
_AND_MORE = re.compile(r"\W*and [\d,]+ more\b.{0,20}|.*\b(?:list|results?|table) (?:\w+ ){0,2}truncated\b.*", re.I)
_TOTAL = re.compile(rf"(?:total:? |\D*\b(?:found|returned) |)({_COUNT}) (?:{_ITEMS})(?: found| in total)?\.?", re.I)
_LONG_PAGE = 5_000  # characters
_MAX_COUNTER = 100  # characters; a longer passage is prose


class PageControl(NamedTuple):
    """A link, button or option that may turn the page."""

    element: Element
    name: str
    url: str | None  # None if only a script knows where it leads


def page_controls(root: Element, url: str, resolve: LinkResolver) -> list[PageControl]:
    """The controls that are named like a page's number or letter, or like the way to the next page."""
    controls = []
    for element in root.iter("a", "button", "option", "link"):
        if "next" in element.get("rel", "").lower().split():
            name = "next"
        elif element.tag == "link" or len(name := text_of(element) or _accessible_name(element)) > _MAX_NAME:
            continue
        if _PAGE_NUMBER.fullmatch(name) or _NEXT.fullmatch(name) or LETTERS.fullmatch(name):
            controls.append(PageControl(element, name, _target(element, url, resolve)))
        elif _LOADS_MORE.fullmatch(spoken := element.get("aria-label") or element.get("title") or ""):
            controls.append(PageControl(element, spoken, _target(element, url, resolve)))
    return controls


def next_url(url: str, controls: list[PageControl]) -> str | None:
    """The address at which the page's list goes on, if any."""
    url = urldefrag(url).url
    onward = [(one, one.url) for one in controls if one.url and one.url != url and site_of(one.url) == site_of(url)]
    onward = [(control, target) for control, target in onward if "comment" in url or "comment" not in target]
    numbered = {target for control, target in onward if control.name.isdecimal()}
    for control, target in onward:
        if _NEXT.fullmatch(control.name):
            is_paged = _same_list(url, target) and _is_in_pager(control.element) and not _is_other_item(url, target)
            if target in numbered or _is_other_page_number(url, target) or is_paged:
                return target
    following = _page_number(url) + 1
    links = {control.element: control.url for control in controls}
    for control, target in onward:
        number = _PAGE_NUMBER.fullmatch(control.name)
        if number and (_same_list(url, target) or _path_ends_with(target, number[1])):
            is_next = _follows_current(control.element, int(number[1]), links, url)
            if is_next and _number_turns_page(control.element, url, target) and not _is_other_item(url, target):
                return target
            if int(number[1]) == following == _page_number(target) and _is_other_page_number(url, target):
                return target
    return None


def _accessible_name(element: Element) -> str:
    """The name of a control that shows only an icon, from its label, title or class."""
    named = (inner.get("aria-label") or inner.get("title") or inner.get("alt") for inner in element.iter("*"))
    is_next = re.search(r"(?<![a-z])next(?![a-z])", element.get("class", ""))
    return next(filter(None, named), "next" if is_next else "")


def _target(element: Element, url: str, resolve: LinkResolver) -> str | None:
    """The address that a control leads to, or None if only a script knows it."""
    stated = [element.get(name, "") for name in _ADDRESS_ATTRIBUTES]
    if element.tag == "option" and re.search("[?/]", value := element.get("value", "")):
        stated.append(value)
    form = next(element.iterancestors("form"), None) if element.tag == "button" and element.get("name") else None
    if form is not None and form.get("method", "get").lower() == "get":
        kept = form.findall(".//input[@type='hidden'][@name]")
        query = urlencode([(one.get("name", ""), one.get("value", "")) for one in (*kept, element)])
        stated.append(f"{(form.get('action') or url).partition('?')[0]}?{query}")
    targets = (resolve(address) for address in stated if address and not address.startswith("#"))
    return next((target.partition("#")[0] for target in targets if target), None)


def _is_in_pager(element: Element) -> bool:
    around = (element, *islice(element.iterancestors(), 4))
    return any(_PAGER_CLASS.search(f"{one.get('class', '')} {one.get('aria-label', '')}") for one in around)


def _number_turns_page(element: Element, url: str, target: str) -> bool:
    """Whether a number turns the page. One that changes the path may be a film's or a road's in a series."""
    path = urlsplit(target).path
    if path == urlsplit(url).path or _is_in_pager(element):
        return True
    parent = element.getparent()
    return bool(_NAMES_PAGES.search(f"{path} {'' if parent is None else parent.text}"))


def _follows_current(element: Element, number: int, links: dict[Element, str | None], url: str) -> bool:
    """Whether the number before this one stands just before it, as the page that is open."""
    while element.getprevious() is None and (parent := element.getparent()) is not None and not _has_text(parent):
        element = parent
    before = element.getprevious()
    parent = element.getparent()
    if parent is None or (parent.tag == "tr" and len(parent) == _WEEK):  # the days of a calendar
        return False
    text = (parent.text if before is None else before.tail) or ""
    if before is not None and not has_digit(text):
        is_open = is_current(before) or all(links.get(one) in (None, url) for one in before.iter())
        text = text_of(before) if is_open else ""
    shown = re.search(r"(?<!\d)(\d{1,4})\W*(?:\(current\))?$", text[-_MAX_NAME:])
    return shown is not None and int(shown[1]) == number - 1


def _has_text(element: Element) -> bool:
    return bool((element.text or "").strip())


def is_current(element: Element) -> bool:
    """Whether a pager's item is marked as the page that is open."""
    return any(
        one.get("aria-current") not in (None, "false")
        or one.get("selected") is not None
        or is_disabled(one)
        or re.search("active|current|selected", one.get("class", ""))
        for one in element.iter("*")
    )


def is_disabled(element: Element) -> bool:
    """Whether an attribute or a class says that a control cannot be used."""
    is_marked = element.get("disabled") is not None or element.get("aria-disabled") == "true"
    return is_marked or bool(re.search(r"disabled(?![:\w])", element.get("class", "")))


def _same_list(url: str, target: str) -> bool:
    """Whether two addresses differ only in their queries, or in a number that ends their paths."""
    paths = (_PAGE_IN_PATH.sub("", urlsplit(one).path) for one in (url, target))
    return len({_list_path(_LAST_NUMBER.sub("", path)) for path in paths}) == 1


def _path_ends_with(url: str, number: str) -> bool:
    found = _LAST_NUMBER.search(urlsplit(url).path)
    return found is not None and found[0].lstrip("-_/") == number


def _is_other_item(url: str, target: str) -> bool:
    """Whether the target changes an id in the query, and so shows another thing instead of another page."""
    changed = set(parse_qsl(urlsplit(target).query)) - set(parse_qsl(urlsplit(url).query))
    return any(re.fullmatch(r"(\w*_)?id", name, re.IGNORECASE) for name, _ in changed)


def _is_other_page_number(url: str, target: str) -> bool:
    """Whether the target is the same address with another paging parameter, or with the next number in its path."""
    here, there = urlsplit(url), urlsplit(target)
    if here.path.rstrip("/") == there.path.rstrip("/"):
        return any(
            _PAGE_PARAMETER.fullmatch(name) for name, _ in set(parse_qsl(there.query)) - set(parse_qsl(here.query))
        )
    return _page_number(target) == _page_number(url) + 1 and _list_path(here.path) == _list_path(there.path)


def _list_path(path: str) -> str:
    """A path without its page number, "index" and file ending."""
    return re.sub(r"/?(index)?(\.\w+)?$", "", _PAGE_IN_PATH.sub("", path))


def _page_number(url: str) -> int:
    parts = urlsplit(url)
    for name, value in parse_qsl(parts.query):
        if re.fullmatch(r"p|pg|pn|page(d|_?no|_?num\w*)?", name, re.IGNORECASE) and re.fullmatch(r"\d{1,6}", value):
            return int(value)
    found = _PAGE_IN_PATH.search(parts.path)
    return int(found[1]) if found else 1


def describe_unread_rest(
    document: Document, controls: list[PageControl], positions: ElementSpans, menus: list[Element]
) -> str | None:
    """A sentence for the user, if the page's list has more items than it shows or links to."""
    if document.next_url:
        return None
    size = document.data_start or len(document.text)
    main = max(document.tables, key=lambda table: table.span.length, default=None)
    if size > _LONG_PAGE and (main is None or 4 * main.span.length < size):
        return None  # the page is no list, and what it counts is its reviews or its pictures
    longest = max((len(table.rows) for table in document.tables), default=0)
    if any(SINGLE_THING_TYPE.search(field.parents[0]) for field in document.fields if field.parents):
        return None  # likewise, where it says that it is about one thing
    rows = sum(len(table.rows) for table in document.tables)
    is_counted = False
    for line in _short_lines(document, menus):
        if (total := _stated_total(line, longest, rows)) is not None and total > longest:
            return f'The page says "{line}", and has no link to the rest.'
        is_counted = is_counted or total is not None
    if main and not is_counted and (name := _scripted_control(controls, main, positions)):
        return f'The page\'s list goes on behind "{name}", which only a script can follow.'
    return None


def _short_lines(document: Document, menus: list[Element]) -> Iterator[str]:
    """The passages and pager texts that are short enough to be a counter such as "1–50 of 283"."""
    texts = [passage.text for passage in document.passages if passage.kind != "code"]
    texts += [text_of(part) for menu in menus if _is_in_pager(menu) for part in menu.iter("p", "span", "li", "div")]
    return (" ".join(text.split()) for text in texts if len(text) <= _MAX_COUNTER)


def _stated_total(line: str, longest: int, rows: int) -> int | None:
    """The least number of items that a line says the list has. 0 if all are shown, and None if it does not say.

    `longest` is the number of rows in the page's longest table, and `rows` that in all its tables.
    """
    if (cut := _CUT_SHORT.search(line)) and int(cut[1]) == longest and not _OUT_OF.search(line):
        return longest + 1 if "only" in line.lower() or "first" in line.lower() else None
    if _AND_MORE.fullmatch(line) and longest > 2:
        return longest + 1
    if (stated := _TOTAL.fullmatch(line)) and longest > 2:
        return total if (total := int(re.sub(r"\D", "", stated[1]))) > rows else 0
    if not _OUT_OF.search(line) or not (found := _COUNTER.search(line)):
        return None
    shown, total = (int(re.sub(r"\D", "", found[name])) for name in ("shown", "total"))
    is_worded = (found["verb"] or found["page"] or found["items"] or found["first"] == "1") and found.start() < 20
    if not (is_worded or (found["noun"] and shown == longest > 2)) or (found["page"] and longest < 2):
        return None
    if shown >= total:
        return 0
    return longest + 1 if found["page"] else total


def _scripted_control(controls: list[PageControl], table: Table, positions: ElementSpans) -> str:
    """The name of a control just under the list that asks for more of it, and is no plain link."""
    if len(table.rows) < 3 or positions.has_collapsed_items:  # such a control may only unfold what has been read
        return ""
    for element, name, url in controls:
        parent = element.getparent()
        if (
            (url and element.get("href"))
            or element.tag == "option"
            or parent is None
            or is_disabled(element)
            or is_disabled(parent)
        ):
            continue
        if any(MarkupHint.HIDDEN in hints_of(one) for one in (element, *element.iterancestors())):
            continue
        is_postback = "Page$" in element.get("href", "")
        is_onward = _NEXT.fullmatch(name) or (name == "2" and not is_current(parent if len(parent) == 1 else element))
        is_pager = is_onward and (is_postback or _is_in_pager(element))
        if (is_pager or _LOADS_MORE.fullmatch(name)) and _stands_under(element, table, positions):
            return name
    return ""


def _stands_under(element: Element, table: Table, positions: ElementSpans) -> bool:
    """Whether an element comes just after a table's last row."""
    for outer in (element, *element.iterancestors()):
        if span := next(filter(None, map(positions.span, outer.itersiblings(preceding=True))), None):
            return table.rows[-1].span.start < span.end < table.span.end + 2 * _MAX_COUNTER
    return False

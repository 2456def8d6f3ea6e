"""Rewrites a web page before it is read, so that each element has the plain tag and inline style that it acts as."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from cssselect import SelectorError
from lxml import etree
from lxml.etree import _Element as Element

from searchos_nb.pages.html.markup import ICON_FAMILY, elements_with, has_element, is_within, set_attribute, text_of
from searchos_nb.pages.labels import has_digit
from searchos_nb.values.texts import is_placeholder

_TAG_OF_ROLE = {
    "table": "table",
    "grid": "table",
    "treegrid": "table",
    "row": "tr",
    "cell": "td",
    "gridcell": "td",
    "columnheader": "th",
    "rowheader": "th",
}
_PLAIN_TAGS = {"div", "span", "ul", "li", "section"}
_INLINE_TAGS = ("span", "small", "b", "i", "em", "strong")

_CUT_SHORT = re.compile(r"\s*(\S.{2,200}?) ?(?:…|\.{3})\s*")
_COUNTER_ENDS = ("data-target", "data-count", "data-to", "data-to-value")  # a script counts up to these from 0
_COUNTER = re.compile(r"counter|count-?(?:up|to)", re.IGNORECASE)
_FIGURE = re.compile(r"[0-9][0-9.,]*")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_RELATIVE = re.compile(r"\b(?:ago|yesterday|today|just now|last (?:week|month|year))\b", re.IGNORECASE)
_UNSEEN_SPANS = etree.XPath(".//span[translate(@style, ' ;', '') = 'color:transparent']")

_COMMENT = re.compile(r"/\*.*?(?:\*/|$)", re.DOTALL)
_BRACES = re.compile(r"([^{}]*)([{}])")
# The declarations that bear on values: they hide, strike or raise a few characters, make them an icon, or set a grid.
_RELEVANT_STYLE = re.compile(
    r"display: ?none|text-decoration(?:-line)?: ?line-through|vertical-align: ?super|grid-template-columns:[^;]+"
    f"|{ICON_FAMILY}"
)
_DISPLAYED = re.compile(r"display: ?(?!none)\w")
_LAST_CLASS = re.compile(r"\.([\w-]+)$")
_MAX_COLUMNS = 200
_MAX_RULES = 30
_MAX_STYLED = 40  # characters; a longer text that a style sheet hides may be one that a script shows


def normalise(root: Element) -> None:
    """Rewrite the tree in place, so that elements have the plain tags and inline styles that they act as."""
    for element in root.iter("font"):
        if "ings" in (face := element.get("face", "")):  # a font of symbols
            element.tag = "span"
            set_attribute(element, "style", f"font-family: {face}")
    etree.strip_tags(root, "font")  # old pages open thousands and close none
    for element in elements_with(root, "role"):
        if element.tag in _PLAIN_TAGS or "-" in str(element.tag):
            element.tag = _TAG_OF_ROLE.get(element.get("role", ""), element.tag)
    for element in root.iter("noscript", "template"):
        is_fallback = element.tag == "noscript" and has_element(element, "table", "article", "dl")
        if is_fallback or element.get("shadowrootmode") or _holds_rows(element):
            element.tag = "div"
    for dialog in root.iter("dialog"):
        if dialog.find(".//th") is not None:
            dialog.tag = "div"
    _restore_texts(root)
    _join_aria_rows(root)
    _apply_style_sheets(root)


def _restore_texts(root: Element) -> None:
    """Write in full what is cut short, "2 days ago" or yet to be counted up. Drop unseen zeros that align a figure."""
    for element in elements_with(root, "title"):
        cut = _CUT_SHORT.fullmatch(element.text or "") if len(element) == 0 else None
        whole = element.get("title", "")
        if cut and whole.startswith(cut[1]) and whole.isprintable() and not is_placeholder(cut[0]):
            element.text = whole
    for element in root.iter("time", "relative-time"):
        day = _DAY.match(element.get("datetime", ""))
        if day and len(element) == 0 and _RELATIVE.search(text := element.text or "") and is_within(element, "td"):
            element.text = f"{text} ({day[0]})" if text.isprintable() else day[0]
    for element in elements_with(root, *_COUNTER_ENDS):
        ends = [end for name in _COUNTER_ENDS if _FIGURE.fullmatch(end := element.get(name, ""))]
        if (
            ends
            and len(element) == 0
            and (element.text or "").strip() == "0"
            and _COUNTER.search(element.get("class", ""))
        ):
            element.text = ends[0]
    for element in _UNSEEN_SPANS(root):
        if not (element.text or "").strip("0.,"):
            element.text = None


def _holds_rows(template: Element) -> bool:
    """Whether a template has rows that are written out, and are no pattern for a script to fill."""
    rows = {text for row in template.iter("tr") if has_digit(text := text_of(row))}
    return len(rows) > 1 and not any("{" in text for text in rows)


def _join_aria_rows(root: Element) -> None:
    """Join the parts of each row of an ARIA grid, and put its cells in the order of their indices.

    A grid whose first columns stay put while the others scroll has each row in two parts.
    """
    grids: defaultdict[Element | None, dict[int, Element]] = defaultdict(dict)
    for row in elements_with(root, "aria-rowindex"):
        if row.tag != "tr" or not (number := _aria_index(row, "aria-rowindex")):
            continue
        grid = next((one for one in row.iterancestors("table") if one.get("role") in ("grid", "treegrid")), None)
        first = grids[grid].setdefault(number, row)
        if len(first) > _MAX_COLUMNS:
            continue
        places = [_aria_index(cell, "aria-colindex") for cell in (first if first is row else (*first, *row))]
        is_inside = first in row.iterancestors()
        if all(places) and len(set(places)) == len(places) and not is_inside:
            first[:] = sorted({*first, *row}, key=lambda cell: _aria_index(cell, "aria-colindex"))


def _aria_index(element: Element, name: str) -> int:
    value = element.get(name, "")
    return int(value) if value.isdecimal() and len(value) < 10 else 0


def _apply_style_sheets(root: Element) -> None:
    """Copy the rules of the page's own style sheets that bear on its values into each element's `style`."""
    rules = [
        rule for sheet in root.iter("style") if sheet.get("media") != "print" for rule in _css_rules(sheet.text or "")
    ]
    relevant = [(selector, found) for selector, body in rules if (found := _RELEVANT_STYLE.findall(body))]
    if not relevant:
        return
    shown = {
        name for selector, body in rules if _DISPLAYED.search(body) for name in re.findall(r"\.([\w-]+)", selector)
    }
    used = {  # the classes of texts and of possible grids, so that no other selector need be tried
        name
        for element in root.iter(*_INLINE_TAGS, "div")
        if (len(element) > 5 if element.tag == "div" else element.text)
        for name in element.get("class", "").split()
    }
    applied = [
        (one, found, last[1]) for one, found in relevant if (last := _LAST_CLASS.search(one)) and last[1] in used
    ]
    for selector, found, name in applied[:_MAX_RULES]:
        styles = [style for style in found if not (style.startswith("display") and name in shown)]
        with suppress(SelectorError, etree.XPathError, ValueError):  # a browser skips a rule that it cannot read
            for element in root.cssselect(selector) if styles else ():
                _add_styles(element, styles)


def _add_styles(element: Element, styles: list[str]) -> None:
    """Give a short inline text the styles that change a value, and any other element those of a grid."""
    is_short = element.tag in _INLINE_TAGS and len(text_of(element)) <= _MAX_STYLED
    added = [style for style in styles if style.startswith("grid") != is_short]
    own = element.get("style", "")
    if added and not _DISPLAYED.search(own):
        set_attribute(element, "style", ";".join([*added, own]))


def _css_rules(sheet: str) -> Iterator[tuple[str, str]]:
    """Yield each selector with its declarations, for the rules that hold on a wide screen without hovering."""
    outer: list[str] = []
    sheet = _COMMENT.sub("", sheet)
    for text, brace in _BRACES.findall(sheet, 0, sheet.rfind("}") + 1):
        if brace == "{":
            outer.append(text.rpartition(";")[2].strip())
        elif outer:
            selectors = outer.pop()
            is_wide = all("min-width" in query and "max-width" not in query for query in outer)
            if is_wide and ("display" in text or _RELEVANT_STYLE.search(text)):
                yield from ((one.strip(), text) for one in selectors.split(",") if ":hover" not in one)

"""Works out what an HTML element's tag, classes and style say about it, and gives small helpers for elements."""

import re
from enum import Flag, auto
from functools import lru_cache
from itertools import islice

from lxml import etree
from lxml.etree import _Element as Element

from searchos_nb.pages.labels import has_digit
from searchos_nb.text.patterns import CURRENCY_SIGNS

# Only the first font counts, since a list of fonts for text often ends with one for symbols.
ICON_FAMILY = r"font-family: ?[^;,]{0,30}(?i:icon|icomoon|symbol|glyph|awesome)[^;,]*"

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})


class MarkupHint(Flag):
    """Flags for how an element is shown or what it is for, such as hidden, bold or a menu."""

    HIDDEN = auto()
    MENU = auto()
    MAYBE_MENU = auto()  # a menu if it is mostly links: a restaurant's "menu" is not
    TABLE_OF_CONTENTS = auto()  # a menu, unless the page is there to show it
    LABEL = auto()
    BOLD = auto()
    INFOBOX = auto()
    DISPLAY_BLOCK = auto()  # an inline element that is styled to stand on its own line
    INDENTED = auto()
    STRUCK = auto()
    ICON = auto()
    ICON_FONT = auto()  # its text names a glyph
    SUPERSCRIPT = auto()
    CENTS = auto()
    PANEL = auto()  # a tab's or an accordion's content, which is hidden only until a click
    ARIA_HIDDEN = auto()  # hidden from screen readers
    ROUND = auto()
    SHORT = auto()
    BADGE = auto()
    MOBILE_ONLY = auto()  # shown only on small screens, where it repeats what wide ones show otherwise


_CLASSES = {
    MarkupHint.HIDDEN: r"(.+[-_])?(sr-only|visually-?hidden|hidden-?visually)|screen-reader-(text|only)"
    r"|((is|u|ag)-)?hidden|hide|d-none|sort-?key|modal|popover|invalid-feedback|skeleton|placeholder-(glow|wave)"
    r"|tooltip[-_]*(content|text|inner|body)|headerlink|permalink|hash-link|anchorjs-link|(mw-)?editsection"
    r"|footnote-?ref(erence)?|(mw-)?cite-backlink|fn-bracket|linenos?|geo-(nondefault|multi-punct)|katex-mathml"
    r"|cookie-(banner|notice|consent)|w-condition-invisible|row-actions|.+sort__description"
    r"|slick-cloned|swiper-slide-duplicate|splide__slide--clone",
    MarkupHint.MENU: r"(vertical-)?navbox|navbar|nav(header|footer)|docnav|breadcrumbs?|skip-link|pagination|pager",
    MarkupHint.MAYBE_MENU: r"(.+[-_])?(\w*menu|nav|navigation|\w*sidebar|footer|share|related|dropdown)([-_]\w+)?",
    MarkupHint.TABLE_OF_CONTENTS: r"(.+[-_])?toc([-_]\w+)?",
    MarkupHint.LABEL: r"(.+[-_])?(label|key|term)|(field|attr|attribute|prop|property|spec|param)[-_]+(name|title)",
    MarkupHint.BOLD: r"bold|(fw|font|font-weight)-(semi)?bold",
    MarkupHint.DISPLAY_BLOCK: r"(d-|is-)?block",
    MarkupHint.ROUND: r".*avatar.*|rounded-(full|circle)",
    MarkupHint.BADGE: r"(.+[-_])?(badge|ribbon|tag)([-_]\w+)?",
    MarkupHint.SHORT: r".*short",
    MarkupHint.INFOBOX: r"infobox(_\w+)?",
    MarkupHint.STRUCK: r"(.+[-_])?(line-through|strike(d|-?through)?|crossed(-?out)?"
    r"|(old|was)[-_]*price|price[-_]*(old|was))|was",
    MarkupHint.ICON: r"(.+[-_])?(ico|icn|icons?|glyph(icon)?)|icon-?font",
    MarkupHint.ICON_FONT: r"(material|google)-(icons?|symbols)([-_]\w+)?|mat-icon",
    MarkupHint.CENTS: r"(.+[-_])?(cents?|pence|fraction|decimals?)",
    MarkupHint.PANEL: r"(.+[-_])?(tab[-_]*(pane|panel|content|body)|tabs?|accordion|collapsed?|collapsible)([-_]+\w+)?",
    MarkupHint.MOBILE_ONLY: r"(sm|md|lg):hidden|d-(sm|md|lg)-none|visible-xs(-[\w-]+)?|show-for-small-only"
    r"|mobile-only|show-?(if|on)-?mobile",
}
_STYLES = {
    MarkupHint.HIDDEN: r"display: ?none|visibility: ?hidden|font-size: ?0(px)?(;|$)",
    MarkupHint.BOLD: r"font-weight: ?(bold|[6-9]00)",
    MarkupHint.STRUCK: r"text-decoration(-line)?: ?line-through",
    MarkupHint.SUPERSCRIPT: r"vertical-align: ?super",
    MarkupHint.ICON_FONT: r"font-family: ?['\"]?(material (icons|symbols)|wingdings['\"]?(;|,|$))",
    MarkupHint.ICON: ICON_FAMILY,
    MarkupHint.DISPLAY_BLOCK: r"display: ?block",
    MarkupHint.INDENTED: r"(padding-left|text-indent): ?([1-9][\d.]*em|[1-9]\dpx)",
}
_CLASS_PATTERNS = {hint: re.compile(pattern) for hint, pattern in _CLASSES.items()}
_STYLE_PATTERNS = {hint: re.compile(pattern, re.IGNORECASE) for hint, pattern in _STYLES.items()}
_HAS_TABLE = etree.XPath("boolean(.//tr/th[2] | .//tr[3]/td[3])")
_RARE_ATTRIBUTES = frozenset({"style", "role", "hidden", "aria-hidden"})
_MENU_ROLES = {"navigation", "menu", "menubar", "search", "toolbar"}
_SHOWN_WHEN_WIDE = re.compile(r"\b(sm|md|lg|xl)[:-](block|flex|grid|inline|table)")
_STREAMED = re.compile(r"S:\w+")  # React sends the late parts of a page hidden, under such ids
_LABEL_THEN_VALUE = re.compile(rf"([a-z]{{3}}|[\u4e00-\u9fff]{{2}}|\))\n[A-Z\d{CURRENCY_SIGNS}]")
_OPENS_WITH_LABEL = re.compile(r"\s*[A-Z][A-Za-z ]{1,24}:(?:\s|$)")
_NEWS = re.compile(
    r"(?:new(?: listing| arrival| in)?|just (?:in|added|listed)|(?:on )?sale|hot|featured|updated|sponsored|promoted"
    r"|best ?seller)!?",
    re.IGNORECASE,
)
_MAX_PREFIX = 4  # letters; so short a word may begin a name, as in "HotSpot"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # lxml refuses to set these

NO_HINTS = MarkupHint(0)


def hints_of(element: Element) -> MarkupHint:
    """The hints that an element's class, style, role and other attributes give about it."""
    get = element.get
    names = element.keys()
    if not names:
        return NO_HINTS
    if _RARE_ATTRIBUTES.isdisjoint(names):  # the common case, and each `get` takes its time
        return _hints_of_class_and_style(get("class"), "") if "class" in names else NO_HINTS
    hints = _hints_of_class_and_style(get("class", ""), get("style", ""))
    if get("aria-hidden") == "true":
        hints |= MarkupHint.ARIA_HIDDEN
    role = get("role")
    if get("hidden") not in (None, "until-found"):
        hints |= MarkupHint.HIDDEN
    if role is None:
        return hints
    if role in ("dialog", "doc-noteref", "doc-backlink"):
        return MarkupHint.HIDDEN
    if role == "tabpanel":
        return hints | MarkupHint.PANEL
    if role == "tooltip":
        # Some pages give the role to the visible words that hold the tip.
        holds_tip = any("tooltip" in inner.get("class", "") for inner in element.iterdescendants())
        return hints if holds_tip else MarkupHint.HIDDEN
    return hints | MarkupHint.MENU if role in _MENU_ROLES else hints


@lru_cache(maxsize=16_384)
def _hints_of_class_and_style(classes: str, style: str) -> MarkupHint:
    names = [name for name in classes.lower().split() if len(name) < 40]
    if _SHOWN_WHEN_WIDE.search(classes):
        names = [name for name in names if name not in ("hidden", "hide", "d-none")]
    hints = NO_HINTS
    for name in names:
        hints |= _hints_of_class(name)
    for hint, pattern in _STYLE_PATTERNS.items():
        if style and pattern.search(style):
            hints |= hint
    return hints


@lru_cache(maxsize=8192)
def _hints_of_class(name: str) -> MarkupHint:
    return MarkupHint(sum(hint.value for hint, pattern in _CLASS_PATTERNS.items() if pattern.fullmatch(name)))


def is_collapsed(element: Element, hints: MarkupHint) -> bool:
    """Whether a hidden element is content that waits for a click or a script, such as a closed tab."""
    if element.get("role") == "dialog" or "{{" in (text := text_of(element)):  # the latter is a script's template
        return has_element(element, "main")
    if "template" in f"{element.get('class')} {element.get('id')}".lower() and element.tag in ("tr", "li"):
        return False
    if MarkupHint.PANEL in hints or has_element(element, "main") or _HAS_TABLE(element):
        return True
    if element.tag in ("tr", "tbody"):
        return len(element) > 1 or element.find("tr") is not None  # a row of one cell is a notice, such as "No matches"
    if _STREAMED.fullmatch(element.get("id", "")):
        return True
    if element.tag not in ("li", "article", "div", "section") or not text or len(element) == 0:
        return False
    if _holds_more_items(element):
        return True
    neighbours = [*islice(element.itersiblings(preceding=True), 2), *islice(element.itersiblings(), 2)]
    return sum(_structure(other) == _structure(element) for other in neighbours) >= 2  # one more item of a list


def _holds_more_items(box: Element) -> bool:
    """Whether a box's children are more of the items that stand before it, or in the box before it."""
    before = box.getprevious()
    first = box[0]
    if before is None or len(box) < 2 or len(first) == 0 or not first.get("class"):
        return False
    item = _structure(first)
    return all(_structure(other) == item for other in box) and item in map(_structure, (before, *before[:1]))


def _structure(element: Element) -> list[object]:
    """An element's tag, first class and children's tags, which the items of one list share."""
    classes = [name for name in element.get("class", "").split() if MarkupHint.HIDDEN not in _hints_of_class(name)]
    return [element.tag, classes[:1], *(child.tag for child in element)]


def repeats_neighbour(element: Element) -> bool:
    """Whether the element draws what its neighbour spells out, as `$19 99` beside `$19.99`."""
    if element.tag != "span" or not has_digit(text := text_of(element)):
        return False
    return any(
        other is not None
        and other.get("aria-hidden") != "true"
        and MarkupHint.HIDDEN not in hints_of(other)
        and list(filter(str.isalnum, text_of(other))) == list(filter(str.isalnum, text))
        for other in (element.getprevious(), element.getnext())
    )


def starts_new_field(element: Element) -> bool:
    """Whether an element and the one before it each hold a label and its value, as "SKU: A1" and "Colour: red" do."""
    previous = element.getprevious()
    if previous is None or previous.tag != element.tag or (previous.tail or "").strip():
        return False
    return bool(_OPENS_WITH_LABEL.match(element.text or "") and _OPENS_WITH_LABEL.match(text_of(previous)))


def is_news_badge(element: Element, before: str) -> bool:
    """Whether a badge after the words of a title or a link only draws the eye, and so is no part of its name."""
    is_news = bool(_NEWS.fullmatch(text_of(element)))
    return is_news and not before.endswith(":") and element.getprevious() is None and is_within(element, "a", *HEADINGS)


def is_leading_badge(element: Element, hints: MarkupHint) -> bool:
    """Whether the element that opens a title or a link only draws the eye, and so is no part of its name.

    Its class must call it a badge, or it must touch the next word: a search marks the "New" of "New York" too.
    """
    if len(element) > 1 or not _NEWS.fullmatch(words := text_of(element)):
        return False
    following = element.tail or ""
    if not following.strip() and (sibling := element.getnext()) is not None:
        following += text_of(sibling)
    if not any(map(str.isalpha, following)):
        return False  # it is the whole value, or a figure's label
    in_title = any(map(is_title, islice(element.iterancestors(), 3)))
    if MarkupHint.BADGE in hints:
        return in_title or is_within(element, "a")
    touches = following[0].isupper() or following[0].isdigit()
    is_apart = touches and len(words) > _MAX_PREFIX and not (element.text or "").endswith(" ")
    return in_title and (is_apart or MarkupHint.LABEL in hints)


def is_title(element: Element) -> bool:
    """Whether an element is a heading, or its class calls it a title."""
    return element.tag in HEADINGS or element.get("role") == "heading" or "title" in element.get("class", "").lower()


def abbreviates_neighbour(element: Element) -> bool:
    """Whether an element that is marked as short follows its long form, which wide screens show instead."""
    previous = element.getprevious()
    return previous is not None and bool(re.search(r"(?i)(?:long|full)(?:\s|$)", previous.get("class", "")))


def is_avatar(element: Element) -> bool:
    """Whether the element shows only the initials of the name after it."""
    if not 1 < len(initials := text_of(element)) <= 3:
        return False
    name = (element.tail or "").strip() or "".join(text_of(other) for other in islice(element.itersiblings(), 1))
    return initials.isupper() and "".join(word[0] for word in name.split()).startswith(initials)


def starts_new_value(element: Element, before: str) -> bool:
    """Whether an element that touches the one before it starts a new value, as in <i>12</i><a>Thun</a>."""
    previous = element.getprevious()
    if previous is None or previous.tail or not (before[-1].isalnum() or before[-1] in ")%"):
        return False
    first = (element.text or text_of(element))[:1]
    if not (first.isupper() or first.isdigit() or (first and first in CURRENCY_SIGNS)):
        return False
    is_twin = (previous.tag, previous.get("class")) == (element.tag, element.get("class"))
    return not is_twin or len(text_of(previous)) > 1  # a counter has an element for each digit


def is_second_figure(element: Element) -> bool:
    """Whether an element and the one before it are a styled figure each, and no fixed space binds them into one."""
    previous = element.getprevious()
    if previous is None or not (element.text or "").strip().isdecimal() or (previous.tail or "").strip(" \t\r\n"):
        return False
    if (element.tail or "").strip():  # such as a currency, which may be that of both
        return False
    return all(one.get("class") or one.tag == "a" for one in (previous, element)) and text_of(previous).isdecimal()


def is_menu(element: Element, is_sure: bool) -> bool:
    """Whether an element that is marked as a menu really is navigation, and not the page's content.

    Unless the mark `is_sure`, most of the element's text must be links.
    """
    if has_element(element, "main", "article"):
        return False
    if is_sure:
        return True
    if has_element(element, "h1", "th"):
        return False
    if element.tag == "header" and has_element(element, *HEADINGS) and is_within(element, "main", "article", "li"):
        return False  # a post's or a card's title, which is a link
    linked = sum(_count_letters(anchor) for anchor in element.iter("a"))
    return linked > 0.6 * _count_letters(element)


def is_first_of_pair(element: Element) -> bool:
    """Whether the element is a label that touches its value.

    In <span>Founded</span><span>1999</span>, only a style sheet puts a space between the two.
    """
    second = element.getnext()
    if element.tail or second is None or second.tag != "span" or second.tail or second.getnext() is not None:
        return False
    return bool(_LABEL_THEN_VALUE.search(f"{text_of(element)[-3:]}\n{text_of(second)[:1]}"))


def has_element(element: Element, *tags: str) -> bool:
    """Whether the element or any element inside it has one of these tags."""
    return next(element.iter(*tags), None) is not None


def is_within(element: Element, *tags: str) -> bool:
    """Whether any of the element's ancestors has one of these tags."""
    return next(element.iterancestors(*tags), None) is not None


def elements_with(root: Element, *attributes: str) -> list[Element]:
    """The elements that have one of the attributes. This form of XPath takes half the time of `//*[@name]`."""
    found: list[Element] = root.xpath(" | ".join(f"descendant-or-self::*/@{name}/.." for name in attributes))
    return found


def set_attribute(element: Element, name: str, value: str) -> None:
    """Set an element's attribute, without the characters that XML forbids and lxml would refuse."""
    element.set(name, _NOT_IN_XML.sub("", value))


def text_of(element: Element) -> str:
    """All the text inside an element, with each run of white space as one space."""
    text = etree.tostring(element, encoding="unicode", method="text", with_tail=False) if len(element) else element.text
    return " ".join(text.split()) if text else ""


def _count_letters(element: Element) -> int:
    return len(text_of(element).replace(" ", ""))


def children_of(element: Element) -> list[Element]:
    """An element's children. Those of a definition list include the terms and definitions wrapped in a div."""
    if element.tag == "dl":
        return [
            inner
            for child in element
            for inner in (child if child.tag == "div" and child.find("dt") is not None else [child])
        ]
    return list(element)

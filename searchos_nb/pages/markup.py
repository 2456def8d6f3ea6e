"""What an HTML element's tag, classes and style say about it, by conventions that are common across the web."""

import re
from enum import Flag, auto
from functools import lru_cache

from lxml.etree import _Element as Element


class Sign(Flag):
    HIDDEN = auto()
    MENU = auto()
    MAYBE_MENU = auto()  # a menu if it is mostly links: a restaurant's "menu" is not
    CONTENTS = auto()  # a menu, unless the page is there to show it
    LABEL = auto()
    BOLD = auto()
    INFOBOX = auto()
    LINE = auto()  # an inline element that is styled to stand on its own line
    INDENTED = auto()


_CLASSES = {
    Sign.HIDDEN: r"sr-only|visually-?hidden|screen-reader-(text|only)|hidden|sort-?key|modal|popover"
    r"|tooltip[-_]*(content|text|inner|body)|headerlink|permalink|hash-link|anchorjs-link|(mw-)?editsection"
    r"|footnote-?ref(erence)?|(mw-)?cite-backlink|fn-bracket|linenos?|geo-(nondefault|multi-punct)|katex-mathml"
    r"|cookie-(banner|notice|consent)",
    Sign.MENU: r"(vertical-)?navbox|navbar|nav(header|footer)|docnav|breadcrumbs?|skip-link|pagination|pager",
    Sign.MAYBE_MENU: r"(.+[-_])?(\w*menu|nav|navigation|\w*sidebar|footer|share|related|dropdown)([-_]\w+)?",
    Sign.CONTENTS: r"(.+[-_])?toc([-_]\w+)?",
    Sign.LABEL: r"(.+[-_])?(label|key|term)|(field|attr|attribute|prop|property|spec|param)[-_]+(name|title)",
    Sign.BOLD: r"bold|(fw|font|font-weight)-(semi)?bold",
    Sign.INFOBOX: r"infobox(_\w+)?",
}
_STYLES = {
    Sign.HIDDEN: r"display: ?none|visibility: ?hidden|font-size: ?0(px)?(;|$)",
    Sign.BOLD: r"font-weight: ?(bold|[6-9]00)",
    Sign.LINE: r"display: ?block",
    Sign.INDENTED: r"(padding-left|text-indent): ?([1-9][\d.]*em|[1-9]\dpx)",
}
_MENU_ROLES = {"navigation", "menu", "menubar", "search", "toolbar"}
_SHOWN_WHEN_WIDE = re.compile(r"\b(sm|md|lg|xl):(block|flex|grid|inline|table)")
_PAIR = re.compile(r"([a-z]{3}|[\u4e00-\u9fff]{2}|\))\n[A-Z\d$€£¥]")

NONE = Sign(0)


def signs(element: Element) -> Sign:
    get = element.get
    found = _signs(get("class", ""), get("style", ""))
    role = get("role")
    if get("hidden") not in (None, "until-found") or role in ("dialog", "doc-noteref", "doc-backlink"):
        return Sign.HIDDEN
    if role == "tooltip":
        # Some pages give the role to the visible words that hold the tip.
        holds_tip = any("tooltip" in inner.get("class", "") for inner in element.iterdescendants())
        return found if holds_tip else Sign.HIDDEN
    return found | Sign.MENU if role in _MENU_ROLES else found


@lru_cache(maxsize=4096)
def _signs(classes: str, style: str) -> Sign:
    found = NONE
    names = [name for name in classes.lower().split() if len(name) < 40]
    if _SHOWN_WHEN_WIDE.search(classes):
        names = [name for name in names if name != "hidden"]
    for sign, pattern in _CLASSES.items():
        if any(re.fullmatch(pattern, name) for name in names):
            found |= sign
    for sign, pattern in _STYLES.items():
        if re.search(pattern, style, re.IGNORECASE):
            found |= sign
    return found


def is_menu(element: Element, is_sure: bool) -> bool:
    if next(element.iter("main", "article"), None) is not None:
        return False
    if is_sure:
        return True
    if next(element.iter("h1", "th"), None) is not None:
        return False
    linked = sum(_count_letters(anchor) for anchor in element.iter("a"))
    return linked > 0.6 * _count_letters(element)


def is_first_of_pair(element: Element) -> bool:
    """As in <span>Founded</span><span>1999</span>, which only a style sheet sets apart."""
    second = element.getnext()
    if element.tail or second is None or second.tag != "span" or second.tail or second.getnext() is not None:
        return False
    return bool(_PAIR.search(f"{text_of(element)[-3:]}\n{text_of(second)[:1]}"))


def text_of(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())


def _count_letters(element: Element) -> int:
    return len(text_of(element).replace(" ", ""))

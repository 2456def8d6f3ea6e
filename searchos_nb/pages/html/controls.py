"""Gives the text that form controls, buttons and icons stand for."""

import re
from itertools import islice, takewhile
from urllib.parse import unquote

from lxml.etree import _Element as Element

from searchos_nb.pages.html.markup import MarkupHint, elements_with, hints_of, is_within, text_of
from searchos_nb.pages.labels import has_digit
from searchos_nb.pages.nodes import one_line
from searchos_nb.text.patterns import CURRENCY_SIGN

CONTROL_TAGS = frozenset({"input", "select", "textarea", "img", "svg"})

_MAX_NAME = 60  # characters in the name of a picture or a tab
_MAX_OPTIONS = 120  # characters; a cell with more holds a whole form
_UNREAD_INPUTS = {"hidden", "password", "file", "image", "submit", "reset", "search"}
_TICK_NAME = re.compile(r"(?<![a-z])(check(mark)?|tick|done|yes|ok)(?![a-z])")
_CROSS_NAME = re.compile(
    r"(?<![a-z])(times|xmark|remove|cross|close|clear|cancel|ban|(?<=[a-z]-)(x|no)(?=$| |-(lg|circle|mark|alt)))"
    r"(?![a-z])"
)
_ARROW = re.compile(r"(caret|arrow|trend(ing)?|triangle)[-_a-z]*?[-_](up|down)")
_ICON_CLASS = re.compile(r"icon|\b(fa|bi|mdi|lucide|feather)-|^\w+$")
_WINGDINGS = {"ü": "check", "þ": "check", "û": "cross", "ý": "cross"}
_PROMPT = re.compile(r"\W.*\W|(please )?(select|choose)\b.*", re.IGNORECASE)
_GLYPH_NAME = re.compile(r"[a-z][a-z_]+|[a-z\d]+(_[a-z\d]+)+")
_PICTOGRAPHS = re.compile("[\U0001f300-\U0001f5f3\u260e\u2709\ufe0f]+")
_PERMALINKS = {"¶", "§", "#", "🔗", "↩", "↩︎", "↑", "^"}
_NOTE_LINK = re.compile(r"\[\w{1,3}\]")
_SHOW_MORE = re.compile(r"(show|see|view) (\d+ )?(more|less|fewer|all)( \d+)?", re.IGNORECASE)
_EMAIL_US = re.compile(r"((send (an )?)?e-?mail|contact)( us| me)?|", re.IGNORECASE)
_SCREEN_READER_CLASS = re.compile("sr-only|visually|screen")
_STARS = re.compile(r"\d (out of \d|stars?\b)", re.IGNORECASE)
_FILE_NAME = re.compile(r".*\.(png|gif|jpe?g|svg|webp)", re.IGNORECASE)


def control_text(element: Element, is_ligature: bool) -> str:
    """A control's value, or an icon's tick, cross or arrow. Placeholders and other icons give ""."""
    match element.tag:
        case "select":
            if element.get("aria-hidden") == "true":  # a script draws it beside
                return ""
            return _selected_options(element)
        case "textarea":
            return text_of(element)
        case "input":
            kind = element.get("type", "").lower()
            value = element.get("value", "")
            if kind in ("checkbox", "radio"):
                return "" if element.get("checked") is None else "☑"
            is_action = kind == "button" and not has_digit(value)
            return "" if kind in _UNREAD_INPUTS or is_action or value == element.get("placeholder") else one_line(value)
    if (state := element.get("aria-checked")) in ("true", "false"):
        return "☑" if state == "true" else "☐"
    if element.get("role") == "img" and _is_counted_rating(element):
        return one_line(element.get("aria-label", ""))[:_MAX_NAME]
    if element.tag == "img" and len(alt := element.get("alt", "").rstrip("\ufe0f")) == 1 and not alt.isascii():
        return alt  # an emoji that is drawn as a picture
    name = _WINGDINGS.get(name := text_of(element), name) if is_ligature else _icon_name(element)
    if (arrow := _ARROW.search(name)) and re.match(rf"{CURRENCY_SIGN}?\d", _text_after(element)):
        return "▼" if arrow[3] == "down" else "▲"
    if _TICK_NAME.search(name):
        return "✓" if _states_value(element) else ""
    return "✗" if _CROSS_NAME.search(name) and _states_value(element) else ""


def _is_counted_rating(icon: Element) -> bool:
    """Whether stars share a cell with only a count of their ratings, which would pass for the rating without them."""
    cell = next(icon.iterancestors("td"), None) if _STARS.search(icon.get("aria-label", "")) else None
    return cell is not None and bool(re.fullmatch(r"\(?\d[\d,]+\)?", text_of(cell)))


def _selected_options(select: Element, or_first: bool = False) -> str:
    """The options that are selected in a <select>, without prompts such as "Choose one"."""
    options = list(select.iter("option"))
    chosen = [one for one in options if one.get("selected") is not None]
    if not chosen and (value := select.get("value")):
        chosen = [one for one in options if one.get("value", text_of(one)) == value]
    chosen = chosen or (options[:1] if or_first else [])
    texts = [text_of(one) for one in chosen if one.get("value") != "" and one.get("disabled") is None]
    return ", ".join(text for text in texts if not _PROMPT.fullmatch(text))


def chosen_option(cell: Element) -> str | None:
    """The one option that is chosen, if a cell offers several as radio buttons or as a list."""
    radios = [one for one in cell.iter("input") if one.get("type", "").lower() == "radio"]
    if len(radios) > 1 and len({radio.get("name") for radio in radios}) == 1 and len(text_of(cell)) < _MAX_OPTIONS:
        for radio in (radio for radio in radios if radio.get("checked") is not None):
            labels = [one for one in cell.iter("label") if one.get("for", "") == radio.get("id")]
            label = next(iter([*labels, *radio.iterancestors("label")]), None)
            return (one_line(radio.tail or "") if label is None else text_of(label)) or None
    options = [one for one in cell.iter("div", "li", "button") if one.get("role") == "option" or one.tag == "button"]
    chosen = [one for one in options if "true" in (one.get("aria-selected"), one.get("aria-pressed"))]
    if len(chosen) != 1:
        return None
    is_all = len("".join(map(text_of, options)).replace(" ", "")) == len(text_of(cell).replace(" ", ""))
    return text_of(chosen[0]) if is_all else None


def alternative_text(cell: Element) -> str:
    """The words for a table cell that has no text: a picture's name, a button's, or those for screen readers."""
    for element in cell.iterdescendants():
        between = takewhile(lambda outer: outer is not cell, element.iterancestors())
        if any(hints_of(outer) & (MarkupHint.HIDDEN | MarkupHint.MENU) for outer in between):
            continue
        if any(box.get("type", "").lower() == "checkbox" for box in element.iter("input")):
            return "☐"
        if element.tag == "select":  # with none chosen, a browser shows the first
            return _selected_options(element, or_first=True)
        if element.tag in ("progress", "meter"):
            return element.get("value", "")
        name = element.get("alt") or element.get("aria-label") or element.get("title") or ""
        is_spoken = MarkupHint.HIDDEN in hints_of(element) and _SCREEN_READER_CLASS.search(element.get("class", ""))
        is_value = element.tag == "button" and (cell.tag == "th" or len(cell.findall(".//button")) == 1)
        if element.tag == "title" or is_spoken or (is_value and (len(element) == 0 or cell.tag == "th")):
            name = text_of(element)
        if not name and element.tag == "div" and len(element) == 0:
            name = control_text(element, is_ligature=False)
        if element.tag != "input" and 0 < len(name.strip()) <= _MAX_NAME and not _FILE_NAME.fullmatch(name):
            return name
    return ""


def is_ligature(element: Element, hints: MarkupHint) -> bool:
    """Whether the element's text is the name of a glyph in an icon font, such as "location_on".

    It must be marked as an icon or as decoration, and show one more sign of it, since such marks are also put on words.
    """
    if MarkupHint.ICON_FONT in hints:
        return True
    is_icon = MarkupHint.ICON in hints or "Icon" in element.get("class", "")
    is_custom_icon = str(element.tag).endswith("-icon")
    if not (is_icon or is_custom_icon or MarkupHint.ARIA_HIDDEN in hints):
        return False
    inner = element
    while len(inner) == 1 and inner[0].tag in ("i", "span") and not f"{inner.text or ''}{inner[0].tail or ''}".strip():
        inner = inner[0]  # the mark may be on a wrapper
    name = (inner.text or "").strip()
    if len(inner) or not (_GLYPH_NAME.fullmatch(name) or _PICTOGRAPHS.fullmatch(name)):
        return False
    evidence = (
        is_icon,
        MarkupHint.ARIA_HIDDEN in hints or MarkupHint.ARIA_HIDDEN in hints_of(inner),
        "_" in name or not name.isascii(),
        inner.tag == "i" or inner.get("translate") == "no",
        is_icon and _is_before_name(element),
    )
    return is_custom_icon or sum(evidence) > 1


def _is_before_name(icon: Element) -> bool:
    """Whether bare text follows an element, or another element that starts with a capital or a digit."""
    first = _text_after(icon)[:1]
    return bool((icon.tail or "").strip()) or first.isupper() or first.isdigit()


def is_content_button(button: Element) -> bool:
    """Whether a button's words are more than a command: the title of a section, or a date, size or price to choose."""
    if button.get("role") == "tab":
        return False  # its name heads its panel
    is_choice = button.get("role") == "combobox" or button.get("aria-expanded") is not None
    text = text_of(button)
    return (is_choice and any(map(str.isalpha, text))) or has_digit(text)


def is_decorative_link(anchor: Element, href: str) -> bool:
    """Whether a link within a page is a permalink's or a footnote's mark, or only unfolds a list."""
    if "#" not in href and not href.startswith("javascript:"):
        return False
    if "#" in href and len(anchor) == 1 and anchor[0].tag == "sup" and not anchor.text:
        return True
    text = (anchor.text or "").strip()
    return text in _PERMALINKS or bool(_NOTE_LINK.fullmatch(text) or _SHOW_MORE.fullmatch(text_of(anchor)))


def mailto_address(anchor: Element) -> str:
    """The e-mail address behind a link that says no more than "Email us", or "" for any other link."""
    scheme, _, address = anchor.get("href", "").partition("?")[0].partition(":")
    return unquote(address) if scheme == "mailto" and "@" in address and _EMAIL_US.fullmatch(text_of(anchor)) else ""


def is_in_price(element: Element) -> bool:
    """Whether the element's parent or grandparent has "price" in its class."""
    return any("price" in outer.get("class", "").lower() for outer in islice(element.iterancestors(), 2))


def panel_names(root: Element) -> dict[str, str]:
    """The ids of the elements that a click opens, each with the name of its tab, or "" if it has none."""
    names = {}
    for opener in elements_with(root, "aria-controls", "data-toggle", "data-bs-toggle"):
        get = opener.get
        kind = get("data-toggle") or get("data-bs-toggle") or get("role")
        target = get("aria-controls") or get("data-target") or get("data-bs-target") or get("href") or ""
        if kind in ("tab", "pill"):
            names[target.removeprefix("#")] = one_line(text_of(opener))[:_MAX_NAME]
        elif (kind == "collapse" or get("aria-expanded") is not None) and get("aria-haspopup") is None:
            is_menu = is_within(opener, "nav", "header")
            if not is_menu:
                names.setdefault(target.removeprefix("#"), "")
    names.pop("", None)
    return names


def _icon_name(element: Element) -> str:
    """What an icon's file, classes or data attributes call it, in lower case."""
    if element.tag == "img":  # its `alt` says it better, if it has one
        name = "" if element.get("alt") else element.get("src", "").rpartition("/")[2].partition(".")[0]
        return name.lower() if len(name) < 16 else ""
    names = [name for name in element.get("class", "").split() if _ICON_CLASS.search(name)]
    if element.tag == "svg":
        names += [value for use in element.iter("use") for value in use.values()]
    names += [element.get(name, "") for name in ("data-icon", "data-lucide", "data-feather", "data-testid", "name")]
    return re.sub("(?<=[a-z])(?=[A-Z])", "-", " ".join(names)).lower()


def _text_after(element: Element) -> str:
    following = element.getnext()
    return (element.tail or "").strip() or ("" if following is None else text_of(following))


def _states_value(icon: Element) -> bool:
    """Whether a tick or a cross states a value. A cross on a link or a button closes something."""
    if is_within(icon, "a", "button", "label"):
        return False
    parent = icon.getparent()
    return is_within(icon, "td", "dd", "li") or (parent is not None and len(parent) == 1 and not text_of(parent))

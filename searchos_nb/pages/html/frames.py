"""Finds the other pages that a page shows inside itself or in its place, and puts their content in."""

import re
from collections.abc import Iterator
from urllib.parse import urldefrag, urlsplit

from lxml import etree
from lxml.etree import _Element as Element

from searchos_nb.pages.html.links import LinkResolver, site_of
from searchos_nb.pages.html.markup import MarkupHint, having, set_attribute, signs, text_of

_SOURCES = ("data-src", "data-lazy-src", "src")  # a lazy frame's `src` is a blank
_WIDGET = re.compile(r"(?<![a-z])(ads?|advert\w*|banner|chat|login|captcha|consent|track\w*|video|player)(?![a-z])")
_SHORT_PAGE = 2_000  # characters
_STUB = 300
_AROUND = ("script", "style", "noscript", "nav", "header", "footer")
_TINY = re.compile(r"\d(px)?")
_TALL = re.compile(r"(?<![\w-])(min-)?height[=:] ?([4-9]\d\d|\d{4,}|100%|[5-9]\dvh)")
_REFRESH = re.compile(r"""\s*\d\d?(?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)['"]?\s*""", re.IGNORECASE)
_SCRIPTED = re.compile(r"""\blocation(?:(?:\.href)?\s*=\s*|\.(?:replace|assign)\()['"]([^'"]+)['"](?!\s*\+)""")
_CONDITION = re.compile(r"\bif\b|\?\s|&&|click|function \w", re.IGNORECASE)


def name_frames(root: Element) -> None:
    """Make a frame of each element that loads a page as one does, and of a stub's redirect."""
    for element in list(root.iter("object", "embed", "turbo-frame", "include-fragment")):
        source = element.get("data") or element.get("src") or ""
        is_page = "html" in element.get("type", "") or re.search(r"\.(html?|php|aspx?)(\?|$)", source)
        if source and (is_page or "-" in str(element.tag)):
            _make_frame(element, source)
    for element in having(root, "hx-get"):
        if "load" in element.get("hx-trigger", "").split():
            _make_frame(element, element.get("hx-get", ""))
    if next(root.iter("iframe", "table"), None) is None and (target := _redirect(root)):
        body = root.find("body")
        etree.SubElement(etree.SubElement(root, "body") if body is None else body, "iframe", src=target)


def _make_frame(element: Element, source: str) -> None:
    if element.tag == "embed":  # it has no end tag, so the parser puts what follows inside it
        element.tag = "span"
        element.addprevious(frame := etree.Element("iframe"))
        element = frame
    if len(text_of(element)) < _STUB:  # more is no placeholder, but content that is there already
        element.tag = "iframe"
        set_attribute(element, "src", source)


def _redirect(root: Element) -> str:
    """Where a stub sends its reader, by a refresh or by a script that does nothing else."""
    refreshes = [meta for meta in root.iter("meta") if meta.get("http-equiv", "").lower() == "refresh"]
    scripts = [text for one in root.iter("script") if len(text := one.text or "") < _STUB and "location" in text]
    if not (refreshes or scripts):
        return ""
    size = sum(len(text_of(part)) for part in root.iterfind("body/*") if part.tag not in _AROUND)
    # A page with content that has a refresh for browsers with no scripts asks there to switch them on.
    found = [_REFRESH.fullmatch(meta.get("content", "")) for meta in refreshes if not (size and _is_fallback(meta))]
    found += [_SCRIPTED.search(script) for script in scripts if size < _STUB and not _CONDITION.search(script)]
    return next((match[1] for match in found if match and match[1].isprintable() and size < _SHORT_PAGE / 2), "")


def _is_fallback(element: Element) -> bool:
    return next(element.iterancestors("noscript"), None) is not None


def source_of(frame: Element) -> str:
    return next(filter(None, map(frame.get, _SOURCES)), "").strip()


def seen_frames(root: Element, resolve: LinkResolver) -> Iterator[tuple[Element, str]]:
    """The frames that a reader would see, with their addresses."""
    for frame in root.iter("iframe", "frame"):
        source = source_of(frame)
        is_tiny = any(_TINY.fullmatch(frame.get(side, "")) for side in ("width", "height"))
        is_unseen = is_tiny or MarkupHint.HIDDEN in signs(frame) or _is_fallback(frame)
        if source and not source.startswith("#") and not is_unseen and (target := resolve(source)):
            yield frame, urldefrag(target).url


def is_content(frame: Element, target: str, url: str, page_size: int) -> bool:
    """Whether a frame is part of what the page has to say, and not an advertisement or a widget."""
    if site_of(target) != site_of(url) or target == url or _WIDGET.search(urlsplit(target).path.lower()):
        return False
    is_tall = _TALL.search(f"height={frame.get('height', '')} {frame.get('style', '')}")
    is_large = bool(is_tall) or (frame.get("width") == "100%" and frame.get("height") is None)
    return page_size < _SHORT_PAGE or is_large or next(frame.iterancestors("main", "article"), None) is not None

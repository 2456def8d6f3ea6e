"""Resolves a web page's links, and finds the pages that it shows in frames or redirects to."""

import re
from collections.abc import Iterator
from urllib.parse import urldefrag, urljoin, urlsplit

from lxml import etree
from lxml.etree import _Element as Element

from searchos_nb.pages.html.markup import (
    MarkupHint,
    elements_with,
    has_element,
    hints_of,
    is_within,
    set_attribute,
    text_of,
)

_ABSOLUTE = re.compile(r"https?://[a-z0-9.-]+(/\S*)?")
_FRAGMENT = re.compile(r"#\S+")
_SIMPLE_PATH = re.compile(r"((?:\.\./)*)((?:/?[\w%~-][\w%+,~.()=-]*+)++/?(?:\?[\w%+,=&~.:/-]+)?(?:#[\w.-]+)?)")

_SOURCES = ("data-src", "data-lazy-src", "src")  # a lazy frame's `src` is a blank
_WIDGET = re.compile(r"(?<![a-z])(ads?|advert\w*|banner|chat|login|captcha|consent|track\w*|video|player)(?![a-z])")
_SHORT_PAGE = 2_000  # characters
_MAX_PLACEHOLDER = 300
_NOT_CONTENT = ("script", "style", "noscript", "nav", "header", "footer")
_TINY = re.compile(r"\d(px)?")
_TALL = re.compile(r"(?<![\w-])(min-)?height[=:] ?([4-9]\d\d|\d{4,}|100%|[5-9]\dvh)")
_REFRESH = re.compile(r"""\s*\d\d?(?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)['"]?\s*""", re.IGNORECASE)
_SCRIPT_REDIRECT = re.compile(r"""\blocation(?:(?:\.href)?\s*=\s*|\.(?:replace|assign)\()['"]([^'"]+)['"](?!\s*\+)""")
_CONDITION = re.compile(r"\bif\b|\?\s|&&|click|function \w", re.IGNORECASE)


def site_of(url: str) -> str:
    """The host of a URL, with any port, in lower case and without "www."."""
    return "".join(url.lower().split("/")[2:3]).removeprefix("www.")


class LinkResolver:
    """Turns the links on one page into absolute addresses, following the page's <base> if it has one."""

    def __init__(self, url: str, base: str = "") -> None:
        self._schemes = ("http:", "https:", f"{urlsplit(url).scheme}:")  # only a file may link to a file
        self._base = self._join(url, base.strip()) or url
        self._page = self._base.partition("#")[0]
        self._folders: dict[str, str | None] = {}

    def __call__(self, href: str) -> str | None:
        """The absolute address, or None if it is malformed or leads to no page."""
        href = href.strip()
        # Most links are of these three simple kinds, and urljoin would take a seventh of a page's parsing time.
        if _ABSOLUTE.fullmatch(href):
            return href
        if _FRAGMENT.fullmatch(href) and self._page.lower().startswith(self._schemes):
            return self._page + href
        if (simple := _SIMPLE_PATH.fullmatch(href)) and not (simple[1] and simple[2][0] == "/"):
            start = "/" if href[0] == "/" else simple[1] or "."
            if start not in self._folders:
                self._folders[start] = self._join(self._base, start)
            if folder := self._folders[start]:
                return folder + simple[2].removeprefix("/")
        return self._join(self._base, href)

    def leaves_site(self, url: str) -> bool:
        return site_of(url) != site_of(self._base)

    def _join(self, base: str, href: str) -> str | None:
        try:
            url = urljoin(base, href)
        except ValueError:
            return None
        return url if url.lower().startswith(self._schemes) else None


def convert_to_frames(root: Element) -> None:
    """Rewrite as an <iframe> whatever loads another page, such as an <embed>, htmx or a redirect."""
    for element in list(root.iter("object", "embed", "turbo-frame", "include-fragment")):
        source = element.get("data") or element.get("src") or ""
        is_page = "html" in element.get("type", "") or re.search(r"\.(html?|php|aspx?)(\?|$)", source)
        if source and (is_page or "-" in str(element.tag)):
            _make_frame(element, source)
    for element in elements_with(root, "hx-get"):
        if "load" in element.get("hx-trigger", "").split():
            _make_frame(element, element.get("hx-get", ""))
    if not has_element(root, "iframe", "table") and (target := _redirect_target(root)):
        body = root.find("body")
        etree.SubElement(etree.SubElement(root, "body") if body is None else body, "iframe", src=target)


def _make_frame(element: Element, source: str) -> None:
    if element.tag == "embed":  # it has no end tag, so the parser puts what follows inside it
        element.tag = "span"
        element.addprevious(frame := etree.Element("iframe"))
        element = frame
    if len(text_of(element)) < _MAX_PLACEHOLDER:  # more is no placeholder, but content that is there already
        element.tag = "iframe"
        set_attribute(element, "src", source)


def _redirect_target(root: Element) -> str:
    """Where a nearly empty page sends its reader, by a refresh or by a script that does nothing else."""
    refreshes = [meta for meta in root.iter("meta") if meta.get("http-equiv", "").lower() == "refresh"]
    scripts = [
        text for one in root.iter("script") if len(text := one.text or "") < _MAX_PLACEHOLDER and "location" in text
    ]
    if not (refreshes or scripts):
        return ""
    size = sum(len(text_of(part)) for part in root.iterfind("body/*") if part.tag not in _NOT_CONTENT)
    # A page with content that has a refresh for browsers with no scripts asks there to switch them on.
    found = [
        _REFRESH.fullmatch(meta.get("content", "")) for meta in refreshes if not (size and is_within(meta, "noscript"))
    ]
    found += [
        _SCRIPT_REDIRECT.search(script)
        for script in scripts
        if size < _MAX_PLACEHOLDER and not _CONDITION.search(script)
    ]
    return next((match[1] for match in found if match and match[1].isprintable() and size < _SHORT_PAGE / 2), "")


def frame_source(frame: Element) -> str:
    """The address that a frame loads, as written in its markup, or "" if it has none."""
    return next(filter(None, map(frame.get, _SOURCES)), "").strip()


def visible_frames(root: Element, resolve: LinkResolver) -> Iterator[tuple[Element, str]]:
    """The frames that a reader would see, with their addresses."""
    for frame in root.iter("iframe", "frame"):
        source = frame_source(frame)
        is_tiny = any(_TINY.fullmatch(frame.get(side, "")) for side in ("width", "height"))
        is_unseen = is_tiny or MarkupHint.HIDDEN in hints_of(frame) or is_within(frame, "noscript")
        if source and not source.startswith("#") and not is_unseen and (target := resolve(source)):
            yield frame, urldefrag(target).url


def is_content_frame(frame: Element, target: str, url: str, page_size: int) -> bool:
    """Whether a frame is part of what the page has to say, and not an advertisement or a widget."""
    if site_of(target) != site_of(url) or target == url or _WIDGET.search(urlsplit(target).path.lower()):
        return False
    is_tall = _TALL.search(f"height={frame.get('height', '')} {frame.get('style', '')}")
    is_large = bool(is_tall) or (frame.get("width") == "100%" and frame.get("height") is None)
    return page_size < _SHORT_PAGE or is_large or is_within(frame, "main", "article")

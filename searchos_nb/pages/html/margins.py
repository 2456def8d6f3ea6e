"""Finds the parts of a web page that its site puts around every page: the header, the footer and the sidebars."""

import re
from collections.abc import Iterator

from lxml.etree import _Element as Element

from searchos_nb.pages.document import Span
from searchos_nb.pages.html.markup import elements_with
from searchos_nb.pages.html.spans import ElementSpans

_MARGIN_NAME = re.compile(
    r"(?:(?:site|global)[-_]*)?(?:header|footer)|masthead|colophon|top[-_]?bar|contentinfo", re.IGNORECASE
)
_WRAPPER_TAGS = ("body", "div", "form", "center")  # the header of an article or a section is that one's own
_MAX_WRAPPERS = 4  # inside one another
_MAX_PARTS = 30  # an element with more children holds a list, and not a page's layout


def find_margins(root: Element, positions: ElementSpans) -> tuple[Span, ...]:
    """All that is outside the page's main part or, if it marks none, its outermost header and footer.

    So is each sidebar outside the article that has the page's heading.
    """
    marked = {*root.iter("main"), *(one for one in elements_with(root, "role") if one.get("role") == "main")}
    mains = [main for main in marked if positions.span(main) and marked.isdisjoint(main.iterancestors())]
    margins = _around(mains[0]) if len(mains) == 1 else _named_margins(root, _MAX_WRAPPERS)
    return tuple(sorted(filter(None, map(positions.span, {*margins, *_sidebars(root)}))))


def _sidebars(root: Element) -> list[Element]:
    articles = {article for heading in root.iter("h1") for article in heading.iterancestors("article")}
    return [aside for aside in root.iter("aside") if articles and articles.isdisjoint(aside.iterancestors())]


def _around(main: Element) -> Iterator[Element]:
    for outer in (main, *main.iterancestors()):
        yield from outer.itersiblings(preceding=True)
        yield from outer.itersiblings()


def _named_margins(parent: Element, depth: int) -> Iterator[Element]:
    for child in parent:
        names = (str(child.tag), child.get("id", ""), child.get("role", ""), *child.get("class", "").split())
        if child.tag != "body" and (child.get("role") == "banner" or any(map(_MARGIN_NAME.fullmatch, names))):
            yield child
        elif depth and child.tag in _WRAPPER_TAGS and (child.tag == "body" or len(child) <= _MAX_PARTS):
            yield from _named_margins(child, depth - 1)

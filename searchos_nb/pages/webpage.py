"""Reads a web page: its content, and what its head says about it."""

import re
from dataclasses import replace

from lxml import etree

from searchos_nb.pages.compose import compose
from searchos_nb.pages.document import Document
from searchos_nb.pages.html import Walker
from searchos_nb.pages.markup import text_of
from searchos_nb.pages.nodes import Tree, one_line
from searchos_nb.pages.pager import next_url
from searchos_nb.pages.records import linked_data

_DATE = re.compile(r"\d{4}([-/]\d\d){2}")
_DATE_NAMES = {"article:published_time", "datepublished", "citation_publication_date", "dc.date.issued", "pubdate"}
_TAG_OF_ROLE = {
    "table": "table",
    "grid": "table",
    "row": "tr",
    "cell": "td",
    "gridcell": "td",
    "columnheader": "th",
    "rowheader": "th",
}
_END_TAGS = re.compile(r"</(?:html|body)\s*>", re.IGNORECASE)


def read_html(text: str, url: str) -> Document:
    # Without huge_tree, libxml2 drops the rest of a deep page in silence. Like a browser, read on after </html>.
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(_END_TAGS.sub("", text).replace("\x00", "").encode(errors="replace"), parser)
    if root is None:
        return Document(url, "", "")
    etree.strip_tags(root, "font")  # old pages open thousands and close none
    for element in root.iterfind(".//*[@role]"):
        if element.tag in ("div", "span"):
            element.tag = _TAG_OF_ROLE.get(element.get("role", ""), element.tag)

    base = root.find("head/base[@href]")
    walker = Walker(url, "" if base is None else base.get("href", ""))
    tree = Tree(walker.read(root), _title(root), walker.menu_links, root.get("lang") or root.get("xml:lang") or None)
    for script in root.iter("script"):
        if script.get("type", "").lower().startswith("application/ld+json"):
            tree.nodes += linked_data(script.text or "")
    document = compose(tree, url)

    nexts = (element for element in root.iter("link", "a") if "next" in element.get("rel", "").lower().split())
    declared = [target for element in nexts if (target := walker.resolve(element.get("href", "")))]
    return replace(document, published=_published(root, document), next_url=next_url(url, declared, document.links))


def _title(root: etree._Element) -> str:
    for element in root.iter("title", "h1"):
        if next(element.iterancestors("svg"), None) is None and (title := one_line(text_of(element))):
            return title
    return ""


def _published(root: etree._Element, document: Document) -> str | None:
    """Only a date that the page declares. `publication_date` searches further."""
    stated = [field.value.text for field in document.fields if field.label == "datePublished"]
    for meta in root.iter("meta"):
        if (meta.get("property") or meta.get("name") or meta.get("itemprop") or "").lower() in _DATE_NAMES:
            stated.append(meta.get("content", ""))
    return next((date[0].replace("/", "-") for text in stated if (date := _DATE.match(text))), None)

"""Reads a web page into a Document: its visible content, its cards, its hidden data and its next page."""

import re
from collections.abc import Mapping
from dataclasses import replace

from lxml import etree
from lxml.etree import _Element as Element

from searchos_nb.pages.compose import compose
from searchos_nb.pages.document import Document, Link, Span, Table, TableRow
from searchos_nb.pages.html.cards import find_cards
from searchos_nb.pages.html.letter_pager import letter_paging
from searchos_nb.pages.html.links import LinkResolver, convert_to_frames, frame_source, is_content_frame, visible_frames
from searchos_nb.pages.html.margins import find_margins
from searchos_nb.pages.html.markup import is_within, set_attribute, text_of
from searchos_nb.pages.html.normalise import normalise
from searchos_nb.pages.html.page_data import DATA_HEADING, page_data
from searchos_nb.pages.html.paging import describe_unread_rest, next_url, page_controls
from searchos_nb.pages.html.unlabelled import lead_fields
from searchos_nb.pages.html.walker import HtmlWalker
from searchos_nb.pages.nodes import Block, Node, Tree, one_line
from searchos_nb.values.dates import find_dates, is_date

_DATE = re.compile(r"\d{4}([-/]\d\d){2}")
_DATE_NAMES = {"article:published_time", "datepublished", "citation_publication_date", "dc.date.issued", "pubdate"}
_END_TAGS = re.compile(r"</(?:html|body)\s*>", re.IGNORECASE)


def read_html(text: str, url: str) -> Document:
    """Parse a web page into a Document, with its visible content, its cards as tables, and its embedded data."""
    if (root := _parse(text)) is None:
        return Document(url, "", "")
    resolve = _resolver(root, url)
    title = _title(root)
    convert_to_frames(root)
    _inline_frames(root, url, resolve)
    normalise(root)

    walker = HtmlWalker(root, resolve)
    tree = Tree(walker.read(root), title, walker.menu_links, root.get("lang") or root.get("xml:lang") or None)
    frames = {target: frame for frame, target in visible_frames(root, resolve)}
    tree.menu_links += [Link(frame.get("title") or "Frame", target, Span(0, 0)) for target, frame in frames.items()]
    size = walker.positions.text_length
    own_frames = tuple(target for target, frame in frames.items() if is_content_frame(frame, target, url, size))
    tree.shortfalls += [f"The page's frame {target} was not read." for target in own_frames]
    heading = Block(DATA_HEADING, "heading", 1)
    if data := [*page_data(root, walker.positions, walker.struck, title), *_commented_tables(text, root, resolve)]:
        tree.nodes += [heading, *data]
    document = compose(tree, url)

    tables = map(_with_group_dates, (*document.tables, *find_cards(root, document, walker.positions, resolve)))
    document = replace(document, tables=tuple(sorted(tables, key=lambda table: table.span.start)))
    fields = [*document.fields, *lead_fields(root, document, walker.positions)]
    controls = page_controls(root, url, resolve)
    document = replace(
        document,
        title="" if heading.start == 0 else document.title,
        fields=tuple(sorted(fields, key=lambda field: field.span.start)),
        published=_published(root, document),
        next_url=next_url(url, controls),
        data_start=heading.start,
        frames=own_frames,
        margins=find_margins(root, walker.positions),
    )
    remainder = describe_unread_rest(document, controls, walker.positions, walker.menus)
    next_letter, missed_letters = letter_paging(document, controls)
    walker.positions.release()
    return replace(
        document,
        next_url=document.next_url or next_letter,  # one letter may have several numbered pages
        shortfalls=(*document.shortfalls, *filter(None, [remainder]), *missed_letters),
    )


def _with_group_dates(table: Table) -> Table:
    """The table with a last column "date", if its rows have no dates of their own and each stands under one."""
    groups = {row.group.text if row.group else "" for row in table.rows}
    if not groups or not all(map(_is_day, groups)):
        return table
    if any(find_dates(cell.text) for row in table.rows for cell in row.cells):
        return table
    rows = tuple(TableRow((*row.cells, row.group), row.span, row.group) for row in table.rows if row.group)
    return replace(table, headers=(*table.headers, "date"), rows=rows)


def _is_day(text: str) -> bool:
    """Whether a text is a whole date. Under a month, each row may give its day."""
    return len(re.findall(r"\d+", text)) > 1 and is_date(text)


def embed_frames(text: str, url: str, frames: Mapping[str, str]) -> str:
    """Put each frame's markup into the page as `srcdoc`, so that one stored body holds all that was read."""
    if (root := _parse(text, keep_comments=True)) is None:
        return text
    convert_to_frames(root)
    for frame, target in visible_frames(root, _resolver(root, url)):
        if target in frames:
            set_attribute(frame, "srcdoc", frames[target])
    return etree.tostring(root, encoding="unicode", method="html", doctype="<!DOCTYPE html>")


def _parse(text: str, keep_comments: bool = False) -> Element | None:
    # Without huge_tree, libxml2 drops the rest of a deep page in silence. Like a browser, read on after </html>.
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=not keep_comments, remove_pis=True, huge_tree=True)
    return etree.fromstring(_END_TAGS.sub("", text).replace("\x00", "").encode(errors="replace"), parser)


def _resolver(root: Element, url: str) -> LinkResolver:
    base = root.find("head/base[@href]")
    return LinkResolver(url, "" if base is None else base.get("href", ""))


def _inline_frames(root: Element, url: str, resolve: LinkResolver) -> None:
    """Put the content of each frame that has it as `srcdoc` in the frame's place."""
    for frame in list(root.iter("iframe", "frame")):
        if not frame.get("srcdoc") or (inner := _parse(frame.get("srcdoc", ""))) is None:
            continue
        resolve_inner = _resolver(inner, resolve(frame_source(frame)) or url)
        for element in inner.iter("a", "iframe", "frame"):
            name = "href" if element.tag == "a" else "src"
            if element.get(name) is not None:
                set_attribute(element, name, resolve_inner(element.get(name, "")) or "")
        frame.tag, frame.text = "div", None
        frame[:] = inner.findall("body") or inner.findall("frameset")


def _commented_tables(text: str, root: Element, resolve: LinkResolver) -> list[Node]:
    """The tables that stand in the page's comments.

    Some pages send tables in comments, for a script to show. One with a shown table's header is an old version.
    """
    comments = (part.partition("-->") for part in text.split("<!--")[1:])
    markups = [markup for markup, closed, _ in comments if closed and "</table>" in markup and "<th" in markup]
    shown = {_first_row(table) for table in root.iter("table")} if markups else set()
    nodes: list[Node] = []
    for markup in markups:
        is_template = "<%" in markup or "{{" in markup
        if is_template or (inner := _parse(markup)) is None:
            continue
        for table in inner.xpath("//table[not(ancestor::table)]"):
            if _first_row(table) not in shown:
                table.tail = None
                (wrapper := etree.Element("div")).append(table)
                nodes += HtmlWalker(wrapper, resolve).read(wrapper)
    return [Block("Tables in comments", "heading", 2), *nodes] if nodes else []


def _first_row(table: Element) -> str:
    return next((text_of(row).replace(" ", "") for row in table.iter("tr")), "")


def _title(root: Element) -> str:
    for element in root.iter("title", "h1"):
        if not is_within(element, "svg") and (title := one_line(text_of(element))):
            return title
    return ""


def _published(root: Element, document: Document) -> str | None:
    """The date that the page declares. `publication_date` searches further."""
    stated = [field.value.text for field in document.fields if field.label == "datePublished"]
    for meta in root.iter("meta"):
        if (meta.get("property") or meta.get("name") or meta.get("itemprop") or "").lower() in _DATE_NAMES:
            stated.append(meta.get("content", ""))
    return next((date[0].replace("/", "-") for text in stated if (date := _DATE.match(text))), None)

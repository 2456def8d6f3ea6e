"""Walks an HTML page's visible content into a tree of blocks, definitions and grids, noting each element's place."""

import re
from functools import cached_property
from itertools import islice

from lxml.etree import _Element as Element

from searchos_nb.pages import limits
from searchos_nb.pages.document import Link, Span
from searchos_nb.pages.html import controls
from searchos_nb.pages.html.links import LinkResolver
from searchos_nb.pages.html.markup import (
    NONE,
    MarkupHint,
    having,
    is_collapsed,
    is_first_of_pair,
    is_menu,
    repeats_neighbour,
    signs,
    stands_apart,
    text_of,
)
from searchos_nb.pages.html.spans import ElementSpans
from searchos_nb.pages.html.table_parts import (
    SplitHeaders,
    end_header_spans,
    fill_wordless,
    repeated_header,
    unwrap_rows,
)
from searchos_nb.pages.labels import mark_pairs
from searchos_nb.pages.nodes import (
    Block,
    BlockBuilder,
    Box,
    Definition,
    Grid,
    Group,
    Kind,
    Node,
    blocks,
    cents,
    is_whole_price,
    one_line,
    visible,
)
from searchos_nb.pages.tables import is_layout
from searchos_nb.pages.text_tables import around_tables


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


_UNSEEN = _tags(
    "script style title template noscript iframe object canvas video audio map datalist"
    " dialog rt rp annotation annotation-xml meta link"
)
_STRUCK = _tags("s strike del")
_BOXED = _tags("span a time data label small b strong em")  # inline elements that a style sheet often sets apart
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = frozenset(_HEADINGS) | _tags(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer form"
    " header hgroup hr legend li main menu nav ol p pre section summary table tbody td tfoot th thead tr ul"
)
_EDGES = _tags("header footer aside")
_SPECIAL = _EDGES | _STRUCK | {"nav"}
_GLYPH = re.compile("[\ue000-\uf8ff]")  # of an icon font
_RAISED = MarkupHint.RAISED | MarkupHint.CENTS
_CLOSED = MarkupHint.PANEL | MarkupHint.HIDDEN
_TAB_LEVEL = 6  # a tab's name heads its panel, under any heading of the page
_MAX_COLSPAN = 1000  # as in the HTML standard


class HtmlWalker:
    """Reads a page's visible elements into nodes, and sets its menus and struck-out text aside."""

    def __init__(self, root: Element, resolve: LinkResolver) -> None:
        self.menu_links: list[Link] = []
        self.menus: list[Element] = []
        self.positions = ElementSpans()
        self.struck: list[tuple[str, int]] = []  # struck-out texts, each with its position
        self._root = root
        self._resolve = resolve
        self._run = BlockBuilder()
        self._nodes: list[Node] = []
        self._kind: Kind = "paragraph"
        self._level = 0
        self._split_headers = SplitHeaders()
        self._left_out: Element | None = None
        self._wordless: list[tuple[Box, Element]] = []  # the open table's cells that hold elements but no text

    def read(self, element: Element, depth: int = 0) -> list[Node]:
        """The nodes inside an element."""
        self._end_block()
        outer, self._nodes = self._nodes, []
        self._walk(element, depth)
        self._end_block()
        nodes, self._nodes = self._nodes, outer
        return nodes[0].nodes if len(nodes) == 1 and isinstance(nodes[0], Group) else nodes

    @property
    def _position(self) -> int:
        return self._run.taken + self._run.size

    @cached_property
    def _page_size(self) -> int:
        return len(text_of(self._root))

    @cached_property
    def _tabs(self) -> dict[str, str]:
        return controls.panel_names(self._root)

    @cached_property
    def _choosers(self) -> set[Element]:
        """The cells that hold options."""
        options = having(self._root, "checked", "aria-selected", "aria-pressed")
        return {cell for option in options for cell in islice(option.iterancestors("td"), 1)}

    def _walk(self, parent: Element, depth: int) -> None:
        limits.check(depth, limits.MAX_DEPTH, "elements inside one another")
        run = self._run
        start = run.taken + run.size
        if text := parent.text:
            self._add_text(text)
        for element in parent:
            tag = element.tag
            if isinstance(tag, str) and tag not in _UNSEEN and element is not self._left_out:
                found = self._signs(element, tag)
                if found is None:
                    if tag in _BLOCKS:
                        run.gap = run.gap or " "
                elif tag in _BLOCKS or ("-" in tag and len(element) > 1):  # a custom element with parts is a box
                    self._add_container(element, tag, found, depth + 1)
                else:
                    self._add_inline(element, tag, found, depth + 1)
            if text := element.tail:
                self._add_text(text)
        if (end := run.taken + run.size) > start:
            self.positions.extents[parent] = (start, end)

    def _signs(self, element: Element, tag: str) -> MarkupHint | None:
        """What an element's markup says of it, or None if it is no part of the content."""
        found = signs(element) if tag != "body" else NONE
        if found is NONE and tag not in _SPECIAL:
            return found
        if MarkupHint.UNSPOKEN in found and repeats_neighbour(element):
            return None
        if tag in _STRUCK or MarkupHint.STRUCK in found:
            if MarkupHint.HIDDEN not in found and (text := text_of(element)):
                self.struck.append((text, self._position))
            return None
        if MarkupHint.NARROW in found:
            return None
        if MarkupHint.HIDDEN in found:
            is_panel = (name := element.get("id")) is not None and name in self._tabs
            is_read = is_panel or is_collapsed(element, found)
            self.positions.has_folded_items |= is_read
            return found if is_read else None
        is_sure = tag == "nav" or MarkupHint.MENU in found
        may_be = tag in _EDGES or (tag in _BLOCKS and MarkupHint.MAYBE_MENU in found)
        if tag in _BLOCKS and MarkupHint.CONTENTS in found:
            may_be = 2 * len(text_of(element)) < self._page_size
        if (is_sure or may_be) and is_menu(element, is_sure):
            self.menus.append(element)
            for anchor in element.iter("a"):
                self._add_menu_link(anchor)
            return None
        return found

    def _add_text(self, text: str) -> None:
        if self._kind != "code":
            self._run.add(text if text.isascii() else _GLYPH.sub(" ", text))
        elif text := visible(text if self._run.size else text.lstrip("\r\n")):
            self._run.add_exact(text)

    def _add_inline(self, element: Element, tag: str, found: MarkupHint, depth: int) -> None:
        run = self._run
        if tag == "br":
            if run.gap == "\n" and self._kind == "paragraph":
                self._end_block()
            run.gap = "\n"
            return
        is_plain = found is NONE
        if tag == "sup" or (not is_plain and found & _RAISED) or (run.size and self._is_cents(element)):
            self._add_raised(element, found)
            return
        is_custom = "-" in tag
        is_ligature = (not is_plain or is_custom) and controls.is_ligature(element, found)
        is_empty = (is_custom or tag in ("i", "span", "button")) and not element.text and len(element) == 0
        if is_ligature or is_empty or tag in controls.TAGS or (tag == "button" and element.get("aria-checked")):
            self._add_shown(element, controls.shown_by(element, is_ligature))
            return
        if tag == "button" and self._kind != "heading" and not controls.is_content(element):
            return
        if (
            run.size
            and not run.gap
            and (tag in _BOXED or is_custom)
            and self._kind != "code"
            and stands_apart(element, run.ending)
        ):
            run.gap = " "
        url, bold, before = run.url, run.bold, (run.size, len(self._nodes))
        if tag == "a" and (href := element.get("href")) is not None:
            if controls.is_mark(element, href):
                return
            if address := controls.unshown_address(element):
                self._add_shown(element, address)
                return
            run.url = None if href == "#" else self._resolve(href)
        run.bold = bold or tag in ("b", "strong") or (not is_plain and MarkupHint.BOLD in found)
        if is_line := not is_plain and MarkupHint.LINE in found:
            run.gap = "\n"
        self._walk(element, depth)
        if is_line:
            run.gap = "\n"
        if before[0] == 0 and run.size and self._kind != "code":
            is_label = tag == "label" or (not is_plain and MarkupHint.LABEL in found)
            if is_label or (tag in ("span", "b", "strong") and is_first_of_pair(element)):
                run.label_end = run.size
                run.gap = run.gap or ("" if element.tail else " ")
        if tag == "a" and before == (run.size, len(self._nodes)):
            self._add_menu_link(element)
        run.url, run.bold = url, bold

    def _add_shown(self, element: Element, text: str) -> None:
        """Add the words that stand for a control or an icon."""
        if text:
            start = self._position
            self._run.add(f" {text} ")
            self.positions.extents[element] = (start, self._position)

    def _is_cents(self, element: Element) -> bool:
        """Whether the element is two digits in smaller type that touch a whole price."""
        is_pair = not self._run.gap and len(text := element.text or "") == 2 and text.isdecimal()
        is_styled = is_pair and (element.tag in ("small", "sub") or bool(element.get("class") or element.get("style")))
        return is_styled and element.tag != "a" and self._kind != "code" and is_whole_price(self._run.ending, "")

    def _add_raised(self, element: Element, found: MarkupHint) -> None:
        run, text = self._run, text_of(element)
        is_raised = element.tag == "sup" or MarkupHint.RAISED in found
        is_cents = not is_raised or MarkupHint.CENTS in found or controls.is_in_price(element)
        if is_cents and re.fullmatch(r"[.,]?\d\d", text) and re.search(r"\d[.,]?$", run.ending):
            run.gap = ""
            run.add(cents(run.ending, text) if text.isdecimal() else text)
        elif not is_raised:
            run.add("".join(element.itertext()))
        elif next(element.iter("a"), None) is None and "reference" not in element.get("class", ""):
            following = element.getnext()
            run.add_superscript(text, element.tail or ("" if following is None else following.text or ""))

    def _add_container(self, element: Element, tag: str, found: MarkupHint, depth: int) -> None:
        self._end_block()
        if found is not NONE and found & _CLOSED and (key := element.get("id")) and (name := self._tabs.get(key)):
            self._nodes.append(Block(name, "heading", _TAB_LEVEL))
        if tag == "table":
            self._add_table(element, found, depth)
            return
        if tag == "dl":
            self._add_definitions(element, depth)
            return
        kind, level, bold = self._kind, self._level, self._run.bold
        if tag in _HEADINGS:
            self._kind, self._level = "heading", _HEADINGS[tag]
        elif tag == "pre":
            self._kind = "code"
        elif kind == "heading" and tag != "div":
            self._kind = "paragraph"  # the heading was never closed
        self._run.bold = bold or (found is not NONE and MarkupHint.BOLD in found)
        nodes = self.read(element, depth)
        self._kind, self._level, self._run.bold = kind, level, bold
        if not nodes:
            return
        if tag == "pre" and len(nodes) == 1 and isinstance(nodes[0], Block) and element.find(".//span[@class]") is None:
            nodes = [*around_tables(nodes[0])]  # spans with classes colour a program's code
        if isinstance(first := nodes[0], Block):
            if tag == "li" and first.kind == "paragraph":
                first.kind = "item"
            if len(nodes) == 1 and found is not NONE and MarkupHint.LABEL in found:
                first.label_end = len(first.text)
        if len(nodes) > 1:
            self._split_headers.see_names(nodes, element, self._position)
        if len(nodes) > 2:
            mark_pairs(nodes)
        self._nodes.append(Group(nodes) if len(nodes) > 1 else first)

    def _add_definitions(self, element: Element, depth: int) -> None:
        children = [
            child
            for outer in element
            for child in (outer if outer.tag == "div" and outer.find("dt") is not None else [outer])
        ]
        if (element.text or "").strip() or any((child.tail or "").strip() for child in children):
            self._nodes += self.read(element, depth)
            return
        nodes: list[Node] = []
        entry: Definition | None = None
        start = self._position
        for child in children:
            if not isinstance(child.tag, str) or child.tag in _UNSEEN or self._signs(child, child.tag) is None:
                continue
            if child.tag in ("dt", "dd"):
                inner = self.read(child, depth + 1)
            else:
                outer, self._nodes = self._nodes, []
                self._add_container(child, child.tag, NONE, depth + 1)
                inner, self._nodes = self._nodes, outer
            if child.tag == "dt" and inner and isinstance(inner[0], Block):
                nodes.append(entry := Definition(inner[0], inner[1:]))
            else:
                (entry.nodes if entry else nodes).extend(inner)
        if nodes:
            self._nodes.append(Group(nodes))
            self.positions.extents[element] = (start, self._position)

    def _add_table(self, element: Element, found: MarkupHint, depth: int) -> None:
        kind, self._kind = self._kind, "paragraph"
        grid = Grid([], role="infobox" if MarkupHint.INFOBOX in found else "unknown")
        start, outer, self._wordless = self._position, self._wordless, []
        self._add_rows(element, grid, depth)
        if self._wordless and any(box.is_header for row in grid.rows for box in row):
            fill_wordless(grid, self._wordless, self._resolve)
        self._wordless = outer
        self._kind = kind
        grid.caption = grid.caption or one_line(element.get("aria-label") or element.get("summary") or "")
        if any(box.nodes for row in grid.rows for box in row):
            unwrap_rows(grid)
            end_header_spans(grid)
            self._split_headers.join(grid, start, self._position)
            self._nodes.append(grid)
            if not is_layout(grid):
                self.positions.data_tables.add(element)

    def _add_rows(self, parent: Element, grid: Grid, depth: int) -> None:
        """Add the rows and cells inside an element to the grid.

        Whatever stands in a table outside its cells goes before the table, as in a browser.
        """
        limits.check(depth, limits.MAX_DEPTH, "elements inside one another")
        first, start = len(grid.rows), self._position
        self._add_text(parent.text or "")
        for element in parent:
            tag = element.tag
            if not isinstance(tag, str) or tag in _UNSEEN:
                pass
            elif tag in ("td", "th"):
                if not grid.rows or (parent.tag != "tr" and getattr(element.getprevious(), "tag", "") == "tr"):
                    grid.rows.append([])
                grid.rows[-1].append(self._read_cell(element, parent, grid, depth + 1))
            elif (found := self._signs(element, tag)) is None:
                if tag == "tr":
                    grid.rows.append([])  # it still counts for the cells that span it
            elif tag == "caption":
                nodes = self.read(element, depth + 1)
                grid.caption = one_line(" ".join(node.text for node in nodes if isinstance(node, Block)))
                self._nodes += nodes
            elif tag != "table" and (tag == "tr" or next(element.iter("tr", "td", "th"), None) is not None):
                if tag == "tr":
                    grid.rows.append([])
                bold, self._run.bold = self._run.bold, MarkupHint.BOLD in found
                self._add_rows(element, grid, depth + 1)
                self._run.bold = bold
            else:
                self._add_container(element, tag, found, depth + 1)
            self._add_text(element.tail or "")
        self._end_block()
        if self._position > start:
            self.positions.extents[parent] = (start, self._position)
        if parent.tag == "tbody":  # no cell reaches beyond its group of rows
            for left, row in enumerate(reversed(grid.rows[first:]), 1):
                for box in row:
                    box.rows = min(box.rows, left)

    def _read_cell(self, element: Element, row: Element, grid: Grid, depth: int) -> Box:
        found = signs(element)
        section = row.getparent()
        box = Box([], is_header=element.tag == "th" or (section is not None and section.tag == "thead"))
        bold = self._run.bold
        if found is not NONE:
            self._run.bold = bold or bool(found & (MarkupHint.BOLD | MarkupHint.LABEL))
            box.is_indented = MarkupHint.INDENTED in found
        if found is NONE or MarkupHint.HIDDEN not in found:
            self._left_out = repeated_header(element, grid) if len(element) and len(grid.rows) > 1 else None
            choice = controls.choice_in(element) if element in self._choosers else None
            box.nodes = blocks(choice) if choice else self.read(element, depth)
            if not box.nodes and len(element):
                self._wordless.append((box, element))
        self._run.bold = bold
        box.is_indented = box.is_indented or (element.text or "").startswith(("\xa0\xa0", "\u2003", "\u3000"))
        if (rows := element.get("rowspan")) is not None:
            box.rows = _read_span(rows) or limits.MAX_CELLS  # 0 means all the rows that are left
        if (columns := element.get("colspan")) is not None:
            box.columns = min(_read_span(columns) or 1, _MAX_COLSPAN)
        return box

    def _add_menu_link(self, anchor: Element) -> None:
        if (href := anchor.get("href")) and (url := self._resolve(href)):
            self.menu_links.append(Link(text_of(anchor) or anchor.get("aria-label", ""), url, Span(0, 0)))

    def _end_block(self) -> None:
        if not self._run.size:
            return
        start = self._run.taken
        if block := self._run.take(self._kind, self._level):
            self._nodes.append(block)
            self.positions.add(block, start)


def _read_span(value: str) -> int:
    digits = re.match(r"\s*([0-9]{1,9})", value)
    return int(digits[1]) if digits else 1

"""Walks an HTML page's visible content into a tree of blocks, definitions and grids, noting each element's place."""

import re
from functools import cached_property
from itertools import islice

from lxml.etree import _Element as Element

from searchos_nb.pages import limits
from searchos_nb.pages.block_builder import BlockBuilder, are_cents, with_decimal_mark
from searchos_nb.pages.document import Link, Span
from searchos_nb.pages.grids import is_layout
from searchos_nb.pages.html import controls
from searchos_nb.pages.html.links import LinkResolver
from searchos_nb.pages.html.markup import (
    HEADINGS,
    NO_HINTS,
    MarkupHint,
    abbreviates_neighbour,
    children_of,
    elements_with,
    has_element,
    hints_of,
    is_avatar,
    is_collapsed,
    is_first_of_pair,
    is_leading_badge,
    is_menu,
    is_news_badge,
    is_second_figure,
    is_within,
    repeats_neighbour,
    starts_new_field,
    starts_new_value,
    text_of,
)
from searchos_nb.pages.html.spans import ElementSpans
from searchos_nb.pages.html.table_parts import (
    SplitHeaders,
    clip_header_rowspans,
    fill_textless_cells,
    repeated_header,
    unwrap_rows,
)
from searchos_nb.pages.labels import mark_pairs
from searchos_nb.pages.nodes import (
    Block,
    Box,
    Definition,
    Grid,
    Group,
    Kind,
    Node,
    blocks,
    has_content,
    one_line,
    visible,
)
from searchos_nb.pages.text_tables import split_out_tables


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


_NEVER_READ = _tags(
    "script style title template noscript iframe object canvas video audio map datalist"
    " dialog rt rp annotation annotation-xml meta link"
)
_STRUCK = _tags("s strike del")
_OFTEN_SPACED = _tags("span a time data label small b strong em")  # inline elements that a style sheet often sets apart
_BLOCKS = HEADINGS | _tags(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer form"
    " header hgroup hr legend li main menu nav ol p pre section summary table tbody td tfoot th thead tr ul"
)
_PAGE_EDGES = _tags("header footer aside")
_MAY_BE_LEFT_OUT = _PAGE_EDGES | _STRUCK | {"nav", "ul"}
_GLYPH = re.compile("[\ue000-\uf8ff]")  # of an icon font
_SET_HIGH = MarkupHint.SUPERSCRIPT | MarkupHint.CENTS
_OPENED_BY_CLICK = MarkupHint.PANEL | MarkupHint.HIDDEN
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
        self._builder = BlockBuilder()
        self._nodes: list[Node] = []
        self._kind: Kind = "paragraph"
        self._level = 0
        self._split_headers = SplitHeaders()
        self._repeated_header: Element | None = None
        self._textless_cells: list[tuple[Box, Element]] = []  # the open table's cells that hold elements but no text

    def read(self, element: Element, depth: int = 0) -> list[Node]:
        """The nodes inside an element."""
        self._end_block()
        outer = self._nodes
        self._nodes = []
        self._walk(element, depth)
        self._end_block()
        nodes, self._nodes = self._nodes, outer
        return nodes[0].nodes if len(nodes) == 1 and isinstance(nodes[0], Group) else nodes

    @property
    def _position(self) -> int:
        """The number of characters read so far."""
        return self._builder.taken + self._builder.size

    @cached_property
    def _page_size(self) -> int:
        return len(text_of(self._root))

    @cached_property
    def _tabs(self) -> dict[str, str]:
        return controls.panel_names(self._root)

    @cached_property
    def _cells_with_options(self) -> set[Element]:
        """The table cells that hold a chosen radio button or option."""
        options = elements_with(self._root, "checked", "aria-selected", "aria-pressed")
        return {cell for option in options for cell in islice(option.iterancestors("td"), 1)}

    def _walk(self, parent: Element, depth: int) -> None:
        """Read an element's text and children into the open block, and note the positions that they cover."""
        limits.check(depth, limits.MAX_DEPTH, "elements inside one another")
        builder = self._builder
        start = builder.taken + builder.size
        if text := parent.text:
            self._add_text(text)
        for element in parent:
            tag = element.tag
            if isinstance(tag, str) and tag not in _NEVER_READ and element is not self._repeated_header:
                hints = self._hints_if_content(element, tag)
                if hints is None:
                    if tag in _BLOCKS:
                        builder.gap = builder.gap or " "
                elif tag in _BLOCKS or ("-" in tag and len(element) > 1):  # a custom element with parts is a box
                    self._add_container(element, tag, hints, depth + 1)
                else:
                    self._add_inline(element, tag, hints, depth + 1)
            if text := element.tail:
                self._add_text(text)
        if (end := builder.taken + builder.size) > start:
            self.positions.extents[parent] = (start, end)

    def _hints_if_content(self, element: Element, tag: str) -> MarkupHint | None:
        """An element's hints, or None if it is to be left out. Menus and struck-out text are set aside here."""
        hints = hints_of(element) if tag != "body" else NO_HINTS
        if hints is NO_HINTS and tag not in _MAY_BE_LEFT_OUT:
            return hints
        if MarkupHint.ARIA_HIDDEN in hints and repeats_neighbour(element):
            return None
        if tag in _STRUCK or MarkupHint.STRUCK in hints:
            if MarkupHint.HIDDEN not in hints and (text := text_of(element)):
                self.struck.append((text, self._position))
            return None
        if self._is_decoration(element, hints):
            return None
        if MarkupHint.HIDDEN in hints:
            is_panel = (name := element.get("id")) is not None and name in self._tabs
            is_read = is_panel or is_collapsed(element, hints)
            self.positions.has_collapsed_items |= is_read
            return hints if is_read else None
        is_sure = tag == "nav" or MarkupHint.MENU in hints
        may_be = tag in _PAGE_EDGES or (tag in _BLOCKS and MarkupHint.MAYBE_MENU in hints)
        may_be = may_be or (tag == "ul" and is_within(element, "footer"))
        if tag in _BLOCKS and MarkupHint.TABLE_OF_CONTENTS in hints:
            may_be = 2 * len(text_of(element)) < self._page_size
        if (is_sure or may_be) and is_menu(element, is_sure):
            self.menus.append(element)
            for anchor in element.iter("a"):
                self._add_menu_link(anchor)
            return None
        return hints

    def _is_decoration(self, element: Element, hints: MarkupHint) -> bool:
        """Whether an element only repeats or adorns the text beside it."""
        if MarkupHint.MOBILE_ONLY in hints or (MarkupHint.SHORT in hints and abbreviates_neighbour(element)):
            return True
        if MarkupHint.ROUND in hints and is_avatar(element):
            return True
        return MarkupHint.BADGE in hints and bool(self._builder.size) and is_news_badge(element, self._builder.ending)

    def _add_text(self, text: str) -> None:
        if self._kind != "code":
            self._builder.add(text if text.isascii() else _GLYPH.sub(" ", text))
        elif text := visible(text if self._builder.size else text.lstrip("\r\n")):
            self._builder.add_exact(text)

    def _add_inline(self, element: Element, tag: str, hints: MarkupHint, depth: int) -> None:
        """Read an element that stands within a line, such as a link, a superscript or an icon."""
        builder = self._builder
        if tag == "br":
            if builder.gap == "\n" and self._kind == "paragraph":
                self._end_block()
            builder.gap = "\n"
            return
        if not builder.size and tag != "a" and element.get("class") and is_leading_badge(element, hints):
            return
        is_plain = hints is NO_HINTS
        if tag == "sup" or (not is_plain and hints & _SET_HIGH) or (builder.size and self._is_cents(element)):
            self._add_superscript(element, hints)
            return
        is_custom = "-" in tag
        is_ligature = (not is_plain or is_custom) and controls.is_ligature(element, hints)
        is_empty = (is_custom or tag in ("i", "span", "button")) and not element.text and len(element) == 0
        if is_ligature or is_empty or tag in controls.CONTROL_TAGS or (tag == "button" and element.get("aria-checked")):
            self._add_as_text(element, controls.control_text(element, is_ligature))
            return
        if tag == "button" and self._kind != "heading" and not controls.is_content_button(element):
            return
        touches_text = builder.size and not builder.gap and self._kind != "code"
        if touches_text and (tag in _OFTEN_SPACED or is_custom) and starts_new_value(element, builder.ending):
            builder.gap = " "
        if builder.gap == " " and is_second_figure(element):
            builder.gap = "\t"
        if tag == "span" and builder.size and ":" in (element.text or "") and starts_new_field(element):
            builder.gap = "\n"
        self._add_styled_text(element, tag, hints, depth)

    def _add_styled_text(self, element: Element, tag: str, hints: MarkupHint, depth: int) -> None:
        """Read an inline element's content, as a link, as bold type, as a label or as a line of its own."""
        builder = self._builder
        is_plain = hints is NO_HINTS
        url, bold = builder.url, builder.bold
        before = (builder.size, len(self._nodes))
        if tag == "a" and (href := element.get("href")) is not None:
            if controls.is_decorative_link(element, href):
                return
            if address := controls.mailto_address(element):
                self._add_as_text(element, address)
                return
            builder.url = None if href == "#" else self._resolve(href)
        builder.bold = bold or tag in ("b", "strong") or (not is_plain and MarkupHint.BOLD in hints)
        if is_line := not is_plain and MarkupHint.DISPLAY_BLOCK in hints:
            builder.gap = "\n"
        self._walk(element, depth)
        if is_line:
            builder.gap = "\n"
        if before[0] == 0 and builder.size and self._kind != "code":
            is_label = tag == "label" or (not is_plain and MarkupHint.LABEL in hints)
            if is_label or (tag in ("span", "b", "strong") and is_first_of_pair(element)):
                builder.label_end = builder.size
                builder.gap = builder.gap or ("" if element.tail else " ")
        if tag == "a" and before == (builder.size, len(self._nodes)):
            self._add_menu_link(element)
        builder.url, builder.bold = url, bold

    def _add_as_text(self, element: Element, text: str) -> None:
        """Add the words that stand for a control or an icon."""
        if text:
            start = self._position
            self._builder.add(f" {text} ")
            self.positions.extents[element] = (start, self._position)

    def _is_cents(self, element: Element) -> bool:
        """Whether the element is two digits in smaller type that touch a whole price."""
        if self._builder.gap or len(text := element.text or "") != 2 or element.tag == "a" or self._kind == "code":
            return False
        is_styled = element.tag in ("small", "sub") or bool(element.get("class") or element.get("style"))
        return is_styled and are_cents(self._builder.ending, text)

    def _add_superscript(self, element: Element, hints: MarkupHint) -> None:
        """Add raised or small text as cents or an exponent, or leave it out if it marks a footnote."""
        builder = self._builder
        text = text_of(element)
        is_raised = element.tag == "sup" or MarkupHint.SUPERSCRIPT in hints
        is_cents = not is_raised or MarkupHint.CENTS in hints or controls.is_in_price(element)
        if is_cents and re.fullmatch(r"[.,]?\d\d", text) and re.search(r"\d[.,]?$", builder.ending):
            builder.gap = ""
            builder.add(with_decimal_mark(builder.ending, text) if text.isdecimal() else text)
        elif not is_raised:
            builder.add("".join(element.itertext()))
        elif not has_element(element, "a") and "reference" not in element.get("class", ""):
            following = element.getnext()
            builder.add_superscript(text, element.tail or ("" if following is None else following.text or ""))

    def _add_container(self, element: Element, tag: str, hints: MarkupHint, depth: int) -> None:
        """Read an element that starts a block of its own, such as a paragraph, a heading or a table."""
        self._end_block()
        if (
            hints is not NO_HINTS
            and hints & _OPENED_BY_CLICK
            and (key := element.get("id"))
            and (name := self._tabs.get(key))
        ):
            self._nodes.append(Block(name, "heading", _TAB_LEVEL))
        if tag == "table":
            self._add_table(element, hints, depth)
            return
        if tag == "dl":
            self._add_definitions(element, depth)
            return
        kind, level, bold = self._kind, self._level, self._builder.bold
        if tag in HEADINGS:
            self._kind, self._level = "heading", int(tag[1])
        elif tag == "pre":
            self._kind = "code"
        elif kind == "heading" and tag != "div":
            self._kind = "paragraph"  # the heading was never closed
        self._builder.bold = bold or (hints is not NO_HINTS and MarkupHint.BOLD in hints)
        nodes = self.read(element, depth)
        self._kind, self._level, self._builder.bold = kind, level, bold
        if not nodes:
            return
        if tag == "pre" and len(nodes) == 1 and isinstance(nodes[0], Block) and element.find(".//span[@class]") is None:
            nodes = [*split_out_tables(nodes[0])]  # spans with classes colour a program's code
        if isinstance(first := nodes[0], Block):
            if tag == "li" and first.kind == "paragraph":
                first.kind = "item"
            if len(nodes) == 1 and hints is not NO_HINTS and MarkupHint.LABEL in hints:
                first.label_end = len(first.text)
        if len(nodes) > 1:
            self._split_headers.note_div_header(nodes, element, self._position)
        if len(nodes) > 2:
            mark_pairs(nodes)
        self._nodes.append(Group(nodes) if len(nodes) > 1 else first)

    def _add_definitions(self, element: Element, depth: int) -> None:
        """Read a <dl> as terms with their definitions, or as ordinary text if it has words outside them."""
        children = children_of(element)
        if (element.text or "").strip() or any((child.tail or "").strip() for child in children):
            self._nodes += self.read(element, depth)
            return
        nodes: list[Node] = []
        entry: Definition | None = None
        start = self._position
        for child in children:
            if (
                not isinstance(child.tag, str)
                or child.tag in _NEVER_READ
                or self._hints_if_content(child, child.tag) is None
            ):
                continue
            if child.tag in ("dt", "dd"):
                inner = self.read(child, depth + 1)
            else:
                outer = self._nodes
                self._nodes = []
                self._add_container(child, child.tag, NO_HINTS, depth + 1)
                inner, self._nodes = self._nodes, outer
            if child.tag == "dt" and inner and isinstance(inner[0], Block):
                nodes.append(entry := Definition(inner[0], inner[1:]))
            else:
                (entry.nodes if entry else nodes).extend(inner)
        if nodes:
            self._nodes.append(Group(nodes))
            self.positions.extents[element] = (start, self._position)

    def _add_table(self, element: Element, hints: MarkupHint, depth: int) -> None:
        kind = self._kind
        self._kind = "paragraph"
        grid = Grid([], role="infobox" if MarkupHint.INFOBOX in hints else "unknown")
        start, outer = self._position, self._textless_cells
        self._textless_cells = []
        self._add_rows(element, grid, depth)
        if self._textless_cells and any(box.is_header for row in grid.rows for box in row):
            fill_textless_cells(grid, self._textless_cells, self._resolve)
        self._textless_cells = outer
        self._kind = kind
        grid.caption = grid.caption or one_line(element.get("aria-label") or element.get("summary") or "")
        if has_content(grid.rows):
            unwrap_rows(grid)
            clip_header_rowspans(grid)
            self._split_headers.join(grid, start, self._position)
            self._nodes.append(grid)
            if not is_layout(grid):
                self.positions.data_tables.add(element)

    def _add_rows(self, parent: Element, grid: Grid, depth: int) -> None:
        """Add the rows and cells inside an element to the grid.

        Whatever stands in a table outside its cells goes before the table, as in a browser.
        """
        limits.check(depth, limits.MAX_DEPTH, "elements inside one another")
        first = len(grid.rows)
        start = self._position
        self._add_text(parent.text or "")
        for element in parent:
            tag = element.tag
            if not isinstance(tag, str) or tag in _NEVER_READ:
                pass
            elif tag in ("td", "th"):
                if not grid.rows or (parent.tag != "tr" and getattr(element.getprevious(), "tag", "") == "tr"):
                    grid.rows.append([])
                grid.rows[-1].append(self._read_cell(element, parent, grid, depth + 1))
            elif (hints := self._hints_if_content(element, tag)) is None:
                if tag == "tr":
                    grid.rows.append([])  # it still counts for the cells that span it
            elif tag == "caption":
                nodes = self.read(element, depth + 1)
                grid.caption = one_line(" ".join(node.text for node in nodes if isinstance(node, Block)))
                self._nodes += nodes
            elif tag != "table" and (tag == "tr" or has_element(element, "tr", "td", "th")):
                if tag == "tr":
                    grid.rows.append([])
                bold = self._builder.bold
                self._builder.bold = MarkupHint.BOLD in hints
                self._add_rows(element, grid, depth + 1)
                self._builder.bold = bold
            else:
                self._add_container(element, tag, hints, depth + 1)
            self._add_text(element.tail or "")
        self._end_block()
        if self._position > start:
            self.positions.extents[parent] = (start, self._position)
        if parent.tag == "tbody":  # no cell reaches beyond its group of rows
            for left, row in enumerate(reversed(grid.rows[first:]), 1):
                for box in row:
                    box.rows = min(box.rows, left)

    def _read_cell(self, element: Element, row: Element, grid: Grid, depth: int) -> Box:
        hints = hints_of(element)
        section = row.getparent()
        box = Box([], is_header=element.tag == "th" or (section is not None and section.tag == "thead"))
        bold = self._builder.bold
        if hints is not NO_HINTS:
            self._builder.bold = bold or bool(hints & (MarkupHint.BOLD | MarkupHint.LABEL))
            box.is_indented = MarkupHint.INDENTED in hints
        if hints is NO_HINTS or MarkupHint.HIDDEN not in hints:
            self._repeated_header = repeated_header(element, grid) if len(element) and len(grid.rows) > 1 else None
            choice = controls.chosen_option(element) if element in self._cells_with_options else None
            box.nodes = blocks(choice) if choice else self.read(element, depth)
            if not box.nodes and len(element):
                self._textless_cells.append((box, element))
        self._builder.bold = bold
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
        if not self._builder.size:
            return
        start = self._builder.taken
        if block := self._builder.take(self._kind, self._level):
            self._nodes.append(block)
            self.positions.add(block, start)


def _read_span(value: str) -> int:
    digits = re.match(r"\s*([0-9]{1,9})", value)
    return int(digits[1]) if digits else 1

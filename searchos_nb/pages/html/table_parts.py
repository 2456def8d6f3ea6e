"""Repairs HTML tables that were built for scrolling or small screens, or that have pictures for values."""

from dataclasses import replace

from lxml.etree import _Element as Element

from searchos_nb.pages.document import Link, Span
from searchos_nb.pages.grids import lone_text
from searchos_nb.pages.html import controls
from searchos_nb.pages.html.links import LinkResolver
from searchos_nb.pages.html.markup import text_of
from searchos_nb.pages.labels import COLONS, clean_label, is_figure, is_label
from searchos_nb.pages.nodes import Block, Box, Grid, Node, blocks, one_line, row_width
from searchos_nb.pages.tables import MAX_HEADER_ROWS

_MAX_BETWEEN = 40  # characters, such as "Loading", between a header and its rows


class SplitHeaders:
    """Joins a header that is a table of its own to the rows in the next table, as scrolling tables need."""

    def __init__(self) -> None:
        self._header: list[list[Box]] = []  # the rows of the last table, if it had names alone
        self._end = 0
        self._is_used = False

    def join(self, grid: Grid, start: int, end: int) -> None:
        """Put the last lone header on top of this grid if it fits, or else note whether this grid is one.

        `start` and `end` are the walker's positions around the grid.
        """
        rows = _filled_rows(grid)
        header = self._header
        is_headless = not all(box.is_header for box in rows[0])
        is_near = start - self._end <= (_MAX_BETWEEN if header and all(map(_stands_out, header[0])) else 0)
        if header and is_near and is_headless and _fits(header, rows) and (len(rows) > 1 or not self._is_used):
            top = list(header)
            for box in (box for row in header for box in row):
                box.is_header = True
            grid.rows = header + grid.rows
            header.clear()
            if len(rows) > 1:  # the next group of rows may be one more table under the same header
                self._header = [[replace(box, nodes=blocks(lone_text(box))) for box in row] for row in top]
                self._end = end
                self._is_used = True
                return
        is_marked = len(rows) <= MAX_HEADER_ROWS and all(_stands_out(b) for row in rows for b in row if b.nodes)
        is_lone = len(rows[0]) > 1 and (is_marked or (len(rows) == 1 and _are_names(rows[0])))
        self._header = grid.rows if is_lone else []
        self._end = end
        self._is_used = False

    def note_div_header(self, nodes: list[Node], element: Element, end: int) -> None:
        """Note a row of <div>s whose class calls it a header. Its texts stay, so the table gets copies."""
        if "head" in element.get("class", "") and all(isinstance(node, Block) for node in nodes):
            row = [Box(blocks(node.text)) for node in nodes if isinstance(node, Block)]
            if _are_names(row):
                self._header = [row]
                self._end = end


def _fits(header: list[list[Box]], rows: list[list[Box]]) -> bool:
    """Whether the rows have the header's columns. It may end with a blank one, above the scroll bar."""
    spare = row_width(header[0]) - row_width(rows[0])
    if not (spare == 0 or (spare == 1 and not header[0][-1].nodes)):
        return False
    is_marked = all(_stands_out(box) for row in header for box in row if box.nodes)
    return is_marked or (len(rows) > 1 and all(any(is_figure(lone_text(box)) for box in row) for row in rows[:2]))


def _are_names(row: list[Box]) -> bool:
    """Whether a row holds two or more short texts that could name columns."""
    texts = [lone_text(box) for box in row if box.nodes]
    return len(texts) > 1 and all(is_label(one, 5) and one[0].isalpha() and not one.endswith(COLONS) for one in texts)


def unwrap_rows(grid: Grid) -> None:
    """Put the rows directly under their header, if they are a nested table in the one cell below it."""
    rows = _filled_rows(grid)
    if len(rows) < 2 or not all(box.is_header for box in rows[0]):
        return
    head, first = rows[:2]
    inner = first[0].nodes[0] if len(rows) == 2 and len(first) == len(first[0].nodes) == 1 else None
    if isinstance(inner, Grid) and inner.rows and row_width(inner.rows[0]) == row_width(head) > 1:
        grid.rows = [head, *inner.rows]


def clip_header_rowspans(grid: Grid) -> None:
    """Shorten each header cell whose `rowspan` reaches into a row that is full without it."""
    top = grid.rows[: MAX_HEADER_ROWS + 2]
    width = max(map(row_width, top))
    if row_width(top[0]) != width:
        return
    for number, row in enumerate(top):
        if row_width(row) == width:
            for start, above in enumerate(top[:number]):
                for box in above:
                    if box.is_header:
                        box.rows = min(box.rows, number - start)


def repeated_header(cell: Element, grid: Grid) -> Element | None:
    """The element that opens a cell with the name of its column, for screens too small to show the header."""
    column = len(grid.rows[-1])
    first = cell[0]
    if column >= len(grid.rows[0]) or not (head := grid.rows[0][column]).is_header or (cell.text or "").strip():
        return None
    name = head.nodes[0].text if head.nodes and isinstance(head.nodes[0], Block) else None
    if not name or clean_label(first.text or (text_of(first) if len(first) == 1 else "")) != name:
        return None
    return first if text_of(cell) != text_of(first) or (first.get("class") and cell.tag == "td") else None


def fill_textless_cells(grid: Grid, cells: list[tuple[Box, Element]], resolve: LinkResolver) -> None:
    """Give the cells that have no text the words that their pictures or controls stand for."""
    head = next((row for row in grid.rows if len(row) > 1), [])
    is_shared = [box.columns == 2 for box in head for _ in range(box.columns)]
    columns = {id(box): column for row in grid.rows for column, box in enumerate(row)}
    for box, cell in cells:
        text = one_line(controls.alternative_text(cell))
        column = columns[id(box)]
        anchor = cell.find(".//a[@href]")
        url = None if anchor is None else resolve(anchor.get("href", ""))
        if not text and url and resolve.leaves_site(url):
            text = url  # an icon that leads to another site says nothing else
        # A picture that shares its header with a text, as a flag does with a name, is no value of that header.
        if text and not (len(text) > 3 and any(is_shared[column : column + 1])):
            box.nodes = [Block(text, links=[Link(text, url, Span(0, len(text)))] if url else ())]


def _stands_out(box: Box) -> bool:
    return box.is_header or (len(box.nodes) == 1 and isinstance(box.nodes[0], Block) and box.nodes[0].is_bold)


def _filled_rows(grid: Grid) -> list[list[Box]]:
    return [row for row in grid.rows if any(box.nodes for box in row)]

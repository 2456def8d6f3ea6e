"""Finds the lines that are drawn on a PDF's page, and the tables that they make."""

import ctypes
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from searchos_nb.pages.nodes import Box, Grid, Node
from searchos_nb.pages.pdf.aligned import aligned_tables
from searchos_nb.pages.pdf.page import PdfPage, PdfWord, RuledLine
from searchos_nb.pages.pdf.phrases import Row, is_number, to_block, to_line, to_phrases, to_rows

_SNAP_DISTANCE = 2.9  # points within which two lines are one; a table in a cell is often just 3 from its border

RuledTable = tuple[Grid, list[PdfWord]]  # a table, and the words in it
Cell = RuledLine  # a cell has the same four edges as a line

_MAX_SEGMENTS = 20_000  # more is a drawing, not a table
_MAX_THICKNESS = 3.5  # points, of a line


def drawn_rules(paths: Sequence[Any], to_upright: Any) -> list[RuledLine]:
    """The horizontal and vertical lines among a page's paths. A thin filled box counts as one, and shading does not."""
    rules: list[RuledLine] = []
    x = ctypes.c_float()
    y = ctypes.c_float()
    count = 0
    own = raw.FS_MATRIX()
    fill = ctypes.c_int()
    is_stroked = ctypes.c_int()
    bounds = [ctypes.c_float() for _ in range(4)]
    for path in paths:
        segments = raw.FPDFPath_CountSegments(path)
        if (count := count + segments) > _MAX_SEGMENTS:
            return []
        raw.FPDFPath_GetDrawMode(path, fill, is_stroked)
        if segments <= 5 and not is_stroked.value:
            raw.FPDFPageObj_GetBounds(path, *bounds)
            (x1, y1), (x2, y2) = (to_upright.on_point(bounds[n].value, bounds[n + 1].value) for n in (0, 2))
            rules += _as_rule(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))
            continue
        raw.FPDFPageObj_GetMatrix(path, own)
        a, b, c, d, e, f = pdfium.PdfMatrix.from_raw(own).multiply(to_upright).get()
        last_x = last_y = 0.0
        for number in range(segments):
            segment = raw.FPDFPath_GetPathSegment(path, number)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            next_x, next_y = a * x.value + c * y.value + e, b * x.value + d * y.value + f
            width, height = abs(next_x - last_x), abs(next_y - last_y)
            is_straight = (width < 1 and height > 4) or (height < 1 and width > 4)
            if is_straight and raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO:
                rules.append(
                    RuledLine(min(last_x, next_x), min(last_y, next_y), max(last_x, next_x), max(last_y, next_y))
                )
            last_x, last_y = next_x, next_y
    return rules


def _as_rule(left: float, top: float, right: float, bottom: float) -> list[RuledLine]:
    """The line that a filled box stands for, if it is thin and long."""
    width, height = right - left, bottom - top
    if min(width, height) > _MAX_THICKNESS or max(width, height) <= 4:
        return []
    x, y = (left + right) / 2, (top + bottom) / 2
    return [RuledLine(left, y, right, y) if width > height else RuledLine(x, top, x, bottom)]


def take_typed_rules(page: PdfPage) -> None:
    """Turn the runs of dashes that rule a typewritten table into ruled lines."""
    words = []
    for word in page.words:
        if len(word.text) > 4 and not word.text.strip("-=_"):
            middle = word.baseline - word.size / 3
            page.rules.append(RuledLine(word.left, middle, word.right, middle))
        else:
            words.append(word)
    page.words = words


def ruled_tables(words: list[PdfWord], rules: list[RuledLine]) -> Iterator[RuledTable]:
    """Each table that is drawn as a grid, with the words in it."""
    verticals = sum(rule.is_vertical for rule in rules)
    if verticals < 3 or len(rules) - verticals < 3:
        return
    from pdfplumber import table

    edges = [
        {"x0": left, "x1": right, "top": top, "bottom": bottom, "width": right - left, "height": bottom - top}
        | {"orientation": "v" if right - left < 1 else "h", "doctop": top}
        for left, top, right, bottom in rules
    ]
    crossings = table.edges_to_intersections(
        table.merge_edges(edges, _SNAP_DISTANCE, _SNAP_DISTANCE, _SNAP_DISTANCE, _SNAP_DISTANCE),
        _SNAP_DISTANCE,
        _SNAP_DISTANCE,
    )
    grids = [
        [Cell(*cell) for cell in cells] for cells in table.cells_to_tables(table.intersections_to_cells(crossings))
    ]
    tables: list[RuledTable] = []
    # The smaller first, since a table may stand in another's cell.
    for cells in sorted(grids, key=lambda cells: sum((c.right - c.left) * (c.bottom - c.top) for c in cells)):
        if found := _to_table(cells, words, tables):
            held = set(found[1])
            tables = [*(table for table in tables if held.isdisjoint(table[1])), found]
    yield from tables


def _to_table(cells: list[Cell], words: list[PdfWord], smaller: list[RuledTable]) -> RuledTable | None:
    """Put the words into a grid of cells, with any of the `smaller` tables that stand in one.

    Gives None if the lines are only a frame, or rule only a part of a table.
    """
    xs = sorted({x for cell in cells for x in (cell.left, cell.right)})
    ys = sorted({y for cell in cells for y in (cell.top, cell.bottom)})
    places = {  # the cell at each row and column, so that a merged one is at several
        (row, column): cell
        for cell in cells
        for row in range(bisect_left(ys, cell.top), bisect_left(ys, cell.bottom))
        for column in range(bisect_left(xs, cell.left), bisect_left(xs, cell.right))
    }
    inside: dict[Cell, list[PdfWord]] = {cell: [] for cell in cells}
    for word in words:
        place = (
            bisect_right(ys, word.baseline - 0.3 * word.size) - 1,
            bisect_right(xs, min(word.centre, word.left + word.size)) - 1,
        )
        if place in places:
            inside[places[place]].append(word)
    # A smaller table moves into the one cell that holds all its words.
    homes = {word: cell for cell, held in inside.items() for word in held}
    nested: defaultdict[Cell, list[Node]] = defaultdict(list)
    for grid, held in smaller:
        if len(found_in := {homes.get(word) for word in held}) > 1:
            return None
        if home := found_in.pop():
            nested[home].append(grid)
            moved = set(held)
            inside[home] = [word for word in inside[home] if word not in moved]
    held_rows = {cell: found for cell, held in inside.items() if (found := to_rows(to_phrases(held)))}
    nested.update(_unruled_table(held_rows))
    lines = {cell: [to_line(row) for row in found] for cell, found in held_rows.items()}
    if len({cell.left for cell in lines}) < 2 or len({cell.top for cell in lines}) < 2 or _is_partly_ruled(held_rows):
        return None
    # Where only the inner borders are drawn, the outer columns stand beside the grid, line for line.
    baselines = {round(line.baseline) for held in lines.values() for line in held}
    beside = {round(word.baseline) for word in words if not xs[0] - 1 <= word.left <= xs[-1]}
    if len(baselines & beside) > 0.8 * len(baselines):
        return None

    rows: list[list[Box]] = [[] for _ in ys[1:]]
    for row, (top, bottom) in enumerate(pairwise(ys)):
        for column, (left, right) in enumerate(pairwise(xs)):
            cell = places.get((row, column), Cell(left, top, right, bottom))
            if (cell.left, cell.top) == (left, top):
                box = Box([to_block(lines[cell], cell.right - 6)] if cell in lines else [])
                box.nodes += nested.get(cell, ())
                box.rows, box.columns = bisect_left(ys, cell.bottom) - row, bisect_left(xs, cell.right) - column
                rows[row].append(box)
    return Grid(rows), list(homes)


def _unruled_table(held: dict[Cell, list[Row]]) -> dict[Cell, list[Node]]:
    """Find a cell that holds a whole table without lines, among cells of a line or two, and take it from `held`."""
    crowded = [cell for cell, rows in held.items() if len(rows) > 3 and all(len(row) > 1 for row in rows)]
    if len(crowded) != 1 or any(len(rows) > 2 for cell, rows in held.items() if cell is not crowded[0]):
        return {}
    rows = held[crowded[0]]
    is_beside = sum(cell.top == crowded[0].top for cell in held) > 1
    for start, end, nodes in aligned_tables(rows, []) if is_beside else ():
        if (start, end) == (0, len(rows)):
            del held[crowded[0]]
            return {crowded[0]: nodes}
    return {}


def _is_partly_ruled(held: dict[Cell, list[Row]]) -> bool:
    """Whether cells hold several rows or columns each, so that the text shows the table better than the lines."""
    numbers = {
        cell: [sum(is_number(part.text.replace(" ", "")) for part in row) for row in rows]
        for cell, rows in held.items()
    }
    crowded = sum(sum(counts) for counts in numbers.values() if sum(counts) > 1)
    if crowded > max(3, 0.3 * sum(map(sum, numbers.values()))):
        return True
    lines = [row for rows in held.values() for row in rows]
    if 2 * sum(len(row) for row in lines if len(row) > 1 and len(row[0].text) > 1) > sum(map(len, lines)):
        return True
    tallest = max(held, key=lambda cell: cell.bottom - cell.top)
    counts = [len(rows) for cell, rows in held.items() if cell.top == tallest.top]
    return len({cell.top for cell in held}) <= 3 and len(counts) > 1 and min(counts) > 2 and len(set(counts)) == 1

"""Finds a PDF page's tables: by their ruled lines, or else by text that stands in columns."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from statistics import mean, median_high

from searchos_nb.pages.labels import COLONS, count_words, is_label
from searchos_nb.pages.nodes import Block, Box, Grid, PageBreak
from searchos_nb.pages.pdf_lines import Row, phrases, to_block, to_line, to_rows
from searchos_nb.pages.pdf_words import Rule, Word
from searchos_nb.pages.tables import is_figure, is_year

_SNAP = 3  # points within which two lines are one
_MAX_ROW_GAP = 2.8  # times the font's size

Column = tuple[float, float]


def ruled_tables(words: list[Word], rules: list[Rule]) -> Iterator[tuple[Grid, list[Word]]]:
    """Each table that is drawn as a grid, with the words in it."""
    uprights = sum(rule.right - rule.left < 1 for rule in rules)
    if uprights < 3 or len(rules) - uprights < 3:
        return
    from pdfplumber import table

    edges = [
        {"x0": left, "x1": right, "top": top, "bottom": bottom, "width": right - left, "height": bottom - top}
        | {"orientation": "v" if right - left < 1 else "h", "doctop": top}
        for left, top, right, bottom in rules
    ]
    crossings = table.edges_to_intersections(table.merge_edges(edges, _SNAP, _SNAP, _SNAP, _SNAP), _SNAP, _SNAP)
    for cells in table.cells_to_tables(table.intersections_to_cells(crossings)):
        if found := _fill([Rule(*cell) for cell in cells], words):
            yield found


def _fill(cells: list[Rule], words: list[Word]) -> tuple[Grid, list[Word]] | None:
    xs = sorted({x for cell in cells for x in (cell.left, cell.right)})
    ys = sorted({y for cell in cells for y in (cell.top, cell.bottom)})
    places = {
        (row, column): cell
        for cell in cells
        for row in range(bisect_left(ys, cell.top), bisect_left(ys, cell.bottom))
        for column in range(bisect_left(xs, cell.left), bisect_left(xs, cell.right))
    }
    inside: dict[Rule, list[Word]] = {cell: [] for cell in cells}
    for word in words:
        place = bisect_right(ys, word.baseline - 0.3 * word.size) - 1, bisect_right(xs, word.left + 1) - 1
        if place in places:
            inside[places[place]].append(word)
    lines = {cell: [to_line(row) for row in to_rows(phrases(held))] for cell, held in inside.items() if held}
    if len({cell.left for cell in lines}) < 2 or len({cell.top for cell in lines}) < 2 or _has_unruled_rows(lines):
        return None
    # Where only the inner borders are drawn, the outer columns stand beside the grid, line for line.
    baselines = {round(line.baseline) for held in lines.values() for line in held}
    beside = {round(word.baseline) for word in words if not xs[0] - 1 <= word.left <= xs[-1]}
    if len(baselines & beside) > 0.8 * len(baselines):
        return None

    rows: list[list[Box]] = [[] for _ in ys[1:]]
    for row, (top, bottom) in enumerate(pairwise(ys)):
        for column, (left, right) in enumerate(pairwise(xs)):
            cell = places.get((row, column), Rule(left, top, right, bottom))
            if (cell.left, cell.top) == (left, top):
                box = Box([to_block(lines[cell], cell.right - 6)] if cell in lines else [])
                box.rows, box.columns = bisect_left(ys, cell.bottom) - row, bisect_left(xs, cell.right) - column
                rows[row].append(box)
    return Grid(rows), [word for held in inside.values() for word in held]


def _has_unruled_rows(lines: dict[Rule, list[Word]]) -> bool:
    """Whether only the header is ruled off, so that each column's values share one box."""
    tallest = max(lines, key=lambda cell: cell.bottom - cell.top)
    counts = [len(held) for cell, held in lines.items() if cell.top == tallest.top]
    return len({cell.top for cell in lines}) <= 3 and len(counts) > 1 and counts[0] > 2 and min(counts) > 2


def aligned_table(rows: list[Row], start: int) -> tuple[Grid | None, int]:
    """The table that begins at a row, if any, and the row from which to read on."""
    columns: list[Column] = []
    end = start
    for number in range(start, len(rows)):
        row = rows[number]
        gap = (row[0].baseline - rows[number - 1][0].baseline) / row[0].size if columns else 0
        wider = _widen(columns, row)
        if wider is None or len(wider) < 2 or gap > _MAX_ROW_GAP or number > end + 2:
            break
        if any(". . . . ." in part.text for part in row):
            break  # a table of contents
        columns = wider
        if len(row) > 1 or row[0].left > columns[0][1] or (end == number and _is_wrapped(rows, start, number)):
            end = number + 1
    if end - start < 2:
        return None, start + 1

    records = _records(rows[start:end], columns)
    full = [record for record in records if sum(map(bool, record)) > 1]
    is_headed = all(part.is_bold for part in rows[start])
    is_form = all(record[0] and record[0][-1].text.endswith(COLONS) for record in full)
    if len(full) < (2 if is_headed or is_form else 3) or _is_prose(rows[start:end]):
        return None, max(start + 1, end - 1)
    boxes = [
        [Box([to_block(lines, right)] if lines else []) for lines, (_, right) in zip(record, columns, strict=True)]
        for record in records
    ]
    return Grid(boxes), end


def extend_table(table: Grid, following: Grid) -> None:
    """Join the part of a table that is on the next page."""
    if _texts(table.rows[0]) == _texts(following.rows[0]):
        for box in table.rows[0]:
            box.is_header = True
    following.rows[0][0].nodes.insert(0, PageBreak())
    table.rows += following.rows


def mark_header(grid: Grid) -> None:
    """A PDF does not say which row is the header. With three columns or more, a first row of names is."""
    texts = _texts(grid.rows[0])
    has_values = any(text.endswith(COLONS) or (text[0].isdigit() and not is_year(text)) for text in texts)
    if len(texts) > 2 and not has_values and all(is_label(text) for text in texts):
        for box in grid.rows[0]:
            box.is_header = True


def _texts(row: list[Box]) -> list[str]:
    return [node.text for box in row for node in box.nodes if isinstance(node, Block)]


def _widen(columns: list[Column], row: Row) -> list[Column] | None:
    """The columns with this row in them, or None if it runs across two."""
    wider = list(columns)
    for part in row:
        touched = [column for column in wider if column[0] < part.right and part.left < column[1]]
        if len(touched) > 1:
            return None
        left, right = touched[0] if touched else (part.left, part.right)
        wider = [column for column in wider if column not in touched]
        wider.append((min(left, part.left), max(right, part.right)))
    return sorted(wider)


def _is_wrapped(rows: list[Row], start: int, number: int) -> bool:
    """Whether a row stands closer to the one above than the table's first rows do."""
    gaps = [below[0].baseline - above[0].baseline for above, below in pairwise(rows[start : min(number, start + 6)])]
    return bool(gaps) and rows[number][0].baseline - rows[number - 1][0].baseline < 0.85 * median_high(gaps)


def _records(rows: list[Row], columns: list[Column]) -> list[list[list[Word]]]:
    """The lines of each cell. A row that holds only the ends of wrapped cells joins the one above."""
    lefts = [left for left, _ in columns]
    gaps = [0.0, *(below[0].baseline - above[0].baseline for above, below in pairwise(rows))]
    opening = [gap for gap, row in zip(gaps, rows, strict=True) if gap and len(row) > 1 and row[0].left < lefts[1]]
    spacing = median_high(opening[1:] or opening or [0.0])
    records: list[list[list[Word]]] = []
    for gap, row in zip(gaps, rows, strict=True):
        has_name = row[0].left < lefts[1]
        is_tight = gap < 0.85 * spacing
        if not records or not (is_tight or not (has_name or any(is_figure(part.text) for part in row))):
            records.append([[] for _ in columns])
        for part in row:
            records[-1][bisect_right(lefts, part.left) - 1].append(part)
    return records


def _is_prose(rows: list[Row]) -> bool:
    """Whether these are a page's columns of running text, drawn line by line."""
    pairs = [row for row in rows if len(row) > 1]
    return min(mean(count_words(row[side].text) for row in pairs) for side in (0, -1)) >= 6

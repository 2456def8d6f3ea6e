"""Prepares a grid for reading: lays out its merged cells, joins signs to figures, and tells data from layout."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from searchos_nb.pages import limits
from searchos_nb.pages.document import Span, TableCell
from searchos_nb.pages.nodes import Block, Box, Definition, Grid, Group, Node, SheetGrid
from searchos_nb.text.patterns import CURRENCY_SIGN, CURRENCY_SIGNS

_OPENING = re.compile(rf"(?:[A-Z]{{0,2}}{CURRENCY_SIGN} ?)?\(?")
_CLOSING = re.compile(r"\)? ?%? ?\)?")
_AMOUNT = re.compile(rf"[-−–—({CURRENCY_SIGNS} ]*[\d.,' ]*[)% ]*")


@dataclass(slots=True, eq=False)
class GridCell:
    """A cell that has been written to the text, with the Box that it came from.

    A merged cell is the same object in each place, or slot, that it covers. So cells are compared by identity.
    """

    cell: TableCell
    box: Box

    @property
    def text(self) -> str:
        return self.cell.text

    @property
    def stands_out(self) -> bool:
        """Whether it is a header cell or bold."""
        return self.box.is_header or _starts_bold(self.box.nodes)


@dataclass(slots=True)
class GridRow:
    """A table's row after merged cells are laid out, so that it has a cell for every column."""

    slots: list[GridCell]  # one for each column
    own: list[GridCell]  # those that start in this row

    @property
    def filled(self) -> list[GridCell]:
        """The cells that have text, each once."""
        return [slot for slot in dict.fromkeys(self.slots) if slot.text]

    @property
    def banner(self) -> GridCell | None:
        """The row's one cell, if it runs across the table."""
        slot = self.own[0]
        if len(self.own) > 1 or len(self.slots) == 1 or self.filled != [slot]:
            return None
        return slot if slot.box.columns > 1 or slot.stands_out else None


def lay_out(rows: list[list[GridCell]], cells_before: int) -> list[GridRow]:
    """Put each cell in every row and column that it spans, and leave out the rows with no text.

    `cells_before` is the number of cells that already count towards the limit on a document's size.
    """
    places: list[dict[int, GridCell]] = [{} for _ in rows]
    starts: set[int] = set()
    count = cells_before
    for number, row in enumerate(rows):
        column = 0
        for slot in row:
            while column in places[number]:
                column += 1
            starts.add(column)
            covered = places[number : number + slot.box.rows]
            count += len(covered) * slot.box.columns
            limits.check(count, limits.MAX_CELLS, "table cells")
            for place in covered:
                for offset in range(slot.box.columns):
                    place.setdefault(column + offset, slot)
            column += slot.box.columns
    limits.check(cells_before + len(starts) * len(rows), limits.MAX_CELLS, "table cells")

    columns = sorted(starts)  # a column in which no cell starts only repeats its neighbour
    lines = []
    for row, place in zip(rows, places, strict=True):
        if any(slot.text for slot in row):
            end = row[-1].cell.span.end
            blank = GridCell(TableCell("", Span(end, end)), Box([]))
            lines.append(GridRow([place.get(column, blank) for column in columns], row))
    return lines


def join_signs(grid: Grid) -> None:
    """Move a "$", ")" or "%" that has a cell of its own, as in financial statements, into its figure's cell."""
    headed = [bool(box.nodes) for box in grid.rows[0]] if grid.rows else []
    for row in grid.rows[1:]:
        for left, right, target in _join_signs_in([lone_text(box) for box in row], headed):
            joined = _join_blocks(row[left], row[right])
            row[left].nodes = []
            row[right].nodes = []
            row[target].nodes = [joined]


def with_joined_signs(grid: SheetGrid) -> Sequence[Sequence[str]]:
    """A sheet's rows, with the signs moved as by `join_signs`."""
    headed = list(map(bool, grid.headers))
    if all(headed):
        return grid.rows
    rows = list(map(list, grid.rows))
    joined = {(left, target) for row in rows for left, _, target in _join_signs_in(row, headed)}
    for sign, figure in joined:  # a header that is merged over both stands in the sign's column
        if headed[sign] and not any(row[sign] for row in rows):
            for row in rows:
                row[sign], row[figure] = row[figure], ""
    return rows


def _join_signs_in(row: list[str], headed: list[bool]) -> list[tuple[int, int, int]]:
    """Join the signs in a row of texts, in place.

    Gives each pair of columns that were joined, and which of the two has the result.
    """
    joins: list[tuple[int, int, int]] = []
    if not any(0 < len(text) <= 4 and not text[-1].isalnum() for text in row):
        return joins
    for left, right in pairwise([number for number, text in enumerate(row) if text]):
        before, after = row[left], row[right]
        if not before or right - left > 2 or (len(headed) == len(row) and headed[left] and headed[right]):
            continue  # two columns that each have a header stay apart
        if _OPENING.fullmatch(before) and _AMOUNT.fullmatch(after):
            row[left] = ""
            row[right] = before + after
            joins.append((left, right, right))
        elif _CLOSING.fullmatch(after) and _AMOUNT.fullmatch(before):
            row[left] = before + after
            row[right] = ""
            joins.append((left, right, left))
    return joins


def _join_blocks(*boxes: Box) -> Block:
    """One block with the text of two cells, which keeps the place of each on a PDF's page."""
    first, second = (node for box in boxes for node in box.nodes if isinstance(node, Block))
    shift = len(first.text)
    moved = [place._replace(span=place.span.shifted(shift)) for place in second.placements]
    return Block(first.text + second.text, placements=[*first.placements, *moved])


def lone_text(box: Box) -> str:
    """The text of a cell that holds exactly one block, or "" for any other cell."""
    return box.nodes[0].text if len(box.nodes) == 1 and isinstance(box.nodes[0], Block) else ""


def is_layout(grid: Grid) -> bool:
    """Whether a table only arranges things on the page, and holds no data."""
    if grid.role != "unknown" or grid.header_rows:
        return False
    counts = [sum(bool(box.nodes) for box in row) for row in grid.rows]
    wide = [row for row, count in zip(grid.rows, counts, strict=True) if count > 1]
    if not wide:
        first = next((box for row in grid.rows for box in row if box.nodes), None)
        return not (first and first.is_header and sum(counts) > 2 and not _has_structure(grid.rows))
    if len(wide) == 1:
        marks = [box.is_header or _starts_bold(box.nodes) for box in wide[0] if box.nodes]
        if not marks[0] or (all(marks) and sum(map(bool, counts)) == 1):
            return True
    if len(wide) > 1 and sum(box.is_header for row in wide for box in row) > 1:
        return False
    if len(wide) > 2 and len(wide[0]) > 2 and all(len(box.nodes) == 1 and _starts_bold(box.nodes) for box in wide[0]):
        return False
    return 2 * sum(_has_structure([row]) for row in wide) >= len(wide)


def _has_structure(rows: list[list[Box]]) -> bool:
    """Whether some cell outside the header holds a heading or a table, as a page's section does."""
    return any(_is_structure(node) for row in rows for box in row if not box.is_header for node in box.nodes)


def _is_structure(node: Node) -> bool:
    if isinstance(node, Group | Definition):
        return any(map(_is_structure, node.nodes))
    return isinstance(node, Grid) or (isinstance(node, Block) and node.kind == "heading")


def _starts_bold(nodes: list[Node]) -> bool:
    return bool(nodes) and isinstance(nodes[0], Block) and nodes[0].is_bold

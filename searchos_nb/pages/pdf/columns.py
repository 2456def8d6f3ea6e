"""Finds the columns in rows of phrases, and reads the lines above the figures as their header."""

from dataclasses import dataclass
from itertools import groupby, pairwise

from searchos_nb.pages.nodes import Box
from searchos_nb.pages.pdf.page import PdfWord, RuledLine
from searchos_nb.pages.pdf.phrases import WIDE_SPACE, Row, is_number, join_words, to_block

Title = tuple[range, list[PdfWord]]  # the columns that it stands over, and its lines


@dataclass(slots=True)
class TextColumn:
    """The left and right edges of a table's column on a PDF's page."""

    left: float
    right: float

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2


def overlapped_columns(columns: list[TextColumn], left: float, right: float) -> list[int]:
    """The indices of the columns that overlap the stretch from `left` to `right`."""
    return [number for number, column in enumerate(columns) if column.left < right and left < column.right]


def nearest_column(columns: list[TextColumn], part: PdfWord) -> int:
    """The index of the column that is horizontally closest to a word or phrase."""
    return min(range(len(columns)), key=lambda n: max(columns[n].left - part.right, part.left - columns[n].right))


def find_columns(body: list[Row], head: list[Row]) -> list[TextColumn]:
    """Find a table's columns, from left to right, by where the phrases in its rows stand.

    The fullest rows set the columns. A phrase that runs across two of them changes neither.
    """
    columns: list[TextColumn] = []
    for row in sorted((row for row in body if len(row) > 1), key=len, reverse=True):
        for part in split_at_columns(columns, row):
            found = overlapped_columns(columns, part.left, part.right)
            if not found:
                columns.append(TextColumn(part.left, part.right))
                columns.sort(key=lambda column: column.left)
            elif len(found) == 1:
                column = columns[found[0]]
                column.left, column.right = min(column.left, part.left), max(column.right, part.right)
    _join_halves(columns, body, head)
    for part in head[-1] if head and len(head[-1]) > len(columns) else []:
        if not overlapped_columns(columns, part.left, part.right):  # a column that is empty all the way down
            columns.append(TextColumn(part.left, part.right))
    return sorted(columns, key=lambda column: column.left)


def split_at_columns(columns: list[TextColumn], row: Row, is_header: bool = False) -> Row:
    """The row, with each phrase that runs across columns cut between them, if it is several cells set close."""
    parts: Row = []
    for part in row:
        if len(part.parts) < 2 or len(overlapped_columns(columns, part.left, part.right)) < 2:
            parts.append(part)
            continue
        groups = [list(words) for _, words in groupby(part.parts, lambda word: nearest_column(columns, word))]
        pieces = [join_words(words) for words in groups]
        is_clean = all(len(overlapped_columns(columns, piece.left, piece.right)) <= 1 for piece in pieces)
        is_parted = all(
            after.left - before.right > WIDE_SPACE * after.size
            or (is_number(after.text) and not is_header)
            or (is_header and _is_flush(columns, before) and _is_flush(columns, after))
            for before, after in pairwise(pieces)
        )
        parts += pieces if is_clean and is_parted else [part]
    return parts


def _is_flush(columns: list[TextColumn], part: PdfWord) -> bool:
    """Whether a phrase lines up with its column's left edge, right edge or centre."""
    column = columns[nearest_column(columns, part)]
    return min(abs(column.left - part.left), abs(column.right - part.right), abs(column.centre - part.centre)) < 1


def _join_halves(columns: list[TextColumn], body: list[Row], head: list[Row]) -> None:
    """Merge the columns that are two halves of one.

    Neighbours that no row fills both of are one column, whose cells are aligned in two ways.
    """
    rows = [{n for part in row for n in overlapped_columns(columns, part.left, part.right)[:1]} for row in body]
    rows += [{nearest_column(columns, part) for part in row} for row in head[-2:] if columns]
    for right in range(len(columns) - 1, 0, -1):
        if not any(right in row and right - 1 in row for row in rows):
            columns[right - 1].right = columns.pop(right).right
            rows = [{n - 1 if n == right else n for n in row} for row in rows]


def header_rows(head: list[Row], columns: list[TextColumn], rules: list[RuledLine]) -> list[list[Box]]:
    """Turn the lines above a table's body into header rows, one for each level. A wrapped title is one cell."""
    titles: list[Title] = []
    for number, row in enumerate(head):
        row = split_at_columns(columns, row, is_header=True)
        below = head[number + 1 :]
        spans = _columns_under(row, below, columns, rules) if below or len(row) < len(columns) - 1 else None
        for part, span in zip(
            row, spans or [range(n := nearest_column(columns, part), n + 1) for part in row], strict=True
        ):
            above = next((title for title in reversed(titles) if set(title[0]) & set(span)), None)
            if above and (above[0] == span or above[1][-1].baseline > part.baseline - part.size / 2):
                above[1].append(part)
            else:
                titles.append((span, [part]))

    # From the bottom up, so that the names of the columns share the last row.
    levels: list[list[Title]] = []
    for title in reversed(titles):
        under = [n for n, level in enumerate(levels) if any(set(other) & set(title[0]) for other, _ in level)]
        if (depth := max(under, default=-1) + 1) == len(levels):
            levels.append([])
        levels[depth].append(title)
    return [_boxes(level, len(columns)) for level in reversed(levels)]


def _columns_under(row: Row, below: list[Row], columns: list[TextColumn], rules: list[RuledLine]) -> list[range]:
    """The columns under each phrase: those that its line underlines, or else those that it is centred over."""
    names = [part.text for part in below[-1] if nearest_column(columns, part)] if below else []
    has_groups = len(set(names)) * len([part for part in row if nearest_column(columns, part)]) == len(names) > len(row)
    spans = []
    for number, part in enumerate(row):
        own = overlapped_columns(columns, part.left, part.right)
        line = _underline(part, rules)
        is_own_line = line and not any(line.left < other.centre < line.right for other in row if other is not part)
        covered = [n for n, column in enumerate(columns) if line and line.left < column.centre < line.right]
        if is_own_line and covered and 0 not in covered:
            own = covered
        elif 0 not in own and (len(own) != 1 or has_groups):
            own = _centred_over(part, row[:number][-1:], row[number + 1 :][:1], columns) or own
        own = own or [nearest_column(columns, part)]
        spans.append(range(own[0], own[-1] + 1))
    return spans


def _underline(part: PdfWord, rules: list[RuledLine]) -> RuledLine | None:
    """The level line just under a phrase. It may be drawn in pieces."""
    near = sorted(rule for rule in rules if not rule.is_vertical and 0 < rule.top - part.baseline < 0.9 * part.size)
    lines: list[RuledLine] = []
    for rule in near:
        if lines and rule.left <= lines[-1].right + 1:
            lines[-1] = lines[-1]._replace(right=max(rule.right, lines[-1].right))
        else:
            lines.append(rule)
    return next((line for line in lines if line.left < part.centre < line.right), None)


def _centred_over(part: PdfWord, before: Row, after: Row, columns: list[TextColumn]) -> list[int]:
    """The widest run of columns that has the phrase at its middle, and that stops halfway to its neighbours."""
    start = (before[0].centre + part.centre) / 2 if before and nearest_column(columns, before[0]) else columns[0].right
    end = (after[0].centre + part.centre) / 2 if after else float("inf")
    free = [n for n, column in enumerate(columns) if n and start < column.centre < end]
    runs = [free[first:last] for first in range(len(free)) for last in range(first + 1, len(free) + 1)]
    fitting = [
        run
        for run in runs
        if abs((columns[run[0]].left + columns[run[-1]].right) / 2 - part.centre)
        < 0.35 * (columns[run[-1]].right - columns[run[0] - 1].right) / len(run)
    ]
    return max(fitting, key=len, default=[]) if fitting or not (before or after) else free


def _boxes(level: list[Title], width: int) -> list[Box]:
    """One level of titles as a row of header cells, with empty ones between them."""
    boxes = []
    column = 0
    for span, lines in sorted(level, key=lambda title: title[0].start):
        boxes += [Box([], is_header=True) for _ in range(column, span.start)]
        boxes.append(Box([to_block(lines)], is_header=True, columns=len(span)))
        column = span.stop
    return boxes + [Box([], is_header=True) for _ in range(column, width)]

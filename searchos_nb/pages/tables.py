"""Reads a grid as tables: lays out its merged cells, and finds its caption, headers, groups and notes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from searchos_nb.pages import limits
from searchos_nb.pages.document import Span, Table, TableCell, TableRow
from searchos_nb.pages.labels import COLONS, clean_label, count_words, is_label
from searchos_nb.pages.nodes import Block, Box, Definition, Grid, Group, Node, SheetGrid
from searchos_nb.pages.writer import TextWriter
from searchos_nb.text.patterns import YEAR

_OPENING = re.compile(r"(?:[A-Z]{0,2}[$€£¥₹] ?)?\(?")
_CLOSING = re.compile(r"\)? ?%? ?\)?")
_AMOUNT = re.compile(r"[-−–—($€£¥₹ ]*[\d.,' ]*[)% ]*")


@dataclass(slots=True, eq=False)
class GridCell:
    """A cell that has been written. Slots are equal only if they are the same cell."""

    cell: TableCell
    box: Box
    row: int

    @property
    def text(self) -> str:
        return self.cell.text

    @property
    def stands_out(self) -> bool:
        return self.box.is_header or _is_bold(self.box.nodes)


@dataclass(slots=True)
class GridRow:
    """A table's row after merged cells are laid out, so that it has a cell for every column."""

    slots: list[GridCell]  # one for each column
    own: list[GridCell]  # those that start in this row

    @property
    def filled(self) -> list[GridCell]:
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
    for number, (row, place) in enumerate(zip(rows, places, strict=True)):
        if any(slot.text for slot in row):
            end = row[-1].cell.span.end
            blank = GridCell(TableCell("", Span(end, end)), Box([]), number)
            lines.append(GridRow([place.get(column, blank) for column in columns], row))
    return lines


def join_signs(grid: Grid) -> None:
    """Move a "$", ")" or "%" that has a cell of its own, as in financial statements, into its figure's cell."""
    headed = [bool(box.nodes) for box in grid.rows[0]] if grid.rows else []
    for row in grid.rows[1:]:
        for left, right, target in _join_signs_in([lone_text(box) for box in row], headed):
            joined = _joined(row[left], row[right])
            row[left].nodes, row[right].nodes = [], []
            row[target].nodes = [joined]


def with_joined_signs(grid: SheetGrid) -> Sequence[Sequence[str]]:
    """A sheet's rows, with the signs moved as by `join_signs`."""
    headed = list(map(bool, grid.headers))
    if all(headed):
        return grid.rows
    rows = list(map(list, grid.rows))
    for row in rows:
        _join_signs_in(row, headed)
    return rows


def _join_signs_in(row: list[str], headed: list[bool]) -> list[tuple[int, int, int]]:
    """Change the row in place. Gives each pair of columns that were joined, and which of the two has the result."""
    joins: list[tuple[int, int, int]] = []
    if not any(0 < len(text) <= 4 and not text[-1].isalnum() for text in row):
        return joins
    for left, right in pairwise([number for number, text in enumerate(row) if text]):
        before, after = row[left], row[right]
        if not before or right - left > 2 or (len(headed) == len(row) and headed[left] and headed[right]):
            continue  # two columns that each have a header stay apart
        if _OPENING.fullmatch(before) and _AMOUNT.fullmatch(after):
            row[left], row[right] = "", before + after
            joins.append((left, right, right))
        elif _CLOSING.fullmatch(after) and _AMOUNT.fullmatch(before):
            row[left], row[right] = before + after, ""
            joins.append((left, right, left))
    return joins


def _joined(*boxes: Box) -> Block:
    first, second = (node for box in boxes for node in box.nodes if isinstance(node, Block))
    shift = len(first.text)
    moved = [place._replace(span=Span(place.span.start + shift, place.span.end + shift)) for place in second.placements]
    return Block(first.text + second.text, placements=[*first.placements, *moved])


def lone_text(box: Box) -> str:
    """The text of a cell that holds exactly one block, or "" for any other cell."""
    return box.nodes[0].text if len(box.nodes) == 1 and isinstance(box.nodes[0], Block) else ""


def is_layout(grid: Grid) -> bool:
    """Whether the table only places things on the page."""
    if grid.role != "unknown" or grid.header_rows:
        return False
    counts = [sum(bool(box.nodes) for box in row) for row in grid.rows]
    wide = [row for row, count in zip(grid.rows, counts, strict=True) if count > 1]
    if not wide:
        first = next((box for row in grid.rows for box in row if box.nodes), None)
        return not (first and first.is_header and sum(counts) > 2 and not _has_structure(grid.rows))
    if len(wide) == 1:
        marks = [box.is_header or _is_bold(box.nodes) for box in wide[0] if box.nodes]
        if not marks[0] or (all(marks) and sum(map(bool, counts)) == 1):
            return True
    if len(wide) > 1 and sum(box.is_header for row in wide for box in row) > 1:
        return False
    if len(wide) > 2 and len(wide[0]) > 2 and all(len(box.nodes) == 1 and _is_bold(box.nodes) for box in wide[0]):
        return False
    return 2 * sum(_has_structure([row]) for row in wide) >= len(wide)


def _has_structure(rows: list[list[Box]]) -> bool:
    return any(_is_structure(node) for row in rows for box in row if not box.is_header for node in box.nodes)


def _is_structure(node: Node) -> bool:
    if isinstance(node, Group | Definition):
        return any(map(_is_structure, node.nodes))
    return isinstance(node, Grid) or (isinstance(node, Block) and node.kind == "heading")


def _is_bold(nodes: list[Node]) -> bool:
    return bool(nodes) and isinstance(nodes[0], Block) and nodes[0].is_bold


MAX_HEADER_ROWS = 4
MAX_GROUP_WORDS = 14  # a longer full-width row is a note
MAX_TRANSPOSED_ROWS = 60

_FIGURE = re.compile(r"[^\w]{0,3}\d[\d\W]*")
_PROPERTY = re.compile(r"(metric|measure|indicator|feature|attribute|property|spec|specification|parameter)s?", re.I)
_YEARS = re.compile(rf"{YEAR.pattern}([-–/]\d{{2,4}})?")


def is_figure(text: str) -> bool:
    """Whether a text is a number with only signs and punctuation around it, such as "$1,200" or "45%"."""
    return bool(_FIGURE.fullmatch(text))


def is_year(text: str) -> bool:
    """Whether a text is a year or a range of years, such as "2019" or "2019/20"."""
    return bool(_YEARS.fullmatch(text))


def is_quantity(text: str) -> bool:
    """Whether a text is a figure other than a year, and so would be odd in a header."""
    return is_figure(text) and not is_year(text)


def count_header_rows(lines: list[GridRow], guess: bool = True) -> int:
    """Count the rows at the top of a table that are its header.

    With `guess`, a first row that is not marked as a header counts if it looks like one.
    """
    count = 0
    for line in lines[: min(MAX_HEADER_ROWS, len(lines) - 1)]:
        filled = line.filled
        stacked = count > 0 and any(slot.box.rows > 1 or slot.box.columns > 1 for slot in lines[count - 1].own)
        marked = sum(slot.box.is_header for slot in filled)
        if line.banner or (count > 0 and len(filled) == 1):
            break
        if marked == len(filled):
            is_header = count == 0 or stacked or not any(is_quantity(slot.text) for slot in filled)
        else:
            # Bold also marks a winner or a total, so it counts only at the top and without figures.
            bold = sum(slot.stands_out for slot in filled)
            is_header = (count == 0 or stacked) and bold > max(1, 0.7 * len(filled))
            is_header = is_header and (marked > 2 or not any(is_quantity(slot.text) for slot in filled))
        if not (is_header or (count == 1 and _names_parts(lines[0], line))):
            break
        count += 1
    return count or int(guess and _opens_with_names(lines))


def _names_parts(head: GridRow, line: GridRow) -> bool:
    """Whether a row has only the names of the columns under a header's wide cells, while its tall ones reach down."""
    is_under_wide = all(head.slots[line.slots.index(slot)].box.columns > 1 for slot in line.own if slot in line.slots)
    return is_under_wide and line.slots[0] is head.slots[0] and not any(is_quantity(slot.text) for slot in line.own)


def _opens_with_names(lines: list[GridRow]) -> bool:
    """Whether an unmarked first row has plain words above figures or links."""
    first, body = lines[0], [line for line in lines[1:30] if not line.banner]
    if len(body) < 2 or any(is_quantity(slot.text) or count_words(slot.text) > 8 for slot in first.slots):
        return False
    if first.slots[0].text.endswith(COLONS) and body[0].slots[0].text.endswith(COLONS):
        return False
    if first.slots[0].stands_out and body[0].slots[0].stands_out:
        return False
    names = first.filled
    is_terse = len(names) == len(first.slots) > 2 and all(re.fullmatch(r"\D{1,20}", name.text) for name in names)
    if is_terse and not any(name.cell.links for name in names) and all(_has_link(line) for line in body):
        return True
    for column, head in enumerate(first.slots):
        below = [text for line in body if (text := line.slots[column].text)]
        figures = sum(any(map(str.isdigit, text[:4])) for text in below)
        if head.text and not any(map(str.isdigit, head.text[:4])) and figures >= max(2, 0.8 * len(below)):
            return True
    return False


def _has_link(line: GridRow) -> bool:
    return any(slot.cell.links for slot in line.slots)


def add_tables(
    writer: TextWriter, lines: list[GridRow], caption: str, guess: bool = True, header_rows: int | None = None
) -> None:
    """Find the caption and headers in a grid's rows, and add a table to the document for each header."""
    start = lines[0].own[0].cell.span.start
    top = next((number for number, line in enumerate(lines) if not line.banner), len(lines))
    count = count_header_rows(lines[top:], guess) if top < len(lines) else 0
    if header_rows and header_rows < len(lines):
        top, count = 0, header_rows
    if count:
        titles = [line.own[0].cell for line in lines[:top]]
        caption = " ".join(" ".join([caption, *(title.text for title in titles)]).split())
        # A banner above a header that comes again further down names the first group.
        repeated = top and any(_texts(line) == _texts(lines[top]) for line in lines[top + count :])
        head, body = lines[top : top + count], lines[top + count :]
        if repeated:
            body.insert(0, lines[top - 1])
    else:
        head, body = [], lines

    for headers, rows in _sections(writer, head, body):
        if rows:
            end = max(row.span.end for row in rows)
            writer.tables.append(unfold(Table(headers, tuple(rows), Span(start, end), caption, writer.headings)))
            start = end + 1


def _sections(
    writer: TextWriter, head: list[GridRow], body: list[GridRow]
) -> Iterator[tuple[tuple[str, ...], list[TableRow]]]:
    """The rows under each header, since a table may start again with other columns."""
    headers = _join_headers(head, len(body[0].slots))
    repeats = {_texts(line) for line in head}
    rows: list[TableRow] = []
    group: TableCell | None = None
    order = list(range(len(headers)))  # where each column stands, since a header may come again in another order
    for number, line in enumerate(body, 1):
        if banner := line.banner:
            if number < len(body) and count_words(banner.text) <= MAX_GROUP_WORDS:
                group = banner.cell
            else:
                writer.add_paragraph(banner.cell)
        elif _texts(line) in repeats:
            order.sort()
        elif number < len(body) and (_is_new_header(line, body[number]) or _has_names(line, headers)):
            names = _join_headers([line], len(headers))
            if sorted(names) == sorted(set(headers)):
                order = [names.index(name) for name in headers]
            else:
                yield headers, rows
                headers, rows, repeats, order = names, [], {_texts(line)}, sorted(order)
        else:
            span = Span(line.own[0].cell.span.start, line.own[-1].cell.span.end)
            rows.append(TableRow(tuple([line.slots[column].cell for column in order]), span, group))
    yield headers, rows


def _is_new_header(line: GridRow, below: GridRow) -> bool:
    return (
        all(slot.box.is_header and not is_figure(slot.text) for slot in line.slots)
        and len(line.filled) == len(line.slots) > 1
        and not all(slot.box.is_header for slot in below.slots)
    )


def _has_names(line: GridRow, headers: tuple[str, ...]) -> bool:
    """Whether a row has the headers' own names, in any order. It is then a header, however it is marked up."""
    return all(headers) and line.slots[0].text in headers and sorted(_texts(line)) == sorted(headers)


def _texts(line: GridRow) -> tuple[str, ...]:
    return tuple(slot.text for slot in line.slots)


def _join_headers(head: list[GridRow], width: int) -> tuple[str, ...]:
    def join(stack: list[GridCell]) -> str:
        return " > ".join(dict.fromkeys(" ".join(slot.text.split()) for slot in stack if slot.text))

    return tuple(join([line.slots[column] for line in head]) for column in range(width))


def _used_columns(table: Table) -> list[int]:
    """The columns that have a header, or a cell that no neighbour under the same header shares."""

    def is_covered(column: int, other: int) -> bool:
        return table.headers[column] in ("", table.headers[other]) and all(
            not row.cells[column].text or row.cells[column] is row.cells[other] for row in table.rows
        )

    used: list[int] = []
    for column, header in enumerate(table.headers):
        if not (header or any(table.column(column))) or (used and is_covered(column, used[-1])):
            continue
        if used and is_covered(used[-1], column):
            used.pop()
        used.append(column)
    return used


def unfold(table: Table) -> Table:
    """Drop spacer columns, and stack the halves of a list that is set side by side."""
    used = _used_columns(table)
    headers = tuple(table.headers[n] for n in used)
    periods = (n for n in range(2, len(used) // 2 + 1) if len(used) % n == 0 and len(set(headers[:n])) == n)
    period = next((n for n in periods if headers == headers[:n] * (len(used) // n)), len(used))
    if period == len(table.headers):
        return table
    rows = []
    for first in range(0, len(used), period):
        for row in table.rows:
            cells = tuple(row.cells[n] for n in used[first : first + period])
            if own := [cell.span for cell in cells if cell.text and cell.span.start >= row.span.start]:
                rows.append(TableRow(cells, Span(own[0].start, own[-1].end), row.group))
    return replace(table, headers=headers[:period], rows=tuple(rows))


def transposed(table: Table, names: Sequence[TableCell]) -> Table | None:
    """The table with a row for each column, if its columns are things and its rows their properties.

    That shows where each row holds one kind of value, and the kinds differ or the first header says so.
    `names` are the cells of its first line.
    """
    if not any(table.headers):  # nothing marked the line of names
        table = replace(table, headers=tuple(" ".join(name.text.split()) for name in names), rows=table.rows[1:])
    if not (2 <= len(table.rows) <= MAX_TRANSPOSED_ROWS and len(names) == len(table.headers) > 2):
        return None
    if tuple(" ".join(name.text.split()) for name in names) != table.headers or len(set(table.headers)) < len(names):
        return None
    values = [[cell.text for cell in row.cells[1:]] for row in table.rows]
    kinds = [{"years"} if all(map(is_year, texts)) else set(map(_kind, texts)) - {None} for texts in values]
    uniform = [kind for found in kinds if len(found) == 1 for kind in found]
    differ = len(set(uniform)) > 1 or _PROPERTY.fullmatch(table.headers[0])
    if len(uniform) < 0.75 * len(kinds) or not differ or any(is_figure(name.text) for name in names):
        return None
    if not all(is_label(row.cells[0].text) for row in table.rows):
        return None
    rows = []
    for column, name in enumerate(names[1:], 1):
        cells = (name, *(row.cells[column] for row in table.rows))
        rows.append(TableRow(cells, Span(name.span.start, max(cell.span.end for cell in cells))))
    headers = (table.headers[0], *(clean_label(row.cells[0].text) for row in table.rows))
    return replace(table, headers=headers, rows=tuple(rows), layout="transposed")


def as_records(table: Table) -> Table | None:
    """The table with a row for each record, if its two columns hold labels and values, and the labels start over."""
    if len(table.headers) != 2 or any(table.headers):
        return None
    labels = [clean_label(text) for text in table.column(0)]
    starts = [number for number, label in enumerate(labels) if label == labels[0]]
    names = tuple(dict.fromkeys(labels))
    if len(starts) < 2 or not 2 <= len(names) <= 0.6 * len(labels) or not all(map(is_label, names)):
        return None
    has_titles = len({table.rows[start].group for start in starts}) == len(starts)
    rows = []
    for start, end in pairwise([*starts, len(labels)]):
        lines = table.rows[start:end]
        values = {label: line.cells[1] for label, line in zip(labels[start:end], lines, strict=True)}
        if len(values) < len(lines):
            return None
        span, title = Span(lines[0].span.start, lines[-1].span.end), lines[0].group
        blank = TableCell("", Span(span.end, span.end))
        cells = tuple(values.get(name, blank) for name in names)
        if has_titles:
            rows.append(TableRow((title or blank, *cells), Span(title.span.start if title else span.start, span.end)))
        else:
            rows.append(TableRow(cells, span, title))
    return replace(table, headers=("", *names) if has_titles else names, rows=tuple(rows), layout="transposed")


def _kind(text: str) -> str | None:
    """The unit of a figure, or else "words". None for a blank."""
    if figure := re.fullmatch(r"[-−+(]?([$€£¥₹]?) ?[-−(]?\d[\d.,' ]*\)?(%|[^\W\d]*)", text):
        return figure[1] or figure[2].removesuffix("s")
    return "words" if text.strip("-–— ") else None

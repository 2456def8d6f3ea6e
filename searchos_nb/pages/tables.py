"""Turns a laid-out grid into tables, by finding its caption, headers, groups of rows and notes.

A table that has a column for each thing, or whose labels start over for each, is also read with a row for each.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from searchos_nb.pages.document import Span, Table, TableCell, TableRow
from searchos_nb.pages.grids import GridCell, GridRow
from searchos_nb.pages.labels import (
    COLONS,
    clean_label,
    count_words,
    figure_unit,
    has_digit,
    is_figure,
    is_label,
    is_quantity,
    is_year,
)
from searchos_nb.pages.writer import TextWriter

MAX_HEADER_ROWS = 4
MAX_GROUP_WORDS = 14  # a longer full-width row is a note
_MAX_TRANSPOSED_ROWS = 60

_PROPERTY = re.compile(r"(metric|measure|indicator|feature|attribute|property|spec|specification|parameter)s?", re.I)


def count_header_rows(lines: list[GridRow], guess: bool = True) -> int:
    """Count the rows at the top of a table that are its header.

    With `guess`, a first row that is not marked as a header counts if it looks like one.
    """
    count = 0
    for line in lines[: min(MAX_HEADER_ROWS, len(lines) - 1)]:
        if line.banner or (count > 0 and len(line.filled) == 1):
            break
        is_expected = count == 0 or any(slot.box.rows > 1 or slot.box.columns > 1 for slot in lines[count - 1].own)
        if not (_is_marked_header(line, is_expected) or (count == 1 and _is_subheader(lines[0], line))):
            break
        count += 1
    return count or int(guess and _opens_with_names(lines))


def _is_marked_header(line: GridRow, is_expected: bool) -> bool:
    """Whether header cells or bold type make a row a header. One `is_expected` at the top and under merged cells."""
    filled = line.filled
    marked = sum(slot.box.is_header for slot in filled)
    has_quantities = any(is_quantity(slot.text) for slot in filled)
    if marked == len(filled):
        return is_expected or not has_quantities
    # Bold also marks a winner or a total, so it counts only where a header is expected, and without figures.
    is_mostly_bold = sum(slot.stands_out for slot in filled) > max(1, 0.7 * len(filled))
    return is_expected and is_mostly_bold and (marked > 2 or not has_quantities)


def _is_subheader(head: GridRow, line: GridRow) -> bool:
    """Whether a row only names the columns under the header's wide cells, while its tall ones reach down."""
    is_under_wide = all(head.slots[line.slots.index(slot)].box.columns > 1 for slot in line.own if slot in line.slots)
    return is_under_wide and line.slots[0] is head.slots[0] and not any(is_quantity(slot.text) for slot in line.own)


def _opens_with_names(lines: list[GridRow]) -> bool:
    """Whether an unmarked first row has plain words above figures or links."""
    first = lines[0]
    body = [line for line in lines[1:30] if not line.banner]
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
        figures = sum(has_digit(text[:4]) for text in below)
        if head.text and not has_digit(head.text[:4]) and figures >= max(2, 0.8 * len(below)):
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
        top = 0
        count = header_rows
    if count:
        titles = [line.own[0].cell for line in lines[:top]]
        caption = " ".join(" ".join([caption, *(title.text for title in titles)]).split())
        # A banner above a header that comes again further down names the first group.
        repeated = top and any(_texts(line) == _texts(lines[top]) for line in lines[top + count :])
        head, body = lines[top : top + count], lines[top + count :]
        if repeated:
            body.insert(0, lines[top - 1])
    else:
        head = []
        body = lines

    for headers, rows in _sections(writer, head, body):
        if rows:
            end = max(row.span.end for row in rows)
            writer.tables.append(
                simplify_columns(Table(headers, tuple(rows), Span(start, end), caption, writer.headings))
            )
            start = end + 1


def _sections(
    writer: TextWriter, head: list[GridRow], body: list[GridRow]
) -> Iterator[tuple[tuple[str, ...], list[TableRow]]]:
    """Yield each header with the rows under it, since a table may start again with other columns."""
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
        elif number < len(body) and _is_title_above_header(line, body[number], headers):
            group = line.filled[0].cell
        elif _texts(line) in repeats:
            order = list(range(len(headers)))
        elif number < len(body) and (_is_new_header(line, body[number]) or _repeats_header_names(line, headers)):
            names = _join_headers([line], len(headers))
            if sorted(names) == sorted(set(headers)):
                order = [names.index(name) for name in headers]
            else:
                yield headers, rows
                headers = names
                rows = []
                repeats = {_texts(line)}
                order = list(range(len(headers)))
        else:
            span = Span(line.own[0].cell.span.start, line.own[-1].cell.span.end)
            rows.append(TableRow(tuple([line.slots[column].cell for column in order]), span, group))
    yield headers, rows


def _is_title_above_header(line: GridRow, below: GridRow, headers: tuple[str, ...]) -> bool:
    """Whether a row is one cell above the header's next repetition. An entry has its other cells, even if blank."""
    return len(line.own) == 1 and len(headers) > 2 and _repeats_header_names(below, headers) and len(line.filled) == 1


def _is_new_header(line: GridRow, below: GridRow) -> bool:
    """Whether a row in the body is all header cells, above a row that is not."""
    return (
        all(slot.box.is_header and not is_figure(slot.text) for slot in line.slots)
        and len(line.filled) == len(line.slots) > 1
        and not all(slot.box.is_header for slot in below.slots)
    )


def _repeats_header_names(line: GridRow, headers: tuple[str, ...]) -> bool:
    """Whether a row has the headers' own names, in any order. It is then a header, however it is marked up."""
    return all(headers) and line.slots[0].text in headers and sorted(_texts(line)) == sorted(headers)


def _texts(line: GridRow) -> tuple[str, ...]:
    return tuple(slot.text for slot in line.slots)


def _join_headers(head: list[GridRow], width: int) -> tuple[str, ...]:
    """Each column's header, with its levels joined by " > "."""

    def join(stack: list[GridCell]) -> str:
        return " > ".join(dict.fromkeys(" ".join(slot.text.split()) for slot in stack if slot.text))

    return tuple(join([line.slots[column] for line in head]) for column in range(width))


def _used_columns(table: Table) -> list[int]:
    """The columns worth keeping: not empty, and not merely the other half of a neighbour's merged cells."""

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


def simplify_columns(table: Table) -> Table:
    """Drop spacer columns, and put the parts of a list that is set side by side under one another."""
    used = _used_columns(table)
    headers = tuple(table.headers[n] for n in used)
    period = _repeat_length(headers)
    if period == len(table.headers):
        return table
    rows = []
    for first in range(0, len(used), period):
        for row in table.rows:
            cells = tuple(row.cells[n] for n in used[first : first + period])
            if own := [cell.span for cell in cells if cell.text and cell.span.start >= row.span.start]:
                rows.append(TableRow(cells, Span(own[0].start, own[-1].end), row.group))
    return replace(table, headers=headers[:period], rows=tuple(rows))


def _repeat_length(headers: tuple[str, ...]) -> int:
    """After how many columns the headers start over, or the number of all of them if they do not."""
    for count in range(2, len(headers) // 2 + 1):
        if len(set(headers[:count])) == count and headers == headers[:count] * (len(headers) // count):
            return count
    return len(headers)


def transposed(table: Table, names: Sequence[TableCell]) -> Table | None:
    """The table with a row for each column, if its columns are things and its rows their properties.

    That shows where each row holds one kind of value, and the kinds differ or the first header says so. With
    a blank there, it may be read either way. A last row of bare links is left out. `names` are its first line's cells.
    """
    top_line = tuple(" ".join(name.text.split()) for name in names)
    if not any(table.headers):  # nothing marked the line of names
        table = replace(table, headers=top_line, rows=table.rows[1:])
    if table.rows and all(
        bool(cell.text) == bool(cell.links) == (n > 0) for n, cell in enumerate(table.rows[-1].cells)
    ):
        table = replace(table, rows=table.rows[:-1])
    if not (2 <= len(table.rows) <= _MAX_TRANSPOSED_ROWS and len(names) == len(table.headers) > 2):
        return None
    if top_line != table.headers or len(set(table.headers)) < len(names):
        return None
    values = [[cell.text for cell in row.cells[1:]] for row in table.rows]
    kinds = [{"years"} if all(map(is_year, texts)) else set(map(_kind, texts)) - {None} for texts in values]
    uniform = [kind for found in kinds if len(found) == 1 for kind in found]
    differ = len(set(uniform)) > 1 or _PROPERTY.fullmatch(table.headers[0])
    if (
        len(uniform) < 0.75 * len(kinds)
        or (table.headers[0] and not differ)
        or any(is_figure(name.text) for name in names)
    ):
        return None
    if not all(is_label(row.cells[0].text) for row in table.rows):
        return None
    if not differ and {name.text for name in names[1:]} & set(table.column(0)):
        return None  # such as the distances between towns
    rows = []
    for column, name in enumerate(names[1:], 1):
        cells = (name, *(row.cells[column] for row in table.rows))
        rows.append(TableRow(cells, Span(name.span.start, max(cell.span.end for cell in cells))))
    corner = "" if _PROPERTY.fullmatch(table.headers[0]) else table.headers[0]  # "Feature" does not name the things
    headers = (corner, *(clean_label(row.cells[0].text) for row in table.rows))
    return replace(table, headers=headers, rows=tuple(rows), layout="transposed" if differ else "matrix")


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
        span = Span(lines[0].span.start, lines[-1].span.end)
        title = lines[0].group
        blank = TableCell("", Span(span.end, span.end))
        cells = tuple(values.get(name, blank) for name in names)
        if has_titles:
            rows.append(TableRow((title or blank, *cells), Span(title.span.start if title else span.start, span.end)))
        else:
            rows.append(TableRow(cells, span, title))
    return replace(table, headers=("", *names) if has_titles else names, rows=tuple(rows), layout="transposed")


def _kind(text: str) -> str | None:
    """The unit of a figure, "words" for other text, or None for a blank."""
    if (unit := figure_unit(text)) is not None:
        return unit
    return "words" if text.strip("-–— ") else None

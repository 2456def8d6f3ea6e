"""Reads a laid-out grid as tables: finds its caption, headers, groups and notes."""

import re
from collections.abc import Iterator
from dataclasses import replace

from searchos_nb.pages.document import Cell, Span, Table, TableRow
from searchos_nb.pages.grids import Line, Slot
from searchos_nb.pages.labels import count_words
from searchos_nb.pages.writer import Writer

MAX_HEADER_ROWS = 4
MAX_GROUP_WORDS = 14  # a longer full-width row is a note

_FIGURE = re.compile(r"[^\w]{0,3}\d[\d\W]*")
_YEAR = re.compile(r"(1[5-9]|20)\d\d([-–/]\d{2,4})?")


def is_figure(text: str) -> bool:
    return bool(_FIGURE.fullmatch(text))


def is_year(text: str) -> bool:
    return bool(_YEAR.fullmatch(text))


def is_quantity(text: str) -> bool:
    """A figure that would be odd in a header, as a year would not."""
    return is_figure(text) and not is_year(text)


def count_header_rows(lines: list[Line], guess: bool = True) -> int:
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
        if not is_header:
            break
        count += 1
    return count or int(guess and _opens_with_names(lines))


def _opens_with_names(lines: list[Line]) -> bool:
    """Whether an unmarked first row has plain words above figures or links."""
    first, body = lines[0], [line for line in lines[1:30] if not line.banner]
    if len(body) < 2 or any(is_quantity(slot.text) or count_words(slot.text) > 8 for slot in first.slots):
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


def _has_link(line: Line) -> bool:
    return any(slot.cell.links for slot in line.slots)


def add_tables(writer: Writer, lines: list[Line], caption: str, guess: bool = True) -> None:
    start = lines[0].own[0].cell.span.start
    top = next((number for number, line in enumerate(lines) if not line.banner), len(lines))
    count = count_header_rows(lines[top:], guess) if top < len(lines) else 0
    if count:
        titles = [line.own[0].cell for line in lines[:top]]
        caption = " ".join(" ".join([caption, *(title.text for title in titles)]).split())
        # A banner above a header that comes again further down names the first group.
        repeated = top and any(_texts(line) == _texts(lines[top]) for line in lines[top + count :])
        head, body = lines[top : top + count], lines[top - 1 : top] * bool(repeated) + lines[top + count :]
    else:
        head, body = [], lines

    for headers, rows in _sections(writer, head, body):
        if rows:
            end = max(row.span.end for row in rows)
            writer.tables.append(_unfold(Table(headers, tuple(rows), Span(start, end), caption, writer.headings)))
            start = end + 1


def _sections(writer: Writer, head: list[Line], body: list[Line]) -> Iterator[tuple[tuple[str, ...], list[TableRow]]]:
    """The rows under each header, since a table may start again with other columns."""
    headers = _join_headers(head, len(body[0].slots))
    repeats = {_texts(line) for line in head}
    rows: list[TableRow] = []
    group: Cell | None = None
    for number, line in enumerate(body, 1):
        if banner := line.banner:
            if number < len(body) and count_words(banner.text) <= MAX_GROUP_WORDS:
                group = banner.cell
            else:
                writer.add_paragraph(banner.cell)
        elif _texts(line) in repeats:
            continue
        elif number < len(body) and _is_new_header(line, body[number]):
            yield headers, rows
            headers, rows, repeats = _join_headers([line], len(headers)), [], {_texts(line)}
        else:
            span = Span(line.own[0].cell.span.start, line.own[-1].cell.span.end)
            rows.append(TableRow(tuple(slot.cell for slot in line.slots), span, group))
    yield headers, rows


def _is_new_header(line: Line, below: Line) -> bool:
    return (
        all(slot.box.is_header and not is_figure(slot.text) for slot in line.slots)
        and len(line.filled) == len(line.slots) > 1
        and not all(slot.box.is_header for slot in below.slots)
    )


def _texts(line: Line) -> tuple[str, ...]:
    return tuple(slot.text for slot in line.slots)


def _join_headers(head: list[Line], width: int) -> tuple[str, ...]:
    def join(stack: list[Slot]) -> str:
        return " > ".join(dict.fromkeys(" ".join(slot.text.split()) for slot in stack if slot.text))

    return tuple(join([line.slots[column] for line in head]) for column in range(width))


def _unfold(table: Table) -> Table:
    """Drop spacer columns, and stack the halves of a list that is set side by side."""
    used = [n for n, header in enumerate(table.headers) if header or any(row.cells[n].text for row in table.rows)]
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

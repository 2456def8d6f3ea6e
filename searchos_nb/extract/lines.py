"""A page as numbered lines: the units that a judge is shown, quotes from, and asks for."""

import re
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from searchos_nb.pages import Document, Field, Link, Span, Table, TableRow

MAX_LINE_LENGTH = 600  # characters; a longer block goes on in the next line
_BREAKS = [re.compile(pattern) for pattern in (r"\n", r"(?<=[.;!?])\s|(?<=[。；])", r"\s")]  # the best first


@dataclass(frozen=True, slots=True)
class Line:
    """One numbered piece of a page: a heading, a table's header or row, a labelled field, or some text."""

    span: Span
    kind: Literal["heading", "header", "row", "field", "text"] = "text"
    table: Table | None = None
    row: TableRow | None = None
    field: Field | None = None
    above: tuple[int, ...] = ()  # the lines that give it its meaning: its heading, its table's header and caption
    rest: tuple[Span, ...] = ()  # of a card, what none of its cells holds

    @property
    def pieces(self) -> list[Span]:
        """Where its text stands. A merged cell stands in an earlier row."""
        return [*(cell.span for cell in self.row.cells), *self.rest] if self.row else [self.span]


class Lines:
    """All of a page's text, in order. The same page always gives the same numbers."""

    def __init__(self, page: Document) -> None:
        self.page = page
        self.all = _with_context(list(_cut(page)))
        self._starts = [line.span.start for line in self.all]
        self._links = sorted((link for link in page.links if link.span.end > link.span.start), key=_start)

    def number_at(self, offset: int) -> int:
        return max(0, bisect_right(self._starts, offset) - 1)

    def links_in(self, span: Span) -> list[Link]:
        links = self._links
        return links[bisect_left(links, span.start, key=_start) : bisect_left(links, span.end, key=_start)]

    def text(self, line: Line) -> str:
        if line.kind == "header" and line.table:
            return " | ".join((line.table.caption, *line.table.headers))
        parents = line.field.parents if line.field else ()
        return " > ".join((*parents, " | ".join(self.page.text[start:end] for start, end in line.pieces)))


def _start(link: Link) -> int:
    return link.span.start


def _cut(page: Document) -> Iterator[Line]:
    """Cut a page into lines.

    Tables' rows and labelled fields stay whole. All else is cut where the text's own lines end.
    """
    blocks: list[Line] = []
    for table in (table for table in page.tables if table.rows and table.layout in ("grid", "cards")):
        _place(blocks, Line(Span(table.span.start, table.rows[0].span.start), "header", table))
        for row in table.rows:
            _place(
                blocks,
                Line(
                    row.span,
                    "row",
                    table,
                    row,
                    rest=_uncovered(page, row, table.headers) if table.layout == "cards" else (),
                ),
            )
    for field in sorted((field for field in page.fields if field.is_labelled), key=lambda field: field.span.length):
        _place(blocks, Line(field.span, "field", field=field))
    for passage in page.passages:
        _place(blocks, Line(passage.span, "heading" if passage.kind == "heading" else "text"))
    at = 0
    for block in (*blocks, Line(Span(len(page.text), len(page.text)))):
        for between in re.finditer(r"\S.*", page.text[at : block.span.start]):
            yield from _split(page.text, Line(Span(at + between.start(), at + between.end())))
        yield from [block] if block.kind == "header" else _split(page.text, block)
        at = block.span.end


def _uncovered(page: Document, row: TableRow, headers: tuple[str, ...]) -> tuple[Span, ...]:
    cells = sorted(cell.span for cell in row.cells if cell.text and row.span.has(cell.span.start))
    gaps = zip(
        [row.span.start, *(cell.end for cell in cells)], [*(cell.start for cell in cells), row.span.end], strict=True
    )
    labels = {label.strip(" :：") for label in ("", *headers)}
    return tuple(
        Span(start, end)
        for start, end in gaps
        if re.search(r"\w", text := page.text[start:end]) and text.strip(" :：\n") not in labels
    )


def _place(blocks: list[Line], line: Line) -> None:
    """Add a block in order, unless it overlaps one that is there."""
    at = bisect_left(blocks, line.span, key=lambda other: other.span)
    if not any(o.span.overlaps(line.span) for o in blocks[max(0, at - 1) : at + 1]):
        insort(blocks, line, key=lambda other: other.span)


def _split(text: str, line: Line) -> Iterator[Line]:
    start, end = line.span
    if end - start <= (2 * MAX_LINE_LENGTH if line.row else MAX_LINE_LENGTH):
        yield from [line] if text[start:end].strip() else []
        return
    while start < end:
        stop = min(end, start + MAX_LINE_LENGTH)
        for pattern in _BREAKS if stop < end else ():
            if found := list(pattern.finditer(text, start + MAX_LINE_LENGTH // 3, stop)):
                stop = found[-1].end()
                break
        yield Line(Span(start, stop), table=line.table, field=line.field if start == line.span.start else None)
        start = stop


def _with_context(lines: list[Line]) -> list[Line]:
    starts = {line.span.start: number for number, line in enumerate(lines)}
    heading: tuple[int, ...] = ()
    header: tuple[int, ...] = ()
    placed = []
    for number, line in enumerate(lines):
        if line.kind == "heading":
            heading = (number,)
        elif line.kind == "header":
            # The short lines just above a table often give its title, period and scale.
            near = (n for n in (number - 2, number - 1) if n >= 0 and not lines[n].table)
            remarks = [n for n in near if line.span.start - lines[n].span.start <= MAX_LINE_LENGTH // 2]
            # A statement may be broken into several tables, of which only the first has the header.
            continues = (
                line.table
                and not any(line.table.headers)
                and any(other.table for other in lines[max(0, number - 4) : number])
            )
            line = replace(line, above=header if continues else (*heading, *remarks))
            header = header if continues else (*line.above, number)
        elif line.table:
            group = starts.get(line.row.group.span.start) if line.row and line.row.group else None
            line = replace(line, above=header if group is None else (*header, group))
        else:
            line = replace(line, above=heading)
        placed.append(line)
    return placed

"""Writes a document's text. Every span is made here, as its text is written, so that the two always agree."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import chain

import numpy as np

from searchos_nb.pages.document import CELL_BREAK, Field, Link, PageBox, Passage, SheetRows, Span, Table, TableCell
from searchos_nb.pages.labels import labelled_values
from searchos_nb.pages.nodes import Block

_ROWS_AT_ONCE = 2000  # more, in one call, would hold up other threads


class TextWriter:
    """Builds a document's text piece by piece, and collects its passages, fields, tables and links."""

    def __init__(self) -> None:
        self.size = 0
        self.headings: tuple[str, ...] = ()
        self.links: list[Link] = []
        self.passages: list[Passage] = []
        self.fields: list[Field] = []
        self.tables: list[Table] = []
        self.placements: list[tuple[Span, PageBox]] = []
        self.ocr_spans: list[Span] = []
        self._parts: list[str] = []
        self._starts: list[int] = []  # of the parts
        self._sheets: list[SheetRows] = []
        self._separator = ""

    def finish(self) -> str:
        """Join the pieces into the document's text."""
        text = "".join(self._parts)
        for rows in self._sheets:
            rows.share(text)
        return text

    def begin(self, separator: str | None = None) -> int:
        """Write the separator that is due, or the given one, and return where the next text will start."""
        self._append(self._separator if separator is None else separator)
        self._separator = ""
        return self.size

    def end_line(self) -> None:
        """Make the next text start on a new line."""
        self._separator = "\n"

    def write(self, block: Block) -> TableCell:
        """Write a block on a line, and return its text with its span and links."""
        start = block.start = self.begin()
        self._append(block.text)
        self.end_line()
        for span, box, is_ocr in block.placements:
            self._place(span.shifted(start), box, is_ocr)
        if not block.links:
            return TableCell(block.text, Span(start, self.size))
        links = tuple(Link(link.text, link.url, link.span.shifted(start)) for link in block.links)
        self.links += links
        return TableCell(block.text, Span(start, self.size), links)

    def write_rows(self, rows: Sequence[Sequence[str]]) -> SheetRows:
        """Write rows of equal length, each on a line."""
        start = self.begin()
        text = ""
        sizes = array("i")
        for at in range(0, len(rows), _ROWS_AT_ONCE):
            batch = rows[at : at + _ROWS_AT_ONCE]
            separator = "\n" if at else ""
            text += separator + "\n".join(map(CELL_BREAK.join, batch))  # in place: a list of lines is a copy
            sizes.extend(map(len, chain.from_iterable(batch)))
        self._append(text)
        self.end_line()
        self._sheets.append(SheetRows(text, start, np.array(sizes, np.int32).reshape(len(rows), -1)))
        return self._sheets[-1]

    def _append(self, text: str) -> None:
        self._parts.append(text)
        self._starts.append(self.size)
        self.size += len(text)

    def _place(self, span: Span, box: PageBox, is_ocr: bool) -> None:
        """Record where a span stands on a PDF's page, and whether OCR read it."""
        if is_ocr:
            goes_on = bool(self.ocr_spans) and self.ocr_spans[-1].end == self.placements[-1][0].end
            self.ocr_spans.append(Span(self.ocr_spans.pop().start, span.end) if goes_on else span)
        self.placements.append((span, box))

    def cut(self, start: int, end: int) -> TableCell:
        """A stretch of what has been written, with the links in it."""
        parts = slice(bisect_right(self._starts, start) - 1, bisect_left(self._starts, end))
        skipped = self._starts[parts.start]
        text = "".join(self._parts[parts])[start - skipped : end - skipped]
        first, last = (bisect_left(self.links, at, key=lambda link: link.span.start) for at in (start, end))
        return TableCell(text, Span(start, end), tuple(link for link in self.links[first:last] if link.span.end <= end))

    def add_field(self, label: str, start: int, value: TableCell, parents: tuple[str, ...]) -> None:
        """Add a field whose label begins at `start`, unless its label or its value is empty."""
        if label and value.text:
            span = Span(min(start, value.span.start), value.span.end)
            self.fields.append(Field(label, value, span, parents, self.headings))

    def add_inline_fields(self, block: Block, offset: int, parents: tuple[str, ...]) -> None:
        """Add the "Label: value" pairs of a block that was written at `offset`."""
        for label, start, value in labelled_values(block):
            self.add_field(label, offset + start, self.cut(*value.shifted(offset)), parents)

    def add_paragraph(self, cell: TableCell) -> None:
        """Make text that has been written a passage too."""
        self.passages.append(Passage(cell.text, cell.span, "paragraph", self.headings, cell.links))

"""Writes a document's text. Every span is cut here, so that it cannot drift from the text."""

import io
from bisect import bisect_left

from searchos_nb.pages.document import Cell, Field, Link, Passage, Span, Table
from searchos_nb.pages.nodes import Block


class Writer:
    def __init__(self) -> None:
        self.size = 0
        self.headings: tuple[str, ...] = ()
        self.links: list[Link] = []
        self.passages: list[Passage] = []
        self.fields: list[Field] = []
        self.tables: list[Table] = []
        self._text = io.StringIO(newline="")
        self._separator = ""

    @property
    def text(self) -> str:
        return self._text.getvalue()

    def begin(self, separator: str | None = None) -> int:
        """Write the separator that is due, or the given one, and return where the next text will start."""
        self.size += self._text.write(self._separator if separator is None else separator)
        self._separator = ""
        return self.size

    def end_line(self) -> None:
        self._separator = "\n"

    def write(self, block: Block) -> Cell:
        start = self.begin()
        self.size += self._text.write(block.text)
        self.end_line()
        if not block.links:
            return Cell(block.text, Span(start, self.size))
        links = tuple(Link(a.text, a.url, Span(start + a.span.start, start + a.span.end)) for a in block.links)
        self.links += links
        return Cell(block.text, Span(start, self.size), links)

    def cut(self, start: int, end: int) -> Cell:
        self._text.seek(start)
        text = self._text.read(end - start)
        self._text.seek(self.size)
        first, last = (bisect_left(self.links, at, key=lambda link: link.span.start) for at in (start, end))
        return Cell(text, Span(start, end), tuple(link for link in self.links[first:last] if link.span.end <= end))

    def add_field(self, label: str, start: int, value: Cell, parents: tuple[str, ...]) -> None:
        if label and value.text:
            span = Span(min(start, value.span.start), value.span.end)
            self.fields.append(Field(label, value, span, parents, self.headings))

    def add_paragraph(self, cell: Cell) -> None:
        self.passages.append(Passage(cell.text, cell.span, "paragraph", self.headings, cell.links))

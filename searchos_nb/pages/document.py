"""The Document that every format is read into, and its parts. Each part knows its place in `Document.text`."""

import hashlib
import operator
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, overload

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from searchos_nb.text.foreign import count_comma_signs

CELL_BREAK = " | "  # between the cells of a row, in a document's text
_HASHED_AT_ONCE = 1_000_000  # characters, so that a long text is not copied whole


class Span(NamedTuple):
    """A range of characters in a text, from `start` up to but not including `end`."""

    start: int
    end: int

    @property
    def length(self) -> int:
        """The number of characters in this span."""
        return self.end - self.start

    def shifted(self, by: int) -> "Span":
        """The same range, so many characters further on."""
        return Span(self.start + by, self.end + by)

    def has(self, offset: int) -> bool:
        """Whether the character at an offset is in this span."""
        return self.start <= offset < self.end

    def contains(self, other: "Span") -> bool:
        """Whether all of another span lies within this one."""
        return self.start <= other.start and other.end <= self.end

    def overlaps(self, other: "Span") -> bool:
        """Whether the two have a character in common."""
        return self.start < other.end and other.start < self.end


class PageBox(NamedTuple):
    """A rectangle on a page of a PDF, in points from the top left corner of the page as it is shown."""

    page: int  # counted from 1
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True, slots=True)
class Link:
    """A hyperlink: its words, its target, and where the words stand in the text."""

    text: str
    url: str
    span: Span


# A sheet may have a million cells. None can be part of a cycle, so the garbage collector is told to skip them.
class TableCell(Struct, frozen=True, gc=False):
    """A table's cell or a field's value. Its lines and list items are parted by newlines."""

    text: str
    span: Span
    links: tuple[Link, ...] = ()


class TableRow(Struct, frozen=True, gc=False):
    """One row of a table's body, with its place in the document's text."""

    cells: tuple[TableCell, ...]  # one per header; a merged cell stands in each place that it covers
    span: Span
    group: TableCell | None = None  # the full-width row that this one stands under


class SheetRows(Sequence[TableRow]):
    """A sheet's rows, kept as their text and made on demand. As objects, a million cells would take 300 MB."""

    def __init__(self, text: str, offset: int, sizes: NDArray[np.int32]) -> None:
        """`text` has a line for each row, and starts at `offset` in the document. `sizes` has each cell's length."""
        breaks = np.array([len(CELL_BREAK)] * (sizes.shape[1] - 1) + [len("\n")], np.int32)
        self._text, self._offset = text, offset
        self._ends = (sizes + breaks).cumsum(dtype=np.int32).reshape(sizes.shape) - breaks
        self._starts = self._ends - sizes
        self._latest: TableRow | None = None  # `holding` is asked about the same row once for each of its cells

    def share(self, document_text: str) -> None:
        """Read from the document's text from now on, so that the rows' own copy is freed."""
        self._starts += self._offset
        self._ends += self._offset
        self._text = document_text
        self._offset = 0

    def __len__(self) -> int:
        return len(self._starts)

    @overload
    def __getitem__(self, index: int) -> TableRow: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[TableRow, ...]: ...
    def __getitem__(self, index: int | slice) -> TableRow | tuple[TableRow, ...]:
        if isinstance(index, slice):
            return tuple(self[number] for number in range(len(self))[index])
        text, at = self._text, self._offset
        places = zip(self._starts[index].tolist(), self._ends[index].tolist(), strict=True)
        cells = tuple([TableCell(text[start:end], Span(at + start, at + end)) for start, end in places])
        return TableRow(cells, Span(cells[0].span.start, cells[-1].span.end))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(operator.eq, self, other))

    def __hash__(self) -> int:
        return hash(tuple(self))

    def holding(self, at: int) -> TableRow | None:
        """The row that holds a position in the document, found without making the others."""
        if (row := self._latest) and row.span.has(at):
            return row
        at -= self._offset
        number = bisect_right(self._starts[:, 0], at) - 1
        self._latest = self[number] if number >= 0 and at < self._ends[number, -1] else None
        return self._latest

    def column(self, place: int, every: int) -> list[str]:
        """The text of every so many rows' cells in one column, found without making the rows."""
        places = zip(self._starts[::every, place].tolist(), self._ends[::every, place].tolist(), strict=True)
        return [self._text[start:end] for start, end in places]


@dataclass(frozen=True, slots=True)
class Table:
    """A table found in a document, with its headers, its rows, and the caption and headings above it."""

    headers: tuple[str, ...]  # stacked headers are joined by " > "; "" where there is none
    rows: Sequence[TableRow]
    span: Span
    caption: str = ""
    headings: tuple[str, ...] = ()
    # A "grid" is written in the text row by row. The others are a second view of text that other parts hold too:
    # "cards" of repeated blocks, whose passages stay, "transposed" of a grid that has a column for each thing, and
    # "records" of like fields or items, which stay too.
    # A "matrix" is transposed too, from a grid that does not show which way it runs.
    layout: Literal["grid", "cards", "transposed", "records", "matrix"] = "grid"

    def column(self, place: int, every: int = 1) -> list[str]:
        """The text of each row's cell at that place. With `every`, only of every so many rows."""
        if isinstance(self.rows, SheetRows):
            return self.rows.column(place, every)
        return [row.cells[place].text for row in self.rows[::every]]


@dataclass(frozen=True, slots=True)
class Field:
    """A label and its value, such as "Population: 8,400" or a row of an infobox."""

    label: str
    value: TableCell
    span: Span  # the label and the value
    parents: tuple[str, ...] = ()  # the labels that it stands under, outermost first
    headings: tuple[str, ...] = ()

    @property
    def is_labelled(self) -> bool:
        """Whether the page shows the label. If not, it comes from the value's markup or its place."""
        return self.span != self.value.span


@dataclass(frozen=True, slots=True)
class Passage:
    """A block of a document's text, such as a heading, a paragraph or a list item."""

    text: str
    span: Span
    kind: Literal["title", "heading", "paragraph", "item", "code"] = "paragraph"
    headings: tuple[str, ...] = ()  # outermost first; a heading's path ends with itself
    links: tuple[Link, ...] = ()


@dataclass(frozen=True)
class Document:
    """A parsed page or file: its whole text, and the tables, fields, passages and links within that text."""

    url: str
    title: str
    text: str
    tables: tuple[Table, ...] = ()
    fields: tuple[Field, ...] = ()
    passages: tuple[Passage, ...] = ()
    links: tuple[Link, ...] = ()  # those of menus too, with empty spans
    language: str | None = None
    published: str | None = None  # ISO 8601
    next_url: str | None = None  # where a paginated list goes on
    page_starts: tuple[int, ...] = ()  # where each page of a PDF begins in `text`
    decimal: Literal[".", ","] | None = None  # the decimal mark, where a data file shows it
    decimal_in_doubt: bool = False  # for `Convention`: the file leaves open what 1.234 and 1,234 mean
    shortfalls: tuple[str, ...] = ()  # sentences on what could not be read, or is not all there
    data_start: int | None = None  # where "Page data" begins in `text`: what a web page states but does not show
    frames: tuple[str, ...] = ()  # the addresses of same-site frames whose content is not in `text`
    margins: tuple[Span, ...] = ()  # the site's header, footer and sidebars, around a web page's own content
    ocr_spans: tuple[Span, ...] = ()
    placements: tuple[tuple[Span, PageBox], ...] = field(default=(), repr=False)  # a PDF's lines and cells, in order

    def is_page_data(self, at: int) -> bool:
        """Whether a position lies in what a web page states but does not show."""
        return self.data_start is not None and at >= self.data_start

    @cached_property
    def digest(self) -> str:
        """A hash of the text. It is part of a stored page's id."""
        digest = hashlib.sha256()
        for at in range(0, len(self.text), _HASHED_AT_ONCE):
            digest.update(self.text[at : at + _HASHED_AT_ONCE].encode(errors="replace"))
        return digest.hexdigest()[:16]

    @cached_property
    def signs_of_decimal_comma(self) -> int:
        """How much suggests a decimal comma, in a document that states neither its language nor its decimal mark."""
        if self.language or self.decimal:
            return 0
        prose = " ".join(passage.text[:500] for passage in self.passages[:50])
        return count_comma_signs(self.text, prose, [header for table in self.tables[:10] for header in table.headers])

    def text_at(self, span: Span) -> str:
        """The words at a place in the text."""
        return self.text[span.start : span.end]

    def page_number(self, offset: int) -> int | None:
        """The page or slide that an offset is on, counted from 1, or None if the document has no pages."""
        return bisect_right(self.page_starts, offset) if self.page_starts else None

    def is_ocr(self, offset: int) -> bool:
        """Whether the text at this offset was recognised in a picture, and so may be misread."""
        return any(span.has(offset) for span in self.ocr_spans)

    def page_box(self, span: tuple[int, int]) -> PageBox | None:
        """The box around the lines or cells of a PDF that the span touches, on the first page that it touches."""
        first = bisect_right(self.placements, span[0], key=lambda placed: placed[0].end)
        last = bisect_left(self.placements, span[1], key=lambda placed: placed[0].start)
        if not (boxes := [box for _, box in self.placements[first:last]]):
            return None
        _, lefts, tops, rights, bottoms = zip(*(box for box in boxes if box.page == boxes[0].page), strict=True)
        return PageBox(boxes[0].page, min(lefts), min(tops), max(rights), max(bottoms))

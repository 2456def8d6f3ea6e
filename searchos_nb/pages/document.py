"""The one model that every format is read into. Each part knows its place in `Document.text`."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal, NamedTuple


class Span(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Link:
    text: str
    url: str
    span: Span


@dataclass(frozen=True, slots=True)
class Cell:
    """A table's cell or a field's value. Its lines and list items are parted by newlines."""

    text: str
    span: Span
    links: tuple[Link, ...] = ()


@dataclass(frozen=True, slots=True)
class TableRow:
    cells: tuple[Cell, ...]  # one per header; a merged cell stands in each place that it covers
    span: Span
    group: Cell | None = None  # the full-width row that this one stands under


@dataclass(frozen=True, slots=True)
class Table:
    headers: tuple[str, ...]  # stacked headers are joined by " > "; "" where there is none
    rows: tuple[TableRow, ...]
    span: Span
    caption: str = ""
    headings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Field:
    label: str
    value: Cell
    span: Span  # the label and the value
    parents: tuple[str, ...] = ()  # the labels that it stands under, outermost first
    headings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    span: Span
    kind: Literal["title", "heading", "paragraph", "item", "code"] = "paragraph"
    headings: tuple[str, ...] = ()  # outermost first; a heading's path ends with itself
    links: tuple[Link, ...] = ()


@dataclass(frozen=True, slots=True)
class Document:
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

    def page_number(self, offset: int) -> int | None:
        return bisect_right(self.page_starts, offset) if self.page_starts else None

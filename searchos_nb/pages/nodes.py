"""The tree of nodes that each format's reader builds, and `compose` turns into a Document."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from searchos_nb.pages.document import Link, PageBox, Span

Kind: TypeAlias = Literal["heading", "paragraph", "item", "code"]

_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ud800-\udfff]"
)


class Placement(NamedTuple):
    """Where a line of a block stands on a PDF's page."""

    span: Span
    box: PageBox
    is_ocr: bool


@dataclass(slots=True)
class Block:
    """A paragraph, heading or list item. Its text is never empty, and its spans count from its own start."""

    text: str
    kind: Kind = "paragraph"
    level: int = 0  # of a heading
    links: Sequence[Link] = ()
    bold: Sequence[Span] = ()
    label_end: int = 0  # where the opening words end, if the markup calls them a label
    placements: Sequence[Placement] = ()
    start: int | None = None  # its offset in the document's text, once it is written

    @property
    def is_bold(self) -> bool:
        return bool(self.bold) and self.bold[0] == (0, len(self.text))


@dataclass(slots=True)
class Group:
    """Nodes that share a container, such as a <div>. A label just before it has all of them as its value."""

    nodes: list["Node"]


@dataclass(slots=True)
class Definition:
    """A term with its definition, or a key with its value."""

    label: Block
    nodes: list["Node"]
    is_data: bool = False  # from JSON or XML, where a value is not searched for further labels
    path: tuple[str, ...] = ()  # the keys above a data entry that is written on one line with them
    subject: str = ""  # the outermost key, which the heading above the entry gives


@dataclass(slots=True)
class Box:
    """A table's cell as the source gives it."""

    nodes: list["Node"]
    is_header: bool = False
    rows: int = 1
    columns: int = 1
    is_indented: bool = False


@dataclass(slots=True)
class Grid:
    """A table's rows of cells as the source gives them, before merged cells are laid out."""

    rows: list[list[Box]]
    caption: str = ""
    role: Literal["unknown", "data", "infobox"] = "unknown"
    header_rows: int | None = None  # where the reader knows how many rows at the top are the header


@dataclass(slots=True)
class SheetGrid:
    """A sheet's table. It is kept as plain strings, since a million cells as Boxes would take too much memory."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""


@dataclass(slots=True)
class PageBreak:
    """The start of a PDF's page."""


Node: TypeAlias = Block | Group | Definition | Grid | SheetGrid | PageBreak


@dataclass(slots=True)
class Tree:
    """A file's content as a reader hands it to `compose`: its nodes, and facts such as its title and language."""

    nodes: list[Node]
    title: str = ""
    menu_links: list[Link] = field(default_factory=list)
    language: str | None = None
    decimal: Literal[".", ","] | None = None
    decimal_in_doubt: bool = False
    shortfalls: list[str] = field(default_factory=list)


def has_content(rows: list[list[Box]]) -> bool:
    """Whether any cell of a grid's rows holds something."""
    return any(box.nodes for row in rows for box in row)


def row_width(row: list[Box]) -> int:
    """The number of columns that a row's own cells cover."""
    return sum(box.columns for box in row)


def visible(text: str) -> str:
    """The text without invisible characters, and with accents joined to their letters (Unicode NFC)."""
    if text.isascii() and text.isprintable():
        return text
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))  # so that "ü" is one letter, however it was saved


def one_line(text: str) -> str:
    """The visible text, with each run of spaces and line breaks as one space."""
    return " ".join(visible(text).split())


def tidy(text: str) -> str:
    """The visible text without extra spaces and blank lines. Other line breaks stay."""
    if text.isascii() and text.isprintable() and "  " not in text:
        return text.strip()  # the common case, which a large sheet meets a million times
    return "\n".join(filter(None, map(one_line, text.splitlines())))


def blocks(text: str, kind: Kind = "paragraph", level: int = 0) -> list[Node]:
    """The text as one tidy block, or as none if it is blank."""
    text = tidy(text)
    return [Block(text, kind, level)] if text else []

"""The tree that each format's reader builds, and the gathering of its text. `compose` turns it into a Document."""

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
    """A run of text that is never empty. Its spans count from its own start."""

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
    """Nodes that share a container, which shows how far a label's value reaches."""

    nodes: list["Node"]


@dataclass(slots=True)
class Definition:
    """A term or a key, with what belongs to it."""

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
    """A sheet's table: its header is known, and each cell is tidy text with no links, in a place of its own."""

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


_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_EXPONENT = re.compile(r"[-+−–]?\d+|\d?[-+−]")
_NOTE_MARK = re.compile(r"\[.*\]|\(?\w{1,2}\)|[*†‡§¶#]+|[a-df-hA-H]|(\d+|[a-z])(, ?(\d+|[a-z]))+|note \d+")
_WHOLE_PRICE = re.compile(r"[$€£¥₹] ?\d{1,3}([,.]?\d{3})*$")
_CURRENCY = re.compile(r" ?[$€£¥₹]")
# What an exponent can follow: a short number, a symbol, a unit of length, a bracket, or nothing, as in ¹⁴C.
_BASE = re.compile(
    r"(^|[ )米里尺]|(?<![\d.,])\d\d?|(?<![^\W\d])[A-Za-zµμ]{1,3}|met(re|er)s?|miles?|feet|foot|inch|yards?)$"
)


def superscript(before: str, text: str, following: str = "") -> str:
    """Raised text as it should stand: an exponent or an ordinal's ending is kept, and a footnote's mark is not."""
    if following.startswith(("⁄", "/")) and text.isdigit() and not before[-1:].isalpha():
        return f" {text}"  # the top of a fraction must not join the whole number
    if len(text) == 2 and text.isdecimal() and is_whole_price(before, following):
        return cents(before, text)
    if _EXPONENT.fullmatch(text):
        has_base = _BASE.search(before[-12:]) and (before[-1:].strip() or following[:1].isalpha())
        return text.translate(_RAISED) if has_base else ""
    if _NOTE_MARK.fullmatch(text):
        return ""
    return f"^{text}" if before[-1:].isdigit() and text[:1].isdigit() else text


def is_whole_price(before: str, following: str) -> bool:
    """Whether two digits that are set apart between these texts are a price's cents."""
    before = before[-20:].rstrip()
    if before.endswith((".", ",")):  # after a longer text, that is a sentence's end and a footnote's mark
        return bool(re.search(r"(^|[$€£¥₹] ?)\d[\d.,]*[.,]$", before))
    return bool(
        _WHOLE_PRICE.search(before)
        or (re.search(r"(?<![\d.,])\d+([.,]\d{3})*$", before) and _CURRENCY.match(following))
    )


def cents(before: str, digits: str) -> str:
    """The digits with the decimal mark that the figure before them lacks."""
    before = before.rstrip()
    if before.endswith((".", ",")):
        return digits
    return f",{digits}" if re.search(r"\.\d{3}$", before) else f".{digits}"


class BlockBuilder:
    """The block that is being read. Its reader sets the fields that describe the markup around the text."""

    def __init__(self) -> None:
        self.url: str | None = None
        self.bold = False
        self.taken = 0  # the size of the blocks before this one
        self._reset()

    def _reset(self) -> None:
        self.size = 0
        self.label_end = 0
        self.gap = ""
        self._pieces: list[str] = []
        self._links: list[tuple[int, int, str]] = []
        self._bold: list[Span] = []

    def add(self, text: str) -> None:
        if text.isspace():  # as most text between tags is
            self.gap = self.gap or " "
            return
        if not text.isascii():
            text = visible(text)
        if text[:1].isspace():
            self.gap = self.gap or " "
        if words := text.split():
            self.add_exact(" ".join(words))
            self.gap = " " if text[-1].isspace() else ""

    def add_exact(self, text: str) -> None:
        before = self.size
        if before and self.gap:
            self._pieces.append(self.gap)
            self.size += len(self.gap)
        start, self.gap = self.size, ""
        self._pieces.append(text)
        self.size += len(text)
        if self.url:
            goes_on = bool(self._links) and self._links[-1][1] == before and self._links[-1][2] is self.url
            self._links.append((self._links.pop()[0] if goes_on else start, self.size, self.url))
        if self.bold:
            goes_on = bool(self._bold) and self._bold[-1].end == before
            self._bold.append(Span(self._bold.pop().start if goes_on else start, self.size))

    @property
    def ending(self) -> str:
        return "".join(self._pieces[-3:])

    def add_superscript(self, text: str, following: str) -> None:
        if len(text) == 2 and text.isdecimal() and is_whole_price(self.ending, following):
            self.gap = ""
        self.add(superscript(self.ending + self.gap, text, following))

    def take(self, kind: Kind, level: int) -> Block | None:
        text = "".join(self._pieces)
        if kind == "code":
            text = text.rstrip()
        links = [
            Link(words, url, Span(start, start + len(words)))
            for start, end, url in self._links
            if (words := text[start:end].rstrip())
        ]
        block = Block(text, kind, level, links, self._bold, self.label_end) if text else None
        self.taken += self.size
        self._reset()
        return block

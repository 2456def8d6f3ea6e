"""Builds a block from pieces of marked-up text, and decides what becomes of a superscript in it."""

import re

from searchos_nb.pages.document import Link, Span
from searchos_nb.pages.nodes import Block, Kind, visible
from searchos_nb.text.patterns import CURRENCY_SIGN

_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_EXPONENT = re.compile(r"[-+−–]?\d+|\d?[-+−]")
_NOTE_MARK = re.compile(r"\[.*\]|\(?\w{1,2}\)|[*†‡§¶#]+|[a-df-hA-H]|(\d+|[a-z])(, ?(\d+|[a-z]))+|note \d+")
_WHOLE_PRICE = re.compile(rf"{CURRENCY_SIGN} ?\d{{1,3}}([,.]?\d{{3}})*$")
_THREE_DIGITS = re.compile(r"\d{3}(?!\d)")
_CURRENCY = re.compile(rf" ?{CURRENCY_SIGN}")
# What an exponent can follow: a short number, a symbol, a unit of length, a bracket, or nothing, as in ¹⁴C.
_BASE = re.compile(
    r"(^|[ )米里尺]|(?<![\d.,])\d\d?|(?<![^\W\d])[A-Za-zµμ]{1,3}|met(re|er)s?|miles?|feet|foot|inch|yards?)$"
)


class BlockBuilder:
    """Gathers the text of one block at a time, with its links and bold runs.

    Its reader sets `url` and `bold` while it is inside such markup, and `gap` to the space, tab or line break that is
    due before the next text. A tab is written as a space, and as an em space where "25 150" would be one number.
    """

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
        """Add text, with each run of white space as one space."""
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
        """Add text as it is, after any gap that is due."""
        before = self.size
        if self.gap == "\t":
            self.gap = "\N{EM SPACE}" if self.ending[-1:].isdecimal() and _THREE_DIGITS.match(text) else " "
        if before and self.gap:
            self._pieces.append(self.gap)
            self.size += len(self.gap)
        start = self.size
        self.gap = ""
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
        """The last few pieces of the text so far."""
        return "".join(self._pieces[-3:])

    def add_superscript(self, text: str, following: str) -> None:
        """Add raised text as an exponent or as cents, or leave it out if it is a footnote's mark."""
        if are_cents(self.ending, text, following):
            self.gap = ""
        self.add(superscript(self.ending + self.gap, text, following))

    def take(self, kind: Kind, level: int) -> Block | None:
        """Finish the block and start the next. Gives None if it has no text."""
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


def superscript(before: str, text: str, following: str = "") -> str:
    """The text to write for a superscript. An exponent or an ordinal's ending is kept, but no footnote's mark."""
    if following.startswith(("⁄", "/")) and text.isdigit() and not before[-1:].isalpha():
        return f" {text}"  # the top of a fraction must not join the whole number
    if are_cents(before, text, following):
        return with_decimal_mark(before, text)
    if _EXPONENT.fullmatch(text):
        has_base = _BASE.search(before[-12:]) and (before[-1:].strip() or following[:1].isalpha())
        return text.translate(_RAISED) if has_base else ""
    if _NOTE_MARK.fullmatch(text):
        return ""
    return f"^{text}" if before[-1:].isdigit() and text[:1].isdigit() else text


def are_cents(before: str, digits: str, following: str = "") -> bool:
    """Whether digits that are set apart between these two texts are the cents of a price."""
    if len(digits) != 2 or not digits.isdecimal():
        return False
    before = before[-20:].rstrip()
    if before.endswith((".", ",")):  # after a longer text, that is a sentence's end and a footnote's mark
        return bool(re.search(rf"(^|{CURRENCY_SIGN} ?)\d[\d.,]*[.,]$", before))
    follows_whole_number = re.search(r"(?<![\d.,])\d+([.,]\d{3})*$", before)
    return bool(_WHOLE_PRICE.search(before) or (follows_whole_number and _CURRENCY.match(following)))


def with_decimal_mark(before: str, digits: str) -> str:
    """A price's cents, with the decimal mark that the figure before them lacks."""
    before = before.rstrip()
    if before.endswith((".", ",")):
        return digits
    return f",{digits}" if re.search(r"\.\d{3}$", before) else f".{digits}"

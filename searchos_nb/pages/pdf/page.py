"""A PDF's page as words, ruled lines and watermarks, and the joining of words into phrases, rows and paragraphs.

Places are in points from the page's top left corner, with its text upright.
"""

import ctypes
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from searchos_nb.pages.document import PageBox, Span
from searchos_nb.pages.nodes import Block, Node, Placement, superscript
from searchos_nb.pages.plain import ITEM, join_lines

_MAX_SEGMENTS = 20_000  # more is a drawing, not a table
_MAX_THICKNESS = 3.5  # points, of a line


class PageFrame(NamedTuple):
    """How the upright text lies on the page as it is shown."""

    number: int
    width: float
    height: float
    turn: int = 0  # degrees by which the page must be turned clockwise to read it
    is_ocr: bool = False

    def shown(self, left: float, top: float, right: float, bottom: float) -> PageBox:
        width, height = self.width, self.height
        if self.turn == 90:
            left, top, right, bottom = top, width - right, bottom, width - left
        elif self.turn == 180:
            left, top, right, bottom = width - right, height - bottom, width - left, height - top
        elif self.turn == 270:
            left, top, right, bottom = height - bottom, left, height - top, right
        return PageBox(self.number, round(left, 1), round(top, 1), round(right, 1), round(bottom, 1))


@dataclass(slots=True, eq=False)
class PdfWord:
    """A word, or the phrase or line that several make."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    frame: PageFrame
    is_bold: bool = False
    is_broken: bool = False  # by a hyphen at the end of its line
    is_led: bool = False  # dots lead to it
    parts: tuple["PdfWord", ...] = ()  # the words of a phrase
    rise: float = 0  # how far above its baseline a word reaches that is set on its side
    has_space: bool = True  # after a figure: the file has a space there, and not only a gap
    is_faint: bool = False  # pale or slanted, as a watermark is

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def box(self) -> PageBox:
        top = self.baseline - (self.rise or 0.85 * self.size)
        return self.frame.shown(self.left, top, self.right, self.baseline + 0.25 * self.size)


class RuledLine(NamedTuple):
    """A horizontal or vertical line on a page, such as a table's border."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def is_upright(self) -> bool:
        return self.right - self.left < 1


@dataclass(slots=True)
class PdfPage:
    """The words and ruled lines on one page, before they are arranged into paragraphs and tables."""

    frame: PageFrame
    words: list[PdfWord] = field(default_factory=list)  # in the order that the file draws them, mostly that of reading
    rules: list[RuledLine] = field(default_factory=list)
    stamps: list[PdfWord] = field(default_factory=list)  # watermarks, and other text that lies across the page's own
    is_scan: bool = False  # its content is in a picture
    fault: str = ""  # why it is not read, as the end of a sentence

    @property
    def word_count(self) -> int:
        return sum(word.text.count(" ") + 1 for word in self.words)


# In multiples of the font's size.
COLUMN_GAP = 0.9
LINE_SPACING = 1.6
WIDE_SPACE = 0.45

Row = list[PdfWord]  # the phrases on one baseline, from left to right

_MARKER = re.compile(r"[•·▪◦‣●*\uf000-\uf0ff]|[–\-]|(\d+|[A-Z])\.(\d+\.)*|\d+\.\d+(\.\d+)+|\(?\w\)|\(\d\d\)")
_NUMBER = re.compile(r"[-−–+(]{0,2}[$€£¥]?\(?\.?\d[\d.,'’]*[%)*]{0,3}(?<![.,'’])|[—–]")
_CURRENCY = re.compile(r"[A-Z]{0,2}[$€£¥]")
_CLOSING = re.compile(r"\)?%?\)?")
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_NOTE_MARK = re.compile(r"\d{1,2}(,\d{1,2})*,?|[-−–+]\d{1,2}|\(\w{1,2}\)|[a-h*†‡]")


def is_number(text: str) -> bool:
    """Whether a text is one number as tables print it, such as "(1,200)" or "5%", or a dash in place of one."""
    return bool(_NUMBER.fullmatch(text))


def phrases(words: list[PdfWord], uprights: Sequence[RuledLine] = ()) -> list[PdfWord]:
    """Words that follow one another closely, as one. Dots that lead to a figure end a phrase, and are left out."""
    runs: list[list[PdfWord]] = []
    is_led = False
    for number, word in enumerate(words):
        if word.text[0] in ".…" and _is_leader(words, number):
            is_led = True
            continue
        if runs and not is_led and _goes_on(runs[-1], word, uprights):
            runs[-1].append(word)
        else:
            runs.append([word])
            word.is_led = is_led
        is_led = False
    return [joined(run) for run in runs]


def joined(words: Sequence[PdfWord]) -> PdfWord:
    """Join neighbouring words into one phrase, with spaces where they stand apart and no footnote marks."""
    first, last = words[0], words[-1]
    if len(words) == 1:
        return first
    pieces, main, is_bold = [first.text], first, first.is_bold
    for before, word in pairwise(words):
        is_bold = is_bold and word.is_bold
        rise = (main.baseline - word.baseline) / main.size
        if rise > (0.1 if word.size < 0.8 * main.size else 0.2) and _NOTE_MARK.fullmatch(word.text):
            pieces.append(superscript("".join(pieces[-3:]), word.text.rstrip(",")))
            continue
        is_overhung = before.text[-1] == "f"  # the letter's box reaches over the space after it
        touches = (abs(word.left - before.right) <= 0.1 * before.size and not is_overhung) or _CLOSING.fullmatch(
            word.text
        )
        pieces.append(word.text if touches else f" {word.text}")
        main = word if word.size > main.size else main
    text = "".join(pieces)
    if not text.isascii() and 2 * len(RIGHT_TO_LEFT.findall(text)) > len(text):
        text = " ".join(word.text for word in sorted(words, key=lambda word: -word.left))
    left, right = min(first.left, last.left), max(first.right, last.right)
    size = words[len(words) // 2].size if len(words) > 4 else main.size
    return PdfWord(
        text, left, right, main.baseline, size, first.frame, is_bold, last.is_broken, first.is_led, tuple(words)
    )


def _is_leader(words: list[PdfWord], number: int) -> bool:
    text = words[number].text
    if text.strip(".…"):
        return False
    near = [word.text for word in words[max(0, number - 3) : number + 4] if word.baseline == words[number].baseline]
    return len(text) > 3 or sum(not other.strip(".…") for other in near) > 3


def _goes_on(run: list[PdfWord], word: PdfWord, uprights: Sequence[RuledLine]) -> bool:
    last = run[-1]
    size = last.size if last.size > word.size else word.size
    if abs(word.baseline - last.baseline) >= 0.6 * size or last.rise or word.rise:
        return False
    gap = (word.left - last.right) / size
    if gap <= -1:
        return bool(RIGHT_TO_LEFT.search(last.text + word.text)) and -1 < (last.left - word.right) / size < COLUMN_GAP
    if gap < 0.15:
        return True
    is_plain = last.text[-1].isalpha() and word.text[0].isalpha()
    if not is_plain:
        if len(run) == 1 and _CURRENCY.fullmatch(last.text):
            return is_number(word.text)
        if _CLOSING.fullmatch(word.text):
            return gap < 2 and (is_number(last.text) or last.text == ")")
        if (
            len(run) <= 3
            and is_number(last.text)
            and all(is_number(w.text) or _CURRENCY.fullmatch(w.text) for w in run)
        ):
            if _CURRENCY.fullmatch(word.text) and (gap > WIDE_SPACE or _CURRENCY.match(run[0].text)):
                return False
            if is_number(word.text) and last.baseline - word.baseline < 0.2 * size:
                return gap < COLUMN_GAP and _is_one_figure(last.text, word.text, gap, last.has_space)
    if gap > 0.3 and any(
        last.right - 1 < rule.left < word.left + 1 and rule.top < word.baseline < rule.bottom for rule in uprights
    ):
        return False
    if gap < COLUMN_GAP:
        return True
    return gap < 3 and len(run) == 1 and bool(_MARKER.fullmatch(last.text)) and word.text[0].isalpha()


def _is_one_figure(first: str, second: str, gap: float, has_space: bool) -> bool:
    """Whether two numbers side by side are one value.

    Two numbers side by side are in two columns, however close, unless they are "12 500", "5 – 9" or "12 (5%)".
    """
    if re.fullmatch(r"\D{0,2}\d{1,3} \d{3}([.,]\d+)?\D{0,2}", f"{first} {second}"):
        return gap < (0.7 if has_space else 0.37)
    is_aside = second.startswith("(") and not first.endswith(")")
    return gap < WIDE_SPACE and (is_aside or not (first.strip("—–") and second.strip("—–")))


def to_rows(parts: list[PdfWord]) -> list[Row]:
    """Group the words or phrases that share a baseline into rows, from top to bottom and left to right."""
    rows: list[Row] = []
    for part in sorted(parts, key=lambda part: part.baseline):
        if rows and part.baseline - rows[-1][0].baseline < 0.4 * max(part.size, rows[-1][0].size):
            rows[-1].append(part)
        else:
            rows.append([part])
    return [sorted(row, key=lambda part: part.left) for row in rows]


def with_signs(row: Row) -> Row:
    """The row, with each lone currency sign or bracket joined to its figure.

    A statement sets "$" at the far left of its column and ")" past its right. Each joins its figure.
    """
    parts = row[:1]
    for part in row[1:]:
        is_opened = _CURRENCY.fullmatch(parts[-1].text) and is_number(part.text)
        if is_opened or (_CLOSING.fullmatch(part.text) and is_number(parts[-1].text.replace(" ", ""))):
            parts[-1] = joined([parts[-1], part])
        else:
            parts.append(part)
    return parts


def to_line(row: Row) -> PdfWord:
    """Join a row's phrases into one line of text, with a space between them."""
    if len(row) == 1:
        return row[0]
    text, is_bold = " ".join(part.text for part in row), all(part.is_bold for part in row)
    main = max(row, key=lambda part: len(part.text))
    return PdfWord(text, row[0].left, row[-1].right, main.baseline, main.size, main.frame, is_bold, row[-1].is_broken)


def paragraphs(lines: list[PdfWord], body_size: float) -> Iterator[Node]:
    """Group lines into paragraphs. A short one in type larger than `body_size` becomes a heading."""
    margin = max((line.right for line in lines), default=0)
    starts = [0, *(number for number, pair in enumerate(pairwise(lines), 1) if _parts(*pair)), len(lines)]
    for start, end in pairwise(starts if lines else []):
        block, size = to_block(lines[start:end], margin), lines[start].size
        if size > 1.15 * body_size and len(block.text) < 150:
            block.text, block.kind, block.level = block.text.replace("\n", " "), "heading", -round(size)
        yield block


def to_block(lines: list[PdfWord], margin: float = 0) -> Block:
    """Join lines into a block that knows where each stands on the page.

    A line counts as wrapped if the next word would not have fitted before the margin.
    """
    texts: list[str] = []
    is_full: list[bool] = []
    is_broken = False
    for line, below in zip(lines, [*lines[1:], lines[-1]], strict=True):
        if is_broken:
            is_full.pop()
            texts[-1] += line.text if line.text[0].islower() and texts[-1][-1].isalpha() else f"-{line.text}"
        else:
            texts.append(line.text)
        is_broken = line.is_broken
        is_full.append(line.right + (len(below.text.partition(" ")[0]) + 3) * 0.6 * line.size > margin)
    block = join_lines(texts, is_full)
    block.bold = [Span(0, len(block.text))] if all(line.is_bold for line in lines) else []
    placements, at = [], 0
    for line in lines:
        start = block.text.index(line.text, at)
        placements.append(Placement(Span(start, at := start + len(line.text)), line.box, line.frame.is_ocr))
    block.placements = placements
    return block


def _parts(above: PdfWord, line: PdfWord) -> bool:
    if above.is_broken:
        return False
    is_close = 0 < line.baseline - above.baseline < LINE_SPACING * line.size
    return not is_close or abs(line.size - above.size) > 0.12 * line.size or bool(ITEM.match(line.text))


def take_typed_rules(page: PdfPage) -> None:
    """Turn the runs of dashes that rule a typewritten table into rules."""
    typed = {word for word in page.words if len(word.text) > 4 and not word.text.strip("-=_")}
    if typed:
        page.rules += [
            RuledLine(w.left, w.baseline - w.size / 3, w.right, w.baseline - w.size / 3)
            for w in page.words
            if w in typed
        ]
        page.words = [word for word in page.words if word not in typed]


def drawn_rules(paths: Sequence[Any], upright: Any) -> list[RuledLine]:
    """The level and upright strokes, and the thin filled boxes that stand for some. Shading rules nothing off."""
    rules: list[RuledLine] = []
    x, y, count, own = ctypes.c_float(), ctypes.c_float(), 0, raw.FS_MATRIX()
    fill, is_stroked, bounds = ctypes.c_int(), ctypes.c_int(), [ctypes.c_float() for _ in range(4)]
    for path in paths:
        segments = raw.FPDFPath_CountSegments(path)
        if (count := count + segments) > _MAX_SEGMENTS:
            return []
        raw.FPDFPath_GetDrawMode(path, fill, is_stroked)
        if segments <= 5 and not is_stroked.value:
            raw.FPDFPageObj_GetBounds(path, *bounds)
            (x1, y1), (x2, y2) = (upright.on_point(bounds[n].value, bounds[n + 1].value) for n in (0, 2))
            rules += _as_rule(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))
            continue
        raw.FPDFPageObj_GetMatrix(path, own)
        a, b, c, d, e, f = pdfium.PdfMatrix.from_raw(own).multiply(upright).get()
        last_x = last_y = 0.0
        for number in range(segments):
            segment = raw.FPDFPath_GetPathSegment(path, number)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            next_x, next_y = a * x.value + c * y.value + e, b * x.value + d * y.value + f
            width, height = abs(next_x - last_x), abs(next_y - last_y)
            is_straight = (width < 1 and height > 4) or (height < 1 and width > 4)
            if is_straight and raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO:
                rules.append(
                    RuledLine(min(last_x, next_x), min(last_y, next_y), max(last_x, next_x), max(last_y, next_y))
                )
            last_x, last_y = next_x, next_y
    return rules


def _as_rule(left: float, top: float, right: float, bottom: float) -> list[RuledLine]:
    """The line that a filled box stands for, if it is thin and long."""
    width, height = right - left, bottom - top
    if min(width, height) > _MAX_THICKNESS or max(width, height) <= 4:
        return []
    x, y = (left + right) / 2, (top + bottom) / 2
    return [RuledLine(left, y, right, y) if width > height else RuledLine(x, top, x, bottom)]

"""Joins a PDF's words into phrases, rows and paragraphs, by the gaps between them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from searchos_nb.pages.block_builder import superscript
from searchos_nb.pages.document import Span
from searchos_nb.pages.labels import LIST_ITEM, count_words
from searchos_nb.pages.nodes import Block, Node, Placement
from searchos_nb.pages.pdf.page import PdfWord, RuledLine
from searchos_nb.pages.plain import join_lines
from searchos_nb.text.patterns import CURRENCY_SIGN

# In multiples of the font's size.
_COLUMN_GAP = 0.9
_LINE_SPACING = 1.6
_MAX_INDENT = 6
WIDE_SPACE = 0.45

Row = list[PdfWord]  # the phrases on one baseline, from left to right

_MIN_ITEM_WORDS = 4  # fewer may be a name in a table
# Marks that only order a list or its notes. A number such as "4." or "(21)" may also be the key of a table's row.
_ITEM_MARK = re.compile(r"[•·▪◦‣●o*†‡\uf000-\uf0ff]|\(?(\w|[ivx]+)\)")
_LIST_MARKER = re.compile(rf"{_ITEM_MARK.pattern}|[–\-]|(\d+|[A-Z])\.(\d+\.)*|\d+\.\d+(\.\d+)+|\(\d\d\)")
_NUMBER = re.compile(rf"[-−–+(]{{0,2}}{CURRENCY_SIGN}?\(?\.?\d[\d.,'’]*[%)*]{{0,3}}(?<![.,'’])|[—–]")
_CURRENCY = re.compile(rf"[A-Z]{{0,2}}{CURRENCY_SIGN}")
_CLOSING = re.compile(r"\)?%?\)?")
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_NOTE_MARK = re.compile(r"\d{1,2}(,\d{1,2})*,?|[-−–+]\d{1,2}|\(?\w{1,2}\)|\[\w{1,3}\]|[a-h](,[a-h])*|[*†‡§]+")


def is_number(text: str) -> bool:
    """Whether a text is one number as tables print it, such as "(1,200)" or "5%", or a dash in place of one."""
    return bool(_NUMBER.fullmatch(text))


def to_phrases(words: list[PdfWord], verticals: Sequence[RuledLine] = ()) -> list[PdfWord]:
    """Join words that follow one another closely into phrases.

    A vertical line ends a phrase. So do dots that lead to a figure, which are left out.
    """
    runs: list[list[PdfWord]] = []
    follows_dots = False
    for number, word in enumerate(words):
        if word.text[0] in ".…" and _is_leader(words, number):
            follows_dots = True
            continue
        if runs and not follows_dots and _continues_phrase(runs[-1], word, verticals):
            runs[-1].append(word)
        else:
            runs.append([word])
            word.follows_dots = follows_dots
        follows_dots = False
    return [join_words(run) for run in runs]


def join_words(words: Sequence[PdfWord]) -> PdfWord:
    """Join neighbouring words into one phrase, with spaces where they stand apart and no footnote marks."""
    first, last = words[0], words[-1]
    if len(words) == 1:
        return first
    # A mark that is raised before a figure must not become its first digit.
    is_marked = first.text.isdecimal() and words[1].text[0].isdecimal() and first.size <= words[1].size
    is_marked = is_marked and _is_mark(first, words[1])
    pieces = ["" if is_marked else first.text]
    main, is_bold = words[1] if is_marked else first, first.is_bold
    for after, (before, word) in enumerate(pairwise(words), 2):
        is_bold = is_bold and word.is_bold
        if _is_mark(word, main):
            following = words[after].text if after < len(words) else ""
            pieces.append(superscript("".join(pieces[-3:]), word.text.rstrip(","), following))
            continue
        is_overhung = before.text[1:].endswith("f")  # a last "f" has a box that reaches over the space after it
        touches = abs(word.left - before.right) <= 0.1 * before.size and not is_overhung
        pieces.append(word.text if touches or _CLOSING.fullmatch(word.text) else f" {word.text}")
        main = word if word.size > main.size else main
    text = "".join(pieces).lstrip()
    if not text.isascii() and 2 * len(RIGHT_TO_LEFT.findall(text)) > len(text):
        text = " ".join(word.text for word in sorted(words, key=lambda word: -word.left))
    left = min(first.left, last.left)
    right = max(first.right, last.right)
    size = words[len(words) // 2].size if len(words) > 4 else main.size
    return PdfWord(
        text,
        left,
        right,
        main.baseline,
        size,
        first.frame,
        is_bold,
        last.is_hyphenated,
        first.follows_dots,
        tuple(words),
    )


def _is_mark(word: PdfWord, main: PdfWord) -> bool:
    """Whether a word is a footnote's mark, an exponent or cents, raised beside the `main` word of its phrase."""
    rise = (main.baseline - word.baseline) / main.size
    return rise > (0.1 if word.size < 0.8 * main.size else 0.2) and bool(_NOTE_MARK.fullmatch(word.text))


def _is_leader(words: list[PdfWord], number: int) -> bool:
    """Whether a word is a part of a row of dots that leads the eye to a figure."""
    text = words[number].text
    if text.strip(".…"):
        return False
    near = [word.text for word in words[max(0, number - 3) : number + 4] if word.baseline == words[number].baseline]
    return len(text) > 3 or sum(not other.strip(".…") for other in near) > 3


def _continues_phrase(run: list[PdfWord], word: PdfWord, verticals: Sequence[RuledLine]) -> bool:
    """Whether a word belongs to the phrase so far, and does not start another cell or line."""
    last = run[-1]
    size = last.size if last.size > word.size else word.size
    if abs(word.baseline - last.baseline) >= 0.6 * size or last.rise or word.rise:
        return False
    gap = (word.left - last.right) / size
    if gap <= -1:  # the word stands to the left, as the next one does in Arabic and Hebrew
        return bool(RIGHT_TO_LEFT.search(last.text + word.text)) and -1 < (last.left - word.right) / size < _COLUMN_GAP
    if gap < 0.15:
        return True
    if not (last.text[-1].isalpha() and word.text[0].isalpha()):
        if len(run) == 1 and _CURRENCY.fullmatch(last.text):
            return is_number(word.text)
        if _CLOSING.fullmatch(word.text):
            return gap < 2 and (is_number(last.text) or last.text == ")")
        if _is_amount(run):
            if _CURRENCY.fullmatch(word.text) and (gap > WIDE_SPACE or _CURRENCY.match(run[0].text)):
                return False
            if is_number(word.text) and last.baseline - word.baseline < 0.2 * size:
                return gap < _COLUMN_GAP and _is_one_figure(last.text, word.text, gap, last.has_space)
    if gap > 0.3 and any(_runs_between(rule, last, word) for rule in verticals):
        return False
    if gap < _COLUMN_GAP:
        return True
    return gap < 3 and len(run) == 1 and bool(_LIST_MARKER.fullmatch(last.text)) and word.text[0].isalpha()


def _runs_between(rule: RuledLine, left: PdfWord, right: PdfWord) -> bool:
    return left.right - 1 < rule.left < right.left + 1 and rule.top < right.baseline < rule.bottom


def _is_amount(run: list[PdfWord]) -> bool:
    """Whether a phrase so far is only a figure, with any currency before it."""
    if len(run) > 3 or not is_number(run[-1].text):
        return False
    return all(is_number(word.text) or _CURRENCY.fullmatch(word.text) for word in run)


def _is_one_figure(first: str, second: str, gap: float, has_space: bool) -> bool:
    """Whether two numbers side by side are one value, as in "12 500", "5 – 9" or "12 (5%)".

    Any others are in two columns, however close they stand.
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


def attach_signs(row: Row) -> Row:
    """Join each lone currency sign or bracket in a row to its figure.

    A financial statement sets "$" at the far left of its column, and ")" past its right.
    """
    parts = row[:1]
    for part in row[1:]:
        is_opened = _CURRENCY.fullmatch(parts[-1].text) and is_number(part.text)
        if is_opened or (_CLOSING.fullmatch(part.text) and is_number(parts[-1].text.replace(" ", ""))):
            parts[-1] = join_words([parts[-1], part])
        else:
            parts.append(part)
    return parts


def attach_item_mark(row: Row) -> Row:
    """Join a row into one line, if it is only the mark of a list's item or a note, and the text that follows."""
    if len(row) != 2 or not _ITEM_MARK.fullmatch(row[0].text):
        return row
    mark, item = row
    is_indent = item.left - mark.right < _MAX_INDENT * item.size  # further off, "(2)" is a loss in a table's column
    return [to_line(row)] if is_indent and count_words(item.text) >= _MIN_ITEM_WORDS else row


def to_line(row: Row) -> PdfWord:
    """Join a row's phrases into one line of text, with a space between them."""
    if len(row) == 1:
        return row[0]
    text = " ".join(part.text for part in row)
    is_bold = all(part.is_bold for part in row)
    main = max(row, key=lambda part: len(part.text))
    return PdfWord(
        text, row[0].left, row[-1].right, main.baseline, main.size, main.frame, is_bold, row[-1].is_hyphenated
    )


def to_paragraphs(lines: list[PdfWord], body_size: float) -> Iterator[Node]:
    """Group lines into paragraphs. A short one in type larger than `body_size` becomes a heading."""
    margin = max((line.right for line in lines), default=0)
    starts = [0, *(number for number, pair in enumerate(pairwise(lines), 1) if _starts_paragraph(*pair)), len(lines)]
    for start, end in pairwise(starts if lines else []):
        block = to_block(lines[start:end], margin)
        size = lines[start].size
        if size > 1.15 * body_size and len(block.text) < 150:
            block.text = block.text.replace("\n", " ")
            block.kind = "heading"
            block.level = -round(size)
        yield block


def to_block(lines: list[PdfWord], margin: float = 0) -> Block:
    """Join lines into a block that knows where each stands on the page.

    A line counts as wrapped if the next word would not have fitted before the margin.
    """
    texts: list[str] = []
    is_full: list[bool] = []
    is_hyphenated = False
    for line, below in zip(lines, [*lines[1:], lines[-1]], strict=True):
        if is_hyphenated:
            is_full.pop()
            texts[-1] += line.text if line.text[0].islower() and texts[-1][-1].isalpha() else f"-{line.text}"
        else:
            texts.append(line.text)
        is_hyphenated = line.is_hyphenated
        is_full.append(is_full_line(line, below, margin))
    block = join_lines(texts, is_full)
    block.bold = [Span(0, len(block.text))] if all(line.is_bold for line in lines) else []
    placements = []
    at = 0
    for line in lines:
        start = block.text.index(line.text, at)
        placements.append(Placement(Span(start, at := start + len(line.text)), line.box, line.frame.is_ocr))
    block.placements = placements
    return block


def is_full_line(line: PdfWord, below: PdfWord, margin: float) -> bool:
    """Whether the first word of the line below would not have fitted on a line, before the margin."""
    return line.right + (len(below.text.partition(" ")[0]) + 3) * 0.6 * line.size > margin


def _starts_paragraph(above: PdfWord, line: PdfWord) -> bool:
    if above.is_hyphenated:
        return False
    is_close = 0 < line.baseline - above.baseline < _LINE_SPACING * line.size
    return not is_close or abs(line.size - above.size) > 0.12 * line.size or bool(LIST_ITEM.match(line.text))

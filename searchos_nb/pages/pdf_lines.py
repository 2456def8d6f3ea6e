"""Joins a PDF's words into phrases, rows and paragraphs by where they stand."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low

from searchos_nb.pages.document import Span
from searchos_nb.pages.inline import superscript
from searchos_nb.pages.nodes import Block, Node
from searchos_nb.pages.pdf_words import Word
from searchos_nb.pages.plain import ITEM, join_lines

# In multiples of the font's size.
COLUMN_GAP = 0.9
LINE_SPACING = 1.6

Row = list[Word]  # the phrases on one baseline, from left to right

_MARKER = re.compile(r"[•·▪◦‣●*–\-\uf000-\uf0ff]|(\d+|[A-Z])\.(\d+\.)*|\d+\.\d+(\.\d+)+|\(?\w\)")


def phrases(words: list[Word]) -> list[Word]:
    """Words that follow one another closely, as one."""
    joined: list[Word] = []
    for word in words:
        last = joined[-1] if joined else None
        if last and abs(word.baseline - last.baseline) < 0.6 * max(last.size, word.size):
            gap = (word.left - last.right) / last.size
            if -1 < gap < (3 if _MARKER.fullmatch(last.text) and not word.text[0].isdigit() else COLUMN_GAP):
                is_raised = last.baseline - word.baseline > 0.2 * last.size and word.text.isdigit()
                text = f" {word.text}" if gap > 0.1 else word.text
                text = superscript(last.text, word.text) if is_raised else text
                is_bold = last.is_bold and word.is_bold
                joined[-1] = Word(
                    last.text + text, last.left, word.right, last.baseline, last.size, is_bold, word.is_broken
                )
                continue
        joined.append(word)
    return joined


def to_rows(parts: list[Word]) -> list[Row]:
    rows: list[Row] = []
    for part in sorted(parts, key=lambda part: part.baseline):
        if rows and part.baseline - rows[-1][0].baseline < 0.4 * part.size:
            rows[-1].append(part)
        else:
            rows.append([part])
    return [sorted(row, key=lambda part: part.left) for row in rows]


def to_line(row: Row) -> Word:
    text, is_bold = " ".join(part.text for part in row), all(part.is_bold for part in row)
    size = median_low(part.size for part in row for _ in part.text)
    return Word(text, row[0].left, row[-1].right, row[0].baseline, size, is_bold, row[-1].is_broken)


def paragraphs(lines: list[Word], body_size: float) -> Iterator[Node]:
    margin = max((line.right for line in lines), default=0)
    starts = [0, *(number for number, pair in enumerate(pairwise(lines), 1) if _parts(*pair)), len(lines)]
    for start, end in pairwise(starts if lines else []):
        block, size = to_block(lines[start:end], margin), lines[start].size
        if size > 1.15 * body_size and len(block.text) < 150:
            block = Block(" ".join(block.text.split()), "heading", -round(size))  # the larger, the further out
        yield block


def to_block(lines: list[Word], margin: float) -> Block:
    """A line counts as wrapped if the next word would not have fitted before the margin."""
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
        is_full.append(line.right + (len(below.text.split()[0]) + 3) * 0.6 * line.size > margin)
    block = join_lines(texts, is_full)
    block.bold = [Span(0, len(block.text))] if all(line.is_bold for line in lines) else []
    return block


def _parts(above: Word, line: Word) -> bool:
    if above.is_broken:
        return False
    is_close = 0 < line.baseline - above.baseline < LINE_SPACING * line.size
    return not is_close or abs(line.size - above.size) > 0.12 * line.size or bool(ITEM.match(line.text))

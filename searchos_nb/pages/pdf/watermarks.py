"""Takes the watermarks out of a PDF page's words, so that they do not get into its cells and paragraphs."""

from collections import defaultdict
from itertools import groupby, pairwise
from statistics import median

from searchos_nb.pages.pdf.page import PdfPage, PdfWord
from searchos_nb.pages.pdf.phrases import Row, to_phrases, to_rows

_MAX_SUSPECTS = 100  # words of one size that are tested for lying across others
_MAX_LINE_GAP = 4  # times the font's size; lines that are further apart have room for other content between them
_IN_LINE = 0.5  # points within which two edges or baselines line up


def remove_watermarks(page: PdfPage) -> None:
    """Move watermarks from the page's words to its `watermarks`."""
    for find in (_across_words, _between_lines):
        if found := find(page.words):
            page.watermarks += {watermark.text: watermark for watermark in to_phrases(found)}.values()
            taken = set(found)
            page.words = [word for word in page.words if word not in taken]


def _across_words(words: list[PdfWord]) -> list[PdfWord]:
    """Find the text that is faint or larger than the rest, and that other words lie across."""
    if not (plain := [word for word in words if not word.is_faint]):
        return []
    usual = median(word.size for word in plain)
    suspects: defaultdict[tuple[int, float | None], list[PdfWord]] = defaultdict(list)
    for word in words:
        if word.is_faint or (word.size > 1.2 * usual and len(word.text) > 1):  # one large letter opens a paragraph
            suspects[round(word.size), None if word.is_faint else word.baseline].append(word)
    found: list[PdfWord] = []
    for alike in suspects.values():
        under = plain if alike[0].is_faint else [word for word in plain if 1.2 * word.size < alike[0].size]
        sample = alike[:: len(alike) // _MAX_SUSPECTS + 1]
        crossed = sum(any(_lies_across(word, other) for other in under) for word in sample)
        is_tiled = len(alike) > 8 * len({word.text for word in alike})
        if crossed >= (1 if is_tiled else len(sample) / 10):
            found += alike
    return found


def _lies_across(word: PdfWord, other: PdfWord) -> bool:
    top = word.baseline - (word.rise or 0.7 * word.size)
    middle = other.baseline - 0.3 * other.size
    return top < middle < word.baseline and min(word.right, other.right) - max(word.left, other.left) > other.size / 2


def _between_lines(words: list[PdfWord]) -> list[PdfWord]:
    """Find the faint text that is laid over the page's lines without touching a word.

    The file draws it apart from the lines around it, and it lines up with none of them. Pale cells and captions are
    drawn in their turn, or stand in a row or a column.
    """
    if not any(word.is_faint for word in words):
        return []
    # In the order of drawing: each plain line, and each run of faint words of one size.
    runs = [list(run) for _, run in groupby(words, lambda w: (w.is_faint, round(w.size if w.is_faint else w.baseline)))]
    plain = [run for run in runs if not run[0].is_faint]
    neighbours = [
        (above, below)
        for above, below in pairwise(runs)
        if not above[0].is_faint and not below[0].is_faint
        if 0 < below[0].baseline - above[0].baseline < _MAX_LINE_GAP * below[0].size
    ]
    found: list[PdfWord] = []
    suspects = [run for run in runs if run[0].is_faint and any(len(word.text) > 1 for word in run)]  # no bullets
    for run in suspects[:_MAX_SUSPECTS]:
        if any(_stands_between(run[0], above, below) for above, below in neighbours):
            rows = to_rows(to_phrases(run))
            has_cells = any(len({part.text for part in row}) > 1 for row in rows)
            if not has_cells and not any(_lines_up(row[0], plain) for row in rows):
                found += run
    return found


def _stands_between(word: PdfWord, above: Row, below: Row) -> bool:
    if not above[0].baseline < word.baseline < below[0].baseline:
        return False
    return min(above[0].left, below[0].left) < word.right and word.left < max(above[-1].right, below[-1].right)


def _lines_up(phrase: PdfWord, lines: list[Row]) -> bool:
    """Whether a phrase stands in a row or a column of the nearby lines."""
    near = [line for line in lines if abs(line[0].baseline - phrase.baseline) < _MAX_LINE_GAP * phrase.size]
    others = [other for line in near for other in to_phrases(line)]

    def sharing(place: str) -> int:
        return sum(abs(getattr(phrase, place) - getattr(other, place)) < _IN_LINE for other in others)

    # One shared edge or centre may be chance.
    return sharing("baseline") > 0 or any(sharing(place) > 1 for place in ("left", "right", "centre"))

"""Tells from a PDF page's words what is drawn around and across them: ruled lines and watermarks."""

import ctypes
from collections import defaultdict
from functools import partial
from statistics import median
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from searchos_nb.pages.pdf.page import PdfPage, PdfWord, RuledLine, phrases

_MAX_SEGMENTS = 20_000  # more is a drawing, not a table
_MAX_THICKNESS = 3.5  # points, of a line
_MAX_SUSPECTS = 100  # words of one size that are tested for lying across others


def remove_watermarks(page: PdfPage) -> None:
    """Move watermarks from the page's words to its stamps.

    Text of one size is a watermark if it is faint or larger than the rest, and other words lie across it.
    """
    if not (plain := [word for word in page.words if not word.is_faint]):
        return
    usual = median(word.size for word in plain)
    suspects: defaultdict[tuple[int, float | None], list[PdfWord]] = defaultdict(list)
    for word in page.words:
        if word.is_faint or (word.size > 1.2 * usual and len(word.text) > 1):  # one large letter opens a paragraph
            suspects[round(word.size), None if word.is_faint else word.baseline].append(word)
    stamps: list[PdfWord] = []
    for words in suspects.values():
        under = plain if words[0].is_faint else [word for word in plain if 1.2 * word.size < words[0].size]
        sample = words[:: len(words) // _MAX_SUSPECTS + 1]
        crossed = sum(any(_lies_across(word, other) for other in under) for word in sample)
        is_tiled = len(words) > 8 * len({word.text for word in words})
        if crossed >= (1 if is_tiled else len(sample) / 10):
            stamps += words
    if taken := set(stamps):
        page.stamps += {stamp.text: stamp for stamp in phrases(stamps)}.values()
        page.words = [word for word in page.words if word not in taken]


def _lies_across(word: PdfWord, other: PdfWord) -> bool:
    top, middle = word.baseline - (word.rise or 0.7 * word.size), other.baseline - 0.3 * other.size
    return top < middle < word.baseline and min(word.right, other.right) - max(word.left, other.left) > other.size / 2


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


def drawn_rules(source: Any, upright: Any) -> list[RuledLine]:
    """The level and upright strokes, and the thin filled boxes that stand for some. Shading rules nothing off."""
    rules: list[RuledLine] = []
    x, y, count, own = ctypes.c_float(), ctypes.c_float(), 0, raw.FS_MATRIX()
    fill, is_stroked, bounds = ctypes.c_int(), ctypes.c_int(), [ctypes.c_float() for _ in range(4)]
    for path in map(partial(raw.FPDFPage_GetObject, source.raw), range(raw.FPDFPage_CountObjects(source.raw))):
        if raw.FPDFPageObj_GetType(path) != raw.FPDF_PAGEOBJ_PATH:
            continue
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

"""Finds the pictures on a PDF's page, and tells those of text and tables from photographs, charts and logos.

OCR takes seconds, and a picture that is left unread makes a run partial. So a picture is first judged by its pixels.
"""

import ctypes
import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image, ImageDraw

from searchos_nb.pages.pdf.ocr import deskew, runs_in_rows
from searchos_nb.pages.pdf.page import Area, PdfPage, PdfWord

MAX_PIXELS = 40_000_000
MAX_STAMP_WORDS = 15  # typed over a picture; with more, it is their background

_FEW_WORDS = 40  # beside a large picture, so few are its caption or a stamp
_OUTLINES = 300  # shapes on a page with no text, from which on they are letters
_PREVIEW_SCALE = 1.5  # pixels to the point
_CONTRAST = 64  # of 255, between ink and paper
_MOST = 0.6  # of the lines; the others are titles, and the ends of wrapped cells
# In points.
_MIN_WIDTH = 150
_MIN_HEIGHT = 24
_MIN_LINE_HEIGHT = 3
_MAX_LINE_HEIGHT = 20
_MIN_GUTTER = 8
_MAX_INDENT = 60
_MIN_BAR = 24  # longer than any letter is wide


def picture_areas(objects: Iterable[Any], to_upright: Any) -> list[Area]:
    """Where the images among a page's objects stand. Strips that join, as some scanners write them, are one."""
    areas: list[Area] = []
    for area in sorted(_image_areas(objects, to_upright), key=lambda area: (round(area.left), area.top)):
        last = areas[-1] if areas else None
        if last and abs(last.left - area.left) + abs(last.right - area.right) < 2 and area.top < last.bottom + 1:
            areas[-1] = last._replace(bottom=max(last.bottom, area.bottom))
        else:
            areas.append(area)
    return areas


def _image_areas(objects: Iterable[Any], to_upright: Any) -> Iterator[Area]:
    bounds = [ctypes.c_float() for _ in range(4)]
    for one in objects:
        kind = raw.FPDFPageObj_GetType(one)
        if kind == raw.FPDF_PAGEOBJ_IMAGE and raw.FPDFPageObj_GetBounds(one, *bounds):
            yield Area(*to_upright.on_rect(*(edge.value for edge in bounds)))
        elif kind == raw.FPDF_PAGEOBJ_FORM and raw.FPDFPageObj_GetMatrix(one, own := raw.FS_MATRIX()):
            inner = map(partial(raw.FPDFFormObj_GetObject, one), range(raw.FPDFFormObj_CountObjects(one)))
            yield from _image_areas(inner, pdfium.PdfMatrix.from_raw(own).multiply(to_upright))


def is_scan(source: Any, page: PdfPage, areas: list[Area]) -> bool:
    """Whether all of a page's content is in images, or in letters that are drawn as shapes."""
    share = _share_of_page(page, areas)
    if page.words:
        return page.word_count < _FEW_WORDS and share > 0.25
    return share > 0.05 or raw.FPDFPage_CountObjects(source.raw) > _OUTLINES


def pictures_of_text(source: Any, page: PdfPage, areas: list[Area]) -> Iterator[Area]:
    """Yield the pictures that show a table, or that show prose and are the page's main content."""
    for left, top, right, bottom in areas:
        area = Area(max(left, 0), max(top, 0), min(right, page.frame.width), min(bottom, page.frame.height))
        if area.width < _MIN_WIDTH or area.height < _MIN_HEIGHT:
            continue
        if sum(word.text.count(" ") + 1 for word in _words_over(page, area)) > MAX_STAMP_WORDS:
            continue
        lines = _text_lines(draw_area(source, page, area, scale_for(area.width, area.height, _PREVIEW_SCALE)))
        is_main = page.word_count < _FEW_WORDS or _share_of_page(page, [area]) > 0.5
        widths = _column_widths(lines)
        is_prose = len(lines) > 3 and sum(widths) > _MIN_WIDTH
        if len(widths) > 1 or (is_prose and is_main):
            yield area


def scale_for(width: float, height: float, wanted: float) -> float:
    """The pixels to the point at which to draw something of this size: those wanted, unless they are too many."""
    return min(wanted, math.sqrt(MAX_PIXELS / max(1, width * height)))


def draw_area(source: Any, page: PdfPage, area: Area, scale: float) -> Image.Image:
    """A part of a page as an upright grey picture, without the typed words, which are read already."""
    margins = (area.left, page.frame.height - area.bottom, page.frame.width - area.right, area.top)
    bitmap = source.render(scale=scale, rotation=page.frame.rotation, crop=margins, grayscale=True)
    picture: Image.Image = bitmap.to_pil().convert("L")
    bitmap.close()
    for word in _words_over(page, area):
        left, right, baseline = word.left - area.left, word.right - area.left, word.baseline - area.top
        box = (left, baseline - (word.rise or word.size), right, baseline + 0.25 * word.size)
        ImageDraw.Draw(picture).rectangle([edge * scale for edge in box], fill=255)
    return picture


def _words_over(page: PdfPage, area: Area) -> list[PdfWord]:
    return [w for w in page.words if area.left < w.centre < area.right and area.top < w.baseline < area.bottom]


def _share_of_page(page: PdfPage, areas: list[Area]) -> float:
    return sum(area.width * area.height for area in areas) / max(1.0, page.frame.width * page.frame.height)


def _text_lines(picture: Image.Image) -> list[np.ndarray]:
    """For each line of text in a preview, whether it has a letter at each place across. Other pictures have no lines.

    Letters are told by their upright edges, which shading and level rules lack.
    """
    if np.mean(np.asarray(picture) > 255 - _CONTRAST) < 0.5:
        return []  # it is not on paper
    pixels = np.asarray(deskew(picture), dtype=np.int16)
    edges = np.abs(pixels[:, 2:] - pixels[:, :-2]) > _CONTRAST
    level_rules = np.zeros_like(edges)  # an upright rule has no edges where it crosses one
    for y, left, right in zip(*runs_in_rows(pixels < 255 - _CONTRAST, _MIN_BAR * _PREVIEW_SCALE), strict=True):
        level_rules[y, max(0, left - 3) : right + 1] = True
    upright_rules = runs_in_rows((edges | level_rules).T, _MAX_LINE_HEIGHT * _PREVIEW_SCALE)
    for x, top, bottom in zip(*upright_rules, strict=True):
        edges[top:bottom, max(0, x - 1) : x + 2] = False
    _, tops, bottoms = runs_in_rows(edges.sum(axis=1)[None] > 3, _MIN_LINE_HEIGHT * _PREVIEW_SCALE)
    heights = bottoms - tops
    is_line = heights <= _MAX_LINE_HEIGHT * _PREVIEW_SCALE
    if heights[~is_line].sum() > (1 - _MOST) * heights.sum():
        return []  # curves, shapes or a photograph
    tops, bottoms = tops[is_line], bottoms[is_line]
    barred, _, _ = runs_in_rows(pixels[(tops + bottoms) // 2] < 255 - _CONTRAST, _MIN_BAR * _PREVIEW_SCALE)
    if len(set(barred)) > max(1, len(tops) / 3):
        return []  # a chart's bars or grid; a table has few such lines, such as a dark header
    return [edges[top:bottom].any(axis=0) for top, bottom in zip(tops, bottoms, strict=True)]


def _column_widths(lines: list[np.ndarray]) -> list[float]:
    """The widths of the columns in which most lines have text. A chart's scattered labels make one at most."""
    if len(lines) < 2:
        return []
    indents = np.argmax(lines, axis=1) / _PREVIEW_SCALE
    if np.mean(indents - indents.min() < _MAX_INDENT) <= _MOST:
        return []
    phrases = np.ones_like(lines)
    for number, start, end in zip(*runs_in_rows(~np.array(lines), _MIN_GUTTER * _PREVIEW_SCALE), strict=True):
        phrases[number, start:end] = False
    _, starts, ends = runs_in_rows(phrases.mean(axis=0)[None] > _MOST, _MIN_LINE_HEIGHT * _PREVIEW_SCALE)
    return list((ends - starts) / _PREVIEW_SCALE)

"""Adds what was filled into a PDF's form fields to the page's words, each value after its label."""

import ctypes
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pypdfium2.raw as raw

from searchos_nb.pages.labels import count_words
from searchos_nb.pages.nodes import one_line
from searchos_nb.pages.pdf.page import Area, PdfPage, PdfWord
from searchos_nb.pages.pdf.phrases import join_words, to_phrases, to_rows

_DEFAULT_SIZE = 10.0  # points, where no label gives one
_MAX_LABEL_WORDS = 8
_PASSWORD = 1 << 13  # among a field's flags


def add_form_values(pdf: Any, source: Any, to_upright: Any, page: PdfPage) -> None:
    """Add the values of filled form fields, and text typed onto the page, to the page's words."""
    fields = list(_fields(pdf, source, to_upright))
    areas = [area for _, _, area in fields]
    # Captions are found first, while the page has only its printed words.
    captions = [_caption(page.words, area, areas) if name and value else [] for name, value, area in fields]
    for (name, value, area), caption in zip(fields, captions, strict=True):
        if caption and all(word in page.words for word in caption):
            _join_to_caption(page, caption, value, area)
        elif value:
            _insert_value(page, name, value, area)


def _fields(pdf: Any, source: Any, to_upright: Any) -> Iterator[tuple[str, str, Area]]:
    """Yield the name, value and place of each field on a page, filled or not."""
    for index in range(raw.FPDFPage_GetAnnotCount(source.raw)):
        annotation = raw.FPDFPage_GetAnnot(source.raw, index)
        try:
            name, value = _name_and_value(pdf, annotation)
            if (name or value) and raw.FPDFAnnot_GetRect(annotation, rect := raw.FS_RECTF()):
                yield name, value, Area(*to_upright.on_rect(rect.left, rect.bottom, rect.right, rect.top))
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _name_and_value(pdf: Any, annotation: Any) -> tuple[str, str]:
    """A field's name and value. Text that was typed onto the page has no name."""
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
        return "", ""
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return "", read_string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
    if kind != raw.FPDF_ANNOT_WIDGET or not pdf.formenv:
        return "", ""
    field = (pdf.formenv.raw, annotation)
    match raw.FPDFAnnot_GetFormFieldType(*field):
        case raw.FPDF_FORMFIELD_CHECKBOX | raw.FPDF_FORMFIELD_RADIOBUTTON:
            return "", "☑" if raw.FPDFAnnot_IsChecked(*field) else "☐"
        case raw.FPDF_FORMFIELD_TEXTFIELD if raw.FPDFAnnot_GetFormFieldFlags(*field) & _PASSWORD:
            return "", ""
        case raw.FPDF_FORMFIELD_TEXTFIELD | raw.FPDF_FORMFIELD_COMBOBOX | raw.FPDF_FORMFIELD_LISTBOX:
            name = read_string(partial(raw.FPDFAnnot_GetFormFieldAlternateName, *field))
            name = name or read_string(partial(raw.FPDFAnnot_GetFormFieldName, *field))
            return name, read_string(partial(raw.FPDFAnnot_GetFormFieldValue, *field))
    return "", ""


def read_string(fill: Callable[[Any, int], int]) -> str:
    """Get a string from a PDFium function, which is called once for the size and again to fill a buffer."""
    size = fill(None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    fill(buffer, size)
    return one_line(bytes(buffer).decode("utf-16-le", "ignore"))


def _caption(words: list[PdfWord], area: Area, fields: list[Area]) -> list[PdfWord]:
    """The words just above a field, if they are its own label: its row has none, and they head no column of fields."""
    row = [other.left for other in fields if other.top < (area.top + area.bottom) / 2 < other.bottom]
    start = min(row, default=area.left)
    if any(word.right <= start + 2 and area.top < word.baseline - 0.3 * word.size < area.bottom for word in words):
        return []
    under = [
        other for other in fields if abs(other.left - area.left) < 5 and 0 < other.top - area.top < 2 * area.height
    ]
    if any(not _words_above(words, other, other.right) for other in under):
        return []
    end = min((left - 5 for left in row if left > area.left), default=math.inf)
    lines = to_rows(_words_above(words, area, end))
    label = to_phrases(lines[-1])[:1] if lines else []
    if not label or label[0].left > area.right or count_words(label[0].text) >= _MAX_LABEL_WORDS:
        return []
    return list(label[0].parts or label)


def _words_above(words: list[PdfWord], area: Area, end: float) -> list[PdfWord]:
    """The words just above a field, from its left edge as far as `end`."""
    return [w for w in words if area.top - 1.5 * w.size < w.baseline <= area.top + 2 and area.left - 5 < w.left < end]


def _join_to_caption(page: PdfPage, caption: list[PdfWord], value: str, area: Area) -> None:
    """Replace a caption among the page's words with one line of it and the value below it."""
    label = join_words(caption)
    baseline = min(area.bottom, area.top + label.size)
    rise = baseline - label.baseline + label.size
    text = f"{label.text.rstrip(':')}: {value}"
    line = PdfWord(text, label.left, area.right, baseline, label.size, page.frame, rise=rise, is_field=True)
    page.words = [line if word is caption[0] else word for word in page.words if word not in caption[1:]]


def _insert_value(page: PdfPage, name: str, value: str, area: Area) -> None:
    """Insert a form field's value into the page's words, after its label.

    The label is the words to its left, or else those just above or below, or else the field's name.
    """
    left, top, right, bottom = area
    level = [word for word in page.words if top < word.baseline - 0.3 * word.size < bottom]
    beside = [word for word in level if word.right <= left + 2]
    above = _words_above(page.words, area, right)
    label = max(beside or above, key=lambda word: word.right, default=None)
    is_short = len(beside or above) < _MAX_LABEL_WORDS
    size = label.size if label else _DEFAULT_SIZE
    baseline = label.baseline if label and beside else level[0].baseline if level else min(bottom, top + size)
    if label is None and name and not level:
        below = [w.text for w in page.words if 0 < w.baseline - bottom < 1.7 * w.size and left - 5 < w.left < right]
        value = f"{' '.join(below) or name}: {value}"
    elif label and name and is_short and not label.text.endswith((":", "?", "$")) and not label.parts:
        label.text += ":"  # so that the pair is a field, however the two are laid out
    word = PdfWord(value, left, min(right, left + 0.5 * size * len(value)), baseline, size, page.frame)
    word.parts = (word,)
    page.words.insert(page.words.index(label) + 1 if label else len(page.words), word)

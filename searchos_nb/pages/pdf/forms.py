"""Adds what was filled into a PDF's form fields to the page's words, each value after its label."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

import pypdfium2.raw as raw

from searchos_nb.pages.nodes import one_line
from searchos_nb.pages.pdf.page import PdfPage, PdfWord

_DEFAULT_SIZE = 10.0  # points, where no label gives one
_PASSWORD = 1 << 13  # among a field's flags


def add_form_values(pdf: Any, source: Any, to_upright: Any, page: PdfPage) -> None:
    """Add the values of filled form fields, and text typed onto the page, to the page's words."""
    for index in range(raw.FPDFPage_GetAnnotCount(source.raw)):
        annotation = raw.FPDFPage_GetAnnot(source.raw, index)
        try:
            name, value = _name_and_value(pdf, annotation)
            if value and raw.FPDFAnnot_GetRect(annotation, rect := raw.FS_RECTF()):
                _insert_value(page, name, value, *to_upright.on_rect(rect.left, rect.bottom, rect.right, rect.top))
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _name_and_value(pdf: Any, annotation: Any) -> tuple[str, str]:
    """A field's name and value. Text that was typed onto the page has no name."""
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
        return "", ""
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return "", _read_string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
    if kind != raw.FPDF_ANNOT_WIDGET or not pdf.formenv:
        return "", ""
    field = (pdf.formenv.raw, annotation)
    match raw.FPDFAnnot_GetFormFieldType(*field):
        case raw.FPDF_FORMFIELD_CHECKBOX | raw.FPDF_FORMFIELD_RADIOBUTTON:
            return "", "☑" if raw.FPDFAnnot_IsChecked(*field) else "☐"
        case raw.FPDF_FORMFIELD_TEXTFIELD if raw.FPDFAnnot_GetFormFieldFlags(*field) & _PASSWORD:
            return "", ""
        case raw.FPDF_FORMFIELD_TEXTFIELD | raw.FPDF_FORMFIELD_COMBOBOX | raw.FPDF_FORMFIELD_LISTBOX:
            name = _read_string(partial(raw.FPDFAnnot_GetFormFieldAlternateName, *field))
            name = name or _read_string(partial(raw.FPDFAnnot_GetFormFieldName, *field))
            return name, _read_string(partial(raw.FPDFAnnot_GetFormFieldValue, *field))
    return "", ""


def _read_string(fill: Callable[[Any, int], int]) -> str:
    """Get a string from a PDFium function, which is called once for the size and again to fill a buffer."""
    size = fill(None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    fill(buffer, size)
    return one_line(bytes(buffer).decode("utf-16-le", "ignore"))


def _insert_value(page: PdfPage, name: str, value: str, left: float, top: float, right: float, bottom: float) -> None:
    """Insert a form field's value into the page's words, after its label.

    The label is the words to its left, or else those just above or below, or else the field's name.
    """
    level = [word for word in page.words if top < word.baseline - 0.3 * word.size < bottom]
    beside = [word for word in level if word.right <= left + 2]
    above = [w for w in page.words if top - 1.5 * w.size < w.baseline <= top + 2 and left - 5 < w.left < right]
    label = max(beside or above, key=lambda word: word.right, default=None)
    size = label.size if label else _DEFAULT_SIZE
    baseline = label.baseline if label and beside else level[0].baseline if level else min(bottom, top + size)
    if label is None and name and not level:
        below = [w.text for w in page.words if 0 < w.baseline - bottom < 1.7 * w.size and left - 5 < w.left < right]
        value = f"{' '.join(below) or name}: {value}"
    elif label and not label.text.endswith((":", "?", "$")) and not label.parts and name and len(beside or above) < 8:
        label.text += ":"  # so that the pair is a field, however the two are laid out
    word = PdfWord(value, left, min(right, left + 0.5 * size * len(value)), baseline, size, page.frame)
    word.parts = (word,)
    page.words.insert(page.words.index(label) + 1 if label else len(page.words), word)

"""Reads the visible sheets of an XLSX file as rows of text, with each cell as it is shown.

openpyxl finds the sheets and knows dates. The cells are taken from the XML here, since its own objects for them take
three times as long, and in its streaming mode it gives neither merged cells nor hidden columns.
"""

import io
import zipfile
from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import ARC_STYLE, SHARED_STRINGS, SHEET_MAIN_NS

from searchos_nb.pages import limits
from searchos_nb.pages.sheets.cells import Run, StruckText, UnsavedFormula, join_runs
from searchos_nb.pages.sheets.number_formats import cell_text
from searchos_nb.pages.sheets.table import BoldRow, Row
from searchos_nb.pages.sheets.workbook import MergedCell, as_shown

_MAX_ROWS = 1_048_576  # as in Excel
_NS = f"{{{SHEET_MAIN_NS}}}"
_ROW = f"{_NS}row"
_COLUMN = f"{_NS}col"
_MERGED = f"{_NS}mergeCell"
_VALUE = f"{_NS}v"
_FORMULA = f"{_NS}f"
_INLINE = f"{_NS}is"
_TEXT = f"{_NS}t"
_RUN = f"{_NS}r"
_FONT = f"{_NS}rPr"
_STRUCK = f"{_NS}strike"
_RAISED = f"{_NS}vertAlign[@val='superscript']"


def read_xlsx(body: bytes, as_source: bool) -> Iterator[tuple[str, list[Row]]]:
    """Yield the name and the rows of text of each visible sheet in an XLSX file."""
    reader = ExcelReader(io.BytesIO(body), read_only=True, keep_links=False)
    reader.read_manifest()
    reader.read_workbook()
    book = _Workbook(reader, as_source)
    for sheet, part in reader.parser.find_sheets():
        if sheet.state == "visible" and part.target in reader.valid_files and "chartsheet" not in part.Type:
            yield sheet.name, book.rows(part.target)


class _Styles(NamedTuple):
    """What each style says of a cell. A style is its number, as a cell writes it."""

    formats: dict[str, str]
    bold: set[str]
    struck: set[str]


class _Workbook:
    def __init__(self, reader: ExcelReader, as_source: bool) -> None:
        self._archive, self._epoch, self._as_source = reader.archive, reader.wb.epoch, as_source
        self._formats, self._bold, self._struck = _read_styles(self._archive)
        self._strings: list[str] = []
        self._unstruck: dict[int, str] = {}  # what is left of a string with runs in a cell that is struck out
        shared = next((part for part in reader.package.Override if part.ContentType == SHARED_STRINGS), None)
        for number, item in enumerate(_elements(self._archive, shared.PartName[1:], f"{_NS}si") if shared else ()):
            self._strings.append(_string(item))
            if self._struck and len(item) > 1:
                self._unstruck[number] = _string(item, is_struck=True)
        settings = _elements(self._archive, reader.parser.workbook_part_name, f"{_NS}calcPr")
        self._awaits_calculation = any(setting.get("fullCalcOnLoad") in ("1", "true") for setting in settings)
        self._dates = {style for style, code in self._formats.items() if is_date_format(code)}
        self._durations = {style for style, code in self._formats.items() if is_timedelta_format(code)}
        self._cells = 0
        self._has_formulas = False  # so far; it spares most files a second look at each row

    def rows(self, path: str) -> list[Row]:
        rows: list[Row] = []
        merged: list[MergedCell] = []
        hidden: list[range] = []
        zeros: list[tuple[Row, int]] | None = [] if self._as_source and self._awaits_calculation else None
        for element in _elements(self._archive, path, _ROW, _COLUMN, _MERGED):
            if element.tag == _ROW:
                number = int(float(element.get("r", len(rows) + 1)))
                limits.check(number, _MAX_ROWS, "rows in a sheet")
                rows += ([] for _ in range(len(rows) + 1, number))
                rows.append(self._row(element))
                if zeros is not None and self._has_formulas:
                    zeros = _with_zero_results(zeros, element, rows[-1])
            elif element.tag == _MERGED:
                left, top, right, bottom = range_boundaries(element.get("ref", ""))
                if left and top and right and bottom:
                    merged.append(MergedCell(top - 1, bottom, left - 1, right))
            elif self._as_source and element.get("hidden") in ("1", "true"):
                hidden.append(range(int(element.attrib["min"]) - 1, int(element.attrib["max"])))
        # A program that cannot calculate, such as XlsxWriter, saves 0 for every formula and asks Excel to do it.
        for row, column in zeros or ():
            row[column] = UnsavedFormula()
        return as_shown(rows, merged, hidden)

    def _row(self, element: Element) -> Row:
        row: Row = []
        for cell in element:
            column = _column(cell, len(row))
            text = self._text(cell)
            if self._struck and self._as_source and text and cell.get("s") in self._struck:
                text = self._left_unstruck(cell) or StruckText(text)
            if column == len(row):
                row.append(text)
            else:
                row += [""] * (column + 1 - len(row))
                row[column] = text
        self._cells += len(row)
        limits.check(self._cells, limits.MAX_CELLS, "table cells")
        is_bold = self._bold and all(cell.get("s") in self._bold for cell in element if len(cell))
        return BoldRow(row) if is_bold else row

    def _text(self, cell: Element) -> str:
        """A cell's text. A formula gives the result that was saved with it."""
        kind = cell.get("t", "n")
        saved = None
        for part in cell:
            if part.tag == _VALUE:
                saved = part.text
            elif part.tag == _INLINE:
                return _string(part)
            elif part.tag == _FORMULA:
                self._has_formulas = True
        if not saved:
            is_empty_text = kind == "str" and cell.find(_VALUE) is not None
            return UnsavedFormula() if len(cell) and cell[0].tag == _FORMULA and not is_empty_text else ""
        if kind == "n":
            number = float(saved) if "." in saved or "e" in saved.lower() else int(saved)
            return self._number(number, cell.get("s", "0"))
        if kind == "s":
            return self._strings[int(saved)]
        if kind in ("b", "d"):
            return cell_text(bool(int(saved)) if kind == "b" else from_ISO8601(saved), "", self._as_source)
        return saved

    def _left_unstruck(self, cell: Element) -> str:
        """The runs of a struck cell that have a font of their own without a line through it."""
        if (inline := cell.find(_INLINE)) is not None:
            return _string(inline, is_struck=True)
        return self._unstruck.get(int(cell.findtext(_VALUE, "")), "") if cell.get("t") == "s" else ""

    def _number(self, number: float, style: str) -> str:
        number_format = self._formats.get(style, "")
        if style not in self._dates:
            return cell_text(number, number_format, self._as_source)
        try:
            return cell_text(from_excel(number, self._epoch, style in self._durations), number_format, self._as_source)
        except (OverflowError, ValueError):
            return "#VALUE!"


def _column(cell: Element, following: int) -> int:
    """A cell's column, from 0. One that has no address is in the `following` column."""
    address = cell.get("r")
    return column_index_from_string(address.rstrip("0123456789")) - 1 if address else following


def _with_zero_results(zeros: list[tuple[Row, int]], element: Element, row: Row) -> list[tuple[Row, int]] | None:
    """Add the places of a row's formulas to `zeros`. Gives None if one of them has another result than 0."""
    for formula in element.iter(_FORMULA):
        cell = next(formula.iterancestors())
        if cell.findtext(_VALUE) not in ("0", "", None):
            return None
        zeros.append((row, _column(cell, element.index(cell))))
    return zeros


def _read_styles(archive: zipfile.ZipFile) -> _Styles:
    codes = {str(number): code for number, code in BUILTIN_FORMATS.items()}
    bold_fonts: set[str] = set()
    struck_fonts: set[str] = set()
    styles: dict[str, dict[str, str]] = {}
    tags = (f"{_NS}numFmts", f"{_NS}fonts", f"{_NS}cellXfs")
    for part in _elements(archive, ARC_STYLE, *tags) if ARC_STYLE in archive.namelist() else ():
        if part.tag == f"{_NS}numFmts":
            codes |= {own.get("numFmtId", ""): own.get("formatCode", "") for own in part}
        elif part.tag == f"{_NS}fonts":
            bold_fonts = {str(number) for number, font in enumerate(part) if _is_on(font.find(f"{_NS}b"))}
            struck_fonts = {str(number) for number, font in enumerate(part) if _is_on(font.find(_STRUCK))}
        else:
            styles = {str(number): dict(style.items()) for number, style in enumerate(part)}
    formats = {number: codes.get(style.get("numFmtId", "0"), "") for number, style in styles.items()}
    bold, struck = (
        {number for number, style in styles.items() if style.get("fontId") in fonts}
        for fonts in (bold_fonts, struck_fonts)
    )
    return _Styles(formats, bold, struck)


def _string(item: Element, is_struck: bool = False) -> str:
    """A string's plain text and formatted runs, without its phonetic guide. `is_struck` tells of its cell's font."""
    if len(item) == 1 and (only := item[0]).tag == _TEXT and not is_struck:  # the usual string, which must be quick
        text = only.text or ""
    else:
        text = join_runs(_run(part, is_struck) for part in item if part.tag in (_TEXT, _RUN))
    return unescape(text) if "_x" in text else text  # Excel writes a carriage return as _x000D_


def _run(part: Element, is_struck: bool) -> Run:
    text = part.findtext(_TEXT, "") if part.tag == _RUN else part.text or ""
    if (font := part.find(_FONT)) is None:
        return Run(text, is_struck=is_struck)
    return Run(text, font.find(_RAISED) is not None, _is_on(font.find(_STRUCK)))


def _is_on(setting: Element | None) -> bool:
    """Whether a font's setting, such as bold, is present and not switched off."""
    return setting is not None and setting.get("val") not in ("0", "false")


def _elements(archive: zipfile.ZipFile, path: str, *tags: str) -> Iterator[Element]:
    """The elements with these tags in one part of the file.

    Each is emptied once the next is asked for, so that a large sheet is never in memory whole.
    """
    with archive.open(path) as file:
        for _, element in etree.iterparse(
            file, tag=tags, resolve_entities=False, remove_comments=True, remove_pis=True
        ):
            yield element
            element.clear()

"""Reads the visible sheets of an XLSX file as rows of text, with each cell as it is shown.

openpyxl finds the sheets and knows dates. The cells are taken from the XML here, since its own objects for them take
three times as long, and in its streaming mode it gives neither merged cells nor hidden columns.
"""

import datetime
import io
import zipfile
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import ARC_STYLE, SHARED_STRINGS, SHEET_MAIN_NS

from searchos_nb.pages import limits
from searchos_nb.pages.block_builder import superscript
from searchos_nb.pages.sheets.table import BoldRow, Row
from searchos_nb.pages.sheets.workbook import MergedCell, as_shown, cell_text

_MAX_ROWS = 1_048_576  # as in Excel
_NS = f"{{{SHEET_MAIN_NS}}}"
_ROW = f"{_NS}row"
_COLUMN = f"{_NS}col"
_MERGED = f"{_NS}mergeCell"
_VALUE = f"{_NS}v"
_INLINE = f"{_NS}is"
_TEXT = f"{_NS}t"
_RUN = f"{_NS}r"
_STRUCK = f"{_NS}rPr/{_NS}strike"
_RAISED = f"{_NS}rPr/{_NS}vertAlign[@val='superscript']"


def read_xlsx(body: bytes, as_source: bool) -> Iterator[tuple[str, list[Row]]]:
    """Yield the name and the rows of text of each visible sheet in an XLSX file."""
    reader = ExcelReader(io.BytesIO(body), read_only=True, keep_links=False)
    reader.read_manifest()
    reader.read_workbook()
    shared = next((part for part in reader.package.Override if part.ContentType == SHARED_STRINGS), None)
    items = _elements(reader.archive, shared.PartName[1:], f"{_NS}si") if shared else ()
    strings = list(map(_string, items))
    book = _Workbook(reader.archive, strings, reader.wb.epoch, as_source)
    for sheet, part in reader.parser.find_sheets():
        if sheet.state == "visible" and part.target in reader.valid_files and "chartsheet" not in part.Type:
            yield sheet.name, book.rows(part.target)


class _Workbook:
    def __init__(self, archive: zipfile.ZipFile, strings: list[str], epoch: datetime.datetime, as_source: bool) -> None:
        self._archive, self._strings, self._epoch, self._as_source = archive, strings, epoch, as_source
        self._formats, self._bold = _read_styles(archive)
        self._dates = {style for style, code in self._formats.items() if is_date_format(code)}
        self._durations = {style for style, code in self._formats.items() if is_timedelta_format(code)}
        self._cells = 0

    def rows(self, path: str) -> list[Row]:
        rows: list[Row] = []
        merged: list[MergedCell] = []
        hidden: list[range] = []
        for element in _elements(self._archive, path, _ROW, _COLUMN, _MERGED):
            if element.tag == _ROW:
                number = int(float(element.get("r", len(rows) + 1)))
                limits.check(number, _MAX_ROWS, "rows in a sheet")
                rows += ([] for _ in range(len(rows) + 1, number))
                rows.append(self._row(element))
            elif element.tag == _MERGED:
                left, top, right, bottom = range_boundaries(element.get("ref", ""))
                if left and top and right and bottom:
                    merged.append(MergedCell(top - 1, bottom, left - 1, right))
            elif self._as_source and element.get("hidden") in ("1", "true"):
                hidden.append(range(int(element.attrib["min"]) - 1, int(element.attrib["max"])))
        return as_shown(rows, merged, hidden)

    def _row(self, element: Element) -> Row:
        row: Row = []
        for cell in element:
            address = cell.get("r")
            column = column_index_from_string(address.rstrip("0123456789")) - 1 if address else len(row)
            if column == len(row):
                row.append(self._text(cell))
            else:
                row += [""] * (column + 1 - len(row))
                row[column] = self._text(cell)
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
        if not saved:
            return ""
        if kind == "n":
            number = float(saved) if "." in saved or "e" in saved.lower() else int(saved)
            return self._number(number, cell.get("s", "0"))
        if kind == "s":
            return self._strings[int(saved)]
        if kind in ("b", "d"):
            return cell_text(bool(int(saved)) if kind == "b" else from_ISO8601(saved), "", self._as_source)
        return saved

    def _number(self, number: float, style: str) -> str:
        if style not in self._dates:
            return cell_text(number, self._formats.get(style, ""), self._as_source)
        try:
            return cell_text(from_excel(number, self._epoch, style in self._durations), "", self._as_source)
        except (OverflowError, ValueError):
            return "#VALUE!"


def _read_styles(archive: zipfile.ZipFile) -> tuple[dict[str, str], set[str]]:
    """The number format of each style, and the styles that are bold. A style is its number, as a cell writes it."""
    codes = {str(number): code for number, code in BUILTIN_FORMATS.items()}
    bold_fonts: set[str] = set()
    styles: dict[str, dict[str, str]] = {}
    tags = (f"{_NS}numFmts", f"{_NS}fonts", f"{_NS}cellXfs")
    for part in _elements(archive, ARC_STYLE, *tags) if ARC_STYLE in archive.namelist() else ():
        if part.tag == f"{_NS}numFmts":
            codes |= {own.get("numFmtId", ""): own.get("formatCode", "") for own in part}
        elif part.tag == f"{_NS}fonts":
            bold_fonts = {str(number) for number, font in enumerate(part) if _is_on(font.find(f"{_NS}b"))}
        else:
            styles = {str(number): dict(style.items()) for number, style in enumerate(part)}
    formats = {number: codes.get(style.get("numFmtId", "0"), "") for number, style in styles.items()}
    return formats, {number for number, style in styles.items() if style.get("fontId") in bold_fonts}


def _string(item: Element) -> str:
    """A string's plain text and formatted runs, without its phonetic guide and what is struck out."""
    text = ""
    for part in item:
        if part.tag == _TEXT:
            text += part.text or ""
        elif part.tag == _RUN and not _is_on(part.find(_STRUCK)):
            words = part.findtext(_TEXT, "")
            text += words if part.find(_RAISED) is None else superscript(text, words.strip())
    return unescape(text) if "_x" in text else text  # Excel writes a carriage return as _x000D_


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

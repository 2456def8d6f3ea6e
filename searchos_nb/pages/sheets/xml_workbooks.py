"""Reads the workbooks that are plain XML: OpenDocument's, and those that web exports write for Excel 2003."""

import datetime
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from searchos_nb.pages import limits
from searchos_nb.pages.sheets.cells import Run, StruckText, UnsavedFormula, join_runs
from searchos_nb.pages.sheets.number_formats import cell_text
from searchos_nb.pages.sheets.table import BoldRow, Row
from searchos_nb.pages.sheets.workbook import MergedCell, as_shown

EXCEL_2003 = "urn:schemas-microsoft-com:office:spreadsheet"

_SS = f"{{{EXCEL_2003}}}"
_HTML = "{http://www.w3.org/TR/REC-html40}"
_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text", "style")
)
_FONT_WEIGHT = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}font-weight"
_AROUND_DIGITS = re.compile(r"[-−(]?([^\d(−-]*)[-−(]?\d(?:[\d.,'\s]*\d)?\)?([^\d)]*)\)?")
_CODE = re.compile(r"(?:[^\W\d]+[ -]?)?0\d[\d ./-]*|\(?\d+(?:(?:\) ?|[ -])\d+)*-\d+")  # SUP-0012, (212) 555-0100
_MONTH_AND_YEAR = re.compile(r"(?:[^\W\d]+|\d\d?)\W+(\d{4})|[^\W\d]+\W+(\d\d)|(\d{4})\D\d\d?\D?")
_NAMED_FORMATS = {"Percent": "0%", "Yes/No": '"Yes";"Yes";"No"', "On/Off": '"On";"On";"Off"', "General Number": ""}
_MAX_GAP = 20_000  # empty rows or columns in a run; a sheet ends with a million of them


class _Fonts(NamedTuple):
    """The names of the styles whose text is raised, and of those whose text is left out as struck."""

    raised: set[str | None]
    struck: set[str | None]


def read_ods(body: bytes, as_source: bool) -> Iterator[tuple[str, list[Row]]]:
    """Yield the name and the rows of text of each visible sheet in an OpenDocument spreadsheet."""
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        root = _parse(archive.read("content.xml"))
    unseen = _ods_styles(root, f"{_TABLE}display", "false")
    bold = _ods_styles(root, _FONT_WEIGHT, "bold")
    fonts = _Fonts(
        raised=_ods_styles(root, f"{_STYLE}text-position", r"(super|[1-9]).*"),
        struck=_ods_styles(root, f"{_STYLE}text-line-through-style", r"(?!none).+") if as_source else set(),
    )
    cells = 0
    for table in root.iterfind(f".//{_OFFICE}spreadsheet/{_TABLE}table"):
        if table.get(f"{_TABLE}style-name") in unseen:
            continue
        rows: list[Row] = []
        merged: list[MergedCell] = []
        for element in table.iter(f"{_TABLE}table-row"):
            row = _ods_row(element, len(rows), merged, fonts, as_source)
            count = int(element.get(f"{_TABLE}number-rows-repeated", 1))
            count = count if row else min(count, 2)
            limits.check(cells := cells + count * len(row), limits.MAX_CELLS, "table cells")
            is_bold = bold and all(cell.get(f"{_TABLE}style-name") in bold for cell in element if len(cell))
            rows += ((BoldRow if is_bold else Row)(row) for _ in range(count))
        yield table.get(f"{_TABLE}name", ""), as_shown(rows, merged, _ods_hidden(table) if as_source else [])


def read_excel_2003(body: bytes, as_source: bool) -> Iterator[tuple[str, list[Row]]]:
    """Yield the name and the rows of text of each sheet in an Excel 2003 XML file."""
    root = _parse(body.lstrip())
    formats = {
        style.get(f"{_SS}ID"): _NAMED_FORMATS.get(code := stated.get(f"{_SS}Format", ""), code)
        for style in root.iter(f"{_SS}Style")
        for stated in style.iter(f"{_SS}NumberFormat")
    }
    cells = 0
    for sheet in root.iter(f"{_SS}Worksheet"):
        rows: list[Row] = []
        for element in sheet.iter(f"{_SS}Row"):
            if int(element.get(f"{_SS}Index", 0)) > len(rows) + 1:
                rows.append([])
            row: Row = []
            for cell in element.iter(f"{_SS}Cell"):
                row += [""] * min(int(cell.get(f"{_SS}Index", 0)) - 1 - len(row), _MAX_GAP)
                value = _excel_2003_value(cell, as_source)
                text = cell_text(value, formats.get(cell.get(f"{_SS}StyleID"), ""), as_source)
                row.append(UnsavedFormula() if cell.get(f"{_SS}Formula") and not len(cell) else text)
                row += [""] * min(int(cell.get(f"{_SS}MergeAcross", 0)), _MAX_GAP)
                limits.check(cells + len(row), limits.MAX_CELLS, "table cells")
            cells += len(row)
            rows.append(row)
        yield sheet.get(f"{_SS}Name", ""), rows


def _parse(xml: bytes) -> Element:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True))


def _ods_styles(root: Element, setting: str, pattern: str) -> set[str | None]:
    """The names of the styles that give a setting a value of this pattern."""
    settings = ((style, inner.get(setting, "")) for style in root.iter(f"{_STYLE}style") for inner in style)
    return {style.get(f"{_STYLE}name") for style, value in settings if re.fullmatch(pattern, value)}


def _runs(element: Element, font_of: Callable[[Element], Run], outer: Run) -> Iterator[Run]:
    """Yield the runs of marked-up text. `font_of` tells what one element does to the text in it."""
    own = font_of(element)
    font = Run("", outer.is_raised or own.is_raised, outer.is_struck or own.is_struck)
    yield font._replace(text=element.text or "")
    for child in element:
        yield from _runs(child, font_of, font)
        yield font._replace(text=child.tail or "")


def _marked_up_text(element: Element, font_of: Callable[[Element], Run]) -> str:
    return join_runs(_runs(element, font_of, Run(""))) if len(element) else element.text or ""


def _ods_row(element: Element, number: int, merged: list[MergedCell], fonts: _Fonts, as_source: bool) -> Row:
    row: Row = []
    gap = 0
    for cell in element:
        count = min(int(cell.get(f"{_TABLE}number-columns-repeated", 1)), _MAX_GAP)
        if not (text := _ods_text(cell, fonts, as_source)):
            if len(cell) or cell.get(f"{_TABLE}formula") is None or cell.get(f"{_OFFICE}value-type"):
                gap += count
                continue
            text = UnsavedFormula()
        elif cell.get(f"{_TABLE}style-name") in fonts.struck and cell.find(f"{_TEXT}p/{_TEXT}span") is None:
            text = StruckText(text)
        limits.check(len(row) + gap + count, limits.MAX_CELLS, "table cells")
        row += [""] * gap
        if (rows := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
            merged.append(MergedCell(number, number + rows, len(row), len(row) + 1))
        if (columns := int(cell.get(f"{_TABLE}number-columns-spanned", 1))) > 1:
            merged.append(MergedCell(number, number + rows, len(row), len(row) + columns))
        row += [text] * count
        gap = 0
    return row


def _ods_text(cell: Element, fonts: _Fonts, as_source: bool) -> str:
    """A cell's text. A number takes its digits from the stored value, and its unit from the text that is shown."""
    for space in cell.iter(f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
        space.text = "\n" if space.tag == f"{_TEXT}line-break" else " "

    def font_of(element: Element) -> Run:
        style = element.get(f"{_TEXT}style-name")
        return Run("", style in fonts.raised, style in fonts.struck)

    shown = "\n".join(_marked_up_text(paragraph, font_of) for paragraph in cell.iterfind(f"{_TEXT}p"))
    match cell.get(f"{_OFFICE}value-type"):
        case "percentage":
            return cell_text(float(cell.get(f"{_OFFICE}value", 0)), "0%", as_source)
        case "float" | "currency":
            return _ods_number(float(cell.get(f"{_OFFICE}value", 0)), shown, as_source)
        case "date":
            date = cell.get(f"{_OFFICE}date-value", "").removesuffix("T00:00:00").replace("T", " ")
            return date[: len("yyyy-mm")] if as_source and _shows_only_month(shown, date) else date
        case "boolean":
            return cell.get(f"{_OFFICE}boolean-value", "").upper()
    return shown


def _ods_number(value: float, shown: str, as_source: bool) -> str:
    if _CODE.fullmatch(shown) and float(re.sub(r"\D", "", shown)) == value:
        return shown
    if as_source and shown.replace(" ", "").isalpha():  # a word in place of the number
        return shown
    around = _AROUND_DIGITS.fullmatch(shown.replace('"', ""))
    digits = re.sub(r"\D", "", re.sub(r"[.,]\d{1,2}(?!\d)", "", shown)).lstrip("0")
    scale = "," * ((len(f"{abs(value):.0f}") - len(digits) + 1) // 3)  # 5,200,000 may be shown as "5.2 M"
    return cell_text(value, f'"{around[1]}"#{scale}"{around[2]}"' if around else "", as_source)


def _shows_only_month(shown: str, date: str) -> bool:
    """Whether the text shown for an ISO date is a month and its year. "Mar 21" may also be a month and its day."""
    found = _MONTH_AND_YEAR.fullmatch(shown)
    year = "".join(found.groups("")) if found else ""
    return bool(year) and date[:4].endswith(year) and year != date[8:10]


def _ods_hidden(table: Element) -> list[range]:
    hidden = []
    start = 0
    for column in table.iter(f"{_TABLE}table-column"):
        end = start + int(column.get(f"{_TABLE}number-columns-repeated", 1))
        if column.get(f"{_TABLE}visibility") == "collapse":
            hidden.append(range(start, end))
        start = end
    return hidden


def _excel_2003_value(cell: Element, as_source: bool) -> object:
    def font_of(element: Element) -> Run:
        return Run("", element.tag == f"{_HTML}Sup", as_source and element.tag == f"{_HTML}S")

    if (data := cell.find(f"{_SS}Data")) is None or not (text := _marked_up_text(data, font_of)):
        return None
    match data.get(f"{_SS}Type"):
        case "Number":
            return float(text)
        case "DateTime":
            return datetime.datetime.fromisoformat(text)
        case "Boolean":
            return text == "1"
    return text

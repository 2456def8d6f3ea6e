"""Reads the workbooks that are plain XML: OpenDocument's, and those that web exports write for Excel 2003."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from searchos_nb.pages import limits
from searchos_nb.pages.sheets.table import BoldRow, Row
from searchos_nb.pages.sheets.workbook import MergedCell, as_shown, cell_text

EXCEL_2003 = "urn:schemas-microsoft-com:office:spreadsheet"

_SS = f"{{{EXCEL_2003}}}"
_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text", "style")
)
_FONT_WEIGHT = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}font-weight"
_AROUND_DIGITS = re.compile(r"[-−(]?([^\d(−-]*)[-−(]?\d(?:[\d.,'\s]*\d)?\)?([^\d)]*)\)?")
_MAX_GAP = 20_000  # empty rows or columns in a run; a sheet ends with a million of them


def read_ods(body: bytes, as_source: bool) -> Iterator[tuple[str, list[Row]]]:
    """Yield the name and the rows of text of each visible sheet in an OpenDocument spreadsheet."""
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        root = _parse(archive.read("content.xml"))
    unseen = _ods_styles(root, f"{_TABLE}display", "false")
    bold = _ods_styles(root, _FONT_WEIGHT, "bold")
    cells = 0
    for table in root.iterfind(f".//{_OFFICE}spreadsheet/{_TABLE}table"):
        if table.get(f"{_TABLE}style-name") in unseen:
            continue
        rows: list[Row] = []
        merged: list[MergedCell] = []
        for element in table.iter(f"{_TABLE}table-row"):
            row = _ods_row(element, len(rows), merged, as_source)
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
        style.get(f"{_SS}ID"): stated.get(f"{_SS}Format", "").replace("Percent", "0%")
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
                row.append(cell_text(_excel_2003_value(cell), formats.get(cell.get(f"{_SS}StyleID"), ""), as_source))
                row += [""] * min(int(cell.get(f"{_SS}MergeAcross", 0)), _MAX_GAP)
                limits.check(cells + len(row), limits.MAX_CELLS, "table cells")
            cells += len(row)
            rows.append(row)
        yield sheet.get(f"{_SS}Name", ""), rows


def _parse(xml: bytes) -> Element:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True))


def _ods_styles(root: Element, setting: str, value: str) -> set[str | None]:
    """The names of the styles that give a setting this value."""
    styles = root.iter(f"{_STYLE}style")
    return {style.get(f"{_STYLE}name") for style in styles if any(inner.get(setting) == value for inner in style)}


def _ods_row(element: Element, number: int, merged: list[MergedCell], as_source: bool) -> Row:
    row: Row = []
    gap = 0
    for cell in element:
        count = min(int(cell.get(f"{_TABLE}number-columns-repeated", 1)), _MAX_GAP)
        if not (text := _ods_text(cell, as_source)):
            gap += count
            continue
        limits.check(len(row) + gap + count, limits.MAX_CELLS, "table cells")
        row += [""] * gap
        if (rows := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
            merged.append(MergedCell(number, number + rows, len(row), len(row) + 1))
        if (columns := int(cell.get(f"{_TABLE}number-columns-spanned", 1))) > 1:
            merged.append(MergedCell(number, number + rows, len(row), len(row) + columns))
        row += [text] * count
        gap = 0
    return row


def _ods_text(cell: Element, as_source: bool) -> str:
    """A cell's text. A number takes its digits from the stored value, and its unit from the text that is shown."""
    for space in cell.iter(f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
        space.text = "\n" if space.tag == f"{_TEXT}line-break" else " "
    shown = "\n".join("".join(paragraph.itertext()) for paragraph in cell.iterfind(f"{_TEXT}p"))
    match cell.get(f"{_OFFICE}value-type"):
        case "percentage":
            return cell_text(float(cell.get(f"{_OFFICE}value", 0)), "0%", as_source)
        case "float" | "currency":
            value = float(cell.get(f"{_OFFICE}value", 0))
            if shown.isdecimal() and shown.startswith("0") and int(shown) == value:
                return shown
            around = _AROUND_DIGITS.fullmatch(shown.replace('"', ""))
            digits = re.sub(r"\D", "", re.sub(r"[.,]\d{1,2}(?!\d)", "", shown)).lstrip("0")
            scale = "," if len(digits) + 1 < len(f"{abs(value):.0f}") else ""  # 5,200,000 may be shown as "5.2 M"
            return cell_text(value, f'"{around[1]}"#{scale}"{around[2]}"' if around else "", as_source)
        case "date":
            return cell.get(f"{_OFFICE}date-value", "").removesuffix("T00:00:00").replace("T", " ")
        case "boolean":
            return cell.get(f"{_OFFICE}boolean-value", "").upper()
    return shown


def _ods_hidden(table: Element) -> list[range]:
    hidden = []
    start = 0
    for column in table.iter(f"{_TABLE}table-column"):
        end = start + int(column.get(f"{_TABLE}number-columns-repeated", 1))
        if column.get(f"{_TABLE}visibility") == "collapse":
            hidden.append(range(start, end))
        start = end
    return hidden


def _excel_2003_value(cell: Element) -> object:
    if (data := cell.find(f"{_SS}Data")) is None or not (text := "".join(data.itertext())):
        return None
    match data.get(f"{_SS}Type"):
        case "Number":
            return float(text)
        case "DateTime":
            return datetime.datetime.fromisoformat(text)
        case "Boolean":
            return text == "1"
    return text

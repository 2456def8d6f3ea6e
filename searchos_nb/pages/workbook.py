"""Reads an XLSX workbook's visible sheets as rows of text."""

import datetime
import io
import re
from collections.abc import Iterator
from decimal import Decimal

from searchos_nb.pages import limits

_MERGED_DOWN = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):\1(\d+)"')
_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]')


def read_workbook(body: bytes) -> Iterator[tuple[str, list[list[str]]]]:
    from openpyxl.reader.excel import ExcelReader

    # Read-only, since openpyxl otherwise makes an object of every place in a merged or styled range.
    reader = ExcelReader(io.BytesIO(body), read_only=True, data_only=True)
    reader.read()
    paths = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}
    cells = 0
    for sheet in reader.wb.worksheets:
        if sheet.sheet_state != "visible":
            continue
        sheet.reset_dimensions()  # some programs state a wrong size
        rows: list[list[str]] = []
        for row in sheet.iter_rows():
            limits.check(cells := cells + len(row), limits.MAX_CELLS, "table cells")
            rows.append([_text(cell.value, cell.number_format or "") for cell in row])
        _fill_merged(rows, reader.archive.read(paths[sheet.title]))
        yield sheet.title, rows


def _fill_merged(rows: list[list[str]], sheet_xml: bytes) -> None:
    """A cell that is merged downwards holds for each of its rows."""
    from openpyxl.utils import column_index_from_string

    cells = 0
    for letters, first, last in _MERGED_DOWN.findall(sheet_xml):
        column, covered = column_index_from_string(letters.decode()) - 1, rows[int(first) - 1 : int(last)]
        limits.check(cells := cells + len(covered), limits.MAX_CELLS, "table cells")
        if covered and column < len(covered[0]):
            for row in filter(any, covered[1:]):
                row += [""] * (column + 1 - len(row))
                row[column] = covered[0][column]


def _text(value: object, number_format: str) -> str:
    """The value in full, with those parts of its format that change its meaning."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.date().isoformat() if value.time() == datetime.time() else value.isoformat(" ", "seconds")
    if isinstance(value, int | float):
        number = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # all the digits that Excel keeps
        if "%" in _LITERAL.sub("", number_format):
            return f"{(number * 100).normalize():f}%"
        return f"{number:f}".zfill(len(number_format) if set(number_format) == {"0"} else 0)
    return str(value)

"""Reads an XLSX workbook's visible sheets as rows of text."""

import datetime
import io
import re
from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal

from searchos_nb.pages import limits

_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]')


def read_workbook(body: bytes) -> Iterator[tuple[str, list[list[str]]]]:
    import openpyxl

    cells = 0
    with closing(openpyxl.load_workbook(io.BytesIO(body), read_only=True, data_only=True)) as workbook:
        for sheet in workbook.worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # type: ignore[attr-defined]  # some programs state a wrong size
            rows = []
            for row in sheet.iter_rows():
                texts = [_text(cell.value, cell.number_format or "") for cell in row]
                while texts and not texts[-1]:
                    texts.pop()  # styled but empty
                limits.check(cells := cells + len(texts), limits.MAX_CELLS, "table cells")
                rows.append(texts)
            yield sheet.title, rows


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

"""Writes a workbook's cells as text, each as it is shown, and reads the visible sheets of an XLS file that way.

A value is written in full, with those parts of its number format that change its meaning. As a source, a sheet has its
units and lacks its hidden columns.
"""

import datetime
import io
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages import limits
from searchos_nb.pages.sheets.table import BoldRow, Row, RowUnderMerge

# A quoted or escaped text, a currency in brackets, padding or another bracket, or any one character.
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|([_*].|\[[^\]]*\])|(General|.)', re.DOTALL)
_WORDED = re.compile(r"[^\W\d_]|[$¢-¥₠-₿%°]")
_MAGNITUDE = re.compile(
    r"^\s*(thousands?|millions?|billions?|mio\.?|mrd\.?|tsd\.?|[mb]n|mm|[kmbt千])(?![a-z])", re.IGNORECASE
)
_BOLD = 700  # a font's weight


class MergedCell(NamedTuple):
    """The rows and columns that a cell covers, counted from 0. `bottom` and `right` are just beyond it."""

    top: int
    bottom: int
    left: int
    right: int


class _NumberFormat(NamedTuple):
    before: str = ""
    after: str = ""
    is_percent: bool = False
    digits: int = 0  # to which a code is padded with zeros


def cell_text(value: object, number_format: str, with_units: bool) -> str:
    """A cell's value as text, with dates in ISO form. `with_units` keeps the unit that its number format shows."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.date().isoformat() if value.time() == datetime.time() else value.isoformat(" ", "seconds")
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if not isinstance(value, int | float):
        return str(value)
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # all the digits that Excel keeps
    shown = _read_format(number_format)
    if shown.is_percent:
        return f"{(number * 100).normalize():f}%"
    if with_units and (shown.before or shown.after):
        return f"{'-' if number < 0 else ''}{shown.before}{abs(number):f}{shown.after}"
    return f"{number:f}".zfill(shown.digits)


@lru_cache(maxsize=1024)
def _read_format(number_format: str) -> _NumberFormat:
    """Read the currency or unit around the digits of a number format, in its section for positive numbers."""
    before = after = code = ""
    for quoted, escaped, currency, _, sign in _TOKEN.findall(number_format):
        if sign == ";":
            break
        if sign and (sign in "0#?.,%@" or sign == "General" or (code and sign in "Ee+-/")):
            code = code + sign
            after = ""
        elif code:
            after += quoted + escaped + currency + sign
        else:
            before += quoted + escaped + currency + sign
    if code.endswith(","):  # the format only shows the value in thousands or millions, and the value is whole
        after = _MAGNITUDE.sub("", after)
    before, after = (text if _WORDED.search(text) else "" for text in (before.lstrip(), after.rstrip()))
    return _NumberFormat(before, after, "%" in code, len(code) if set(number_format) == {"0"} else 0)


def read_xls(body: bytes, as_source: bool) -> Iterator[tuple[str, list[Row]]]:
    """Yield the name and the rows of text of each visible sheet in an XLS file (Excel 97 to 2003)."""
    import xlrd.compdoc  # type: ignore[import-untyped]

    try:
        _refuse_loops(xlrd.compdoc.CompDoc(body, logfile=io.StringIO()))
        book = xlrd.open_workbook(file_contents=body, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError) as error:
        cause = "it is a password-protected, damaged or old Office file; save it as XLSX, DOCX or PPTX"
        raise UnreadablePage(cause, "bad_reply") from error

    def text(cell: Any) -> str:
        value = cell.value
        known = book.format_map.get(book.xf_list[cell.xf_index].format_key)
        if cell.ctype == xlrd.XL_CELL_DATE and 0 <= value < 2_958_466:  # the day after 9999-12-31
            value = xlrd.xldate_as_datetime(value, book.datemode)
            value = value.time() if cell.value < 1 else value
        elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
            value = bool(value)
        elif cell.ctype == xlrd.XL_CELL_ERROR:
            value = xlrd.error_text_from_code.get(value, "#N/A")
        return cell_text(value, (known and known.format_str) or "", as_source)

    def row_of(cells: list[Any]) -> Row:
        fonts = (book.font_list[book.xf_list[cell.xf_index].font_index] for cell in cells if cell.value != "")
        return (BoldRow if all(font.weight >= _BOLD for font in fonts) else Row)(map(text, cells))

    cells = 0
    for sheet in book.sheets():
        if sheet.visibility == 0:
            limits.check(cells := cells + sum(map(sheet.row_len, range(sheet.nrows))), limits.MAX_CELLS, "table cells")
            rows = list(map(row_of, sheet.get_rows()))
            merged = map(MergedCell._make, sheet.merged_cells)
            hidden = [range(n, n + 1) for n, column in sheet.colinfo_map.items() if column.hidden and as_source]
            yield sheet.name, as_shown(rows, merged, hidden)


def as_shown(rows: list[Row], merged: Iterable[MergedCell], hidden: list[range]) -> list[Row]:
    """Repeat each cell that is merged downwards, mark the row under one merged across, and drop hidden columns."""
    cells = 0
    for first, end, column, right in merged:
        if right > column + 1:
            if end < len(rows) and type(rows[end]) is list:
                rows[end] = RowUnderMerge(rows[end])
            continue
        covered = rows[first:end]
        limits.check(cells := cells + len(covered), limits.MAX_CELLS, "table cells")
        if covered and column < len(covered[0]):
            for row in filter(any, covered[1:]):
                row += [""] * (column + 1 - len(row))
                row[column] = covered[0][column]
    if not hidden:
        return rows
    shown = [n for n in range(max(map(len, rows), default=0)) if not any(n in columns for columns in hidden)]
    return [type(row)(row[n] for n in shown if n < len(row)) for row in rows]


def _refuse_loops(container: Any) -> None:
    """Raise ValueError if a chain of the file's small sectors has no end.

    xlrd would follow a damaged chain of small sectors round and round, until memory ran out.
    """
    starts = [
        part.first_SID
        for part in container.dirlist
        if part.etype == 2 and 0 < part.tot_size < container.min_size_std_stream
    ]
    for sector in starts:
        for _ in range(len(container.SSAT) + 1):
            if sector < 0:
                break
            sector = container.SSAT[sector]
        else:
            raise ValueError("a chain of sectors has no end")

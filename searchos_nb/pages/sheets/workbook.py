"""Lays out a workbook's merged cells and hidden columns, and reads the visible sheets of an XLS file."""

import io
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages import limits
from searchos_nb.pages.sheets.cells import Run, StruckText, join_runs
from searchos_nb.pages.sheets.number_formats import cell_text
from searchos_nb.pages.sheets.table import BoldRow, Row, RowUnderMerge

_RAISED = 1  # a font's escapement
_BOLD = 700  # a font's weight


class MergedCell(NamedTuple):
    """The rows and columns that a cell covers, counted from 0. `bottom` and `right` are just beyond it."""

    top: int
    bottom: int
    left: int
    right: int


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
        style = book.xf_list[cell.xf_index]
        known = book.format_map.get(style.format_key)
        if cell.ctype == xlrd.XL_CELL_DATE and 0 <= value < 2_958_466:  # the day after 9999-12-31
            value = xlrd.xldate_as_datetime(value, book.datemode)
            value = value.time() if cell.value < 1 else value
        elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
            value = bool(value)
        elif cell.ctype == xlrd.XL_CELL_ERROR:
            value = xlrd.error_text_from_code.get(value, "#N/A")
        shown = cell_text(value, (known and known.format_str) or "", as_source)
        return StruckText(shown) if as_source and shown and book.font_list[style.font_index].struck_out else shown

    def rich_text(cell: Any, changes: list[tuple[int, int]]) -> str:
        """The text of a cell whose font changes at some offsets."""
        starts = [(0, book.xf_list[cell.xf_index].font_index), *changes, (len(cell.value), 0)]
        parts = ((cell.value[start:end], book.font_list[font]) for (start, font), (end, _) in pairwise(starts))
        return join_runs(Run(part, font.escapement == _RAISED, as_source and font.struck_out) for part, font in parts)

    def row_of(cells: list[Any]) -> Row:
        fonts = (book.font_list[book.xf_list[cell.xf_index].font_index] for cell in cells if cell.value != "")
        return (BoldRow if all(font.weight >= _BOLD for font in fonts) else Row)(map(text, cells))

    cells = 0
    for sheet in book.sheets():
        if sheet.visibility == 0:
            limits.check(cells := cells + sum(map(sheet.row_len, range(sheet.nrows))), limits.MAX_CELLS, "table cells")
            rows = list(map(row_of, sheet.get_rows()))
            for (row, column), changes in sheet.rich_text_runlist_map.items():
                rows[row][column] = rich_text(sheet.cell(row, column), changes)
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

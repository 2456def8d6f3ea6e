"""XLSX: typed cells that link to their sources, a sheet of evidence, and one about the run."""

import datetime
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from searchos_nb.errors import BadInput
from searchos_nb.report.citations import link_to
from searchos_nb.report.snapshot import Snapshot, flat, lines

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

# Excel's own limits. Past them it calls the file corrupt, or changes the value.
MOST_ROWS = 1_048_575
MOST_LINKS = 65_530  # on a sheet
LONGEST_LINK = 2_079
LONGEST_TEXT = 32_767
LARGEST_EXACT = 10**15
FIRST_YEAR = 1900

WIDEST = 60  # characters

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def for_xml(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)


def write_workbook(snapshot: Snapshot, path: Path) -> None:
    from openpyxl import Workbook

    state, table, evidence = snapshot.state, snapshot.table, snapshot.evidence
    if max(len(table), len(evidence)) > MOST_ROWS:
        raise BadInput(f"A sheet holds up to {MOST_ROWS:,} rows. Export to .parquet or .csv.")
    book = Workbook()
    book.remove(book.worksheets[0])

    sheet = _fill(book.create_sheet("Table"), table.columns, lines(table))
    links = (
        (row, column, link_to(state.coverage.sources[finding.source].url, finding.page))
        for column, name in enumerate(table.columns, 1)
        for row, finding in enumerate(snapshot.findings.get(name, ()), 2)
        if finding
    )
    _link(sheet, links)

    sheet = _fill(book.create_sheet("Evidence"), evidence.columns, lines(evidence))
    column = list(evidence.columns).index("url") + 1
    _link(sheet, ((row, column, link_to(url)) for row, url in enumerate(evidence["url"], 2)))

    about = [("Status", f"{state.status}. {state.reason}"), *(("Note", note) for note in state.notes)]
    _fill(book.create_sheet("About"), ("Question", state.request.question), about)
    book.save(path)


def _fill(sheet: "Worksheet", headers: Iterable[Any], rows: Iterable[Iterable[Any]]) -> "Worksheet":
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    widths: dict[int, int] = {}
    for row, line in enumerate((headers, *rows), 1):
        for column, value in enumerate(map(_typed, line), 1):
            cell = sheet.cell(row, column, value)
            if isinstance(value, str):
                cell.data_type = "s"  # or "=..." would be a formula, and "#N/A" an error
            if row == 1:
                cell.font = Font(bold=True)
            widths[column] = max(widths.get(column, 8), len(str(value)))
    for column, width in widths.items():
        sheet.column_dimensions[get_column_letter(column)].width = min(WIDEST, width + 2)
    sheet.freeze_panes = "A2"
    return sheet


def _typed(value: Any) -> Any:
    value = flat(value)
    if isinstance(value, datetime.datetime) and value.tzinfo:
        value = value.replace(tzinfo=None)  # a sheet has no zones, so the clock time stays as the user knows it
    if isinstance(value, datetime.date):
        return value if value.year >= FIRST_YEAR else value.isoformat()
    exact = isinstance(value, int) and abs(value) < LARGEST_EXACT
    if value is None or exact or (isinstance(value, float) and abs(value) < float("inf")):
        return value
    return for_xml(str(value))[:LONGEST_TEXT]


def _link(sheet: "Worksheet", links: Iterable[tuple[int, int, str | None]]) -> None:
    from openpyxl.styles import Font

    font = Font(color="0563C1", underline="single")
    usable = [(row, column, url) for row, column, url in links if url and len(url) <= LONGEST_LINK]
    for row, column, url in usable[:MOST_LINKS]:
        cell = sheet.cell(row, column)
        cell.hyperlink, cell.font = url, font

"""Exporting to Excel: typed cells that link to their sources, a sheet of evidence, and one about the run."""

import datetime
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from searchos_nb.errors import BadInput
from searchos_nb.report.citations import link_to
from searchos_nb.report.content import accuracy_statement
from searchos_nb.report.sharing import Sharing, printable
from searchos_nb.report.tables import ExportTables, converted_cells, flat
from searchos_nb.values import Column, coerce, show
from searchos_nb.values.display import date_pattern

# Excel's own limits. Past them it calls the file corrupt, or changes the value.
MAX_ROWS = 1_048_575
MAX_LINKS = 65_530  # on a sheet
MAX_LINK_LENGTH = 2_079
MAX_TEXT_LENGTH = 32_767
MAX_EXACT_INTEGER = 10**15
FIRST_YEAR = 1900

MAX_ROWS_IN_MEMORY = 150_000  # about 300 MB. Past it, rows go to disk one by one, which takes a sixth longer
MIN_WIDTH, MAX_WIDTH = 8, 60  # characters
ROWS_MEASURED = 1_000  # rows, by which a column's width is chosen
LINK_STYLE = {"font_color": "#0563C1", "underline": 1}
TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd h:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "h:mm:ss",
    datetime.timedelta: "[hh]:mm:ss",
}


@dataclass
class SheetColumn:
    """A column as it is to be written. Its formats and links are by the places of their cells."""

    header: Any
    cells: list[Any]
    number_formats: dict[int, str] = field(default_factory=dict)
    links: dict[int, str | None] = field(default_factory=dict)


def write_workbook(tables: ExportTables, sharing: Sharing, path: Path) -> None:
    """Write the sheets Table, Evidence and About."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    evidence = tables.evidence()
    if max(len(tables.table), len(evidence)) > MAX_ROWS:
        raise BadInput(f"A sheet holds up to {MAX_ROWS:,} rows. Export to .parquet or .csv.")
    table = _table_sheet(tables, sharing)
    sheets = {"Table": table, "Evidence": _evidence_sheet(evidence), "About": _about_sheet(tables, sharing, table)}
    is_large = len(evidence) > MAX_ROWS_IN_MEMORY
    book = Workbook(path, {"constant_memory": is_large, "tmpdir": path.parent, "use_zip64": True})

    @cache
    def style(number_format: str, is_link: bool) -> Any:
        return book.add_format({"num_format": number_format or "General", **(LINK_STYLE if is_link else {})})

    for name, columns in sheets.items():
        _write_sheet(book.add_worksheet(name), columns, style, book.add_format({"bold": True}))
    try:
        book.close()
    except FileCreateError as error:
        raise OSError(str(error)) from error


def _columns(frame: pd.DataFrame) -> list[SheetColumn]:
    return [SheetColumn(name, converted_cells(cells, _sheet_value)) for name, cells in frame.items()]


def _table_sheet(tables: ExportTables, sharing: Sharing) -> list[SheetColumn]:
    plan = tables.state.plan
    columns = _columns(tables.table)
    specs = {spec.name: spec for spec in map(plan.columns.__getitem__, plan.shown_columns)}
    link = cache(link_to)
    for column, (_, values) in zip(columns, tables.table.items(), strict=True):
        if isinstance(column.header, str) and (spec := specs.get(column.header)):
            _apply_format(column, values, spec, tables)
            found = enumerate(tables.findings[spec.name])
            column.links = {row: link(sharing.source(own[0]), own[0].page) for row, own in found if own}
    for (row, place), original in tables.originals.items():
        columns[place].cells[row] = _sheet_value(original.value)
        if original.number_format:
            columns[place].number_formats[row] = printable(original.number_format)
    return columns


def _evidence_sheet(evidence: pd.DataFrame) -> list[SheetColumn]:
    columns = _columns(evidence)
    urls = next(column for column in columns if column.header == "url")
    urls.links = dict(enumerate(converted_cells(evidence["url"], link_to)))
    return columns


def _about_sheet(tables: ExportTables, sharing: Sharing, table: list[SheetColumn]) -> list[SheetColumn]:
    state = tables.state
    lines = [("Status", f"{state.status}. {sharing.text(state.reason)}")]
    if measured := accuracy_statement(state):
        lines.append(("Accuracy", measured))
    lines += [
        ("Formula", f"{state.plan.column_name(c)} = {state.plan.columns[c].formula}") for c in state.plan.formulas
    ]
    lines += [("Note", sharing.text(note)) for note in state.notes]
    if any(isinstance(cell, str) and len(cell) > MAX_TEXT_LENGTH for column in table for cell in column.cells):
        note = f"Texts were cut to Excel's {MAX_TEXT_LENGTH:,} characters. A .csv export has them whole."
        lines.append(("Note", note))
    return _columns(pd.DataFrame(lines, columns=["Question", sharing.text(state.request.question)]))


def _apply_format(column: SheetColumn, values: Iterable[Any], spec: Column, tables: ExportTables) -> None:
    """Write cells as their column asks. A number stays a number where Excel has a format for it."""
    number_format = _number_format(spec)
    cells = column.cells
    for row, (value, grounds) in enumerate(zip(values, tables.findings[spec.name], strict=True)):
        if cells[row] is None:
            if grounds:  # a page has a word there, such as "Free"
                cells[row] = _sheet_value(grounds[0].raw)
            elif spec.blank and row not in tables.unsought[spec.name]:  # the word may claim that there is none
                cells[row] = _sheet_value(spec.blank)
        elif number_format and not isinstance(cells[row], str):
            column.number_formats[row] = number_format
        elif spec.format:
            with suppress(BadInput):  # a value of the user's own may be of any type
                cells[row] = _sheet_value(show(coerce(value, spec), spec))


def _number_format(column: Column) -> str | None:
    """Translate a column's format to Excel's, or return None if Excel has no such format."""
    before, own, after = column.format_parts
    if column.type == "date" and "dth" not in own.lower():  # Excel has no ordinals
        return _literal(before) + date_pattern(own, _literal) + _literal(after) if column.format else None
    parts = re.fullmatch(r"(,?)(?:\.(\d+)([f%])|d)?", own)
    if not (parts and column.numeric and column.format):
        return None
    comma, decimals, kind = parts.groups()
    digits = ("#,##0" if comma else "0") + (f".{'0' * int(decimals)}" if decimals and int(decimals) else "")
    if not decimals and column.type == "number":
        digits = "General"
    return _literal(before) + digits + _literal(f"%{after}" if kind == "%" else after)


def _literal(words: str) -> str:
    return "".join(f"\\{character}" for character in printable(words))


def _sheet_value(value: Any) -> Any:
    """Convert a value to a type that a sheet holds exactly, or else to text."""
    if type(value) is datetime.timedelta or (isinstance(value, datetime.time) and not value.tzinfo):
        return value
    value = flat(value)
    if isinstance(value, datetime.datetime) and value.tzinfo:
        value = value.replace(tzinfo=None)  # a sheet has no zones, so the clock time stays as the user knows it
    if isinstance(value, datetime.date):
        return value if value.year >= FIRST_YEAR else value.isoformat()
    exact = isinstance(value, int) and abs(value) < MAX_EXACT_INTEGER
    if value is None or exact or (isinstance(value, float) and abs(value) < float("inf")):
        return value
    return printable(str(value))


def _write_sheet(sheet: Any, columns: Sequence[SheetColumn], style: Callable[[str, bool], Any], bold: Any) -> None:
    """Write row by row, since in a large book each row goes to disk when the next begins."""
    sheet.freeze_panes(1, 0)
    for place, column in enumerate(columns):
        longest = max(len(str(cell)) for cell in (column.header, *column.cells[:ROWS_MEASURED]))
        sheet.set_column(place, place, min(MAX_WIDTH, max(MIN_WIDTH, longest) + 2))
        _write_cell(sheet, 0, place, _sheet_value(column.header), bold)
    links_left = MAX_LINKS
    for row, line in enumerate(zip(*(column.cells for column in columns), strict=True)):
        for place, value in enumerate(line):
            if value is None or value == "":
                continue
            column = columns[place]
            url = column.links.get(row)
            is_link = url is not None and links_left > 0 and len(url) <= MAX_LINK_LENGTH
            if is_link:
                sheet.write_url(row + 1, place, url)  # the value then takes the place of the link's text
                links_left -= 1
            number_format = column.number_formats.get(row) or TIME_FORMATS.get(type(value), "")
            _write_cell(
                sheet, row + 1, place, value, style(number_format, is_link) if number_format or is_link else None
            )


def _write_cell(sheet: Any, row: int, place: int, value: Any, style: Any) -> None:
    if type(value) in (int, float):
        sheet.write_number(row, place, value, style)
    elif not isinstance(value, str):
        sheet.write(row, place, value, style)
    elif value.startswith("<r>"):  # older releases of XlsxWriter would write such a string as markup
        sheet.write_rich_string(row, place, value[0], value[1], value[2:MAX_TEXT_LENGTH], *filter(None, [style]))
    else:
        sheet.write_string(row, place, value[:MAX_TEXT_LENGTH], style)  # `write` would make "=..." a formula

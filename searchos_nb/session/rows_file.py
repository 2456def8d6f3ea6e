"""Enriching a CSV or Excel file as people save it.

Each of the user's own cells is kept with its type and format, so that an export can give it back unchanged.
"""

import datetime
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from searchos_nb.errors import BadInput
from searchos_nb.pages import Sheet, read_sheet
from searchos_nb.pages.nodes import tidy
from searchos_nb.report import OriginalCell
from searchos_nb.session.enriching import enrich
from searchos_nb.session.overlay import RowsFile
from searchos_nb.session.session import Session
from searchos_nb.text import fold
from searchos_nb.values import Column, Data, coerce, convention_of, guess_type, to_array

# What people and programs write for a gap. In a text column they stay text: "NA" is also Namibia.
GAPS = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "–", "—", "?"})

_BARE_NUMBER = re.compile(r"[-+−]?[\d.,'’\s]+([eE][-+]?\d+)?")

_BLANK = OriginalCell("", None)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(?:\.(\d+))?")  # 007, +41 and 16-digit codes are not


def enrich_file(
    path: Path,
    columns: Sequence[str | Column],
    key: Sequence[str] | None,
    context: Sequence[str] | None,
    **options: Any,
) -> Session:
    """Read a sheet, and start to fill the given `columns`, or else its empty ones."""
    sheet = _under_its_header(read_sheet(path, having=key or ()), key or ())
    if not sheet.rows:
        raise BadInput(f"{path} has a header and no rows.")
    cells = read_originals(path, sheet)
    empty = [name for name, own in zip(sheet.headers, cells, strict=True) if name and not any(c.text for c in own)]
    wanted = [_named_as_in(sheet, column) for column in columns or empty]
    if not wanted:
        raise BadInput(f"{path} has no empty column. Name what to look up with --column.")
    key, context = ([_header(sheet, name) for name in names or ()] for names in (key, context))
    specs = {spec.name: spec for spec in (Column(c, guess_type(c)) if isinstance(c, str) else c for c in wanted)}
    others = [name for name in sheet.headers if name not in specs]
    naming = [*(key or (others if len(others) == 1 else ())), *context]

    series = []
    for place, name in enumerate(sheet.headers):
        spec = specs.get(name) if sheet.headers.count(name) == 1 and name not in key else None
        if name in empty:
            series.append(pd.Series(pd.NA, range(len(sheet.rows)), object))  # so that what is found keeps its type
        elif spec and spec.type not in ("text", "category", "list", "url"):
            wanted = [spec if column == name else column for column in wanted]
            series.append(_typed_column(cells[place], spec, sheet))
            if spec.numeric:
                cells[place] = _as_numbers(cells[place], series[-1], sheet)
        elif spec or name in naming:  # a number that names something is text
            series.append(pd.Series([row[place] or None for row in sheet.rows], dtype="string"))
        else:
            series.append(_passed_through(cells[place]))
    table = pd.concat(series, axis=1).set_axis(sheet.headers, axis=1)
    originals = {(row, place): cell for place, own in enumerate(cells) for row, cell in enumerate(own) if cell.text}
    file = RowsFile(str(path.resolve()), originals)
    return enrich(table, wanted, key or None, context=context or None, _file=file, **options)


def _under_its_header(sheet: Sheet, key: Sequence[str]) -> Sheet:
    """Return the sheet with the header line that has the key.

    A line of group names above the header may have been joined to it, or taken for it.
    """
    unstacked = replace(sheet, headers=tuple(header.rpartition(" > ")[2] for header in sheet.headers))
    lower = replace(sheet, headers=sheet.rows[0], rows=sheet.rows[1:]) if sheet.rows else sheet
    readings = (sheet, unstacked, lower)
    return next((one for one in readings if all(_header(one, name) in one.headers for name in key)), sheet)


def _header(sheet: Sheet, name: str) -> str:
    """The header that a name means, whatever its case and spacing."""
    alike = [header for header in sheet.headers if fold(header).split() == fold(name).split()]
    return alike[0] if len(alike) == 1 else name


def _named_as_in(sheet: Sheet, column: str | Column) -> str | Column:
    return _header(sheet, column) if isinstance(column, str) else replace(column, name=_header(sheet, column.name))


def _passed_through(cells: list[OriginalCell]) -> "pd.Series[Any]":
    """A column that is not looked up, in a dtype that loses nothing."""
    values = pd.Series([cell.value if cell.text else None for cell in cells], dtype=object)
    kinds = set(map(type, values.dropna()))
    if kinds <= {str}:
        return values.astype("string")
    return values.astype("Int64" if kinds == {int} else "Float64") if kinds <= {int, float} else values


def _typed_column(cells: list[OriginalCell], column: Column, sheet: Sheet) -> "pd.Series[Any]":
    """Read a column's cells as its type. One that is ambiguous or says more, as "€500" does, stays text."""
    style = replace(convention_of([cell.text for cell in cells]), decimal_in_doubt=sheet.decimal_in_doubt)
    if sheet.decimal:
        style = replace(style, decimal_comma=sheet.decimal == ",")
    values: list[Data | None] = [None if cell.text.lower() in GAPS else cell.text or None for cell in cells]
    unread = {place for place, text in enumerate(values) if text}
    for place in sorted(unread):
        if not column.numeric or _BARE_NUMBER.fullmatch(cells[place].text):
            with suppress(BadInput):
                values[place] = coerce(cells[place].text, column, convention=style)
                unread.remove(place)
    return pd.Series(values, dtype=object) if unread else pd.Series(to_array(values, column))


def _as_numbers(cells: list[OriginalCell], values: "pd.Series[Any]", sheet: Sheet) -> list[OriginalCell]:
    """Give the user's cells their numbers, written with a decimal point if the sheet has decimal commas.

    Found numbers have a decimal point. Beside them, the user's 1.234 for a thousand would be misread.
    """
    numbers = []
    for cell, value in zip(cells, values.tolist(), strict=True):
        if isinstance(value, int | float):
            cell = cell._replace(text=f"{value:.15g}" if sheet.decimal == "," else cell.text, value=value)
        numbers.append(cell)
    return numbers


def read_originals(path: Path, sheet: Sheet) -> list[list[OriginalCell]]:
    """Return a sheet's cells with the types and formats that the user gave them, column by column."""
    columns = list(zip(*sheet.rows, strict=True))
    body = path.read_bytes()
    for grid in _grids(body) if body.startswith(b"PK\x03\x04") else ():
        if found := _in_grid(columns, grid):
            return found
    return [_from_text(texts, sheet) for texts in columns]


def _grids(body: bytes) -> Iterator[list[Sequence[OriginalCell]]]:
    """The columns of each visible worksheet. A cell's text is what the sheet's reader makes of it."""
    from openpyxl import load_workbook

    from searchos_nb.pages.sheets.xlsx import read_xlsx

    with closing(load_workbook(io.BytesIO(body), read_only=True, data_only=True)) as book:
        for title, rows in read_xlsx(body, as_source=False):
            worksheet: Any = book[title]
            worksheet.reset_dimensions()
            lines = [
                [_from_cell(tidy(text or ""), cell) for text, cell in zip_longest(texts, cells)]
                for texts, cells in zip(rows, worksheet.iter_rows(), strict=False)
            ]
            yield list(zip_longest(*lines, fillvalue=_BLANK))


def _from_cell(text: str, cell: Any) -> OriginalCell:
    if cell is None or cell.value is None:  # it may be covered by a merged cell
        return OriginalCell(text, text)
    return OriginalCell(text, cell.value, "" if cell.number_format == "General" else cell.number_format or "")


def _in_grid(columns: Sequence[Sequence[str]], grid: list[Sequence[OriginalCell]]) -> list[list[OriginalCell]] | None:
    """Find the sheet's columns in a worksheet, where they stand in the same order, perhaps with others between."""
    remaining = iter(grid)
    found = []
    for texts in columns:
        candidates = (_among(texts, cells) for cells in (remaining if any(texts) else [()]))
        if not (column := next(filter(None, candidates), None)):
            return None
        found.append(column)
    return found


def _among(texts: Sequence[str], cells: Sequence[OriginalCell]) -> list[OriginalCell] | None:
    """The cells that have these texts in this order, with titles, headers and totals passed over."""
    remaining = iter(cells)
    found = [next((cell for cell in remaining if cell.text == text), None) if text else _BLANK for text in texts]
    return None if None in found else list(filter(None, found))


def _from_text(texts: Sequence[str], sheet: Sheet) -> list[OriginalCell]:
    """Type a column of text as numbers or days, if all of it is and nothing would be lost by that."""
    filled = list(filter(None, texts))
    if all(map(_DAY.fullmatch, filled)):
        with suppress(ValueError):
            return [OriginalCell(text, datetime.date.fromisoformat(text)) if text else _BLANK for text in texts]
    marks = str.maketrans(",.", ".," if sheet.decimal == "," else ",.")
    numbers = {text: _NUMBER.fullmatch(text.translate(marks)) for text in filled}
    matches = [match for match in numbers.values() if match and len(match[1] + (match[2] or "")) <= 15]
    decimals = {len(match[2] or "") for match in matches}
    # 1.1 beside 1.10 is a version, and 1.234 alone may be a thousand.
    is_unclear = len({float(match[0]) for match in matches}) < len(matches) or (3 in decimals and not sheet.decimal)
    if len(matches) < len(numbers) or is_unclear:
        return [OriginalCell(text, text) for text in texts]
    return [_from_number(text, match) if (match := numbers.get(text)) else _BLANK for text in texts]


def _from_number(text: str, match: re.Match[str]) -> OriginalCell:
    if decimals := match[2]:
        return OriginalCell(text, float(match[0]), "0.".ljust(len(decimals) + 2, "0"))
    return OriginalCell(text, int(match[0]), "0")

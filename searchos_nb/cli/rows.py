"""A sheet as people save it, made into the table that `enrich` fills."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from searchos_nb.errors import BadInput
from searchos_nb.pages import Sheet, read_sheet
from searchos_nb.session import Session, enrich
from searchos_nb.values import Column, Data, coerce, convention, fold, guess_type, to_array

# What people and programs write for a gap. In a text column they stay text: "NA" is also Namibia.
GAPS = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "–", "—", "?"})


def enrich_file(
    path: Path,
    columns: Sequence[str | Column],
    key: Sequence[str] | None,
    context: Sequence[str] | None,
    **options: Any,
) -> Session:
    """Only the columns to fill are typed. The others are the user's own, and pass through as they were written."""
    sheet = _under_its_header(read_sheet(path, having=key or ()), key or ())
    if not sheet.rows:
        raise BadInput(f"{path} has a header and no rows.")
    table = pd.DataFrame([[cell or None for cell in row] for row in sheet.rows], columns=sheet.headers, dtype="string")
    empty = [name for name, cells in table.items() if name and cells.isna().all()]
    table = table.astype(dict.fromkeys(empty, object))  # so that what is found keeps its type
    wanted = [_as_in(sheet, column) for column in columns or map(str, empty)]
    if not wanted:
        raise BadInput(f"{path} has no empty column. Name what to look up with --column.")
    key, context = ([_header(sheet, name) for name in names or ()] for names in (key, context))
    for place, column in enumerate(wanted):
        spec = Column(column, guess_type(column)) if isinstance(column, str) else column
        is_typed = spec.type not in ("text", "category", "list", "url")
        if is_typed and sheet.headers.count(spec.name) == 1 and spec.name not in (*key, *empty):
            wanted[place], table[spec.name] = spec, _typed(table[spec.name].fillna("").tolist(), spec, sheet)
    return enrich(table, wanted, key or None, context=context or None, **options)


def _under_its_header(sheet: Sheet, key: Sequence[str]) -> Sheet:
    """A line of group names above the header is joined to it, or passes for it. The key shows which line is meant."""
    unstacked = replace(sheet, headers=tuple(header.rpartition(" > ")[2] for header in sheet.headers))
    lower = replace(sheet, headers=sheet.rows[0], rows=sheet.rows[1:]) if sheet.rows else sheet
    readings = (sheet, unstacked, lower)
    return next((one for one in readings if all(_header(one, name) in one.headers for name in key)), sheet)


def _header(sheet: Sheet, name: str) -> str:
    """The header that a name means, whatever its case and spacing."""
    alike = [header for header in sheet.headers if fold(header).split() == fold(name).split()]
    return alike[0] if len(alike) == 1 else name


def _as_in(sheet: Sheet, column: str | Column) -> str | Column:
    return _header(sheet, column) if isinstance(column, str) else replace(column, name=_header(sheet, column.name))


def _typed(cells: list[str], column: Column, sheet: Sheet) -> "pd.Series[Any]":
    """A cell that is no such value, or an ambiguous one, stays as it was written."""
    style = convention(cells)
    if sheet.decimal:
        style = replace(style, decimal_comma=sheet.decimal == ",")
    values: list[Data | None] = []
    all_fit = True
    for cell in cells:
        try:
            values.append(None if not cell or cell.lower() in GAPS else coerce(cell, column, convention=style))
        except BadInput:
            values.append(cell)
            all_fit = False
    return pd.Series(to_array(values, column)) if all_fit else pd.Series(values, dtype=object)

"""Gives a source's cells the meaning that their table gives them. The user's own rows do not pass through here."""

import re
from dataclasses import replace

from searchos_nb.pages.labels import is_figure
from searchos_nb.pages.sheets.cells import ScaledFigure, StruckText
from searchos_nb.pages.sheets.table import Sheet
from searchos_nb.text import terms
from searchos_nb.values.scales import statement_in
from searchos_nb.values.units import measures_in

_SAMPLE = 5  # rows that show what a column holds

_HXL_TAG = re.compile(r"#[a-z]\w*(?: ?\+[a-z]\w*)*", re.IGNORECASE)  # of the Humanitarian Exchange Language
_MISSING = re.compile(r"missing|no[ _-]?data|not available|fill[ _]?value", re.IGNORECASE)
# A number that is negative or all nines, and counts nothing. Any other beside "missing" is likely a count or a year.
_MISSING_CODE = re.compile(
    r"(?<![\w.,/-])(?<!below )(?<!above )(?<!under )(?<!to )"
    r"(?:-\d+|9{2,}(?! (?!is |means|denotes|indicates|marks|stands|for |or |and )[a-z]))(?:\.\d+)?"
    r"(?![\w%]|[.,-]\d)"
)
_CLAUSE_END = re.compile(r";|\. |, (?![-\d])")
_ZERO_FRACTION = re.compile(r"[.,]0+$")


def without_column_labels(table: Sheet) -> Sheet:
    """Drop a first row that only numbers or tags the columns."""
    if len(table.rows) < 2 or len(table.headers) < 2:
        return table
    first, below = table.rows[0], table.rows[1 : 1 + _SAMPLE]
    if _numbers_columns(first):
        is_label = len(first) > 2 or not first[0].isdecimal()
        is_label &= any(all(cell[:1].isalpha() for cell in column) for column in zip(*below, strict=True))
    else:
        tags = list(filter(None, first))
        is_label = len(tags) > 1 and all(map(_HXL_TAG.fullmatch, tags))
        is_label = is_label and not any(cell.startswith("#") for row in below for cell in row)
    return replace(table, rows=table.rows[1:]) if is_label else table


def _numbers_columns(row: tuple[str, ...]) -> bool:
    return all(cell.strip("()[]") == str(number) for number, cell in enumerate(row, 1))


def without_missing_codes(table: Sheet, remarks: list[str]) -> Sheet:
    """Empty the cells that hold a number which one of the sheet's remarks declares to stand for a missing value."""
    clauses = (clause for remark in remarks for clause in _CLAUSE_END.split(remark) if _MISSING.search(clause))
    codes = {_ZERO_FRACTION.sub("", code) for clause in clauses for code in _MISSING_CODE.findall(clause)}
    if not codes:
        return table
    starts = tuple(codes)

    def value(cell: str) -> str:
        return "" if cell.startswith(starts) and _ZERO_FRACTION.sub("", cell) in codes else cell

    # In the first column, 99 is more likely the row's number.
    rows = ((row[0] if row[0].isdecimal() else value(row[0]), *map(value, row[1:])) for row in table.rows)
    return replace(table, rows=tuple(rows))


def on_stated_scale(table: Sheet, sheet_name: str) -> Sheet:
    """Write a figure as its format scales it, where its header, its row or a remark states a magnitude.

    Such words describe the figure that is shown. Without them, only the whole number is right.
    """
    names = [set(terms(header)) for header in table.headers]
    columns = [any(measure.power for measure in measures_in(header)) for header in table.headers]
    for remark in (sheet_name, *table.titles, *table.inherited, *table.notes):
        measure, subject = statement_in(remark)
        named = [bool(subject & name) for name in names]
        # A title's subject that is no column's is the whole table's. A note's may be anything.
        is_about_all = not subject or not (any(named) or remark in table.notes)
        if measure.power:
            columns = [stated or is_named or is_about_all for stated, is_named in zip(columns, named, strict=True)]

    def scaled(row: tuple[str, ...]) -> tuple[str, ...]:
        in_row = any(_states_magnitude(cell) for cell in row if type(cell) is str and not is_figure(cell))
        return tuple(
            cell.shown if isinstance(cell, ScaledFigure) and (in_column or in_row) else cell
            for cell, in_column in zip(row, columns, strict=True)
        )

    return replace(table, rows=tuple(map(scaled, table.rows)))


def _states_magnitude(text: str) -> bool:
    return bool(statement_in(text)[0].power)


def without_struck_cells(table: Sheet) -> tuple[Sheet, list[str]]:
    """Empty the cells that are struck out, and drop each row that starts with one. Also gives those rows' names."""
    rows: list[tuple[str, ...]] = []
    names: list[str] = []
    for row in table.rows:
        if StruckText not in map(type, row):
            rows.append(row)
            continue
        if isinstance(name := next(filter(None, row)), StruckText):
            names.append(name)
        else:
            rows.append(tuple("" if isinstance(cell, StruckText) else cell for cell in row))
    return replace(table, rows=tuple(rows)), names

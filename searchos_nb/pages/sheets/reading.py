"""Reads the rows of a CSV file or a workbook as tables, and puts those into a tree."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Literal, NamedTuple

from searchos_nb.pages.nodes import Tree, blocks, tidy
from searchos_nb.pages.sheets import delimited, source_values
from searchos_nb.pages.sheets.cells import ScaledFigure, StruckText, UnsavedFormula
from searchos_nb.pages.sheets.regions import find_regions
from searchos_nb.pages.sheets.table import (
    Row,
    Sheet,
    find_table,
    states_measure,
    to_nodes,
)
from searchos_nb.pages.summaries import TOTAL_NAME

_TEXT_FORMULA = re.compile(r'="[^"]*"')
_HEAD = 10_000  # characters
_MAX_NAMED = 5  # rows in a shortfall


class NamedTables(NamedTuple):
    """A sheet's name, its tables, and a sentence for each part of it that was not read."""

    name: str
    tables: list[Sheet]
    shortfalls: tuple[str, ...] = ()


def tables_of_text(text: str, as_source: bool) -> list[NamedTables]:
    """Find the tables in CSV or TSV text, and return them as those of one sheet with no name."""
    rows, delimiter = delimited.split(text)
    if '="' in text[:_HEAD]:  # an export wraps its cells so, or Excel would drop their leading zeros
        rows = [[cell[2:-1] if _TEXT_FORMULA.fullmatch(cell) else cell for cell in row] for row in rows]
    del text  # up to 50 MB
    decimal, in_doubt = delimited.decimal_mark(rows, delimiter)
    for row in rows:
        row[:] = map(tidy, row)  # in place, so that a large sheet is not held twice
    tables = _tables(rows, as_source, is_delimited=True)
    return [NamedTables("", [replace(table, decimal=decimal, decimal_in_doubt=in_doubt) for table in tables])]


def tables_of_workbook(sheets: Iterable[tuple[str, list[Row]]], as_source: bool) -> list[NamedTables]:
    """Find the tables on each sheet of a workbook.

    Its numbers are written with a decimal point, but those that were typed as text may show a comma.
    """
    return [_workbook_sheet(name, rows, as_source) for name, rows in sheets]


def _workbook_sheet(name: str, rows: list[Row], as_source: bool) -> NamedTables:
    decimal: Literal["."] | None = None if delimited.shows_comma(rows) else "."
    kinds = set(map(type, chain.from_iterable(rows)))
    shortfalls = []
    if UnsavedFormula in kinds and (numbers := _unsaved_rows(rows)):
        shortfalls.append(
            f'Sheet "{name}" has formulas with no saved result, which were not read ({_some_rows(numbers)}). '
            "Open the file in a spreadsheet program, recalculate it and save it."
        )
    for row in rows:
        row[:] = map(tidy if kinds == {str} else _tidy_keeping_kind, row)
    tables = [replace(table, decimal=decimal) for table in _tables(rows, as_source, is_delimited=False)]
    if ScaledFigure in kinds:
        tables = [source_values.on_stated_scale(table, name) for table in tables]
    if StruckText in kinds:
        results = list(map(source_values.without_struck_cells, tables))
        tables = [table for table, _ in results]
        if struck := [f'"{row}"' for _, names in results for row in names]:
            shortfalls.append(f'What is struck out on sheet "{name}" was left out ({_some_rows(struck)}).')
    return NamedTables(name, tables, tuple(shortfalls))


def _unsaved_rows(rows: list[Row]) -> list[str]:
    """The numbers of the rows that have a formula with no saved result, but for totals, which are left out anyway."""
    unsaved = ((number, row) for number, row in enumerate(rows, 1) if UnsavedFormula in map(type, row))
    return [str(number) for number, row in unsaved if not TOTAL_NAME.fullmatch(row[0])]


def _tidy_keeping_kind(cell: str) -> str:
    if isinstance(cell, ScaledFigure):
        return cell
    text = tidy(cell)
    return StruckText(text) if text and isinstance(cell, StruckText) else text


def _some_rows(names: list[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return f"{'rows' if len(names) > 1 else 'row'} {', '.join(names[:_MAX_NAMED])}{more}"


def to_tree(sheets: list[NamedTables]) -> Tree:
    """Put the tables of all sheets into one tree, with each sheet's name as a heading above its tables."""
    tree = Tree([])
    for name, tables, shortfalls in sheets:
        tree.shortfalls += shortfalls
        tree.nodes += blocks(name, "heading", 1) if tables else []
        for table in tables:
            tree.nodes += to_nodes(table)
            tree.shortfalls += [table.doubt] if table.doubt else []
            tree.decimal, tree.decimal_in_doubt = table.decimal, table.decimal_in_doubt
    return tree


def with_continuations(sheets: list[NamedTables]) -> Iterator[Sheet]:
    """Yield each table, with the rows of the later ones on its sheet that have the same header."""
    for _, tables, _ in sheets:
        for number, table in enumerate(tables):
            rows = (row for other in tables[number:] if other.headers == table.headers for row in other.rows)
            yield replace(table, rows=tuple(rows))


def _tables(source: list[Row], as_source: bool, is_delimited: bool) -> list[Sheet]:
    if not (numbered := [(number, row) for number, row in enumerate(source, 1) if any(row)]):
        return []
    regions = find_regions(numbered, as_source)
    first, *later = (replace(find_table(region, is_delimited, as_source), doubt=doubt) for region, doubt in regions)
    measures = tuple(filter(states_measure, first.titles))  # "All figures in thousands" holds for the whole sheet
    later = [table if any(map(states_measure, table.titles)) else replace(table, inherited=measures) for table in later]
    tables = [first, *later]
    if as_source:
        remarks = [line for table in tables for line in (*table.titles, *table.notes)]
        tables = [source_values.without_missing_codes(source_values.without_column_labels(t), remarks) for t in tables]
    return list(_in_one_order(tables))


def _in_one_order(tables: list[Sheet]) -> Iterator[Sheet]:
    """Yield the tables. One that has an earlier one's headers in another order gets its columns in that one's order."""
    orders: dict[frozenset[str], tuple[str, ...]] = {}
    for table in tables:
        names = frozenset(table.headers)
        if len(names) < len(table.headers) or (headers := orders.setdefault(names, table.headers)) == table.headers:
            yield table
        else:
            columns = [table.headers.index(name) for name in headers]
            rows = tuple(tuple(row[column] for column in columns) for row in table.rows)
            yield replace(table, headers=headers, rows=rows)

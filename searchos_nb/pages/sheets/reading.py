"""Finds the tables in a file of sheets. On one sheet they may stand under or beside one another."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from searchos_nb.pages.nodes import Tree, blocks, tidy
from searchos_nb.pages.sheets import delimited
from searchos_nb.pages.sheets.table import (
    Numbered,
    Row,
    Sheet,
    count_filled,
    find_table,
    header_index,
    states_measure,
    to_nodes,
)
from searchos_nb.pages.sheets.unmarked_headers import has_figure, judge_header
from searchos_nb.pages.tables import is_figure, is_quantity
from searchos_nb.values import Column, Unreadable, read

Named = tuple[str, list[Sheet]]  # a sheet's name and its tables

_MAX_TITLES = 3  # lines above a later table's header
_AS_TEXT = re.compile(r'="[^"]*"')
_HEAD = 10_000  # characters
_SAMPLE = 5  # rows under a header that show what its columns hold


def tables_of_text(text: str, as_source: bool) -> list[Named]:
    """Find the tables in CSV or TSV text, and return them as those of one sheet with no name."""
    rows, delimiter = delimited.split(text)
    if '="' in text[:_HEAD]:  # an export wraps its cells so, or Excel would drop their leading zeros
        rows = [[cell[2:-1] if _AS_TEXT.fullmatch(cell) else cell for cell in row] for row in rows]
    del text  # up to 50 MB
    decimal, in_doubt = delimited.decimal_mark(rows, delimiter)
    tables = _tables(rows, as_source, is_delimited=True)
    return [("", [replace(table, decimal=decimal, decimal_in_doubt=in_doubt) for table in tables])]


def tables_of_workbook(sheets: Iterable[tuple[str, list[Row]]], as_source: bool) -> list[Named]:
    """The tables of each sheet.

    Its numbers are written with a point, but those that were typed as text may show a comma.
    """
    named = []
    for name, rows in sheets:
        decimal = None if delimited.shows_comma(rows) else delimited.POINT
        named.append((name, [replace(table, decimal=decimal) for table in _tables(rows, as_source, False)]))
    return named


def to_tree(sheets: list[Named]) -> Tree:
    """Put the tables of all sheets into one tree, with each sheet's name as a heading above its tables."""
    tree = Tree([])
    for name, tables in sheets:
        tree.nodes += blocks(name, "heading", 1) if tables else []
        for table in tables:
            tree.nodes += to_nodes(table)
            tree.shortfalls += [table.doubt] if table.doubt else []
            tree.decimal, tree.decimal_in_doubt = table.decimal, table.decimal_in_doubt
    return tree


def whole_lists(sheets: list[Named]) -> Iterator[Sheet]:
    """Each table, with the rows of the later ones on its sheet that have the same header."""
    for _, tables in sheets:
        for number, table in enumerate(tables):
            rows = (row for other in tables[number:] if other.headers == table.headers for row in other.rows)
            yield replace(table, rows=tuple(rows))


def _tables(source: list[Row], as_source: bool, is_delimited: bool) -> list[Sheet]:
    for row in source:
        row[:] = map(tidy, row)  # in place, so that a large sheet is not held twice
    if not (numbered := [(number, row) for number, row in enumerate(source, 1) if any(row)]):
        return []
    regions = _regions(numbered, as_source)
    first, *later = (replace(find_table(region, is_delimited), doubt=doubt) for region, doubt in regions)
    measures = tuple(filter(states_measure, first.titles))  # "All figures in thousands" holds for the whole sheet
    return [
        first,
        *(table if any(map(states_measure, table.titles)) else replace(table, inherited=measures) for table in later),
    ]


def _regions(rows: Numbered, as_source: bool) -> Iterator[tuple[Numbered, str]]:
    """Yield the rows of each table, with its titles and notes, and any doubt about where it starts.

    The user's own rows keep all their columns, whatever empty ones stand between them, and are not divided on a guess.
    """
    for strip in _strips(rows) if as_source else [rows]:
        starts = dict(_table_starts(strip, may_guess=as_source))
        for start, end in pairwise([*starts, len(strip)]):
            band = strip[start:end]
            for region in _strips(band) if as_source and len(starts) > 1 else [band]:
                yield region, starts[start]


def _table_starts(rows: Numbered, may_guess: bool) -> Iterator[tuple[int, str]]:
    """Yield the index at which each of the tables under one another starts, with a sentence if that is a guess."""
    yield 0, ""
    top = header_index(rows)
    index, names = top + 2, set(filter(None, rows[top][1]))
    has_figures = [has_figure(row) for _, row in rows]
    while index < len(rows) - 1:
        header, row = rows[top][1], rows[index][1]
        follows_gap = rows[index][0] > rows[index - 1][0] + 1
        is_title = not any(row[1:2]) and count_filled(row) == 1
        found, doubt = None, ""
        if follows_gap or not names.isdisjoint(rows[index + is_title][1]):
            found = _marked_header(rows, index, header)
        at = index + is_title
        if found is None and not has_figures[at] and (has_figures[index - 1] or any(has_figures[at + 1 : at + 2])):
            above, below = rows[max(top + 1, index - _SAMPLE) : index], rows[at + 1 : at + 1 + _SAMPLE]
            verdict = judge_header([row for _, row in above], rows[at][1], [row for _, row in below])
            if verdict == "sure" or (verdict == "likely" and may_guess):
                found, doubt = at, "" if verdict == "sure" else _doubt(*rows[at])
        if found is not None:
            yield index, doubt
            top, index, names = found, found + 1, set(filter(None, rows[found][1]))
        index += 1


def _marked_header(rows: Numbered, index: int, header: Row) -> int | None:
    """The index of a new table's header at or just below `index`, where a gap or a repeated name suggests one."""
    near = range(index, min(index + _MAX_TITLES + 1, len(rows) - 1))
    found = next((number for number in near if count_filled(rows[number][1]) > 1), None)
    return found if found is not None and _is_new_header(rows, found, header, is_titled=found > index) else None


def _doubt(number: int, row: Row) -> str:
    return (
        f'Row {number} ("{next(filter(None, row))}") has words among figures, and was read as the header of another '
        "table. If it is none, the table above lacks the rows from there on."
    )


def _is_new_header(rows: Numbered, index: int, header: Row, is_titled: bool) -> bool:
    row = rows[index][1]
    names, known = [cell for cell in row if cell], [cell for cell in header if cell]
    if len(known) < 2 or any(map(is_quantity, names)) or len(set(names)) < len(names):
        return False
    if names == known:
        return is_titled  # with no title between them, it only repeats for the next printed page
    if len(set(names) & set(known)) >= (1 if rows[index][0] > rows[index - 1][0] + 1 or is_titled else 2):
        return True
    below = [other for _, other in rows[index + 1 : index + 1 + _SAMPLE]]
    if any(_heads_figures(name, _column(below, column)) for column, name in enumerate(row) if column and name):
        return all(map(_is_name, names)) and (len(below) > 1 or len(names) > 2)
    above = [other for _, other in rows[max(0, index - _SAMPLE) : index] if other != header]
    if all(map(_is_name, names)) and len(below) > 1 and _figures_end(above, [row, *below]):
        return True
    stands_apart = is_titled or rows[index][0] > rows[index - 1][0] + 2
    is_full = all(count_filled(other) == len(names) for other in below[:2])
    return stands_apart and is_full and len(names) != len(known) and not any(map(is_figure, names))


def _figures_end(above: list[Row], below: list[Row]) -> bool:
    """Whether a column that held figures holds words from here on, in a table of another width."""
    if not above or count_filled(below[0]) == max(map(count_filled, above)):
        return False
    return any(
        len(figures := _column(above, column)) > 1
        and all(map(is_figure, figures))
        and len(words := _column(below, column)) == len(below)
        and all(_is_name(word) and not any(map(str.isdigit, word)) for word in words)
        for column in range(1, len(below[0]))
    )


def _heads_figures(name: str, cells: list[str]) -> bool:
    return not is_figure(name) and bool(cells) and all(any(map(str.isdigit, cell[:3])) for cell in cells[:2])


def _is_name(text: str) -> bool:
    """Whether a text could be a header, as "n/a" and other words for a blank could not."""
    try:
        read(text, Column("Name"))
    except Unreadable:
        return False
    return True


def _strips(rows: Numbered) -> list[Numbered]:
    """Divide the rows among tables that stand side by side.

    An empty column parts two tables if what is right of it has names of its own for its rows.
    """
    used = {column for _, row in rows for column, cell in enumerate(row) if cell}
    runs = [list(run) for is_used, run in groupby(range(max(used) + 1), used.__contains__) if is_used]
    cuts = [right[0] for left, right in pairwise(runs) if _stands_alone(rows, left, right)]
    if not cuts:
        return [rows]
    strips = [
        [(number, row[start:end]) for number, row in rows if any(row[start:end])]
        for start, end in pairwise([0, *cuts, max(used) + 1])
    ]
    # A title above the whole sheet is above each of its tables.
    titles = strips[0][: header_index(strips[0])]
    return [strips[0], *([title for title in titles if title[0] < strip[0][0] - 1] + strip for strip in strips[1:])]


def _stands_alone(rows: Numbered, left: list[int], right: list[int]) -> bool:
    sides = [
        [(number, part) for number, row in rows if count_filled(part := row[run[0] : run[-1] + 1]) > 1]
        for run in (left, right)
    ]
    if min(map(len, sides)) < 2:
        return False
    (_, left_header), (_, right_header) = sides[0][0], sides[1][0]
    names = [row[0] for _, row in sides[1][1:]]
    if left_header[0] and left_header[0] == right_header[0] and not any(map(is_quantity, names)):
        return True
    if not all(names) or any(map(is_quantity, names)) or len(set(names)) < len(names):
        return False
    has_figures = any(is_figure(cell) for cell in sides[1][1][1][1:])
    return has_figures or [number for number, _ in sides[0]] != [number for number, _ in sides[1]]


def _column(rows: list[Row], column: int) -> list[str]:
    return [row[column] for row in rows if column < len(row) and row[column]]

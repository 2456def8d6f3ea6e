"""Divides a sheet into its tables, which may stand under or beside one another."""

import re
from collections.abc import Iterator
from itertools import chain, groupby, pairwise, takewhile
from typing import Literal

from searchos_nb.pages.labels import COMMON_LABEL, has_digit, is_figure, is_label, is_quantity, is_year
from searchos_nb.pages.sheets.table import (
    BoldRow,
    NumberedRows,
    Row,
    count_filled,
    header_index,
    is_mostly_column_names,
)
from searchos_nb.text.patterns import CURRENCY_SIGNS
from searchos_nb.values import Column, Unreadable, read

_MAX_TITLES = 3  # lines above a later table's header
_SAMPLE = 5  # rows above or under a header that show what its columns hold

_STARTS_WITH_DIGIT = re.compile(r"\n[^\w\n]{0,3}\d")
_DATE = re.compile(r"\d+([-/.])\d+\1\d+")
_NO_FIGURES = ("empty", "words", "mixed")


def find_regions(rows: NumberedRows, as_source: bool) -> Iterator[tuple[NumberedRows, str]]:
    """Yield the rows of each table, with its titles and notes, and any doubt about where it starts.

    The user's own rows keep all their columns, whatever empty ones stand between them, and are not divided on a guess.
    """
    for strip in _side_by_side(rows) if as_source else [rows]:
        starts = dict(_table_starts(strip, may_guess=as_source))
        for start, end in pairwise([*starts, len(strip)]):
            band = strip[start:end]
            for region in _side_by_side(band) if as_source and len(starts) > 1 else [band]:
                yield region, starts[start]


def _table_starts(rows: NumberedRows, may_guess: bool) -> Iterator[tuple[int, str]]:
    """Yield the index at which each of the tables under one another starts, with a sentence if that is a guess."""
    yield 0, ""
    top = header_index(rows)
    index = top + 2
    names = set(filter(None, rows[top][1]))
    has_figures = [_has_figure(row) for _, row in rows]
    while index < len(rows) - 1:
        header, row = rows[top][1], rows[index][1]
        follows_gap = rows[index][0] > rows[index - 1][0] + 1
        is_title = not any(row[1:2]) and count_filled(row) == 1
        at = index + 1 if is_title else index  # where the next table's header would be
        found, doubt = None, ""
        if follows_gap or not names.isdisjoint(rows[at][1]):
            found = _marked_header(rows, index, header)
        if found is None and not has_figures[at] and (has_figures[index - 1] or any(has_figures[at + 1 : at + 2])):
            above = rows[max(top + 1, index - _SAMPLE) : index]
            # A note or another title ends the sample.
            below = takewhile(lambda line: count_filled(line[1]) > 1, rows[at + 1 : at + 1 + _SAMPLE])
            verdict = _judge_unmarked_header([row for _, row in above], rows[at][1], [row for _, row in below])
            if verdict == "sure" or (verdict == "likely" and may_guess):
                found = at
                doubt = "" if verdict == "sure" else _describe_guess(*rows[at], "has words among figures")
        is_open = found is None and may_guess and not has_figures[at]
        if is_open and (sign := _sign_of_header(rows, at, top, follows_gap)):
            found = at
            doubt = _describe_guess(*rows[at], sign)
        if found is not None:
            yield index, doubt
            top = found
            index = found + 1
            names = set(filter(None, rows[found][1]))
        index += 1


def _marked_header(rows: NumberedRows, index: int, header: Row) -> int | None:
    """The index of a new table's header at or just below `index`, where a gap or a repeated name suggests one."""
    near = range(index, min(index + _MAX_TITLES + 1, len(rows) - 1))
    found = next((number for number in near if count_filled(rows[number][1]) > 1), None)
    return found if found is not None and _is_new_header(rows, found, header, is_titled=found > index) else None


def _sign_of_header(rows: NumberedRows, index: int, top: int, follows_gap: bool) -> str:
    """What makes a row of words among words look like another header than the one at `top`, or "" if nothing does."""
    header, row = rows[top][1], rows[index][1]
    if isinstance(header, BoldRow) and isinstance(row, BoldRow):
        sign = "is in bold"
    elif row[0] and row[0] == header[0]:
        sign = "begins as the header does"
    elif follows_gap and any(map(COMMON_LABEL.fullmatch, row)) and all(is_label(cell, 2) for cell in row if cell):
        sign = "has a usual name for a column after an empty row"
    elif is_mostly_column_names(row):
        sign = "has mostly usual names for columns"
    elif follows_gap and _changes_columns(rows, index, top):
        sign = "fills other columns than the rows above an empty one"
    else:
        return ""
    names = set(filter(None, row))
    above = [other for _, other in rows[max(top + 1, index - _SAMPLE) : index] if count_filled(other) > 1]
    below = [other for _, other in rows[index + 1 : index + 1 + _SAMPLE]]
    is_among_bold = any(isinstance(near, BoldRow) for near in (*above[-1:], *below[:1]))
    if not (above and below) or is_among_bold or names <= set(header):
        return ""
    if any(map(is_mostly_column_names, (*above, *below[:1]))):
        return ""  # the table lists such words
    # An ordinary row tends to share a value with its neighbours, or to leave a cell empty.
    is_full = len(names) >= max(2, *map(count_filled, below[:2]))
    return sign if is_full and names.isdisjoint(chain(*above, *below)) else ""


def _changes_columns(rows: NumberedRows, index: int, top: int) -> bool:
    """Whether the rows above all fill the header's columns, and this row and those below all fill some other set."""
    above = [row for _, row in rows[max(top + 1, index - _SAMPLE) : index] if count_filled(row) > 1]
    below = [row for _, row in rows[index : index + 1 + _SAMPLE]]
    old, new = (
        {tuple(column for column, cell in enumerate(row) if cell) for row in part}
        for part in ([rows[top][1], *above], below)
    )
    is_header = all(is_label(cell, 3) and _could_be_header(cell) for cell in below[0] if cell)
    return len(above) > 1 and len(below) > 2 and len(old) == len(new) == 1 and old != new and is_header


def _describe_guess(number: int, row: Row, sign: str) -> str:
    return (
        f'Row {number} ("{next(filter(None, row))}") {sign}, and was read as the header of another table. '
        "If it is none, the table above lacks the rows from there on."
    )


def _is_new_header(rows: NumberedRows, index: int, header: Row, is_titled: bool) -> bool:
    """Whether a row that follows a gap or a title, or that repeats a name, starts a table other than `header`'s."""
    row = rows[index][1]
    names = [cell for cell in row if cell]
    known = [cell for cell in header if cell]
    if len(known) < 2 or any(map(is_quantity, names)) or len(set(names)) < len(names):
        return False
    if names == known:
        return is_titled  # with no title between them, it only repeats for the next printed page
    if len(set(names) & set(known)) >= (1 if rows[index][0] > rows[index - 1][0] + 1 or is_titled else 2):
        return True
    below = [other for _, other in rows[index + 1 : index + 1 + _SAMPLE]]
    if any(_heads_figures(name, _filled_cells(below, column)) for column, name in enumerate(row) if column and name):
        return all(map(_could_be_header, names)) and (len(below) > 1 or len(names) > 2)
    above = [other for _, other in rows[max(0, index - _SAMPLE) : index] if other != header]
    if all(map(_could_be_header, names)) and len(below) > 1 and _figures_end(above, [row, *below]):
        return True
    stands_apart = is_titled or rows[index][0] > rows[index - 1][0] + 2
    is_full = all(count_filled(other) == len(names) for other in below[:2])
    return stands_apart and is_full and len(names) != len(known) and not any(map(is_figure, names))


def _figures_end(above: list[Row], below: list[Row]) -> bool:
    """Whether a column that held figures holds words from here on, in a table of another width."""
    if not above or count_filled(below[0]) == max(map(count_filled, above)):
        return False
    return any(
        len(figures := _filled_cells(above, column)) > 1
        and all(map(is_figure, figures))
        and len(words := _filled_cells(below, column)) == len(below)
        and all(_could_be_header(word) and not has_digit(word) for word in words)
        for column in range(1, len(below[0]))
    )


def _heads_figures(name: str, cells: list[str]) -> bool:
    """Whether a text is no figure, and the cells just under it are."""
    return not is_figure(name) and bool(cells) and all(has_digit(cell[:3]) for cell in cells[:2])


def _could_be_header(text: str) -> bool:
    """Whether a text could be a header, as "n/a" and other words for a blank could not."""
    try:
        read(text, Column("Name"))
    except Unreadable:
        return False
    return True


def _has_figure(row: Row) -> bool:
    """Whether some cell starts like a number. This is quick enough to ask of every row."""
    return bool(_STARTS_WITH_DIGIT.search("\n" + "\n".join(row)))


def _judge_unmarked_header(above: list[Row], row: Row, below: list[Row]) -> Literal["sure", "likely", "no"]:
    """Whether a row is a new table's header, judging by the few rows on each side of it.

    It is "sure" if the table's width or a column's kind of figure changes there. It is "likely" if it only has words in
    several columns of figures, as a row such as "Cy, Absent, Excused" has too.
    """
    names = [cell for cell in row if cell]
    if min(len(above), len(below), len(names)) < 2 or len(set(names)) < len(names) or _has_figure(row):
        return "no"
    if any(cell in names for other in (*above, *below) for cell in other) or not all(map(_could_be_header, names)):
        return "no"
    interrupted, has_changed = 0, False
    for column in range(max(map(len, [*above, row, *below]))):
        old, own, new = (_column_kind(rows, column) for rows in (above, [row], below))
        if own == "empty" and new != "empty":
            return "no"
        if old == "mixed" or new == "mixed":
            continue
        is_in_figures = old not in _NO_FIGURES, new not in _NO_FIGURES
        interrupted += own == "words" and any(is_in_figures)
        has_changed |= old != new and ("empty" in (old, new) or all(is_in_figures))
    if interrupted and has_changed:
        return "sure"
    return "likely" if interrupted > 1 else "no"


def _column_kind(rows: list[Row], column: int) -> str:
    """The kind of value that all these rows have in a column, or "mixed"."""
    kinds = {_kind(row[column] if column < len(row) else "") for row in rows}
    if kinds == {"year", "figure"}:  # some counts look like years
        return "figure"
    return kinds.pop() if len(kinds) == 1 else "mixed"


def _kind(text: str) -> str:
    if not is_figure(text):
        return "words" if text else "empty"
    if is_year(text):
        return "year"
    return "date" if _DATE.match(text) else next((sign for sign in f"%{CURRENCY_SIGNS}:" if sign in text), "figure")


def _side_by_side(rows: NumberedRows) -> list[NumberedRows]:
    """Divide the rows among tables that stand side by side.

    An empty column parts two tables if what is right of it has names of its own for its rows.
    """
    used = {column for _, row in rows for column, cell in enumerate(row) if cell}
    runs = [list(run) for is_used, run in groupby(range(max(used) + 1), used.__contains__) if is_used]
    cuts = [right[0] for left, right in pairwise(runs) if _are_two_tables(rows, left, right)]
    if not cuts:
        return [rows]
    strips = [
        [(number, row[start:end]) for number, row in rows if any(row[start:end])]
        for start, end in pairwise([0, *cuts, max(used) + 1])
    ]
    # A title above the whole sheet is above each of its tables.
    titles = strips[0][: header_index(strips[0])]
    return [strips[0], *([title for title in titles if title[0] < strip[0][0] - 1] + strip for strip in strips[1:])]


def _are_two_tables(rows: NumberedRows, left: list[int], right: list[int]) -> bool:
    """Whether the runs of columns on the two sides of an empty one are separate tables."""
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


def _filled_cells(rows: list[Row], column: int) -> list[str]:
    return [row[column] for row in rows if column < len(row) and row[column]]

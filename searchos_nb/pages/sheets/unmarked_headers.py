"""Recognises the header of a table that starts directly under another, with no empty row or shared name to show it.

Only the values can tell: the header is a row of words among figures, and what the columns hold changes there.
"""

import re
from typing import Literal

from searchos_nb.pages.sheets.table import Row
from searchos_nb.pages.tables import is_figure, is_year
from searchos_nb.values.texts import is_placeholder

_STARTS_WITH_DIGIT = re.compile(r"\n[^\w\n]{0,3}\d")
_DATE = re.compile(r"\d+([-/.])\d+\1\d+")
_NO_FIGURES = ("empty", "words", "mixed")


def has_figure(row: Row) -> bool:
    """Whether some cell starts like a number. This is quick enough to ask of every row."""
    return bool(_STARTS_WITH_DIGIT.search("\n" + "\n".join(row)))


def judge_header(above: list[Row], row: Row, below: list[Row]) -> Literal["sure", "likely", "no"]:
    """Whether a row is a new table's header, judging by the few rows on each side of it.

    It is "sure" if the table's width or a column's kind of figure changes there. It is "likely" if it only has words in
    several columns of figures, as a row such as "Cy, Absent, Excused" has too.
    """
    names = [cell for cell in row if cell]
    if min(len(above), len(below), len(names)) < 2 or len(set(names)) < len(names) or has_figure(row):
        return "no"
    if any(cell in names for other in (*above, *below) for cell in other) or any(map(is_placeholder, names)):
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
    return "date" if _DATE.match(text) else next((sign for sign in "%$€£¥₹:" if sign in text), "figure")

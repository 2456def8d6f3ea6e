"""Tells a table's totals, averages and notes from the rows that are its entries."""

import math
import re
from collections.abc import Sequence

from searchos_nb.pages.document import Table
from searchos_nb.pages.labels import is_figure

NOTE_START = re.compile(r"[#*©]|\d\. |\(?\d\) ")
MAX_FOOT_ROWS = 8
MIN_ADDENDS = 4  # rows; fewer may add up to the next by chance

_SUMMARY_WORDS = r"(?:grand |sub-?)?totals?|sum|summe|gesamt|average|mean|median|合计|总计|小计|平均"
_SUMMARY_NAME = re.compile(rf"\W*(?:{_SUMMARY_WORDS})(?: \(.*\))?\W*", re.IGNORECASE)
_FOOT_START = re.compile(rf"(?:{_SUMMARY_WORDS}|number of)\b|(?:notes?|sources?|注|来源)(?:[:：]|$)", re.IGNORECASE)

Row = Sequence[str]


def is_total(row: Row, above: Sequence[Row]) -> bool:
    """Whether a row is named as a total and sums the rows above. The name is not enough: "Total" is also a firm."""
    columns = (column for column, text in enumerate(row) if is_figure(text))
    return bool(_SUMMARY_NAME.fullmatch(row[0])) and any(
        math.isclose(_amount(row[column]), sum(_amount(other[column]) for other in above), abs_tol=len(above))
        for column in columns
    )


def summary_names(table: Table, place: int) -> list[str]:
    """What the column at `place` holds in the rows that are no entries: totals anywhere, and the table's foot."""
    names = table.column(place)
    totals = [number for number, name in enumerate(names) if _SUMMARY_NAME.fullmatch(name)]
    numbers = [number for number in totals if not _describes_a_thing(table, number)]
    numbers += range(_foot_start(table), len(names))
    entries = {name for number, name in enumerate(names) if number not in numbers} if numbers else set()
    return [name for name in dict.fromkeys(names[number] for number in numbers) if name and name not in entries]


def _describes_a_thing(table: Table, number: int) -> bool:
    """Whether a row has words beside its name, as a firm called "Total" has its country, and is not the last."""
    texts = {cell.text for cell in table.rows[number].cells}
    return sum(text[:1].isalpha() and text.istitle() for text in texts) > 1 and number < len(table.rows) - 1


def _foot_start(table: Table) -> int:
    """The number of the row from which on the table only sums up or remarks, or else the number of all rows.

    Such rows are emptier than the entries, and the first says what it is. A last row of sums may have any name.
    """
    count = len(table.rows)
    first = max(0, count - 2 * MAX_FOOT_ROWS)
    rows = [[cell.text for cell in row.cells if cell.text] or [""] for row in table.rows[first:]]
    for start in range(max(2, len(rows) - MAX_FOOT_ROWS), len(rows)):
        opening = rows[start]
        is_note = len(opening) == 1 and NOTE_START.match(opening[0])
        is_emptier = max(map(len, rows[start:])) < max(map(len, rows[:start]))
        if is_emptier and (is_note or _FOOT_START.match(opening[0])):
            return first + start
    return count - 1 if count > MIN_ADDENDS and _summed_columns(table) >= 2 else count


def _summed_columns(table: Table) -> int:
    """In how many columns the last figure is the sum of the others."""
    count = 0
    for place, cell in enumerate(table.rows[-1].cells):
        if is_figure(cell.text) and all(map(is_figure, texts := table.column(place))):
            *parts, last = map(_amount, texts)
            if max(parts) < last and math.isclose(sum(parts), last, rel_tol=0.01):
                count += 1
    return count


def _amount(text: str) -> int:
    """A figure's whole part, whichever marks it is written with."""
    return int(re.sub(r"\D", "", re.sub(r"[.,]\d\d?$", "", text))[:18] or 0)

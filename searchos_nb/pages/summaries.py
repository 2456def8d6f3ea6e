"""Tells a table's totals, averages and notes from the rows that are its entries."""

import re
from collections.abc import Sequence
from statistics import fmean

from searchos_nb.pages.document import Table
from searchos_nb.pages.labels import is_figure, is_year
from searchos_nb.text import STOP_WORDS

NOTE_START = re.compile(r"[#*©]|\d\. |\(?\d\) ")
MAX_FOOT_ROWS = 8
MAX_SUSPECTS = 200  # rows with a summary's word in their name; in more, it is a part of ordinary names
MAX_LEVELS = 4  # of an outline
MIN_ADDENDS = 4  # rows; fewer may add up to the next by chance

_TOTAL = r"(?:grand |sub-?)?totals?|sum|summe|gesamt\w*|合计|总计|小计"
_AVERAGE = r"average|mean|median|平均"
TOTAL_NAME = re.compile(rf"[\W_]*(?:{_TOTAL})(?: \(.*\))?\W*", re.IGNORECASE)
_AVERAGE_NAME = re.compile(rf"\W*(?:{_AVERAGE})(?: \(.*\))?\W*", re.IGNORECASE)
# What a summary covers. Other words may make a name, as in "Moving average" and "Nikkei Average".
_SCOPE = (
    r"overall|combined|(?:un)?weighted|all \w+|national|regional|provincial|global|(?-i:[A-Z][A-Z.]{1,4}(?:-?\d\d)?)"
    r"|(?:nation|country|state|county|city|district|world|industry|sector|company|group|league|class)(?:-?wide)?"
)
_SCOPED_NAME = re.compile(rf"\W*(?:{_SCOPE}) (?P<summary>.+)", re.IGNORECASE)
_SUMMARY_WORD = re.compile(rf"\b_?(?:{_TOTAL}|{_AVERAGE})\b", re.IGNORECASE)
_ROW_COUNT = r"\(?[\d,]+ (?:row|record)s?\b"  # as a database's client writes under a result
_REMARK = re.compile(rf"{NOTE_START.pattern}|\W+ |.*[:：]|(?i:notes?|sources?)$|{_ROW_COUNT}")

Row = Sequence[str]


def is_total(row: Row, above: Sequence[Row]) -> bool:
    """Whether a row is named as a total and sums the rows above. The name is not enough: "Total" is also a firm."""
    columns = ((text, [other[place] for other in above]) for place, text in enumerate(row) if is_figure(text))
    return bool(TOTAL_NAME.fullmatch(row[0])) and any(_is_sum(text, _amounts(texts)) for text, texts in columns)


def summary_names(table: Table, place: int) -> list[str]:
    """What the column at `place` holds in the rows that are no entries: totals, averages and the table's foot."""
    names = table.column(place)
    suspects = [number for number, name in enumerate(names) if _SUMMARY_WORD.search(name)]
    figures = _Figures(table, suspects)
    numbers = {n for n in suspects if len(suspects) <= MAX_SUSPECTS and _is_summary(table, n, names[n], figures)}
    end = _foot_start(table, names, numbers)
    numbers.update(range(end, len(names)))
    # Two sums tell whatever the row is called. One is enough for "All stores".
    if end > MIN_ADDENDS and figures.count_sums(end - 1) >= (1 if names[end - 1].startswith("All ") else 2):
        numbers.add(end - 1)
    if 0 < end < len(names) and TOTAL_NAME.fullmatch(names[end]):
        numbers.update(figures.leading_subtotals(end))
    entries = {name for number, name in enumerate(names) if number not in numbers} if numbers else set()
    return [name for name in dict.fromkeys(names[n] for n in sorted(numbers)) if name and name not in entries]


class _Figures:
    """Compares a row's figures with those of the rows that are not `suspects` of being summaries."""

    def __init__(self, table: Table, suspects: Sequence[int]) -> None:
        self._table, self.suspects = table, suspects
        self._columns: dict[int, list[float | None]] = {}

    def count_sums(self, number: int) -> int:
        """In how many columns a row has the sum of all entries, or of those since the last suspect."""
        since = max((suspect for suspect in self.suspects if suspect < number), default=0)
        count = 0
        for place, text in self._own(number):
            above = _amounts([self._table.rows[number - 1].cells[place].text])
            if number in self.suspects or _amount(text) > max(above, default=0):  # which spares reading the column
                groups = self._entries(place, number), self._entries(place, number, range(since, number))
                count += any(len(parts) > 1 and max(parts) < _amount(text) and _is_sum(text, parts) for parts in groups)
        return count

    def leading_subtotals(self, total: int) -> list[int]:
        """The rows that sum those under them, as in a pivot table. They must account for all rows above the `total`."""
        for place, text in self._own(total):
            amounts = [_amount(cell) if is_figure(cell) else 0 for cell in self._table.column(place)[:total]]
            # Each level of the outline adds up to the total once.
            levels = round(sum(amounts) / _amount(text)) if _amount(text) else 0
            if 2 <= levels <= MAX_LEVELS and _rounds_to(sum(amounts), levels * _amount(text), total):
                heads = _group_heads(amounts, range(total), levels)
                if heads and 1 < len(heads) < total * (levels - 1) / levels:  # or equal figures would pass for groups
                    return heads
        return []

    def are_means(self, number: int) -> bool:
        """Whether each of a row's figures is the mean of its column, rounded. In a list by date, a year often is."""
        columns = [(text, self._entries(place, number)) for place, text in self._own(number) if not is_year(text)]
        return bool(columns) and all(parts and _rounds_to(fmean(parts), _amount(text), 1) for text, parts in columns)

    def are_small(self, number: int) -> bool:
        """Whether each of a row's figures is less than some entry's, as a total's cannot be."""
        columns = [(_amount(text), self._entries(place, number)) for place, text in self._own(number)]
        return bool(columns) and all(own < max(parts, default=0) for own, parts in columns)

    def _own(self, number: int) -> list[tuple[int, str]]:
        return [(place, cell.text) for place, cell in enumerate(self._table.rows[number].cells) if is_figure(cell.text)]

    def _entries(self, place: int, but: int, among: range | None = None) -> list[float]:
        if place not in self._columns:
            self._columns[place] = [_amount(text) if is_figure(text) else None for text in self._table.column(place)]
        column, left_out = self._columns[place], {but, *self.suspects}
        found = (column[n] for n in (range(len(column)) if among is None else among) if n not in left_out)
        return [amount for amount in found if amount is not None]


def _group_heads(amounts: Sequence[float], rows: range, levels: int) -> list[int] | None:
    """Divide rows into groups that each open with their sum, so many levels deep. Gives those heads, or else None."""
    heads: list[int] = []
    start = rows.start
    while levels > 1 and start < rows.stop:
        if not amounts[start]:
            start += 1
            continue
        wanted = amounts[start] * (levels - 1)
        ends = []  # with their errors: a sum that is only near may lack a last small row
        amount = 0.0
        for number in range(start + 1, rows.stop):
            if (amount := amount + amounts[number]) > wanted + 1:
                break
            if _rounds_to(amount, wanted, 2):
                ends.append((abs(amount - wanted), number + 1))
        if not ends or (inner := _group_heads(amounts, range(start + 1, min(ends)[1]), levels - 1)) is None:
            return None
        heads += [start, *inner]
        start = min(ends)[1]
    return heads


def _is_summary(table: Table, number: int, name: str, figures: _Figures) -> bool:
    """Whether a row with a summary's word in its name is one. "Sum 41" and "Mean Girls" are not, nor every "Total"."""
    if figures.count_sums(number) or figures.are_means(number):
        return True
    texts = {cell.text for cell in table.rows[number].cells} - {name}
    if any(text[:1].isalpha() and text.istitle() for text in texts):  # such as a firm's country
        return False
    if scoped := _SCOPED_NAME.fullmatch(name):
        # Where most names are like it, the table is one of such summaries.
        name = scoped["summary"] if 2 * len(figures.suspects) < len(table.rows) else name
    return bool(_AVERAGE_NAME.fullmatch(name) or (TOTAL_NAME.fullmatch(name) and not figures.are_small(number)))


def _foot_start(table: Table, names: Sequence[str], summaries: set[int]) -> int:
    """The number of the row from which on the table only sums up or remarks, or else the number of all rows.

    The foot opens with the table's only plain total or average, or with a remark that is emptier than the entries.
    """
    first = max(0, len(names) - 2 * MAX_FOOT_ROWS)
    rows = [[cell.text for cell in row.cells if cell.text] or [""] for row in table.rows[first:]]
    for start in range(max(2, len(rows) - MAX_FOOT_ROWS), len(rows)):
        name, opening = names[first + start], rows[start]
        is_plain = (TOTAL_NAME.fullmatch(name) or _AVERAGE_NAME.fullmatch(name)) and not re.search("(?i)sub|小", name)
        if is_plain and first + start in summaries and names.count(name) == 1:
            return first + start
        is_emptier = max(map(len, rows[start:])) < max(map(len, rows[:start]))
        if is_emptier and (_SUMMARY_WORD.match(opening[0]) or (len(opening) == 1 and _is_remark(opening[0]))):
            return first + start
    return len(names)


def _is_remark(text: str) -> bool:
    """Whether a row's only cell is worded as a note is, and not as a name."""
    return bool(_REMARK.match(text)) or not STOP_WORDS.isdisjoint(text.split())


def _is_sum(text: str, parts: Sequence[float]) -> bool:
    return _rounds_to(sum(parts), _amount(text), len(parts))


def _rounds_to(exact: float, shown: float, roundings: int) -> bool:
    """Whether two amounts differ by no more than some roundings to whole numbers explain, and by at most 1%."""
    return abs(exact - shown) <= min(roundings / 2, shown / 100)


def _amounts(texts: Sequence[str]) -> list[float]:
    return [_amount(text) for text in texts if is_figure(text)]


def _amount(text: str) -> float:
    """A figure's size, whichever marks it is written with. Three digits after a mark are taken for thousands."""
    whole, fraction = re.findall(r"(?s)(.*?)(?:[.,](\d\d?)\D*)?\Z", text)[0]
    digits = re.sub(r"\D", "", whole)[:18]
    return float(f"{digits or 0}.{fraction or 0}")

"""The unit that a table's Unit column or a data file's unit field gives a figure, as lines for `read(around=)`."""

import re
from functools import lru_cache

from searchos_nb.pages import Document, Field, Span, Table, TableRow
from searchos_nb.pages.labels import is_figure
from searchos_nb.text.patterns import YEAR
from searchos_nb.values.scales import UNSURE_UNIT, statement_in
from searchos_nb.values.texts import is_placeholder
from searchos_nb.values.units import CHARGE_NAME, Measure, measures_in
from searchos_nb.values.vocabulary import LETTER_MAGNITUDES, MONEY_WORDS

MAX_OUTER_FIELDS = 8
UNITS_SAMPLED = 20  # cells of a Unit column that show what kind of unit it holds

_UNIT_HEADER = re.compile(
    r"(?:reporting )?currency(?: code)?|ccy|units?(?: of measure)?|uom|scale|währung|einheit|devise|moneda|单位|币种",
    re.IGNORECASE,
)
_ID_HEADER = re.compile(r"\b(?:id|code|no|nr|number|sku|rank|year|date|time|month|quarter|week)\b|#", re.IGNORECASE)
_QUANTITY = "quantity|qty|size|pack|contents?|dose|menge"  # such a column needs a unit more than any other does
_QUANTITY_HEADER = re.compile(rf"\b(?:{_QUANTITY})\b", re.IGNORECASE)
_METRES_HEADER = re.compile(rf"\b(?:{_QUANTITY}|length|width|height|depth|distance)\b", re.IGNORECASE)
_MONEY_HEADER = re.compile(rf"\b(?:{MONEY_WORDS})\b", re.IGNORECASE)
_ABOUT_THE_FILE = re.compile(r"_?(?:meta(?:data)?|info|header)", re.IGNORECASE)
_AMOUNT = re.compile(rf"(?!{YEAR.pattern}$)-?\d[\d,]*(?:\.\d+)?")


@lru_cache(maxsize=256)
def _places(headers: tuple[str, ...], kind: re.Pattern[str]) -> list[int]:
    return [place for place, header in enumerate(headers) if kind.fullmatch(header.replace("_", " "))]


def cells_headed(table: Table, row: TableRow | None, kind: re.Pattern[str]) -> list[str]:
    """The texts of a row's cells whose headers are of a kind."""
    return [row.cells[place].text for place in _places(table.headers, kind)] if row else []


def column_scale(table: Table) -> list[str]:
    """The line for the first magnitude in a table's Unit column, if it has one."""
    units = (text for row in table.rows[:UNITS_SAMPLED] for text in cells_headed(table, row, _UNIT_HEADER))
    return [f"Unit ({text})" for text in units if _measure(text).power][:1]


@lru_cache(maxsize=1024)
def _measure(unit: str) -> Measure:
    return statement_in(f"Unit ({unit})")[0]


def row_units(table: Table, row: TableRow, span: Span) -> list[str]:
    """The lines that a row's Unit and Currency cells give for its figure at `span`."""
    if not (places := _places(table.headers, _UNIT_HEADER)):
        return []
    own = next((place for place, cell in enumerate(row.cells) if cell.span.has(span.start)), None)
    if own is None:
        return [f"Unit ({row.cells[place].text})" for place in places]
    nearest = (place for place in places if _is_nearest_of_its_name(table, row, place, own))
    lines = []
    for place in nearest:
        lines.append(_unit_line(table, row, place, own))
        if (text := row.cells[place].text) in LETTER_MAGNITUDES:
            lines.append(_letter_as_magnitude(table, text, place, own))
    return lines


def _follows_figure(table: Table, row: TableRow, place: int) -> bool:
    """Whether a Unit column stands just after a column of amounts, and so is most likely that one's."""
    header = table.headers[place - 1].replace("_", " ")
    is_amount = is_figure(row.cells[place - 1].text) and not _ID_HEADER.search(header)
    return place > 1 and (is_amount or bool(_QUANTITY_HEADER.search(header)))


def _is_nearest_of_its_name(table: Table, row: TableRow, place: int, own: int) -> bool:
    """Whether a Unit column is the one for the figure at `own`, among several as in "Net, Unit, Gross, Unit"."""
    if table.headers.count(name := table.headers[place]) == 1:
        return True
    twins = [other for other, header in enumerate(table.headers) if header == name]
    before, after = [other for other in twins if other < own], [other for other in twins if other > own]
    stand_after = _follows_figure(table, row, twins[0]) or not before or twins[-1] == len(table.headers) - 1
    return place == (after[0] if after and stand_after else before[-1] if before else own)


def _unit_line(table: Table, row: TableRow, place: int, own: int) -> str:
    """What the Unit cell at `place` says of the figure at `own`, surely or perhaps."""
    text = row.cells[place].text
    measure = _measure(text)
    is_next = own == place - 1
    is_unknown = not (measure or is_placeholder(text))
    if is_unknown and is_next and any(_measure(other).unit for other in _sample(table, place)):
        return UNSURE_UNIT + text  # a word among units is a unit too
    if measure.unit not in ("", "percent") and not (is_next or measure.currency) and _follows_figure(table, row, place):
        # A unit after "Length, Width, Height" serves them all, but one after "Pack size" may not.
        is_shared = own < place and not _QUANTITY_HEADER.search(table.headers[place - 1].replace("_", " "))
        if not is_shared:
            return UNSURE_UNIT + text
    return f"Unit ({text})"


def _sample(table: Table, place: int) -> set[str]:
    return set(table.column(place, every=len(table.rows) // UNITS_SAMPLED + 1)) - {""}


def _letter_as_magnitude(table: Table, letter: str, place: int, own: int) -> str:
    """The line for a Unit cell such as "m" as a magnitude, or "" if the table shows it to be metres or a flat."""
    headers = [header.replace("_", " ") for header in table.headers]
    if CHARGE_NAME.search(headers[own]) or any(map(_METRES_HEADER.search, headers)):
        return ""
    units = _sample(table, place) | {letter}
    has_magnitude = any(unit == "k" or _measure(unit).power for unit in units)
    has_no_other = all(unit in LETTER_MAGNITUDES or _measure(unit).power or _measure(unit).currency for unit in units)
    magnitude = {3: "thousand", 6: "million", 9: "billion", 12: "trillion"}[LETTER_MAGNITUDES[letter]]
    if has_magnitude and has_no_other and (own == place - 1 or _MONEY_HEADER.search(headers[own])):
        return f"Unit ({magnitude})"
    return f"{UNSURE_UNIT}{magnitude}" if has_magnitude or has_no_other else ""


def file_scale(page: Document, label: str = "") -> list[str]:
    """What a file with one table states of its money among its outer fields, as `"unit": "USD millions"` does.

    It is unsure if it may be another object's, or if the label may be in plain units, as `salary` and `cost_usd` may.
    """
    ends = _outer_fields(page) if len(page.tables) == 1 else ()
    units = [field for field in ends if _UNIT_HEADER.fullmatch(field.label) and _scales_money(field.value.text)]
    if not units:
        return []
    path = tuple(page.tables[0].caption.split(" > "))
    outer = [field for field in units if field.parents == path[: len(field.parents)]]
    shared = [field for field in units if not _has_own_figures(page, field.parents)]
    unit = (sorted(outer, key=lambda field: -len(field.parents)) or shared or units)[0]
    may_be_plain = CHARGE_NAME.search(label.replace("_", " ")) or any(own.currency for own in measures_in(label))
    is_sure = not label or ((outer or shared) and not may_be_plain)
    return [f"Unit ({unit.value.text})" if is_sure else UNSURE_UNIT + unit.value.text]


def _outer_fields(page: Document) -> list[Field]:
    """The first fields above a page's only table, and the last below it."""
    table = page.tables[0].span
    above = (field for field in page.fields[:MAX_OUTER_FIELDS] if field.span.end <= table.start)
    return [*above, *(field for field in page.fields[-MAX_OUTER_FIELDS:] if field.span.start >= table.end)]


def _scales_money(unit: str) -> bool:
    measure = _measure(unit)
    return bool(measure.power and measure.currency)


def _has_own_figures(page: Document, path: tuple[str, ...]) -> bool:
    """Whether an object beside a file's table holds amounts, so that a unit in it may be theirs alone."""
    near = (*page.fields[: 2 * MAX_OUTER_FIELDS], *page.fields[-2 * MAX_OUTER_FIELDS :])
    inside = (field for field in near if field.parents[: len(path)] == path)
    return not any(map(_ABOUT_THE_FILE.fullmatch, path)) and any(
        _AMOUNT.fullmatch(field.value.text) for field in inside
    )

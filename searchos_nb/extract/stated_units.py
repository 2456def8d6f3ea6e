"""The unit that a table's Unit column or a data file's unit field gives a figure, as lines for `read(around=)`."""

import re
from collections.abc import Iterable
from functools import lru_cache

from searchos_nb.pages import Document, Field, Span, Table, TableRow
from searchos_nb.pages.labels import is_figure
from searchos_nb.text.patterns import YEAR
from searchos_nb.values.scales import UNSURE_UNIT, stated_measure, unit_line
from searchos_nb.values.texts import is_placeholder
from searchos_nb.values.units import CHARGE_NAME, measures_in
from searchos_nb.values.vocabulary import LETTER_MAGNITUDES, MONEY_WORDS

MAX_OUTER_FIELDS = 8
UNITS_SAMPLED = 20  # cells of a Unit column that show what kind of unit it holds

_UNIT_HEADER = re.compile(
    r"(?:reporting )?currency(?: code)?|ccy|units?(?: (?:of )?measure)?|uom|scale|scalar factor|unit mult"
    r"|währung|einheit|devise|moneda|单位|币种",
    re.IGNORECASE,
)
_ID_HEADER = re.compile(
    r"\b(?:id|code|no|nr|number|sku|version|rank|year|date|time|month|quarter|week|period|fy|decimals)\b|#",
    re.IGNORECASE,
)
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
    return [unit_line(text) for text in units if stated_measure(text).power][:1]


def row_units(table: Table, row: TableRow, span: Span) -> list[str]:
    """The lines that a row's Unit and Currency cells give for its figure at `span`."""
    if not (places := _places(table.headers, _UNIT_HEADER)):
        return []
    own = next((place for place, cell in enumerate(row.cells) if cell.span.has(span.start)), None)
    if own is None:
        return [unit_line(row.cells[place].text) for place in places]
    lines = []
    for name in dict.fromkeys(table.headers[place] for place in places):
        candidates = {row.cells[place].text: place for place in _unit_places(table, row, name, own)}
        for text, place in candidates.items():
            lines.append(_line_for_figure(table, row, place, own) if len(candidates) == 1 else UNSURE_UNIT + text)
            if text in LETTER_MAGNITUDES:
                lines.append(_letter_as_magnitude(table, row, place, own))
    return lines


def _follows_figure(table: Table, row: TableRow, place: int) -> bool:
    """Whether a Unit column stands just after a column of amounts, and so is most likely that one's."""
    header = table.headers[place - 1].replace("_", " ")
    is_amount = is_figure(row.cells[place - 1].text) and not _ID_HEADER.search(header)
    return place > 1 and (is_amount or bool(_QUANTITY_HEADER.search(header)))


def _unit_places(table: Table, row: TableRow, name: str, own: int) -> list[int]:
    """The Unit columns of one name that may be for the figure at `own`, as in "Net, Unit, Gross, Unit"."""
    twins = [place for place, header in enumerate(table.headers) if header == name]
    before, after = [place for place in twins if place < own][-1:], [place for place in twins if place > own][:1]
    if len(twins) == 1:
        return twins
    if not _follows_figure(table, row, twins[0]) and twins[-1] < len(table.headers) - 1:
        return before or after  # each stands before its figure
    ends_in_figure = any(is_figure(cell.text) for cell in row.cells[twins[-1] + 1 : twins[-1] + 2])
    return before + after if ends_in_figure else after or before


def _line_for_figure(table: Table, row: TableRow, place: int, own: int) -> str:
    """What the Unit cell at `place` says of the figure at `own`, surely or perhaps."""
    text = row.cells[place].text
    name, header = (table.headers[n].replace("_", " ").lower() for n in (place, own))
    if name in ("unit mult", "scalar factor") and _ID_HEADER.search(header):
        return ""
    if name == "unit mult":  # the power of ten, in the SDMX files of statistics offices
        return unit_line(f"10^{text.removesuffix('.0')}") if text.strip("0.") else ""
    measure = stated_measure(text)
    is_next = own == place - 1
    is_unknown = not (measure or is_placeholder(text))
    if is_unknown and is_next and any(stated_measure(other).unit for other in _sample(table, place)):
        return UNSURE_UNIT + text  # a word among units is a unit too
    if (
        measure.power
        and not measure.currency
        and _MONEY_HEADER.search(header)
        and _is_of_a_count(table, row, place, own)
    ):
        return UNSURE_UNIT + text
    if measure.unit not in ("", "percent") and not (is_next or measure.currency) and _follows_figure(table, row, place):
        # A unit after "Length, Width, Height" serves them all, but one after "Pack size" may not.
        is_shared = own < place and not _QUANTITY_HEADER.search(table.headers[place - 1].replace("_", " "))
        if not is_shared:
            return UNSURE_UNIT + text
    return unit_line(text)


def _is_of_a_count(table: Table, row: TableRow, place: int, own: int) -> bool:
    """Whether a Unit column follows a figure that is no money, as what was sold is, and comes before that at `own`."""
    is_money = _MONEY_HEADER.search(table.headers[place - 1].replace("_", " "))
    return own > place and _follows_figure(table, row, place) and not is_money


def _sample(table: Table, place: int) -> set[str]:
    return set(table.column(place, every=len(table.rows) // UNITS_SAMPLED + 1)) - {""}


def _letter_as_magnitude(table: Table, row: TableRow, place: int, own: int) -> str:
    """The line for a Unit cell such as "m" as a magnitude, or "" if the table shows it to be metres or a flat."""
    headers = [header.replace("_", " ") for header in table.headers]
    if CHARGE_NAME.search(headers[own]) or any(map(_METRES_HEADER.search, headers)):
        return ""
    if _is_of_a_count(table, row, place, own):
        return ""
    letter = row.cells[place].text
    units = _sample(table, place) | {letter}
    has_magnitude = any(unit == "k" or stated_measure(unit).power for unit in units)
    others = (stated_measure(unit) for unit in units if unit not in LETTER_MAGNITUDES)
    has_no_other = all(other.power or other.currency for other in others)
    magnitude = {3: "thousand", 6: "million", 9: "billion", 12: "trillion"}[LETTER_MAGNITUDES[letter]]
    if has_magnitude and has_no_other and (own == place - 1 or _MONEY_HEADER.search(headers[own])):
        return unit_line(magnitude)
    return f"{UNSURE_UNIT}{magnitude}" if has_magnitude or has_no_other else ""


def file_scale(page: Document, label: str = "") -> list[str]:
    """What a file with one table states of its money among its outer fields, as `"unit": "USD millions"` does.

    It is unsure if it may be another object's, or if the label may be in plain units, as `salary` and `cost_usd` may.
    """
    if len(page.tables) != 1:
        return []
    table = page.tables[0].span
    units = _unit_fields(field for field in page.fields[:MAX_OUTER_FIELDS] if field.span.end <= table.start)
    if not units:  # one below the table may be that of a total, or of what comes next
        below = _unit_fields(field for field in page.fields[-MAX_OUTER_FIELDS:] if field.span.start >= table.end)
        return [UNSURE_UNIT + field.value.text for field in below if not field.parents and page.decimal]
    path = tuple(page.tables[0].caption.split(" > "))
    outer = [field for field in units if field.parents == path[: len(field.parents)]]
    shared = [field for field in units if not _has_own_figures(page, field.parents)]
    unit = (sorted(outer, key=lambda field: -len(field.parents)) or shared or units)[0]
    may_be_plain = CHARGE_NAME.search(label.replace("_", " ")) or any(own.currency for own in measures_in(label))
    is_sure = not label or ((outer or shared) and not may_be_plain)
    return [unit_line(unit.value.text) if is_sure else UNSURE_UNIT + unit.value.text]


def _unit_fields(fields: Iterable[Field]) -> list[Field]:
    """Those of some fields that give money a magnitude."""
    units = ((field, stated_measure(field.value.text)) for field in fields if _UNIT_HEADER.fullmatch(field.label))
    return [field for field, measure in units if measure.power and measure.currency]


def _has_own_figures(page: Document, path: tuple[str, ...]) -> bool:
    """Whether an object at a file's start holds amounts, so that a unit in it may be theirs alone."""
    inside = (field for field in page.fields[: 2 * MAX_OUTER_FIELDS] if field.parents[: len(path)] == path)
    amounts = (field for field in inside if _AMOUNT.fullmatch(field.value.text) and not _ID_HEADER.search(field.label))
    return not any(map(_ABOUT_THE_FILE.fullmatch, path)) and any(amounts)

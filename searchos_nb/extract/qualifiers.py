"""Finding what a page says around a value that bears on its meaning: its period, magnitude and currency."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar
from urllib.parse import unquote

from searchos_nb.pages import Document, Field, Passage, Span, Table, TableRow
from searchos_nb.pages.document import SheetRows
from searchos_nb.pages.labels import is_figure
from searchos_nb.text import terms
from searchos_nb.text.patterns import YEAR
from searchos_nb.text.sentences import sentence_ends
from searchos_nb.values.periods import CALENDAR_YEAR, period_in
from searchos_nb.values.scales import UNSURE_UNIT, rate_in, statement_in
from searchos_nb.values.texts import is_placeholder
from searchos_nb.values.units import CHARGE_NAME, Measure, measures_in
from searchos_nb.values.vocabulary import LETTER_MAGNITUDES, MONEY_WORDS

MAX_REMARK_LENGTH = 160  # characters; a longer paragraph beside a table is about more than the table
MAX_NESTING = 8  # parts that may begin between the start of a part and a place in it
MAX_OPENING_FIELDS = 8
UNITS_SAMPLED = 20  # cells of a Unit column that show what kind of unit it holds

Part = TypeVar("Part", Table, TableRow, Field, Passage)

_PERIOD_HEADER = re.compile(
    r"(?:(?:fiscal|financial|calendar|reporting|reference|data) )?(?:year|period|date)(?: end(?:ed|ing)?)?"
    r"|fy|as of|time period|scenario|(?:geschäfts)?jahr|année|año|年份?|年度",
    re.IGNORECASE,
)
_QUARTER_HEADER = re.compile("quarter|qtr|quartal|季度", re.IGNORECASE)
_MONTH_HEADER = re.compile("month|monat|月份?", re.IGNORECASE)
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
_DATED = rf"(?:{CALENDAR_YEAR}|FY ?\d\d)"
# A year that dates the figure just before it: "5.4% (2018 est.)", "980 million in 2024".
_TAG = (
    rf"(?:[^()\d\n;,]{{0,24}}\([^()]{{0,16}}?{_DATED}[^()]{{0,16}}\)"
    rf"|(?: [a-z]+)? (?:in|for|as of|by) (?:\w+ )?{_DATED})"
)
_OWN_TAG = re.compile(_TAG)
_OTHERS_TAG = re.compile(rf"\d%?(?: [a-z]+)?{_TAG}")


class Qualifiers(NamedTuple):
    """What a page states around a value, the nearest statement first."""

    periods: tuple[str, ...] = ()
    measures: str = ""  # one statement to a line


def qualifiers_of(page: Document, span: Span, context: Span, label: str) -> Qualifiers:
    """Collect the captions, headings and other cells that may date or scale the value at `span`."""
    at = span.start if context.has(span.start) else context.start  # a merged cell stands elsewhere
    if table := _holding(page.tables, at):
        row = table.rows.holding(at) if isinstance(table.rows, SheetRows) else _holding(table.rows, at)
        above = [row.group.text] if row and row.group else []
        above += _around_table(page, table)
        above.append(_file_name(page.url))
        lines = _units(table, row, span) if row else []
        lines += (line for line in above if not _is_for_another(line, table.headers, label))
        lines += _file_scale(page, label)
        return Qualifiers((_period(table, row), *above), "\n".join(lines))
    part = _holding(page.fields, at) or _holding(page.passages, at)
    above = [*reversed(part.headings if part else ()), _own_title(page.url, page.title)]
    # A figure in a sentence is written out in full, whatever the tables of its section do.
    return Qualifiers((*above, _file_name(page.url)), "\n".join(above) if label else "")


def own_period(page: Document, span: Span, raw: Span, context: Span, label: str) -> str:
    """Return the words of a figure's own cell or sentence that may date it."""
    start, end = span if label or not context.has(span.start) else context
    if tag := _OWN_TAG.match(page.text, raw.end, max(end, context.end) if not label else _line_end(page, raw)):
        return tag[0]
    before = page.text[max(start, raw.start - 300) : raw.start]
    after = page.text[raw.end : min(end, raw.end + 300)]
    before = before[max(sentence_ends(before), default=0) :]
    after = after[: min(sentence_ends(after), default=len(after))]
    return _OTHERS_TAG.sub(" ", f"{before} … {after}")


def measure_for(page: Document, table: Table) -> str:
    """Return the lines that may state a measure for a whole table, to pass as `read(around=)`.

    Of a Unit column only a magnitude is taken, since the rest may differ from row to row.
    """
    units = (f"Unit ({text})" for row in table.rows[:UNITS_SAMPLED] for text in _cells(table, row, _UNIT_HEADER))
    magnitudes = [unit for unit in units if statement_in(unit)[0].power]
    return "\n".join([*magnitudes[:1], *_around_table(page, table), *_file_scale(page)])


def measure_around(page: Document, at: int) -> str:
    """Return the lines that may state a measure for the field at `at`, to pass as `read(around=)`."""
    return qualifiers_of(page, Span(at, at), Span(at, at), "field").measures


@lru_cache(maxsize=256)
def _own_title(url: str, title: str) -> str:
    """A page's title, or nothing where a file has none and goes by its name."""
    return "" if url.startswith("file:") and unquote(url).endswith(f"/{title}") else title


@lru_cache(maxsize=256)
def _file_name(url: str) -> str:
    """A local file's name, without any whole date, which mostly says only when it was saved.

    If the name has no year and its folder is called after one, that comes first.
    """
    *_, folder, name = unquote(url).split("/") if url.startswith("file:/") else ("", "")
    if YEAR.fullmatch(folder) and not YEAR.search(name):
        name = f"{folder} {name}"
    name = re.sub(r"\d{4}-\d\d-\d\d", "", name)
    return f"Month: {name}" if len(period_in(name).months) == 1 else name  # its figures are not the whole year's


def _line_end(page: Document, raw: Span) -> int:
    """Where the cell or line that holds a figure ends. A recipe's pattern may have read only a part of it."""
    rest = page.text[raw.end : raw.end + 80]
    return raw.end + len(re.split(r"\n| \| ", rest)[0])


def _holding(parts: Sequence[Part], at: int) -> Part | None:
    """Find the table, row, field or passage that holds a position."""
    after = bisect_right(parts, at, key=lambda part: part.span.start)
    for place in range(after - 1, max(0, after - MAX_NESTING) - 1, -1):
        if at < (part := parts[place]).span.end:
            return part
    return None


def _around_table(page: Document, table: Table) -> list[str]:
    """A table's caption, a remark just above, a note on its measure just below, its headings and the title."""
    first = bisect_right(page.passages, table.span.start, key=lambda passage: passage.span.start)
    last = bisect_right(page.passages, table.span.end, key=lambda passage: passage.span.start)
    above = [p.text for p in page.passages[max(0, first - 1) : first] if _is_remark(p, table.span.start - p.span.end)]
    below = [p.text for p in page.passages[last : last + 1] if _is_remark(p, p.span.start - table.span.end)]
    notes = filter(_states_measure_for_all, below)
    texts = (table.caption, *above, *notes, *reversed(table.headings), _own_title(page.url, page.title))
    return [text for text in texts if text]


def _file_scale(page: Document, label: str = "") -> list[str]:
    """What a file with one table states of its money among its first fields, as `"unit": "USD millions"` does.

    It is unsure if it may be another object's, or if the label may be in plain units, as `salary` and `cost_usd` may.
    """
    opening = page.fields[:MAX_OPENING_FIELDS] if len(page.tables) == 1 else ()
    above = (field for field in opening if field.span.end <= page.tables[0].span.start)
    units = [field for field in above if _UNIT_HEADER.fullmatch(field.label) and _scales_money(field.value.text)]
    if not units:
        return []
    path = tuple(page.tables[0].caption.split(" > "))
    outer = [field for field in units if field.parents == path[: len(field.parents)]]
    shared = [field for field in units if not _has_own_figures(page, field.parents)]
    unit = (outer[::-1] or shared or units)[0]
    may_be_plain = CHARGE_NAME.search(label.replace("_", " ")) or any(own.currency for own in measures_in(label))
    is_sure = not label or ((outer or shared) and not may_be_plain)
    return [f"Unit ({unit.value.text})" if is_sure else UNSURE_UNIT + unit.value.text]


def _scales_money(unit: str) -> bool:
    measure = _measure(unit)
    return bool(measure.power and measure.currency)


def _has_own_figures(page: Document, path: tuple[str, ...]) -> bool:
    """Whether an object at a file's start holds amounts, so that a unit in it may be theirs alone."""
    inside = (field for field in page.fields[: 2 * MAX_OPENING_FIELDS] if field.parents[: len(path)] == path)
    return not any(map(_ABOUT_THE_FILE.fullmatch, path)) and any(
        _AMOUNT.fullmatch(field.value.text) for field in inside
    )


def _states_measure_for_all(text: str) -> bool:
    measure, subject = statement_in(text)
    return bool(measure) and not subject


def _is_remark(passage: Passage, gap: int) -> bool:
    return passage.kind == "paragraph" and 0 <= gap <= 2 and len(passage.text) <= MAX_REMARK_LENGTH


@lru_cache(maxsize=256)
def _places(headers: tuple[str, ...], kind: re.Pattern[str]) -> list[int]:
    return [place for place, header in enumerate(headers) if kind.fullmatch(header.replace("_", " "))]


def _cells(table: Table, row: TableRow | None, kind: re.Pattern[str]) -> list[str]:
    return [row.cells[place].text for place in _places(table.headers, kind)] if row else []


def _period(table: Table, row: TableRow | None) -> str:
    """The period that a row states in its own Quarter, Month and Year columns."""
    months = [f"month: {text}" for text in _cells(table, row, _MONTH_HEADER) if text]
    quarters = [f"Q{text}" if text.isdecimal() else text for text in _cells(table, row, _QUARTER_HEADER)]
    return " ".join([*quarters, *months, *_cells(table, row, _PERIOD_HEADER)])


@lru_cache(maxsize=1024)
def _measure(unit: str) -> Measure:
    return statement_in(f"Unit ({unit})")[0]


def _units(table: Table, row: TableRow, span: Span) -> list[str]:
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


@lru_cache(maxsize=4096)
def _is_for_another(line: str, headers: tuple[str, ...], label: str) -> bool:
    """Whether a caption such as "Population (thousands)" speaks of another of the table's columns."""
    if rate_in(line) and any(map(rate_in, headers)):
        return True
    subject = statement_in(line)[1]
    own = {term for term in terms(label) if term.isalpha()}
    others = {term for header in headers[1:] for term in terms(header)}
    return bool(own and not subject & own and subject and subject <= others)

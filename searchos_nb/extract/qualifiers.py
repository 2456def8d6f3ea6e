"""Finding what a page says around a value that bears on its meaning: its period, magnitude and currency."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar
from urllib.parse import unquote

from searchos_nb.extract.stated_units import cells_headed, column_scale, file_scale, row_units
from searchos_nb.pages import Document, Field, Passage, Span, Table, TableRow
from searchos_nb.pages.document import SheetRows
from searchos_nb.text import terms
from searchos_nb.text.patterns import YEAR
from searchos_nb.text.sentences import sentence_ends
from searchos_nb.values.periods import CALENDAR_YEAR, period_in
from searchos_nb.values.scales import rate_in, statement_in

MAX_REMARK_LENGTH = 160  # characters; a longer paragraph beside a table is about more than the table
MAX_NESTING = 8  # parts that may begin between the start of a part and a place in it

Part = TypeVar("Part", Table, TableRow, Field, Passage)

_PERIOD_HEADER = re.compile(
    r"(?:(?:fiscal|financial|calendar|reporting|reference|data) )?(?:year|period|date)(?: end(?:ed|ing)?)?"
    r"|fy|as of|time period|scenario|(?:geschäfts)?jahr|année|año|年份?|年度",
    re.IGNORECASE,
)
_QUARTER_HEADER = re.compile("quarter|qtr|quartal|季度", re.IGNORECASE)
_MONTH_HEADER = re.compile("month|monat|月份?", re.IGNORECASE)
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
        lines = row_units(table, row, span) if row else []
        lines += (line for line in above if not _is_for_another(line, table.headers, label))
        lines += file_scale(page, label)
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
    return "\n".join([*column_scale(table), *_around_table(page, table), *file_scale(page)])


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


def _states_measure_for_all(text: str) -> bool:
    measure, subject = statement_in(text)
    return bool(measure) and not subject


def _is_remark(passage: Passage, gap: int) -> bool:
    return passage.kind == "paragraph" and 0 <= gap <= 2 and len(passage.text) <= MAX_REMARK_LENGTH


def _period(table: Table, row: TableRow | None) -> str:
    """The period that a row states in its own Quarter, Month and Year columns."""
    months = [f"month: {text}" for text in cells_headed(table, row, _MONTH_HEADER) if text]
    quarters = [f"Q{text}" if text.isdecimal() else text for text in cells_headed(table, row, _QUARTER_HEADER)]
    return " ".join([*quarters, *months, *cells_headed(table, row, _PERIOD_HEADER)])


@lru_cache(maxsize=4096)
def _is_for_another(line: str, headers: tuple[str, ...], label: str) -> bool:
    """Whether a caption such as "Population (thousands)" speaks of another of the table's columns."""
    if rate_in(line) and any(map(rate_in, headers)):
        return True
    subject = statement_in(line)[1]
    own = {term for term in terms(label) if term.isalpha()}
    others = {term for header in headers[1:] for term in terms(header)}
    return bool(own and not subject & own and subject and subject <= others)

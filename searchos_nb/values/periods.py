"""The period that a column asks for, and whether what a page says around a value names another."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from searchos_nb.text.patterns import CURRENCY_SIGN, MONTHS, SHORT_MONTHS, YEAR
from searchos_nb.values.column import Column
from searchos_nb.values.names import holds_years


@dataclass(frozen=True, slots=True)
class Period:
    """The time that a text names: its years, quarters or halves, months, and whether it is a forecast."""

    years: frozenset[int] = frozenset()
    parts: frozenset[str] = frozenset()  # such as "q1" and "h2"; WHOLE_YEAR where the full year is spelled out
    months: frozenset[str] = frozenset()
    forecast: bool = False

    def __str__(self) -> str:
        """Its words, which `period_in` reads back. Without a year there are none."""
        parts = [part.upper() for part in sorted(self.parts - {WHOLE_YEAR, "month"})]
        months = [f"{month.title()} " for month in MONTHS if month[:3] in self.months] or [""]
        dates = [f"{month}{year}" for year in sorted(self.years) for month in months]
        return " ".join([*parts, ", ".join(dates), *(["forecast"] if self.forecast else [])]) if dates else ""


WHOLE_YEAR = "year"
# A pattern for a year that is no price and no part of a decimal number.
CALENDAR_YEAR = rf"(?<!{CURRENCY_SIGN})(?<!\d[.,](?<!\.\d\d\.)){YEAR.pattern}(?![.,]\d)"

_YEARS = re.compile(
    rf"(?P<first>{CALENDAR_YEAR})(?: ?(?:[-–/]|to) ?(?P<last>{CALENDAR_YEAR})|[-–/](?P<short>\d\d)(?![-/\d]))?"
    r"|(?:\b(?:[FC]Y|GJ) ?['’]?|\b[QH][1-4] ?['’/-]|\b[1-4][QH])(?P<fiscal>\d\d)(?:/(?P<next>\d\d))?(?!\d)",
    re.IGNORECASE,
)
# These years date something else: a price level, a comparison, the entity or the file. Or they are sizes.
_NO_PERIOD = re.compile(
    r"(?:©|\b(?:since|before|after|until|constant|chained|base year|vs\.?|versus|compared (?:to|with)|e\.g\.|such as"
    r"|founded|established|born|copyright|iso|exported|updated|published|printed|retrieved|accessed)\b)"
    rf"[:,. ]*(?:(?:in|on) )?(?:[\w.]+[ ,/]+){{0,2}}?{CALENDAR_YEAR}"
    rf"|\b(?:over|above|below|top) {CALENDAR_YEAR}"
    rf"|{CALENDAR_YEAR}(?: ?= ?100| (?:prices|dollars|or (?:later|earlier)|k?m|ft|kg)\b)",
    re.IGNORECASE,
)
_NTH = {"first": "1", "second": "2", "third": "3", "fourth": "4", "一": "1", "二": "2", "三": "3", "四": "4"}
_PART = re.compile(
    r"\b(?:(?P<code>q[1-4]|h[12]|9m|ytd|month(?=:))(?![a-z\d])|(?P<reversed>[1-4]q|[12]h(?=\d| \d{4}))(?![a-z]))"
    r"|\b(?P<nth>first|second|third|fourth|[1-4](?:st|nd|rd|th))[ -](?P<of>quarter|half)\b|(?P<han>[一二三四])季度"
    r"|(?P<whole>\bfull[ -]year\b|\bannual\b|\bfy(?![a-z])|全年)",
    re.IGNORECASE,
)
_MONTH = re.compile(rf"\b({SHORT_MONTHS})[a-z]*\.? (?:\d\d?,? )?{CALENDAR_YEAR}", re.IGNORECASE)
_NUMBERED_MONTH = re.compile(rf"({CALENDAR_YEAR})-(0[1-9]|1[0-2])(?:(-\d\d)|(?!\d))")
# "As the 2020 Yearbook gives it" dates the source, whose figures may be of any year.
_EDITION = re.compile(r"\b\d{4}(?= [A-Z][A-Za-z]| edition| release)|\d{4} ?年?(?=版| ?《)|(?<=\()\d{4}(?= ed)")
_YEAR_BEFORE = re.compile(r"\b(?:(?:prior|previous|preceding)[ -]year|vorjahr)\b|上年", re.IGNORECASE)
_AIM = "(?:budget|plan|target)"  # these have other senses, so they must stand beside the year
_FORECAST = re.compile(
    rf"\b(?:forecasts?|projected|projections?|guidance|prognose)\b|预测|\b{_AIM} {CALENDAR_YEAR}"
    rf"|(?:{CALENDAR_YEAR}|\bFY\d\d)(?: \(?{_AIM}\b|[EF]\b)",
    re.IGNORECASE,
)


def _years(match: re.Match[str]) -> range:
    first = int(match["first"] or f"20{match['fiscal']}")
    short = match["short"] or match["next"]
    last = first
    if match["last"]:
        last = int(match["last"])
    elif short and int(short) == (first + 1) % 100:  # "2024/25" runs into the next year, but "2003-12" is a month
        last = first + 1
    return range(min(first, last), max(first, last) + 1)


def _numbered_months(text: str) -> set[str]:
    """The months of "2024-03" and "2024-03-05". "2011-12" is taken for two years."""
    found = _NUMBERED_MONTH.finditer(text)
    return {MONTHS[int(m[2]) - 1][:3] for m in found if m[3] or int(m[2]) != (int(m[1]) + 1) % 100}


def _part(match: re.Match[str]) -> str:
    if nth := match["nth"] or match["han"]:
        return f"{(match['of'] or 'q')[0]}{_NTH.get(nth.lower(), nth[0])}".lower()
    return WHOLE_YEAR if match["whole"] else (match["code"] or match["reversed"][::-1]).lower()


@lru_cache(maxsize=4096)
def period_in(text: str) -> Period:
    """Return the period that a text names. Years that date something else, as in "© 2020", are left out."""
    text = _NO_PERIOD.sub(" ", text[:600].replace("_", " "))
    parts = {_part(match) for match in _PART.finditer(text)}
    if re.search(r"(?i)\b[QH][1-4] FY|\bFY ?\d+ [QH][1-4]", text):  # a quarter of a fiscal year
        parts.discard(WHOLE_YEAR)
    return Period(
        frozenset(year for match in _YEARS.finditer(text) for year in _years(match)),
        frozenset(parts),
        frozenset(month.lower() for month in _MONTH.findall(text)) | _numbered_months(text),
        bool(_FORECAST.search(text)),
    )


@lru_cache(maxsize=4096)
def period_of(column: Column) -> Period | None:
    """Return the period that a column asks for, from its name or else its description.

    In the description of a column of dates or years, a year is only an example.
    """
    if (named := period_in(column.name)).years:
        return named
    described = period_in(f"{column.name} {_EDITION.sub('', column.description)}")
    return described if described.years and column.type != "date" and not holds_years(column) else None


@lru_cache(maxsize=4096)
def for_period(column: Column, period: str) -> Column:
    """Return the column with a period added to its description, unless it names its own, as "Prior year sales" does."""
    if not period or period_of(column) or _YEAR_BEFORE.search(column.name):
        return column
    return replace(column, description=f"{column.description} ({period})")


def asked_in(question: str) -> Period:
    """Return the period that a question asks for. The year of a source, as in "the 2020 Yearbook", is none."""
    period = period_in(_EDITION.sub("", question))
    asks_for_aim = bool(re.search(rf"(?i)\b(?:{_AIM}|expected|estimated)", question))
    return replace(period, forecast=period.forecast or asks_for_aim)


def first_dated(*statements: str) -> str:
    """Return the first of the statements that names a year, or ""."""
    return next((text for text in statements if period_in(text).years), "")


def period_conflict(column: Column, *statements: str) -> str:
    """Say why a value is of another period than its column asks for, or return "".

    `statements` are what the page says about the value, the nearest first.
    """
    if not (wanted := period_of(column)):
        return ""
    steps = [step for text in statements for step in reversed(text.split(" > "))]
    dated = first_dated(*steps)
    stated = period_in(dated)
    nearer = steps[: steps.index(dated) + 1] if dated else steps[:1]
    if dated and (before := next(filter(_YEAR_BEFORE.search, nearer[:-1]), "")):
        return "" if min(stated.years) - 1 in wanted.years else _other_period(before)
    if dated and (not stated.years & wanted.years or (stated.months and wanted.months - stated.months)):
        return _other_period(dated)
    # "Q1" and "Forecast" may stand apart from their year, as a header does under a sheet's name.
    if not wanted.forecast and (forecast := next((text for text in nearer if period_in(text).forecast), "")):
        return _other_period(forecast)
    if not (wanted.parts or column.numeric):  # a quarter's sales are not the year's, but its manager is
        return ""
    alike = (text for text in steps if period_in(text).years & wanted.years or not period_in(text).years)
    parted = next((text for text in alike if period_in(text).parts), dated)
    parts = wanted.parts or ({WHOLE_YEAR, "month"} if wanted.months else {WHOLE_YEAR})
    if parted and not (period_in(parted).parts or {WHOLE_YEAR}) & parts:
        return _other_period(parted)
    return ""


def _other_period(statement: str) -> str:
    return f'it is for another period ("{statement.strip()[:60]}")'

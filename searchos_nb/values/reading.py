"""Reading a column's value out of a table cell, a field or a short answer."""

import re
from contextlib import suppress
from dataclasses import dataclass

from searchos_nb.values import texts
from searchos_nb.values.column import Column, Data, Unreadable
from searchos_nb.values.convention import Convention, settle
from searchos_nb.values.dates import blank, find_dates, with_years
from searchos_nb.values.figures import Figure, find_figures, find_spelled
from searchos_nb.values.names import holds_years
from searchos_nb.values.periods import period_of
from searchos_nb.values.quantities import Fit, amount, fit, signed, stated
from searchos_nb.values.rates import rate_after, rate_in
from searchos_nb.values.scales import inherited, inherited_rate
from searchos_nb.values.units import BARE, Measure, measure_of, measures_in


@dataclass(frozen=True, slots=True)
class Reading:
    """A value, and where its raw text stands in the input, with its unit and magnitude."""

    data: Data
    start: int
    end: int
    converted: bool = False  # code worked it out: rescaled, spelled out in words, or a date rewritten


@dataclass(slots=True)
class _Candidate:
    start: int
    end: int
    found: Reading | str  # or the reason why this is no value
    rank: Fit = Fit.EXACT
    unit: str = ""
    refusal: type[Unreadable] = Unreadable


_LONGEST = 10_000
# One character for one, so that positions hold.
_PLAIN = str.maketrans(
    "０１２３４５６７８９．％（）／－＋：−‐‑‒\xa0\u2009\u202f\u2007\u3000\t", "0123456789.%()/-+:----      "
)
_NOTE = re.compile(r"\[[^\[\]]{0,30}\]")
_ASIDE = re.compile(r"\([^()]*\)")
_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)")
_AS_OF = re.compile(r"[^()\d\n]{0,24}\([^()\d]{0,12}((?:19|20)\d\d)[^()\d]{0,16}\)")
_MAY_BE_DATE = re.compile(r"\d{4}|\d[月/]|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")
_OTHER_DAY = re.compile(r"\b\d\d? ?[-–] ?(?=\0)|(?<=\0)[-–]\d\d?\b")  # of "4–6 May"
_RATE_BASE = re.compile(r"(?:(?<=[a-z)]/)|(?<=per ))(?:1|10|100)(?:,?000)*(?<=0)(?!\d|[.,]\d)")  # of "13 per 1,000"
_REFERENCE = re.compile(r"\b(?:(?:foot)?notes?|(?:see|cf\.) [a-z]+\.?) ?\d+(?:\.\d+)*", re.I)
_OUT_OF = re.compile(r"(?<=\d)(?: ?/ ?| out of )(?:5|10|100)(?![\d/]|\.\d)")
_RATING = re.compile(r"rating|score|stars|评分", re.IGNORECASE)
_DAY_ORDER = re.compile(r"(dd?[/.-]mm?|mm?[/.-]dd?)[/.-]yy", re.IGNORECASE)


def read(
    text: str,
    column: Column,
    *,
    label: str = "",
    around: str = "",
    language: str | None = None,
    convention: Convention | None = None,
) -> Reading:
    """The one value that a text gives for a column. Raises `Unreadable` rather than guess.

    `label` is the header that the text stood under, which may carry its unit, magnitude or year. `around` has the
    captions and headings that may state a measure too, one to a line and the nearest first.
    """
    if len(text) > _LONGEST and column.type not in ("text", "list"):
        raise Unreadable(f"it is longer than {_LONGEST:,} characters")
    candidates = _candidates(text, column, label, language, convention, around)
    if not candidates:
        raise Unreadable(_nothing(column))
    chosen = candidates[0] if len(candidates) == 1 else _choose(candidates, _plain(text), column)
    if isinstance(found := chosen.found, str):
        raise chosen.refusal(found)
    check(found.data, column)
    return found


def read_all(
    text: str, column: Column, *, label: str = "", language: str | None = None, convention: Convention | None = None
) -> list[Reading]:
    """Every value in a sentence that could stand in the column, in order."""
    try:
        candidates = _candidates(text, column, label, language, convention, every=True)
    except Unreadable:
        return []
    readings = []
    for candidate in candidates:
        if isinstance(candidate.found, Reading):
            with suppress(Unreadable):
                check(candidate.found.data, column)
                readings.append(candidate.found)
    return readings


def check(data: Data, column: Column) -> None:
    """Apply the column's minimum and maximum, which for dates are years."""
    if isinstance(data, tuple) or (column.minimum is None and column.maximum is None):
        return
    size = int(data[:4]) if isinstance(data, str) else data
    if column.minimum is not None and size < column.minimum:
        raise Unreadable(f"it is below the minimum, {column.minimum:.15g}")
    if column.maximum is not None and size > column.maximum:
        raise Unreadable(f"it is above the maximum, {column.maximum:.15g}")


def _nothing(column: Column) -> str:
    if column.choices:
        return f"it is not one of {', '.join(column.choices)}"
    kinds = {"date": "a date", "bool": "a yes or a no", "url": "a web address", "list": "a list"}
    return f"it is not {'a year' if holds_years(column) else kinds.get(column.type, 'a number')}"


def _plain(text: str) -> str:
    text = text if text.isascii() else text.translate(_PLAIN)
    return _NOTE.sub(lambda note: " " * len(note[0]), text) if "[" in text else text


def _hidden(match: re.Match[str]) -> str:
    return "\0" * len(match[0])


def _candidates(
    text: str,
    column: Column,
    label: str,
    language: str | None,
    convention: Convention | None,
    around: str = "",
    every: bool = False,
) -> list[_Candidate]:
    start, end = texts.trimmed(text)
    if column.type == "date" or holds_years(column):
        return _dates(_plain(text), column, label, language, settle(convention, language))
    if column.numeric:
        return _numbers(_plain(text), column, label, language, settle(convention, language), around, every)
    raw = text[start:end]
    spans: list[texts.Span]
    if column.type == "bool":
        spans = texts.find_bool(text, start, end)
    elif column.type == "url":
        spans = texts.find_urls(text)
    elif column.type == "list":
        spans = [(items, start, end)] if (items := texts.items(raw, column)) else []
    else:
        try:
            spans = [(texts.choice(" ".join(raw.split()), column), start, end)]
        except Unreadable:
            spans = texts.find_choices(text, column)
    return [_Candidate(start, end, Reading(data, start, end, column.type == "bool")) for data, start, end in spans]


def _only_year(label: str) -> str | None:
    years = set(_YEAR.findall(label))
    return years.pop() if len(years) == 1 else None


def _dates(text: str, column: Column, label: str, language: str | None, style: Convention) -> list[_Candidate]:
    order = _DAY_ORDER.search(label)
    day_first = order[0][0] in "dD" if order else style.day_first
    candidates = []
    for date in with_years(text, find_dates(text, language, day_first, _only_year(label))):
        raw = text[date.start : date.end]
        found: Reading | str = date.doubt
        if column.numeric and date.year is not None:
            year = date.year if column.type == "integer" else float(date.year)
            found = Reading(year, date.start, date.end, raw != str(date.year))
        elif (date.year or 0) < 0:
            found = "it is before the common era"
        elif not date.doubt:
            found = Reading(date.iso, date.start, date.end, raw != date.iso)
        # "May 3–5, 2020" gives a year column its year.
        rank = Fit.FOREIGN if column.numeric and not re.search(r"\d{3}", raw) and date.year is None else Fit.EXACT
        candidates.append(_Candidate(date.start, date.end, found, rank))
    return candidates


def _figures(text: str, language: str | None, style: Convention, every: bool) -> list[Figure]:
    if len(text) > 4 and _MAY_BE_DATE.search(text):
        for date in find_dates(text, language or "en"):
            text = blank(text, date.start, date.end)
        text = _OTHER_DAY.sub(_hidden, text)
    text = _REFERENCE.sub(_hidden, text)
    if "/" in text or "per " in text:
        text = _RATE_BASE.sub(_hidden, text)
    figures = find_figures(text, bool(style.decimal_comma))
    if every or all(_is_year(figure, text) for figure in figures):
        figures = sorted(figures + find_spelled(text), key=lambda figure: figure.start)
    return figures


def _is_year(figure: Figure, text: str) -> bool:
    return figure.end - figure.start == 4 and bool(_YEAR.fullmatch(text, figure.start, figure.end))


def _numbers(
    text: str, column: Column, label: str, language: str | None, style: Convention, around: str, every: bool
) -> list[_Candidate]:
    if (scale := _OUT_OF.search(text)) and _RATING.search(column.name):
        text = blank(text, *scale.span())
    figures = _figures(text, language, style, every)
    headings = measures_in(label)
    # Where the page has a figure in the wanted unit, no other is converted, and pint need not load.
    wanted = measure_of(column).unit
    settled = wanted and not every and any(figure.measure.unit == wanted for figure in figures)
    candidates = []
    for index, figure in enumerate(figures):
        if settled and figure.measure.unit not in ("", wanted):
            continue
        # "580 (224)" under "km² (sq mi)" has a unit for each figure.
        heading = headings[index if len(headings) == len(figures) else 0] if headings else BARE
        candidate = _number(figure, text, heading, column, label, around)
        if _is_year(figure, text) and len(figures) > 1:
            candidate.rank = Fit.YEAR
        elif _is_year(figure, text) and _AS_OF.search(text):
            candidate.found = "it gives only a year"
        candidates.append(candidate)
    return candidates


def _number(figure: Figure, text: str, heading: Measure, column: Column, label: str, around: str) -> _Candidate:
    candidate = _Candidate(figure.start, figure.end, figure.doubt)
    try:
        if around and not (figure.measure.power and figure.measure.currency):
            heading = inherited(heading, around, label, column)
        measure = stated(figure, text, heading, column)
        candidate.rank, candidate.unit = fit(measure, column), measure.unit
        figure = signed(figure, text, measure, column)
        rate = rate_after(text, figure.end) or rate_in(label) or inherited_rate(around, label)
        data, converted = amount(figure, measure, column, rate, labelled=bool(label))
        candidate.found = figure.doubt or Reading(data, figure.start, figure.end, converted)
    except Unreadable as reason:
        candidate.found, candidate.refusal = str(reason), type(reason)
    return candidate


def _choose(candidates: list[_Candidate], text: str, column: Column) -> _Candidate:
    asides = [aside.span() for aside in _ASIDE.finditer(text)]
    # A figure in brackets wins only by being in the column's unit.
    unit_first = bool(measure_of(column))

    def order(candidate: _Candidate) -> tuple[int, ...]:
        aside = any(start < candidate.start < end for start, end in asides)
        return (candidate.rank, aside) if unit_first else (candidate.rank == Fit.YEAR, aside, candidate.rank)

    best = min(map(order, candidates))
    candidates = [candidate for candidate in candidates if order(candidate) == best]
    first = candidates[0]
    if doubtful := next((c for c in candidates if isinstance(c.found, str)), None):
        return doubtful
    values = [c.found.data for c in candidates if isinstance(c.found, Reading)]
    if column.type == "date":
        finest = max(map(str, values), key=len)
        if all(finest.startswith(str(value)) for value in values):
            return candidates[values.index(finest)]
    elif len(set(values)) == 1:
        return first
    elif column.numeric:
        # "580 km² 224 sq mi" says one thing twice.
        if all(c.unit for c in candidates) and len({c.unit for c in candidates}) == len(candidates):
            return first
        dated = {match[1]: c for c in candidates if (match := _AS_OF.match(text, c.end))}
        period = period_of(column)
        years = [year for year in dated if not period or int(year) in period.years]
        if len(dated) == len(candidates) and years and (not period or len(years) == 1):
            return dated[max(years)]
    raise Unreadable("it gives several values")

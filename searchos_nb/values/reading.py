"""Finding a column's typed value in a page's text."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from searchos_nb.text.patterns import ASIDE, SHORT_MONTHS, YEAR
from searchos_nb.values import texts
from searchos_nb.values.column import Column, Data, Doubt, Unreadable
from searchos_nb.values.dates import find_dates, mask, with_years
from searchos_nb.values.figures import Figure, find_figures, find_spelled
from searchos_nb.values.locales import Convention, with_language_defaults, with_plain_digits
from searchos_nb.values.names import holds_contacts, holds_years
from searchos_nb.values.periods import period_of
from searchos_nb.values.quantities import (
    Fit,
    apply_sign,
    fit_of,
    in_column_unit,
    is_named_after,
    stated_measure,
    unknown_word_beside,
    why_another_amount,
)
from searchos_nb.values.scales import (
    UNSURE_UNIT,
    inherited_measure,
    inherited_rate,
    rate_after,
    rate_of_label,
    unread_scale,
    unsure_unit,
)
from searchos_nb.values.units import NO_MEASURE, Measure, measure_of, measures_in
from searchos_nb.values.unread_units import misread_letter, unread_above, unread_beside

_MAX_CHARACTERS = 10_000
_NOTE = re.compile(r"\[[^\[\]]{0,30}\]")
_AS_OF = re.compile(rf"[^()\d\n]{{0,24}}\([^()\d]{{0,12}}({YEAR.pattern})[^()\d]{{0,16}}\)")
_MAY_BE_DATE = re.compile(rf"\d{{4}}|\d[月/]|(?i:{SHORT_MONTHS})")
_OTHER_DAY = re.compile(r"\b\d\d? ?[-–] ?(?=\0)|(?<=\0)[-–]\d\d?\b")  # of "4–6 May"
_RATE_BASE = re.compile(r"(?:(?<=[a-z)]/)|(?<=per ))(?:1|10|100)(?:,?000)*(?<=0)(?!\d|[.,]\d)")  # of "13 per 1,000"
_REFERENCE = re.compile(r"\b(?:(?:foot)?notes?|(?:see|cf\.) [a-z]+\.?) ?\d+(?:\.\d+)*", re.I)
_OUT_OF = re.compile(r"(?<=\d)(?: ?/ ?| out of )(5|10|100)(?![\d/]|\.\d)")
_SCALE_IN_NAME = re.compile(r"(?:(?<!\d)/ ?|out of |\b[01] ?[-–] ?)(\d+)")
_EITHER_WAY = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([.,])\d{3}(?![\d.,])")
# Arabic's own decimal mark, and the comma of a whole price such as "1.299,-".
_OWN_DECIMAL_MARK = re.compile(r"٫|(?<![\d.,])[\d.]+,[-–](?!\d)")
_GIVEN_UP = re.compile(r"(?:\((?:was|originally)|\b(?:postponed|moved|rescheduled) from) $", re.IGNORECASE)
_RATING = re.compile(r"rating|score|stars|评分", re.IGNORECASE)
_DAY_ORDER = re.compile(r"(dd?[/.-]mm?|mm?[/.-]dd?)[/.-]yy", re.IGNORECASE)


class ParsedValue(Struct, frozen=True, gc=False):
    """A value, and where its raw text stands in the input, with its unit and magnitude."""

    data: Data
    start: int
    end: int
    converted: bool = False  # code worked it out: rescaled, spelled out in words, or a date rewritten


@dataclass(slots=True)
class _Candidate:
    """One possible value in a text, or the reason why it cannot be used."""

    start: int
    end: int
    found: ParsedValue | Unreadable
    rank: Fit = Fit.EXACT
    unit: str = ""


class _FigureContext(NamedTuple):
    """What is known of a figure's place, besides its own text."""

    label: str
    around: str
    language: str | None
    is_prose: bool
    style: Convention


def read(
    text: str,
    column: Column,
    *,
    label: str = "",
    around: str = "",
    language: str | None = None,
    convention: Convention | None = None,
) -> ParsedValue:
    """Return the one value that a text gives for a column.

    Raises `Unreadable` rather than guess. That is a `Doubt` if the text may hold the value, but something in it is not
    understood.

    `label` is the header that the text stood under, which may carry its unit, magnitude or year. `around` has the
    captions and headings that may state a measure too, one to a line and the nearest first. A line that
    starts with `UNSURE_UNIT` is never applied, and raises a `Doubt` if it would change the value.
    """
    if len(text) > _MAX_CHARACTERS and column.type not in ("text", "list"):
        raise Unreadable(f"it is longer than {_MAX_CHARACTERS:,} characters")
    return _read(text, column, label, around, language, convention)


@lru_cache(maxsize=4096)  # a long table repeats its years, towns and counts
def _read(
    text: str, column: Column, label: str, around: str, language: str | None, convention: Convention | None
) -> ParsedValue:
    candidates = _candidates(text, column, label, language, convention, around)
    if not candidates:
        raise Unreadable(_why_no_value(column))
    chosen = candidates[0] if len(candidates) == 1 else _choose(candidates, _normalised(text), column)
    if isinstance(found := chosen.found, Unreadable):
        raise found
    check_bounds(found.data, column)
    return found


def read_all(
    text: str, column: Column, *, label: str = "", language: str | None = None, convention: Convention | None = None
) -> list[ParsedValue]:
    """Return every value in a sentence that could stand in the column, in order."""
    try:
        candidates = _candidates(text, column, label, language, convention, every=True)
    except Unreadable:
        return []
    readings = []
    for candidate in candidates:
        if isinstance(candidate.found, ParsedValue):
            with suppress(Unreadable):
                check_bounds(candidate.found.data, column)
                readings.append(candidate.found)
    return readings


def check_bounds(data: Data, column: Column) -> None:
    """Raise `Unreadable` for a value outside the column's minimum and maximum, which for dates are years."""
    if isinstance(data, tuple) or (column.minimum is None and column.maximum is None):
        return
    size = int(data[:4]) if isinstance(data, str) else data
    if column.minimum is not None and size < column.minimum:
        raise Unreadable(f"it is below the minimum, {column.minimum:.15g}")
    if column.maximum is not None and size > column.maximum:
        raise Unreadable(f"it is above the maximum, {column.maximum:.15g}")


def _why_no_value(column: Column) -> str:
    if column.choices:
        return f"it is not one of {', '.join(column.choices)}"
    kinds = {"date": "a date", "bool": "a yes or a no", "url": "a web address", "list": "a list"}
    return f"it is not {'a year' if holds_years(column) else kinds.get(column.type, 'a number')}"


def _normalised(text: str) -> str:
    """The text with ASCII digits and signs, and with spaces for notes in square brackets. Positions stay."""
    text = with_plain_digits(text)
    return _NOTE.sub(_without_note, text) if "[" in text else text


def _without_note(note: re.Match[str]) -> str:
    """Spaces for a note. A unit such as "[lb]" stays, in round brackets, though one letter is taken for a mark."""
    remark = f"({note[0][1:-1]})"
    return remark if re.fullmatch(r"\([^\W\d]{2,}\)", remark) and measures_in(remark) else " " * len(remark)


def _masked(match: re.Match[str]) -> str:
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
    """Find the possible values of the column's type in a text. `every` says that the text is prose."""
    start, end = texts.trimmed_span(text)
    if column.type == "date" or holds_years(column):
        return _date_candidates(
            _normalised(text), column, label, language, with_language_defaults(convention, language)
        )
    if column.numeric:
        style = with_language_defaults(convention, language)
        if own_mark := _OWN_DECIMAL_MARK.search(text):
            style = Convention(decimal_comma=own_mark[0] != "٫")
        return _number_candidates(_normalised(text), column, label, language, style, around, every)
    raw = text[start:end]
    if texts.is_promise(raw, column):
        raise Unreadable("it only promises a value")
    if raw.casefold() in ("none", "none.", "nil") and holds_contacts(column):
        raise Unreadable("it says that there is none")
    spans: list[texts.ValueSpan]
    if column.type == "bool":
        spans = texts.find_bool(text, start, end)
    elif column.type == "url":
        spans = texts.find_urls(text)
    elif column.type == "list":
        items = texts.list_items(raw, column)
        spans = [(items, start, end)] if items else []
    else:
        try:
            spans = [(texts.match_choice(" ".join(raw.split()), column), start, end)]
        except Unreadable:
            spans = texts.find_choices(text, column)
    return [_Candidate(start, end, ParsedValue(data, start, end, column.type == "bool")) for data, start, end in spans]


def _only_year(label: str) -> str | None:
    years = set(YEAR.findall(label))
    return years.pop() if len(years) == 1 else None


def _date_candidates(
    text: str, column: Column, label: str, language: str | None, style: Convention
) -> list[_Candidate]:
    order = _DAY_ORDER.search(label)
    day_first = order[0][0] in "dD" if order else style.day_first
    candidates = []
    for date in with_years(text, find_dates(text, language, day_first, _only_year(label)), language):
        raw = text[date.start : date.end]
        found: ParsedValue | Unreadable = (Doubt if date.is_ambiguous else Unreadable)(date.doubt)
        if column.numeric and date.year is not None:
            year = date.year if column.type == "integer" else float(date.year)
            found = ParsedValue(year, date.start, date.end, raw != str(date.year))
        elif (date.year or 0) < 0:
            found = Unreadable("it is before the common era")
        elif not date.doubt:
            found = ParsedValue(date.iso, date.start, date.end, raw != date.iso)
        if _GIVEN_UP.search(text, max(0, date.start - 20), date.start):
            found = Doubt("it may be a date that was given up")
        # "May 3–5, 2020" gives a year column its year.
        rank = Fit.FOREIGN if column.numeric and not re.search(r"\d{3}", raw) and date.year is None else Fit.EXACT
        candidates.append(_Candidate(date.start, date.end, found, rank))
    return candidates


def _figures(text: str, language: str | None, style: Convention, every: bool) -> list[Figure]:
    """Find the figures in a text, leaving out dates, references to notes and the bases of rates."""
    if len(text) > 4 and _MAY_BE_DATE.search(text):
        for date in find_dates(text, language or "en"):
            text = mask(text, date.start, date.end)
        text = _OTHER_DAY.sub(_masked, text)
    text = _REFERENCE.sub(_masked, text)
    if "/" in text or "per " in text:
        text = _RATE_BASE.sub(_masked, text)
    figures = find_figures(text, bool(style.decimal_comma), language)
    if every or all(_is_year(figure, text) for figure in figures):
        figures = sorted(figures + find_spelled(text), key=lambda figure: figure.start)
    return figures


def _is_year(figure: Figure, text: str) -> bool:
    return figure.end - figure.start == 4 and bool(YEAR.fullmatch(text, figure.start, figure.end))


def _number_candidates(
    text: str, column: Column, label: str, language: str | None, style: Convention, around: str, every: bool
) -> list[_Candidate]:
    if (scale := _OUT_OF.search(text)) and _RATING.search(column.name):
        if (wanted_scale := _SCALE_IN_NAME.search(column.name)) and wanted_scale[1] != scale[1]:
            raise Doubt(f"it is out of {scale[1]}, not {wanted_scale[1]}")
        text = mask(text, *scale.span())
    figures = _figures(text, language, style, every)
    headings = measures_in(label, language)
    # Where the page has a figure in the wanted unit, no other is converted, and pint need not load.
    wanted = measure_of(column).unit
    settled = wanted and not every and any(figure.measure.unit == wanted for figure in figures)
    candidates = []
    for index, figure in enumerate(figures):
        if settled and figure.measure.unit not in ("", wanted):
            continue
        # "580 (224)" under "km² (sq mi)" has a unit for each figure.
        heading = headings[index if len(headings) == len(figures) else 0] if headings else NO_MEASURE
        context = _FigureContext(label, around, language, every, style)
        candidate = _number_candidate(figure, text, heading, column, context)
        if (
            style.decimal_in_doubt
            and style.decimal_comma is None
            and (either := _EITHER_WAY.search(text, figure.start, figure.end))
        ):
            candidate.found = Doubt(f'the "{either[1]}" in {either[0]} may group thousands or mark decimals')
        if _is_year(figure, text) and len(figures) > 1:
            candidate.rank = Fit.YEAR
        elif _is_year(figure, text) and _AS_OF.search(text):
            candidate.found = Unreadable("it gives only a year")
        candidates.append(candidate)
    return candidates


def _number_candidate(
    figure: Figure, text: str, heading: Measure, column: Column, context: _FigureContext
) -> _Candidate:
    label, around, language, is_prose, style = context
    rank = Fit.EXACT
    unit = ""
    try:
        if around and not (figure.measure.power and figure.measure.currency):
            heading = inherited_measure(heading, around, label, column)
        measure = stated_measure(figure, text, heading, column)
        rank = fit_of(measure, column)
        unit = measure.unit
        figure, doubt = apply_sign(figure, text, measure, column, label, language, style)
        rate = rate_after(text, figure.end) or rate_of_label(label, column) or inherited_rate(around, label)
        is_alone = figure.start == 0 and figure.end == len(text)
        if not (doubt or is_alone) and (word := unknown_word_beside(figure, text, column, label, language, is_prose)):
            doubt = f'"{word}" beside the figure is not understood'
        if not (doubt or measure.power or figure.measure.currency) and (word := unread_scale(label, column)):
            doubt = f'"{word}" in its label may change its size'
        if not doubt and (word := misread_letter(figure, text, measure, language)):
            doubt = f'"{word}" may be another magnitude in the language of its page'
        doubt = doubt or why_another_amount(figure, text, measure, column)
        if not (doubt or is_alone or is_prose) and (word := unread_beside(figure, text, column)):
            doubt = f'"{word}" beside the figure may be its unit'
        if not doubt and (word := unread_above(measure, label, around, column)):
            doubt = f'the unit "{word}" is not understood'
        if not doubt and UNSURE_UNIT in around and (word := unsure_unit(measure, around, label, column)):
            doubt = f'it is unclear whether the unit "{word}" applies to it'
        try:
            data, converted = in_column_unit(figure, measure, column, rate, heading if label else None)
        except Unreadable as reason:  # "3.5 Cr" is no whole number only if its word is ignored
            raise (Doubt(doubt) if doubt and type(reason) is Unreadable else reason) from None
        if figure.doubt:
            raise Unreadable(figure.doubt)
        if doubt:
            raise Doubt(doubt, data)
    except Unreadable as reason:
        return _Candidate(figure.start, figure.end, reason, rank, unit)
    return _Candidate(figure.start, figure.end, ParsedValue(data, figure.start, figure.end, converted), rank, unit)


def _choose(candidates: list[_Candidate], text: str, column: Column) -> _Candidate:
    """Pick the candidate that suits the column best. Raises `Unreadable` if several differ and suit it equally."""
    asides = [aside.span(1) for aside in ASIDE.finditer(text)]
    # A figure in brackets wins only by being in the column's unit.
    unit_first = bool(measure_of(column))

    def order(candidate: _Candidate) -> tuple[int, ...]:
        aside = any(start <= candidate.start < end for start, end in asides)
        return (candidate.rank, aside) if unit_first else (candidate.rank == Fit.YEAR, aside, candidate.rank)

    best = min(map(order, candidates))
    # In "4.5 (120 reviews)", the figure in brackets is the one that says it is the column's.
    named = [c for c in candidates if column.numeric and is_named_after(text, c.end, column)]
    if named and best not in map(order, named):
        raise Doubt("it gives several values")
    candidates = [candidate for candidate in candidates if order(candidate) == best]
    first = candidates[0]
    if doubtful := next((c for c in candidates if isinstance(c.found, Unreadable)), None):
        return doubtful
    values = [c.found.data for c in candidates if isinstance(c.found, ParsedValue)]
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

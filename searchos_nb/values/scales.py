"""The scale of a figure: what it is given per ("per 1,000 births"), and the magnitude or unit that it inherits.

A figure inherits a measure from a caption, a heading or a Unit column, such as "in thousands of EUR".
"""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from searchos_nb.text import terms
from searchos_nb.values.column import Column, Doubt, Mismatch, OtherRate
from searchos_nb.values.units import (
    NO_MEASURE,
    TIME_UNITS,
    Measure,
    is_money,
    likely_ratio,
    magnitude_at,
    measure_of,
    measure_phrases,
    measures_in,
    same_unit,
)
from searchos_nb.values.vocabulary import LETTER_MAGNITUDES, MONEY_WORDS

_SURE_UNIT = "Unit ("
UNSURE_UNIT = "Unit? "  # starts a line of `around` whose unit may be meant for another figure

# Rates, and the columns that can hold one.
_RATE = re.compile(
    r"(?P<per>(?<!\bas )\bper[ -]|每|人均|/ ?)(?:a |one )?(?P<digits>10*(?:[,.' ]000)*(?![\d]|[.,]\d))?"
    r"(?P<letter> ?(?:(?<=\d)(?:k|(?-i:M))\b|(?-i:M)(?= ?tok)))?",
    re.IGNORECASE,
)
_NOUN = re.compile(r" ?((?:academic|calendar|fiscal|financial|school) )?([^\W\d]+)", re.IGNORECASE)
_NO_RATE = {"cent", "the", "year", "annum", "年"}  # a yearly figure is that year's total
_HEADS = {"capita", "person", "head", "employee", "fte", "share", "token"}
_WHAT_IS_COUNTED = re.compile(r" ?(?:(?!and |or |in )[a-z]+ ?){0,2}?(?=per |/|每)")  # the "deaths" of "13 deaths/1,000"
_SHARE = r"%|percent|pct|share|\brates?\b|ratio|proportion|growth|change|margin|score|turnout|yield|prevalence|率|比|幅"
_RELATIVE = re.compile(_SHARE, re.IGNORECASE)
# Such a column is a rate without saying per what, or has a name that says nothing.
_IMPLIED = re.compile(
    rf"{_SHARE}|densit|price|cost|fee|fare|rent|wage|salary|\bpay|income|dividend|\beps\b|average|mean|median|speed"
    r"|mortality|fertility|incidence|frequency|flow|discharge|capacity|economy|limit"
    r"|^(?:value|answer|figure) $|(?:hour|dai|week|month)ly|度|价|均",
    re.IGNORECASE,
)
_TOTAL = re.compile(rf"\b(?:number|count|total|population|staff|{MONEY_WORDS})\b|[^\Wsui]s$|人口|数$", re.IGNORECASE)
_COUNT = re.compile(r"\b(?:number of|count|population|inhabitants|residents|employees|staff|headcount)\b|人口", re.I)

# Statements of a measure in a caption or a heading.
_CLAUSE = re.compile(r"\b(?:unless|except|by|for|as of|as at)\b|(?<!\bRs)\.(?= (?-i:[A-Z][a-z])|$)", re.IGNORECASE)
_SCALE_WORD = re.compile(r"¢|(?<!per )\b(?:cents?|pence|paise|USc|ppl|ZAc)\b|[ (]p(?=$|[)/])|\(Cr\.?\)")
_MARK = r"(?i)(?:^|[(（\[,，;:：|–—-] ?|\b(?:in|en) )"
_MONEY = re.compile(rf"\b(?:{MONEY_WORDS})\b|收入|利润|资产|金额", re.IGNORECASE)
_UNSCALED = re.compile(
    r"\b(?:rank|id|code|year(?! end)|age|price|eps|rate|ratio|margin|share|score|index)\b", re.IGNORECASE
)
_ACCOUNTS = frozenset(terms("statement balance financial accounts consolidated"))
_NAMELESS = frozenset(terms("amount value figure"))
_GENERIC = "all figures amounts numbers values data results table note unit units stated shown expressed given 单位"


class Rate(NamedTuple):
    """What a figure is given per, such as "per 1,000 births" or "per share"."""

    power: int  # of ten: 3 for "per 1,000 births"
    words: str


def _rate(match: re.Match[str]) -> Rate | None:
    power, end = magnitude_at(match.string, match.end())
    power += (match["digits"] or "").count("0") + LETTER_MAGNITUDES.get((match["letter"] or "").strip(), 0)
    named = _NOUN.match(match.string, end)
    noun, end = (named[2].lower(), named.end()) if named else ("", end)
    if match["per"].startswith("/"):  # a slash also parts synonyms, and a mark from its scale
        is_rate = bool(power > 2 or (power and noun)) or noun in _HEADS
    else:
        is_rate = bool(power) or noun not in _NO_RATE
    return Rate(power, match.string[match.start() : end].strip()) if is_rate else None


@lru_cache(maxsize=4096)
def rate_in(label: str) -> Rate | None:
    """Return the rate that a label states, or the one with the largest base if it states several."""
    rates = filter(None, map(_rate, _RATE.finditer(label.replace("_", " "))))
    return max(rates, key=lambda rate: rate.power, default=None)


def rate_of_label(label: str, column: Column) -> Rate | None:
    """Return the rate that a label states for this column's figure.

    A name from a program, such as `max_locks_per_transaction`, is a rate only of what stands before its "_per_".
    """
    rate = rate_in(label)
    if rate and not rate.power and "_per_" in label and not _TOTAL.search(column.name):
        return rate if set(terms(column.name)) & set(terms(label.partition("_per_")[0])) else None
    return rate


def rate_after(text: str, at: int) -> Rate | None:
    """Return the rate that follows a figure which ends at `at`."""
    counted = _WHAT_IS_COUNTED.match(text, at)
    match = counted and _RATE.match(text, counted.end())
    return _rate(match) if match else None


def rate_shift(stated: Rate | None, measure: Measure, column: Column) -> int:
    """Return the power of ten that converts a figure to the column's rate, as from per 100 to per 1,000.

    Raises `Mismatch` if the figure is a rate and the column wants a total.
    """
    wanted = rate_in(f"{column.name} ({column.unit or ''})")
    unit = measure_of(column).unit
    if measure.unit == "percent":
        if not (wanted or unit) and _is_total(column):
            raise Mismatch("it is a percentage")
        return wanted.power - 2 if wanted and wanted.power and not unit else 0
    if not stated:
        return 0
    if wanted := wanted or rate_in(column.description):
        return wanted.power - stated.power
    if unit == "percent":
        return 2 - stated.power if stated.power else 0
    if not ("/" in unit or column.label or _IMPLIED.search(f"{column.name} {column.description}")):
        raise OtherRate(f'it is a rate ("{stated.words}"), not a total')
    return 0


@lru_cache(maxsize=4096)
def unread_scale(label: str, column: Column) -> str:
    """Return the word of a label that may be a currency's hundredth or a crore, for a figure that was given neither."""
    found = _SCALE_WORD.search(label) if is_money(column) else None
    return found[0].strip("( )") if found and found[0].casefold() not in column.name.casefold() else ""


def is_count(column: Column, measure: Measure) -> bool:
    """Whether a column counts things, so that a figure in this measure cannot fill it.

    A name that has the unit is no such count: "Number of days" may be in days.
    """
    wanted = measure_of(column)
    name = column.name.lower()
    if wanted.unit or wanted.currency or column.label or rate_in(name) or _IMPLIED.search(name):
        return False
    if measure.unit and (measure.unit in name or (measure.unit.startswith("1/") and measure.unit[2:] in TIME_UNITS)):
        return False
    return bool(_COUNT.search(name)) and not re.search(rf"\b(?:age|{MONEY_WORDS})\b", name)


def _is_total(column: Column) -> bool:
    if column.label or _RELATIVE.search(f"{column.name} {column.description}"):
        return False
    return column.type == "integer" or bool(_TOTAL.search(re.sub(r"\(.*|(?: in)? \d.*", "", column.name).strip()))


@lru_cache(maxsize=4096)
def statement_in(line: str) -> tuple[Measure, frozenset[str]]:
    """Read a line such as "Revenue, in millions". Return its measure and the terms of what it is about.

    There are no terms if the line is about all figures.
    """
    for clause in _CLAUSE.split(line):
        for phrase, measure in measure_phrases(clause):
            # "Road to a million", "History of the euro" and "Results (M)" state nothing, but "Unit (g)" does.
            is_unit = measure.unit and re.match(r"(?i:units?)\W+[a-zL]\W*$", clause)  # "Unit (B)" may be a flat
            is_bare_letter = re.fullmatch("[A-Za-z]", phrase) and not is_unit
            marked = re.search(_MARK + re.escape(phrase), clause.strip()) and not is_bare_letter
            if marked or (measure.power and measure.currency):
                before = re.split(rf"(?<![^\W\d]){re.escape(phrase)}", clause)[0]
                subject = {term for term in terms(before) if not term[0].isdecimal()}
                return measures_in(clause)[0], frozenset(subject - set(terms(_GENERIC)))
    return NO_MEASURE, frozenset()


def unit_line(text: str) -> str:
    """Return the line of `around` that says what a Unit cell or a unit field does."""
    return f"{_SURE_UNIT}{text})"


@lru_cache(maxsize=1024)
def stated_measure(text: str) -> Measure:
    """Return the measure that a Unit cell or a unit field states."""
    return statement_in(unit_line(text))[0]


@lru_cache(maxsize=4096)
def inherited_measure(own: Measure, around: str, label: str, column: Column) -> Measure:
    """Fill the gaps of a label's `own` measure from the lines `around` it, the nearest first."""
    for line in around.splitlines():
        if line.startswith(UNSURE_UNIT):
            continue
        outer, subject = statement_in(line)
        if outer.power and _is_unscaled(subject, f"{column.name} {label}"):
            outer = replace(outer, power=0)
        # "Amount" does not say that it is money, but "£m" in its Unit column does.
        is_its_unit = outer.power and line.startswith(_SURE_UNIT) and _word_terms(label) <= _NAMELESS
        if outer and _applies(outer, subject, own, "" if is_its_unit else label, column):
            unit = own.unit or ("" if own.currency else outer.unit)
            own = Measure(own.power or outer.power, own.currency or outer.currency, unit)
    return own


@lru_cache(maxsize=4096)
def unsure_unit(measure: Measure, around: str, label: str, column: Column) -> str:
    """Return the unit of an `UNSURE_UNIT` line that would change a figure which was read in `measure`, or ""."""
    wanted = measure_of(column)
    names = f"{column.name} {label}"
    is_sum = bool(wanted.currency or measure.currency or (not wanted.unit and _MONEY.search(names)))
    for text in (line.removeprefix(UNSURE_UNIT) for line in around.splitlines() if line.startswith(UNSURE_UNIT)):
        outer = stated_measure(text)
        if outer.power:
            if is_sum and not (measure.power or measure.unit or _is_unscaled(frozenset(), names)):
                return text
        elif outer.currency:
            if wanted.currency and not (measure.currency or outer.currency & wanted.currency):
                return text
        elif wanted.unit and not (is_sum or measure.unit):
            is_wanted = same_unit(outer.unit, wanted.unit) or likely_ratio(text, wanted.unit) == 1
            if not is_wanted:
                return text
    return ""


def inherited_rate(around: str, label: str) -> Rate | None:
    """Return the rate that a figure inherits from the nearest line with words, such as a caption.

    It applies only if the label is a bare year, or repeats what that line names.
    """
    line = next((line for line in around.splitlines() if _word_terms(line)), "")
    rate = rate_in(re.split(r"(?i)\bexcept\b", line)[0])  # "in millions, except per share amounts"
    return rate if rate and _word_terms(label) <= _word_terms(line.partition(rate.words)[0]) else None


@lru_cache(maxsize=4096)
def _word_terms(text: str) -> frozenset[str]:
    return frozenset(term for term in terms(text) if term.isalpha())


def _is_unscaled(subject: frozenset[str], names: str) -> bool:
    """Whether a table's magnitude passes over this column, as "in thousands" does over ranks and margins."""
    return bool(rate_in(names) or _UNSCALED.search(names)) and not (subject and subject <= _word_terms(names))


def _applies(outer: Measure, subject: frozenset[str], own: Measure, label: str, column: Column) -> bool:
    """Whether a measure that is stated above a table holds for this label. Raises `Doubt` if that is unclear."""
    wanted = measure_of(column)
    names = f"{column.name} {label}"
    if own.unit or (own.currency and outer.currency and not own.currency & outer.currency):
        return False
    named = bool(subject & _word_terms(names)) or not _word_terms(label)
    if outer.unit and not outer.currency:
        fits = outer.unit == "percent" or bool(wanted.unit and not wanted.currency)
        return fits and not own and (named or not subject)
    if wanted.currency or own.currency or (not wanted.unit and _MONEY.search(names)):
        # A header that repeats the currency without the magnitude may be in plain units.
        sure = named or not subject or bool(subject & _ACCOUNTS) or not own.currency
    elif outer.currency:
        return named and not wanted.unit and subject >= _word_terms(label)
    elif wanted.unit == "percent" or (not named and (subject & _ACCOUNTS or (wanted.unit and not wanted.power))):
        return False
    else:
        sure = named or not subject or bool(wanted.power)
    if outer.power and not (sure or own.power):
        raise Doubt("it is unclear whether the magnitude above the table applies to it")
    return True

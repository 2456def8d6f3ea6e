"""The measure that a figure inherits from a caption, a heading or a Unit column."""

import re
from dataclasses import replace
from functools import lru_cache

from searchos_nb.values.column import Column, Unreadable
from searchos_nb.values.rates import Rate, rate_in
from searchos_nb.values.units import BARE, Measure, measure_of, measures_in, written
from searchos_nb.values.vocabulary import MONEY_WORDS
from searchos_nb.values.words import terms

_CLAUSE = re.compile(r"\b(?:unless|except|by|for|as of|as at)\b|\.(?= [A-Z][a-z]|$)", re.IGNORECASE)
_MARK = r"(?i)(?:^|[(（\[,，;:：|–—-] ?|\b(?:in|en) )"
_MONEY = re.compile(rf"\b(?:{MONEY_WORDS})\b|收入|利润|资产|金额", re.IGNORECASE)
_UNSCALED = re.compile(r"\b(?:rank|id|code|year|age|price|eps|rate|ratio|margin|share|score|index)\b", re.IGNORECASE)
_ACCOUNTS = frozenset(terms("statement balance financial accounts consolidated"))
_GENERIC = "all figures amounts numbers values data results table note unit units stated shown expressed given 单位"


@lru_cache(maxsize=4096)
def statement_in(line: str) -> tuple[Measure, frozenset[str]]:
    """The measure that a line states, and the terms of what it is stated for: none if it is for all figures."""
    for clause in _CLAUSE.split(line):
        for phrase, measure in written(clause):
            # "Road to a million", "History of the euro" and "Results (M)" state nothing.
            marked = re.search(_MARK + re.escape(phrase), clause.strip()) and not re.fullmatch("[A-Za-z]", phrase)
            if marked or (measure.power and measure.currency):
                subject = {term for term in terms(clause.partition(phrase)[0]) if not term[0].isdecimal()}
                return measures_in(clause)[0], frozenset(subject - set(terms(_GENERIC)))
    return BARE, frozenset()


@lru_cache(maxsize=4096)
def inherited(own: Measure, around: str, label: str, column: Column) -> Measure:
    """A label's `own` measure, with its gaps filled from the lines `around` it, the nearest first."""
    for line in around.splitlines():
        outer, subject = statement_in(line)
        if outer.power and _is_unscaled(subject, f"{column.name} {label}"):
            outer = replace(outer, power=0)
        if outer and _applies(outer, subject, own, label, column):
            unit = own.unit or ("" if own.currency else outer.unit)
            own = Measure(own.power or outer.power, own.currency or outer.currency, unit)
    return own


def inherited_rate(around: str, label: str) -> Rate | None:
    """The rate of the nearest worded line, if the label is a bare year or repeats what that line names."""
    line = next((line for line in around.splitlines() if _worded(line)), "")
    rate = rate_in(line)
    return rate if rate and _worded(label) <= _worded(line.partition(rate.words)[0]) else None


@lru_cache(maxsize=4096)
def _worded(text: str) -> frozenset[str]:
    return frozenset(term for term in terms(text) if term.isalpha())


def _is_unscaled(subject: frozenset[str], names: str) -> bool:
    """A table "in thousands of EUR" also holds ranks, margins and prices per share."""
    return bool(rate_in(names) or _UNSCALED.search(names)) and not (subject and subject <= _worded(names))


def _applies(outer: Measure, subject: frozenset[str], own: Measure, label: str, column: Column) -> bool:
    """Raises `Unreadable` if a magnitude is stated for something that may or may not take in this label."""
    wanted, names = measure_of(column), f"{column.name} {label}"
    if own.unit or (own.currency and outer.currency and not own.currency & outer.currency):
        return False
    named = bool(subject & _worded(names)) or not _worded(label)
    if outer.unit and not outer.currency:
        fits = outer.unit == "percent" or bool(wanted.unit and not wanted.currency)
        return fits and not own and (named or not subject)
    if wanted.currency or own.currency or (not wanted.unit and _MONEY.search(names)):
        # A header that repeats the currency without the magnitude may be in plain units.
        sure = named or not subject or bool(subject & _ACCOUNTS) or not own.currency
    elif outer.currency:
        return named and not wanted.unit and subject >= _worded(label)
    elif wanted.unit == "percent" or (not named and (subject & _ACCOUNTS or (wanted.unit and not wanted.power))):
        return False
    else:
        sure = named or not subject or bool(wanted.power)
    if outer.power and not (sure or own.power):
        raise Unreadable("it is unclear whether the magnitude above the table applies to it")
    return True

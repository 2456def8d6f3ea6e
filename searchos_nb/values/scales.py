"""The measure that a figure inherits from a caption, a heading or a Unit column."""

import re
from functools import lru_cache

from searchos_nb.values.column import Column
from searchos_nb.values.rates import rate_in
from searchos_nb.values.units import BARE, Measure, measure_of, measures_in, written
from searchos_nb.values.vocabulary import MONEY_WORDS
from searchos_nb.values.words import terms

_CLAUSE = re.compile(r"\b(?:unless|except|by|for|as of|as at)\b|\.(?= [A-Z][a-z]|$)", re.IGNORECASE)
_MARK = r"(?i)(?:^|[(（\[,，;:：|–—-] ?|\b(?:in|en) )"
_MONEY = re.compile(rf"\b(?:{MONEY_WORDS})\b|收入|利润|资产|金额", re.IGNORECASE)
_UNSCALED = re.compile(r"\b(?:rank|id|code|year|age|price|eps|rate|ratio|margin|share|score|index)\b", re.IGNORECASE)
_GENERIC = "all figures amounts numbers values data results table note unit units stated shown expressed given 单位"


@lru_cache(maxsize=4096)
def statement_in(line: str) -> tuple[Measure, frozenset[str]]:
    """The measure that a line states, and the terms of what it is stated for: none if it is for all figures."""
    for clause in _CLAUSE.split(line):
        for phrase, measure in written(clause):
            # "Road to a million" and "History of the euro" state nothing.
            if (measure.power and measure.currency) or re.search(_MARK + re.escape(phrase), clause.strip()):
                subject = {term for term in terms(clause.partition(phrase)[0]) if not term[0].isdecimal()}
                return measures_in(clause)[0], frozenset(subject - set(terms(_GENERIC)))
    return BARE, frozenset()


@lru_cache(maxsize=4096)
def inherited(own: Measure, around: str, label: str, column: Column) -> Measure:
    """A label's `own` measure, with its gaps filled from the lines `around` it, the nearest first."""
    for line in around.splitlines():
        outer, subject = statement_in(line)
        if outer and _applies(outer, subject, own, label, column):
            unit = own.unit or ("" if own.currency else outer.unit)
            own = Measure(own.power or outer.power, own.currency or outer.currency, unit)
    return own


def _applies(outer: Measure, subject: frozenset[str], own: Measure, label: str, column: Column) -> bool:
    """A table "in thousands of EUR" also holds head counts, margins and prices per share."""
    wanted, names = measure_of(column), f"{column.name} {label}"
    if own.unit or (own.currency and outer.currency and not own.currency & outer.currency):
        return False
    named = bool(subject & set(terms(names)))
    if outer.unit and not outer.currency:
        fits = outer.unit == "percent" or bool(wanted.unit and not wanted.currency)
        return fits and not own and (named or not subject)
    if outer.power and (rate_in(names) or _UNSCALED.search(names)):
        return named and subject <= set(terms(names))
    if wanted.currency or own.currency or (not wanted.unit and _MONEY.search(names)):
        return True
    if outer.currency:
        return named and not wanted.unit and subject >= {term for term in terms(label) if term.isalpha()}
    return wanted.unit != "percent" and (named or not (subject or wanted.unit) or bool(wanted.power))

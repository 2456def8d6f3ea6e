"""Rates and totals: what a figure is given per, and which columns it can therefore fill."""

import re
from functools import lru_cache
from typing import NamedTuple

from searchos_nb.values.column import Column, Mismatch
from searchos_nb.values.units import Measure, measure_of
from searchos_nb.values.vocabulary import LETTER_MAGNITUDES, MAGNITUDES, MONEY_WORDS


class Rate(NamedTuple):
    power: int  # of ten: 3 for "per 1,000 births"
    words: str


_MAGNITUDE = "|".join(sorted(map(re.escape, MAGNITUDES), key=len, reverse=True))
_BASE = (
    r"(?:(?:a |one )?(?P<digits>10*(?:[,.' ]000)*)(?![\d]|[.,]\d) ?)?"
    rf"(?:(?P<word>{_MAGNITUDE})(?![a-z])|(?P<letter>(?<=\d)(?:k|(?-i:M))\b|(?-i:M)(?= ?tok)))?"
)
_RATE = re.compile(rf"(?P<per>(?<!\bas )\bper[ -]|每|人均|/ ?){_BASE} ?(?P<noun>[^\W\d]+)?", re.IGNORECASE)
_NO_RATE = {"cent", "the", "year", "annum", "年"}  # a yearly figure is that year's total
_HEADS = {"capita", "person", "head", "employee", "fte", "share", "token"}
_COUNTED = re.compile(r" ?(?:(?!and |or |in )[a-z]+ ?){0,2}?(?=per |/|每)")  # the "deaths" of "13 deaths/1,000"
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


def _rate(match: re.Match[str]) -> Rate | None:
    power = (match["digits"] or "").count("0") + MAGNITUDES.get((match["word"] or "").lower(), 0)
    power += LETTER_MAGNITUDES.get(match["letter"], 0)
    noun = (match["noun"] or "").lower()
    if match["per"].startswith("/"):  # a slash also parts synonyms, and a mark from its scale
        is_rate = bool(power > 2 or (power and noun)) or noun in _HEADS
    else:
        is_rate = bool(power) or noun not in _NO_RATE
    return Rate(power, match[0].strip()) if is_rate else None


@lru_cache(maxsize=4096)
def rate_in(label: str) -> Rate | None:
    rates = filter(None, map(_rate, _RATE.finditer(label.replace("_", " "))))
    return max(rates, key=lambda rate: rate.power, default=None)


def rate_after(text: str, at: int) -> Rate | None:
    """The rate that follows a figure which ends at `at`."""
    counted = _COUNTED.match(text, at)
    match = counted and _RATE.match(text, counted.end())
    return _rate(match) if match else None


def rebase(stated: Rate | None, measure: Measure, column: Column) -> int:
    """The power of ten that turns a figure into the column's rate. Raises `Mismatch` if the column is a total."""
    wanted, unit = rate_in(f"{column.name} ({column.unit or ''})"), measure_of(column).unit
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
        raise Mismatch(f'it is a rate ("{stated.words}"), not a total')
    return 0


def is_count(column: Column, measure: Measure) -> bool:
    """Whether a column counts things that a figure in this measure cannot be. "Number of days" may be in days."""
    wanted, name = measure_of(column), column.name.lower()
    if wanted.unit or wanted.currency or column.label or rate_in(name) or _IMPLIED.search(name):
        return False
    if measure.unit and (measure.unit.startswith("1/") or measure.unit in name):
        return False
    return bool(_COUNT.search(name)) and not re.search(rf"\b(?:age|{MONEY_WORDS})\b", name)


def _is_total(column: Column) -> bool:
    if column.label or _RELATIVE.search(f"{column.name} {column.description}"):
        return False
    return column.type == "integer" or bool(_TOTAL.search(re.sub(r"\(.*|(?: in)? \d.*", "", column.name).strip()))

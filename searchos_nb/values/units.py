"""Reading what a figure is counted in, from beside the figure, from its label or from a column's name."""

import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

import regex

from searchos_nb.text.patterns import CURRENCY_SIGNS
from searchos_nb.text.words import STOP_WORDS
from searchos_nb.values import locales
from searchos_nb.values.column import Column
from searchos_nb.values.vocabulary import (
    CURRENCIES,
    LETTER_MAGNITUDES,
    MAGNITUDES,
    MINOR_UNITS,
    MONEY_WORDS,
    NAMES,
    RUPEE_MAGNITUDES,
    SYMBOLS,
)


@dataclass(frozen=True, slots=True)
class Measure:
    """A magnitude, a currency and a unit, any of which may be missing: "million USD", "km²"."""

    power: int = 0  # of ten
    currency: frozenset[str] = frozenset()  # every currency that the sign may mean
    unit: str = ""  # as pint spells it

    def __bool__(self) -> bool:
        return bool(self.power or self.currency or self.unit)


NO_MEASURE = Measure()
TIME_UNITS = {"s": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800, "month": 0, "year": 0}  # in seconds

_EDGE = "A-Za-zÀ-ÖØ-öø-ɏЀ-ӿ"


def _any_of(spellings: Iterable[str], plural: str = "") -> str:
    """A pattern for the longest of the spellings that does not end inside a word."""
    options = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return f"(?:{options}){plural}(?:(?<![{_EDGE}])|(?![{_EDGE}]))"


_START = f"(?:(?<![{_EDGE}])|(?![{_EDGE}]))"
_MONEY = rf"{_any_of(CURRENCIES)}|(?i:{_any_of(name for name in CURRENCIES if len(name) > 3)})|[A-Z]{{3}}(?![A-Za-z])"
_WORD = regex.compile(
    r"[ -]?[多余]?(10\^\d\d?|10[¹²³⁴⁶⁸⁹]+|[\p{Han}\p{Hangul}]|[[\p{L}\p{M}]--[\p{Han}\p{Hangul}]]+)", regex.V1
)
_POINT = re.compile(rf"\.(?= ?(?:{_MONEY}|[^\W\dA-Z]))")  # of an abbreviation, and not of a sentence's end
_MINOR = re.compile(rf" ?({_any_of(MINOR_UNITS)})(?!\.? ?\d)")
_WORD_OR_SUM = re.compile(rf" +[\w{CURRENCY_SIGNS}]")
CHARGE_NAME = re.compile(r"\b(?:prices?|fees?|fares?|rent|salary|wages?)\b", re.IGNORECASE)  # seldom negative
_MONEY_NAME = re.compile(rf"\b(?:{MONEY_WORDS})\b|{CHARGE_NAME.pattern}", re.IGNORECASE)
_LETTER = re.compile(rf" ?({_any_of(LETTER_MAGNITUDES)})(?![²³\d/])")
_CURRENCY = re.compile(rf" ?(?:of |de |d['’])?[多余]?({_MONEY})")
_CURRENCY_BEFORE = re.compile(rf"{_START}({_MONEY}) ?\$? ?$")
_SIMPLE_UNIT = re.compile(
    r"[ -]?[多余]?(?i:(?P<square>square|sq\.?)[ -]|(?P<cubic>cubic|cu\.?)[ -])?"
    rf"(?:(?P<name>(?i:{_any_of(NAMES, 's?')}))|(?P<symbol>{_any_of(SYMBOLS)}))"
    r"(?:(?:\^| (?=[²³])|(?<=[mi]) (?=[23] ?(?:[()]|$)))?(?P<power>[23²³])(?![\d,]|\.\d))?"
)
_PER = re.compile(r" ?(?:[a-z]{4,12}\.? ?|人)??(?:/|per |每)")
_COMMON_CURRENCIES = frozenset(" ".join(CURRENCIES.values()).split())
# Accountants' "TEUR", "kEUR" and "MSEK". Here a T is a thousand.
_CODES = "|".join(sorted(_COMMON_CURRENCIES))
_SCALED_CURRENCY = rf"(?P<scale>[kKmMT]|bn)(?P<money>€|{_CODES})(?![A-Za-z])"
_SCALED_AFTER = re.compile(rf" ?{_SCALED_CURRENCY}")
_SCALED_BEFORE = re.compile(rf"(?<![A-Za-z]){_SCALED_CURRENCY} ?$")
_BY_LOWER_CASE = {name.lower(): codes for name, codes in CURRENCIES.items()}


@cache
def _iso_codes() -> frozenset[str]:
    from babel.numbers import list_currencies

    return frozenset(list_currencies())


def _currency(written: str) -> frozenset[str]:
    if codes := _BY_LOWER_CASE.get(written.lower()):
        return frozenset(codes.split())
    return frozenset({written}) & _iso_codes()


def _scaled(match: re.Match[str]) -> Measure:
    return Measure({"m": 6, "bn": 9}.get(match["scale"].lower(), 3), _currency(match["money"]))


def currency_before(text: str, at: int) -> tuple[Measure, int]:
    """Return the currency whose sign or code ends at `at`, and where it starts."""
    if scaled := _SCALED_BEFORE.search(text, max(0, at - 6), at):
        return _scaled(scaled), scaled.start()
    match = _CURRENCY_BEFORE.search(text, max(0, at - 8), at) if at else None
    if match and (currency := _currency(match[1])):
        return Measure(currency=currency), match.start()
    return NO_MEASURE, at


def magnitude_at(text: str, at: int, language: str | None = None, in_rupees: bool = False) -> tuple[int, int]:
    """Return the power of ten of the words at `at`, such as "million" or "万亿", and where they end."""
    power = 0
    while word := _WORD.match(text, at):
        name = word[1].casefold()
        found = (RUPEE_MAGNITUDES.get(name) if in_rupees else None) or MAGNITUDES.get(name)
        is_unit = _SIMPLE_UNIT.match(text, at) and not (in_rupees and name in RUPEE_MAGNITUDES)
        if is_unit or not (found := found or locales.magnitude_named(name, language)):
            break
        power = power + found
        at = word.end()
        if _POINT.match(text, at):
            at += 1
    return power, at


def _simple_unit(text: str, at: int, language: str | None) -> tuple[str, int]:
    """Read one unit at `at`, such as "km" or "sq mi". Return it, or "", and where it ends."""
    match = _SIMPLE_UNIT.match(text, at)
    if not match:
        word = _WORD.match(text, at)
        if not word or (len(word[1]) == 1 and word[1] > "\u2e80"):  # one Chinese character may begin any word
            return "", at
        foreign = locales.unit_named(word[1], language)
        return (foreign, word.end()) if foreign else ("", at)
    if name := (match["name"] or "").casefold():
        unit = NAMES.get(name) or NAMES.get(name[:-1], "")
    else:
        unit = SYMBOLS[match["symbol"]]
    power = 2 if match["square"] else 3 if match["cubic"] else {"2": 2, "²": 2, "3": 3, "³": 3}.get(match["power"])
    if match["symbol"] == "in" and not power and _WORD_OR_SUM.match(text, match.end(), match.end() + 3):
        return "", at  # "5 in 2020"
    return f"{unit}**{power}" if power and unit else unit, match.end()


def _unit(text: str, at: int, language: str | None) -> tuple[str, int]:
    """Read a unit with what it is divided by, such as "km per hour". Return it and where it ends."""
    unit, end = _simple_unit(text, at, language)
    while per := _PER.match(text, end):
        below, after = _simple_unit(text, per.end(), language)
        if not below:
            break
        unit = f"{unit or 1}/{below}"
        end = after
    return unit, end


def measure_after(
    text: str, at: int, currency: frozenset[str] = frozenset(), language: str | None = None
) -> tuple[Measure, int]:
    """Return the magnitude, currency and unit that start at `at`, and where they end."""
    if at == len(text):
        return Measure(currency=currency), at
    if scaled := _SCALED_AFTER.match(text, at):
        return _scaled(scaled), scaled.end()
    if not currency and (minor := _MINOR.match(text, at)):
        unit, end = _unit(text, minor.end(), language)
        currencies = frozenset(MINOR_UNITS[minor[1]].split())
        if unit.startswith("1/"):  # a price, such as "28p/kWh"
            return Measure(-2, currencies, unit), end
        return Measure(-2, currencies), minor.end()
    power, at = magnitude_at(text, at, language, in_rupees="INR" in currency)
    if not power and (letter := _LETTER.match(text, at)):
        then = _CURRENCY.match(text, letter.end())
        if currency or (then and _currency(then[1])) or letter[0] in ("k", "M", "B", "T", " M"):
            power = LETTER_MAGNITUDES[letter[1]]
            at = letter.end()
    money = _CURRENCY.match(text, at)
    # In "$5 $4" and "Pack of 6 £11" the sign starts the next figure.
    starts_next = money and (currency or text[at] == " ") and text[money.end() : money.end() + 1].isdecimal()
    if money and not starts_next and (named := _currency(money[1]) & (currency or _currency(money[1]))):
        currency = named
        at = money.end()
    unit, end = _unit(text, at, language)
    if currency and not unit.startswith("1/"):
        unit = ""
        end = at
    return Measure(power, currency, unit), end


_BRACKET = re.compile(r"[(（\[]([^()（）\[\]]*)[)）\]]")
_PLURAL = re.compile(r"(?<=[a-z])(?<!time)(?<!duration)\(s\)", re.IGNORECASE)
# A unit after "per" or after a number is not the column's: "Cases per million", "Peaks over 4,000 m".
_TAKEN = re.compile(r"(?:\bper|/|(?<!\b(?:19|20)\d)\d) $")
_THOUSANDS = re.compile(r"(?<![\d,.])(?:['’]000s?|000['’]?s?|[x×] ?1,?000|1,?000s|^1,?000(?= [a-z]))(?![\d,])")
_FILLER = re.compile(
    r"\b(?:in|of|en|current|constant|nominal|(?:19|20)\d\d) (?=\S)|单位[:：]?|[x×] ?(?=10)", re.IGNORECASE
)
_ALSO_A_WORD = re.compile(r"[A-Za-ln-z]|(?i:in|bar|calorie|hr|min|year|month|week|day|hour|minute|second|degree)")
_TIME = re.compile(r"time|duration|length|delay|wait|时", re.IGNORECASE)
_HEAT = re.compile(r"temp|point|melt|boil|温|点", re.IGNORECASE)


def _phrase(text: str, language: str | None, *, whole: bool) -> Measure:
    """Read a phrase such as "million TL" or "US$ bn". Unless `whole`, words may follow: "% of GDP"."""
    has_in = text.lower().startswith("in ")
    text = " ".join(_FILLER.sub("", _THOUSANDS.sub(" thousand", text)).split())
    sign = _CURRENCY.match(text)
    currency = _currency(sign[1]) if sign else frozenset()
    if text == "MM":
        return Measure(6)
    # With no rupee sign, "Cr" and "L" may be a credit and litres, unless "in" stands before them.
    if (power := RUPEE_MAGNITUDES.get(text.casefold().rstrip("."))) and len(text.rstrip(".")) > (1 if has_in else 2):
        return Measure(power)
    measure, end = measure_after(text, sign.end() if sign and currency else 0, currency, language)
    if text[end:].strip(" .") and (whole or _ALSO_A_WORD.fullmatch(text, 0, end)):
        return NO_MEASURE
    return measure


@lru_cache(maxsize=4096)
def measure_phrases(label: str, language: str | None = None) -> tuple[tuple[str, Measure], ...]:
    """Return each phrase of a label that states a measure, with that measure, in order."""
    found = []
    pieces = _BRACKET.split(_PLURAL.sub("s", label[:300]).replace("_", " ").replace("\xa0", " "))
    for index, piece in enumerate(pieces):
        for part in re.split(r"[,，;；|›>·\n](?!\d{3})| [/–—-] |[:：]", piece):
            part = part.strip()
            if index % 2 and (measure := _phrase(part, language, whole=False)):
                found.append((part, measure))
            elif ending := _ending(part, language):
                found.append(ending)
    return tuple(found)


def _ending(text: str, language: str | None) -> tuple[str, Measure] | None:
    """The measure that ends "Area km²" or "Height in feet". "Year", "W" and "Price per million" have none."""
    for word in list(re.finditer(r"\S+", text))[-5:]:
        before = text[: word.start()].lower()
        phrase = text[word.start() :]
        if _TAKEN.search(before) or not (measure := _phrase(phrase, language, whole=True)):
            continue
        if phrase.lower().startswith("in "):
            return phrase[3:], measure
        if not _may_be_plain_words(phrase, measure):
            return phrase, measure
    return None


def _may_be_plain_words(phrase: str, measure: Measure) -> bool:
    """Whether a phrase that no bracket or "in" marks as a unit may be plain words."""
    if phrase.casefold() in RUPEE_MAGNITUDES:
        return True
    if measure.power < 0 or (measure.unit and not _SIMPLE_UNIT.match(phrase) and locales.unit_named(phrase, None)):
        return True  # "Cent" and "Jahre" are as often names of columns
    if measure.currency:
        return not measure.currency <= _COMMON_CURRENCIES  # "MVP" and "ALL" are ISO codes too
    if measure.unit.startswith("1/") and not phrase.startswith(("per ", "/")):
        return True
    return bool(_ALSO_A_WORD.fullmatch(phrase.removeprefix("per ").removesuffix("s") or phrase))


@lru_cache(maxsize=4096)
def measures_in(label: str, language: str | None = None) -> tuple[Measure, ...]:
    """Return the measures that a label states. "Height, m (ft)" has two, and "Sales (USD, millions)" one."""
    measures = [measure for _, measure in measure_phrases(label, language)]
    power = next((measure.power for measure in measures if not (measure.unit or measure.currency)), 0)
    named = [replace(measure, power=measure.power or power) for measure in measures if measure.unit or measure.currency]
    return tuple(dict.fromkeys(named)) or ((Measure(power),) if power else ())


@lru_cache(maxsize=4096)
def measure_of(column: Column) -> Measure:
    """Return the measure that a column wants, from its `unit` or else its name."""
    measure = next(iter(measures_in(f"({column.unit})" if column.unit else column.name)), NO_MEASURE)
    if measure.unit == "B" and unit_of(column) == "B":
        return Measure(9)  # billions far more often than bytes
    if measure.unit == "K" and not _HEAT.search(column.name):
        return Measure(3)
    if column.name.endswith("(min)") and not (column.unit or _TIME.search(column.name)):
        return NO_MEASURE  # a minimum
    return measure


def is_money(column: Column) -> bool:
    """Whether a column holds sums of money, by its currency or by a name such as "Revenue"."""
    wanted = measure_of(column)
    return bool(wanted.currency or (not wanted.unit and _MONEY_NAME.search(column.name)))


@lru_cache(maxsize=4096)
def time_unit_in(column: Column) -> str:
    """Return the unit of time that a column's name mentions, as "Minutes in all" does, or ""."""
    words = re.findall(r"(?<!per )\b[^\W\d]{3,}", column.name)
    units = {unit for word in words if (unit := _simple_unit(word.lower(), 0, None)[0]) in TIME_UNITS}
    return units.pop() if len(units) == 1 else ""


def unit_of(column: Column) -> str | None:
    """Return the column's unit as the user wrote it, magnitude included."""
    if column.unit:
        return column.unit
    phrases = measure_phrases(column.name)
    if len(measures_in(column.name)) > 1:
        phrases = phrases[:1]
    return " ".join(phrase for phrase, _ in phrases) or None


def same_unit(a: str, b: str) -> bool:
    """Whether two units need no conversion."""
    # A yearly output is as often labelled "tonnes" as "tonnes per year".
    return a.removesuffix("/year") == b.removesuffix("/year")


_PINT_LOCK = threading.Lock()
_SELDOM_UNITS = frozenset({"bag", "count", "exact", "link", "must", "nan", "point", "turn"})  # though pint reads them


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry()
    registry.define("@alias stone = st")
    return registry


@lru_cache(maxsize=1024)
def conversion(source: str, target: str) -> tuple[float, float] | None:
    """Return the slope and offset that convert one unit to another, or None if they measure different things.

    The result is cached, so pint is asked once for each pair of units.
    """
    ratios = ("percent", "permille", "ppm")
    # To pint, percentages, angles and bytes are all plain numbers.
    if (source in ratios) != (target in ratios) or (source == "degree") != (target == "degree"):
        return None
    with _PINT_LOCK:
        import pint

        try:
            zero, one = (float(_registry().Quantity(x, source).to(target).magnitude) for x in (0.0, 1.0))
        except pint.PintError:
            return None
    return one - zero, zero


@lru_cache(maxsize=4096)
def likely_ratio(word: str, unit: str) -> float | None:
    """Return how many of `unit` a word may stand for, as "stone" does for 6.35 kg. None if it is no such unit.

    That is ground for a doubt but not for converting, since pint takes many a plain word for a unit.
    """
    other, end = _simple_unit(word, 0, None)
    if not other or end < len(word):
        other = word.lower()
        if not re.fullmatch("[a-z]{2,20}", other) or other in STOP_WORDS or other.removesuffix("s") in _SELDOM_UNITS:
            return None
    line = (1.0, 0.0) if same_unit(other, unit) else conversion(other, unit)
    return round(sum(line), 9) if line else None


def show_unit(unit: str) -> str:
    """Write one of pint's names as people do: "km**2" becomes "km²"."""
    return unit.replace("**2", "²").replace("**3", "³").replace("_", " ").replace("degC", "°C").replace("degF", "°F")

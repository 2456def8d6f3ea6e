"""What a figure is counted in, read from beside the figure, from its label or from a column's name."""

import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

from searchos_nb.values.column import Column
from searchos_nb.values.vocabulary import CURRENCIES, LETTER_MAGNITUDES, MAGNITUDES, NAMES, SYMBOLS


@dataclass(frozen=True, slots=True)
class Measure:
    power: int = 0  # of ten
    currency: frozenset[str] = frozenset()  # every currency that the sign may mean
    unit: str = ""  # as pint spells it

    def __bool__(self) -> bool:
        return bool(self.power or self.currency or self.unit)


BARE = Measure()

_EDGE = "A-Za-zÀ-ÖØ-öø-ɏЀ-ӿ"


def _any_of(spellings: Iterable[str], plural: str = "") -> str:
    """A pattern for the longest of the spellings that does not end inside a word."""
    options = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return f"(?:{options}){plural}(?:(?<![{_EDGE}])|(?![{_EDGE}]))"


_START = f"(?:(?<![{_EDGE}])|(?![{_EDGE}]))"
_MONEY = rf"{_any_of(CURRENCIES)}|(?i:{_any_of(name for name in CURRENCIES if len(name) > 3)})|[A-Z]{{3}}(?![A-Za-z])"
_MAGNITUDE = re.compile(rf"[ -]?[多余]?((?i:{_any_of(MAGNITUDES)}))(?:\.(?= ?(?:{_MONEY})))?")
_LETTER = re.compile(rf" ?({_any_of(LETTER_MAGNITUDES)})(?![²³\d/])")
_CURRENCY = re.compile(rf" ?(?:of |de |d['’])?[多余]?({_MONEY})")
_CURRENCY_BEFORE = re.compile(rf"{_START}({_MONEY}) ?\$? ?$")
_ATOM = re.compile(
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
    """The currency that ends at `at`, and where it starts."""
    if scaled := _SCALED_BEFORE.search(text, max(0, at - 6), at):
        return _scaled(scaled), scaled.start()
    match = _CURRENCY_BEFORE.search(text, max(0, at - 8), at) if at else None
    if match and (currency := _currency(match[1])):
        return Measure(currency=currency), match.start()
    return BARE, at


def _atom(text: str, at: int) -> tuple[str, int]:
    match = _ATOM.match(text, at)
    if not match:
        return "", at
    if name := (match["name"] or "").casefold():
        unit = NAMES.get(name) or NAMES.get(name[:-1], "")
    else:
        unit = SYMBOLS[match["symbol"]]
    power = 2 if match["square"] else 3 if match["cubic"] else {"2": 2, "²": 2, "3": 3, "³": 3}.get(match["power"])
    if match["symbol"] == "in" and not power and re.match(r" +[\w$£€]", text[match.end() : match.end() + 3]):
        return "", at  # "5 in 2020"
    return f"{unit}**{power}" if power and unit else unit, match.end()


def _unit(text: str, at: int) -> tuple[str, int]:
    unit, end = _atom(text, at)
    while per := _PER.match(text, end):
        below, after = _atom(text, per.end())
        if not below:
            break
        unit, end = f"{unit or 1}/{below}", after
    return unit, end


def measure_after(text: str, at: int, currency: frozenset[str] = frozenset()) -> tuple[Measure, int]:
    """The magnitude, currency and unit that start at `at`, and where they end."""
    if at == len(text):
        return Measure(currency=currency), at
    if scaled := _SCALED_AFTER.match(text, at):
        return _scaled(scaled), scaled.end()
    power = 0
    while (word := _MAGNITUDE.match(text, at)) and not text.startswith(("千米", "千克", "千瓦"), word.start(1)):
        power, at = power + MAGNITUDES.get(word[1].lower(), 0), word.end()
    if not power and (letter := _LETTER.match(text, at)):
        then = _CURRENCY.match(text, letter.end())
        if currency or (then and _currency(then[1])) or letter[0] in ("k", "M", "B", "T", " M"):
            power, at = LETTER_MAGNITUDES[letter[1]], letter.end()
    money = _CURRENCY.match(text, at)
    # In "$5 €4" the second sign starts the next figure.
    if money and (named := _currency(money[1]) & (currency or _currency(money[1]))):
        currency, at = named, money.end()
    unit, end = _unit(text, at)
    if currency and not unit.startswith("1/"):
        unit, end = "", at
    return Measure(power, currency, unit), end


_BRACKET = re.compile(r"[(（\[]([^()（）\[\]]*)[)）\]]")
_PLURAL = re.compile(r"(?<=[a-z])(?<!time)(?<!duration)\(s\)", re.IGNORECASE)
# A unit after "per" or after a number is not the column's: "Cases per million", "Peaks over 4,000 m".
_TAKEN = re.compile(r"(?:\bper|/|(?<!\b(?:19|20)\d)\d) $")
_THOUSANDS = re.compile(r"(?<![\d,.])(?:['’]000s?|000['’]?s?|[x×] ?1,?000|1,?000s|^1,?000(?= [a-z]))(?![\d,])")
_FILLER = re.compile(
    r"\b(?:in|of|en|current|constant|nominal|(?:19|20)\d\d) (?=\S)|单位[:：]?|[x×] ?(?=10)", re.IGNORECASE
)
_ALSO_A_WORD = re.compile(r"[A-Za-ln-z]|(?i:in|bar|min|year|month|week|day|hour|minute|second|degree)")
_TIME = re.compile(r"time|duration|length|delay|wait|时", re.IGNORECASE)
_HEAT = re.compile(r"temp|point|melt|boil|温|点", re.IGNORECASE)


def _phrase(text: str, *, whole: bool) -> Measure:
    """A phrase such as "million TL", "US$ bn" or, unless it must be whole, "% of GDP"."""
    text = " ".join(_FILLER.sub("", _THOUSANDS.sub(" thousand", text)).split())
    sign = _CURRENCY.match(text)
    currency = _currency(sign[1]) if sign else frozenset()
    measure, end = measure_after(text, sign.end() if sign and currency else 0, currency)
    if text[end:].strip(" .") and (whole or _ALSO_A_WORD.fullmatch(text, 0, end)):
        return BARE
    return measure


@lru_cache(maxsize=4096)
def written(label: str) -> tuple[tuple[str, Measure], ...]:
    """Each phrase of a label that states a measure, in order."""
    found = []
    pieces = _BRACKET.split(_PLURAL.sub("s", label[:300]).replace("_", " ").replace("\xa0", " "))
    for index, piece in enumerate(pieces):
        for part in re.split(r"[,，;；|›>·\n](?!\d{3})| [/–—-] |[:：]", piece):
            part = part.strip()
            if index % 2 and (measure := _phrase(part, whole=False)):
                found.append((part, measure))
            elif ending := _ending(part):
                found.append(ending)
    return tuple(found)


def _ending(text: str) -> tuple[str, Measure] | None:
    """The measure that ends "Area km²" or "Height in feet". "Year", "W" and "Price per million" have none."""
    for word in list(re.finditer(r"\S+", text))[-5:]:
        before, phrase = text[: word.start()].lower(), text[word.start() :]
        if _TAKEN.search(before) or not (measure := _phrase(phrase, whole=True)):
            continue
        if phrase.lower().startswith("in "):
            return phrase[3:], measure
        if not _doubtful(phrase, measure):
            return phrase, measure
    return None


def _doubtful(phrase: str, measure: Measure) -> bool:
    """Whether a phrase that no bracket or "in" marks as a unit may be plain words."""
    if measure.currency:
        return not measure.currency <= _COMMON_CURRENCIES  # "MVP" and "ALL" are ISO codes too
    if measure.unit.startswith("1/") and not phrase.startswith(("per ", "/")):
        return True
    return bool(_ALSO_A_WORD.fullmatch(phrase.removeprefix("per ").removesuffix("s") or phrase))


@lru_cache(maxsize=4096)
def measures_in(label: str) -> tuple[Measure, ...]:
    """The measures that a label states. "Height, m (ft)" has two, and "Sales (USD, millions)" one."""
    measures = [measure for _, measure in written(label)]
    power = next((measure.power for measure in measures if not (measure.unit or measure.currency)), 0)
    named = [replace(measure, power=measure.power or power) for measure in measures if measure.unit or measure.currency]
    return tuple(dict.fromkeys(named)) or ((Measure(power),) if power else ())


@lru_cache(maxsize=4096)
def measure_of(column: Column) -> Measure:
    measure = next(iter(measures_in(f"({column.unit})" if column.unit else column.name)), BARE)
    if measure.unit == "B" and unit_of(column) == "B":
        return Measure(9)  # billions far more often than bytes
    if measure.unit == "K" and not _HEAT.search(column.name):
        return Measure(3)
    if column.name.endswith("(min)") and not (column.unit or _TIME.search(column.name)):
        return BARE  # a minimum
    return measure


def unit_of(column: Column) -> str | None:
    """The column's unit as the user wrote it, magnitude included."""
    if column.unit:
        return column.unit
    phrases = written(column.name)
    if len(measures_in(column.name)) > 1:
        phrases = phrases[:1]
    return " ".join(phrase for phrase, _ in phrases) or None


def same_unit(a: str, b: str) -> bool:
    # A yearly output is as often labelled "tonnes" as "tonnes per year".
    return a.removesuffix("/year") == b.removesuffix("/year")


_PINT_LOCK = threading.Lock()


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


@lru_cache(maxsize=1024)
def conversion(source: str, target: str) -> tuple[float, float] | None:
    """Slope and offset, so that pint is asked once for each pair of units."""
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


def spelled(unit: str) -> str:
    return unit.replace("**2", "²").replace("**3", "³").replace("_", " ").replace("degC", "°C").replace("degF", "°F")

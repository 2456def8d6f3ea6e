"""How each language writes numbers, dates, magnitudes and units. The data is CLDR's, through babel."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from babel import Locale


_NUMERAL = re.compile(r"\d[\d.,]*\d")
_NUMERIC_DATE = re.compile(r"(?<!\d)(\d\d?)([./-])(\d\d?)\2\d{4}(?!\d)")
_DECIMAL_COMMA = re.compile(r"\d+,(?:\d\d?|\d{4,})|(?:0|\d{4,}),\d+|\d{1,3}(?:\.\d{3})+(?:,\d+|\.\d{3})")
_DECIMAL_POINT = re.compile(r"\d+\.(?:\d\d?|\d{4,})|(?:0|\d{4,})\.\d+|\d{1,3}(?:,\d{2,3})+(?:\.\d+|,\d{3})")
_WITH_CENTS = re.compile(r"\d[\d.,' ]*[.,]\d\d")
_RANGE_OR_BOUND = re.compile(r"\d\D{0,4}?(?:[-–—~～]| to )\D{0,4}\d|^(?:[<>≤≥]|(?i:under|below|up to) )")
_PLAIN = str.maketrans("．％（）／－＋：−‐‑‒\xa0\u2009\u202f\u2007\u3000\t٫٬٪", ".%()/-+:----      .'%")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_COMMA_IN_FIGURE = re.compile(r"(?<=\d)[،，](?=\d{3}(?!\d))")  # elsewhere these part a sentence

T = TypeVar("T")

# Their words are known on any page, since many pages state no language or a wrong one.
_COMMON_LANGUAGES = "de fr es pt it nl pl cs tr ru uk id hi ar th zh zh_Hant ja ko".split()  # noqa: SIM905
_INDIAN_MAGNITUDES = {"lakh": 5, "crore": 7}  # which Colab's release of babel lacks
_CLDR_UNITS = {
    "duration-second": "s",
    "duration-minute": "minute",
    "duration-hour": "hour",
    "duration-day": "day",
    "duration-week": "week",
    "duration-month": "month",
    "duration-year": "year",
    "length-centimeter": "cm",
    "length-meter": "m",
    "length-kilometer": "km",
    "area-hectare": "hectare",
    "mass-gram": "g",
    "mass-kilogram": "kg",
    "mass-tonne": "tonne",
    "volume-liter": "L",
    "concentr-percent": "percent",
}
# A shorter foreign word in Latin script could be an English one.
_MIN_MAGNITUDE_LETTERS = 4
_MIN_UNIT_LETTERS = 5


@dataclass(frozen=True, slots=True)
class Convention:
    """How a source writes numbers and dates: is "1,234" a thousand, and is "01/02" in February?

    A field is None where nothing settles it.
    """

    decimal_comma: bool | None = None
    day_first: bool | None = None
    decimal_in_doubt: bool = False  # the source gives reason not to fall back on the English way of writing numbers
    is_money: bool = False  # some of the column's cells have a currency's sign, as the first and last do in accounts
    has_cents: bool = False  # some are plain figures with two decimals
    has_ranges: bool = False  # some are ranges or bounds


def with_plain_digits(text: str) -> str:
    """Return a text with the digits, signs and spaces of every script as ASCII. Positions stay."""
    if text.isascii():
        return text
    text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text.translate(_PLAIN))
    return _COMMA_IN_FIGURE.sub(",", text)


def convention_of(texts: Iterable[str]) -> Convention:
    """Work out how a table's column writes numbers and dates, from all of its cells.

    "25/12/2024" shows that "01/02/2024" has the day first, and "1,5" shows that "1,234" has a decimal comma.
    """
    commas, days = set(), set()
    is_money = has_cents = has_ranges = False
    for text in map(with_plain_digits, texts):
        is_money |= unicodedata.category(text[:1] or " ") == "Sc"
        has_cents |= bool(_WITH_CENTS.fullmatch(text))
        has_ranges |= bool(_RANGE_OR_BOUND.search(text))
        for first, _, second in _NUMERIC_DATE.findall(text):
            if (int(first) > 12) != (int(second) > 12):
                days.add(int(first) > 12)
        for numeral in _NUMERAL.findall(text):
            if _DECIMAL_COMMA.fullmatch(numeral):
                commas.add(True)
            elif _DECIMAL_POINT.fullmatch(numeral):
                commas.add(False)
    decimal_comma = commas.pop() if len(commas) == 1 else None
    day_first = days.pop() if len(days) == 1 else None
    return Convention(decimal_comma, day_first, is_money=is_money, has_cents=has_cents, has_ranges=has_ranges)


@lru_cache(maxsize=256)
def locale_of(language: str) -> "Locale | None":
    """Return babel's locale for a language tag such as "de-CH", or None if it has none."""
    from babel import Locale, UnknownLocaleError

    tag = language.strip().replace("-", "_")
    for name in (tag, tag.partition("_")[0]):
        try:
            return Locale.parse(name)
        except (ValueError, UnknownLocaleError):
            continue
    return None


@lru_cache(maxsize=256)
def _of_language(language: str | None) -> Convention:
    # Site templates say "en-US" wherever their authors live, so English never settles the order of a date.
    if not language or language.lower().startswith("en") or not (locale := locale_of(language)):
        return Convention()
    from babel.numbers import get_decimal_symbol

    day_first = locale.date_formats["short"].pattern.startswith("d")
    return Convention(get_decimal_symbol(locale) == ",", day_first or None)


def with_language_defaults(given: Convention | None, language: str | None) -> Convention:
    """Fill what a column's cells left open with what is usual in the page's language."""
    usual = _of_language(language)
    if given is None:
        return usual
    if usual.decimal_comma is None and usual.day_first is None:
        return given
    return replace(
        given,
        decimal_comma=usual.decimal_comma if given.decimal_comma is None else given.decimal_comma,
        day_first=usual.day_first if given.day_first is None else given.day_first,
    )


def magnitude_named(word: str, language: str | None) -> int | None:
    """Return the power of ten that a word stands for: 9 for "billion", but 12 on a German page."""
    word = word.casefold()
    if language and not language.lower().startswith("en") and word in (own := _magnitudes(language)):
        return own[word]
    if len(word) > 3 and (power := (_magnitudes("en") | _INDIAN_MAGNITUDES).get(word.removesuffix("s"))):
        return power
    return _common_magnitudes().get(word)


@lru_cache(maxsize=256)
def letter_means_otherwise(letter: str, power: int, language: str | None) -> bool:
    """Whether a language uses a letter for another power of ten, as Turkish does "B" for a thousand."""
    if not (language and (locale := locale_of(language))):
        return False
    return any(word == letter.casefold() and own != power for word, own, _ in _compact_words(locale))


@lru_cache(maxsize=64)
def currency_signs(language: str) -> frozenset[str]:
    """Return the currency signs of a language, in lower case."""
    locale = locale_of(language)
    if not locale:
        return frozenset()
    return frozenset(sign.casefold().rstrip(".") for sign in locale.currency_symbols.values())


def unit_named(word: str, language: str | None) -> str | None:
    """Return pint's name for the unit that a word of a language other than English stands for."""
    word = word.casefold()
    if language and not language.lower().startswith("en") and word in (own := _units(language)):
        return own[word]
    return _common_units().get(word)


@lru_cache(maxsize=64)
def _magnitudes(language: str) -> dict[str, int]:
    """A language's words for powers of ten, without single Latin letters, which are also units."""
    locale = locale_of(language)
    found = {word: power for word, power, _ in _compact_words(locale)} if locale else {}
    return {word: power for word, power in found.items() if len(word) > 1 or not word.isascii()}


def _compact_words(locale: "Locale") -> Iterator[tuple[str, int, bool]]:
    """Yield each word for a magnitude, its power of ten, and whether it is written with a point."""
    for by_plural in locale.compact_decimal_formats.values():
        for patterns in by_plural.values():
            for size, pattern in patterns.items():
                words = re.sub(r"[0'.]", " ", pattern.pattern).split()
                if len(words) == 1:  # "mil millones" is read as two words
                    yield words[0].casefold(), len(size) - max(1, pattern.pattern.count("0")), "." in pattern.pattern


@cache
def _common_magnitudes() -> dict[str, int]:
    """The words for magnitudes that are safe to read on a page of any language."""

    def sure_words(locale: "Locale") -> Iterator[tuple[str, int]]:
        for word, power, has_point in _compact_words(locale):
            # "Mio." and "mld" can be no English words, but "bin" can.
            is_abbreviation = len(word) == 3 and (has_point or not set(word) & set("aeiouy"))
            is_sure = not word.isascii() or len(word) >= _MIN_MAGNITUDE_LETTERS or is_abbreviation
            yield word, power if is_sure else 0

    return {word: power for word, power in _agreed(sure_words).items() if power and not "billion".startswith(word)}


@lru_cache(maxsize=64)
def _units(language: str) -> dict[str, str]:
    locale = locale_of(language)
    return dict(_unit_words(locale, ("long", "short"))) if locale else {}


def _unit_words(locale: "Locale", lengths: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    patterns = locale._data["unit_patterns"]  # babel has no public way to list a unit's forms
    for name, meaning in _CLDR_UNITS.items():
        for length in lengths:
            for pattern in patterns.get(name, {}).get(length, {}).values():
                words = pattern.replace("{0}", " ").replace(".", " ").split()
                if len(words) == 1 and (len(words[0]) > 1 or not words[0].isascii()):
                    yield words[0].casefold(), meaning


@cache
def _common_units() -> dict[str, str]:
    """The words for units that are safe to read on a page of any language."""
    agreed = _agreed(lambda locale: _unit_words(locale, ("long",)))
    # One Chinese character is as often a part of another word, and "年" and "日" also date things.
    return {word: meaning for word, meaning in agreed.items() if len(word) >= _MIN_UNIT_LETTERS or word[1:] > "\u024f"}


def _agreed(words_of: Callable[["Locale"], Iterator[tuple[str, T]]]) -> dict[str, T]:
    """The words that have one meaning in all the common languages that use them."""
    meanings = defaultdict(set)
    for locale in filter(None, map(locale_of, _COMMON_LANGUAGES)):
        for word, meaning in words_of(locale):
            meanings[word].add(meaning)
    return {word: found.pop() for word, found in meanings.items() if len(found) == 1}

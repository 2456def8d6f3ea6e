"""How a source writes numbers and dates, where one value alone cannot tell."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale


@dataclass(frozen=True, slots=True)
class Convention:
    """None means that nothing settles it."""

    decimal_comma: bool | None = None
    day_first: bool | None = None


_NUMERAL = re.compile(r"\d[\d.,]*\d")
_DATE = re.compile(r"(?<!\d)(\d\d?)([./-])(\d\d?)\2\d{4}(?!\d)")
_COMMA = re.compile(r"\d+,(?:\d\d?|\d{4,})|(?:0|\d{4,}),\d+|\d{1,3}(?:\.\d{3})+(?:,\d+|\.\d{3})")
_POINT = re.compile(r"\d+\.(?:\d\d?|\d{4,})|(?:0|\d{4,})\.\d+|\d{1,3}(?:,\d{2,3})+(?:\.\d+|,\d{3})")


def convention(texts: Iterable[str]) -> Convention:
    """What the cells of one column settle between them: "25/12/2024" dates "01/02/2024", and "1,5" sizes "1,234"."""
    commas, days = set(), set()
    for text in texts:
        for first, _, second in _DATE.findall(text):
            if (int(first) > 12) != (int(second) > 12):
                days.add(int(first) > 12)
        for numeral in _NUMERAL.findall(text):
            if _COMMA.fullmatch(numeral):
                commas.add(True)
            elif _POINT.fullmatch(numeral):
                commas.add(False)
    return Convention(commas.pop() if len(commas) == 1 else None, days.pop() if len(days) == 1 else None)


@lru_cache(maxsize=256)
def locale_of(language: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    tag = language.strip().replace("-", "_")
    for name in (tag, tag.partition("_")[0]):
        try:
            return Locale.parse(name)
        except (ValueError, UnknownLocaleError):
            continue
    return None


@lru_cache(maxsize=256)
def of_language(language: str | None) -> Convention:
    # Site templates say "en-US" wherever their authors live, so English never settles the order of a date.
    if not language or language.lower().startswith("en") or not (locale := locale_of(language)):
        return Convention()
    from babel.numbers import get_decimal_symbol

    day_first = locale.date_formats["short"].pattern.startswith("d")
    return Convention(get_decimal_symbol(locale) == ",", day_first or None)


def settle(given: Convention | None, language: str | None) -> Convention:
    """What a column shows outranks what its page's language suggests."""
    usual = of_language(language)
    if given is None:
        return usual
    return Convention(
        usual.decimal_comma if given.decimal_comma is None else given.decimal_comma,
        usual.day_first if given.day_first is None else given.day_first,
    )

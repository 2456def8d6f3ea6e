"""Finding a unit or a magnitude that a figure was read without, though its cell, label or Unit column states it."""

import re
from functools import lru_cache

from searchos_nb.values.column import Column
from searchos_nb.values.figures import Figure
from searchos_nb.values.locales import letter_means_otherwise
from searchos_nb.values.units import Measure, likely_ratio, magnitude_at, measure_of, measures_in

_WORD = r"[^\W\d_]+"
# Where a label puts its unit: "Weight (stone)", "Weight in stone", "Weight, stone" and "weight_stone".
_SET_APART = re.compile(rf"(?:[(\[]|\bin |, |_)({_WORD})\.?(?=$|[)\]])")
# A word that ends the phrase after a figure: "12 (stone)", "12-stone" and "12 net tons".
_NEXT_WORD = re.compile(rf"[\s(,-]+(?:(?:in|net|gross) )?({_WORD})\.?(?=$|[),;])")
_LETTER = re.compile(r"\d ?([A-Za-z])(?![A-Za-z])")
_PRIMES = {'"': "inch", "″": "inch", "”": "inch", "'": "foot", "′": "foot", "’": "foot"}


def misread_letter(figure: Figure, text: str, measure: Measure, language: str | None) -> str:
    """Return the letter that was taken for a figure's magnitude, if the page's language uses it for another, or ""."""
    letter = _LETTER.search(text, figure.start, figure.end) if measure.power else None
    return letter[1] if letter and letter_means_otherwise(letter[1], measure.power, language) else ""


def unread_beside(figure: Figure, text: str, column: Column) -> str:
    """Return the unit or magnitude that stands a little apart from a bare figure in its cell, or ""."""
    if figure.measure.unit:
        return ""
    if not figure.measure.power and text.startswith(" (", figure.end):
        power, end = magnitude_at(text, figure.end + 2)
        if power and text.startswith(")", end):
            return text[figure.end + 2 : end]
    if not (wanted := measure_of(column).unit) or figure.measure.currency:
        return ""
    mark = text[figure.end : figure.end + 1]
    if mark in _PRIMES and not re.search("[\"'“‘]", text[: figure.start]):
        return mark if _is_another_unit(_PRIMES[mark], wanted) else ""
    word = _NEXT_WORD.match(text, figure.end)
    return word[1] if word and _is_another_unit(word[1], wanted) else ""


@lru_cache(maxsize=4096)
def unread_above(measure: Measure, label: str, around: str, column: Column) -> str:
    """Return a unit that is not understood in a figure's label, in its Unit column or in the column's name, or ""."""
    wanted = measure_of(column).unit
    if bool(wanted) == bool(measure.unit) or measure.currency:
        return ""
    if wanted:
        lines = [label, *(line for line in around.splitlines() if line.startswith("Unit"))]
    else:
        lines = [f"({column.unit})" if column.unit else column.name]
    words = (word for line in lines for word in _SET_APART.findall(line) if not measures_in(f"({word})"))
    return next((word for word in words if _is_another_unit(word, wanted or measure.unit)), "")


def _is_another_unit(word: str, unit: str) -> bool:
    return likely_ratio(word, unit) not in (None, 1)

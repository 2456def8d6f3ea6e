"""Comparing values: whether two agree, whether one meets a condition, and their order."""

import math
import operator
import re
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal

from searchos_nb.errors import BadInput
from searchos_nb.text import fold
from searchos_nb.values.column import Column, Data, Unreadable
from searchos_nb.values.figures import find_figures
from searchos_nb.values.names import holds_years
from searchos_nb.values.reading import read
from searchos_nb.values.texts import identity
from searchos_nb.values.units import measure_of

Relation = Literal["same", "finer", "coarser", "different"]

# Below this, final zeros are taken as exact: 2,000 seats are not 2,004.
_ROUNDED_FROM = 10_000
# A float has forgotten whether it was "3" or "3.0", so no rounding is assumed to hide more than this share.
_WIDEST_GAP = 0.05

Op = Literal["=", "!=", "<", "<=", ">", ">=", "contains", "lacks", "present"]

_WORDING = {
    "=": "is",
    "!=": "is not",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
    "contains": "contains",
    "lacks": "does not contain",
    "present": "has a value",
}
_TESTS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def compare(a: Data, b: Data, column: Column, *, raws: tuple[str, str] = ("", "")) -> Relation:
    """Say whether `a` is the same as `b`, more precise ("finer"), less precise ("coarser") or different.

    `raws` are the texts that they were read from, which show how far each number was rounded.
    """
    if a == b:
        return "same"
    if column.numeric and isinstance(a, int | float) and isinstance(b, int | float):
        return _compare_numbers(a, b, column, raws)
    if isinstance(a, tuple) and isinstance(b, tuple):
        first, second = ({_text_key(item) for item in items} for items in (a, b))
        return _relation(first >= second, second >= first)
    if column.type == "date":
        return _relation(str(a).startswith(str(b)), str(b).startswith(str(a)))
    if column.type == "url":
        return "same" if _address(str(a)) == _address(str(b)) else "different"
    # "Paris, France" says more than "Paris", but "New York" is not "York".
    x, y = _text_key(a), _text_key(b)
    return _relation(x == y or x.startswith((f"{y},", f"{y}(")), x == y or y.startswith((f"{x},", f"{x}(")))


def _relation(a_covers_b: bool, b_covers_a: bool) -> Relation:
    if a_covers_b:
        return "same" if b_covers_a else "finer"
    return "coarser" if b_covers_a else "different"


def _text_key(data: Data) -> str:
    return re.sub(r"(?<=\d),(?=\d{3}\b)", "", fold(identity(data)))


def _address(url: str) -> tuple[str, str]:
    host, _, path = re.sub(r"^(?:https?://)?(?:www\.)?", "", url, flags=re.IGNORECASE).partition("/")
    return host.lower(), path.rstrip("/")


def _last_digit_size(value: float, raw: str, column: Column) -> float:
    """The worth of a number's last meant digit: 0.1 for "3.5", and 100,000 for "3.5 million"."""
    written = Decimal(repr(value)).normalize()
    power = measure_of(column).power
    figures = find_figures(raw.replace("\xa0", " "))
    if len(figures) == 1 and figures[0].value and value:
        written = figures[0].value
        power = figures[0].measure.power or power
    place = int(written.as_tuple().exponent)
    if place >= 0:
        rounded = abs(written.scaleb(power)) >= _ROUNDED_FROM
        place = int(written.normalize().as_tuple().exponent) if rounded else 0
    return abs(value * float(Decimal(1).scaleb(place) / written)) if written else 1.0


def _compare_numbers(a: float, b: float, column: Column, raws: tuple[str, str]) -> Relation:
    if isinstance(a, float) and math.isclose(a, b, rel_tol=1e-14):
        return "same"
    gap = abs(a - b)
    if holds_years(column) or gap > _WIDEST_GAP * max(abs(a), abs(b)):
        return "different"
    step_a = _last_digit_size(a, raws[0], column)
    step_b = _last_digit_size(b, raws[1], column)
    if math.isclose(step_a, step_b) or gap > max(step_a, step_b) * 0.500001:
        return "different"
    return "finer" if step_a < step_b else "coarser"


@dataclass(frozen=True)
class Condition:
    """A test on one column of a row, such as "Area is above 100 km²"."""

    column: str
    op: Op
    value: str = ""  # as a person writes it: "10 km²", "1.5 million", "May 2020"

    def __post_init__(self) -> None:
        if self.op not in _WORDING:
            raise BadInput(f"{self.op!r} is not a comparison. Use one of {', '.join(_WORDING)}.")
        object.__setattr__(self, "value", str(self.value).strip())
        if not self.value and self.op != "present":
            raise BadInput(f"The condition '{self}' needs a value.")

    def __str__(self) -> str:
        return f"{self.column} {_WORDING[self.op]} {'' if self.op == 'present' else self.value}".strip()


def holds(condition: Condition, data: Data | None, column: Column) -> bool | None:
    """Whether a value meets a condition, or None if that cannot be told."""
    op = condition.op
    if op == "present":
        return data is not None
    if data is None:
        return None
    if op in ("contains", "lacks"):
        return _contains(data, condition.value) == (op == "contains")
    if op in ("=", "!=") and not (column.numeric or column.type in ("date", "bool")):
        options = data if isinstance(data, tuple) else (data,)
        equal = any(compare(option, condition.value, column) in ("same", "finer") for option in options)
        return equal == (op == "=")
    try:
        value, bound = _comparable(data, condition.value, column)
    except Unreadable:
        return None
    if isinstance(value, str):
        if len(value) < len(bound) and bound.startswith(value):
            return None  # "1730" may fall on either side of June 1730
        value = value[: len(bound)]
    return bool(_TESTS[op](value, bound))


@lru_cache(maxsize=1024)
def _unchecked(column: Column) -> tuple[Column, ...]:
    """Copies of a column without its limits, for reading a condition's bound, which may lie outside them."""
    free = replace(column, minimum=None, maximum=None, choices=(), format=None)
    if column.type in ("date", "bool"):
        return (free,)
    number = replace(free, type="number")
    return (number,) if column.numeric else (number, replace(free, type="date"))


def _comparable(data: Data, bound: str, column: Column) -> tuple[Any, Any]:
    """Return a value and a condition's bound as one type, so that they can be compared."""
    if column.numeric and re.fullmatch(r"-?\d+(?:\.\d+)?", bound):
        return data, float(bound)
    for typed in _unchecked(column):
        try:
            value = read(data, typed).data if isinstance(data, str) and column.type != "date" else data
            if not isinstance(value, tuple):
                return value, read(bound, typed).data
        except Unreadable:
            continue
    raise Unreadable("they cannot be compared")


def _contains(data: Data, part: str) -> bool:
    # Whole words only: "Niger" is not in "Nigeria", nor "C" in "C++".
    pattern = r"\s+".join(map(re.escape, fold(part).split()))
    whole = re.compile(rf"(?:(?<![a-z\d])|(?![a-z\d])){pattern}(?:(?![a-z\d+#])|(?<![a-z\d]))")
    return any(whole.search(fold(str(item))) for item in (data if isinstance(data, tuple) else (data,)))


def sort_key(data: Data | None, column: Column) -> tuple[bool, float, tuple[str | int, ...]]:
    """Return a key that sorts a column's values, with "Apollo 9" before "Apollo 11" and blanks last."""
    if data is None or isinstance(data, int | float):
        return data is None, data or 0, ()
    parts = re.split(r"(\d{1,18})", data if column.type == "date" and isinstance(data, str) else fold(identity(data)))
    return False, 0, tuple(int(part) if index % 2 else part for index, part in enumerate(parts))

"""Conditions on rows, stated as data, and the order of values."""

import operator
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from searchos_nb.errors import BadInput
from searchos_nb.values.column import Column, Data, Unreadable
from searchos_nb.values.comparison import compare
from searchos_nb.values.reading import read
from searchos_nb.values.texts import identity
from searchos_nb.values.words import fold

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


@dataclass(frozen=True)
class Condition:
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
    """The columns through which to read a bound, which may be fractional or lie outside the checks."""
    free = replace(column, minimum=None, maximum=None, choices=(), format=None)
    if column.type in ("date", "bool"):
        return (free,)
    number = replace(free, type="number")
    return (number,) if column.numeric else (number, replace(free, type="date"))


def _comparable(data: Data, bound: str, column: Column) -> tuple[Any, Any]:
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
    """Orders a column's values, with "Apollo 9" before "Apollo 11" and blanks last."""
    if data is None or isinstance(data, int | float):
        return data is None, data or 0, ()
    parts = re.split(r"(\d{1,18})", data if column.type == "date" and isinstance(data, str) else fold(identity(data)))
    return False, 0, tuple(int(part) if index % 2 else part for index, part in enumerate(parts))

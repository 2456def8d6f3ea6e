"""Taking a column's typed value from the user, as a Python, numpy or pandas value or as typed text."""

import datetime
import numbers
import re
from decimal import Decimal
from typing import Any

from searchos_nb.errors import BadInput
from searchos_nb.values import texts
from searchos_nb.values.column import Column, Data, Unreadable
from searchos_nb.values.locales import Convention
from searchos_nb.values.names import holds_years
from searchos_nb.values.reading import check_bounds, read

_BARE_FIGURE = re.compile(r"[-+−]?[\d.,'\s]+(?:[eE][-+]?\d+)?")
_EXAMPLES = {
    "number": "1234.5",
    "integer": "1234",
    "date": "2020-05-03, 2020-05 or 2020",
    "bool": "yes or no",
    "url": "https://example.org",
}


def coerce(value: object, column: Column, *, convention: Convention | None = None) -> Data:
    """Convert a Python, numpy or pandas value to what the column stores. Raises `BadInput` if it does not fit.

    A string must be one value and nothing more.
    """
    try:
        data = _coerce(_as_python(value), column, convention)
        check_bounds(data, column)
    except Unreadable as reason:
        advice = f" Write it like {_EXAMPLES[column.type]}." if column.type in _EXAMPLES else ""
        raise BadInput(f"{value!r:.80} does not fit column {column.name!r}: {reason}.{advice}") from None
    return data


def _as_python(value: Any) -> object:
    if isinstance(value, str):
        return str(value)
    import numpy as np
    import pandas as pd

    if pd.api.types.is_scalar(value) and pd.isna(value):
        raise Unreadable("it is empty")
    if isinstance(value, pd.Period):
        length = {"Y": 4, "M": 7}.get(value.freqstr[0], 10)
        return f"{value.year:04}-{value.month:02}-{value.day:02}"[:length]
    if isinstance(value, np.datetime64):
        return str(value)[:10]
    if isinstance(value, datetime.date):
        return value.isoformat()[:10]
    if isinstance(value, np.floating):
        return float(str(value))  # a float32's 0.1 stays 0.1
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else value


def _as_text(value: object) -> str:
    if not isinstance(value, str | numbers.Real | Decimal):
        raise Unreadable(f"it is a {type(value).__name__}, not one value")
    # pandas turns a column of whole numbers into floats as soon as one is missing.
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
    if not text:
        raise Unreadable("it is empty")
    return text


def _coerce_number(value: numbers.Real | Decimal, column: Column) -> Data:
    if not abs(float(str(value)) if isinstance(value, int) else float(value)) < float("inf"):
        raise Unreadable("it is too large")
    if column.type == "number":
        return float(value)
    whole = round(value)
    if whole != value or abs(int(whole)) >= 2**63:
        raise Unreadable("it is not a whole number" if whole != value else "it is too large")
    return int(whole)


def _coerce(value: object, column: Column, convention: Convention | None) -> Data:
    if column.numeric and isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool):
        return _coerce_number(value, column)
    if column.type == "list":
        if isinstance(value, list | tuple):
            items = tuple(dict.fromkeys(texts.match_choice(_as_text(_as_python(item)), column) for item in value))
        else:
            items = texts.list_items(_as_text(value), column)
        if not items:
            raise Unreadable("it is empty")
        return items
    text = _as_text(value)
    if column.type in ("text", "category"):
        return texts.match_choice(text, column)
    if holds_years(column) and re.fullmatch(r"-?\d{1,4}(?:\.0)?", text):
        return _coerce_number(Decimal(text), column)
    if column.type == "date" and re.fullmatch(r"(?!0000)\d{4}", text):
        return text
    if column.numeric and not holds_years(column) and _BARE_FIGURE.fullmatch(text):
        column = Column("Figure", column.type)  # it is in the column's unit already, however large it is
    reading = read(text, column, convention=convention)
    if (text[: reading.start] + text[reading.end :]).strip(" +年"):
        raise Unreadable("it holds more than one value")
    return reading.data

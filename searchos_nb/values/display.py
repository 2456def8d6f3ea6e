"""Writing values as text for people, and as arrays for pandas."""

import datetime
import re
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Decimal
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

from searchos_nb.text.patterns import MONTHS
from searchos_nb.values.column import Column, Data
from searchos_nb.values.names import holds_years

if TYPE_CHECKING:
    from pandas.api.extensions import ExtensionArray

_DTYPES = {"text": "string", "url": "string", "number": "Float64", "integer": "Int64", "bool": "boolean"}
_FREQUENCIES = {4: "Y", 7: "M", 10: "D"}
_DATE_FIELD = re.compile(
    r"%-?[YymdBb]|(?<![a-z])(?:year|month|mon|day|dth|(?:y{4}|yy|m{1,4}|dd?)+)(?![a-z])", re.IGNORECASE
)
_STRFTIME = {"Y": "yyyy", "y": "yy", "m": "mm", "-m": "m", "d": "dd", "-d": "d", "B": "mmmm", "b": "mmm"}
_FIELD_WORDS = {"year": "yyyy", "month": "mmmm", "mon": "mmm", "day": "d"}


def rounded(data: Data | None, column: Column) -> Data | None:
    """Round a number to the column's decimals, with a half rounded away from zero."""
    if column.decimals is None or not (column.numeric and isinstance(data, int | float)):
        return data
    figure = Decimal(repr(data)).scaleb(column.decimals).to_integral_value(ROUND_HALF_UP).scaleb(-column.decimals)
    return int(figure) if column.type == "integer" else float(figure)


def show(data: Data | None, column: Column) -> str:
    """Write a value as text, in the column's format."""
    if data is None:
        return ""
    if not column.format:
        return _plain(data, column)
    before, own, after = column.format_parts
    return before + (_formatted(data, column, own) if own else _plain(data, column)) + after


def _formatted(data: Data, column: Column, pattern: str) -> str:
    if isinstance(data, bool) and "/" in pattern:
        return pattern.split("/")[0 if data else 1].strip()
    if isinstance(data, tuple | list):
        return pattern.join(data)
    if isinstance(data, str) and column.type == "date":
        return _date(data, pattern)
    if isinstance(data, int | float) and column.numeric:
        # Percentages are stored as they are written, so "%" must not multiply them again.
        return format(data / 100 if pattern.endswith("%") else data, pattern)
    return _plain(data, column)


def _plain(data: Data, column: Column) -> str:
    if isinstance(data, bool):
        return "yes" if data else "no"
    if isinstance(data, tuple | list):
        return ("; " if any("," in item for item in data) else ", ").join(data)
    if isinstance(data, str):
        return data
    number = int(data) if data == int(data) and abs(data) < 1e18 else data
    # A four-digit number may be a year under any name, and reads well without a separator.
    return str(number) if holds_years(column) or abs(number) < 10_000 else f"{number:,}"


def _date(iso: str, pattern: str) -> str:
    """Write an ISO date in a format such as "D MMMM YYYY" or "%d.%m.%Y"."""
    year, month, day = [*iso.split("-"), "", ""][:3]
    fields = {"yyyy": year, "yy": year[2:]}
    if month:
        name = MONTHS[int(month) - 1].title()
        fields |= {"mmmm": name, "mmm": name[:3], "mm": month, "m": month.lstrip("0")}
    if day:
        ending = "th" if day[0] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(day[1], "th")
        fields |= {"dd": day, "d": day.lstrip("0"), "dth": day.lstrip("0") + ending}

    def fill(match: re.Match[str]) -> str:
        return "".join(fields[field] for field in re.findall("y{4}|yy|m{1,4}|dth|dd?", _in_letters(match[0])))

    try:
        text, filled = _DATE_FIELD.subn(fill, pattern)
    except KeyError:
        return iso  # the format asks for a day or a month that the source did not give
    return text if filled else iso


def _in_letters(field: str) -> str:
    """Write a field of a date's format as spreadsheets do: "%Y" and "year" become "yyyy"."""
    return _STRFTIME.get(field[1:], "") if field[0] == "%" else _FIELD_WORDS.get(field.lower(), field.lower())


def date_pattern(pattern: str, literal: Callable[[str], str]) -> str:
    """Translate a date's format for a spreadsheet. `literal` escapes the text between its fields."""
    fields = list(map(_in_letters, _DATE_FIELD.findall(pattern)))
    words = map(literal, _DATE_FIELD.split(pattern))
    return "".join(chain.from_iterable(zip(words, [*fields, ""], strict=True))) if fields else "yyyy-mm-dd"


def to_array(values: Sequence[Data | None], column: Column) -> "ExtensionArray":
    """Return a column's values as a pandas array with a nullable dtype."""
    import pandas as pd

    cells: list[Any] = list(values)
    if column.type == "date":
        return _dates(cells)
    if column.type == "list":
        return _objects([None if cell is None else list(cell) for cell in cells])
    if column.type == "category":
        others = sorted(set(cells) - {None, *column.choices})
        return pd.Categorical(cells, categories=[*column.choices, *others])
    return _array(cells, _DTYPES[column.type])


def _array(cells: Any, dtype: Any = None) -> "ExtensionArray":
    import pandas as pd

    return cast("ExtensionArray", pd.array(cells, dtype=dtype))


def _objects(cells: list[Any]) -> "ExtensionArray":
    import numpy as np
    import pandas as pd

    return pd.arrays.NumpyExtensionArray(np.fromiter(cells, dtype=object, count=len(cells)))


def _dates(cells: list[str | None]) -> "ExtensionArray":
    """Return dates as timestamps, or as periods if any lacks a day, since a timestamp would make one up."""
    import numpy as np
    import pandas as pd

    distinct = {cell for cell in cells if cell is not None}
    lengths = {len(iso) for iso in distinct}
    if lengths <= {10}:
        # Seconds, because nanoseconds reach back only to 1677.
        return _array(np.array(cells, dtype="datetime64[s]"))
    periods = {
        iso: pd.Period(datetime.date.fromisoformat(f"{iso}-01-01"[:10]), _FREQUENCIES[len(iso)]) for iso in distinct
    }
    filled = [None if cell is None else periods[cell] for cell in cells]
    if len(lengths) > 1:
        return _objects(filled)
    return _array(filled, pd.PeriodDtype(_FREQUENCIES[lengths.pop()]))

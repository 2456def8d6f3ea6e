"""Values as people and pandas see them."""

import datetime
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from searchos_nb.values.column import Column, Data
from searchos_nb.values.dates import MONTHS
from searchos_nb.values.names import holds_years

if TYPE_CHECKING:
    from pandas.api.extensions import ExtensionArray

_DTYPES = {"text": "string", "url": "string", "number": "Float64", "integer": "Int64", "bool": "boolean"}
_FREQUENCIES = {4: "Y", 7: "M", 10: "D"}
_DATE_FIELD = re.compile(r"%-?[YymdBb]|(?<![a-z])(?:y{4}|yy|m{1,4}|dd?)+(?![a-z])", re.IGNORECASE)
_STRFTIME = {"Y": "yyyy", "y": "yy", "m": "mm", "-m": "m", "d": "dd", "-d": "d", "B": "mmmm", "b": "mmm"}


def show(data: Data | None, column: Column) -> str:
    """A value as text, in the column's format."""
    if data is None:
        return ""
    if isinstance(data, bool):
        return "yes" if data else "no"
    if isinstance(data, tuple | list):
        return ("; " if any("," in item for item in data) else ", ").join(data)
    if isinstance(data, str):
        return _date(data, column.format) if column.type == "date" and column.format else data
    if column.format and column.numeric:
        # Percentages are stored as they are written, so "%" must not multiply them again.
        return format(data / 100 if column.format.endswith("%") else data, column.format)
    number = int(data) if data == int(data) and abs(data) < 1e18 else data
    # A four-digit number may be a year under any name, and reads well without a separator.
    return str(number) if holds_years(column) or abs(number) < 10_000 else f"{number:,}"


def _date(iso: str, pattern: str) -> str:
    year, month, day = [*iso.split("-"), "", ""][:3]
    fields = {"yyyy": year, "yy": year[2:]}
    if month:
        name = MONTHS[int(month) - 1].title()
        fields |= {"mmmm": name, "mmm": name[:3], "mm": month, "m": month.lstrip("0")}
    if day:
        fields |= {"dd": day, "d": day.lstrip("0")}

    def fill(match: re.Match[str]) -> str:
        if match[0].startswith("%"):
            return fields[_STRFTIME[match[0][1:]]]
        return "".join(fields[field] for field in re.findall("y{4}|yy|m{1,4}|dd?", match[0].lower()))

    try:
        text, filled = _DATE_FIELD.subn(fill, pattern)
    except KeyError:
        return iso  # the format asks for a day or a month that the source did not give
    return text if filled else iso


def to_array(values: Sequence[Data | None], column: Column) -> "ExtensionArray":
    """A column's values as a pandas array with a nullable dtype."""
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
    """Periods wherever a day is missing, because a timestamp would make one up."""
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

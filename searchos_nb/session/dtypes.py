"""Putting values into a column of the caller's. Its dtype stays, unless it would change one of them."""

from contextlib import suppress
from typing import Any, TypeAlias

import pandas as pd

from searchos_nb.session.arguments import is_blank
from searchos_nb.values import Column, Data, coerce, show, to_array

Series: TypeAlias = "pd.Series[Any]"


def fill(own: Series, values: dict[int, Data | None], column: Column) -> Series:
    """`own` with the values at their positions, and those positions as its index."""
    own, before = own.reset_index(drop=True), own.tolist()
    values = {place: value for place, value in values.items() if value is not None or not is_blank(before[place])}
    if not values:
        return own
    data = list(values.values())
    new, kept = pd.Series(to_array(data, column), index=list(values)), own.drop(index=list(values))
    if isinstance(own.dtype, pd.StringDtype):
        new = pd.Series([_as_text(value, column) for value in data], index=new.index, dtype=own.dtype)
    elif isinstance(own.dtype, pd.CategoricalDtype) and column.type != "list":
        known = set(own.cat.categories)
        kept = kept.cat.add_categories([value for value in new.dropna().unique().tolist() if value not in known])
    elif isinstance(own.dtype, pd.DatetimeTZDtype) and new.dtype.kind == "M":
        new = new.dt.tz_localize(own.dtype.tz, ambiguous="NaT", nonexistent="shift_forward")

    with suppress(TypeError, ValueError, OverflowError):
        return _joined(kept, _cast(new, kept.dtype, data, column))
    if kept.isna().all():  # an empty column's dtype says nothing
        return new.reindex(own.index)
    for dtype in ("Int64", "Float64") if column.numeric and own.dtype.kind in "iuf" else ():
        with suppress(TypeError, ValueError, OverflowError):
            return _joined(kept.astype(dtype), _cast(new, dtype, data, column))
    return _joined(kept.astype(object), new.astype(object))


def _as_text(value: Data | None, column: Column) -> str | None:
    """As a file would hold it: no separators, unless the column's format asks for them."""
    text = show(value, column)
    return (text.replace(",", "") if column.numeric and not column.format else text) or None


def _cast(new: Series, dtype: Any, data: list[Data | None], column: Column) -> Series:
    """Raises ValueError where pandas would round or wrap in silence, or turn the text "007" into a number."""
    cast: Series = new.astype(dtype)
    if dtype == new.dtype or pd.api.types.is_object_dtype(dtype) or (str(new.dtype), dtype) == ("Float64", "float64"):
        return cast
    same = (is_blank(a) if b is None else coerce(a, column) == b for a, b in zip(cast.array, data, strict=True))
    if (cast.dtype.kind in "iuf" and not column.numeric) or not all(same):
        raise ValueError(f"{dtype} cannot hold the values")
    return cast


def _joined(kept: Series, new: Series) -> Series:
    whole: Series = pd.concat([kept, new]) if len(kept) else new
    return whole.sort_index()

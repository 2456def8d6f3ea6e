"""Storing the caller's DataFrame in a session's file, and reading it back with its dtypes.

Typed columns are stored as Arrow, and other values as tagged MessagePack. Nothing is pickled.
"""

import datetime
import io
import json
import uuid
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, TypeAlias

import msgspec
import numpy as np
import pandas as pd

from searchos_nb.errors import StorageError
from searchos_nb.report import OriginalCell
from searchos_nb.session.frames import Frames
from searchos_nb.session.overlay import Overlay, RowsFile
from searchos_nb.state import Store
from searchos_nb.state.log import Blob

BLOB_NAME = "frame"

Series: TypeAlias = "pd.Series[Any]"

_FROM_TEXT: dict[str, Callable[[str], Any]] = {
    "decimal": Decimal,
    "integer": int,
    "complex": complex,
    "fraction": Fraction,
    "uuid": uuid.UUID,
    "day": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "moment": pd.Timestamp,
}
_AS_TEXT = {Decimal: "decimal", complex: "complex", Fraction: "fraction", uuid.UUID: "uuid", datetime.time: "time"}
_CONTAINERS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}


class SeriesParts(msgspec.Struct):
    """A Series that Arrow would not give back unchanged, stored as the simpler Series that it is made of."""

    kind: Literal["category", "interval", "sparse", "string", "numpy"]
    parts: "list[bytes | list[Any] | SeriesParts]"
    about: Any = None


Packed: TypeAlias = bytes | list[Any] | SeriesParts


class Attachment(msgspec.Struct, omit_defaults=True):
    """A DataFrame as it is stored. Its fields are part of the stored format."""

    rows: list[int | None]
    index_names: list[Any]
    labels: list[Any]
    series: list[Packed]  # the index's levels, and then the columns
    frequency: str | None = None  # of an index of times
    labels_as: tuple[Any, Packed] | None = None  # the name of the columns' index, and that index with its dtype
    rows_file: str | None = None
    originals: list[tuple[int, int, str, Any, str]] = []  # a row, a column, and the fields of an Original


def pack(frames: Overlay, *, with_path: bool = True) -> Blob:
    """Return the caller's table as a blob to commit. `with_path` keeps the path of the file that it came from."""
    frame, index, file = frames.frame, frames.frame.index, frames.file
    levels = [as_series(index.get_level_values(level)) for level in range(index.nlevels)]
    packed = Attachment(
        rows=list(frames.rows),
        index_names=list(map(tag, index.names)),
        labels=list(map(tag, frame.columns)),
        series=[pack_series(series) for series in (*levels, *(column for _, column in frame.items()))],
        frequency=index.freqstr if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex) else None,
        labels_as=(tag(frame.columns.name), pack_series(as_series(frame.columns))),
        rows_file=file.path if with_path else None,
        originals=[(*place, own.text, tag(own.value), own.number_format) for place, own in file.originals.items()],
    )
    return "attachment", BLOB_NAME, msgspec.msgpack.encode(packed)


def frames_of(store: Store) -> Frames:
    """Return the builder of a stored session's DataFrames: an `Overlay` if it has a table of the caller's."""
    import pyarrow as pa

    if (data := store.blob("attachment", BLOB_NAME)) is None:
        return Frames()
    try:
        return _overlay(msgspec.msgpack.decode(data, type=Attachment))
    except (pa.ArrowException, ValueError, TypeError, LookupError) as error:
        raise StorageError(f"The table in {store.path} is damaged ({error}). Pass it to enrich() again.") from error


def _overlay(packed: Attachment) -> Overlay:
    series = list(map(unpack_series, packed.series))
    names = list(map(untag, packed.index_names))
    levels = list(map(as_index, series[: len(names)]))
    columns = series[len(names) :]
    index = pd.MultiIndex.from_arrays(levels, names=names) if len(names) > 1 else levels[0].rename(names[0])
    if packed.frequency and isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        with suppress(ValueError):  # one with its own holidays has no name that says it all
            index = type(index)(index, freq=packed.frequency)
    labels: Any = list(map(untag, packed.labels))
    if packed.labels_as:
        labels = as_index(unpack_series(packed.labels_as[1])).rename(untag(packed.labels_as[0]))
    frame = pd.DataFrame(dict(enumerate(columns)), index=pd.RangeIndex(len(index)))
    originals = {
        (row, column): OriginalCell(text, untag(value), form) for row, column, text, value, form in packed.originals
    }
    return Overlay(frame.set_axis(index).set_axis(labels, axis=1), packed.rows, RowsFile(packed.rows_file, originals))


def pack_series(series: Series) -> Packed:
    """Turn a Series of any dtype into plain data."""
    import pyarrow as pa

    dtype, array = series.dtype, series.array
    if isinstance(array, pd.Categorical):
        return SeriesParts(
            "category", [pack_series(pd.Series(array.codes)), pack_series(as_series(array.categories))], array.ordered
        )
    if isinstance(array, pd.arrays.IntervalArray):
        return SeriesParts(
            "interval", [pack_series(as_series(array.left)), pack_series(as_series(array.right))], array.closed
        )
    if isinstance(dtype, pd.SparseDtype):
        return SeriesParts(
            "sparse", [pack_series(pd.Series(np.asarray(array)))], [str(dtype.subtype), tag(dtype.fill_value)]
        )
    if isinstance(dtype, np.dtype) and (dtype.kind in "cSV" or dtype.char == "g"):
        file = io.BytesIO()
        np.save(file, series.to_numpy(), allow_pickle=False)
        return SeriesParts("numpy", [file.getvalue()])
    packed: Packed | None = None
    if not pd.api.types.is_object_dtype(dtype):
        with suppress(pa.ArrowException, TypeError, ValueError):  # another library's dtype, or half a character
            packed = _to_arrow(series)
    packed = list(map(tag, series)) if packed is None else packed
    if isinstance(dtype, pd.StringDtype):
        return SeriesParts("string", [packed], [dtype.storage, dtype.na_value is pd.NA])
    return packed


def unpack_series(data: Packed) -> Series:
    """Rebuild the Series that `pack_series` was given."""
    if isinstance(data, list):
        return pd.Series(list(map(untag, data)), dtype=object)
    if isinstance(data, bytes):
        return _from_arrow(data)
    if data.kind == "numpy":
        assert isinstance(data.parts[0], bytes)
        return pd.Series(np.load(io.BytesIO(data.parts[0]), allow_pickle=False))
    first, *others = map(unpack_series, data.parts)
    match data.kind:
        case "category":
            return pd.Series(pd.Categorical.from_codes(first.tolist(), as_index(others[0]), ordered=data.about))
        case "interval":
            return pd.Series(pd.arrays.IntervalArray.from_arrays(first, others[0], closed=data.about))
        case "sparse":
            return first.astype(pd.SparseDtype(data.about[0], untag(data.about[1])))
        case "string":
            storage, is_nullable = data.about
            return first.astype(pd.StringDtype(storage) if is_nullable else pd.StringDtype(storage, np.nan))


def as_series(index: "pd.Index[Any]") -> Series:
    """Turn an index into a Series of the same dtype, where pandas would infer another for objects."""
    return pd.Series(index.to_flat_index().array, dtype=index.dtype)


def as_index(series: Series) -> "pd.Index[Any]":
    """Turn a Series into an index of the same dtype."""
    index: pd.Index[Any] = pd.Index(series.array, dtype=series.dtype, tupleize_cols=False)
    return index


def tag(value: Any) -> Any:
    """Return a plain value as it is, and any other as its kind and its parts. Objects of unknown kinds become text."""
    if value is pd.NA or value is pd.NaT:
        return [str(value), None]
    if isinstance(value, np.datetime64 | np.timedelta64):  # `tolist` gives a bare count of nanoseconds
        return tag(pd.Timestamp(value) if isinstance(value, np.datetime64) else pd.Timedelta(value))
    if kind := next((name for name, container in _CONTAINERS.items() if isinstance(value, container)), None):
        return [kind, list(map(tag, value))]
    match value:
        case dict():
            return ["dict", list(map(tag, value.items()))]
        case datetime.date():
            return ["moment" if isinstance(value, datetime.datetime) else "day", value.isoformat()]
        case pd.Timedelta():
            return ["duration", [int(value.to_timedelta64().astype("int64")), value.unit]]
        case datetime.timedelta():
            return ["timedelta", [value.days, value.seconds, value.microseconds]]
        case pd.Period():
            return ["period", [value.ordinal, value.freqstr]]
        case pd.Interval():
            return ["interval", [tag(value.left), tag(value.right), value.closed]]
        case int() if abs(value) >= 2**63:
            return ["integer", str(value)]
    if type(value) in _AS_TEXT:
        return [_AS_TEXT[type(value)], str(value)]
    if hasattr(value, "tolist") and type(plain := value.tolist()) is not type(value):
        return tag(plain)
    if value is None or type(value) in (bool, int, float, bytes):
        return value
    return str(value).encode(errors="replace").decode()


def untag(value: Any) -> Any:
    """Rebuild the value that `tag` was given."""
    match value:
        case ["<NA>" | "NaT" as kind, _]:
            return pd.NA if kind == "<NA>" else pd.NaT
        case ["dict", items]:
            return dict(map(untag, items))
        case ["duration", [length, unit]]:
            return pd.Timedelta(np.timedelta64(length, unit))
        case ["timedelta", parts]:
            return datetime.timedelta(*parts)
        case ["period", [ordinal, frequency]]:
            return pd.Period(ordinal=ordinal, freq=frequency)
        case ["interval", [left, right, closed]]:
            return pd.Interval(untag(left), untag(right), closed)
        case [kind, items] if kind in _CONTAINERS:
            return _CONTAINERS[kind](map(untag, items))
        case [kind, text]:
            return _FROM_TEXT[kind](text)
    return value


def _to_arrow(series: Series) -> bytes:
    import pyarrow as pa

    kind = "arrow" if isinstance(series.dtype, pd.ArrowDtype) else "pandas"
    table = pa.Table.from_pandas(series.to_frame(kind), preserve_index=False)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    return bytes(sink.getvalue())


def _from_arrow(data: bytes) -> Series:
    import pyarrow as pa

    # Read first with pandas' extension types masked: they fail on a categorical, as earlier releases stored it.
    masked = pa.ipc.open_stream(data.replace(b"ARROW:extension:name", b"ARROW:extension:mask", 1))
    (field,) = masked.schema
    if field.name == "pandas" and pa.types.is_dictionary(field.type):
        return _categorical(masked.read_all().column(0).combine_chunks(), field.metadata or {})
    table = pa.ipc.open_stream(data).read_all()
    values: Series = table.to_pandas(types_mapper=pd.ArrowDtype if field.name == "arrow" else None)[field.name]
    if isinstance(values.dtype, pd.DatetimeTZDtype) and (field.type.tz == "UTC" or field.type.tz[0] in "+-"):
        return values.dt.tz_convert(field.type.tz)  # pandas' own object for a fixed offset, which is not Arrow's
    return values


def _categorical(array: Any, metadata: dict[bytes, bytes]) -> Series:
    about = json.loads(metadata.get(b"ARROW:extension:metadata") or "{}")
    if "closed" in about:
        left, right = (array.dictionary.field(side).to_pandas() for side in ("left", "right"))
        categories: Any = pd.IntervalIndex.from_arrays(left, right, about["closed"])
    elif "freq" in about:
        categories = pd.PeriodIndex.from_ordinals(array.dictionary.to_numpy(), freq=about["freq"])
    else:
        categories = as_index(array.dictionary.to_pandas())
    codes = array.indices.fill_null(-1).to_numpy()
    return pd.Series(pd.Categorical.from_codes(codes, categories, ordered=array.type.ordered))

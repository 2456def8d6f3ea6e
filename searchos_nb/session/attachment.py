"""The caller's DataFrame in a session's file: Arrow for typed columns and MessagePack for the rest, never pickle."""

import datetime
from contextlib import suppress
from decimal import Decimal
from typing import Any

import msgspec
import pandas as pd

from searchos_nb.session.frames import Frames
from searchos_nb.session.overlay import Overlay
from searchos_nb.state import Store
from searchos_nb.state.log import Blob

NAME = "frame"


class Packed(msgspec.Struct):
    rows: list[int | None]
    index_names: list[Any]
    labels: list[Any]
    series: list[bytes | list[Any]]  # the index's levels, and then the columns


def pack(frames: Overlay) -> Blob:
    frame, index = frames.frame, frames.frame.index
    levels = [pd.Series(index.get_level_values(level)) for level in range(index.nlevels)]
    series = [*levels, *(column for _, column in frame.items())]
    names, labels = list(map(_tag, index.names)), list(map(_tag, frame.columns))
    return "attachment", NAME, msgspec.msgpack.encode(Packed(list(frames.rows), names, labels, [*map(_pack, series)]))


def frames_of(store: Store) -> Frames:
    if (data := store.blob("attachment", NAME)) is None:
        return Frames()
    packed = msgspec.msgpack.decode(data, type=Packed)
    series, names = list(map(_unpack, packed.series)), list(map(_untag, packed.index_names))
    levels, columns = series[: len(names)], series[len(names) :]
    index = pd.MultiIndex.from_arrays(levels, names=names) if len(names) > 1 else pd.Index(levels[0]).rename(names[0])
    frame = pd.DataFrame(dict(enumerate(columns)), index=pd.RangeIndex(len(index)))
    return Overlay(frame.set_axis(index).set_axis(list(map(_untag, packed.labels)), axis=1), packed.rows)


def _pack(series: "pd.Series[Any]") -> bytes | list[Any]:
    import pyarrow as pa

    if not pd.api.types.is_object_dtype(series.dtype):
        kind = "arrow" if isinstance(series.dtype, pd.ArrowDtype) else "pandas"
        with suppress(pa.ArrowException, TypeError):  # it has no sparse or complex numbers
            table = pa.Table.from_pandas(series.to_frame(kind), preserve_index=False)
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, table.schema) as stream:
                stream.write_table(table)
            return bytes(sink.getvalue())
    return list(map(_tag, series))


def _unpack(data: bytes | list[Any]) -> "pd.Series[Any]":
    import pyarrow as pa

    if isinstance(data, list):
        return pd.Series(list(map(_untag, data)), dtype=object)
    table = pa.ipc.open_stream(data).read_all()
    (kind,) = table.column_names
    values: pd.Series[Any] = table.to_pandas(types_mapper=pd.ArrowDtype if kind == "arrow" else None)[kind]
    return values


def _tag(value: Any) -> Any:
    """A plain value as it is, and any other as its kind and its parts. Objects of unknown kinds become text."""
    if value is pd.NA or value is pd.NaT:
        return [str(value), None]
    if isinstance(value, list | tuple):
        return ["list" if isinstance(value, list) else "tuple", list(map(_tag, value))]
    if isinstance(value, dict):
        return ["dict", list(map(_tag, value.items()))]
    if isinstance(value, datetime.date):
        return ["moment" if isinstance(value, datetime.datetime) else "day", value.isoformat()]
    if isinstance(value, Decimal) or (isinstance(value, int) and abs(value) >= 2**63):
        return ["decimal" if isinstance(value, Decimal) else "integer", str(value)]
    if hasattr(value, "tolist"):
        return _tag(value.tolist())
    if value is None or type(value) in (bool, int, float, bytes):
        return value
    return str(value).encode(errors="replace").decode()


def _untag(value: Any) -> Any:
    match value:
        case ["<NA>" | "NaT" as kind, _]:
            return pd.NA if kind == "<NA>" else pd.NaT
        case ["list", items]:
            return list(map(_untag, items))
        case ["tuple", items]:
            return tuple(map(_untag, items))
        case ["dict", items]:
            return dict(map(_untag, items))
        case ["moment", text]:
            return pd.Timestamp(text)
        case ["day", text]:
            return datetime.date.fromisoformat(text)
        case ["decimal" | "integer" as kind, text]:
            return Decimal(text) if kind == "decimal" else int(text)
    return value

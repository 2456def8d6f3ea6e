"""The state laid over the caller's own DataFrame, whose index, order, duplicates, dtypes and values stay."""

from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from searchos_nb.errors import BadInput
from searchos_nb.session.arguments import is_blank
from searchos_nb.session.frames import Frames, Line, no_row
from searchos_nb.state import Row, State
from searchos_nb.values import Column, Data, coerce, show, to_array


class Overlay(Frames):
    """A line's id is its position in the caller's frame. Duplicates share one row of the state."""

    def __init__(self, frame: pd.DataFrame, rows: Sequence[int | None]) -> None:
        self.frame, self.rows = frame, rows
        self.nested = isinstance(frame.index, pd.MultiIndex)
        self._labels = list(frame.index)
        self._ours = set(rows)
        self._filled: dict[str, list[bool]] = {}

    def lines(self, state: State) -> list[Line]:
        coverage = state.coverage
        rows = (None if row is None else coverage.row(row) for row in self.rows)
        own = [Line(self._labels[place], place, row) for place, row in enumerate(rows) if not (row and row.dropped)]
        return own + [line for line in self._added(state) if line.row and coverage.stands(line.row)]

    def _added(self, state: State) -> list[Line]:
        """Rows added since follow the caller's, and are numbered on from a numbered index."""
        index, coverage = self.frame.index, state.coverage
        rows = [r for r in coverage.rows.values() if r.id not in self._ours and r.table == state.plan.main.name]
        if not rows:
            return []
        first_id = max((row for row in self._ours if row is not None), default=-1) + 1
        if pd.api.types.is_integer_dtype(index.dtype):
            labels: list[Hashable] = [int(index.max()) + 1 + row.id - first_id for row in rows]
        else:
            labels = [(coverage.name(row),) * index.nlevels if self.nested else coverage.name(row) for row in rows]
        return [Line(label, len(index) + row.id - first_id, row) for label, row in zip(labels, rows, strict=True)]

    def rows_at(self, state: State, label: Any) -> list[Row]:
        ids = [row for row, own in zip(self.rows, self._labels, strict=True) if _same(own, label)]
        ids += [line.row.id for line in self._added(state) if line.row and _same(line.label, label)]
        if not ids:
            raise no_row(label)
        found = {row.id: row for number in ids if number is not None and (row := state.coverage.row(number))}
        if not found:
            raise BadInput(f"The row {label!r} has no key, so it is not researched. Give it one in your table.")
        if len(found) > 1:
            raise BadInput(f"Several rows have the label {label!r}. Give the row as a dict of key values.")
        return list(found.values())

    def other_columns(self, state: State) -> Collection[Hashable]:
        ours = {column.name for column in state.request.columns}
        return [name for name in self.frame.columns if name not in ours]

    def keeps_own(self, state: State, line: Line, column: str) -> bool:
        if line.id >= len(self.rows) or not self._has_value(column)[line.id] or not line.row:
            return line.row is None
        if column in state.plan.main.key:
            row = state.coverage.rows[self.rows[line.id] or 0]  # itself, though it may have been merged into another
            return not row.version or self._own(line, state, column) == state.coverage.value(row, column)
        holder = state.coverage.holder(line.row, column) or line.row
        cell = holder.cell(column)
        if (cell.pin and not cell.pin.given) or (cell.ruling and cell.ruling.by_user):
            return False
        return not cell.rejected or self._own(line, state, column) not in cell.rejected

    def df(self, state: State) -> pd.DataFrame:
        plan, lines = state.plan, self.lines(state)
        frame = self._own_rows(lines)
        for column in plan.shown:
            spec = plan.columns[column]
            if column in self.frame.columns:
                taken = [(n, line.row) for n, line in enumerate(lines) if not self.keeps_own(state, line, column)]
                values = {place: state.coverage.value(row, column) for place, row in taken if row}
                frame[column] = fill(frame[column], values, spec).array
            elif column not in frame.index.names:
                found = [state.coverage.value(line.row, column) if line.row else None for line in lines]
                frame[column] = to_array(found, spec)
        return self._renamed(state, frame)

    def states(self, state: State) -> pd.DataFrame:
        lines = self.lines(state)
        frame = self._own_rows(lines).map(lambda value: "empty" if is_blank(value) else "given")

        def state_of(line: Line, column: str) -> str:
            own = line.id < len(self.rows) and self._has_value(column)[line.id]
            if own and self.keeps_own(state, line, column):
                return "given"
            return state.cell_state(line.row, column) if line.row else "empty"

        for column in state.plan.shown:
            if column in self.frame.columns or column not in frame.index.names:
                frame[column] = [state_of(line, column) for line in lines]
        return self._renamed(state, frame).astype("string")

    def for_export(self, state: State) -> pd.DataFrame:
        """An index that says something becomes columns."""
        frame, index = self.df(state), self.frame.index
        counts = index.equals(pd.RangeIndex(len(index))) and index.name is None
        return frame.reset_index(
            drop=counts or all(name in frame.columns for name in index.names), allow_duplicates=True
        )

    def _own_rows(self, lines: list[Line]) -> pd.DataFrame:
        places = [line.id for line in lines if line.id < len(self.rows)]
        frame = self.frame.copy() if len(places) == len(self.rows) else self.frame.iloc[places].copy()
        if added := [line.label for line in lines[len(places) :]]:
            index = frame.index.append(pd.Index(added)).set_names(frame.index.names)
            gapless = {name: dtype for name, dtype in frame.dtypes.items() if isinstance(dtype, np.dtype)}
            names = [name for name, dtype in gapless.items() if dtype.kind in "iub"]
            frame = frame.astype(frame[names].convert_dtypes().dtypes.to_dict())
            frame = frame.reset_index(drop=True).reindex(range(len(lines))).set_axis(index)
        return frame

    def _renamed(self, state: State, frame: pd.DataFrame) -> pd.DataFrame:
        plan = state.plan
        dropped = [c.name for c in state.request.columns if plan.columns and c.name not in plan.shown]
        names = {column: plan.name(column) for column in plan.shown if column != plan.name(column)}
        frame = frame.drop(columns=dropped, errors="ignore") if dropped else frame
        return frame.rename(columns=names) if names else frame

    def _has_value(self, column: str) -> list[bool]:
        if column not in self._filled:
            own = self.frame[column] if column in self.frame.columns else [None] * len(self.frame)
            self._filled[column] = [not is_blank(value) for value in own]
        return self._filled[column]

    def _own(self, line: Line, state: State, column: str) -> Data | None:
        with suppress(BadInput):
            return coerce(self.frame[column].iloc[line.id], state.plan.columns[column])
        return None


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, pd.Timestamp) and isinstance(b, str):
        return str(a).startswith(b) and len(b) >= len("2020-01-01")
    return a is b or (a is not pd.NA and isinstance(b, Hashable) and bool((a == b) is True or (a == b) is np.True_))


def fill(own: "pd.Series[Any]", values: dict[int, Data | None], column: Column) -> "pd.Series[Any]":
    """`own` with values at some positions. Its dtype stays unless it cannot hold them."""
    blank = own.isna().to_numpy()
    values = {place: value for place, value in values.items() if value is not None or not _is_gap(own, blank, place)}
    if not values:
        return own
    places, data = list(values), list(values.values())
    typed = pd.Series(to_array(data, column))
    if isinstance(own.dtype, pd.StringDtype):
        typed = pd.Series([None if value is None else _as_text(value, column) for value in data], dtype=own.dtype)
    elif isinstance(own.dtype, pd.CategoricalDtype) and column.type != "list":
        own = own.cat.add_categories(pd.Index(typed.dropna().unique()).difference(own.cat.categories, sort=False))
    elif isinstance(own.dtype, pd.DatetimeTZDtype) and typed.dtype.kind == "M":
        typed = typed.dt.tz_localize(own.dtype.tz, ambiguous="NaT", nonexistent="shift_forward")

    wider: list[Any] = [typed.dtype] * bool(blank.all()) + ["Int64", "Float64"] * (
        column.numeric and own.dtype.kind in "iuf"
    )
    for dtype in (own.dtype, *wider):
        with suppress(TypeError, ValueError, OverflowError):
            cast = typed.astype(dtype)
            if _holds(cast, typed, data, column):
                return _put(
                    own.astype(dtype) if not blank.all() or dtype == own.dtype else _gaps(own, cast), places, cast
                )
    return _put(own.astype(object), places, typed.astype(object))


def _is_gap(own: "pd.Series[Any]", blank: Any, place: int) -> bool:
    return bool(blank[place]) or is_blank(own.iloc[place])


def _gaps(own: "pd.Series[Any]", like: "pd.Series[Any]") -> "pd.Series[Any]":
    return like.iloc[:0].reindex(range(len(own)))


def _as_text(value: Data, column: Column) -> str:
    """As a file would hold it: no separators, unless the column's format asks for them."""
    return show(value, column).replace(",", "") if column.numeric and not column.format else show(value, column)


def _holds(cast: "pd.Series[Any]", typed: "pd.Series[Any]", data: list[Data | None], column: Column) -> bool:
    """Casting rounds and wraps in silence, and would turn the text "007" into a number."""
    if cast.dtype == typed.dtype or pd.api.types.is_object_dtype(cast.dtype):
        return True
    if cast.dtype.kind in "iuf" and not column.numeric:
        return False
    if typed.dtype == "Float64" and cast.dtype == "float64":
        return True
    return all(is_blank(a) if b is None else coerce(a, column) == b for a, b in zip(cast, data, strict=True))


def _put(own: "pd.Series[Any]", places: list[int], values: "pd.Series[Any]") -> "pd.Series[Any]":
    whole: pd.Series[Any] = pd.concat([own.reset_index(drop=True).drop(index=places), values.set_axis(places)])
    return whole.sort_index()

"""Showing the state in the caller's own DataFrame, whose index, order, duplicates, dtypes and values stay."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from searchos_nb.errors import BadInput
from searchos_nb.report import ExportTables, OriginalCell
from searchos_nb.session.arguments import is_blank
from searchos_nb.session.frames import FrameLine, Frames, no_row_error
from searchos_nb.state import Row, State
from searchos_nb.values import Column, Data, coerce, show, to_array

Series: TypeAlias = "pd.Series[Any]"


class RowsFile(NamedTuple):
    """The sheet that the caller's frame was read from, where that is known."""

    path: str | None = None
    originals: Mapping[tuple[int, int], OriginalCell] = {}  # by the positions of their row and column in the frame


class Overlay(Frames):
    """Builds the DataFrames of an enriched table.

    A line's id is its position in the caller's frame. Duplicates share one row of the state.
    """

    def __init__(self, frame: pd.DataFrame, rows: Sequence[int | None], file: RowsFile | None = None) -> None:
        self.frame = frame
        self.rows = rows
        self.file = file or RowsFile()
        self.nested = isinstance(frame.index, pd.MultiIndex)
        self._labels = list(frame.index)
        self._first_added = max((row for row in rows if row is not None), default=-1) + 1  # the caller's come first
        self._shared = {row for row, lines in Counter(rows).items() if lines > 1}
        self._filled: dict[str, list[bool]] = {}

    def lines(self, state: State) -> list[FrameLine]:
        coverage = state.coverage
        rows = (None if row is None else coverage.row(row) for row in self.rows)
        own = [
            FrameLine(self._labels[place], place, row) for place, row in enumerate(rows) if not (row and row.dropped)
        ]
        return own + [line for line in self._added_lines(state) if line.row and coverage.belongs(line.row)]

    def _added_lines(self, state: State) -> list[FrameLine]:
        """The lines of rows that were added later. They follow the caller's, and continue a numbered index."""
        index, coverage, first_id = self.frame.index, state.coverage, self._first_added
        others = map(coverage.rows.get, range(first_id, state.next_row))
        rows = [row for row in others if row and row.table == state.plan.main.name]
        if not rows:
            return []
        if pd.api.types.is_integer_dtype(index.dtype):
            labels: list[Hashable] = [int(index.max()) + 1 + row.id - first_id for row in rows]
        else:
            labels = [
                (coverage.row_name(row),) * index.nlevels if self.nested else coverage.row_name(row) for row in rows
            ]
        return [FrameLine(label, len(index) + row.id - first_id, row) for label, row in zip(labels, rows, strict=True)]

    def row_at(self, state: State, label: Any) -> Row:
        ids: list[int | None] = [line.row.id for line in self._added_lines(state) if line.row and line.label == label]
        with suppress(KeyError, TypeError, ValueError, pd.errors.InvalidIndexError):
            ids += [
                self.rows[int(place)] for place in self.frame.index.get_indexer_for(pd.Index([label])) if place >= 0
            ]
        if not ids:
            raise no_row_error(label)
        found = {row.id: row for number in ids if number is not None and (row := state.coverage.row(number))}
        if not found:
            raise BadInput(f"The row {label!r} has no key, so it is not researched. Give it one in your table.")
        if len(found) > 1:
            raise BadInput(f"Several rows have the label {label!r}. Give the row as a dict of key values.")
        return next(iter(found.values()))

    def other_columns(self, state: State) -> Collection[Hashable]:
        ours = {column.name for column in state.request.columns}
        return [name for name in self.frame.columns if name not in ours]

    def shows_callers_value(self, state: State, line: FrameLine, column: str) -> bool:
        """The caller's value stays in `df` unless the user has since set, chosen or rejected the cell's value."""
        if line.row and state.coverage.is_computed(line.row, column) and self._has_other_inputs(state, line, column):
            return True
        if line.id >= len(self.rows) or not self._has_value(column)[line.id] or not line.row:
            return line.row is None
        if column in state.plan.main.key:
            row = state.coverage.rows[self.rows[line.id] or 0]  # itself, though it may have been merged into another
            return not row.version or self._callers_value(line, state, column) == state.coverage.value(row, column)
        holder = state.coverage.row_holding(line.row, column) or line.row
        cell = holder.cell(column)
        if (cell.pin and not cell.pin.given) or (cell.ruling and cell.ruling.by_user):
            return False
        return not cell.rejected or self._callers_value(line, state, column) not in cell.rejected

    def _has_other_inputs(self, state: State, line: FrameLine, column: str) -> bool:
        """Whether a line's own inputs to a formula differ from those of the row that it shares.

        Duplicates share one row of the state, whose result is then not theirs.
        """
        assert line.row
        if line.id >= len(self.rows) or (self.rows[line.id] == line.row.id and line.row.id not in self._shared):
            return False
        inputs = (name for _, name in state.coverage.inputs(line.row, column) if name not in state.plan.main.key)
        own = (name for name in inputs if self.shows_callers_value(state, line, name))
        return any(self._callers_value(line, state, name) != state.coverage.value(line.row, name) for name in own)

    def df(self, state: State) -> pd.DataFrame:
        plan = state.plan
        lines = self.lines(state)
        frame = self._callers_rows(lines)
        for column in plan.shown_columns:
            spec = plan.columns[column]
            if column in self.frame.columns:
                taken = [
                    (n, line.row) for n, line in enumerate(lines) if not self.shows_callers_value(state, line, column)
                ]
                values = {place: state.coverage.value(row, column) for place, row in taken if row}
                frame[column] = fill_column(frame[column], values, spec).array
            elif column not in frame.index.names:
                rows = (
                    None if spec.formula and self.shows_callers_value(state, line, column) else line.row
                    for line in lines
                )
                found = [state.coverage.value(row, column) if row else None for row in rows]
                frame[column] = to_array(found, spec)
        return self._renamed(state, frame)

    def states(self, state: State) -> pd.DataFrame:
        lines = self.lines(state)
        frame = self._callers_rows(lines).astype(object).map(lambda value: "empty" if is_blank(value) else "given")

        def state_of(line: FrameLine, column: str) -> str:
            own = line.id < len(self.rows) and self._has_value(column)[line.id]
            if (own or state.plan.columns[column].formula) and self.shows_callers_value(state, line, column):
                return "given" if own else "empty"
            return state.cell_state(line.row, column) if line.row else "empty"

        for column in state.plan.shown_columns:
            if column in self.frame.columns or column not in frame.index.names:
                frame[column] = [state_of(line, column) for line in lines]
        return self._renamed(state, frame).astype("string")

    def for_export(self, state: State) -> pd.DataFrame:
        """Return `df` with its index as columns, unless the index only counts the rows."""
        frame = self.df(state)
        index = self.frame.index
        counts = index.equals(pd.RangeIndex(len(index))) and index.name is None
        return frame.reset_index(
            drop=counts or all(name in frame.columns for name in index.names), allow_duplicates=True
        )

    def export_tables(self, state: State) -> ExportTables:
        """Gather what an export needs, with the original of each cell that is unchanged from the user's sheet."""
        exported = super().export_tables(state)
        lines = self.lines(state)
        dropped = self._dropped_columns(state)
        originals = {}
        kept = [(place, name) for place, name in enumerate(self.frame.columns) if name not in dropped]
        for column, (place, name) in enumerate(kept if self.file.originals else ()):
            for row, line in enumerate(lines):
                if (original := self.file.originals.get((line.id, place))) and self._is_untouched(state, line, name):
                    originals[row, column] = original
        return exported._replace(originals=originals)

    def own_texts(self, state: State) -> dict[tuple[int, str], str]:
        """Return the caller's own words in the columns to fill, by row id and column.

        Reports need them, since the state holds "€500" as 500.
        """
        columns = [c for c in state.plan.shown_columns if c in self.frame.columns and c not in state.plan.main.key]
        cells = {column: self.frame[column].tolist() for column in columns}
        texts = {}
        for line in self.lines(state):
            if line.row and line.id < len(self.rows):
                for column in columns:
                    pin = line.row.cell(column).pin
                    text = cells[column][line.id]
                    if pin and pin.given and isinstance(text, str):
                        texts[line.row.id, column] = text
        return texts

    def _is_untouched(self, state: State, line: FrameLine, column: str) -> bool:
        if column not in state.plan.columns or not line.row or self.shows_callers_value(state, line, column):
            return True
        # A mark for a gap, such as "n/a", stays until the gap is filled.
        return not self._has_value(column)[line.id] and state.coverage.value(line.row, column) is None

    def _dropped_columns(self, state: State) -> list[str]:
        return [c.name for c in state.request.columns if state.plan.columns and c.name not in state.plan.shown_columns]

    def _callers_rows(self, lines: list[FrameLine]) -> pd.DataFrame:
        """The caller's frame cut to these lines, with a blank row for each that was added later."""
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
        """The frame with its columns renamed and dropped as the user's edits say."""
        plan = state.plan
        dropped = self._dropped_columns(state)
        names = {
            column: plan.column_name(column) for column in plan.shown_columns if column != plan.column_name(column)
        }
        frame = frame.drop(columns=dropped, errors="ignore") if dropped else frame
        return frame.rename(columns=names) if names else frame

    def _has_value(self, column: str) -> list[bool]:
        if column not in self._filled:
            own = self.frame[column] if column in self.frame.columns else [None] * len(self.frame)
            self._filled[column] = [not is_blank(value) for value in own]
        return self._filled[column]

    def _callers_value(self, line: FrameLine, state: State, column: str) -> Data | None:
        with suppress(BadInput):
            return coerce(self.frame[column].iloc[line.id], state.plan.columns[column])
        return None


def fill_column(own: Series, values: dict[int, Data | None], column: Column) -> Series:
    """Put values into a column of the caller's, by position. Its dtype stays, unless that would change a value."""
    own, before = own.reset_index(drop=True), own.tolist()
    values = {place: value for place, value in values.items() if value is not None or not is_blank(before[place])}
    if not values:
        return own
    data = list(values.values())
    new = pd.Series(to_array(data, column), index=list(values))
    kept = own.drop(index=list(values))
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
    """Write a value as a file would hold it: with no separators, unless the column's format asks for them."""
    text = show(value, column)
    return (text.replace(",", "") if column.numeric and not column.format else text) or None


def _cast(new: Series, dtype: Any, data: list[Data | None], column: Column) -> Series:
    """Cast values to a dtype. Raises `ValueError` if pandas would round or wrap one, or turn "007" into a number."""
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

"""The state laid over the caller's own DataFrame, whose index, order, duplicates, dtypes and values stay."""

from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from searchos_nb.errors import BadInput
from searchos_nb.session.arguments import is_blank
from searchos_nb.session.dtypes import fill
from searchos_nb.session.frames import Frames, Line, no_row
from searchos_nb.state import Row, State
from searchos_nb.values import Data, coerce, to_array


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
        ids: list[int | None] = [line.row.id for line in self._added(state) if line.row and line.label == label]
        with suppress(KeyError, TypeError, ValueError, pd.errors.InvalidIndexError):
            ids += [
                self.rows[int(place)] for place in self.frame.index.get_indexer_for(pd.Index([label])) if place >= 0
            ]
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

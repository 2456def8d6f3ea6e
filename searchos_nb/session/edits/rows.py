"""Edits to the set of rows."""

from typing import Any, Self

from searchos_nb.agents import changes
from searchos_nb.errors import BadInput
from searchos_nb.session.arguments import as_rows, read_key
from searchos_nb.session.edits.editor import Editor, Events
from searchos_nb.state import State
from searchos_nb.state import events as e


class RowEdits(Editor):
    def add_rows(self, keys: Any) -> Self:
        """Add rows by key: values, tuples or dicts."""
        with self.read() as state:
            one = isinstance(keys, tuple) and len(keys) == len(state.plan.main.key) > 1 and isinstance(keys[0], str)
        rows = [keys] if one else as_rows(keys)

        def add(state: State) -> Events:
            if not state.plan.columns:
                raise BadInput("The columns are still being planned. Add rows once they show.")
            new = [read_key(state.plan, row) for row in rows]
            if self._stands(self._call("add_rows", rows)):  # those renamed or merged since are not added again
                new = [key for key in new if not (r := state.coverage.find(state.plan.main.name, key)) or r.dropped]
            return changes.add_rows(state, new)

        return self._edit("add_rows", (rows,), add)

    def drop_rows(self, rows: Any) -> Self:
        """A dropped row is not found again."""
        labels = [rows] if isinstance(rows, tuple) and self._frames.nested else as_rows(rows)

        def drop(state: State) -> Events:
            found = {row.id: row for label in labels for row in self._rows(state, label)}
            return [e.RowDropped(row.id) for row in found.values() if not row.dropped]

        return self._edit("drop_rows", (labels,), drop)

    def merge_rows(self, a: Any, b: Any) -> Self:
        """Make `b` another name for `a`, which takes its evidence."""

        def merge(state: State) -> Events:
            first, second = self._rows(state, a), self._rows(state, b)
            if len(first) > 1 or len(second) > 1:
                raise BadInput("Several rows have that label. Give each row as a dict of key values.")
            (kept,), (merged,) = first, second
            if kept is merged:
                raise BadInput("Those are the same row.")
            if kept.table != merged.table or kept.dropped or merged.dropped:
                raise BadInput("Only two rows that stand in one table can be merged.")
            return [e.RowsMerged(kept.id, merged.id)]

        return self._edit("merge_rows", (a, b), merge)

"""Answers about all rows that cost only as much as the rows that have changed.

After each edit the engine asks whether any cell is open, how many are filled, and so on. A pass over the table for each
such question would make one edit take seconds on a large one.
"""

import threading
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Generic, TypeVar

from searchos_nb.state.rows import Row

Mark = TypeVar("Mark", bound=Hashable)


class ChangeJournal:
    """Which rows have changed, and at which version of the tables."""

    def __init__(self) -> None:
        self.version = 0
        self._all_changed = 0
        self._rows: dict[int, int] = {}  # the version of each row's latest change, the latest last

    def note(self, rows: Collection[int] | None) -> None:
        """Record a change to these rows, or with None to any of them."""
        self.version += 1
        if rows is None:
            self._all_changed = self.version
            self._rows = {}
        for row in rows or ():
            self._rows.pop(row, None)
            self._rows[row] = self.version

    def since(self, version: int) -> list[int] | None:
        """The rows that have changed after a version, or None for any of them."""
        if version < self._all_changed:
            return None
        return list(takewhile(lambda row: self._rows[row] > version, reversed(self._rows)))


class RowTally(Generic[Mark]):
    """The marks that a function gives each of some rows, such as its open columns, and how often each mark occurs."""

    def __init__(self) -> None:
        self.counts: Counter[Mark] = Counter()
        self.version = -1
        self.lock = threading.Lock()
        self._rows: Sequence[Row] | None = None
        self._ids: Collection[int] = ()  # of the rows as they last were
        self._by_id: dict[int, Row] = {}
        self._marks: dict[int, tuple[Mark, ...]] = {}  # of the rows that have any

    def __getstate__(self) -> tuple[Counter[Mark], int, list[int], dict[int, tuple[Mark, ...]]]:
        """For a snapshot: the marks without their rows, which the next `update` brings."""
        with self.lock:
            return self.counts.copy(), self.version, list(self._ids), self._marks.copy()

    def __setstate__(self, stored: tuple[Counter[Mark], int, list[int], dict[int, tuple[Mark, ...]]]) -> None:
        self.counts, self.version, ids, self._marks = stored
        self.lock = threading.Lock()
        self._rows = None
        self._by_id = {}
        self._ids = ids

    def marked(self) -> Iterator[tuple[Row, tuple[Mark, ...]]]:
        """The rows that have marks, in their order, each with its own."""
        marks = self._marks
        return ((row, marks[row.id]) for row in (marks and self._rows) or () if row.id in marks)

    def update(
        self, rows: Sequence[Row], changed: Iterable[int] | None, marks_of: Callable[[Row], Iterable[Mark]]
    ) -> None:
        """Mark again those of the rows that are new here or have `changed`, and forget the rows that have gone."""
        outdated = set(self._ids if changed is None else changed)
        if rows is not self._rows and rows != self._rows:
            by_id = {row.id: row for row in rows}
            outdated |= by_id.keys() ^ self._ids
            self._rows, self._by_id, self._ids = rows, by_id, by_id.keys()
        for number in outdated:
            for mark in self._marks.pop(number, ()):
                self.counts[mark] -= 1
                if not self.counts[mark]:
                    del self.counts[mark]
            if number in self._by_id and (marks := tuple(marks_of(self._by_id[number]))):
                self._marks[number] = marks
                self.counts.update(marks)

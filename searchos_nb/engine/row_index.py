"""Which of the table's rows a page's line is about."""

from collections import Counter
from collections.abc import Container, Iterable

from searchos_nb.extract import ExtractedRow, Goal
from searchos_nb.extract.entities import match_names, name_key
from searchos_nb.state import Row, Store
from searchos_nb.state.rows import key_text
from searchos_nb.values import compare, identity


class RowIndex:
    """Rows by their names, however a page spells them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_name: dict[tuple[str, str], list[int]] = {}
        self._links: Counter[str | None] = Counter()
        self._revised, self._next_row = -1, 0

    def named(self, table: str, name: str) -> list[Row]:
        """The rows that are surely the entity of that name."""
        self._catch_up()
        coverage = self._store.state.coverage
        rows = (coverage.rows[number] for number in self._by_name.get((table, name_key(name)), ()))
        same = (row for row in rows if any(match_names(name, known) == "same" for known in self._names(row)))
        return list({kept.id: kept for row in same if (kept := coverage.row(row.id))}.values())

    def find(self, goal: Goal, extracted: ExtractedRow, beside: Container[str] = ()) -> Row | None:
        """The one row that an extracted row is about, even a dropped one.

        `beside` are the names in its list. Where that has both "Watch" and "Watch SE", they are two things.
        """
        key = tuple(map(extracted.value, goal.table.key))
        if row := self._store.state.coverage.find_row(goal.table.name, key):
            return row
        if None not in key and goal.plan.context and not goal.plan.rows_given:  # a namesake that is not a row yet
            return None
        name, coverage = extracted_name(goal, extracted), self._store.state.coverage
        fitting = [
            row
            for row in self.named(goal.table.name, name)
            if has_same_context(goal, row, extracted)
            and ((known := identity(coverage.row_name(row))) == identity(name) or known not in beside)
        ]
        return fitting[0] if len(fitting) == 1 else None

    def linking_to(self, url: str) -> int:
        """How many rows' names link to an address."""
        self._catch_up()
        return self._links[url]

    def _catch_up(self) -> None:
        state = self._store.state
        if self._revised != state.last_revision:
            self._by_name, self._links, self._revised, self._next_row = {}, Counter(), state.last_revision, 0
        for row in filter(None, map(state.coverage.rows.get, range(self._next_row, state.next_row))):
            self._links[row.url] += 1
            for name in self._names(row):
                self._by_name.setdefault((row.table, name_key(name)), []).append(row.id)
        self._next_row = state.next_row

    def _names(self, row: Row) -> Iterable[str]:
        coverage = self._store.state.coverage
        name = coverage.row_name(row)
        return filter(None, (name, coverage.plan.aliases.get(name)))


def extracted_name(goal: Goal, extracted: ExtractedRow) -> str:
    """The name that a page gives a row: its key, as text."""
    parts = ((extracted.value(column), goal.columns[column]) for column in goal.key)
    return " ".join(key_text(value, column) for value, column in parts if value is not None)


def has_same_context(goal: Goal, row: Row, extracted: ExtractedRow) -> bool:
    """Whether nothing that tells namesakes apart differs between the two."""
    return all(
        compare(extracted.claims[column].value, value, goal.columns[column]) != "different"
        for column, value in zip(goal.table.key, row.key, strict=True)
        if column in goal.plan.context and column in extracted.claims and value is not None
    )

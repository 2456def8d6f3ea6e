"""What the front end may ask for. Each edit is a call to its twin on Session."""

import csv
import io
from typing import Any

from searchos_nb.errors import BadInput
from searchos_nb.notebook.feed import Feed
from searchos_nb.session import Session
from searchos_nb.settings import Budget
from searchos_nb.state import Row
from searchos_nb.values import guess_type, show


class Commands:
    """Its public methods are the commands. Rows and columns are named by id."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed

    # Looking

    def select(self, row: int, column: str) -> None:
        self._feed.selection = row, column

    def draw_graph(self) -> None:
        self._feed.draws_graph = True

    def detail(self, detailed: bool) -> None:
        self._feed.detailed = detailed

    def replay(self, step: int | None) -> None:
        self._feed.replay(step)

    def report(self) -> str | None:
        return self._feed.shown.report()._repr_html_()

    def labels(self, column: str) -> list[str]:
        return self._feed.session.labels(self._name(column))

    # The run

    def pause(self) -> None:
        self._session.pause()

    def resume(self, **limits: str) -> None:
        amounts: dict[str, Any] = {unit: float(n) if unit == "usd" else int(float(n)) for unit, n in limits.items()}
        self._session.resume(Budget(**amounts) if limits else None)

    def stop(self) -> None:
        self._session.stop()

    def steer(self, text: str) -> None:
        self._session.steer(text)

    def ask(self, text: str) -> None:
        self._session.ask(text)

    def undo(self) -> None:
        self._session.undo()

    # Cells

    def set(self, row: int, column: str, text: str) -> None:
        self._session.set(self._row(row), self._name(column), text)

    def reject(self, row: int, column: str, text: str) -> None:
        """`text` is what the user saw. A value that has come since then is not the one to reject."""
        standing, name = self._row(row), self._name(column)
        with self._session.read() as state:
            value = state.coverage.value(standing, column)
            if show(value, state.plan.columns[column]) != text:
                raise BadInput("The value has just changed, so nothing was rejected.")
        self._session.reject(standing, name, value=value)

    def choose(self, finding: int) -> None:
        self._session.choose(finding)

    def repair(self, rows: list[int], columns: list[str]) -> None:
        self._session.repair(self._cells(rows, columns))

    def prioritise(self, rows: list[int], columns: list[str]) -> None:
        self._session.prioritise(self._cells(rows, columns))

    def block(self, host: str) -> None:
        self._session.block(host)

    # Columns

    def add_column(self, table: str, details: dict[str, Any]) -> None:
        name = details.pop("name").strip()
        self._session.add_column(name, details.pop("type") or guess_type(name), table=table, **details)

    def edit_column(self, column: str, details: dict[str, Any]) -> None:
        self._session.edit_column(self._name(column), **{field: text.strip() for field, text in details.items()})

    def drop_column(self, column: str) -> None:
        self._session.drop_column(self._name(column))

    # Rows

    def add_rows(self, text: str) -> None:
        """A line a row, as typed or as a spreadsheet copies it, with or without its headings."""
        plan = self._session.plan
        key = [plan.name(column) for column in plan.main.key]
        delimiter = "|" if len(key) > 1 and "\t" not in text else "\t"
        quote = '"' if "\t" in text else None  # a typed quotation mark is part of a name
        lines = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, quotechar=quote)
        rows = [row for line in lines if any(row := [part.strip() for part in line]) and row != key]
        if wide := next((row for row in rows if any(row[len(key) :])), None):
            raise BadInput(f"Give only {' and '.join(key)} on each line, not {' | '.join(wide)!r}.")
        self._session.add_rows([dict(zip(key, row, strict=False)) for row in rows])

    def drop_rows(self, rows: list[int]) -> None:
        self._session.drop_rows([self._row(row) for row in rows])

    def merge_rows(self, rows: list[int]) -> None:
        self._session.merge_rows(*map(self._row, rows))

    @property
    def _session(self) -> Session:
        if self._feed.shown is not self._feed.session:
            raise BadInput("This is a replay. Go back to the present to change the session.")
        return self._feed.session

    def _row(self, row_id: int) -> Row:
        with self._session.read() as state:
            if (row := state.coverage.row(row_id)) is None:
                raise BadInput("That row is no longer in the table.")
            return row

    def _name(self, column: str) -> str:
        plan = self._feed.session.plan
        if column not in plan.columns:
            raise BadInput("That column is no longer in the table.")
        return plan.name(column)

    def _cells(self, rows: list[int], columns: list[str]) -> list[tuple[Row, str]]:
        """Cells that wait on a foreign key are left out: there is nothing to look up for them yet."""
        with self._session.read() as state:
            pairs = ((row, column) for row in map(self._row, rows) for column in columns)
            return [
                (row, name)
                for row, column in pairs
                if (name := self._name(column)) and state.coverage.holder(row, column)
            ]

"""Rows, their keys and their cells.

A session may hold a million cells. None can be part of a cycle, so the garbage collector is told to skip them.
"""

from typing import Literal

from msgspec import Struct, structs

from searchos_nb.state import events as e
from searchos_nb.state.evidence import Finding, Verdict
from searchos_nb.values import Column, Data, identity, show

Place = tuple[int, str]  # a row's id and a column's


class Cell(Struct, gc=False):
    """What is known of one row's value for one column."""

    findings: tuple[int, ...] = ()
    verdict: Verdict = Verdict()
    pin: e.Pinned | None = None
    ruling: e.Chosen | None = None
    rejected: tuple[Data, ...] = ()
    looks: tuple[e.Looked, ...] = ()  # since it was last opened
    reopened: e.Reopened | None = None
    words: Finding | None = None  # what a page has in place of a value, such as "Free", if none has a value
    doubted: bool = False  # one of its findings waits for the judge

    @property
    def in_conflict(self) -> bool:
        """Whether sources disagree on the value, and nobody has settled it."""
        ruled = self.ruling and self.verdict.winner and self.ruling.finding == self.verdict.winner.id
        return bool(self.verdict.rivals) and not ruled and not self.pin

    @property
    def is_set_by_user(self) -> bool:
        """Whether the user has set the cell, or chosen among its values."""
        return bool(self.pin or (self.ruling and self.ruling.by_user))

    @property
    def wants_second_opinion(self) -> bool:
        """Whether the user asked for a repair, which the pages that gave its value cannot settle."""
        return bool(self.reopened and self.reopened.recheck and self.reopened.priority >= 1)

    @property
    def wants_other_site(self) -> bool:
        """Whether it is being looked up on other sites than gave its value."""
        return bool(self.reopened and self.reopened.independent)

    @property
    def wants_value(self) -> bool:
        """Whether it is still to be looked up."""
        if self.pin or self.doubted or (self.looks and self.looks[-1].final):
            return False
        return not (self.verdict.winner or self.words) or bool(self.reopened and self.reopened.recheck)


BLANK = Cell()


class Row(Struct, gc=False):
    """One entity of a table."""

    id: int
    table: str
    key: e.Key
    origin: Literal["given", "user", "found", "joined"]
    url: str | None = None
    version: int = 0  # findings about an earlier key do not count
    dropped: bool = False
    merged_into: int | None = None
    cells: dict[str, Cell] = {}

    def cell(self, column: str) -> Cell:
        """The row's cell in a column, for reading only: untouched cells are all one object."""
        return self.cells.get(column, BLANK)

    def copy(self) -> "Row":
        """A copy that later changes to the row and its cells leave alone."""
        return structs.replace(self, cells={column: structs.replace(cell) for column, cell in self.cells.items()})


def key_text(part: Data, column: Column) -> str:
    """A part of a key as pages and searches write it: "3001", not "3,001"."""
    return identity(part) if column.numeric else show(part, column)


def key_identity(table: str, key: e.Key) -> tuple[str, ...]:
    """A key in the form by which rows are found, whatever its case and spacing."""
    return table, *("" if part is None else identity(part) for part in key)

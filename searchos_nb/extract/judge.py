"""The seam between the pipeline and whoever judges: a language model, or the embedded judge."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from searchos_nb.errors import CouldNotLook
from searchos_nb.extract.recipes import Recipe, Sighting
from searchos_nb.pages import Document
from searchos_nb.state import Plan, Request, TableSpec
from searchos_nb.values import Column, Condition, Data


@dataclass(frozen=True)
class Correction:
    """What the user said of a value: an example for the rest of its column."""

    row: str
    column: str
    wrong: Data | None
    right: Data | None


@dataclass(frozen=True)
class Goal:
    """One table's part of the question, as it stood when a task began."""

    question: str
    plan: Plan
    table: TableSpec
    corrections: tuple[Correction, ...] = ()

    @property
    def columns(self) -> dict[str, Column]:
        return {column: self.plan.columns[column] for column in self.table.columns}

    @property
    def key(self) -> tuple[str, ...]:
        """The columns that name a row."""
        return tuple(column for column in self.table.key if column not in self.plan.context)


@dataclass(frozen=True)
class Subject:
    """The row that a page is read for."""

    name: str
    key: dict[str, Data]  # by column id
    wanted: tuple[str, ...]  # its empty columns
    context: str = ""  # what tells it from its namesakes
    others: tuple[str, ...] = ()  # some other rows' names: where one begins, this row's passage ends
    hint: str = ""  # where on the page a search agent saw the answer
    companions: tuple[str, ...] = ()  # other rows with gaps that the page names, which one paid reading can serve too


@dataclass
class Extract:
    """What a judge made of one page."""

    page: Document
    recipes: list[Recipe] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)  # read from prose; with no key, they are the subject's
    companions: dict[str, list[Sighting]] = field(default_factory=dict)  # by name
    fault: CouldNotLook | None = None  # why the reading is not whole


@dataclass
class Listing:
    """What a judge made of the pages that might list the rows."""

    extracts: list[Extract] = field(default_factory=list)
    complete: bool = False  # no rows need be sought elsewhere
    follow: list[str] = field(default_factory=list)  # links of these pages
    queries: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)  # conditions that could not be applied, and how to state them


@dataclass
class Amendment:
    """What the user's later words ask of the plan. Columns are referred to by id, or by name if they are new."""

    columns: list[Column] = field(default_factory=list)  # to add
    drop_columns: list[str] = field(default_factory=list)
    conditions: list[Condition] | None = None  # all that now hold; None leaves them as they are
    ranking: tuple[str | None, bool, int | None] | None = None  # order, descending and limit
    rows: list[tuple[Data, ...]] = field(default_factory=list)  # keys that the user named
    drop_rows: list[str] = field(default_factory=list)  # names
    seek: list[str] = field(default_factory=list)  # queries for more rows
    reread: list[str] = field(default_factory=list)  # columns whose values no longer answer
    block: list[str] = field(default_factory=list)
    guidance: str = ""  # to keep in mind from now on
    reply: str = ""


class Judge(Protocol):
    # How often it is worth asking again, with no gain, for a column that a site's pages lack. None: asking is free.
    patience: int | None

    async def draft(self, request: Request) -> tuple[Plan, list[tuple[Data, ...]], list[str]]:
        """The plan, the keys of rows that the question itself names, and caveats.

        The request's columns and key, where it has any, are kept, with their names as ids. Raises
        `ResearchFailed`, saying how to ask, if it cannot tell what is wanted.
        """

    async def list_rows(self, goal: Goal, pages: Sequence[Document], known: Sequence[str], hint: str = "") -> Listing:
        """Find the table's rows, and whatever else stands beside them. `known` names those already found."""

    async def read_row(self, goal: Goal, subject: Subject, page: Document, own: bool) -> Extract:
        """Find a row's values. `own` says that the page seems to be about this row alone."""

    async def amend(self, question: str, plan: Plan, rows: Sequence[str], text: str) -> Amendment:
        """Read a steer or a follow-up. `reply` says what was understood, or how to put it."""

"""What was asked, and the plan that was made of it."""

from typing import Any, Literal

from msgspec import Struct

from searchos_nb.values import Column, Condition

Kind = Literal["table", "set", "list", "item", "survey"]


class Request(Struct, frozen=True, omit_defaults=True):
    """The call that began a session. Supplied rows follow as events."""

    question: str
    columns: tuple[Column, ...] = ()
    untyped: tuple[str, ...] = ()  # columns given by name alone, whose type is a guess
    key: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    rows_given: bool = False
    private: tuple[str, ...] = ()  # columns that hold values of the caller's, which never leave the machine
    options: dict[str, Any] = {}  # the settings that a resumed run needs again; never a key or an endpoint


class TableSpec(Struct, frozen=True):
    """One kind of entity. A later table joins an earlier one on its own key, which both hold."""

    name: str
    columns: tuple[str, ...]
    key: tuple[str, ...]


class Plan(Struct, frozen=True, omit_defaults=True):
    """How the question was read.

    Columns are referred to by id: the name that each was made with, which a rename leaves alone.
    """

    columns: dict[str, Column]  # in the order of the answer
    tables: tuple[TableSpec, ...]  # the main table first
    kind: Kind = "table"
    hidden: tuple[str, ...] = ()  # looked up only to test a condition or to sort
    context: tuple[str, ...] = ()  # key columns that tell namesakes apart and are no part of a name
    conditions: tuple[Condition, ...] = ()  # one that names no column is matched to a source's own table
    order: str | None = None
    descending: bool = False
    limit: int | None = None
    rows_given: bool = False
    scope: str = ""  # what a row is and which rows qualify, in words
    language: str = "en"
    queries: tuple[str, ...] = ()  # for pages that list the rows
    row_query: str = ""  # for one row's page; "{row}" stands for its name
    keywords: dict[str, str] = {}  # for each column, other words that pages may use for it
    guidance: tuple[str, ...] = ()  # what the user has said since

    @property
    def main(self) -> TableSpec:
        return self.tables[0]

    @property
    def shown(self) -> list[str]:
        return [column for column in self.columns if column not in self.hidden]

    def table(self, name: str) -> TableSpec:
        return next(table for table in self.tables if table.name == name)

    def home(self, column: str) -> TableSpec:
        """The table in which a column is looked up."""
        return next(table for table in self.tables if column in table.columns)

    def name(self, column: str) -> str:
        return self.columns[column].name if column in self.columns else column

    def describe(self, condition: Condition) -> str:
        return str(Condition(self.name(condition.column), condition.op, condition.value))

    def __str__(self) -> str:
        lines = [f"Answer: {self.kind}", *([f"Scope: {self.scope}"] if self.scope else [])]
        for table in self.tables:
            columns = (
                f"{self.name(c)} [{self.columns[c].type}{', key' * (c in table.key)}{', hidden' * (c in self.hidden)}]"
                for c in table.columns
            )
            lines.append(f"Table {table.name}: {', '.join(columns)}")
        lines.append("Rows: given" if self.rows_given else "Rows: to be found")
        lines += [f"Condition: {self.describe(condition)}" for condition in self.conditions]
        if self.order:
            lines.append(f"Order: {self.name(self.order)}, {'descending' if self.descending else 'ascending'}")
        if self.limit:
            lines.append(f"Limit: the first {self.limit}")
        return "\n".join([*lines, *(f"Guidance: {text}" for text in self.guidance)])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

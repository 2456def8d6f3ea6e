"""What was asked, and the plan that was made of it."""

from typing import Any, Literal

from msgspec import Struct

from searchos_nb.values import Column, Condition, Data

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
    criteria: tuple[str, ...] = ()  # conditions in words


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
    hidden: tuple[str, ...] = ()  # filled, and left out of the answer
    context: tuple[str, ...] = ()  # key columns that tell namesakes apart and are no part of a name
    for_each: dict[str, tuple[Data, ...]] = {}  # key columns, such as a year, with the values that every entity needs
    conditions: tuple[Condition, ...] = ()  # one that names no column is matched to a source's own table
    order: str | None = None
    descending: bool = False
    limit: int | None = None
    rows_given: bool = False
    selects: bool = False  # the question names its rows, and asks which of them meet its conditions or limit
    scope: str = ""  # what a row is and which rows qualify, in words
    language: str = "en"
    queries: tuple[str, ...] = ()  # for pages that list the rows
    separate_lists: bool = False  # each query is for a list of its own, and the table needs them all
    row_query: str = ""  # for one row's page; "{row}" stands for its name
    other_row_queries: tuple[str, ...] = ()  # where a row's columns come from several sources
    lookup_queries: dict[str, str] = {}  # for one row's page, by the name of a joined table
    own_queries: dict[str, tuple[str, ...]] = {}  # by a row's name, in place of those
    own_keywords: dict[str, str] = {}  # by a row's name, where each row asks for another thing
    criteria: tuple[str, ...] = ()  # hidden yes/no columns, each named by what must be true of a row
    wants_second_source: bool = False  # the question asks that values be confirmed
    groups: str | None = None  # the table that is the answer, where the main table's rows are only its members
    aliases: dict[str, str] = {}  # by a row's name: what pages call it
    sites: tuple[str, ...] = ()  # the hosts of the sources that the question names
    keywords: dict[str, str] = {}  # for each column, other words that pages may use for it
    guidance: tuple[str, ...] = ()  # what the user has said since

    @property
    def main(self) -> TableSpec:
        return self.tables[0]

    @property
    def shown_columns(self) -> list[str]:
        """The columns of `df`."""
        return [column for column in self.columns if column not in self.hidden]

    @property
    def answer_table(self) -> TableSpec:
        """The table that `df` shows."""
        return self.table(self.groups) if self.groups else self.main

    @property
    def formulas(self) -> list[str]:
        """The computed columns."""
        return [name for name, column in self.columns.items() if column.formula]

    def shown_columns_of(self, table: str) -> list[str]:
        """A table's own columns, as the user sees them. Members show all that their groups are worked out from."""
        columns = self.table(table).columns
        return (
            list(columns)
            if self.groups and table == self.main.name
            else [c for c in columns if c in self.shown_columns]
        )

    def table(self, name: str) -> TableSpec:
        main = self.tables[0]
        return main if main.name == name else next(table for table in self.tables if table.name == name)

    def table_of(self, column: str) -> TableSpec:
        """The table in which a column is looked up."""
        return next(table for table in self.tables if column in table.columns)

    def column_name(self, column: str) -> str:
        """A column's present name, from its id."""
        return self.columns[column].name if column in self.columns else column

    def describe(self, condition: Condition) -> str:
        """A condition in words, with its column's present name."""
        return str(Condition(self.column_name(condition.column), condition.op, condition.value))

    def _describe_column(self, column: str, table: TableSpec) -> str:
        marks = (mark for mark, columns in (("key", table.key), ("hidden", self.hidden)) if column in columns)
        spec = self.columns[column]
        return f"{spec.name} [{', '.join([spec.type, *marks])}]" + (f" = {spec.formula}" if spec.formula else "")

    def __str__(self) -> str:
        lines = [f"Answer: {self.kind}", *([f"Scope: {self.scope}"] if self.scope else [])]
        for table in self.tables:
            columns = (self._describe_column(column, table) for column in table.columns)
            lines.append(f"Table {table.name}: {', '.join(columns)}")
        lines.append("Rows: given" if self.rows_given else "Rows: to be found")
        lines += [
            f"For each {self.column_name(c)}: {', '.join(map(str, values))}" for c, values in self.for_each.items()
        ]
        lines += [f"Condition: {self.describe(condition)}" for condition in self.conditions]
        lines += [f"Criterion: {self.column_name(criterion)}" for criterion in self.criteria]
        if self.groups:
            lines.append(f"Shown: a row for each group, from the table {self.groups}")
        if self.order:
            lines.append(f"Order: {self.column_name(self.order)}, {'descending' if self.descending else 'ascending'}")
        if self.limit:
            lines.append(f"Limit: the first {self.limit}")
        return "\n".join([*lines, *(f"Guidance: {text}" for text in self.guidance)])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

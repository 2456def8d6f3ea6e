"""Reading what callers pass: columns, keys and rows for a request, and labels and names for an edit.

Whatever cannot be used is refused with a message that says how to give it.
"""

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

import pandas as pd
from msgspec import structs

from searchos_nb.errors import BadInput
from searchos_nb.extract.plans import plain_plan
from searchos_nb.session.frames import Frames
from searchos_nb.settings import Budget
from searchos_nb.state import Place, Plan, Request, Row, State, formulas
from searchos_nb.state import events as e
from searchos_nb.state.column_commands import MAX_COLUMNS
from searchos_nb.state.commands import Command
from searchos_nb.state.suggestions import AcceptFindings, AcceptLabels
from searchos_nb.text.patterns import ASIDE
from searchos_nb.values import Column, coerce, guess_type
from searchos_nb.web import hide_keys
from searchos_nb.web.urls import parse_host

Columns = Mapping[str, Any] | Sequence[str | Column] | str

MAX_QUESTION_LENGTH = 20_000  # characters

_DETAILS = {field.name: field.default for field in fields(Column)}


def as_names(given: str | Iterable[str] | None) -> tuple[str, ...]:
    """Return one name or several as a tuple, without repeats."""
    if not isinstance(given, Iterable | None):
        raise BadInput(f"Columns are named by text, not by {given!r}.")
    return (given,) if isinstance(given, str) else tuple(dict.fromkeys(() if given is None else given))


def check_budget(budget: object) -> None:
    """Raise `BadInput` unless the value is a `Budget` or None."""
    if not isinstance(budget, Budget | None):
        raise BadInput(f"A budget is a searchos.Budget, such as Budget(usd=5), not {budget!r}.")


def read_columns(columns: Columns | None) -> tuple[list[Column], list[str]]:
    """Read `columns=`. Return the columns, and the names of those whose type is a guess."""
    if isinstance(columns, Mapping):
        specs = [replace(t, name=name) if isinstance(t, Column) else Column(name, t) for name, t in columns.items()]
        untyped = []
    else:
        if isinstance(columns, str) and re.search(r"[,，;、]", ASIDE.sub("", columns)):
            raise BadInput(f"Give several columns as a list, such as ['Lake', 'Depth (m)'], not as {columns!r}.")
        given = [columns] if isinstance(columns, str) else [] if columns is None else list(columns)
        if odd := [column for column in given if not isinstance(column, str | Column)]:
            raise BadInput(f"A column is a name or a searchos.Column, not {odd[0]!r}.")
        specs = [Column(column, guess_type(column)) if isinstance(column, str) else column for column in given]
        untyped = [spec.name for spec, column in zip(specs, given, strict=True) if isinstance(column, str)]
    names = [column.name for column in specs]
    if twice := [name for name in names if names.count(name) > 1]:
        raise BadInput(f"The column {twice[0]!r} is given twice.")
    if len(specs) > MAX_COLUMNS:
        raise BadInput(f"A table may have up to {MAX_COLUMNS} columns, not {len(specs)}.")
    return specs, untyped


def read_column(name: str | Column, type: Any, details: Mapping[str, Any]) -> Column:
    """Make the column that `add_column` was given, guessing its type if none is stated."""
    check_details(details)
    if isinstance(name, Column):
        return name
    return Column(name, type or ("text" if details.get("formula") else guess_type(str(name))), **details)


def check_details(details: Mapping[str, Any]) -> None:
    """Raise `BadInput` for a keyword that is no field of `Column`."""
    if unknown := [name for name in details if name not in _DETAILS]:
        raise BadInput(f"A column has no {unknown[0]!r}. It has {list(_DETAILS)}.")


def details_of(column: Column) -> dict[str, Any]:
    """Return a column's fields that differ from their defaults, besides its name and type."""
    return {k: v for k, v in vars(column).items() if k not in ("name", "type") and v != _DETAILS[k]}


def read_finding(finding: Any) -> int:
    """Return a finding's id, given that id or a line of `evidence`."""
    number = getattr(finding, "finding", finding)
    if isinstance(number, pd.Series) and len(number) == 1:
        number = number.iloc[0]
    if not pd.api.types.is_integer(number):
        raise BadInput("Choose one line of `evidence`, or the number in its `finding` column.")
    return int(number)


def read_pairs(cells: Any) -> list[tuple[Any, str]]:
    """Read one (row, column) pair, or several."""
    is_one = isinstance(cells, tuple) and len(cells) == 2 and isinstance(cells[1], str)
    given = [cells] if is_one else as_rows(cells)
    pairs = [(pair[0], pair[1]) for pair in given if isinstance(pair, tuple | list) and len(pair) == 2]
    if len(pairs) < len(given):
        raise BadInput("Cells are given as (row, column) pairs.")
    return pairs


def read_host(host: object) -> str:
    """Return the host that a name or a URL stands for."""
    name = parse_host(host)[0] if isinstance(host, str) else ""
    if not name or " " in name:
        raise BadInput(f"{host!r} is not a host name, such as 'example.org'.")
    return name


def make_request(
    question: str,
    columns: Columns | None,
    key: str | Sequence[str] | None,
    *,
    rows_given: bool,
    context: str | Sequence[str] | None = None,
    criteria: str | Sequence[str] | None = None,
) -> Request:
    """Check the arguments of `research`, and return them as a `Request`."""
    if not isinstance(question, str) or not question.strip():
        raise BadInput("Ask a question, as text.")
    if len(question) > MAX_QUESTION_LENGTH:
        raise BadInput(f"A question may have up to {MAX_QUESTION_LENGTH:,} characters, not {len(question):,}.")
    specs, untyped = read_columns(columns)
    names = [column.name for column in specs]
    if rows_given and not specs:
        raise BadInput("With rows=, give columns= too, the key first: columns=['Lake', 'Depth (m)'].")
    if specs and (unknown := [name for name in (*as_names(key), *as_names(context)) if name not in names]):
        raise BadInput(f"{unknown[0]!r} is not among the columns {names}.")
    request = Request(
        hide_keys(question.strip()), tuple(specs), tuple(untyped), as_names(key), as_names(context), rows_given
    )
    request = structs.replace(request, criteria=_read_criteria(criteria, names))
    plan = plain_plan(request)
    if hidden := [name for name in plan.main.key if name in plan.hidden]:
        raise BadInput(f"{hidden[0]!r} is the key, which tells the rows apart. It cannot be hidden.")
    return _with_formulas_checked(request) if plan.formulas else request


def _read_criteria(criteria: str | Sequence[str] | None, columns: Sequence[str]) -> tuple[str, ...]:
    given = [] if criteria is None else as_rows(criteria)
    if odd := [text for text in given if not (isinstance(text, str) and text.strip()) or text.strip() in columns]:
        raise BadInput(f"A criterion is words that no column is named by, as in 'is not a reservoir', not {odd[0]!r}.")
    if len(given) + len(columns) > MAX_COLUMNS:
        raise BadInput(f"A table may have up to {MAX_COLUMNS} columns and criteria together.")
    return tuple(dict.fromkeys(str(text).strip() for text in given))


def _with_formulas_checked(request: Request) -> Request:
    """Check a request's formulas, and fix the types of their inputs.

    An input that was given by name alone keeps its guessed type if the formula works with that, and else becomes a
    number.
    """
    plan = plain_plan(request)
    used = {name for column in formulas.in_order(plan) for name in formulas.formula_of(plan, column).inputs.values()}
    try:
        plan = formulas.checked(plan)
    except BadInput:
        texts = [c for c in used if c in request.untyped and c not in plan.main.key and plan.columns[c].type == "text"]
        numbers = {name: replace(plan.columns[name], type="number") for name in texts}
        plan = formulas.checked(structs.replace(plan, columns=plan.columns | numbers))
    untyped = tuple(name for name in request.untyped if name not in used)
    return structs.replace(request, columns=tuple(plan.columns.values()), untyped=untyped)


def read_key(plan: Plan, row: object) -> e.Key:
    """Read a row's key from a value, a sequence of values, or a dict by column name."""
    key = [plan.columns[column] for column in plan.main.key]
    names = [column.name for column in key]
    if isinstance(row, Mapping):
        parts = [row.get(name) for name in names]
    else:
        parts = list(row) if isinstance(row, list | tuple) else [row]
        if len(parts) + len(plan.context) == len(key):  # the context was left out
            parts += [None] * len(plan.context)
    blank = [is_blank(part) for part in parts]
    if len(parts) != len(key) or any(b and c not in plan.context for b, c in zip(blank, plan.main.key, strict=True)):
        raise BadInput(f"A row needs a value for each of {names}, which {row!r} does not give.")
    return tuple(None if b else coerce(part, column) for b, part, column in zip(blank, parts, key, strict=True))


def as_rows(rows: Any) -> list[object]:
    """Return one row, several, or a DataFrame's rows as a list."""
    if isinstance(rows, pd.DataFrame):
        return list(rows.to_dict("records"))
    return [rows] if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable) else list(rows)


def is_blank(value: Any) -> bool:
    """Whether a value is missing, or is text with nothing but spaces."""
    return not value.strip() if isinstance(value, str) else bool(pd.api.types.is_scalar(value) and pd.isna(value))


class IdResolver:
    """Turns the row labels and column names that a caller uses into the ids that commands take."""

    def __init__(self, state: State, frames: Frames) -> None:
        self._state, self._frames = state, frames

    @property
    def reserved(self) -> Collection[Hashable]:
        """The names of the caller's own columns that the session does not fill."""
        return self._frames.other_columns(self._state)

    def column(self, name: str) -> str:
        """Return a column's id, given its name or a name that it once had."""
        plan = self._state.plan
        names = {plan.column_name(column): column for column in (*plan.hidden, *plan.shown_columns)}
        column = names.get(name, self._state.former_names.get(name)) if isinstance(name, str) else None
        if column is None or column not in plan.columns:
            raise BadInput(
                f"There is no column {name!r}. The columns are {list(map(plan.column_name, plan.shown_columns))}."
            )
        return column

    def row(self, label: Any) -> int:
        """Return a row's id, given a label of `df.index`, a dict of key values, or a `Row` of any table."""
        coverage = self._state.coverage
        if not isinstance(label, Row | Mapping):
            return self._frames.row_at(self._state, label).id
        if (row := coverage.row(label.id) if isinstance(label, Row) else self._row_with_key(label)) is None:
            raise BadInput(f"There is no row {coverage.row_name(label) if isinstance(label, Row) else label!r}.")
        return row.id

    def cell(self, label: Any, name: str) -> Place:
        column = self.column(name)
        return self.row(label), column

    def cells(self, pairs: Sequence[tuple[Any, str]]) -> list[Place]:
        return [self.cell(*pair) for pair in pairs]

    def keys(self, rows: Sequence[object]) -> list[e.Key]:
        """Read the keys of rows that are to be added."""
        if not self._state.plan.columns:
            raise BadInput("The columns are still being planned. Add rows once they show.")
        if (plan := self._state.plan).groups and not all(isinstance(row, Mapping) for row in rows):
            example = dict.fromkeys(map(plan.column_name, plan.main.key), "...")
            raise BadInput(f"Groups follow from their members. Add a member, as in add_rows([{example}]).")
        return [read_key(plan, row) for row in rows]

    def key_list(self, keys: Any) -> list[object]:
        """Return one key or several as a list. A tuple is one key if the table's key has as many parts."""
        is_one = isinstance(keys, tuple) and len(keys) == len(self._state.plan.main.key) > 1
        return [keys] if is_one and isinstance(keys[0], str) else as_rows(keys)

    def call(self, name: str, arguments: Sequence[Any]) -> str:
        """Write an edit's call as the log and the Undo button show it.

        Stored sessions hold these strings, so the wording must not change.
        """
        return f"{name}({', '.join(map(self._written, arguments))})"

    def _written(self, value: Any) -> str:
        if isinstance(value, Row):
            return repr(self._state.coverage.row_name(value))
        if isinstance(value, list | tuple):
            inside = ", ".join(map(self._written, value))
            return f"[{inside}]" if isinstance(value, list) else f"({inside})"
        with suppress(AttributeError, ValueError):
            value = value.item()  # a numpy scalar is the same label as Python's own
        return repr(value)

    def _row_with_key(self, given: Mapping[Any, Any]) -> Row | None:
        plan, coverage = self._state.plan, self._state.coverage
        if not plan.columns:
            return None
        if plan.groups and given.keys() == set(map(plan.column_name, plan.answer_table.key)):
            return coverage.find_row(
                plan.groups, tuple(coerce(given[plan.column_name(c)], plan.columns[c]) for c in plan.answer_table.key)
            )
        key = read_key(plan, given)
        if (row := coverage.find_row(plan.main.name, key)) or not plan.context:
            return row
        # Context may be left out where the name alone is enough.
        fitting = [
            row for row in coverage.shown_rows() if all(a in (None, b) for a, b in zip(key, row.key, strict=True))
        ]
        if len(fitting) > 1:
            raise BadInput(f"{len(fitting)} rows fit {given!r}. Add {', '.join(map(plan.column_name, plan.context))}.")
        return fitting[0] if fitting else None


def read_acceptance(given: Any, label: str | None) -> tuple[tuple[Any, ...], Callable[[IdResolver], Command]]:
    """Read the arguments of `accept`. Return them as the log names them, and a maker of its command."""
    if isinstance(given, str):
        logged = (given,) if label is None else (given, label)
        return logged, lambda ids: AcceptLabels(ids.column(given), label)
    if label is not None:
        raise BadInput("label= goes with a column's name, as in accept('Workforce', label='Staff').")
    numbers = _finding_numbers(given)
    return (numbers,), lambda _: AcceptFindings(numbers)


def _finding_numbers(given: Any) -> list[int]:
    found = getattr(given, "finding", given)
    numbers: list[Any] = [getattr(one, "finding", one) for one in found] if isinstance(found, Iterable) else [found]
    if not all(map(pd.api.types.is_integer, numbers)):
        raise BadInput("Give a column's name, lines of `suggestions`, or numbers from its `finding` column.")
    return list(map(int, numbers))

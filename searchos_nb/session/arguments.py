"""From what callers pass to a request, with a clear refusal for what cannot be used."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from searchos_nb.errors import BadInput
from searchos_nb.settings import Budget
from searchos_nb.state import Plan, Request
from searchos_nb.state import events as e
from searchos_nb.values import Column, coerce, guess_type

Columns = Mapping[str, Any] | Sequence[str | Column] | str

LONGEST_QUESTION = 20_000  # characters
MOST_COLUMNS = 100


def as_names(given: str | Iterable[str] | None) -> tuple[str, ...]:
    if not isinstance(given, Iterable | None):
        raise BadInput(f"Columns are named by text, not by {given!r}.")
    return (given,) if isinstance(given, str) else tuple(dict.fromkeys(() if given is None else given))


def check_budget(budget: object) -> None:
    if not isinstance(budget, Budget | None):
        raise BadInput(f"A budget is a searchos.Budget, such as Budget(usd=5), not {budget!r}.")


def read_columns(columns: Columns | None) -> tuple[list[Column], list[str]]:
    """The columns, and the names of those whose type is a guess."""
    if isinstance(columns, Mapping):
        specs = [replace(t, name=name) if isinstance(t, Column) else Column(name, t) for name, t in columns.items()]
        untyped = []
    else:
        if isinstance(columns, str) and re.search(r"[,，;、]", re.sub(r"[(（].*?[)）]", "", columns)):
            raise BadInput(f"Give several columns as a list, such as ['Lake', 'Depth (m)'], not as {columns!r}.")
        given = [columns] if isinstance(columns, str) else [] if columns is None else list(columns)
        if odd := [column for column in given if not isinstance(column, str | Column)]:
            raise BadInput(f"A column is a name or a searchos.Column, not {odd[0]!r}.")
        specs = [Column(column, guess_type(column)) if isinstance(column, str) else column for column in given]
        untyped = [spec.name for spec, column in zip(specs, given, strict=True) if isinstance(column, str)]
    names = [column.name for column in specs]
    if twice := [name for name in names if names.count(name) > 1]:
        raise BadInput(f"The column {twice[0]!r} is given twice.")
    if len(specs) > MOST_COLUMNS:
        raise BadInput(f"A table may have up to {MOST_COLUMNS} columns, not {len(specs)}.")
    return specs, untyped


def make_request(
    question: str,
    columns: Columns | None,
    key: str | Sequence[str] | None,
    *,
    rows_given: bool,
    context: str | Sequence[str] | None = None,
) -> Request:
    if not isinstance(question, str) or not question.strip():
        raise BadInput("Ask a question, as text.")
    if len(question) > LONGEST_QUESTION:
        raise BadInput(f"A question may have up to {LONGEST_QUESTION:,} characters, not {len(question):,}.")
    specs, untyped = read_columns(columns)
    names = [column.name for column in specs]
    if rows_given and not specs:
        raise BadInput("With rows=, give columns= too, the key first: columns=['Lake', 'Depth (m)'].")
    if specs and (unknown := [name for name in (*as_names(key), *as_names(context)) if name not in names]):
        raise BadInput(f"{unknown[0]!r} is not among the columns {names}.")
    return Request(question.strip(), tuple(specs), tuple(untyped), as_names(key), as_names(context), rows_given)


def read_key(plan: Plan, row: object) -> e.Key:
    """A key as a value, a sequence of values, or a dict by column name."""
    key = [plan.columns[column] for column in plan.main.key]
    names = [column.name for column in key]
    if isinstance(row, Mapping):
        parts = [row.get(name) for name in names]
    else:
        parts = list(row) if isinstance(row, list | tuple) else [row]
        parts += [None] * len(plan.context) * (len(parts) + len(plan.context) == len(key))
    blank = [is_blank(part) for part in parts]
    if len(parts) != len(key) or any(b and c not in plan.context for b, c in zip(blank, plan.main.key, strict=True)):
        raise BadInput(f"A row needs a value for each of {names}, which {row!r} does not give.")
    return tuple(None if b else coerce(part, column) for b, part, column in zip(blank, parts, key, strict=True))


def as_rows(rows: Any) -> list[object]:
    if isinstance(rows, pd.DataFrame):
        return list(rows.to_dict("records"))
    return [rows] if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable) else list(rows)


def is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else bool(pd.api.types.is_scalar(value) and pd.isna(value))

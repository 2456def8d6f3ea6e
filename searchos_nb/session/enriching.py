"""Filling the gaps of a DataFrame that the caller already has."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd
from msgspec import structs

from searchos_nb.errors import BadInput
from searchos_nb.extract.plans import plain_plan
from searchos_nb.session.arguments import Columns, as_names, check_budget, is_blank, make_request, read_columns
from searchos_nb.session.overlay import Overlay
from searchos_nb.session.session import Session
from searchos_nb.session.start import begin
from searchos_nb.settings import Settings
from searchos_nb.state import Plan, Request
from searchos_nb.state import events as e
from searchos_nb.state.coverage import key_identity
from searchos_nb.values import Column, ColumnType, Data, coerce

if TYPE_CHECKING:
    from distributed import Client

_TYPES: dict[str, ColumnType] = {"i": "integer", "u": "integer", "f": "number", "b": "bool", "M": "date"}


def enrich(
    df: pd.DataFrame,
    columns: Columns,
    key: str | Sequence[str] | None = None,
    *,
    context: str | Sequence[str] | None = None,
    question: str | None = None,
    trial: int | None = None,
    cluster: "Client | None" = None,
    start: bool = True,
    fresh: bool = False,
    **options: Any,
) -> Session:
    """Fill columns of a table in the background. The session's `df` is the result; the table itself is not changed.

    columns: what to look up, as for `research`. In one that the table has, only the gaps are.
    key: the columns, or index levels, that name what a row is about.
    context: columns that tell namesakes apart. Only these and the key leave the machine.
    question: what the rows are and what is wanted, where the names of the columns do not say.
    trial: look up only this many rows. `projection` then prices the rest, and `resume()` looks them up.
    cluster: a Dask client, whose workers share the rows.
    options: as for `research`.
    """
    if not isinstance(df, pd.DataFrame):
        raise BadInput(f"enrich() takes a pandas DataFrame, not a {type(df).__name__}.")
    if isinstance(df.columns, pd.MultiIndex):
        raise BadInput("The table's columns have several levels. Flatten them to one first.")
    if trial is not None and not (pd.api.types.is_integer(trial) and trial > 0):
        raise BadInput(f"trial= is a number of rows, such as 5, not {trial!r}.")
    check_budget(options.get("budget"))
    settings = Settings.read(**options)
    request = _request(df, columns, key, context, question)
    plan = plain_plan(request)
    rows, added = _rows(df, plan)
    pins, gaps = _own_values(df, plan, rows)
    crew = None
    if cluster is not None:
        from searchos_nb.session.cluster import Cluster

        crew = Cluster(cluster)
    events: list[e.Event] = [e.Planned(plan), *added, *pins]
    frames, held = Overlay(df.copy(), rows), gaps[trial:] if trial else ()
    return begin(request, events, settings, start=start, fresh=fresh, frames=frames, held=held, crew=crew)


@pd.api.extensions.register_dataframe_accessor("searchos")
class Accessor:
    def __init__(self, df: pd.DataFrame) -> None:
        self._df = df

    def enrich(self, columns: Columns, key: str | Sequence[str] | None = None, **options: Any) -> Session:
        """Fill columns of this table: see `searchos.enrich`."""
        return enrich(self._df, columns, key, **options)


def _request(df: pd.DataFrame, columns: Columns, key: Any, context: Any, question: str | None) -> Request:
    specs, untyped = read_columns(columns)
    typed = {spec.name: spec for spec in specs if spec.name not in untyped}
    key, context = as_names(key) or _only_key(df, specs), as_names(context)
    if both := [name for name in context if name in key or name in (spec.name for spec in specs)]:
        raise BadInput(f"{both[0]!r} is in context=, so it cannot also be the key or a column to fill.")
    # A number that names something is text: "12345", not "12,345".
    naming = [typed.get(n) or Column(n, "date" if _own(df, n).dtype.kind == "M" else "text") for n in (*key, *context)]
    wanted = [spec for spec in specs if spec.name not in key]
    if not wanted:
        raise BadInput("Name at least one column to fill, besides the key.")
    filled = {s.name: own for s in wanted if s.name in df.columns and len(own := _values(_own(df, s.name)))}
    wanted = [_typed_as(s, filled[s.name]) if s.name in filled and s.name in untyped else s for s in wanted]
    asked = f"For each {' and '.join(key)}, find: {', '.join(spec.name for spec in wanted)}."
    request = make_request(
        asked if question is None else question, [*naming, *wanted], key, rows_given=True, context=context
    )
    guessed = tuple(name for name in untyped if name not in (*key, *filled))
    return structs.replace(request, untyped=guessed, private=tuple(filled))


def _only_key(df: pd.DataFrame, specs: list[Column]) -> tuple[str, ...]:
    """A guess among several could send a private column away."""
    others = [name for name in df.columns if name not in (spec.name for spec in specs)] or list(df.columns)
    if len(others) != 1:
        raise BadInput(f"Say which column names the rows, as key=. The columns are {list(df.columns)}.")
    return (others[0],)


def _own(df: pd.DataFrame, name: str) -> "pd.Series[Any]":
    if (count := list(df.columns).count(name)) > 1:
        raise BadInput(f"The table has {count} columns named {name!r}. Rename all but one.")
    if not count and name not in df.index.names:
        raise BadInput(f"The table has no column {name!r}. Its columns are {list(df.columns)}.")
    return df[name] if count else pd.Series(df.index.get_level_values(name))


def _values(own: "pd.Series[Any]") -> "pd.Series[Any]":
    return own[[not is_blank(value) for value in own]]


def _typed_as(guess: Column, own: "pd.Series[Any]") -> Column:
    """A column given by name alone takes the type of the values that it holds."""
    if kind := _TYPES.get(own.infer_objects().dtype.kind):
        # pandas holds whole numbers as floats once one is missing.
        return guess if guess.type == "integer" and kind == "number" else replace(guess, type=kind)
    return replace(guess, type="list") if isinstance(own.iloc[0], list) else guess


def _rows(df: pd.DataFrame, plan: Plan) -> tuple[list[int | None], list[e.RowAdded]]:
    """For each position, the id of its row: the first position with that key, or None where the key is blank."""
    table, columns = plan.main.name, [plan.columns[name] for name in plan.main.key]
    added: dict[tuple[str, ...], e.RowAdded] = {}
    rows: list[int | None] = []
    for place, parts in enumerate(zip(*(_own(df, column.name) for column in columns), strict=True)):
        key = tuple(None if is_blank(v) else coerce(v, column) for v, column in zip(parts, columns, strict=True))
        if None in key[: len(key) - len(plan.context)]:
            rows.append(None)
        else:
            rows.append(added.setdefault(key_identity(table, key), e.RowAdded(place, table, key, "given")).id)
    if not added:
        raise BadInput(f"No row of the table has a value for {', '.join(plan.main.key)}.")
    return rows, list(added.values())


def _own_values(df: pd.DataFrame, plan: Plan, rows: list[int | None]) -> tuple[list[e.Pinned], list[int]]:
    """Pins for the cells that need no search, and the rows that have a gap. A gap in any duplicate counts."""
    pins: list[e.Pinned] = []
    gaps: set[int | None] = set()
    for name in (name for name in plan.columns if name not in plan.main.key):
        values = list(zip(rows, df[name] if name in df.columns else [None] * len(rows), strict=True))
        open_rows = {row for row, value in values if is_blank(value)}
        gaps |= open_rows
        given = {row: value for row, value in reversed(values) if row is not None and row not in open_rows}
        pins += [e.Pinned(row, name, _fitted(given[row], plan.columns[name]), given=True) for row in sorted(given)]
    return pins, sorted(row for row in gaps if row is not None)


def _fitted(value: Any, column: Column) -> Data | None:
    """One that does not fit the type is still the caller's: it stays in `df`, and its cell is not searched."""
    with suppress(BadInput):
        return coerce(value, column)
    return None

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
from searchos_nb.session.overlay import Overlay, RowsFile
from searchos_nb.session.session import Session
from searchos_nb.session.start import start_or_attach
from searchos_nb.settings import LOCAL, Settings
from searchos_nb.state import Plan, Request
from searchos_nb.state import events as e
from searchos_nb.state.rows import key_identity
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
    _file: RowsFile | None = None,
    **options: Any,
) -> Session:
    """Start to fill columns of your own table in the background, and return its `Session` at once.

    The result is the session's `df`. Your table is not changed. `df.searchos.enrich(columns, key)` does the same.

    Args:
        df: Your table.
        columns: What to look up, as for `research`. If the table has the column already, only its gaps are filled.
        key: The columns or index levels that name each row. Leave it out if only one column could be meant.
        context: Columns that tell apart things with the same name, such as a country. They may have gaps.
        question: What the rows are and what you want, if the column names do not make that clear.
        trial: Look up only this many rows. `projection` then prices the rest, and `resume()` looks them up.
        cluster: A Dask client. Its workers share the rows.
        start: False only drafts the plan.
        fresh: True starts a new session, and uses nothing from the cache or from earlier sessions.
        **options: Any setting, such as `model`, `sources` or `budget`.

    Example:
        mine = pd.DataFrame({"Lake": ["Lake Thun", "Lake Zug"]})
        searchos.enrich(mine, {"Outflow": "text"}, key="Lake", sources=[searchos.sample()]).wait().df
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
    executor = None
    if cluster is not None:
        from searchos_nb.session.cluster import Cluster

        executor = Cluster(cluster, has_model=settings.model != LOCAL)
    events: list[e.Event] = [e.Planned(plan), *added, *pins]
    frames = Overlay(df.copy(), rows, _file)
    held = gaps[trial:] if trial else ()
    return start_or_attach(
        request, events, settings, start=start, fresh=fresh, frames=frames, held=held, executor=executor
    )


@pd.api.extensions.register_dataframe_accessor("searchos")
class DataFrameAccessor:
    """`df.searchos`, which puts `enrich` on every DataFrame."""

    def __init__(self, df: pd.DataFrame) -> None:
        self._df = df

    def enrich(self, columns: Columns, key: str | Sequence[str] | None = None, **options: Any) -> Session:
        """Fill columns of this table, and return the `Session`. The arguments are those of `searchos.enrich`.

        Example:
            df.searchos.enrich({"Maximum depth (m)": "number"}, key="Lake").wait().df
        """
        return enrich(self._df, columns, key, **options)


def _request(df: pd.DataFrame, columns: Columns, key: Any, context: Any, question: str | None) -> Request:
    """Make the request for `enrich`, with the key and context columns first."""
    specs, untyped = read_columns(columns)
    typed = {spec.name: spec for spec in specs if spec.name not in untyped}
    key = as_names(key) or _only_key(df, specs)
    context = as_names(context)
    if both := [name for name in context if name in key or name in (spec.name for spec in specs)]:
        raise BadInput(f"{both[0]!r} is in context=, so it cannot also be the key or a column to fill.")
    # A number that names something is text: "12345", not "12,345".
    naming = [
        typed.get(n) or Column(n, "date" if _own_column(df, n).dtype.kind == "M" else "text") for n in (*key, *context)
    ]
    wanted = [spec for spec in specs if spec.name not in key]
    if not wanted:
        raise BadInput("Name at least one column to fill, besides the key.")
    filled = {
        s.name: own for s in wanted if s.name in df.columns and len(own := _filled_values(_own_column(df, s.name)))
    }
    wanted = [_with_type_of_values(s, filled[s.name]) if s.name in filled and s.name in untyped else s for s in wanted]
    asked = f"For each {' and '.join(key)}, find: {', '.join(spec.name for spec in wanted)}."
    guessed = [spec.name if spec.name in untyped and spec.name not in filled else spec for spec in wanted]
    request = make_request(
        asked if question is None else question, [*naming, *guessed], key, rows_given=True, context=context
    )
    return structs.replace(request, private=tuple(filled))


def _only_key(df: pd.DataFrame, specs: list[Column]) -> tuple[str, ...]:
    """Return the one column that could be the key.

    With several, the user must choose: keys go to search services, and a wrong guess could send a private column.
    """
    others = [name for name in df.columns if name not in (spec.name for spec in specs)] or list(df.columns)
    if len(others) != 1:
        raise BadInput(f"Say which column names the rows, as key=. The columns are {list(df.columns)}.")
    return (others[0],)


def _own_column(df: pd.DataFrame, name: str) -> "pd.Series[Any]":
    """The caller's column or index level of that name."""
    if (count := list(df.columns).count(name)) > 1:
        raise BadInput(f"The table has {count} columns named {name!r}. Rename all but one.")
    if not count and name not in df.index.names:
        raise BadInput(f"The table has no column {name!r}. Its columns are {list(df.columns)}.")
    return df[name] if count else pd.Series(df.index.get_level_values(name))


def _filled_values(own: "pd.Series[Any]") -> "pd.Series[Any]":
    return own[[not is_blank(value) for value in own]]


def _with_type_of_values(guess: Column, own: "pd.Series[Any]") -> Column:
    """Give a column that came by name alone the type of the values that it holds."""
    if kind := _TYPES.get(own.infer_objects().dtype.kind):
        # pandas holds whole numbers as floats once one is missing.
        return guess if guess.type == "integer" and kind == "number" else replace(guess, type=kind)
    return replace(guess, type="list") if isinstance(own.iloc[0], list) else guess


def _rows(df: pd.DataFrame, plan: Plan) -> tuple[list[int | None], list[e.RowAdded]]:
    """Return a row id for each line of the table, and the events that add those rows.

    The id is the position of the first line with that key, or None where the key is blank.
    """
    table = plan.main.name
    columns = [plan.columns[name] for name in plan.main.key]
    added: dict[tuple[str, ...], e.RowAdded] = {}
    rows: list[int | None] = []
    for place, parts in enumerate(zip(*(_own_column(df, column.name) for column in columns), strict=True)):
        key = tuple(None if is_blank(v) else coerce(v, column) for v, column in zip(parts, columns, strict=True))
        if None in key[: len(key) - len(plan.context)]:
            rows.append(None)
        else:
            rows.append(added.setdefault(key_identity(table, key), e.RowAdded(place, table, key, "given")).id)
    if not added:
        raise BadInput(f"No row of the table has a value for {', '.join(plan.main.key)}.")
    return rows, list(added.values())


def _own_values(df: pd.DataFrame, plan: Plan, rows: list[int | None]) -> tuple[list[e.Pinned], list[int]]:
    """Return pins for the cells that need no search, and the rows that have a gap in any of their lines."""
    pins: list[e.Pinned] = []
    gaps: set[int | None] = set()
    for name in (name for name in plan.columns if name not in plan.main.key):
        values = list(zip(rows, df[name] if name in df.columns else [None] * len(rows), strict=True))
        open_rows = {row for row, value in values if is_blank(value)}
        gaps |= open_rows
        given = {row: value for row, value in reversed(values) if row is not None and row not in open_rows}
        pins += [
            e.Pinned(row, name, _coerced_or_none(given[row], plan.columns[name]), given=True) for row in sorted(given)
        ]
    return pins, sorted(row for row in gaps if row is not None)


def _coerced_or_none(value: Any, column: Column) -> Data | None:
    """The caller's value in the column's type. One that does not fit stays in `df`, and is not searched."""
    with suppress(BadInput):
        return coerce(value, column)
    return None

"""From a model's reading of the user's words to a plan, or to a change of plan."""

from contextlib import suppress
from dataclasses import replace

from msgspec import structs

from searchos_nb.errors import BadInput
from searchos_nb.extract.anchor import locate
from searchos_nb.extract.judge import Amendment
from searchos_nb.extract.model.replies import Bound, Change, Draft, Lookup, NewColumn, Ranking
from searchos_nb.extract.plans import MAIN, plain_plan, survey_plan
from searchos_nb.state import Plan, Request, TableSpec
from searchos_nb.values import Column, Condition, Data, coerce

MOST_COLUMNS = 60
MOST_QUERIES = 6


def to_column(new: NewColumn) -> Column:
    """A model that must fill every field gives text columns a unit and bounds too. Those are left out."""
    column = Column(new.name.strip(), new.type, format=new.format or None, description=new.description)
    if not column.numeric:
        return column
    bounded = new.minimum is None or new.maximum is None or new.minimum < new.maximum
    bounds = (new.minimum, new.maximum) if bounded else (None, None)
    return replace(column, unit=new.unit or None, minimum=bounds[0], maximum=bounds[1])


def to_plan(draft: Draft, request: Request) -> tuple[Plan, list[tuple[Data, ...]]]:
    """Raises ValueError if the draft does not hold together."""
    if draft.kind == "survey" and not request.columns:
        return structs.replace(survey_plan(request), queries=tuple(draft.queries[:MOST_QUERIES])), []
    drafted = {column.name: column for column in map(to_column, draft.columns[:MOST_COLUMNS])}
    base = plain_plan(request)
    hidden = tuple(new.name.strip() for new in draft.columns if new.hidden and new.name.strip() not in base.columns)
    if request.columns:  # the user's columns stand; only a guessed type gives way
        guessed = [name for name in request.untyped if name in drafted]
        retyped = [name for name in guessed if not (request.rows_given and name in base.main.key)]
        columns = base.columns | {name: replace(base.columns[name], type=drafted[name].type) for name in retyped}
        columns |= {name: drafted[name] for name in hidden if name in drafted and not request.rows_given}
    else:
        columns = drafted
    if not columns.keys() - set(hidden):
        raise ValueError("The answer needs at least one column that is not hidden.")
    drafted_key = tuple(draft.key) if draft.key and set(draft.key) <= columns.keys() else tuple(columns)[:1]
    key = base.main.key if request.key or request.rows_given else drafted_key
    rows = [] if request.rows_given else named_rows(draft.rows, [columns[name] for name in key], request.question)
    private = set(request.private)  # a joined row is searched for by name
    order, descending, limit = _ranking(draft.ranking, columns)
    plan = structs.replace(
        base,
        columns=columns,
        tables=_normalise(list(columns), key, [lookup for lookup in draft.lookups if not private & set(lookup.key)]),
        kind="table" if draft.kind == "survey" else draft.kind,
        hidden=tuple(name for name in hidden if name in columns),
        keywords={new.name.strip(): new.keywords for new in draft.columns if new.keywords},
        rows_given=request.rows_given or bool(rows),
        scope=draft.scope,
        queries=tuple(draft.queries[:MOST_QUERIES]),
        row_query=draft.row_query if "{row}" in draft.row_query else "",
    )
    if request.rows_given:  # the caller's rows keep the caller's order
        return plan, []
    conditions = tuple(_conditions(draft.conditions, {name: name for name in columns}))
    return structs.replace(plan, conditions=conditions, order=order, descending=descending, limit=limit), rows


def named_rows(rows: list[list[str]], key: list[Column], text: str) -> list[tuple[Data, ...]]:
    """Rows count as given only if the user's own words name them all: a model's memory is no source."""
    with suppress(BadInput):
        if all(len(row) == len(key) and all(locate(text, part) for part in row) for row in rows):
            return [tuple(coerce(part, column) for part, column in zip(row, key, strict=True)) for row in rows]
    return []


def _normalise(columns: list[str], key: tuple[str, ...], lookups: list[Lookup]) -> tuple[TableSpec, ...]:
    """A lookup that cannot be joined is left out, and its columns stay in the main table."""
    tables: list[TableSpec] = []
    main = list(columns)
    for lookup in lookups:
        moved = [name for name in dict.fromkeys(lookup.columns) if name in main and name not in (*key, *lookup.key)]
        joins = lookup.key and set(lookup.key) <= set(columns) and set(lookup.key) != set(key)
        name = " ".join(lookup.key)
        if moved and joins and not any(set(moved) & set(table.key) or table.name == name for table in tables):
            tables.append(TableSpec(name, (*lookup.key, *moved), tuple(lookup.key)))
            main = [column for column in main if column not in moved]
    return TableSpec(MAIN, tuple(main), key), *tables


def _conditions(bounds: list[Bound], ids: dict[str, str]) -> list[Condition]:
    if unknown := [bound.column for bound in bounds if bound.column not in ids]:
        raise ValueError(f"The condition on {unknown[0]!r} needs that column; add it, hidden if it was not asked for.")
    return [Condition(ids[bound.column], bound.op, bound.value) for bound in bounds]


def _ranking(ranking: Ranking | None, columns: dict[str, Column]) -> tuple[str | None, bool, int | None]:
    if ranking is None:
        return None, False, None
    order = next((name for name, column in columns.items() if column.name == ranking.column), None)
    if ranking.column and order is None:
        raise ValueError(f"The ranking by {ranking.column!r} needs that column; add it, hidden if not asked for.")
    return order, ranking.descending, ranking.limit if ranking.limit and ranking.limit > 0 else None


def to_amendment(change: Change, plan: Plan, text: str) -> Amendment:
    ids = {column.name: name for name, column in plan.columns.items()}
    added = [to_column(new) for new in change.add_columns[:MOST_COLUMNS]]
    columns = {column.name: column for column in added} | plan.columns
    ids = {column.name: column.name for column in added} | ids
    return Amendment(
        columns=added,
        drop_columns=[ids[name] for name in change.drop_columns if name in ids],
        conditions=None if change.conditions is None else _conditions(change.conditions, ids),
        ranking=_ranking(change.ranking, columns) if change.ranking else None,
        rows=named_rows(change.add_rows, [plan.columns[name] for name in plan.main.key], text),
        drop_rows=change.drop_rows,
        seek=change.queries[:MOST_QUERIES],
        reread=[ids[name] for name in change.reread_columns if name in ids],
        block=change.block,
        guidance=change.guidance,
        reply=change.reply,
    )

"""Planning with a model: the question becomes a plan, and a steer becomes a change of plan."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product
from math import prod

from msgspec import structs

from searchos_nb.agents.prompting import describe_column
from searchos_nb.agents.replies import ReplyModel
from searchos_nb.errors import BadInput, ModelError
from searchos_nb.extract import Amendment, DraftPlan, locate
from searchos_nb.extract.entities import name_key
from searchos_nb.extract.plans import MAIN, plain_plan, survey_plan, with_criteria, with_groups
from searchos_nb.llm import Models
from searchos_nb.llm.prompts import build_prompt, clip, fenced
from searchos_nb.state import Kind, Plan, Request, TableSpec, formulas
from searchos_nb.state.rows import key_text
from searchos_nb.text import terms
from searchos_nb.text.patterns import MONTH, YEAR
from searchos_nb.values import Column, ColumnType, Condition, Data, Op, coerce
from searchos_nb.web.urls import parse_host

MAX_COLUMNS = 60
MAX_QUERIES = 6
MAX_LISTS = 60
MAX_ROWS_PER_ENTITY = 1_000
# A year, alone or with its month, quarter or half: "2020", "FY2020", "2020-05", "Q2 2020", "May 2020", "2020年5月".
_PART_OF_A_YEAR = rf"(?:[QH]?\d\d?|FY|{MONTH})?"
PERIOD = re.compile(rf"{_PART_OF_A_YEAR}\W*(?P<year>\d{{4}})[\W年]*{_PART_OF_A_YEAR}月?", re.IGNORECASE)
ROWS_SHOWN = 30
SAMPLE_OF_ROWS = 10
MIN_WINDOW_FOR_PLAYBOOKS = 15_000  # characters that a model must have


class NewColumn(ReplyModel):
    name: str
    type: ColumnType = "text"
    unit: str = ""
    description: str = ""
    choices: list[str] = []
    keywords: str = ""
    hidden: bool = False
    formula: str = ""
    decimals: int | None = None
    format: str = ""


class Bound(ReplyModel):
    column: str
    op: Op
    value: str = ""


class Criterion(ReplyModel):
    statement: str
    keywords: str = ""


class Ranking(ReplyModel):
    column: str = ""
    descending: bool = False
    limit: int | None = None


# A joined table: columns that depend on other columns, and are looked up once for each of their values.
class Lookup(ReplyModel):
    key: list[str]
    columns: list[str]
    query: str = ""


class Hint(ReplyModel):
    row: str
    means: str = ""
    keywords: str = ""
    queries: list[str] = []


class ForEach(ReplyModel):
    column: str
    values: list[str]


class Draft(ReplyModel):
    kind: Kind = "table"
    scope: str = ""
    columns: list[NewColumn] = []
    key: list[str] = []
    for_each: list[ForEach] = []
    rows: list[list[str]] = []
    conditions: list[Bound] = []
    criteria: list[Criterion] = []
    group_by: list[str] | None = None
    ranking: Ranking | None = None
    lookups: list[Lookup] = []
    queries: list[str] = []
    lists: list[str] = []
    row_queries: list[str] = []
    hints: list[Hint] = []
    sites: list[str] = []
    blank: str = ""
    confirm: bool = False


class Revision(ReplyModel):
    add_columns: list[NewColumn] = []
    drop_columns: list[str] = []
    reread_columns: list[str] = []
    conditions: list[Bound] | None = None
    ranking: Ranking | None = None
    add_rows: list[list[str]] = []
    drop_rows: list[str] = []
    queries: list[str] = []
    block: list[str] = []
    guidance: str = ""
    reply: str = ""


class ModelJudge:
    """The `Judge` that asks a language model to draft and amend plans."""

    def __init__(self, models: Models, playbooks: str, asked_on: Callable[[], str]) -> None:
        self._models, self._playbooks, self._asked_on = models, playbooks, asked_on

    async def draft(self, request: Request, rows: Sequence[str]) -> DraftPlan:
        given = [f"Question, asked on {self._asked_on()}: {request.question}"]
        if request.columns:
            given.append("Fixed columns: " + ", ".join(map(describe_column, request.columns)))
        if request.untyped:
            given.append(f"The types of {list(request.untyped)} are guesses. Give the type of any that is wrong.")
        if request.key:
            given.append(f"The key is {list(request.key)}.")
        if request.criteria:
            given.append(f"The user set these criteria. Copy each, with keywords: {list(request.criteria)}")
        if rows:
            sample = rows if len(rows) <= ROWS_SHOWN else rows[:: len(rows) // SAMPLE_OF_ROWS]
            some = "" if sample is rows else ", among them"
            given.append(f"The user named {len(rows)} rows{some}:\n" + "\n".join(clip(name, 200) for name in sample))
        advice = self._playbooks if self._models.max_prompt_size("orchestrator") > MIN_WINDOW_FOR_PLAYBOOKS else ""

        def check(draft: Draft) -> None:
            to_plan(draft, request, rows)

        prompt = build_prompt(__package__, ("draft",), advice, "\n".join(given))
        try:
            draft = await self._models.ask("orchestrator", prompt, Draft, max_tokens=4000, check=check)
        except ModelError as error:
            if error.fault != "bad_reply" or not (request.columns and request.rows_given):
                raise
            return DraftPlan(plain_plan(request))  # the call says all that the work needs
        return to_plan(draft, request, rows)

    async def amend(self, question: str, plan: Plan, rows: Sequence[str], text: str) -> Amendment:
        def check(change: Revision) -> None:
            to_amendment(change, plan, text)

        names = fenced("; ".join(rows)[: self._models.max_prompt_size("orchestrator") // 4][:6000])
        asked = f"Question, asked on {self._asked_on()}: {question}"
        parts = (asked, str(plan), f"The rows so far:\n{names}", f"The user now says: {text}")
        change = await self._models.ask(
            "orchestrator", build_prompt(__package__, ("amend",), *parts), Revision, check=check
        )
        return to_amendment(change, plan, text)


def to_column(new: NewColumn) -> Column:
    """Make a `Column` of the model's description, without the unit that some models give even a text column."""
    column = Column(new.name.strip(), new.type, format=new.format, description=new.description, formula=new.formula)
    if column.numeric or column.formula:
        return replace(column, unit=new.unit or None, decimals=new.decimals)
    return replace(column, choices=tuple(new.choices)) if new.type in ("category", "list") else column


def to_plan(draft: Draft, request: Request, names: Sequence[str]) -> DraftPlan:
    """Turn the model's draft into a plan. Raises `ValueError`, with advice, if it does not hold together.

    `names` are those of the rows that came with the call.
    """
    if draft.kind == "survey" and not request.columns:
        return DraftPlan(structs.replace(survey_plan(request), queries=tuple(draft.queries[:MAX_QUERIES])))
    if len(draft.lists) > MAX_LISTS:
        raise ValueError(f"Give at most {MAX_LISTS} lists. Give queries for a page that links to them all instead.")
    base = plain_plan(request)
    columns = _columns(draft, request)
    to_hide = (new.name.strip() for new in draft.columns if new.hidden)
    hidden = (*base.hidden, *(name for name in to_hide if name in columns and name not in base.columns))
    if not columns.keys() - set(hidden):
        raise ValueError("The answer needs at least one column that is not hidden.")
    drafted_key = tuple(draft.key) if draft.key and set(draft.key) <= columns.keys() else tuple(columns)[:1]
    has_groups = draft.group_by is not None and not request.rows_given
    key = base.main.key if (request.key or request.rows_given) and not has_groups else drafted_key
    for_each = {} if request.rows_given else _for_each(draft.for_each, key, columns, request.question)
    written_out = [whole for row in draft.rows for whole in _crossed(row, key, draft.for_each)]
    rows = [] if request.rows_given else named_rows(written_out, [columns[name] for name in key], request.question)
    if draft.rows and not (rows or request.rows_given or draft.queries or draft.lists):
        raise ValueError("The question does not name all those rows. Give queries or lists to find them instead.")
    spelled = [[key_text(part, columns[name]) for part, name in zip(row, key, strict=True)] for row in rows]
    hints = _hints(draft.hints, [[name] for name in names] or spelled)
    row_queries = [
        query for query in draft.row_queries[:MAX_QUERIES] if any(f"{{{name}}}" in query for name in ("row", *key))
    ]
    private = set(request.private)  # a joined row is searched for by name
    plan = structs.replace(
        base,
        columns=columns,
        tables=_split_tables(list(columns), key, [lookup for lookup in draft.lookups if not private & set(lookup.key)]),
        kind="table" if draft.kind == "survey" else draft.kind,
        hidden=hidden,
        for_each=for_each,
        keywords={new.name.strip(): new.keywords for new in draft.columns if new.keywords},
        rows_given=request.rows_given or bool(rows),
        scope=draft.scope,
        wants_second_source=draft.confirm,
        queries=tuple(draft.lists or draft.queries[:MAX_QUERIES]),
        separate_lists=bool(draft.lists),
        row_query="".join(row_queries[:1]),
        other_row_queries=tuple(row_queries[1:]),
        lookup_queries={" ".join(each.key): each.query for each in draft.lookups if "{row}" in each.query},
        own_queries={name: tuple(hint.queries[:MAX_QUERIES]) for name, hint in hints.items() if hint.queries},
        own_keywords={name: hint.keywords for name, hint in hints.items() if hint.keywords},
        aliases={name: hint.means for name, hint in hints.items() if hint.means},
        sites=tuple(host for site in draft.sites if (host := parse_host(site)[0])),
    )
    criteria = {each.statement.strip(): each.keywords for each in draft.criteria if each.statement.strip()}
    plan = structs.replace(plan, keywords=plan.keywords | criteria)
    if request.rows_given:  # the caller's rows keep the caller's order, and meet the caller's criteria alone
        return DraftPlan(formulas.checked(plan))
    plan = with_criteria(plan, list(criteria))
    plan = formulas.checked(with_groups(plan, draft.group_by or []) if has_groups else plan)
    order, descending, limit = _ranking(draft.ranking, columns)
    conditions = tuple(_conditions(draft.conditions, {name: name for name in columns}))
    plan = structs.replace(plan, conditions=conditions, order=order, descending=descending, limit=limit)
    return DraftPlan(structs.replace(plan, selects=bool(rows and (conditions or limit or plan.criteria))), rows)


def _hints(hints: list[Hint], keys: list[list[str]]) -> dict[str, Hint]:
    """Return the hints by row name. One that names only some parts of a key holds for all the rows that have them."""
    by_name = {name_key(hint.row): hint for hint in hints}
    found = {}
    for key in keys if hints else ():
        names = (name_key(" ".join(parts)) for count in range(len(key), 0, -1) for parts in combinations(key, count))
        if hint := next(filter(None, map(by_name.get, names)), None):
            found[" ".join(key)] = hint
    return found


def _columns(draft: Draft, request: Request) -> dict[str, Column]:
    """Return the plan's columns. To the user's own, the model may add only a type, a formula or a format."""
    drafts = draft.columns[:MAX_COLUMNS]
    drafted = {column.name: replace(column, blank=draft.blank) for column in map(to_column, drafts)}
    if not request.columns:
        return drafted
    base = plain_plan(request)
    columns = {}
    said = {new.name.strip(): new for new in drafts}
    for name, own in base.columns.items():
        new = said.get(name, NewColumn(name=name))
        is_key = name in base.main.key
        if name in request.untyped and "type" in new.model_fields_set and not (request.rows_given and is_key):
            own = replace(own, type=new.type)
        # What the user has given a label is on some page.
        formula = own.formula or (None if own.label or (is_key and request.rows_given) else new.formula)
        decimals = new.decimals if own.decimals is None else own.decimals
        columns[name] = replace(own, formula=formula, decimals=decimals, blank=own.blank or draft.blank)
        with suppress(BadInput):  # it may be a format for another type than the user's
            columns[name] = replace(columns[name], format=own.format or new.format)
    needs_inputs = any(column.formula for column in drafted.values())
    hidden = [new.name.strip() for new in drafts if new.hidden and (needs_inputs or not request.rows_given)]
    return columns | {name: drafted[name] for name in hidden if name not in columns}


def _for_each(
    drafted: list[ForEach], key: tuple[str, ...], columns: dict[str, Column], question: str
) -> dict[str, tuple[Data, ...]]:
    """Return the typed values of the key columns that the question itself fills. Raises `ValueError`, with advice."""
    if not {each.column for each in drafted} < set(key):
        raise ValueError(f"for_each is for a part of the key {list(key)}, beside the column that names the entity.")
    if prod(len(each.values) for each in drafted) > MAX_ROWS_PER_ENTITY:
        raise ValueError(f"for_each may make at most {MAX_ROWS_PER_ENTITY} rows for an entity.")
    values = [(each.column, value) for each in drafted for value in each.values]
    if unnamed := [value for _, value in values if not (_is_period_number(value) or _is_named(value, question))]:
        raise ValueError(f"The question does not name {unnamed[0]!r}. Leave for_each out, and say which rows in scope.")
    return {
        each.column: tuple(dict.fromkeys(coerce(value, columns[each.column]) for value in each.values))
        for each in drafted
        if each.values
    }


def _crossed(row: list[str], key: tuple[str, ...], for_each: list[ForEach]) -> list[list[str]]:
    """Write out a named row that lacks the `for_each` parts of its key, once for each of their values."""
    values = {each.column: each.values for each in for_each if each.values}
    own = iter(row)
    if len(row) != sum(name not in values for name in key):
        return [row]
    return [list(whole) for whole in product(*(values.get(name) or [next(own)] for name in key))]


def named_rows(rows: list[list[str]], key: list[Column], text: str) -> list[tuple[Data, ...]]:
    """Return the keys of the model's rows if the user's own words name them all, and otherwise none.

    A model's memory is no source.
    """
    with suppress(BadInput):
        if all(len(row) == len(key) and _is_named_row(row, text) for row in rows):
            return [tuple(coerce(part, column) for part, column in zip(row, key, strict=True)) for row in rows]
    return []


def _is_named_row(row: list[str], text: str) -> bool:
    """Whether a text names a row. Beside a name, a part that only counts, such as "Q2", need not be in it."""
    names = [part for part in row if not _is_period_number(part)]
    return all(_is_named(part, text) for part in names or row)


def _is_period_number(part: str) -> bool:
    """Whether a part of a key only numbers a period or a round, as "Q2", "H1" and "7" do."""
    return bool(re.fullmatch(r"[QH]?\d{1,2}", part))


def _is_named(part: str, text: str) -> bool:
    """Whether a text names a part of a key.

    Its words may stand apart, as in "the 1971 and 1975 editions", and a period may lie within a range of years.
    """
    years = [int(year) for year in YEAR.findall(text)]
    period = PERIOD.fullmatch(part)
    if period and years and min(years) <= int(period["year"]) <= max(years):
        return True
    return bool(locate(text, part) or set() < set(terms(part)) <= set(terms(text)))


def _split_tables(columns: list[str], key: tuple[str, ...], lookups: list[Lookup]) -> tuple[TableSpec, ...]:
    """Split the columns into the main table and its lookups. One that cannot be joined stays in the main table."""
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


def to_amendment(change: Revision, plan: Plan, text: str) -> Amendment:
    """Turn the model's reply to a steer into an `Amendment`. Raises `ValueError` for an unknown column."""
    ids = {column.name: name for name, column in plan.columns.items()}
    added = [replace(to_column(new), hidden=new.hidden) for new in change.add_columns[:MAX_COLUMNS]]
    columns = {column.name: column for column in added} | plan.columns
    ids = {column.name: column.name for column in added} | ids
    if any(column.formula for column in added):
        formulas.checked(structs.replace(plan, columns=columns))
    if unknown := [name for name in (*change.drop_columns, *change.reread_columns) if name not in ids]:
        raise ValueError(f"There is no column {unknown[0]!r}. The columns are {list(ids)}.")
    named = [(row, named_rows([row], [plan.columns[name] for name in plan.main.key], text)) for row in change.add_rows]
    return Amendment(
        columns=added,
        drop_columns=[ids[name] for name in change.drop_columns],
        conditions=None if change.conditions is None else _conditions(change.conditions, ids),
        ranking=_ranking(change.ranking, columns) if change.ranking else None,
        rows=[key for _, keys in named for key in keys],
        drop_rows=change.drop_rows,
        seek=change.queries[:MAX_QUERIES],
        reread=[ids[name] for name in change.reread_columns],
        block=change.block,
        guidance=change.guidance,
        reply=change.reply,
        refusals=[
            f"{' '.join(row)!r} was not added, since your words do not name it." for row, keys in named if not keys
        ],
    )

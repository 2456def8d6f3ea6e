"""From a request to a plan, and from a question's phrases to the columns that they mean."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from msgspec import structs

from searchos_nb.errors import BadInput, ResearchFailed
from searchos_nb.extract.embedded.conditions import ROW, WHEN, Wishes, read_wishes
from searchos_nb.extract.embedded.matching import Matcher, likeness
from searchos_nb.extract.embedded.question import Spelled, head_noun, key_of, read_question
from searchos_nb.extract.embedded.wording import ASIDE, bare, content, contradict, proper_names, stems
from searchos_nb.extract.plans import plain_plan, survey_plan
from searchos_nb.state import Plan, Request
from searchos_nb.values import Column, Condition, Data, Unreadable, coerce, guess_type, read, unit_of
from searchos_nb.values.names import holds_years
from searchos_nb.values.units import measure_of

HOW_TO_STATE = "Make it a column and compare that with a figure, as in 'Area above 10 km²', or set SEARCHOS_MODEL."
_WANTS_TABLE = re.compile(r"(?i)\b(?:table|tabulate|spreadsheet|dataframe|csv|for (?:each|every))\b|表格|列表")
_WANTS_NAMES = re.compile(r"(?i)^(?:list|name|rank)\b|\b(?:list|name) (?:all|every)\b|\bnames\b|列出")
_WANTS_ONE = re.compile(
    r"(?i)^(?:how|when|who|where)\b|\b(?:one|single) (?:number|name|word|date)\b|哪个|多少|只需回答"
)
# What a condition leaves when it is cut from a sentence's end: "Which lakes are ?"
_DANGLING = re.compile(r"(?:,? (?:that|which|who|is|are|was|were|ha[sd]|have|with|of|and|but))*,? ?(?=[.?](?!\S)|$)")
_MEANS = 0.55  # the least likeness of a phrase to its column


async def draft(request: Request, matcher: Matcher) -> tuple[Plan, list[tuple[Data, ...]], list[str]]:
    spelled = read_question(request.question, want_rows=not request.rows_given)
    listed = request.rows_given or bool(spelled.rows)
    wishes = Wishes(spelled.topic) if listed else read_wishes(spelled.topic)
    if not request.columns:
        if not (names := _column_names(request.question, spelled, wishes)):
            return survey_plan(request), [], []
        key = tuple(key_of(request.question, names) if not listed else ())
        columns = tuple(Column(name, guess_type(name)) for name in names)
        request = structs.replace(request, columns=columns, untyped=tuple(names), key=key if len(key) > 1 else ())
    plan = plain_plan(request)
    rows = _keys(plan, spelled.rows)
    conditions, order, columns_now = await resolve(wishes, plan.columns, matcher, request.untyped)
    single = len(plan.columns) == 1 and not listed
    one = single and (wishes.limit == 1 or (_WANTS_ONE.search(request.question) and not head_noun(wishes.rest)))
    names_in_it = " ".join(dict.fromkeys(proper_names(wishes.rest)))
    subject = bare(plan.name(plan.main.key[0]))
    plan = structs.replace(
        plan,
        columns=columns_now,
        kind="item" if one else "table" if not single else "list" if order else "set",
        conditions=tuple(conditions),
        order=order,
        descending=wishes.descending,
        limit=wishes.limit,
        rows_given=request.rows_given or bool(rows),
        scope=_DANGLING.sub("", wishes.rest) if wishes.conditions else wishes.rest,
        queries=_queries(wishes.rest, names_in_it, plan),
        row_query=f"{subject if plan.columns[plan.main.key[0]].numeric else ''} {{row}} {names_in_it}".strip(),
        keywords={name: gloss for name in plan.columns if (gloss := _gloss(name, spelled))},
    )
    return plan, rows, [f"The condition '{text}' was not applied. {HOW_TO_STATE}" for text in wishes.unread]


def _column_names(question: str, spelled: Spelled, wishes: Wishes) -> list[str]:
    noun = head_noun(spelled.topic)
    if spelled.columns:
        return spelled.columns if spelled.keyed else list(dict.fromkeys([noun or "Name", *spelled.columns]))
    if _WANTS_TABLE.search(question):
        raise ResearchFailed(
            "Without a model, the table's columns must be spelled out. End the question with a list such as "
            "'Columns: Lake, Area (km²)', pass columns=[...], or set SEARCHOS_MODEL."
        )
    bounded = wishes.limit or any(condition.column != ROW for condition in wishes.conditions)
    return [noun] if noun and not spelled.rows and (bounded or _WANTS_NAMES.search(question)) else []


def _keys(plan: Plan, names: list[str]) -> list[tuple[Data, ...]]:
    with suppress(BadInput):  # then the list was of something else
        return [(coerce(name, plan.columns[plan.main.key[0]]),) for name in names if len(plan.main.key) == 1]
    return []


def _gloss(name: str, spelled: Spelled) -> str:
    """What the question adds in brackets to a column that was also given as an argument."""
    asides = (ASIDE.search(longer) for longer in spelled.columns if longer != name and bare(longer) == name)
    return next((re.split("[;,]", aside[0].strip(" ()（）"))[0] for aside in asides if aside), "")


def _queries(topic: str, names: str, plan: Plan) -> tuple[str, ...]:
    """Whole questions search badly, so there is also a short query, and one with the words of a table's header."""
    plain = " ".join(re.sub(r"[?:;()？：]|[.,](?!\S)", " ", topic).split()[:30])
    headers = " ".join(bare(column.name) for column in list(plan.columns.values())[:6])
    short = f"{names} {head_noun(topic) or bare(plan.name(plan.main.key[0]))}"
    return tuple(dict.fromkeys(query.strip() for query in (plain, short, f"{names} {headers}") if content(query)))


async def resolve(
    wishes: Wishes, columns: Mapping[str, Column], matcher: Matcher, untyped: tuple[str, ...] = ()
) -> tuple[list[Condition], str | None, dict[str, Column]]:
    """Conditions and order with column ids for the phrases that mean one, and the columns as these show them to be."""
    typed = dict(columns)

    async def column_for(phrase: str, bound: str = "", *, numeric: bool = True) -> str:
        dated = phrase.startswith(WHEN)
        kind = {name: _as_bounded(c, dated) if name in untyped and numeric else c for name, c in typed.items()}
        able = {name: c for name, c in kind.items() if not numeric or _can_hold(c, bound, dated)}
        telling = dated or measure_of(Column("bound", unit=re.sub(r"[-\d.,]+", "", bound))).unit
        sure = [name for name in able if able[name] == typed[name]]
        if telling and len(sure) == 1:  # the one date, or the one column in such a unit
            return sure[0]
        scores = {name: likeness(phrase, column.name, {}) for name, column in able.items()}
        if able and max(scores.values()) < 0.9:
            vectors = await matcher.vectors([bare(phrase), *(column.name for column in able.values())])
            scores = {name: likeness(phrase, column.name, vectors) for name, column in able.items()}
        # "Populous countries" is not about the column Country.
        scores = {n: s for n, s in scores.items() if not contradict(phrase, able[n].name) and (n != first or s > 0.9)}
        scores = {name: points + (stems(bare(able[name].name)) <= stems(phrase)) for name, points in scores.items()}
        best = max(scores, key=lambda name: scores[name], default="")
        if not best or scores[best] < _MEANS:
            return phrase
        typed[best] = able[best]
        return best

    first = next((name for name, column in columns.items() if column.type == "text"), "")
    conditions = [
        c if c.column == ROW else replace(c, column=await column_for(c.column, c.value)) for c in wishes.conditions
    ]
    order = wishes.order and await column_for(wishes.order, numeric=bool(wishes.limit))
    return conditions, order, typed


def _as_bounded(column: Column, dated: bool) -> Column:
    """A column whose type was a guess holds numbers or years, if it is compared with one."""
    return replace(column, type="date" if dated else "number") if column.type == "text" else column


def _can_hold(column: Column, bound: str, dated: bool) -> bool:
    if dated or column.type == "date" or holds_years(column):
        return dated and (column.type == "date" or holds_years(column))
    try:
        return column.numeric and (
            not bound or bool(read(bound, replace(column, type="number"), label=unit_of(column) or ""))
        )
    except Unreadable:
        return False

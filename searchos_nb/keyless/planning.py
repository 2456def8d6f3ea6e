"""From the user's words to a plan: a question gives one, and a simple steer or follow-up amends it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from msgspec import structs

from searchos_nb.errors import BadInput, ResearchFailed
from searchos_nb.extract.entities import name_key
from searchos_nb.extract.judge import Amendment, DraftPlan
from searchos_nb.extract.plans import plain_plan, survey_plan
from searchos_nb.keyless import question as wording
from searchos_nb.keyless.labels import likeness
from searchos_nb.keyless.lexicon import content_words, is_rank, name_different_facts, proper_names, stems
from searchos_nb.keyless.question import HOW_TO_STATE, ROW, WHEN, ParsedQuestion, head_noun, split_list
from searchos_nb.state import Kind, Plan, Request
from searchos_nb.text.patterns import without_aside
from searchos_nb.values import Column, Data, Unreadable, coerce, guess_type, read, unit_of
from searchos_nb.values.figures import find_figures
from searchos_nb.values.names import holds_years
from searchos_nb.values.units import measure_of

UNDERSTOOD = (
    "Without a model, these can be understood: 'add column Depth (m)', 'drop column Area', 'only Area above 50', "
    "'top 5 by Area', 'sort by Area', 'add rows A, B', 'drop A' and 'block example.com'."
)
_MIN_LIKENESS = 0.55  # the least likeness of a phrase to its column
_WANTS_TABLE = re.compile(r"(?i)\b(?:table|tabulate|spreadsheet|dataframe|csv|for (?:each|every))\b|表格|列表")
_WANTS_NAMES = re.compile(r"(?i)^(?:list|name|rank)\b|\b(?:list|name) (?:all|every)\b|\bnames\b|列出")
_WANTS_ONE = re.compile(r"(?i)^(?:how|when|who|where)\b|\b(?:one|single) (?:number|name|word|date)\b|哪个|多少")
_POLITE = re.compile(r"(?i)^(?:(?:please|also|and|now|can you|could you|请),? ?)+|(?:,? (?:please|too))?[.?!。？！]*$")
_ADD_COLUMNS = r"(?i)(?:add (?:an? |the )?columns?(?: for|:)? |添加列[:：]?|(?:add|what \w+) (?:their|its) )(.+)"
_ADD_ROWS = r"(?i)(?:add (?:a |the )?rows?(?: for|:)? |添加行[:：]?)(.+)"
_DROP = r"(?i)(?:(?:drop|remove|delete) |删除)(?:the )?(?:(?:columns?|rows?):? )?(.+?)(?: columns?| rows?|列)?$"
_BLOCK = r"(?i)(?:block|(?:do not|don't) use|屏蔽) ?(?:https?://)?((?:[\w-]+\.)+[a-z]{2,})\b"


class KeylessJudge:
    """Reads the user's words by their wording."""

    async def draft(self, request: Request, rows: Sequence[str]) -> DraftPlan:
        parsed = wording.read_question(request.question, rows if request.rows_given else None)
        if request.columns:  # "and their team in 2023" says more than the column "Team"
            parsed.topic += "".join(f", in {place}" for place in _places_and_years(parsed.columns, request))
        else:
            names = parsed.columns or _sole_column(request.question, parsed)
            if not names:
                return DraftPlan(survey_plan(request))
            request = _with_columns(request, names, parsed)
        plan = _with_conditions(_plan_with_number_columns(request, parsed), parsed)
        keys = _keys(plan, parsed.rows)
        key_column = plan.columns[plan.main.key[0]]
        named = " ".join(dict.fromkeys(proper_names(parsed.topic)))
        # Whole questions search badly, so there is also a short query, and one with the words of a table's header.
        plain = " ".join(re.sub(r"[?:;()？：]|[.,](?!\S)", " ", parsed.topic).split()[:30])
        headers = " ".join(without_aside(column.name) for column in request.columns[:6])
        queries = (plain, f"{named} {head_noun(parsed.topic) or without_aside(key_column.name)}", f"{named} {headers}")
        plan = structs.replace(
            plan,
            kind=_kind_of_answer(plan, request, parsed),
            rows_given=request.rows_given or bool(keys),
            scope=parsed.topic,
            queries=tuple(dict.fromkeys(query.strip() for query in queries if content_words(query))),
            row_query=f"{without_aside(key_column.name) if key_column.numeric else ''} {{row}} {named}".strip(),
        )
        caveats = [f"The condition '{text}' was not applied. {HOW_TO_STATE}" for text in parsed.unread]
        return DraftPlan(plan, keys, caveats)

    async def amend(self, question: str, plan: Plan, rows: Sequence[str], text: str) -> Amendment:
        change = Amendment()
        replies = []
        for order in (_POLITE.sub("", sentence) for sentence in wording.sentences_of(text.replace(";", ".\n"))):
            reply = _edit(plan, rows, order, change) or _narrow(plan, order, change)
            replies.append(reply or f"'{order}' was not understood. {UNDERSTOOD}")
        change.reply = " ".join(replies) or UNDERSTOOD
        return change


def _places_and_years(phrases: list[str], request: Request) -> list[str]:
    """What follows "in" in the question's words for its columns, if it is a name or a year that those lack."""
    said = stems(" ".join(f"{column.name} {column.description}" for column in request.columns))
    found = (re.search(r" (?:in|for) ((?:the )?[A-Z\d].*)", without_aside(phrase)) for phrase in phrases)
    return [place[1] for place in found if place and not stems(place[1]) <= said]


def _with_columns(request: Request, names: list[str], parsed: ParsedQuestion) -> Request:
    """The request with the columns that its question spells out. "One row per A and B" makes those two the key."""
    per = stems(" ".join(re.findall(r"(?i)one row (?:per|for each) ([^:,.]+)", request.question)))
    key = tuple(name for name in names if set() < stems(without_aside(name)) <= per and not parsed.rows)
    columns = tuple(Column(name, guess_type(name)) for name in names)
    return structs.replace(request, columns=columns, untyped=tuple(names), key=key if len(key) > 1 else ())


def _plan_with_number_columns(request: Request, parsed: ParsedQuestion) -> Plan:
    """The request's plan. A column whose type was a guess holds figures, if the question compares it with one."""
    plan = plain_plan(request)
    compared = [condition.column for condition in parsed.conditions if condition.column != ROW]
    if parsed.order and parsed.limit:
        compared.append(parsed.order)
    for name in (name for name in request.untyped if name not in plan.main.key):
        if plan.columns[name].type == "text" and any(likeness(p, name, {}) >= _MIN_LIKENESS for p in compared):
            plan.columns[name] = replace(plan.columns[name], type="number")
    return plan


def _kind_of_answer(plan: Plan, request: Request, parsed: ParsedQuestion) -> Kind:
    if len(plan.columns) != 1 or request.rows_given or parsed.rows:
        return "table"
    if plan.limit == 1 or (_WANTS_ONE.search(request.question) and not head_noun(parsed.topic)):
        return "item"
    return "list" if plan.order else "set"


def _sole_column(question: str, parsed: ParsedQuestion) -> list[str]:
    """The one column of a question that asks for names alone. An open question has none."""
    if _WANTS_TABLE.search(question):
        raise ResearchFailed(
            "Without a model, the table's columns must be spelled out. End the question with a list such as "
            "'Columns: Lake, Area (km²)', pass columns=[...], or set SEARCHOS_MODEL."
        )
    noun = head_noun(parsed.topic)
    bounded = parsed.limit or any(c.column != ROW for c in parsed.conditions)
    return [noun] if noun and not parsed.rows and (bounded or _WANTS_NAMES.search(question)) else []


def _keys(plan: Plan, names: list[str]) -> list[tuple[Data, ...]]:
    """The keys of rows with these names. There are none if the key has several parts, or a name does not fit it."""
    with suppress(BadInput):  # then the list was of something else
        return [(coerce(name, plan.columns[plan.main.key[0]]),) for name in names if len(plan.main.key) == 1]
    return []


def _with_conditions(plan: Plan, parsed: ParsedQuestion) -> Plan:
    """The plan with these conditions and this order in place of its own, each about the column that its phrase means.

    A phrase that means no column stays, to be tested on the source's table.
    """
    keywords: dict[str, str] = {}

    def column_for(phrase: str, bound: str | None) -> str:
        if (name := _column_meant_by(plan, phrase, bound, parsed.topic)) in plan.columns:
            keywords[name] = phrase
        return name

    conditions = [c if c.column == ROW else replace(c, column=column_for(c.column, c.value)) for c in parsed.conditions]
    order = parsed.order and column_for(parsed.order, "" if parsed.limit else None)  # any column can be sorted by
    descending = parsed.descending
    if parsed.limit and order in plan.columns and is_rank(plan.column_name(order)):
        descending = not descending  # the top ranks are the lowest numbers
    return structs.replace(
        plan, conditions=tuple(conditions), keywords=keywords, order=order, descending=descending, limit=parsed.limit
    )


def _column_meant_by(plan: Plan, phrase: str, bound: str | None, topic: str) -> str:
    """The only column with dates or the bound's unit, else the one most like the phrase, else the phrase itself.

    A unit tells only where the phrase names no measure, as in "invoices over $500" but not "with a tax over $500".
    """
    dated = phrase.startswith(WHEN)
    able = {n: c for n, c in plan.columns.items() if bound is None or _can_hold(c, bound, dated)}
    able = {name: column for name, column in able.items() if not name_different_facts(phrase, column.name)}
    fits = {n: likeness(phrase, c.name, {}) + (stems(without_aside(c.name)) <= stems(phrase)) for n, c in able.items()}
    if dated:  # "hired before 2020" is not about the only dates, if those are births
        alike = [] if wording.names_an_event(phrase) else list(able)
    else:
        is_of_rows = phrase == "value" or stems(phrase.rpartition(" ")[2]) <= stems(plan.column_name(plan.main.key[0]))
        introduced = rf"(?i)\b(?:an?|with|whose|where|their|only) {re.escape(phrase)}\b"
        is_named = not is_of_rows and (phrase in ("width", "depth") or re.search(introduced, topic))
        alike = [] if is_named else [name for name in able if _has_unit_of(able[name], bound or "", is_of_rows)]
    if len(alike) == 1:
        return alike[0]
    return max((name for name in fits if fits[name] >= _MIN_LIKENESS), key=fits.__getitem__, default=phrase)


def _has_unit_of(column: Column, bound: str, is_of_rows: bool) -> bool:
    """Whether a column has a bound's unit. A sum that is said of the rows is what they cost, and no other money."""
    own, stated = measure_of(column), (figure.measure for figure in find_figures(bound))
    is_worth = is_of_rows and stems(without_aside(column.name)) <= stems("amount total value price cost")
    return any(own.unit == other.unit != "" or (is_worth and own.currency & other.currency) for other in stated)


def _can_hold(column: Column, bound: str, dated: bool) -> bool:
    """Whether a column's values can be compared with a bound, which is a date or else an amount."""
    if dated or column.type == "date" or holds_years(column):
        return dated and (column.type == "date" or holds_years(column))
    with suppress(Unreadable):
        return column.numeric and bool(read(bound or "1", replace(column, type="number"), label=unit_of(column) or ""))
    return False


def _edit(plan: Plan, rows: Sequence[str], order: str, change: Amendment) -> str:
    """Carry out an order on columns, rows or sites, and say what was done. "" if it is no such order."""
    known = set(map(name_key, rows))
    if block := re.match(_BLOCK, order):
        change.block.append(block[1])
        return f"Blocked {block[1]}."
    if added := re.match(_ADD_COLUMNS, order):
        names = [wording.capitalised(name) for name in split_list(added[1])]
        change.columns += [Column(name, guess_type(name)) for name in names]
        return f"Added the {'columns' if names[1:] else 'column'} {', '.join(names)}."
    if (added := re.match(_ADD_ROWS, order)) and (keys := _keys(plan, split_list(added[1]))):
        change.rows += keys
        return f"Added {', '.join(split_list(added[1]))}."
    if not (dropped := re.match(_DROP, order)):
        return ""
    names = [dropped[1]] if name_key(dropped[1]) in known else split_list(dropped[1])
    droppable = [column for column in plan.shown_columns if column not in plan.main.key]
    called = {frozenset(stems(without_aside(plan.column_name(column)))): column for column in droppable}
    columns = [called[said] for name in names if (said := frozenset(stems(without_aside(name)))) in called]
    if len(columns) == len(names):
        change.drop_columns += columns
    elif all(name_key(name) in known for name in names):
        change.drop_rows += names
    else:
        return ""
    return f"Dropped {', '.join(names)}."


def _narrow(plan: Plan, order: str, change: Amendment) -> str:
    """Carry out an order that states a condition or a ranking, and say what was done. "" if it is no such order."""
    parsed = wording.read_conditions(order)
    wish = _with_conditions(plan, parsed)
    if wish.limit and parsed.order == "rank":  # a bare "top 5"
        wish = structs.replace(wish, order=plan.order, descending=plan.descending)
    elif wish.order not in (None, *plan.columns):
        return ""
    if parsed.unread or re.match(_DROP, order) or any(c.column not in plan.columns for c in wish.conditions):
        return ""
    said = [f"Kept the rows where {plan.describe(condition)}." for condition in wish.conditions]
    if wish.conditions:  # a new bound takes the place of the old one on the same side
        sides = {(c.column, c.op[0]) for c in wish.conditions}
        before = plan.conditions if change.conditions is None else change.conditions
        change.conditions = [*(c for c in before if (c.column, c.op[0]) not in sides), *wish.conditions]
    if parsed.order:
        change.ranking = wish.order, wish.descending, wish.limit or plan.limit
        if wish.order:
            said.append(f"Sorted by {plan.column_name(wish.order)}.")
        if wish.limit:
            said.append(f"Kept the first {wish.limit}.")
    return " ".join(said)

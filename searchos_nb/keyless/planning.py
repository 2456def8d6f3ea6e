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
from searchos_nb.keyless.lexicon import bare, content, differ, is_rank, proper_names, stems
from searchos_nb.keyless.matching import likeness
from searchos_nb.keyless.question import HOW_TO_STATE, ROW, WHEN, ParsedQuestion, head_noun, items
from searchos_nb.state import Plan, Request
from searchos_nb.values import Column, Data, Unreadable, coerce, guess_type, read, unit_of
from searchos_nb.values.names import holds_years

UNDERSTOOD = (
    "Without a model, these can be understood: 'add column Depth (m)', 'drop column Area', 'only Area above 50', "
    "'top 5 by Area', 'sort by Area', 'add rows A, B', 'drop A' and 'block example.com'."
)
_MEANS = 0.55  # the least likeness of a phrase to its column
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
        if not request.columns:
            if not (names := parsed.columns or _sole_column(request.question, parsed)):
                return DraftPlan(survey_plan(request))
            per = stems(" ".join(re.findall(r"(?i)one row (?:per|for each) ([^:,.]+)", request.question)))
            key = tuple(name for name in names if set() < stems(bare(name)) <= per and not parsed.rows)
            columns = tuple(Column(name, guess_type(name)) for name in names)
            request = structs.replace(request, columns=columns, untyped=tuple(names), key=key if key[1:] else ())
        plan = plain_plan(request)
        # A column whose type was a guess holds figures, if the question compares it with one.
        compared = [c.column for c in parsed.conditions if c.column != ROW]
        compared += [parsed.order] if parsed.order and parsed.limit else []
        for name in (name for name in request.untyped if name not in plan.main.key):
            if plan.columns[name].type == "text" and any(likeness(phrase, name, {}) >= _MEANS for phrase in compared):
                plan.columns[name] = replace(plan.columns[name], type="number")
        plan = _with_conditions(plan, parsed)
        keys, subject = _keys(plan, parsed.rows), plan.columns[plan.main.key[0]]
        named = " ".join(dict.fromkeys(proper_names(parsed.topic)))
        single = len(plan.columns) == 1 and not (request.rows_given or parsed.rows)
        one = single and (plan.limit == 1 or (_WANTS_ONE.search(request.question) and not head_noun(parsed.topic)))
        # Whole questions search badly, so there is also a short query, and one with the words of a table's header.
        plain = " ".join(re.sub(r"[?:;()？：]|[.,](?!\S)", " ", parsed.topic).split()[:30])
        headers = " ".join(bare(column.name) for column in request.columns[:6])
        queries = (plain, f"{named} {head_noun(parsed.topic) or bare(subject.name)}", f"{named} {headers}")
        plan = structs.replace(
            plan,
            kind="item" if one else "table" if not single else "list" if plan.order else "set",
            rows_given=request.rows_given or bool(keys),
            scope=parsed.topic,
            queries=tuple(dict.fromkeys(query.strip() for query in queries if content(query))),
            row_query=f"{bare(subject.name) if subject.numeric else ''} {{row}} {named}".strip(),
        )
        caveats = [f"The condition '{text}' was not applied. {HOW_TO_STATE}" for text in parsed.unread]
        return DraftPlan(plan, keys, caveats)

    async def amend(self, question: str, plan: Plan, rows: Sequence[str], text: str) -> Amendment:
        change, replies = Amendment(), []
        for order in (_POLITE.sub("", sentence) for sentence in wording.sentences_of(text.replace(";", ".\n"))):
            reply = _edit(plan, rows, order, change) or _narrow(plan, order, change)
            replies.append(reply or f"'{order}' was not understood. {UNDERSTOOD}")
        change.reply = " ".join(replies) or UNDERSTOOD
        return change


def _sole_column(question: str, parsed: ParsedQuestion) -> list[str]:
    """The one column of a question that asks for names alone. An open question has none."""
    if _WANTS_TABLE.search(question):
        raise ResearchFailed(
            "Without a model, the table's columns must be spelled out. End the question with a list such as "
            "'Columns: Lake, Area (km²)', pass columns=[...], or set SEARCHOS_MODEL."
        )
    noun, bounded = head_noun(parsed.topic), parsed.limit or any(c.column != ROW for c in parsed.conditions)
    return [noun] if noun and not parsed.rows and (bounded or _WANTS_NAMES.search(question)) else []


def _keys(plan: Plan, names: list[str]) -> list[tuple[Data, ...]]:
    with suppress(BadInput):  # then the list was of something else
        return [(coerce(name, plan.columns[plan.main.key[0]]),) for name in names if len(plan.main.key) == 1]
    return []


def _with_conditions(plan: Plan, parsed: ParsedQuestion) -> Plan:
    """The plan with these conditions and this order in place of its own, each about the column that its phrase means.

    A phrase that means no column stays, to be tested on the source's table.
    """
    keywords = {}

    def column_for(phrase: str, bound: str | None) -> str:
        dated, unit = phrase.startswith(WHEN), re.sub(r"[-\d.,]+", "", bound or "").strip()
        able = {n: c for n, c in plan.columns.items() if bound is None or _can_hold(c, bound, dated)}
        fits = {n: likeness(phrase, c.name, {}) + (stems(bare(c.name)) <= stems(phrase)) for n, c in able.items()}
        fits = {name: fit for name, fit in fits.items() if fit >= _MEANS and not differ(phrase, able[name].name)}
        sure = [name for name, column in able.items() if dated or unit_of(column) == unit != ""]
        name = sure[0] if len(sure) == 1 else max(fits, key=fits.__getitem__, default=phrase)
        keywords.update({name: phrase} if name in able else {})
        return name

    conditions = [c if c.column == ROW else replace(c, column=column_for(c.column, c.value)) for c in parsed.conditions]
    order = parsed.order and column_for(parsed.order, "" if parsed.limit else None)  # any column can be sorted by
    descending = parsed.descending != bool(parsed.limit and order in plan.columns and is_rank(plan.column_name(order)))
    plan = structs.replace(plan, order=order, descending=descending, limit=parsed.limit)
    return structs.replace(plan, conditions=tuple(conditions), keywords=keywords)


def _can_hold(column: Column, bound: str, dated: bool) -> bool:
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
        names = [wording.capital(name) for name in items(added[1])]
        change.columns += [Column(name, guess_type(name)) for name in names]
        return f"Added the {'columns' if names[1:] else 'column'} {', '.join(names)}."
    if (added := re.match(_ADD_ROWS, order)) and (keys := _keys(plan, items(added[1]))):
        change.rows += keys
        return f"Added {', '.join(items(added[1]))}."
    if not (dropped := re.match(_DROP, order)):
        return ""
    names = [dropped[1]] if name_key(dropped[1]) in known else items(dropped[1])
    droppable = [column for column in plan.shown_columns if column not in plan.main.key]
    columns = [c for name in names for c in droppable if stems(bare(name)) == stems(bare(plan.column_name(c)))]
    if len(columns) == len(names):
        change.drop_columns += columns
    elif all(name_key(name) in known for name in names):
        change.drop_rows += names
    else:
        return ""
    return f"Dropped {', '.join(names)}."


def _narrow(plan: Plan, order: str, change: Amendment) -> str:
    """The same for a condition or a ranking."""
    wish = _with_conditions(plan, parsed := wording.read_conditions(order))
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
        said += [f"Sorted by {plan.column_name(wish.order)}."] if wish.order else []
        said += [f"Kept the first {wish.limit}."] if wish.limit else []
    return " ".join(said)

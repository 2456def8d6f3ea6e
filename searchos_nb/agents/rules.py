"""Turns a rule that the model wrote for a list into a recipe, and says what the model should hear of its result."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex
from msgspec import structs

from searchos_nb.agents import replies
from searchos_nb.agents.prompting import (
    PageRequest,
    ShownPages,
    column_numbered,
)
from searchos_nb.extract import Check, ExtractedRow, Goal, Order, Pick, Recipe
from searchos_nb.extract.answers import AnswerRefused
from searchos_nb.extract.recipes import BLANK, bind_to_table, has_key, read_records, untestable_texts
from searchos_nb.extract.records import HEADER, PAGE, TITLE, field_path
from searchos_nb.pages import Span
from searchos_nb.values import Column, Condition


@dataclass(frozen=True)
class BoundRule:
    """A rule that the model wrote for a list, as a recipe for its page."""

    request: PageRequest
    recipe: Recipe
    within: tuple[Span, ...]  # the records that the model picked; with none, the recipe serves other pages too

    @property
    def is_plain(self) -> bool:
        """Whether it copies slots as they stand, so that whoever has seen a record knows what it gives."""
        recipe = self.recipe
        return not (recipe.start or recipe.each or any(pick.pattern for pick in recipe.picks.values()))


def bind_rule(rule: replies.Rule, goal: Goal, shown: ShownPages) -> BoundRule:
    """Turn a rule that the model wrote into a recipe. Raises `AnswerRefused`."""
    request, number = shown.line(rule.source)
    page, lines = request.page.document, request.page.view.lines
    picks = {column_numbered(goal, take.column): _pick(take, shown) for take in rule.take}
    if not picks.keys() & naming_columns(goal):
        raise AnswerRefused("A rule must take the key.")
    checks = []
    order = None
    for test in rule.tests:
        # A slot is tested as it is taken, in the same unit and order of day and month.
        taken = next((pick for pick in picks.values() if pick.slot == _slot(test.slot) and not pick.value), Pick(""))
        is_read_alike = test.type != "text" and test.pattern in ("", taken.pattern) and taken.slot
        where = taken if is_read_alike else Pick(_slot(test.slot), _valid_pattern(test.pattern))
        how = Column("test", test.type)
        if test.op in ("ascending", "descending"):
            order = Order(where, how, test.op == "descending")
        elif test.value or test.op == "present":
            checks.append(Check(where, how, Condition("test", test.op, test.value)))
        else:
            raise AnswerRefused(f"The test {test.op!r} needs a value. To test for a blank, use 'present'.")
    limit = rule.limit if rule.limit and rule.limit > 0 else None
    recipe = Recipe(
        "list", request.page.source.host, picks, checks=tuple(checks), order=order, limit=limit, doubts=True
    )
    recipe = structs.replace(recipe, link=_slot(rule.link))
    within = tuple(map(shown.span, rule.lines))
    line = lines.all[number]
    if line.table and not (rule.start or rule.each):
        return BoundRule(request, bind_to_table(recipe, page, line.table), within)
    # Without a choice of lines, the rule keeps to the section in which its first record stands.
    first = next((passage for passage in page.passages if passage.span.end > line.span.start), None)
    headings: tuple[str, ...] = ()
    if first and not within:
        headings = first.headings[:-1] if first.kind == "heading" else first.headings
    under = "".join(headings[-1:])
    if rule.start:
        return BoundRule(
            request, structs.replace(recipe, shape="blocks", under=under, start=_valid_pattern(rule.start)), within
        )
    under = field_path(line.field) if line.field and rule.each else under
    return BoundRule(request, structs.replace(recipe, under=under, each=_valid_pattern(rule.each)), within)


def _pick(take: replies.Take, shown: ShownPages) -> Pick:
    """How a recipe reads one column. A slot that is a line's id, such as "A12", gives every row that line's words."""
    pick = Pick(_slot(take.slot), _valid_pattern(take.pattern), take.unit, take.date_format, take.value, take.why)
    if not re.fullmatch(r"[A-Z]{1,2}\d+", take.slot) or take.slot.rstrip("0123456789") not in shown.requests:
        return pick
    request, number = shown.line(take.slot)
    line = request.page.view.lines.all[number]
    text = request.page.document.text
    if line.kind == "header" or number == 0:
        return structs.replace(pick, slot=HEADER if line.kind == "header" else TITLE)
    words = text[line.span.start : line.span.end]
    found = regex.search(pick.pattern or r"(?s).+", words, timeout=1)
    if not found:
        raise AnswerRefused(f"The pattern {pick.pattern!r} finds nothing in {words[:100]!r}.")
    start, end = found.span(1 if found.lastindex else 0)
    return structs.replace(pick, slot=PAGE, pattern=f"{re.escape(words[:start])}({re.escape(words[start:end])})")


def _slot(name: str) -> str:
    """Return a slot as recipes name it. The model counts a table's columns from 1, and recipes from 0."""
    return str(int(name) - 1) if name.isdecimal() else name


def _valid_pattern(pattern: str) -> str:
    """Return a pattern as it is, once it is known to compile. Raises `AnswerRefused`."""
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise AnswerRefused(f"The pattern {pattern!r} does not compile: {error}.") from None
    return pattern


def columns_to_check(recipe: Recipe, goal: Goal, rows: Sequence[ExtractedRow]) -> Iterator[str]:
    """Yield the columns that a rule does not simply copy: those cut by a pattern, or given a doubtful fixed value.

    So too those in which code doubts only some values, since it may have read the others in another way.
    """
    for column, pick in recipe.picks.items():
        is_told = pick.value and (goal.columns[column].numeric or not pick.reason)
        is_mixed = len({bool(row.claims[column].doubt) for row in rows if column in row.claims}) > 1
        if column not in goal.table.key and (pick.pattern or is_told or is_mixed):
            yield column


def rule_problems(rule: BoundRule, goal: Goal, rows: Sequence[ExtractedRow]) -> Iterator[str]:
    """Yield what the model should hear of a rule that left out or could not read something. `rows` are its result."""
    recipe, page = rule.recipe, rule.request.page.document
    key = [column for column in goal.key if column in recipe.picks]
    records = read_records(recipe, page, goal.columns, goal.key, rule.within)
    reasons_by_key = (row.unreadable.get(column, BLANK) for row in records if not has_key(row, key) for column in key)
    without_key = [why for why in reasons_by_key if why != BLANK]
    if without_key:
        left_out = f"A rule left out {len(without_key)} records of {page.url}"
        yield f"{left_out}, whose key code cannot read, such as {without_key[0]}."
    elif not rows:
        yield f"A rule on {page.url} matched no record that has its key."
    if untested := untestable_texts(recipe, page, rule.within):
        yield f"A rule left out {len(untested)} records of {page.url}, since a test cannot read {untested[0]!r}."
    for column in recipe.picks if rows else ():
        reasons = {row.unreadable.get(column, "no match") for row in rows}
        if not any(column in row.claims for row in rows) and reasons != {BLANK}:
            yield f"A rule gave no {goal.plan.column_name(column)!r}: {min(reasons - {BLANK})}."


def naming_columns(goal: Goal) -> set[str]:
    """Return the key columns that a page must give, since the question does not."""
    return set(goal.key) - goal.plan.for_each.keys()

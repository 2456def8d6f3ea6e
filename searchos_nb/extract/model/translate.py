"""From a model's pointing to recipes and claims. What does not hold on the page is left out, with the reason."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import regex
from msgspec import structs

from searchos_nb.errors import BadInput
from searchos_nb.extract.anchor import Claim, claim, locate, quote_around
from searchos_nb.extract.judge import Extract, Goal
from searchos_nb.extract.model.replies import Quote, Rule
from searchos_nb.extract.model.view import Shown, View
from searchos_nb.extract.recipes import Check, Order, Pick, Recipe, Sighting, apply, tables_like
from searchos_nb.extract.records import TEXT, TITLE, path_of
from searchos_nb.pages import sentences
from searchos_nb.pages.document import Document, Field, Passage, Span, Table
from searchos_nb.values import Column, Condition, Unreadable, coerce, identity
from searchos_nb.web import host_of

QUOTED, INFERRED = 0.85, 0.6  # confidence


def try_out(
    goal: Goal, view: View, rules: list[Rule], rows: Sequence[Sequence[Quote]], own_page: Document | None
) -> tuple[list[Extract], list[str]]:
    """Try a reply on the pages. Gives what holds, and what the model should hear about the rest."""
    extracts: dict[int, Extract] = {}
    problems: list[str] = []
    for rule in rules:
        try:
            page, recipe = to_recipe(rule, goal, view, own_page)
        except ValueError as error:
            problems.append(str(error))
            continue
        sightings = apply(recipe, page, goal.columns, goal.key)
        problems += _shortfalls(rule, recipe, sightings, goal)
        if sightings:
            extracts.setdefault(id(page), Extract(page)).recipes.append(recipe)
    for quotes in rows:
        by_page: dict[int, Sighting] = {}
        for quote in quotes:
            try:
                page, column, found = to_claim(quote, goal, view)
            except ValueError as error:
                problems.append(str(error))
                continue
            if id(page) not in by_page:
                by_page[id(page)] = Sighting()
                extracts.setdefault(id(page), Extract(page)).sightings.append(by_page[id(page)])
            by_page[id(page)].claims.setdefault(column, found)
    return list(extracts.values()), problems


def _shortfalls(rule: Rule, recipe: Recipe, sightings: list[Sighting], goal: Goal) -> Iterator[str]:
    if recipe.picks and not sightings:
        yield f"The rule on {rule.source} matched nothing."
    for column in recipe.picks if sightings else ():
        if not any(column in sighting.claims for sighting in sightings):
            why = next((s.unreadable[column] for s in sightings if column in s.unreadable), "no match")
            yield f"The rule on {rule.source} gave no {goal.plan.name(column)!r}: {why}."


def column_id(goal: Goal, name: str) -> str:
    for column, spec in goal.columns.items():
        if identity(spec.name) == identity(name):
            return column
    raise ValueError(f"There is no column {name!r}.")


def shown(view: View, name: str) -> Shown:
    if found := view.parts.get(name.strip("[] ")):
        return found
    raise ValueError(f"No part has the id {name!r}.")


def to_recipe(rule: Rule, goal: Goal, view: View, own_page: Document | None) -> tuple[Document, Recipe]:
    def pick(slot: str, pattern: str, unit: str = "") -> Pick:
        if (named := view.parts.get(slot.strip("[] "))) is not None:
            is_title = isinstance(named.part, Passage) and named.part.kind == "title"
            slot = path_of(named.part) if isinstance(named.part, Field) else TITLE if is_title else TEXT
        return Pick(slot, _compiles(pattern), unit)

    picks = {column_id(goal, take.column): pick(take.slot, take.pattern, take.unit) for take in rule.take}
    checks, order = [], None
    for test in rule.tests:
        where, how = pick(test.slot, test.pattern), Column("test", test.type)
        if test.op in ("ascending", "descending"):
            order = Order(where, how, test.op == "descending")
        else:
            checks.append(Check(where, how, Condition("test", test.op, test.value)))
    if own_page and rule.source == "page":
        picks = {column: pick for column, pick in picks.items() if column not in goal.key}
        return own_page, Recipe("page", host_of(own_page.url), picks)
    page, part = shown(view, rule.source)
    if isinstance(part, Field) and TITLE in (pick.slot for pick in picks.values()):
        raise ValueError("A rule on a field cannot take the title. Quote that row instead.")
    limit = rule.limit if rule.limit and rule.limit > 0 else None
    recipe = Recipe("list", host_of(page.url), picks, checks=tuple(checks), order=order, limit=limit)
    if not recipe.lists(goal.key):  # it is about the page's one entity
        recipe = structs.replace(recipe, limit=1)
    if isinstance(part, Table):
        return page, _for_table(recipe, page, part)
    under = path_of(part) if isinstance(part, Field) else "".join(getattr(part, "headings", ())[-1:])
    return page, structs.replace(recipe, under=under, each=_compiles(rule.each))


def _for_table(recipe: Recipe, page: Document, table: Table) -> Recipe:
    """Name the table by as little as tells it from the others, so that the recipe fits sibling pages."""
    recipe = structs.replace(recipe, shape="table", headers=table.headers)
    for under in ("", *reversed(table.headings), table.caption):
        if len(tables_like(page, table.headers, under)) == 1:
            return structs.replace(recipe, under=under)
    return structs.replace(recipe, nth=tables_like(page, table.headers, "").index(table))


def _compiles(pattern: str) -> str:
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"The pattern {pattern!r} does not compile: {error}.") from None
    return pattern


def to_claim(quote: Quote, goal: Goal, view: View) -> tuple[Document, str, Claim]:
    name, (page, part) = column_id(goal, quote.column), shown(view, quote.part)
    column, within = goal.columns[name], part.value.span if isinstance(part, Field) else part.span
    words = quote.raw.replace("⏎", " ").strip("… ")
    if not (span := locate(page.text, words, within) or locate(page.text, words, part.span)):
        raise ValueError(f"{quote.raw!r} is not in {quote.part}, word for word.")
    context, label = _context(part, span)
    how = f'Read by the model from "{label}"' if label else "Read by the model from a passage"
    if quote.value and not column.numeric and column.type != "date":
        span = locate(page.text, quote.value, span) or span
    with suppress(Unreadable):
        links = part.value.links if isinstance(part, Field) else page.links
        found = claim(page, column, span, context, label=label, links=links, confidence=QUOTED, how=how)
        if not quote.value or _settles(found, quote.value, column, page.text[span.start : span.end], page.text):
            return page, name, found
    try:
        value = coerce(quote.value or words, column)
    except BadInput as error:
        raise ValueError(f"{quote.raw!r} gives no value for {column.name!r}: {error}") from None
    if column.type == "url":
        raise ValueError("An address must be a link or stand on the page.")
    inferred = Claim(value, span, quote_around(page.text, span, context), "inferred", INFERRED, label)
    return page, name, replace(inferred, how="The model's reading of the quote")


def _settles(found: Claim, suggested: str, column: Column, words: str, text: str) -> bool:
    """Whether code's reading stands against the model's. It does when the words hold one figure and code read it."""
    if column.numeric or column.type == "date":
        digits = [c for c in text[found.raw.start : found.raw.end] if c.isdecimal()]
        if digits and digits == [c for c in words if c.isdecimal()]:
            return True
    try:
        return identity(coerce(suggested, column)) == identity(found.value)
    except BadInput:
        return True


def _context(part: object, raw: Span) -> tuple[Span, str]:
    match part:
        case Field():
            return part.span, path_of(part)
        case Table():
            for row in part.rows:
                for cell, header in zip(row.cells, part.headers, strict=False):
                    if cell.span.start <= raw.start < cell.span.end:
                        return row.span, header
        case Passage():
            around = [span for span in sentences(part) if span.start < raw.end and raw.start < span.end]
            if around:
                return Span(min(around[0].start, raw.start), max(around[-1].end, raw.end)), ""
    return raw, ""

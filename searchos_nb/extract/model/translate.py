"""From a model's pointing to recipes and claims. What does not hold on the page is left out, with the reason."""

from collections.abc import Iterator, Sequence

import regex
from msgspec import structs

from searchos_nb.extract.judge import Extract, Goal
from searchos_nb.extract.model.quotes import to_claim
from searchos_nb.extract.model.replies import Quote, Rule
from searchos_nb.extract.model.view import Shown, View
from searchos_nb.extract.recipes import Check, Order, Pick, Recipe, Sighting, apply, tables_like
from searchos_nb.extract.records import TEXT, TITLE, path_of
from searchos_nb.pages import Document, Field, Passage, Table
from searchos_nb.values import Column, Condition, identity
from searchos_nb.web import host_of


def try_out(
    goal: Goal, view: View, rules: list[Rule], rows: Sequence[Sequence[Quote]], own_page: Document | None, row: str = ""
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
                column, (page, part) = column_id(goal, quote.column), shown(view, quote.part)
                found = to_claim(quote, goal.columns[column], page, part, row or _key_words(quotes, goal))
            except ValueError as error:
                problems.append(str(error))
                continue
            if id(page) not in by_page:
                by_page[id(page)] = Sighting()
                extracts.setdefault(id(page), Extract(page)).sightings.append(by_page[id(page)])
            by_page[id(page)].claims.setdefault(column, found)
    return list(extracts.values()), problems


def _key_words(quotes: Sequence[Quote], goal: Goal) -> str:
    return next((quote.raw for quote in quotes if quote.column in map(goal.plan.name, goal.key)), "")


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

"""Finding a row's pages and reading them by recipes. This is code alone, and both strategies use it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from searchos_nb.engine.context import TaskContext
from searchos_nb.engine.listing import extract_for_known_rows, extract_rows
from searchos_nb.engine.pages import FetchedPage, domain_of
from searchos_nb.engine.recorder import record_claims, record_rows
from searchos_nb.extract import Goal, Recipe, TargetRow
from searchos_nb.extract.entities import match_page, match_title, title_likeness
from searchos_nb.extract.records import name_words
from searchos_nb.extract.site_contacts import without_site_contacts
from searchos_nb.state import Row, Source
from searchos_nb.state.rows import key_text
from searchos_nb.text import terms
from searchos_nb.text.patterns import without_aside
from searchos_nb.web import Hit, host_of


def stored_sources(context: TaskContext, row: Row) -> list[Source]:
    """The pages that have given this row a finding, the latest first."""
    coverage = context.state.coverage
    findings = (finding for column in row.cells for finding in coverage.all_findings(row, column))
    sources = dict.fromkeys(coverage.latest_copy(f.source) for f in findings if f.version == row.version)
    return [source for source in reversed(sources) if source and context.services.web.permits(source.url)]


async def is_in_no_file(context: TaskContext, row: Row) -> bool:
    """Whether the user's files are the only sources, and none has some part of the row's name.

    That takes one look in their index, where finding nothing on each page would take many.
    """
    web = context.services.web
    goal = context.goal()
    coverage = context.state.coverage
    # The first search, which may fail, is left to the usual look-up.
    if web.unread_files is None or web.service_names or any(map(host_of, web.named_urls)) or row.url:
        return False
    if coverage.row_name(row) in goal.plan.aliases:  # a file may have its other name
        return False
    parts = (coverage.value(row, name) for name in goal.key if goal.columns[name].type == "text")
    for part in filter(None, parts):
        if not await web.files_may_name([word for word in name_words(without_aside(str(part))) if word.isascii()]):
            return True
    return False


def row_queries(goal: Goal, subject: TargetRow) -> list[str]:
    """The planned searches for a row's own pages."""
    plan = goal.plan
    name = f"{subject.names[-1]} {subject.context}".strip()
    if not goal.is_main:
        return [plan.lookup_queries.get(goal.table.name, "{row}").replace("{row}", name)]
    parts = {column: key_text(part, goal.columns[column]) for column, part in subject.key.items()} | {"row": name}
    queries = filter(None, (plan.row_query, *plan.other_row_queries))
    planned = [re.sub(r"\{(.*?)\}", lambda field: parts.get(field[1], ""), query) for query in queries]
    return list(plan.own_queries.get(subject.name, ())) or planned or [name]


def column_query(goal: Goal, subject: TargetRow) -> str:
    """A search for any page that has the row's missing columns."""
    return " ".join(filter(None, (subject.names[-1], subject.context, *map(goal.plan.column_name, subject.wanted))))


def title_fit(subject: TargetRow, hit: Hit) -> float:
    """How like the row's name a hit's title is."""
    return max(title_likeness(name, hit.title) for name in subject.names)


def names_another_row(subject: TargetRow, hit: Hit) -> bool:
    """Whether a hit's title is the name of a neighbouring row."""
    return any(match_title(other, hit.title) == "same" for other in subject.others)


def rank_hits(context: TaskContext, subject: TargetRow, topic: str, query: str, hits: Sequence[Hit]) -> list[Hit]:
    """Order search hits by how likely each is a row's page: by its title, its site, and its place in the results."""
    asked = set(terms(f"{query} {topic}"))

    def promise(rank: int, hit: Hit) -> float:
        title = set(terms(hit.title))
        if any(match_title(name, hit.title, topic) == "same" for name in subject.names):
            fit = 1.5
        elif names_another_row(subject, hit):
            fit = -1
        else:
            fit = title_fit(subject, hit) ** 2
        if is_on_named_site(context, query, hit):
            fit += 1
        if set(terms(subject.context)) & set(terms(f"{hit.title} {hit.snippet}")):
            fit += 0.5
        if context.services.sites.is_like_own_page(hit.url):
            fit += 0.25
        return fit + len(title & asked) / max(1, len(asked)) + 0.6 / (1 + rank)

    return [hit for _, hit in sorted(enumerate(hits), key=lambda ranked: -promise(*ranked))]


def is_on_named_site(context: TaskContext, query: str, hit: Hit) -> bool:
    """Whether the question or the query names the hit's site."""
    domain = domain_of(host_of(hit.url))
    return bool(domain) and (domain in query.lower() or domain in map(domain_of, context.state.plan.sites))


def is_own_page(context: TaskContext, row: Row, page: FetchedPage, topic: str) -> bool:
    """Whether the page is surely about this row alone."""
    linked = page.source.url == row.url and context.services.rows.linking_to(page.source.url) == 1
    return match_page(context.services.target_row(row), page.document, topic, linked=linked) == "same"


async def read_by_recipes(context: TaskContext, row_id: int, page: FetchedPage, own: bool) -> None:
    """Read a page by its site's recipes.

    A recipe for one entity's page runs only if the page is the row's `own`. A list's serves every row that it names.
    """
    goal = context.goal()
    for recipe in context.services.sites.recipes(page.source.host, goal):
        if recipe.lists_rows(goal.key):
            if recipe.picks.keys() & set(context.wanted_columns(row_id)) and _may_read(context, recipe, page):
                await read_listing(context, goal, recipe, page)
        elif own:
            await read_own_page(context, goal, recipe, page, [row_id])


def _may_read(context: TaskContext, recipe: Recipe, page: FetchedPage) -> bool:
    """Whether a list's recipe may run on a page unasked.

    Another page may use the same headers for another year or measure, so where there is a model, it looks first.
    """
    coverage = context.state.coverage
    quoting = (coverage.findings[number] for number in coverage.citing.get(page.source.id, ()))
    return not recipe.doubts or any(finding.recipe == recipe.id for finding in quoting)


async def read_by_recipe(context: TaskContext, row_id: int, page: FetchedPage, recipe: Recipe) -> bool:
    """Record what a recipe reads from a list, or else from the row's own page. Gives whether it read anything."""
    goal = context.goal()
    if recipe.lists_rows(goal.key):
        return await read_listing(context, goal, recipe, page)
    return await read_own_page(context, goal, recipe, page, [row_id])


async def read_listing(context: TaskContext, goal: Goal, recipe: Recipe, page: FetchedPage) -> bool:
    """Record what a recipe reads from a list, unless that is done already. Gives whether it read anything."""

    async def read() -> bool:
        lines = await extract_for_known_rows(context, goal, recipe, page)
        await record_rows(context, goal, page, lines)
        return bool(lines)

    return await context.services.sites.apply_once(recipe, page.source, read)


async def read_own_page(
    context: TaskContext, goal: Goal, recipe: Recipe, page: FetchedPage, rows: Iterable[int]
) -> bool:
    """Record what a recipe reads from the rows' own page. Gives whether it read anything."""
    readers = list(rows)
    names = [name for row in context.rows(readers) for name in context.services.target_row(row).names]
    found = await extract_rows(recipe, replace(page, document=without_site_contacts(page.document, names)), goal)
    for row in context.rows(readers):
        for extracted in found:
            record_claims(context, goal, page, row, extracted)
    return any(extracted.claims for extracted in found)

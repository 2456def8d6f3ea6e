"""The jobs that fill one row's cells: from the stored pages, the link in its list, and then a search."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import nullcontext
from functools import lru_cache, partial

from msgspec import structs

from searchos_nb.engine import FetchedPage, TaskContext
from searchos_nb.engine.listing import extract, extract_known
from searchos_nb.engine.lookup import (
    column_query,
    is_own,
    rank_hits,
    read_by_recipes,
    read_own_page,
    row_queries,
    stored_sources,
)
from searchos_nb.engine.recorder import file_claims, record
from searchos_nb.errors import UnreadablePage
from searchos_nb.extract import ExtractedRow, Goal, Recipe
from searchos_nb.extract.entities import has_letters, in_context, topic_of
from searchos_nb.extract.records import name_words
from searchos_nb.keyless import entity, prose
from searchos_nb.keyless.lexicon import bare
from searchos_nb.keyless.matching import LabelMatcher
from searchos_nb.keyless.models import Embedder, Reader
from searchos_nb.keyless.offers import PageRecipes
from searchos_nb.keyless.topic import is_titled, missing_names, named_site, opening, question_names
from searchos_nb.state import Row, Source
from searchos_nb.state.suggestions import open_suggestions
from searchos_nb.web import host_of

PAGES_A_SEARCH = 2
INDEXED_PAGES = 64


class RowLookup:
    """The jobs that fill a row's cells, and what they learn of pages and sites on the way."""

    def __init__(self, embedder: Embedder, reader: Reader) -> None:
        self._embedder, self._reader = embedder, reader
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # by a page's address
        self._index = lru_cache(INDEXED_PAGES)(lambda source_id: entity.PageIndex())
        self._site_labels = entity.SiteLabels()

    async def by_labels(self, context: TaskContext) -> str:
        """The first look, at labels that are sure. It never waits for the reader."""
        (row_id,) = context.task.rows
        if not (row := context.row(row_id)):
            return ""
        if await self._is_in_no_file(context, row):
            context.leave_blank(row.id, "No document has its name.", read_its_page=True)
            return ""
        read, doubted = 0, _doubted(context, row)
        async for page, own in _pages(context, row, doubted):
            gained = context.gained
            await self._read_labels(context, row, page, own)
            read += 1
            if own and context.gained > gained:
                context.services.sites.note_own_page(page.source.url)
                if not any(row.cell(column).wants_second_opinion for column in context.wanted(row_id)):
                    break
            if not context.wanted(row_id):
                break
        for source in doubted.values() if context.wanted(row_id) else ():  # another of its labels may be right
            page = await context.services.pages.stored(source)
            await self._read_labels(context, row, page, _is_own(context, row, page))
            read += 1
        _leave_blank(context, row, read, final=False)
        return ""

    async def by_reader(self, context: TaskContext) -> str:
        """The second look, with the reader: at labels that were unsure, and at prose."""
        (row_id,) = context.task.rows
        if not (row := context.row(row_id)):
            return ""
        read, unsure = 0, list[tuple[FetchedPage, Recipe]]()
        async for page, own in _pages(context, row, ()):
            await read_by_recipes(context, row_id, page, own)
            read += 1
            # A column that sibling pages give under a label is not guessed at on the one page that lacks it.
            if wanted := tuple(c for c in context.wanted(row_id) if not (own and _has_a_place(context, row, page, c))):
                await context.step("read", page.source.url)
                unsure += ((page, recipe) for recipe in await self._read_closely(context, row, wanted, page, own))
            if all(own and _has_a_place(context, row, page, column) for column in context.wanted(row_id)):
                break
        await suggest(context, row, unsure)
        _leave_blank(context, row, read, final=True)
        return ""

    async def _read_labels(self, context: TaskContext, row: Row, page: FetchedPage, own: bool) -> None:
        # A list that one task has just read serves those that wait here.
        async with nullcontext() if own else self._turns[page.source.url]:
            await read_by_recipes(context, row.id, page, own)
            if context.wanted(row.id):
                await context.step("read", page.source.url)
            if wanted := context.wanted(row.id):
                await self._match(context, row, wanted, page, own, LabelMatcher(self._embedder))

    async def _read_closely(
        self, context: TaskContext, row: Row, wanted: tuple[str, ...], page: FetchedPage, own: bool
    ) -> list[Recipe]:
        """File what the reader finds under labels and in prose. Gives the recipes that it leaves in doubt."""
        goal, subject, document = context.goal(), context.services.subject(row), page.document
        matcher, on_topic = (
            LabelMatcher(self._embedder, self._reader),
            self._index(page.source.id).on_topic(goal, document),
        )
        own = own and (on_topic or has_letters(subject.name))  # a bare number is in many titles
        found = await self._match(context, row, wanted, page, own, matcher)
        left = [name for name in wanted if not any(name in recipe.picks for recipe in found.recipes)]
        is_named = has_letters(subject.name) or goal.plan.rows_given  # away from its list, a year is any year
        is_about = own or (on_topic and in_context(subject.context, document))
        if left and is_named and is_about and (document.language or "en").startswith("en"):
            scope = await asyncio.to_thread(prose.about, subject, document, own, topic_of(goal))
            for name in left:
                if (claim := await prose.answer(goal, subject, name, document, scope, matcher)) and context.row(row.id):
                    file_claims(context, goal, page, row, ExtractedRow({name: claim}))
        if matcher.fault:
            await context.failed(matcher.fault)
        return found.unsure

    async def _match(
        self,
        context: TaskContext,
        row: Row,
        wanted: tuple[str, ...],
        page: FetchedPage,
        own: bool,
        matcher: LabelMatcher,
    ) -> PageRecipes:
        """Match the page's labels to columns, and file what stands under them."""
        goal, subject, found = context.goal(), context.services.subject(row, wanted), PageRecipes(page.document)
        if own:
            used = {cell.verdict.winner.label for cell in row.cells.values() if cell.verdict.winner}
            await entity.from_fields(goal, subject, found, matcher, self._site_labels, used)
        if page.document.tables and (index := self._index(page.source.id)).on_topic(goal, page.document):
            if not context.settings.recipes:  # nothing keeps a recipe, so each row needs it anew
                index.answered.clear()
            await entity.from_tables(goal, subject, found, index, matcher)
        await _file(context, goal, row, page, found)
        return found

    async def _is_in_no_file(self, context: TaskContext, row: Row) -> bool:
        """Whether the user's files are the only sources, and none has some part of the row's name.

        That takes one look in their index, where finding nothing on each page would take many.
        """
        web, goal, coverage = context.services.web, context.goal(), context.state.coverage
        # The first search, which may fail, is left to the usual look-up.
        if web.unread_files is None or web.names or any(map(host_of, web.seeds)) or row.url:
            return False
        parts = (coverage.value(row, name) for name in goal.key if goal.columns[name].type == "text")
        for part in () if coverage.name(row) in goal.plan.aliases else filter(None, parts):
            if not await web.files_may_name([word for word in name_words(bare(str(part))) if word.isascii()]):
                return True
        return False


async def _file(context: TaskContext, goal: Goal, row: Row, page: FetchedPage, found: PageRecipes) -> None:
    """File what the recipes read, and keep those that work."""
    sites = context.services.sites
    for recipe in found.recipes:
        if recipe.lists(goal.key):
            await sites.apply_once(recipe, page.source, partial(_read_list, context, goal, recipe, page))
        elif await read_own_page(context, goal, recipe, page, [row.id]):
            sites.learn(recipe)
    if page.document.shortfalls and context.wanted(row.id):  # the value may stand in what could not be read
        await context.failed(UnreadablePage(f"{page.source.url}: {' '.join(page.document.shortfalls)}"))


async def _read_list(context: TaskContext, goal: Goal, recipe: Recipe, page: FetchedPage) -> None:
    await record(context, goal, page, rows := await extract_known(context, goal, recipe, page))
    if rows:
        context.services.sites.learn(recipe)


def _leave_blank(context: TaskContext, row: Row, read: int, *, final: bool) -> None:
    reason = f"Not on the {read} {'page' if read == 1 else 'pages'} read." if read else "No page about it was found."
    # A search of the user's own documents covers them all, so finding no page there is an answer too.
    context.leave_blank(row.id, reason, read_its_page=read > 0 or not context.services.web.names, final=final)


def _has_a_place(context: TaskContext, row: Row, page: FetchedPage, column: str) -> bool:
    """Whether the row's page follows a template that has a label for this column, and so would give it if it could."""
    used = {cell.verdict.winner.source for cell in row.cells.values() if cell.verdict.winner}
    if row.cell(column).wants_second_opinion or page.source.id not in used or not page.source.host:
        return False
    uses, goal = context.state.coverage.recipe_uses, context.goal()
    recipes = context.services.sites.recipes(page.source.host, goal)
    return any(column in recipe.picks and not recipe.lists(goal.key) and uses[recipe.id] > 1 for recipe in recipes)


def _doubted(context: TaskContext, row: Row) -> dict[str, Source]:
    """By address, the pages that gave a rejected value for each cell that is wanted. The search starts elsewhere."""
    coverage = context.state.coverage
    rejected = [
        {finding.source for finding in coverage.evidence(row, column) if coverage.status(finding) == "rejected"}
        for column in context.wanted(row.id)
    ]
    sources = filter(None, map(coverage.current, sorted(set.intersection(*rejected or [set()]))))
    return {source.url: source for source in sources if context.services.web.permits(source.url)}


def _is_own(context: TaskContext, row: Row, page: FetchedPage) -> bool:
    """Whether the page is about this row alone, and not about a namesake that has nothing to do with the question."""
    goal, subject, document = context.goal(), context.services.subject(row), page.document
    if not (is_own(context, row, page, topic_of(goal)) or is_titled(goal, subject, document, topic_of(goal))):
        return False
    if not page.source.host or page.source.url == row.url or named_site(goal, subject):
        return True
    return 2 * len(missing_names(goal.plan, f"{opening(document)} {document.text}")) <= len(question_names(goal.plan))


async def _pages(context: TaskContext, row: Row, skipped: Collection[str]) -> AsyncIterator[tuple[FetchedPage, bool]]:
    """Each page, and whether it is about this row alone."""
    pages, seen, topic = context.services.pages, set(skipped), topic_of(context.goal())
    for source in stored_sources(context, row):
        if source.url not in seen:
            seen.add(source.url)
            context.tried.append(source.url)
            pages.keep(page := await pages.stored(source))
            yield page, _is_own(context, row, page)
    async for url in _addresses(context, row, topic):
        if url not in seen:
            seen.add(url)
            if opened := await context.open(url):
                pages.keep(opened)
                yield opened, _is_own(context, row, opened)


async def _addresses(context: TaskContext, row: Row, topic: str) -> AsyncIterator[str]:
    if row.url:
        yield row.url
    goal, subject = context.goal(), context.services.subject(row, context.wanted(row.id))
    if row.origin == "found" and not has_letters(subject.name):
        return  # a year or a number means nothing away from its list, and only a model could tell what is meant
    site = named_site(goal, subject)
    queries = (
        [f"{subject.name} {site}", subject.name] if site else [*row_queries(goal, subject), column_query(goal, subject)]
    )
    for query in dict.fromkeys(queries):
        hits = [hit for hit in await context.search(query) if f".{host_of(hit.url)}".endswith(f".{site}") or not site]
        for hit in rank_hits(context, subject, topic, query, hits)[:PAGES_A_SEARCH]:
            yield hit.url
    for url in context.services.web.seeds[:PAGES_A_SEARCH]:
        yield url


async def suggest(context: TaskContext, row: Row, unsure: Iterable[tuple[FetchedPage, Recipe]]) -> None:
    """A table's recipe serves all of its rows at once. None is learned, since it would then fill cells."""
    goal = context.goal()
    for page, recipe in unsure:
        if not recipe.picks.keys() & set(context.wanted(row.id)):
            continue
        if recipe.lists(goal.key):
            await context.services.sites.apply_once(recipe, page.source, partial(_for_all, context, goal, recipe, page))
        else:
            for extracted in _as_suggestions(goal, await extract(recipe, page, goal)):
                if context.row(row.id):
                    file_claims(context, goal, page, row, extracted)
    for column in context.wanted(row.id):
        for best in open_suggestions(context.state.coverage, row, column)[:1]:
            context.reasons[row.id, column] = f'A page has "{best.label}", which might be it. See `suggestions`.'


async def _for_all(context: TaskContext, goal: Goal, recipe: Recipe, page: FetchedPage) -> None:
    await record(context, goal, page, _as_suggestions(goal, await extract_known(context, goal, recipe, page)))


def _as_suggestions(goal: Goal, rows: list[ExtractedRow]) -> list[ExtractedRow]:
    """The key only says whose line it is, and is no finding."""
    return [
        ExtractedRow(
            {
                n: structs.replace(claim, suggested=True, recipe=None)
                for n, claim in row.claims.items()
                if n not in goal.key
            },
            key_parts={name: claim.value for name, claim in row.claims.items() if name in goal.key},
        )
        for row in rows
    ]

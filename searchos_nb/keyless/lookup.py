"""Fills one row's cells from its own page's fields, its line in a table, and prose."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

from msgspec import structs

from searchos_nb.engine import FetchedPage, TaskContext
from searchos_nb.engine import lookup as pages
from searchos_nb.engine.recorder import record_claims
from searchos_nb.errors import UnreadablePage
from searchos_nb.extract import ExtractedRow, Goal, Recipe, TargetRow
from searchos_nb.extract.entities import has_letters, in_context, match_title, topic_of
from searchos_nb.extract.recipes import bind_to_table
from searchos_nb.extract.records import NameIndex
from searchos_nb.extract.site_contacts import without_site_contacts
from searchos_nb.keyless import prose, topic
from searchos_nb.keyless.dating import Dating, asked_period, dating_of, only_latest
from searchos_nb.keyless.filters import named_value_checks, values_of
from searchos_nb.keyless.labels import SURE, LabelMatch, LabelOffer
from searchos_nb.keyless.lexicon import YEAR
from searchos_nb.keyless.matching import LabelMatcher, assign_labels, with_link_of
from searchos_nb.keyless.models import Embedder, Reader
from searchos_nb.keyless.named_lists import NamedLists
from searchos_nb.keyless.offers import (
    field_offers,
    key_places,
    pick_of,
    share_of_names,
    table_offers,
    table_recipe,
    without_site,
)
from searchos_nb.keyless.properties import as_property, described
from searchos_nb.keyless.question import read_conditions
from searchos_nb.keyless.siblings import is_meant_instead, is_named_better, tables_meant
from searchos_nb.pages import Document, Table
from searchos_nb.state import Row
from searchos_nb.values import show
from searchos_nb.web import host_of, on_host

# Higher than in a list of the rows: among a page's many labels, some always look alike.
LIKELY_HEADER = 0.69
LIKELY_FIELD = 0.75
PAGES_PER_SEARCH = 2
REMEMBERED_PAGES = 64
LONG_TABLE = 0.8  # with so few names to its lines, a table has a line for each country, say, of each row


@dataclass
class PageMemory:
    """What the rows' look-ups learn of one page. It is worked out once, however many rows the page is read for."""

    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    offers: dict[int, list[LabelOffer]] = field(default_factory=dict)  # by table
    unsure: dict[tuple[object, ...], list[Recipe]] = field(default_factory=dict)  # by what a table was asked for
    names: NameIndex = field(default_factory=NameIndex)
    is_passed_over: bool | None = None  # None until that is known

    def lines(self, goal: Goal, subject: TargetRow, page: Document) -> Iterator[tuple[int, tuple[int, ...]]]:
        """For each of the row's lines, its table and the places of the key there."""
        key = [show(subject.key[name], goal.columns[name]) for name in goal.key]
        for number, table in enumerate(page.tables):
            if number not in self.offers:
                self.offers[number] = table_offers(page, table, goal.columns.values())
            for place in key_places(goal, self.offers[number]):
                yield from ((number, places) for places in self.names.places_of(key, page, number, place))


class RunMemory:
    """What the look-ups of one run share."""

    def __init__(self) -> None:
        self.of_page = lru_cache(REMEMBERED_PAGES)(lambda source_id: PageMemory())
        self.lists = NamedLists()


async def look_up(memory: RunMemory, embedder: Embedder, reader: Reader | None, context: TaskContext) -> str:
    """The job for one row's empty cells. With no `reader` it takes only labels that are sure, and so never waits."""
    for row in context.rows(context.task.rows[:1]):
        if await pages.is_in_no_file(context, row):
            context.leave_blank(row.id, "No document has its name.", shows_absence=True)
        else:
            await RowLookup(context, row, LabelMatcher(embedder, reader), memory).run()
    return ""


@dataclass
class RowLookup:
    """One look for a row's empty cells."""

    context: TaskContext
    row: Row
    matcher: LabelMatcher
    memory: RunMemory
    unsure: list[tuple[FetchedPage, Recipe]] = field(default_factory=list)  # their labels might hold the columns
    has_own_page: bool = False

    @property
    def subject(self) -> TargetRow:
        return self.context.services.target_row(self.row, self.context.wanted_columns(self.row.id))

    async def run(self) -> None:
        """Read the row's pages until its cells are filled, and record why any stay blank."""
        context, row = self.context, self.row
        final = bool(self.matcher.reader)  # a look with the reader is the last
        read = 0
        async for page in self._pages():
            if await self._is_passed_over(page):
                continue
            context.services.pages.keep(page)
            read += 1
            gained_before = context.gained
            own = self._is_own(page)
            self.has_own_page |= own
            # A list that one task has just read serves those that wait here.
            async with self.memory.of_page(page.source.id).turn:
                await pages.read_by_recipes(context, row.id, page, own)
                if context.wanted_columns(row.id):
                    await self._read(page, own)
            is_enough = own and context.gained > gained_before and not final
            if is_enough:
                context.services.sites.note_own_page(page.source.url)
            open_cells = [row.cell(column) for column in context.wanted_columns(row.id)]
            if not open_cells or (is_enough and not any(cell.wants_second_opinion for cell in open_cells)):
                break
        await self.memory.lists.read_by_recipes(context)
        for page, recipe in self.unsure if final else ():
            if recipe.picks.keys() & set(context.wanted_columns(row.id)):
                await pages.read_by_recipe(context, row.id, page, structs.replace(recipe, suggests=True))
        if final and self.matcher.fault:
            await context.record_fault(self.matcher.fault)
        reason = f"Not on the {read} {'pages' if read > 1 else 'page'} read." if read else "No page about it was found."
        # A search of the user's own documents covers them all, so finding no page there is an answer too.
        context.leave_blank(
            row.id, reason, shows_absence=read > 0 or not context.services.web.service_names, final=final
        )

    async def _pages(self) -> AsyncIterator[FetchedPage]:
        """The row's stored pages, and then those that are new."""
        context = self.context
        seen = set()
        for source in (source for source in pages.stored_sources(context, self.row) if source.url not in seen):
            seen.add(source.url)
            context.tried.append(source.url)
            yield await context.services.pages.stored(source)
        async for url in (url async for url in self._addresses() if url not in seen):
            seen.add(url)
            if page := await context.open(url):
                yield page

    async def _addresses(self) -> AsyncIterator[str]:
        """Where the row's pages may be: its list's link, the best search results, and the pages that the user named."""
        context = self.context
        goal = self.context.goal()
        subject, first = self.subject, goal.key[0]
        if self.row.url:
            yield self.row.url
        if self.row.origin == "found" and not has_letters(subject.name):
            return  # a year or a number means nothing away from its list, and only a model could tell what is meant
        site = topic.named_site(goal, subject)
        planned = [*pages.row_queries(goal, subject), pages.column_query(goal, subject)]
        for query in dict.fromkeys([f"{subject.name} site:{site}", subject.name] if site else planned):
            hits = [hit for hit in await context.search(query) if not site or on_host(hit.url, site)]
            for rank, hit in enumerate(pages.rank_hits(context, subject, topic_of(goal), query, hits)):
                # The user may have a file for each column, such as one for each year.
                if rank < PAGES_PER_SEARCH + (0 if host_of(hit.url) else len(subject.wanted) - 1):
                    yield hit.url
        for url in context.services.web.named_urls[:PAGES_PER_SEARCH]:
            yield url
        if self.row.origin != "found" and not (self.has_own_page or context.services.is_confidential(self.row)):
            name = show(subject.key[first], goal.columns[first])
            for url in await self.memory.lists.pages_with(context, name):
                yield url
            if not goal.key[1:] and (link := self.memory.lists.link_of(name)):
                yield link

    async def _is_passed_over(self, page: FetchedPage) -> bool:
        """Whether the page is one of several files with the same headers, and the question means another."""
        memory, context = self.memory.of_page(page.source.id), self.context
        if memory.is_passed_over is None and not page.source.host and page.document.tables:
            goal, url = context.goal(), page.source.url
            hits = await context.services.web.search_files(goal.plan.scope)
            others = filter(None, [await context.open(hit.url) for hit in hits if is_named_better(goal, hit.url, url)])
            memory.is_passed_over = any(is_meant_instead(goal, other.document, page.document) for other in others)
            if memory.is_passed_over:
                context.services.note(f"{url} was not used, as the question names another file with its headers.")
        return bool(memory.is_passed_over)

    def _is_own(self, page: FetchedPage) -> bool:
        """Whether the page is about this row alone, and not about a namesake that the question is not about."""
        goal = self.context.goal()
        subject, document = self.subject, page.document
        about = topic.title_words(goal, subject)
        if pages.is_own_page(self.context, self.row, page, about) or topic.is_titled(goal, subject, document):
            is_pointed_at = page.source.url == self.row.url or topic.named_site(goal, subject)
            return bool(is_pointed_at) or topic.is_about_the_one_meant(goal, subject, document)
        return False

    async def _read(self, page: FetchedPage, own: bool) -> None:
        """Match the page's labels to columns, record what stands under them, and put what is left to the reader."""
        context = self.context
        await context.step("read", page.source.url)
        goal = context.goal()
        page = replace(page, document=without_site_contacts(page.document, self.subject.names))
        subject, document = self.subject, page.document
        on_topic = topic.is_on_topic(goal.plan, document) and topic.has_source(goal, document)
        recipes = await self._from_fields(goal, page) if own else []
        if not own and self.matcher.reader and match_title(subject.name, document.title) != "different":
            # It may be a namesake's page or a variant's, as "Heron lamp XL" is.
            self.unsure += [(page, recipe) for recipe in await self._from_fields(goal, page)]
        if document.tables and on_topic:
            recipes += await self._from_tables(goal, page, own)
        for recipe in recipes:
            if await pages.read_by_recipe(context, self.row.id, page, recipe):
                context.services.sites.learn(recipe)
        if document.shortfalls and context.wanted_columns(self.row.id):  # the value may stand in what could not be read
            await context.record_fault(UnreadablePage(f"{page.source.url}: {' '.join(document.shortfalls)}"))
        is_about = own or (on_topic and in_context(subject.context, document))
        if self.matcher.reader and is_about:
            left = [name for name in subject.wanted if not any(name in recipe.picks for recipe in recipes)]
            claims = await prose.read_values(goal, subject, left, document, own, self.matcher)
            if claims and context.row(self.row.id):
                record_claims(context, goal, page, self.row, ExtractedRow(claims))

    async def _from_fields(self, goal: Goal, page: FetchedPage) -> list[Recipe]:
        """The recipes for the row's own page: one for each column, so that a wrong one can go alone."""
        subject = self.subject
        offers = field_offers(page.document, subject.name, topic_of(goal), goal.columns[goal.key[0]].name)
        unkeyed = ((n, column) for n, column in described(goal, offers).items() if n not in goal.table.key)
        columns = {name: without_site(column, goal.question, page.document) for name, column in unkeyed}
        used = {cell.verdict.winner.label for cell in self.row.cells.values() if cell.verdict.winner}
        # A label that recurs is about the page's parts, such as a season's games. One over prose is a heading.
        free = {offer for offer in offers if offer.once and not (offer.path or offer.wordy or offer.slot in used)}
        period = asked_period(goal)
        scores = await self.matcher.scores(columns, offers, period=period)
        recipes: list[Recipe] = []
        for name, column in columns.items():
            matches = await as_property(column, goal.plan.scope, offers, scores[name], self.matcher)
            scores[name] = [m for m in matches if m.score >= SURE or (m.offer in free and name in subject.wanted)]
        scores = await self.matcher.second_opinion(columns, scores)
        picked, unsure = assign_labels(scores, LIKELY_FIELD if self.matcher.reader else SURE)
        for name, (offer, score, *_) in (picked | unsure).items():
            picks = {name: pick_of(offer, columns[name])}
            confidence = min(0.85, round(score, 1))
            dated_to = period if columns[name].numeric else ""  # a film's title has its own year
            recipe = Recipe("page", page.source.host, picks, confidence=confidence, period=dated_to)
            if name in picked:
                recipes.append(recipe)
            else:
                self.unsure.append((page, recipe))
        return recipes

    async def _from_tables(self, goal: Goal, page: FetchedPage, own: bool) -> list[Recipe]:
        """The recipes for the tables that have a line for the row. Each serves all rows, so it is given once."""
        memory = self.memory.of_page(page.source.id)
        subject, matcher, document = self.subject, self.matcher, page.document
        recipes = []
        found = await asyncio.to_thread(Counter, memory.lines(goal, subject, document))
        for (number, places), lines in found.items():
            table = document.tables[number]
            is_declared = document.is_page_data(table.span.start)
            if (own or topic.named_site(goal, subject)) and (table.layout == "cards" or is_declared):
                continue  # they show other things, such as reviews and variants, which may have the row's name
            asked = (number, places, tuple(goal.columns.values()), subject.wanted, bool(matcher.reader))
            if asked not in memory.unsure or not self.context.settings.recipes:  # then nothing keeps a recipe
                offers = memory.offers[number]
                columns = {name: column for name, column in described(goal, offers).items() if name not in goal.key}
                dating = dating_of(goal, document, table, offers, listing=False)
                unkeyed = [offer for place, offer in enumerate(offers) if place not in places]
                scores = await matcher.scores(columns, unkeyed, period=dating.labels)
                scores = with_link_of(offers[places[0]], offers, columns, scores)
                scores = await matcher.second_opinion(columns, scores, offers)
                picked, unsure = assign_labels(scores, LIKELY_HEADER if matcher.reader else SURE)
                key = {name: LabelMatch(offers[place], 1) for name, place in zip(goal.key, places, strict=True)}
                if lines > 1 and subject.context and not picked.keys() & set(goal.plan.context):
                    continue  # nothing tells the row from its namesakes
                write = partial(_lookup_recipe, goal, document, table, offers, dating)
                if picked.keys() & set(subject.wanted) and (recipe := await asyncio.to_thread(write, key | picked)):
                    recipes.append(recipe)
                guesses = [key | {name: guess} for name, guess in unsure.items() if matcher.reader]
                memory.unsure[asked] = list(filter(None, [await asyncio.to_thread(write, guess) for guess in guesses]))
            self.unsure += ((page, recipe) for recipe in memory.unsure[asked])
        return recipes


def _lookup_recipe(
    goal: Goal, page: Document, table: Table, offers: list[LabelOffer], dating: Dating, picked: dict[str, LabelMatch]
) -> Recipe | None:
    """The recipe for those of a table's lines that the question means. None if it means another table."""
    meant = [place for place, other in tables_meant(goal, page, table, picked, listing=False) if other is table]
    if not meant or (dating.conflict and not dating.values):  # a recipe with a period says itself why it gives nothing
        return None
    checks = [] if dating.values else list(dating.checks)
    if share_of_names(goal, table, picked) <= LONG_TABLE:
        # The years are left to `dating`, since a column may name another, and an exclusion names no wanted value.
        phrase = YEAR.sub("", read_conditions(goal.plan.scope).topic)
        slots = {match.offer.slot for match in picked.values()}
        unasked = (column for slot, column in values_of(table).items() if slot not in slots)
        checks += named_value_checks(goal, phrase, page, table, unasked)
    recipe = table_recipe(goal, page, table, picked, dating.values)
    recipe = only_latest(goal, structs.replace(recipe, checks=tuple(checks)), offers)
    return recipe if meant == [None] else bind_to_table(recipe, page, table)

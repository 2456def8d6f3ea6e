"""A row's cells, in looks: code follows the row's leads to pages, and the model reads them and gives new leads.

The first few rows also show where a site keeps each row's page, which saves a search for each of the others.
"""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice, product
from urllib.parse import quote, urljoin

from msgspec import structs

from searchos_nb.agents.read import LONG_DOCUMENT, PageReader, RowOutcome
from searchos_nb.engine import FetchedPage, TaskContext, dispatch
from searchos_nb.engine.context import gather_or_cancel
from searchos_nb.engine.lookup import (
    column_query,
    is_on_named_site,
    is_own_page,
    names_another_row,
    rank_hits,
    read_by_recipes,
    read_listing,
    row_queries,
    stored_sources,
    title_fit,
)
from searchos_nb.extract import TargetRow
from searchos_nb.extract.entities import topic_of, url_shape
from searchos_nb.extract.induction import Example, induce
from searchos_nb.llm.prompts import clip
from searchos_nb.pages import Span
from searchos_nb.state import Lead, Row
from searchos_nb.state import events as e
from searchos_nb.state.rows import key_text
from searchos_nb.text import fold
from searchos_nb.web import Hit, host_of

FEW_ROWS = 20  # so many are simply read together
MAX_LOOKS = 5  # that the model may ask for, before a search agent takes over
LOOKS_BY_CODE = 2  # where the model gives no lead
MAX_LEADS = 4  # followed for a row in one look
RESULTS_KEPT = 4
CLEAR_TITLE = 0.75  # how like the row's name a title must be for its page to be opened alone
MIN_ROWS_FOR_A_RECIPE = 8  # rows that are still to be read

Spelling = Callable[[str], str]

MIN_EXAMPLE_PAGES = 3  # pages that must share a folder, or fit a pattern
NAMES_IN_QUERY = 8
INDEX_SEARCHES = 3
INDEX_PAGES = 5  # opened for each


async def follow_leads(context: TaskContext) -> str:
    """The "lookup" job: fetch one row's pages, read them by recipes, and leave the rest waiting for the model."""
    (row_id,) = context.task.rows
    if not (row := context.row(row_id)):
        return ""
    search = _PageSearch(context, row)
    for lead in context.state.coverage.leads.get(row_id) or await search.known_pages():
        await search.follow(lead)
    if not search.has_likely_page and not _tried(context, row):
        for query in row_queries(context.goal(), context.services.target_row(row)):
            await search.follow(Lead("search", query))
    if not context.row(row_id):
        return ""
    if not context.wanted_columns(row_id):
        context.store.commit(e.Led(row_id, ()))
    elif any(lead.kind == "page" for lead in search.leads):
        if context.fault:  # the pages that are left cannot show that a value is absent
            context.leave_blank(row_id, "", shows_absence=False, final=False)
        context.store.commit(e.Led(row_id, tuple(search.leads)))
    else:
        # A search of the user's own documents covers them all, so finding no page there is an answer too.
        why = "No other page about it was found." if stored_sources(context, row) else "No page about it was found."
        context.leave_blank(row_id, why, shows_absence=not context.services.web.service_names, final=False)
        context.store.commit(e.Led(row_id, _leads_by_code(context, row, search.leads)))
    return ""


class _PageSearch:
    """Turns one row's leads into pages."""

    def __init__(self, context: TaskContext, row: Row) -> None:
        self._context, self._row, self._topic = context, row, topic_of(context.goal())
        self._seen = _tried(context, row)
        self.leads: list[Lead] = []
        self.has_likely_page = False

    async def known_pages(self) -> list[Lead]:
        """The pages that gave the row's other values, and the one that its list links to."""
        context, row = self._context, self._row
        cells = {column: row.cell(column) for column in context.wanted_columns(row.id)}
        stored = stored_sources(context, row)
        if row.origin == "joined":
            found = {column for column in row.cells if row.cell(column).findings}
            if found.issubset(context.goal().table.key):  # it has only its name
                return await self._links_from_its_name()
        if any(cell.wants_second_opinion and cell.verdict.winner for cell in cells.values()):
            self._seen |= {source.url for source in stored}
            return []
        unread = [
            s
            for s in stored
            if any(cell.reopened or (s.id, c) not in context.state.listed for c, cell in cells.items())
        ]
        linked = [Lead("open", row.url)] if row.url and row.url not in {source.url for source in stored} else []
        self._seen |= {source.url for source in stored}
        # After a rejection, the page that misled is not the only one to ask.
        self.has_likely_page = bool(unread) and not any(cell.rejected for cell in cells.values())
        return [*(Lead("page", source.id) for source in unread[:2]), *linked]

    async def _links_from_its_name(self) -> list[Lead]:
        """The link on a joined row's name, in the other row's page that named it."""
        services = self._context.services
        leads = []
        for finding in filter(None, (cell.verdict.winner for cell in self._row.cells.values())):
            page = await services.pages.stored(services.state.coverage.sources[finding.source])
            name = Span(*finding.raw_span)
            leads += [link.url for link in page.document.links if link.span.overlaps(name)]
        return [Lead("open", url) for url in leads[:1]]

    async def follow(self, lead: Lead) -> None:
        """Carry out a lead's search or open its page, and keep what that gives for the model."""
        context = self._context
        if lead.kind == "result":
            self.leads.append(lead)
        elif not context.wanted_columns(self._row.id):
            return
        elif lead.kind == "page":
            self.has_likely_page |= bool(context.state.coverage.leads.get(self._row.id))
            await self._take(await context.services.pages.stored(context.state.coverage.sources[lead.target]), lead)
        elif lead.kind == "search":
            await self._search(lead.target)
        elif page := await context.open(lead.target):
            own = await self._take(page, lead)
            self.has_likely_page |= own or lead.target == self._row.url
        else:
            self.leads.insert(0, Lead("result", lead.target, "Could not be opened:"))

    async def _search(self, query: str) -> None:
        """Open the best hit, and the next too if that is a close rival. The model is told of the others."""
        context = self._context
        subject = self._context.services.target_row(self._row)
        hits = await context.search(query)
        if not hits and "site:" in query and not context.fault:
            hits = await context.search(" ".join(word for word in query.split() if not word.startswith("site:")))
        ranked = [hit for hit in rank_hits(context, subject, self._topic, query, hits) if hit.url not in self._seen]
        if (best_fit := await self._open_best(ranked, query, subject)) is not None:
            await self._open_runner_up(ranked, query, subject, best_fit)
        self.leads += [Lead("result", hit.url, hit.title) for hit in ranked[:RESULTS_KEPT]]

    async def _open_best(self, ranked: list[Hit], query: str, subject: TargetRow) -> float | None:
        """Open the first hit that exists, and take it off `ranked`.

        Return None if no other is needed. Otherwise return how well its title fits, or -1 if it could not be had.
        """
        context = self._context
        while ranked and context.wanted_columns(self._row.id):
            hit = ranked.pop(0)
            self._seen.add(hit.url)
            faults_before = len(context.faults)
            if page := await context.open(hit.url):
                own = await self._take(page, Lead("page", page.source.id, query=query))
                fit = title_fit(subject, hit)
                is_on_site = partial(is_on_named_site, context, query)
                is_alone_on_site = is_on_site(hit) and not any(map(is_on_site, ranked))
                is_clear = own or fit >= CLEAR_TITLE or is_alone_on_site or len(page.document.text) > LONG_DOCUMENT
                return None if is_clear else fit
            if len(context.faults) > faults_before:
                return -1
        return None

    async def _open_runner_up(self, ranked: list[Hit], query: str, subject: TargetRow, best_fit: float) -> None:
        """Open the next hit too, if its title fits more than half as well and is no other row's."""
        context = self._context
        if not (ranked and context.wanted_columns(self._row.id)):
            return
        hit = ranked[0]
        if names_another_row(subject, hit) or title_fit(subject, hit) <= best_fit / 2:
            return
        self._seen.add(ranked.pop(0).url)
        faults_before = len(context.faults)
        page = await context.open(hit.url)
        del context.faults[faults_before:]  # a second best that cannot be had says nothing about the row
        if page:
            await self._take(page, Lead("page", page.source.id, query=query))

    async def _take(self, page: FetchedPage, lead: Lead) -> bool:
        """Read a page by recipes, and keep it for the model. Gives whether it is the row's own."""
        context, row = self._context, self._row
        context.services.pages.keep(page)
        self._seen.add(page.source.url)
        own = is_own_page(context, row, page, self._topic)
        await read_by_recipes(context, row.id, page, own)
        goal = context.goal()
        placed = {
            c
            for r in context.services.sites.recipes(page.source.host, goal)
            if not r.lists_rows(goal.key)
            for c in r.picks
        }
        brief = own and not (lead.words or lead.lines) and placed.issuperset(context.wanted_columns(row.id))
        self.leads.append(structs.replace(lead, kind="page", target=page.source.id, brief=brief))
        return own


async def read_waiting(reader: PageReader, context: TaskContext) -> str:
    """The "read" job: read the pages that wait for a batch of rows."""
    coverage = context.state.coverage
    topic = topic_of(context.goal())
    leads = {row: coverage.leads.get(row, ()) for row in context.task.rows}
    pages: dict[int, list[tuple[FetchedPage, Lead]]] = defaultdict(list)
    results: dict[int, list[Lead]] = {}
    for row in context.rows(leads):
        results[row.id] = [lead for lead in leads[row.id] if lead.kind == "result"]
        for lead in (lead for lead in leads[row.id] if lead.kind == "page"):
            if context.services.web.permits((source := coverage.sources[lead.target]).url):
                context.services.pages.keep(page := await context.services.pages.stored(source))
                own = is_own_page(context, row, page, topic)
                await read_by_recipes(context, row.id, page, own)  # one may have been learned since
                pages[row.id].append((page, lead))
    unsure = {r: hits for r, hits in results.items() if not _has_own_page(context, r, pages[r], topic)}
    outcomes = await reader.read(context, pages, unsure)
    await learn_recipes(context, outcomes)
    for row in context.rows(leads):
        tried = [step for page, lead in pages[row.id] for step in (lead.query, page.source.url) if step]
        _conclude(context, row, outcomes[row.id], tried, results.get(row.id, []))
    return f"{context.gained} cells filled"


def _has_own_page(context: TaskContext, row_id: int, pages: Sequence[tuple[FetchedPage, Lead]], topic: str) -> bool:
    row = context.row(row_id)
    return row is not None and any(is_own_page(context, row, page, topic) for page, _ in pages)


def close_absent(context: TaskContext, row: Row, outcome: RowOutcome, tried: Sequence[str]) -> None:
    """Close the cells for which the model has seen the right source, and found no value in it."""
    for column in (column for column in context.wanted_columns(row.id) if column in outcome.absent):
        context.reasons.pop((row.id, column), None)
        reason, read_whole = outcome.absent[column]
        context.leave_blank(row.id, reason, shows_absence=read_whole, columns=[column], tried=tried)


def _conclude(
    context: TaskContext, row: Row, outcome: RowOutcome, tried: Sequence[str], results: Sequence[Lead]
) -> None:
    """After a reading: record why a row's cells are still blank, and where to look next."""
    close_absent(context, row, outcome, tried)
    leads: tuple[Lead, ...] = ()
    if context.wanted_columns(row.id):
        said = clip(" ".join(dict.fromkeys([*outcome.notes, *outcome.problems])), 500)
        # A value that was seen and could not be recorded, or that may stand in a part not yet shown, is not absent.
        exhausted = outcome.read_its_page and not (outcome.problems or outcome.leads)
        context.leave_blank(row.id, said or "Not on the pages read.", shows_absence=exhausted, final=False, tried=tried)
        if not outcome.leads:
            leads = _leads_by_code(context, row, results)
        elif _looks(context, row) < MAX_LOOKS:
            leads = (*list(dict.fromkeys(outcome.leads))[:MAX_LEADS], *results)
    context.store.commit(e.Led(row.id, leads))


def _leads_by_code(context: TaskContext, row: Row, leads: Sequence[Lead]) -> tuple[Lead, ...]:
    """Where to look when the model has no idea: the planned searches, the next hits, or a search for the columns."""
    if not (wanted := context.wanted_columns(row.id)) or _looks(context, row) >= LOOKS_BY_CODE:
        return ()
    goal = context.goal()
    subject = context.services.target_row(row, wanted)
    tried = _tried(context, row)
    planned = [Lead("search", query) for query in row_queries(goal, subject) if query not in tried]
    seeds = [Lead("open", url) for url in context.services.web.named_urls[:2] if url not in tried]
    return tuple(planned or [Lead("search", column_query(goal, subject)), *seeds])


def _looks(context: TaskContext, row: Row) -> int:
    return max((len(row.cell(column).looks) for column in context.wanted_columns(row.id)), default=0)


def _tried(context: TaskContext, row: Row) -> set[str]:
    return {step for column in context.wanted_columns(row.id) for look in row.cell(column).looks for step in look.tried}


async def learn_recipes(context: TaskContext, outcomes: Mapping[int, RowOutcome]) -> None:
    """Where many rows are still to be read, turn the places that the model quoted into recipes for them."""
    state = context.state
    goal = context.goal()
    others = (
        row for row in dispatch.rows_to_research(state) if row.id not in outcomes and dispatch.open_columns(state, row)
    )
    if not context.settings.recipes or len(list(islice(others, MIN_ROWS_FOR_A_RECIPE))) < MIN_ROWS_FOR_A_RECIPE:
        return
    examples: defaultdict[tuple[str, str], list[Example]] = defaultdict(list)
    pages: dict[str, FetchedPage] = {}
    for row in context.rows(outcomes):
        parts = context.services.target_row(row).key.items()
        key = {column: key_text(value, goal.columns[column]) for column, value in parts if column in goal.key}
        for column, page, claim in outcomes[row.id].claims:
            own = is_own_page(context, row, page, topic_of(goal))
            pages[page.source.id] = page
            read = (claim.value, claim.raw) if claim else ()
            examples[page.source.host, column].append(Example(page.document, key, own, *read))
            if own and claim:
                context.services.sites.note_own_page(page.source.url)
    for (host, column), shown in examples.items():
        for recipe in await asyncio.to_thread(list, induce(column, goal.columns, shown)):
            if recipe.id in context.state.dropped_recipes:
                continue
            if recipe.id not in context.state.recipes:
                context.services.sites.learn(recipe)
                context.store.commit(e.RecipeQuestioned(recipe.id, column))
            lists = [page for page in pages.values() if page.source.host == host and recipe.lists_rows(goal.key)]
            await gather_or_cancel(read_listing(context, goal, recipe, page) for page in lists)


async def map_site(context: TaskContext) -> str:
    """Run the "map" job: give the remaining rows the likely addresses of their pages.

    An address is only a lead. Its page must still prove to be the row's.
    """
    state = context.state
    own = [(row, source.url) for row, source in context.services.sites.own_pages() if source.host]
    shapes = Counter(url_shape(url) for _, url in own).most_common(1)
    if not shapes or shapes[0][1] < MIN_EXAMPLE_PAGES or state.plan.other_row_queries:
        return "The rows' pages are not on one site."
    examples = [(row, url) for row, url in own if url_shape(url) == shapes[0][0]]
    gaps = ((row, columns) for row, columns in dispatch.open_cells_by_row(state) if row.table == examples[0][0].table)
    rows = [row for row, columns in gaps if _needs_address(context, row, columns)]
    if pattern := address_pattern([(state.coverage.row_name(row), url) for row, url in examples]):
        addresses = {row.id: pattern(state.coverage.row_name(row)) for row in rows}
    else:
        addresses = await _from_index(context, rows, examples[0][1]) if rows else {}
    context.store.commit(*(e.Led(row, (Lead("open", url),)) for row, url in addresses.items()))
    return f"{len(addresses)} of {len(rows)} addresses"


def _needs_address(context: TaskContext, row: Row, columns: Sequence[str]) -> bool:
    """Whether a row may be sought on the web, and nothing has been found or tried for it yet."""
    state = context.state
    if context.services.is_confidential(row):
        return False
    if row.url or row.id in state.coverage.leads or state.frontier.on_row(row.id):
        return False
    cells = (cell for column, cell in row.cells.items() if column not in state.plan.main.key)
    has_value = any(cell.findings and cell.verdict.winner for cell in cells)
    return not has_value and not any(row.cell(column).looks for column in columns)


def address_pattern(examples: Sequence[tuple[str, str]]) -> Spelling | None:
    """Return a function from a row's name to its address, if most (name, address) examples follow one pattern."""
    fits: Counter[tuple[Spelling, str, str]] = Counter()
    for spell, (name, url) in product(_spellings(), examples):
        before, spelled, after = url.rpartition(spell(name) or " ")
        is_in_path = spelled and before.count("/") > 2  # and not in its host
        fits[spell, before, after] += 1 if is_in_path else 0
    ((spell, before, after), count), *_ = fits.most_common(1)
    return (
        (lambda name: before + spell(name) + after) if count >= max(MIN_EXAMPLE_PAGES, 0.75 * len(examples)) else None
    )


def _spellings() -> Iterator[Spelling]:
    """Yield the ways in which a site may write a name in an address."""

    def number(width: int) -> Spelling:
        return lambda name: re.sub(r"\D", "", name).zfill(width) if re.fullmatch(r"\D*\d+\D*", name) else ""

    def as_written(space: str) -> Spelling:
        return lambda name: quote(name.replace(" ", space), safe="(),'+")

    def slug(space: str) -> Spelling:
        return lambda name: quote(space.join(re.findall(r"[^\W_]+", fold(name))))

    yield from map(as_written, "_-+ ")
    yield from map(slug, ("-", "_", ""))
    yield from map(number, range(7, 0, -1))  # the widest first, or a zero of its padding would pass for a prefix


async def _from_index(context: TaskContext, rows: Sequence[Row], example: str) -> dict[int, str]:
    """Look for pages of the site that link to the rows' pages by their names."""
    found: dict[int, set[str]] = {}
    pages = [example, urljoin(example.rstrip("/"), ".")]
    missing = list(rows)
    for _ in range(INDEX_SEARCHES):
        names = [context.state.coverage.row_name(row) for row in missing[:: len(missing) // NAMES_IN_QUERY + 1]]
        hits = await context.search(f"{' '.join(names)} site:{host_of(example)}")
        lists = [hit.url for hit in hits if url_shape(hit.url) != url_shape(example) and hit.url not in context.tried]
        for page in filter(None, await gather_or_cancel(map(context.open, dict.fromkeys(pages + lists[:INDEX_PAGES])))):
            for link in (link for link in page.document.links if url_shape(link.url) == url_shape(example)):
                if len(named := context.services.rows.named(rows[0].table, link.text)) == 1:
                    found.setdefault(named[0].id, set()).add(link.url.partition("#")[0])
        left = [row for row in missing if row.id not in found]
        if len(left) <= INDEX_PAGES or len(left) == len(missing):
            break
        pages = []
        missing = left
    context.faults.clear()  # a search for each row is still to come
    return {row.id: urls.pop() for row in rows if len(urls := found.get(row.id, set())) == 1}

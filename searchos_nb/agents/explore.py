"""Finding the rows: the model reads the likeliest pages, takes rows from them, and says where to look next.

It quotes the rows of a short list. For a long one it writes a rule, which code turns into a recipe and applies.
"""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import NamedTuple

from searchos_nb.agents import replies
from searchos_nb.agents.prompting import (
    PageRequest,
    ShownPages,
    describe_goal,
    into_calls,
    wanted_phrases,
)
from searchos_nb.agents.read import (
    CHARS_FOR_INSTRUCTIONS,
    ColumnClaim,
    PageReader,
    note_caveat,
    record_quoted,
    skipping_declined,
    unite_lists,
)
from searchos_nb.agents.rules import bind_rule, columns_to_check, naming_columns, rule_problems
from searchos_nb.engine import FetchedPage, TaskContext
from searchos_nb.engine.context import gather_or_cancel
from searchos_nb.engine.listing import ListReader, extract_rows, for_every_case, search_all
from searchos_nb.engine.pages import domain_of, is_user_document
from searchos_nb.extract import ExtractedRow, Goal
from searchos_nb.extract.answers import AnswerRefused
from searchos_nb.extract.entities import match_names
from searchos_nb.extract.recipes import BLANK
from searchos_nb.extract.views import Focus
from searchos_nb.llm.prompts import build_prompt, clip, fenced, retry_if_too_large
from searchos_nb.state import Lead, Row
from searchos_nb.state import events as e
from searchos_nb.web import Hit, host_of

MAX_WAVES = 5
PAGES_PER_WAVE = 4  # of the search results
LINKS_PER_WAVE = 60
RESULTS_SHOWN = 8
CHARS_PER_WAVE = 20_000  # which its pages share
MAX_CHARS_PER_CALL = 40_000
MIN_CHARS_PER_PAGE = 2_000
MIN_CHARS_PER_LIST = 6_000  # of a page that should hold one of several lists
CHARS_FOR_KNOWN_NAMES = 2_500


@dataclass
class ListProgress:
    """What one reading of lists gave, besides the rows that were recorded."""

    complete: bool = False
    leads: list[Lead] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # why parts of the reply could not be used


class QuotedPlace(NamedTuple):
    """Where on a page the model quoted a column's value."""

    source: str
    column: str
    offset: int


class Explorer:
    """Finds a table's rows, by searching, opening pages and having the model read their lists."""

    def __init__(self, reader: PageReader, context: TaskContext) -> None:
        self._reader, self._context = reader, context
        self._seen: set[str] = set()
        self._results: list[Hit] = []  # not opened yet
        self._history: dict[bool, list[str]] = {False: [], True: []}  # by whether it was of the user's documents
        self._list_reader = ListReader(context, context.goal())
        plan = context.state.plan
        # The separate lists that the table still lacks, by their numbers.
        self.unread_lists = (
            dict(enumerate(plan.queries, 1)) if plan.separate_lists and not context.state.row_queries else {}
        )
        # The way to each list, read or not.
        self._list_leads = [Lead("search", query) for query in self.unread_lists.values()]
        self._continued: dict[str, ListReader] = {}  # by the page at which a list goes on in another layout

    async def explore(self, queries: Sequence[str]) -> ListProgress:
        """Search in waves, until the model has the whole list or no more leads. Return the last wave's progress."""
        context = self._context
        leads = [*(Lead("open", url) for url in context.services.web.named_urls), *(Lead("search", q) for q in queries)]
        progress = ListProgress()
        for _ in range(MAX_WAVES if context.settings.explore else 1):
            opened = await self._follow(leads)
            pages = [(page, lead) for page, lead in opened if not await self._by_recipes(page, lead, leads)]
            if not pages:
                return replace(progress, complete=self._is_whole(progress), leads=[], problems=[])
            progress = await self.read(pages)
            if not (leads := progress.leads):
                break
            context.services.wake_scheduler()
        return progress

    def _is_whole(self, progress: ListProgress) -> bool:
        return not self.unread_lists if self._list_leads else progress.complete

    async def _follow(self, leads: Sequence[Lead]) -> list[tuple[FetchedPage, Lead]]:
        """Run the leads' searches, and open their links and the best results."""
        context = self._context
        named = {domain_of(site) for site in self._context.state.plan.sites}
        sources = context.state.coverage.sources
        again = [(await context.services.pages.stored(sources[k.target]), k) for k in leads if k.kind == "page"]
        links = [lead for lead in leads if lead.kind == "open" and lead.target not in self._seen]
        if unread := links[LINKS_PER_WAVE:]:
            context.services.note(f"{len(unread):,} pages that may list more rows were not read.", "page_unread")
        self._seen.update(lead.target for lead in links)
        queries = [lead.target for lead in leads if lead.kind == "search"]
        hits = await search_all(context, queries)
        # Each separate list has its best hit opened, wherever the others' are.
        lists = len(queries) if self._list_leads else 0
        most = max(PAGES_PER_WAVE, lists)
        hits = hits[:lists] + sorted(hits[lists:], key=lambda hit: domain_of(host_of(hit.url)) not in named)
        hits = [hit for hit in hits if hit.url not in self._seen]
        self._seen.update(hit.url for hit in hits[:most])
        self._results = [hit for hit in hits or self._results if hit.url not in self._seen]
        opening = [*links[:LINKS_PER_WAVE], *(Lead("result", hit.url) for hit in hits[:most])]
        opened = await gather_or_cancel(context.open(lead.target) for lead in opening)
        return again + [(page, lead) for page, lead in zip(opened, opening, strict=True) if page]

    async def _by_recipes(self, page: FetchedPage, lead: Lead, leads: Sequence[Lead]) -> bool:
        """Read a page by a known recipe, if the model asked for too many to read. Return whether it gave rows."""
        context = self._context
        goal = self._context.goal()
        recorded = 0
        if lead.kind != "open" or len(leads) <= 2 * PAGES_PER_WAVE:
            return False
        for recipe in context.services.sites.recipes(page.source.host, goal):
            if recipe.lists_rows(goal.key) and not page.document.next_url:
                rows = await extract_rows(recipe, page, goal)
                recorded += await self._list_reader.record_page(page, rows, goal, unchecked=True)
        if recorded and lead in self._list_leads:
            self.unread_lists.pop(self._list_leads.index(lead) + 1, None)
        return recorded > 0

    async def read(self, pages: Sequence[tuple[FetchedPage, Lead]]) -> ListProgress:
        """Have the model take rows from these pages, and record them."""
        goal = self._context.goal()
        progress = ListProgress()
        for page, _ in pages:
            self._context.services.pages.keep(page)

        async def read_all() -> None:
            room = self._reader.room("explore", goal, 2 * CHARS_FOR_INSTRUCTIONS)
            room = max(MIN_CHARS_PER_PAGE // 2, min(MAX_CHARS_PER_CALL, room))
            least = min(room, MIN_CHARS_PER_LIST if self._list_leads else MIN_CHARS_PER_PAGE)
            requests = _requests(goal, pages, min(room, CHARS_PER_WAVE), least)
            calls = into_calls(requests, room + 1_000, len(pages))
            ask = partial(self._ask, goal, room=room, progress=progress)
            await gather_or_cancel(
                skipping_declined(ask, call, lambda _, why: progress.problems.append(why)) for call in calls
            )

        await retry_if_too_large(read_all)
        progress.complete = self._is_whole(progress)
        for problem in progress.problems:
            self._context.record_step("warning", problem)
        return progress

    async def _ask(self, goal: Goal, requests: list[PageRequest], room: int, progress: ListProgress) -> None:
        """Make one call about some pages, and carry out its reply."""
        context = self._context
        private = requests[0].private
        shown = await ShownPages.of(requests, room, on_the_web=context.services.is_on_the_web)
        coverage = context.state.coverage
        known = [f"{row.id} {coverage.row_name(row, ', ')}" for row in coverage.candidate_rows(goal.table.name)]
        results = [
            f"{clip(hit.title, 80)} <{hit.url}>" for hit in self._results if is_user_document(hit.url) == private
        ]
        told = {
            f"{len(known)} rows are known": clip("; ".join(known), min(CHARS_FOR_KNOWN_NAMES, room // 4)),
            "Lists that are still lacking": "\n".join(
                f"{number}. {query}" for number, query in self.unread_lists.items()
            ),
            "Other results": "\n".join(results[: min(RESULTS_SHOWN, room // 1_000)]),
            "Earlier": "\n".join(self._history[private]),
        }
        extras = "\n".join(f"{title}:\n{text}" for title, text in told.items() if text)
        described = "\n".join([describe_goal(goal, private=private), *_describe_for_each(goal)])
        prompt = build_prompt(__package__, ("list", "cells"), described, str(shown), extras and fenced(extras))
        async with self._reader.call_slots:
            await context.step("read", ", ".join(request.page.source.url for request in requests))
            listing = await self._reader.models.ask("explore", prompt, replies.Listing, max_tokens=5000)
        mine = ListProgress(listing.complete, notes=[listing.note] if listing.note else [])
        note_caveat(context, listing.caveat)
        for rule in listing.rules:
            await self._apply(rule, _quoted_places(listing.rows, goal, shown), goal, shown, mine)
        for listed in listing.rows:
            await self._record_quoted_row(listed, goal, shown, mine)
        mine.leads += shown.leads(listing.next, mine.problems)
        self._add_lists(listing.more_lists, shown, mine)
        read = ", ".join(clip(request.page.source.url, 100) for request in requests[: 2 * PAGES_PER_WAVE])
        self._history[private].append(clip(f"You read {read}. {' '.join([*mine.notes, *mine.problems])}", 1_200))
        if not mine.problems:
            for number in listing.lists:
                self.unread_lists.pop(number, None)
        progress.complete |= mine.complete
        progress.leads += mine.leads
        progress.problems += mine.problems
        if not private:
            progress.notes += mine.notes

    def _add_lists(self, lists: Sequence[replies.MoreList], shown: ShownPages, progress: ListProgress) -> None:
        """Take on lists that a page has named, so that the table is not whole until each has been read."""
        for more in lists:
            for lead in shown.leads([more.next], progress.problems):
                progress.leads.append(lead)
                if lead not in self._list_leads:
                    self._list_leads.append(lead)
                    # The name is shown beside the web's pages, where a reply may search for it.
                    self.unread_lists[len(self._list_leads)] = (
                        more.name if shown.may_go_out else "a list in the user's documents"
                    )

    async def _apply(
        self,
        written: replies.Rule,
        exceptions: Sequence[QuotedPlace],
        goal: Goal,
        shown: ShownPages,
        progress: ListProgress,
    ) -> None:
        """Apply a rule that the model wrote to its page and the list's further pages, and record the rows.

        The rule does not speak for the `exceptions`, which are cells that the model quoted in the same reply.
        """
        context = self._context
        try:
            rule = bind_rule(written, goal, shown)
        except AnswerRefused as refusal:
            _show_page_again(progress, shown, written.source, str(refusal))
            return
        recipe, page = rule.recipe, rule.request.page
        rows = await extract_rows(recipe, page, goal, rule.within)
        for problem in await asyncio.to_thread(list, rule_problems(rule, goal, rows)):
            _show_page_again(progress, shown, written.source, problem)
        if not rows:
            return
        for (quoted_on, column, at), record in product(exceptions, rows):
            if quoted_on == page.source.id and record.span.has(at):
                record.claims.pop(column, None)
                record.unreadable.pop(column, None)
        # Rows from another source may be known ones under other names.
        is_only_source = all(other.source.id == page.source.id for _, _, other in self._list_reader.recorded)
        model_saw_every_row = (
            is_only_source and rule.is_plain and all(shown.has_shown(rule.request, row.span) for row in rows)
        )
        for shortfall in page.document.shortfalls:  # the model has seen it, and says whether rows are missing
            context.services.note(f"{page.source.url}: {shortfall}")
        reader = self._continued.pop(page.source.id, None) or ListReader(context, goal)
        before = len(reader.recorded)
        await reader.record_page(page, rows, goal, unchecked=not model_saw_every_row)
        if not rule.within:
            context.services.sites.learn(recipe)
            if misfit := await reader.read_next_pages(recipe, page, unchecked=True):
                context.services.pages.keep(misfit)
                self._continued[misfit.source.id] = reader
                progress.leads.append(Lead("page", misfit.source.id))
                progress.problems.append(f"The list goes on at {misfit.source.url}, which the rule does not fit.")
        recorded = reader.recorded[before:]
        self._list_reader.recorded += recorded
        to_check = columns_to_check(recipe, goal, [extracted for _, extracted, _ in recorded])
        context.store.commit(*(e.RecipeQuestioned(recipe.id, column) for column in to_check))
        absent = _numbered(goal, written.absent)
        for row, extracted, source in recorded:
            blank = [column for column in absent if extracted.unreadable.get(column) == BLANK]
            _close_absent(context, goal, row, blank, [source])
            # The model decides what code could not read.
            if any(why != BLANK or not row.url for column, why in extracted.unreadable.items() if column not in blank):
                _lead_to(context, row, [Lead("page", source.source.id)])

    async def _record_quoted_row(
        self, listed: replies.ListedRow, goal: Goal, shown: ShownPages, progress: ListProgress
    ) -> None:
        """Record a row that the model quoted cell by cell."""
        context = self._context
        found: list[ColumnClaim] = []
        periods = [goal.table.columns.index(column) + 1 for column in goal.plan.for_each]
        for cell in listed.cells:
            try:
                column, pages, claim = shown.claim(cell, goal)
                found.append((column, pages[0].page, claim))
            except AnswerRefused as refusal:
                _show_page_again(progress, shown, cell.line, str(refusal))
                if cell.column in periods:
                    return  # without its own, the row would speak for every period
        found = unite_lists(found)
        row = context.state.coverage.row(listed.row) if listed.row is not None else None
        keys = [(page, claim) for column, page, claim in found if column in naming_columns(goal)]
        # The number may be a slip. If the other name is an alias, the check will merge the two.
        renamed = row is not None and any(
            match_names(str(claim.value), context.state.coverage.row_name(row)) == "different" for _, claim in keys[:1]
        )
        rows = [row] if row else []
        if keys and (row is None or renamed):
            page, name = keys[0]
            before = len(self._list_reader.recorded)
            claims = {column: claim for column, on, claim in found if on is page}
            link = next((link.url for link in page.view.lines.links_in(name.raw)), None)
            elsewhere = {
                column: claim.value for column, on, claim in found if column in goal.table.key and on is not page
            }
            await self._list_reader.record_page(
                page, [ExtractedRow(claims, url=link, key_parts=elsewhere)], goal, unchecked=renamed
            )
            rows = [recorded for recorded, _, _ in self._list_reader.recorded[before:]]
        elif row is None and found:
            line = listed.cells[0].line
            names = " or ".join(sorted(map(goal.plan.column_name, naming_columns(goal))))
            _show_page_again(
                progress, shown, line, f"The row at {line} had no key. Quote its {names}, or give its number."
            )
        if len(rows) > 1:
            found = [(column, page, for_every_case(claim, column, goal)) for column, page, claim in found]
        for row in rows:
            record_quoted(context, goal, row, found)
            _close_absent(context, goal, row, _numbered(goal, listed.absent), [page for _, page, _ in found[:1]])
            _lead_to(context, row, shown.leads(listed.next, progress.problems))


def _quoted_places(rows: Sequence[replies.ListedRow], goal: Goal, shown: ShownPages) -> list[QuotedPlace]:
    """Return where the model's quoted cells stand, keys aside."""
    places = []
    for cell in (cell for row in rows for cell in row.cells):
        with suppress(AnswerRefused):  # the model hears of it when the row is recorded
            column, pages, claim = shown.claim(cell, goal)
            if column not in goal.table.key:
                places.append(QuotedPlace(pages[0].page.source.id, column, claim.raw.start))
    return places


def _describe_for_each(goal: Goal) -> Iterator[str]:
    for column, values in goal.plan.for_each.items():
        name = goal.plan.column_name(column)
        listed = clip(", ".join(map(str, values)), 300)
        yield (
            f'Code gives every entity a row for each "{name}": {listed}. The list is complete once '
            "it has every entity. Where a page does not give that column, leave it out, with all that depend on it."
        )


def _requests(goal: Goal, pages: Sequence[tuple[FetchedPage, Lead]], room: int, least: int) -> list[PageRequest]:
    """Share the room among pages: most for those that the model asked for, and then by the results' rank."""
    wanted = (*wanted_phrases(goal, goal.table.columns), *goal.plan.queries[:2])
    addresses = any(column.type == "url" for column in goal.columns.values())
    requests: dict[str, PageRequest] = {}
    shares = [1 / (1 + rank) if lead.kind == "result" else 1.5 for rank, (_, lead) in enumerate(pages)]
    for (page, lead), share in zip(pages, shares, strict=True):
        request = requests.setdefault(
            page.source.id, PageRequest(page, Focus(wanted, listing=True, addresses=addresses), 0)
        )
        focus = request.focus
        words = (*focus.words, *filter(None, [lead.words]))
        lines = (*focus.lines, *filter(None, [lead.lines]))
        request.focus = replace(focus, words=words, lines=lines)
        request.room += max(least, int(room * share / sum(shares)))
    return list(requests.values())


def _show_page_again(progress: ListProgress, shown: ShownPages, pointer: str, problem: str) -> None:
    """Record a problem with the reply, and have its page shown to the model again."""
    progress.problems.append(problem)
    name = pointer.strip().rstrip("0123456789")
    pages = [shown.requests[name]] if name in shown.requests else list(shown.requests.values())[:1]
    progress.leads += [lead for page in pages if (lead := Lead("page", page.page.source.id)) not in progress.leads]


def _numbered(goal: Goal, numbers: Sequence[int]) -> list[str]:
    return [column for number, column in enumerate(goal.table.columns, 1) if number in numbers]


def _close_absent(context: TaskContext, goal: Goal, row: Row, absent: Sequence[str], pages: list[FetchedPage]) -> None:
    """Mark cells as not found, where the model says that the page which lists the row would have them."""
    columns = tuple(column for column in absent if column not in goal.table.key and row.cell(column).wants_value)
    for url in (page.source.url for page in pages if columns and not page.document.shortfalls):
        context.store.commit(
            e.Looked(row.id, columns, "not_found", f"{url} does not give it.", (url,), True, row.version)
        )


def _lead_to(context: TaskContext, row: Row, leads: Sequence[Lead]) -> None:
    if leads:
        linked = [Lead("open", row.url)] if row.url and any(lead.kind == "page" for lead in leads) else []
        context.store.commit(e.Led(row.id, (*leads, *linked)))

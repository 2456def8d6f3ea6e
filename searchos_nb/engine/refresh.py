"""Fetch the stored pages again, and read again only those that changed."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

from msgspec import structs

from searchos_nb.engine import dispatch
from searchos_nb.engine.context import TaskContext, gather_or_cancel
from searchos_nb.engine.files import FileChanges, file_changes
from searchos_nb.engine.listing import ListReader, extract_rows, note_unread
from searchos_nb.engine.lookup import read_own_page
from searchos_nb.engine.pages import FetchedPage
from searchos_nb.engine.recorder import record_rows
from searchos_nb.errors import CouldNotLook, UnreadablePage, WebError
from searchos_nb.state import Finding, Row, Source, State
from searchos_nb.state import events as e
from searchos_nb.web import SEARCH_TEXT, Page
from searchos_nb.web.source_config import local_path_of

T = TypeVar("T")

TOP_HITS = 2  # as many as a look-up would open
TOP_LISTS = 6  # and as many as a search for rows would


async def refresh(context: TaskContext) -> str:
    """The "refresh" job: fetch the sources again, read those that changed, and look for new rows."""
    services = context.services
    files = await asyncio.to_thread(file_changes, context.store, context.settings)
    coverage = services.state.coverage
    context.store.commit(
        *(e.PageStored(structs.replace(coverage.sources[s], url=url)) for s, url in files.moved.items())
    )
    job = _Refresh(context, files)
    latest = (source for source in coverage.sources.values() if not coverage.replaced.get(source.id))  # or gone
    sources = [source for source in latest if not coverage.is_blocked(source.host)]
    if job.files_only:
        sources = list(filter(files.touches, sources))
    await _each(job.check, sources, services.settings.agents)
    await _each(job.reconsider, list(dispatch.rows_to_research(services.state)), services.settings.agents)
    await job.seek_rows()
    if job.faults:
        note = f"{len(job.faults)} of the pages and searches could not be checked, so values may be out of date."
        services.store.commit(e.Reached("refresh", "failed", services.settings.redact(f"{note} {job.faults[0]}")))
    else:
        files.mark_as_read(services.store)
        services.store.commit(e.Reached("refresh"))
    return f"{len(job.changed)} of {len(sources)} pages changed"


async def _each(work: Callable[[T], Awaitable[None]], items: Iterable[T], at_once: int) -> None:
    queue = iter(items)

    async def take() -> None:
        for item in queue:
            await work(item)

    await gather_or_cancel(take() for _ in range(at_once))


class _Refresh:
    def __init__(self, context: TaskContext, files: FileChanges) -> None:
        self.context, self.services, self.files = context, context.services, files
        state = self.services.state
        assert state.refreshed
        self.began, self.files_only = state.refreshed[1], state.refreshes_files_only
        self.changed: set[str] = set()  # URLs
        self.relisted: set[str] = set()  # those of them whose rows a recipe has read again
        self.faults: list[CouldNotLook] = []
        self.known = {step.detail for _, step in state.activity if step.action == "open"}
        self.known |= {source.url for source in state.coverage.sources.values()}

    async def check(self, old: Source) -> None:
        services = self.services
        # A refresh that was cut off had got this far.
        if old.fetched_at >= self.began and not self.files.touches(old):
            return
        await self.context.step("open", old.url)
        try:
            new = await self._fetch(old)
        except CouldNotLook as error:  # not knowing is no reason to withdraw a value
            self.faults.append(error)
            await self.context.record_fault(error)
            return
        coverage = services.state.coverage
        findings = [coverage.findings[finding] for finding in coverage.citing.get(old.id, ())]
        was_gone = old.id in services.state.coverage.replaced
        if was_gone and new:
            self.changed.add(old.url)
            services.store.commit(e.PageReplaced(old.id, old.id))
        elif was_gone and not any(services.state.coverage.finding_status(finding) == "active" for finding in findings):
            return
        if new and new.source.digest == old.digest:
            services.store.commit(e.PageStored(structs.replace(old, fetched_at=new.source.fetched_at)))
        else:
            await self._replace(old, new, findings)

    async def _replace(self, old: Source, new: FetchedPage | None, findings: list[Finding]) -> None:
        """Put a new copy of a page in the old one's place.

        The new findings come before the old go, so that a row never drops out in between.
        """
        services = self.services
        self.changed.add(old.url)
        if new:
            services.pages.keep(new)
            services.store.commit(e.PageStored(new.source))  # its date, if it has gone back to an earlier text
            await self._read_again(new, findings)
        services.store.commit(
            *_rivals_reopened(services.state, findings, new),
            e.PageReplaced(old.id, new.source.id if new else None),
            *_rows_sought(services.state, findings, new),
            *([e.Reached("write", None)] if findings else []),
        )

    async def _fetch(self, source: Source) -> FetchedPage | None:
        """Fetch a source again. None if the page is gone."""
        web, url = self.services.web, source.url
        if url.startswith("file:") and not local_path_of(url).exists():
            return None
        try:
            page: Page = await self.services.skills.open(url) or await web.open(url)
            if page.fetched_at < self.began:
                page = await web.open(url, fresh=True)
        except CouldNotLook as error:
            # A file that has changed does not say what it did, though it can no longer be read.
            if error.fault == "missing" or (isinstance(error, UnreadablePage) and self.files.touches(source)):
                return None
            raise
        if page.via == SEARCH_TEXT != source.via:
            raise WebError(f"{url} could not be fetched.")
        self.context.opened += 1
        return FetchedPage.of(page)

    async def _read_again(self, page: FetchedPage, findings: list[Finding]) -> None:
        """Read a page by the recipes that read its old copy. What they leave, the usual look-up fills."""
        services, plan, rows = self.services, self.services.state.plan, self.services.state.coverage.rows
        uses = {(f.recipe, rows[f.row].table): None for f in findings if f.recipe}
        for recipe_id, table in uses:
            goal = services.goal(table)
            recipe = next((r for r in services.sites.recipes(page.source.host, goal) if r.id == recipe_id), None)
            if recipe is None:
                continue
            if not recipe.lists_rows(goal.key):
                read = {
                    f.row: f.version for f in findings if f.recipe == recipe_id and f.version == rows[f.row].version
                }
                self.context.versions |= read
                await read_own_page(self.context, goal, recipe, page, read)
            elif table == plan.main.name and not plan.rows_given:
                self.relisted.add(page.source.url)
                reader = ListReader(self.context, goal)
                await reader.record_page(page, await extract_rows(recipe, page, goal), unchecked=recipe.doubts)
                if misfit := await reader.read_next_pages(recipe, page, unchecked=recipe.doubts, elsewhere=self.known):
                    note_unread(self.context, misfit)
            else:
                await record_rows(self.context, goal, page, await extract_rows(recipe, page, goal))
        services.store.commit(*_names_kept(services.state, findings, page))

    async def reconsider(self, row: Row) -> None:
        """Look a blank up again if a page that was read for it has changed, or its search has a new result."""
        blanks = {
            c: cell.looks for c, cell in row.cells.items() if cell.looks and not (cell.pin or cell.verdict.winner)
        }
        tried = dict.fromkeys(step for looks in blanks.values() for look in looks for step in look.tried)
        queries = [step for step in tried if not re.match(r"\w+://", step)]
        if blanks and (
            not self.changed.isdisjoint(tried)
            or await self._finds_changed_file([self.services.state.coverage.row_name(row), *queries[:2]], TOP_HITS)
            or await self._has_news(queries[:2], TOP_HITS)
        ):
            self.services.store.commit(e.Reopened(tuple((row.id, column) for column in blanks)))

    async def seek_rows(self) -> None:
        state = self.services.state
        queries = state.plan.queries or (state.request.question,)
        if not state.plan.rows_given and (
            await self._finds_changed_file(queries, TOP_LISTS, besides=self.relisted)
            or await self._has_news(queries, TOP_LISTS)
        ):
            self.services.store.commit(e.RowsSought())

    async def _finds_changed_file(self, queries: Iterable[str], top: int, besides: Collection[str] = ()) -> bool:
        for query in queries if self.files.urls else ():
            with suppress(WebError):  # no file can be read, which the look-ups will say
                hits = await self.services.web.search_files(query)
                if any(hit.url in self.files.urls and hit.url not in besides for hit in hits[:top]):
                    return True
        return False

    async def _has_news(self, queries: Iterable[str], top: int) -> bool:
        for query in queries if self.services.web.searchable and not self.files_only else ():
            await self.context.step("search", query)
            try:
                hits = (await self.services.web.search(query, fresh=True)).hits
            except WebError as error:
                self.faults.append(error)
                await self.context.record_fault(error)
                continue
            if any(hit.url not in self.known for hit in hits[:top]):
                return True
        return False


def _is_name(state: State, finding: Finding) -> bool:
    return finding.column in state.plan.table(state.coverage.rows[finding.row].table).key


def _successors(state: State, finding: Finding, page: FetchedPage | None) -> list[Finding]:
    active = state.coverage.active_findings(state.coverage.rows[finding.row], finding.column)
    return [other for other in active if page and other.source == page.source.id]


def _names_kept(state: State, findings: list[Finding], page: FetchedPage) -> Iterator[e.Event]:
    """A row that was named in prose stands while the very words do. Its values are read again, as they may be dated."""
    number = state.next_finding
    for finding in findings:
        if (
            _is_name(state, finding)
            and not finding.other_quotes
            and finding.recipe not in state.recipes
            and state.coverage.finding_status(finding) == "active"
        ):
            start = page.document.text.find(finding.quote)
            if start >= 0 and not _successors(state, finding, page):
                place = {"source": page.source.id, "start": start, "page": page.document.page_number(start)}
                yield e.Found(structs.replace(finding, id=number, **place))
                number += 1


def _rivals_reopened(state: State, findings: list[Finding], page: FetchedPage | None) -> list[e.Event]:
    """A cell that another page still fills has no gap, but what the changed page now says of it must be read too."""
    cells = {
        (finding.row, finding.column): None
        for finding in findings
        if page
        and not _is_name(state, finding)
        and state.coverage.finding_status(finding) == "active"
        and not _successors(state, finding, page)
        and any(
            other.source != finding.source
            for other in state.coverage.active_findings(state.coverage.rows[finding.row], finding.column)
        )
    }
    return [e.Reopened(tuple(cells), recheck=True)] if cells else []


def _rows_sought(state: State, findings: list[Finding], page: FetchedPage | None) -> list[e.Event]:
    """A list that no recipe could read again goes back to the judge."""
    names = [finding for finding in findings if _is_name(state, finding)]
    by_recipe = any(other.recipe for finding in names for other in _successors(state, finding, page))
    return [e.RowsSought()] if names and not by_recipe and not state.plan.rows_given else []

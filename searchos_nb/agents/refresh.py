"""Fetch the stored pages again, and read again only those that changed."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import TypeVar

from msgspec import structs

from searchos_nb.agents import dispatch, explore
from searchos_nb.agents.agent import Agent
from searchos_nb.agents.reading import recipes_for, sight
from searchos_nb.agents.recorder import record
from searchos_nb.agents.run import Opened
from searchos_nb.errors import CouldNotLook, WebError
from searchos_nb.state import Finding, Row, Source, State
from searchos_nb.state import events as e
from searchos_nb.web import SEARCH_TEXT, Page
from searchos_nb.web.given import path_of

T = TypeVar("T")

TOP_HITS = 2  # as many as a look-up would open


async def refresh(agent: Agent) -> str:
    job, run = _Refresh(agent), agent.run
    coverage = run.state.coverage
    latest = (source for source in coverage.sources.values() if not coverage.replaced.get(source.id))  # or gone
    sources = [source for source in latest if not coverage.is_blocked(source.host)]
    await _each(job.check, sources, run.settings.agents)
    await _each(job.reconsider, list(dispatch.standing_rows(run.state)), run.settings.agents)
    await job.seek_rows()
    if job.faults:
        note = f"{len(job.faults)} of the pages and searches could not be checked, so values may be out of date."
        run.store.commit(e.Reached("refresh", "failed", run.settings.redact(f"{note} {job.faults[0]}")))
    else:
        run.store.commit(e.Reached("refresh"))
    return f"{len(job.changed)} of {len(sources)} pages changed"


async def _each(work: Callable[[T], Awaitable[None]], items: Iterable[T], at_once: int) -> None:
    queue = iter(items)

    async def take() -> None:
        for item in queue:
            await work(item)

    takers = [asyncio.create_task(take()) for _ in range(at_once)]
    try:
        await asyncio.gather(*takers)
    finally:
        for taker in takers:
            taker.cancel()


class _Refresh:
    def __init__(self, agent: Agent) -> None:
        self.agent, self.run = agent, agent.run
        state = self.run.state
        assert state.refreshed
        self.began = state.refreshed[1]
        self.changed: set[str] = set()  # URLs
        self.faults: list[CouldNotLook] = []
        self.known = {step.detail for _, step in state.activity if step.action == "open"}
        self.known |= {source.url for source in state.coverage.sources.values()}
        self.cited: defaultdict[str, list[int]] = defaultdict(list)
        for finding in state.coverage.findings.values():
            self.cited[finding.source].append(finding.id)

    async def check(self, old: Source) -> None:
        run = self.run
        if old.fetched_at >= self.began:  # this refresh was cut off, and had got this far
            return
        await self.agent.step("open", old.url)
        try:
            new = await self._fetch(old)
        except CouldNotLook as error:  # not knowing is no reason to withdraw a value
            self.faults.append(error)
            await self.agent.failed(error)
            return
        findings = [run.state.coverage.findings[finding] for finding in self.cited[old.id]]
        was_gone = old.id in run.state.coverage.replaced
        if was_gone and new:
            self.changed.add(old.url)
            run.store.commit(e.PageReplaced(old.id, old.id))
        elif was_gone and not any(run.state.coverage.status(finding) == "active" for finding in findings):
            return
        if new and new.source.digest == old.digest:
            run.store.commit(e.PageStored(structs.replace(old, fetched_at=new.source.fetched_at)))
        else:
            await self._replace(old, new, findings)

    async def _replace(self, old: Source, new: Opened | None, findings: list[Finding]) -> None:
        """The new findings come before the old go, so that a row never drops out in between."""
        run = self.run
        self.changed.add(old.url)
        if new:
            run.keep(new)
            run.store.commit(e.PageStored(new.source))  # its date, if it has gone back to an earlier text
            await self._read_again(new, findings)
        run.store.commit(
            *_choices_kept(run.state, findings, new),
            e.Withdrawn(tuple(f.id for f in findings), "The page has changed." if new else "The page is gone."),
            e.PageReplaced(old.id, new.source.id if new else None),
            *_rows_sought(run.state, findings, new),
            *([e.Reached("write", None)] if findings else []),
        )

    async def _fetch(self, source: Source) -> Opened | None:
        """None if the page is gone."""
        web, url = self.run.web, source.url
        if url.startswith("file:") and not path_of(url).exists():
            return None
        try:
            page: Page = await self.run.skills.open(url) or await web.open(url)
            if page.fetched_at < self.began:
                page = await web.open(url, fresh=True)
        except CouldNotLook as error:
            if error.fault == "missing":
                return None
            raise
        if page.via == SEARCH_TEXT != source.via:
            raise WebError(f"{url} could not be fetched.")
        self.agent.opened += 1
        return Opened.of(page)

    async def _read_again(self, page: Opened, findings: list[Finding]) -> None:
        """By the recipes that read it before. What they leave becomes a gap, which the usual look-up fills."""
        run, plan, rows = self.run, self.run.state.plan, self.run.state.coverage.rows
        uses = {(f.recipe, rows[f.row].table): None for f in findings if f.recipe}
        for recipe_id, table in uses:
            goal = run.goal(table)
            recipe = next((r for r in recipes_for(run, goal, page.source.host) if r.id == recipe_id), None)
            if recipe is None:
                continue
            sightings = await sight(recipe, page, goal)
            if recipe.lists(goal.key):
                adds = table == plan.main.name and not plan.rows_given
                await record(self.agent, goal, page, sightings, add_rows=adds)
                if adds and page.document.next_url not in self.known:
                    await explore.read_on(self.agent, goal, recipe, page)
                continue
            for row in {rows[f.row].id for f in findings if f.recipe == recipe_id and f.version == rows[f.row].version}:
                self.agent.versions[row] = rows[row].version
                await record(self.agent, goal, page, sightings, subject=row)
        run.store.commit(*_names_kept(run.state, findings, page))

    async def reconsider(self, row: Row) -> None:
        """A blank is looked up again if a page that was read for it has changed, or its search has a new result."""
        blanks = {
            c: cell.looks for c, cell in row.cells.items() if cell.looks and not (cell.pin or cell.verdict.winner)
        }
        tried = dict.fromkeys(step for looks in blanks.values() for look in looks for step in look.tried)
        queries = [step for step in tried if not re.match(r"\w+://", step)]
        if blanks and (self.changed & tried.keys() or await self._has_news(queries[:2], TOP_HITS)):
            self.run.store.commit(e.Reopened(tuple((row.id, column) for column in blanks)))

    async def seek_rows(self) -> None:
        state = self.run.state
        queries = state.plan.queries or (state.request.question,)
        if not state.plan.rows_given and await self._has_news(queries, explore.PAGES_A_WAVE):
            self.run.store.commit(e.RowsSought())

    async def _has_news(self, queries: Iterable[str], top: int) -> bool:
        for query in queries if self.run.web.searchable else ():
            await self.agent.step("search", query)
            try:
                hits = (await self.run.web.search(query, fresh=True)).hits
            except WebError as error:
                self.faults.append(error)
                await self.agent.failed(error)
                continue
            if any(hit.url not in self.known for hit in hits[:top]):
                return True
        return False


def _is_name(state: State, finding: Finding) -> bool:
    return finding.column in state.plan.table(state.coverage.rows[finding.row].table).key


def _successors(state: State, finding: Finding, page: Opened | None) -> list[Finding]:
    active = state.coverage.active(state.coverage.rows[finding.row], finding.column)
    return [other for other in active if page and other.source == page.source.id]


def _names_kept(state: State, findings: list[Finding], page: Opened) -> Iterator[e.Event]:
    """A row that was named in prose stands while the very words do. Its values are read again, as they may be dated."""
    number = state.next_finding
    for finding in findings:
        if _is_name(state, finding) and not finding.recipe and state.coverage.status(finding) == "active":
            start = page.document.text.find(finding.quote)
            if start >= 0 and not _successors(state, finding, page):
                place = {"source": page.source.id, "start": start, "page": page.document.page_number(start)}
                yield e.Found(structs.replace(finding, id=number, **place))
                number += 1


def _choices_kept(state: State, findings: list[Finding], page: Opened | None) -> Iterator[e.Event]:
    """A ruling passes to the same value on the new page."""
    for finding in findings:
        ruling = state.coverage.rows[finding.row].cell(finding.column).ruling
        if ruling and ruling.finding == finding.id:
            same = [other for other in _successors(state, finding, page) if other.value == finding.value]
            if same and not state.coverage.rows[finding.row].cell(finding.column).pin:
                yield structs.replace(ruling, finding=same[0].id)


def _rows_sought(state: State, findings: list[Finding], page: Opened | None) -> list[e.Event]:
    """A list that no recipe could read again goes back to the judge."""
    names = [finding for finding in findings if _is_name(state, finding)]
    by_recipe = any(other.recipe for finding in names for other in _successors(state, finding, page))
    return [e.RowsSought()] if names and not by_recipe and not state.plan.rows_given else []

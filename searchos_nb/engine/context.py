"""One task's access to the table and the web. It keeps within the task's limits, and puts each step on record."""

import asyncio
from collections.abc import Awaitable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from searchos_nb.engine.pages import FetchedPage, domain_of, is_user_document
from searchos_nb.errors import BudgetSpent, CouldNotLook, SearchesSpent, SkillError, WebError
from searchos_nb.extract import Goal
from searchos_nb.state import Row, State, Task
from searchos_nb.state import events as e
from searchos_nb.web import SEARCH_TEXT, Hit, Page, host_of

if TYPE_CHECKING:
    from searchos_nb.engine.services import Services

T = TypeVar("T")
Action = Literal["search", "open", "find", "read", "think", "skill", "warning"]

INTERACTIVE_JOBS = ("plan", "steer", "answer")  # these run even while the research is paused or stopped
MAX_TRIED = 12  # queries and addresses kept with a blank


class BlankReason(NamedTuple):
    """Why a cell is blank."""

    outcome: Literal["not_found", "failed"]
    why: str
    gave_up: bool = False  # it failed because no page that should have had the value was found, and not by an error


class TaskContext:
    """What a job is given: its task, the run's services, and a record of what it has tried so far."""

    def __init__(self, services: "Services", task: Task) -> None:
        self.services, self.task = services, task
        self.store, self.settings = services.store, services.settings
        self.gained = 0  # rows and cells: its own progress, whatever its peers do
        self.searches = self.opened = 0
        self.answered = False  # whether any search got a reply
        self.tried: list[str] = []
        self.faults: list[CouldNotLook] = []  # what kept it from looking
        self.reasons: dict[tuple[int, str], str] = {}  # why text that stood in a cell's place gave no value
        # A key or a column may be edited while the task runs. What it finds is about these.
        rows = self.state.coverage.rows
        self.versions = {row: rows[row].version for row in task.rows if row in rows}
        self.columns = self.state.plan.columns
        self._began_with = self._instructions()

    @property
    def state(self) -> State:
        return self.store.state

    @property
    def fault(self) -> CouldNotLook | None:
        """The first error that kept the task from looking, if there was one."""
        return self.faults[0] if self.faults else None

    @property
    def is_outdated(self) -> bool:
        """Whether the user has changed what the task's calls should say, so that it has to start again."""
        return self._instructions() != self._began_with

    def _instructions(self) -> object:
        plan = self.state.plan
        if self.task.job == "rows":
            key = [replace(plan.columns[c], name=c, format=None) for c in plan.main.key if c not in plan.context]
            return plan.guidance, self.state.row_queries, key
        return plan.guidance if self.task.job in ("read", "browse") else None

    @property
    def _is_confidential(self) -> bool:
        """Whether the task is for a row whose name must not reach the web."""
        rows = self.rows()
        return self.task.job == "lookup" and any(map(self.services.is_confidential, rows))

    def row(self, row_id: int) -> Row | None:
        """One of the task's rows, unless the user has since dropped it or changed its key."""
        coverage = self.state.coverage
        row = coverage.rows.get(row_id)
        return row if row and row.version == self.versions.get(row_id) and coverage.belongs(row) else None

    def rows(self, row_ids: Iterable[int] | None = None) -> Iterator[Row]:
        """The rows with these ids, or else all of the task's, that `row` still gives when their turn comes."""
        return filter(None, map(self.row, self.task.rows if row_ids is None else row_ids))

    def wanted_columns(self, row_id: int) -> tuple[str, ...]:
        """Those of the task's columns that the row still needs."""
        row = self.row(row_id)
        columns = self.state.plan.columns
        unchanged = (column for column in self.task.columns if columns.get(column) == self.columns.get(column))
        return tuple(c for c in unchanged if row and c in columns and row.cell(c).wants_value)

    def goal(self) -> Goal:
        """What is wanted of the table that the task's rows are in."""
        rows = self.state.coverage.rows
        return self.services.goal(next((rows[row].table for row in self.task.rows if row in rows), None))

    async def step(self, action: Action, detail: str) -> None:
        """Put a step on record. While the run is paused, wait first."""
        if self.task.job not in INTERACTIVE_JOBS:
            await self.services.unpaused.wait()
        self.record_step(action, detail)

    def record_step(self, action: Action, detail: str) -> None:
        self.store.commit(e.Stepped(self.task.id, action, self.settings.redact(detail)[:400]))

    async def record_fault(self, error: CouldNotLook) -> None:
        """Note that something could not be looked at, so that no blank is put down to absence."""
        self.faults.append(error)
        await self.step("warning", str(error))

    async def search(self, query: str, page: int = 1) -> tuple[Hit, ...]:
        """Search the sources, within the task's limit. A failure gives no hits, and is added to `faults`."""
        plan = self.state.plan
        lists = len(plan.queries) if plan.separate_lists and self.task.job == "rows" else 0
        if self.searches >= self.settings.limits.searches + lists or not query.strip():
            return ()
        if self._is_confidential:
            return tuple(await self.services.web.search_files(query))
        self.tried.append(query)
        if self.state.memory.avoids("query", query):
            return ()
        self.searches += 1
        await self.step("search", query)
        try:
            results = await self.services.web.search(query, page=page)
        except WebError as error:
            await self.record_fault(error)
            return ()
        self.answered = True
        if spent := next((error for error in results.failures.values() if isinstance(error, SearchesSpent)), None):
            await self.record_fault(spent)  # the free sources' hits cannot show that a value is absent
        elif not results.hits and results.failures:
            await self.record_fault(next(iter(results.failures.values())))
        elif not results.hits and page == 1:
            self.store.commit(e.Remembered("query", query, "no results"))
        known = self._known_origins()
        return tuple(hit for hit in results.hits if (domain_of(host_of(hit.url)) or hit.url) not in known)

    def _known_origins(self) -> set[str]:
        """Where a second source is all that the task seeks: the sites and files that it must not be."""
        rows = self.rows()
        cells = [(row, column) for row in rows for column in self.wanted_columns(row.id)]
        if not all(row.cell(column).wants_other_site for row, column in cells):
            return set()
        return {origin for cell in cells for origin in self.state.coverage.agreeing_origins(*cell)}

    async def open(self, url: str) -> FetchedPage | None:
        """Fetch a page. None if it is missing or not allowed, or after a failure, which is added to `faults`."""
        services = self.services
        host = host_of(url)
        if not services.web.permits(url) or (self._is_confidential and not is_user_document(url)):
            return None
        if self.state.memory.avoids("host", host):
            await self.record_fault(WebError(f"{host} has failed several times, so it was not asked again."))
            return None
        self.tried.append(url)
        await self.step("open", url)
        try:
            page = FetchedPage.of(await self._through_skill(url) or await services.web.open(url))
        except CouldNotLook as error:
            if error.fault == "missing":
                return None
            if error.fault in ("unreachable", "blocked") and host and not services.sites.has_answered(host):
                self.store.commit(e.Remembered("host", host, self.settings.redact(str(error))))
            await self.record_fault(error)
            return None
        await services.pages.prepare(page)
        self.opened += 1
        services.sites.note_answer(host)
        if page.source.via == SEARCH_TEXT and url.startswith("http"):  # a part of a page cannot show what it lacks
            await self.record_fault(WebError(f"{url} could not be fetched, so only a search service's copy was read."))
        return page

    async def _through_skill(self, url: str) -> Page | None:
        try:
            return await self.services.skills.open(url)
        except SkillError as error:  # the general reader still has its turn
            await self.step("warning", str(error))
            return None

    def leave_blank(
        self,
        row_id: int,
        reason: str,
        *,
        shows_absence: bool,
        final: bool = True,
        columns: Iterable[str] | None = None,
        tried: Iterable[str] | None = None,
    ) -> None:
        """Say why a row's cells are still empty.

        A cell is `not_found` only if a page that should have had it was read, now or in an earlier look, and
        nothing kept the agents from looking. Otherwise it has `failed`. `shows_absence` says that this look read such
        a page, or searched all of the sources.
        """
        if not (row := self.row(row_id)):
            return
        final |= bool(self.faults) and not (self.answered or self.opened)  # another look would fare no better
        steps = tuple(dict.fromkeys(self.tried if tried is None else tried))[:MAX_TRIED]
        by_reason: dict[BlankReason, list[str]] = {}
        for column in self.wanted_columns(row_id) if columns is None else columns:
            by_reason.setdefault(self._blank_reason(row, column, reason, shows_absence, final), []).append(column)
        looks = (
            e.Looked(row_id, tuple(names), outcome, self.settings.redact(why), steps, final, row.version, gave_up)
            for (outcome, why, gave_up), names in by_reason.items()
        )
        self.store.commit(*looks)

    def _blank_reason(self, row: Row, column: str, reason: str, shows_absence: bool, final: bool) -> BlankReason:
        """Decide why one cell is blank, from this look and the earlier ones."""
        cell = row.cell(column)
        earlier = cell.looks if final else ()
        errors = [look.reason for look in earlier if look.outcome == "failed" and not look.gave_up]
        if self.fault or errors:
            return BlankReason("failed", str(self.fault or errors[0]))
        if cell.rejected and final:
            return BlankReason("not_found", "No other value was found than the one that was rejected.")
        reason = self.reasons.get((row.id, column)) or reason
        read = [reason] if shows_absence else [look.reason for look in earlier if look.outcome == "not_found"]
        if final and (unread := self.services.web.unread_files):
            return BlankReason("failed", f"The value may be in a file that was not read. {unread[0]}", gave_up=True)
        if read:
            return BlankReason("not_found", read[-1])
        reason = reason or (cell.looks[-1].reason if cell.looks else "No page about it was found.")
        return BlankReason("failed", reason, gave_up=True)


async def gather_or_cancel(work: Iterable[Awaitable[T]]) -> list[T]:
    """Await several things at once. If one fails, the others do not outlive it, unless they are already paid for."""
    tasks = [asyncio.ensure_future(one) for one in work]
    try:
        return await asyncio.gather(*tasks)
    except BudgetSpent:
        await asyncio.wait(tasks)
        raise
    finally:
        for task in tasks:
            task.cancel()

"""One task's hands: it searches and opens pages within its limits, and each step goes on record."""

from typing import Literal

from searchos_nb.agents.run import Opened, Run
from searchos_nb.errors import CouldNotLook, SkillError, WebError
from searchos_nb.extract import Goal
from searchos_nb.state import Row, Task
from searchos_nb.state import events as e
from searchos_nb.web import SEARCH_TEXT, Hit, Page, host_of

TALK = ("plan", "steer", "answer")  # jobs that run even while the research is paused or stopped


class Agent:
    def __init__(self, run: Run, task: Task) -> None:
        self.run, self.task = run, task
        self.gained = 0  # rows and cells: its own progress, whatever its peers do
        self.searches = self.opened = 0
        self.answered = False  # whether any search got a reply
        self.tried: list[str] = []
        self.fault: CouldNotLook | None = None  # the first thing that kept it from looking
        self.latest_fault: CouldNotLook | None = None
        self.reasons: dict[tuple[int, str], str] = {}  # why text that stood in a cell's place gave no value
        # A key or a column may be edited while the agent works. What it finds is about these.
        rows = run.state.coverage.rows
        self.versions = {row: rows[row].version for row in task.rows if row in rows}
        self.columns = run.state.plan.columns

    def row(self, row_id: int) -> Row | None:
        """One of the task's rows, unless the user has since dropped it or changed its key."""
        coverage = self.run.state.coverage
        row = coverage.rows.get(row_id)
        return row if row and row.version == self.versions.get(row_id) and coverage.stands(row) else None

    def wanted(self, row_id: int) -> tuple[str, ...]:
        row, columns = self.row(row_id), self.run.state.plan.columns
        unchanged = (column for column in self.task.columns if columns.get(column) == self.columns.get(column))
        return tuple(c for c in unchanged if row and c in columns and row.cell(c).wants_value)

    def goal(self) -> Goal:
        rows = self.run.state.coverage.rows
        return self.run.goal(next((rows[row].table for row in self.task.rows if row in rows), None))

    async def step(
        self, action: Literal["search", "open", "find", "read", "think", "skill", "warning"], detail: str
    ) -> None:
        if self.task.job not in TALK:
            await self.run.unpaused.wait()
        self.run.store.commit(e.Stepped(self.task.id, action, self.run.settings.redact(detail)[:400]))

    async def failed(self, error: CouldNotLook) -> None:
        self.fault, self.latest_fault = self.fault or error, error
        await self.step("warning", str(error))

    async def search(self, query: str, page: int = 1) -> tuple[Hit, ...]:
        """No hits with `fault` set means that it could not look."""
        run = self.run
        if self.searches >= run.settings.limits.searches:
            return ()
        self.tried.append(query)
        if run.state.memory.avoids("query", query):
            return ()
        self.searches += 1
        await self.step("search", query)
        try:
            results = await run.web.search(query, page=page)
        except WebError as error:
            await self.failed(error)
            return ()
        self.answered = True
        if not results.hits and results.failures:
            await self.failed(next(iter(results.failures.values())))
        elif not results.hits and page == 1:
            run.store.commit(e.Remembered("query", query, "no results"))
        return results.hits

    async def open(self, url: str) -> Opened | None:
        run, host = self.run, host_of(url)
        if not run.web.permits(url):
            return None
        if run.state.memory.avoids("host", host):
            await self.failed(WebError(f"{host} has failed several times, so it was not asked again."))
            return None
        self.tried.append(url)
        await self.step("open", url)
        try:
            page = Opened.of(await self._through_skill(url) or await run.web.open(url))
        except CouldNotLook as error:
            if error.fault == "missing":
                return None
            if error.fault in ("unreachable", "blocked") and host and host not in run.live_hosts:
                run.store.commit(e.Remembered("host", host, run.settings.redact(str(error))))
            await self.failed(error)
            return None
        self.opened += 1
        run.live_hosts.add(host)
        if page.source.via == SEARCH_TEXT and url.startswith("http"):  # a part of a page cannot show what it lacks
            await self.failed(WebError(f"{url} could not be fetched, so only a search service's copy was read."))
        return page

    async def _through_skill(self, url: str) -> Page | None:
        try:
            return await self.run.skills.open(url)
        except SkillError as error:  # the general reader still has its turn
            await self.step("warning", str(error))
            return None

    def give_up(self, row_id: int, reason: str = "", *, final: bool = True) -> None:
        """Say why a row's cells are still empty. An agent that could not look never says that nothing is there."""
        if not (row := self.row(row_id)):
            return
        verdicts: dict[tuple[bool, str], list[str]] = {}
        for column in self.wanted(row_id):
            earlier = row.cell(column).looks[-1:]
            if self.fault:
                verdict = True, self.run.settings.redact(str(self.fault))
            elif earlier and not (reason and (self.opened or earlier[0].outcome == "not_found")):
                verdict = earlier[0].outcome == "failed", earlier[0].reason  # it has nothing to add to the first look
            elif row.cell(column).rejected:
                verdict = False, "No other value was found than the one that was rejected."
            else:
                verdict = False, self.reasons.get((row_id, column)) or reason or "Not found."
            verdicts.setdefault(verdict, []).append(column)
        final |= bool(self.fault) and not (self.answered or self.opened)  # a search agent would fare no better
        tried = tuple(dict.fromkeys(self.tried))[:12]
        self.run.store.commit(
            *(
                e.Looked(row_id, tuple(columns), "failed" if failed else "not_found", why, tried, final, row.version)
                for (failed, why), columns in verdicts.items()
            )
        )

"""When each of the model's jobs is due. Waiting is counted in rounds, so calls are batched and run side by side."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from msgspec import structs

from searchos_nb.agents import check, lookup, search_agent, write
from searchos_nb.agents.check import arbitrate
from searchos_nb.agents.lookup import FEW_ROWS, MIN_EXAMPLE_PAGES, map_site
from searchos_nb.agents.plan import ModelJudge
from searchos_nb.agents.read import PageReader
from searchos_nb.brief.recording import survey_rows
from searchos_nb.engine import dispatch
from searchos_nb.engine.listing import find_rows
from searchos_nb.engine.services import asked_on
from searchos_nb.engine.strategy import JobFunction
from searchos_nb.llm import Models
from searchos_nb.settings import Settings
from searchos_nb.skills import Skills
from searchos_nb.state import Row, State, Store, Task
from searchos_nb.state.frontier import Job

Gap = tuple[Row, tuple[str, ...]]

ROWS_READ_FIRST = 8  # the "scouts" of a large table: the other rows use what these teach of their site
ROWS_PER_CALL = 20
GLANCES_PER_ROW = 3  # rows that a recipe has mostly read, and that take the room of one
CELLS_PER_CALL = 140
ROWS_PER_SEARCH_AGENT = 12
CONFLICTS_PER_CALL = 20
STRAGGLER_FACTOR = 4  # times as long
READ_PRIORITY = 0.6  # a priority above a first look's, so that calls start while pages are still being fetched


class ModelStrategy:
    """Researching with a language model."""

    def __init__(self, store: Store, settings: Settings, on_download: Callable[[int, int], None]) -> None:
        self._store, self._settings = store, settings
        self.models = Models(settings, store)
        reader = PageReader(self.models)
        self.jobs: dict[Job, JobFunction] = {
            "rows": partial(find_rows, partial(search_agent.explore_then_search, reader), survey_rows),
            "lookup": lookup.follow_leads,
            "read": partial(lookup.read_waiting, reader),
            "map": map_site,
            "browse": partial(search_agent.browse, reader),
            "audit": partial(check.audit, reader),
            "arbitrate": partial(arbitrate, self.models),
            "write": partial(write.write_summary, self.models),
            "answer": partial(write.answer_follow_up, self.models),
        }
        self._scouts: list[int] = []  # rows
        self._scouted = -1  # `State.last_revision` when they were last sent
        self._calls_since_scan = 0

    @property
    def _state(self) -> State:
        return self._store.state

    def judge(self, skills: Skills) -> ModelJudge:
        return ModelJudge(self.models, skills.playbooks(), lambda: asked_on(self._state))

    def admit(self, lookups: list[Task]) -> list[Task]:
        """Hold most look-ups of a large table back, until a few scouts have shown how their site is laid out."""
        state = self._state
        due = [task for task in lookups if task.rows[0] not in state.coverage.leads]
        if len(due) > FEW_ROWS and not dispatch.has_failed(state, "audit"):  # a stray row is not worth a search
            due = [task for task in due if task.rows[0] not in state.coverage.unchecked]
        if self._scouts or self._is_busy("map"):
            return [task for task in due if task.priority >= 1]
        if len(due) > FEW_ROWS and self._scouted != state.last_revision and self._settings.recipes:
            scouts = sorted(
                due[:: len(due) // ROWS_READ_FIRST][:ROWS_READ_FIRST] + [t for t in due if t.priority >= 1],
                key=lambda t: t.rows,
            )
            self._scouts, self._scouted = [task.rows[0] for task in scouts], state.last_revision
            return list(dict.fromkeys(scouts))
        return due

    def next_tasks(self, *, quiet: bool) -> list[Task]:
        """Follow the rows' leads, read the pages that wait in batches, and then check what was read."""
        frontier, leads = self._state.frontier, self._state.coverage.leads
        # A pass over the leads after every task would take quadratic time, so it is spared while the queue is long.
        self._calls_since_scan += 1
        if not quiet and len(frontier.active) > len(frontier.running) and self._calls_since_scan < len(leads) // 4:
            return []
        self._calls_since_scan = 0
        to_fetch, to_read = self._led_rows()
        tasks = [dispatch.row_task(self._state, "lookup", row, columns) for row, columns in to_fetch]
        settled = not (tasks or self._is_busy("lookup", "read", "map")) or (quiet and self._only_stragglers())
        if self._scouts:
            return tasks + self._after_scouts(to_read, len(tasks)) if settled else tasks
        batches = list(self._batches(to_read))
        tasks += [self._read_task(batch) for batch, full in batches if full or settled]
        return tasks + self._checks(quiet) if settled else tasks

    def last_tasks(self) -> list[Task]:
        """Send search agents after what is left, weigh conflicts, answer follow-ups, and then write."""
        state = self._state
        if tasks := [*self._searches(), *self._arbitrations()] or dispatch.answer_tasks(state):
            return tasks
        prose = state.plan.kind in ("table", "survey")  # an item, a set or a list is its own answer
        if (
            self._settings.synthesis
            and prose
            and state.coverage.findings
            and not state.held_rows
            and "write" not in state.stages
        ):
            return [Task("write", "Write the answer", priority=0.1)]
        return []

    def _is_busy(self, *jobs: Job) -> bool:
        return any(entry.task.job in jobs for entry in self._state.frontier.active.values())

    def _only_stragglers(self) -> bool:
        """Whether half of the look-ups have ended, and each of the others has taken far longer than those."""
        frontier = self._state.frontier
        latest = islice(reversed(frontier.entries.values()), 100)
        times = [x.ended - x.started for x in latest if x.task.job == "lookup" and x.ended and x.started]
        running = [entry for entry in frontier.running.values() if entry.task.job == "lookup"]
        if not running:  # those that have yet to start are not late
            return not self._is_busy("lookup")
        is_late = (time.time() - (entry.started or 0) > STRAGGLER_FACTOR * max(times) for entry in running)
        return len(times) >= len(running) and all(is_late)

    def _led_rows(self) -> tuple[list[Gap], list[Gap]]:
        """The idle rows whose leads code has yet to follow, and those whose pages wait for the model."""
        state = self._state
        to_fetch: list[Gap] = []
        to_read: list[Gap] = []
        for number, leads in state.coverage.leads.items():
            row = state.coverage.rows.get(number)
            if not row or state.frontier.on_row(number) or number in state.held_rows or not state.coverage.belongs(row):
                continue
            if columns := tuple(dispatch.open_columns(state, row)):
                (to_fetch if any(lead.kind in ("search", "open") for lead in leads) else to_read).append((row, columns))
        return to_fetch, to_read

    def _after_scouts(self, to_read: list[Gap], queued: int) -> list[Task]:
        """Read the scouts' pages first only if they share a site. Then look for the site's other pages."""
        coverage = self._state.coverage
        self._scouts = []
        pages = ({lead.target for lead in coverage.leads[row.id] if lead.kind == "page"} for row, _ in to_read)
        hosts = Counter(host for own in pages for host in {coverage.sources[page].host for page in own})
        shared = max(hosts.values(), default=0) >= MIN_EXAMPLE_PAGES
        reads = [self._read_task(batch) for batch, _ in self._batches(to_read)] if shared else []
        waits_for = tuple(range(queued, queued + len(reads)))
        return [*reads, Task("map", "Find the site's pages for the other rows", blocked_by=waits_for)]

    def _batches(self, gaps: Sequence[Gap]) -> Iterator[tuple[list[Gap], bool]]:
        """Divide rows into reading batches, each with whether it is full. Rows on one page stay together."""
        leads = self._state.coverage.leads
        for table in self._state.plan.tables:
            batch: list[Gap] = []
            load = 0.0
            for row, columns in sorted(
                (g for g in gaps if g[0].table == table.name), key=lambda g: self._first_page(g[0])
            ):
                glance = all(lead.brief for lead in leads[row.id] if lead.kind == "page")
                batch.append((row, columns))
                load += max(1 / ROWS_PER_CALL / (GLANCES_PER_ROW if glance else 1), len(columns) / CELLS_PER_CALL)
                if load > 0.999:
                    yield batch, True
                    batch = []
                    load = 0
            if batch:
                yield batch, False

    def _first_page(self, row: Row) -> str:
        coverage = self._state.coverage
        return next((coverage.sources[k.target].url for k in coverage.leads[row.id] if k.kind == "page"), "")

    def _read_task(self, batch: Sequence[Gap]) -> Task:
        task = self._batch_task("read", "Read", sorted(batch, key=lambda gap: gap[0].id))
        return structs.replace(task, priority=max(task.priority, READ_PRIORITY))

    def _batch_task(self, job: Job, verb: str, batch: Sequence[Gap]) -> Task:
        columns = tuple(dict.fromkeys(column for _, gap in batch for column in gap))
        brief = f"{verb} {', '.join(map(self._state.plan.column_name, columns))}"
        priority = max(dispatch.priority_of(row, columns) for row, _ in batch)
        return Task(job, brief, tuple(row.id for row, _ in batch), columns, priority)

    def _checks(self, quiet: bool) -> list[Task]:
        state = self._state
        if self._is_busy("audit") or dispatch.has_failed(state, "audit"):
            return []
        # The rows of a long list are checked while it is still read, so that their look-ups can start.
        if self._is_busy("rows") and not (quiet and len(check.unchecked_rows(state)) > FEW_ROWS):
            return []
        due = check.unchecked_rows(state) or check.groups_to_check(state)
        return [Task("audit", "Check rows and values", priority=READ_PRIORITY)] if due else []

    def _searches(self) -> Iterator[Task]:
        """Tasks for search agents. Those after the same columns wait for the first, and use what it learns."""
        gaps = dispatch.open_cells_by_row(self._state)
        first: dict[tuple[str, ...], int] = {}
        place = 0
        for table in self._state.plan.tables:
            own = sorted((gap for gap in gaps if gap[0].table == table.name), key=lambda gap: gap[1])
            for start in range(0, len(own), ROWS_PER_SEARCH_AGENT):
                task = self._batch_task("browse", "Find", own[start : start + ROWS_PER_SEARCH_AGENT])
                pioneer = first.setdefault(task.columns, place)
                yield task if pioneer == place else structs.replace(task, blocked_by=(pioneer,))
                place += 1

    def _arbitrations(self) -> Iterator[Task]:
        rows = [row.id for row in dispatch.rows_to_research(self._state) if dispatch.open_conflicts(row)]
        for start in range(0, len(rows), CONFLICTS_PER_CALL):
            yield Task("arbitrate", "Weigh conflicting values", tuple(rows[start : start + CONFLICTS_PER_CALL]))

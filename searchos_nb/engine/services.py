"""What the tasks of one run share: the store, the web, the skills, and what is known of each site."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from datetime import date

import msgspec
from msgspec import structs

from searchos_nb.collector import collector_paused
from searchos_nb.engine.pages import PageCache, is_user_document
from searchos_nb.engine.recorder import RowIndex
from searchos_nb.errors import SearchesSpent
from searchos_nb.extract import Correction, Goal, Recipe, TargetRow
from searchos_nb.extract.entities import url_shape
from searchos_nb.llm import Models
from searchos_nb.settings import Settings
from searchos_nb.skills import Skills
from searchos_nb.state import Finding, Row, Source, State, Store
from searchos_nb.state import events as e
from searchos_nb.values import show
from searchos_nb.web import Web
from searchos_nb.web.search import paid_search_refusal

NEIGHBOURS = 20  # on each side: the other rows whose names may end a row's passage


class SiteKnowledge:
    """The recipes for each site, the look of its rows' addresses, and whether it answers."""

    def __init__(self, store: Store, settings: Settings, skills: Skills) -> None:
        self._store, self._settings, self._skills = store, settings, skills
        self._recipes: dict[str, Recipe] = {}  # the log's, decoded
        self._answering = {source.host for source in store.state.coverage.sources.values()}
        self._own_shapes = {url_shape(source.url) for _, source in self.own_pages()}
        self._listings: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._applied: set[tuple[str, str, int, int]] = set()

    def recipes(self, host: str, goal: Goal) -> list[Recipe]:
        """A host's recipes: those of this session, and those that earlier ones proved."""
        if not self._settings.recipes:
            return []
        state = self._store.state
        for recipe in self._skills.recall(host, goal):
            if recipe.id not in state.dropped_recipes:
                self.learn(recipe)
        for name in state.recipes.keys() - self._recipes.keys():
            self._recipes[name] = msgspec.convert(state.recipes[name].recipe, Recipe)
        return [recipe for name in state.recipes if (recipe := self._recipes[name]).host == host]

    def learn(self, recipe: Recipe) -> None:
        if recipe.id not in self._store.state.recipes:
            self._store.commit(e.RecipeLearned(recipe.id, msgspec.to_builtins(recipe)))

    async def apply_once(self, recipe: Recipe, source: Source, apply: Callable[[], Awaitable[bool]]) -> bool:
        """Give what `apply` gives, or False if the recipe has read this list since the rows or the wishes changed."""
        async with self._listings[source.id]:
            state = self._store.state
            if (occasion := (recipe.id, source.id, state.last_revision, state.next_row)) in self._applied:
                return False
            with collector_paused():
                has_read = await apply()
            self._applied.add(occasion)
            return has_read

    def own_pages(self) -> list[tuple[Row, Source]]:
        """The pages that have given values to one row only."""
        coverage = self._store.state.coverage
        pages = []
        for source, numbers in coverage.citing.items():
            findings = map(coverage.findings.__getitem__, numbers)
            rows = (finding.row for finding in findings if finding.source == source)
            if (first := next(rows, None)) is not None and all(row == first for row in rows):
                pages.append((coverage.rows[first], coverage.sources[source]))
        return pages

    def note_own_page(self, url: str) -> None:
        self._own_shapes.add(url_shape(url))

    def is_like_own_page(self, url: str) -> bool:
        """Whether an address has the shape of one that was a row's own page."""
        return url_shape(url) in self._own_shapes

    def note_answer(self, host: str) -> None:
        self._answering.add(host)

    def has_answered(self, host: str) -> bool:
        """Whether a host has given any page. It is then not given up for a few bad ones."""
        return host in self._answering


class Services:
    """The store, the web, the skills and the caches of one run."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        models: Models | None = None,
        wake_scheduler: Callable[[], None] = lambda: None,
    ) -> None:
        self.store, self.settings = store, settings
        self.web = Web(
            settings, pay=self._charge_search, cached_since=store.state.request.options.get("fresh_since", 0)
        )
        self.skills = Skills(settings, self.web, models, store)
        self._has_model = models is not None
        self.pages = PageCache(store)
        self.sites = SiteKnowledge(store, settings, self.skills)
        self.rows = RowIndex(store)
        self.unpaused = asyncio.Event()
        self.wake_scheduler = wake_scheduler  # tells the scheduler of new rows, or of a steer
        self._corrections: tuple[int, tuple[Correction, ...]] = (0, ())

    @property
    def state(self) -> State:
        return self.store.state

    @property
    def is_on_the_web(self) -> bool:
        """Whether a query or an address can leave the machine."""
        return bool(self.web.service_names) or not all(map(is_user_document, self.web.named_urls))

    def is_confidential(self, row: Row) -> bool:
        """Whether a row's name is a value that only the user's documents gave. It is then not sent to the web."""
        if row.origin != "joined" or not self.is_on_the_web:
            return False
        key = self.state.plan.table(row.table).key
        naming = (self.state.coverage.all_findings(row, column) for column in key)
        return any(findings and all(map(self.is_from_documents, findings)) for findings in naming)

    def is_from_documents(self, finding: Finding) -> bool:
        """Whether a finding quotes one of the user's own documents."""
        return is_user_document(self.state.coverage.sources[finding.source].url)

    def note(self, text: str, shortfall: e.ShortfallKind | None = None, until: e.NoteEnd | None = None) -> None:
        """Tell the reader of the result. A shortfall keeps the run from ending as `done`."""
        if (text := self.settings.redact(text)) not in self.state.notes:
            self.store.commit(e.Noted(text, bool(shortfall), shortfall or "other", until))

    def note_warnings(self) -> None:
        """Note the web's and the skills' warnings, in place of an earlier run's on the same files."""
        if self.web.unread_files is not None:
            outdated = (text for text in self.state.notes_until("files_read") if text not in self.web.warnings)
            self.store.commit(*map(e.NoteCleared, outdated))
        for warning in self.web.warnings:
            self.note(warning, until=self.web.warning_ends_with(warning))
        for warning in self.skills.warnings:
            self.note(warning)

    def goal(self, table: str | None = None) -> Goal:
        """What is wanted of a table, as the judge is told it. By default, of the main table."""
        state, plan = self.state, self.state.plan
        if self._corrections[0] != state.last_revision:
            self._corrections = state.last_revision, self._gather_corrections()
        spec = plan.table(table) if table else plan.main
        unread = {*plan.formulas, *(() if self._has_model else plan.criteria)}.difference(spec.key)
        spec = structs.replace(spec, columns=tuple(c for c in spec.columns if c not in unread)) if unread else spec
        return Goal(state.request.question, plan, spec, self._corrections[1], asked_on(state))

    def target_row(self, row: Row, wanted: tuple[str, ...] = ()) -> TargetRow:
        """A row as the judge is told it, with the columns that are `wanted` for it."""
        coverage, plan = self.state.coverage, self.state.plan
        key = {c: v for c, v in zip(plan.table(row.table).key, row.key, strict=True) if v is not None}
        context = ", ".join(show(value, plan.columns[c]) for c, value in key.items() if c in plan.context)
        near = map(coverage.rows.get, range(row.id - NEIGHBOURS, row.id + NEIGHBOURS + 1))
        others = (o for o in near if o and o is not row and o.table == row.table and o.merged_into != row.id)
        name = coverage.row_name(row)
        return TargetRow(name, key, wanted, context, tuple(map(coverage.row_name, others)), plan.aliases.get(name, ""))

    def _charge_search(self, service: str) -> None:
        """Charge one query to a paid search service. Raises `SearchesSpent` if the budget does not allow it."""
        state = self.state
        limits = self.settings.limits.fill(state.budget, state.given_rows)
        spent = state.usage.paid_searches
        if why := paid_search_refusal(limits, spent):
            more = f"searches={2 * max(spent, 50)}" if limits.usd else "usd=1"
            error = SearchesSpent(f"{why} To go on, call resume(budget=searchos.Budget({more})).")
            self.note(str(error), "searches_spent", "resumed")
            raise error
        self.store.commit(e.SearchPaid(service))

    def _gather_corrections(self) -> tuple[Correction, ...]:
        """The values that the user has corrected or rejected, from which the judge can learn."""
        coverage = self.state.coverage
        found = []
        for row in map(coverage.rows.__getitem__, sorted(coverage.corrected)):
            for column, cell in row.cells.items():
                if not (cell.pin or cell.rejected) or column not in coverage.plan.columns:
                    continue
                right = cell.pin.value if cell.pin and not cell.pin.given else None
                # Only what was read from a page: a rejected value that came with the call is the user's own data.
                rejected = [f.value for f in coverage.all_findings(row, column) if f.value in cell.rejected]
                wrong = rejected[-1] if rejected else cell.verdict.winner.value if cell.verdict.winner else None
                if (rejected or right is not None) and wrong != right:
                    private = column in self.state.request.private or self.is_confidential(row)
                    private |= any(map(self.is_from_documents, coverage.all_findings(row, column)))
                    found.append(
                        Correction(coverage.row_name(row), column, wrong, right, private and self.is_on_the_web)
                    )
        return tuple(found)


def asked_on(state: State) -> str:
    """The day of the question, or of its latest refresh."""
    return date.fromtimestamp(state.refreshed[1] if state.refreshed else state.created).isoformat()

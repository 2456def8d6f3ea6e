"""What is known of each site. All of it is read off the log, so it survives a restart."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable

import msgspec

from searchos_nb.collector import collector_paused
from searchos_nb.extract import Goal, Recipe
from searchos_nb.extract.entities import url_shape
from searchos_nb.settings import Settings
from searchos_nb.skills import Skills
from searchos_nb.state import Row, Source, Store
from searchos_nb.state import events as e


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

    async def apply_once(self, recipe: Recipe, source: Source, apply: Callable[[], Awaitable[object]]) -> None:
        """Call `apply`, unless this recipe has read this list since the rows or the user's wishes changed."""
        async with self._listings[source.id]:
            state = self._store.state
            if (occasion := (recipe.id, source.id, state.revised, state.next_row)) not in self._applied:
                with collector_paused():
                    await apply()
                self._applied.add(occasion)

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

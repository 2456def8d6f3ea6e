"""Saves the recipes that a session has proved as skills in the workspace, and recalls them in later sessions."""

import asyncio
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal

import msgspec
from filelock import FileLock
from msgspec import structs

from searchos_nb.errors import UnreadablePage
from searchos_nb.extract import Goal, Recipe
from searchos_nb.settings import Settings
from searchos_nb.skills.discovery import workspace_folder
from searchos_nb.skills.saved_recipes import SavedPick, is_same_pick, make_saved_pick, question_words, to_recipes
from searchos_nb.skills.skill import MANIFEST, RECIPES, Skill, load_skill, render_manifest, skill_name_for
from searchos_nb.state import Coverage, Finding, Row, Source, State, Store
from searchos_nb.state.tally import RowTally
from searchos_nb.web import Download, Page

Outcome = Literal["won", "lost", "corrected"]

MIN_ROWS_PROVED = 2  # rows whose value a pick must have given
MAX_PICKS_PER_SITE = 200  # the oldest go


class LearnedSites:
    """One session's access to what earlier ones learned of each site."""

    def __init__(self, folder: Path, skills: Sequence[Skill], store: Store, has_model: bool) -> None:
        self._folder = folder
        self._store = store
        self._has_model = has_model
        self._known: defaultdict[str, list[SavedPick]] = defaultdict(list)
        for saved in (saved for skill in skills for saved in skill.saved_picks):
            if saved.by_model or not has_model:  # a model judges better than the labels' likeness did
                self._known[saved.layout.host].append(saved)
        self._recalled: dict[tuple[str, str], tuple[object, list[Recipe]]] = {}

    def recall(self, host: str, goal: Goal) -> list[Recipe]:
        """The saved recipes for a host that fit this goal."""
        if host not in self._known:
            return []
        state = self._store.state
        place = (host, goal.table.name)
        version = goal.plan, len(state.dropped_recipes)
        if place not in self._recalled or self._recalled[place][0] != version:
            # What this session has judged for itself, for or against, is not put to it again under another id.
            judged = [*_recipes_in_use(self._store).values(), *_dropped_recipes(self._store).values()]
            fresh = [saved for saved in self._known[host] if not any(map(saved.is_part_of, judged))]
            self._recalled[place] = version, to_recipes(fresh, goal, self._question_words(goal))
        return self._recalled[place][1]

    async def learn(self) -> list[str]:
        """Save the picks that this session proved, and delete those that it disproved.

        Gives any failures, as sentences.
        """
        state = self._store.state
        disproved = _disproved_picks(self._store)
        proved: list[SavedPick] = []
        for recipe_id, recipe in _recipes_in_use(self._store).items():
            if not recipe.host:
                continue
            for column in recipe.picks:
                if not (finding := _proving_finding(state, recipe_id, column)):
                    continue
                table = state.plan.table(state.coverage.rows[finding.row].table)
                goal = Goal(state.request.question, state.plan, table)
                saved = None if column in goal.key else await self._saved_pick(recipe, column, goal, finding)
                if saved and not any(map(saved.is_part_of, disproved)):
                    proved.append(saved)
        wrong = [*_dropped_recipes(self._store).values(), *disproved]
        return await asyncio.to_thread(_update_skills, self._folder, wrong, proved)

    async def _saved_pick(self, recipe: Recipe, column: str, goal: Goal, finding: Finding) -> SavedPick | None:
        try:
            page = await stored_page(self._store, self._store.state.coverage.sources[finding.source])
        except UnreadablePage:  # stored by another version of the parser
            return None
        return await asyncio.to_thread(
            make_saved_pick, recipe, column, goal, self._question_words(goal), page.document, self._has_model
        )

    def _question_words(self, goal: Goal) -> frozenset[str]:
        coverage = self._store.state.coverage
        return question_words(goal, (coverage.row_name(row) for row in coverage.rows.values() if row.origin == "given"))


def forget(settings: Settings, store: Store) -> list[str]:
    """Take what a session has shown to be wrong out of the learned skills. Gives a sentence for each that failed."""
    return _update_skills(workspace_folder(settings), _disproved_picks(store), [])


def _recipes_in_use(store: Store) -> dict[str, Recipe]:
    """The session's recipes that are in use, by id."""
    return {name: msgspec.convert(event.recipe, Recipe) for name, event in store.state.recipes.items()}


def _dropped_recipes(store: Store) -> dict[str, Recipe]:
    return {name: msgspec.convert(event.recipe, Recipe) for name, event in store.state.former_recipes.items()}


def _disproved_picks(store: Store) -> list[Recipe]:
    """Each pick that the user corrected, or that lost half its cells to other sources, as a recipe of its own."""
    counts = _outcomes(store.state).counts
    recipes = _recipes_in_use(store) | _dropped_recipes(store)
    disproved = []
    for recipe_id, column, outcome in counts:
        lost_half = outcome == "lost" and counts[recipe_id, column, "lost"] >= counts[recipe_id, column, "won"]
        if (outcome == "corrected" or lost_half) and (recipe := recipes.get(recipe_id)):
            disproved.append(structs.replace(recipe, picks={column: recipe.picks[column]}))
    return disproved


def _outcomes(state: State) -> RowTally[tuple[str, str, Outcome]]:
    return state.tally(_outcomes_in, list(state.coverage.rows.values()))


def _outcomes_in(state: State, row: Row) -> Iterator[tuple[str, str, Outcome]]:
    """For each value that a recipe read in a row: the recipe, the column, and how the value fared."""
    for column in row.cells:
        for finding in state.coverage.all_findings(row, column):
            if finding.recipe and (outcome := _outcome(state.coverage, finding)):
                yield finding.recipe, column, outcome


def _outcome(coverage: Coverage, finding: Finding) -> Outcome | None:
    """How a value fared: it won its cell, lost to a rival, or was corrected by the user. None if it was set aside."""
    status = coverage.finding_status(finding)
    cell = coverage.rows[finding.row].cell(finding.column)
    if status not in ("active", "rejected"):
        return None
    if status == "rejected" or (cell.pin and not cell.pin.given and cell.pin.value not in (None, finding.value)):
        return "corrected"
    return "lost" if finding in cell.verdict.rivals else "won"


def _proving_finding(state: State, recipe: str, column: str) -> Finding | None:
    """A value that a recipe read and that stands, if that is true in enough rows."""
    rows = (row for row, marks in _outcomes(state).marked() if (recipe, column, "won") in marks)
    proving = list(islice(rows, MIN_ROWS_PROVED))
    if len(proving) < MIN_ROWS_PROVED:
        return None
    findings = state.coverage.all_findings(proving[0], column)
    return next(
        finding for finding in findings if finding.recipe == recipe and _outcome(state.coverage, finding) == "won"
    )


def _update_skills(root: Path, wrong: Sequence[Recipe], proved: Sequence[SavedPick]) -> list[str]:
    """Remove the `wrong` picks from the sites' skills, and add the `proved` ones. Gives any failures, as sentences."""
    faults = []
    for host in {recipe.host for recipe in wrong} | {saved.layout.host for saved in proved}:
        folder = root / skill_name_for(host, "site")
        try:
            _update_skill(folder, wrong, [saved for saved in proved if saved.layout.host == host])
        except (OSError, ValueError) as error:
            faults.append(f"What was learned could not be saved as the skill {folder.name}: {error}")
    return faults


def _update_skill(folder: Path, wrong: Sequence[Recipe], proved: Sequence[SavedPick]) -> None:
    """Rewrite one site's skill without the `wrong` picks and with the `proved` ones. An empty one is deleted."""
    if not (proved or folder.exists()):
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / ".lock", timeout=10):  # other sessions may share the workspace
        if (folder / MANIFEST).exists() and not (folder / RECIPES).exists():
            raise ValueError("a skill of that name is in the way")
        before = load_skill(folder, "workspace").saved_picks if (folder / MANIFEST).exists() else ()
        kept = [saved for saved in before if not any(map(saved.is_part_of, wrong))]
        for saved in proved:
            twin = next((other for other in kept if is_same_pick(saved, other)), None)
            if twin is None or (saved.by_model and not twin.by_model):
                kept = [other for other in kept if other is not twin] + [saved]
        if not kept:
            shutil.rmtree(folder)
        elif tuple(kept) != before:
            _write_skill(folder, kept[-MAX_PICKS_PER_SITE:])


def _write_skill(folder: Path, kept: list[SavedPick]) -> None:
    hosts = ", ".join(dict.fromkeys(saved.layout.host for saved in kept))
    columns = ", ".join(dict.fromkeys(saved.column.name for saved in kept))
    text = f"Learned from earlier sessions. The recipes are in {RECIPES}. Delete this folder to forget them."
    files = {
        RECIPES: msgspec.json.format(msgspec.json.encode(kept)),
        MANIFEST: render_manifest(
            folder.name, f"Reads {columns[:600]} on {hosts} with no model.", text, hosts=hosts
        ).encode(),
    }
    draft = folder.with_name(".draft")  # so that a session which starts now never sees half a skill
    draft.mkdir(exist_ok=True)
    for name, content in files.items():
        (draft / name).write_bytes(content)
    if not folder.exists():
        draft.rename(folder)
        return
    for name in files:
        (draft / name).replace(folder / name)
    draft.rmdir()


async def stored_page(store: Store, source: Source) -> Page:
    """Parse a page that the session has stored, to learn from or to test on."""
    body = store.blob("body", source.id) or b""
    return await asyncio.to_thread(
        Download(source.url, body, source.content_type, source.fetched_at, source.via).parsed
    )

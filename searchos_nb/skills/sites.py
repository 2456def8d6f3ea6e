"""What sessions have learned of each site, kept as declarative access skills in the workspace."""

import asyncio
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec
from filelock import FileLock
from msgspec import structs

from searchos_nb.errors import UnreadablePage
from searchos_nb.extract import Goal, Recipe
from searchos_nb.settings import Settings
from searchos_nb.skills import lessons
from searchos_nb.skills.folders import workspace
from searchos_nb.skills.lessons import Lesson
from searchos_nb.skills.skill import LESSONS, MANIFEST, Skill, load, manifest, name_for
from searchos_nb.skills.stored import stored_page
from searchos_nb.state import Coverage, Finding, Store
from searchos_nb.state import events as e

PROOF = 2  # rows whose value a pick must have given
MOST = 200  # lessons for a site; the oldest go


class Sites:
    def __init__(self, folder: Path, skills: Sequence[Skill], store: Store, has_model: bool) -> None:
        self._folder, self._store, self._has_model = folder, store, has_model
        self._known: defaultdict[str, list[Lesson]] = defaultdict(list)
        for lesson in (lesson for skill in skills for lesson in skill.lessons):
            if lesson.by_model or not has_model:  # a model judges better than the labels' likeness did
                self._known[lesson.layout.host].append(lesson)
        self._recalled: dict[tuple[str, str], tuple[object, list[Recipe]]] = {}

    def recall(self, host: str, goal: Goal) -> list[Recipe]:
        if host not in self._known:
            return []
        state, place = self._store.state, (host, goal.table.name)
        version = goal.plan, len(state.dropped_recipes)
        if place not in self._recalled or self._recalled[place][0] != version:
            # What this session has judged for itself, for or against, is not put to it again under another id.
            judged = [*_standing(self._store).values(), *_dropped(self._store).values()]
            fresh = [lesson for lesson in self._known[host] if not any(map(lesson.is_part_of, judged))]
            self._recalled[place] = version, lessons.to_recipes(fresh, goal, self._said(goal))
        return self._recalled[place][1]

    async def learn(self) -> list[str]:
        """Gives a sentence for each skill that could not be written."""
        state, standing, right = self._store.state, _standing(self._store), list[Lesson]()
        disproved = _disproved(self._store)
        for (recipe_id, column), (won, _) in _outcomes(state.coverage).items():
            if (recipe := standing.get(recipe_id)) and recipe.host and len({f.row for f in won}) >= PROOF:
                goal = Goal(state.request.question, state.plan, state.plan.table(state.coverage.rows[won[0].row].table))
                lesson = None if column in goal.key else await self._draw(recipe, column, goal, won[0])
                if lesson and not any(map(lesson.is_part_of, disproved)):
                    right.append(lesson)
        return await asyncio.to_thread(_update, self._folder, [*_dropped(self._store).values(), *disproved], right)

    async def _draw(self, recipe: Recipe, column: str, goal: Goal, finding: Finding) -> Lesson | None:
        try:
            page = await stored_page(self._store, self._store.state.coverage.sources[finding.source])
        except UnreadablePage:  # stored by another version of the parser
            return None
        return await asyncio.to_thread(
            lessons.draw, recipe, column, goal, self._said(goal), page.document, self._has_model
        )

    def _said(self, goal: Goal) -> frozenset[str]:
        coverage = self._store.state.coverage
        return lessons.question_words(goal, (coverage.name(r) for r in coverage.rows.values() if r.origin == "given"))


def forget(settings: Settings, store: Store) -> list[str]:
    """Take what a session has shown to be wrong out of the learned skills. Gives a sentence for each that failed."""
    return _update(workspace(settings), _disproved(store), [])


def _standing(store: Store) -> dict[str, Recipe]:
    return {name: msgspec.convert(event.recipe, Recipe) for name, event in store.state.recipes.items()}


def _dropped(store: Store) -> dict[str, Recipe]:
    """The state keeps only their ids, so they come from the log."""
    dropped = store.state.dropped_recipes
    learned = (r.event for r in (store.records() if dropped else ()) if isinstance(r.event, e.RecipeLearned))
    return {event.id: msgspec.convert(event.recipe, Recipe) for event in learned if event.id in dropped}


def _disproved(store: Store) -> list[Recipe]:
    """Each pick that the user corrected, or that lost half its cells to other sources, as a recipe of its own."""
    coverage, recipes = store.state.coverage, _standing(store) | _dropped(store)
    return [
        structs.replace(recipe, picks={column: recipe.picks[column]})
        for (recipe_id, column), (won, lost) in _outcomes(coverage).items()
        if (recipe := recipes.get(recipe_id)) and (len(lost) >= len(won) or any(_corrected(coverage, f) for f in lost))
    ]


def _outcomes(coverage: Coverage) -> dict[tuple[str, str], tuple[list[Finding], list[Finding]]]:
    """For each recipe and column, the findings that their cells agree with and those that they do not."""
    outcomes: defaultdict[tuple[str, str], tuple[list[Finding], list[Finding]]] = defaultdict(lambda: ([], []))
    for finding in coverage.findings.values():
        if finding.recipe and coverage.status(finding) in ("active", "rejected"):
            rivals = coverage.rows[finding.row].cell(finding.column).verdict.rivals
            outcomes[finding.recipe, finding.column][finding in rivals or _corrected(coverage, finding)].append(finding)
    return outcomes


def _corrected(coverage: Coverage, finding: Finding) -> bool:
    pin = coverage.rows[finding.row].cell(finding.column).pin
    overruled = bool(pin and not pin.given and pin.value not in (None, finding.value))
    return overruled or coverage.status(finding) == "rejected"


def _update(root: Path, wrong: Sequence[Recipe], right: Sequence[Lesson]) -> list[str]:
    faults = []
    for host in {recipe.host for recipe in wrong} | {lesson.layout.host for lesson in right}:
        folder = root / name_for(host, "site")
        try:
            _save(folder, wrong, [lesson for lesson in right if lesson.layout.host == host])
        except (OSError, ValueError) as error:
            faults.append(f"What was learned could not be saved as the skill {folder.name}: {error}")
    return faults


def _save(folder: Path, wrong: Sequence[Recipe], right: Sequence[Lesson]) -> None:
    if not (right or folder.exists()):
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / ".lock", timeout=10):  # other sessions may share the workspace
        if (folder / MANIFEST).exists() and not (folder / LESSONS).exists():
            raise ValueError("a skill of that name is in the way")
        before = load(folder, "workspace").lessons if (folder / MANIFEST).exists() else ()
        kept = [lesson for lesson in before if not any(map(lesson.is_part_of, wrong))]
        for lesson in right:
            twin = next((other for other in kept if lessons.is_same(lesson, other)), None)
            if twin is None or lesson.by_model > twin.by_model:
                kept = [other for other in kept if other is not twin] + [lesson]
        if not kept:
            shutil.rmtree(folder)
        elif tuple(kept) != before:
            _write(folder, kept[-MOST:])


def _write(folder: Path, kept: list[Lesson]) -> None:
    hosts = ", ".join(dict.fromkeys(lesson.layout.host for lesson in kept))
    columns = ", ".join(dict.fromkeys(lesson.column.name for lesson in kept))
    text = f"Learned from earlier sessions. The recipes are in {LESSONS}. Delete this folder to forget them."
    files = {
        LESSONS: msgspec.json.format(msgspec.json.encode(kept)),
        MANIFEST: manifest(folder.name, f"Reads {columns[:600]} on {hosts} with no model.", text, hosts=hosts).encode(),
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

"""What sessions have learned of each site, kept as declarative access skills in the workspace."""

import asyncio
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec
from filelock import FileLock

from searchos_nb.extract import Goal, Recipe
from searchos_nb.pages import parse
from searchos_nb.skills import lessons
from searchos_nb.skills.lessons import Lesson
from searchos_nb.skills.skill import LESSONS, MANIFEST, Skill, load, manifest, name_for
from searchos_nb.state import Finding, Store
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
            judged = [*self._standing().values(), *self._dropped()]
            fresh = [lesson for lesson in self._known[host] if not any(map(lesson.is_part_of, judged))]
            self._recalled[place] = version, lessons.to_recipes(fresh, goal, self._said(goal))
        return self._recalled[place][1]

    async def learn(self) -> dict[str, Exception]:
        """Gives the skills that could not be written, each with why."""
        wrong, right = self._dropped(), list[Lesson]()
        state, standing = self._store.state, self._standing()
        for (recipe_id, column), (won, lost) in self._outcomes().items():
            if not ((recipe := standing.get(recipe_id)) and recipe.host and column in recipe.picks):
                continue
            if lost and (len(lost) >= len(won) or any(map(self._was_corrected, lost))):
                wrong.append(msgspec.structs.replace(recipe, picks={column: recipe.picks[column]}))
            elif len({finding.row for finding in won}) >= PROOF:
                goal = Goal(state.request.question, state.plan, state.plan.table(state.coverage.rows[won[0].row].table))
                if column not in goal.key and (lesson := await self._draw(recipe, column, goal, won[0])):
                    right.append(lesson)
        faults: dict[str, Exception] = {}
        for host in {recipe.host for recipe in wrong} | {lesson.layout.host for lesson in right}:
            folder = self._folder / name_for(host, "site")
            try:
                await asyncio.to_thread(_save, folder, wrong, [one for one in right if one.layout.host == host])
            except (OSError, ValueError) as error:
                faults[folder.name] = error
        return faults

    def _outcomes(self) -> dict[tuple[str, str], tuple[list[Finding], list[Finding]]]:
        """For each recipe and column, the findings that their cells agree with and those that they do not."""
        coverage = self._store.state.coverage
        outcomes: defaultdict[tuple[str, str], tuple[list[Finding], list[Finding]]] = defaultdict(lambda: ([], []))
        for finding in coverage.findings.values():
            if finding.recipe and (status := coverage.status(finding)) in ("active", "rejected"):
                cell = coverage.rows[finding.row].cell(finding.column)
                lost = status == "rejected" or finding in cell.verdict.rivals or self._was_corrected(finding)
                outcomes[finding.recipe, finding.column][lost].append(finding)
        return outcomes

    def _was_corrected(self, finding: Finding) -> bool:
        coverage = self._store.state.coverage
        pin = coverage.rows[finding.row].cell(finding.column).pin
        return coverage.status(finding) == "rejected" or bool(pin and not pin.given and pin.value != finding.value)

    async def _draw(self, recipe: Recipe, column: str, goal: Goal, finding: Finding) -> Lesson | None:
        source, said = self._store.state.coverage.sources[finding.source], self._said(goal)
        body = self._store.blob("body", source.id) or b""
        page = await asyncio.to_thread(parse, body, source.url, source.content_type)
        return await asyncio.to_thread(lessons.draw, recipe, column, goal, said, page, self._has_model)

    def _said(self, goal: Goal) -> frozenset[str]:
        coverage = self._store.state.coverage
        return lessons.question_words(goal, (coverage.name(r) for r in coverage.rows.values() if r.origin == "given"))

    def _standing(self) -> dict[str, Recipe]:
        return {name: msgspec.convert(event.recipe, Recipe) for name, event in self._store.state.recipes.items()}

    def _dropped(self) -> list[Recipe]:
        dropped = self._store.state.dropped_recipes
        events = (record.event for record in (self._store.records() if dropped else ()))
        return [msgspec.convert(x.recipe, Recipe) for x in events if isinstance(x, e.RecipeLearned) and x.id in dropped]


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
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        draft = folder / f".{name}"
        draft.write_bytes(content)
        draft.replace(folder / name)  # a reader sees the old file or the new

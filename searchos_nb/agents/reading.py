"""Read a page for a row: by the recipes that are known, and by the judge only for what they leave."""

import asyncio
from contextlib import nullcontext
from dataclasses import replace

import msgspec

from searchos_nb.agents.agent import Agent
from searchos_nb.agents.recorder import record
from searchos_nb.agents.run import Opened, Run
from searchos_nb.extract import Extract, Goal, Recipe, Sighting, apply, locate
from searchos_nb.extract.records import path_of
from searchos_nb.state import events as e
from searchos_nb.values import terms

COMPANIONS = 8
MISFITS = 3  # pages on which a recipe read nothing, before it is dropped if they are also the most


def recipes_for(run: Run, goal: Goal, host: str) -> list[Recipe]:
    if not run.settings.recipes:
        return []
    for recipe in run.skills.recall(host, goal):
        if recipe.id not in run.state.dropped_recipes:
            learn(run, recipe)
    learned = (event.recipe for event in run.state.recipes.values() if event.recipe["host"] == host)
    return [msgspec.convert(recipe, Recipe) for recipe in learned]


def learn(run: Run, recipe: Recipe) -> None:
    if recipe.id not in run.state.recipes:
        run.store.commit(e.RecipeLearned(recipe.id, msgspec.to_builtins(recipe)))


async def sight(recipe: Recipe, page: Opened, goal: Goal) -> list[Sighting]:
    return await asyncio.to_thread(apply, recipe, page.document, goal.columns, goal.key)


async def harvest(
    agent: Agent, goal: Goal, page: Opened, extract: Extract, *, subject: int | None = None, add_rows: bool = False
) -> int:
    """Record what a judge found, and keep those of its recipes that work."""
    filed = 0
    for recipe in extract.recipes:
        sightings = await sight(recipe, page, goal)
        if any(sighting.claims for sighting in sightings):
            learn(agent.run, recipe)
        filed += await record(agent, goal, page, sightings, subject=subject, add_rows=add_rows)
    if add_rows and filed:
        agent.run.store.commit(e.Listed(page.source.id, goal.table.columns))
    if extract.fault:
        await agent.failed(extract.fault)
    return filed + await record(agent, goal, page, extract.sightings, subject=subject, add_rows=add_rows)


async def read_by_recipes(agent: Agent, row: int, page: Opened, own: bool) -> set[str]:
    """Gives the columns that this page's layout is known to hold."""
    run, goal = agent.run, agent.goal()
    known: set[str] = set()
    for recipe in recipes_for(run, goal, page.source.host):
        if recipe.lists(goal.key):
            if recipe.picks.keys() & set(agent.wanted(row)):
                await _read_listing(agent, goal, recipe, page)
        elif own and (sightings := await sight(recipe, page, goal)):
            await record(agent, goal, page, sightings, subject=row)
            seen = sightings[0].claims.keys() | sightings[0].unreadable.keys()
            if 2 * len(seen) >= len(recipe.picks):
                known |= {c for c, pick in recipe.picks.items() if c in seen or not _reworded(pick.slot, page)}
            _check_fit(run, recipe, page, bool(sightings[0].claims))
    return known


def _reworded(slot: str, page: Opened) -> bool:
    """Whether a label that the page lacks may stand there in another form: without its last part, or with more."""
    wanted = {term for term in terms(slot) if term.isalpha()}
    paths = map(path_of, page.document.fields)
    return any(path == slot.rpartition(" > ")[0] or (wanted and wanted <= set(terms(path))) for path in paths)


async def _read_listing(agent: Agent, goal: Goal, recipe: Recipe, page: Opened) -> None:
    """A listing serves every row at once, so it is read again only when the rows or the user's wishes change."""
    run = agent.run
    async with run.listing[page.source.id]:
        once = (recipe.id, page.source.id, goal.table.name, run.last_edit, run.state.next_row)
        if once not in run.applied:
            await record(agent, goal, page, await sight(recipe, page, goal))
            run.applied.add(once)


def _check_fit(run: Run, recipe: Recipe, page: Opened, fits: bool) -> None:
    fitted, misfitted = run.fit[recipe.id, True], run.fit[recipe.id, False]
    (fitted if fits else misfitted).add(page.source.id)
    if len(misfitted) >= MISFITS and len(misfitted) > len(fitted) and recipe.id in run.state.recipes:
        run.store.commit(e.RecipeDropped(recipe.id, "It misfits most pages."))


async def read_for_row(agent: Agent, row: int, page: Opened, own: bool, hint: str = "") -> None:
    """A `hint` comes from a search agent that has seen the answer, so the judge is asked whatever came before."""
    run, host = agent.run, page.source.host
    known = await read_by_recipes(agent, row, page, own)
    if agent.wanted(row) and run.judge.patience is not None and run.settings.recipes:
        # One agent at a time asks a model about a site, so that the others can use what it learns.
        async with run.learning[host]:
            known = await read_by_recipes(agent, row, page, own)
            if host not in run.prose_hosts:  # there each page must be read, so waiting gains nothing
                if hint or _worth_asking(agent, row, page, own, known):
                    await _ask(agent, row, page, own, hint)
                return
    async with run.listing[page.source.id] if run.models else nullcontext():  # one reading may serve several rows
        if hint or _worth_asking(agent, row, page, own, known):
            await _ask(agent, row, page, own, hint)


def _worth_asking(agent: Agent, row: int, page: Opened, own: bool, known: set[str]) -> bool:
    """A page that fits a recipe and lacks one of its labels most likely lacks the fact."""
    run, source = agent.run, page.source
    if (patience := run.judge.patience) is None:
        return True
    unknown = (
        c for c in agent.wanted(row) if c not in known and run.state.listed.get((source.id, c), 0) <= run.last_edit
    )
    return any(run.fruitless[source.host, own, column, run.last_edit] < patience for column in unknown)


async def _ask(agent: Agent, row_id: int, page: Opened, own: bool, hint: str) -> None:
    run, host = agent.run, page.source.host
    if agent.wanted(row_id):
        await agent.step("read", page.source.url)
    row, wanted, goal = agent.row(row_id), agent.wanted(row_id), agent.goal()
    if not (row and wanted):
        return
    companions = {} if own or not run.models else _companions(agent, row_id, page)
    subject = replace(run.subject(row, wanted), hint=hint, companions=tuple(companions))
    extract = await run.judge.read_row(goal, subject, page.document, own)
    await harvest(agent, goal, page, extract, subject=row_id)
    for name, sightings in extract.companions.items():
        await record(agent, goal, page, sightings, subject=companions[name])
    if extract.sightings:
        run.prose_hosts.add(host)
    left = agent.wanted(row_id)
    for column in wanted:
        asked = host, own, column, run.last_edit
        run.fruitless[asked] = run.fruitless[asked] + 1 if column in left else 0


def _companions(agent: Agent, row_id: int, page: Opened) -> dict[str, int]:
    """Nearby rows that want the same columns and that the page names."""
    coverage, wanted = agent.run.state.coverage, agent.wanted(row_id)
    found: dict[str, int] = {}
    for row in agent.run.neighbours(coverage.rows[row_id]) if not coverage.plan.context else ():
        needs = coverage.stands(row) and any(row.cell(column).wants_value for column in wanted)
        if needs and len(found) < COMPANIONS and locate(page.document.text, name := coverage.name(row)):
            found[name] = row.id
            agent.versions.setdefault(row.id, row.version)
    return found

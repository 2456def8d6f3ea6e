"""Read a page for a row: by the recipes that are known, and by the judge only for what they leave."""

import asyncio
from contextlib import nullcontext
from dataclasses import replace

import msgspec

from searchos_nb.agents.agent import Agent
from searchos_nb.agents.recorder import record
from searchos_nb.agents.run import Opened, Run
from searchos_nb.extract import Extract, Goal, Recipe, Sighting, apply, locate
from searchos_nb.extract.model import wanted_words
from searchos_nb.extract.records import path_of
from searchos_nb.state import events as e
from searchos_nb.values import fold, terms, words

COMPANIONS = 8
PASSAGES_SCANNED = 1000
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
    filed += await record(agent, goal, page, extract.sightings, subject=subject, add_rows=add_rows)
    if add_rows and filed:
        agent.run.store.commit(e.Listed(page.source.id, goal.table.columns))
    if extract.fault:
        await agent.failed(extract.fault)
    return filed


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
    """Once a model has twice found a column missing from a site's pages, it is asked only about new wording."""
    run, source = agent.run, page.source
    if (patience := run.judge.patience) is None:
        return True
    if not (own or _names_row(agent, row, page)):
        return False  # it would only use up the site's chances
    for column in agent.wanted(row):
        if column in known or run.state.listed.get((source.id, column), 0) > run.last_edit:
            continue
        asked = source.host, own, column, run.last_edit
        if run.fruitless[asked] < patience or not _cues(agent.goal(), column, page) <= run.false_cues[asked]:
            return True
        agent.reasons[row, column] = f"{source.url} is worded like pages of its site that did not give this."
    return False


def _names_row(agent: Agent, row_id: int, page: Opened) -> bool:
    row, text = agent.row(row_id), fold(page.document.text)
    return row is not None and all(word in text for word in words(agent.run.state.coverage.name(row)))


def _cues(goal: Goal, column: str, page: Opened) -> set[frozenset[str]]:
    """The labels that share a word with the column, and which of its words each passage has."""
    wanted = {term for term in terms(wanted_words(goal, [column])[0]) if len(term) > 1}
    document = page.document
    labels = [*map(path_of, document.fields), *(header for table in document.tables for header in table.headers)]
    cues = {frozenset(term for term in terms(label) if not term[0].isdecimal()) for label in labels}
    cues |= {frozenset(wanted.intersection(terms(passage.text))) for passage in document.passages[:PASSAGES_SCANNED]}
    return {cue for cue in cues if cue & wanted}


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
        if column in left and run.models:
            run.false_cues[asked] |= _cues(goal, column, page)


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

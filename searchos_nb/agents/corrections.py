"""A value that the user corrected shows which label the rest of its column should be read from."""

import asyncio

import msgspec

from searchos_nb.agents.agent import Agent
from searchos_nb.agents.reading import learn
from searchos_nb.agents.run import Run
from searchos_nb.extract import Recipe, repick
from searchos_nb.extract.embedded import EmbeddedJudge
from searchos_nb.pages import Span
from searchos_nb.state import Finding
from searchos_nb.state import events as e
from searchos_nb.values import Data


async def learn_from_corrections(agent: Agent) -> None:
    """Once after each edit, and before any agent reads on."""
    run = agent.run
    async with run.learning["corrections"]:
        if (once := ("corrections", run.last_edit)) not in run.applied and run.state.dropped_recipes:
            if mistakes := _mistakes(run):
                events = (record.event for record in run.store.records())
                recipes = {event.id: event.recipe for event in events if isinstance(event, e.RecipeLearned)}
                for finding, right in mistakes:
                    await _mend(run, msgspec.convert(recipes[finding.recipe or ""], Recipe), finding, right)
            run.applied.add(once)


def _mistakes(run: Run) -> list[tuple[Finding, Data]]:
    """What a recipe read in a cell that the user has since filled otherwise."""
    return [
        (finding, cell.pin.value)
        for row in run.state.coverage.rows.values()
        for column, cell in row.cells.items()
        if cell.pin and cell.pin.value is not None and column in run.state.plan.columns
        for finding in run.state.coverage.active(row, column)
        if finding.recipe in run.state.dropped_recipes and finding.value != cell.pin.value
    ]


async def _mend(run: Run, recipe: Recipe, wrong: Finding, right: Data) -> None:
    page = await run.stored(run.state.coverage.sources[wrong.source])
    start, column = wrong.start + wrong.offset, run.state.plan.columns[wrong.column]
    place = Span(start, start + len(wrong.raw))
    if mended := await asyncio.to_thread(repick, recipe, page.document, wrong.column, column, place, right):
        learn(run, mended)
        if isinstance(run.judge, EmbeddedJudge):  # a model is shown the correction itself
            run.judge.avoid(wrong.column, wrong.label)

"""The search agent: a model with a browser, for what the cheap path left."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from pydantic import BaseModel

from searchos_nb.agents.agent import Agent
from searchos_nb.agents.context import Context, Turn, clip
from searchos_nb.agents.sensors import Looped, Sensors
from searchos_nb.agents.tools import Call, Tools
from searchos_nb.errors import ModelError
from searchos_nb.extract.model import View, fenced, messages, shrinking, wanted_words
from searchos_nb.state import Row
from searchos_nb.state import events as e

CUT_SHORT = "The search agent reached its limits before it had finished."
CALLS_A_TURN = 6
SHARE_OF_TIME = 1 / 3  # of the effort level's, for one agent
POST_MORTEMS = 5  # in a session
EXCERPT = 700


class Step(BaseModel):
    note: str = ""
    calls: list[Call] = []


class Lesson(BaseModel):
    lesson: str


async def browse(agent: Agent, leads: Sequence[str] = ()) -> str:
    rows = {row.id: await _first_look(agent, row) for row in filter(None, map(agent.row, agent.task.rows))}
    context = Context(agent, await _brief(agent, leads), rows)
    run, tools, sensors = agent.run, Tools(agent), Sensors()
    deadline = run.state.usage.seconds + run.settings.limits.seconds * SHARE_OF_TIME
    note = CUT_SHORT
    try:
        for turns_left in range(run.settings.limits.turns, 0, -1):
            if _finished(agent) or run.state.usage.seconds > deadline:
                note = "Done." if _finished(agent) else CUT_SHORT
                break
            step = await _think(agent, context, turns_left)
            if not step.calls:
                note = step.note
                break
            before, calls = agent.gained, step.calls[:CALLS_A_TURN]
            results = await _all(tools, calls)
            context.turns.append(Turn(list(map(str, calls)), results, agent.gained - before, step.note))
            context.reminder = sensors.check(context.turns) if run.settings.sensors else ""
            if context.reminder:
                await agent.step("warning", context.reminder)
    except Looped as loop:
        await agent.step("warning", f"Stopped as looped. {loop}")
        run.store.commit(e.Searched(agent.gained))
        await _post_mortem(agent, context)
        raise
    run.store.commit(e.Searched(agent.gained))
    if not agent.gained and len(context.turns) > 3:
        await _post_mortem(agent, context)
    for row in agent.task.rows:
        agent.give_up(row, clip(note, 200) if agent.tried else "")
    return clip(note, 200)


def _finished(agent: Agent) -> bool:
    return bool(agent.task.rows) and not any(map(agent.wanted, agent.task.rows))


async def _think(agent: Agent, context: Context, turns_left: int) -> Step:
    models = agent.run.models
    assert models
    await agent.step("think", "Choosing the next step")
    return await shrinking(lambda: models.ask("search", context.messages(turns_left), Step, max_tokens=1000))


async def _all(tools: Tools, calls: list[Call]) -> list[str]:
    """Side by side. If one fails, the others do not outlive it."""
    tasks = [asyncio.create_task(tools.use(call)) for call in calls]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def _brief(agent: Agent, leads: Sequence[str]) -> str:
    """The task, and the skills that bear on it."""
    run, question = agent.run, agent.run.state.request.question
    task = "Fill the cells that are still needed." if agent.task.rows else "Find the rows that are still missing."
    if agent.task.attempt > 1:
        task += " An earlier agent got stuck on this: take another angle than the lessons describe."
    tried = "; ".join(dict.fromkeys(agent.tried))
    untried = "; ".join(lead for lead in leads if lead not in agent.tried)
    await run.skills.shortlist(question)
    advice = run.skills.advice(f"{run.state.plan.scope or question} {agent.task.brief}")
    history = tried and fenced(f"Tried: {tried}\nLeads not yet followed: {untried or 'none'}")
    return "\n\n".join(filter(None, (task, advice, history)))


async def _first_look(agent: Agent, row: Row) -> str:
    """What is known of a row, and what the cheap path tried and saw."""
    run, goal, wanted = agent.run, agent.goal(), agent.wanted(row.id)
    subject = run.subject(row, wanted)
    looks = [row.cell(column).looks[-1] for column in wanted if row.cell(column).looks]
    found = [cell.verdict.winner for cell in row.cells.values() if cell.verdict.winner and not cell.pin]
    known = "; ".join(f"{goal.plan.name(f.column)}: {f.raw}" for f in found if f.column not in goal.table.key)
    lines = [
        subject.context and f"Context: {subject.context}",
        known and f"Known: {clip(known, 300)}",
        f"Tried: {clip('; '.join(dict.fromkeys(tried for look in looks for tried in look.tried)), 300)}",
        *(look.reason for look in looks if look.outcome == "failed"),
    ]
    if found and wanted:  # the page that gave its other values often shows why it has no more
        page = await run.stored(run.state.coverage.sources[found[-1].source])
        view = View(wanted_words(goal, wanted), subject.name)
        lines.append(await asyncio.to_thread(view.excerpt, page.document, EXCERPT))
    return "\n".join(filter(None, dict.fromkeys(lines)))


async def _post_mortem(agent: Agent, context: Context) -> None:
    run = agent.run
    if run.models and run.state.memory.count("lesson") < POST_MORTEMS:
        steps = clip("\n".join(turn.folded() for turn in context.turns), 3000, flat=False)
        prompt = messages(__package__, ("post_mortem",), f"Question: {run.state.request.question}", fenced(steps))
        with suppress(ModelError):  # a lesson is not worth failing for
            lesson = await run.models.ask("post_mortem", prompt, Lesson, max_tokens=300)
            run.store.commit(e.Remembered("lesson", clip(lesson.lesson, 300), agent.task.brief))

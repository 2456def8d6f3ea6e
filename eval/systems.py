"""The systems that can be run. Each is given a task and settings, and never the gold."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple

from eval.answers import Answer
from eval.baseline import react
from eval.benchmarks import Task
from searchos_nb.errors import ResearchFailed
from searchos_nb.session import Session, research
from searchos_nb.values import show

READ = ("found", "inferred", "conflict")


async def searchos(task: Task, options: dict[str, Any]) -> Answer:
    given: dict[str, Any] = {"columns": task.columns or None, "key": task.key or None, "rows": task.rows or None}
    session = research(task.question, **given, **options).resume()  # an interrupted run left it stopped
    try:
        with suppress(ResearchFailed):
            await session
        return await asyncio.to_thread(_answer, session)
    finally:
        await asyncio.to_thread(session.close)


def _answer(session: Session) -> Answer:
    with session.read() as state:
        plan, value = state.plan, state.coverage.value
        shown = state.coverage.shown() if plan.columns else []
        rows = [[show(value(row, column), plan.columns[column]) for column in plan.shown] for row in shown]
    columns, evidence = [plan.name(column) for column in plan.shown], session.evidence
    holding = evidence[evidence["chosen"] & ~evidence["finding"].isin(session.verify()["finding"])]
    backed = set(zip(holding["row"], holding["column"], strict=True))
    filled = {(row, name) for name, cells in session.states.items() for row, how in cells.items() if how in READ}
    reason = session.stop_reason or ""
    return Answer(session.status, reason, session.usage, columns, rows, len(filled), len(filled & backed))


class System(NamedTuple):
    answer: Callable[[Task, dict[str, Any]], Awaitable[Answer]]
    settings: dict[str, Any]


SYSTEMS = {
    "searchos": System(searchos, {}),
    "no-explore": System(searchos, {"explore": False}),
    "no-recipes": System(searchos, {"recipes": False}),
    "no-sensors": System(searchos, {"sensors": False}),
    "no-skills": System(searchos, {"skills_disabled": True}),
    "one-agent": System(searchos, {"agents": 1}),
    "react": System(react, {}),
}

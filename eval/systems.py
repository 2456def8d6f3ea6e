"""The systems that can be run. Each is given a task and settings, and never the gold."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple

from eval.answers import Submission
from eval.baseline import react
from eval.benchmarks import BenchmarkTask
from searchos_nb.errors import ResearchFailed
from searchos_nb.session import Session, research

READ = ("found", "inferred", "computed", "conflict")


async def searchos(task: BenchmarkTask, options: dict[str, Any]) -> Submission:
    """Answer a task with the product."""
    given: dict[str, Any] = {"columns": task.columns or None, "key": task.key or None, "rows": task.rows or None}
    session = research(task.question, **given, **options).resume()  # an interrupted run left it stopped
    try:
        with suppress(ResearchFailed):
            await session
        return await asyncio.to_thread(_answer, session)
    finally:
        await asyncio.to_thread(session.close)


def _answer(session: Session) -> Submission:
    with session.read() as state:
        plan, text = state.plan, state.coverage.cell_text
        shown = state.coverage.answer_rows() if plan.columns else []
        rows = [
            [text(row, column) or plan.columns[column].blank or "" for column in plan.shown_columns] for row in shown
        ]
    columns, evidence = [plan.column_name(column) for column in plan.shown_columns], session.evidence
    holding = evidence[evidence["chosen"] & ~evidence["finding"].isin(session.verify()["finding"])]
    backed = set(zip(holding["row"], holding["column"], strict=True))
    filled = {(row, name) for name, cells in session.states.items() for row, how in cells.items() if how in READ}
    reason = session.stop_reason or ""
    return Submission(session.status, reason, session.usage, columns, rows, len(filled), len(filled & backed))


class System(NamedTuple):
    """A way to answer a task, with the settings that make it a variant."""

    answer: Callable[[BenchmarkTask, dict[str, Any]], Awaitable[Submission]]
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

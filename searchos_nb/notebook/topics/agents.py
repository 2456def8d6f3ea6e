"""The agents' latest tasks and steps, and the queue behind them."""

import heapq

from searchos_nb.notebook.topics import Topic
from searchos_nb.state import Entry, State

MOST_TASKS = 400
MOST_STEPS = 600
NEXT_IN_QUEUE = 8


def agents(state: State) -> dict[str, Topic]:
    frontier = state.frontier
    started = (entry for entry in frontier.entries.values() if entry.started is not None)
    latest = heapq.nlargest(MOST_TASKS, started, key=lambda entry: entry.ended or float("inf"))
    waiting = [entry for entry in frontier.active.values() if entry.state == "pending"]
    first = heapq.nsmallest(NEXT_IN_QUEUE, waiting, key=lambda entry: (-entry.task.priority, entry.task.id))
    steps = enumerate(state.activity[-MOST_STEPS:], max(0, len(state.activity) - MOST_STEPS))
    return {
        "tasks": {str(entry.task.id): _task(entry) for entry in latest},
        "steps": {str(n): {"task": step.task, "action": step.action, "detail": step.detail} for n, (_, step) in steps},
        "queue": {"waiting": len(waiting), "next": [_task(entry) for entry in first]},
    }


def _task(entry: Entry) -> Topic:
    progress = {name: getattr(entry, name) for name in ("state", "agent", "started", "ended", "note")}
    return {"job": entry.task.job, "brief": entry.task.brief[:200], **progress}

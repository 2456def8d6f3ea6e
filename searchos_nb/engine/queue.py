"""Putting tasks on the frontier, and taking them off: cancelled before they start, or given up after they fail."""

from collections.abc import Sequence

from msgspec import structs

from searchos_nb.engine import dispatch
from searchos_nb.engine.context import TaskContext
from searchos_nb.errors import SearchOSError
from searchos_nb.state import Store, Task
from searchos_nb.state import events as e
from searchos_nb.state.frontier import Job

STAGES: dict[Job, e.Stage] = {"plan": "plan", "rows": "rows", "refresh": "refresh", "audit": "audit", "write": "write"}


def enqueue(store: Store, tasks: Sequence[Task]) -> None:
    """Number tasks and queue them. A task's `blocked_by` counts from the first of these."""
    first = len(store.state.frontier.entries)
    numbered = (
        structs.replace(task, id=number, blocked_by=tuple(first + place for place in task.blocked_by))
        for number, task in enumerate(tasks, first)
    )
    store.commit(*map(e.TaskAdded, numbered))


def retry(store: Store, task: Task) -> None:
    """Queue a task's next attempt, a little behind its first."""
    enqueue(store, [structs.replace(task, attempt=task.attempt + 1, priority=task.priority * 0.9, blocked_by=())])


def pending(store: Store) -> list[Task]:
    """The tasks that are queued and have not started."""
    return [entry.task for entry in store.state.frontier.active.values() if entry.state == "pending"]


def cancel(store: Store, tasks: Sequence[Task], note: str) -> None:
    """Record that these tasks are cancelled, with `note` as the reason."""
    store.commit(*(e.TaskEnded(task.id, "cancelled", note) for task in tasks))


def move_up(store: Store) -> None:
    """Queue again, at their new priority, the tasks whose cells the user has put first."""
    rows = store.state.coverage.rows
    moved = []
    for task in pending(store) if store.state.last_revision else ():
        priorities = (dispatch.priority_of(rows[row], task.columns) for row in task.rows if row in rows)
        if task.attempt == 1 and (priority := max(priorities, default=0)) > task.priority:
            moved.append(structs.replace(task, priority=priority, blocked_by=()))
    cancel(store, moved, "Moved up.")
    enqueue(store, moved)


class Looped(SearchOSError):
    """A task went round in circles and was stopped. It gets another attempt."""


def abandon(context: TaskContext, reason: str) -> None:
    """Record the failure of a task that has used up its attempts, or it would be dispatched again."""
    task, store = context.task, context.store
    if task.job in STAGES:
        store.commit(e.Reached(STAGES[task.job], "failed", reason))
    elif task.job in ("steer", "answer"):
        store.commit(e.Said("reply", f"This could not be done. {reason}", to=task.brief, failed=True))
    for row in context.rows(task.rows):
        context.leave_blank(row.id, "", shows_absence=False)
        if task.job == "arbitrate":
            store.commit(
                *(e.Chosen(row.id, column, None, reason=reason, failed=True) for column in dispatch.open_conflicts(row))
            )


def abandon_all(store: Store, reason: str, *, failed: bool) -> None:
    """Close what is open when the run cannot go on. If it has not `failed` but is out of budget, cells stay empty."""
    state = store.state
    events: list[e.Event] = [
        e.Said("reply", f"This could not be done. {reason}", to=text, failed=True)
        for text in dispatch.unanswered_messages(state)
    ]
    if failed and "plan" not in state.stages:
        events.append(e.Reached("plan", "failed", reason))
    if failed:
        events += [
            e.Looked(row.id, gap, "failed", reason, version=row.version)
            for row, gap in dispatch.open_cells_by_row(state)
        ]
    store.commit(*events)

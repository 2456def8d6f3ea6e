"""Putting tasks on the frontier, and taking them off unstarted."""

from collections.abc import Sequence

from msgspec import structs

from searchos_nb.agents import dispatch
from searchos_nb.state import Store, Task
from searchos_nb.state import events as e


def add(store: Store, tasks: Sequence[Task]) -> None:
    first = len(store.state.frontier.entries)
    store.commit(*(e.TaskAdded(structs.replace(task, id=number)) for number, task in enumerate(tasks, first)))


def add_round(store: Store, tasks: Sequence[Task]) -> None:
    """Search agents after the same columns wait for the first, and so start from what it learns."""
    pioneers: dict[tuple[str, ...], int] = {}
    ordered = []
    for number, task in enumerate(tasks, len(store.state.frontier.entries)):
        pioneer = pioneers.setdefault(task.columns, number)
        waits = task.job == "browse" and pioneer != number
        ordered.append(structs.replace(task, blocked_by=(pioneer,)) if waits else task)
    add(store, ordered)


def retry(store: Store, task: Task) -> None:
    add(store, [structs.replace(task, attempt=task.attempt + 1, priority=task.priority * 0.9)])


def pending(store: Store) -> list[Task]:
    return [entry.task for entry in store.state.frontier.active.values() if entry.state == "pending"]


def cancel(store: Store, tasks: Sequence[Task], note: str) -> None:
    store.commit(*(e.TaskEnded(task.id, "cancelled", note) for task in tasks))


def move_up(store: Store) -> None:
    """Queue again, at their new priority, the tasks whose cells the user has put first."""
    rows, moved = store.state.coverage.rows, []
    for task in pending(store):
        priorities = (dispatch.priority_of(rows[row], task.columns) for row in task.rows if row in rows)
        if task.attempt == 1 and (priority := max(priorities, default=0)) > task.priority:
            moved.append(structs.replace(task, priority=priority, blocked_by=()))
    cancel(store, moved, "Moved up.")
    add(store, moved)

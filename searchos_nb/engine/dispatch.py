"""What there is to do, read off the state. Code schedules; a model is asked only inside a task."""

from collections.abc import Iterator, Sequence

from msgspec import structs

from searchos_nb.state import Row, State, Task
from searchos_nb.state import events as e
from searchos_nb.state.frontier import Job

INTERACTIVE_PRIORITY = 2  # a priority above any cell's


def unanswered_messages(state: State) -> dict[str, e.Said]:
    """The user's words that have no reply yet, each with the last thing said about them."""
    waiting: dict[str, e.Said] = {}
    for said in state.conversation:
        if said.kind == "reply":
            waiting.pop(said.to, None)
        else:
            waiting[said.to or said.text] = said
    return waiting


def open_columns(state: State, row: Row) -> list[str]:
    """The cells to look up. The user's criteria come first, so that nothing is paid for a row that fails one."""
    plan = state.plan
    table = state.plan.table(row.table)
    sought = [c for c in table.columns if c not in table.key and not plan.columns[c].formula]
    if state.request.criteria and state.coverage.must_qualify(row):
        sought = [c for c in sought if c in state.request.criteria and not state.coverage.value(row, c)] or sought
    return [column for column in sought if row.cell(column).wants_value]


def fail_open_criteria(state: State) -> list[e.Event]:
    """The events that fail each open criterion, since with no model nothing can judge a condition in words."""
    criteria = state.plan.criteria
    reason = "A criterion in words needs a model. Set SEARCHOS_MODEL."
    rows = ((row, tuple(column for column in gap if column in criteria)) for row, gap in open_cells_by_row(state))
    return [e.Looked(row.id, columns, "failed", reason, version=row.version) for row, columns in rows if columns]


def rows_to_research(state: State) -> Sequence[Row]:
    """The rows to work on, of every table."""
    rows = state.coverage.shown_or_unranked_rows()
    if state.held_rows:
        rows = [row for row in rows if row.id not in state.held_rows]
    for table in state.plan.tables[1:]:
        rows = [*rows, *state.coverage.shown_rows(table.name)]
    return rows


def interactive_tasks(state: State) -> Iterator[Task]:
    """The next task that runs even while the research is paused: the plan, a steer or an answer."""
    # A follow-up first goes through "steer", which may extend the table. It is then in "progress", and awaits "answer".
    waiting = unanswered_messages(state)
    if "plan" not in state.stages:
        yield Task("plan", "Read the question", priority=INTERACTIVE_PRIORITY)
    elif new := [text for text, said in waiting.items() if said.kind != "progress"]:
        yield Task("steer", new[0], priority=INTERACTIVE_PRIORITY)
    elif waiting and state.status != "running":
        yield Task("answer", next(iter(waiting)), priority=INTERACTIVE_PRIORITY)


def initial_tasks(state: State) -> Iterator[Task]:
    """The tasks that are due first: a refresh, or finding the rows and a look-up for each untried cell."""
    plan = state.plan
    if state.is_refreshing:
        yield Task("refresh", "Fetch the sources again", priority=0.95)
        return
    if "rows" not in state.stages and (state.row_queries or not plan.rows_given):
        yield Task("rows", "Find the rows", priority=0.9)
    for row, gap in open_cells_by_row(state):
        busy = {column for entry in state.frontier.on_row(row.id) for column in entry.task.columns}
        if columns := tuple(c for c in gap if c not in busy and not row.cell(c).looks):
            yield row_task(state, "lookup", row, columns)


def priority_of(row: Row, columns: tuple[str, ...]) -> float:
    """The highest priority that the user has given to these cells."""
    return max((reopened.priority for c in columns if (reopened := row.cell(c).reopened)), default=0.5)


def open_cells_by_row(state: State) -> list[tuple[Row, tuple[str, ...]]]:
    """Each row that still has cells to fill, with their columns."""
    return [] if state.plan.kind == "survey" else list(state.tally(open_columns, rows_to_research(state)).marked())


def row_task(state: State, job: Job, row: Row, columns: tuple[str, ...]) -> Task:
    """A task for some of one row's cells."""
    return Task(job, state.coverage.row_name(row), (row.id,), columns, priority_of(row, columns))


def answer_tasks(state: State) -> list[Task]:
    """A task for each follow-up that has no reply yet."""
    return [Task("answer", text) for text in unanswered_messages(state)]


def still_needed(state: State, task: Task) -> bool:
    """Whether any of a task's cells is still open. Another task, or the user, may have filled them."""
    if not task.columns:
        return True
    rows = (row for row in map(state.coverage.rows.get, task.rows) if row and state.coverage.belongs(row))
    return any(set(task.columns) & set(open_columns(state, row)) for row in rows)


def new_joined_rows(state: State) -> Iterator[list[e.Event]]:
    """A row, with its evidence, for each foreign key that has none: what many rows share is then looked up once."""
    plan, coverage = state.plan, state.coverage
    for table in plan.tables[1:]:
        for row in coverage.shown_or_unranked_rows():
            key = tuple(coverage.value(row, column) for column in table.key)
            if None in key or coverage.find_row(table.name, key):
                continue
            holders = [(coverage.row_holding(row, column), column) for column in table.key]
            named = [
                f for holder, c in holders if holder and (f := holder.cell(c).verdict.winner) and not holder.cell(c).pin
            ]
            copies = [
                structs.replace(finding, id=state.next_finding + place, row=state.next_row, version=0, doubt="")
                for place, finding in enumerate(named)
            ]
            yield [e.RowAdded(state.next_row, table.name, key, "joined"), *map(e.Found, copies)]


def open_conflicts(row: Row) -> list[str]:
    """The row's columns whose conflict nobody has ruled on."""
    return [column for column, cell in row.cells.items() if cell.in_conflict and not cell.ruling]


def has_failed(state: State, stage: e.Stage) -> bool:
    """Whether a stage has ended badly. It is not tried again until the user resumes."""
    return stage in state.stages and state.stages[stage].outcome != "done"

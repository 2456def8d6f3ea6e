"""What there is to do, read off the state. Code schedules; a model is asked only inside a task."""

from collections.abc import Iterator

from msgspec import structs

from searchos_nb.settings import LOCAL, Settings
from searchos_nb.state import Row, State, Task
from searchos_nb.state import events as e

FIRST = 2  # a priority above any cell's
ROWS_A_SEARCH_AGENT = 12
CONFLICTS_A_CALL = 20


def unanswered(state: State) -> dict[str, e.Said]:
    """The user's words that have no reply yet, each with the last thing said about them."""
    waiting: dict[str, e.Said] = {}
    for said in state.conversation:
        if said.kind == "reply":
            waiting.pop(said.to, None)
        else:
            waiting[said.to or said.text] = said
    return waiting


def open_columns(state: State, row: Row) -> list[str]:
    table = state.plan.table(row.table)
    return [column for column in table.columns if column not in table.key and row.cell(column).wants_value]


def standing_rows(state: State) -> Iterator[Row]:
    """The rows to work on, of every table."""
    yield from (row for row in state.coverage.contenders() if row.id not in state.held)
    for table in state.plan.tables[1:]:
        yield from state.coverage.shown(table.name)


def talk(state: State) -> Iterator[Task]:
    """What is done even while the research is paused: one thing at a time, in the order that it was said."""
    waiting = unanswered(state)
    if "plan" not in state.stages:
        yield Task("plan", "Read the question", priority=FIRST)
    elif new := [text for text, said in waiting.items() if said.kind != "progress"]:
        yield Task("steer", new[0], priority=FIRST)
    elif waiting and state.status != "running":
        yield Task("answer", next(iter(waiting)), priority=FIRST)


def first_looks(state: State) -> Iterator[Task]:
    plan = state.plan
    if state.refreshed and "refresh" not in state.stages:
        yield Task("refresh", "Fetch the sources again", priority=0.95)
        return
    if "rows" not in state.stages and (state.row_queries or not plan.rows_given):
        yield Task("rows", "Find the rows", priority=0.9)
    if plan.kind == "survey":
        return
    for row in standing_rows(state):
        busy = {column for entry in state.frontier.on_row(row.id) for column in entry.task.columns}
        if columns := tuple(c for c in open_columns(state, row) if c not in busy and not row.cell(c).looks):
            yield Task("lookup", state.coverage.name(row), (row.id,), columns, priority_of(row, columns))


def priority_of(row: Row, columns: tuple[str, ...]) -> float:
    return max((reopened.priority for c in columns if (reopened := row.cell(c).reopened)), default=0.5)


def later_work(state: State, settings: Settings) -> list[Task]:
    """The next round, once nothing else is pending. Each round sees what the one before it left."""
    if settings.model == LOCAL:  # prose comes second, so that no table's value waits for the reader
        tasks = [
            Task("read", state.coverage.name(row), (row.id,), columns, priority_of(row, columns))
            for row, columns in _gaps(state)
        ]
    else:
        tasks = [*_searches(state), *_arbitrations(state)]
        if (
            not tasks
            and not state.held
            and "audit" not in state.stages
            and state.coverage.findings
            and state.plan.kind != "survey"
        ):
            tasks = [Task("audit", "Check the table against the question")]
    if not tasks:
        tasks = [Task("answer", text) for text in unanswered(state)]
    if not tasks and settings.model != LOCAL and settings.synthesis and not state.held and "write" not in state.stages:
        prose = state.plan.kind in ("table", "survey")  # an item, a set or a list is its own answer
        tasks = [Task("write", "Write the answer", priority=0.1)] if state.coverage.findings and prose else []
    return tasks


def _gaps(state: State) -> list[tuple[Row, tuple[str, ...]]]:
    rows = () if state.plan.kind == "survey" else standing_rows(state)
    return [(row, tuple(columns)) for row in rows if (columns := open_columns(state, row))]


def _searches(state: State) -> Iterator[Task]:
    gaps = _gaps(state)
    for table in state.plan.tables:
        own = sorted((gap for gap in gaps if gap[0].table == table.name), key=lambda gap: gap[1])
        for start in range(0, len(own), ROWS_A_SEARCH_AGENT):
            batch = own[start : start + ROWS_A_SEARCH_AGENT]
            columns = tuple(dict.fromkeys(column for _, gap in batch for column in gap))
            brief = f"Find {', '.join(map(state.plan.name, columns))}"
            priority = max(priority_of(row, columns) for row, _ in batch)
            yield Task("browse", brief, tuple(row.id for row, _ in batch), columns, priority)


def unweighed(row: Row) -> list[str]:
    return [column for column, cell in row.cells.items() if cell.in_conflict and not cell.ruling]


def _arbitrations(state: State) -> Iterator[Task]:
    rows = [row.id for row in standing_rows(state) if unweighed(row)]
    for start in range(0, len(rows), CONFLICTS_A_CALL):
        yield Task("arbitrate", "Weigh conflicting values", tuple(rows[start : start + CONFLICTS_A_CALL]))


def still_needed(state: State, task: Task) -> bool:
    """Checked at dispatch and after each edit: a peer or the user may have done the job."""
    if not task.columns:
        return True
    rows = (row for row in map(state.coverage.rows.get, task.rows) if row and state.coverage.stands(row))
    return any(set(task.columns) & set(open_columns(state, row)) for row in rows)


def joined_rows(state: State) -> Iterator[list[e.Event]]:
    """A row, with its evidence, for each foreign key that has none: what many rows share is then looked up once."""
    plan, coverage = state.plan, state.coverage
    for table in plan.tables[1:]:
        for row in coverage.contenders():
            key = tuple(coverage.value(row, column) for column in table.key)
            if None in key or coverage.find(table.name, key):
                continue
            holders = [(coverage.holder(row, column), column) for column in table.key]
            named = [
                f for holder, c in holders if holder and (f := holder.cell(c).verdict.winner) and not holder.cell(c).pin
            ]
            copies = [
                structs.replace(finding, id=state.next_finding + place, row=state.next_row, version=0)
                for place, finding in enumerate(named)
            ]
            yield [e.RowAdded(state.next_row, table.name, key, "joined"), *map(e.Found, copies)]

"""What each event does to the state. Every function returns the rows that it changed, or None for any of them."""

from collections.abc import Collection, Iterable
from functools import singledispatch

from msgspec import structs

from searchos_nb.state import events as e
from searchos_nb.state.retyping import keep_meaning
from searchos_nb.state.state import State
from searchos_nb.state.undoing import undone_steps
from searchos_nb.state.usage import Spend

Touched = Collection[int] | None


def replay(records: Iterable[e.Record]) -> State:
    """Undoing is folding again without the edit, so no event needs an inverse."""
    records, state = list(records), State()
    omitted = undone_steps(records)
    for record in records:
        _count(state, record)
        if record.step not in omitted:
            _fold(record.event, state)
        elif isinstance(record.event, e.Edited):
            state.undone.add(record.event.call)
    return state


def apply(state: State, record: e.Record) -> Touched:
    _count(state, record)
    return _fold(record.event, state)


def _count(state: State, record: e.Record) -> None:
    """What holds even of an undone event: time passed, and its ids are taken."""
    step, at, event = record
    if state.status == "running" and not isinstance(event, e.CutOff):
        state.usage.seconds += max(0, at - state.updated)
    state.step, state.created, state.updated = step, state.created or at, at
    if isinstance(event, e.Found):
        state.next_finding = max(state.next_finding, event.finding.id + 1)
    elif isinstance(event, e.RowAdded):
        state.next_row = max(state.next_row, event.id + 1)
    elif isinstance(event, e.Edited | e.Undone | e.Rejected | e.Reopened):
        state.revised = step


@singledispatch
def _fold(event: e.Event, state: State) -> Touched:
    """The run's own record, which changes no row."""
    match event:
        case e.Stepped(action=action):
            state.activity.append((state.updated, event))
            state.usage.searches += action == "search"
            state.usage.pages += action == "open"
        case e.Called():
            for spend in (state.usage, state.usage.by_role.setdefault(event.role, Spend())):
                spend.add(event.tokens_in, event.tokens_out, event.usd)
        case e.PageStored(source=source):
            state.coverage.sources[source.id] = source
        case e.PageReplaced(old=old, new=new):
            state.coverage.replaced.pop(new or "", None)  # a page may change back
            if old != new:
                state.coverage.replaced[old] = new
        case e.RefreshAsked():
            state.refreshed = state.step, state.updated
            state.stages.pop("refresh", None)
        case e.Listed(source=source, columns=columns):
            state.listed |= {(source, column): state.step for column in columns}
        case e.Held(rows=rows):
            state.held = frozenset(rows)
        case e.TaskAdded(task=task):
            state.frontier.add(task)
        case e.Started(request=request):
            state.request = request
        case e.StatusChanged(status=status, reason=reason):
            if status == "running" and state.status not in ("running", "paused"):
                state.memory.forgive()
                state.fruitless_searches = 0
            state.status, state.reason, state.cut_off = status, reason, False
        case e.BudgetSet(budget=budget):
            state.budget = budget
        case e.Reached(stage=stage, outcome=None):
            state.stages.pop(stage, None)
        case e.Reached(stage=stage):
            state.stages[stage] = event
        case e.Noted(text=text, serious=serious):
            state.notes[text] = serious
        case e.NoteCleared(text=text):
            state.notes.pop(text, None)
        case e.Said():
            state.conversation.append(event)
        case e.Written(sections=sections):
            state.sections = sections
        case e.Remembered(kind=kind, name=name, note=note):
            state.memory.add(kind, name, note)
        case e.RecipeLearned():
            state.recipes[event.id] = event
        case e.RecipeDropped():
            state.recipes.pop(event.id, None)
            state.dropped_recipes[event.id] = event.reason
        case e.Edited(call=call):
            state.edits[state.step], state.fruitless_searches = call, 0
            state.undone.discard(call)
        case e.Searched(gained=gained):
            state.fruitless_searches = 0 if gained else state.fruitless_searches + 1
        case e.RowsSought(queries=queries):
            state.row_queries = queries
            state.stages.pop("rows", None)
    return ()


@_fold.register
def _cut_off(event: e.CutOff, state: State) -> Touched:
    for task in list(state.frontier.active):
        state.frontier.end(task, "cancelled", "The run was cut off.", state.updated)
    state.status, state.reason, state.cut_off = "stopped", "The run was cut off. resume() carries on.", True
    return None


@_fold.register
def _start_task(event: e.TaskStarted, state: State) -> Touched:
    state.frontier.start(event.task, event.agent, state.updated)
    return state.frontier.entries[event.task].task.rows


@_fold.register
def _end_task(event: e.TaskEnded, state: State) -> Touched:
    state.frontier.end(event.task, event.outcome, event.note, state.updated)
    return state.frontier.entries[event.task].task.rows


@_fold.register
def _plan(event: e.Planned, state: State) -> Touched:
    state.coverage.set_plan(event.plan)
    for edit in state.schema_edits:  # they outrank a plan that was still being drafted
        _change_plan(edit, state)
    return None


@_fold.register
def _edit_schema(event: e.Narrowed | e.ColumnAdded | e.ColumnChanged | e.ColumnDropped, state: State) -> Touched:
    state.schema_edits.append(event)
    _change_plan(event, state)
    return None


def _change_plan(event: e.Event, state: State) -> None:
    plan = state.plan
    match event:
        case e.Narrowed():
            plan = structs.replace(plan, **structs.asdict(event))
        case e.ColumnAdded(id=name):
            tables = plan.tables
            if name not in plan.columns:
                home = next((table for table in tables if table.name == event.table), plan.main)
                tables = tuple(structs.replace(t, columns=(*t.columns, name)) if t is home else t for t in tables)
            hidden = tuple(column for column in plan.hidden if column != name) + (name,) * event.hidden
            plan = structs.replace(plan, columns=plan.columns | {name: event.column}, tables=tables, hidden=hidden)
        case e.ColumnChanged(id=name) if name in plan.columns:
            state.former_names[plan.name(name)] = name
            old = plan.columns[name]
            conditions = tuple(keep_meaning(c, old, event.column) if c.column == name else c for c in plan.conditions)
            plan = structs.replace(plan, columns=plan.columns | {name: event.column}, conditions=conditions)
        case e.ColumnDropped(id=name) if name in plan.columns:
            state.former_names[plan.name(name)] = name
            state.dropped_columns[name] = plan.columns[name]
            needed = {plan.order, *(c.column for c in plan.conditions), *(c for t in plan.tables for c in t.key)}
            if name in needed:  # dropping a column must not let back the rows that it kept out
                plan = structs.replace(plan, hidden=(*plan.hidden, name))
            else:
                columns = {other: column for other, column in plan.columns.items() if other != name}
                tables = tuple(
                    structs.replace(t, columns=tuple(c for c in t.columns if c != name)) for t in plan.tables
                )
                plan = structs.replace(plan, columns=columns, tables=tables)
    state.coverage.set_plan(plan)


@_fold.register
def _add_row(event: e.RowAdded, state: State) -> Touched:
    state.coverage.add_row(event)
    return (event.id,)


@_fold.register
def _merge_rows(event: e.RowsMerged, state: State) -> Touched:
    kept, merged = state.coverage.row(event.kept), state.coverage.row(event.merged)
    if kept and merged and kept is not merged:
        state.coverage.merge(kept, merged)
    return event.kept, event.merged


@_fold.register
def _change_row(event: e.RowDropped | e.KeyChanged | e.Looked, state: State) -> Touched:
    if (row := state.coverage.rows.get(event.row)) is None:  # the edit that added it was undone
        return ()
    match event:
        case e.RowDropped():
            row.dropped = True
        case e.KeyChanged():
            state.coverage.change_key(row, event.key, event.version)
        case e.Looked() if event.version == row.version:
            for column in event.columns:
                state.coverage.touch(row, column).looks += (event,)
    return (row.id,)


@_fold.register
def _add_finding(event: e.Found, state: State) -> Touched:
    state.coverage.add_finding(event.finding)
    return (event.finding.row,)


@_fold.register
def _change_cell(event: e.Pinned | e.Rejected | e.Chosen, state: State) -> Touched:
    if (row := state.coverage.row(event.row)) is None:
        return ()
    cell = state.coverage.touch(row, event.column)
    match event:
        case e.Pinned():
            cell.pin = event
        case e.Rejected():
            cell.rejected += (event.value,)
            cell.looks = ()
            if cell.pin and cell.pin.value == event.value:
                cell.pin = None
        case e.Chosen(by_user=True):
            cell.ruling, cell.pin = event, None
        case e.Chosen() if not (cell.ruling and cell.ruling.by_user):
            cell.ruling = event
    state.coverage.settle(row, event.column)
    return (row.id,)


@_fold.register
def _reopen(event: e.Reopened, state: State) -> Touched:
    for row_id, column in event.cells:
        if row := state.coverage.row(row_id):
            cell = state.coverage.touch(row, column)
            cell.looks, cell.reopened = (), event
            if event.recheck:
                state.coverage.reopen_conflict(row, column)
    return {row for row, _ in event.cells}


@_fold.register
def _withdraw(event: e.Withdrawn, state: State) -> Touched:
    state.coverage.withdrawn |= dict.fromkeys(event.findings, event.reason)
    return state.coverage.settle_findings(event.findings)


@_fold.register
def _block(event: e.Blocked, state: State) -> Touched:
    coverage = state.coverage
    coverage.blocked[event.host] = event.reason
    sources = {source.id for source in coverage.sources.values() if coverage.is_blocked(source.host)}
    before = len(coverage.candidates(state.plan.main.name))
    touched = coverage.settle_findings([f.id for f in coverage.findings.values() if f.source in sources])
    if len(coverage.candidates(state.plan.main.name)) < before:  # other sources may list the rows that it gave
        state.stages.pop("rows", None)
    return touched

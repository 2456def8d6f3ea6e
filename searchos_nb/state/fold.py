"""What each event does to the state. Every function returns the rows that it changed, or None for any of them."""

from collections.abc import Collection
from functools import singledispatch

from msgspec import structs

from searchos_nb.state import events as e
from searchos_nb.state.evidence import keep_meaning
from searchos_nb.state.schema import Plan
from searchos_nb.state.state import Spend, State

Touched = Collection[int] | None


@singledispatch
def fold(event: e.Event, state: State) -> Touched:
    """Fold an event. This general case takes the run's own record, which changes no row."""
    match event:
        case e.Stepped(action=action):
            state.activity.append((state.updated, event))
            state.frontier.note_step(event.task, is_warning=action == "warning")
            if action == "search":
                state.usage.searches += 1
            elif action == "open":
                state.usage.pages += 1
        case e.Called():
            for spend in (state.usage, state.usage.by_role.setdefault(event.role, Spend())):
                spend.add(event.tokens_in, event.tokens_out, event.usd)
        case e.CallSent():
            state.calls_under_way[event.id] = event.estimate
        case e.CallEnded():
            state.calls_under_way.pop(event.id, None)
        case e.SearchPaid():
            state.usage.paid_searches += 1
        case e.PageStored(source=source):
            state.coverage.sources[source.id] = source
        case e.RefreshAsked(files_only=files_only):
            state.refreshed = (state.step, state.updated)
            state.refreshes_files_only = files_only
            state.stages.pop("refresh", None)
        case e.Listed(source=source, columns=columns):
            state.listed |= {(source, column): state.step for column in columns}
        case e.LinesUncounted(count=count):
            state.uncounted_lines = count
        case e.Held(rows=rows):
            state.held_rows = frozenset(rows)
        case e.Started(request=request):
            state.request = request
        case e.StatusChanged(status=status, reason=reason):
            if status == "running" and state.status not in ("running", "paused"):
                state.memory.forgive()
                state.fruitless_searches = 0
            state.status = status
            state.reason = reason
            state.cut_off = False
        case e.BudgetSet(budget=budget):
            state.budget = budget
        case e.Reached(stage=stage, outcome=None):
            state.stages.pop(stage, None)
        case e.Reached(stage=stage):
            state.stages[stage] = event
        case e.Noted(text=text, serious=serious, kind=kind):
            state.notes[text], state.note_ends[text] = kind if serious else None, event.until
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
            if learned := state.recipes.pop(event.id, None):
                state.former_recipes[event.id] = learned
            state.dropped_recipes[event.id] = event.reason
        case e.RecipeQuestioned():
            state.recipes_to_check[event.id, event.column] = state.editing.start if state.step in state.editing else 0
        case e.RecipeChecked():
            state.recipes_to_check.pop((event.id, event.column), None)
            state.recipes_checked[event.id, event.column] = state.step
        case e.Sampled() | e.Marked():
            state.spot_checks.add(event)
        case e.RowsChecked(rows=rows):
            state.coverage.unchecked.difference_update(rows)
        case e.Led(row=row, leads=leads):
            state.coverage.leads.pop(row, None)
            if leads:
                state.coverage.leads[row] = leads
        case e.Decided(summary=summary):
            state.decisions[state.step] = summary
            if cause := state.history.get(event.cause):
                cause.is_reversible = False
        case e.Edited(call=call):
            state.edits[state.step] = call
            state.fruitless_searches = 0
        case e.SetAside(steps=steps):
            state.edits_aside = set(steps)
            for edit in map(state.history.__getitem__, steps):
                edit.awaited_since = edit.awaited_since or state.step
        case e.Restored(step=step):
            state.edits_aside.discard(step)
            state.history[step].awaited_since = 0
            if step in state.edits:
                state.edits[step] = state.edits.pop(step)
        case e.Searched(gained=gained):
            state.fruitless_searches = 0 if gained else state.fruitless_searches + 1
        case e.RowsSought(queries=queries):
            unfinished = state.row_queries or (() if state.plan.rows_given else state.plan.queries)
            state.row_queries = queries if "rows" in state.stages else (*queries, *unfinished)
            state.stages.pop("rows", None)
    return ()


@fold.register
def _cut_off(event: e.CutOff, state: State) -> Touched:
    for task in list(state.frontier.active):
        state.frontier.end(task, "cancelled", "The run was cut off.", state.updated)
    while state.calls_under_way:  # the provider may have billed them
        fold(state.calls_under_way.popitem()[1], state)
    state.status = "stopped"
    state.reason = "The run was cut off. resume() carries on."
    state.cut_off = True
    return None


@fold.register
def _add_task(event: e.TaskAdded, state: State) -> Touched:
    state.frontier.add(event.task)
    return ()


@fold.register
def _start_task(event: e.TaskStarted, state: State) -> Touched:
    state.frontier.start(event.task, event.agent, state.updated)
    return state.frontier.entries[event.task].task.rows


@fold.register
def _end_task(event: e.TaskEnded, state: State) -> Touched:
    state.frontier.end(event.task, event.outcome, event.note, state.updated)
    return state.frontier.entries[event.task].task.rows


@fold.register
def _plan(event: e.Planned, state: State) -> Touched:
    state.coverage.set_plan(event.plan)
    for edit in state.schema_edits:  # they outrank a plan that was still being drafted
        _change_plan(edit, state)
    return None


@fold.register
def _edit_schema(event: e.Narrowed | e.ColumnAdded | e.ColumnChanged | e.ColumnDropped, state: State) -> Touched:
    if isinstance(event, e.ColumnAdded | e.ColumnChanged):
        # While its edit was set aside, a column's name was free. With both edits standing, the later has it.
        for namesake in [
            c for c in state.plan.shown_columns if c != event.id and state.plan.column_name(c) == event.column.name
        ]:
            _edit_schema(e.ColumnDropped(namesake), state)
    state.schema_edits.append(event)
    _change_plan(event, state)
    return None


def _change_plan(event: e.Event, state: State) -> None:
    if isinstance(event, e.ColumnChanged | e.ColumnDropped) and (old := state.plan.columns.get(event.id)):
        state.former_names[old.name] = event.id
        if isinstance(event, e.ColumnDropped):
            state.dropped_columns[event.id] = old
    state.coverage.set_plan(changed_plan(state.plan, event))


def changed_plan(plan: Plan, event: e.Event) -> Plan:
    """The plan as an edit to its columns or its scope leaves it."""
    match event:
        case e.Narrowed():
            plan = structs.replace(plan, **structs.asdict(event))
        case e.ColumnAdded(id=name):
            tables = plan.tables
            if name not in plan.columns:
                home = next((table for table in tables if table.name == event.table), plan.main)
                tables = tuple(structs.replace(t, columns=(*t.columns, name)) if t is home else t for t in tables)
            hidden = tuple(column for column in plan.hidden if column != name) + ((name,) if event.hidden else ())
            plan = structs.replace(plan, columns=plan.columns | {name: event.column}, tables=tables, hidden=hidden)
        case e.ColumnChanged(id=name) if name in plan.columns:
            old = plan.columns[name]
            conditions = tuple(keep_meaning(c, old, event.column) if c.column == name else c for c in plan.conditions)
            plan = structs.replace(plan, columns=plan.columns | {name: event.column}, conditions=conditions)
            if event.hidden is not None:
                others = tuple(column for column in plan.hidden if column != name)
                plan = structs.replace(plan, hidden=(*others, name) if event.hidden else others)
        case e.ColumnDropped(id=name) if name in plan.columns:
            needed = {plan.order, *(c.column for c in plan.conditions), *(c for t in plan.tables for c in t.key)}
            needed.update(plan.criteria)
            if name in needed:  # dropping a column must not let back the rows that it kept out
                plan = structs.replace(plan, hidden=(*plan.hidden, name))
            else:
                columns = {other: column for other, column in plan.columns.items() if other != name}
                tables = tuple(
                    structs.replace(t, columns=tuple(c for c in t.columns if c != name)) for t in plan.tables
                )
                plan = structs.replace(plan, columns=columns, tables=tables)
    return plan


@fold.register
def _add_row(event: e.RowAdded, state: State) -> Touched:
    if event.origin in ("given", "user") and event.id not in state.coverage.rows:
        state.given_rows += 1
    state.coverage.add_row(event)
    return [row.id] if (row := state.coverage.row(event.id)) else []


@fold.register
def _widen_key(event: e.KeyWidened, state: State) -> Touched:
    if event.column in state.plan.main.columns:  # unless the edit that added it was undone
        state.coverage.widen_key(event.column)
    return None


@fold.register
def _merge_rows(event: e.RowsMerged, state: State) -> Touched:
    kept = state.coverage.row(event.kept)
    merged = state.coverage.row(event.merged)
    if kept and merged and kept is not merged:
        state.coverage.merge(kept, merged)
    return [row.id for row in (kept, merged) if row]


@fold.register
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
                state.coverage.cell_to_change(row, column).looks += (event,)
    return (row.id,)


@fold.register
def _replace_page(event: e.PageReplaced, state: State) -> Touched:
    return state.coverage.replace_page(event.old, event.new)


@fold.register
def _add_finding(event: e.Found, state: State) -> Touched:
    state.coverage.add_finding(event.finding)
    return (event.finding.row,)


@fold.register
def _change_cell(event: e.Pinned | e.Rejected | e.Chosen, state: State) -> Touched:
    if (row := state.coverage.row(event.row)) is None:
        return ()
    cell = state.coverage.cell_to_change(row, event.column)
    match event:
        case e.Pinned():
            cell.pin = event
            if not event.given:
                state.coverage.corrected.add(row.id)
        case e.Rejected():
            state.coverage.corrected.add(row.id)
            cell.rejected += (event.value,)
            cell.looks = ()
            if cell.pin and cell.pin.value == event.value:
                cell.pin = None
        case e.Chosen(by_user=True):
            cell.ruling = event
            cell.pin = None
        case e.Chosen() if not (cell.ruling and cell.ruling.by_user):
            cell.ruling = event
    state.coverage.pick_winner(row, event.column)
    return (row.id,)


@fold.register
def _reopen(event: e.Reopened, state: State) -> Touched:
    for row_id, column in event.cells:
        if row := state.coverage.row(row_id):
            cell = state.coverage.cell_to_change(row, column)
            cell.looks = ()
            cell.reopened = event
            state.coverage.leads.pop(row.id, None)
            if event.recheck or (cell.ruling and cell.ruling.failed):
                state.coverage.reopen_conflict(row, column)
    return {row.id for number, _ in event.cells if (row := state.coverage.row(number))}


@fold.register
def _withdraw(event: e.Withdrawn, state: State) -> Touched:
    state.coverage.withdrawn |= dict.fromkeys(event.findings, event.reason)
    if event.refuted:
        state.coverage.refuted.update(event.findings)
    return state.coverage.pick_winners(event.findings)


@fold.register
def _settle_doubts(event: e.DoubtsSettled, state: State) -> Touched:
    return state.coverage.settle_doubts(event.findings, event.reason)


@fold.register
def _accept_label(event: e.LabelAccepted, state: State) -> Touched:
    if column := state.plan.columns.get(event.column):  # unless the edit that added it was undone
        state.coverage.accepted[event.column, event.label] = column.description
    return state.coverage.pick_winners([f.id for f in state.coverage.findings.values() if f.suggested])


@fold.register
def _block(event: e.Blocked, state: State) -> Touched:
    coverage = state.coverage
    coverage.blocked[event.host] = event.reason
    sources = {source.id for source in coverage.sources.values() if coverage.is_blocked(source.host)}
    coverage.journal.note(None)
    before = len(coverage.candidate_rows(state.plan.main.name))
    touched = coverage.pick_winners([f.id for f in coverage.findings.values() if f.sources & sources])
    coverage.journal.note(touched)
    if len(coverage.candidate_rows(state.plan.main.name)) < before:  # other sources may list the rows that it gave
        state.stages.pop("rows", None)
    return touched

"""From a log to a state: which events are folded, and in which order, once edits are undone or set aside."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count, islice

from searchos_nb.collector import collector_paused
from searchos_nb.state import events as e
from searchos_nb.state.edits import PLAIN, UNDO, Edit, steps_set_aside, undone_steps
from searchos_nb.state.fold import Touched, fold
from searchos_nb.state.rows import key_identity
from searchos_nb.state.state import State

# Events are told apart by `type` here, since `isinstance` is slow on msgspec's classes and a log may have millions.
_REVISIONS = frozenset({e.Edited, e.Undone, e.SetAside, e.Restored, e.Rejected, e.Reopened})
_folder_of = cache(fold.dispatch)


@collector_paused()
def replay(records: Iterable[e.Record], earlier: State | None = None) -> State:
    """Fold a log. Undoing or setting aside is folding again without the edit, so no event needs an inverse.

    With an `earlier` state, the records begin with its last, and none of the others `reaches_back`.
    """
    times = []
    events = []
    state = earlier or State()
    for _, at, event in records:
        times.append(at)
        events.append(event)
    first = state.step or 1
    aside = steps_set_aside(events, first)
    undone = undone_steps(events, first, aside.steps)
    omitted = aside.steps | undone
    added = {event.id for step, event in enumerate(events, first) if type(event) is e.RowAdded and step not in omitted}
    for step, at, event in islice(zip(count(first), times, events), 1 if earlier else 0, None):
        _fold_bookkeeping(state, step, at, event)
        # A row that was added again begins where it first did, so that what was found for it then is folded too.
        if step not in omitted or (
            type(event) is e.RowAdded and event.id in added and event.id not in state.coverage.rows
        ):
            touched = _fold_in_turn(event, state)
            if earlier and touched != ():  # so that its tallies need look only at these rows again
                state.coverage.journal.note(touched)
        elif step in state.editing:
            _remember_addition(event, state)
    if not earlier:
        state.coverage.journal.note(None)
    state.edits_aside_alone = state.edits_aside - aside.with_work - undone
    return state


def reaches_back(state: State, later: Sequence[e.Event]) -> bool:
    """Whether some later event may change which of those count that the state has folded already."""
    has_undo = e.Undone in set(map(type, later))
    for event in later:
        if type(event) is e.Undone:
            reaches = event.step <= state.step
        elif type(event) is e.SetAside:  # what goes with an edit depends on the run that it was made in
            reaches = any(step <= state.step for step in event.steps) or state.status == "stopped"
        elif type(event) is e.RowAdded:
            reaches = event.id < state.next_row and event.id not in state.coverage.rows
        elif type(event) is e.Withdrawn:  # whether an undo takes it along depends on the events of its findings
            reaches = has_undo and any(number < state.next_finding for number in event.findings)
        else:
            continue
        if reaches:
            return True
    return False


def needs_replay(state: State, event: e.Event) -> bool:
    """Whether an event changes which earlier ones count, so that `apply_event` cannot fold it."""
    if type(event) is e.Restored:
        return not _can_be_folded_last(state, state.history[event.step])
    if type(event) is e.RowAdded:
        row = event.id
        return row < state.next_row and row not in state.coverage.rows and row in state.undone_rows.values()
    if type(event) is e.Undone:
        return not _can_be_taken_back(state, state.history.get(event.step))
    return type(event) is e.SetAside


def apply_event(state: State, record: e.Record) -> Touched:
    """Fold one new event into the state. Gives the rows that it changed."""
    step, at, event = record
    _fold_bookkeeping(state, step, at, event)
    touched = _fold_in_turn(event, state)
    if type(event) is e.Restored:
        touched = _fold_last(state, state.history[event.step])
    elif type(event) is e.Undone:
        touched = _take_back(state, state.history[event.step])
    if touched is None or touched:
        state.coverage.journal.note(touched)
    return touched


def _fold_in_turn(event: e.Event, state: State) -> Touched:
    """Fold an event at its place in the log. Of a plain edit, keep what it replaces, so that an undo is quick."""
    if state.step not in state.editing or not isinstance(event, PLAIN):
        return _folder_of(type(event))(event, state)
    edit = state.history[state.editing.start]
    edit.plan = state.plan
    if isinstance(event, e.RecipeQuestioned):
        edit.questioned_before.setdefault(
            (event.id, event.column), state.recipes_to_check.get((event.id, event.column))
        )
        return fold(event, state)
    if (row := state.coverage.rows.get(event.row)) is None or row.merged_into is not None:
        edit.is_reversible = False
        return fold(event, state)
    edit.rows_before.setdefault(row.id, row.copy())
    touched = fold(event, state)
    edit.rows_after[row.id] = row.copy()
    return touched


def _can_be_taken_back(state: State, edit: Edit | None) -> bool:
    """Whether an edit is plain and the latest, and nothing has built on it, as is true of most that are undone."""
    if edit is None or state.edits_aside or edit.step != max(state.edits, default=None):
        return False
    is_as_left = edit.plan is state.plan and all(state.coverage.rows[n] == row for n, row in edit.rows_after.items())
    return edit.is_plain and edit.is_reversible and is_as_left


def _take_back(state: State, edit: Edit) -> Touched:
    """Undo a plain edit by putting back what it found."""
    del state.edits[edit.step]
    for number, before in edit.rows_before.items():
        row = state.coverage.rows[number]
        row.dropped, row.cells = before.dropped, before.copy().cells
    for question, earlier in edit.questioned_before.items():
        if state.recipes_to_check.get(question) != edit.step:  # the judge has seen to it
            continue
        if earlier is None:
            del state.recipes_to_check[question]
        else:
            state.recipes_to_check[question] = earlier
    return edit.rows_before.keys()


def _fold_last(state: State, edit: Edit) -> Touched:
    state.edits[edit.step] = edit.call
    edit.is_reversible = False
    touched: set[int] = set()
    for event in edit.events:
        if not isinstance(event, e.RecipeQuestioned):
            touched.update(fold(event, state) or ())
        elif state.recipes_checked.get((event.id, event.column), 0) < edit.step:
            state.recipes_to_check[event.id, event.column] = edit.step
    return touched


def _can_be_folded_last(state: State, edit: Edit) -> bool:
    """Whether an edit that was set aside gives the same table if it is folded now, out of its turn.

    That is true of most pins and dropped rows, of which a notebook may restore thousands.
    """
    later = (state.history[step] for step in state.edits if step > edit.step)
    return edit.is_plain and edit.step in state.edits_aside_alone and not any(map(edit.overlaps, later))


def _remember_addition(event: e.Event, state: State) -> None:
    """A row or column of an edit that does not stand keeps its id, for a later edit that adds it again."""
    if isinstance(event, e.ColumnAdded):
        state.dropped_columns[event.id] = event.column
    elif isinstance(event, e.RowAdded) and event.id not in state.coverage.rows:
        state.undone_rows[key_identity(event.table, event.key)] = event.id


def _fold_bookkeeping(state: State, step: int, at: float, event: e.Event) -> None:
    """Fold what holds even of an undone event: time passed, its ids are taken, and it was once made."""
    if state.status == "running" and type(event) is not e.CutOff:
        state.ran_until = step
        if at > state.updated:
            state.usage.seconds += at - state.updated
    if type(event) is e.StatusChanged or type(event) is e.CutOff:
        _count_pause(state, at, event)
    state.step, state.created, state.updated = step, state.created or at, at
    if type(event) is e.Found and event.finding.id >= state.next_finding:
        state.next_finding = event.finding.id + 1
    elif type(event) is e.RowAdded and event.id >= state.next_row:
        state.next_row = event.id + 1
    elif type(event) in _REVISIONS:
        state.last_revision = step
    if type(event) is e.Edited:
        state.editing = range(step, step + event.size + 1)
        state.history[step] = Edit(step, event.call, event.by)
    elif type(event) is e.Undone:
        state.history[step] = Edit(step, UNDO, event.by, [event])
    elif step in state.editing:
        state.history[state.editing.start].events.append(event)


def _count_pause(state: State, at: float, event: e.StatusChanged | e.CutOff) -> None:
    if state.pauses and state.pauses[-1][1] is None:
        state.pauses[-1] = state.pauses[-1][0], at
    if isinstance(event, e.CutOff):  # it is dated when the session was next opened
        state.pauses.append((state.updated, at))
    elif event.status == "paused":
        state.pauses.append((at, None))

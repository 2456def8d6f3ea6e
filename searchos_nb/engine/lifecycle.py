"""A run's status. Every change of it is made here, and a run ends `done` only if nothing fell short.

A session begins as a draft, which is paused. It runs until it is paused, stopped, cut off or ended, and can be
started again from any of those.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from searchos_nb.engine.pages import domain_of
from searchos_nb.errors import StorageError
from searchos_nb.state import Row, State, Store, estimate_rows
from searchos_nb.state import events as e
from searchos_nb.state.log import Blob


class Shortfall(NamedTuple):
    """One reason why a run is not `done`."""

    kind: e.ShortfallKind
    text: str  # it ends with the cause


def final_status(state: State, halted: str = "", *, can_go_on: bool = False) -> tuple[e.Status, str]:
    """The status and its reason. `halted` says why the run did not go on, if it did not."""
    rows = state.coverage.answer_rows()
    cells = state.tally(_cell_states, rows).counts
    short = [Shortfall("halted", halted)] if halted else []
    short += shortfalls(state, halted=bool(halted))
    errors = [text for kind, text in short if kind in ("halted", "stage_failed", "page_unread")]
    looked = any(cells[how] for how in ("found", "inferred", "computed", "conflict", "not_found"))
    can_go_on |= any(kind == "searches_spent" for kind, _ in short)
    if errors and not (can_go_on or looked or state.coverage.findings):
        return "failed", errors[0]
    reasons = dict.fromkeys(text for _, text in short if text)
    return "partial" if reasons else "done", " ".join([_summary(state, len(rows), cells), *reasons])


def _cell_states(state: State, row: Row) -> list[str]:
    key = state.plan.answer_table.key
    return [state.cell_state(row, column) for column in state.plan.shown_columns if column not in key]


def shortfalls(state: State, *, halted: bool = False) -> Iterator[Shortfall]:
    """Everything that stops the result short of a whole answer."""
    plan, coverage = state.plan, state.coverage
    rows = state.coverage.shown_rows()
    if not halted:  # the halt is then the cause of every blank
        yield from _blanks(state)
    yield from (Shortfall("stage_failed", stage.note) for stage in state.stages.values() if stage.outcome != "done")
    yield from (Shortfall(kind, text) for text, kind in state.notes.items() if kind)
    if state.held_rows:
        left = _count(len(state.held_rows), "row")
        yield Shortfall("trial", f"This trial left {left} alone. See `projection`; resume() goes on.")
    if coverage.unchecked and (unchecked := sum(r.id in coverage.unchecked and r.origin == "found" for r in rows)):
        yield Shortfall("unchecked", f"{_count(unchecked, 'row')} had yet to be checked against the question.")
    if doubts := len(coverage.open_doubts()):
        yield Shortfall("unchecked", f"{_count(doubts, 'doubted value')} had yet to be checked. See `evidence`.")
    if untested := state.tally(_untested, [*rows, *(coverage.answer_rows() if plan.groups else ())]).counts.total():
        yield Shortfall("unchecked", f"For {_count(untested, 'row')}, no value was found to test a condition on.")
    excluded = coverage.excluded_rows() if plan.criteria else []
    if unjudged := [(row, test.column) for row, test in excluded if coverage.value(row, test.column) is None]:
        left_out = f"Left out {_count(len(unjudged), 'row')} on which a criterion could not be tested: see `excluded`."
        yield Shortfall("unchecked", f"{left_out} {state.why_blank(*unjudged[0])}".strip())
    if not halted:
        yield from _incomplete_results(state)
    if plan.limit and plan.order in plan.columns and len(contenders := coverage.shown_or_unranked_rows()) > len(rows):
        unranked = _count(sum(coverage.value(row, plan.order) is None for row in contenders), "row")
        yield Shortfall("unchecked", f"{unranked} could not be ranked, for want of {plan.column_name(plan.order)}.")


def _untested(state: State, row: Row) -> list[str]:
    return ["untested"] if state.coverage.is_untested(row) else []


def _incomplete_results(state: State) -> Iterator[Shortfall]:
    """Formulas that failed, and totals and ranks that could not take in every row."""
    plan, coverage, calculator = state.plan, state.coverage, state.coverage.calculator
    blank = state.tally(_blank_formulas, _rows_of_all_tables(state)).counts if plan.formulas else Counter()
    for column in plan.formulas:
        if blank[column] and (error := calculator.error(column)):
            yield Shortfall("other", error)
        if rows := calculator.left_out(column):
            names = ", ".join(map(coverage.row_name, rows[:3]))
            lacking = f"{_count(len(rows), 'row')} for want of a value, such as {names}"
            yield Shortfall("rows_missing", f"{plan.column_name(column)} leaves out {lacking}.")
    spanning = [plan.column_name(column) for column in plan.formulas if calculator.spans_rows(column)]
    if spanning and state.uncounted_lines:
        yield Shortfall("rows_missing", f"{', '.join(spanning)} leaves out {describe_uncounted_rows(state)}.")
    if spanning and "rows_missing" in state.notes.values():
        yield Shortfall("rows_missing", f"{', '.join(spanning)} may be wrong, since rows are missing.")


def _blank_formulas(state: State, row: Row) -> list[str]:
    own = (column for column in state.plan.formulas if state.plan.table_of(column).name == row.table)
    return [column for column in own if state.coverage.value(row, column) is None]


def _rows_of_all_tables(state: State) -> list[Row]:
    return list(chain.from_iterable(state.coverage.shown_rows(table.name) for table in state.plan.tables))


def describe_uncounted_rows(state: State) -> str:
    """A phrase for messages that says how many of the user's rows are left out for a repeated or missing key."""
    return f"the rows of your table that repeat a key or have none ({state.uncounted_lines:,}), which `sql` counts"


def _blanks(state: State) -> Iterator[Shortfall]:
    """The first cause of each kind for the cells that failed."""
    causes: dict[bool, str] = {}
    failures = state.tally(_failed_cells, _rows_of_all_tables(state))
    kinds = {gave_up for _, gave_up in failures.counts}
    for row, cells in failures.marked():
        for column, gave_up in cells:
            where = f"{state.coverage.row_name(row)}, {state.plan.column_name(column)}: " if gave_up else ""
            causes.setdefault(gave_up, where + row.cell(column).looks[-1].reason)
        if causes.keys() == kinds:
            break
    yield from (
        Shortfall("cell_given_up" if gave_up else "page_unread", why) for gave_up, why in sorted(causes.items())
    )


def _failed_cells(state: State, row: Row) -> Iterator[tuple[str, bool]]:
    """The columns that the answer needs and that failed for this row, each with whether the agents gave up on it."""
    plan, calculator = state.plan, state.coverage.calculator
    for column, cell in row.cells.items():
        is_needed = cell.looks and (
            column in plan.shown_columns or any(column in calculator.inputs(f) for f in plan.formulas)
        )
        if is_needed and state.cell_state(row, column) == "failed":
            yield column, cell.looks[-1].gave_up


def describe_other_sources(state: State) -> str | None:
    """A sentence on the values that do not come from the sources which the question names, if there are any."""
    coverage = state.coverage
    named = {domain_of(site) for site in state.plan.sites}
    if not named:
        return None
    winners = (cell.verdict.winner for row in coverage.shown_rows() for cell in row.cells.values() if not cell.pin)
    origins = {coverage.sources[winner.source].domain or "your documents" for winner in winners if winner}
    if origins <= named:
        return None
    others = ", ".join(sorted(origins - named)[:5])
    return f"The question names {', '.join(sorted(named))} as its source, but some values come from {others}."


def _summary(state: State, rows: int, cells: Counter[str]) -> str:
    said = [_count(rows, "row")]
    if not state.plan.groups and (estimate := estimate_rows(state)) and estimate > rows:
        said[0] += f" of probably {estimate:,} or more"
    if total := cells.total():
        filled = total - cells["empty"] - cells["searching"] - cells["not_found"] - cells["failed"]
        said.append(f"{filled:,} of {_count(total, 'cell')} filled")
    words = {"conflict": "in conflict", "not_found": "not found", "failed": "could not be looked up"}
    said += [f"{cells[how]:,} {text}" for how, text in words.items() if cells[how]]
    return ", ".join(said) + "."


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}" if number == 1 else f"{number:,} {thing}s"


def draft(store: Store, events: Sequence[e.Event], blobs: Sequence[Blob] = ()) -> None:
    """Begin a new session with these events. Only its plan is made until it is started."""
    store.commit(*events, e.StatusChanged("paused", "Not started. resume() starts."), blobs=blobs)


def start(store: Store, *first: e.Event, by_edit: bool = False) -> None:
    """Set the run going after the `first` events. It is `by_edit` if an edit opened a gap in a finished table."""
    store.commit(*first, e.StatusChanged("running", by_edit=by_edit))


def pause(store: Store) -> None:
    """Set the run's status to `paused`."""
    store.commit(e.StatusChanged("paused", "Paused."))


def stop(store: Store) -> None:
    """Set the run's status to `stopped`, and record that the user stopped it."""
    store.commit(e.StatusChanged("stopped", "Stopped by the user."))


def end(store: Store, halted: str = "", *, can_go_on: bool = False) -> None:
    """End the run as its state has earned. If it was `halted` but `can_go_on`, an empty table is no failure."""
    store.commit(e.StatusChanged(*final_status(store.state, halted, can_go_on=can_go_on)))


def end_brief(store: Store, points: int, *, whole: bool) -> None:
    """End the session of a brief, which has no run behind it and is stored when it is finished."""
    store.commit(e.StatusChanged("done" if whole else "partial", f"A brief of {points} points."))


def cut_off(store: Store) -> None:
    """Record that the process is ending in mid-run. The same call carries on."""
    store.commit(e.CutOff())


def crash(store: Store, reason: str) -> None:
    """End a run whose scheduler has itself failed, and left its tasks where they were."""
    try:
        store.commit(e.CutOff(), e.StatusChanged(*final_status(store.state, reason)))
    except StorageError:  # the disk is full: the log ends mid-run, which the next open sees
        store.fold_unlogged(
            e.CutOff(), e.StatusChanged("failed", f"{reason} What was saved is safe: resume() carries on.")
        )

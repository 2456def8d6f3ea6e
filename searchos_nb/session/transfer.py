"""Copying findings from another store: a cluster worker's, or that of an earlier call on some of the same rows."""

from collections.abc import Iterable, Iterator
from itertools import count

from msgspec import structs

from searchos_nb.collector import collector_paused
from searchos_nb.engine.files import FileChanges
from searchos_nb.state import Finding, Row, State, Store
from searchos_nb.state import events as e
from searchos_nb.state.suggestions import open_suggestions


def renumbered(state: State, findings: Iterable[tuple[Row, Finding]], ids: Iterator[int]) -> Iterator[e.Found]:
    """Yield events that record findings under this state's rows, with new ids. Those that it has are left out."""
    for row, finding in findings:
        known = (f for f in state.coverage.live_findings(row, finding.column) if finding.suggested or not f.suggested)
        if not any((other.source, other.value) == (finding.source, finding.value) for other in known):
            yield e.Found(structs.replace(finding, id=next(ids), row=row.id, version=row.version))


@collector_paused()
def copy_settled_rows(store: Store, earlier: Store, files: FileChanges) -> int:
    """Take over what an earlier session settled about the same rows and columns. Return how many rows gained.

    Values from `files` that have changed since are not taken. Nor are blanks, which those files may now fill.
    """
    old, new = earlier.state, store.state
    plans = [event.plan for event in earlier.events_of(e.Planned).values()]
    if not (plans and old.request.rows_given):
        return 0
    asked = [column.name for column in new.request.columns if column in old.request.columns]
    columns = {column for column in asked if old.plan.columns.get(column) == plans[-1].columns[column]}  # unedited
    if not set(new.plan.main.key) <= columns:
        return 0
    if _same_plan(old, new):
        store.commit(e.Planned(plans[-1]), e.Reached("plan"))
    if pairs := list(_same_rows(old, store)):
        blocks = (e.Blocked(*block) for block in old.coverage.blocked.items() if block[0] not in new.coverage.blocked)
        recipes = (r for r in old.recipes.values() if r.id not in new.recipes and r.recipe["picks"].keys() <= columns)
        store.commit(*blocks, *recipes)
    ids = count(new.next_finding)
    copies = [(ours, _copy_row(earlier, theirs, store, ours, columns, files, ids)) for theirs, ours in pairs]
    store.commit(*(event for _, events in copies for event in events))
    return sum(row.table == old.plan.main.name for row, events in copies if events)


def _same_plan(old: State, new: State) -> bool:
    """Whether the earlier session's drafted plan serves the new one too."""
    drafted = "plan" in old.stages and old.stages["plan"].outcome == "done" and "plan" not in new.stages
    alike = all(getattr(old.request, part) == getattr(new.request, part) for part in ("columns", "untyped", "criteria"))
    return drafted and alike and (len(old.plan.tables) == 1 or old.request.private == new.request.private)


def _same_rows(old: State, store: Store) -> Iterator[tuple[Row, Row]]:
    """Pair the earlier session's rows with the new one's, adding joined rows that it lacks."""
    new = store.state
    tables = {table.name: table.key for table in new.plan.tables}
    for row in old.coverage.rows.values():
        if not old.coverage.belongs(row) or tables.get(row.table) != old.plan.table(row.table).key:
            continue
        if row.origin == "joined" and not new.coverage.find_row(row.table, row.key):
            store.commit(e.RowAdded(new.next_row, row.table, row.key, "joined"))
        if ours := new.coverage.find_row(row.table, row.key):
            yield row, ours


def _copy_row(
    earlier: Store, theirs: Row, store: Store, ours: Row, columns: set[str], files: FileChanges, ids: Iterator[int]
) -> list[e.Event]:
    """Store the pages that a row cites, and return the events that copy its findings, edits and final blanks."""
    state, old = store.state, earlier.state.coverage
    untouched = [column for column in theirs.cells if column in columns and column not in ours.cells]
    cells = (old.active_findings(theirs, column) for column in untouched)
    current = (cell for cell in cells if not any(files.touches(old.sources[s]) for f in cell for s in f.sources))
    # Their doubts are settled, and those that were suggested have been accepted.
    findings = [structs.replace(finding, doubt="", suggested=False) for cell in current for finding in cell]
    for source in {source for finding in findings for source in finding.sources} - state.coverage.sources.keys():
        store.add_page(old.sources[source], earlier.text(source), earlier.blob("body", source) or b"")
    found = list(renumbered(state, ((ours, finding) for finding in findings), ids))
    numbers: dict[int | None, int] = {
        finding.id: event.finding.id for finding, event in zip(findings, found, strict=True)
    }
    events: list[e.Event] = [*found]
    for column in untouched:
        cell = theirs.cell(column)
        events += [e.Rejected(ours.id, column, value) for value in cell.rejected]
        if cell.ruling and not cell.ruling.failed and (cell.ruling.finding is None or cell.ruling.finding in numbers):
            events.append(structs.replace(cell.ruling, row=ours.id, finding=numbers.get(cell.ruling.finding)))
        if cell.pin and not cell.pin.given:
            events.append(structs.replace(cell.pin, row=ours.id))
        is_open = files.urls or open_suggestions(old, theirs, column)
        if cell.looks and cell.looks[-1].final and cell.looks[-1].outcome == "not_found" and not is_open:
            events.append(structs.replace(cell.looks[-1], row=ours.id, columns=(column,), version=ours.version))
    return events

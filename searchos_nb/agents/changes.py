"""The events that carry out a wish, whether the user edited the table or said it in words."""

from collections.abc import Iterable, Sequence

from searchos_nb.state import Finding, Row, State
from searchos_nb.state import events as e
from searchos_nb.state.coverage import key_identity
from searchos_nb.values import Column, Data

URGENT = 0.8  # what the user has just asked for goes before what was queued


def add_column(state: State, column: Column, table: str | None = None) -> tuple[str, list[e.Event]]:
    """Gives its id too. A dropped column that comes back with its old meaning has its findings again."""
    plan = state.plan
    if hidden := next((name for name in plan.hidden if plan.name(name) == column.name), None):
        return hidden, [e.ColumnAdded(hidden, plan.home(hidden).name, column)]
    name = column.name
    meaning = column.description, column.label
    while name in plan.columns or (
        (old := state.dropped_columns.get(name)) and (old.description, old.label) != meaning
    ):
        name += "'"
    return name, [e.ColumnAdded(name, table or plan.main.name, column)]


def add_rows(state: State, keys: Iterable[e.Key], *, given: bool = False) -> list[e.Event]:
    table, coverage = state.plan.main.name, state.coverage
    events: list[e.Event] = []
    next_row = state.next_row
    for key in {key_identity(table, key): key for key in keys}.values():
        known = coverage.find(table, key)
        if known and coverage.is_former(known, key):
            known = None
        if not (known and coverage.stands(known)):
            events.append(e.RowAdded(known.id if known else next_row, table, key, "given" if given else "user"))
            next_row += known is None
    return events


def reread(state: State, column: str, reason: str) -> list[e.Event]:
    """What a column means has changed, so nothing that was read for it stands."""
    rows = [row for row in state.coverage.rows.values() if row.table == state.plan.home(column).name]
    findings = tuple(finding for row in rows for finding in row.cell(column).findings)
    recipes = (recipe.id for recipe in state.recipes.values() if column in recipe.recipe["picks"])
    cells = tuple((row.id, column) for row in rows)
    return [e.Withdrawn(findings, reason), *(e.RecipeDropped(r, reason) for r in recipes), e.Reopened(cells, URGENT)]


def reject(state: State, row: Row, column: str, value: Data) -> list[e.Event]:
    wrong = [finding for finding in state.coverage.active(row, column) if finding.value == value]
    return [e.Rejected(row.id, column, value), *doubt(state, wrong), e.Reopened(((row.id, column),), URGENT)]


def doubt(state: State, wrong: Sequence[Finding]) -> list[e.Event]:
    """A recipe that read one value wrong may have read the rest of that column wrong."""
    suspects = {(finding.recipe, finding.column) for finding in wrong if finding.recipe in state.recipes}
    if not suspects:
        return []
    cells = tuple(
        (row.id, column)
        for row in state.coverage.rows.values()
        for column, cell in row.cells.items()
        if (winner := cell.verdict.winner) and (winner.recipe, column) in suspects and winner not in wrong
    )
    dropped = [e.RecipeDropped(recipe, "A value that it read was wrong.") for recipe, _ in suspects if recipe]
    return [*dropped, e.Reopened(cells, recheck=True)]


def retry_failures(state: State) -> list[e.Event]:
    cells = tuple(
        (row.id, column)
        for row in state.coverage.rows.values()
        for column, cell in row.cells.items()
        if cell.looks and cell.looks[-1].outcome == "failed"
    )
    stages = [e.Reached(stage.stage, None) for stage in state.stages.values() if stage.outcome != "done"]
    return [*stages, e.Reopened(cells)] if cells else [*stages]

"""The events with which agents and runs follow up a correction or a failure. The user's own are in `commands.py`."""

from collections.abc import Sequence

from searchos_nb.state import events as e
from searchos_nb.state.evidence import Finding
from searchos_nb.state.state import State


def question_recipes(wrong: Sequence[Finding]) -> list[e.Event]:
    """The events that have the judge check each recipe or label by which one of these wrong values was read."""
    suspects = {(way, finding.column) for finding in wrong for way in finding.ways_read[:1]}
    return [e.RecipeQuestioned(way, column) for way, column in suspects]


def withdraw_readings(state: State, way: str, column: str, reason: str) -> list[e.Event]:
    """The events that withdraw a column's values which were read in one `way`, and have their cells looked up again.

    The way is one of `Finding.ways_read`. Values under the same label go too, and so do their recipes.
    What the user has pinned or chosen stays.
    """
    coverage = state.coverage
    findings = [finding for finding in coverage.findings.values() if finding.column == column]
    ways = {other for finding in findings if way in finding.ways_read for other in finding.ways_read}
    read = [finding for finding in findings if ways.intersection(finding.ways_read)]
    ours = [finding for finding in read if not coverage.rows[finding.row].cell(column).is_set_by_user]
    dropped = [e.RecipeDropped(recipe, reason) for recipe in {finding.recipe for finding in read} if recipe]
    cells = tuple(dict.fromkeys((finding.row, column) for finding in ours))
    return [*dropped, e.Withdrawn(tuple(finding.id for finding in ours), reason), e.Reopened(cells)]


def retry_failures(state: State) -> list[e.Event]:
    """The events that open again all that could not be done, and take its errors off the result."""
    cells = tuple(
        (row.id, column)
        for row in state.coverage.rows.values()
        for column, cell in row.cells.items()
        if (cell.looks and cell.looks[-1].outcome == "failed") or (cell.ruling and cell.ruling.failed)
    )
    words = {said.text: said for said in state.conversation if said.kind in ("steer", "ask")}
    outcomes = {said.to or said.text: said for said in state.conversation}
    return [
        *(e.Reached(stage.stage, None) for stage in state.stages.values() if stage.outcome != "done"),
        *([e.Reopened(cells)] if cells else []),
        *map(e.NoteCleared, state.notes_until("resumed")),
        *(said for text, said in words.items() if outcomes[text].failed),
    ]

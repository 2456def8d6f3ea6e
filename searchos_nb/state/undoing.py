"""Which events an undo takes out of the fold: the edit, and what agents did only because of it."""

from collections.abc import Iterator, Sequence

from searchos_nb.state import events as e
from searchos_nb.state.coverage import Place


def undone_steps(records: Sequence[e.Record]) -> set[int]:
    """`records` is a whole log, so a record's step is its place from 1."""
    omitted: set[int] = set()
    places: dict[int, Place] = {}
    for step, _, event in records:
        if isinstance(event, e.Found):
            places[event.finding.id] = event.finding.row, event.finding.column
        elif isinstance(event, e.Undone) and isinstance(edit := records[event.step - 1].event, e.Edited):
            end = event.step + edit.size
            omitted.update(range(event.step, end + 1))
            if cells := _put_in_doubt([record.event for record in records[event.step : end]]):
                omitted.update(_work_on(cells, records[end:step], places))
    return omitted


def _put_in_doubt(events: Sequence[e.Event]) -> set[Place]:
    """Cells that the edit had read again. Moving a cell up the queue changes nothing about what is found for it."""
    doubts = any(isinstance(event, e.Rejected | e.Withdrawn) for event in events)
    return {
        cell for event in events if isinstance(event, e.Reopened) and (doubts or event.recheck) for cell in event.cells
    }


def _work_on(cells: set[Place], records: Sequence[e.Record], places: dict[int, Place]) -> Iterator[int]:
    columns = {column for _, column in cells}
    for step, _, event in records:
        match event:
            case e.Found(finding=finding) if (finding.row, finding.column) in cells:
                yield step
            case e.Looked(row=row) if any((row, column) in cells for column in event.columns):
                yield step
            case e.Withdrawn(findings=findings) if any(places.get(finding) in cells for finding in findings):
                yield step
            case e.RecipeLearned(recipe=recipe) if columns & recipe["picks"].keys():
                yield step

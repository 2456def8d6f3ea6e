"""What the user checks a table with: the queues of cells to go through, and what rests on one source."""

from collections.abc import Iterator
from heapq import nsmallest

from searchos_nb.notebook.topics import Topic, columns_of
from searchos_nb.state import Row, State, sampling
from searchos_nb.state.evidence import relation, weigh
from searchos_nb.state.suggestions import open_suggestions
from searchos_nb.values import show

LONGEST_QUEUE = 2_000  # cells in a queue

DOUBTS = {  # the most doubtful first
    "conflict": "Sources disagree",
    "suggested": "Suggested",
    "ocr": "Read by OCR",
    "inferred": "Inferred",
    "failed": "Could not look",
    "not_found": "Not found",
}

MOST_LISTED = 200


def sample_queue(state: State) -> list[Topic]:
    """The sampled cells that are still to be marked. See `Item` in protocol.ts."""

    def item(row: Row, column: str) -> Topic:
        holder = state.coverage.holder(row, column) or row
        cell, finding = holder.cell(column), sampling.judged(state, (holder.id, column))
        is_overruled = cell.pin or finding != (cell.verdict.winner or cell.words)
        drawn = (
            show(finding.value, state.plan.columns[column])
            if finding and is_overruled
            else state.coverage.text(row, column)
        )
        return {"row": row.id, "column": column, "why": "", "drawn": drawn, "rival": None}

    return [item(*cell) for cell in sampling.unchecked(state)[:LONGEST_QUEUE]]


def review_queue(state: State) -> list[Topic]:
    """The cells that most need the user's eye, the most doubtful first."""

    def rank(doubted: tuple[Row, str, str]) -> tuple[int, float]:
        row, column, doubt = doubted
        winner = row.cell(column).verdict.winner
        return list(DOUBTS).index(doubt), winner.confidence if winner else 0

    def item(row: Row, column: str, doubt: str) -> Topic:
        rivals = (row.cell(column).verdict.rivals or open_suggestions(state.coverage, row, column))[:1]
        rival = next(({"finding": f.id, "text": show(f.value, state.plan.columns[column])} for f in rivals), None)
        return {"row": row.id, "column": column, "why": DOUBTS[doubt], "drawn": None, "rival": rival}

    return [item(*doubted) for doubted in nsmallest(LONGEST_QUEUE, _doubted(state), key=rank)]


def _doubted(state: State) -> Iterator[tuple[Row, str, str]]:
    """Each doubtful cell, with its kind of doubt.

    A formula's cell is left out, since its inputs settle it, and a joined cell is listed in its own table.
    """
    plan = state.plan
    for table in plan.tables:
        own = (c for c in columns_of(plan, table.name) if c in table.columns and c not in table.key)
        columns = [column for column in own if not plan.columns[column].formula]
        for row in state.coverage.shown(table.name):
            yield from ((row, column, doubt) for column in columns if (doubt := _doubt(state, row, column)))


def _doubt(state: State, row: Row, column: str) -> str | None:
    cell, kind = row.cell(column), state.cell_state(row, column)
    shown, mark = cell.verdict.winner or cell.words, state.checks.latest.get((row.id, column))
    is_accepted = mark and mark.right and mark.finding == (shown.id if shown else None)
    if kind == "conflict":
        return kind
    if cell.is_users or is_accepted:
        return None
    if open_suggestions(state.coverage, row, column):
        return "suggested"
    if shown and shown.how.endswith("read by OCR"):
        return "ocr"
    return kind if kind in DOUBTS else None


def reliance(state: State, url: str) -> Topic:
    """The cells that a source supports, with those that would change without it first. A key stands for its row."""
    coverage = state.coverage
    copies = {source.id for source in coverage.sources.values() if source.url == url}
    shown = {row.id for table in state.plan.tables for row in coverage.shown(table.name)}
    cited = (coverage.findings[number] for copy in sorted(copies) for number in coverage.citing.get(copy, ()))
    places = dict.fromkeys((f.row, f.column) for f in cited if f.row in shown and coverage.status(f) == "active")
    cells = [cell for row, column in places if (cell := _supported(state, coverage.rows[row], column, copies))]
    cells.sort(key=lambda cell: not cell["without"])
    return {"count": len(cells), "falling": sum(bool(cell["without"]) for cell in cells), "cells": cells[:MOST_LISTED]}


def _supported(state: State, row: Row, column: str, copies: set[str]) -> Topic | None:
    """Describe a cell and what it would be without the source. None if it does not show what the source says."""
    coverage, spec, cell = state.coverage, state.plan.columns[column], row.cell(column)
    winner, active = cell.verdict.winner, coverage.active(row, column)
    others = [finding for finding in active if not finding.sources & copies]
    if winner is None or cell.pin:
        return None
    name, text = f"{coverage.name(row)} · {spec.name}", coverage.text(row, column)
    if column in state.plan.table(row.table).key:
        name, text = coverage.name(row), ""
        without = "the row would go" if not others and row.origin == "found" else ""
    elif all(relation(f, winner, spec) == "different" for f in active if f.sources & copies):
        return None
    elif instead := weigh(others, spec, coverage.sources, cell.ruling.finding if cell.ruling else None).winner:
        without = f"would be {show(instead.value, spec)}" if relation(instead, winner, spec) == "different" else ""
    else:
        without = "would be blank"
    return {"row": row.id, "column": column, "name": name, "text": text, "without": without}

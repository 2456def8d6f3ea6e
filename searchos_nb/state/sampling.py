"""Spot checks: drawing cells at random, the user's verdicts on them, and the accuracy that those show."""

import random
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from math import sqrt
from statistics import NormalDist
from typing import TYPE_CHECKING, NamedTuple

from searchos_nb.state import events as e
from searchos_nb.state.evidence import Finding
from searchos_nb.state.rows import Place, Row

if TYPE_CHECKING:
    from searchos_nb.state.state import State

Z = NormalDist().inv_cdf(0.975)


class Accuracy(NamedTuple):
    """How many of the checked cells were right, and the likely share of all cells that are."""

    checked: int
    right: int
    low: float  # Wilson's 95% interval, which holds for few cells and near 100%
    high: float

    @classmethod
    def of(cls, verdicts: Iterable[bool]) -> "Accuracy":
        """The accuracy that some verdicts show. There must be at least one."""
        given = list(verdicts)
        checked = len(given)
        right = sum(given)
        middle, whole = right + Z**2 / 2, checked + Z**2
        spread = Z * sqrt(right * (checked - right) / checked + Z**2 / 4)
        low, high = (middle - spread) / whole, (middle + spread) / whole
        return cls(checked, right, low if right else 0.0, high if right < checked else 1.0)


@dataclass
class SpotChecks:
    """The cells that were drawn at random, and the user's verdicts on cells."""

    drawn: dict[Place, int] = field(default_factory=dict)  # in the order of drawing, with the finding then shown
    counted: dict[Place, e.Marked] = field(default_factory=dict)
    latest: dict[Place, e.Marked] = field(default_factory=dict)  # whether counted or not

    def add(self, event: e.Sampled | e.Marked) -> None:
        if isinstance(event, e.Sampled):
            self.drawn |= {(row, column): finding for row, column, finding in event.cells}
            return
        place = event.row, event.column
        self.latest[place] = event
        # A verdict on the value that replaced a wrong one must not hide that the first was wrong.
        if place in self.drawn and self.counted.get(place, event).finding == event.finding:
            self.counted[place] = event

    def is_waiting(self, place: Place) -> bool:
        """Whether a cell was drawn and has no verdict yet."""
        return place in self.drawn and place not in self.counted

    def accuracy(self, columns: Container[str]) -> Accuracy | None:
        """The accuracy of the drawn cells in these columns, or None if none has a verdict."""
        verdicts = [mark.right for mark in self.counted.values() if mark.column in columns]
        return Accuracy.of(verdicts) if verdicts else None


def sampled_columns(state: "State") -> list[str]:
    """The columns that agents fill. Where the answer is groups, they are the members'."""
    plan = state.plan
    shown = plan.shown_columns_of(plan.main.name) if plan.groups else plan.shown_columns
    return [column for column in shown if column not in plan.main.key and not plan.columns[column].formula]


def accuracy(state: "State") -> Accuracy | None:
    """The accuracy of the whole table, as the checked sample shows it."""
    return state.spot_checks.accuracy(sampled_columns(state))


def cells_to_sample(state: "State") -> dict[Place, Row]:
    """Each cell of those columns, with a row that shows it. A joined table's cell stands in many, and counts once."""
    coverage = state.coverage
    columns = sampled_columns(state)
    holders = (
        (coverage.row_holding(row, column), column, row)
        for row in reversed(coverage.shown_rows())
        for column in columns
    )
    return {(holder.id, column): row for holder, column, row in holders if holder}


def unchecked_cells(state: "State") -> list[tuple[Row, str]]:
    """The drawn cells that have no verdict. One that was corrected meanwhile stays, or its error would not count."""
    waiting = [place for place in state.spot_checks.drawn if state.spot_checks.is_waiting(place)]
    cells = cells_to_sample(state) if waiting else {}
    return [(cells[place], place[1]) for place in waiting if place in cells and finding_to_mark(state, place)]


def draw_cells(state: "State", count: int) -> list[e.Event]:
    """The events that draw new cells, until `count` are unchecked or none is left."""
    cells = ((place, state.coverage.rows[place[0]].cell(place[1])) for place in cells_to_sample(state))
    filled = [
        (*place, finding.id)
        for place, cell in cells
        if (finding := cell.verdict.winner or cell.words)
        and not cell.is_set_by_user
        and place not in state.spot_checks.drawn
    ]
    drawn = random.sample(filled, max(0, min(count - len(unchecked_cells(state)), len(filled))))
    return [e.Sampled(tuple(drawn))] if drawn else []


def finding_to_mark(state: "State", place: Place) -> Finding | None:
    """What a verdict on a cell is about: what it shows, or what was drawn if that has been overruled or lost since."""
    coverage = state.coverage
    cell = coverage.rows[place[0]].cell(place[1])
    shown = cell.verdict.winner or cell.words
    drawn = coverage.findings.get(state.spot_checks.drawn[place]) if state.spot_checks.is_waiting(place) else None
    return drawn if drawn and (not shown or cell.is_set_by_user or drawn.value in cell.rejected) else shown

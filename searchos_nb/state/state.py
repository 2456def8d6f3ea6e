"""Frontier, evidence, coverage and memory together: all that is known of a session at one step."""

from dataclasses import dataclass, field
from typing import Literal

from searchos_nb.settings import Budget
from searchos_nb.state import events as e
from searchos_nb.state.coverage import Coverage, Row
from searchos_nb.state.frontier import Frontier
from searchos_nb.state.memory import Memory
from searchos_nb.state.schema import Plan, Request
from searchos_nb.state.usage import Usage
from searchos_nb.values import Column

CellState = Literal["empty", "searching", "found", "inferred", "conflict", "given", "pinned", "not_found", "failed"]


@dataclass(repr=False)
class State:
    step: int = 0
    created: float = 0.0
    updated: float = 0.0
    request: Request = field(default_factory=lambda: Request(""))
    status: e.Status = "paused"
    reason: str = ""
    cut_off: bool = False
    budget: Budget = field(default_factory=Budget)
    usage: Usage = field(default_factory=Usage)

    coverage: Coverage = field(default_factory=Coverage)
    frontier: Frontier = field(default_factory=Frontier)
    memory: Memory = field(default_factory=Memory)
    stages: dict[e.Stage, e.Reached] = field(default_factory=dict)
    held: frozenset[int] = frozenset()  # rows that a trial leaves alone
    refreshed: tuple[int, float] | None = None  # the step and time of the latest refresh
    listed: dict[tuple[str, str], int] = field(default_factory=dict)  # at which step, by page and column
    row_queries: tuple[str, ...] = ()  # asked for since the plan was made
    fruitless_searches: int = 0  # search agents in a row that gained nothing, since the last edit
    recipes: dict[str, e.RecipeLearned] = field(default_factory=dict)
    dropped_recipes: dict[str, str] = field(default_factory=dict)  # with the reason

    notes: dict[str, bool] = field(default_factory=dict)  # each with whether it is serious
    activity: list[tuple[float, e.Stepped]] = field(default_factory=list)
    conversation: list[e.Said] = field(default_factory=list)
    sections: tuple[e.Section, ...] = ()

    edits: dict[int, str] = field(default_factory=dict)  # the calls that stand, by step
    undone: set[str] = field(default_factory=set)  # the calls that were last undone, not made
    revised: int = 0  # the step of the latest edit or correction
    schema_edits: list[e.Event] = field(default_factory=list)
    dropped_columns: dict[str, Column] = field(default_factory=dict)
    former_names: dict[str, str] = field(default_factory=dict)  # of columns, with their ids
    next_row: int = 0
    next_finding: int = 0

    @property
    def plan(self) -> Plan:
        return self.coverage.plan

    def cell_state(self, row: Row, column: str) -> CellState:
        holder = self.coverage.holder(row, column)
        if holder is None:  # the cell waits on its foreign key, and shares that one's fate
            states = {self.cell_state(row, part) for part in self.plan.home(column).key}
            return "failed" if "failed" in states else "not_found" if "not_found" in states else "empty"
        cell, key = holder.cell(column), self.plan.table(holder.table).key
        if column in key and (holder.origin in ("given", "user") or not cell.verdict.winner):
            if holder.key[key.index(column)] is None:
                return "empty"
            return "given" if holder.origin == "given" else "pinned"
        if cell.pin:
            return "given" if cell.pin.given else "pinned"
        if winner := cell.verdict.winner:
            return "conflict" if cell.in_conflict else "inferred" if winner.method == "inferred" else "found"
        if self.frontier.searching(holder.id, column):
            return "searching"
        return cell.looks[-1].outcome if cell.looks and cell.looks[-1].final else "empty"

"""Frontier, evidence, coverage, memory and spending together: all that is known of a session at one step."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from searchos_nb.settings import Budget
from searchos_nb.state import events as e
from searchos_nb.state.coverage import Coverage
from searchos_nb.state.edits import Edit
from searchos_nb.state.frontier import Frontier, StrategyMemory
from searchos_nb.state.rows import Row
from searchos_nb.state.sampling import SpotChecks
from searchos_nb.state.schema import Plan, Request
from searchos_nb.state.tally import Mark, RowTally
from searchos_nb.values import Column

CellState = Literal[
    "empty", "searching", "found", "inferred", "computed", "conflict", "given", "pinned", "not_found", "failed"
]
BLANK_STATES: tuple[CellState, ...] = ("failed", "not_found", "searching", "empty")  # the most final first


@dataclass
class Spend:
    """What some model calls have cost."""

    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    usd: float = 0.0
    unpriced_tokens: int = 0  # of calls whose price is unknown, and so not in `usd`

    @property
    def tokens(self) -> int:
        return self.tokens_in + self.tokens_out

    def add(self, tokens_in: int, tokens_out: int, usd: float | None) -> None:
        # Someone else's log must not bring credit with it.
        tokens_in = max(0, tokens_in)
        tokens_out = max(0, tokens_out)
        usd = usd and max(0, usd)
        self.calls += 1
        self.tokens_in += tokens_in
        self.tokens_out += tokens_out
        if usd is None:
            self.unpriced_tokens += tokens_in + tokens_out
        else:
            self.usd += usd


@dataclass
class Usage(Spend):
    """All that a session has used: model calls, searches, pages and time."""

    searches: int = 0
    paid_searches: int = 0  # queries that went to paid services, each service counted
    pages: int = 0
    seconds: float = 0.0  # spent running
    by_role: dict[str, Spend] = field(default_factory=dict)


@dataclass(repr=False)
class State:
    """What folding a session's log gives."""

    step: int = 0
    created: float = 0.0
    updated: float = 0.0
    request: Request = field(default_factory=lambda: Request(""))
    status: e.Status = "paused"
    reason: str = ""
    ran_until: int = 0  # the latest step during a run
    cut_off: bool = False
    pauses: list[tuple[float, float | None]] = field(default_factory=list)  # when the run stood still: from, and until
    budget: Budget = field(default_factory=Budget)
    usage: Usage = field(default_factory=Usage)
    calls_under_way: dict[str, e.Called] = field(default_factory=dict)  # by id, each with its estimate
    uncounted_lines: int = 0  # of an enriched frame: they repeat a key or have none
    given_rows: int = 0  # how many the user gave or added, with which the default for paid searches grows

    coverage: Coverage = field(default_factory=Coverage)
    frontier: Frontier = field(default_factory=Frontier)
    memory: StrategyMemory = field(default_factory=StrategyMemory)
    spot_checks: SpotChecks = field(default_factory=SpotChecks)
    stages: dict[e.Stage, e.Reached] = field(default_factory=dict)
    held_rows: frozenset[int] = frozenset()  # rows that a trial leaves alone
    refreshed: tuple[int, float] | None = None  # the step and time of the latest refresh
    refreshes_files_only: bool = False
    listed: dict[tuple[str, str], int] = field(default_factory=dict)  # at which step, by page and column
    row_queries: tuple[str, ...] = ()  # asked for since the plan was made
    fruitless_searches: int = 0  # search agents in a row that gained nothing, since the last edit
    recipes: dict[str, e.RecipeLearned] = field(default_factory=dict)
    former_recipes: dict[str, e.RecipeLearned] = field(default_factory=dict)  # those that were dropped
    dropped_recipes: dict[str, str] = field(default_factory=dict)  # with the reason
    # Recipes' columns that the judge has yet to check, each with the step of the edit that questioned it, or 0.
    recipes_to_check: dict[tuple[str, str], int] = field(default_factory=dict)
    recipes_checked: dict[tuple[str, str], int] = field(default_factory=dict)  # with the step of the latest check

    notes: dict[str, e.ShortfallKind | None] = field(default_factory=dict)  # None where it is no shortfall
    note_ends: dict[str, e.NoteEnd | None] = field(default_factory=dict)  # by the note's text
    activity: list[tuple[float, e.Stepped]] = field(default_factory=list)
    conversation: list[e.Said] = field(default_factory=list)
    sections: tuple[e.Section, ...] = ()

    edits: dict[int, str] = field(default_factory=dict)  # the calls that stand, by step, the latest made last
    history: dict[int, Edit] = field(default_factory=dict)  # every edit and undo, standing or not
    edits_aside: set[int] = field(default_factory=set)  # those that are set aside
    edits_aside_alone: set[int] = field(default_factory=set)  # those of them that took none of the agents' work along
    decisions: dict[int, str] = field(default_factory=dict)  # the agents' that stand, by step
    editing: range = range(0)  # the steps of the latest edit
    undone_rows: dict[tuple[str, ...], int] = field(default_factory=dict)  # by key, those of edits that do not stand
    last_revision: int = 0  # the step of the latest edit or correction
    schema_edits: list[e.Event] = field(default_factory=list)
    dropped_columns: dict[str, Column] = field(default_factory=dict)
    former_names: dict[str, str] = field(default_factory=dict)  # of columns, with their ids
    next_row: int = 0
    next_finding: int = 0

    _tallies: dict[str, RowTally[Any]] = field(default_factory=dict, compare=False)  # by their functions' names

    @property
    def plan(self) -> Plan:
        return self.coverage.plan

    @property
    def is_refreshing(self) -> bool:
        """Whether a refresh was asked for and has yet to end."""
        return bool(self.refreshed) and "refresh" not in self.stages

    def tally(self, marks_of: Callable[["State", Row], Iterable[Mark]], rows: Sequence[Row]) -> RowTally[Mark]:
        """What a function says of each of these rows. It is called again only for a row that has changed.

        So it may look at the plan and at the row's own cells, findings and tasks, and at nothing else that changes.
        """
        name = f"{marks_of.__module__}.{marks_of.__qualname__}"
        tally = self._tallies.get(name) or self._tallies.setdefault(name, RowTally())
        with tally.lock:
            version = self.coverage.version
            tally.update(rows, self.coverage.changed_since(tally.version), partial(marks_of, self))
            tally.version = version
        return tally

    def notes_until(self, end: e.NoteEnd) -> list[str]:
        """The notes that stop holding when `end` happens."""
        return [text for text in self.notes if self.note_ends[text] == end]

    def cell_state(self, row: Row, column: str) -> CellState:
        """A cell's state, as `Session.states` has it."""
        holder = self.coverage.row_holding(row, column)
        if holder is None:  # the cell waits on its foreign key, and shares that one's fate
            states = {self.cell_state(row, part) for part in self.plan.table_of(column).key}
            return "failed" if "failed" in states else "not_found" if "not_found" in states else "empty"
        if self.coverage.is_computed(holder, column):
            return self._computed_state(holder, column)
        cell = holder.cell(column)
        key = self.plan.table(holder.table).key
        if column in key and (holder.origin in ("given", "user") or not cell.verdict.winner):
            if holder.key[key.index(column)] is None:
                return "empty"
            is_asked = holder.origin == "found" and column in self.plan.for_each and not holder.version
            return "given" if holder.origin == "given" or is_asked else "pinned"
        if cell.pin:
            return "given" if cell.pin.given else "pinned"
        if winner := cell.verdict.winner:
            if cell.in_conflict:
                return "conflict"
            return winner.method if winner.method in ("inferred", "computed") else "found"
        if cell.words:
            return "found"
        if self.frontier.searching(holder.id, column):
            return "searching"
        return cell.looks[-1].outcome if cell.looks and cell.looks[-1].final else "empty"

    def _computed_state(self, row: Row, column: str) -> CellState:
        coverage = self.coverage
        if coverage.value(row, column) is not None:
            disputed = any(other.cell(name).in_conflict for other, name in coverage.inputs(row, column))
            return "conflict" if disputed else "computed"
        if coverage.calculator.error(column):
            return "failed"
        states = {self.cell_state(*cell) for cell in coverage.calculator.input_cells(row, column)}
        return next((state for state in BLANK_STATES if state in states), "not_found")

    def why_blank(self, row: Row, column: str) -> str:
        """The recorded reason for a cell that has no value, or nothing if it has yet to be looked up."""
        coverage, calculator = self.coverage, self.coverage.calculator
        if (holder := coverage.row_holding(row, column)) is None:
            key = ", ".join(map(self.plan.column_name, self.plan.table_of(column).key))
            return f"It depends on {key}, which this row lacks."
        if not coverage.is_computed(holder, column):
            if words := holder.cell(column).words:
                return f"Its source has {words.raw!r} in place of a value."
            return looks[-1].reason if (looks := holder.cell(column).looks) else ""
        cells = calculator.input_cells(holder, column)
        if lacking := dict.fromkeys(
            self.plan.column_name(name) for other, name in cells if coverage.value(other, name) is None
        ):
            return f"It is computed from {', '.join(lacking)}, which has no value."
        return calculator.error(column) or "Its formula gives no value here, as when it divides by zero."

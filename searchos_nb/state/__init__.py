"""A session's log and its fold. No network and no models."""

from typing import TYPE_CHECKING

from searchos_nb.lazy import export_lazily

if TYPE_CHECKING:
    from searchos_nb.state import events
    from searchos_nb.state.coverage import Coverage
    from searchos_nb.state.estimate import estimate_rows
    from searchos_nb.state.evidence import Finding, Method, Quote, Source, shape_of
    from searchos_nb.state.frontier import Lead, Task, TaskEntry
    from searchos_nb.state.graph import evidence_graph
    from searchos_nb.state.rows import Cell, Place, Row
    from searchos_nb.state.schema import Kind, Plan, Request, TableSpec
    from searchos_nb.state.state import CellState, Spend, State, Usage
    from searchos_nb.state.store import Change, QuoteNotOnPage, Store

__all__ = [
    "Cell",
    "CellState",
    "Change",
    "Coverage",
    "Finding",
    "Kind",
    "Lead",
    "Method",
    "Place",
    "Plan",
    "Quote",
    "QuoteNotOnPage",
    "Request",
    "Row",
    "Source",
    "Spend",
    "State",
    "Store",
    "TableSpec",
    "Task",
    "TaskEntry",
    "Usage",
    "estimate_rows",
    "events",
    "evidence_graph",
    "shape_of",
]

export_lazily(__name__)

"""The state as the front end needs it: the run, its tables, the excluded rows, the agents and the graph.

Each topic is a dictionary of JSON values, so that one kind of patch serves them all. widgets/src/core/protocol.ts has
the shapes.
"""

import heapq
from collections.abc import Iterator, Sequence
from typing import Any, get_args

import pandas as pd

from searchos_nb.report import accuracy_figures
from searchos_nb.session import Session
from searchos_nb.session.arguments import is_blank
from searchos_nb.session.frames import why_excluded
from searchos_nb.session.overlay import Overlay
from searchos_nb.settings import LOCAL
from searchos_nb.state import Plan, Row, State, TableSpec, TaskEntry, evidence_graph
from searchos_nb.state.column_commands import MAX_COLUMNS
from searchos_nb.values import Column, ColumnType, Condition, show

Topic = dict[str, Any]

OWN_PREFIX = "own:"  # begins the id of each of the user's own columns
LONGEST_OWN_VALUE = 500  # characters of a value

_NUMBER = Column("Value", "number")

MAX_LISTED = 200

MAX_TASKS = 400
MAX_STEPS = 600
NEXT_IN_QUEUE = 8

MAX_NODES = 500


def run_topic(session: Session, state: State) -> Topic:
    """The session's status, spending, notes, plan and conversation."""
    only_planned = all(entry.task.job in ("plan", "steer") for entry in state.frontier.entries.values())
    return {
        "question": state.request.question,
        "status": state.status,
        "reason": state.reason,
        "drafted": state.status == "paused" and only_planned,
        "updated": state.updated,
        "seconds": round(state.usage.seconds, 1),
        "secondsLimit": session.budget.seconds,
        "meters": list(_budget_meters(session, state)),
        "download": session.download,
        "notes": list(state.notes),
        "accuracy": accuracy_figures(state),
        "types": get_args(ColumnType),
        "plan": list(_plan_summary(state.plan)),
        "talk": _conversation(state),
    }


def _budget_meters(session: Session, state: State) -> Iterator[Topic]:
    """What has been spent of each limit on model calls."""
    if session.settings.model == LOCAL:
        return
    usage = state.usage
    budget = session.budget
    if usage.usd or not usage.unpriced_tokens:  # "$0.00" would be false of a model whose price is unknown
        yield {"unit": "usd", "spent": usage.usd, "limit": budget.usd}
    yield {"unit": "tokens", "spent": usage.tokens, "limit": budget.tokens}
    if budget.calls is not None:
        yield {"unit": "calls", "spent": usage.calls, "limit": budget.calls}


def _plan_summary(plan: Plan) -> Iterator[tuple[str, str]]:
    """How the question was read, apart from its columns."""
    if plan.columns:
        yield "Rows", "As given" if plan.rows_given else plan.scope or "To be found"
    yield from (("Condition", plan.describe(condition)) for condition in plan.conditions)
    yield from (("Criterion", plan.column_name(criterion)) for criterion in plan.criteria)
    if plan.order:
        yield "Order", f"{plan.column_name(plan.order)}, {'descending' if plan.descending else 'ascending'}"
    if plan.limit:
        yield "Limit", f"The first {plan.limit}"
    yield from (("Guidance", text) for text in plan.guidance)


def _conversation(state: State) -> list[Topic]:
    """Each steer or follow-up, with its reply if it has one yet."""
    replies: dict[str, str | None] = {}
    for said in state.conversation:
        if said.kind in ("steer", "ask"):
            replies[said.text] = None
        elif said.kind == "reply":
            replies[said.to] = said.text
    return [{"text": text, "reply": reply} for text, reply in replies.items()]


class OwnColumns:
    """The user's own columns of an enriched DataFrame. It is empty for any other session."""

    def __init__(self, session: Session, state: State) -> None:
        self._columns: dict[str, pd.Series[Any]] = {}
        self._values: dict[str, list[Any]] = {}
        self._positions: dict[int | None, list[int]] = {}  # lines with the same key share a row
        if isinstance(frames := session._frames, Overlay):
            others = frames.other_columns(state)
            places = [place for place, name in enumerate(frames.frame.columns) if name in others][:MAX_COLUMNS]
            self._columns = {f"{OWN_PREFIX}{place}": frames.frame.iloc[:, place] for place in places}
            self._values = {name: column.tolist() for name, column in self._columns.items()}
            for position, row in enumerate(frames.rows):
                self._positions.setdefault(row, []).append(position)

    @property
    def headings(self) -> list[str]:
        return [str(column.name) for column in self._columns.values()]

    def describe(self) -> list[Topic]:
        """The columns as the grid needs them."""
        blank = {"unit": "", "description": "", "label": "", "key": False, "own": True}
        return [
            {"id": name, "name": heading, "heading": heading, "type": _own_column_type(column), **blank}
            for (name, column), heading in zip(self._columns.items(), self.headings, strict=True)
        ]

    def cells(self, row: int) -> Topic:
        """One row's cells, by column id."""
        positions = self._positions.get(row, ())
        lines = {
            name: [values[at] for at in positions if not is_blank(values[at])] for name, values in self._values.items()
        }
        return {name: _own_cell(values) for name, values in lines.items() if values}


def _own_column_type(column: "pd.Series[Any]") -> str:
    return "number" if column.dtype.kind in "iuf" else "text"


def _own_cell(values: list[Any]) -> list[Any]:
    """One cell with the values of all the lines that share its row. Numbers sort by the first."""
    text = "; ".join(dict.fromkeys(map(_own_value_text, values)))[:LONGEST_OWN_VALUE]
    return ["given", text, values[0]] if _is_number(values[0]) else ["given", text]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < float("inf")


def _own_value_text(value: Any) -> str:
    if _is_number(value):
        return show(value, _NUMBER)
    return str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else str(value)


def columns_of(plan: Plan, table: str) -> list[str]:
    """The ids of the columns to show for a table. The answer's include those joined to it, as in `df`."""
    return plan.shown_columns if table == plan.answer_table.name else plan.shown_columns_of(table)


def column_heading(column: Column) -> str:
    """A column's title in the grid: its name, with its unit in brackets unless the name has it already."""
    return f"{column.name} ({column.unit})" if column.unit and column.unit not in column.name else column.name


def describe_tables(plan: Plan, own: OwnColumns) -> list[Topic]:
    """Describe each of the plan's tables and its columns for the front end, with the answer's table first."""

    def describe(name: str, key: tuple[str, ...]) -> Topic:
        column = plan.columns[name]
        details = {
            field: getattr(column, field) or "" for field in ("name", "type", "unit", "description", "label", "formula")
        }
        return {"id": name, "heading": column_heading(column), "key": name in key, "own": False, **details}

    def columns(table: TableSpec) -> list[Topic]:
        researched = [describe(name, table.key) for name in columns_of(plan, table.name)]
        return researched + own.describe() if researched and table is plan.main else researched

    answer_first = sorted(plan.tables, key=lambda table: table is not plan.answer_table)
    return [{"name": table.name, "columns": columns(table)} for table in answer_first]


def row_order(state: State) -> list[list[int]]:
    """For each table, the ids of its rows as they are shown."""
    return [[row.id for row in state.coverage.shown_rows(table.name)] for table in state.plan.tables]


def describe_row(state: State, row: Row, own: OwnColumns) -> Topic:
    """Describe one row for the front end: its id, table and name, and the cells that are not empty."""
    cells = {column: _describe_cell(state, row, column) for column in columns_of(state.plan, row.table)}
    filled = {column: cell for column, cell in cells.items() if cell[0] != "empty"}
    return {"id": row.id, "table": row.table, "name": state.coverage.row_name(row), "cells": filled | own.cells(row.id)}


def _describe_cell(state: State, row: Row, name: str) -> list[Any]:
    column = state.plan.columns[name]
    value = state.coverage.value(row, name)
    cell = [state.cell_state(row, name), state.coverage.cell_text(row, name)]
    sorts_by_value = value is not None and (column.numeric or column.type == "date")
    return [*cell, value] if sorts_by_value else cell


def excluded_topic(state: State) -> Topic:
    """The rows that are kept out, each with the test that it fails and the quotes for that."""
    plan = state.plan
    coverage = state.coverage

    def describe(row: Row, test: Condition) -> Topic:
        is_criterion = test.column in plan.criteria
        return {
            "row": row.id,
            "name": coverage.row_name(row),
            "test": plan.column_name(test.column) if is_criterion else plan.describe(test),
            "why": why_excluded(state, row, test),
            "quotes": _quotes(state, row, test.column),
            "restorable": not coverage.belongs(row),  # as one that is out only by its rank, or a group, is not
        }

    failures = coverage.excluded_rows() if plan.conditions or plan.criteria else []
    return {"count": len(failures), "rows": [describe(*failure) for failure in failures[:MAX_LISTED]]}


def describe_criteria(state: State, row: Row) -> list[Topic]:
    """Whether a row meets each criterion, with the quotes."""
    return [
        {
            "test": state.plan.column_name(criterion),
            "met": state.coverage.value(row, criterion),
            "overruled": row.cell(criterion).pin is not None,
            "quotes": _quotes(state, row, criterion),
        }
        for criterion in state.plan.criteria
        if row.table == state.plan.main.name
    ]


def _quotes(state: State, row: Row, column: str) -> list[Topic]:
    cited = (
        (finding, state.coverage.sources[finding.source]) for finding in state.coverage.cited_findings(row, column)[:3]
    )
    return [
        {"text": finding.quote, "source": {"title": source.title, "url": source.url, "host": source.host}}
        for finding, source in cited
    ]


def agent_topics(state: State) -> dict[str, Topic]:
    """The topics of the Agents tab: tasks, steps and the queue."""
    frontier = state.frontier
    started = (entry for entry in frontier.entries.values() if entry.started is not None)
    latest = heapq.nlargest(MAX_TASKS, started, key=lambda entry: entry.ended or float("inf"))
    waiting = [entry for entry in frontier.active.values() if entry.state == "pending"]
    first = heapq.nsmallest(NEXT_IN_QUEUE, waiting, key=lambda entry: (-entry.task.priority, entry.task.id))
    steps = enumerate(state.activity[-MAX_STEPS:], max(0, len(state.activity) - MAX_STEPS))
    return {
        "tasks": {str(entry.task.id): _describe_task(entry) for entry in latest},
        "steps": {
            str(number): {"task": step.task, "action": step.action, "detail": step.detail}
            for number, (_, step) in steps
        },
        "queue": {
            "waiting": len(waiting),
            "next": [_describe_task(entry) for entry in first],
            "pauses": list(state.pauses),
        },
    }


def _describe_task(entry: TaskEntry) -> Topic:
    """Describe a task. One that could not look still ends as done, so its outcome is taken from its warnings."""
    outcome = entry.trouble if entry.state == "done" and entry.trouble else entry.state
    progress = {name: getattr(entry, name) for name in ("agent", "started", "ended", "note")}
    return {"job": entry.task.job, "brief": entry.task.brief[:200], "state": outcome, **progress}


def rows_near(state: State, shown: Sequence[int], centre: int | None) -> list[Row]:
    """The rows nearest to `centre` in the table, as many as fit."""
    middle = shown.index(centre) if centre in shown else 0
    near = range(max(0, middle - MAX_NODES), min(len(shown), middle + MAX_NODES))
    rows = list[Row]()
    sources = set[str]()
    nodes = 0
    for place in sorted(near, key=lambda place: abs(place - middle)):
        row = state.coverage.rows[shown[place]]
        findings = [finding for column in row.cells for finding in state.coverage.all_findings(row, column)]
        sources.update(finding.source for finding in findings)
        nodes += 1 + len(findings)
        if rows and nodes + len(sources) > MAX_NODES:
            break
        rows.append(row)
    return rows


def graph_topics(state: State, rows: Sequence[Row]) -> dict[str, Topic]:
    """The nodes and edges of the evidence for some rows."""
    evidence = evidence_graph(state.coverage, rows)
    # The canvas shows what sources support. A computed cell's inputs are in its own panel.
    evidence.remove_nodes_from([name for name, data in evidence.nodes(data=True) if data["kind"] == "computed"])
    edges = [[start, end, data["kind"]] for start, end, data in evidence.edges(data=True)]
    return {
        "nodes": {name: _describe_node(state, name, data) for name, data in evidence.nodes(data=True)},
        "edges": {" ".join(edge): edge for edge in edges},
    }


def _describe_node(state: State, name: str, data: dict[str, Any]) -> Topic:
    node = {"kind": data["kind"], "label": data["label"] or data.get("url", "")}
    if data["kind"] == "source":
        return node | {"source": {"title": data["label"], "url": data["url"], "host": data["host"]}}
    if data["kind"] == "entity":
        table = state.plan.table(data["table"])
        return node | {"place": {"row": data["row_id"], "column": (table.key or table.columns)[0]}}
    finding = state.coverage.findings[int(name.removeprefix("finding:"))]
    return node | {"place": {"row": finding.row, "column": finding.column}, "active": data["status"] == "active"}

"""Building and reshaping plans, in the ways that need no judge."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from msgspec import structs

from searchos_nb.state import Plan, Request, State, TableSpec, formulas
from searchos_nb.state import events as e
from searchos_nb.text import language_of
from searchos_nb.values import Column, read_all
from searchos_nb.values.figures import units_in
from searchos_nb.values.names import CODED
from searchos_nb.values.units import measure_of, time_unit_in

MAIN, GROUPS = "main", "groups"
_MAX_SAMPLED = 2000  # figures of a column
# Not "007" or "3.10", which a number would spell otherwise.
_NUMBER = re.compile(r"[-−]?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,11})(?:\.\d*[1-9]|\.0)?(?:st|nd|rd|th)?")


def plain_plan(request: Request) -> Plan:
    """Return the plan that a request states outright, before any judge has read the question."""
    columns = {column.name: column for column in request.columns}
    key = (request.key or tuple(columns)[:1]) + request.context
    return Plan(
        columns,
        (TableSpec(MAIN, tuple(columns), key),),
        hidden=tuple(column.name for column in request.columns if column.hidden),
        context=request.context,
        rows_given=request.rows_given,
        language=language_of(request.question),
    )


def with_criteria(plan: Plan, criteria: Sequence[str]) -> Plan:
    """Add each criterion to a plan as a hidden yes/no column, in which a row must have a yes."""
    new = (text for text in criteria if text not in plan.criteria)
    added = {text: Column(text, "bool", description="yes if this is true of the row") for text in new}
    if not added:
        return plan
    main = structs.replace(plan.main, columns=tuple(dict.fromkeys((*plan.main.columns, *added))))
    return structs.replace(
        plan,
        columns=plan.columns | added,
        tables=(main, *plan.tables[1:]),
        hidden=(*plan.hidden, *(text for text in added if text not in plan.columns)),
        criteria=(*plan.criteria, *added),
        selects=plan.rows_given,
    )


def with_groups(plan: Plan, key: Sequence[str]) -> Plan:
    """Make the answer a table of groups whose members are the main rows. With no key, all are one group.

    The new table has the shown columns and the formulas over members. Raises `ValueError` if the plan does not allow
    that.
    """
    if unknown := [name for name in key if name not in plan.main.columns]:
        raise ValueError(f"group_by names {unknown[0]!r}, which is no column of the members.")
    if shown := [name for name in plan.main.key if name in plan.shown_columns and name not in key]:
        raise ValueError(f"The key {shown[0]!r} names a member, so it must be hidden. key is the members' own.")
    moved = {name for name in plan.shown_columns if name not in key and name in plan.main.columns}
    for name in formulas.in_order(plan):
        formula = formulas.formula_of(plan, name)
        if formula.aggregates or (not moved.isdisjoint(formula.inputs.values()) and name not in key):
            moved.add(name)
        elif name in moved and not set(formula.inputs.values()) <= set(key):
            raise ValueError(f"The formula of {name!r} is for one member. Hide it, or aggregate over the members.")
    main = structs.replace(plan.main, columns=tuple(name for name in plan.main.columns if name not in moved))
    groups = TableSpec(GROUPS, tuple(name for name in plan.columns if name in key or name in moved), tuple(key))
    if strays := [name for name in plan.shown_columns if name not in groups.columns]:
        raise ValueError(f"{strays[0]!r} is in a lookup of the members, so it must be hidden.")
    return structs.replace(plan, tables=(main, *plan.tables[1:], groups), groups=GROUPS, kind="table")


def survey_plan(request: Request) -> Plan:
    """Return the plan for an open question, whose rows are points that answer it instead of entities."""
    columns = {"text": Column("text"), "facet": Column("facet"), "url": Column("url", "url")}
    return Plan(
        columns, (TableSpec(MAIN, tuple(columns), ("text",)),), "survey", language=language_of(request.question)
    )


def settle_types(state: State) -> Iterator[e.ColumnChanged]:
    """Changes for the columns that their values show to need another type, or a unit.

    A guessed type gives way if every value is plainly a number or a day. Figures that were found in several units, such
    as 980 g and 2 kg, are read again in the commonest, unless that would change what a condition means.
    """
    plan, coverage, request = state.plan, state.coverage, state.request
    for name, column in plan.columns.items():
        guessed = name in request.untyped or not request.columns
        if name in plan.main.key or state.edits:
            continue
        if guessed and column.type == "text":
            texts = [str(value) for row in coverage.shown_rows() if (value := coverage.value(row, name)) is not None]
            if texts[1:] and all(map(_NUMBER.fullmatch, texts)) and not CODED.search(column.name):
                yield e.ColumnChanged(name, replace(column, type="number" if "." in "".join(texts) else "integer"))
            elif texts[1:] and all(map(_is_day, texts)):
                yield e.ColumnChanged(name, replace(column, type="date"))
        elif wants_bare_figures(column) and name not in (condition.column for condition in plan.conditions):
            winners = filter(None, (row.cell(name).verdict.winner for row in coverage.rows.values()))
            if len(units := units_in(winner.raw for winner in islice(winners, _MAX_SAMPLED))) > 1:
                yield e.ColumnChanged(name, replace(column, type="number", unit=units[0]))


def wants_bare_figures(column: Column) -> bool:
    """Whether a column takes each figure as it stands, since it names no unit to convert it to."""
    return column.numeric and not (column.unit or measure_of(column) or time_unit_in(column))


def _is_day(text: str) -> bool:
    dates = read_all(text, Column("Date", "date"))
    return any(len(str(found.data)) == len("YYYY-MM-DD") and found.end - found.start == len(text) for found in dates)

"""Formula columns: checking a formula, following a change of its inputs, and computing its cells.

Results are never stored, but worked out from their inputs as those now stand.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import structs

from searchos_nb import sql
from searchos_nb.errors import BadInput
from searchos_nb.state.evidence import refit
from searchos_nb.state.schema import Plan
from searchos_nb.values import Column, ColumnType, Data, coerce, unit_of

if TYPE_CHECKING:
    import pyarrow as pa

    from searchos_nb.state.coverage import Coverage
    from searchos_nb.state.rows import Row

ROW = "searchos: row id"  # the column of row ids in the table that a formula runs on

Inputs = tuple[Data | None, ...]
Line = tuple[int, Inputs]  # with the id that its result will have

PROBES = 16  # days that are tried for a date which lacks one: some in every month, and on every weekday
DIGITS = 15  # that a double holds. Past them, 0.1 + 0.2 is not 0.3


class Formula(NamedTuple):
    """A column's expression, parsed and checked, with the columns that it uses."""

    text: str
    inputs: dict[str, str]  # the ids of columns, by the names that it calls them
    aggregates: bool  # over the members of each group
    has_window: bool

    @property
    def spans_rows(self) -> bool:
        """Whether one row's result depends on other rows."""
        return self.aggregates or self.has_window


def formula_of(plan: Plan, column: str) -> Formula:
    """Parse a column's formula. Raises BadInput if it cannot be read, or names a column that the plan lacks."""
    text = plan.columns[column].formula or ""
    expression = sql.parse_expression(text)
    inputs = {name: _column_named(plan, name) for name in expression.columns}
    if len({name.lower() for name in inputs}) < len(set(inputs.values())):
        raise BadInput("Two of its columns differ only in case, which SQL ignores. Rename one.")
    return Formula(text, inputs, expression.aggregates, expression.has_window)


def _column_named(plan: Plan, name: str) -> str:
    exact = [column for column in plan.columns if plan.column_name(column) == name]
    alike = exact or [column for column in plan.columns if plan.column_name(column).lower() == name.lower()]
    if len(alike) != 1:
        names = ", ".join(sql.quoted(column.name) for column in plan.columns.values())
        raise BadInput(f"There is no column {name!r}. It can use {names}. Text goes in single quotes.")
    return alike[0]


def query_of(plan: Plan, formula: Formula) -> str:
    """The SQL that gives each row's id and its result, from a table `cells` of ids and inputs."""
    expression = f"({sql.with_decimal_division(formula.text, strict=not formula.spans_rows)})"
    row = sql.quoted(ROW)
    if formula.aggregates:
        shared = [sql.quoted(name) for name, column in formula.inputs.items() if column in plan.answer_table.columns]
        return f"SELECT {row}, {expression} FROM cells GROUP BY {', '.join([row, *shared])}"
    # With TRY, a row whose inputs give no result costs that row alone. DuckDB has it only outside windows.
    return f"SELECT {row}, {expression if formula.has_window else f'TRY{expression}'} FROM cells"


def cells_table(formula: Formula, rows: list[int], arrays: "list[pa.Array]") -> "pa.Table":
    """Lines of inputs as the typed table that a formula's query reads."""
    import pyarrow as pa

    by_name = {name.lower(): array for name, array in zip(formula.inputs, arrays, strict=True)}  # as SQL compares them
    return pa.table({ROW: pa.array(rows, pa.int64()), **by_name})


def dependents(plan: Plan, column: str) -> list[str]:
    """The columns whose formulas use a column."""
    name = plan.column_name(column).lower()
    used = ((other, sql.parse_expression(plan.columns[other].formula or "").columns) for other in plan.formulas)
    return [other for other, names in used if other != column and name in map(str.lower, names)]


def in_order(plan: Plan) -> list[str]:
    """The computed columns, each after those that it uses. Raises BadInput if one of them does not hold together."""
    needs: dict[str, list[str]] = {}
    for column in plan.formulas:
        with explained(plan.columns[column]):
            needs[column] = list(formula_of(plan, column).inputs.values())
    try:
        return [column for column in TopologicalSorter(needs).static_order() if column in needs]
    except CycleError as error:
        circle = " needs ".join(repr(plan.column_name(column)) for column in reversed(error.args[1]))
        raise BadInput(f"The formulas go round in a circle: {circle}.") from None


def checked(plan: Plan) -> Plan:
    """The plan with each formula tried on an empty table, and its column typed by the result if it was left as text."""
    for name in in_order(plan):
        column = plan.columns[name]
        formula = formula_of(plan, name)
        with explained(column):
            if name in plan.main.key:
                raise BadInput("A key names its row, and cannot be computed.")
            names_a_lookup = name in plan.hidden and any(name in table.key for table in plan.tables[1:])
            if not (formula.inputs or formula.aggregates or names_a_lookup):
                raise BadInput("It uses no column, so its value would have no evidence. Names go in double quotes.")
            if formula.aggregates and not plan.groups:
                raise BadInput('It gives one value for all rows. For each row to have it, write sum("Area") OVER ().')
            arrays = [sql.to_arrow([], plan.columns[other]) for other in formula.inputs.values()]
            result = sql.run(query_of(plan, formula), {"cells": cells_table(formula, [], arrays)})
            typed = _typed(column, _column_type(result.schema.field(1).type))
        plan = structs.replace(plan, columns=plan.columns | {name: typed})
    return plan


def with_types_open(plan: Plan, names: Iterable[str]) -> Plan:
    """The plan with those computed columns left as text again, for `checked` to type them."""
    untyped = {name: replace(plan.columns[name], type="text") for name in names}
    return structs.replace(plan, columns=plan.columns | untyped)


def typed_by_result(plan: Plan) -> list[str]:
    """The computed columns whose type is just that of their result, and so is to follow it."""
    free = [name for name in plan.formulas if plan.columns[name].minimum is plan.columns[name].maximum is None]
    try:
        by_result = checked(with_types_open(plan, free))
    except BadInput:
        return []
    return [name for name in free if by_result.columns[name] == plan.columns[name]]


@contextmanager
def explained(column: Column) -> Iterator[None]:
    """Reword a BadInput raised inside the block, so that it names the column whose formula is at fault."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"The formula of {column.name!r} cannot be used. {error}") from None


def _column_type(arrow: "pa.DataType") -> ColumnType:
    from pyarrow import types

    if types.is_integer(arrow) or (types.is_decimal(arrow) and arrow.scale == 0):
        return "integer"
    if types.is_floating(arrow) or types.is_decimal(arrow):
        return "number"
    if types.is_date(arrow) or types.is_timestamp(arrow):
        return "date"
    if types.is_boolean(arrow) or types.is_string(arrow) or types.is_list(arrow):
        return "bool" if types.is_boolean(arrow) else "list" if types.is_list(arrow) else "text"
    raise BadInput(f"It gives a {arrow}, which no cell can hold. For a span of time, use date_diff('day', a, b).")


def _typed(column: Column, result: ColumnType) -> Column:
    if column.type == "text" and not column.choices:
        return replace(column, type=result)
    fits = column.numeric if result in ("integer", "number") else column.type == result
    if not (fits or (result == "text" and not column.numeric) or column.type in ("text", "category")):
        raise BadInput(f"It gives values of the type {result}, and the column's is {column.type}.")
    return column


def is_of_groups(plan: Plan, column: Column) -> bool:
    """Whether a formula gives a value for each group, and not for each member."""
    expression = sql.parse_expression(column.formula or "")
    own = {plan.column_name(other).lower() for other in plan.answer_table.columns}
    return bool(plan.groups) and (expression.aggregates or own.issuperset(map(str.lower, expression.columns)))


def columns_after_change(plan: Plan, changed: str, new: Column) -> Mapping[str, Column]:
    """The changed column and those whose formulas use it, rewritten for its new name or unit.

    A result stays what it was, unless it is a number with no unit. That is worked out from the new figures.
    """
    old = plan.columns[changed]
    followed = {changed: new}
    if new.formula and new.formula == old.formula:
        followed[changed] = replace(new, formula=_converted(f"({new.formula})", old, new) or new.formula)
    for name in dependents(plan, changed):
        column = plan.columns[name]
        reference = sql.quoted(new.name)
        converted = _converted(reference, new, old) if unit_of(column) or not column.numeric else None
        if converted or new.name != old.name:
            spellings = (written for written, other in formula_of(plan, name).inputs.items() if other == changed)
            text = sql.replace_columns(column.formula or "", dict.fromkeys(spellings, converted or reference))
            followed[name] = replace(column, formula=text)
    return followed


def _converted(expression: str, source: Column, target: Column) -> str | None:
    """An expression in one column's unit, turned into the other's. None where the two do not differ."""
    unit, wanted = unit_of(source), unit_of(target)
    if not (source.numeric and target.numeric and unit and wanted and unit != wanted):
        return None
    large = 10**9  # so that no digit of a small factor is lost
    zero, far = (refit(float(figure), Column("Value", "number", wanted), unit) for figure in (0, large))
    if not (isinstance(zero, int | float) and isinstance(far, int | float)):
        raise BadInput(f"A formula depends on {source.name!r}, and {unit} cannot be converted to {wanted}.")
    return f"{expression} * {(far - zero) / large:.15g}" + (f" + {zero:.15g}" if zero else "")


class FormulaCalculator:
    """Computes the formula columns of one plan.

    It remembers results by their inputs, so that an edit costs only the rows that it changes.
    """

    def __init__(self, coverage: "Coverage") -> None:
        self._coverage, self._plan = coverage, coverage.plan
        self._formulas: dict[str, Formula] | None = None
        self._errors: dict[str, str | None] = {}  # by column
        self._ran_away: set[str] = set()
        self._by_inputs: defaultdict[str, dict[Inputs, Data | None]] = defaultdict(dict)
        self._computed_at: dict[str, int] = {}  # by column: the version of the tables
        self._by_row: dict[str, tuple[int, list[Line], dict[int, Data | None]]] = {}  # as of a version of the tables
        self._neighbours: dict[str, dict[int, list[int]]] = {}  # by column and row
        self._members: tuple[int, dict[int, list[Row]]] = (-1, {})

    def formula(self, column: str) -> Formula | None:
        """A column's parsed formula. None where the formulas do not hold together, as after an undo of an input."""
        if self._formulas is None:
            self._formulas = {}
            try:
                self._formulas = {name: formula_of(self._plan, name) for name in in_order(self._plan)}
            except BadInput as error:
                self._errors = dict.fromkeys(self._plan.formulas, str(error))
        return self._formulas.get(column)

    def error(self, column: str) -> str | None:
        """Why a column could not be computed when it was last read."""
        self.formula(column)
        return self._errors.get(column)

    def inputs(self, column: str) -> list[str]:
        """The columns that a formula names."""
        formula = self.formula(column)
        return list(dict.fromkeys(formula.inputs.values())) if formula else []

    def spans_rows(self, column: str) -> bool:
        """Whether a value depends on which other rows there are."""
        formula = self.formula(column) if self._plan.columns[column].formula else None
        return formula is not None and (formula.spans_rows or any(map(self.spans_rows, formula.inputs.values())))

    def value(self, row: "Row", column: str) -> Data | None:
        """A computed cell's value, or None if an input is blank or the formula gives none."""
        if (formula := self.formula(column)) is None:
            return None
        if formula.spans_rows:
            return self._whole_column(column, formula).get(row.id)
        inputs = self._inputs_of(row, formula)
        known = self._by_inputs[column]
        if None not in inputs and inputs not in known:
            rows = (other for other in self._changed_rows(column) if other.table == row.table)
            wanted = {inputs, *(self._inputs_of(other, formula) for other in rows)}
            lines = list(enumerate(each for each in wanted if None not in each and each not in known))
            results = self._run(column, formula, lines)
            known.update((each, results.get(number)) for number, each in lines)
        return known.get(inputs)

    def _changed_rows(self, column: str) -> Iterable["Row"]:
        """The rows whose inputs may be new since a column was last computed. One query then serves them all."""
        coverage = self._coverage
        changed = coverage.changed_since(self._computed_at.get(column, -1))
        self._computed_at[column] = coverage.version
        return coverage.rows.values() if changed is None else filter(None, map(coverage.rows.get, changed))

    def members(self, group: "Row") -> list["Row"]:
        """The rows of the main table that belong to a group."""
        coverage = self._coverage
        if self._members[0] != coverage.version:
            members: dict[int, list[Row]] = {}
            for row in coverage.candidate_rows(self._plan.main.name):
                if parent := coverage.joined_row(row, self._plan.answer_table):
                    members.setdefault(parent.id, []).append(row)
            self._members = coverage.version, members
        return self._members[1].get(group.id, [])

    def input_cells(self, row: "Row", column: str) -> Iterator[tuple["Row", str]]:
        """The cells that a computed one is worked out from. Of a rank's or a running total's, only the row's own."""
        plan = self._plan
        formula = self.formula(column)
        if row.table == plan.groups and column in plan.answer_table.key:
            yield from ((member, column) for member in self.members(row))
        elif formula and formula.aggregates:
            counted = self.inputs(column) or plan.main.key
            yield from ((member, name) for member in self.members(row) for name in counted)
        else:
            others = self._neighbours_of(row, column, formula) if formula and formula.has_window else ()
            yield from ((each, name) for each in (row, *others) for name in self.inputs(column))

    def left_out(self, column: str) -> list["Row"]:
        """The rows that a total or a rank could not take in, for want of a value."""
        formula = self.formula(column)
        plan = self._plan
        if not (formula and formula.spans_rows):
            return []
        needed = [*self.inputs(column), *(plan.answer_table.key if formula.aggregates else ())]
        rows = self._coverage.candidate_rows((plan.main if formula.aggregates else plan.table_of(column)).name)
        return [row for row in rows if any(self._coverage.value(row, name) is None for name in needed)]

    def _neighbours_of(self, row: "Row", column: str, formula: Formula) -> list["Row"]:
        """The rows that `lag` and the like read for this one."""
        if not (windows := sql.neighbour_expressions(formula.text, sql.quoted(ROW))) or self.value(row, column) is None:
            return []
        if column not in self._neighbours:
            query = f"SELECT {sql.quoted(ROW)}, [{', '.join(windows)}] FROM cells"
            numbers, others = sql.run(query, {"cells": self._cells(formula, self._by_row[column][1], 0)}).columns
            self._neighbours[column] = dict(zip(numbers.to_pylist(), others.to_pylist(), strict=True))
        return [other for other in map(self._coverage.rows.get, self._neighbours[column][row.id]) if other]

    def _inputs_of(self, row: "Row", formula: Formula) -> Inputs:
        return tuple(self._coverage.exact_value(row, name) for name in formula.inputs.values())

    def _whole_column(self, column: str, formula: Formula) -> dict[int, Data | None]:
        """The results, by row id, of a formula that needs all rows at once, such as a rank or a total."""
        coverage = self._coverage
        version, before, results = self._by_row.get(column, (-1, [], {}))
        if version != coverage.version:
            rows = coverage.candidate_rows(self._plan.table_of(column).name)
            pairs = ((row.id, other) for row in rows for other in (self.members(row) if formula.aggregates else [row]))
            lines = [(number, self._inputs_of(row, formula)) for number, row in pairs]
            whole = [line for line in lines if None not in line[1]]
            if lines != before:
                # A row that lacks an input keeps its place in a window, or `lag` would reach past it.
                found = self._run(column, formula, whole if formula.aggregates else lines)
                results = {number: found.get(number) for number, _ in whole}
                self._neighbours.pop(column, None)
            self._by_row[column] = coverage.version, lines, results
        return results

    def _run(self, column: str, formula: Formula, lines: Sequence[Line]) -> dict[int, Data | None]:
        """Have DuckDB evaluate a formula on lines of inputs. A failure is kept for `error`."""
        if column in self._ran_away:
            return {}
        specs = enumerate(self._plan.columns[name] for name in formula.inputs.values())
        is_vague = any(sql.lacks_days([inputs[place] for _, inputs in lines], spec) for place, spec in specs)

        def results(probe: int) -> dict[int, Data | None]:
            numbers, values = sql.run(
                query_of(self._plan, formula), {"cells": self._cells(formula, lines, probe)}
            ).columns
            data = (fitted(value, self._plan.columns[column]) for value in values.to_pylist())
            return dict(zip(numbers.to_pylist(), data, strict=True))

        try:
            # Of a date that is only a year or a month, a result stands if it is the same whichever day was meant.
            first, *others = map(results, range(PROBES if is_vague else 1))
        except (BadInput, OverflowError) as error:
            self._set_error(column, f"The formula of {self._plan.column_name(column)!r} could not be run. {error}")
            self._ran_away.update([column] if isinstance(error, sql.QueryOverLimit) else [])
            return {}
        self._set_error(column, None)
        return {number: value for number, value in first.items() if all(value == other[number] for other in others)}

    def _set_error(self, column: str, error: str | None) -> None:
        if bool(error) != bool(self._errors.get(column)):
            self._coverage.journal.note(None)  # it decides the state of every blank in the column
        self._errors[column] = error

    def _cells(self, formula: Formula, lines: Sequence[Line], probe: int) -> "pa.Table":
        """The inputs as a table for DuckDB, in which each date that lacks its day gets one.

        No two dates move in step from one try to the next, or the gap between them would seem exact.
        """
        arrays = []
        for place, spec in enumerate(self._plan.columns[name] for name in formula.inputs.values()):
            values = [inputs[place] for _, inputs in lines]
            if sql.lacks_days(values, spec):
                shares = ((probe + 5 * place + 7 * line) % PROBES / (PROBES - 1) for line in range(len(values)))
                values = [
                    value and sql.day_within(str(value), share) for value, share in zip(values, shares, strict=True)
                ]
            arrays.append(sql.to_arrow(values, spec))
        return cells_table(formula, [number for number, _ in lines], arrays)


def fitted(value: Any, column: Column) -> Data | None:
    """A result as a value of its column. None if it is not finite, or the column cannot hold it."""
    if isinstance(value, float) and math.isfinite(value):
        value = float(f"{value:.{DIGITS}g}")
    if column.type == "integer" and isinstance(value, float | Decimal) and math.isfinite(value):
        value = int(Decimal(value).to_integral_value(ROUND_HALF_UP))
    with suppress(BadInput):
        return None if value is None else coerce(value, column)
    return None

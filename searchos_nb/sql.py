"""Read-only SQL, run by DuckDB away from files, the network and this process.

A query goes with its tables to `sql_worker`. It is first checked, and may be rewritten, through the syntax tree that
DuckDB's own parser gives.
"""

import atexit
import calendar
import datetime
import json
import pickle
import re
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from decimal import Decimal
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from searchos_nb.errors import BadInput
from searchos_nb.values import Column, Data

if TYPE_CHECKING:
    import pyarrow as pa

MAX_SECONDS = 10
MAX_MEMORY = 2 * 1024**3

FULL_DATE_LENGTH = len("2020-05-03")
# Of numbers that are passed as decimals. A product has the places of all its factors, and DuckDB allows 38.
MAX_PLACES = 6
MAX_DIGITS = 16

MAX_LENGTH = 10_000  # characters
CLAUSES = ("where_clause", "group_expressions", "having", "qualify", "sample", "modifiers")
# DuckDB's catalogue gives these the same stability as `year` and `+`.
CLOCK_FUNCTIONS = re.compile(r"now|today|age|ago|transaction_timestamp|(get_)?current_\w+")
# These are called with no brackets, and so are parsed as columns.
CLOCK_KEYWORDS = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}

SyntaxNode = dict[str, Any]

ARITHMETIC = ("+", "-", "*", "/")
DIVIDING = ("/", "avg", "mean")
NEIGHBOURING = ("lag", "lead", "first_value", "last_value", "nth_value")

# A quotient is a double, in which 110 / 100 - 1 is above 0.1. Cut to 12 digits, it is not. An infinity fails the cast.
TO_12_DIGITS = "{cast}(regexp_replace(printf('%.12g', x::DOUBLE), 'inf|nan', 'no number') AS DOUBLE)"
# A double holds 1.005 as 1.00499999..., which people and spreadsheets still round up.
TO_12_DIGITS_FOR_ROUNDING = f"{TO_12_DIGITS} * (1 + 1e-15)"


class QueryOverLimit(BadInput):
    """A query took too long, or too much memory."""


class _Worker:
    """The worker process, which answers one request at a time."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        atexit.register(self._stop)

    def exchange(self, request: object) -> object:
        """Send a request and wait for its reply. The process is started if it is not running."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._stop()
                command = [sys.executable, "-P", str(Path(__file__).with_name("sql_worker.py"))]
                # In a session of its own, it does not get the Ctrl-C that is meant for a wait.
                self._process = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
                )
            assert self._process.stdin and self._process.stdout
            try:
                self._process.stdin.write(pickle.dumps(request))
                self._process.stdin.flush()
                return pickle.load(self._process.stdout)
            except BaseException:  # its late reply would pass for the next query's
                self._stop()
                raise

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()


_worker = _Worker()


def run(query: str, tables: Mapping[str, "pa.Table"] | None = None, parameters: Sequence[str] = ()) -> "pa.Table":
    """Run a query that `parse_query` or `parse_expression` has passed, and return its result.

    Raises `BadInput` with DuckDB's reason, or `QueryOverLimit`.
    """
    try:
        reply = _worker.exchange((query, dict(tables or {}), list(parameters), (MAX_SECONDS, MAX_MEMORY)))
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        raise QueryOverLimit(
            f"It was stopped, since it took over {MAX_SECONDS} seconds or {MAX_MEMORY / 1024**3:g} GB."
        ) from None
    if isinstance(reply, str):
        # The rest lists every overload of a function, or repeats a query that the author did not write.
        raise BadInput(" ".join(reply.partition("\n\n")[0].partition("\n\t")[0].split())[:400])
    return reply


def lacks_days(values: Sequence[Data | None], column: Column) -> bool:
    """Whether a date column has a value that is only a year or a month."""
    return column.type == "date" and any(value and len(str(value)) < FULL_DATE_LENGTH for value in values)


def day_within(iso: str, share: float) -> str:
    """Return a day within a year or a month: its first for a `share` of 0, and its last for 1."""
    if len(iso) == FULL_DATE_LENGTH:
        return iso
    year, *month = map(int, iso.split("-"))
    if month:
        first = datetime.date(year, month[0], 1)
        last = first.replace(day=calendar.monthrange(year, month[0])[1])
    else:
        first, last = datetime.date(year, 1, 1), datetime.date(year, 12, 31)
    return (first + datetime.timedelta(round(share * (last - first).days))).isoformat()


def to_arrow(values: Sequence[Data | None], column: Column) -> "pa.Array":
    """Convert a column's values to an Arrow array, which DuckDB reads.

    Numbers are decimals where they can be, so that sums are exact. Dates stay ISO text if some lack a day.
    """
    import pyarrow as pa

    if column.type == "date" and not lacks_days(values, column):
        return pa.array(values, pa.string()).cast(pa.date32())
    if column.type == "number":
        figures = [None if value is None else Decimal(repr(value)).normalize() for value in values]
        known = [figure for figure in figures if figure is not None]
        places = max([1, *(-int(figure.as_tuple().exponent) for figure in known)])
        if places <= MAX_PLACES and all(figure.adjusted() < MAX_DIGITS for figure in known):
            return pa.array(figures, pa.decimal128(38, places))
    types: dict[str, Any] = {
        "number": pa.float64(),
        "integer": pa.int64(),
        "bool": pa.bool_(),
        "list": pa.list_(pa.string()),
    }
    return pa.array(values, types.get(column.type, pa.string()))


class ParsedExpression(NamedTuple):
    """What a formula reads, and whether it spans rows."""

    columns: tuple[str, ...]  # as they are written
    aggregates: bool  # it gives one value for many rows
    has_window: bool  # it gives a value for each row, from other rows too


class ParsedQuery(NamedTuple):
    """What a query reads, and whether its result can vary."""

    tables: frozenset[str]  # in lower case
    columns: frozenset[str] | None  # in lower case. None if it may read them all
    counts: bool  # it has count(*), which reads rows without naming a column
    varies: str | None  # what in it makes its result differ from one run to the next


def quoted(name: str) -> str:
    """Write a name as an SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def parse_query(text: str) -> ParsedQuery:
    """Parse a query. Raises `BadInput` unless it is one statement that only reads."""
    nodes = list(_walk(_statement(text)))
    tables = frozenset(node["table_name"].lower() for node in nodes if node.get("type") == "BASE_TABLE")
    reads_all = any(node.get("class") in ("STAR", "POSITIONAL_REFERENCE") for node in nodes)
    counts = any(node.get("function_name") in ("count_star", "count") for node in nodes)
    columns = None if reads_all else frozenset(map(str.lower, _column_names(nodes)))
    return ParsedQuery(tables, columns, counts, _source_of_variation(nodes))


@lru_cache(maxsize=1024)
def parse_expression(text: str) -> ParsedExpression:
    """Parse a formula. Raises `BadInput` unless it is one expression over named columns that never varies."""
    select = _statement(f"SELECT {text}")
    items = select.get("select_list", ())
    has_clause = select.get("from_table", {}).get("type") != "EMPTY" or any(map(select.get, CLAUSES))
    nodes = list(_walk(items))
    classes = {node.get("class") for node in nodes}
    if len(items) != 1 or has_clause or items[0].get("alias") or "SUBQUERY" in classes:
        raise BadInput('It must be one expression, such as round("People" / "Area", 1), with no SELECT, FROM or AS.')
    if classes & {"STAR", "POSITIONAL_REFERENCE", "PARAMETER"}:
        raise BadInput("It must name each column that it uses.")
    if varying := _source_of_variation(nodes):
        raise BadInput(f"It must always give the same result, which {varying} does not. Write the value itself.")
    calls = (node["function_name"].lower() for node in nodes if node.get("class") == "FUNCTION")
    return ParsedExpression(
        _column_names(nodes), not _functions_of_kind("aggregate").isdisjoint(calls), "WINDOW" in classes
    )


def _parse(text: str) -> SyntaxNode:
    if len(text) > MAX_LENGTH:
        raise BadInput(f"It may have up to {MAX_LENGTH:,} characters.")
    try:
        tree: SyntaxNode = json.loads(str(run("SELECT json_serialize_sql(?::VARCHAR)", None, [text])[0][0]))
    except RecursionError:
        raise BadInput("It is nested too deeply.") from None
    if tree["error"] and tree["error_type"] == "parser":
        raise BadInput(f"It cannot be read: {tree['error_message']}.")
    if tree["error"] or len(tree["statements"]) != 1:
        raise BadInput("It must be one SELECT statement.")
    return tree


def _statement(text: str) -> SyntaxNode:
    node: SyntaxNode = _parse(text)["statements"][0]["node"]
    return node


def _walk(tree: Any) -> Iterator[SyntaxNode]:
    """Each node of a syntax tree, parents first."""
    waiting = [tree]
    while waiting:
        if isinstance(part := waiting.pop(), dict):
            yield part
            waiting += reversed(part.values())
        elif isinstance(part, list):
            waiting += reversed(part)


def _column_names(nodes: list[SyntaxNode]) -> tuple[str, ...]:
    """The columns that the nodes name, in their order, without the variables of lambdas."""

    def named(among: Any) -> list[str]:
        return [node["column_names"][-1] for node in among if node.get("class") == "COLUMN_REF"]

    variables = {name for node in nodes if node.get("class") == "LAMBDA" for name in named(_walk(node["lhs"]))}
    return tuple(dict.fromkeys(name for name in named(nodes) if name not in variables))


def _source_of_variation(nodes: list[SyntaxNode]) -> str | None:
    """The first thing that would make the result differ between runs, such as `now` or `random`."""
    calls = [node["function_name"].lower() for node in nodes if "function_name" in node]
    found = [name for name in calls if CLOCK_FUNCTIONS.fullmatch(name) or name in _functions_of_kind("volatile")]
    found += [name for name in _column_names(nodes) if name.lower() in CLOCK_KEYWORDS]
    if found:
        return str(found[0])
    return "a sample" if any(node.get("sample") for node in nodes) else None


@cache
def _functions_of_kind(kind: str) -> frozenset[str]:
    """The names of DuckDB's functions that are "aggregate", or "volatile"."""
    query = "SELECT DISTINCT function_name FROM duckdb_functions() WHERE ? IN (function_type, lower(stability))"
    return frozenset(run(query, None, [kind])[0].to_pylist())


def replace_columns(text: str, replacements: Mapping[str, str]) -> str:
    """Replace some of an expression's columns with other expressions."""
    tree = _parse(f"SELECT {text}")
    for node in list(_walk(tree)):
        if node.get("class") == "COLUMN_REF" and (new := replacements.get(node["column_names"][-1])):
            _overwrite_node(node, _expression(new))
    return _to_sql(tree)


@lru_cache(maxsize=1024)
def with_decimal_division(text: str, *, strict: bool) -> str:
    """Rewrite an expression so that its quotients compare and round as decimal figures do.

    A division by zero gives NULL or, if `strict`, an error, which no CASE can take for a result.
    """
    tree = _parse(f"SELECT {text}")
    nodes = [node for node in _walk(tree) if "function_name" in node]
    inner = {id(operand) for node in nodes if node["function_name"] in ARITHMETIC for operand in _operands(node)}
    rounded = {id(operand) for node in nodes if node["function_name"] == "round" for operand in _operands(node)[:1]}
    for node in [node for node in nodes if id(node) not in inner and _divides(node)]:
        template = TO_12_DIGITS_FOR_ROUNDING if id(node) in rounded else TO_12_DIGITS
        wrapper = _expression(template.format(cast="CAST" if strict else "TRY_CAST"))
        _overwrite_node(next(part for part in _walk(wrapper) if part.get("class") == "COLUMN_REF"), dict(node))
        _overwrite_node(node, wrapper)
    return _to_sql(tree)


@lru_cache(maxsize=1024)
def neighbour_expressions(text: str, column: str) -> tuple[str, ...]:
    """For each `lag` or the like in an expression, return one that gives `column` of the row it reads."""
    found = []
    for node in _walk(_parse(f"SELECT {text}")):
        if node.get("class") == "WINDOW" and node["function_name"] in NEIGHBOURING:
            tree = _parse("SELECT 1")
            window = deepcopy(node)
            _overwrite_node(_operands(window)[0], _expression(column))
            tree["statements"][0]["node"]["select_list"] = [window]
            found.append(_to_sql(tree))
    return tuple(found)


def _divides(node: SyntaxNode) -> bool:
    """Whether an expression's value is a quotient, or arithmetic on one."""
    name = node.get("function_name")
    return name in DIVIDING or (name in ARITHMETIC and any(map(_divides, _operands(node))))


def _operands(node: SyntaxNode) -> list[SyntaxNode]:
    """A function's arguments. DuckDB 2 has them under another name than DuckDB 1, and each with its keyword."""
    return [argument["expression"] for argument in node.get("arguments", ())] or node.get("children", [])


def _expression(text: str) -> SyntaxNode:
    node: SyntaxNode = _parse(f"SELECT {text}")["statements"][0]["node"]["select_list"][0]
    return node


def _overwrite_node(node: SyntaxNode, other: SyntaxNode) -> None:
    node.clear()
    node.update(other)


def _to_sql(tree: SyntaxNode) -> str:
    return str(run("SELECT json_deserialize_sql(?::JSON)", None, [json.dumps(tree)])[0][0]).removeprefix("SELECT ")

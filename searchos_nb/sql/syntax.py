"""Checking and rewriting SQL through its syntax tree, as DuckDB's own parser gives it."""

import json
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cache, lru_cache
from typing import Any, NamedTuple

from searchos_nb.errors import BadInput
from searchos_nb.sql.client import run

MAX_LENGTH = 10_000  # characters
CLAUSES = ("where_clause", "group_expressions", "having", "qualify", "sample", "modifiers")
# DuckDB's catalogue gives these the same stability as `year` and `+`.
CLOCKS = re.compile(r"now|today|age|ago|transaction_timestamp|(get_)?current_\w+")
# These are called with no brackets, and so are parsed as columns.
CLOCK_KEYWORDS = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}

SyntaxNode = dict[str, Any]

ARITHMETIC = ("+", "-", "*", "/")
DIVIDING = ("/", "avg", "mean")
NEIGHBOURING = ("lag", "lead", "first_value", "last_value", "nth_value")

# A quotient is a double, in which 110 / 100 - 1 is above 0.1. Cut to 12 digits, it is not. An infinity fails the cast.
CUT = "{cast}(regexp_replace(printf('%.12g', x::DOUBLE), 'inf|nan', 'no number') AS DOUBLE)"
# A double holds 1.005 as 1.00499999..., which people and spreadsheets still round up.
CUT_FOR_ROUNDING = f"{CUT} * (1 + 1e-15)"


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
    return ParsedQuery(
        tables, None if reads_all else frozenset(map(str.lower, _columns(nodes))), counts, _varying(nodes)
    )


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
    if varying := _varying(nodes):
        raise BadInput(f"It must always give the same result, which {varying} does not. Write the value itself.")
    calls = (node["function_name"].lower() for node in nodes if node.get("class") == "FUNCTION")
    return ParsedExpression(_columns(nodes), not _functions("aggregate").isdisjoint(calls), "WINDOW" in classes)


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
    waiting = [tree]
    while waiting:
        if isinstance(part := waiting.pop(), dict):
            yield part
            waiting += reversed(part.values())
        elif isinstance(part, list):
            waiting += reversed(part)


def _columns(nodes: list[SyntaxNode]) -> tuple[str, ...]:
    def named(among: Any) -> list[str]:
        return [node["column_names"][-1] for node in among if node.get("class") == "COLUMN_REF"]

    variables = {name for node in nodes if node.get("class") == "LAMBDA" for name in named(_walk(node["lhs"]))}
    return tuple(dict.fromkeys(name for name in named(nodes) if name not in variables))


def _varying(nodes: list[SyntaxNode]) -> str | None:
    """The first thing that would make the result differ between runs, such as `now` or `random`."""
    calls = [node["function_name"].lower() for node in nodes if "function_name" in node]
    found = [name for name in calls if CLOCKS.fullmatch(name) or name in _functions("volatile")]
    found += [name for name in _columns(nodes) if name.lower() in CLOCK_KEYWORDS]
    if found:
        return str(found[0])
    return "a sample" if any(node.get("sample") for node in nodes) else None


@cache
def _functions(kind: str) -> frozenset[str]:
    query = "SELECT DISTINCT function_name FROM duckdb_functions() WHERE ? IN (function_type, lower(stability))"
    return frozenset(run(query, None, [kind])[0].to_pylist())


def replace_columns(text: str, replacements: Mapping[str, str]) -> str:
    """Replace some of an expression's columns with other expressions."""
    tree = _parse(f"SELECT {text}")
    for node in list(_walk(tree)):
        if node.get("class") == "COLUMN_REF" and (new := replacements.get(node["column_names"][-1])):
            _replace(node, _expression(new))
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
        template = CUT_FOR_ROUNDING if id(node) in rounded else CUT
        wrapper = _expression(template.format(cast="CAST" if strict else "TRY_CAST"))
        _replace(next(part for part in _walk(wrapper) if part.get("class") == "COLUMN_REF"), dict(node))
        _replace(node, wrapper)
    return _to_sql(tree)


@lru_cache(maxsize=1024)
def neighbour_expressions(text: str, column: str) -> tuple[str, ...]:
    """For each `lag` or the like in an expression, return one that gives `column` of the row it reads."""
    found = []
    for node in _walk(_parse(f"SELECT {text}")):
        if node.get("class") == "WINDOW" and node["function_name"] in NEIGHBOURING:
            tree, window = _parse("SELECT 1"), deepcopy(node)
            _replace(_operands(window)[0], _expression(column))
            tree["statements"][0]["node"]["select_list"] = [window]
            found.append(_to_sql(tree))
    return tuple(found)


def _divides(node: SyntaxNode) -> bool:
    name = node.get("function_name")
    return name in DIVIDING or (name in ARITHMETIC and any(map(_divides, _operands(node))))


def _operands(node: SyntaxNode) -> list[SyntaxNode]:
    """A function's arguments. DuckDB 2 has them under another name than DuckDB 1, and each with its keyword."""
    return [argument["expression"] for argument in node.get("arguments", ())] or node.get("children", [])


def _expression(text: str) -> SyntaxNode:
    node: SyntaxNode = _parse(f"SELECT {text}")["statements"][0]["node"]["select_list"][0]
    return node


def _replace(node: SyntaxNode, other: SyntaxNode) -> None:
    node.clear()
    node.update(other)


def _to_sql(tree: SyntaxNode) -> str:
    return str(run("SELECT json_deserialize_sql(?::JSON)", None, [json.dumps(tree)])[0][0]).removeprefix("SELECT ")

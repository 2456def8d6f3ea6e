"""Read-only SQL, run by DuckDB away from files, the network and this process."""

from searchos_nb.sql.client import QueryOverLimit, day_within, lacks_days, run, to_arrow
from searchos_nb.sql.syntax import (
    ParsedExpression,
    ParsedQuery,
    neighbour_expressions,
    parse_expression,
    parse_query,
    quoted,
    replace_columns,
    with_decimal_division,
)

__all__ = [
    "ParsedExpression",
    "ParsedQuery",
    "QueryOverLimit",
    "day_within",
    "lacks_days",
    "neighbour_expressions",
    "parse_expression",
    "parse_query",
    "quoted",
    "replace_columns",
    "run",
    "to_arrow",
    "with_decimal_division",
]

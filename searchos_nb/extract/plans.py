"""The plan that a request states outright, before any judge has read the question."""

from searchos_nb.state import Plan, Request, TableSpec
from searchos_nb.values import language_of

MAIN = "main"


def plain_plan(request: Request) -> Plan:
    columns = {column.name: column for column in request.columns}
    key = (request.key or tuple(columns)[:1]) + request.context
    return Plan(
        columns,
        (TableSpec(MAIN, tuple(columns), key),),
        context=request.context,
        rows_given=request.rows_given,
        language=language_of(request.question),
    )

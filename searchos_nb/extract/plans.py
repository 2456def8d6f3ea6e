"""The plan that a request states outright, before any judge has read the question."""

from searchos_nb.state import Plan, Request, TableSpec
from searchos_nb.values import Column, language_of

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


def survey_plan(request: Request) -> Plan:
    """An open question has no entities. Its table is the points that answer it."""
    columns = {"text": Column("text"), "facet": Column("facet"), "url": Column("url", "url")}
    return Plan(
        columns, (TableSpec(MAIN, tuple(columns), ("text",)),), "survey", language=language_of(request.question)
    )

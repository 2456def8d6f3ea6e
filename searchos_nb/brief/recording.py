"""Puts a survey into a session's table: each point is a row, with its sentence as the quote."""

import math
from collections.abc import Iterator, Sequence

from searchos_nb.brief.selection import Point
from searchos_nb.brief.survey import Survey, run_survey
from searchos_nb.engine.context import TaskContext
from searchos_nb.engine.pages import FetchedPage
from searchos_nb.engine.recorder import record_rows
from searchos_nb.errors import WebError
from searchos_nb.extract import Claim, ExtractedRow
from searchos_nb.web import Hit, Page

HITS_PER_PAGE = 10
GAP_NOTES = {"no evidence": "No evidence was found on", "could not look": "Could not look into"}
NOTHING_FOUND = (
    "The question was taken as an open one, and no sentence that answers it was found. For a table, end it with a "
    "list such as 'Columns: Lake, Area (km²)', or pass columns=[...]."
)


async def survey_rows(context: TaskContext) -> None:
    """Find the rows of a session whose question is an open one, by surveying it."""
    services, state = context.services, context.state
    queries = state.row_queries or state.plan.queries
    found = await run_survey(
        state.request.question, _TaskAccess(context), services.settings.brief, queries, services.web.named_urls
    )
    await record_survey(context, found)
    if not (context.state.coverage.rows or context.fault):
        services.note(NOTHING_FOUND, "unchecked")


async def record_survey(context: TaskContext, found: Survey) -> None:
    """Record each point as a row, and the disagreements and gaps as notes."""
    services = context.services
    goal = context.services.goal()
    for point in found.points:
        claims = {column: claim for column, claim in _claims(point).items() if column in goal.columns}
        await record_rows(context, goal, FetchedPage.of(point.page), [ExtractedRow(claims)], add_rows=True)
    for one, other, _ in found.disagreements:
        services.pages.keep(FetchedPage.of(one.page))
        services.pages.keep(FetchedPage.of(other.page))
    for note in _notes(found):
        services.note(note)


class _TaskAccess:
    """Web access through a session's task, so that its limits hold and its steps are logged."""

    def __init__(self, context: TaskContext) -> None:
        self._context = context

    async def search(self, query: str, limit: int) -> Sequence[Hit] | None:
        context = self._context
        hits: list[Hit] = []
        for page in range(1, math.ceil(limit / HITS_PER_PAGE) + 1):
            if context.searches >= context.settings.limits.searches:
                await context.record_fault(
                    WebError("The effort level allows no more searches. Raise effort= for more.")
                )
                return hits or None
            hits += await context.search(query, page)
            if len(hits) < page * HITS_PER_PAGE:
                break
        # Only a search that every engine answered with nothing is remembered as fruitless.
        return hits[:limit] if hits or context.state.memory.avoids("query", query) else None

    async def open(self, url: str) -> Page | None:
        if not (page := await self._context.open(url)):
            return None
        source = page.source
        return Page(source.url, page.body, source.content_type, source.fetched_at, source.via, page.document)


def _claims(point: Point) -> dict[str, Claim]:
    span = point.span
    sure = round(point.score, 2)
    how = "A sentence of a search service's snippet" if point.is_snippet else "A sentence of the page"
    return {
        "text": Claim(point.text, span, span, "verbatim", sure, point.section, how),
        "facet": Claim(point.facet, span, span, "inferred", sure, how="Judged by the sentence's wording"),
        "url": Claim(point.page.url, span, span, "converted", sure, how="The address of the quoted page"),
    }


def _notes(found: Survey) -> Iterator[str]:
    for one, other, _ in found.disagreements:
        yield f"Sources disagree: “{one.text}” ({one.page.url}) and “{other.text}” ({other.page.url})"
    for reason, words in GAP_NOTES.items():
        if facets := [gap.facet for gap in found.gaps if gap.reason == reason]:
            yield f"{words}: {', '.join(facets)}."
    if snippets := sum(point.is_snippet for point in found.points):
        yield f"{snippets} of the points come from search snippets, and were not checked against their pages."

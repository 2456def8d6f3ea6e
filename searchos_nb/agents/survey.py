"""The rows of an open question: the points of a brief, each anchored in its page."""

from collections.abc import Iterator, Sequence

from searchos_nb.agents.agent import Agent
from searchos_nb.agents.recorder import record
from searchos_nb.agents.run import Opened
from searchos_nb.brief import Point, Survey, conduct
from searchos_nb.errors import WebError
from searchos_nb.extract import Claim, Sighting
from searchos_nb.web import Hit, Page

A_PAGE_OF_HITS = 10
GAP_NOTES = {"no evidence": "No evidence was found on", "could not look": "Could not look into"}


async def survey(agent: Agent) -> None:
    run, state = agent.run, agent.run.state
    queries = state.row_queries or state.plan.queries
    found = await conduct(state.request.question, _Scout(agent), run.settings.brief, queries, run.web.seeds)
    await file_survey(agent, found)


async def file_survey(agent: Agent, found: Survey) -> None:
    """Each point becomes a row. Disagreements and gaps become notes."""
    run, goal = agent.run, agent.run.goal()
    for point in found.points:
        claims = {column: claim for column, claim in _claims(point).items() if column in goal.columns}
        await record(agent, goal, Opened.of(point.page), [Sighting(claims)], add_rows=True)
    for one, other, _ in found.disagreements:
        run.keep(Opened.of(one.page))
        run.keep(Opened.of(other.page))
    for note in _notes(found):
        run.note(note)


class _Scout:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    async def search(self, query: str, limit: int) -> Sequence[Hit] | None:
        agent, hits = self._agent, list[Hit]()
        for page in range(1, -(-limit // A_PAGE_OF_HITS) + 1):
            if agent.searches >= agent.run.settings.limits.searches:
                await agent.failed(WebError("The effort level allows no more searches. Raise effort= for more."))
                return hits or None
            hits += await agent.search(query, page)
            if len(hits) < page * A_PAGE_OF_HITS:
                break
        # Only a search that every engine answered with nothing is remembered as fruitless.
        return hits[:limit] if hits or agent.run.state.memory.avoids("query", query) else None

    async def open(self, url: str) -> Page | None:
        if not (page := await self._agent.open(url)):
            return None
        source = page.source
        return Page(source.url, page.body, source.content_type, source.fetched_at, source.via, page.document)


def _claims(point: Point) -> dict[str, Claim]:
    span, sure = point.span, round(point.score, 2)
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

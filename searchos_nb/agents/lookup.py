"""The cheap path to one row's cells: pages already stored, the link from its listing, then a search."""

from collections.abc import AsyncIterator

from searchos_nb.agents.agent import Agent
from searchos_nb.agents.reading import read_for_row
from searchos_nb.agents.run import Opened
from searchos_nb.extract import Goal, Subject
from searchos_nb.extract.names import aboutness, is_own, url_shape
from searchos_nb.state import Row
from searchos_nb.web import Hit

PAGES_A_SEARCH = 2


async def look_up(agent: Agent) -> str:
    run, (row_id,) = agent.run, agent.task.rows
    if not (row := agent.row(row_id)):
        return ""
    subject, read = run.subject(row, agent.wanted(row_id)), 0
    async for page in _pages(agent, row, subject):
        own = page.source.url == row.url or is_own(subject.name, page.document.title)
        gained = agent.gained
        run.keep(page)
        await read_for_row(agent, row_id, page, own)
        read += 1
        if own and agent.gained > gained:
            run.own_pages[url_shape(page.source.url)] += 1
        # With a model, search agents take what a row's own page leaves, many rows to a call.
        if not agent.wanted(row_id) or (run.models and own and agent.gained > gained):
            break
    reason = f"Not on the {read} page{'s' * (read != 1)} read." if read else "No page about it was found."
    agent.give_up(row_id, reason, final=run.models is None)
    return ""


async def _pages(agent: Agent, row: Row, subject: Subject) -> AsyncIterator[Opened]:
    run, coverage = agent.run, agent.run.state.coverage
    findings = [finding for column in row.cells for finding in coverage.evidence(row, column)]
    # After a rejection the search starts elsewhere, unless other cells still need the page.
    rejected = [
        {f.source for f in findings if f.column == c and coverage.status(f) == "rejected"} for c in subject.wanted
    ]
    seen = {coverage.sources[source].url for source in set.intersection(*rejected or [set()])}
    for source in reversed(dict.fromkeys(coverage.sources[f.source] for f in findings if f.version == row.version)):
        if source.url not in seen and run.web.permits(source.url):
            seen.add(source.url)
            agent.tried.append(source.url)
            yield await run.stored(source)
    async for url in _addresses(agent, row, subject):
        if url not in seen:
            seen.add(url)
            if page := await agent.open(url):
                yield page


async def _addresses(agent: Agent, row: Row, subject: Subject) -> AsyncIterator[str]:
    if row.url:
        yield row.url
    for query in _queries(agent.goal(), subject):
        hits = await agent.search(query)
        for hit in sorted(hits, key=lambda hit: -_promise(agent, subject, hit))[:PAGES_A_SEARCH]:
            yield hit.url
    for url in agent.run.web.seeds[:PAGES_A_SEARCH]:
        yield url


def _queries(goal: Goal, subject: Subject) -> list[str]:
    name = f"{subject.name} {subject.context}".strip()
    labels = " ".join(goal.plan.columns[column].name for column in subject.wanted)
    planned = goal.plan.row_query.replace("{row}", name) if goal.table is goal.plan.main else ""
    return list(dict.fromkeys([planned or name, f"{name} {labels}"]))


def _promise(agent: Agent, subject: Subject, hit: Hit) -> float:
    about = aboutness(subject.name, hit.title)
    return about and about + (url_shape(hit.url) in agent.run.own_pages)

"""The cheap path to one row's cells: pages already stored, the link from its listing, then a search."""

from collections.abc import AsyncIterator
from contextlib import nullcontext

from searchos_nb.agents.agent import Agent
from searchos_nb.agents.corrections import learn_from_corrections
from searchos_nb.agents.reading import harvest, read_by_recipes, read_for_row
from searchos_nb.agents.run import Opened
from searchos_nb.extract import Goal, Subject
from searchos_nb.extract.embedded import EmbeddedJudge
from searchos_nb.extract.names import aboutness, has_letters, in_context, is_own, topic_of, url_shape
from searchos_nb.state import Row, Source
from searchos_nb.values import terms
from searchos_nb.web import Hit

PAGES_A_SEARCH = 2
PAID_DETOURS = 2  # pages that are not the row's own, for a model to read


async def look_up(agent: Agent) -> str:
    """A first look. What it leaves goes to search agents, many rows to a call, or to `read_prose`."""
    run, (row_id,) = agent.run, agent.task.rows
    await learn_from_corrections(agent)
    if not (row := agent.row(row_id)):
        return ""
    read = 0
    doubted = _doubted(agent, row)
    async for page, own in _pages(agent, row, doubted):
        gained = agent.gained
        await _read(agent, row_id, page, own)
        read += 1
        if own and agent.gained > gained:
            run.own_pages[url_shape(page.source.url)] += 1
        enough = (own or read > PAID_DETOURS) if run.models else (own and agent.gained > gained)
        if own and any(row.cell(column).wants_second_opinion for column in agent.wanted(row_id)):
            enough = False  # the user has seen what this page says
        if enough or not agent.wanted(row_id):
            break
    for url in doubted if agent.wanted(row_id) else ():  # another label on such a page may be the right one
        page = await run.stored(doubted[url])
        await _read(agent, row_id, page, _is_own(agent, row, page))
        read += 1
    agent.give_up(row_id, _reason(read), final=False)
    return ""


async def _read(agent: Agent, row: int, page: Opened, own: bool) -> None:
    # A listing that one agent has just read serves those that wait here.
    async with nullcontext() if own or agent.run.models else agent.run.learning[page.source.url]:
        await read_for_row(agent, row, page, own)


async def read_prose(agent: Agent) -> str:
    """The embedded judge's second look, with its reader: at labels that it was unsure of, and at prose."""
    run, (row_id,) = agent.run, agent.task.rows
    assert isinstance(run.judge, EmbeddedJudge)
    if not (row := agent.row(row_id)):
        return ""
    read = 0
    async for page, own in _pages(agent, row, {}, widely=True):
        await read_by_recipes(agent, row_id, page, own)
        read += 1
        # A column that sibling pages give under a label is not guessed at on the one page that lacks it.
        wanted = tuple(c for c in agent.wanted(row_id) if not (own and _has_a_place(agent, row, page, c)))
        if wanted:
            await agent.step("read", page.source.url)
            goal = agent.goal()
            extract = await run.judge.read_closely(goal, run.subject(row, wanted), page.document, own)
            await harvest(agent, goal, page, extract, subject=row_id)
        if all(own and _has_a_place(agent, row, page, column) for column in agent.wanted(row_id)):
            break
    agent.give_up(row_id, _reason(read))
    return ""


def _has_a_place(agent: Agent, row: Row, page: Opened, column: str) -> bool:
    """Whether the row's page follows a template that has a label for this column, and so would give it if it could."""
    run = agent.run
    used = {cell.verdict.winner.source for cell in row.cells.values() if cell.verdict.winner}
    if row.cell(column).wants_second_opinion:
        return False
    return page.source.id in used and any(
        learned.recipe["host"] == page.source.host and column in learned.recipe["picks"]
        for name, learned in run.state.recipes.items()
        if page.source.host and len(run.fit[name, True]) > 1
    )


def _reason(read: int) -> str:
    return f"Not on the {read} page{'s' * (read != 1)} read." if read else "No page about it was found."


def _doubted(agent: Agent, row: Row) -> dict[str, Source]:
    """By address, the pages that gave a rejected value for each cell that is wanted. The search starts elsewhere."""
    run, coverage = agent.run, agent.run.state.coverage
    rejected = [
        {finding.source for finding in coverage.evidence(row, column) if coverage.status(finding) == "rejected"}
        for column in agent.wanted(row.id)
    ]
    sources = filter(None, map(coverage.current, sorted(set.intersection(*rejected or [set()]))))
    return {source.url: source for source in sources if run.web.permits(source.url)}


async def _pages(
    agent: Agent, row: Row, skipped: dict[str, Source], *, widely: bool = False
) -> AsyncIterator[tuple[Opened, bool]]:
    """Each page, and whether it is about this row alone."""
    run, coverage, seen = agent.run, agent.run.state.coverage, set(skipped)
    findings = (finding for column in row.cells for finding in coverage.evidence(row, column))
    stored = dict.fromkeys(coverage.current(f.source) for f in findings if f.version == row.version)
    for source in filter(None, reversed(stored)):
        if source.url not in seen and run.web.permits(source.url):
            seen.add(source.url)
            agent.tried.append(source.url)
            page = await run.stored(source)
            run.keep(page)
            yield page, _is_own(agent, row, page)
    async for url in _addresses(agent, row, widely):
        if url not in seen:
            seen.add(url)
            if opened := await agent.open(url):
                run.keep(opened)
                yield opened, _is_own(agent, row, opened)


def _is_own(agent: Agent, row: Row, page: Opened) -> bool:
    subject, document = agent.run.subject(row, ()), page.document
    topic, linked = topic_of(agent.goal()), page.source.url == row.url
    if is_own(subject.name, document.title, topic):
        return linked or in_context(subject.context, document)
    # A row's link may lead to its page under another title, or to a page that is another row's or several rows'.
    rows = agent.run.state.coverage.rows.values()
    return (
        linked
        and not any(is_own(other, document.title, topic) for other in subject.others)
        and not any(other.url == row.url and other.id != row.id for other in rows)
    )


async def _addresses(agent: Agent, row: Row, widely: bool) -> AsyncIterator[str]:
    if row.url:
        yield row.url
    goal, subject = agent.goal(), agent.run.subject(row, agent.wanted(row.id))
    if row.origin == "found" and not (agent.run.models or has_letters(subject.name)):
        return  # a year or a number means nothing away from its list, and only a model could tell what is meant
    for query in _queries(goal, subject, widely):
        hits = await agent.search(query)
        for hit in sorted(hits, key=lambda hit: -_promise(agent, goal, subject, hit))[:PAGES_A_SEARCH]:
            yield hit.url
    for url in agent.run.web.seeds[:PAGES_A_SEARCH]:
        yield url


def _queries(goal: Goal, subject: Subject, widely: bool) -> list[str]:
    """For the row's own page, for any page about it and, `widely`, for another list that has its columns."""
    name = f"{subject.name} {subject.context}".strip()
    planned = goal.plan.row_query.replace("{row}", name) if goal.table is goal.plan.main else ""
    labels = " ".join(goal.plan.columns[column].name for column in subject.wanted)
    lists = [f"{goal.plan.row_query.replace('{row}', '')} {labels}".strip()] * widely
    return list(dict.fromkeys([planned or name, f"{name} {labels}", *lists]))


def _promise(agent: Agent, goal: Goal, subject: Subject, hit: Hit) -> float:
    """Highest for the row's own page, on the question's topic, and of a kind that has served other rows.

    Lowest for another row's page that does not mention this one.
    """
    topic = topic_of(goal)
    if not (about := aboutness(subject.name, hit.title, topic)):
        mentioned = set(terms(subject.name)) <= set(terms(hit.snippet))
        return 0.01 * mentioned - 0.005 * any(hit.title.startswith(other) for other in subject.others)
    shared = set(terms(hit.title)) & set(terms(topic)) - set(terms(subject.name))
    context = set(terms(subject.context)) & set(terms(f"{hit.title} {hit.snippet}"))
    sibling = url_shape(hit.url) in agent.run.own_pages
    return about * (1 + len(shared) / 4 + len(context) + sibling / 2)

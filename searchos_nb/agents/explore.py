"""Find the rows: waves of parallel searches for pages that list them, until a list is whole or waves add little."""

import asyncio
from collections.abc import Sequence
from itertools import chain, zip_longest

from searchos_nb.agents.agent import Agent
from searchos_nb.agents.reading import harvest, recipes_for, sight
from searchos_nb.agents.recorder import record
from searchos_nb.agents.run import Opened
from searchos_nb.brief import follow_ups
from searchos_nb.extract import Goal, Listing, Recipe
from searchos_nb.extract.embedded import EmbeddedJudge
from searchos_nb.state import estimate_rows

WAVES = 3
PAGES_A_WAVE = 6
LINKS_A_WAVE = 60
FOLLOW_UPS = 2  # queries made from the pages read, where the judge proposes none
SATURATED = 0.05  # the share of new rows under which another wave is not worth it
LONGEST_LIST = 500  # pages


async def explore(agent: Agent, queries: Sequence[str]) -> Listing:
    """Gives the last judgement of how whole the list is."""
    run = agent.run
    links, seen, listing = list(run.web.seeds), set[str](), Listing()
    refusal: list[str] = []  # why a table that lists such rows could not be used
    for _ in range(WAVES if run.settings.explore else 1):
        before = len(run.state.coverage.shown())
        results = await asyncio.gather(*map(agent.search, queries))
        by_rank = (hit.url for hit in chain.from_iterable(zip_longest(*results)) if hit)
        found = [url for url in dict.fromkeys(by_rank) if url not in seen and url not in links][:PAGES_A_WAVE]
        urls = [url for url in dict.fromkeys(links) if url not in seen][:LINKS_A_WAVE] + found
        seen.update(urls)
        if not (pages := [page for page in await asyncio.gather(*map(agent.open, urls)) if page]):
            break
        listing = await read_listings(agent, pages, followed=links)
        listing.follow = [url for url in dict.fromkeys([*links, *listing.follow]) if url not in seen]
        refusal = refusal or listing.caveats
        if _enough(agent, listing, before):
            break
        texts = [passage.text for page in pages for passage in page.document.passages]
        subject = run.state.plan.scope or run.state.request.question
        new = listing.queries or await asyncio.to_thread(follow_ups, subject, texts, agent.tried, FOLLOW_UPS)
        links, queries = listing.follow, new or queries
    listing.follow = [url for url in listing.follow if url not in seen]
    listing.complete &= not listing.follow
    if refusal and not (run.models or run.state.coverage.rows):
        run.note(" ".join(refusal), serious=True)
    if listing.follow and not run.models and run.state.coverage.shown():  # no search agent will take them up
        run.note(f"{len(listing.follow):,} pages that may list more rows were not read.", serious=True)
    return listing


def _enough(agent: Agent, listing: Listing, before: int) -> bool:
    coverage = agent.run.state.coverage
    rows = len(coverage.shown())
    if not rows or listing.follow:
        return False
    estimate = estimate_rows(coverage)
    return listing.complete or estimate == rows or rows - before <= SATURATED * rows


async def read_listings(agent: Agent, pages: list[Opened], followed: Sequence[str] = (), hint: str = "") -> Listing:
    """Record the rows that these pages list. A recipe carries over to the `followed` pages, which a judge chose."""
    run, listing, follow = agent.run, Listing(complete=True), list[str]()
    while pages := [p for p in pages if not (p.source.url in followed and await _by_recipes(agent, p, followed))]:
        shown, pages, goal = pages[: 2 * PAGES_A_WAVE], pages[2 * PAGES_A_WAVE :], run.goal()
        await agent.step("read", ", ".join(page.source.title or page.source.url for page in shown))
        known = [run.state.coverage.name(row) for row in run.state.coverage.shown()]
        listing = await run.judge.list_rows(goal, [page.document for page in shown], known, hint)
        filed = await _file(agent, goal, listing, shown)
        if isinstance(run.judge, EmbeddedJudge):  # what was sure is on show by now, so the reader can be waited for
            listing = await run.judge.list_closely(goal, [page.document for page in shown], listing)
            filed += await _file(agent, goal, listing, shown)
        listing.complete &= filed > 0
        listing.follow = follow = [*follow, *listing.follow]
        for caveat in listing.caveats if filed else ():
            run.note(caveat, serious=True)
    return listing


async def _file(agent: Agent, goal: Goal, listing: Listing, pages: list[Opened]) -> int:
    filed = 0
    for extract in listing.extracts:
        page = next(page for page in pages if page.document is extract.page)
        filed += await harvest(agent, goal, page, extract, add_rows=True)
        for recipe in extract.recipes:
            await read_on(agent, goal, recipe, page)
            if recipe.checks and not agent.run.models:  # some come of a word in the question, and are not in the plan
                tests = " and ".join(map(str, recipe.checks))
                agent.run.note(f"Rows were taken from {page.source.url} where {tests}.")
    return filed


async def _by_recipes(agent: Agent, page: Opened, followed: Sequence[str]) -> bool:
    goal, fitted = agent.run.goal(), False
    for recipe in recipes_for(agent.run, goal, page.source.host):
        if recipe.lists(goal.key):
            filed = await record(agent, goal, page, await sight(recipe, page, goal), add_rows=True)
            if filed:
                await read_on(agent, goal, recipe, page, followed)
            fitted |= filed > 0
    return fitted


async def read_on(agent: Agent, goal: Goal, recipe: Recipe, page: Opened, elsewhere: Sequence[str] = ()) -> None:
    """Follow a paginated list to its end, or to a page that is read `elsewhere`."""
    run, seen = agent.run, {page.source.url, *elsewhere}
    while (url := page.document.next_url) and url not in seen and not (recipe.limit and not goal.plan.order):
        seen.add(url)
        if len(seen) > LONGEST_LIST or not (following := await agent.open(url)):
            run.note(f"The list goes on at {url}, which was not read, so rows may be missing.", serious=True)
            return
        page = following
        if not await sight(recipe.unfiltered(), page, goal):
            return
        await record(agent, goal, page, await sight(recipe, page, goal), add_rows=True)

"""Finding the rows: waves of pages are opened, until a table or a bulleted list on one of them surely gives them."""

from collections.abc import Sequence

from searchos_nb.engine import FetchedPage, TaskContext
from searchos_nb.engine.context import gather_or_cancel
from searchos_nb.engine.listing import ListReader, extract_rows, note_unread, note_untested, search_all
from searchos_nb.extract import ExtractedRow
from searchos_nb.extract.recipes import Recipe
from searchos_nb.extract.records import TEXT
from searchos_nb.keyless.listing import find_list
from searchos_nb.keyless.matching import LabelMatcher
from searchos_nb.keyless.models import Embedder, Reader

MAX_WAVES = 3
PAGES_PER_WAVE = 6  # of the search results
LINKS_PER_WAVE = 60  # of the addresses that the user named


async def explore(embedder: Embedder, reader: Reader, context: TaskContext, queries: Sequence[str]) -> bool:
    """Find the table's rows, and record them. Return whether a list was found and read whole.

    The addresses that the user named come first, and each wave takes the next few search results.
    """
    services = context.services
    matcher = LabelMatcher(embedder, reader)
    unread = list(dict.fromkeys(services.web.named_urls))
    hits = [hit.url for hit in await search_all(context, queries) if hit.url not in unread]
    recorded = 0
    refusal: list[str] = []  # why the first list that was found was not taken
    for _ in range(MAX_WAVES if context.settings.explore else 1):
        urls = unread[:LINKS_PER_WAVE] + hits[:PAGES_PER_WAVE]
        unread, hits = unread[LINKS_PER_WAVE:], hits[PAGES_PER_WAVE:]
        pages = {page.source.url: page for page in await gather_or_cancel(map(context.open, urls)) if page}
        while pages:
            recorded += await _take_by_known_recipes(context, pages)
            if not pages:
                break
            shown = [pages.pop(url) for url in list(pages)[: 2 * PAGES_PER_WAVE]]
            await context.step("read", ", ".join(page.source.title or page.source.url for page in shown))
            documents = [page.document for page in shown]
            found = await find_list(context.goal(), documents, matcher, set(context.settings.sources or ()))
            for document, recipe, rows in found.parts:
                recorded += await _record_list(context, shown[documents.index(document)], recipe, rows)
            for caveat in found.caveats if found.parts else ():
                services.note(caveat, "unchecked")
            refusal = refusal or found.caveats
        if recorded and not unread:
            break
    if matcher.fault and not recorded:
        await context.record_fault(matcher.fault)
    if refusal and not context.state.coverage.rows:
        services.note(" ".join(refusal), "unchecked")
    if unread and recorded:
        services.note(f"{len(unread):,} pages that may list more rows were not read.", "page_unread")
    return recorded > 0 and not unread


async def _take_by_known_recipes(context: TaskContext, pages: dict[str, FetchedPage]) -> int:
    """Record the rows of the pages that the user named and a known recipe reads, and take those out of `pages`."""
    recorded = 0
    for url in [url for url in pages if url in context.services.web.named_urls]:
        goal = context.goal()
        for recipe in context.services.sites.recipes(pages[url].source.host, goal):
            if recipe.lists_rows(goal.key) and (rows := await extract_rows(recipe, pages[url], goal)):
                recorded += await _record_list(context, pages.pop(url), recipe, rows)
                break
    return recorded


async def _record_list(context: TaskContext, page: FetchedPage, recipe: Recipe, rows: list[ExtractedRow]) -> int:
    """Record a list to its last page, and note what it leaves out. Return how many rows were on this page."""
    services = context.services
    reader = ListReader(context, context.goal())
    if rows:
        services.sites.learn(recipe)
    recorded = await reader.record_page(page, rows)
    await note_untested(context, recipe, page)
    if misfit := await reader.read_next_pages(recipe, page, elsewhere=services.web.named_urls):
        note_unread(context, misfit)
    # Some of the checks come of a word in the question or of a total on the page, and are not in the plan.
    left_out = [check for check in recipe.checks if check.condition.op == "!=" and check.column.type == "text"]
    if tests := [str(check) for check in recipe.checks if check not in left_out and check.pick.slot != TEXT]:
        services.note(f"Rows were taken from {page.source.url} where {' and '.join(tests)}.")
    if lines := [f"'{check.condition.value}'" for check in left_out]:
        services.note(f"These were left out of {page.source.url} as totals, notes or exclusions: {', '.join(lines)}.")
    for shortfall in page.document.shortfalls:
        services.note(f"{page.source.url}: {shortfall}", "page_unread")
    return recorded

"""Choosing the table that lists the rows, and writing its recipe."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import replace
from urllib.parse import unquote

from msgspec import structs

from searchos_nb.extract.embedded import filters
from searchos_nb.extract.embedded.bullets import list_items
from searchos_nb.extract.embedded.candidates import Candidate, candidates_on, parts
from searchos_nb.extract.embedded.matching import SURE, Match, Matcher, assign, sense
from searchos_nb.extract.embedded.offers import LOOKED_AT, surroundings, table_offers, table_recipe
from searchos_nb.extract.embedded.wording import PLAIN, stems
from searchos_nb.extract.judge import Extract, Goal, Listing
from searchos_nb.extract.recipes import apply, tables_like
from searchos_nb.pages import Document
from searchos_nb.web import host_of

LIKELY = 0.4  # the least score of a column: even odds, once the table is believed to be the right one
FAINT = 0.1  # the same, for a key that is the table's only date or that plainly names its rows
ENOUGH = 1.2  # the least merit of a table
CLEAR = 0.25  # the lead that a table needs to be taken without the reader
MOST_TABLES, FINALISTS, LINKS = 60, 4, 4
MANY_PARTS = 5  # pages that hold one list: with so many, a search will hardly have found them all


async def list_rows(goal: Goal, pages: Sequence[Document], matcher: Matcher, given: Collection[str]) -> Listing:
    """With no reader in the `matcher`, only what is sure. `given` are the sources that the user named."""

    def gather() -> list[Candidate]:
        found = (candidates_on(goal, page, chosen=page.url in given or not host_of(page.url)) for page in pages)
        return sorted((candidate for on_page in found for candidate in on_page), key=lambda c: -c.merit)[:MOST_TABLES]

    candidates = await asyncio.to_thread(gather)
    candidates = [c for c in candidates if not any(c.is_extract_of(other) for other in candidates)]
    ranked = await _ranked(goal, candidates, matcher)
    for best in (c for c in ranked if c.merit >= max(ENOUGH, ranked[0].merit - 0.1)):
        further = list({c.page.url: c for c in candidates if c.continues(best)}.values())
        rivals = (c.merit for c in ranked if c.table.headers != best.table.headers or c.topic != best.topic)
        clear = best.merit - max(rivals, default=0) >= CLEAR
        if (clear or matcher.reader) and (found := await asyncio.to_thread(_listing, goal, best, further, matcher)):
            found.caveats += _passed_over(goal, [best, *further], candidates) if found.extracts else []
            return found
    if not matcher.reader:
        return Listing()
    if items := await asyncio.to_thread(list_items, goal, pages):
        return items
    faults = [Extract(pages[0], fault=matcher.fault)] if matcher.fault and ranked else []
    return Listing(faults, follow=await asyncio.to_thread(_links, goal, pages))


def _passed_over(goal: Goal, used: list[Candidate], candidates: list[Candidate]) -> list[str]:
    """The user's other files that fit the question as well, and have rows that those in use lack."""
    names, pages = {name for candidate in used for name in candidate.names}, {c.page.url for c in used}
    files = set()
    for other in (c for c in candidates if not host_of(c.page.url) and c.page.url not in pages):
        sure = assign(other.scores, SURE).keys()
        fits = sure >= set(goal.key) and (sure > set(goal.key) or assign(other.measures, SURE))
        if fits and other.topic >= used[0].topic - 0.1 and not other.names <= names:
            files.add(unquote(other.page.url.rpartition("/")[2]))
    listed = ", ".join(sorted(files))
    return [f"Other rows stand under other headers in {listed}, and were not added. Give them in rows=."] * bool(files)


async def _ranked(goal: Goal, candidates: list[Candidate], matcher: Matcher) -> list[Candidate]:
    plan, measures = goal.plan, filters.measures(goal.plan)
    # An item's column holds the answer, and does not name rows. Each part of a composite key may repeat.
    naming = goal.key if len(goal.key) == 1 and (plan.kind != "item" or plan.limit) else ()
    places = [surroundings(candidate.page, candidate.table) for candidate in candidates]
    vectors = await matcher.vectors([plan.scope, *places], by_word=False) if len(candidates) > 1 else {}
    for candidate, place in zip(candidates, places, strict=True):
        candidate.sense = sense(plan.scope, place, vectors) if vectors else candidate.sense
        candidate.scores = await matcher.scores(goal.columns, candidate.offers, naming)
        scores = await matcher.scores(measures, candidate.offers)
        candidate.measures = {p: [m for m in ms if not _hidden_rank(candidate, m)] for p, ms in scores.items()}
    ranked = sorted((c for c in candidates if all(c.scores[name] for name in goal.key)), key=lambda c: -c.merit)
    if matcher.reader:
        ranked = [c for c in ranked[:FINALISTS] if c.merit > max(ENOUGH, ranked[0].merit) - CLEAR]
        for candidate in ranked:
            candidate.scores = await matcher.second_opinion(goal.columns, candidate.scores, candidate.offers)
            for phrase, matches in list(candidate.measures.items()):
                candidate.measures |= await matcher.second_opinion(measures, {phrase: matches}, candidate.offers)
    return sorted(ranked, key=lambda candidate: -candidate.merit)


def _hidden_rank(candidate: Candidate, match: Match) -> bool:
    """A column of places from 1 to N is no measure: sorted as one, it would put the last first."""
    texts = {row.cells[int(match.offer.slot)].text for row in candidate.table.rows[:LOOKED_AT]}
    places = len(texts) > 5 and texts == {str(place) for place in range(1, len(texts) + 1)}
    return places and match.score < SURE


def _listing(goal: Goal, best: Candidate, further: list[Candidate], matcher: Matcher) -> Listing | None:
    least = LIKELY if matcher.reader else SURE
    picked = assign(best.scores, least)
    if goal.plan.kind == "item":
        picked = {name: _as_asked(goal, match, best.scores[name]) for name, match in picked.items()}
    for name in (name for name in goal.key if name not in picked and matcher.reader and best.scores[name]):
        first, *others = best.scores[name]
        if first.score >= FAINT and (not others or first.offer.naming > 0.8):
            picked = {other: match for other, match in picked.items() if match.offer != first.offer} | {name: first}
    if not picked.keys() >= set(goal.key):
        return None
    listing, rows = Listing(complete=True), 0
    for candidate in (best, *further):
        tests = filters.by_figures(goal.plan, best.measures, least)
        if tests.unapplied and not matcher.reader:
            return None
        if tests.blind:
            return Listing(caveats=[f"No rows were taken from {best.page.url}.", *tests.caveats])
        extract = _extract(goal, candidate, picked, tests)
        rows += sum(len(apply(recipe, extract.page, goal.columns, goal.key)) for recipe in extract.recipes)
        listing.extracts.append(extract)
        listing.caveats = listing.caveats or tests.caveats
    if further and tests.order:
        listing.caveats.append(f"Each of the list's pages was ranked by itself. Make '{goal.plan.order}' a column.")
    if len(further) + 1 >= MANY_PARTS:
        listing.caveats.append(f"The list is spread over {len(further) + 1} pages or more. Name each in sources=.")
    ambiguous = goal.plan.kind == "item" and rows > 1 and not goal.plan.limit
    return listing if rows and not ambiguous else None


def _as_asked(goal: Goal, match: Match, matches: list[Match]) -> Match:
    """The question may narrow its one column: "How many foreign visitors…" is not asking for "Total visitors"."""
    said, asked = stems(match.offer.label) - PLAIN, stems(goal.plan.scope)
    narrower = [other for other in matches if said < stems(other.offer.label) - PLAIN <= asked]
    return narrower[0] if said and len(narrower) == 1 else match


def _extract(goal: Goal, candidate: Candidate, picked: dict[str, Match], tests: filters.Filters) -> Extract:
    page, chosen = candidate.page, parts(goal, candidate)
    whole = replace(candidate.table, rows=tuple(row for part in chosen.values() for t in part for row in t.rows))
    filters.by_words(goal, page, whole, [picked[name].offer.slot for name in goal.key], tests)
    recipe = table_recipe(goal, page, whole, picked)
    recipe = structs.replace(recipe, checks=tuple(tests.checks), order=tests.order, limit=tests.limit)
    return Extract(page, [structs.replace(recipe, nth=place) for place in chosen])


async def more_columns(goal: Goal, sure: Listing, matcher: Matcher) -> Listing:
    """The same rows, with the columns that were in doubt."""
    page, recipe = sure.extracts[0].page, sure.extracts[0].recipes[0]
    table = tables_like(page, recipe.headers, "")[recipe.nth or 0]
    columns = {name: column for name, column in goal.columns.items() if name not in recipe.picks}
    offers = await asyncio.to_thread(table_offers, page, table) if columns else []
    free = [offer for offer in offers if offer.slot not in {pick.slot for pick in recipe.picks.values()}]
    picked = assign(await matcher.second_opinion(columns, await matcher.scores(columns, free), offers), LIKELY)
    if not picked:
        return replace(sure, extracts=[])
    added = table_recipe(goal, page, table, picked)
    picks = {name: pick for name, pick in recipe.picks.items() if name in goal.table.key} | added.picks
    extracts = [
        Extract(extract.page, [structs.replace(r, picks=picks, confidence=added.confidence) for r in extract.recipes])
        for extract in sure.extracts
    ]
    return replace(sure, extracts=extracts)


def _links(goal: Goal, pages: Sequence[Document]) -> list[str]:
    """The links within a site whose words are most nearly the question's."""
    asked, fits = stems(goal.plan.scope), {}
    for link in (link for page in pages for link in page.links if host_of(link.url) == host_of(page.url)):
        said = stems(link.text) - PLAIN
        if len(said & asked) >= max(1, min(2, len(asked)), 0.6 * len(said)):
            fits[link.url.partition("#")[0]] = len(said & asked) - len(said - asked) / 2
    return sorted(fits.keys() - {page.url for page in pages}, key=lambda url: (-fits[url], url))[:LINKS]

"""The rounds: search, choose, fetch, weigh, and ask about what is missing."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Protocol

from searchos_nb.brief import planning
from searchos_nb.brief.reading import Reading
from searchos_nb.brief.snippets import excerpt
from searchos_nb.brief.survey import Gap, Search, Survey
from searchos_nb.brief.topic import Topic, Topics
from searchos_nb.brief.weighing import Weighed, weigh
from searchos_nb.settings import BriefDefaults
from searchos_nb.web import Hit, Page, authority, canonical


class Scout(Protocol):
    """The way to the web. It reports its own failures, and gives None for them."""

    async def search(self, query: str, limit: int) -> Sequence[Hit] | None: ...
    async def open(self, url: str) -> Page | None: ...


async def conduct(
    question: str, scout: Scout, depth: BriefDefaults, queries: Sequence[str] = (), seeds: Sequence[str] = ()
) -> Survey:
    """`queries` take the place of the facets. `seeds` are pages to read whatever the searches find."""
    seeds = [url for url in seeds if not url.startswith("file:")]  # files are searched
    # Off the loop, since the first Chinese text loads a dictionary.
    topics = await asyncio.to_thread(Topics, question, queries)
    shelf, facets = _Shelf(scout, topics.all), list(queries) or planning.facets_for(question)
    searches: list[Search] = []
    planned, weighed = planning.first_round(question, queries, depth.breadth), Weighed([], [], set(), [])
    for number in range(1, depth.rounds + 1):
        answers = await asyncio.gather(*(scout.search(query.text, depth.results) for query in planned))
        searches += [Search(number, *q, None if a is None else tuple(a)) for q, a in zip(planned, answers, strict=True)]
        hits = _promising(searches, topics.all)
        if depth.fetch:
            untried = [hit for hit in hits if canonical(hit.url) not in shelf.tried]
            await shelf.fetch([*(Hit(url) for url in seeds if number == 1), *untried[: depth.pages]])
        else:
            await shelf.skim(hits)
        weighed = await asyncio.to_thread(weigh, shelf.readings, topics)
        if number == depth.rounds or all(answer is None for answer in answers):
            break
        missing, asked = [facet for facet in facets if facet not in weighed.covered], [one.query for one in searches]
        planned = await asyncio.to_thread(
            planning.next_round, question, missing, weighed.passages, asked, depth.breadth
        )
        if not planned:
            break
    return Survey(
        question,
        planning.language_for(question),
        tuple(weighed.points),
        tuple(weighed.disagreements),
        tuple(_gaps([facet for facet in facets if facet not in weighed.covered], searches, shelf.unread)),
        tuple(searches),
        tuple(reading.page for reading in shelf.readings),
        tuple(shelf.unread),
        depth.fetch,
    )


class _Shelf:
    """What has been read, in the order in which it was chosen, so that ties do not depend on who answered first."""

    def __init__(self, scout: Scout, topics: Sequence[Topic]) -> None:
        self._scout, self._topics = scout, topics
        self._read: dict[str, Reading] = {}
        self.tried: set[str] = set()
        self.unread: list[str] = []

    @property
    def readings(self) -> list[Reading]:
        return list(self._read.values())

    async def fetch(self, hits: Sequence[Hit]) -> None:
        """A page that cannot be had is left with its snippet."""
        chosen = {canonical(hit.url): hit for hit in hits}
        self.tried.update(chosen)
        readings = await asyncio.gather(*(self._open(hit.url) for hit in chosen.values()))
        for reading in filter(None, readings):
            self._read.setdefault(canonical(reading.page.url), reading)
        failed = [hit for hit, reading in zip(chosen.values(), readings, strict=True) if not reading]
        self.unread += [hit.url for hit in failed]
        await self.skim(failed)

    async def skim(self, hits: Sequence[Hit]) -> None:
        pages = [page for hit in hits if canonical(hit.url) not in self._read and (page := excerpt(hit))]
        self._read |= await asyncio.to_thread(lambda: {canonical(p.url): Reading(p, self._topics) for p in pages})

    async def _open(self, url: str) -> Reading | None:
        page = await self._scout.open(url)
        return await asyncio.to_thread(Reading, page, self._topics) if page else None


def _promising(searches: Sequence[Search], topics: Sequence[Topic]) -> list[Hit]:
    """Each page once, by its ranks, its authority and how much of a topic it shows. A rank has the engines' votes."""
    votes: defaultdict[str, float] = defaultdict(float)
    found: dict[str, dict[str, Hit]] = {}
    for search in searches:
        for place, hit in enumerate(search.hits or ()):
            votes[canonical(hit.url)] += 1 / (2 + place)
            found.setdefault(canonical(hit.url), {}).setdefault(hit.snippet, hit)
    # Each query brings its own snippet of a page.
    hits = {url: _joined(list(versions.values())) for url, versions in found.items()}

    def promise(url: str) -> float:
        hit = hits[url]
        shown = max(
            (len(topic.found_in(hit.title)) + len(topic.found_in(f"{hit.title} {hit.snippet}")))
            / (len(topic.terms) or 1)
            for topic in topics
        )
        return float(votes[url] ** 0.5 * (0.5 + shown) * (1 + authority(hit.url)))

    return [hits[url] for url in sorted(hits, key=promise, reverse=True)]


def _joined(hits: Sequence[Hit]) -> Hit:
    first = hits[0]
    return Hit(first.url, first.title, "\n".join(hit.snippet for hit in hits), date=first.date, text=first.text)


def _gaps(missing: Sequence[str], searches: Sequence[Search], unread: Collection[str]) -> Iterator[Gap]:
    for facet in missing:
        own = [search for search in searches if search.facet == facet]
        if not own:
            yield Gap(facet, "not searched")
        elif any(search.hits is None or any(hit.url in unread for hit in search.hits) for search in own):
            yield Gap(facet, "could not look")
        else:
            yield Gap(facet, "no evidence")

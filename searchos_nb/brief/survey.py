"""Runs a survey in rounds: search, fetch the best pages, choose points, and search again for what is missing."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from searchos_nb.brief.question import Topic, Topics, facets_for, first_round, language_for, next_round
from searchos_nb.brief.selection import Disagreement, Point, Selection, select_points
from searchos_nb.brief.sentences import PageProse, snippet_page
from searchos_nb.errors import CouldNotLook, WebError
from searchos_nb.settings import BriefDefaults
from searchos_nb.web import Hit, Page, Web, canonical_url, site_authority

PAGE_TIMEOUT = 20.0  # seconds for one page, so that a slow site cannot hold up the whole brief


class Gap(NamedTuple):
    """A facet for which there is no evidence, and why."""

    facet: str
    reason: Literal["no evidence", "could not look", "not searched"]


class Search(NamedTuple):
    """One query that was sent, and what came back."""

    round: int
    query: str
    facet: str
    hits: tuple[Hit, ...] | None  # None if no engine answered


@dataclass(frozen=True)
class Survey:
    """The result of a survey, with all that was searched and read for it."""

    question: str
    language: str
    points: tuple[Point, ...]  # by facet, the best of each first
    disagreements: tuple[Disagreement, ...]
    gaps: tuple[Gap, ...]
    searches: tuple[Search, ...]
    pages: tuple[Page, ...]  # all that were read, cited or not
    unread: tuple[str, ...]  # pages that were chosen and could not be had
    fetched: bool  # False if only snippets were asked for

    @property
    def is_whole(self) -> bool:
        """Whether every search was answered and every chosen page was read."""
        return not self.unread and all(search.hits is not None for search in self.searches)


class WebAccess(Protocol):
    """How a survey reaches the web. Each method records its own failure, and then gives None."""

    async def search(self, query: str, limit: int) -> Sequence[Hit] | None: ...
    async def open(self, url: str) -> Page | None: ...


async def run_survey(
    question: str, access: WebAccess, depth: BriefDefaults, queries: Sequence[str] = (), seeds: Sequence[str] = ()
) -> Survey:
    """Survey a question to the given depth.

    `queries` take the place of the facets. `seeds` are pages to read whatever the searches find.
    """
    seeds = [url for url in seeds if not url.startswith("file:")]  # files are searched
    # Off the loop, since the first Chinese text loads a dictionary.
    topics = await asyncio.to_thread(Topics, question, queries)
    pages_read = _PagesRead(access, topics.all)
    facets = list(queries) or facets_for(question)
    searches: list[Search] = []
    planned = first_round(question, queries, depth.breadth)
    selection = Selection([], [], set(), [])
    for number in range(1, depth.rounds + 1):
        answers = await asyncio.gather(*(access.search(query.text, depth.results) for query in planned))
        for query, answer in zip(planned, answers, strict=True):
            searches.append(Search(number, query.text, query.facet, None if answer is None else tuple(answer)))
        hits = _best_hits(searches, topics.all)
        if depth.fetch:
            untried = [hit for hit in hits if canonical_url(hit.url) not in pages_read.tried]
            await pages_read.fetch([*(Hit(url) for url in seeds if number == 1), *untried[: depth.pages]])
        else:
            await pages_read.skim(hits)
        selection = await asyncio.to_thread(select_points, pages_read.page_prose, topics)
        if number == depth.rounds or all(answer is None for answer in answers):
            break
        missing = [facet for facet in facets if facet not in selection.covered]
        asked = [search.query for search in searches]
        planned = await asyncio.to_thread(next_round, question, missing, selection.passages, asked, depth.breadth)
        if not planned:
            break
    return Survey(
        question,
        language_for(question),
        tuple(selection.points),
        tuple(selection.disagreements),
        tuple(_gaps([facet for facet in facets if facet not in selection.covered], searches, pages_read.unread)),
        tuple(searches),
        tuple(prose.page for prose in pages_read.page_prose),
        tuple(pages_read.unread),
        depth.fetch,
    )


class _PagesRead:
    """The pages read so far, in the order of their choosing, so that ties do not depend on who answered first."""

    def __init__(self, access: WebAccess, topics: Sequence[Topic]) -> None:
        self._access, self._topics = access, topics
        self._read: dict[str, PageProse] = {}
        self.tried: set[str] = set()
        self.unread: list[str] = []

    @property
    def page_prose(self) -> list[PageProse]:
        return list(self._read.values())

    async def fetch(self, hits: Sequence[Hit]) -> None:
        """Open the hits' pages. For one that cannot be had, its snippet is read instead."""
        chosen = {canonical_url(hit.url): hit for hit in hits}
        self.tried.update(chosen)
        page_prose = await asyncio.gather(*(self._open(hit.url) for hit in chosen.values()))
        for prose in filter(None, page_prose):
            self._read.setdefault(canonical_url(prose.page.url), prose)
        failed = [hit for hit, prose in zip(chosen.values(), page_prose, strict=True) if not prose]
        self.unread += [hit.url for hit in failed]
        await self.skim(failed)

    async def skim(self, hits: Sequence[Hit]) -> None:
        """Read the hits' snippets, and open nothing."""
        pages = [page for hit in hits if canonical_url(hit.url) not in self._read and (page := snippet_page(hit))]
        self._read |= await asyncio.to_thread(lambda: {canonical_url(p.url): PageProse(p, self._topics) for p in pages})

    async def _open(self, url: str) -> PageProse | None:
        page = await self._access.open(url)
        return await asyncio.to_thread(PageProse, page, self._topics) if page else None


def _best_hits(searches: Sequence[Search], topics: Sequence[Topic]) -> list[Hit]:
    """Each page that was found, once, ordered by its ranks, its authority and how much of a topic it shows."""
    votes: defaultdict[str, float] = defaultdict(float)
    found: dict[str, dict[str, Hit]] = {}
    for search in searches:
        for place, hit in enumerate(search.hits or ()):
            votes[canonical_url(hit.url)] += 1 / (2 + place)
            found.setdefault(canonical_url(hit.url), {}).setdefault(hit.snippet, hit)
    # Each query brings its own snippet of a page.
    hits = {url: _joined(list(versions.values())) for url, versions in found.items()}

    def promise(url: str) -> float:
        hit = hits[url]
        shown = max(
            (len(topic.found_in(hit.title)) + len(topic.found_in(f"{hit.title} {hit.snippet}")))
            / (len(topic.terms) or 1)
            for topic in topics
        )
        return float(votes[url] ** 0.5 * (0.5 + shown) * (1 + site_authority(hit.url)))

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


class DirectAccess:
    """Web access for a brief that runs by itself. It tells of each step, and keeps each failure as a warning."""

    def __init__(self, web: Web, tell: Callable[[str], None], fresh: bool) -> None:
        self._web, self._tell, self._fresh = web, tell, fresh
        self._failures: dict[str, str] = {}  # the first of each engine or page
        self.search_fault = ""

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys([*self._failures.values(), *self._web.warnings]))

    async def search(self, query: str, limit: int) -> Sequence[Hit] | None:
        self._tell(f"Searching for {query}")
        try:
            results = await self._web.search(query, limit=limit, fresh=self._fresh)
        except WebError as error:
            self._failures[query] = f"Could not search for “{query}”. {error}"
            self.search_fault = self.search_fault or str(error)
            return None
        for engine, failure in results.failures.items():
            self._failures.setdefault(engine, f"The engine {engine} failed. {failure}")
        # The engine that failed may be the one that knows.
        return None if results.failures and not results.hits else results.hits

    async def open(self, url: str) -> Page | None:
        try:
            async with asyncio.timeout(None if url.startswith("file:") else PAGE_TIMEOUT):
                page = await self._web.open(url, fresh=self._fresh)
        except TimeoutError:
            self._failures[url] = f"{url} took more than {PAGE_TIMEOUT:.0f} s, so it was not read."
        except CouldNotLook as error:
            self._failures[url] = str(error)
        else:
            self._tell(f"Reading {page.document.title or url}")
            return page
        return None

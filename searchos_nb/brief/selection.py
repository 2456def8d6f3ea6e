"""Chooses a brief's points from the ranked sentences, and finds the disagreements among them.

Copies are dropped, agreement between sites raises a score, and maximal marginal relevance (MMR) keeps the rest varied.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

from searchos_nb.brief.disagreements import DisagreementKind, disagreement_between
from searchos_nb.brief.facets import BY_NAME, OVERVIEW, facet_of
from searchos_nb.brief.question import Topics
from searchos_nb.brief.ranking import ScoredSentence, rank
from searchos_nb.brief.sentences import PageProse, QuotableSentence
from searchos_nb.pages import Span
from searchos_nb.web import SEARCH_TEXT, Page

MAX_POINTS = 12
MAX_PER_FACET = 6
MAX_IF_ASKED = 10
MAX_ASIDE = 3
MIN_SCORE = 0.65  # of the best score: a short brief is better than a padded one
LOW_MIN_SCORE, FEW = 0.5, 4  # for a facet that was asked for, and for the first few points
NOVELTY = 0.3  # MMR's weight on being unlike the points already taken
SAME_PAGE = 0.8
SAME_SENTENCE = 0.7
SAME_CLAIM = 0.45

_BROAD = ("definition", "mechanism", "methods")  # sentences answer these without showing it

MAX_CANDIDATES = 150  # sentences for each topic; they are compared in pairs
MAX_DISAGREEMENTS = 5


@dataclass(frozen=True, eq=False)
class Point:
    """A sentence chosen for the brief. It is held as a place in its page, so it cannot differ from the page's words."""

    page: Page
    span: Span
    facet: str
    section: str  # the heading that it stands under
    score: float  # from 0 to 1
    corroboration: int = 0  # other sites that say much the same

    @property
    def text(self) -> str:
        return self.page.document.text_at(self.span)

    @property
    def is_snippet(self) -> bool:
        """Whether the words are a search service's excerpt, which was not checked against the page."""
        return self.page.via == SEARCH_TEXT


class Disagreement(NamedTuple):
    """Two points from different pages that contradict each other."""

    one: Point
    other: Point
    kind: DisagreementKind


def without_mirrors(ranked: Sequence[ScoredSentence]) -> list[ScoredSentence]:
    """Drop the sentences of pages that are near copies of a page with a better sentence."""
    kept: dict[PageProse, set[str]] = {}
    for prose in dict.fromkeys(one.sentence.prose for one in ranked):
        said = {sentence.text for sentence in prose.sentences}
        # Two pages of one sentence each may well agree word for word.
        if len(said) < 3 or all(len(said & other) < SAME_PAGE * len(said) for other in kept.values()):
            kept[prose] = said
    return [one for one in ranked if one.sentence.prose in kept]


def without_repeats(candidates: Sequence[tuple[ScoredSentence, Point]]) -> dict[Point, QuotableSentence]:
    """Keep the best wording of each statement, with its score raised for each other site that makes it."""
    distinct: dict[Point, QuotableSentence] = {}
    for one, point in candidates:
        sentence = one.sentence
        if any(_repeats(sentence, other) for other in distinct.values()):
            continue
        alike = (other.sentence for other, _ in candidates if similarity(sentence, other.sentence) >= SAME_CLAIM)
        sites = {other.prose.origin for other in alike if not disagreement_between(sentence, other, one.topic)}
        others = len(sites - {sentence.prose.origin})
        score = point.score + (1 - point.score) * 0.1 * min(others, 3)
        distinct[replace(point, score=score, corroboration=others)] = sentence
    return distinct


def choose(candidates: dict[Point, QuotableSentence], wanted: Collection[str]) -> list[Point]:
    """Pick the points to show, one at a time, trading each one's score against its likeness to those taken."""
    best = max((point.score for point in candidates), default=0.0)
    # Scores for different sub-queries do not compare, so each of those is held to its own best.
    bests = dict.fromkeys([OVERVIEW, *BY_NAME], best)
    for point in sorted(candidates, key=lambda point: -point.score):
        bests.setdefault(point.facet, point.score)
    overlap = {point: 0.0 for point in candidates if point.score >= LOW_MIN_SCORE * bests[point.facet]}
    chosen: list[Point] = []
    facets: Counter[str] = Counter()
    pages: Counter[str] = Counter()

    def worth(point: Point) -> float:
        merit = point.score / bests[point.facet]
        if point.facet in wanted:
            merit += 0.08
            if not facets[point.facet]:  # each facet that was asked for gets a point before any gets a second
                merit += 1
        merit -= 0.01 * pages[point.page.url]
        turn = 0.06 * facets[point.facet] if len(wanted) > 1 else 0  # facets that were asked for share the room
        return (1 - NOVELTY) * (merit - turn) - NOVELTY * overlap[point]

    while overlap and len(chosen) < max(MAX_POINTS, 3 * len(wanted)):
        point = max(overlap, key=worth)
        del overlap[point]
        is_good = point.score >= MIN_SCORE * best or point.facet in wanted or len(chosen) < FEW
        if is_good and _has_room(point.facet, facets, wanted):
            chosen.append(point)
            facets[point.facet] += 1
            pages[point.page.url] += 1
            for other in overlap:
                overlap[other] = max(overlap[other], similarity(candidates[point], candidates[other]))
    return chosen


def _has_room(facet: str, taken: Counter[str], wanted: Collection[str]) -> bool:
    """Whether one more point on this facet may be taken."""
    if facet in wanted:
        return taken[facet] < MAX_IF_ASKED
    # Someone who asks for the risks wants little else.
    narrow = [name for name in wanted if name not in _BROAD]
    aside = sum(count for name, count in taken.items() if name not in wanted)
    if narrow and aside >= (1 if any(taken[name] for name in narrow) else MAX_ASIDE):
        return False
    return taken[facet] < MAX_PER_FACET


def similarity(a: QuotableSentence, b: QuotableSentence) -> float:
    """The share of their terms that two sentences have in common."""
    return len(a.term_set & b.term_set) / max(1, len(a.term_set | b.term_set))


def _repeats(a: QuotableSentence, b: QuotableSentence) -> bool:
    """Whether two sentences say nearly the same.

    Those that differ only in a figure or a "not" count too: they are reported as a disagreement, which quotes both.
    """
    return similarity(a, b) >= SAME_SENTENCE or len(a.term_set & b.term_set) >= 0.9 * min(
        len(a.term_set), len(b.term_set)
    )


class Selection(NamedTuple):
    """What the pages read so far give."""

    points: list[Point]
    disagreements: list[Disagreement]
    covered: set[str]  # the facets that have evidence, whether or not there was room for it
    passages: list[str]  # those that bear on the question


def select_points(page_prose: Sequence[PageProse], topics: Topics) -> Selection:
    """Rank all that was read, and choose the points. Each sub-query, or side of a comparison, is a facet."""
    parts = topics.own or topics.sides
    wanted = [*(() if topics.own else topics.whole.wanted), *(part.question for part in parts)]
    of_parts = sorted(
        (one for part in parts for one in rank(page_prose, part)[:MAX_CANDIDATES]), key=lambda one: -one.score
    )
    of_whole = rank(page_prose, topics.whole)[:MAX_CANDIDATES]
    claims: list[tuple[ScoredSentence, str | None]]
    if topics.own:
        claims = [*((one, one.topic.question) for one in of_parts), *((one, None) for one in of_whole)]
    elif topics.sides:
        claims = [(one, "comparison") for one in of_whole if topics.names_both_sides(one.sentence.text)]
        claims += [(one, one.topic.question) for one in of_parts]
    else:
        claims = [(one, None) for one in of_whole]
    first_claims = {one.sentence: (one, facet) for one, facet in reversed(claims)}.values()
    points = {one: _point(one, facet, wanted) for one, facet in sorted(first_claims, key=_best_first)}
    ranked = list(points)

    candidates = without_repeats([(one, points[one]) for one in without_mirrors(ranked)])
    order = list(dict.fromkeys([*wanted, "definition", OVERVIEW, *BY_NAME]))
    return Selection(
        sorted(choose(candidates, wanted), key=lambda point: (order.index(point.facet), -point.score)),
        _disagreements(points),  # mirrors count here: two editions of a page may differ in one figure
        {point.facet for point in candidates},
        [one.sentence.passage.text for one in ranked],
    )


def _best_first(claim: tuple[ScoredSentence, str | None]) -> tuple[float, str, int]:
    sentence = claim[0].sentence
    return -claim[0].score, sentence.prose.page.url, sentence.span.start


def _point(one: ScoredSentence, facet: str | None, wanted: Sequence[str]) -> Point:
    sentence = one.sentence
    facet = facet or facet_of(sentence.text, sentence.passage.headings, wanted, one.topic.is_named_by)
    return Point(sentence.prose.page, sentence.span, facet, sentence.section, one.score)


def _disagreements(points: dict[ScoredSentence, Point]) -> list[Disagreement]:
    found: list[Disagreement] = []
    quoted: set[str] = set()
    for a, b in combinations(list(points)[: 2 * MAX_CANDIDATES], 2):
        if a.sentence.prose is b.sentence.prose or not quoted.isdisjoint((a.sentence.text, b.sentence.text)):
            continue
        if kind := disagreement_between(a.sentence, b.sentence, a.topic):
            found.append(Disagreement(points[a], points[b], kind))
            quoted |= {a.sentence.text, b.sentence.text}
    return found[:MAX_DISAGREEMENTS]

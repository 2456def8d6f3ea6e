"""From ranked sentences to points: copies go outright, agreement counts, and MMR keeps the rest varied."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from searchos_nb.brief.disagreements import clash
from searchos_nb.brief.facets import BY_NAME, OVERVIEW
from searchos_nb.brief.ranking import Scored
from searchos_nb.brief.reading import Reading, Sentence
from searchos_nb.brief.survey import Point

MOST_POINTS = 12
MOST_A_FACET, MOST_IF_ASKED, MOST_ASIDE = 6, 10, 3
FLOOR = 0.65  # of the best score: a short brief is better than a padded one
LOW_FLOOR, FEW = 0.5, 4  # for a facet that was asked for, and for the first few points
NOVELTY = 0.3  # MMR's weight on being unlike the points already taken
SAME_PAGE, SAME_SENTENCE, SAME_CLAIM = 0.8, 0.7, 0.45

_BROAD = ("definition", "mechanism", "methods")  # sentences answer these without showing it


def without_mirrors(ranked: Sequence[Scored]) -> list[Scored]:
    """Of pages that are nearly the same, only the one with the best sentence is left."""
    kept: dict[Reading, set[str]] = {}
    for reading in dict.fromkeys(one.sentence.reading for one in ranked):
        said = {sentence.text for sentence in reading.sentences}
        # Two pages of one sentence each may well agree word for word.
        if len(said) < 3 or all(len(said & other) < SAME_PAGE * len(said) for other in kept.values()):
            kept[reading] = said
    return [one for one in ranked if one.sentence.reading in kept]


def without_repeats(candidates: Sequence[tuple[Scored, Point]]) -> dict[Point, Sentence]:
    """The best wording of each statement, raised by the other sites that make it."""
    distinct: dict[Point, Sentence] = {}
    for one, point in candidates:
        sentence = one.sentence
        if any(_repeats(sentence, other) for other in distinct.values()):
            continue
        alike = (other.sentence for other, _ in candidates if likeness(sentence, other.sentence) >= SAME_CLAIM)
        sites = {other.reading.origin for other in alike if not clash(sentence, other, one.topic)}
        others = len(sites - {sentence.reading.origin})
        score = point.score + (1 - point.score) * 0.1 * min(others, 3)
        distinct[replace(point, score=score, corroboration=others)] = sentence
    return distinct


def choose(candidates: dict[Point, Sentence], wanted: Collection[str]) -> list[Point]:
    best = max((point.score for point in candidates), default=0.0)
    # Scores for different sub-queries do not compare, so each of those is held to its own best.
    bests = dict.fromkeys([OVERVIEW, *BY_NAME], best)
    for point in sorted(candidates, key=lambda point: -point.score):
        bests.setdefault(point.facet, point.score)
    overlap = {point: 0.0 for point in candidates if point.score >= LOW_FLOOR * bests[point.facet]}
    chosen: list[Point] = []
    facets: Counter[str] = Counter()
    pages: Counter[str] = Counter()

    def worth(point: Point) -> float:
        first = point.facet in wanted and not facets[point.facet]
        merit = point.score / bests[point.facet] + 0.08 * (point.facet in wanted) + first - 0.01 * pages[point.page.url]
        turn = 0.06 * facets[point.facet] * (len(wanted) > 1)  # facets that were asked for share the room
        return (1 - NOVELTY) * (merit - turn) - NOVELTY * overlap[point]

    while overlap and len(chosen) < max(MOST_POINTS, 3 * len(wanted)):
        del overlap[point := max(overlap, key=worth)]
        is_good = point.score >= FLOOR * best or point.facet in wanted or len(chosen) < FEW
        if is_good and _has_room(point.facet, facets, wanted):
            chosen.append(point)
            facets[point.facet] += 1
            pages[point.page.url] += 1
            for other in overlap:
                overlap[other] = max(overlap[other], likeness(candidates[point], candidates[other]))
    return chosen


def _has_room(facet: str, taken: Counter[str], wanted: Collection[str]) -> bool:
    if facet in wanted:
        return taken[facet] < MOST_IF_ASKED
    # Someone who asks for the risks wants little else.
    narrow = [name for name in wanted if name not in _BROAD]
    aside = sum(count for name, count in taken.items() if name not in wanted)
    if narrow and aside >= (1 if any(taken[name] for name in narrow) else MOST_ASIDE):
        return False
    return taken[facet] < MOST_A_FACET


def likeness(a: Sentence, b: Sentence) -> float:
    return len(a.bag & b.bag) / max(1, len(a.bag | b.bag))


def _repeats(a: Sentence, b: Sentence) -> bool:
    """Sentences that differ in a figure or a "not" are reported as a disagreement, which quotes both."""
    return likeness(a, b) >= SAME_SENTENCE or len(a.bag & b.bag) >= 0.9 * min(len(a.bag), len(b.bag))

"""From ranked sentences to points: copies go outright, agreement counts, and MMR keeps the rest varied."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from searchos_nb.brief.disagreements import clash
from searchos_nb.brief.ranking import Scored
from searchos_nb.brief.reading import Reading, Sentence
from searchos_nb.brief.survey import Point

MOST_POINTS = 20
MOST_A_FACET = 4  # twice that for one that was asked for
FLOOR = 0.6  # of the best score: a short brief is better than a padded one
NOVELTY = 0.3  # MMR's weight on being unlike the points already taken
SAME_PAGE, SAME_SENTENCE, SAME_CLAIM = 0.8, 0.7, 0.45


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
    # A facet that was asked for is held to its own best, or a strong one would crowd it out.
    bests = {facet: max((p.score for p in candidates if p.facet == facet), default=0.0) for facet in wanted}
    overlap = {point: 0.0 for point in candidates if point.score >= FLOOR * bests.get(point.facet, best)}
    chosen: list[Point] = []
    facets: Counter[str] = Counter()
    pages: Counter[str] = Counter()

    def worth(point: Point) -> float:
        first = point.facet in wanted and not facets[point.facet]
        merit = point.score / best + 0.15 * (point.facet in wanted) + first - 0.02 * pages[point.page.url]
        return (1 - NOVELTY) * merit - NOVELTY * overlap[point]

    while overlap and len(chosen) < max(MOST_POINTS, len(wanted)):
        del overlap[point := max(overlap, key=worth)]
        if facets[point.facet] < MOST_A_FACET * (1 + (point.facet in wanted)):
            chosen.append(point)
            facets[point.facet] += 1
            pages[point.page.url] += 1
            for other in overlap:
                overlap[other] = max(overlap[other], likeness(candidates[point], candidates[other]))
    return chosen


def likeness(a: Sentence, b: Sentence) -> float:
    return len(a.bag & b.bag) / max(1, len(a.bag | b.bag))


def _repeats(a: Sentence, b: Sentence) -> bool:
    """Sentences that differ in a figure or a "not" are reported as a disagreement, which quotes both."""
    return likeness(a, b) >= SAME_SENTENCE or len(a.bag & b.bag) >= 0.9 * min(len(a.bag), len(b.bag))

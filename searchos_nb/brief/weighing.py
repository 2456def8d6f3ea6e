"""From all that was read to the points and the disagreements."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from searchos_nb.brief.disagreements import clash
from searchos_nb.brief.facets import BY_NAME, OVERVIEW, shown_by
from searchos_nb.brief.ranking import Scored, rank
from searchos_nb.brief.reading import Reading
from searchos_nb.brief.selection import choose, without_mirrors, without_repeats
from searchos_nb.brief.survey import Disagreement, Point
from searchos_nb.brief.topic import Topics

POOL = 150  # sentences for each topic; they are compared in pairs
MOST_DISAGREEMENTS = 5


class Weighed(NamedTuple):
    points: list[Point]
    disagreements: list[Disagreement]
    covered: set[str]  # the facets that have evidence, whether or not there was room for it
    passages: list[str]  # those that bear on the question


def weigh(readings: Sequence[Reading], topics: Topics) -> Weighed:
    """Each sub-query, or each side of a comparison, is a facet."""
    parts = topics.own or topics.sides
    wanted = [*(() if topics.own else topics.whole.wanted), *(part.question for part in parts)]
    of_parts = sorted((one for part in parts for one in rank(readings, part)[:POOL]), key=lambda one: -one.score)
    of_whole = rank(readings, topics.whole)[:POOL]
    claims: list[tuple[Scored, str | None]]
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
    return Weighed(
        sorted(choose(candidates, wanted), key=lambda point: (order.index(point.facet), -point.score)),
        _disagreements(points),  # mirrors count here: two editions of a page may differ in one figure
        {point.facet for point in candidates},
        [one.sentence.passage.text for one in ranked],
    )


def _best_first(claim: tuple[Scored, str | None]) -> tuple[float, str, int]:
    sentence = claim[0].sentence
    return -claim[0].score, sentence.reading.page.url, sentence.span.start


def _point(one: Scored, facet: str | None, wanted: Sequence[str]) -> Point:
    sentence = one.sentence
    facet = facet or shown_by(sentence.text, sentence.passage.headings, wanted, one.topic.is_named_by)
    return Point(sentence.reading.page, sentence.span, facet, sentence.section, one.score)


def _disagreements(points: dict[Scored, Point]) -> list[Disagreement]:
    found: list[Disagreement] = []
    quoted: set[str] = set()
    for a, b in combinations(list(points)[: 2 * POOL], 2):
        if a.sentence.reading is b.sentence.reading or not quoted.isdisjoint((a.sentence.text, b.sentence.text)):
            continue
        if kind := clash(a.sentence, b.sentence, a.topic):
            found.append(Disagreement(points[a], points[b], kind))
            quoted |= {a.sentence.text, b.sentence.text}
    return found[:MOST_DISAGREEMENTS]

"""Chooses a brief's points from the ranked sentences, and finds those that disagree in a figure or its direction.

Any two sentences of a brief share the topic's words, so those never show that they are about one thing.

Copies are dropped, agreement between sites raises a score, and maximal marginal relevance (MMR) keeps the rest varied.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from itertools import combinations
from typing import Literal, NamedTuple

from searchos_nb.brief.facets import BY_NAME, OVERVIEW, facet_of
from searchos_nb.brief.question import Terms, Topic, Topics
from searchos_nb.brief.ranking import ScoredSentence, rank
from searchos_nb.brief.sentences import PageProse, QuotableSentence
from searchos_nb.pages import Span
from searchos_nb.text import terms
from searchos_nb.text.patterns import YEAR
from searchos_nb.values.figures import find_figures
from searchos_nb.web import SEARCH_TEXT, Page

DisagreementKind = Literal["figures", "negation", "opposites"]

_YEAR_KIND = "year"

_NOT = re.compile(
    r"\b(?:not(?! only| just)|no|never|cannot|neither)\b|n['’]t\b|并非|没有|无法|未能|尚未|不(?![同仅但过断少错])", re.I
)
_CLAUSE_END = re.compile(r"[,;:，；：]|\b(?:but|and|because|which)\b")
_CONDITION = re.compile(r"\b(?:if|when|unless|until|except|before|after|without|prior to)\b|如果|除非|若|当.*时", re.I)
_BOUND = re.compile(
    r"(?:than|over|under|least|most|up to|between|from|above|below|超过|至少|最多|不到|低于|高于)\W*$", re.I
)
_ROUGHLY = re.compile(r"\b(?:about|around|roughly|approximately|nearly|almost|some)\b|约|左右|近", re.I)
_NAME = re.compile(r"(?<!^)\b[A-Z]\w*|\b[A-Za-z]+[A-Z\d_]\w*|\b\w+(?:\.\w+){2,}|\w+\(\)", re.ASCII)
_FILLER_TEXT = """
about according actually all almost approximately around fact found however nearly only really report roughly say show
some study very yet not no never cannot t don doesn isn aren didn won
约 大约 左右 仅 只有 达到 达 已 已经 会 能 并 不 不会 不能 没有 无法 研究 表明 显示 发现
"""
_OPPOSITES_TEXT = """
increase raise rise rose grow grew higher more improve / decrease reduce lower fall fell shrink decline less worsen
faster / slower
safe secure harmless / unsafe insecure dangerous harmful
effective / ineffective
cheaper cheap / expensive costlier
enabled / disabled
possible / impossible
legal allowed permitted / illegal banned forbidden prohibited
better / worse
larger bigger / smaller
增加 提高 上升 增长 提升 高于 / 减少 降低 下降 低于
安全 无害 / 危险 有害
有效 / 无效
启用 开启 / 禁用 关闭
允许 / 禁止
"""
# Each of these makes a figure another one: a mean depth does not contradict a greatest depth.
_MEASURES = "average mean median minimum total annual daily monthly net gross 平均 最小 最低 总 每年 每天"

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


class _Quantity(NamedTuple):
    """A figure in a sentence, in a form that can be compared with another's."""

    kind: str  # a unit, or the thing counted
    value: Decimal
    slack: Decimal  # how far another figure may lie and still be this one, rounded


def disagreement_between(a: QuotableSentence, b: QuotableSentence, topic: Topic) -> DisagreementKind | None:
    """Say how two sentences contradict each other, or None if they do not."""
    if not _same_matter(a, b, topic):
        return None
    figures = list(_figures(a.text)), list(_figures(b.text))
    kinds = {one.kind for one in figures[0]} & {one.kind for one in figures[1]}
    differing = {kind for kind in kinds if not _any_agree(kind, *figures)}
    if _YEAR_KIND in differing and any(one.kind != _YEAR_KIND for side in figures for one in side):
        return None  # each is true of its own year
    opposed = _says_the_opposite(a, b) or _says_the_opposite(b, a)
    # Words need a closer match than figures: to lower the bills is not the opposite of raising the value.
    ours, theirs = _distinguishing(a, topic), _distinguishing(b, topic)
    is_alike = len(ours & theirs) >= 0.75 * min(len(ours), len(theirs))
    if bool(_NOT.search(a.text)) != bool(_NOT.search(b.text)):
        # "It is not safe" agrees with "it is unsafe", and "it is not 5 m" with "it is 7 m".
        is_denied = is_alike and not (opposed or differing) and (_denies(a, b) or _denies(b, a))
        return "negation" if is_denied else None
    if _NOT.search(a.text):
        return None
    if opposed:
        return "opposites" if is_alike and not _is_reversed(a, b) else None
    return "figures" if differing else None


def _says_the_opposite(a: QuotableSentence, b: QuotableSentence) -> bool:
    """Whether `a` uses only the first side of some pair of opposites, and `b` only the second."""
    return any(
        a.term_set & up and b.term_set & down and not (a.term_set & down or b.term_set & up)
        for up, down in _opposites()
    )


def _same_matter(a: QuotableSentence, b: QuotableSentence, topic: Topic) -> bool:
    """Whether two sentences make a statement about the same thing, under the same conditions."""
    rest = _distinguishing(a, topic), _distinguishing(b, topic)
    shared = len(rest[0] & rest[1])
    fewer, more = sorted(map(len, rest))
    # Where the question states the whole claim, nothing is left over to share.
    if not (
        shared >= max(1, 0.6 * fewer, 0.3 * more) or (more <= 2 and fewer <= 1 and len(a.term_set & b.term_set) > 1)
    ):
        return False
    named = topic.found_in(a.text), topic.found_in(b.text)
    if (named[0] - named[1] and named[1] - named[0]) or 2 * len(named[0] & named[1]) < len(topic.terms):
        return False
    if (a.term_set ^ b.term_set) & _terms(_MEASURES) or (_names(a) - b.term_set and _names(b) - a.term_set):
        return False
    return rest[0] == rest[1] or not (_CONDITION.search(a.text) or _CONDITION.search(b.text))


def _distinguishing(sentence: QuotableSentence, topic: Topic) -> Terms:
    """A sentence's terms other than the topic's, fillers, opposites and figures."""
    left = sentence.term_set - topic.terms - _terms(_FILLER_TEXT) - _terms(_OPPOSITES_TEXT)
    return frozenset(term for term in left if not term[0].isdigit())


def _names(sentence: QuotableSentence) -> Terms:
    return frozenset(terms(" ".join(_NAME.findall(sentence.text))))


def _denies(a: QuotableSentence, b: QuotableSentence) -> bool:
    """Whether `b` asserts what follows the "not" of `a`, and of the same subject."""
    if not (match := _NOT.search(a.text)):
        return False
    subject = set(terms(a.text[: match.start()])) - _terms(_FILLER_TEXT)
    if 2 * len(subject & b.term_set) < max(1, len(subject)):
        return False
    denied = [term for term in terms(_CLAUSE_END.split(a.text[match.end() :])[0]) if term not in _terms(_FILLER_TEXT)]
    return bool(denied) and denied[0] in b.term_set and len(b.term_set.intersection(denied)) >= 0.7 * len(set(denied))


def _is_reversed(a: QuotableSentence, b: QuotableSentence) -> bool:
    """Whether the two change places around "than": A is faster than B, and B is slower than A."""
    ours, theirs = (re.split(r"\bthan\b|[比于]", one.text, maxsplit=1) for one in (a, b))
    if len(ours) < 2 or len(theirs) < 2:
        return False
    after = set(terms(ours[1]))
    return len(after.intersection(terms(theirs[0]))) > len(after.intersection(terms(theirs[1])))


def _figures(text: str) -> Iterator[_Quantity]:
    """The years and amounts that a text states. Bounds, as in "over 5", and numbers in names are left out."""
    for figure in find_figures(text):
        before = text[: figure.start]
        written = text[figure.start : figure.end]
        measure = figure.measure
        if figure.doubt or re.search(r"[A-Za-z_.-]$|第\s?$", before):
            continue
        if re.fullmatch(rf"{YEAR.pattern}\s?年?", written):
            yield _Quantity(_YEAR_KIND, figure.value, Decimal(0))
        elif not _BOUND.search(before):
            counted = next(iter(terms(text[figure.end : figure.end + 20])), "")
            scale = Decimal(10) ** measure.power
            digits = figure.value.normalize().as_tuple().exponent
            slack = min(Decimal(10) ** int(digits) / 2, abs(figure.value) / 20)
            slack = max(slack, abs(figure.value) / 10) if _ROUGHLY.search(text) else slack
            unit = measure.unit or " ".join(sorted(measure.currency or ()))
            if unit or not re.search(r"[A-Z]\w* $|version $", before):  # "Python 3" is a name
                yield _Quantity(unit or counted, figure.value * scale, slack * scale)


def _any_agree(kind: str, ours: list[_Quantity], theirs: list[_Quantity]) -> bool:
    pairs = ((a, b) for a in ours for b in theirs if a.kind == b.kind == kind)
    return any(abs(a.value - b.value) <= max(a.slack, b.slack) for a, b in pairs)


@cache
def _terms(text: str) -> Terms:
    # The Chinese words are parted already, and cutting them again would load the dictionary for an English brief.
    return frozenset(term for word in text.split() for term in (terms(word) if word.isascii() else [word]))


@cache
def _opposites() -> list[tuple[Terms, Terms]]:
    sides = (line.partition("/") for line in _OPPOSITES_TEXT.strip().splitlines())
    return [(_terms(up), _terms(down)) for up, _, down in sides]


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

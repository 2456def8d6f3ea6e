"""Whether two sentences say the same thing of the same subject, and differ in a figure or in its direction.

Any two sentences of a brief share the topic's words, so those never show that they are about one thing.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Literal, NamedTuple

from searchos_nb.brief.question import Terms, Topic
from searchos_nb.brief.sentences import QuotableSentence
from searchos_nb.text import terms, words
from searchos_nb.text.lexicon import (
    COUNTERPARTS,
    FILLER_WORDS,
    HEDGES,
    NEGATION,
    NEGATIONS,
    OPPOSITES,
    take_different_sides,
    terms_of,
)
from searchos_nb.text.patterns import YEAR
from searchos_nb.values.figures import find_figures

DisagreementKind = Literal["figures", "negation", "opposites"]

_YEAR_KIND = "year"

_CLAUSE_END = re.compile(r"[,;:，；：]|\b(?:but|and|because|which)\b")
_CONDITION = re.compile(r"\b(?:if|when|unless|until|except|before|after|without|prior to)\b|如果|除非|若|当.*时", re.I)
_BOUND = re.compile(
    r"(?:than|over|under|least|most|up to|between|from|above|below|超过|至少|最多|不到|低于|高于)\W*$", re.I
)
_NAME = re.compile(r"(?<!^)\b[A-Z]\w*|\b[A-Za-z]+[A-Z\d_]\w*|\b\w+(?:\.\w+){2,}|\w+\(\)", re.ASCII)
_FILLER = terms_of(FILLER_WORDS | NEGATIONS)
_OPPOSED = terms_of(OPPOSITES.split())
# Each of these makes a figure another one: a mean depth does not contradict a greatest depth.
_MEASURES_TEXT = "average mean median minimum total annual daily monthly net gross 平均 最小 最低 总 每年 每天"
_MEASURES = terms_of(_MEASURES_TEXT.split())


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
    opposed = take_different_sides(a.term_set, b.term_set, OPPOSITES)
    # Words need a closer match than figures: to lower the bills is not the opposite of raising the value.
    ours, theirs = _distinguishing(a, topic), _distinguishing(b, topic)
    is_alike = len(ours & theirs) >= 0.75 * min(len(ours), len(theirs))
    if bool(NEGATION.search(a.text)) != bool(NEGATION.search(b.text)):
        # "It is not safe" agrees with "it is unsafe", and "it is not 5 m" with "it is 7 m".
        is_denied = is_alike and not (opposed or differing) and (_denies(a, b) or _denies(b, a))
        return "negation" if is_denied else None
    if NEGATION.search(a.text):
        return None
    if opposed:
        return "opposites" if is_alike and not _is_reversed(a, b) else None
    return "figures" if differing else None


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
    if (a.term_set ^ b.term_set) & _MEASURES or (_names(a) - b.term_set and _names(b) - a.term_set):
        return False
    if take_different_sides(rest[0], rest[1], COUNTERPARTS):
        return False
    return rest[0] == rest[1] or not (_CONDITION.search(a.text) or _CONDITION.search(b.text))


def _distinguishing(sentence: QuotableSentence, topic: Topic) -> Terms:
    """A sentence's terms other than the topic's, fillers, opposites and figures."""
    left = sentence.term_set - topic.terms - _FILLER - _OPPOSED
    return frozenset(term for term in left if not term[0].isdigit())


def _names(sentence: QuotableSentence) -> Terms:
    return frozenset(terms(" ".join(_NAME.findall(sentence.text))))


def _denies(a: QuotableSentence, b: QuotableSentence) -> bool:
    """Whether `b` asserts what follows the "not" of `a`, and of the same subject."""
    if not (match := NEGATION.search(a.text)):
        return False
    subject = set(terms(a.text[: match.start()])) - _FILLER
    if 2 * len(subject & b.term_set) < max(1, len(subject)):
        return False
    denied = [term for term in terms(_CLAUSE_END.split(a.text[match.end() :])[0]) if term not in _FILLER]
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
    is_rough = not HEDGES.isdisjoint(words(text))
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
            slack = max(slack, abs(figure.value) / 10) if is_rough else slack
            unit = measure.unit or " ".join(sorted(measure.currency or ()))
            if unit or not re.search(r"[A-Z]\w* $|version $", before):  # "Python 3" is a name
                yield _Quantity(unit or counted, figure.value * scale, slack * scale)


def _any_agree(kind: str, ours: list[_Quantity], theirs: list[_Quantity]) -> bool:
    pairs = ((a, b) for a in ours for b in theirs if a.kind == b.kind == kind)
    return any(abs(a.value - b.value) <= max(a.slack, b.slack) for a, b in pairs)

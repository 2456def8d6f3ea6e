"""Which sentences bear on a topic, and how well: BM25 and context, then authority, recency and substance."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import pairwise
from statistics import fmean

from searchos_nb.brief.facets import heads
from searchos_nb.brief.planning import language_for
from searchos_nb.brief.reading import Reading, Sentence, length, opening
from searchos_nb.brief.topic import Terms, Topic
from searchos_nb.web import SEARCH_TEXT, authority

K1, B = 1.2, 0.5  # BM25
HALF_LIFE = 5  # years

# Quoted alone, these leave the reader asking what was meant.
_LEANS = re.compile(
    r"^(?:th(?:is|at|ese|ose|ey|eir|en|us|erefore)|its|it(?! is \w+ (?:to|that)\b)|he|she|such|here|so|but|and"
    r"|or|also|hence|instead|otherwise|furthermore|moreover|of course|finally"
    r"|however|similarly|likewise|for (?:example|instance)|in (?:this|that|these|other words|addition|particular)"
    r"|the (?:same|latter|former|other|second|third)|another|both)\b|\b(?:above|below|the following|as follows)\b"
    r"|\bthis (?:section|chapter|document|page|article|example|case|option|parameter|function|method)\b"
    r"|^(?:这|那|它|其|该|此|但|而|因此|所以|然后|另外|同样|例如|否则|不过|然而)|如下|以下|下面|上述|上面|本[节章文]|在这[些种]",
    re.I,
)
# A sentence full of these is a reference manual's small print.
_IDENTIFIER = re.compile(r"\w*_\w+|\w+\(\)|\w{2,}\.[a-z]\w+|(?<!\S)--?[a-z]\S*|(?<!\w)/\w[\w/]+", re.ASCII)


@dataclass(frozen=True, eq=False)
class Scored:
    sentence: Sentence
    topic: Topic
    score: float


def rank(readings: Sequence[Reading], topic: Topic) -> list[Scored]:
    """The sentences that bear on the topic, best first."""
    if not topic.terms:
        return []
    weights = _weights(readings, topic)
    scored = [one for reading in readings if reading.sentences for one in _Setting(reading, topic, weights).scored()]
    return sorted(scored, key=lambda one: -one.score)


def _weights(readings: Sequence[Reading], topic: Topic) -> dict[str, float]:
    """The pages were chosen for these terms, so rarity among them says less than usual."""
    mentions = [found for reading in readings for found in reading.mentions[topic]]
    spread = Counter(term for found in mentions for term in found)
    rarity = {term: math.sqrt(math.log(2 + len(mentions) / (spread[term] + 2))) for term in topic.terms}
    return {term: value / (2 if len(term) == 1 and not term.isascii() else 1) for term, value in rarity.items()}


class _Setting:
    """A page as the setting of its sentences: how far it is about the topic, and what goes without saying there."""

    def __init__(self, reading: Reading, topic: Topic, weights: Mapping[str, float]) -> None:
        self._reading, self._topic = reading, topic
        found_in = self._found_in = cache(topic.found_in)
        # A product's own site need not name it, and a sentence there is no better for doing so.
        self._implied = found_in(reading.site)
        self._titled = found_in(reading.title) | self._implied
        self._mentions = dict(zip((p.span for p in reading.passages), reading.mentions[topic], strict=True))
        self._anywhere = self._titled.union(*self._mentions.values(), *map(self._headed, reading.sentences))
        sought = topic.terms - self._implied or topic.terms
        # A term that the page lacks costs once, in `_reach`. All else is judged on the terms that it has.
        self._whole, self._here = _shares(weights, sought), _shares(weights, sought & self._anywhere)
        self._devotion = self._measure_devotion()

    def scored(self) -> Iterator[Scored]:
        reading, topic = self._reading, self._topic
        # Each term of a short question is needed. A long one has words that no page need repeat.
        needed = 0.99 if len(topic.terms) < 3 else max(0.6, 1.0 - 0.06 * len(topic.terms))
        so_far: Counter[tuple[str, ...]] = Counter()
        for sentence in reading.sentences:
            if (reach := self._reach(sentence)) < needed:
                continue
            if self._share(self._found_in(sentence.text)) < 0.4 and self._context(sentence) < 0.75:
                continue
            if sentence.passage.span not in reading.main and reading.is_main_sure:
                continue
            # A page, and each section of it, begins with what matters most.
            lead = (1 / (1 + so_far[sentence.passage.headings] / 3) + 1 / (1 + so_far.total() / 10)) / 2
            so_far[sentence.passage.headings] += 1
            relevance = self._relevance(sentence, lead) * reach**1.5
            yield Scored(sentence, topic, relevance * _standing(reading) * _substance(sentence, topic))

    def _relevance(self, sentence: Sentence, lead: float) -> float:
        own, context = self._found_in(sentence.text), self._context(sentence) ** 2
        pairs = {pair for pair in self._topic.pairs if self._implied.isdisjoint(pair)}
        in_order = len(pairs.intersection(pairwise(sentence.terms))) / len(pairs) if pairs else self._share(own)
        answers = any(heads(facet, heading) for facet in self._topic.wanted for heading in sentence.passage.headings)
        return (
            0.2 * _bm25(sentence, own, self._here)
            + 0.05 * in_order
            + 0.08 * self._share(self._found_in(opening(sentence.text)))
            + 0.1 * self._share(own | self._headed(sentence)) ** 2
            + 0.15 * context
            + 0.17 * self._devotion
            + 0.15 * lead * max(self._devotion, context)
            + 0.1 * answers
        )

    def _reach(self, sentence: Sentence) -> float:
        """How much of the topic stands in the sentence's paragraph or above it. The rest of the page counts less."""
        near = self._headed(sentence) | self._mentions[sentence.passage.span]
        return sum(share * (1 if t in near else (t in self._anywhere) / 3) for t, share in self._whole.items())

    def _context(self, sentence: Sentence) -> float:
        """A sentence need not repeat what its heading, or the start of its paragraph, has said."""
        return max(
            self._share(self._found_in(sentence.section) | self._titled),
            0.9 * self._share(self._headed(sentence)),
            0.8 * self._share(self._found_in(opening(sentence.passage.text)) | self._implied),
        )

    def _measure_devotion(self) -> float:
        """A page that is about the topic names it in its title, or again and again."""
        titled, mentions = self._titled, self._mentions.values()
        often = fmean(self._share(found | titled) ** 2 * bool(found - titled) for found in mentions)
        return max(self._share(titled) ** 2, min(1.0, 3 * often) if len(mentions) > 2 else 0.5)

    def _headed(self, sentence: Sentence) -> Terms:
        return self._titled | self._found_in(" ".join(sentence.passage.headings))

    def _share(self, found: Terms) -> float:
        return sum(self._here.get(term, 0.0) for term in found)


def _shares(weights: Mapping[str, float], among: Terms) -> dict[str, float]:
    total = sum(weights[term] for term in among)
    return {term: weights[term] / total for term in among}


def _bm25(sentence: Sentence, own: Terms, weights: Mapping[str, float]) -> float:
    """1 for a sentence of usual length that has each term once, and no more for saying them again."""
    counts, damping = Counter(sentence.terms), K1 * (1 - B + B * max(1.0, len(sentence.terms) / 16))
    times = {term: max(1, counts[term]) for term in own & weights.keys()}
    return min(1.0, sum(weights[term] * n * (K1 + 1) / (n + damping) for term, n in times.items()))


def _standing(reading: Reading) -> float:
    year = re.search(r"\b(?:19|20)\d\d\b", reading.published or "")
    recency = 0.5 ** (max(0, date.today().year - int(year[0])) / HALF_LIFE) if year else 0.5
    thickness = min(1.0, sum(len(passage.text) for passage in reading.passages) / 1500)
    checked = reading.page.via != SEARCH_TEXT
    return 0.55 + 0.2 * authority(reading.page.url) + 0.1 * recency + 0.05 * thickness + 0.1 * checked


def _substance(sentence: Sentence, topic: Topic) -> float:
    text, size = sentence.text, length(sentence.text)
    fullness = min(1.0, 0.75 + size / 50, 1.3 - size / 130)
    detail = sum(not topic.found_in(name) or "_" in name for name in _IDENTIFIER.findall(text))
    foreign = language_for(text) != topic.language
    # "This pump" on a page about pumps leaves no doubt.
    leans = bool(_LEANS.search(text)) and not (text.startswith("This ") and topic.found_in(opening(text)))
    aside = sentence.passage.span not in sentence.reading.main
    return fullness * 0.88 ** min(detail, 4) * 0.7**leans * 0.8**foreign * 0.92**aside

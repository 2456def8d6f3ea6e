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

from searchos_nb.brief.reading import Reading, Sentence, length
from searchos_nb.brief.topic import Terms, Topic
from searchos_nb.web import SEARCH_TEXT, authority

K1, B = 1.2, 0.5  # BM25
HALF_LIFE = 5  # years

# Quoted alone, these leave the reader asking what was meant.
_LEANS = re.compile(
    r"^(?:th(?:is|at|ese|ose|ey|eir|en|us|erefore)|its?|he|she|such|here|so|but|and|or|also|hence|instead|otherwise"
    r"|however|similarly|likewise|for (?:example|instance)|in (?:this|that|these|other words|addition|particular)"
    r"|the (?:same|latter|former|other|second|third)|another|both)\b|\b(?:above|below|the following|as follows)\b"
    r"|\bthis (?:section|chapter|document|page|article|example|case|option|parameter|function|method)\b"
    r"|^(?:这|那|它|其|该|此|但|而|因此|所以|然后|另外|同样|例如|否则|不过|然而)|如下|以下|下面|上述|上面|本[节章文]",
    re.I,
)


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
    scored = [one for reading in readings for one in _score(reading, topic, weights)]
    return sorted(scored, key=lambda one: -one.score)


def _weights(readings: Sequence[Reading], topic: Topic) -> dict[str, float]:
    """Shares that add up to 1. The pages were chosen for these terms, so rarity among them says less than usual."""
    mentions = [found for reading in readings for found in reading.mentions[topic]]
    spread = Counter(term for found in mentions for term in found)
    rarity = {term: math.sqrt(math.log(2 + len(mentions) / (spread[term] + 2))) for term in topic.terms}
    rarity = {term: value / (2 if len(term) == 1 and not term.isascii() else 1) for term, value in rarity.items()}
    return {term: value / sum(rarity.values()) for term, value in rarity.items()}


def _score(reading: Reading, topic: Topic, weights: Mapping[str, float]) -> Iterator[Scored]:
    def share(found: Terms) -> float:
        return sum(weights[term] for term in found)

    if not reading.sentences:
        return
    found_in = cache(topic.found_in)
    titled, mentions = found_in(reading.label), reading.mentions[topic]
    # A page that is about the topic names it in its title, or again and again.
    often = fmean(share(found | titled) ** 2 * bool(found - titled) for found in mentions)
    devotion = max(share(titled) ** 2, min(1.0, 3 * often) if len(mentions) > 2 else 0.5)
    standing = _standing(reading)
    # Each term of a short question is needed. A long one has words that no page need repeat.
    needed = 0.99 if len(topic.terms) < 3 else max(0.55, 1.0 - 0.075 * len(topic.terms))
    for sentence in reading.sentences:
        own = found_in(sentence.text)
        headed = titled | found_in(" ".join(sentence.passage.headings))
        reach = share(own | headed | found_in(sentence.passage.text))
        if reach < needed or share(own) < (0.2 if share(headed) >= needed else 0.4):
            continue
        pairs = len(topic.pairs.intersection(pairwise(sentence.terms))) / len(topic.pairs) if topic.pairs else 1.0
        section = share(found_in(sentence.section) | titled) ** 2
        relevance = (
            0.3 * _bm25(sentence, own, weights)
            + 0.2 * share(own | headed) ** 2
            + 0.1 * pairs
            + 0.2 * section
            + 0.2 * devotion
        )
        yield Scored(sentence, topic, relevance * reach * standing * _substance(sentence))


def _bm25(sentence: Sentence, own: Terms, weights: Mapping[str, float]) -> float:
    """1 for a sentence of usual length that has each term once, and no more for saying them again."""
    counts, damping = Counter(sentence.terms), K1 * (1 - B + B * max(1.0, len(sentence.terms) / 16))
    times = {term: max(1, counts[term]) for term in own}
    return min(1.0, sum(weights[term] * n * (K1 + 1) / (n + damping) for term, n in times.items()))


def _standing(reading: Reading) -> float:
    year = re.search(r"\b(?:19|20)\d\d\b", reading.published or "")
    recency = 0.5 ** (max(0, date.today().year - int(year[0])) / HALF_LIFE) if year else 0.5
    thickness = min(1.0, sum(len(passage.text) for passage in reading.passages) / 1500)
    checked = reading.page.via != SEARCH_TEXT
    return 0.55 + 0.2 * authority(reading.page.url) + 0.1 * recency + 0.05 * thickness + 0.1 * checked


def _substance(sentence: Sentence) -> float:
    size = length(sentence.text)
    fullness = min(1.0, 0.6 + size / 35, 1.3 - size / 130)
    opens = sentence.span.start == sentence.passage.span.start  # a paragraph's first sentence tends to state its point
    return fullness * (1.0 if opens else 0.92) * (0.6 if _LEANS.search(sentence.text) else 1.0)

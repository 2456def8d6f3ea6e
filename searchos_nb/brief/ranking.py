"""Which sentences bear on a topic, and how well: BM25 and context, then authority, recency and substance."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from itertools import pairwise
from statistics import fmean

from searchos_nb.brief.facets import is_heading_for
from searchos_nb.brief.question import Terms, Topic, language_for
from searchos_nb.brief.sentences import PageProse, QuotableSentence, length, opening
from searchos_nb.text import rarity
from searchos_nb.text.patterns import YEAR
from searchos_nb.web import SEARCH_TEXT, site_authority

K1, B = 1.2, 0.5  # BM25
HALF_LIFE = 5  # years

# Quoted alone, these leave the reader asking what was meant.
_NEEDS_CONTEXT = re.compile(
    r"^(?:th(?:en|us|erefore)|its|he|she|here|so|but|and|or|also|hence|instead|otherwise|furthermore|moreover|rather"
    r"|of course|finally|however|similarly|likewise|for (?:example|instance)|in (?:other words|addition|particular)"
    r"|in contrast|the (?:same|latter|former|other|second|third)|another|both|that)\b"
    r"|^(?:\w+,? )?(?:it(?! is \w+ (?:to|that)\b)|they|their)\b|\b(?:this|these|such(?! as))\b"
    r"|\b(?:above|below|the following|as follows|here|(?:discussed|described) in|(?:section|chapter|figure) \d)"
    r"|^(?!unless|whereas|across|besides|perhaps|sometimes)\w{3,}s (?:the|an?|either|whether|each) |^returns? "
    r"|^(?:这|那|它|其|该|此|但|而|因此|所以|然后|另外|同样|例如|否则|不过|然而)"
    r"|如下|以下|下面|上述|上面|本[节章文]|在这[些种]|[该此](?:功能|命令|选项)",
    re.I,
)
# A sentence full of these is a reference manual's small print.
_IDENTIFIER = re.compile(r"\w*_\w+|\w+\(\)|\w{2,}\.[a-z]\w+|(?<!\S)--?[a-z]\S*|(?<!\w)/\w[\w/]+", re.ASCII)


@dataclass(frozen=True, eq=False)
class ScoredSentence:
    """A sentence with how well it bears on a topic, from 0 to 1."""

    sentence: QuotableSentence
    topic: Topic
    score: float


def rank(page_prose: Sequence[PageProse], topic: Topic) -> list[ScoredSentence]:
    """Score the sentences that bear on the topic, best first. Give the pages in the engines' order, which counts."""
    if not topic.terms:
        return []
    weights = _weights(page_prose, topic)
    scored: list[ScoredSentence] = []
    for place, prose in enumerate(page_prose):
        if prose.sentences:
            by_place = 0.75 + 0.25 / (1 + place / 3)
            scored += [replace(one, score=one.score * by_place) for one in _PageScorer(prose, topic, weights).scored()]
    return sorted(_by_centrality(scored, topic), key=lambda one: -one.score)


def _by_centrality(scored: Sequence[ScoredSentence], topic: Topic) -> Iterator[ScoredSentence]:
    """Lower the scores of sentences whose words few others share, since those are tangents."""
    spread = Counter(term for one in scored for term in one.sentence.term_set)
    usual = min(6.0, 1 + len(scored) / 15)
    for one in scored:
        shares = [min(1.0, spread[term] / usual) for term in one.sentence.term_set - topic.terms]
        yield replace(one, score=one.score * (0.5 + 0.5 * fmean(shares or [1.0])))


def _weights(page_prose: Sequence[PageProse], topic: Topic) -> dict[str, float]:
    """Weigh each of the topic's terms by its rarity.

    The pages were chosen for these terms, so rarity among them says less than usual, and is damped.
    """
    mentions = [found for prose in page_prose for found in prose.mentions[topic]]
    spread = Counter(term for found in mentions for term in found)
    damped = {term: math.sqrt(rarity(spread[term], len(mentions) + 1)) for term in topic.terms}
    return {term: value / (2 if len(term) == 1 and not term.isascii() else 1) for term, value in damped.items()}


class _PageScorer:
    """Scores one page's sentences, allowing for what its site, title and headings have already said."""

    def __init__(self, prose: PageProse, topic: Topic, weights: Mapping[str, float]) -> None:
        self._reading, self._topic = prose, topic
        found_in = self._found_in = cache(topic.found_in)
        # A product's own site need not name it, and a sentence there is no better for doing so.
        self._implied = found_in(prose.site)
        self._titled = found_in(prose.title) | self._implied
        self._addressed = {term for term in topic.terms if len(term) > 3 and term in prose.page.url.lower()}
        self._mentions = dict(zip((p.span for p in prose.passages), prose.mentions[topic], strict=True))
        self._anywhere = self._titled.union(*self._mentions.values(), *map(self._headed, prose.sentences))
        sought = topic.terms - self._implied or topic.terms
        # A term that the page lacks costs once, in `_reach`. All else is judged on the terms that it has.
        self._whole, self._here = _shares(weights, sought), _shares(weights, sought & self._anywhere)
        self._focus = self._measure_focus()

    def scored(self) -> Iterator[ScoredSentence]:
        prose, topic = self._reading, self._topic
        # Each term of a short question is needed. A long one has words that no page need repeat.
        needed = 0.99 if len(topic.terms) < 3 else max(0.6, 1.0 - 0.06 * len(topic.terms))
        so_far: Counter[tuple[str, ...]] = Counter()
        for sentence in prose.sentences:
            if (reach := self._reach(sentence)) < needed:
                continue
            if self._share(self._found_in(sentence.text)) < 0.4 and self._context(sentence) < 0.75:
                continue
            if sentence.passage.span not in prose.main and prose.is_main_sure:
                continue
            # A page, and each section of it, begins with what matters most.
            lead = (1 / (1 + so_far[sentence.passage.headings] / 3) + 1 / (1 + so_far.total() / 10)) / 2
            relevance = self._relevance(sentence, lead, opens=so_far.total() < 2) * reach**1.5
            so_far[sentence.passage.headings] += 1
            yield ScoredSentence(sentence, topic, relevance * _page_quality(prose) * _sentence_quality(sentence, topic))

    def _relevance(self, sentence: QuotableSentence, lead: float, opens: bool) -> float:
        # The first sentences of a page go on from its title.
        own = self._found_in(sentence.text) | (self._titled if opens else frozenset())
        context = self._context(sentence) ** 2
        pairs = {pair for pair in self._topic.pairs if self._implied.isdisjoint(pair)}
        in_order = len(pairs.intersection(pairwise(sentence.terms))) / len(pairs) if pairs else self._share(own)
        setting = (
            0.15 * self._share(self._found_in(opening(sentence.text)))
            + 0.1 * self._share(own | self._headed(sentence)) ** 2
            + 0.2 * context
            + 0.2 * self._focus
            + 0.2 * lead * max(self._focus, context)
            + (0.15 if self._answers(sentence) else 0)
        )
        return (0.45 + 0.35 * _bm25(sentence, own, self._here) + 0.2 * in_order) * (0.25 + 0.75 * setting)

    def _reach(self, sentence: QuotableSentence) -> float:
        """How much of the topic stands in the sentence's paragraph or above it. The rest of the page counts less."""
        near = self._headed(sentence) | self._mentions[sentence.passage.span] | self._addressed
        far = 0.8 if self._answers(sentence) else 1 / 3
        weights = dict.fromkeys(self._anywhere, far) | dict.fromkeys(near, 1)
        return sum(share * weights.get(term, 0) for term, share in self._whole.items())

    def _answers(self, sentence: QuotableSentence) -> bool:
        """Whether it stands under a heading such as "Limitations", and the question asks for those."""
        return any(
            is_heading_for(facet, heading) for facet in self._topic.wanted for heading in sentence.passage.headings
        )

    def _context(self, sentence: QuotableSentence) -> float:
        """How much of the topic the sentence's title, headings or paragraph have named, so that it need not."""
        return max(
            self._share(self._found_in(sentence.section) | self._titled),
            0.9 * self._share(self._headed(sentence)),
            0.8 * self._share(self._found_in(opening(sentence.passage.text)) | self._implied),
        )

    def _measure_focus(self) -> float:
        """How far the page is about the topic, by whether it names it in its title or again and again."""
        titled = self._titled
        mentions = self._mentions.values()
        often = fmean(self._share(found | titled) ** 2 if found - titled else 0 for found in mentions)
        return max(self._share(titled) ** 2, min(1.0, 3 * often) if len(mentions) > 2 else 0.5)

    def _headed(self, sentence: QuotableSentence) -> Terms:
        return self._titled | self._found_in(" ".join(sentence.passage.headings))

    def _share(self, found: Terms) -> float:
        return sum(self._here.get(term, 0.0) for term in found)


def _shares(weights: Mapping[str, float], among: Terms) -> dict[str, float]:
    total = sum(weights[term] for term in among)
    return {term: weights[term] / total for term in among}


def _bm25(sentence: QuotableSentence, own: Terms, weights: Mapping[str, float]) -> float:
    """BM25, scaled so that a sentence of usual length with each term once gets 1, and none gets more."""
    counts = Counter(sentence.terms)
    damping = K1 * (1 - B + B * max(1.0, len(sentence.terms) / 16))
    times = {term: max(1, counts[term]) for term in own & weights.keys()}
    return min(1.0, sum(weights[term] * n * (K1 + 1) / (n + damping) for term, n in times.items()))


def _page_quality(prose: PageProse) -> float:
    """Rate a page by its site's authority, its age, its length, and whether it was fetched or is a snippet."""
    year = YEAR.search(prose.published or "")
    recency = 0.5 ** (max(0, date.today().year - int(year[0])) / HALF_LIFE) if year else 0.5
    thickness = min(1.0, sum(len(passage.text) for passage in prose.passages) / 1500)
    checked = 0 if prose.page.via == SEARCH_TEXT else 1
    return 0.55 + 0.2 * site_authority(prose.page.url) + 0.1 * recency + 0.05 * thickness + 0.1 * checked


def _sentence_quality(sentence: QuotableSentence, topic: Topic) -> float:
    """Rate how well a sentence reads alone, whatever it says of the topic."""
    text = sentence.text
    size = length(sentence.text)
    fullness = min(1.0, 0.75 + size / 50, 1.3 - size / 130)
    detail = sum(not topic.found_in(name) or "_" in name for name in _IDENTIFIER.findall(text))
    quality = fullness * 0.88 ** min(detail, 4)
    if _NEEDS_CONTEXT.search(text) and not _points_at_topic(sentence, topic):
        quality *= 0.55
    if language_for(text) != topic.language:
        quality *= 0.8
    if sentence.passage.span not in sentence.prose.main:
        quality *= 0.92
    return quality


def _points_at_topic(sentence: QuotableSentence, topic: Topic) -> bool:
    """Whether it begins with a "This" that leaves no doubt: the topic follows, or nothing came before."""
    first, second, *rest = [*sentence.text.split(), ""]
    if first != "This" or second in ("document", "page", "article", "section", "chapter", "guide", "post"):
        return False
    return sentence is sentence.prose.sentences[0] or bool(topic.found_in(" ".join([second, *rest[:1]])))

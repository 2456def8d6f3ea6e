"""Reads a question: its topic, the sides of it that are asked about, and the queries to search with."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, pairwise, zip_longest
from typing import NamedTuple

from searchos_nb.brief.facets import BY_NAME, FACETS, OVERVIEW, facets_asked_in
from searchos_nb.text import STOP_WORDS, fold, language_of, terms, words
from searchos_nb.text.lexicon import FILLER_WORDS, LIMITING_WORDS, NEGATIONS
from searchos_nb.text.patterns import CHINESE_RUN

MAX_CHARACTERS = 60_000  # of all the texts together
MAX_WORD_LENGTH = 6  # Chinese characters
MIN_ENTROPY = 1.0  # nats: about three different neighbours on each side

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+){0,2}\b|\b[A-Za-z]+[A-Z][A-Za-z0-9]+\b", re.ASCII)
_PHRASE = re.compile(r"\b[a-z]{4,}(?: [a-z]{4,})+\b")
_FUNCTION_WORDS = STOP_WORDS | FILLER_WORDS | LIMITING_WORDS | NEGATIONS

MAX_KEYWORDS = 16

_LIKELIEST = ("definition", "mechanism", "risks", "applications", "comparison", "state of the art", "methods", "data")
_POLITE = re.compile(
    r"\b(?:please|tell me|give me|show me|(?:can|could) you|i (?:want|need|would like) to know)\b|^(?:list|find)\b"
    r"|请问|请你?(?=介绍|列出|解释|说明)|介绍一下|列出|帮我|有哪些|有什么|有何|哪些|哪个|为?什么|如何|怎么样?|怎样|是否|[吗呢]$",
    re.I,
)
_VAGUE = re.compile(
    r"\b(?:us(?:e|es|ed|ing)|handles?|mean|get|main|best|good|instead)\b(?!-)|(?<=\w)['’]s\b|使用|进行|主要|之间|应该|可以|一个|(?<=\w\w)技术$",
    re.I,
)
_VERSUS = re.compile(
    r"\b(?:vs|versus|and|compared? (?:to|with)|differs? from)\b"
    r"|(?<![饱缓共调总])和|(?<!参)与",
    re.I,
)
_CHINESE_JOINS = frozenset("的和与及或在中是对把了")
_PUNCTUATION = re.compile(r"[?!,;:()\"“”？！，；：（）、。《》「」]|\.(?=\s|$)")

Terms = frozenset[str]

_CLAUSE = re.compile(r"\b(?:if|when|it|there|with)\b|如果", re.I)


def new_terms(texts: Iterable[str], known: str = "", limit: int = 5) -> list[str]:
    """Find the names and phrases that `texts` keep using and `known` does not hold, best first."""
    sample = []
    room = MAX_CHARACTERS
    for text in dict.fromkeys(texts):
        sample.append(text[:room])
        room -= len(text)
        if room <= 0:
            break
    scores = _english(sample) | _chinese(sample)
    found: list[str] = []
    for term in sorted(scores, key=lambda term: (-scores[term], term)):
        if len(found) >= limit:
            break
        if not _is_known(term, " ".join([known, *found]), found):
            found.append(term)
    return found


def _is_known(term: str, known: str, found: Sequence[str]) -> bool:
    if term.isascii():
        return any(set(terms(form)) <= set(terms(known)) for form in (term, term.removesuffix("s")))
    return term in fold(known) or any(other in term for other in found)


def _english(texts: Sequence[str]) -> dict[str, float]:
    """Score English names and two-word phrases by the number of texts that use them."""
    names = Counter(name for text in texts for name in set(_NAME.findall(text)))
    pairs: Counter[str] = Counter()
    for text in texts:
        pairs.update({" ".join(pair) for run in _PHRASE.findall(text) for pair in pairwise(run.split())})
    return {term: count for term, count in (names + pairs).items() if count > 1 and _is_telling(term)}


def _chinese(texts: Sequence[str]) -> dict[str, float]:
    """Score runs of Chinese characters by how likely each is to be a word.

    A word has many different neighbours. A piece of one is as frequent, but always has the same character beside it.
    """
    runs = [run for text in texts for run in CHINESE_RUN.findall(text)]
    before: defaultdict[str, list[str]] = defaultdict(list)
    after: defaultdict[str, list[str]] = defaultdict(list)
    for run in runs:
        for start in range(len(run) - 1):
            for end in range(start + 2, min(len(run), start + MAX_WORD_LENGTH) + 1):
                before[run[start:end]].append(run[start - 1] if start else "")
                after[run[start:end]].append(run[end : end + 1])
    freedom = {word: min(_entropy(seen), _entropy(after[word])) for word, seen in before.items() if len(seen) > 2}
    return {
        word: entropy * math.log(len(before[word])) * (len(word) - 1)  # two characters are mostly an everyday word
        for word, entropy in freedom.items()
        if entropy >= MIN_ENTROPY and _is_telling(word)
    }


def _entropy(neighbours: Sequence[str]) -> float:
    """Measure how varied a word's neighbouring characters are.

    Each meeting with punctuation, written "", counts as a neighbour of its own.
    """
    counts = Counter(neighbours)
    shares = [count / len(neighbours) for count in [1] * counts.pop("", 0) + list(counts.values())]
    return -sum(share * math.log(share) for share in shares)


def _is_telling(term: str) -> bool:
    return _FUNCTION_WORDS.isdisjoint(words(term))


class PlannedQuery(NamedTuple):
    """A query to send, with the facet that it is meant to cover."""

    text: str
    facet: str


def keywords(question: str) -> str:
    """Reduce a question to the words that one would type into a search box."""
    return _content(_POLITE.sub(" ", _bare(question))) or question.strip()


def subject(question: str) -> str:
    """What the question is about, without the words that say what it wants to know of that."""
    text = _bare(question)
    framing = "|".join(facet.asks for facet in FACETS)
    text = _POLITE.sub(" ", re.sub(framing, " ", text, flags=re.I))
    return _content(_VAGUE.sub(" ", text)) or keywords(question)


def compared_subjects(question: str) -> list[str]:
    """The two things that a question compares, or [] if it is no comparison of two.

    Each becomes a topic of its own, since what a page says of one side alone bears on the question too.
    """
    text = re.sub(r"^.*\b(?:between|compare|comparison of) (?!to |with )", "", _bare(question), flags=re.I)
    parts = [subject(part).split() for part in _VERSUS.split(text) if part.strip()]
    if "comparison" not in facets_wanted_by(question) or len(parts) != 2:
        return []
    left, right = parts
    if len(left) != len(right) and set(left).isdisjoint(right):  # "lists and tuples in Python" share their end
        left, right = left + right[1:], left[:-1] + right
    return [" ".join(left), " ".join(right)] if left != right else []


def follow_ups(question: str, texts: Iterable[str], asked: Collection[str] = (), limit: int = 3) -> list[str]:
    """Queries for the terms that `texts` use and that neither the question nor the `asked` queries did."""
    return [f"{subject(question)} {term}" for term in new_terms(texts, " ".join([question, *asked]), limit)]


def first_round(question: str, own: Sequence[str], breadth: int) -> list[PlannedQuery]:
    """Plan the first queries: all of the user's `own`, or else up to `breadth` on the question and its facets."""
    if own:
        return [PlannedQuery(text, text) for text in own]
    sides = [PlannedQuery(side, "comparison") for side in compared_subjects(question)]
    return [PlannedQuery(keywords(question), OVERVIEW), *sides, *_about(question, facets_for(question))][:breadth]


def next_round(
    question: str, missing: Sequence[str], texts: Iterable[str], asked: Collection[str], breadth: int
) -> list[PlannedQuery]:
    """Plan a later round, in which queries on the `missing` facets alternate with queries on new terms."""
    gaps = [query for query in _about(question, missing) if query.text not in asked]
    leads = [PlannedQuery(text, OVERVIEW) for text in follow_ups(question, texts, asked, breadth)]
    return [query for query in chain.from_iterable(zip_longest(gaps, leads)) if query][:breadth]


def facets_wanted_by(question: str) -> tuple[str, ...]:
    """The names of the facets that the question asks for."""
    return facets_asked_in(_bare(question))


def facets_for(question: str) -> list[str]:
    """Every facet, in the order in which they are worth a search."""
    return list(dict.fromkeys([*facets_wanted_by(question), *_LIKELIEST, *BY_NAME]))


def _about(question: str, facets: Iterable[str]) -> list[PlannedQuery]:
    topic = subject(question)
    language = language_for(question)
    added = {name: BY_NAME[name].search_words(language) if name in BY_NAME else "" for name in facets}
    # A sub-query that found nothing is tried again in plainer words.
    return [PlannedQuery(f"{topic} {words}" if words else subject(name), name) for name, words in added.items()]


def language_for(question: str) -> str:
    """The language to answer in. Any Chinese character decides it: whoever writes "asyncio 超时" reads Chinese."""
    return language_of(re.sub("[A-Za-z]+", "", question)) if CHINESE_RUN.search(question) else "en"


def _bare(question: str) -> str:
    return " ".join(_PUNCTUATION.sub(" ", question).split())


def _content(text: str) -> str:
    """Keep only the words that carry meaning, each once."""
    if CHINESE_RUN.search(text):
        import rjieba

        # Cut into words first: the 中 of 中国 joins nothing.
        text = "".join(" " if word in _CHINESE_JOINS else word for word in rjieba.cut(text))
    kept = (word for word in text.split() if terms(word) or (word.isupper() and len(word) > 1))
    return " ".join(list(dict.fromkeys(kept))[:MAX_KEYWORDS])


class Topic:
    """What a question is about, as terms that can be looked for in any text."""

    def __init__(self, question: str) -> None:
        about = subject(question)
        written = terms(about) or terms(question)
        self.question = question
        self.language = language_for(question)
        self.wanted = facets_wanted_by(question)
        self.terms: Terms = frozenset(written)
        self.pairs = frozenset(pairwise(written))
        # An acronym has no other forms: "RAID" is not in "raids".
        capitals = [] if about.isupper() and " " in about else re.findall(r"\b[A-Z]{2,}\b", about, re.ASCII)
        self._exact = {term: word for word in capitals for term in self.terms.intersection(terms(word))}
        # Pages soon shorten "global interpreter lock" to GIL.
        runs = (written[at : at + size] for size in (3, 4, 5) for at in range(len(written) - size + 1))
        self._acronyms = {"".join(t[0] for t in run).upper(): run for run in runs if all(map(_is_english, run))}

    def found_in(self, text: str) -> Terms:
        """Those of the topic's terms that the text holds, in any inflection or as an acronym."""
        folded = fold(text)
        # Chinese is cut into words differently from one sentence to the next, so its terms are sought as they stand.
        found = {term for term in self.terms if _is_unspaced(term) and term in folded}
        # Stemming is slow, and changes only the end of a word.
        if any(term[: max(1, len(term) - 2)] in folded for term in self.terms if not _is_unspaced(term)):
            found |= self.terms.intersection(terms(CHINESE_RUN.sub(" ", text)))
        for term, word in self._exact.items():
            found.discard(term)
            if word.lower() in folded and re.search(rf"\b(?:(?i:{word})|{word}s)(?![A-Za-z])", text, re.ASCII):
                found.add(term)
        for acronym, run in self._acronyms.items():
            if acronym in text and re.search(rf"\b{acronym}s?\b", text, re.ASCII):
                found.update(run)
        return frozenset(found)

    def is_named_by(self, words: str) -> bool:
        """Whether these words are the topic and little else."""
        found = self.found_in(words)
        return (
            2 * len(found) >= len(self.terms) and len(set(terms(words)) - self.terms) <= 2 and not _CLAUSE.search(words)
        )


class Topics:
    """All that a sentence may bear on: the question, the sides that it compares, and the user's sub-queries."""

    def __init__(self, question: str, queries: Sequence[str]) -> None:
        self.whole = Topic(question)
        self.sides = [Topic(side) for side in compared_subjects(question)]
        self.own = [Topic(query) for query in queries]
        self.all = [self.whole, *self.sides, *self.own]

    def names_both_sides(self, text: str) -> bool:
        """Whether the text mentions each of the two things that the question compares."""
        one, other = self.sides
        return bool(one.found_in(text) - other.terms and other.found_in(text) - one.terms)


def _is_english(term: str) -> bool:
    return term.isascii() and term.isalpha()


def _is_unspaced(term: str) -> bool:
    return term[0] >= "\u0e00"

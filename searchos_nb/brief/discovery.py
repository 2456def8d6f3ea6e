"""The terms that texts keep using: names and phrases in English, and words by adjacency entropy in Chinese."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from searchos_nb.values import fold, terms, words
from searchos_nb.values.words import STOP_WORDS

MOST_CHARACTERS = 60_000  # of all the texts together
LONGEST_WORD = 6  # Chinese characters
LEAST_ENTROPY = 1.0  # nats: about three different neighbours on each side

_HAN_RUN = re.compile("[\u4e00-\u9fff]{2,}")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+){0,2}\b|\b[A-Za-z]+[A-Z][A-Za-z0-9]+\b", re.ASCII)
_PHRASE = re.compile(r"\b[a-z]{4,}(?: [a-z]{4,})+\b")
_FUNCTION_TEXT = """
after all before between both either every however like many more most much must never none only other over same
some still through under until used uses using very within without
可以 使用 一个 这个 这些 这样 如果 需要 通过 没有 不是 我们 它们
因为 所以 但是 或者 进行 所有 其他 其它 例如 可能 已经 以下 提供
"""
_FUNCTION_WORDS = STOP_WORDS | frozenset(_FUNCTION_TEXT.split())


def new_terms(texts: Iterable[str], known: str = "", limit: int = 5) -> list[str]:
    """The most telling terms of `texts` that `known` does not hold, best first."""
    sample, room = [], MOST_CHARACTERS
    for text in dict.fromkeys(texts):
        sample.append(text[:room])
        if (room := room - len(text)) <= 0:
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
    names = Counter(name for text in texts for name in set(_NAME.findall(text)))
    pairs = Counter(
        " ".join(pair)
        for text in texts
        for pair in {pair for run in _PHRASE.findall(text) for pair in pairwise(run.split())}
    )
    return {term: count for term, count in (names + pairs).items() if count > 1 and _is_telling(term)}


def _chinese(texts: Sequence[str]) -> dict[str, float]:
    """A word has many neighbours. A piece of one is as frequent, but always has the same character beside it."""
    runs = [run for text in texts for run in _HAN_RUN.findall(text)]
    before: defaultdict[str, list[str]] = defaultdict(list)
    after: defaultdict[str, list[str]] = defaultdict(list)
    for run in runs:
        for start in range(len(run) - 1):
            for end in range(start + 2, min(len(run), start + LONGEST_WORD) + 1):
                before[run[start:end]].append(run[start - 1] if start else "")
                after[run[start:end]].append(run[end : end + 1])
    freedom = {word: min(_entropy(seen), _entropy(after[word])) for word, seen in before.items() if len(seen) > 2}
    return {
        word: entropy * math.log(len(before[word])) * (len(word) - 1)  # two characters are mostly an everyday word
        for word, entropy in freedom.items()
        if entropy >= LEAST_ENTROPY and _is_telling(word)
    }


def _entropy(neighbours: Sequence[str]) -> float:
    """Each meeting with punctuation, written "", counts as a neighbour of its own."""
    counts = Counter(neighbours)
    shares = [count / len(neighbours) for count in [1] * counts.pop("", 0) + list(counts.values())]
    return -sum(share * math.log(share) for share in shares)


def _is_telling(term: str) -> bool:
    return _FUNCTION_WORDS.isdisjoint(words(term))

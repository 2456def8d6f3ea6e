"""What a question is about, as terms that can be looked for in any text."""

import re
from collections.abc import Sequence
from itertools import pairwise

from searchos_nb.brief.planning import compared, language_for, subject, wanted_by
from searchos_nb.values import fold, terms

Terms = frozenset[str]

_CLAUSE = re.compile(r"\b(?:if|when|it|there|with)\b|如果", re.I)


class Topic:
    def __init__(self, question: str) -> None:
        about = subject(question)
        written = terms(about) or terms(question)
        self.question, self.language = question, language_for(question)
        self.wanted = wanted_by(question)
        self.terms: Terms = frozenset(written)
        self.pairs = frozenset(pairwise(written))
        # An acronym has no other forms: "RAID" is not in "raids".
        capitals = [] if about.isupper() and " " in about else re.findall(r"\b[A-Z]{2,}\b", about, re.ASCII)
        self._exact = {term: word for word in capitals for term in self.terms.intersection(terms(word))}
        # Pages soon shorten "global interpreter lock" to GIL.
        runs = (written[at : at + size] for size in (3, 4, 5) for at in range(len(written) - size + 1))
        self._acronyms = {"".join(t[0] for t in run).upper(): run for run in runs if all(map(_is_english, run))}

    def found_in(self, text: str) -> Terms:
        folded = fold(text)
        # Chinese is cut into words differently from one sentence to the next, so its terms are sought as they stand.
        found = {term for term in self.terms if _is_unspaced(term) and term in folded}
        # Stemming is slow, and changes only the end of a word.
        if any(term[: max(1, len(term) - 2)] in folded for term in self.terms if not _is_unspaced(term)):
            found |= self.terms.intersection(terms(re.sub("[\u4e00-\u9fff]+", " ", text)))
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
        self.sides = [Topic(side) for side in compared(question)]
        self.own = [Topic(query) for query in queries]
        self.all = [self.whole, *self.sides, *self.own]

    def names_both_sides(self, text: str) -> bool:
        one, other = self.sides
        return bool(one.found_in(text) - other.terms and other.found_in(text) - one.terms)


def _is_english(term: str) -> bool:
    return term.isascii() and term.isalpha()


def _is_unspaced(term: str) -> bool:
    return term[0] >= "\u0e00"

"""What a question is about, as terms that can be looked for in any text."""

import re
from itertools import pairwise

from searchos_nb.brief.planning import subject
from searchos_nb.values import fold, terms

Terms = frozenset[str]


class Topic:
    def __init__(self, question: str) -> None:
        written = terms(subject(question)) or terms(question)
        self.question = question
        self.terms: Terms = frozenset(written)
        self.pairs = frozenset(pairwise(written))
        # Pages soon shorten "global interpreter lock" to GIL.
        runs = (written[at : at + size] for size in (3, 4, 5) for at in range(len(written) - size + 1))
        self._acronyms = {"".join(t[0] for t in run).upper(): run for run in runs if all(map(_is_english, run))}

    def found_in(self, text: str) -> Terms:
        folded = fold(text)
        # Chinese is cut into words differently from one sentence to the next, so its terms are sought as they stand.
        found = {term for term in self.terms if _is_unspaced(term) and term in folded}
        # Stemming is slow, and changes only the end of a word.
        if any(term[: max(1, len(term) - 2)] in folded for term in self.terms - found):
            found |= self.terms.intersection(terms(re.sub("[\u4e00-\u9fff]+", " ", text)))
        for acronym, run in self._acronyms.items():
            if acronym in text and re.search(rf"\b{acronym}s?\b", text, re.ASCII):
                found.update(run)
        return frozenset(found)


def _is_english(term: str) -> bool:
    return term.isascii() and term.isalpha()


def _is_unspaced(term: str) -> bool:
    return term[0] >= "\u0e00"

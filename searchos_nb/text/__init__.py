"""Text as words, for searching and matching."""

from searchos_nb.text.index import WordIndex
from searchos_nb.text.words import STOP_WORDS, fold, language_of, rarity, spaced_terms, terms, words

__all__ = ["STOP_WORDS", "WordIndex", "fold", "language_of", "rarity", "spaced_terms", "terms", "words"]

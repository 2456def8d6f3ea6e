"""Signs that a text is not in English, and so may write its numbers with a decimal comma."""

import re
from collections.abc import Iterable

ENGLISH_WORDS = frozenset({"the", "and", "of", "with", "by", "from", "that", "this"})

_SKIMMED = 5_000  # characters
_LETTERS = re.compile(r"[^\W\d_]{3,}")
_ACCENTED = re.compile(r"[À-ÖØ-öø-ɏΑ-ӿ]")  # or Greek or Cyrillic
# The commonest words of languages that have few accents.
_FOREIGN_WORDS = re.compile(r"das|und|mit|het|een|voor|zijn|della|delle|degli|dei|sono|les|para|los|las|yang|untuk")
_DECIMAL_COMMA = re.compile(r"(?<![\d,.])(?![1-9],[1-9]\b(?! ?[%€]))\d+,\d\d?(?![\d,])")  # but "1,2" may be a list
_DECIMAL_POINT = re.compile(r"(?<![\d,.])\d+\.\d\d?(?![\d.])")


def count_comma_signs(text: str, prose: str, headers: Iterable[str]) -> int:
    """By how many a text's foreign words and figures such as "3,50" outnumber its English words and those like "3.5".

    The words are those of its tables' `headers` and its `prose`. There a capital marks a name, which may be foreign.
    """
    found = [*(word for word in _LETTERS.findall(prose) if word.islower()), *_LETTERS.findall(" ".join(set(headers)))]
    foreign = sum(bool(_ACCENTED.search(word) or _FOREIGN_WORDS.fullmatch(word)) for word in found)
    english = sum(word.lower() in ENGLISH_WORDS for word in _LETTERS.findall(prose))
    commas, points = (len(mark.findall(text, 0, _SKIMMED)) for mark in (_DECIMAL_COMMA, _DECIMAL_POINT))
    return foreign + commas - english - points

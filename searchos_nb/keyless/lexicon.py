"""What can be told about words without a model."""

import re
from functools import lru_cache

from searchos_nb.text import patterns, terms, words
from searchos_nb.text.lexicon import COUNTERPARTS, take_different_sides
from searchos_nb.text.patterns import without_aside
from searchos_nb.text.sentences import sentence_ends
from searchos_nb.values.figures import CARDINALS, ORDINALS

YEAR = re.compile(rf"(?<![.,]){patterns.YEAR.pattern}(?![.,]\d)")  # and no part of a decimal either
_INITIALS = re.compile(r"\b(?:[A-Z]\.)+[A-Z]\b")  # one word, however it is written: "D.C." and "DC"
_CODE = re.compile(r"\b(?![FC]Y)[A-Z]{2,}-?\d[\w.]*\b")  # such as "ISBN-13" or "CO2e", of which every character counts
ROOT = 5  # letters that "Canadian" and "Canada" share

_CHINESE_NUMBERS = {word: number for number, word in enumerate("一二三四五六七八九十", 1)} | {"两": 2}
NUMBERS = {word: str(number) for word, number in (CARDINALS | ORDINALS | _CHINESE_NUMBERS).items()}  # each in digits
# No rule tells these from other short words: "eps" has the letters of "employees".
_CONTRACTIONS = {"qty": "quantity", "amt": "amount", "avg": "average", "dept": "department", "mgr": "manager"}
_CONTRACTIONS |= {"yr": "year", "wt": "weight", "pts": "points", "acct": "account", "intl": "international"}

# Generic words: they say what kind of value a label has, but not which.
GENERIC_WORDS = frozenset(
    terms("name number no total overall all count amount value date day year rate code list 名称 数量 日期")
)

# Each makes another measure of what it stands beside: "Employees growth" is no count of employees. The other label must
# then have one of these words too, or one of the looser ones after them.
_QUALIFIERS = (
    (r"growth|grew|change|increase|decrease|decline|difference|yoy", r"inflation|swing|±"),
    (r"per(?! (?:year|annum|unit))(?![^()]*\))|densit\w+|densely|capita", r"rate|average|mean|ratio|\w/\w"),
    (r"rank\w*(?! \w+ \w+ \w)", r"pos|place|finish|#|no\b"),  # a caption that speaks of ranks is no such label
    (r"forecasts?|projected|projections?|targets?|planned|guidance", r"expected"),
    (r"former|prev(?:ious)?", r"earlier|old|last|prior|pre[cd]e|preval|formerly"),
    (r"against", r"conceded|allowed|opponent|versus|vs"),
    (r"parent", r"owne|group"),
    (r"unit cost", r"cost|[Pp]urchase"),
    (r"assistant|deputy|vice", r"second"),
    (r"(?:fe)?males?|(?:wo)?men|girls|boys", r"sex"),
)


@lru_cache(maxsize=50_000)
def content_words(text: str) -> tuple[str, ...]:
    """The words that carry meaning, with contractions spelled out. "First", "1st" and "one" are all "1"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", re.sub(r"#|\bNo\b(?! [a-z])", " number ", text))
    spaced = _INITIALS.sub(lambda initials: initials[0].replace(".", ""), spaced.replace("%", " percent "))
    found = (re.sub(r"(?<=\d)(?:st|nd|rd|th)$", "", word) for word in words(spaced) if terms(word))
    return tuple(NUMBERS.get(word) or _CONTRACTIONS.get(word, word) for word in found)


def stem(word: str) -> str:
    """A word's stem. A stop word stands for itself."""
    return "".join(terms(word)) or word


def stems(text: str) -> set[str]:
    """The stems of a text's meaningful words."""
    return set(map(stem, content_words(text)))


def wording_of(text: str) -> str:
    """The stems of a text's meaningful words in order, each between spaces, so that `in` finds a phrase."""
    return f" {' '.join(map(stem, content_words(text)))} "


def specific_stems(text: str) -> set[str]:
    """The stems of a text's meaningful words, without the generic ones."""
    return stems(text) - GENERIC_WORDS


@lru_cache(maxsize=50_000)
def roots(text: str) -> frozenset[str]:
    """A name's words but the shortest, for looking it up in any language. Those in another script lose their endings.

    Latin ones lose only a plural's, since "Market" begins as the German "Marke" does.
    """
    telling = (word for word in words(text) if len(word) > 2 or not word.isascii())
    return frozenset(word.removesuffix("s") if word.isascii() else word[:ROOT] for word in telling)


def is_rank(label: str) -> bool:
    """Whether a label is that of a place in an order, such as "Pos." or "No."."""
    return bool(stems(label)) and stems(label) <= {"rank", "pos", "posit", "place", "no", "number", "排名"}


def word_likeness(a: str, b: str) -> float:
    """How surely two words are one: 1 for two forms of it, less for an abbreviation."""
    if stem(a) == stem(b):
        return 1
    short, long = sorted((a, b), key=len)
    is_abbreviation = len(short) >= 3 and short.isalpha() and long.startswith(short) and len(long) - len(short) > 1
    return 0.85 if is_abbreviation else 0


@lru_cache(maxsize=50_000)
def name_different_facts(name: str, label: str) -> bool:
    """Whether the two name different years or counterparts, or one is a change, a ratio or a part of the other."""
    if take_different_sides(stems(name), stems(label), COUNTERPARTS) or other_year(name, label):
        return True
    codes = [{code.replace("-", "").lower() for code in _CODE.findall(text)} for text in (name, label)]
    if all(codes) and not codes[0] & codes[1]:
        return True
    name, label = name.replace("_", " "), label.replace("_", " ")
    shared = specific_stems(without_aside(name)) & stems(label)
    return _qualifies(label, name) or (bool(shared) and _qualifies(name, label))


def _qualifies(label: str, other: str) -> bool:
    """Whether a label has a qualifier that the other lacks."""
    marked = ((rf"(?i)\b(?:{marks})\b", loose) for marks, loose in _QUALIFIERS)
    return any(re.search(marks, label) and not re.search(f"{marks}|{loose}", other) for marks, loose in marked)


def other_year(topic: str, title: str) -> bool:
    """Whether a topic and a title both name years, and none of them the same."""
    asked, titled = set(YEAR.findall(topic)), set(YEAR.findall(title))
    return bool(asked and titled) and not asked & titled


@lru_cache(maxsize=256)
def proper_names(text: str) -> list[str]:
    """Words with a capital or a digit. A sentence's first word has a capital anyway, and so does not count."""
    tokens = re.finditer(r"[^\W\u3400-\u9fff](?:[^\W\u3400-\u9fff]|[.&/–-](?=\w)|,(?=\d{3}))*", text)
    marked = (token for token in tokens if terms(token[0]) and (not token[0].islower() or re.search(r"\d", token[0])))
    starts = {0, *(end + 1 for end in sentence_ends(text))}
    return [token[0] for token in marked if not (token[0].istitle() and token.start() in starts)]

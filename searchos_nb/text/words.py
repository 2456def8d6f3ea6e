"""Text as words, for search and matching."""

import math
import re
import unicodedata
from collections import Counter
from functools import lru_cache

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
_KANA = "\u3041-\u30fa\u30fc-\u30ff"
_HANGUL = "\uac00-\ud7af"
_THAI = "\u0e01-\u0e5b"
_UNSPACED = _HAN + _KANA + _HANGUL + _THAI
# Indic vowel signs are part of a word, although \w leaves them out.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_SPACED_WORD = r"{0}+(?:(?<=\d)\.\d{0}*)*(?:(?<=[a-z])(?:\+\+|#)(?!\w))?"
_WORD = re.compile(f"([{_UNSPACED}]+)|{_SPACED_WORD.format(_LETTER)}")
_ASCII_WORD = re.compile(_SPACED_WORD.format("[a-z0-9]"))  # the same, and five times as quick
_NOT_CHINESE = re.compile(f"[{_KANA}{_HANGUL}{_THAI}]")
_JOINS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))|(?<=\w)['’]s\b|\u00ad")
_ACCENTS = re.compile("[\u0300-\u036f]")
_BARRED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})

_SCRIPTS = {
    "en": "A-Za-z\u00c0-\u024f",
    "zh": _HAN,
    "ja": _KANA,
    "ko": _HANGUL,
    "th": _THAI,
    "ru": "\u0400-\u04ff",
    "el": "\u0370-\u03ff",
    "he": "\u0590-\u05ff",
    "ar": "\u0600-\u06ff",
    "hi": "\u0900-\u097f",
}
# One Chinese character weighs as much as one word of an alphabet.
_RUNS = re.compile(
    "|".join(f"(?P<{code}>[{chars}]{'' if code in ('zh', 'ja', 'ko') else '+'})" for code, chars in _SCRIPTS.items())
)

_STOP_TEXT = """
a about also am an and any are as at be been being but by can could did do does each for from had has have he her his
how i if in into is it its me my of on or our she should so such than that the their them then there these they this
those to was we were what when where which while who whom whose why will with would you your
的 了 和 与 及 或 是 在 有 为 对 把 被 从 都 也 就 而 之 其 这 那 等 中 吗 呢 请 我 你 他 她 它 什么 哪些 哪个 多少 以及
"""
STOP_WORDS = frozenset(_STOP_TEXT.split())


def fold(text: str) -> str:
    """Return a text in lower case, without accents or compatibility forms."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_BARRED)


def words(text: str) -> list[str]:
    """The folded words of a text, in order. "3.10" and "c++" stay whole, and "1,234" is "1234"."""
    text = fold(text)
    if "," in text or "'" in text or not text.isascii():
        text = _JOINS.sub("", text)
    if text.isascii():
        return _ASCII_WORD.findall(text)
    found: list[str] = []
    for match in _WORD.finditer(text):
        run = match[1]
        if run is None:
            found.append(match[0])
        elif _NOT_CHINESE.search(run):
            found.extend(run[at : at + 2] for at in range(max(1, len(run) - 1)))
        else:
            import rjieba

            found.extend(rjieba.cut(run))
    return found


def terms(text: str) -> list[str]:
    """The words that carry meaning, with English ones stemmed."""
    return spaced_terms(text).split()


def spaced_terms(text: str) -> str:
    """The `terms`, with one space or more between them."""
    return " ".join(map(_TERMS.__getitem__, text.split()))


def rarity(having: int, total: int) -> float:
    """The weight of a term in any ranking, given how many of the texts have it: its inverse document frequency."""
    return math.log(1 + total / (1 + having))


def language_of(text: str) -> str:
    """The main language of the text's script: "en" for any Latin text, "ru" for any Cyrillic."""
    if text.isascii():
        return "en"
    counts = Counter(match.lastgroup or "en" for match in _RUNS.finditer(text[:2000]))
    if counts["ja"] * 10 > counts["zh"]:
        counts["ja"] += counts.pop("zh", 0)
    return counts.most_common(1)[0][0] if counts.total() else "en"


class _TermCache(dict[str, str]):
    """The terms of each run of characters between spaces. A long text repeats most of its runs."""

    MAX_LENGTH, MAX_ENTRIES = 40, 50_000  # characters of a run that is kept, and runs

    def __missing__(self, run: str) -> str:
        if run.isascii() and run.replace(".", "", 1).isdigit() and run[0] != "." != run[-1]:
            return run  # a sheet has a million figures, and few of them twice
        if run.isascii() and run.isalnum() and not run.isalpha():
            return run.lower()  # and as many codes, which would crowd the words out
        found = " ".join([_stem(word) if word.isalpha() else word for word in words(run) if word not in STOP_WORDS])
        if len(self) >= self.MAX_ENTRIES:
            self.clear()
        if len(run) <= self.MAX_LENGTH:
            self[run] = found
        return found


_TERMS = _TermCache()


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    if not word.isascii():
        return word
    import snowballstemmer  # type: ignore[import-untyped]

    # A stemmer keeps state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))

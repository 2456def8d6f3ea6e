"""From a question to queries: the first round's, and those that follow from what was read."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from searchos_nb.brief.discovery import new_terms
from searchos_nb.brief.facets import BY_NAME, FACETS, OVERVIEW, asked_in
from searchos_nb.values import language_of, terms

MOST_KEYWORDS = 16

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


class Query(NamedTuple):
    text: str
    facet: str


def keywords(question: str) -> str:
    """The question as one would type it into a search box."""
    return _content(_POLITE.sub(" ", _bare(question))) or question.strip()


def subject(question: str) -> str:
    """What the question is about, without the words that say what it wants to know of that."""
    text = _bare(question)
    framing = "|".join(facet.asks for facet in FACETS)
    text = _POLITE.sub(" ", re.sub(framing, " ", text, flags=re.I))
    return _content(_VAGUE.sub(" ", text)) or keywords(question)


def compared(question: str) -> list[str]:
    """The subject of each side of a comparison. What a page says of one side alone bears on it too."""
    text = re.sub(r"^.*\b(?:between|compare|comparison of) (?!to |with )", "", _bare(question), flags=re.I)
    parts = [subject(part).split() for part in _VERSUS.split(text) if part.strip()]
    if "comparison" not in wanted_by(question) or len(parts) != 2:
        return []
    left, right = parts
    if len(left) != len(right) and set(left).isdisjoint(right):  # "lists and tuples in Python" share their end
        left, right = left + right[1:], left[:-1] + right
    return [" ".join(left), " ".join(right)] if left != right else []


def follow_ups(question: str, texts: Iterable[str], asked: Collection[str] = (), limit: int = 3) -> list[str]:
    """Queries for the terms that `texts` use and that neither the question nor the `asked` queries did."""
    return [f"{subject(question)} {term}" for term in new_terms(texts, " ".join([question, *asked]), limit)]


def first_round(question: str, own: Sequence[str], breadth: int) -> list[Query]:
    """All of the user's own queries are asked, however many they are."""
    if own:
        return [Query(text, text) for text in own]
    sides = [Query(side, "comparison") for side in compared(question)]
    return [Query(keywords(question), OVERVIEW), *sides, *_about(question, facets_for(question))][:breadth]


def next_round(
    question: str, missing: Sequence[str], texts: Iterable[str], asked: Collection[str], breadth: int
) -> list[Query]:
    """Facets that still lack evidence take turns with new terms."""
    gaps = [query for query in _about(question, missing) if query.text not in asked]
    leads = [Query(text, OVERVIEW) for text in follow_ups(question, texts, asked, breadth)]
    return [query for query in chain.from_iterable(zip_longest(gaps, leads)) if query][:breadth]


def wanted_by(question: str) -> tuple[str, ...]:
    return asked_in(_bare(question))


def facets_for(question: str) -> list[str]:
    """Every facet, in the order in which they are worth a search."""
    return list(dict.fromkeys([*wanted_by(question), *_LIKELIEST, *BY_NAME]))


def _about(question: str, facets: Iterable[str]) -> list[Query]:
    topic, language = subject(question), language_for(question)
    added = {name: BY_NAME[name].search_words(language) if name in BY_NAME else "" for name in facets}
    # A sub-query that found nothing is tried again in plainer words.
    return [Query(f"{topic} {words}" if words else subject(name), name) for name, words in added.items()]


def language_for(question: str) -> str:
    """Someone who writes "python asyncio 超时" reads Chinese."""
    return language_of(re.sub("[A-Za-z]+", "", question)) if re.search("[\u4e00-\u9fff]", question) else "en"


def _bare(question: str) -> str:
    return " ".join(_PUNCTUATION.sub(" ", question).split())


def _content(text: str) -> str:
    if re.search("[\u4e00-\u9fff]", text):
        import rjieba

        # Cut into words first: the 中 of 中国 joins nothing.
        text = "".join(" " if word in _CHINESE_JOINS else word for word in rjieba.cut(text))
    kept = (word for word in text.split() if terms(word) or (word.isupper() and len(word) > 1))
    return " ".join(list(dict.fromkeys(kept))[:MOST_KEYWORDS])

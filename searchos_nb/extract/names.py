"""Telling whether a page is about a row."""

import re
from urllib.parse import urlsplit

from searchos_nb.extract.anchor import locate
from searchos_nb.extract.judge import Goal
from searchos_nb.pages import Document, Span
from searchos_nb.values import terms, words

OWN = 0.3  # the least `aboutness` of a row's own page
OPENING = 2000  # characters: where a page says which of several namesakes it is about

SEPARATOR = r"\s[-–—|:·»]+\s|\s*[|｜]\s*|:\s"  # between the parts of a title
_ASIDE = re.compile(r"\s*[(（][^()（）]*[)）]|,.*")
_NO_PART_OF_A_NAME = {"the", "inc", "ltd", "llc", "plc", "corp", "corporation", "co", "gmbh", "ag", "sa"}


def loose_name(name: str) -> str:
    """Equal for "Gambia, The" and "The Gambia"; never for "GPT-4" and "GPT-4o"."""
    parts = [word for word in words(name) if word != "the"]
    return " ".join(parts if re.search(r"\d", name) else sorted(parts))


def has_letters(name: str) -> bool:
    return bool(re.search(r"[^\W\d]", name))


def topic_of(goal: Goal) -> str:
    """The words that may stand beside a row's name without making it another."""
    return " ".join([goal.plan.scope or goal.question, *(goal.columns[column].name for column in goal.key)])


def aboutness(name: str, title: str, topic: str = "") -> float:
    """From 0, when no part of the title holds the whole name, to 1, when a part is the name and no more.

    Words of the `topic` may stand beside the name: for a question on lakes, "Lake Geneva" is about "Geneva".
    """
    wanted, expected = set(words(name)) - _NO_PART_OF_A_NAME, set(terms(topic))
    if not wanted:
        return 0
    if not has_letters(name):  # many things have a version 3.1, and "UTF-8" is not number 8
        owners = set(terms(" ".join(re.findall(r"(?<= )[A-Z]\w+", topic)))) or expected
        alone = re.search(rf"(?<!\w-)(?<![\d.]){re.escape(name)}(?!\d)", title)
        if not alone or (owners and not owners & set(terms(title))):
            return 0
    parts = (title, *re.split(SEPARATOR, title))
    return max(_share(wanted, part, expected) * (1 - place / 100) for place, part in enumerate(parts))


def _share(wanted: set[str], part: str, expected: set[str]) -> float:
    if not wanted <= set(words(part)):
        return 0
    tokens = _ASIDE.sub("", part).split()
    named = [place for place, token in enumerate(tokens) if wanted & set(words(token))]
    extra = {
        place
        for place, token in enumerate(tokens)
        if set(terms(" ".join(set(words(token)) - wanted - _NO_PART_OF_A_NAME))) - expected
    }
    if not named:  # it stands in an aside only
        return OWN / 2
    if any(map(has_letters, wanted)):
        # Words before a name, or a capital or a number after it, make another name: "South Sudan", "Niger River".
        after = named[-1] + 1
        if min(extra, default=after) < after or (after in extra and not tokens[after].islower()):
            return OWN / 2
    unexplained = len(extra) + len(set(words(part)) - wanted - _NO_PART_OF_A_NAME) / 10
    return OWN + (1 - OWN) / (1 + unexplained)


def mentions(text: str, name: str, topic: str = "") -> bool:
    """Whether a name stands in a text by itself, and not only within a longer one such as "Gamma Holding"."""
    expected, start = set(terms(f"{topic} {name}")), 0
    while span := locate(text, name, Span(start, len(text))):
        before = re.search(r"\b[A-Z]\w* \Z", text[: span.start]) if has_letters(name) else None
        after = re.match(r"[ -][A-Z]\w*", text[span.end :])
        beside = {word for near in (before, after) if near for word in words(near[0])} - _NO_PART_OF_A_NAME
        if set(terms(" ".join(beside))) <= expected:
            return True
        start = span.end
    return False


def is_own(name: str, title: str, topic: str = "") -> bool:
    return aboutness(name, title, topic) >= OWN


def in_context(context: str, page: Document) -> bool:
    """Whether a page opens with some of what tells a row from its namesakes, or has it in a field."""
    if not context:
        return True
    opening = set(words(" ".join([page.title, page.text[:OPENING], *(f.value.text[:100] for f in page.fields)])))
    return any(set(words(part)) <= opening for part in context.split(", "))


def url_shape(url: str) -> str:
    """Equal for sibling pages of a site."""
    parts = urlsplit(url)
    return re.sub(r"\d+", "0", f"{parts.hostname or ''}{parts.path.rstrip('/').rpartition('/')[0]}")

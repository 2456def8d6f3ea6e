"""Deciding whether a name, a title or a page is about a given entity.

The answer is same, different or unsure, and only a judge may settle what is unsure.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal
from urllib.parse import urlsplit

from cleanco import basename

from searchos_nb.extract.claims import locate
from searchos_nb.extract.judge import Goal, TargetRow
from searchos_nb.pages import Document, Span
from searchos_nb.text import terms, words
from searchos_nb.text.patterns import ASIDE

Match = Literal["same", "different", "unsure"]

OPENING_LENGTH = 2000  # characters: where a page says which of several namesakes it is about
LEAD_LENGTH = 300
SEPARATOR = r"\s[-–—|:·»]+\s|\s*[|｜]\s*|:\s"  # between the parts of a title

_SIGNS = re.compile(r"(?<=\w)[+#−-]+(?![\w+#−-])|(?<![\w.])[−-](?=\d)")  # of "AB+" and "-5"


def has_letters(name: str) -> bool:
    """Whether a name is more than a number, such as the version "3.1"."""
    return bool(re.search(r"[^\W\d]", name))


@lru_cache(maxsize=100_000)
def _name_words(name: str) -> tuple[str, ...]:
    """A name's words in reading order, without "the" or a company's legal form."""
    if " " in name and name.rstrip(".")[-1:].isalpha():
        name = basename(name, prefix=False) or name
    if name.count(",") == 1 and not re.search(r"\d", name):  # "Korea, South"
        name = " ".join(reversed(name.split(",")))
    return tuple(word for word in words(name.replace("&", " and ")) if word != "the")


def _legal_form(name: str) -> set[str]:
    """The words of a company's legal form, such as "ag" or "inc"."""
    name = name.replace(".", "")
    return set(words(name)) - set(_name_words(name)) - {"the"}


def name_key(name: str) -> str:
    """Return a key that is equal for "Gambia, The" and "The Gambia". Word order, signs and every digit count."""
    return " ".join((*_name_words(name), *_SIGNS.findall(name.replace("−", "-"))))


def match_names(a: str, b: str) -> Match:
    """Say whether two names are one entity's. It is unsure if one has all the other's words, or another legal form."""
    if name_key(a) == name_key(b):
        form_a, form_b = _legal_form(a), _legal_form(b)
        return "unsure" if form_a and form_b and form_a != form_b else "same"  # "Acme AG" and "Acme Inc."
    first, second = set(_name_words(a)), set(_name_words(b))
    return "unsure" if first and second and (first <= second or second <= first) else "different"


def match_title(name: str, title: str, topic: str = "") -> Match:
    """Whether a title is that of the entity's own page.

    Words of the `topic` may stand beside the name: for a question on lakes, "Lake Geneva" is "Geneva".
    """
    wanted = _name_words(name)
    if not wanted or not set(wanted) <= {*words(title), "and"}:
        return "different"
    parts = (title, *re.split(SEPARATOR, title))
    if not has_letters(name):
        return "same" if _is_numbered(name, title, parts, topic) else "unsure"
    expected = set(terms(topic))
    parts += _runs_of_parts(title, len(re.split(SEPARATOR, name)))
    return "same" if any(_is_name(name, part, expected) for part in parts) else "unsure"


def _runs_of_parts(title: str, length: int) -> tuple[str, ...]:
    """Each run of so many of a title's parts, for a name that has several, as "Rivers: a history" does."""
    parts = re.split(SEPARATOR, title) if length > 1 else []
    return tuple(" - ".join(parts[at : at + length]) for at in range(len(parts) - length + 1))


def _is_name(name: str, part: str, expected: set[str]) -> bool:
    """Whether a part of a title is the name, with nothing beside it but the `expected` terms."""
    if match_names(name, part) == "same":
        return True
    part = ASIDE.sub(lambda aside: "" if expected & set(terms(aside[1])) else aside[0], part)
    wanted, found = _name_words(name), _name_words(basename(part, middle=True))
    if _SIGNS.findall(name) != _SIGNS.findall(part):
        return False
    if wanted == found:
        return match_names(name, part) == "same"
    starts = (at for at in range(len(found)) if found[at : at + len(wanted)] == wanted)
    beside = (" ".join(found[:at] + found[at + len(wanted) :]) for at in starts)
    return any(set(terms(extra)) <= expected for extra in beside)


def _is_numbered(number: str, title: str, parts: Iterable[str], topic: str) -> bool:
    """Whether a title is that of an entity whose name is a number.

    Many things have a version 3.1, so a word of the topic must stand before it, and the title must name its owner.
    """
    expected = set(terms(topic))
    owners = set(terms(" ".join(re.findall(r"\b[A-Z]\w+", topic)))) or expected
    firsts: dict[str, str] = {}  # "Rule 7: amending Rule 5" is about the first
    for word, figure in re.findall(r"(\w+)[ #]+(?=(\d+(?:[.:/-]\d+)*))", title):
        firsts.setdefault(word.casefold(), figure)
    before = re.findall(rf"(\w+)[ #]+{re.escape(number)}(?!\.?\d)", title)
    own = (word for word in before if firsts.get(word.casefold(), number).startswith(number))
    led = number in parts or any(expected.intersection(terms(word)) for word in own)
    return led and bool(owners & set(terms(title)))


def match_page(subject: TargetRow, page: Document, topic: str, *, linked: bool = False) -> Match:
    """Whether a page is about this row alone. `linked` says that a list links the row's name, and no other, to it."""
    # The question may name other rows, whose words must not pass for the topic's: "South" beside "Sudan".
    rivals = [other for other in subject.others if match_title(other, page.title, topic) == "same"]
    if any(len(name_key(other)) >= len(name_key(subject.name)) for other in rivals if not _is_alike(other, subject)):
        return "unsure" if match_title(subject.name, page.title) == "same" else "different"
    found = [_match_product(name, page, topic) or match_title(name, page.title, topic) for name in subject.names]
    if "same" in found and (linked or in_context(subject.context, page)):
        return "same"
    if linked and not rivals:  # a link may lead to the row's page under another title, or to another thing's
        return "same" if any(_leads_with(page, name) for name in subject.names) else "unsure"
    if linked:
        return "different"
    return "different" if set(found) == {"different"} else "unsure"


def _match_product(name: str, page: Document, topic: str) -> Match | None:
    """Whether the one product that a page offers is this entity. None if it leaves that to the page's title.

    A brand and a colour make no other product. Any other word may, even after a dash: "Kettle - Spare Lid".
    """
    fields = [field for field in page.fields if field.parents == ("Product",)]
    names = {field.value.text for field in fields if field.label == "name"}
    if not names and any(field.label.lower() == "price" for field in page.fields):  # a shop that declares nothing
        tops = (p.text for p in page.passages if p.kind == "heading" and len(p.headings) == 1)
        names = {
            top for top in tops if re.search(SEPARATOR, top)
        }  # in a title, its last part would pass for the site's
    if len(names) != 1 or not has_letters(name):
        return None
    declared = {field.label: field.value.text for field in fields} | {"name": names.pop()}
    incidental = {"by", *words(declared.get("color", "")), *name_key(declared.get("brand", "")).split()}

    def telling_words(text: str) -> list[str]:
        return [word for word in name_key(text).split() if word not in incidental]

    wanted = telling_words(name)
    offered = telling_words(_without_colours(declared["name"]))
    if wanted and wanted in (offered, telling_words(declared["name"])):
        return "same"
    # A shop may put the finish last: "Birka Stool - oak" is the "Birka oak stool".
    *parts, last = map(telling_words, re.split(SEPARATOR, declared["name"]))
    rest = [word for part in parts for word in part]
    if wanted and any(wanted == rest[:at] + last + rest[at:] for at in range(len(rest))):
        return "same"
    extra = set(terms(" ".join(word for word in offered if word not in wanted)))
    return "unsure" if set(wanted) <= set(offered) and not extra <= set(terms(topic)) else None


def _without_colours(product: str) -> str:
    """A product's name without a last part that only gives its colours, as "- Black & Silver" does."""
    from PIL.ImageColor import colormap  # the names that CSS knows

    *_, last = re.split(rf"{SEPARATOR}|, | \(", product)
    is_colour = last != product and all(word in colormap or word in ("and", "light", "dark") for word in words(last))
    return product.removesuffix(last).rstrip(" -–—|:,(") if is_colour else product


def _leads_with(page: Document, name: str) -> bool:
    """Whether a page has the name in its title, its first heading, a field or its first words."""
    heading = next((passage.text for passage in page.passages if passage.kind == "heading"), "")
    places = (page.title, heading, *(field.value.text[:100] for field in page.fields))
    wanted = set(_name_words(name)) - {"and"}
    return any(wanted <= set(words(place)) for place in places) or bool(locate(page.text[:LEAD_LENGTH], name))


def _is_alike(other: str, subject: TargetRow) -> bool:
    """Whether another row is a namesake, which only its context and not a title can tell apart."""
    return bool(subject.context) and name_key(other) == name_key(subject.name)


def title_likeness(name: str, title: str) -> float:
    """Score from 0 to 1 how well a title fits a name, for choosing among pages that are unsure.

    The score is the share of the name's words in the title, less a little for each word that the title adds.
    """
    wanted = set(terms(name)) or set(words(name))
    parts = (set(terms(part)) for part in (title, *re.split(SEPARATOR, title)))
    return max(len(wanted & part) / (len(wanted) + len(part - wanted) / 10) for part in parts) if wanted else 0


def topic_of(goal: Goal) -> str:
    """Return the words that may stand beside a row's name without making it another entity's."""
    return " ".join([goal.plan.scope or goal.question, *(goal.columns[column].name for column in goal.key)])


def mentions(text: str, name: str, topic: str = "") -> bool:
    """Whether a name stands in a text by itself, and not only within a longer one such as "Gamma Holding"."""
    expected = set(terms(f"{topic} {name}"))
    start = 0
    while span := locate(text, name, Span(start, len(text))):
        before = re.search(r"\b[A-Z]\w* \Z", text[: span.start]) if has_letters(name) else None
        after = re.match(r"[ -][A-Z]\w*", text[span.end :])
        longer = f"{before[0] if before else ''}{name}{after[0] if after else ''}"
        if set(terms(" ".join(_name_words(longer)))) <= expected:
            return True
        start = span.end
    return False


def in_context(context: str, page: Document) -> bool:
    """Whether a page opens with some of what tells a row from its namesakes, or has it in a field."""
    if not context:
        return True
    opening = set(words(" ".join([page.title, page.text[:OPENING_LENGTH], *(f.value.text[:100] for f in page.fields)])))
    return any(set(words(part)) <= opening for part in context.split(", "))


def url_shape(url: str) -> str:
    """Return an address without its last part and with 0 for each number, so that sibling pages compare equal."""
    parts = urlsplit(url)
    return re.sub(r"\d+", "0", f"{parts.hostname or ''}{parts.path.rstrip('/').rpartition('/')[0]}")

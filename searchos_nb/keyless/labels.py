"""How well one label fits one column: by spelling, by meaning and by the values under it."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean, median
from typing import NamedTuple

from searchos_nb.keyless.lexicon import (
    GENERIC_WORDS,
    YEAR,
    content_words,
    is_rank,
    name_different_facts,
    specific_stems,
    stem,
    stems,
    word_likeness,
)
from searchos_nb.keyless.models.dense import Array
from searchos_nb.pages.labels import has_digit
from searchos_nb.text import words
from searchos_nb.text.patterns import ASIDE, without_aside
from searchos_nb.values import Column, Convention, Unreadable, read
from searchos_nb.values.names import CODED, holds_contacts, holds_years
from searchos_nb.values.periods import for_period, period_conflict
from searchos_nb.values.units import is_money, measure_of, measure_phrases, measures_in

SURE = 0.8  # a score that needs no second opinion
EXACT = 0.95
SYNONYM = 0.35  # the least likeness of two words, for one to stand for the other
SAME_SENSE = 0.62  # and for them to say the same, as "founded" and "established" do
_FIGURE = re.compile(r"\W*\d[\d,.]*[kKM]?(?![\w/-])")
# A heading over fields that are not the row's, but those of a party to it or of a thing that comes with it.
_OTHER_SUBJECT = re.compile(
    r"(?i)(?:our |the )?(parent|supplier|distributor|seller|agent|pack|charger|adapter|battery|accessor)"
    r"(?:s|y|ies|ag(?:e|ing))?(?: company| details| information)?$"
)
_CHARGE = re.compile(r"(?i)(shipping|delivery|tax)")  # the "price" under one of these is not the row's
_LATER_DATE = re.compile(r"(?i)\b(?:due|end|expir\w+|deadline|clos\w+|renewal|until)\b")
# In a label, these leave a figure what it is.
_NEUTRAL = (GENERIC_WORDS - {"list"}) | stems(
    "approx est estimate unit current latest retail selling surface product item level"
)
_DOER = ("er", "or")  # endings
_UNNAMED = stems("name title 名称")  # headers that leave it to the page to say what a row is

Vectors = Mapping[str, Array]


@dataclass(frozen=True)
class LabelOffer:
    """A table's column or a page's field."""

    slot: str
    label: str
    samples: tuple[str, ...]
    style: Convention | None = None
    naming: float = 0  # from 0 to 1: how much it looks like the column that names a table's rows
    coded: bool = False  # most of its values are codes that tell the rows apart, such as "24-1095"
    around: str = ""  # what a caption or a note says of its figures' scale and currency
    over: str = ""  # its table's caption or heading
    section: str = ""  # the heading over a field, unless that is the page's own
    subject: str = ""  # what the rows are, as a table's first header says: "Store", beside "Store revenue"
    dated: bool = False  # each value's year is given beside it or over it, so it can hold a column for each year
    header: str = ""  # as written, where the label adds words from over the table
    path: str = ""  # where schema.org's vocabulary has it, if it is declared and not shown
    pattern: str = ""  # for the part of its value that is the figure
    once: bool = True  # the page has no other value under this label
    links: tuple[str, ...] = ()  # where some of its values lead
    ranks: bool = False  # it numbers the rows from 1
    constant: bool = False  # the same in every row of its table

    @property
    def wordy(self) -> bool:
        """Whether its values are sentences."""
        return fmean(len(without_aside(text.partition("\n")[0]).split()) for text in self.samples) > 8


class LabelMatch(NamedTuple):
    """A label, and how well it fits a column."""

    offer: LabelOffer
    score: float
    odds: float = 3  # as a logit, before the reader is asked
    is_doubtful: bool = False  # whatever its score, it is no more than a suggestion
    is_link: bool = False  # it is for where the rows' names lead, and so leaves the names to the key


def likeness(name: str, label: str, vectors: Vectors) -> float:
    """From 0 to 1: whether each word of a name has its like in a label, the reverse, and the sense of the whole."""
    if content_words(name) == content_words(label):
        return float(bool(content_words(name)) or name == label)
    wanted = label_words(without_aside(name))
    offered = label_words(label)
    core = label_words(without_aside(label))
    if not (wanted and core):
        return 0
    if "".join(wanted) == "".join(core):  # "home town" and "hometown"
        return EXACT
    recall = _covered(wanted, offered, vectors)
    precision = _covered(core, label_words(name), vectors)
    spelling = _covered(wanted, offered, {}) * (0.6 + 0.4 * _covered(core, label_words(name), {}))
    sense = _cosine(plain_phrase(without_aside(name)), plain_phrase(label), vectors)
    return 0.5 * max(spelling, sense) + 0.35 * recall + 0.15 * precision - 0.001 * len(offered)


def _cosine(a: str, b: str, vectors: Vectors) -> float:
    return float(vectors[a] @ vectors[b]) if a in vectors and b in vectors else 0


def plain_phrase(label: str) -> str:
    """A label as plain words, without its years."""
    return " ".join(YEAR.sub("", label).replace(">", " ").replace("_", " ").split())


def label_words(label: str) -> tuple[str, ...]:
    """A label's meaningful words, without its years unless it has no others."""
    return content_words(plain_phrase(label)) or content_words(label)


def _telling_words(label: str) -> list[str]:
    """The words of a label that say which fact it is of, and so not its unit, its year or "total"."""
    for unit, _ in measure_phrases(label):
        label = re.sub(rf"(?<![^\W_]){re.escape(unit)}(?![^\W_])", " ", label)
    undated = re.sub(r"(?i)\b(?:as (?:of|at)|per (?:unit|year|annum))\b.*", "", plain_phrase(label))
    return [word for word in content_words(undated) if stem(word) not in _NEUTRAL]


def _covered(these: Sequence[str], those: Sequence[str], vectors: Vectors) -> float:
    """From 0 to 1: how well each of these words has its like among those. Generic words count less."""
    best = [
        max((max(word_likeness(w, other), _cosine(w, other, vectors)) for other in those), default=0) for w in these
    ]
    return fmean(best, [0.25 if stem(word) in GENERIC_WORDS else 1 for word in these])


@lru_cache(maxsize=20_000)
def suitability(column: Column, offer: LabelOffer) -> float | None:
    """What the values under a label add to its score, or None if they cannot be the column's."""
    label, samples = offer.label, offer.samples
    raws, figures = [], []
    for text in samples:
        with suppress(Unreadable):
            found = read(text, column, label=label, around=offer.around, convention=offer.style)
            raws.append(text[found.start : found.end])
            figures.append(found.data if isinstance(found.data, int | float) else 0)
    if column.type == "url" and offer.links:
        return 0
    has_form = is_money(column) or re.search(r"(?i)(?:mail|phone)$", column.name)
    if has_form and offer.links and not re.search(r"[\d@]", "".join(samples)):
        return None  # a button, such as "See price"
    # Words such as "Call us" stand for a missing figure, and do not count against the figures.
    stated = [text for text in samples if re.search(r"\d", text)] if column.numeric else samples
    if len(raws) < max(1, len(stated) / 2):
        return None
    years = fmean(bool(YEAR.fullmatch(raw)) for raw in raws) > 0.7
    if column.type == "date" or holds_years(column):
        counts = not years and all(raw.isdecimal() for raw in raws)  # "0203" reads as a year
        if counts or (years and any(measure.unit not in ("", "year") for measure in measures_in(label))):
            return None
        if offer.wordy:
            return -0.2
        return 0.15 if years == column.numeric else 0
    if not column.numeric:
        return 0
    measured = bool(measures_in(label)) or fmean(bool(re.search(r"[^\d\s.,+−-]", raw)) for raw in raws) > 0.5
    is_rate = measure_of(column).unit == "percent" or "rate" in stems(column.name) - stems(f"{label} {offer.over}")
    if is_rate and not measured and median(figures) > 1000:
        return None  # thousands are counts
    if measure_of(column):
        return (0.15 if measured else -0.1) - (0.2 if offer.wordy or years else 0)
    return -((0.1 if measured else 0) + (0.1 if years else 0) + (0.2 if offer.wordy else 0))


def match_label(
    column: Column, offer: LabelOffer, vectors: Vectors, *, key: bool = False, period: str = ""
) -> LabelMatch | None:
    """Score a label for a column, or for the `key`. None if it cannot be that column's for the `period`."""
    if column.label:  # the user's own choice
        if content_words(column.label) not in map(content_words, (offer.label, offer.header)):
            return None
        # Of two columns with one label, the one for the value's period must come first.
        return LabelMatch(offer, 1.9 if period_conflict(column, *offer.samples[:1], offer.label, offer.around) else 2)
    if name_different_facts(column.name, offer.label) or period_conflict(for_period(column, period), offer.label):
        return None
    if (suits := suitability(column, offer)) is None:
        return None
    years = YEAR.findall(offer.label)  # the label with the column's year wins, or else the one with the latest
    suits += 0.05 * bool(set(years) & set(YEAR.findall(column.name))) + int(max(years, default=0)) / 1e7
    like = _label_likeness(column, offer, vectors)
    if key and column.type == "text":
        said = stems(offer.label)
        naming = float(offer.coded) if CODED.search(column.name) else offer.naming
        if not naming and not specific_stems(without_aside(column.name)) & said and like < SURE:
            return None
        like = max(like, 0.9 * naming if said - stems(column.name) <= _UNNAMED else 0)
        suits += 0.3 * (naming - 0.6) if naming else 0
    if offer.ranks and is_rank(column.name):
        like = max(like, 0.9 - int(offer.slot) / 40)  # the leftmost wins
    if _needs_better_label(column, offer, like, vectors):
        return None
    is_doubtful = not (key and column.type == "text") and _may_be_another_fact(column, offer, like, vectors)
    if like >= SURE:
        return LabelMatch(offer, like + max(0, suits) / 2, is_doubtful=is_doubtful)
    is_unit = ASIDE.fullmatch(offer.label)  # which does not say what is measured
    return None if is_unit else LabelMatch(offer, min(like + suits, SURE - 0.01), 3 * like + 10 * suits, is_doubtful)


def _may_be_another_fact(column: Column, offer: LabelOffer, like: float, vectors: Vectors) -> bool:
    """Whether a label may be of a fact next to the column's. Neither its values nor the reader can tell."""
    parents, _, label = offer.label.rpartition(" > ")
    other = _OTHER_SUBJECT.match(offer.section) or (_CHARGE.fullmatch(parents) if is_money(column) else None)
    if other and other[1].lower() not in f"{column.name} {offer.subject} {label}".lower():
        return True
    if column.type == "date" and not specific_stems(label) and _LATER_DATE.search(column.name):
        return not _LATER_DATE.search(f"{parents} {offer.over} {offer.section}")  # a plain date is when it happened
    if like < EXACT and column.type != "date" and _adds_a_kind_of_value(column, label, parents):
        return True
    is_a_phrase = {"this", "how"} & set(words(label)) - set(words(column.name))  # such as "About this edition"
    return bool(is_a_phrase) or _mixes_doer_and_deed(column.name, label) or _differs(column, offer, like, vectors)


def _differs(column: Column, offer: LabelOffer, like: float, vectors: Vectors) -> bool:
    """Whether a label has a word more, a word less or one word for another: "Seat height" for "Height"."""
    parents, _, label = offer.label.rpartition(" > ")
    remark = [word for aside in ASIDE.findall(label) if not YEAR.search(aside) for word in _telling_words(f"({aside})")]
    own = _telling_words(label)
    named = _telling_words(column.name if remark else without_aside(column.name))  # a bracket counts against a bracket
    is_same = column.name == offer.header or (like == EXACT and not remark)  # "Head count" and "Headcount"
    if is_same or not (named and own):
        return False
    idle = "" if column.numeric else f"{offer.subject} name title type {'address' * holds_contacts(column)}"
    lacking = _unlike(named, f"{offer.label} {offer.over} {offer.section} {idle}")
    added = _unlike(own, f"{column.name} {column.description} {offer.subject} {parents} {idle}")
    if any(map(has_digit, lacking)) and any(map(has_digit, added)):  # "p95" and "p99", or "four-year" and "six-year"
        return True
    if column.type in ("date", "url", "bool"):  # "Order date" is no "Delivery date"
        return column.type == "date" and like < SURE and _covered(named, own, vectors) < SAME_SENSE
    # A table has few headers, so its "Sales region" is its region. A page's "Original language" is one field of many.
    is_close = (bool(offer.header) and len(added) == 1) or all(map(str.isdecimal, added))
    if not (column.numeric or lacking) and (is_close or not _unlike(named, parents)):
        return False  # also "ISBN-13" for "ISBN", and "Pole position > Driver" for "Pole position"
    if remark and (lacking or set(remark) & set(added)):
        return True
    if _unlike(named, offer.label) == named:  # then the reader may weigh it, unless it is akin: "Voters" for "Votes"
        return column.numeric and len(named) == len(words(label)) == 1 and named[0][:4] == own[0][:4]
    if lacking and added:  # they must mean the same, though only the reader can tell for an abbreviation
        return any(len(word) > 3 and _covered([word], lacking, vectors) < SAME_SENSE for word in added)
    return bool(lacking or added)


def _mixes_doer_and_deed(name: str, label: str) -> bool:
    """Whether two share a stem as "Publisher" and "Published" do. "Published by" names the doer."""
    own, other = ({word.removesuffix("s") for word in content_words(text)} for text in (name, label))
    pairs = ((a, b) for a in own - other for b in other - own if stem(a) == stem(b))
    return "by" not in words(f"{name} {label}") and any(a.endswith(_DOER) != b.endswith(_DOER) for a, b in pairs)


def _adds_a_kind_of_value(column: Column, label: str, parents: str) -> bool:
    """Whether a label is the column's name and then a word for other values: "Manager code", "Order value"."""
    *head, noun = words(without_aside(label)) or [""]
    name = words(without_aside(column.name))
    if not head or list(map(stem, head)) != list(map(stem, name)) or CODED.search(column.name):
        return False
    if not column.numeric:
        is_idle = stems(noun) <= stems(f"name type person {parents} {column.description}") or noun.isdecimal()
        return not (is_idle or holds_contacts(column))
    is_count = name[-1].endswith("s") and not head[-1].endswith("s")
    return noun == "code" or (is_count and stem(noun) in _NEUTRAL - stems("count number no"))


def _unlike(these: Sequence[str], text: str) -> list[str]:
    """Those of some words that a text has in no form."""
    return [word for word in these if not any(word_likeness(word, other) for other in content_words(text))]


def _label_likeness(column: Column, offer: LabelOffer, vectors: Vectors) -> float:
    """How like the column's name, or its description, a label is."""
    if column.name == offer.header:
        return 1
    like = max(likeness(name, offer.label, vectors) for name in (column.name, column.description) if name)
    said = stems(offer.label)
    if holds_years(column) and said and said | stems(column.name) <= GENERIC_WORDS:  # a "Date" holds a "Year"
        return max(like, 0.9)
    return like


def _needs_better_label(column: Column, offer: LabelOffer, like: float, vectors: Vectors) -> bool:
    """Whether the values are of a kind that seldom holds what was asked, and the label is not close enough for that.

    Such are a place in the list, a constant, a paragraph, and figures for a text column.
    """
    if like < SURE and offer.ranks:
        return True
    if like < EXACT and (offer.constant or (offer.wordy and column.type == "text")):
        return True
    are_names = offer.naming or (offer.coded and CODED.search(column.name))
    are_figures = not are_names and all(map(_FIGURE.match, offer.samples))
    if column.type == "text" and (vectors or like >= SURE) and are_figures:
        # Anything passes for text, so figures are a text column's only under a synonym of its name.
        own = _telling_words(without_aside(offer.label.rpartition(" > ")[2]))
        return any(_covered([word], label_words(column.name), vectors) < SYNONYM for word in own)
    return False

"""What a column is in schema.org's vocabulary, and so what else a page may call it or declare it as."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import yaml

from searchos_nb.extract import Goal
from searchos_nb.keyless.labels import EXACT, SURE, LabelMatch, LabelOffer, likeness, suitability
from searchos_nb.keyless.lexicon import YEAR, name_different_facts, roots, specific_stems, stems, wording_of
from searchos_nb.keyless.matching import LabelMatcher
from searchos_nb.keyless.offers import PAGE_TYPES
from searchos_nb.keyless.question import read_conditions
from searchos_nb.pages.labels import has_digit
from searchos_nb.text.patterns import without_aside
from searchos_nb.values import Column
from searchos_nb.values.units import measure_of, time_unit_in

# The least likeness of a column to a property. A thing has few dates and durations, so less tells those apart.
LIKE_A_DATE = 0.5
LIKE_A_HINT = 0.3

_COUNTED = r"(\d+) (\w+)"


class SchemaProperty(NamedTuple):
    """A property of schema.org, with where pages declare it and what they call it."""

    kind: str
    paths: list[str]  # the surest first
    names: list[str]
    translations: list[str]

    def is_called(self, label: str) -> bool:
        """Whether a label is one of its names, in any language."""
        return bool(roots(label)) and roots(label) in map(roots, (*self.names, *self.translations))

    def has_words_of(self, name: str) -> bool:
        """Whether a name only combines the words of its names."""
        return any(roots(name) <= roots(" ".join(names)) for names in (self.names, self.translations))

    def is_told_by(self, name: str) -> bool:
        """Whether such a name says enough. One word must end a name of its, as "Price" does and "Current" does not."""
        ends = roots(" ".join(other.rpartition(" ")[2] for other in (*self.names, *self.translations)))
        return self.is_called(name) or len(roots(name)) > 1 or roots(name) <= ends - {"name", "number", "total"}


@cache
def _vocabulary() -> list[SchemaProperty]:
    entries = yaml.safe_load(files(__package__).joinpath("vocabulary.yaml").read_text(encoding="utf-8"))
    properties = []
    for key, value in entries.items():
        kind, *paths = key.split()
        names, _, translations = value.partition("; ")
        properties.append(SchemaProperty(kind, paths, names.split(", "), translations.split(", ")))
    return properties


async def as_property(
    column: Column, question: str, offers: list[LabelOffer], matches: list[LabelMatch], matcher: LabelMatcher
) -> list[LabelMatch]:
    """The field that states the column's property, in place of its other `matches`, if the page has one.

    That is a field declared as the property, or else the only one shown under one of its names. A text that is shown
    under the column's very name stays.
    """
    known, fit = await _property_of(column, question, matcher)
    if not known or (known.kind == "text" and any(m.score >= EXACT and not m.offer.path for m in matches)):
        return matches
    if known.kind == "number" and fit == 1:
        matches = [m for m in matches if m.score >= EXACT or _may_be_figure_of(known, m.offer)]
    paths = ["startDate", *known.paths] if stems(column.name) == {"date"} else known.paths  # an event's, not its page's
    declared = sorted((offer for path in paths for offer in offers if offer.path == path), key=_remoteness)
    visible = [o for o in offers if fit == 1 and not o.path and (known.kind == "text" or has_digit(o.samples[0]))]
    shown = [offer for offer in visible if known.is_called(offer.label.removeprefix("Details > "))]
    shown = [offer for offer in shown if not name_different_facts(column.name, offer.label)]
    stating = [_counting(known, offer) for offer in (declared if shown[1:] else declared + shown) if offer.once]
    return [LabelMatch(o, SURE + fit / 5) for o in stating if suitability(column, o) is not None][:1] or matches


def _remoteness(declared: LabelOffer) -> int:
    """A thing's own facts come before its article's, and those before its page's, whose author may be an editor."""
    thing = declared.slot.partition(" > ")[0]
    if not PAGE_TYPES.fullmatch(thing):
        return 0
    return 2 if thing.endswith(("Page", "tags")) else 1


def _may_be_figure_of(known: SchemaProperty, offer: LabelOffer) -> bool:
    """Whether a field has a figure, and is not called as another property is: "Servings" holds no calories."""
    is_another = not known.is_called(offer.label) and any(other.is_called(offer.label) for other in _vocabulary())
    return has_digit(offer.samples[0]) and not is_another


def _counting(known: SchemaProperty, offer: LabelOffer) -> LabelOffer:
    """The offer without the word after its figure, if that is one of the property's own, as in "4 Portionen"."""
    counted = re.fullmatch(_COUNTED, offer.samples[0]) if known.kind == "number" else None
    if counted and roots(counted[2]) and roots(counted[2]) <= roots(" ".join(known.names + known.translations)):
        return replace(offer, samples=(counted[1],), pattern=rf"\A(\d+) {re.escape(counted[2])}\Z")
    return offer


async def _property_of(column: Column, question: str, matcher: LabelMatcher) -> tuple[SchemaProperty | None, float]:
    """The one property that the column names, in the vocabulary's words or in English like them, and how surely."""
    kind = _property_kind(column)
    name = " ".join(word for word in without_aside(column.name).split() if not time_unit_in(Column(word)))
    able = [known for known in _vocabulary() if kind in ("text", known.kind) and roots(name) and not column.label]
    named = [known for known in able if known.is_called(name)] or [k for k in able if k.has_words_of(name)]
    if counted := [k for k in able if f"number of {name.lower()}" in k.names and [k] != named]:
        # "Ratings" may be the scores, or how many there are.
        is_count = column.type == "integer" or re.search(rf"(?i)(?:how many|number of) {re.escape(name)}", question)
        return (counted[0], 1) if is_count else (None, 0)
    if named or not able:
        is_told = len(named) == 1 and (kind == "duration" or named[0].is_told_by(name))
        return (named[0], 1) if is_told else (None, 0)
    names = [(k, other) for k in able if k.kind == kind for other in k.names if specific_stems(other) - {"time"}]
    # If the models are missing, this also sets `matcher.fault`, so that a blank is not taken for an absence.
    vectors = await matcher.vectors([name, *(other for _, other in names)])
    # The question may spell out what the column's name only hints at.
    hints = stems(question) - stems(name) if kind in ("date", "duration") else set()
    fits = []
    for known, other in (pair for pair in names if not name_different_facts(name, pair[1])):
        least = LIKE_A_DATE if kind == "date" else SURE
        if specific_stems(other) - {"time"} <= hints:
            least = LIKE_A_HINT
        if (fit := likeness(name, other, vectors)) >= least:
            fits.append((known, fit))
    return max(fits, key=lambda pair: pair[1], default=(None, 0))


def described(goal: Goal, offers: Iterable[LabelOffer]) -> dict[str, Column]:
    """The goal's columns, as a table with these labels may call them.

    One with no description gets the English name of its property, which markup uses. One that the question names more
    fully, as "actual spend" does "Spend", gets that name where the labels show that the added word matters.
    """
    columns = dict(goal.columns)
    labels = {wording_of(YEAR.sub("", without_aside(offer.label))) for offer in offers}
    names = {wording_of(without_aside(column.name)) for column in columns.values()}
    wanted = _wanted_in(goal.question)
    for name, column in ((name, column) for name, column in goal.columns.items() if not column.description):
        named = [k.names[0] for k in _vocabulary() if roots(column.name) in map(roots, k.translations)]
        bare = without_aside(column.name)
        has_remark = bare != column.name and not measure_of(column)  # which says itself what is meant
        before = re.findall(rf"(?i)(?:([\w-]+) )?\b{re.escape(bare)}\b", wanted)
        if roots(column.name) and len(named) == 1:
            columns[name] = replace(column, description=named[0])
        elif len(before) == 1 and stems(before[0]) and not has_remark:
            full = f"{before[0]} {bare}"
            added, own, others = wording_of(before[0]), wording_of(bare), labels - names
            stand_apart = all(any(part in label for label in others) for part in (added, own))
            is_in_doubt = stand_apart or (column.numeric and added in others)
            if (is_in_doubt and own not in labels and name not in goal.key) or wording_of(full) in others:
                columns[name] = replace(column, name=f"{before[0]} {column.name}")
    return columns


@lru_cache(maxsize=16)
def _wanted_in(question: str) -> str:
    """A question without what it rules out. It is asked for on every row's page."""
    return read_conditions(question).topic


def _property_kind(column: Column) -> str:
    if column.numeric:
        return "duration" if time_unit_in(column) else "number"
    return "date" if column.type == "date" else "text"

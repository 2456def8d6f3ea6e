"""Which of a page's labels holds which column: by spelling, by meaning, by the values, and by asking the reader."""

import asyncio
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from searchos_nb.errors import ModelError
from searchos_nb.keyless.lexicon import (
    ASIDE,
    PLAIN,
    YEAR,
    alike,
    bare,
    content,
    contradict,
    is_rank,
    other_measure,
    stem,
    stems,
)
from searchos_nb.keyless.models import Embedder, Reader, ReaderAnswer
from searchos_nb.keyless.models.dense import Array
from searchos_nb.text import language_of
from searchos_nb.values import Column, Convention, Unreadable, read
from searchos_nb.values.names import holds_years
from searchos_nb.values.periods import conflict
from searchos_nb.values.units import measure_of, measures_in

SURE = 0.8  # a score that needs no second opinion
EXACT = 0.95
MIN_WORD_SIMILARITY = 0.35  # the least likeness of two words, for one to stand for the other
POSSIBLE = 0.2  # the least score of a label that is worth suggesting to the user
SHORTLIST = 8  # labels that the reader chooses among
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
    around: str = ""  # what a caption or a note says of its figures' scale and currency
    dated: bool = False  # each value's year is given beside it or over it, so it can hold a column for each year
    header: str = ""  # as written, where the label adds words from over the table
    declared: bool = False
    linked: bool = False
    ranks: bool = False  # it numbers the rows from 1
    constant: bool = False  # the same in every row of its table


class LabelMatch(NamedTuple):
    offer: LabelOffer
    score: float
    odds: float = 3  # as a logit, before the reader is asked


Scores = dict[str, list[LabelMatch]]  # by column id, best first


def wording_of(column: Column) -> list[str]:
    return [column.label] if column.label else [column.name, *filter(None, [column.description])]


def likeness(name: str, label: str, vectors: Vectors) -> float:
    """From 0 to 1: whether each word of a name has its like in a label, the reverse, and the sense of the whole."""
    if content(name) == content(label):
        return float(bool(content(name)) or name == label)
    wanted, offered, core = _words(bare(name)), _words(label), _words(bare(label))
    if not (wanted and offered):
        return 0
    if "".join(wanted) == "".join(core) or _initials(bare(name), label) or _initials(bare(label), name):
        return 0.95
    recall, precision = _covered(wanted, offered, vectors), _covered(core, _words(name), vectors)
    spelling = _covered(wanted, offered, {}) * (0.6 + 0.4 * _covered(core, _words(name), {}))
    return (
        0.5 * max(spelling, sense(bare(name), label, vectors)) + 0.35 * recall + 0.15 * precision - 0.001 * len(offered)
    )


def sense(a: str, b: str, vectors: Vectors) -> float:
    return cosine(_phrase(a), _phrase(b), vectors)


def cosine(a: str, b: str, vectors: Vectors) -> float:
    return float(vectors[a] @ vectors[b]) if a in vectors and b in vectors else 0


def _phrase(label: str) -> str:
    return " ".join(YEAR.sub("", label).replace(">", " ").split())


def _words(label: str) -> tuple[str, ...]:
    return content(_phrase(label)) or content(label)


def _initials(short: str, long: str) -> bool:
    letters = short.replace("&", "").replace(".", "")
    initials = "".join(word[0] for word in content(long.rpartition(" > ")[2]) if word != "s")
    return letters.isupper() and len(letters) > 1 and letters.lower() in (initials, initials[:-1])


def _covered(these: Sequence[str], those: Sequence[str], vectors: Vectors) -> float:
    if not (these and those):
        return 0
    joined = {a + b for a, b in pairwise(those)}  # "call sign" covers "callsign"
    best = [max(w in joined, *(max(alike(w, other), cosine(w, other, vectors)) for other in those)) for w in these]
    return fmean(best, [0.25 if stem(word) in PLAIN else 1 for word in these])


@lru_cache(maxsize=20_000)
def suitability(column: Column, offer: LabelOffer) -> float | None:
    """What the values under a label add to its score, or None if they cannot be the column's."""
    label, samples, raws = offer.label, offer.samples, []
    for text in samples:
        with suppress(Unreadable):
            found = read(text, column, label=label, around=offer.around, convention=offer.style)
            raws.append(text[found.start : found.end])
    if column.type == "url" and offer.linked:
        return 0
    # Words such as "Call us" stand for a missing figure, and do not count against the figures.
    stated = [text for text in samples if re.search(r"\d", text)] if column.numeric else samples
    if len(raws) < max(1, len(stated) / 2):
        return None
    years = fmean(bool(YEAR.fullmatch(raw)) for raw in raws) > 0.7
    wordy = fmean(len(bare(text.partition("\n")[0]).split()) for text in samples) > 8
    if column.type == "date" or holds_years(column):
        counts = not years and all(raw.isdecimal() for raw in raws)  # "0203" reads as a year
        return None if counts else -0.2 if wordy else 0.15 if years == column.numeric else 0
    if not column.numeric:
        return 0
    measured = bool(measures_in(label)) or fmean(bool(re.search(r"[^\d\s.,+−-]", raw)) for raw in raws) > 0.5
    if measure_of(column):
        return (0.15 if measured else -0.1) - 0.2 * (wordy or years)
    named = fmean(bool(re.match(r"[^\W\d]{3}", text)) for text in samples) > 0.7  # "Apollo 11" is no quantity
    return -0.1 * (measured + years) - 0.2 * (wordy or named)


def _is_misfit(column: Column, offer: LabelOffer, vectors: Vectors) -> bool:
    """Whether a label's values are of the wrong kind for a text column.

    Anything passes for text, so figures and paragraphs are a text column's only under a synonym of its name.
    """
    figures = fmean(bool(re.match(r"\W*\d[\d,.]*[kKM]?(?![\w/-])", text)) for text in offer.samples) > 0.7
    wordy = fmean(len(bare(text.partition("\n")[0]).split()) for text in offer.samples) > 8
    own = [word for word in _words(bare(offer.label.rpartition(" > ")[2])) if stem(word) not in PLAIN]
    if wordy:
        return column.type == "text" and not set(own) <= set(content(column.name))
    return (
        column.type == "text"
        and figures
        and any(_covered([w], _words(column.name), vectors) < MIN_WORD_SIMILARITY for w in own)
    )


def match(column: Column, offer: LabelOffer, vectors: Vectors, *, key: bool = False) -> LabelMatch | None:
    if column.label:  # the user's own choice
        if content(column.label) not in map(content, (offer.label, offer.header)):
            return None
        # Of two columns with one label, the one for the value's period must come first.
        return LabelMatch(offer, 1.9 if conflict(column, *offer.samples[:1], offer.label, offer.around) else 2)
    if contradict(column.name, offer.label) or other_measure(column.name, offer.label):
        return None
    if conflict(column, offer.label) or (suits := suitability(column, offer)) is None:
        return None
    like = max(likeness(name, offer.label, vectors) for name in wording_of(column))
    like = 1 if column.name == offer.header else like
    said = stems(offer.label)
    if holds_years(column) and said and said | stems(column.name) <= PLAIN:  # a "Date" holds a "Year"
        like = max(like, 0.9)
    years = YEAR.findall(offer.label)
    # Of labels that differ in their year alone, the column's year wins, or else the latest.
    suits += 0.05 * bool(set(years) & set(YEAR.findall(column.name))) + int(max(years, default=0)) / 1e7
    if key and column.type == "text":
        if not offer.naming and not stems(bare(column.name)) <= said and like < SURE:
            return None
        like = max(like, 0.9 * offer.naming * (said <= _UNNAMED))
        suits += 0.3 * (offer.naming - 0.6) if offer.naming else 0
    if offer.ranks:  # a place in the list is no measure of anything else
        like = max(like, 0.9) if is_rank(column.name) else like if like >= SURE else -1
    if (
        (like < 0 and offer.ranks)
        or (like < EXACT and offer.constant)
        or ((vectors or like >= SURE) and _is_misfit(column, offer, vectors))
    ):
        return None
    if like >= SURE:
        return LabelMatch(offer, like + max(0, suits) / 2)
    if offer.label and not ASIDE.sub("", offer.label).strip():  # a bare unit does not say what is measured
        return None
    return LabelMatch(offer, min(like + suits, SURE - 0.01), 3 * like + 10 * suits)


def assign(scores: Scores, least: float) -> dict[str, LabelMatch]:
    """Give each column its best label, the surest first. A doubtful label must lead those that are still free."""
    chosen: dict[str, LabelMatch] = {}
    pairs = sorted(((name, m) for name, matches in scores.items() for m in matches), key=lambda pair: -pair[1].score)
    settled, taken = set(), set()
    for name, best in pairs:
        if name in settled or _place(name, best) in taken or best.score < least:
            continue
        settled.add(name)
        free = [m for m in scores[name] if _place(name, m) not in taken and m.offer.samples != best.offer.samples]
        # Labels that differ only in a year or a bracket are already in order. Two that are the same cannot be.
        rivals = (m.score for m in free if _phrase(bare(m.offer.label)) != _phrase(bare(best.offer.label)))
        twice = any(m.offer.label == best.offer.label and m.score >= best.score for m in free)
        if not twice and (best.score >= EXACT or best.score - max(rivals, default=0) >= _lead(best)):
            chosen[name] = best
            taken.add(_place(name, best))
    return chosen


def unsure(scores: Scores, picked: Mapping[str, LabelMatch]) -> dict[str, LabelMatch]:
    """For each column that is left, the label that it might be."""
    taken = {match.offer for match in picked.values()}
    likeliest = ((name, m) for name, ms in scores.items() if name not in picked for m in reversed(ms))
    return {name: m for name, m in likeliest if m.score >= POSSIBLE and m.offer.label and m.offer not in taken}


def _place(name: str, match: LabelMatch) -> tuple[str, ...]:
    return match.offer.slot, *(YEAR.findall(name) if match.offer.dated and not YEAR.search(match.offer.label) else ())


def _lead(match: LabelMatch) -> float:
    return 0.02 if match.score >= SURE else max(0.08, 0.4 - match.score)


def _best_first(matches: Iterable[LabelMatch | None]) -> list[LabelMatch]:
    return sorted(filter(None, matches), key=lambda match: -match.score)


class LabelMatcher:
    """Scores labels for one decision. Without the models it goes by spelling, and `fault` says why."""

    def __init__(self, embedder: Embedder, reader: Reader | None = None) -> None:
        self._embedder, self.reader = embedder, reader
        self.fault: ModelError | None = None

    async def vectors(self, texts: Iterable[str], *, by_word: bool = True) -> Vectors:
        """The embedding of each text and of its words. The models know only English."""
        forms = {form for text in texts for form in (_phrase(text), *(_words(text) if by_word else ()))}
        english = sorted(form for form in forms if language_of(form) == "en")
        try:
            return dict(zip(english, await self._embedder.embed(english), strict=True)) if english else {}
        except ModelError as error:
            self.fault = error
            return {}

    async def scores(
        self, columns: Mapping[str, Column], offers: Sequence[LabelOffer], key: Sequence[str] = ()
    ) -> Scores:
        def rank(names: Iterable[str], vectors: Vectors) -> Scores:
            return {n: _best_first(match(columns[n], o, vectors, key=n in key) for o in offers) for n in names}

        scores = await asyncio.to_thread(rank, columns, {})
        if doubted := [name for name, matches in scores.items() if matches and matches[0].score < EXACT]:
            texts = [form for name in doubted for text in wording_of(columns[name]) for form in (text, bare(text))]
            vectors = await self.vectors([*texts, *(m.offer.label for name in doubted for m in scores[name])])
            scores |= await asyncio.to_thread(rank, doubted, vectors)
        return scores

    async def second_opinion(
        self, columns: Mapping[str, Column], scores: Scores, record: Sequence[LabelOffer] = ()
    ) -> Scores:
        """Show the reader a record as sentences, and ask it for each column that is in doubt.

        Such a column's scores become the chance that a label is right, scaled to stay under `SURE`.
        """
        sure = assign(scores, SURE)
        taken = {match.offer.slot for match in sure.values()}
        scores = dict(scores)
        for name in (name for name in scores if name not in sure):
            free = [m for m in scores[name] if m.offer.slot not in taken and m.offer.samples][:SHORTLIST]
            margins = await self._margins(columns[name], [m.offer for m in free], record)
            scores[name] = _best_first(m._replace(score=_chance(m, margins)) for m in free)
        return scores

    async def _margins(
        self, column: Column, offers: list[LabelOffer], record: Sequence[LabelOffer]
    ) -> dict[str, float]:
        """By slot, how far the reader prefers a label's value to giving no answer. A second record settles doubt."""
        if not (self.reader and offers and language_of(column.name) == "en"):
            return {}
        # The reader does better with the record's other cells to go by.
        shown = [*offers, *(offer for offer in record if offer.samples and offer not in offers)][: SHORTLIST + 2]
        shown.sort(key=lambda offer: (len(offer.slot), offer.slot))
        asked, turns = " ".join([bare(column.name).lower(), *YEAR.findall(" ".join(ASIDE.findall(column.name)))]), []
        try:
            for turn in (0, -1)[: max(len(offer.samples) for offer in offers)]:
                lines = [_as_sentence(offer.label, offer.samples[turn]) for offer in shown]
                margins = await self.reader.weigh(f"What is the {asked}?", lines)
                turns.append([margins[shown.index(offer)] for offer in offers])
                if max(turns[0]) > 4:
                    break
        except ModelError as error:
            self.fault = error
            return {}
        return {offer.slot: fmean(margins) for offer, margins in zip(offers, zip(*turns, strict=True), strict=True)}

    async def ask(self, question: str, passage: str) -> ReaderAnswer | None:
        try:
            return await self.reader.answer(question, passage) if self.reader else None
        except ModelError as error:
            self.fault = error
            return None


def _as_sentence(label: str, value: str) -> str:
    return f"The {label.replace(' > ', ', ').lower() or 'name'} is {' '.join(value.split())[:40]}. "


def _chance(match: LabelMatch, margins: dict[str, float]) -> float:
    """The weights are rounded from a logistic regression; see docs/architecture.md."""
    odds = match.odds + 3 * match.score - 4.5
    if margins:
        margin = max(-15, margins[match.offer.slot])
        odds = match.odds + 0.27 * min(margin, 5) + 0.3 * max(-10, margin - max(margins.values())) - 0.2
    return SURE / (1 + math.exp(-odds)) - 0.001

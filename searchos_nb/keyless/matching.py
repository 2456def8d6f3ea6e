"""Which of a page's labels holds which column: the best fit of those that are free, with the reader's opinion."""

import asyncio
import math
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from searchos_nb.errors import ModelError
from searchos_nb.keyless.labels import (
    EXACT,
    SURE,
    LabelMatch,
    LabelOffer,
    Vectors,
    label_words,
    match_label,
    plain_phrase,
)
from searchos_nb.keyless.lexicon import YEAR, stems
from searchos_nb.keyless.models import Embedder, Reader
from searchos_nb.text import language_of
from searchos_nb.text.patterns import ASIDE, without_aside
from searchos_nb.values import Column
from searchos_nb.values.periods import period_in

POSSIBLE = 0.2  # the least score of a label that is worth putting to the reader, or suggesting to the user
SHORTLIST = 8  # labels that the reader chooses among
_LINK = stems("link url page")
_OTHER_LINK = _LINK | stems("download pdf website")

Result = TypeVar("Result")
Offers = Sequence[LabelOffer]
Scores = dict[str, list[LabelMatch]]  # by column id, best first


def with_link_of(key: LabelOffer, offers: Offers, columns: Mapping[str, Column], scores: Scores) -> Scores:
    """The scores, with the key's own link for a column such as "URL" or "PDF link" that no other label may be."""
    has_other_link = any(offer.links and offer is not key and stems(offer.label) & _OTHER_LINK for offer in offers)
    if has_other_link or not key.links or len(set(key.links)) < len(key.links):
        return scores
    endings = {link.partition("?")[0].rpartition(".")[2] for link in key.links}
    said = stems(f"product item article detail {key.header} {key.over} {'' if len(endings) > 1 else endings.pop()}")

    def is_link(name: str) -> bool:
        asked = stems(columns[name].name)
        has_rival = any(match.score >= POSSIBLE and match.offer is not key for match in scores[name])
        return columns[name].type == "url" and bool(asked & _LINK) and asked <= _LINK | said and not has_rival

    return scores | {name: [LabelMatch(key, SURE, is_link=True)] for name in scores if is_link(name)}


def assign_labels(scores: Scores, least: float) -> tuple[dict[str, LabelMatch], dict[str, LabelMatch]]:
    """Give each column its best label, the surest first. A doubtful label must lead those that are still free.

    Also gives, for each column that is left, the label that it might be.
    """
    chosen: dict[str, LabelMatch] = {}
    pairs = sorted(((name, m) for name, matches in scores.items() for m in matches), key=lambda pair: -pair[1].score)
    settled, taken = set(), set()
    for name, best in pairs:
        if name in settled or _place(name, best) in taken or best.score < least:
            continue
        settled.add(name)
        free = [m for m in scores[name] if _place(name, m) not in taken and m.offer.samples != best.offer.samples]
        # Labels that differ only in a year or a bracket are already in order. Two that are the same cannot be.
        rivals = (
            m.score
            for m in free
            if plain_phrase(without_aside(m.offer.label)) != plain_phrase(without_aside(best.offer.label))
        )
        is_guess = best.score < SURE and not best.offer.naming  # the reader cannot tell equal labels apart either
        twice = any(m.offer.label == best.offer.label and (is_guess or m.score >= best.score) for m in free)
        lead = best.score - max(rivals, default=0)
        if not (twice or best.is_doubtful) and (best.score >= EXACT or lead >= (0.02 if best.score >= SURE else 0.08)):
            chosen[name] = best
            taken.add(_place(name, best))
    likeliest = ((name, m) for name, m in reversed(pairs) if name not in chosen and _place(name, m) not in taken)
    return chosen, {name: m for name, m in likeliest if m.score >= POSSIBLE and m.offer.label}


def _place(name: str, match: LabelMatch) -> tuple[str, ...]:
    """What a column uses up by taking a label. One whose values are dated serves a column for each period."""
    period = str(period_in(name)) if match.offer.dated and not YEAR.search(match.offer.label) else ""
    return match.offer.slot, "link" if match.is_link else period


@dataclass
class LabelMatcher:
    """Scores labels for one task. Without the models it goes by spelling, and `fault` says why."""

    embedder: Embedder
    reader: Reader | None = None
    fault: ModelError | None = None

    async def vectors(self, texts: Iterable[str]) -> Vectors:
        """The embedding of each text and of its words. The models know only English."""
        forms = {form for text in texts for form in (plain_phrase(text), *label_words(text))}
        english = sorted(form for form in forms if language_of(form) == "en")
        vectors = await self.unless_missing(self.embedder.embed(english)) if english else None
        return {} if vectors is None else dict(zip(english, vectors, strict=True))

    async def scores(
        self, columns: Mapping[str, Column], offers: Offers, key: Sequence[str] = (), period: str = ""
    ) -> Scores:
        """Score each label of the `period` for each column: by spelling, and then by meaning where none is exact."""

        def rank(names: Iterable[str], vectors: Vectors) -> Scores:
            found = {
                n: [match_label(columns[n], o, vectors, key=n in key, period=period) for o in offers] for n in names
            }
            return {name: sorted(filter(None, matches), key=lambda m: -m.score) for name, matches in found.items()}

        scores = await asyncio.to_thread(rank, columns, {})
        if doubted := [name for name, matches in scores.items() if matches and matches[0].score < EXACT]:
            texts = [
                without_aside(text)
                for name in doubted
                for text in (columns[name].name, columns[name].description or "")
            ]
            vectors = await self.vectors([*texts, *(m.offer.label for name in doubted for m in scores[name])])
            scores |= await asyncio.to_thread(rank, doubted, vectors)
        return scores

    async def second_opinion(self, columns: Mapping[str, Column], scores: Scores, record: Offers = ()) -> Scores:
        """Show the reader a record as sentences, and ask it for each column that is in doubt.

        Such a column's scores become the chance that a label is right, scaled to stay under `SURE`.
        """
        sure, _ = assign_labels(scores, SURE)
        taken = {match.offer.slot for match in sure.values()}
        scores = dict(scores)
        for name in (name for name in scores if name not in sure and self.reader):
            free = [m for m in scores[name] if m.offer.slot not in taken and m.offer.samples][:SHORTLIST]
            free = free if free and free[0].score > POSSIBLE else []
            margins = await self._margins(columns[name], [m.offer for m in free], record)
            scores[name] = sorted((m._replace(score=_chance(m, margins)) for m in free), key=lambda m: -m.score)
        return scores

    async def _margins(self, column: Column, offers: Offers, record: Offers) -> dict[str, float]:
        """By slot, how far the reader prefers a label's value to giving no answer."""
        if not (self.reader and offers and language_of(column.name) == "en"):
            return {}
        # The reader does better with the record's other cells to go by.
        shown = [*offers, *(offer for offer in record if offer.samples and offer not in offers)][: SHORTLIST + 2]
        shown.sort(key=lambda offer: (len(offer.slot), offer.slot))
        asked = " ".join([without_aside(column.name).lower(), *YEAR.findall(" ".join(ASIDE.findall(column.name)))])
        said = ((o.label.replace(" > ", ", ").lower() or "name", " ".join(o.samples[0].split())[:40]) for o in shown)
        lines = [f"The {label} is {value}. " for label, value in said]
        margins = await self.unless_missing(self.reader.weigh(f"What is the {asked}?", lines))
        return {offer.slot: margins[shown.index(offer)] for offer in offers} if margins else {}

    async def unless_missing(self, work: Awaitable[Result]) -> Result | None:
        """What a model gives, or None if it cannot be had."""
        try:
            return await work
        except ModelError as error:
            self.fault = error
            return None


def _chance(match: LabelMatch, margins: dict[str, float]) -> float:
    """The chance that a label is right, given the reader's `margins`, scaled to stay under `SURE`.

    The weights are rounded from a logistic regression on 237 paraphrased or absent columns of 74 tables, most of
    them model-labelled.
    """
    odds = match.odds + 3 * match.score - 4.5
    if margins:
        margin = max(-15, margins[match.offer.slot])
        odds = match.odds + 0.27 * min(margin, 5) + 0.3 * max(-10, margin - max(margins.values())) - 0.2
    return SURE / (1 + math.exp(-odds)) - 0.001

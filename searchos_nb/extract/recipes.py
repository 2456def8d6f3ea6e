"""A judge's decision about a layout, as data. Code applies it to every row and every sibling page."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

import msgspec
import regex
from msgspec import Struct, structs

from searchos_nb.extract.anchor import Claim, OtherPeriod, claim
from searchos_nb.extract.records import LINK, TEXT, Record, Slot, list_records, page_record, slots_named, table_records
from searchos_nb.pages import Document, Span, Table
from searchos_nb.values import Column, Condition, Data, Unreadable, compare, holds, sort_key
from searchos_nb.values.periods import period_of

PATTERN_SECONDS = 0.2  # a model wrote the pattern and a stranger the page
TAUGHT = 0.95  # the confidence of a recipe that a correction has mended


class Pick(Struct, frozen=True, omit_defaults=True):
    slot: str
    pattern: str = ""  # narrows the slot's text to its first group, or to the whole match
    unit: str = ""  # of bare numbers, where the page says it elsewhere than in the label


class Check(Struct, frozen=True, omit_defaults=True):
    """A condition on what a record holds, which need not be a column of the answer."""

    pick: Pick
    column: Column  # how to read it
    condition: Condition

    def __str__(self) -> str:
        choices = " or ".join(self.column.choices)
        return f"{self.condition.column} is {choices}" if choices else str(self.condition)


class Order(Struct, frozen=True, omit_defaults=True):
    pick: Pick
    column: Column
    descending: bool = False


class Recipe(Struct, frozen=True, omit_defaults=True):
    """One that picks the key lists rows. One that does not describes the entity that the page is about."""

    shape: Literal["table", "list", "page"]
    host: str
    picks: dict[str, Pick]  # by column id
    headers: tuple[str, ...] = ()  # of the tables that it reads
    under: str = ""  # the heading, caption or field that its table or list stands under; "" for any
    nth: int | None = None  # which of several such tables; None for all
    each: str = ""  # a pattern that cuts a list's blocks into records
    checks: tuple[Check, ...] = ()
    order: Order | None = None
    limit: int | None = None
    confidence: float = 0.9

    @property
    def id(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self, order="sorted")).hexdigest()[:12]

    @property
    def slots(self) -> set[str]:
        picks = [*self.picks.values(), *(check.pick for check in self.checks)]
        return {pick.slot for pick in picks} | ({self.order.pick.slot} if self.order else set())

    def lists(self, key: tuple[str, ...]) -> bool:
        return any(column in self.picks for column in key)

    def unfiltered(self) -> "Recipe":
        return structs.replace(self, checks=(), order=None, limit=None)


@dataclass(slots=True)
class Sighting:
    """One entity as one page gives it."""

    claims: dict[str, Claim] = field(default_factory=dict)  # by column id
    unreadable: dict[str, str] = field(default_factory=dict)  # columns whose slot held no value, with why
    url: str | None = None  # where its name links to
    other_period: set[str] = field(default_factory=set)  # those of the unreadable that are another period's


def apply(recipe: Recipe, page: Document, columns: Mapping[str, Column], key: tuple[str, ...] = ()) -> list[Sighting]:
    records = [r for r in _records(recipe, page, recipe.slots) if all(_passes(page, r, c) for c in recipe.checks)]
    if order := recipe.order:
        valued = [(v, r) for r in records if (v := _value(page, r, order.pick, order.column)) is not None]
        valued.sort(key=lambda pair: sort_key(pair[0], order.column), reverse=order.descending)
        records = [record for _, record in valued]
    name, needed = recipe.id, [column for column in key if column in recipe.picks]
    sightings = (_sight(recipe, name, page, record, columns, needed) for record in records)
    whole = [s for s in sightings if all(column in s.claims for column in needed) and (s.claims or s.unreadable)]
    if any(sighting.other_period for sighting in whole):
        whole = _across_periods(whole, columns, needed)
    return whole[: recipe.limit]


def _across_periods(sightings: list[Sighting], columns: Mapping[str, Column], key: list[str]) -> list[Sighting]:
    """An entity with a line for each year is one entity: its line for the wanted year, or what its lines add up to."""
    undated = (name for name, column in columns.items() if not (column.numeric or period_of(column)))
    telling = [*key, *undated] if key else []  # a country, say, keeps namesakes apart
    entities: dict[tuple[Data | None, ...], list[Sighting]] = {}
    for line in sightings:
        entities.setdefault(tuple(line.claims[n].value if n in line.claims else None for n in telling), []).append(line)
    kept = []
    for lines in entities.values():
        kept += [line for line in lines if not line.other_period] or _joined(lines)
    return kept


def _joined(lines: list[Sighting]) -> list[Sighting]:
    """Lines that each have some of the wanted years, as one. Two that give the same year stay apart."""
    first, *others = sorted(lines, key=lambda line: len(line.other_period))
    apart = []
    for line in others:
        if gained := first.other_period & line.claims.keys():
            for name in gained:
                first.claims[name] = line.claims[name]
                del first.unreadable[name]
            first.other_period -= gained
        elif any(name in line.claims for other in lines for name in other.other_period):
            apart.append(line)
    return [first, *apart]


def repick(recipe: Recipe, page: Document, name: str, column: Column, wrong: Span, right: Data) -> Recipe | None:
    """Learn from a correction: the recipe that reads `right` from the record in which it read `wrong`."""
    for record in _records(recipe, page):
        used = slots_named(record, recipe.picks[name].slot)
        if any(slot.span.start <= wrong.start < slot.span.end for slot in used):
            picks = [Pick(slot) for slot in record if not slot.startswith("@")]
            values = [(pick, _value(page, record, pick, column)) for pick in picks]
            fits = [pick for pick, value in values if value is not None and compare(value, right, column) == "same"]
            if len(fits) == 1:
                return structs.replace(recipe, picks=recipe.picks | {name: fits[0]}, confidence=TAUGHT)
    return None


def tables_like(page: Document, headers: tuple[str, ...], under: str) -> list[Table]:
    return [
        table for table in page.tables if table.headers == headers and under in ("", table.caption, *table.headings)
    ]


def _records(recipe: Recipe, page: Document, slots: Collection[str] | None = None) -> Iterator[Record]:
    if recipe.shape == "page":
        yield page_record(page)
    elif recipe.shape == "table":
        for place, table in enumerate(tables_like(page, recipe.headers, recipe.under)):
            if recipe.nth in (None, place):
                yield from table_records(page, table, slots)
    else:
        for record in list_records(page, recipe.under):
            block = record[TEXT][0]
            for span in _matches(page, block.span, recipe.each):
                links = [slot for slot in record[LINK] if span.start <= slot.span.start < span.end]
                yield record | {TEXT: [replace(block, span=span)], LINK: links}


def _matches(page: Document, span: Span, pattern: str) -> list[Span]:
    if not pattern:
        return [span]
    try:
        found = regex.finditer(pattern, page.text[span.start : span.end], regex.MULTILINE, timeout=PATTERN_SECONDS)
        places = [match.span(next((n for n, g in enumerate(match.groups(), 1) if g), 0)) for match in found]
    except (TimeoutError, regex.error):
        return []
    return [Span(span.start + start, span.start + end) for start, end in places if end > start]


def _narrow(page: Document, record: Record, pick: Pick) -> Iterator[Slot]:
    for slot in slots_named(record, pick.slot):
        for span in _matches(page, slot.span, pick.pattern)[:1]:
            yield replace(slot, span=span, label=f"{slot.label} ({pick.unit})" if pick.unit else slot.label)


def _value(page: Document, record: Record, pick: Pick, column: Column) -> Data | None:
    for slot in _narrow(page, record, pick):
        with suppress(Unreadable):
            span, context, style = slot.span, slot.context, slot.style
            return claim(page, column, span, context, label=slot.label, confidence=0, how="", convention=style).value
    return None


def _passes(page: Document, record: Record, check: Check) -> bool:
    value = _value(page, record, check.pick, check.column)
    if value is None:
        return check.condition.op in ("!=", "lacks")
    return bool(holds(check.condition, value, check.column))


def _sight(
    recipe: Recipe, recipe_id: str, page: Document, record: Record, columns: Mapping[str, Column], key: list[str]
) -> Sighting:
    sighting = Sighting()
    for name, pick in recipe.picks.items():
        for slot in _narrow(page, record, pick) if name in columns else ():
            try:
                found = sighting.claims[name] = claim(
                    page,
                    columns[name],
                    slot.span,
                    slot.context,
                    label=slot.label,
                    links=slot.links,
                    confidence=recipe.confidence,
                    how=_describe(recipe, slot),
                    recipe=recipe_id,
                    convention=slot.style,
                )
            except Unreadable as error:
                sighting.unreadable[name] = f'"{page.text[slot.span.start : slot.span.end][:60]}": {error}'
                if isinstance(error, OtherPeriod):
                    sighting.other_period.add(name)
                continue
            sighting.unreadable.pop(name, None)
            sighting.other_period.discard(name)
            if name in key and not sighting.url:
                named = (k.url for k in slot.links if k.span.start < found.raw.end and found.raw.start < k.span.end)
                sighting.url = next(named, None)
            break
    return sighting


def _describe(recipe: Recipe, slot: Slot) -> str:
    if recipe.shape == "list":
        return "An item of a list"
    if recipe.shape == "table":
        return f'Column "{slot.label}" of a table' if slot.label else "A table"
    return f'The field "{slot.label}"' if slot.label else "A pattern in the page's text"

"""Which of an entity's lines in a table is the latest, by their dates, periods and times of day."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, takewhile

from msgspec import Struct

from searchos_nb.extract.claims import ExtractedRow
from searchos_nb.extract.entities import name_key
from searchos_nb.extract.records import TEXT, Record, Slot
from searchos_nb.pages import Document
from searchos_nb.text.patterns import MONTH_NUMBERS
from searchos_nb.values import Column, Unreadable, read
from searchos_nb.values.dates import time_of_day

Moment = tuple[int, ...]  # the largest part first, as far as it is known: (2024, 3, 5, 17, 30, 0), or (2024, 3)

DATE = Column("Date", "date")
_FIRST_YEAR = 1000
_NUMBERED = re.compile(r"(?:(FY) ?|[QW])?(\d{1,4})", re.IGNORECASE)
_QUARTER_OF_YEAR = re.compile(r"(?=.*Q([1-4])\b)(?=.*(\d{4}))(?:Q\d\W(?:FY ?)?\d{4}|(?:FY ?)?\d{4}\W?Q\d)")


class Latest(Struct, frozen=True):
    """Has a recipe read only the latest of each entity's lines."""

    entity: tuple[str, ...]  # the columns that say whose a line is
    clocks: tuple[tuple[str, ...], ...]  # each is the slots that together date a line, such as its year and its month


def latest_lines(
    latest: Latest, page: Document, records: Iterable[Record], lines: Sequence[ExtractedRow]
) -> Iterator[ExtractedRow]:
    """Each entity's latest line. Where the clocks leave several, the values on which those differ are suggested.

    A line for another period than a column's is passed on, since it may be the line for another column.
    """
    record_at = {record[TEXT][0].span: record for record in records}
    entities: defaultdict[tuple[str, ...], list[ExtractedRow]] = defaultdict(list)
    for line in lines:
        if line.other_period:
            yield line
        else:
            entities[tuple(name_key(str(line.value(name))) for name in latest.entity)].append(line)
    for own in entities.values():
        by_clock = [_last([_moment(page, record_at[line.span], clock) for line in own]) for clock in latest.clocks]
        places = set(range(len(own))).intersection(*by_clock) or set().union(*by_clock)
        last = [own[place] for place in sorted(places)]
        found = {name for line in last for name in line.claims}.difference(latest.entity)
        disputed = {name for name in found if len({str(line.value(name)) for line in last}) > 1}
        yield from (line.with_suggested(disputed) for line in last)


def _last(moments: list[Moment]) -> set[int]:
    """The places of the last moments. They are compared as far as all are known, so a blank makes all equal."""
    known = min(map(len, moments))
    last = max(moment[:known] for moment in moments)
    return {place for place, moment in enumerate(moments) if moment[:known] == last}


def _moment(page: Document, record: Record, clock: Sequence[str]) -> Moment:
    """When a record is of. Without a year that is unknown, since December may come before January."""
    parts = (_parts_in(page, record[slot][0]) for slot in clock)
    moment = tuple(chain.from_iterable(takewhile(bool, parts)))
    return moment if moment >= (_FIRST_YEAR,) else ()


def _parts_in(page: Document, slot: Slot) -> Moment:
    """What one cell says of the time, as "2024-03-05 17:30", "Q2 2024", "FY24", "March" or "5:30 pm" does."""
    text = page.text_at(slot.span).strip()
    if numbered := _NUMBERED.fullmatch(text):
        return (int(numbered[2]) + (2000 if numbered[1] and len(numbered[2]) == 2 else 0),)
    if quarter := _QUARTER_OF_YEAR.fullmatch(text):
        return int(quarter[2]), int(quarter[1])
    if text.lower() in MONTH_NUMBERS:
        return (MONTH_NUMBERS[text.lower()],)
    rest, time = time_of_day(text)
    with suppress(Unreadable):
        date = str(read(rest, DATE, convention=slot.style).data) if rest else ""
        return (*map(int, re.findall(r"\d+", date)), *time)
    return ()

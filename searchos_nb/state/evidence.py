"""Findings and their pages: which of a cell's findings it shows, and how they follow a change of its type or unit."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from msgspec import Struct, structs

from searchos_nb.errors import BadInput
from searchos_nb.values import (
    Column,
    Condition,
    Convention,
    Data,
    Unreadable,
    coerce,
    compare,
    is_number_or_date,
    read,
    show,
    unit_of,
)

Method = Literal["verbatim", "converted", "inferred", "computed"]
FindingStatus = Literal["active", "rejected", "blocked", "withdrawn", "unfit", "doubted", "suggested"]
WORDS = "words"  # the shape of a finding that has words, such as "Free", where its column wants a number or a date


class Source(Struct, frozen=True, omit_defaults=True):
    """A stored page. Its text and bytes are in the log, under `id`."""

    id: str
    url: str
    host: str
    title: str
    fetched_at: float  # seconds since 1970
    content_type: str = ""
    via: str = "http"
    authority: float = 0.5
    published: str | None = None
    language: str | None = None
    decimal: str | None = None  # the mark, where a file shows which it uses
    digest: str = ""  # of the text alone, so that mirrors share it
    domain: str = ""  # as registered. Format 1 has none, so its sessions are weighed by host as they always were

    @property
    def origin(self) -> str:
        """Who the page comes from: its registered domain, or a local file itself. One origin is one witness."""
        return self.domain or self.host or self.url


class Quote(Struct, frozen=True, omit_defaults=True):
    """A further place that a finding rests on. Its fields are as the finding's own."""

    source: str
    start: int
    quote: str
    offset: int
    raw: str
    label: str = ""
    page: int | None = None


class Finding(Struct, frozen=True, omit_defaults=True, gc=False):
    """A value for one cell, with the quote that it was read from and its place on a stored page."""

    id: int
    row: int
    column: str
    value: Data
    raw: str
    quote: str
    source: str
    start: int  # of the quote, in the page's text
    offset: int  # of `raw`, in the quote
    method: Method
    confidence: float
    shape: str  # the column's type, unit and bounds when this was read: see `shape_of`
    label: str = ""  # the header or label that it stood under
    section: str = ""  # the heading that it stood under
    how: str = ""
    page: int | None = None  # of a PDF
    recipe: str | None = None
    version: int = 0  # of the row's key
    reason: str = ""  # the judge's, for an inferred value
    formula: str = ""  # of a computed value: arithmetic on the figures of its quotes
    other_quotes: tuple[Quote, ...] = ()  # that the value also rests on
    doubt: str = ""  # why code would read the quote otherwise. The cell waits for the judge to settle that
    suggested: bool = False  # its label may not be the column's. The cell does not show it until the user accepts it

    @property
    def raw_span(self) -> tuple[int, int]:
        """Where the words that give the value start and end in the page's text."""
        start = self.start + self.offset
        return start, start + len(self.raw)

    @property
    def ways_read(self) -> tuple[str, ...]:
        """The recipe that read it and the label that it stood under.

        If it is wrong, other values that were read in one of the same ways are likely to be wrong too.
        """
        return tuple(filter(None, (self.recipe, self.label and f"label {self.label}")))

    @property
    def supporting_findings(self) -> list["Finding"]:
        """Its other quotes, each as a finding, so that they are checked, cited and shared as its own quote is."""
        return [structs.replace(self, **structs.asdict(quote), other_quotes=()) for quote in self.other_quotes]

    @property
    def sources(self) -> set[str]:
        """The ids of all the pages that it quotes."""
        return {self.source, *(quote.source for quote in self.other_quotes)} if self.other_quotes else {self.source}


@lru_cache(maxsize=1024)
def shape_of(column: Column) -> str:
    """All of a column that decides how text is read, so that a finding knows when to be read again."""
    checks = (column.minimum, column.maximum, column.choices or None)
    return f"{column.type}|{unit_of(column) or ''}|{checks if checks != (None, None, None) else ''}"


def compare_findings(a: Finding, b: Finding, column: Column) -> Literal["same", "finer", "coarser", "different"]:
    """Whether two findings give the same value, one a more exact form of the other, or different values."""
    return compare(a.value, b.value, column, raws=(a.raw, b.raw))


class Verdict(Struct, frozen=True, gc=False):
    """The finding that a cell shows, and those that disagree with it."""

    winner: Finding | None = None
    rivals: tuple[Finding, ...] = ()  # the best finding for each other value


def weigh_findings(
    findings: Sequence[Finding], column: Column, sources: Mapping[str, Source], choice: int | None
) -> Verdict:
    """Which of a cell's active findings it shows: the one chosen, else the value with the best independent support."""
    if len(findings) <= 1:
        return Verdict(findings[0] if findings else None)
    return _weigh_several(findings, column, sources, choice)


def _weigh_several(
    findings: Sequence[Finding], column: Column, sources: Mapping[str, Source], choice: int | None
) -> Verdict:
    """Sort findings into groups that agree, and rank those. Copies of one text, or one site's pages, count once."""

    def weight(finding: Finding) -> float:
        return finding.confidence * sources[finding.source].authority

    def support(group: list[Finding]) -> tuple[bool, float, str]:
        by_text = {sources[f.source].digest: f for f in reversed(group)}
        by_origin = {sources[f.source].origin: weight(f) for f in sorted(by_text.values(), key=weight)}
        newest = max(sources[f.source].published or "" for f in group)
        return any(f.id == choice for f in group), round(sum(by_origin.values()), 2), newest

    def best(group: list[Finding]) -> Finding:
        finest = [f for f in group if not any(compare_findings(other, f, column) == "finer" for other in group)]
        return next((f for f in group if f.id == choice), (finest or group)[0])

    groups: list[list[Finding]] = []
    for finding in sorted(findings, key=lambda f: (f.method == "inferred", -weight(f), f.id)):
        agreeing = (
            group for group in groups if all(compare_findings(finding, f, column) != "different" for f in group)
        )
        if group := next(agreeing, None):
            group.append(finding)
        else:
            groups.append([finding])
    winner, *rivals = map(best, sorted(groups, key=support, reverse=True))
    return Verdict(winner, tuple(rivals))


def unit_in(shape: str) -> str:
    """The unit that a column had, from what `shape_of` gave for it."""
    return shape.split("|")[1] if "|" in shape else ""


def _digits(number: float) -> str:
    return format(Decimal(repr(number)), "f")


def refit(value: Data | None, column: Column, old_unit: str = "") -> Data | None:
    """Convert a value that has no quote, such as a key or a pin, to its column. None if the column cannot hold it."""
    with suppress(BadInput, Unreadable):
        if isinstance(value, int | float) and column.numeric and old_unit and unit_of(column) not in (None, old_unit):
            return read(_digits(value), column, label=f"({old_unit})").data
        return None if value is None else coerce(value, column)
    return None


def read_again(finding: Finding, column: Column, source: Source) -> Finding:
    """The finding as its column now reads it. One that cannot be read so keeps its old shape, and is unfit."""
    unit = unit_in(finding.shape)
    shape = shape_of(column)
    if finding.shape == WORDS and is_number_or_date(column):
        return finding
    is_derived = finding.method in ("inferred", "computed")
    with suppress(Unreadable):
        # The first reading knew more than `raw` shows, such as its table's units and way of writing numbers.
        if column.numeric and isinstance(finding.value, int | float) and (unit or not unit_of(column)):
            reading = read(_digits(finding.value), column, label=f"({unit})" if unit else "")
            converted = finding.method == "converted" or reading.data != finding.value
        elif is_derived or (column.type == "date" and finding.shape.startswith("date|")):
            reading = read(show(finding.value, Column("value")), column)
            converted = finding.method == "converted"
        else:
            style = Convention(decimal_comma=source.decimal == ",") if source.decimal else None
            reading = read(finding.raw, column, label=finding.label, language=source.language, convention=style)
            converted = reading.converted
        method = finding.method if is_derived else "converted" if converted else "verbatim"
        return structs.replace(finding, value=reading.data, method=method, shape=shape)
    return finding


def keep_meaning(condition: Condition, old: Column, new: Column) -> Condition:
    """A condition for a column whose unit has changed. A bare threshold is given the old unit, which it was in."""
    unit = unit_of(old)
    bare = condition.value.replace(",", "").replace(".", "").lstrip("-").isdecimal()
    moves = bare and unit and unit_of(new) not in (None, unit)
    return Condition(condition.column, condition.op, f"{condition.value} {unit}") if moves else condition

"""A judge's decision about a layout, as data. Code applies it to every row and every sibling page."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec
import regex
from msgspec import Struct, structs

from searchos_nb.collector import collector_paused
from searchos_nb.extract.answers import check_digits_are_quoted
from searchos_nb.extract.claims import (
    Claim,
    ExtractedRow,
    OtherPeriod,
    doubted_claim,
    quote_around,
    read_claim,
    whole_values,
)
from searchos_nb.extract.latest import Latest, latest_lines
from searchos_nb.extract.records import (
    LINK,
    PAGE,
    TEXT,
    Record,
    Slot,
    block_records,
    list_records,
    merge_periods,
    page_record,
    rows_naming,
    slots_named,
    table_records,
)
from searchos_nb.pages import Document, Span, Table, TableRow
from searchos_nb.values import Column, Condition, Data, Doubt, Mismatch, Unreadable, coerce, compare, holds, sort_key
from searchos_nb.values.figures import find_figures
from searchos_nb.values.periods import for_period
from searchos_nb.values.texts import is_placeholder

BLANK = "a blank in its place"
PATTERN_SECONDS = 0.2  # a model wrote the pattern and a stranger the page
TAUGHT_CONFIDENCE = 0.95  # the confidence of a recipe that corrections have mended
# In a bracket, these make another thing of a name: a "Desk (refurbished)" is not the "Desk".
_VARIANT = r"(?i:(?:used|renewed|refurb\w*|reconditioned|ex.display|open.box|spare)\)|[^()]*\b(?:pack|bundle)\b)"
# A short value without a remark or mark beside it: "AA- (2016)", "Lee <a@example.org>", "A12 [PDF]", "Zug ‡", "✓ Zug".
WITHOUT_REMARK = (
    r"\A(?:[✓✔☑] (?![^\n]*[✓✔☑☐✗]))?"
    rf"([^\n(<]{{1,60}}?)(?:\s+(?:\((?!{_VARIANT})[^()]*\)|<[^<>]*>)|(?:\s+\[[^\[\]]*\])+)?"
    r"(?:\s*[†‡§♦]+|(?<=\w\w\w)\s*[*^]+|(?<=\A[^✓✔☐✗]+) [✓✔]\ufe0f?)?\Z"
    r"|\A((?s:.+))"
)


class Pick(Struct, frozen=True, omit_defaults=True):
    """Says which slot of a record holds a column's value, and how to read the text there."""

    slot: str
    pattern: str = ""  # narrows the slot's text to its first group, or to the whole match
    unit: str = ""  # of bare numbers, where the page says it elsewhere than in the label
    date_format: str = ""  # for strptime, where the dates do not show which part is which
    value: str = ""  # what the judge says that the text means, where that is the same for every record
    reason: str = ""  # for `value`


class Check(Struct, frozen=True, omit_defaults=True):
    """A condition on what a record holds, which need not be a column of the answer."""

    pick: Pick
    column: Column  # how to read it
    condition: Condition

    def __str__(self) -> str:
        choices = " or ".join(self.column.choices)
        return f"{self.condition.column} is {choices}" if choices else str(self.condition)


class Order(Struct, frozen=True, omit_defaults=True):
    """The value by which a recipe sorts its records, and in which direction."""

    pick: Pick
    column: Column
    descending: bool = False


class Recipe(Struct, frozen=True, omit_defaults=True):
    """How to read a page's layout: which slot of each record holds which column.

    One that picks the key lists rows. One that does not describes the entity that the page is about.
    """

    shape: Literal["table", "list", "blocks", "page"]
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
    start: str = ""  # a pattern for the line on which a record of several blocks begins; "" for each heading
    link: str = ""  # the slot whose link leads to the record's own page, if not the key's
    doubts: bool = False  # a model can settle what code doubts, so such a figure is a doubted claim and not a blank
    suggests: bool = False  # its labels may not be the columns', so its values wait for the user. It is never kept
    period: str = ""  # that the values must be of, in the columns that name none. It is not asked of the key
    latest: Latest | None = None

    @property
    def id(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self, order="sorted")).hexdigest()[:12]

    @property
    def slots(self) -> set[str]:
        picks = [*self.picks.values(), *(check.pick for check in self.checks)]
        picks += [self.order.pick] if self.order else []
        return {self.link, *(pick.slot for pick in picks)}.union(*(self.latest.clocks if self.latest else ()))

    def lists_rows(self, key: tuple[str, ...]) -> bool:
        return any(column in self.picks for column in key)

    def unfiltered(self) -> "Recipe":
        return structs.replace(self, checks=(), order=None, limit=None, latest=None)


class KnownRows(NamedTuple):
    """The rows that a table has already, by their values in one of its key's columns."""

    column_id: str
    column: Column
    names: set[str]


def apply_recipe(
    recipe: Recipe,
    page: Document,
    columns: Mapping[str, Column],
    key: tuple[str, ...] = (),
    within: Sequence[Span] = (),
    known: KnownRows | None = None,
) -> list[ExtractedRow]:
    """The rows that a recipe reads on a page, or `within` parts of it. One whose key is unreadable is left out.

    With `known`, a table's lines that are about none of those rows may be left out too.
    """
    needed = [column for column in key if column in recipe.picks]
    columns = {name: column if name in key else for_period(column, recipe.period) for name, column in columns.items()}
    with collector_paused():
        rows = [row for row in read_records(recipe, page, columns, key, within, known) if has_key(row, needed)]
        if recipe.latest:
            rows = list(latest_lines(recipe.latest, page, records_of(recipe, page, recipe.slots, within, known), rows))
    if any(row.other_period for row in rows):
        rows = merge_periods(rows, columns, needed)
    return [row.as_suggestion(key) if recipe.suggests else row for row in rows[: recipe.limit]]


def read_records(
    recipe: Recipe,
    page: Document,
    columns: Mapping[str, Column],
    key: tuple[str, ...],
    within: Sequence[Span] = (),
    known: KnownRows | None = None,
) -> Iterator[ExtractedRow]:
    """Each record that passes the recipe's tests and has any of its slots, in the recipe's order."""
    records = [
        record
        for record in records_of(recipe, page, recipe.slots, within, known)
        if all(_passes(page, record, check) for check in recipe.checks)
    ]
    if order := recipe.order:
        values = [(_value(page, record, order.pick, order.column), record) for record in records]
        valued = [(value, record) for value, record in values if value is not None]
        valued.sort(key=lambda pair: sort_key(pair[0], order.column), reverse=order.descending)
        unranked = [] if recipe.limit else [record for value, record in values if value is None]
        records = [record for _, record in valued] + unranked
    name = recipe.id
    rows = (read_record(recipe, name, page, record, columns, key) for record in records)
    return (row for row in rows if row.claims or row.unreadable)


def untestable_texts(recipe: Recipe, page: Document, within: Sequence[Span] = (), *, words: bool = False) -> list[str]:
    """The figures and dates that the recipe's tests cannot read. Their records are left out, but may qualify.

    With `words`, a word in a figure's place counts too, such as "Free".
    """
    measured = [check for check in recipe.checks if check.column.type != "text"]
    unread = []
    for record in records_of(recipe, page, recipe.slots, within) if measured else ():
        failed = [check for check in recipe.checks if not _passes(page, record, check)]
        if all(check in measured and _value(page, record, check.pick, check.column) is None for check in failed):
            texts = (page.text_at(slot.span) for check in failed for slot, _ in _narrow(page, record, check.pick))
            stated = (text for text in texts if regex.search(r"\d", text) or (words and not is_placeholder(text)))
            unread += [text[:60] for text in stated][:1]
    return unread


def has_key(row: ExtractedRow, key: Sequence[str]) -> bool:
    """Whether a row has its key. A part of a composite key may be blank on the page."""
    missing = [column for column in key if column not in row.claims]
    return not missing or (len(missing) < len(key) and all(row.unreadable.get(c) == BLANK for c in missing))


def slots_holding(recipe: Recipe, page: Document, name: str, column: Column, wrong: Span, right: Data) -> set[str]:
    """The slots that hold the value `right`, in the record in which the recipe read the text at `wrong`."""
    for record in records_of(recipe, page):
        if any(slot.span.has(wrong.start) for slot in slots_named(record, recipe.picks[name].slot)):
            values = {slot: _value(page, record, Pick(slot), column) for slot in record if not slot.startswith("@")}
            return {slot for slot, v in values.items() if v is not None and compare(v, right, column) == "same"}
    return set()


def tables_like(page: Document, headers: tuple[str, ...], under: str) -> list[Table]:
    """The page's tables that have exactly these headers and, if `under` is given, that caption or heading."""
    return [
        table for table in page.tables if table.headers == headers and under in ("", table.caption, *table.headings)
    ]


def bind_to_table(recipe: Recipe, page: Document, table: Table) -> Recipe:
    """Bind a recipe to a table, by as little as tells that from the page's others, so that it fits sibling pages."""
    recipe = structs.replace(recipe, shape="table", headers=table.headers)
    for under in ("", *reversed(table.headings), table.caption):
        if len(tables_like(page, table.headers, under)) == 1:
            return structs.replace(recipe, under=under)
    return structs.replace(recipe, nth=tables_like(page, table.headers, "").index(table))


def records_of(
    recipe: Recipe,
    page: Document,
    slots: Collection[str] | None = None,
    within: Sequence[Span] = (),
    known: KnownRows | None = None,
) -> Iterator[Record]:
    """Cut a page, or the parts of it `within`, into the records that a recipe reads, before any is tested."""
    if recipe.shape == "blocks":
        for part in within or _section(page, recipe.under):
            yield from block_records(page, _starts(page, part, recipe.start), part.end)
        return
    for record in _single_blocks(recipe, page, slots, known):
        if not within or any(part.start <= record[TEXT][0].span.start < part.end for part in within):
            yield record


def _single_blocks(
    recipe: Recipe, page: Document, slots: Collection[str] | None, known: KnownRows | None
) -> Iterator[Record]:
    if recipe.shape == "page":
        yield page_record(page)
    elif recipe.shape == "table":
        for place, table in enumerate(tables_like(page, recipe.headers, recipe.under)):
            if recipe.nth in (None, place):
                yield from table_records(page, table, slots, _rows_to_read(recipe, table, known))
    else:
        for record in list_records(page, recipe.under):
            block = record[TEXT][0]
            for span in _matches(page, block.span, recipe.each):
                links = [slot for slot in record[LINK] if span.has(slot.span.start)]
                yield record | {TEXT: [replace(block, span=span)], LINK: links}


def _rows_to_read(recipe: Recipe, table: Table, known: KnownRows | None) -> Sequence[TableRow]:
    """The table's rows that may be about the known ones.

    A limit counts every line, and a judge's own pattern may cut a name out of a word, so both need all lines.
    """
    pick = recipe.picks.get(known.column_id) if known else None
    if not (known and pick) or pick.value or pick.pattern not in ("", WITHOUT_REMARK) or recipe.limit:
        return table.rows
    if not pick.slot.isdecimal() or int(pick.slot) >= len(table.headers):
        return table.rows
    return rows_naming(table, int(pick.slot), known.column, known.names)


def _section(page: Document, heading: str) -> list[Span]:
    if not heading:
        return [Span(0, len(page.text))]
    under = [part.span for parts in (page.passages, page.tables) for part in parts if heading in part.headings]
    return [Span(min(under).start, max(span.end for span in under))] if under else []


def _starts(page: Document, part: Span, pattern: str) -> list[int]:
    if not pattern:
        return [p.span.start for p in page.passages if p.kind == "heading" and part.has(p.span.start)]
    return sorted({page.text.rfind("\n", 0, span.start) + 1 for span in _matches(page, part, pattern)})


def _matches(page: Document, span: Span, pattern: str) -> list[Span]:
    if not pattern:
        return [span]
    try:
        found = _compiled(pattern).finditer(page.text_at(span), timeout=PATTERN_SECONDS)
        places = [match.span(next((n for n, g in enumerate(match.groups(), 1) if g), 0)) for match in found]
    except (TimeoutError, regex.error):
        return []
    return [Span(span.start + start, span.start + end) for start, end in places if end > start]


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.MULTILINE)  # its own cache takes longer to ask than a cell takes to search


def _narrow(page: Document, record: Record, pick: Pick) -> Iterator[tuple[Slot, Span]]:
    """Each slot of that name, cut to the pick's pattern, with the span that it had before."""
    everything = Span(0, len(page.text))
    for slot in [Slot(everything, everything)] if pick.slot == PAGE else slots_named(record, pick.slot):
        for span in _matches(page, slot.span, pick.pattern)[:1]:
            label = f"{slot.label} ({pick.unit})" if pick.unit else slot.label
            narrowed = slot if (span, label) == (slot.span, slot.label) else replace(slot, span=span, label=label)
            yield narrowed, slot.span


def _value(page: Document, record: Record, pick: Pick, column: Column) -> Data | None:
    for slot, whole in _narrow(page, record, pick):
        with suppress(Unreadable):
            return _read_slot(page, column, pick, slot, whole).value
    return None


def _passes(page: Document, record: Record, check: Check) -> bool:
    value = _value(page, record, check.pick, check.column)
    if value is None:
        return check.condition.op in ("!=", "lacks")
    return bool(holds(check.condition, value, check.column))


def read_record(
    recipe: Recipe, recipe_id: str, page: Document, record: Record, columns: Mapping[str, Column], key: Sequence[str]
) -> ExtractedRow:
    """Read one record as a row: a claim for each column that can be read, and a reason for each that cannot."""
    row = ExtractedRow(span=record[TEXT][0].span if record.get(TEXT) else Span(0, 0))
    for name, pick in recipe.picks.items():
        slots = list(_narrow(page, record, pick)) if name in columns else []
        if not slots:
            continue
        # Of several links the first is meant. Of several labels, only a period can tell which is the entity's.
        readings = [
            (slot, _try_slot(recipe, recipe_id, page, columns[name], pick, slot, whole)) for slot, whole in slots
        ]
        in_period = [
            pair for pair in readings if not isinstance(pair[1], OtherPeriod) and not getattr(pair[1], "doubt", "")
        ]
        (slot, found), *others = readings[:1] if pick.slot == LINK else in_period or readings
        text = page.text_at(slot.span)
        if not isinstance(found, OtherPeriod) and any(page.text_at(other.span) != text for other, _ in others):
            found = Unreadable("its label stands more than once")
        if isinstance(found, Unreadable):
            # "NA" is a blank only here, where it cannot be read: as a text it may be Namibia.
            is_blank = is_placeholder(text.strip()) or text.strip() in ("NA", columns[name].blank)
            row.unreadable[name] = BLANK if is_blank else f'"{text[:60]}": {found}'
            if isinstance(found, OtherPeriod):
                row.other_period.add(name)
            continue
        row.claims[name] = found
        if name in key and not row.url:
            named = (k.url for k in slot.links if k.span.overlaps(found.raw))
            row.url = next(named, None)
    if recipe.link:
        row.url = next((link.url for slot in slots_named(record, recipe.link) for link in slot.links), row.url)
    return row


def _try_slot(
    recipe: Recipe, recipe_id: str, page: Document, column: Column, pick: Pick, slot: Slot, whole: Span
) -> Claim | Unreadable:
    try:
        try:
            found = _read_slot(page, column, pick, slot, whole)
        except Mismatch as doubt:
            if not recipe.doubts:
                raise
            found = doubted_claim(page, column, slot.span, slot.context, slot.label, str(doubt))
        except Doubt as doubt:
            if not recipe.doubts or doubt.otherwise is None:
                raise
            quote = quote_around(page.text, slot.span, slot.context)
            found = Claim(doubt.otherwise, slot.span, quote, "converted", 0, slot.label, doubt=str(doubt))
    except Unreadable as error:
        return error
    return structs.replace(
        found, confidence=recipe.confidence, how=_describe(recipe, slot) + found.how, recipe=recipe_id
    )


def _read_slot(page: Document, column: Column, pick: Pick, slot: Slot, whole: Span) -> Claim:
    """Read a slot as a value of the column. Raises `Unreadable`. `whole` is the slot before the pattern cut it."""
    span = slot.span
    if pick.value or pick.date_format:
        value = _as_told(page.text_at(span), pick, column)
        quote = quote_around(page.text, span, slot.context)
        return Claim(value, span, quote, "inferred" if pick.value else "converted", 0, slot.label, reason=pick.reason)
    if column.numeric and span != whole:
        _check_uncut(page, column, span, whole)
    return read_claim(page, column, span, slot.context, label=slot.label, links=slot.links, convention=slot.style)


def _as_told(text: str, pick: Pick, column: Column) -> Data:
    try:
        value = coerce(pick.value or datetime.strptime(text.strip(), pick.date_format).date(), column)
        check_digits_are_quoted(value, column, [text])
    except (ValueError, re.error) as error:  # strptime raises the second for a directive that is given twice
        raise Unreadable(str(error)) from None
    return value


def _check_uncut(page: Document, column: Column, span: Span, slot: Span) -> None:
    """Raise `Unreadable` if a pattern cut off a part of a figure, as "3" out of "3.997 million"."""
    around = Span(max(slot.start, span.start - 40), min(slot.end, span.end + 40))
    for whole in whole_values(page, span, around, column):
        outside = page.text[whole.start : span.start] + page.text[span.end : whole.end]
        sizes = [[f.value.scaleb(f.measure.power) for f in find_figures(page.text[a:b])] for a, b in (whole, span)]
        if outside.strip() and len(sizes[0]) == 1 and sizes[0] != sizes[1]:
            raise Unreadable(f'the pattern cuts the figure "{page.text_at(whole)}"')


def _describe(recipe: Recipe, slot: Slot) -> str:
    if recipe.shape in ("list", "blocks"):
        return f'The field "{slot.label}" of an item' if slot.label else "An item of a list"
    if recipe.shape == "table":
        return f'Column "{slot.label}" of a table' if slot.label else "A table"
    return f'The field "{slot.label}"' if slot.label else "A pattern in the page's text"

"""A page as records with named slots, so that one kind of recipe serves tables, lists and labelled fields."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import TypeVar

from searchos_nb.extract.claims import ExtractedRow
from searchos_nb.extract.entities import name_key
from searchos_nb.pages import Document, Field, Link, Passage, Span, Table, TableCell, TableRow
from searchos_nb.text import WordIndex, language_of
from searchos_nb.text.patterns import without_aside
from searchos_nb.values import Column, Convention, Data, convention_of
from searchos_nb.values.periods import period_of

# Slots beside a table's columns ("0", "1", ...) and a page's fields ("Area > land").
TEXT = "@text"
ITEM = "@item"
LINK = "@link"
GROUP = "@group"
HEADING = "@heading"
TITLE = "@title"
HEADER, PAGE = "@header", "@page"  # a table's header and the whole text, for what is the same in every record
AFTER = "@after "  # and a short line: the line under it, where a page marks up no label
MAX_LABEL_LENGTH = 40
MAX_NAME_LENGTH = 100  # characters
MAX_LINES = 50  # of a table, that are looked at for one name
_COUNT = re.compile(r" \(\d{1,3}\)")
_OTHER_THINGS = re.compile(r"(?i)^(?:related|similar|recommended) (?:products|items)|\balso (?:bought|viewed|like)\b")
_MAY_BE_OTHER_THINGS = re.compile(r"(?i)(?:similar|related|(?:\w+ )?nearby|more like|recommended for|accessories$)\b")
_PLAIN_INTEGER = re.compile("[1-9][0-9]*")
STYLE_SAMPLE = 2000  # rows: enough to show how a column writes its numbers and dates


@dataclass(frozen=True, slots=True)
class Slot:
    """A piece of a record's text that may hold a value, such as a table's cell, with its label and links."""

    span: Span
    context: Span  # what to quote
    label: str = ""
    links: tuple[Link, ...] = ()
    style: Convention | None = None


Part = TypeVar("Part", Link, Field)
Record = dict[str, list[Slot]]  # a name may stand several times on a page


def field_path(field: Field) -> str:
    """A field's label after the labels that it stands under, as in "Area > Total"."""
    return " > ".join((*field.parents, field.label))


def slots_named(record: Record, name: str) -> list[Slot]:
    """A record's slots of that name.

    Sibling pages may nest a field deeper or count its items, as in "Neighbours (3)". Only one field may fit so.
    """
    if name in record or (" > " not in name and not _COUNT.search(name)):
        return record.get(name, [])
    path = _COUNT.sub("", name)
    alike = [other for other in record if f" > {_COUNT.sub('', other)}".endswith(f" > {path}")]
    return record[alike[0]] if len(alike) == 1 else []


def name_words(name: str) -> list[str]:
    """The words that a text must have to be another spelling of this name."""
    return [word for word in name_key(name).split() if word[0].isalnum() and word != "and"]


def rows_naming(table: Table, place: int, column: Column, names: Collection[str]) -> Sequence[TableRow]:
    """The rows whose cell at that place may be read as one of these values of a key, and perhaps some others."""
    texts = table.column(place)
    if column.type == "integer":
        kept = {number for number, text in enumerate(texts) if text in names or not _PLAIN_INTEGER.fullmatch(text)}
    elif column.type == "text" and not column.choices and not {"zh", "ja"} & set(map(language_of, names)):
        index = WordIndex(texts)  # in Chinese and Japanese, a space may change the words but not the name
        kept = {number for name in names for number in index.candidates(name_words(name))}
    else:
        return table.rows
    return [table.rows[number] for number in sorted(kept)]


class NameIndex:
    """Finds the lines that have a name in one page's tables. A column is indexed when it is first asked about."""

    def __init__(self) -> None:
        self._words: dict[tuple[int, int], WordIndex] = {}  # by table and place

    def places_of(self, key: Sequence[str], page: Document, number: int, place: int) -> Iterator[tuple[int, ...]]:
        """Yield the columns in which a key's parts stand, for each line that has them all and the first at `place`."""
        first, *rest = map(_bare_name, key)
        table = page.tables[number]
        if (number, place) not in self._words:
            self._words[number, place] = WordIndex(text[:MAX_NAME_LENGTH] for text in table.column(place))
        rows = map(table.rows.__getitem__, self._words[number, place].candidates(name_words(first)))
        for row in islice((row for row in rows if first in _names_in(row.cells[place].text)), MAX_LINES):
            texts = [_bare_name(cell.text) for cell in row.cells] if rest else []
            if all(part in texts for part in rest):
                yield place, *map(texts.index, rest)


def _names_in(text: str) -> set[str]:
    """What a cell may call its row: all of it, or its first line."""
    return set(map(_bare_name, {text, text.partition("\n")[0]}))


def _bare_name(text: str) -> str:
    return name_key(without_aside(text[:MAX_NAME_LENGTH]))


def _slot(cell: TableCell, context: Span, label: str = "", style: Convention | None = None) -> list[Slot]:
    return [Slot(cell.span, context, label, cell.links, style)]


def style_of(page: Document, table: Table, place: int) -> Convention:
    """How a column writes numbers and dates. Where its cells do not tell, a data file's other columns may."""
    shown = convention_of(table.column(place, every=len(table.rows) // STYLE_SAMPLE + 1))
    if shown.decimal_comma is None and page.decimal:
        return replace(shown, decimal_comma=page.decimal == ",")
    return replace(shown, decimal_in_doubt=page.decimal_in_doubt)


def _surroundings(page: Document, before: int) -> Record:
    record: Record = {}
    for passage in page.passages:
        if passage.span.start < before and passage.kind in ("title", "heading"):
            record[TITLE if passage.kind == "title" else HEADING] = [Slot(passage.span, passage.span)]
    return record


def table_records(
    page: Document, table: Table, slots: Collection[str] | None = None, rows: Iterable[TableRow] | None = None
) -> Iterator[Record]:
    """A record for each of the table's rows, or of `rows`. With `slots`, other columns are left out."""
    around = _surroundings(page, table.span.start)
    header = Span(table.span.start, table.rows[0].span.start if table.rows else table.span.end)
    around[HEADER] = [Slot(header, header)]
    places = [place for place in range(len(table.headers)) if slots is None or str(place) in slots]
    styles = {place: style_of(page, table, place) for place in places}
    for row in table.rows if rows is None else rows:
        record = around | {str(n): _slot(row.cells[n], row.span, table.headers[n], styles[n]) for n in places}
        record[TEXT] = [Slot(row.span, row.span)]
        if slots is None or LINK in slots:
            record |= _block(row.span, row.span, tuple(link for cell in row.cells for link in cell.links))
        if row.group:
            record[GROUP] = _slot(row.group, row.group.span)
        yield record


def list_records(page: Document, under: str) -> Iterator[Record]:
    """The blocks under a heading, or the value of the field so labelled. "" is the whole page."""
    around: Record = {}
    for passage in page.passages:
        if passage.kind in ("title", "heading"):
            around[TITLE if passage.kind == "title" else HEADING] = [Slot(passage.span, passage.span)]
        path = passage.headings[:-1] if passage.kind == "heading" else passage.headings
        if passage.kind != "title" and (not under or under in path):
            block = _block(passage.span, passage.span, passage.links)
            yield around | block | {ITEM: block[TEXT] if passage.kind == "item" else []}
    for field in page.fields:
        if under == field_path(field):
            yield _block(field.value.span, field.span, field.value.links)


def block_records(page: Document, starts: Sequence[int], end: int) -> Iterator[Record]:
    """Records of several blocks, such as cards or sections. Each runs from its start to the next, or to `end`."""
    links = sorted((link for link in page.links if link.span.end > link.span.start), key=_start)
    fields = sorted(page.fields, key=_start)
    headings = [passage for passage in page.passages if passage.kind == "heading"]
    title = _surroundings(page, 1)
    for start, stop in pairwise([*starts, end]):
        span = Span(start, start + len(page.text[start:stop].rstrip()))
        record = title | _block(span, span, tuple(_starting_in(links, span)))
        for field in _starting_in(fields, span):
            record.setdefault(field.label, []).extend(_slot(field.value, span, field.label))
        if above := bisect_right(headings, start, key=_start):
            record[HEADING] = [Slot(headings[above - 1].span, headings[above - 1].span, "", headings[above - 1].links)]
        yield record


def _start(part: Link | Field | Passage) -> int:
    return part.span.start


def _starting_in(parts: Sequence[Part], span: Span) -> Sequence[Part]:
    return parts[bisect_left(parts, span.start, key=_start) : bisect_left(parts, span.end, key=_start)]


def _block(span: Span, context: Span, links: tuple[Link, ...]) -> Record:
    return {TEXT: [Slot(span, context, "", links)], LINK: [Slot(link.span, context, "", (link,)) for link in links]}


def is_about_other_things(part: Field | Passage) -> bool:
    """Whether a part of a page stands under a heading such as "Related products".

    "Related costs" may be the page's own, so such a heading counts only over things that have headings of their own.
    """
    return any(map(_OTHER_THINGS.search, part.headings)) or any(map(_MAY_BE_OTHER_THINGS.match, part.headings[1:-1]))


def own_fields(page: Document) -> list[Field]:
    """The fields that may be about what the page is about. A card's are not, if the page has that label above it."""
    cards = [table.span for table in page.tables if table.layout == "cards"]
    fields = []
    outside = set()
    for field in (field for field in page.fields if not is_about_other_things(field)):
        if not any(span.has(field.span.start) for span in cards):
            outside.add(field_path(field))
        elif field_path(field) in outside:
            continue
        fields.append(field)
    return fields


def page_record(page: Document) -> Record:
    """A page about one entity as one record: its fields, its passages, and the line under each short one."""
    record: Record = {}
    for field in own_fields(page):
        # With no label to quote, the line above shows what the value belongs to.
        start = field.span.start if field.is_labelled else page.text.rfind("\n", 0, max(0, field.span.start - 1)) + 1
        path = field_path(field)
        record.setdefault(path, []).extend(_slot(field.value, Span(start, field.span.end), path))
    for passage in page.passages:
        name = TITLE if passage.kind == "title" else TEXT
        record.setdefault(name, []).append(Slot(passage.span, passage.span, "", passage.links))
    for label, value in pairwise(page.passages):
        if len(label.text) <= MAX_LABEL_LENGTH and value.span.start - label.span.end <= 1:
            slot = Slot(value.span, Span(label.span.start, value.span.end), label.text, value.links)
            record.setdefault(AFTER + label.text, []).append(slot)
    return record


def merge_periods(rows: list[ExtractedRow], columns: Mapping[str, Column], key: list[str]) -> list[ExtractedRow]:
    """Merge the lines that give one entity for several years.

    An entity with a line for each year is one entity: its line for the wanted year, or what its lines add up to.
    """
    undated = (name for name, column in columns.items() if not (column.numeric or period_of(column)))
    telling = [*key, *undated] if key else []  # a country, say, keeps namesakes apart
    entities: dict[tuple[Data | None, ...], list[ExtractedRow]] = {}
    for line in rows:
        entities.setdefault(tuple(line.claims[n].value if n in line.claims else None for n in telling), []).append(line)
    kept = []
    for lines in entities.values():
        first, *apart = [line for line in lines if not line.other_period] or _joined(lines)
        # A column that names no period is not settled by a sibling's, so its other lines' values stay as rivals.
        plain = [
            name for name in first.claims if columns[name].numeric and not period_of(columns[name]) and name not in key
        ]
        others = (line for line in lines if not any(line is shown for shown in (first, *apart)))
        values = {
            (name, line.claims[name].value): line.claims[name]
            for line in others
            for name in plain
            if name in line.claims
        }
        first.rivals = [(name, found) for (name, value), found in values.items() if value != first.claims[name].value]
        kept += [first, *apart]
    return kept


def _joined(lines: list[ExtractedRow]) -> list[ExtractedRow]:
    """Merge an entity's lines that each give some of the wanted years. Two that give the same year stay apart."""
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

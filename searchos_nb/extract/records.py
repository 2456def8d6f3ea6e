"""A page as records with named slots, so that one kind of recipe serves tables, lists and labelled fields."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from searchos_nb.pages import Cell, Document, Field, Link, Span, Table
from searchos_nb.values import Convention, convention

# Slots beside a table's columns ("0", "1", ...) and a page's fields ("Area > land").
TEXT, ITEM, LINK, GROUP, HEADING, TITLE = "@text", "@item", "@link", "@group", "@heading", "@title"
_COUNT = re.compile(r" \(\d{1,3}\)")
TELLING = 2000  # rows: enough to show how a column writes its numbers and dates


@dataclass(frozen=True, slots=True)
class Slot:
    span: Span
    context: Span  # what to quote
    label: str = ""
    links: tuple[Link, ...] = ()
    style: Convention | None = None


Record = dict[str, list[Slot]]  # a name may stand several times on a page


def path_of(field: Field) -> str:
    return " > ".join((*field.parents, field.label))


def slots_named(record: Record, name: str) -> list[Slot]:
    """Sibling pages may nest a field deeper or count its items, as in "Neighbours (3)". Only one field may fit so."""
    if name in record or (" > " not in name and not _COUNT.search(name)):
        return record.get(name, [])
    path = _COUNT.sub("", name)
    alike = [other for other in record if f" > {_COUNT.sub('', other)}".endswith(f" > {path}")]
    return record[alike[0]] if len(alike) == 1 else []


def _slot(cell: Cell, context: Span, label: str = "", style: Convention | None = None) -> list[Slot]:
    return [Slot(cell.span, context, label, cell.links, style)]


def style_of(page: Document, table: Table, place: int) -> Convention:
    """How a column writes numbers and dates. Where its cells do not tell, a data file's other columns may."""
    shown = convention(row.cells[place].text for row in table.rows[:: len(table.rows) // TELLING + 1])
    if shown.decimal_comma is None and page.decimal:
        return Convention(page.decimal == ",", shown.day_first)
    return shown


def _surroundings(page: Document, before: int) -> Record:
    record: Record = {}
    for passage in page.passages:
        if passage.span.start < before and passage.kind in ("title", "heading"):
            record[TITLE if passage.kind == "title" else HEADING] = [Slot(passage.span, passage.span)]
    return record


def table_records(page: Document, table: Table, slots: Collection[str] | None = None) -> Iterator[Record]:
    """With `slots`, other columns are left out."""
    around = _surroundings(page, table.span.start)
    places = [place for place in range(len(table.headers)) if slots is None or str(place) in slots]
    styles = {place: style_of(page, table, place) for place in places}
    for row in table.rows:
        record = around | {str(n): _slot(row.cells[n], row.span, table.headers[n], styles[n]) for n in places}
        record[TEXT] = [Slot(row.span, row.span)]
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
        if under == path_of(field):
            yield _block(field.value.span, field.span, field.value.links)


def _block(span: Span, context: Span, links: tuple[Link, ...]) -> Record:
    return {TEXT: [Slot(span, context, "", links)], LINK: [Slot(link.span, context, "", (link,)) for link in links]}


def page_record(page: Document) -> Record:
    """A page about one entity is one record."""
    record: Record = {}
    for field in page.fields:
        record.setdefault(path_of(field), []).extend(_slot(field.value, field.span, path_of(field)))
    for passage in page.passages:
        name = TITLE if passage.kind == "title" else TEXT
        record.setdefault(name, []).append(Slot(passage.span, passage.span, "", passage.links))
    return record

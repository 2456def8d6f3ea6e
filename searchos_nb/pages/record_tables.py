"""Finds the records that are typed one under another, and reads them as tables too.

They are blocks of "Label: value" lines, a list's items that each give a name and labelled values, or the entries of a
JSON object. The text, its fields and its passages stay as they are: the cells only point into them.
"""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby, pairwise

from searchos_nb.pages import limits
from searchos_nb.pages.document import Document, Passage, Span, Table, TableCell, TableRow
from searchos_nb.pages.indentation import item_nesting, subfield_parents
from searchos_nb.pages.labels import LIST_ITEM, clean_label, is_label, is_title_line, labelled_values
from searchos_nb.pages.nodes import Block, Definition, Node
from searchos_nb.text import STOP_WORDS
from searchos_nb.text.patterns import CURRENCY_SIGN

_MAX_ITEM = 400  # characters
_MAX_LABEL_WORDS = 4  # within a list's item

_HEDGES = frozenset("above almost approx around below down nearly not over roughly under up".split())  # noqa: SIM905
_AFTER_NAME = re.compile(r": |：| [-–—] ")
_LABEL_AND_COLON = re.compile(r"(?:^|[,;|·] )(?P<label>[^\W\d][^,;|·:]*): ")
_LABEL_AND_FIGURE = re.compile(rf"(?P<label>[^\W\d][^\d,;:]*?) (?P<value>{CURRENCY_SIGN}?\d[\d.,]*%?)")
_PART_TITLE = re.compile(r"\n[^\n:]+:(?=\n[^\n:]+: )")
_LOOSE_LINE = re.compile(r"\n\w[^\n]*(?<![.!?:])$", re.MULTILINE)  # and no sentence, which is a remark
_PIECE = re.compile(r"(?:^|[,;] )(.+?)(?=[,;] |$)")


@dataclass(slots=True)
class _Record:
    """One thing's values by their labels. A value with no label is under ""."""

    span: Span
    values: dict[str, TableCell]
    name: TableCell | None = None
    group: TableCell | None = None


def with_typed_records(document: Document, source: str) -> Document:
    """The document, with tables for its blocks of "Label: value" lines and its lists of names with labelled values.

    `source` is the text or Markdown that it was read from.
    """
    document = _with_tables(document, _block_tables(document, subfield_parents(source, document.text)))
    return _with_list_tables(document, item_nesting(source))


def with_keyed_records(document: Document, nodes: Sequence[Node]) -> Document:
    """The document that JSON's `nodes` were written to, with a table for each object that is keyed by name."""
    return _with_tables(document, _keyed_tables(nodes, ()))


def _with_tables(document: Document, found: Iterable[Table]) -> Document:
    """Add the tables that do not overlap cards or other records."""
    rivals = [table.span for table in document.tables if table.layout != "grid"]
    new = [table for table in found if not any(map(table.span.overlaps, rivals))]
    return replace(document, tables=tuple(sorted((*document.tables, *new), key=lambda table: table.span.start)))


def _labels(records: Iterable[_Record]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(label for record in records for label in record.values))


def _are_alike(records: Sequence[_Record]) -> bool:
    """Whether there are several records, whose values all have labels and would fill more than half of their table."""
    labels = _labels(records)
    filled = sum(len(record.values) for record in records)
    return len(records) > 1 and "" not in labels and 2 * filled > len(records) * len(labels)


def _table(records: Sequence[_Record], labels: tuple[str, ...], headings: tuple[str, ...], caption: str = "") -> Table:
    """A row for each record. The names stand first, with no header, since the text does not say what they are."""
    limits.check(len(records) * len(labels), limits.MAX_CELLS, "table cells")
    rows = []
    for record in records:
        blank = TableCell("", Span(record.span.end, record.span.end))
        cells = tuple(record.values.get(label, blank) for label in labels)
        rows.append(TableRow((record.name, *cells) if record.name else cells, record.span, record.group))
    span = Span(rows[0].span.start, rows[-1].span.end)
    return Table(("", *labels) if records[0].name else labels, tuple(rows), span, caption, headings, "records")


def _cell(passage: Passage, start: int, end: int) -> TableCell:
    """A stretch of a passage, counted from its start, with the links in it."""
    span = Span(start, end).shifted(passage.span.start)
    return TableCell(passage.text[start:end], span, tuple(link for link in passage.links if span.contains(link.span)))


def _block_tables(document: Document, subfields: Mapping[int, str]) -> Iterator[Table]:
    """Yield a table for each section's paragraphs of "Label: value" lines, if they have like labels."""
    paragraphs = [passage for passage in document.passages if passage.kind == "paragraph"]
    runs = groupby(paragraphs, lambda part: part.headings)
    sections = [(headings, list(_blocks(run, subfields))) for headings, run in runs]
    openings = Counter(_labels([block])[0] for _, blocks in sections for block in blocks)
    key = max(openings, key=openings.__getitem__, default="")
    seen = Counter(label for _, blocks in sections for block in blocks for label in block.values)

    def is_record(block: _Record) -> bool:
        return key in block.values or (block.name is not None and any(seen[label] > 1 for label in block.values))

    sections = [(headings, kept) for headings, blocks in sections if (kept := list(filter(is_record, blocks)))]
    records = [record for _, kept in sections for record in kept]
    labels = _labels(records)
    if len(records) == len(sections) or len(labels) < 2 or not _are_alike(records):
        return
    if not all(_are_adjacent(document, kept) for _, kept in sections) or _misses_a_record(paragraphs, records):
        return
    are_named = all(record.name for record in records)
    for headings, kept in sections:
        group = None
        for record in kept:
            if not are_named:  # then a title stands over several records
                group = record.group = record.name or group
                record.name = None
            elif record.name:
                record.span = Span(record.name.span.start, record.span.end)
        yield _table(kept, labels, headings)


def _are_adjacent(document: Document, records: Sequence[_Record]) -> bool:
    """Whether no words but their titles stand between the records. Others may say that the rest are of another kind."""
    gaps = (Span(above.span.end, (record.name or record).span.start) for above, record in pairwise(records))
    return not any(letter.isalnum() for gap in gaps for letter in document.text_at(gap))


def _misses_a_record(paragraphs: Iterable[Passage], records: Sequence[_Record]) -> bool:
    """Whether a paragraph that gave no record has half of the records' labels, so that their table would lack a row."""
    ends = {record.span.end for record in records}
    labels = set(map(str.casefold, _labels(records)))
    others = (labelled_values(Block(passage.text)) for passage in paragraphs if passage.span.end not in ends)
    return any(2 * len(labels & {pair.label.casefold() for pair in pairs}) >= len(labels) for pairs in others)


def _blocks(paragraphs: Iterable[Passage], subfields: Mapping[int, str]) -> Iterator[_Record]:
    """Yield each paragraph that opens with a field, named by the title in or above its first line.

    A label that it has twice may be another thing's, and a line with no label may be the rest of the value above it.
    Such values go under "". The fields after a line such as "Engine:" are a part's, and are left out.
    """
    title = None
    for passage in paragraphs:
        first_line = passage.text.partition("\n")[0]
        start = 0
        if is_title_line(words := first_line.removesuffix(":")):
            title = _cell(passage, 0, len(words))
            start = len(first_line) + 1
        part = _PART_TITLE.search(passage.text, start)
        text = passage.text[: part.start()] if part else passage.text
        pairs = list(labelled_values(Block(text)))
        if pairs and pairs[0].start == start:
            values: dict[str, TableCell] = {}
            for (own, at, value), limit in zip(pairs, [*(pair.start for pair in pairs[1:]), len(text)], strict=True):
                parent = subfields.get(passage.span.start + text.rfind("\n", 0, at) + 1)
                label = f"{parent} > {own}" if parent else own
                is_unclear = label in values or _LOOSE_LINE.match(text, value.end, limit)
                values["" if is_unclear else label] = _cell(passage, *value)
            is_above = title is not None and title.span.end + len(":\n") >= passage.span.start + start
            yield _Record(Span(passage.span.start + start, passage.span.end), values, title if is_above else None)


def _with_list_tables(document: Document, nesting: Sequence[bool]) -> Document:
    """Add the tables of the lists' outermost items, and a sentence if that leaves out nested records."""
    items = [passage for passage in document.passages if passage.kind == "item"]
    if any(nesting) and len(nesting) != len(items):  # markup has hidden or made an item, so their levels are unknown
        return document
    nested = list(compress(items, nesting))
    listed = _with_tables(document, _list_tables(document, {item.span for item in nested}))
    names = [record.name.text for record in map(_item, nested) if record and record.name]
    if not names or len(listed.tables) == len(document.tables):
        return listed
    note = f'List items that are indented under another, such as "{names[0]}", were read as its parts and not as rows.'
    return replace(listed, shortfalls=(*listed.shortfalls, note))


def _list_tables(document: Document, nested: Container[Span]) -> Iterator[Table]:
    """Yield a table for each list, if every item that is not `nested` is a name with like labelled values.

    A table of only some of the items would pass for all of them, since its names have no header to tell it by.
    """
    lists: list[tuple[list[_Record], tuple[str, ...], str]] = []
    above = None
    for passage in document.passages:
        if passage.kind == "item" and passage.span not in nested:
            if not (record := _item(passage)):
                return
            if above is None or above.kind != "item":
                is_led_in = above is not None and above.kind == "paragraph" and is_label(above.text)
                lists.append(([], passage.headings, clean_label(above.text) if above and is_led_in else ""))
            lists[-1][0].append(record)
        above = passage
    records = [record for items, _, _ in lists for record in items]
    labels = _labels(records)
    if len(records) > len(lists) and len(labels) > 1 and _are_alike(records):
        yield from (_table(items, labels, headings, caption) for items, headings, caption in lists)


def _item(item: Passage) -> _Record | None:
    """A list's item as a record, if it is a name and then values that each have a label."""
    text = item.text
    start = bullet.end() if (bullet := LIST_ITEM.match(text)) else 0
    if len(text) > _MAX_ITEM or "\n" in text or not (mark := _AFTER_NAME.search(text, start)):
        return None
    rest = text[mark.end() :]
    pairs = _pairs_with_colons(rest) if ": " in rest else _labelled_figures(rest.removesuffix("."))
    values = {label: _cell(item, *span.shifted(mark.end())) for label, span in pairs}
    if not pairs or len(values) < len(pairs) or not is_label(text[start : mark.start()]):
        return None
    return _Record(item.span, values, _cell(item, start, mark.start()))


def _pairs_with_colons(text: str) -> list[tuple[str, Span]]:
    """The labels and values of "role: Buyer, desk: 4". There are none if it is unclear where a value ends."""
    labels = list(_LABEL_AND_COLON.finditer(text))
    if not labels or labels[0].start() or not all(is_label(found["label"], _MAX_LABEL_WORDS) for found in labels):
        return []
    ends = [*(found.start() for found in labels[1:]), len(text)]
    pairs = []
    for found, end in zip(labels, ends, strict=True):
        value = text[found.end() : end].rstrip()
        if ": " in value or any(map(_LABEL_AND_FIGURE.fullmatch, _PIECE.findall(value)[1:])):
            return []
        pairs.append((clean_label(found["label"]), Span(found.end(), found.end() + len(value))))
    return pairs


def _labelled_figures(text: str) -> list[tuple[str, Span]]:
    """The labels and values of "rent $900, deposit $1,800". There are none if any other words stand among them."""
    pairs = []
    for piece in _PIECE.finditer(text):
        pair = _LABEL_AND_FIGURE.fullmatch(text, *piece.span(1))
        # "Rent from $900" does not give the rent.
        if not pair or not is_label(pair["label"], _MAX_LABEL_WORDS) or _is_hedged(pair["label"]):
            return []
        pairs.append((pair["label"], Span(*pair.span("value"))))
    return pairs


def _is_hedged(label: str) -> bool:
    """Whether a label ends in a word or a sign that belongs to the figure after it."""
    last = label.split()[-1].lower()
    return last in STOP_WORDS or last in _HEDGES or not last.isalpha()


def _keyed_tables(nodes: Sequence[Node], path: tuple[str, ...]) -> Iterator[Table]:
    """Yield a table for each of the outermost objects whose values are all like objects."""
    entries = [node for node in nodes if isinstance(node, Definition)]
    records = list(filter(None, map(_entry, entries)))
    if len({record.name.text for record in records if record.name}) == len(nodes) and _are_alike(records):
        yield _table(records, _labels(records), (), " > ".join(path))
        return
    for entry in entries:
        yield from _keyed_tables(entry.nodes, (*path, entry.label.text))


def _entry(entry: Definition) -> _Record | None:
    """A key and the plain values under it as a record. An object of only objects may be a group of records."""
    values = dict(_plain_values(entry.nodes, ()))
    if all(" > " in label for label in values):
        return None
    name = _written(entry.label)
    return _Record(Span(name.span.start, max(cell.span.end for cell in values.values())), values, name)


def _plain_values(nodes: Sequence[Node], path: tuple[str, ...]) -> Iterator[tuple[str, TableCell]]:
    """Yield the values inside nested objects, each with its keys joined by " > "."""
    for node in nodes:
        if isinstance(node, Block) and len(nodes) == 1:
            yield " > ".join(path), _written(node)
        elif isinstance(node, Definition):
            yield from _plain_values(node.nodes, (*path, node.label.text))


def _written(block: Block) -> TableCell:
    assert block.start is not None
    return TableCell(block.text, Span(block.start, block.start + len(block.text)))

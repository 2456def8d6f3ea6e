"""Finds blocks that repeat with one structure, such as cards and the rows of a div grid, and reads them as tables.

The text stays as it is: such a table's cells point into the passages and fields that the blocks gave.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from statistics import median
from typing import TypeVar

from lxml.etree import _Element as Element

from searchos_nb.pages import limits
from searchos_nb.pages.document import Document, Link, Span, Table, TableCell, TableRow
from searchos_nb.pages.html.alignment import Card, CardAligner, CardPart, ColumnKey, kind_of
from searchos_nb.pages.html.links import LinkResolver
from searchos_nb.pages.html.markup import HEADINGS, children_of, has_element
from searchos_nb.pages.html.spans import ElementSpans
from searchos_nb.pages.html.unlabelled import MONEY, may_be_price, name_in_markup, name_in_values
from searchos_nb.pages.labels import count_words, has_digit, is_label, is_year
from searchos_nb.pages.tables import MAX_GROUP_WORDS

T = TypeVar("T")

_MIN_CARDS = 3  # two will do if they have labels
_MAX_CARD = 2_500  # characters in a typical card; longer blocks are sections
_MAX_COLUMNS = 30
_MAX_GAP = 400  # characters between two cards of one list
_MAX_BLOCKS = 40
_OPENING = 16  # elements at the start of a card
_SAMPLE = 5
_SHORT = 120  # characters in a typical cell that is a value, and not prose

_NO_CARDS = HEADINGS | {"pre", "code", "dt", "b", "i", "em", "strong"}
_ONE_KIND = {"li", "article", "tr"}  # their classes only mark a state, such as "odd" or "featured"
_GRID_COLUMNS = re.compile(r"grid-cols-(\d\d?)\b|grid-template-columns: ?(?:repeat\((\d\d?),|([^;(]+)(?:;|$))")
_HEADER_CLASS = re.compile(r"head|\bth\b|bold|label", re.IGNORECASE)


def find_cards(root: Element, document: Document, positions: ElementSpans, resolve: LinkResolver) -> list[Table]:
    """Find the runs of like blocks under `root`, such as product cards, and return them as tables."""
    return _CardFinder(document, positions, resolve).search([root])


class _CardFinder:
    def __init__(self, document: Document, positions: ElementSpans, resolve: LinkResolver) -> None:
        self._document = document
        self._positions = positions
        self._resolve = resolve
        self._aligner = CardAligner(document.text, positions)
        self._links = [link for link in document.links if link.span.end]
        self._field_ends = {field.span.start: field.span.end for field in document.fields}
        self._table_starts = [table.span.start for table in document.tables if any(table.headers)]
        self._field_starts = sorted(self._field_ends)

    def search(self, peers: list[Element], is_tried: bool = False) -> list[Table]:
        """Find the tables that some peers make, or that lie inside them. Peers have the same place in the markup.

        `is_tried` says that they only fill their parents, which are tried as cards instead.
        """
        extents = self._positions.extents
        inner = []
        for group in self._child_groups(peers):
            only_wraps = len(group) == len(peers) and all(
                extents[child] == extents[peer] for child, peer in zip(group, peers, strict=True)
            )
            inner += self.search(group, is_tried=only_wraps)
        for element in peers:
            if len(element) >= 2 * _MIN_CARDS and (runs := self._sibling_runs(element)) and self._may_be_cards(runs):
                inner = _outer_or_inner(self._tables(runs), inner)
        if is_tried or len(peers) < 2:
            return inner
        sample = _sample(peers)
        if not _are_alike(sample) or 2 * sum(map(self._is_prose, sample)) > len(sample):
            return inner
        if not self._may_be_cards(self._cards(sample)):
            return inner
        return _outer_or_inner(self._tables(self._cards(peers)), inner)

    def _is_prose(self, element: Element) -> bool:
        """Whether an element looks like a paragraph or a section, and not a card, by the lengths of its text."""
        start, end = self._positions.extents[element]
        if end - start > _MAX_CARD or has_element(element, "pre"):
            return True
        lengths = self._positions.block_lengths(start, end)
        is_mostly_long = len(lengths) > 2 and 2 * sum(length > _SHORT for length in lengths) > len(lengths)
        if len(lengths) > _MAX_BLOCKS or is_mostly_long:
            return True
        if len(lengths) > 1 or element.find(".//br") is not None:
            return False
        return count_words(element.text or "") > 3 or end - start > (_SHORT if len(element) == 1 else 3 * _SHORT)

    def _cards(self, elements: list[Element]) -> list[Card]:
        return [Card(children_of(one), span, one) for one in elements if (span := self._aligner.span(one))]

    def _child_groups(self, parents: list[Element]) -> list[list[Element]]:
        """The children that have parts, grouped by tag and by the class that most of them share."""
        extents, tables = self._positions.extents, self._positions.data_tables
        children = [
            child
            for parent in parents
            if parent.tag != "p"
            for child in children_of(parent)
            if len(child) and child in extents and child.tag not in _NO_CARDS and child not in tables
        ]
        if len(children) < 2:
            return [children] if children else []
        classes = [[] if child.tag in _ONE_KIND else child.get("class", "").split() for child in children]
        shared = Counter(name for names in classes for name in names)
        groups = defaultdict(list)
        for child, names in zip(children, classes, strict=True):
            groups[child.tag, max(names, key=shared.__getitem__, default="")].append(child)
        return list(groups.values())

    def _may_be_cards(self, cards: list[Card]) -> bool:
        """Whether a sample of the blocks looks like cards. Most like elements are paragraphs, sections or wrappers."""
        cards = _sample(cards)
        if len(cards) < 2 or median(card.span.length for card in cards) > _MAX_CARD:
            return False
        fields = (card for card in cards if self._field_ends.get(card.span.start, 0) >= card.span.end)
        if 2 * sum(not self._is_pictured_or_linked(card) for card in fields) > len(cards):
            return False  # each is a label and its value
        if 2 * sum(_count_within(self._table_starts, card.span) > 0 for card in cards) >= len(cards):
            return False
        if len(cards) < _MIN_CARDS:
            return all(_count_within(self._field_starts, card.span) > 1 for card in cards)
        parts = []
        for card in reversed(cards):  # the first may be a header
            parts.append(self._aligner.parts(card))
            lacking_values = sum(sum(part.span.length <= _SHORT for part in found) < 2 for found in parts)
            if lacking_values > 2:
                return False
        rows = self._matching_rows(cards[::-1], self._aligner.align(parts))
        keys = self._columns([cells for _, cells in rows])
        return self._is_list(rows, keys, has_header=False) or self._header(cards, parts[::-1]) is not None

    def _is_pictured_or_linked(self, card: Card) -> bool:
        opening = Span(card.span.start, card.span.start + 1)
        return bool(self._cell(opening).links) or any(has_element(child, "img") for child in card.children)

    def _sibling_runs(self, parent: Element) -> list[Card]:
        """Find cards that have no element of their own: a CSS grid's rows, or each heading with what follows it."""
        children = list(parent)
        if width := _grid_width(parent, children):
            starts = list(range(0, len(children), width))
        else:
            headings = Counter(child.tag for child in children if child.tag in HEADINGS)
            tag = max(headings, key=headings.__getitem__, default=None)
            starts = [number for number, child in enumerate(children) if child.tag == tag]
        cards = []
        for start, end in pairwise([*starts, len(children)] if len(starts) >= _MIN_CARDS else []):
            run = children[start:end]
            if spans := [span for child in run if (span := self._aligner.span(child))]:
                cards.append(Card(run, Span(spans[0].start, max(span.end for span in spans))))
        return cards

    def _tables(self, cards: list[Card]) -> list[Table]:
        """Line the cards' parts up in columns, and give the tables that they make, if they are a list."""
        if len(cards) < 2 or any(first.span.end > second.span.start for first, second in pairwise(cards)):
            return []
        parts = [self._aligner.parts(card) for card in cards]
        if 2 * sum(len(found) > 1 for found in parts) <= len(cards):
            return []
        head = self._header(cards, parts)
        if head is parts[0]:
            cards, parts = cards[1:], parts[1:]
        rows = self._matching_rows(cards, self._aligner.align(parts))
        keys = self._columns([cells for _, cells in rows])
        if not self._is_list(rows, keys, has_header=head is not None):
            return []
        limits.check(len(rows) * len(keys), limits.MAX_CELLS, "table cells")
        if head is not None and len(head) == len(keys):
            headers = tuple(" ".join(self._aligner.text(part.span).split()) for part in head)
        else:
            headers = self._column_names([[cells[key] for _, cells in rows if key in cells] for key in keys])
        return list(self._split_at_gaps(headers, [self._row(card, cells, keys) for card, cells in rows]))

    def _column_names(self, columns: list[list[CardPart]]) -> tuple[str, ...]:
        """Each column's label, or what its markup or its values say that it is. A card's only sum is its price."""
        # A theme puts its name before the title's class and others, as in "shop-title" and "shop-price".
        titles = (first for first, *_ in columns if any(element.tag in HEADINGS for element in first.elements))
        classes = (element.get("class", "") for title in islice(titles, 1) for element in title.elements)
        prefixes = {re.split(r"[\W_]", name)[0].lower() for name in classes}
        texts = [[self._aligner.text(part.span) for part in column] for column in columns]
        sums = [values for values in texts if any(map(MONEY.search, values))]
        names = []
        for (first, *_), values in zip(columns, texts, strict=True):
            if first.label:
                names.append(first.label)
                continue
            name = name_in_markup(first.elements, prefixes) or name_in_values(values)
            is_price = sums == [values] and all(map(MONEY.fullmatch, values)) and may_be_price(first.elements)
            names.append("price" if is_price and (not name or "price" in name) else name)
        return tuple(names)

    def _header(self, cards: list[Card], parts: list[list[CardPart]]) -> list[CardPart] | None:
        """The parts of the first card, or of the element above it, if they name the columns."""
        options = [(cards[0], parts[0], parts[1:])]
        if (above := self._card_above(cards[0])) is not None:
            options.append((above, self._aligner.parts(above), parts))
        for card, names, rows in options:
            texts = [self._aligner.text(part.span) for part in names]
            full = [row for row in rows if len(row) == len(names)]
            if len(names) < 2 or len(full) < 2 or not all(map(_is_header_text, texts)):
                continue
            columns = [[self._aligner.text(row[n].span) for row in full] for n in range(len(names))]
            if any(text in column for text, column in zip(texts, columns, strict=True)):
                continue
            is_over_figures = not any(map(has_digit, texts)) and any(all(map(has_digit, c)) for c in columns)
            if is_over_figures or (_is_marked_header(card, names) and not _is_marked_header(cards[-1], parts[-1])):
                return names
        return None

    def _card_above(self, card: Card) -> Card | None:
        """The element just above the first card, which may be the header."""
        element = card.element
        while element is not None and element.getprevious() is None:
            element = element.getparent()
        above = None if element is None else element.getprevious()
        if above is None or not (span := self._aligner.span(above)) or span.length > _MAX_GAP:
            return None
        return Card(children_of(above), span, above) if span.end + 1 >= card.span.start else None

    def _matching_rows(
        self, cards: list[Card], aligned: list[dict[ColumnKey, CardPart]]
    ) -> list[tuple[Card, dict[ColumnKey, CardPart]]]:
        """The cards that have the usual columns. An odd one among them stays, with no cells, so that no row is lost."""
        seen = Counter(key for cells in aligned for key in cells)
        usual = {key for key, count in seen.items() if 2 * count > len(cards)}
        fits = [n for n, cells in enumerate(aligned) if usual and 2 * len(usual & cells.keys()) >= len(usual)]
        if len(usual) < 2 or len(fits) < 0.6 * len(cards):
            return []
        fitting = set(fits)
        return [
            (cards[n], aligned[n] if n in fitting else {})
            for n in range(fits[0], fits[-1] + 1)
            if n in fitting or len(aligned[n]) > 1
        ]

    def _columns(self, rows: list[dict[ColumnKey, CardPart]]) -> list[ColumnKey]:
        """The columns' keys in the fullest card's order, without those that are rare or the same in every card."""
        columns: defaultdict[ColumnKey, list[Span]] = defaultdict(list)
        for cells in sorted(rows, key=len, reverse=True):
            for key, part in cells.items():
                columns[key].append(part.span)

        def is_informative(key: ColumnKey, spans: list[Span]) -> bool:
            if isinstance(key, str):
                return True
            cells = map(self._cell, spans)
            varies = len({(cell.text, *(link.url for link in cell.links)) for cell in cells}) > 1
            is_command = len(spans) == len(rows) and not varies and not has_digit(self._aligner.text(spans[0]))
            return len(spans) >= len(rows) / 10 and not is_command

        return [key for key, spans in columns.items() if is_informative(key, spans)]

    def _is_list(
        self, rows: list[tuple[Card, dict[ColumnKey, CardPart]]], keys: list[ColumnKey], has_header: bool
    ) -> bool:
        """Whether the columns hold values, as against the headings and paragraphs of an article's sections."""
        has_labels = has_header or sum(isinstance(key, str) for key in keys) > 1
        if len(rows) < (2 if has_labels else _MIN_CARDS) or not 2 <= len(keys) <= _MAX_COLUMNS:
            return False
        columns = [[cells[key] for _, cells in rows if key in cells] for key in keys]
        filled = [parts for parts in columns if len(parts) >= 0.7 * len(rows)]
        short = [parts for parts in filled if median(part.span.length for part in parts) <= _SHORT]
        unnamed = [parts for parts in columns if not parts[0].label]
        regular = [parts for parts in unnamed if len(parts) >= 0.7 * len(rows)]
        if len(short) < 2 or 2 * len(regular) < len(unnamed):
            return False
        filled_length, all_length = (_total_length(chain(*some)) for some in (filled, columns))
        if not has_labels and 3 * filled_length < 2 * all_length:
            return False  # much of the text is in parts that few cards have
        texts = [[self._aligner.text(part.span) for part in parts] for parts in short]
        if not any(len(set(column)) >= 0.7 * len(rows) for column in texts):
            return False
        has_figures = any(2 * sum(map(has_digit, column)) > len(column) for column in texts)
        is_marked_up = sum(not parts[0].is_bare for parts in short) > 1
        has_title = any(element.tag in HEADINGS for parts in short for element in parts[0].elements)
        is_named = any(name_in_markup(parts[0].elements[-1:], set()) for parts in short[1:])
        return has_labels or (is_marked_up and (has_figures or has_title or is_named or len(short) > 2))

    def _row(self, card: Card, parts: dict[ColumnKey, CardPart], keys: list[ColumnKey]) -> TableRow:
        """A card as a row. If no cell has a link, the first takes the card's own."""
        blank = TableCell("", Span(card.span.end, card.span.end))
        cells = [self._cell(parts[key].span) if key in parts else blank for key in keys]
        if not parts:
            cells[0] = self._cell(card.span)
        first = next((number for number, cell in enumerate(cells) if cell.text), None)
        if first is not None and not any(cell.links for cell in cells) and (url := self._textless_link(card)):
            text = cells[first].text
            span = cells[first].span
            cells[first] = TableCell(text, span, (Link(text, url, span),))
        return TableRow(tuple(cells), card.span)

    def _textless_link(self, card: Card) -> str | None:
        """The target of a link that is only a picture, or that is laid over the whole card."""
        hrefs = (anchor.get("href", "#") for child in card.children for anchor in child.iter("a"))
        return next((url for href in hrefs if not href.startswith("#") and (url := self._resolve(href))), None)

    def _cell(self, span: Span) -> TableCell:
        """A card's part as a cell, with its links.

        A link that reaches beyond the cell, as one around a whole card does, is cut to it.
        """
        links = []
        for number in range(bisect_left(self._links, span.start + 1, key=lambda link: link.span.end), len(self._links)):
            link = self._links[number]
            if link.span.start >= span.end:
                break
            shared = Span(max(span.start, link.span.start), min(span.end, link.span.end))
            links.append(Link(self._aligner.text(shared), link.url, shared))
        return TableCell(self._aligner.text(span), span, tuple(links))

    def _split_at_gaps(self, headers: tuple[str, ...], rows: list[TableRow]) -> Iterator[Table]:
        """A table for each stretch of cards. A short line between two cards is the group of those that follow."""
        cuts = [n for n in range(1, len(rows)) if rows[n].span.start - rows[n - 1].span.end > _MAX_GAP]
        for first, last in pairwise([0, *cuts, len(rows)]):
            if last - first < (_MIN_CARDS if cuts else 2):
                continue
            stretch = rows[first:last]
            titles = [self._line_above(row.span.start, above.span.end) for above, row in pairwise(stretch)]
            start = stretch[0].span.start
            group = self._line_above(start, max(0, start - _MAX_GAP)) if any(titles) else None
            grouped = []
            for row, title in zip(stretch, [None, *titles], strict=True):
                group = title or group
                grouped.append(TableRow(row.cells, row.span, group))
            span = Span(start, stretch[-1].span.end)
            yield Table(headers, tuple(grouped), span, "", self._headings(start), "cards")

    def _line_above(self, offset: int, earliest: int) -> TableCell | None:
        """The short line just above an offset, if there is one after `earliest`."""
        text = self._document.text
        if offset <= earliest + 1 or text[offset - 1] != "\n":
            return None
        span = self._aligner.trimmed(max(earliest, text.rfind("\n", earliest, offset - 1)), offset)
        return self._cell(span) if span and count_words(self._aligner.text(span)) <= MAX_GROUP_WORDS else None

    def _headings(self, offset: int) -> tuple[str, ...]:
        """The headings that an offset stands under, without the card's own."""
        passages = self._document.passages
        number = bisect_left(passages, offset, key=lambda passage: passage.span.start)
        if number == len(passages):
            return ()
        return passages[number].headings[:-1] if passages[number].kind == "heading" else passages[number].headings


def _outer_or_inner(outer: list[Table], inner: list[Table]) -> list[Table]:
    """Choose between the tables made of outer blocks and those made of the blocks inside them.

    The outer blocks are the cards, unless they are only containers that each hold several of the inner ones.
    """
    if not outer:
        return inner
    whole = Span(outer[0].span.start, outer[-1].span.end)
    apart = [table for table in inner if not table.span.overlaps(whole)]
    within = [table for table in inner if table.span.overlaps(whole)]
    rows = [row for table in outer for row in table.rows]
    finer = [table for table in within if len(table.rows) > 1.4 * len(rows)]
    # A slide of several cards has each of their labels several times.
    labels = {label for label, times in Counter(outer[0].headers).items() if label and times == 1}
    finer = [t for t in finer if "title" in t.headers or labels.isdisjoint(cell.text for cell in t.rows[0].cells)]
    if any(_total_length(table.rows) >= 0.6 * _total_length(rows) for table in finer):
        return inner
    cells = {cell.span for row in rows for cell in row.cells}
    return [*apart, *outer, *(table for table in finer if not any(c.span in cells for c in table.rows[0].cells))]


def _are_alike(elements: list[Element]) -> bool:
    """Whether most of the elements start with much the same markup as a neighbour, as those from one template do."""
    kinds = [set(map(kind_of, islice(element.iter(), 1, _OPENING))) for element in elements]
    return 2 * sum(2 * len(one & other) >= len(one | other) for one, other in pairwise(kinds)) >= len(kinds) - 1


def _count_within(offsets: list[int], span: Span) -> int:
    """How many of some sorted offsets lie in a span."""
    return bisect_left(offsets, span.end) - bisect_left(offsets, span.start)


def _sample(items: list[T]) -> list[T]:
    """A few of the items, evenly spread."""
    return items if len(items) <= _SAMPLE else [items[n * len(items) // _SAMPLE] for n in range(_SAMPLE)]


def _total_length(parts: Iterable[TableRow | CardPart]) -> int:
    return sum(part.span.length for part in parts)


def _grid_width(parent: Element, children: list[Element]) -> int:
    """How many children make a row, if the parent is a grid whose children are cells and not cards."""
    if 2 * sum(len(child) > 1 for child in children) > len(children):
        return 0
    if stated := _GRID_COLUMNS.findall(f"{parent.get('class', '')} {parent.get('style', '')}"):
        by_class, repeated, listed = stated[-1]
        width = int(by_class or repeated or len(listed.split()))
    else:  # a run of header cells
        width = next((n for n, child in enumerate(children) if not _HEADER_CLASS.search(child.get("class", ""))), 0)
    return width if width > 1 and len(children) % width == 0 else 0


def _is_header_text(text: str) -> bool:
    return is_year(text) or (is_label(text, 6) and not text[0].isdigit() and text[0] != "(")


def _is_marked_header(card: Card, parts: list[CardPart]) -> bool:
    """Whether the markup calls a card a header, or sets each of its parts off as one."""

    def is_marked(element: Element, *tags: str) -> bool:
        return element.tag in tags or bool(_HEADER_CLASS.search(element.get("class", "")))

    if card.element is not None and is_marked(card.element, "header"):
        return True
    return all(any(is_marked(element, "b", "strong") for element in part.elements) for part in parts)

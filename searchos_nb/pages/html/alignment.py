"""Lines the parts of like blocks up in columns: by their labels where they have some, and else by their markup."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby, islice, pairwise
from typing import NamedTuple, TypeAlias

from lxml.etree import _Element as Element

from searchos_nb.pages.document import Span
from searchos_nb.pages.html.markup import HEADINGS, MarkupHint, children_of, hints_of, is_title
from searchos_nb.pages.html.spans import ElementSpans
from searchos_nb.pages.html.unlabelled import BYLINE, MONEY, may_be_price
from searchos_nb.pages.labels import COLONS, clean_label, count_words, has_digit, is_label, opens_with_label
from searchos_nb.text.patterns import CURRENCY_SIGN

# Elements that hold one value, whatever is inside them.
_UNDIVIDED_TAGS = HEADINGS | {"dt", "dd", "pre", "code", "time"}
_LABEL_TAGS = {"th", "label", "b", "strong"}
_SEPARATORS = " \n,;|·•"
_PROSE_WORDS = 3  # with more words than this between its elements, a line is a sentence
_MAX_PARTS = 60
_MAX_BEFORE_BADGE = 4  # elements of a title, such as its link
_USUAL = 0.8  # the share of cards that must have as many like elements, for those to be told apart by their order
_AMOUNT = re.compile(r"([^\w\n]{0,3})\d[\d.,]* ?([^\W\d]*|[^\w\n]{0,3})")
_DECIMAL = re.compile(r"\d[.,]\d")
_INLINE_LABEL = re.compile(rf"(?!{CURRENCY_SIGN}\d)([^:：\n]{{1,40}})(: |：)(?=\S)")
_PRICE_TO_PAY = re.compile(r"(?:(?:sale|special|current|our) )?price|now", re.IGNORECASE)
_PRICE_LABEL = re.compile(r"(?:(?:regular|sale) )?price", re.IGNORECASE)
_REMARK_CLASS = re.compile(r"badge|label|version|date|created|price", re.IGNORECASE)
_DOT = re.compile(r"(?<=\S) [·•|] (?=[^\s·•|])")
_MAX_LINE = 200  # characters
_LINE = re.compile(r"[^\n]+")


class PathStep(NamedTuple):
    """From an element to one of its children: the `number`th of `total` that have this tag and class."""

    kind: str
    number: int
    total: int


ColumnKey: TypeAlias = str | tuple[object, ...]  # of a column: a label, or a place in the markup


@dataclass(slots=True)
class Card:
    """One of the repeated blocks: an element's children, or a run of siblings."""

    children: Sequence[Element]
    span: Span
    element: Element | None = None
    parts: "list[CardPart] | None" = None  # once they are known


@dataclass(slots=True)
class CardPart:
    """A piece of a card's text that is not divided further."""

    path: tuple[PathStep, ...]
    span: Span
    elements: tuple[Element, ...]  # those around it, from the outermost inside the card
    is_bare: bool = False  # text between elements
    label: str = ""


class _CardLabel(NamedTuple):
    """A text that may be a label. It is one if enough other cards have it too."""

    label: str
    share: float  # of the cards that must have it too: the weaker the sign of a label, the more
    value: Span | None = None  # the rest of a part that starts with its label


LabelledPart: TypeAlias = tuple[CardPart, _CardLabel | None]


class CardAligner:
    """Divides repeated blocks (cards) into parts, and works out which parts belong in the same column."""

    def __init__(self, text: str, positions: ElementSpans) -> None:
        self._text = text
        self._positions = positions
        self._spans: dict[Element, Span | None] = {}

    def span(self, element: Element) -> Span | None:
        """An element's span in the text, without white space at its ends."""
        if element not in self._spans:
            span = self._positions.span(element)
            if span and (self._text[span.start].isspace() or self._text[span.end - 1].isspace()):
                span = self.trimmed(span.start, span.end, " \n")
            self._spans[element] = span
        return self._spans[element]

    def trimmed(self, start: int, end: int, edges: str = _SEPARATORS) -> Span | None:
        """A span without the `edges` characters at its ends, or None if nothing else is in it."""
        text = self._text[start:end]
        start += len(text) - len(text.lstrip(edges))
        return Span(start, start + size) if (size := len(text.strip(edges))) else None

    def text(self, span: Span) -> str:
        return self._text[span.start : span.end]

    def parts(self, card: Card) -> list[CardPart]:
        """A card's parts, or none if it has too many to be a card."""
        if card.parts is None:
            whole = self._divide(card.children, card.span, (), ())
            lines = (line for part in whole for line in self._split_labelled_lines(part))
            parts = list(islice((piece for line in lines for piece in self._split_at_dots(line)), _MAX_PARTS + 1))
            card.parts = parts if len(parts) <= _MAX_PARTS else []
        return card.parts

    def align(self, cards: list[list[CardPart]]) -> list[dict[ColumnKey, CardPart]]:
        """For each card, its parts by the keys of their columns. A label becomes the key of its value."""
        cards = self._attach_labels([self._with_labels_first(parts) for parts in cards])
        cards = _without_extra_wrappers(cards)
        counts: defaultdict[tuple[str, ...], Counter[int]] = defaultdict(Counter)
        for parts in cards:
            for place, count in {place: count for part in parts for place, count in _path_prefixes(part.path)}.items():
                counts[place][count] += 1
        irregular = {place for place, seen in counts.items() if max(seen.values()) < _USUAL * seen.total()}
        return self._with_one_price([self._cells(parts, irregular) for parts in cards])

    def _with_one_price(self, cards: list[dict[ColumnKey, CardPart]]) -> list[dict[ColumnKey, CardPart]]:
        """Add a column for the price to pay, where reduced items have it in other markup or under a label."""
        keys = [self._price_key(cells) for cells in cards]
        is_name_taken = any("Price" in cells and key != "Price" for cells, key in zip(cards, keys, strict=True))
        if len(set(keys) - {None}) < 2 or is_name_taken:
            return cards
        for cells, key in zip(cards, keys, strict=True):
            if key is not None:
                cells["Price"] = replace(cells[key] if cells[key].label else cells.pop(key), label="Price")
        return cards

    def _price_key(self, cells: dict[ColumnKey, CardPart]) -> ColumnKey | None:
        """The column in which a card has its one price to pay."""
        sums = {key: part for key, part in cells.items() if MONEY.fullmatch(self.text(part.span))}
        labelled = [key for key, part in sums.items() if _PRICE_TO_PAY.fullmatch(part.label)]
        unlabelled = [key for key, part in sums.items() if not part.label]
        if len(labelled) == 1:
            return labelled[0]
        return unlabelled[0] if len(unlabelled) == 1 and may_be_price(sums[unlabelled[0]].elements) else None

    def _divide(
        self, children: Sequence[Element], span: Span, path: tuple[PathStep, ...], around: tuple[Element, ...]
    ) -> Iterator[CardPart]:
        """Yield the parts of an element: its innermost children that hold a value, and the text between them."""
        placed = [(child, found) for child in children if (found := self._span_from(child, span.start))]
        edges = [span.start, *(edge for _, found in placed for edge in found), span.end]
        is_wrapper = len(placed) == 1 and placed[0][1] == span
        if not is_wrapper and (not placed or edges != sorted(edges) or self._is_one_value(span, edges)):
            yield CardPart(path, self._without_separators(span), around)
            return
        kinds = {child: kind_of(child) for child in children}
        totals: dict[str, int] = {}
        numbers = {}
        for child, kind in kinds.items():  # empty ones count, or the columns after a blank would shift
            numbers[child] = totals.get(kind, 0)
            totals[kind] = numbers[child] + 1
        at = span.start
        after = ""
        for child, found in placed:
            if found.start > at + 1:
                yield from self._bare_lines(Span(at, found.start), after, path, around)
            steps = (*path, PathStep(kinds[child], numbers[child], totals[kinds[child]]))
            if len(child) and (opening := self._opening_badge(child, found)):
                badge, words, found = opening
                yield CardPart((*path, PathStep("badge", 0, 1)), words, (*around, badge))
            if len(child) == 0 or (child.tag in _UNDIVIDED_TAGS and not _has_remark(child)):
                yield CardPart(steps, self._without_separators(found), (*around, child))
            else:
                yield from self._divide(children_of(child), found, steps, (*around, child))
            at = found.end
            after = kinds[child]
        if span.end > at:
            yield from self._bare_lines(Span(at, span.end), after, path, around)

    def _span_from(self, element: Element, start: int) -> Span | None:
        """As much of an element's span as lies at or after a place."""
        span = self.span(element)
        if span and span.start < start:
            return Span(start, span.end) if span.end > start else None
        return span

    def _opening_badge(self, element: Element, span: Span) -> tuple[Element, Span, Span] | None:
        """The badge that a title begins with, such as "Sold out", with its span and that of the title's own words."""
        for inner in islice(element.iterdescendants("*"), _MAX_BEFORE_BADGE) if is_title(element) else ():
            words = self.span(inner) if MarkupHint.BADGE in hints_of(inner) else None
            if words and words.start == span.start and (rest := self.trimmed(words.end, span.end)):
                return inner, words, rest
        return None

    def _split_labelled_lines(self, part: CardPart) -> list[CardPart]:
        """A part, divided into its lines if several of them have labels. Else the first would own all the rest."""
        if self._text.find("\n", *part.span) < 0 or (part.elements and part.elements[-1].tag in _UNDIVIDED_TAGS):
            return [part]
        lines = [Span(*line.span()) for line in _LINE.finditer(self._text, *part.span)]
        labelled = {line for line in lines if opens_with_label(self.text(line))}
        if len(labelled) < 2 or (lines[0] not in labelled and 2 * len(labelled) <= len(lines)):  # as in a review
            return [part]
        return [
            replace(part, path=(*part.path, PathStep("line", number, len(lines))), span=line)
            for number, (line, below) in enumerate(zip(lines, [*lines[1:], None], strict=True))
            if not (self.text(line).endswith(COLONS) and (below is None or below in labelled))  # it has no value
        ]

    def _split_at_dots(self, part: CardPart) -> list[CardPart]:
        """A part, divided at its separating dots.

        A short line such as "2 rooms · 48 m²" has a value between each two of its dots.
        """
        start, end = part.span
        if end - start > _MAX_LINE or not (dots := [dot.span() for dot in _DOT.finditer(self._text, start, end)]):
            return [part]
        edges = [start, *(edge for dot in dots for edge in dot), end]
        spans = [Span(*ends) for ends in zip(edges[::2], edges[1::2], strict=True)]
        return [
            replace(part, path=(*part.path, PathStep("piece", n, len(spans))), span=span)
            for n, span in enumerate(spans)
        ]

    def _without_separators(self, span: Span) -> Span:
        has_separator = self._text[span.start] in _SEPARATORS or self._text[span.end - 1] in _SEPARATORS
        return (self.trimmed(span.start, span.end, _SEPARATORS) if has_separator else None) or span

    def _is_one_value(self, span: Span, edges: list[int]) -> bool:
        """Whether the text is an amount, a word or a sentence, in which elements only change the type."""
        text = self.text(span)
        if "\n" in text:
            return False
        bare = " ".join(self._text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        is_divided = len(edges) > 4 or bool(bare.strip())
        if colons := text.count(": ") + text.count("："):
            if colons > 1 and len(edges) > 4:
                return False  # several labels
            if _INLINE_LABEL.match(text):
                return True
        figures = (found.span() for found in _DECIMAL.finditer(self._text, *span))
        if any(start < edge < end for start, end in figures for edge in edges):
            return True  # the cents are in an element of their own
        is_sentence = count_words(bare) > _PROSE_WORDS or ". " in bare
        return is_divided and (" " not in text or is_sentence or bool(_AMOUNT.fullmatch(text)))

    def _bare_lines(
        self, span: Span, after: str, path: tuple[PathStep, ...], around: tuple[Element, ...]
    ) -> Iterator[CardPart]:
        """Yield each line of the text between two elements as a part."""
        for number, line in enumerate(_LINE.finditer(self._text, span.start, span.end)):
            if any(map(str.isalnum, line[0])) and (found := self.trimmed(*line.span(), f"{_SEPARATORS}:")):
                yield CardPart((*path, PathStep(f"line {number} after {after}", 0, 1)), found, around, is_bare=True)

    def _with_labels_first(self, parts: list[CardPart]) -> list[CardPart]:
        """The parts, with each label before its figure.

        A figure may stand above its label, as "217" over "Depth". The label is put first, as others are.
        """
        ordered = list(parts)
        for number, (figure, label) in enumerate(pairwise(parts)):
            if len(figure.elements) > 1 and figure.elements[:-1] == label.elements[:-1] and not label.is_bare:
                is_pair = self.span(figure.elements[-2]) == (figure.span.start, label.span.end)
                name = self.text(label.span)
                is_stacked = self._text[figure.span.end] == "\n" and self.text(figure.span)[-1].isdigit()
                if is_pair and is_stacked and name[0].isalpha() and _AMOUNT.fullmatch(self.text(figure.span)):
                    ordered[number : number + 2] = label, figure
        return ordered

    def _attach_labels(self, cards: list[list[CardPart]]) -> list[list[CardPart]]:
        """Take the labels out of each card's parts, and give them to their values.

        A label is a text that could be one, and that comes again in other cards.
        """
        texts = {(part.path, self.text(part.span)) for parts in cards for part in parts}
        # A place that no sibling is like, and whose text differs from card to card, holds a value.
        single = Counter(path for path, _ in texts if all(step.total == 1 for step in path))
        varying = {path for path, count in single.items() if count > 1}
        options = [[self._as_label(*pair, varying) for pair in pairwise([*parts, None])] for parts in cards]
        seen = Counter(label for found in options for label in {option.label for option in found if option})
        labelled = []
        for parts, found in zip(cards, options, strict=True):
            kept = []
            waiting = ""
            for part, option in self._unstacked(list(zip(parts, found, strict=True))):
                is_rare = option and option.share and seen[option.label] < max(2, option.share * len(cards))
                if waiting == "Details" and option and option.value:
                    waiting = ""  # it heads several values, each with a label of its own
                if waiting and option and self._ends_with_colon(part):
                    waiting = ""  # the label before this one has no value
                if waiting or not option or is_rare:
                    kept.append(replace(part, label=waiting) if waiting else part)
                    waiting = ""
                elif option.value:
                    kept.append(CardPart(part.path, option.value, part.elements, label=option.label))
                else:
                    waiting = option.label
            labelled.append(kept)
        return labelled

    def _ends_with_colon(self, part: CardPart) -> bool:
        return self._text.startswith(COLONS, part.span.end - 1) or self._text.startswith(COLONS, part.span.end)

    def _unstacked(self, parts: list[LabelledPart]) -> list[LabelledPart]:
        """The parts with each label before its value, where one box has several labels and the next their values."""
        boxes = [list(box) for _, box in groupby(parts, lambda pair: pair[0].elements[:-1])]
        for labels, values in pairwise(boxes):
            if len(labels) == len(values) > 1 and all(self._ends_with_colon(part) for part, _ in labels):
                labels[:] = [one for pair in zip(labels, values, strict=True) for one in pair]
                values.clear()
        return [pair for box in boxes for pair in box]

    def _as_label(
        self, part: CardPart | None, following: CardPart | None, varying: set[tuple[PathStep, ...]]
    ) -> _CardLabel | None:
        """The label that the part could be, or start with."""
        if part is None or any(element.tag in HEADINGS for element in part.elements):
            return None
        text = self.text(part.span)
        if byline := BYLINE.match(text):
            label = "author" if byline["label"].lower() == "by" else byline["label"]
            return _CardLabel(label, 0.5, Span(*byline.span("name")).shifted(part.span.start))
        if following and text.lower() == "by":
            return _CardLabel("author", 0.5)
        if (inline := _INLINE_LABEL.match(text)) and is_label(inline[1], 5):
            return _CardLabel(clean_label(inline[1]), 0.2, Span(part.span.start + inline.end(), part.span.end))
        if following is None or len(text) > 60 or text[0].isdigit() or not is_label(text, 5):
            return None
        own = [element for element in part.elements if element not in following.elements]
        tags = {element.tag for element in own}
        if "a" in tags:
            return None
        if "dt" in tags:
            return _CardLabel(clean_label(text), 0)
        names_sum = _PRICE_LABEL.fullmatch(text) and MONEY.fullmatch(self.text(following.span))
        if self._ends_with_colon(part) or names_sum or any(MarkupHint.LABEL in hints_of(element) for element in own):
            return _CardLabel(clean_label(text), 0.2)
        shared = part.elements[: len(part.elements) - len(own)]
        ends = (*part.span, *following.span)
        is_pair = bool(shared) and self.span(shared[-1]) == (min(ends), max(ends))
        is_likely = (is_pair and part.path not in varying) or tags & _LABEL_TAGS
        return _CardLabel(clean_label(text), 0.5) if is_likely else None

    def _cells(self, parts: list[CardPart], irregular: set[tuple[str, ...]]) -> dict[ColumnKey, CardPart]:
        """One card's parts by column. Neighbours with the same key become one cell."""
        cells: dict[ColumnKey, CardPart] = {}
        last: ColumnKey | None = None
        for part in parts:
            key = part.label or self._position_key(part, irregular)
            if key == last:
                first = cells[key]
                both = Span(min(first.span.start, part.span.start), max(first.span.end, part.span.end))
                cells[key] = CardPart(first.path, both, first.elements, label=first.label)
            else:
                while key in cells:
                    key = (key, "again")
                has_colon = self._text[part.span.end - 1] in COLONS and part.span.length > 1
                cells[key] = replace(part, span=Span(part.span.start, part.span.end - 1)) if has_colon else part
            last = key
        return cells

    def _position_key(self, part: CardPart, irregular: set[tuple[str, ...]]) -> tuple[object, ...]:
        """The key of a part's column, made from its path in the markup.

        Where order cannot tell like elements apart, a list is one cell, and other parts go by their shape.
        """
        if not irregular:
            return part.path
        place: list[object] = []
        for step, (kinds, _) in zip(part.path, _path_prefixes(part.path), strict=True):
            if kinds not in irregular:
                place.append(step)
            elif step.kind.startswith(("li.", "a.")) and not _AMOUNT.fullmatch(self.text(part.span)):
                return (*place, step.kind)
            else:
                place += [step.kind, _shape(self.text(part.span))]
        return tuple(place)


def _without_extra_wrappers(cards: list[list[CardPart]]) -> list[list[CardPart]]:
    """Give a value the path of its like in other cards, where only this card wraps it, as a reduced price is."""
    paths = {part.path for parts in cards for part in parts if not part.is_bare}
    outer = {path: path[:size] for path in paths for size in range(1, len(path)) if path[:size] in paths}
    shorter = ((path, path[:at] + path[at + 1 :]) for path in paths for at in range(1, len(path) - 1))
    outer = {path: plain for path, plain in shorter if plain in paths} | outer

    def unwrapped(part: CardPart, parts: list[CardPart]) -> CardPart:
        place = outer.get(part.path)
        if place and not any(other.path[: len(place)] == place for other in parts if other is not part):
            return replace(part, path=place)
        return part

    return [[unwrapped(part, parts) for part in parts] for parts in cards] if outer else cards


def _has_remark(element: Element) -> bool:
    """Whether a heading holds more than its title, such as a badge or a version."""
    return element.tag in HEADINGS and any(_REMARK_CLASS.search(child.get("class", "")) for child in element)


def kind_of(element: Element) -> str:
    """An element's tag and first class, without the numbers that make a class unique."""
    return _kind(str(element.tag), element.get("class"))


@lru_cache(maxsize=8192)
def _kind(tag: str, classes: str | None) -> str:
    names = (classes or "").split(maxsplit=1)
    return f"{tag}.{names[0].rstrip('0123456789') if names else ''}"


def _path_prefixes(path: tuple[PathStep, ...]) -> Iterator[tuple[tuple[str, ...], int]]:
    """For each step, the kinds of element that lead to it, and how many like it there are."""
    kinds: tuple[str, ...] = ()
    for step in path:
        kinds = (*kinds, step.kind)
        yield kinds, step.total


def _shape(text: str) -> str:
    """A text's kind, such as "$#" for a price, by which parts are matched where their order varies."""
    if amount := _AMOUNT.fullmatch(text):
        return f"{amount[1].strip()}#{amount[2].removesuffix('s')}"
    return "code or date" if len(text) < 30 and has_digit(text) else "words"

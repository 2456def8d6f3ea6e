"""Making recipes from examples: the place where a value was quoted for some rows becomes a rule for the rest.

The examples are the judge's answers (`induce`), or words that the user pointed at (`TaughtRule`).
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from msgspec import structs

from searchos_nb.extract.claims import MAX_QUOTE_LENGTH, Claim, read_claim, whole_values
from searchos_nb.extract.entities import match_names, name_key
from searchos_nb.extract.recipes import TAUGHT_CONFIDENCE, Pick, Recipe, bind_to_table, read_record, records_of
from searchos_nb.extract.records import HEADING, TEXT, Record, Slot, field_path, style_of
from searchos_nb.pages import Document, Span
from searchos_nb.state import Finding
from searchos_nb.values import Column, Data, Unreadable, compare, identity, is_number_or_date, unit_of
from searchos_nb.web import host_of

MIN_EXAMPLES = 2  # examples that a recipe must reproduce

Key = Mapping[str, str]  # a row's name, by column id


@dataclass(frozen=True)
class Example:
    """What was read for one cell of one page. With no value, the judge said that the page has none."""

    page: Document
    key: dict[str, str]  # the row's name, by column id
    own: bool  # the page is surely about this row alone
    value: Data | None = None
    span: Span = Span(0, 0)  # noqa: RUF009 (immutable)


def induce(name: str, columns: Mapping[str, Column], examples: Sequence[Example]) -> Iterator[Recipe]:
    """Yield recipes for one column of one site. Each reproduces several examples, and contradicts none."""
    left = [example for example in examples if example.value is not None]
    while len(left) >= MIN_EXAMPLES:
        for recipe in _candidate_recipes(name, left[0]):
            readings = [(example, _values(recipe, name, columns, example)) for example in examples]
            fitted = [example for example, values in readings if values]
            agrees = all(_agrees(value, example, columns[name]) for example, values in readings for value in values)
            if agrees and sum(example in fitted for example in left) >= MIN_EXAMPLES:
                yield recipe
                left = [left[0], *(example for example in left[1:] if example not in fitted)]
                break
        left = left[1:]


def _agrees(value: Data, example: Example, column: Column) -> bool:
    return example.value is not None and compare(value, example.value, column) == "same"


def _values(recipe: Recipe, name: str, columns: Mapping[str, Column], example: Example) -> list[Data]:
    """The values that a recipe reads for the example's row."""
    if recipe.shape == "page" and not example.own:
        return []
    key = {column: recipe.picks[column].slot for column in example.key if column in recipe.picks}
    records = (
        record
        for record in records_of(recipe, example.page, recipe.slots)
        if all(_names_row(example, column, record.get(slot, [])) for column, slot in key.items())
    )
    rows = (read_record(recipe, "", example.page, record, columns, ()) for record in records)
    return [row.claims[name].value for row in rows if name in row.claims]


def _names_row(example: Example, column: str, slots: Sequence[Slot]) -> bool:
    return any(match_names(example.page.text_at(slot.span), example.key[column]) == "same" for slot in slots)


def _candidate_recipes(name: str, example: Example) -> Iterator[Recipe]:
    """Yield the recipes that read the example's place, the plainest first."""
    page, span = example.page, example.span
    blank = Recipe("page", host_of(page.url), {}, doubts=True)
    layouts = [bind_to_table(blank, page, table) for table in page.tables if table.span.contains(span)]
    layouts += [blank] if example.own else [structs.replace(blank, shape="blocks")]
    for layout in layouts:
        for record in records_of(layout, page):
            holding = [(label, slot) for label, slots in record.items() for slot in slots if slot.span.contains(span)]
            key = _key_picks(record, example) if holding and layout.shape != "page" else {}
            if key is None:
                continue
            for label, slot in sorted(holding, key=lambda pair: (pair[0].startswith("@"), pair[0] == TEXT)):
                for pattern in _patterns(page.text, slot.span, span, labelled=label != TEXT):
                    yield structs.replace(layout, picks=key | {name: Pick(label, pattern)})


def _key_picks(record: Record, example: Example) -> dict[str, Pick] | None:
    """Find the slots that name the example's row. Return None if the record does not name it."""
    picks = {}
    for column in example.key:
        naming = (label for label in record if label == HEADING or not label.startswith("@"))
        if (label := next((label for label in naming if _names_row(example, column, record[label])), None)) is None:
            return None
        picks[column] = Pick(label)
    return picks


def _patterns(text: str, slot: Span, value: Span, *, labelled: bool) -> Iterator[str]:
    """Yield patterns that cut the value out of its slot, by what stands on each side of it.

    In a slot with no label, some words must lead to the value.
    """
    before, after = text[slot.start : value.start], text[value.end : slot.end]
    if labelled:
        yield ""
    ending = re.match(r"[^\S\n]*(?:\w+|\S)", after)
    right = rf"(?:{_literal(ending[0])}|$)" if ending else "$"
    lead = re.search(r"(?:\w+\W+){0,3}\Z", before.rpartition("\n")[2][-80:])
    if lead and re.search(r"[^\W\d]{3}", lead[0]):
        yield rf"{_literal(lead[0])}(.+?){right}"
    elif labelled and (before or after):
        yield rf"\A{_literal(before)}(.+?){right}"


def _literal(text: str) -> str:
    return re.sub(r"\d+", r"\\d+", re.escape(text))


def claim_at(page: Document, column: Column, span: Span) -> Claim:
    """Read the words that the user selected as a value. Raises `Unreadable`.

    A figure or a date is taken whole, with its sign and magnitude, even if only a part of it is selected.
    """
    slot = _slot_at(page, span)
    if is_number_or_date(column):
        touched = whole_values(page, span, slot.span, column, slot.label)
        if len(touched) > 1:
            raise Unreadable("it holds more than one value")
        span = touched[0] if touched else span
    how = "You pointed at it"
    return read_claim(
        page,
        column,
        span,
        slot.context,
        confidence=1,
        how=how,
        label=slot.label,
        links=slot.links,
        convention=slot.style,
    )


def _slot_at(page: Document, span: Span) -> Slot:
    """Find the table's cell, the field or else the lines that hold a span."""
    for table in (table for table in page.tables if table.layout == "grid" and table.span.contains(span)):
        for row in (row for row in table.rows if row.span.contains(span)):
            for place, cell in enumerate(row.cells):
                if cell.span.contains(span):
                    return Slot(cell.span, row.span, table.headers[place], cell.links, style_of(page, table, place))
    if field := next((field for field in reversed(page.fields) if field.value.span.contains(span)), None):
        return Slot(field.value.span, field.span, field_path(field), field.value.links)
    end = page.text.find("\n", span.end)
    lines = Span(page.text.rfind("\n", 0, span.start) + 1, len(page.text) if end < 0 else end)
    return Slot(lines, lines, links=page.links)


@dataclass(frozen=True)
class TaughtRule:
    """A recipe made from the one place that the user pointed at.

    One example is too few to trust, so the user approves what it reads.
    """

    column: str
    columns: Mapping[str, Column]
    recipe: Recipe

    @classmethod
    def of(
        cls, column: str, columns: Mapping[str, Column], page: Document, taught: Claim, key: Key, *, own: bool
    ) -> "TaughtRule | None":
        """Return the plainest rule that reads the taught words again. `own` says the page is about that row alone."""
        for recipe in _candidate_recipes(column, Example(page, dict(key), own, taught.value, taught.raw)):
            rule = cls(column, columns, structs.replace(recipe, doubts=False, confidence=TAUGHT_CONFIDENCE))
            again = rule.reader(page)(key)
            overlaps = again and max(again.raw.start, taught.raw.start) < min(again.raw.end, taught.raw.end)
            if again and overlaps and again.value == taught.value:
                return rule
        return None

    @property
    def lists_rows(self) -> bool:
        """Whether it finds a row by name. Otherwise it may read only the row's own page."""
        return self.recipe.shape != "page"

    def reader(self, page: Document) -> Callable[[Key], Claim | None]:
        """Return a function that reads a row's value from this page, or None for a row that it names twice."""
        recipe = self.recipe
        naming = [column for column in recipe.picks if column != self.column]
        records: defaultdict[tuple[str, ...], list[tuple[list[str], Record]]] = defaultdict(list)
        for record in records_of(recipe, page, recipe.slots):
            slots = (record.get(recipe.picks[column].slot) for column in naming)
            names = [page.text_at(slot[0].span) if slot else "" for slot in slots]
            records[tuple(map(name_key, names))].append((names, record))

        def read(key: Key) -> Claim | None:
            wanted = [key.get(column, "") for column in naming]
            found = records.get(tuple(map(name_key, wanted)), [])
            if len(found) != 1 or any(match_names(a, b) != "same" for a, b in zip(found[0][0], wanted, strict=True)):
                return None
            return read_record(recipe, "", page, found[0][1], self.columns, ()).claims.get(self.column)

        return read


def may_hold(recipe: Recipe, read: Finding, value: Data, column: Column) -> bool:
    """False if the table's line from which a recipe `read` something surely lacks a value.

    Only the quote is looked at, which spares parsing a table that may be large.
    """
    if recipe.shape != "table" or len(read.quote) > MAX_QUOTE_LENGTH // 2 or read.quote == read.raw:
        return True
    if column.numeric and isinstance(value, int | float):  # a header may give it another scale or unit
        digits = re.sub(r"\D", "", f"{value:.12g}".partition("e")[0]).strip("0")
        return bool(unit_of(column)) or digits in re.sub(r"\D", "", read.quote)
    return column.type != "text" or identity(value) in identity(read.quote)

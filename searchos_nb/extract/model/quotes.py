"""From the words that a model quotes to a claim. What does not hold on the page raises ValueError, saying why."""

import re
from typing import NamedTuple

from searchos_nb.errors import BadInput
from searchos_nb.extract.anchor import Claim, claim, locate, quote_around
from searchos_nb.extract.model.replies import Quote
from searchos_nb.extract.model.view import Part
from searchos_nb.extract.records import path_of
from searchos_nb.pages import Document, Field, Passage, Span, Table, sentences
from searchos_nb.values import Column, Data, Mismatch, Unreadable, coerce, identity, read_all

QUOTED, INFERRED = 0.85, 0.6  # confidence
ANY_FIGURE = Column("Figure", "number", label="any")  # with a label, no rate or unit is refused


class Place(NamedTuple):
    words: Span
    around: Span  # the cell, value or sentence that they are a part of
    context: Span  # what to quote
    label: str = ""


def to_claim(quote: Quote, column: Column, page: Document, part: Part, row: str) -> Claim:
    """`row` is the name of the row that the quote is for."""
    words = quote.raw.replace("⏎", " ").strip("… ")
    if not (place := _place(page, part, words, row)):
        raise ValueError(f"{quote.raw!r} is not in {quote.part}, word for word.")
    how = f'Read by the model from "{place.label}"' if place.label else "Read by the model from a passage"
    links = part.value.links if isinstance(part, Field) else page.links
    measured = column.numeric or column.type == "date"
    if measured:
        # What does not suit the column by itself goes to `claim` too: a caption may make it fit, or rule it out.
        span = _whole_quantity(page, place, column) or (
            _whole_quantity(page, place, ANY_FIGURE) if column.numeric else None
        )
    else:
        span = locate(page.text, quote.value, place.words) or place.words
    try:
        if span:
            found = claim(page, column, span, place.context, label=place.label, links=links, confidence=QUOTED, how=how)
            # Where the words hold one figure and code has read it, the model's own figure is not wanted.
            sole = measured and _digits(words) and _digits(words) in _digits(page.text[span.start : span.end])
            if sole or _agrees(found.value, quote.value, column):
                return found
    except Mismatch as reason:
        raise ValueError(f"{words!r} is not {column.name!r}: {reason}.") from None
    except Unreadable:
        pass
    value = _infer(quote.value or words, words, column)
    quoted = quote_around(page.text, place.words, place.context)
    return Claim(value, place.words, quoted, "inferred", INFERRED, place.label, "The model's reading of the quote")


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _agrees(value: Data, suggested: str, column: Column) -> bool:
    try:
        return not suggested or identity(coerce(suggested, column)) == identity(value)
    except BadInput:
        return True


def _whole_quantity(page: Document, place: Place, column: Column) -> Span | None:
    """A model may quote "28" of "−28 ft". The sign, the magnitude and the unit are part of the value."""
    start, end = place.around
    for reading in read_all(page.text[start:end], column, label=place.label, language=page.language):
        if start + reading.start < place.words.end and place.words.start < start + reading.end:
            return Span(start + reading.start, start + reading.end)
    return None


def _infer(suggested: str, words: str, column: Column) -> Data:
    if column.type == "url":
        raise ValueError("An address must be a link or stand on the page.")
    try:
        value = coerce(suggested, column)
    except BadInput as error:
        raise ValueError(f"{words!r} gives no value for {column.name!r}: {error}") from None
    # A figure may follow from figures, from things to count, or from a "none"; never from a bare name.
    grounded = re.search(r"\d|[,;、]| and ", words) or read_all(words, Column("figure", "number")) or value == 0
    if (column.numeric or column.type == "date") and not grounded:
        raise ValueError(f"{words!r} holds no figure for {column.name!r}.")
    return value


def _place(page: Document, part: Part, words: str, row: str) -> Place | None:
    if isinstance(part, Table):
        return _place_in_table(page, part, words, row)
    if isinstance(part, Field) and (span := locate(page.text, words, part.value.span)):
        return Place(span, part.value.span, part.span, path_of(part))
    if not (span := locate(page.text, words, part.span)):
        return None
    touched = (
        [s for s in sentences(part) if s.start < span.end and span.start < s.end] if isinstance(part, Passage) else []
    )
    around = Span(min(touched[0].start, span.start), max(touched[-1].end, span.end)) if touched else part.span
    return Place(span, around, around)


def _place_in_table(page: Document, table: Table, words: str, name: str) -> Place | None:
    """The same figure may stand in several cells, so only the row's own line is searched, if it has one."""
    rows = [row for row in table.rows if locate(page.text, name, row.span)] or table.rows
    places = {
        cell.span: Place(span, cell.span, row.span, header)
        for row in rows
        for cell, header in zip(row.cells, table.headers, strict=False)
        if (span := locate(page.text, words, cell.span))
    }
    fitting = [place for place in places.values() if place.words == place.around] or list(places.values())
    if len(fitting) > 1:
        raise ValueError(f"{words!r} stands in several cells of the table. Use a rule, with tests.")
    return fitting[0] if fitting else None

"""Turning the judge's answer for one cell into a claim.

The value is always the judge's. Code checks that the quote is on the page and that the value fits the column, and does
any arithmetic. Where code would read the quote otherwise, the claim carries a doubt.
"""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from msgspec import structs

from searchos_nb import sql
from searchos_nb.errors import BadInput
from searchos_nb.extract.claims import Claim, doubted_claim, locate, quote_around, read_claim, whole_values
from searchos_nb.extract.lines import Line, Lines
from searchos_nb.extract.records import field_path, style_of
from searchos_nb.extract.views import short_address
from searchos_nb.pages import Document, Passage, Span, sentences
from searchos_nb.state import Quote
from searchos_nb.state.formulas import fitted
from searchos_nb.values import (
    Column,
    Convention,
    Data,
    Doubt,
    Mismatch,
    Unreadable,
    coerce,
    identity,
    is_number_or_date,
    show,
)
from searchos_nb.values.figures import find_figures, find_spelled

QUOTED_CONFIDENCE, INFERRED_CONFIDENCE = 0.85, 0.6  # confidence
MAX_QUOTE_LINES = 6
SPARE_DIGITS = 2  # a value may have this many more digits than its quotes, as "a fortnight" gives 14

_SHOWN_LINK = re.compile(r"\[([^\[\]]*)\](?:\((?:/|\w+:)(?:[^\s()]|\([^\s()]*\))*\))?")

CONSTANT_DIGITS = 3  # that a figure may have and stand in no quote, as 100, 365 and 1,000,000 do

USUAL_FACTORS = {*range(13), 24, 52, 60, 365, 3600}  # small counts, and those between units of time
_FIGURE = re.compile(r"(?<![\w.])\d+(?:\.\d+)?")
_LONG_INTEGER = re.compile(r"(?<![\w.'])\d{5,}(?![\w.'])")
_ANY_OPERAND = re.compile(r"(?<![\w.'])\d+(?=\s*[*+])|(?<=\*)\s*\d+(?![\w.'])|" + _LONG_INTEGER.pattern)


class AnswerRefused(ValueError):
    """The answer cannot be recorded. The message tells the judge why, and what to do."""


@dataclass(frozen=True)
class CellAnswer:
    """What the judge says of one cell: the words that it quotes, and the value that they give."""

    words: str  # copied from the page
    value: str = ""  # as the column wants it; left out, it is those words
    reason: str = ""
    other_quotes: tuple[Quote, ...] = ()
    as_words: bool = False


class QuotePlace(NamedTuple):
    """Where quoted words stand on a page, and what surrounds them."""

    words: Span
    enclosing: Span  # the cell, value or sentence that they are a part of
    context: Span  # what to quote
    label: str = ""
    style: Convention | None = None


def find_quote(lines: Lines, number: int, words: str, shown: Collection[int] = ()) -> list[QuotePlace]:
    """Find where quoted words stand. Raises `AnswerRefused` if they do not.

    They are sought on line `number`, then running on from it, and last on the one `shown` line that has them.
    """
    copied = words.replace("⏎", " ").strip("… ")
    plain = _SHOWN_LINK.sub(r"\1", copied).removeprefix("# ")
    spellings = dict.fromkeys([copied, plain, plain.split(" > ")[-1]])
    for spelling in spellings:
        if places := list(_on_line(lines, lines.all[number], spelling)):
            return places
    several = Span(lines.all[number].span.start, lines.all[number : number + MAX_QUOTE_LINES][-1].span.end)
    for spelling in spellings:
        span = locate(lines.page.text, spelling, several)
        if span and span.start < lines.all[number].span.end:
            return [QuotePlace(span, span, Span(several.start, lines.all[lines.number_at(span.end - 1)].span.end))]
    elsewhere = [places for other in sorted(shown) if (places := list(_on_line(lines, lines.all[other], plain)))]
    if len(elsewhere) == 1:
        return elsewhere[0]
    raise AnswerRefused(
        f"{words!r} is not on that line, which reads {lines.text(lines.all[number])[:200]!r}. Copy its words."
    )


def _on_line(lines: Lines, line: Line, words: str) -> Iterator[QuotePlace]:
    page = lines.page
    if line.row and line.table:
        cells = [(place, cell) for place, cell in enumerate(line.row.cells) if locate(page.text, words, cell.span)]
        for place, cell in sorted(cells, key=lambda pair: len(pair[1].text)):
            if span := locate(page.text, words, cell.span):
                yield QuotePlace(
                    span, cell.span, line.span, line.table.headers[place], style_of(page, line.table, place)
                )
        if cells:
            return
    if line.field and (span := locate(page.text, words, line.field.value.span)):
        yield QuotePlace(span, line.field.value.span, line.field.span, field_path(line.field))
    elif span := locate(page.text, words, line.span):
        if line.kind == "text":
            around = _sentences_at(page, line, span)
            yield QuotePlace(span, around, around)
        else:
            yield from _values_in(page, line, span)


def _values_in(page: Document, line: Line, span: Span) -> Iterator[QuotePlace]:
    """Yield a place for each value in a quote that takes in a label or several cells."""
    if line.row and line.table:
        for place, cell in enumerate(line.row.cells):
            if cell.text and span.contains(cell.span):
                yield QuotePlace(
                    cell.span, cell.span, line.span, line.table.headers[place], style_of(page, line.table, place)
                )
    elif line.field and span.end > line.field.value.span.start:
        value = line.field.value.span
        yield QuotePlace(Span(max(span.start, value.start), span.end), value, line.span, field_path(line.field))
    yield QuotePlace(span, span, line.span)


def _sentences_at(page: Document, line: Line, span: Span) -> Span:
    found = sentences(Passage(page.text_at(line.span), line.span))
    touched = [span, *(sentence for sentence in found if sentence.overlaps(span))]
    return Span(min(part.start for part in touched), max(part.end for part in touched))


def to_claim(answer: CellAnswer, column: Column, lines: Lines, places: Sequence[QuotePlace]) -> Claim:
    """Make a claim of an answer whose words stand at `places`. Raises `AnswerRefused`."""
    page = lines.page
    if column.type == "url":
        return _address_claim(answer, lines, places[0])
    if answer.as_words and is_number_or_date(column):
        place = places[0]
        words = page.text_at(place.words)
        quote = quote_around(page.text, place.words, place.context)
        return Claim(words, place.words, quote, "verbatim", QUOTED_CONFIDENCE, place.label, _how(place), as_words=True)
    if answer.value.startswith("=") and is_number_or_date(column):
        return _calculated_claim(answer, column, page, places)
    readings, unreadable = _code_readings(page, column, places, answer.value)
    if scale := "\n".join(other.quote for other in answer.other_quotes if column.numeric and answer.value):
        readings += _code_readings(page, column, places, answer.value, scale)[0]  # they may state its unit
    if not answer.value:
        if len({reading.value for reading in readings}) != 1:
            cause = unreadable or "it gives several values"
            raise AnswerRefused(
                f"Code cannot read {answer.words!r} as {column.name!r}: {cause}. Give the value and why."
            )
        return structs.replace(min(readings, key=lambda reading: bool(reading.doubt)), other_quotes=answer.other_quotes)
    value = _coerced(answer.value, column)
    if agreeing := [reading for reading in readings if _agrees(reading.value, value, answer.value, column)]:
        found = min(agreeing, key=lambda reading: bool(reading.doubt))
        method = found.method if found.value == value else "converted"
        return structs.replace(
            found, value=value, method=method, reason=answer.reason, other_quotes=answer.other_quotes
        )
    place = widest_place(places)
    quote = quote_around(page.text, place.words, place.context)
    grounds = [page.text_at(place.words), *(other.raw for other in answer.other_quotes)]
    if not readings and _is_copied(value, grounds[0], column):
        return Claim(value, place.words, quote, "verbatim", QUOTED_CONFIDENCE, place.label, _how(place))
    check_digits_are_quoted(value, column, grounds)
    doubt = _doubt(value, column, readings, grounds, answer.reason)
    reason = answer.reason
    if not (doubt or reason):
        reason = "The model's reading of a date that does not show which part is which."
    how = "The model's reading of the quote"
    found = Claim(
        value, place.words, quote, "inferred", INFERRED_CONFIDENCE, place.label, how, reason=reason, doubt=doubt
    )
    return structs.replace(found, other_quotes=answer.other_quotes)


def widest_place(places: Sequence[QuotePlace]) -> QuotePlace:
    """Return the longest place. For words that take in several cells, it covers them all."""
    return max(places, key=lambda place: place.words.length)


def _calculated_claim(answer: CellAnswer, column: Column, page: Document, places: Sequence[QuotePlace]) -> Claim:
    place = widest_place(places)
    formula = answer.value[1:].strip()
    quotes = [page.text_at(place.words), *(other.raw for other in answer.other_quotes)]
    try:
        value = _calculate(formula, column, quotes)
    except BadInput as error:
        raise AnswerRefused(str(error)) from None
    quote = quote_around(page.text, place.words, place.context)
    found = Claim(value, place.words, quote, "computed", QUOTED_CONFIDENCE, place.label, f"Computed as {formula}")
    doubt = ""
    if unquoted := _unusual_constants(formula, quotes):
        doubt = f"its calculation, {formula}, uses {', '.join(unquoted)}, which no quote gives"
    return structs.replace(found, formula=formula, reason=answer.reason, other_quotes=answer.other_quotes, doubt=doubt)


def _how(place: QuotePlace) -> str:
    return f'Read by the model from "{place.label}"' if place.label else "Read by the model from a passage"


def _coerced(text: str, column: Column) -> Data:
    try:
        return coerce(text, column)
    except BadInput as error:
        raise AnswerRefused(str(error)) from None


def _code_readings(
    page: Document, column: Column, places: Sequence[QuotePlace], value: str, around: str = ""
) -> tuple[list[Claim], str]:
    """Return every value that code reads in the quoted words, and why it could read none, if so."""
    readings = []
    unreadable = ""
    for place in places:
        if is_number_or_date(column):
            spans = whole_values(page, place.words, place.enclosing, column, place.label) or [place.words]
        else:
            spans = [locate(page.text, value, place.words) or place.words]
        for span in spans:
            try:
                readings.append(_read(page, column, span, place, around, judged=bool(value)))
            except Unreadable as error:
                unreadable = str(error)
    return readings, unreadable


def _read(page: Document, column: Column, span: Span, place: QuotePlace, around: str, judged: bool) -> Claim:
    context, label = place.context, place.label
    how = _how(place)
    try:
        return read_claim(
            page,
            column,
            span,
            context,
            label=label,
            confidence=QUOTED_CONFIDENCE,
            how=how,
            convention=place.style,
            around=around,
        )
    except Mismatch as doubt:
        return structs.replace(
            doubted_claim(page, column, span, context, label, str(doubt)), confidence=QUOTED_CONFIDENCE, how=how
        )
    except Doubt as doubt:
        if doubt.otherwise is None:
            raise
        # A word that code does not know is settled if the judge, who quoted it, gave the value itself.
        quote = quote_around(page.text, span, context)
        open_doubt = "" if judged else str(doubt)
        return Claim(doubt.otherwise, span, quote, "verbatim", QUOTED_CONFIDENCE, label, how, doubt=open_doubt)


def _agrees(read: Data, value: Data, written: str, column: Column) -> bool:
    """Whether the judge's value is what code read. It may be rounded, or a shortened date, as questions ask."""
    if column.numeric and isinstance(read, int | float) and isinstance(value, int | float):
        decimals = len(written.partition(".")[2])
        return math.isclose(read, value) or (value != 0 and abs(read - value) <= 0.5 * 10**-decimals)
    return str(read).startswith(str(value)) if column.type == "date" else identity(read) == identity(value)


def _is_copied(value: Data, words: str, column: Column) -> bool:
    figures = find_figures(words) if column.numeric else []
    return len(figures) == 1 and not figures[0].doubt and float(figures[0].value) == value


def check_digits_are_quoted(value: Data, column: Column, quotes: Sequence[str]) -> None:
    """Raise `AnswerRefused` for a figure with more digits than its quotes could give, since it is from memory."""
    if not is_number_or_date(column):
        return
    spelled = (str(figure.value) for text in quotes for figure in find_spelled(text))
    given = sum(character.isdecimal() for text in (*quotes, *spelled) for character in text)
    needed = 1 if column.type == "date" else len(Decimal(str(value)).normalize().as_tuple().digits) - SPARE_DIGITS
    if given < needed:
        raise AnswerRefused(
            f"{quotes[0][:80]!r} cannot give {show(value, column)}. Quote each figure that it rests on."
        )


def _doubt(value: Data, column: Column, readings: Sequence[Claim], quotes: Sequence[str], reason: str) -> str:
    """Say why code doubts a value that is not what it reads in the quote, or return ""."""
    if not is_number_or_date(column):
        return "" if reason else "it is not the quoted words, and no reason was given"
    if readings:
        return readings[0].doubt or f"code reads the quote as {show(readings[0].value, column)}"
    if column.type == "date":
        numbers = {int(digits) % 100 for text in quotes for digits in re.findall(r"\d{1,4}", text)}
        year, *rest = (int(part) for part in str(value).split("-"))
        if {year % 100, *(rest[1:] if reason else rest)} <= numbers:  # a month may be a word that code does not know
            return ""
    return "code cannot read it in the quote"


def _address_claim(answer: CellAnswer, lines: Lines, place: QuotePlace) -> Claim:
    """Claim an address: a link on the quoted line or with no words, the page's own, or one written out."""
    page = lines.page
    wanted = answer.value.strip("<> ")
    line = lines.all[lines.number_at(place.words.start)]
    links = [link for piece in (place.words, *line.pieces) for link in lines.links_in(piece)]
    if wanted:
        links = [link for link in links if wanted in (link.url, short_address(link.url, page.url))]
    else:
        links = [link for link in links if link.span.overlaps(place.words)]
    if links:
        quote = quote_around(page.text, links[0].span, line.span)
        return Claim(
            links[0].url, links[0].span, quote, "converted", QUOTED_CONFIDENCE, place.label, f"{_how(place)}, its link"
        )
    if wanted.rstrip("/") == page.url.rstrip("/") and page.url.startswith("http"):
        quote = quote_around(page.text, place.words, place.context)
        return Claim(page.url, place.words, quote, "converted", QUOTED_CONFIDENCE, how="The address of the quoted page")
    if wanted in {link.url for link in page.links if link.span.start == link.span.end}:
        quote = quote_around(page.text, place.words, place.context)
        reason = "It is a link of the page that has no words."
        return Claim(wanted, place.words, quote, "inferred", INFERRED_CONFIDENCE, reason=answer.reason or reason)
    readings, _ = _code_readings(page, Column("Address", "url"), [place], wanted)
    if written := next((reading for reading in readings if wanted in ("", reading.value)), None):
        return written
    raise AnswerRefused(
        f"{wanted or answer.words!r} is no link on that line, nor the page's address. Quote the link's words."
    )


def _calculate(formula: str, column: Column, quotes: Sequence[str]) -> Data:
    """Work out the judge's formula, once its figures are found in the quotes. Raises `BadInput` with advice."""
    quoted = _quoted_digits(quotes)
    figures = {figure: _digits(Decimal(figure)) for figure in _FIGURE.findall(formula)}
    strays = [f for f, digits in figures.items() if digits not in quoted and len(digits) > CONSTANT_DIGITS]
    if strays or quoted.isdisjoint(figures.values()):
        raise BadInput(f"{', '.join(strays or figures) or formula} is in none of the quotes. Quote each figure used.")
    if (value := fitted(_run_formula(formula), column)) is None:
        raise BadInput(f"{formula} gives no value that {column.name!r} can hold.")
    return value


def _quoted_digits(quotes: Sequence[str]) -> set[tuple[int, ...]]:
    """The `_digits` of each figure in the quotes, and of each part of a date."""
    quoted = {_digits(f.value) for text in quotes for f in (*find_figures(text), *find_spelled(text))}
    return quoted | {_digits(Decimal(figure)) for text in quotes for figure in re.findall(r"\d+", text)}


def _unusual_constants(formula: str, quotes: Sequence[str]) -> list[str]:
    """A formula's figures that no quote gives and that are no usual factor, and so may be from memory."""
    known = _quoted_digits(quotes)
    return [
        figure
        for figure in _FIGURE.findall(formula)
        if _digits(Decimal(figure)) not in known and not _is_usual_factor(Decimal(figure))
    ]


def _is_usual_factor(figure: Decimal) -> bool:
    return figure in USUAL_FACTORS or _digits(figure) == (1,)  # a power of ten


def formula_gives(formula: str, value: Data) -> bool:
    """Whether a stored value is its formula's result."""
    column = Column("Value", "integer" if isinstance(value, int) else "date" if isinstance(value, str) else "number")
    try:
        result = fitted(_run_formula(formula), column)
    except BadInput:
        return False
    return math.isclose(result, value) if isinstance(result, float) and isinstance(value, float) else result == value


def _digits(figure: Decimal | float) -> tuple[int, ...]:
    """A figure's digits without its sign and scale, which a formula may well change."""
    return Decimal(str(figure)).normalize().as_tuple().digits


def _run_formula(formula: str) -> object:
    if names := sql.parse_expression(formula).columns:
        raise BadInput(f"Write the figure itself in the place of {names[0]!r}.")
    # DuckDB takes a whole number for a 32-bit integer, which 365 times a company's revenue would overflow.
    # But only such an integer can be added to a date or count the digits of `round`, so small ones are widened last.
    try:
        return _evaluate(_LONG_INTEGER.sub(r"\g<0>::HUGEINT", formula))
    except BadInput as error:
        if "Overflow" not in str(error):
            raise
    return _evaluate(_ANY_OPERAND.sub(r"\g<0>::HUGEINT", formula))


def _evaluate(expression: str) -> object:
    return sql.run(f"SELECT {sql.with_decimal_division(expression, strict=False)}")[0][0].as_py()

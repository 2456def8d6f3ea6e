"""Turning words on a page into a claim.

A claim holds positions in the page's text, so it cannot carry words of its own.
"""

import re
from collections.abc import Container
from dataclasses import dataclass, field, replace

from msgspec import Struct, structs

from searchos_nb.extract.qualifiers import Qualifiers, own_period, qualifiers_of
from searchos_nb.pages import Document, Link, Span
from searchos_nb.state import Method, Quote
from searchos_nb.values import Column, Convention, Data, Mismatch, Unreadable, read, read_all, unit_of
from searchos_nb.values.periods import first_dated, period_conflict, period_of
from searchos_nb.values.scales import rate_after

MAX_QUOTE_LENGTH = 400  # characters, unless the value itself is longer
MANY_SIGNS = 3  # that a page is not in English: more than a borrowed word or two give
ANY_FIGURE = Column("Figure", "number", label="any")  # with a label, no rate or unit is refused

_ALIKE = ["-‐‑‒–—−", "'‘’ʼ′", '"“”″', ",，", ":：", "(（", ")）"]
_CLASSES = {character: f"[{re.escape(group)}]" for group in _ALIKE for character in group}


class OtherPeriod(Mismatch):
    """The value is the column's, but for another year or part of a year."""


class Claim(Struct, frozen=True, gc=False):
    """A value that a page gives, with the places of its text and of its quote."""

    value: Data
    raw: Span  # where the words that give the value stand
    quote: Span  # and the line or sentence around them
    method: Method
    confidence: float
    label: str = ""  # the header or label that it stood under
    how: str = ""  # for the user: 'Column "Area" of a table'
    recipe: str | None = None
    reason: str = ""  # the judge's, for an inferred value
    formula: str = ""  # of a computed value
    other_quotes: tuple[Quote, ...] = ()
    as_words: bool = False  # the page has these words in place of a number or a date
    doubt: str = ""  # why code would read it otherwise
    suggested: bool = False  # its label may not be the column's


@dataclass(slots=True)
class ExtractedRow:
    """What one page gives for one entity: a claim for each column that could be read."""

    claims: dict[str, Claim] = field(default_factory=dict)  # by column id
    unreadable: dict[str, str] = field(default_factory=dict)  # columns whose slot held no value, with why
    url: str | None = None  # where its name links to
    other_period: set[str] = field(default_factory=set)  # those of the unreadable that are another period's
    span: Span = Span(0, 0)  # noqa: RUF009 (immutable)
    rivals: list[tuple[str, Claim]] = field(default_factory=list)  # what its lines for other periods give
    key_parts: dict[str, Data] = field(default_factory=dict)  # of its key, that the question or another page gives

    def value(self, column: str) -> Data | None:
        return self.claims[column].value if column in self.claims else self.key_parts.get(column)

    def with_suggested(self, columns: Container[str]) -> "ExtractedRow":
        """The row with the values of these columns marked as suggested."""
        marked = {n: structs.replace(c, suggested=True, recipe=None) for n, c in self.claims.items() if n in columns}
        return replace(self, claims=self.claims | marked)

    def as_suggestion(self, key: tuple[str, ...]) -> "ExtractedRow":
        """The row with its values marked as suggested. Its key only says whose they are, and gives no finding."""
        claims = {name: claim for name, claim in self.with_suggested(self.claims).claims.items() if name not in key}
        return ExtractedRow(claims, key_parts={n: c.value for n, c in self.claims.items() if n in key})


def locate(text: str, words: str, within: Span | None = None) -> Span | None:
    """Find `words` in `text`, allowing for case, spacing and kinds of dash or quote.

    They are never found inside a longer word or number: "GPT-4" is not in "GPT-4o", nor "200" in "1,200".
    """
    characters = "".join(words.split())
    if not characters:
        return None
    before = r"(?<![0-9A-Za-z])" if re.match("[A-Za-z]", characters) else ""
    after = r"(?![0-9A-Za-z])" if re.match("[A-Za-z]", characters[-1]) else ""
    if characters[0].isdecimal():
        before = r"(?<!\d)(?<!\d[.,])"
    if characters[-1].isdecimal():  # a unit may follow a bare number, but nothing may follow a name
        after = r"(?!\d|[.,]\d|[A-Za-z])" if re.search("[A-Za-z]", characters) else r"(?!\d|[.,]\d)"
    loose = r"\s*".join(_CLASSES.get(character) or re.escape(character) for character in characters)
    for body, flags in ((re.escape(words.strip()), re.NOFLAG), (loose, re.IGNORECASE)):
        if match := re.compile(before + body + after, flags).search(text, *(within or ())):
            return Span(*match.span())
    return None


def quote_around(text: str, raw: Span, context: Span) -> Span:
    """Return as much of `context` as a quote may hold, with `raw` inside it and no word cut."""
    if not context.contains(raw):  # a merged cell stands in an earlier row
        return raw
    if context.end - context.start <= MAX_QUOTE_LENGTH:
        return context
    spare = max(0, MAX_QUOTE_LENGTH - (raw.end - raw.start))
    # What names a value mostly comes before it.
    start = max(context.start, raw.start - max(spare * 2 // 3, spare - (context.end - raw.end)))
    end = min(context.end, max(raw.end, start + MAX_QUOTE_LENGTH))
    if start > context.start and (space := text.find(" ", start, raw.start)) >= 0:
        start = space + 1
    if end < context.end and (space := text.rfind(" ", raw.end, end)) >= 0:
        end = space
    return Span(start, end)


def read_claim(
    page: Document,
    column: Column,
    span: Span,
    context: Span,
    *,
    confidence: float = 0,
    how: str = "",
    label: str = "",
    links: tuple[Link, ...] = (),
    convention: Convention | None = None,
    around: str = "",
) -> Claim:
    """Read the text at `span` as a value of `column`, quoting from `context`. Raises `Unreadable`.

    `around` states the figure's unit or scale, in place of what stands around it on the page.
    """
    if column.type == "url" and (address := _address(page, span, context, links)):
        return structs.replace(address, confidence=confidence, label=label, how=how + address.how)
    is_number = column.numeric
    period = period_of(column)
    qualifiers = qualifiers_of(page, span, context, label) if is_number or period else Qualifiers()
    rate = rate_after(page.text, span.end) if is_number else None  # the span may stop short of "per 1,000"
    reading = read(
        page.text_at(span),
        column,
        label=f"{label} ({rate.words})" if rate else label,
        around=around or qualifiers.measures,
        language=page.language,
        convention=_with_doubt_of_mark(convention, page, span) if is_number else convention,
    )
    raw = Span(span.start + reading.start, span.start + reading.end)
    if not page.text_at(raw).strip():
        raise Unreadable("it is blank")
    if period:
        own = own_period(page, span, raw, context, label) if is_number else ""
        # The user's own choice of label settles the period, unless the figure itself says otherwise.
        statements = (own,) if column.label and first_dated(label) else (own, label, *qualifiers.periods)
        if reason := period_conflict(column, *filter(None, statements)):
            raise OtherPeriod(reason)
        if not first_dated(own, label) and (dated := first_dated(*qualifiers.periods)):  # the quote may not show it
            how = f'{how}, for "{dated[:60]}"'
    method: Method = "converted" if reading.converted else "verbatim"
    return Claim(reading.data, raw, quote_around(page.text, raw, context), method, confidence, label, how)


def _with_doubt_of_mark(convention: Convention | None, page: Document, span: Span) -> Convention | None:
    """The convention, in doubt if the page looks foreign. "1,234" is so common in English that it takes more signs."""
    if page.signs_of_decimal_comma < (1 if "." in page.text_at(span) else MANY_SIGNS):
        return convention
    return replace(convention or Convention(), decimal_in_doubt=True)


def _address(page: Document, span: Span, context: Span, links: tuple[Link, ...]) -> Claim | None:
    """Claim the address that words stand for: their link's, or the page's own if they are its title."""
    if link := next((link for link in links if link.span.overlaps(span)), None):
        return Claim(link.url, link.span, quote_around(page.text, link.span, context), "converted", 0, how=", its link")
    title = next((passage.span for passage in page.passages[:1] if passage.kind == "title"), None)
    if title and span.start < title.end and page.url.startswith("http"):
        return Claim(page.url, title, title, "converted", 0, how=", the address of the page so titled")
    return None


def whole_values(page: Document, span: Span, enclosing: Span, column: Column, label: str = "") -> list[Span]:
    """Return the figures or dates in `enclosing` that `span` touches, each with its sign, magnitude and unit."""
    text = page.text_at(enclosing)
    for kind in (column, ANY_FIGURE) if column.numeric else (column,):
        readings = read_all(text, kind, label=label, language=page.language)
        found = (Span(enclosing.start + reading.start, enclosing.start + reading.end) for reading in readings)
        if touched := [whole for whole in found if whole.overlaps(span)]:
            return touched
    return []


def doubted_claim(page: Document, column: Column, span: Span, context: Span, label: str, doubt: str) -> Claim:
    """Read the figure at `span` despite the period, rate or currency that `read_claim` refused, and add the doubt."""
    timeless = Column(
        "Figure", column.type, unit_of(column), minimum=column.minimum, maximum=column.maximum, label="any"
    )
    try:
        found = read_claim(page, timeless, span, context, label=label)
    except Mismatch:
        found = read_claim(page, replace(timeless, unit=None), span, span)
    return structs.replace(found, quote=quote_around(page.text, found.raw, context), label=label, doubt=doubt)


def as_quote(source: str, page: Document, raw: Span, quote: Span, label: str) -> Quote:
    """Copy a quote out of its page, in the form in which it is stored."""
    text, words = page.text_at(quote), page.text_at(raw)
    return Quote(source, quote.start, text, raw.start - quote.start, words, label, page.page_number(raw.start))

"""From words on a page to a claim. A claim holds places in the page's text, so it cannot carry words of its own."""

import re
from dataclasses import dataclass

from searchos_nb.extract.qualifiers import Setting, own_period, setting_of
from searchos_nb.pages import Document, Link, Span
from searchos_nb.state import Method
from searchos_nb.values import Column, Convention, Data, Mismatch, Unreadable, read
from searchos_nb.values.periods import conflict, dating, period_of
from searchos_nb.values.rates import rate_after

LONGEST_QUOTE = 400  # characters, unless the value itself is longer

_ALIKE = ["-‐‑‒–—−", "'‘’ʼ′", '"“”″', ",，", ":：", "(（", ")）"]
_CLASSES = {character: f"[{re.escape(group)}]" for group in _ALIKE for character in group}


class OtherPeriod(Mismatch):
    """The value is the column's, but for another year or part of a year."""


@dataclass(frozen=True, slots=True)
class Claim:
    value: Data
    raw: Span
    quote: Span
    method: Method
    confidence: float
    label: str = ""  # the header or label that it stood under
    how: str = ""  # for the user: 'Column "Area" of a table'
    recipe: str | None = None


def locate(text: str, words: str, within: Span | None = None) -> Span | None:
    """Where `words` stand in `text`, allowing for case, spacing and kinds of dash or quote, but never inside a
    longer word or number: "GPT-4" is not in "GPT-4o", nor "200" in "1,200"."""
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
    """As much of `context` as a quote may hold, with `raw` inside it and no word cut."""
    if not (context.start <= raw.start and raw.end <= context.end):  # a merged cell stands in an earlier row
        return raw
    spare = max(0, LONGEST_QUOTE - (raw.end - raw.start))
    # What names a value mostly comes before it.
    start = max(context.start, raw.start - max(spare * 2 // 3, spare - (context.end - raw.end)))
    end = min(context.end, max(raw.end, start + LONGEST_QUOTE))
    if start > context.start and (space := text.find(" ", start, raw.start)) >= 0:
        start = space + 1
    if end < context.end and (space := text.rfind(" ", raw.end, end)) >= 0:
        end = space
    return Span(start, end)


def claim(
    page: Document,
    column: Column,
    span: Span,
    context: Span,
    *,
    confidence: float,
    how: str,
    label: str = "",
    links: tuple[Link, ...] = (),
    recipe: str | None = None,
    convention: Convention | None = None,
) -> Claim:
    """Read the text at `span` as a value of `column`, quoting from `context`. Raises `Unreadable`."""
    inside = (link for link in links if link.span.start < span.end and span.start < link.span.end)
    if column.type == "url" and (link := next(inside, None)):
        quote = quote_around(page.text, link.span, context)
        return Claim(link.url, link.span, quote, "converted", confidence, label, f"{how}, its link", recipe)
    title = next((passage.span for passage in page.passages[:1] if passage.kind == "title"), None)
    if column.type == "url" and title and span.start < title.end and page.url.startswith("http"):
        how = "The address of the page with this title"
        return Claim(page.url, title, title, "converted", confidence, label, how, recipe)
    setting = setting_of(page, span, context, label) if column.numeric or period_of(column) else Setting()
    rate = rate_after(page.text, span.end) if column.numeric else None  # the span may stop short of "per 1,000"
    reading = read(
        page.text[span.start : span.end],
        column,
        label=f"{label} ({rate.words})" if rate else label,
        around=setting.measures,
        language=page.language,
        convention=convention,
    )
    raw = Span(span.start + reading.start, span.start + reading.end)
    if not page.text[raw.start : raw.end].strip():
        raise Unreadable("it is blank")
    if period_of(column):
        own = own_period(page, span, raw, context, label) if column.numeric else ""
        # The user's own choice of label settles the period, unless the figure itself says otherwise.
        statements = (own,) if column.label and dating(label) else (own, label, *setting.periods)
        if reason := conflict(column, *filter(None, statements)):
            raise OtherPeriod(reason)
        if not dating(own, label) and (dated := dating(*setting.periods)):  # the quote may not show it
            how = f'{how}, for "{dated[:60]}"'
    method: Method = "converted" if reading.converted else "verbatim"
    return Claim(reading.data, raw, quote_around(page.text, raw, context), method, confidence, label, how, recipe)

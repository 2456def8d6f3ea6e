"""A page's table columns and fields as candidates for a column, with schema.org's vocabulary, and their recipes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache
from importlib.resources import files
from statistics import fmean
from typing import NamedTuple

import yaml

from searchos_nb.extract import Goal
from searchos_nb.extract.entities import match_title
from searchos_nb.extract.qualifiers import measure_around, measure_for, qualifiers_of
from searchos_nb.extract.recipes import WITHOUT_REMARK, Pick, Recipe
from searchos_nb.extract.records import field_path, own_fields, style_of
from searchos_nb.keyless.labels import EXACT, SURE, LabelMatch, LabelOffer, likeness, match_label, suitability
from searchos_nb.keyless.lexicon import (
    YEAR,
    name_different_facts,
    proper_names,
    roots,
    specific_stems,
    stems,
    wording_of,
)
from searchos_nb.keyless.matching import LabelMatcher
from searchos_nb.keyless.question import read_conditions
from searchos_nb.pages import Document, Field, Table
from searchos_nb.pages.labels import has_digit
from searchos_nb.text.patterns import ASIDE, without_aside
from searchos_nb.values import Column
from searchos_nb.values.dates import is_date
from searchos_nb.values.periods import first_dated
from searchos_nb.values.texts import is_placeholder
from searchos_nb.values.units import measure_of, time_unit_in
from searchos_nb.web import host_of

SAMPLES = 6
MAX_ROWS_SAMPLED = 200  # spread over the table
MAX_LABEL_LENGTH = 120  # characters; what is longer is a sentence
MIN_HEADLINE_WORDS = 5  # a shorter title may be the name of what an article is about
# The least likeness of a column to a property. A thing has few dates and durations, so less tells those apart.
LIKE_A_DATE = 0.5
LIKE_A_HINT = 0.3

_PAGE_TYPES = re.compile(r"\w*(?:Article|BlogPosting|Page|Review)|Meta tags")  # these describe the page itself
# Short, and no date or figure, though an address such as "14 Alder Close" begins with one.
_NAME = re.compile(r"(?s)(?!\d.*\d{4}$|.*\d, \d{4}$|[\d.,]+\W(?![A-Z][a-z]+ [A-Z]))(?=.*[^\W\d]).{,79}")
_PROPER_NAME = re.compile(r"[^a-z\d]\D*")
_COUNTED = r"(\d+) (\w+)"
_FIRST_LINE = r"\A.+"
_CODE = re.compile(r"(?=.*\d)(?![\W\d]*[.,%$€£][\W\d]*$)[^a-z]{4,30}")  # capitals and digits, and no amount
# Declared figures should have a decimal point, but some sites write them as they show them: "1.299" may be either.
_UNAMBIGUOUS = r"\A(?![1-9]\d{0,2}[.,]\d{3}(?![\d.,]))(?s:.+)"


def surroundings(page: Document, table: Table) -> str:
    """The words that stand over a table: the page's title, its headings and its caption."""
    return " ".join(dict.fromkeys([page.title, *table.headings, table.caption[:200]]))


def table_offers(page: Document, table: Table, asked: Collection[Column]) -> list[LabelOffer]:
    """A table's columns. Where nothing marks a header, a first row that has an `asked` column's name is one."""
    headers = table.headers
    rows = table.rows[:: len(table.rows) // MAX_ROWS_SAMPLED + 1]
    if not any(headers) and rows and {cell.text for cell in rows[0].cells} & {column.name for column in asked}:
        headers = tuple(cell.text for cell in rows[0].cells)
        rows = rows[1:]
    offers = []
    texts_before = 0
    around = measure_for(page, table)
    over = table.caption[:60] or " ".join(table.headings[-1:]) or page.title
    dated = any(first_dated(*qualifiers_of(page, row.span, row.span, "").periods) for row in rows[:1])
    # A record that stands under a person's name has a "title" too.
    is_unnamed = table.layout == "records" and not all(_PROPER_NAME.fullmatch(row.cells[0].text) for row in rows)
    titles = {"title", "name"} if table.layout == "cards" or is_unnamed else {"name"}
    has_title = table.layout in ("cards", "records") and not titles.isdisjoint(headers)
    for place, header in enumerate(headers):
        cells = [row.cells[place] for row in rows]
        distinct = _distinct(cell.text for cell in cells) or _distinct(table.column(place))[:SAMPLES]  # if sparse
        # Names are words, differ from row to row, and stand to the left.
        is_text = distinct and fmean(bool(_NAME.fullmatch(text)) for text in distinct) > 0.7
        is_text = is_text and bool(header or not has_title)  # a brand or a badge may stand above a card's title
        naming = len(distinct) / len(rows) * 0.6**texts_before if is_text else 0
        if naming > 0.5 * 0.6**texts_before:
            texts_before += 1
        samples = tuple(distinct[:: len(distinct) // SAMPLES + 1])
        are_dates = samples and all(map(is_date, samples))
        # Over a year's figures, their measure stands above the table. Dates need no header to say what they are.
        label = f"{without_aside(over)} {header}" if YEAR.fullmatch(header) else header or ("date" if are_dates else "")
        if not re.search(r"\d", "".join(samples)):  # a few figures may stand among many a "Call us"
            samples += tuple(text for text in distinct if re.search(r"\d", text))[:1]
        offer = LabelOffer(
            slot=str(place),
            label=label,
            samples=samples,
            style=style_of(page, table, place),
            naming=naming,
            coded=sum(bool(_CODE.fullmatch(text)) for text in distinct) > 0.8 * len(rows) and not are_dates,
            around=around,
            over=over,
            subject=headers[0] if place and len(headers[0].split()) == 1 else "",
            dated=dated,
            header=header,
            links=tuple(cell.links[0].url for cell in cells if cell.links),
            ranks=_numbers_rows(table, place),
            constant=len(rows) > 2 and len({cell.text for cell in cells}) == 1,
        )
        offers.append(offer)
    return offers


def _numbers_rows(table: Table, place: int) -> bool:
    """Whether a column counts the rows from 1. Numbers that begin so and then skip, as on bibs, do not."""
    first, last = [row.cells[place].text for row in table.rows[:6]], table.rows[-1].cells[place].text
    return first == list("123456") and not (last.isdecimal() and int(last) > 1.1 * len(table.rows))


def _distinct(texts: Iterable[str]) -> list[str]:
    return [text for text in dict.fromkeys(texts) if not is_placeholder(text)]


def field_offers(page: Document, name: str, topic: str, kind: str = "") -> list[LabelOffer]:
    """The fields that a page shows, and those that it declares of the row with that name and of that `kind`."""
    # A table of one line among its like is a part of a list, and its fields are not the page's.
    tables = Counter(table.headers for table in page.tables)
    parts = [table.span for table in page.tables if len(table.rows) == 1 and tables[table.headers] > 1]
    own = own_fields(page)
    shown = (f for f in own if not (_is_declared(page, f) or any(part.has(f.span.start) for part in parts)))
    times = Counter(slot for slot, _ in {(field_path(field), field.value.text) for field in own})
    offers: dict[str, LabelOffer] = {}
    for path, field in (*(("", field) for field in shown), *_declared_fields(page, name, topic)):
        slot = field_path(field)
        if len(slot) <= MAX_LABEL_LENGTH and slot not in offers:
            offers[slot] = LabelOffer(
                slot=slot,
                label=path.replace(">", " > ") or slot,
                samples=(field.value.text[:300],),
                around="" if path else measure_around(page, field.span.start),
                section="".join(field.headings[1:][-1:]),
                subject=kind,
                path=path,
                once=times[slot] == 1,
                links=tuple(link.url for link in field.value.links),
            )
    return list(offers.values())


def without_site(column: Column, question: str, page: Document) -> Column:
    """A column as a site that the question names would label it: "price" for "Acme price" on acme.com."""
    site, _, rest = column.name.partition(" ")
    name = re.split(r"[.!'’]", site)[0]
    is_site = name.lower() in host_of(page.url).split(".")[:-1] and name in " ".join(proper_names(question))
    return replace(column, name=rest) if is_site and without_aside(rest) else column


def _is_declared(page: Document, field: Field) -> bool:
    """Whether a field comes from JSON-LD, microdata or a meta tag, and is not shown."""
    return bool(field.parents) and page.data_start is not None and field.span.start >= page.data_start


def declared_names(page: Document) -> dict[str, str]:
    """By type, the name of each thing that the page describes."""
    named = (f for f in page.fields if _is_declared(page, f) and not f.parents[1:] and f.label in ("name", "headline"))
    return {field.parents[0]: field.value.text for field in named}


def _declared_fields(page: Document, name: str, topic: str) -> Iterator[tuple[str, Field]]:
    """The facts of the thing that is the row, with their path from that thing.

    An article's date and author are the row's only if the row is the article, and not what the article is about.
    """
    things = declared_names(page)
    fields = (field for field in page.fields if _is_declared(page, field))
    is_article = len(name.split()) >= MIN_HEADLINE_WORDS or (not name.isascii() and len(name) > 3 * MIN_HEADLINE_WORDS)
    for field in fields:
        thing, *path = *field.parents, field.label
        if _PAGE_TYPES.fullmatch(thing):
            is_rows = is_article or "price" in field.label
        else:  # the site's owner and the writer are described too
            is_rows = thing in ("Product", "Recipe") or match_title(name, things.get(thing, name), topic) != "different"
        if is_rows:
            yield ">".join(path).removeprefix("mainEntity>"), field


class SchemaProperty(NamedTuple):
    """A property of schema.org, with where pages declare it and what they call it."""

    kind: str
    paths: list[str]  # the surest first
    names: list[str]
    translations: list[str]

    def is_called(self, label: str) -> bool:
        """Whether a label is one of its names, in any language."""
        return bool(roots(label)) and roots(label) in map(roots, (*self.names, *self.translations))

    def has_words_of(self, name: str) -> bool:
        """Whether a name only combines the words of its names."""
        return any(roots(name) <= roots(" ".join(names)) for names in (self.names, self.translations))

    def is_told_by(self, name: str) -> bool:
        """Whether such a name says enough. One word must end a name of its, as "Price" does and "Current" does not."""
        ends = roots(" ".join(other.rpartition(" ")[2] for other in (*self.names, *self.translations)))
        return self.is_called(name) or len(roots(name)) > 1 or roots(name) <= ends - {"name", "number", "total"}


@cache
def _vocabulary() -> list[SchemaProperty]:
    entries = yaml.safe_load(files(__package__).joinpath("vocabulary.yaml").read_text(encoding="utf-8"))
    properties = []
    for key, value in entries.items():
        kind, *paths = key.split()
        names, _, translations = value.partition("; ")
        properties.append(SchemaProperty(kind, paths, names.split(", "), translations.split(", ")))
    return properties


async def as_property(
    column: Column, question: str, offers: list[LabelOffer], matches: list[LabelMatch], matcher: LabelMatcher
) -> list[LabelMatch]:
    """The field that states the column's property, in place of its other `matches`, if the page has one.

    That is a field declared as the property, or else the only one shown under one of its names. A text that is shown
    under the column's very name stays.
    """
    known, fit = await _property_of(column, question, matcher)
    if not known or (known.kind == "text" and any(m.score >= EXACT and not m.offer.path for m in matches)):
        return matches
    if known.kind == "number" and fit == 1:
        matches = [m for m in matches if m.score >= EXACT or _may_be_figure_of(known, m.offer)]
    paths = ["startDate", *known.paths] if stems(column.name) == {"date"} else known.paths  # an event's, not its page's
    declared = sorted((offer for path in paths for offer in offers if offer.path == path), key=_remoteness)
    visible = [o for o in offers if fit == 1 and not o.path and (known.kind == "text" or has_digit(o.samples[0]))]
    shown = [offer for offer in visible if known.is_called(offer.label.removeprefix("Details > "))]
    shown = [offer for offer in shown if not name_different_facts(column.name, offer.label)]
    stating = [_counting(known, offer) for offer in (declared if shown[1:] else declared + shown) if offer.once]
    return [LabelMatch(o, SURE + fit / 5) for o in stating if suitability(column, o) is not None][:1] or matches


def _remoteness(declared: LabelOffer) -> int:
    """A thing's own facts come before its article's, and those before its page's, whose author may be an editor."""
    thing = declared.slot.partition(" > ")[0]
    if not _PAGE_TYPES.fullmatch(thing):
        return 0
    return 2 if thing.endswith(("Page", "tags")) else 1


def _may_be_figure_of(known: SchemaProperty, offer: LabelOffer) -> bool:
    """Whether a field has a figure, and is not called as another property is: "Servings" holds no calories."""
    is_another = not known.is_called(offer.label) and any(other.is_called(offer.label) for other in _vocabulary())
    return has_digit(offer.samples[0]) and not is_another


def _counting(known: SchemaProperty, offer: LabelOffer) -> LabelOffer:
    """The offer without the word after its figure, if that is one of the property's own, as in "4 Portionen"."""
    counted = re.fullmatch(_COUNTED, offer.samples[0]) if known.kind == "number" else None
    if counted and roots(counted[2]) and roots(counted[2]) <= roots(" ".join(known.names + known.translations)):
        return replace(offer, samples=(counted[1],), pattern=rf"\A(\d+) {re.escape(counted[2])}\Z")
    return offer


async def _property_of(column: Column, question: str, matcher: LabelMatcher) -> tuple[SchemaProperty | None, float]:
    """The one property that the column names, in the vocabulary's words or in English like them, and how surely."""
    kind = _property_kind(column)
    name = " ".join(word for word in without_aside(column.name).split() if not time_unit_in(Column(word)))
    able = [known for known in _vocabulary() if kind in ("text", known.kind) and roots(name) and not column.label]
    named = [known for known in able if known.is_called(name)] or [k for k in able if k.has_words_of(name)]
    if counted := [k for k in able if f"number of {name.lower()}" in k.names and [k] != named]:
        # "Ratings" may be the scores, or how many there are.
        is_count = column.type == "integer" or re.search(rf"(?i)(?:how many|number of) {re.escape(name)}", question)
        return (counted[0], 1) if is_count else (None, 0)
    if named or not able:
        is_told = len(named) == 1 and (kind == "duration" or named[0].is_told_by(name))
        return (named[0], 1) if is_told else (None, 0)
    names = [(k, other) for k in able if k.kind == kind for other in k.names if specific_stems(other) - {"time"}]
    # If the models are missing, this also sets `matcher.fault`, so that a blank is not taken for an absence.
    vectors = await matcher.vectors([name, *(other for _, other in names)])
    # The question may spell out what the column's name only hints at.
    hints = stems(question) - stems(name) if kind in ("date", "duration") else set()
    fits = []
    for known, other in (pair for pair in names if not name_different_facts(name, pair[1])):
        least = LIKE_A_DATE if kind == "date" else SURE
        if specific_stems(other) - {"time"} <= hints:
            least = LIKE_A_HINT
        if (fit := likeness(name, other, vectors)) >= least:
            fits.append((known, fit))
    return max(fits, key=lambda pair: pair[1], default=(None, 0))


def described(goal: Goal, offers: Iterable[LabelOffer]) -> dict[str, Column]:
    """The goal's columns, as a table with these labels may call them.

    One with no description gets the English name of its property, which markup uses. One that the question names more
    fully, as "actual spend" does "Spend", gets that name where the labels show that the added word matters.
    """
    columns = dict(goal.columns)
    labels = {wording_of(YEAR.sub("", without_aside(offer.label))) for offer in offers}
    names = {wording_of(without_aside(column.name)) for column in columns.values()}
    wanted = read_conditions(goal.question).topic  # without what the question rules out
    for name, column in ((name, column) for name, column in goal.columns.items() if not column.description):
        named = [k.names[0] for k in _vocabulary() if roots(column.name) in map(roots, k.translations)]
        bare = without_aside(column.name)
        has_remark = bare != column.name and not measure_of(column)  # which says itself what is meant
        before = re.findall(rf"(?i)(?:([\w-]+) )?\b{re.escape(bare)}\b", wanted)
        if roots(column.name) and len(named) == 1:
            columns[name] = replace(column, description=named[0])
        elif len(before) == 1 and stems(before[0]) and not has_remark:
            full = f"{before[0]} {bare}"
            added, own, others = wording_of(before[0]), wording_of(bare), labels - names
            is_in_doubt = (column.numeric and added in others) or all(
                any(part in label for label in others) for part in (added, own)
            )
            if (is_in_doubt and own not in labels and name not in goal.key) or wording_of(full) in others:
                columns[name] = replace(column, name=f"{before[0]} {column.name}")
    return columns


def _property_kind(column: Column) -> str:
    if column.numeric:
        return "duration" if time_unit_in(column) else "number"
    return "date" if column.type == "date" else "text"


def pick_of(offer: LabelOffer, column: Column, names: Iterable[str] = ()) -> Pick:
    """How a recipe reads a column from a label's values, mostly without the remark that trails one.

    A remark stays where it is all that tells two `names` apart. Lines under every linked title are no part of it.
    """
    distinct = set(names)
    if (offer.path or offer.pattern) and (column.numeric or re.fullmatch(r"[\d.,]+", offer.samples[0])):
        return Pick(offer.slot, offer.pattern or _UNAMBIGUOUS)
    titles = {name.partition("\n")[0] for name in distinct}
    if offer.links and len(titles - distinct) == len(distinct) > 1 and all(" " in title for title in titles):
        return Pick(offer.slot, _FIRST_LINE)
    if column.type != "text" or len({ASIDE.sub("", name) for name in distinct}) < len(distinct):
        return Pick(offer.slot)
    return Pick(offer.slot, WITHOUT_REMARK)


def share_of_names(goal: Goal, table: Table, picked: dict[str, LabelMatch]) -> float:
    """How many different keys a table has for each of its lines. It is 1 if none repeats."""
    keys = zip(*(table.column(int(picked[name].offer.slot)) for name in goal.key), strict=True)
    return len(set(keys)) / len(table.rows)


def table_recipe(goal: Goal, page: Document, table: Table, picked: dict[str, LabelMatch], period: str) -> Recipe:
    """The recipe that reads the picked columns. It is as confident as the least sure of them."""
    names = {name: table.column(int(picked[name].offer.slot)) for name in goal.key}
    picks = {name: pick_of(found.offer, goal.columns[name], names.get(name, ())) for name, found in picked.items()}
    confidence = min(0.9, *(found.score for found in picked.values()))
    return Recipe("table", host_of(page.url), picks, table.headers, confidence=round(confidence, 1), period=period)


def likely_labels(pages: Iterable[Document], column: Column) -> list[str]:
    """The headers and field paths on these pages whose values could be the column's, the likeliest first."""
    unlabelled = Column(column.name, column.type, column.unit, description=column.description)
    best: dict[str, float] = {}
    for page in pages:
        headers = (offer for table in page.tables for offer in table_offers(page, table, ()))
        for offer in (*field_offers(page, page.title, ""), *headers):
            if offer.label and (found := match_label(unlabelled, offer, {})):
                best[offer.label] = max(found.score, best.get(offer.label, found.score))
    return sorted(best, key=lambda label: -best[label])

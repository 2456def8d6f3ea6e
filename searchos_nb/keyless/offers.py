"""A page's table columns and fields as candidates for a column, and the recipes that read them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from statistics import fmean

from searchos_nb.extract import Goal
from searchos_nb.extract.entities import match_title
from searchos_nb.extract.qualifiers import measure_around, measure_for, qualifiers_of
from searchos_nb.extract.recipes import WITHOUT_REMARK, Pick, Recipe
from searchos_nb.extract.records import field_path, own_fields, style_of
from searchos_nb.keyless.labels import SURE, LabelMatch, LabelOffer, likeness, match_label
from searchos_nb.keyless.lexicon import YEAR, proper_names
from searchos_nb.pages import Document, Field, Table
from searchos_nb.text.patterns import ASIDE, without_aside
from searchos_nb.values import Column
from searchos_nb.values.dates import is_date
from searchos_nb.values.periods import first_dated
from searchos_nb.values.texts import is_placeholder
from searchos_nb.web import host_of

SAMPLES = 6
MAX_ROWS_SAMPLED = 200  # spread over the table
MAX_LABEL_LENGTH = 120  # characters; what is longer is a sentence
MIN_HEADLINE_WORDS = 5  # a shorter title may be the name of what an article is about

PAGE_TYPES = re.compile(r"\w*(?:Article|BlogPosting|Page|Review)|Meta tags")  # these describe the page itself
# Short, and no date or figure, though an address such as "14 Alder Close" begins with one.
_NAME = re.compile(r"(?s)(?!\d.*\d{4}$|.*\d, \d{4}$|[\d.,]+\W(?![A-Z][a-z]+ [A-Z]))(?=.*[^\W\d]).{,79}")
_PROPER_NAME = re.compile(r"[^a-z\d]\D*")
_FIRST_LINE = r"\A.+"
_OVER_ADDRESS = re.compile(r"[^@\n]+\n\S+@")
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
    if not any(headers) and rows[1:] and {cell.text for cell in rows[0].cells} & {column.name for column in asked}:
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
    if [row.cells[place].text for row in table.rows[:6]] != list("123456"):
        return False
    last = table.rows[-1].cells[place].text
    return not (last.isdecimal() and int(last) > 1.1 * len(table.rows))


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
    return bool(field.parents) and page.is_page_data(field.span.start)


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
        if PAGE_TYPES.fullmatch(thing):
            is_rows = is_article or "price" in field.label
        else:  # the site's owner and the writer are described too
            is_rows = thing in ("Product", "Recipe") or match_title(name, things.get(thing, name), topic) != "different"
        if is_rows:
            yield ">".join(path).removeprefix("mainEntity>"), field


def pick_of(offer: LabelOffer, column: Column, names: Iterable[str] = ()) -> Pick:
    """How a recipe reads a column from a label's values, mostly without the remark that trails one.

    A remark stays where it is all that tells two `names` apart. Lines under every linked title are no part of it,
    and nor is an e-mail address under every name.
    """
    distinct = set(names)
    if (offer.path or offer.pattern) and (column.numeric or re.fullmatch(r"[\d.,]+", offer.samples[0])):
        return Pick(offer.slot, offer.pattern or _UNAMBIGUOUS)
    titles = {name.partition("\n")[0] for name in distinct}
    are_titles = (offer.links and all(" " in title for title in titles)) or all(map(_OVER_ADDRESS.match, distinct))
    if are_titles and len(titles - distinct) == len(distinct) > 1:
        return Pick(offer.slot, _FIRST_LINE)
    if column.type != "text" or len({ASIDE.sub("", name) for name in distinct}) < len(distinct):
        return Pick(offer.slot)
    return Pick(offer.slot, WITHOUT_REMARK)


def key_places(goal: Goal, offers: list[LabelOffer]) -> list[int]:
    """The columns in which a row's name counts.

    A name also stands in columns such as "Parent". The key's is headed as the key is, or else names the rows.
    """
    key = goal.columns[goal.key[0]]
    headed = [place for place, offer in enumerate(offers) if likeness(key.label or key.name, offer.label, {}) >= SURE]
    naming = next((place for place, offer in enumerate(offers) if offer.naming > 0.5), len(offers))
    return headed or list(range(len(offers)))[: None if goal.key[1:] else naming + 1]


def share_of_names(goal: Goal, table: Table, picked: dict[str, LabelMatch]) -> float:
    """How many different keys a table has for each of its lines. It is 1 if none repeats."""
    keys = zip(*(table.column(int(picked[name].offer.slot)) for name in goal.key), strict=True)
    return len(set(keys)) / len(table.rows) if table.rows else 1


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

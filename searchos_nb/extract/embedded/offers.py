"""A page's table columns and fields, as candidates for a column, and the picks that read them."""

import re
from collections.abc import Iterable
from statistics import fmean

from searchos_nb.extract.embedded.matching import SURE, Match, Offer, match
from searchos_nb.extract.embedded.wording import ASIDE, YEAR, bare, stems
from searchos_nb.extract.judge import Goal
from searchos_nb.extract.qualifiers import measure_around, measure_for
from searchos_nb.extract.recipes import Pick, Recipe
from searchos_nb.extract.records import path_of, style_of
from searchos_nb.pages import Document, Table, TableRow
from searchos_nb.values import Column
from searchos_nb.web import host_of

SAMPLES = 6
LOOKED_AT = 200  # rows, spread over the table
LONGEST_LABEL = 120  # characters; what is longer is a sentence

_BLANK = re.compile(r"\W*|(?i:n/?a|none|unknown|tb[ad])")
# A short value without the remark or mark that trails it: "AA- (2016)", "Ann Lee <ann at example.org>", "Jervis ‡".
_UNREMARKED = r"\A([^\n(<]{1,60}?)(?:\s+(?:\([^()]*\)|<[^<>]*>))?(?:\s*[†‡§♦]+|(?<=\w\w\w)\s*[*^]+)?\Z|\A((?s:.+))"


def surroundings(page: Document, table: Table) -> str:
    return " ".join(dict.fromkeys([page.title, *table.headings, table.caption[:200]]))


def table_offers(page: Document, table: Table) -> list[Offer]:
    rows = table.rows[:: len(table.rows) // LOOKED_AT + 1]
    offers, texts_before, around = [], 0, measure_for(page, table)
    dated = bool(YEAR.search(" ".join([*table.headings[-1:], table.caption]))) or any(
        stems(header) & {"year", "fy"} for header in table.headers
    )
    for place, header in enumerate(table.headers):
        distinct = _distinct(rows, place) or _distinct(table.rows, place)[:SAMPLES]  # it may be sparse
        naming = 0.0
        if distinct and fmean(bool(re.search(r"[^\W\d]", text)) and len(text) < 80 for text in distinct) > 0.7:
            # Names are words, differ from row to row, and stand to the left.
            dates = fmean(bool(re.search(r"^\d.*\d{4}$|\d, \d{4}$|^[\d.,]+\W", text)) for text in distinct) > 0.7
            naming = 0 if dates else len(distinct) / len(rows) * 0.6**texts_before
            texts_before += naming > 0.5 * 0.6**texts_before
        label = header if ASIDE.sub("", header).strip() else f"{header} {table.caption[:60]}".strip() if header else ""
        if YEAR.fullmatch(header):  # what is measured then stands over the table
            label = f"{bare(table.caption[:60] or ' '.join(table.headings[-1:]) or page.title)} {header}".strip()
        samples = tuple(distinct[:: len(distinct) // SAMPLES + 1])
        offers.append(Offer(str(place), label, samples, style_of(page, table, place), naming, around, dated))
    return offers


def _distinct(rows: Iterable[TableRow], place: int) -> list[str]:
    return [text for text in dict.fromkeys(row.cells[place].text for row in rows) if not _BLANK.fullmatch(text)]


def field_offers(page: Document) -> list[Offer]:
    first = {path_of(field): field for field in reversed(page.fields)}
    return [
        Offer(path, path, (field.value.text[:300],), around=measure_around(page, field.span.start))
        for path, field in reversed(first.items())
        if len(path) <= LONGEST_LABEL
    ]


def pick_of(offer: Offer, column: Column, names: Iterable[str] = ()) -> Pick:
    """A remark stays where it is all that tells two `names` apart."""
    distinct = set(names)
    if column.type != "text" or len({ASIDE.sub("", name) for name in distinct}) < len(distinct):
        return Pick(offer.slot)
    return Pick(offer.slot, _UNREMARKED)


def table_recipe(goal: Goal, page: Document, table: Table, picked: dict[str, Match], confidence: float = 0.9) -> Recipe:
    picks = {}
    for name, (offer, _, _) in picked.items():
        names = [row.cells[int(offer.slot)].text for row in table.rows] if name in goal.key else []
        picks[name] = pick_of(offer, goal.columns[name], names)
    doubted = any(found.score < SURE for found in picked.values())
    return Recipe("table", host_of(page.url), picks, table.headers, confidence=round(confidence - 0.2 * doubted, 1))


def labels(pages: Iterable[Document], column: Column) -> list[str]:
    """The headers and field paths on these pages whose values could be the column's, the likeliest first."""
    unlabelled = Column(column.name, column.type, column.unit, description=column.description)
    best: dict[str, float] = {}
    for page in pages:
        for offer in (*field_offers(page), *(o for table in page.tables for o in table_offers(page, table))):
            if offer.label and (found := match(unlabelled, offer, {})):
                best[offer.label] = max(found.score, best.get(offer.label, found.score))
    return sorted(best, key=lambda label: -best[label])

"""One row's labelled values: the fields of its own page, or its line in a table."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from searchos_nb.extract.embedded.matching import SURE, Match, Matcher, Offer, Scores, assign, cosine
from searchos_nb.extract.embedded.offers import field_offers, pick_of, table_offers, table_recipe
from searchos_nb.extract.embedded.wording import PLAIN, alike, bare, content, other_year, share_named, stem, stems
from searchos_nb.extract.judge import Goal, Subject
from searchos_nb.extract.names import SEPARATOR, has_letters, loose_name
from searchos_nb.extract.recipes import Pick, Recipe
from searchos_nb.extract.records import TITLE, path_of
from searchos_nb.pages import Document, TableRow
from searchos_nb.values import Column, Data, Unreadable, compare, read, show, terms
from searchos_nb.web import host_of

HOPEFUL = 0.2  # the least score worth asking the reader about
LIKELY = 0.5  # higher than in a table: among a page's many fields, some always look alike
UNRELATED = 0.69  # the least score of a field whose label has none of the column's words
AKIN = 0.35  # the least likeness of two words, for one to stand for the other
PARAGRAPH = 25  # words
NEIGHBOURS = 3  # other rows that a table must have, to be read without this one
MOST_LINES = 50  # of a page's tables, that are looked at for one name


@dataclass
class Index:
    """What is worked out once for a page, however many rows it is read for."""

    words: set[str]
    rows: dict[str, list[tuple[int, int, TableRow]]]  # by a cell's text: its table, column and row
    answered: set[tuple[object, ...]] = field(default_factory=set)

    @classmethod
    def of(cls, page: Document) -> "Index":
        index = cls(set(terms(f"{page.url} {page.title} {page.text}")), {})
        for number, table in enumerate(page.tables):
            for row in table.rows:
                for place, cell in enumerate(row.cells):
                    if len(cell.text) < 100:
                        index.rows.setdefault(loose_name(bare(cell.text)), []).append((number, place, row))
        return index

    def on_topic(self, goal: Goal, page: Document) -> bool:
        """Whether the page has the question's names, and opens with some of them. The user's own files need not."""
        topic, opening = goal.plan.scope, set(terms(f"{page.url} {page.title} {page.text[:300]}"))
        named = share_named(topic, self.words) >= 0.6 and share_named(topic, opening) >= 0.4
        return not host_of(page.url) or (named and not other_year(topic, page.title))


@dataclass
class Opinions:
    """What other rows have shown of a site's labels."""

    avoided: set[tuple[str, str]] = field(default_factory=set)  # column ids and labels, from corrections
    scores: dict[tuple[str, Column, str], dict[str, float]] = field(default_factory=dict)  # then by page

    def pooled(self, page: Document, column: Column, matches: list[Match]) -> list[Match]:
        """A label taken on one page is used on all its siblings, so one lucky reading must not outvote theirs."""
        pooled = []
        for match in matches:
            by_page = self.scores.setdefault((host_of(page.url), column, match.offer.label), {})
            by_page[page.url] = match.score
            pooled.append(match._replace(score=min(match.score, fmean(by_page.values()))))
        return sorted(pooled, key=lambda match: -match.score)


async def from_fields(
    goal: Goal, subject: Subject, page: Document, matcher: Matcher, opinions: Opinions
) -> list[Recipe]:
    """A recipe for each column, so that a wrong one can go alone. Columns that are not wanted need a sure label."""
    columns = {name: column for name, column in goal.columns.items() if name not in goal.table.key}
    offers = field_offers(page)
    wanted = {name: columns[name] for name in subject.wanted}
    scores = await matcher.scores(columns, offers)
    scores = {n: [m for m in matches if (n, m.offer.label) not in opinions.avoided] for n, matches in scores.items()}
    picked = assign(scores, SURE)
    if matcher.reader:
        hopeful = {n: ms for n, ms in scores.items() if n in picked or (n in wanted and ms and ms[0].score > HOPEFUL)}
        times = Counter(path for path, _ in {(path_of(f), f.value.text) for f in page.fields})
        hopeful = {n: [m for m in ms if m.score >= SURE or _plain(m.offer, times)] for n, ms in hopeful.items()}
        scores = await matcher.second_opinion(columns, hopeful)
        scores = {n: opinions.pooled(page, columns[n], ms) if n not in picked else ms for n, ms in scores.items()}
        picked = {n: m for n, m in assign(scores, LIKELY).items() if m.score >= UNRELATED or _related(columns[n], m)}
        picked = {n: m for n, m in picked.items() if not await _broader(goal, page, columns[n], m, matcher)}
    picks = {name: (pick_of(m.offer, columns[name]), min(0.85, round(m.score, 1))) for name, m in picked.items()}
    for name in (name for name in wanted.keys() - picked.keys() if content(bare(wanted[name].name)) == ("title",)):
        if len(re.split(SEPARATOR, page.title)) > 2:  # the row's name, its title and the site's name
            picks[name] = Pick(TITLE, rf"(?:{SEPARATOR})(.+)(?:{SEPARATOR})"), 0.7
    return [Recipe("page", host_of(page.url), {name: pick}, confidence=sure) for name, (pick, sure) in picks.items()]


def _plain(offer: Offer, times: Counter[str]) -> bool:
    """A label that recurs is about the page's parts, such as a season's games. One over a paragraph is a heading."""
    return times[offer.slot] == 1 and len(offer.samples[0].partition("\n")[0].split()) <= PARAGRAPH


def _related(column: Column, match: Match) -> bool:
    names = (word for word in content(bare(column.name)) if stem(word) not in PLAIN)
    return any(alike(word, other) for word in names for other in content(match.offer.label))


async def _broader(goal: Goal, page: Document, column: Column, match: Match, matcher: Matcher) -> bool:
    """Whether a label has the column's noun and nothing like the word that narrows it: "Roads" for "Paved roads"."""
    name, label = bare(column.name), match.offer.label
    named = [word for word in content(name) if word.isalpha() and word[1:] and stem(word) not in PLAIN]
    if match.score >= SURE or len(named) != 2:
        return False
    others = [word for word in content(label) if not alike(stem(named[1]), word) and not alike(named[1], word)]
    given = stems(" ".join([page.title, *(goal.columns[key].name for key in goal.key)]))
    if len(others) == len(content(label)) or stem(named[0]) in given:
        return False
    vectors = await matcher.vectors([name, label])
    return not any(alike(named[0], word) or cosine(named[0], word, vectors) >= AKIN for word in others)


async def from_tables(goal: Goal, subject: Subject, page: Document, index: Index, matcher: Matcher) -> list[Recipe]:
    """Recipes for the tables that list this row or its neighbours. Each is given once: it serves all rows."""
    recipes = []
    columns = {name: column for name, column in goal.columns.items() if name not in goal.key}
    for (number, places), lines in _listings(goal, subject, index).items():
        asked = (number, places, tuple(goal.columns.values()), subject.wanted, goal.corrections, bool(matcher.reader))
        if asked in index.answered:
            continue
        table = page.tables[number]
        offers = await asyncio.to_thread(table_offers, page, table)
        picked = {name: Match(offers[place], 1) for name, place in zip(goal.key, places, strict=True)}
        others = [offer for place, offer in enumerate(offers) if place not in places]
        scores = _taught(goal, index, number, others, await matcher.scores(columns, others))
        if matcher.reader:
            hopeful = {name: matches for name, matches in scores.items() if matches and matches[0].score > HOPEFUL}
            scores = await matcher.second_opinion(columns, hopeful, offers)
        picked |= assign(scores, UNRELATED if matcher.reader else SURE)
        namesakes = len(lines) > 1 and subject.context and not picked.keys() & set(goal.plan.context)
        if picked.keys() & set(subject.wanted) and not namesakes:
            recipes.append(await asyncio.to_thread(table_recipe, goal, page, table, picked, 0.8))
        index.answered.add(asked)
    return recipes


def _listings(goal: Goal, subject: Subject, index: Index) -> dict[tuple[int, tuple[int, ...]], list[TableRow]]:
    """Each table that has the row, with the places of its key, and its lines there."""
    first, *rest = (loose_name(bare(show(subject.key[name], goal.columns[name]))) for name in goal.key)
    found: dict[tuple[int, tuple[int, ...]], list[TableRow]] = {}
    for number, place, row in index.rows.get(first, [])[:MOST_LINES]:
        texts = [loose_name(bare(cell.text)) for cell in row.cells]
        if all(part in texts for part in rest):
            found.setdefault((number, (place, *map(texts.index, rest))), []).append(row)
    if not rest and not found and has_letters(first):
        near = [{line[:2] for line in index.rows.get(loose_name(other), [])[:MOST_LINES]} for other in subject.others]
        shared = Counter(column for columns in near for column in columns)
        found = {(number, (place,)): [] for (number, place), count in sorted(shared.items()) if count >= NEIGHBOURS}
    # A name also stands in columns such as "Parent" or "Opponent", so only the leftmost counts.
    return {place: lines for place, lines in found.items() if place == min(p for p in found if p[0] == place[0])}


def _taught(goal: Goal, index: Index, number: int, offers: Sequence[Offer], scores: Scores) -> Scores:
    """A value that the user typed shows its column, where one cell of that row's line holds it."""
    for lesson in (c for c in goal.corrections if c.right is not None and c.column in scores):
        column = goal.columns[lesson.column]
        lines = [row for table, _, row in index.rows.get(loose_name(lesson.row), ()) if table == number]
        holding = [offer for offer in offers if any(_holds(row, offer, column, lesson.right) for row in lines)]
        if len(holding) == 1:
            scores[lesson.column] = [Match(holding[0], 2)]
    return scores


def _holds(row: TableRow, offer: Offer, column: Column, value: Data | None) -> bool:
    try:
        found = read(row.cells[int(offer.slot)].text, column, label=offer.label, convention=offer.style)
    except Unreadable:
        return False
    return value is not None and compare(found.data, value, column) == "same"

"""One row's labelled values: the fields of its own page, or its line in a table."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from searchos_nb.extract.embedded.matching import SURE, Match, Matcher, Offer, Scores, assign
from searchos_nb.extract.embedded.offers import field_offers, pick_of, table_offers, table_recipe
from searchos_nb.extract.embedded.wording import PLAIN, alike, bare, content, other_year, share_named, stem
from searchos_nb.extract.judge import Goal, Subject
from searchos_nb.extract.names import SEPARATOR, loose_name
from searchos_nb.extract.recipes import Pick, Recipe
from searchos_nb.extract.records import TITLE
from searchos_nb.pages import Document, TableRow
from searchos_nb.values import Column, Data, Unreadable, compare, read, show, terms
from searchos_nb.web import host_of

HOPEFUL = 0.2  # the least score worth asking the reader about
LIKELY = 0.48  # higher than in a table: among a page's many fields, some always look alike
UNRELATED = 0.69  # the least score of a field whose label has none of the column's words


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


async def from_fields(
    goal: Goal, subject: Subject, page: Document, matcher: Matcher, avoided: set[tuple[str, str]]
) -> list[Recipe]:
    """A recipe for each column, so that a wrong one can go alone. Columns that are not wanted need a sure label."""
    columns = {name: column for name, column in goal.columns.items() if name not in goal.table.key}
    offers = field_offers(page)
    wanted = {name: columns[name] for name in subject.wanted}
    scores = await matcher.scores(columns, offers)
    scores = {name: [m for m in matches if (name, m.offer.label) not in avoided] for name, matches in scores.items()}
    picked = assign(scores, SURE)
    if matcher.reader:
        hopeful = {n: ms for n, ms in scores.items() if n in picked or (n in wanted and ms and ms[0].score > HOPEFUL)}
        scores = await matcher.second_opinion(columns, hopeful)
        picked = {n: m for n, m in assign(scores, LIKELY).items() if m.score >= UNRELATED or _related(columns[n], m)}
    host = host_of(page.url)
    recipes = [
        Recipe(
            "page",
            host,
            {name: pick_of(offer, columns[name])},
            confidence=0.85 if points >= SURE else round(points - 0.05, 1),
        )
        for name, (offer, points, _) in picked.items()
    ]
    titled = [
        name for name, column in wanted.items() if name not in picked and content(bare(column.name)) == ("title",)
    ]
    if titled and len(re.split(SEPARATOR, page.title)) > 2:  # the row's name, its title and the site's name
        recipes.append(
            Recipe("page", host, {titled[0]: Pick(TITLE, rf"(?:{SEPARATOR})(.+)(?:{SEPARATOR})")}, confidence=0.7)
        )
    return recipes


def _related(column: Column, match: Match) -> bool:
    names = (word for word in content(bare(column.name)) if stem(word) not in PLAIN)
    return any(alike(word, other) for word in names for other in content(match.offer.label))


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
            scores = await matcher.second_opinion(
                columns, {n: ms for n, ms in scores.items() if ms and ms[0].score > HOPEFUL}, offers
            )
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
    for number, place, row in index.rows.get(first, [])[:50]:
        texts = [loose_name(bare(cell.text)) for cell in row.cells]
        if all(part in texts for part in rest):
            found.setdefault((number, (place, *map(texts.index, rest))), []).append(row)
    near = [
        {(number, (place,)) for number, place, _ in index.rows.get(loose_name(other), [])[:50]}
        for other in subject.others
    ]
    if not rest and not found and not first.replace(" ", "").isdecimal():
        found = {place: [] for place in sorted(set().union(*near)) if sum(place in places for places in near) >= 3}
    # A name also stands in columns such as "Parent" or "Opponent", so only the leftmost counts.
    return {place: lines for place, lines in found.items() if place == min(p for p in found if p[0] == place[0])}


def _taught(goal: Goal, index: Index, number: int, offers: Sequence[Offer], scores: Scores) -> Scores:
    """A value that the user typed shows its column, where one cell of that row's line holds it."""
    for lesson in (c for c in goal.corrections if c.right is not None and c.column in scores):
        column = goal.columns[lesson.column]
        lines = [row for table, _, row in index.rows.get(loose_name(lesson.row), ()) if table == number]
        holding = [
            o for o in offers if any(_holds(row.cells[int(o.slot)].text, o, column, lesson.right) for row in lines)
        ]
        if len(holding) == 1:
            scores[lesson.column] = [Match(holding[0], 2)]
    return scores


def _holds(text: str, offer: Offer, column: Column, value: Data | None) -> bool:
    try:
        return (
            value is not None
            and compare(read(text, column, label=offer.label, convention=offer.style).data, value, column) == "same"
        )
    except Unreadable:
        return False

"""Which table or bulleted list on some pages surely gives the rows, if any does."""

import asyncio
import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from urllib.parse import unquote

from msgspec import structs

from searchos_nb.extract import ExtractedRow, Goal
from searchos_nb.extract.entities import name_key
from searchos_nb.extract.recipes import Pick, Recipe, apply_recipe
from searchos_nb.extract.records import ITEM
from searchos_nb.keyless import topic
from searchos_nb.keyless.dating import Dating, dating_of, only_latest, rival_dates
from searchos_nb.keyless.filters import RowFilters, measure_columns
from searchos_nb.keyless.labels import EXACT, LabelMatch, LabelOffer
from searchos_nb.keyless.lexicon import GENERIC_WORDS, other_year, proper_names, specific_stems, stems, wording_of
from searchos_nb.keyless.matching import LabelMatcher, Scores, assign_labels, with_link_of
from searchos_nb.keyless.offers import share_of_names, surroundings, table_offers, table_recipe
from searchos_nb.keyless.properties import described
from searchos_nb.keyless.question import ROW, head_noun, read_question
from searchos_nb.keyless.siblings import tables_meant
from searchos_nb.pages import Document, Table
from searchos_nb.text import terms
from searchos_nb.text.patterns import without_aside
from searchos_nb.values import Column
from searchos_nb.web import host_of

MIN_SCORE = 0.4  # the least score of the key or a date, which their values vouch for: even odds
LIKELY_COLUMN = 0.6  # and of any other column. A label under it is often wrong, so it is only suggested
MIN_MERIT = 1.0  # the least merit of a table
MIN_TOPIC = 0.3  # the least fit to the question of one that a search found
CLOSE = 0.2  # a difference in merit that the reader may overturn
TIED = 0.02  # and one that means nothing
MAX_TABLES = 60
MAX_FINALISTS = 4  # tables that are put to the reader
MIN_LIST_ITEMS = 3
_MAY_BE_ANOTHER = "It may be another list than was asked for. If it is the right one, name its page in sources=."
_NAME = r"\A((?:\S+ ){0,5}?\S+?)(?=[,:;，：（]| [(–—-]|\.?\Z)"  # a few words, up to what describes them
_OF_EACH = re.compile(r"\b(?:each|every|per)\b")


@dataclass
class FoundList:
    """The rows on the pages that list them, with the recipes that read them."""

    parts: list[tuple[Document, Recipe, list[ExtractedRow]]] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)  # why these may not be the rows, or why none were taken


@dataclass(eq=False)
class TableCandidate:
    """A table that might list the rows."""

    page: Document
    table: Table
    offers: list[LabelOffer]
    topic: float  # by the words that its surroundings share with the question
    chosen: bool  # the user named its page
    dating: Dating
    scores: Scores = field(default_factory=dict)
    measures: Scores = field(default_factory=dict)  # of the phrases in conditions

    @property
    def merit(self) -> float:
        """How likely it is the list: by its topic, its source, its length and how well its labels fit the columns."""
        matched, _ = assign_labels(self.scores, 0)
        fits = [matched[name].score if name in matched else 0 for name in self.scores]
        fits += [matches[0].score if matches else 0 for matches in self.measures.values()]
        size = math.log2(min(len(self.table.rows), 64) + 1) / 25
        return self.topic + (0.5 if self.chosen else 0) + size + fmean([min(fit, 0.9) for fit in fits] or [0])

    def names(self) -> set[str]:
        """The names of its rows, from the column that looks most like names."""
        place = int(max(self.offers, key=lambda offer: offer.naming).slot)
        return {name_key(without_aside(text)) for text in self.table.column(place)}

    def runs_the_other_way(self, others: Sequence["TableCandidate"]) -> bool:
        """Whether it is a grid on its side for no reason: no more of its labels fit than do as the grid is written."""
        if self.table.layout != "matrix":
            return False
        written = (o for o in others if o.page is self.page and o.table.span == self.table.span and o is not self)
        own, *as_written = (len(assign_labels(one.scores, EXACT)[0]) for one in (self, *written))
        return own <= max(as_written, default=0)

    def continues(self, other: "TableCandidate") -> bool:
        """Whether it is another part of the same list, in another page or file that the user named."""
        is_alike = self.table.headers == other.table.headers and abs(self.topic - other.topic) <= TIED
        return self.page is not other.page and is_alike and self.chosen and other.chosen


async def find_list(goal: Goal, pages: Sequence[Document], matcher: LabelMatcher, given: Collection[str]) -> FoundList:
    """Find the table or list on these pages that gives the rows. `given` are the sources that the user named."""
    tables = await asyncio.to_thread(_candidates, goal, pages, given)
    candidates = [c for c in tables if not c.dating.conflict]
    # An item's column holds the answer, and does not name rows. Each part of a composite key may repeat.
    naming = goal.key if len(goal.key) == 1 and (goal.plan.kind != "item" or goal.plan.limit) else ()
    measures = measure_columns(goal.plan)
    columns = described(goal, (offer for candidate in candidates for offer in candidate.offers))
    for name in naming:  # the question may say "permit number", where the column is only called "Permit"
        if coded := re.search(rf"(?i)\b{re.escape(columns[name].name)} (?:number|code|id)\b", goal.question):
            columns[name] = replace(columns[name], name=coded[0])
    for candidate in candidates:
        candidate.scores = await matcher.scores(columns, candidate.offers, naming, candidate.dating.labels)
        if keys := candidate.scores[goal.key[0]]:
            candidate.scores = with_link_of(keys[0].offer, candidate.offers, columns, candidate.scores)
        candidate.measures = await matcher.scores(measures, candidate.offers, period=candidate.dating.labels)
    able = (c for c in candidates if all(c.scores[name] for name in goal.key) and not c.runs_the_other_way(candidates))
    ranked = sorted(able, key=lambda c: -c.merit)
    finalists = [c for c in ranked[:MAX_FINALISTS] if c.merit > max(MIN_MERIT, ranked[0].merit) - CLOSE]
    for candidate in finalists:
        candidate.scores = await matcher.second_opinion(columns, candidate.scores, candidate.offers)
        candidate.measures = await matcher.second_opinion(measures, candidate.measures, candidate.offers)
    finalists.sort(key=lambda candidate: -candidate.merit)
    for best in (c for c in finalists if c.merit >= max(MIN_MERIT, finalists[0].merit - CLOSE / 2)):
        if found := await asyncio.to_thread(_from_table, goal, best, ranked):
            return found
    if found := await asyncio.to_thread(_from_items, goal, pages, given):
        return found
    untimely = [c for c in tables if c.chosen and c.dating.conflict]
    return FoundList(caveats=[f"No rows were taken from {c.page.url}, as {c.dating.conflict}." for c in untimely[:1]])


def _candidates(goal: Goal, pages: Sequence[Document], given: Collection[str]) -> list[TableCandidate]:
    """The pages' tables. A page that a search found must have what the question names."""
    found = []
    for page in (page for page in pages if page.tables):
        chosen = _is_chosen(page, given)
        text = topic.skim(page)
        if chosen or not (other_year(goal.question, page.title) or topic.missing_names(goal.plan, text)):
            anywhere = set(terms(text))
            for table in (table for table in page.tables if len(table.rows) > 1 or chosen):
                offers = table_offers(page, table, goal.columns.values())
                fit = _topic_fit(goal, page, table, anywhere)
                dating = dating_of(goal, page, table, offers, listing=True)
                found.append(TableCandidate(page, table, offers, fit, chosen, dating))
    return sorted(found, key=lambda candidate: -candidate.merit)[:MAX_TABLES]


def _is_chosen(page: Document, given: Collection[str]) -> bool:
    """Whether the user named a page, or it is one of their files."""
    return page.url in given or not host_of(page.url)


def _topic_fit(goal: Goal, page: Document, table: Table, anywhere: set[str]) -> float:
    """How well a table's title and headings fit the question. `anywhere` are the terms of its whole page."""
    asked = stems(goal.plan.scope)
    names = stems(" ".join(proper_names(goal.plan.scope)))
    around = stems(f"{surroundings(page, table)} {unquote(page.url)}")
    headers = stems(" ".join(table.headers))
    worth = dict.fromkeys(anywhere & asked, 0.3) | dict.fromkeys(headers, 0.6) | dict.fromkeys(around, 1)
    met = [worth.get(word, 0) for word in asked]
    covered = fmean(met, [2 if word in names else 1 for word in asked]) if asked else 0
    title = topic.title_stems(goal.plan, page)
    top_few = 0.2 if topic.is_top_few(goal, surroundings(page, table)) else 0
    if topic.is_top_few(goal, page.title):
        top_few += 0.3
    return 0.6 * covered + 0.3 * len(title & asked) / max(1, len(title)) - top_few


def _from_table(goal: Goal, best: TableCandidate, ranked: list[TableCandidate]) -> FoundList | None:
    """The rows of a table and of those that continue it, or why they were not taken. None if it is no such list."""
    if not (picked := _pick_columns(goal, best)):
        return None
    plan = goal.plan
    filters = RowFilters(best.dating)
    refusal = f"No rows were taken from {best.page.url}."
    used = [best, *{other.page.url: other for other in ranked if other.continues(best)}.values()]
    parts = [
        (c.page, place, table)
        for c in used
        for place, table in tables_meant(goal, c.page, c.table, picked, listing=True)
    ]
    whole = replace(best.table, rows=tuple(row for _, _, table in parts for row in table.rows))
    measured = _likely_labels(measure_columns(plan), best.measures)
    filters.by_figures(plan, measured, best.measures, picked, is_chosen=best.chosen)
    if (unsure := rival_dates(plan, picked, best.offers)) or filters.blind:
        return FoundList(caveats=[refusal, *unsure, *filters.caveats])
    filters.by_words(goal, best.page, whole, {picked[name].offer.slot: picked[name].offer.header for name in goal.key})
    found = FoundList(caveats=filters.caveats)
    dated = (c for c in best.dating.checks if all(c.pick != other.pick for other in filters.checks))
    recipe = table_recipe(goal, best.page, whole, picked, best.dating.values)
    recipe = structs.replace(recipe, checks=(*filters.checks, *dated), order=filters.order, limit=filters.limit)
    if best.chosen and not plan.limit and _OF_EACH.search(plan.scope) and share_of_names(goal, whole, picked) < 1:
        recipe = only_latest(goal, recipe, best.offers)
    for page, place in {(page.url, place): (page, place) for page, place, _ in parts}.values():
        part = structs.replace(recipe, host=host_of(page.url), nth=place)
        found.parts.append((page, part, apply_recipe(part, page, goal.columns, goal.key)))
    rows = [row for _, _, rows in found.parts for row in rows]
    if not rows or (plan.kind == "item" and rows[1:] and not plan.limit):
        return None
    labels = [*(match.offer.label for match in picked.values()), *map(str, filters.checks), *filters.unapplied]
    headings = [surroundings(page, table) for page, _, table in parts]
    said = " ".join([*headings, *labels, best.dating.stated, str(len(rows)), topic.applied_by(recipe)])
    left = topic.unmatched(plan, f"{said} {topic.page_opening(best.page, best.table.span.start)}")
    found.caveats += topic.unmatched_note(left)
    if used[1:] and filters.order:
        found.caveats.append(f"Each of the list's pages was ranked by itself. Make '{plan.order}' a column.")
    if rivals := _rivals(goal, used, ranked):
        found.caveats.append(f"Other rows fit the question as well, in {rivals}. Name the right pages in sources=.")
    if best.page.tables[1:] and host_of(best.page.url) and not _is_vouched_for(goal, best, picked):
        return FoundList(caveats=[refusal, "Nothing shows which of its lists is meant. Ask for a column that it has."])
    if best.chosen:
        return found
    telling = [n for n, c in goal.columns.items() if n in goal.key or (c.type != "number" and not goal.key[1:])]
    if plan.kind == "table" and len({tuple(map(row.value, telling)) for row in rows}) < 0.75 * len(rows):
        return None  # its lines are about something else, such as each team's players
    is_other = best.topic < MIN_TOPIC or topic.is_sibling(plan, best.page, best.table, said)
    may_narrow = read_question(goal.question).unread or topic.may_narrow(plan, best.page, best.table, left, said)
    if rivals or is_other or may_narrow:
        return FoundList(caveats=[refusal, *found.caveats, *([] if rivals else [_MAY_BE_ANOTHER])])
    if topic.is_top_few(goal, surroundings(best.page, best.table)):
        found.caveats.append(f"The list at {best.page.url} may be only a part of the whole, so rows may be missing.")
    return found


def _pick_columns(goal: Goal, candidate: TableCandidate) -> dict[str, LabelMatch]:
    """The table's column for each of the goal's that it has. Empty if the key is not among them."""
    # With no header, only a row's name, its link and its place can be told from their values.
    likely = _likely_labels(goal.columns, candidate.scores, goal.key).items()
    picked = {name: m for name, m in likely if m.offer.label or m.offer.ranks or m.is_link or name in goal.key}
    key_slots = {match.offer.slot for name, match in picked.items() if name in goal.key}
    picked = {name: match for name, match in picked.items() if not match.is_link or match.offer.slot in key_slots}
    if candidate.table.layout == "records" and not all(match.offer.label for match in picked.values()):
        # Such names could be of anything: months, departments, or the figures of a table on its side.
        kinds = stems(" ".join(goal.columns[name].name for name in goal.key)) - GENERIC_WORDS
        if not (kinds <= stems(candidate.offers[0].over) and len(picked) > 1):
            return {}
    key_labels = " ".join(match.offer.label for name, match in picked.items() if name in goal.key)
    if "review" in stems(key_labels) - stems(" ".join([goal.question, *goal.key])):
        return {}  # a review has a title and a name too
    is_labelled = candidate.chosen or any(match.offer.label for match in picked.values())
    return picked if is_labelled and picked.keys() >= set(goal.key) else {}


def _is_vouched_for(goal: Goal, candidate: TableCandidate, picked: Mapping[str, LabelMatch]) -> bool:
    """Whether anything but its having names shows a table to be the one meant: its columns, or the words over it."""
    table, key = candidate.table, goal.columns[goal.key[0]]
    is_shown = not candidate.page.is_page_data(table.span.start)
    if len(picked) > 1 or key.type != "text" or (table.layout == "grid" and all(table.headers) and is_shown):
        return True
    kinds = specific_stems(f"{head_noun(goal.plan.scope)} {key.name}")
    said = wording_of(" ".join([surroundings(candidate.page, table), *table.headers]))
    is_headed = stems(goal.plan.scope) >= specific_stems("".join(table.headings[-1:])) > set()
    return not kinds or is_headed or any(f" {kind}" in said for kind in kinds)


def _likely_labels(columns: Mapping[str, Column], scores: Scores, key: Sequence[str] = ()) -> dict[str, LabelMatch]:
    matches = assign_labels(scores, MIN_SCORE)[0].items()
    return {n: m for n, m in matches if m.score >= LIKELY_COLUMN or n in key or columns[n].type == "date"}


def _rivals(goal: Goal, used: list[TableCandidate], ranked: list[TableCandidate]) -> str:
    """The pages of the other tables that fit the question as well, and have rows that those in use lack."""
    best = used[0]
    layouts = {(candidate.page.url, candidate.table.headers) for candidate in used}
    rivals = set()
    for other in (other for other in ranked if (other.page.url, other.table.headers) not in layouts):
        # The user's files may each have only some of the columns.
        slack = 2 * CLOSE if other.chosen and other.page is not best.page else TIED
        if best.merit - other.merit <= slack and other.names().difference(*(candidate.names() for candidate in used)):
            rivals.add(unquote(other.page.url))
    return ", ".join(sorted(rivals))


def _from_items(goal: Goal, pages: Sequence[Document], given: Collection[str]) -> FoundList | None:
    """A bulleted list. Its heading must say what the rows are and, with the title, name all that the question names.

    It has no columns to vouch for it or to test, so one that a search found must also leave no word unmatched.
    """
    plan, (key, *more) = goal.plan, goal.key
    asked, names = stems(plan.scope), stems(" ".join(proper_names(plan.scope)))
    kind = specific_stems(f"{head_noun(plan.scope)} {without_aside(goal.columns[key].name)}")
    untested = [*measure_columns(plan), *(f"not {c.value}" for c in plan.conditions if c.column == ROW)]
    if more or plan.kind == "item" or goal.columns[key].type != "text":
        return None
    for page in pages:
        cards = [table.span for table in page.tables if table.layout == "cards" and len(table.headers) > 3]
        listed = (p for p in page.passages if p.kind == "item" and not any(span.has(p.span.start) for span in cards))
        items = Counter(p.headings[-1] for p in listed if p.headings)  # a card's bullets are its facts
        for heading, count in items.most_common():
            said = specific_stems(heading)
            if said & kind and said <= asked | kind and names <= said | stems(page.title):
                recipe = Recipe("list", host_of(page.url), {key: Pick(ITEM, _NAME)}, under=heading, confidence=0.7)
                rows = apply_recipe(recipe, page, goal.columns, goal.key)
                left = topic.unmatched(plan, f"{heading} {len(rows)} {topic.page_opening(page)}")
                if len(rows) >= max(MIN_LIST_ITEMS, 0.8 * count) and (not left or _is_chosen(page, given)):
                    caveats = RowFilters(unapplied=untested).caveats + topic.unmatched_note(left)
                    return FoundList([(page, recipe, rows)], caveats)
    return None

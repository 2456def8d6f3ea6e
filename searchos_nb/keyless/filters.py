"""Which of a table's lines are wanted: the question's bounds, ranking and exclusions, as a recipe's checks."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from searchos_nb.extract import Goal
from searchos_nb.extract.recipes import Check, Order, Pick
from searchos_nb.extract.records import GROUP
from searchos_nb.keyless.lexicon import GENERIC_WORDS, NUMBERS, YEAR, is_rank, stem, stems, wording_of
from searchos_nb.keyless.matching import LabelMatch, LabelOffer, Scores
from searchos_nb.keyless.offers import surroundings
from searchos_nb.keyless.question import HOW_TO_STATE, ROW, WHEN
from searchos_nb.pages import Document, Table
from searchos_nb.pages.labels import has_digit
from searchos_nb.pages.summaries import summary_names
from searchos_nb.state import Plan
from searchos_nb.text import words
from searchos_nb.text.patterns import without_aside
from searchos_nb.values import Column, Condition, Op
from searchos_nb.values.figures import units_in
from searchos_nb.values.names import holds_years
from searchos_nb.values.periods import period_of

_MAX_VALUES = 2000  # in a column that a question may name one of
_OTHER_END = {"to": stems("origin source departure") | {"from"}, "from": stems("destination arrival") | {"to"}}


def measure_columns(plan: Plan) -> dict[str, Column]:
    """For each phrase that the plan tests or sorts by and that is none of its columns, how to read its values."""
    bounds = {plan.order: ""} | {condition.column: condition.value for condition in plan.conditions}
    return {p: _measure(p, bound) for p, bound in bounds.items() if p and p != ROW and p not in plan.columns}


def _measure(phrase: str, bound: str) -> Column:
    if not phrase.startswith(WHEN):
        return Column(phrase, "number", re.sub(r"[-\d.,]+|thousand|[mb]illion|[万亿]", "", bound))
    if YEAR.fullmatch(bound):
        return Column(f"{phrase.removeprefix(WHEN)} year".strip(), "integer")
    return Column(phrase, "date")


@dataclass
class RowFilters:
    """Which of a table's lines a recipe keeps. Conditions on the plan's own columns are left to the session."""

    checks: list[Check] = field(default_factory=list)
    order: Order | None = None
    limit: int | None = None
    unapplied: list[str] = field(default_factory=list)
    blind: bool = False  # a bound or a top N is among them, so most rows would be wrong

    @property
    def caveats(self) -> list[str]:
        why = f"since the source's table does not show it. {HOW_TO_STATE}"
        return [f"The condition '{text}' was not applied, {why}" for text in self.unapplied]

    def by_figures(self, plan: Plan, sure: Mapping[str, LabelMatch], scores: Scores, shown: Collection[str]) -> None:
        """Apply the question's bounds and ranking. If any columns are `shown`, the session can test only those."""
        for phrase in (*measure_columns(plan), *(name for name in plan.keywords if shown and name not in shown)):
            conditions = [condition for condition in plan.conditions if condition.column == phrase]
            dates = scores.get(phrase, []) if phrase.startswith(WHEN) else []  # a table's only dates are those meant
            if found := sure.get(phrase) or (dates[0] if len(dates) == 1 else None):
                offer = found.offer
                pick = Pick(found.offer.slot)
                column = measure_columns(plan)[phrase]
                if column.numeric and not column.unit:  # or 980 g would outweigh 2 kg
                    column = replace(column, unit=next(iter(units_in(offer.samples)), None))
                self.checks += (Check(pick, column, replace(c, column=offer.label)) for c in conditions)
                if phrase == plan.order:
                    descending = plan.descending != (offer.ranks or is_rank(offer.label))
                    self.order, self.limit = Order(pick, column, descending), plan.limit
            else:
                self.unapplied += map(str, conditions) if conditions else [f"ordered by {phrase}"]
                self.blind |= bool(conditions or plan.limit)

    def by_words(self, goal: Goal, page: Document, table: Table, key: Mapping[str, str]) -> None:
        """Keep the lines that hold a value which the question names, and leave out those that it rules out.

        Totals, notes and repeated headers are left out too. `key` has the header of each of the key's slots.
        """
        plan = goal.plan
        heading = stems(surroundings(page, table))
        cells = {str(n): (header, table.column(n)) for n, header in enumerate(table.headers)}
        cells[GROUP] = "Group", [row.group.text for row in table.rows if row.group]
        values = {slot: (header, list(dict.fromkeys(texts))[:_MAX_VALUES]) for slot, (header, texts) in cells.items()}

        def test(slot: str, op: Op, text: str, choices: tuple[str, ...] = ()) -> None:
            header = values[slot][0] or "Row"
            self.checks.append(Check(Pick(slot), Column(header, choices=choices), Condition(header, op, text)))

        for slot, header in key.items():
            repeated = [header] if header and header in values[slot][1] else []
            for text in (*summary_names(table, int(slot)), *repeated):
                test(slot, "!=", text)
        for phrase in (condition.value for condition in plan.conditions if condition.column == ROW):
            before = len(self.checks)
            for slot, (header, texts) in values.items():
                for text in _texts_named_in(phrase, header, texts, stems(plan.scope), set()):
                    test(slot, "!=", text)
            if len(self.checks) == before:
                self.unapplied.append(f"not {phrase}")
        # What the page and the columns' names account for says nothing about which rows.
        names = [without_aside(column.name) for column in goal.columns.values() if plan.kind == "table"]
        spent = heading | stems(" ".join([*table.headers, *names]))
        found = {s: _texts_named_in(plan.scope, *values[s], spent, heading) for s in values if s not in key}
        known = spent | GENERIC_WORDS | stems(" ".join(chain(*found.values())))
        for slot, (header, texts) in values.items():
            named = [text for text in found.get(slot, ()) if _is_meant(text, header, plan.scope, known)]
            if len(named) == 1:
                test(slot, "=", named[0])
            elif named and len(named) < len(texts):
                test(slot, "present", "", tuple(named))


def year_checks(goal: Goal, offers: Sequence[LabelOffer]) -> list[Check]:
    """For a table with a line for each year: a test for the question's one year, if no column has a year to go by."""
    asked = set(YEAR.findall(goal.plan.scope))
    if len(asked) != 1 or any(period_of(column) or holds_years(column) for column in goal.columns.values()):
        return []
    slots = [offer.slot for offer in offers if stems(offer.label) == {"year"}]
    return [Check(Pick(slot), Column("Year", "integer"), Condition("Year", "=", *asked)) for slot in slots]


def _texts_named_in(phrase: str, header: str, texts: Sequence[str], spent: set[str], heading: set[str]) -> list[str]:
    """The texts that stand in the phrase, word for word but for their endings."""
    said = wording_of(phrase)
    spoken = f" {' '.join(stem(NUMBERS.get(word, word)) for word in words(phrase))} "
    kinds = stems(header)
    has_years = all(YEAR.search(text) for text in texts if has_digit(text))  # "shops in 2020" are not 2020 shops
    named = {}
    for text in (text for text in texts if 0 < len(text) < 60):
        wording = wording_of(without_aside(text))
        if not (bare := wording.strip()).isdecimal() or (YEAR.fullmatch(bare) and kinds & {"year", "season"}):
            fits = len(bare) > 1 and wording in said and bool(set(bare.split()) - spent - GENERIC_WORDS)
        else:  # "round 3", "third round" or "built in 1990" names a number, unless that is the table's heading
            within = said if has_years else spoken
            labelled = any(f" {kind}{wording}" in within or f"{wording}{kind} " in spoken for kind in kinds)
            fits = labelled and not (bare in heading and kinds & heading)
        if fits:
            named[text] = wording
    # "North Dakota" does not name "Dakota".
    return [text for text, part in named.items() if not any(part in whole != part for whole in named.values())]


def _is_meant(text: str, header: str, phrase: str, known: set[str]) -> bool:
    """Whether a phrase means a column's "York", and not "New York" or, for an origin, "to York"."""
    if not (place := re.search(rf"(?:(?<=\w )(\w+) )?\b{re.escape(text)}\b(?: (\w+))?", phrase)):
        return True
    if not _OTHER_END.get(place[1], set()).isdisjoint(map(stem, words(header))):
        return False
    return stems(" ".join(word for word in place.groups("") if word[:1].isupper())) <= known

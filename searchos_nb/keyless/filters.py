"""Which of a table's lines are wanted: the question's bounds, ranking and exclusions, as a recipe's checks."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from searchos_nb.extract import Goal
from searchos_nb.extract.recipes import Check, Order, Pick
from searchos_nb.extract.records import GROUP
from searchos_nb.keyless.dating import Dating
from searchos_nb.keyless.labels import LabelMatch
from searchos_nb.keyless.lexicon import GENERIC_WORDS, NUMBERS, YEAR, is_rank, stem, stems, wording_of
from searchos_nb.keyless.matching import Scores
from searchos_nb.keyless.offers import surroundings
from searchos_nb.keyless.question import HOW_TO_STATE, ROW, WHEN, head_noun
from searchos_nb.pages import Document, Table
from searchos_nb.pages.labels import has_digit
from searchos_nb.pages.summaries import summary_names
from searchos_nb.state import Plan
from searchos_nb.text import words
from searchos_nb.text.patterns import without_aside
from searchos_nb.values import Column, Condition, Op, unit_of
from searchos_nb.values.figures import units_in
from searchos_nb.values.periods import for_period
from searchos_nb.values.texts import find_bool, is_placeholder
from searchos_nb.values.units import measure_of

_MAX_VALUES = 2000  # in a column that a question may name one of
_OTHER_END = {"to": stems("origin source departure") | {"from"}, "from": stems("destination arrival") | {"to"}}

Labels = Mapping[str, LabelMatch]  # by column id or phrase


def measure_columns(plan: Plan) -> dict[str, Column]:
    """For each phrase that the plan tests or sorts by and that is none of its columns, how to read its values."""
    bounds = {plan.order: ""} | {condition.column: condition.value for condition in plan.conditions}
    return {p: _measure(p, bound) for p, bound in bounds.items() if p and p != ROW and p not in plan.columns}


def _measure(phrase: str, bound: str) -> Column:
    if not phrase.startswith(WHEN):
        return Column(phrase, "number", re.sub(r"[-\d.,]+(?:(?:k|bn)\b)?|thousand|[mb]illion|[万亿]", "", bound))
    if YEAR.fullmatch(bound):
        return Column(f"{phrase.removeprefix(WHEN)} year".strip(), "integer")
    return Column(phrase, "date")


class ColumnValues(NamedTuple):
    """The different texts in one column of a table, or in its group rows."""

    slot: str
    header: str
    texts: list[str]

    @property
    def is_flag(self) -> bool:
        """Whether they all say yes or no."""
        stated = [text for text in self.texts if not is_placeholder(text)]
        return bool(self.header and stated) and all(find_bool(text, 0, len(text)) for text in stated)

    def test(self, op: Op, text: str, choices: tuple[str, ...] = ()) -> Check:
        """A check on the column's text."""
        header = self.header or "Row"
        return Check(Pick(self.slot), Column(header, choices=choices), Condition(header, op, text))

    def flag_test(self, wanted: bool) -> Check:
        """A check on a yes/no column. A blank counts as no."""
        condition = Condition(self.header, "=" if wanted else "!=", "yes")
        return Check(Pick(self.slot), Column(self.header, "bool"), condition)


def values_of(table: Table) -> dict[str, ColumnValues]:
    """The different texts in each of a table's columns, by slot."""
    cells = {str(n): (header, table.column(n)) for n, header in enumerate(table.headers)}
    cells[GROUP] = "Group", [row.group.text for row in table.rows if row.group]
    return {
        s: ColumnValues(s, header, list(dict.fromkeys(texts))[:_MAX_VALUES]) for s, (header, texts) in cells.items()
    }


@dataclass
class RowFilters:
    """Which of a table's lines a recipe keeps. Conditions on the plan's own columns are left to the session."""

    dating: Dating = field(default_factory=Dating)
    checks: list[Check] = field(default_factory=list)
    order: Order | None = None
    limit: int | None = None
    unapplied: list[str] = field(default_factory=list)
    blind: bool = False  # a bound or a top N is among them, so most rows would be wrong
    gaps: list[str] = field(default_factory=list)  # the tested columns that may name a group on its first line only

    @property
    def caveats(self) -> list[str]:
        why = f"since the source's table does not show it. {HOW_TO_STATE}"
        gaps = [f"Lines with no {header} were left out. They may belong to the one above them." for header in self.gaps]
        return [f"The condition '{text}' was not applied, {why}" for text in self.unapplied] + gaps

    def by_figures(self, plan: Plan, sure: Labels, scores: Scores, picked: Labels, *, is_chosen: bool) -> None:
        """Apply the question's bounds and ranking. Unless the user chose the table, all must be testable on it."""
        for phrase in (*measure_columns(plan), *(name for name in plan.keywords if not (is_chosen or name in picked))):
            conditions = [condition for condition in plan.conditions if condition.column == phrase]
            dates = scores.get(phrase, []) if phrase.startswith(WHEN) else []
            # A table's only dates are those meant, and so are the likeliest if they were asked for.
            dates = [m for m in dates[:1] if m.offer.slot in (asked.offer.slot for asked in picked.values())] or dates
            if phrase not in sure and conditions and all(c.value == self.dating.stated for c in conditions):
                continue  # the whole table is that month's
            if found := sure.get(phrase) or (dates[0] if len(dates) == 1 else None):
                offer = found.offer
                pick = Pick(found.offer.slot)
                column = for_period(measure_columns(plan)[phrase], self.dating.values)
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
        """Keep the lines that the question's words choose, without totals, notes and repeated headers.

        `key` has the header of each of the key's slots.
        """
        values = values_of(table)
        for slot, header in key.items():
            repeated = [header] if header and header in values[slot].texts else []
            self.checks += (values[slot].test("!=", text) for text in (*summary_names(table, int(slot)), *repeated))
        unkeyed = [column for column in values.values() if column.slot not in key]
        flags = [column for column in unkeyed if column.is_flag]
        for phrase in (condition.value for condition in goal.plan.conditions if condition.column == ROW):
            tests = [flag.flag_test(False) for flag in flags if wording_of(flag.header) == wording_of(phrase)]
            for column in values.values():
                named = _texts_named_in(phrase, column, stems(goal.plan.scope))
                tests += (column.test("!=", text) for text in named)
            self.checks += tests
            self.unapplied += [] if tests else [f"not {phrase}"]
        self.checks += (f.flag_test(wish) for f in flags if (wish := _flag_wanted(goal, f.header)) is not None)
        chosen = named_value_checks(goal, goal.plan.scope, page, table, unkeyed)
        self.checks += chosen
        outer = (c for c in chosen if c.pick.slot != GROUP and int(c.pick.slot) < min(map(int, key)))
        self.gaps += (check.condition.column for check in outer if "" in values[check.pick.slot].texts)


def named_value_checks(
    goal: Goal, phrase: str, page: Document, table: Table, columns: Iterable[ColumnValues]
) -> list[Check]:
    """The checks that keep the lines with a value which a phrase of the question names, such as "in the North"."""
    plan = goal.plan
    # What the page and the columns' names account for says nothing about which rows.
    names = [without_aside(column.name) for column in goal.columns.values() if plan.kind == "table"]
    units = [unit_of(column) or "" for column in goal.columns.values() if measure_of(column).unit]
    units = [unit for unit in units if f"in {unit}" in phrase or f"({unit})" in phrase]  # but not "sold by the kg"
    kinds = re.findall(rf"(?i)(\w+) {re.escape(goal.columns[goal.key[0]].name)}", phrase)  # as in "EUR accounts"
    headed = stems(" ".join(table.headers)) - stems(" ".join(kinds))
    spent = headed | stems(" ".join([surroundings(page, table), *names, *units]))
    found = [(column, _texts_named_in(phrase, column, spent)) for column in columns]
    known = spent | GENERIC_WORDS | stems(" ".join(text for _, texts in found for text in texts))
    checks = []
    for column, texts in found:
        named = [text for text in texts if _is_meant(text, column.header, phrase, known)]
        if len(named) == 1:
            checks.append(column.test("=", named[0]))
        elif named and len(named) < len(column.texts):
            checks.append(column.test("present", "", tuple(named)))
    return checks


def _flag_wanted(goal: Goal, header: str) -> bool | None:
    """Whether the question wants the rows with a yes in a column, as "active vendors" does. None if it wants all."""
    spoken = " ".join(words(goal.plan.scope))
    flag = " ".join(words(without_aside(header))).removeprefix("is ").removeprefix("has ")
    if not flag or spoken.count(flag) != 1 or " or " in spoken:
        return None
    kinds = stems(f"{head_noun(goal.plan.scope)} {goal.columns[goal.key[0]].name}")
    rows = rf"(?:{'|'.join(map(re.escape, kinds))})\w*\b"
    said = rf"(?P<denied>un|in)?{re.escape(flag)}\b"
    verb = r"(?:are|is|were|was|have|has) (?:an? |\w+ and )?"
    forms = (
        rf"(?<!and )\b{said} (?:\w+ )?{rows}",
        rf"(?:^(?:which|who) (?:\w+ )*?|{rows} (?:that|which|who) ){verb}{said}",
        rf"{rows} with(?P<denied>out)? (?:an? )?{re.escape(flag)}$",
    )
    found = next(filter(None, (re.search(form, spoken) for form in forms)), None)
    return not found["denied"] if found and kinds else None


def _texts_named_in(phrase: str, column: ColumnValues, spent: set[str]) -> list[str]:
    """The texts that stand in the phrase, word for word but for their endings."""
    _, header, texts = column
    said = wording_of(phrase)
    spoken = f" {' '.join(stem(NUMBERS.get(word, word)) for word in words(phrase))} "
    kinds = stems(header)
    has_years = all(YEAR.search(text) for text in texts if has_digit(text))  # "shops in 2020" are not 2020 shops
    named = {}
    for text in (text for text in texts if 0 < len(text) < 60):
        wording = wording_of(without_aside(text))
        if not (bare := wording.strip()).isdecimal() or (YEAR.fullmatch(bare) and kinds & {"year", "season"}):
            fits = len(bare) > 1 and wording in said and bool(set(bare.split()) - spent - GENERIC_WORDS)
        else:  # "round 3", "third round" or "built in 1990" names a number
            within = said if has_years else spoken
            fits = any(f" {kind}{wording}" in within or f"{wording}{kind} " in spoken for kind in kinds)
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

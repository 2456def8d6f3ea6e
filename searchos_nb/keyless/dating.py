"""What the period in a question is about: which lines are wanted, or when their values held."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import structs

from searchos_nb.extract import Goal
from searchos_nb.extract.latest import DATE, Latest
from searchos_nb.extract.qualifiers import qualifiers_of
from searchos_nb.extract.recipes import Check, Pick, Recipe
from searchos_nb.extract.records import TEXT
from searchos_nb.keyless.labels import LabelMatch, LabelOffer
from searchos_nb.keyless.lexicon import YEAR, other_year, specific_stems, stems
from searchos_nb.keyless.offers import surroundings
from searchos_nb.keyless.question import WHEN, names_an_event, read_conditions
from searchos_nb.pages import Document, Table
from searchos_nb.state import Plan
from searchos_nb.text import words
from searchos_nb.values import Column, Condition
from searchos_nb.values.dates import is_date
from searchos_nb.values.periods import asked_in, first_dated, for_period, period_conflict, period_in

MAX_LINES_DATED = 200  # spread over the table
_SAID_OF = re.compile(r"(?<=the \d{4} )\w+|\w+(?= (?:in|during|for|of) (?:\w+ )?\d{4}\b)")  # the year's word
_IN_YEAR = re.compile(r"(?:^|\b(?i:in|of|for|from|during|the|which|all) )(\d{4})(?![\w/–-])")  # but not "by 2020"
_LATEST = re.compile(r"(?i)\b(?:latest|most recent)\b ?(?! ?(?:export|file|\w*sheet|download|upload))(\w*)")
_SET_AHEAD = re.compile(r"(?i)\b(?:due|expir\w+|before|deadline|renewal)\b")  # such a date may be any time later
_AS_OF = re.compile(r"(?i)\bas (?:of|at) ((?:\d\d? )?(?:[a-z]+ (?:\d\d?, )?)?\d{4}(?:-\d\d-\d\d)?)")


class Dating(NamedTuple):
    """How the question's period applies to one table."""

    labels: str = ""  # the period that its labels must not contradict
    values: str = ""  # and the one that its values must not
    checks: tuple[Check, ...] = ()  # that keep the lines of the period
    stated: str = ""  # what the page says that those lines are of
    conflict: str = ""  # why none of its lines is of the period


def asked_period(goal: Goal) -> str:
    """The period that the question names, such as "Q4 2024", or "". "In May 2024" has become two equal bounds."""
    bounds = [condition.value for condition in goal.plan.conditions if condition.column.startswith(WHEN)]
    month = bounds[0] if len(bounds) == 2 and bounds[0] == bounds[1] else ""
    return str(asked_in(f"{goal.plan.scope} {month}"))


def dating_of(goal: Goal, page: Document, table: Table, offers: Sequence[LabelOffer], *, listing: bool) -> Dating:
    """In "stores opened in 2019" the year chooses lines by a column. In "sales in 2019" it dates the values."""
    scope, period = goal.plan.scope, asked_period(goal)
    if not (years := set(YEAR.findall(f"{scope} {period}"))):
        return Dating()
    if years & set(YEAR.findall(" ".join(table.headers))):
        return Dating(labels=period)
    # A given row may have a line for each year, which are told apart as values are dated.
    dated = [offer for offer in offers if _holds_dates(offer) and (listing or stems(offer.label) != {"year"})]
    year = next(iter(_IN_YEAR.findall(scope)), "") if len(years) == 1 else ""
    if dated and (listing or not period_in(period).months):  # a list's month has become a bound
        meant = _dates_meant(goal, dated)
        # The games on a page about 2023 are all its season's, even those of January, unless they all came before it.
        shown = YEAR.findall(" ".join(text for offer in meant for text in offer.samples))
        is_season = year in surroundings(page, table) and max(shown, default=year) >= year
        if len(meant) == 1 and year and (not is_season or (f" in {year}" in scope and min(shown, default=year) < year)):
            return _by_column(meant[0], year)
        if meant or _is_said_of_an_event(goal):  # then one of the columns may be meant, under another name
            return Dating()
    if period:
        return _by_statements(goal, period, page, table)
    # The year is a source's or an event's, and says nothing of when each value held.
    return Dating(conflict="its title has another year" if other_year(scope, page.title) else "")


def _dates_meant(goal: Goal, dated: list[LabelOffer]) -> list[LabelOffer]:
    """The columns that the word before the year names, or else a plain "Date" or "Order date"."""
    kind = stems(" ".join(goal.columns[name].name for name in goal.key))
    said_of = stems(" ".join(_SAID_OF.findall(goal.plan.scope)))
    named = [offer for offer in dated if (specific_stems(offer.label) - kind) & said_of]
    plain = [offer for offer in dated if specific_stems(offer.label) <= kind]
    return named or ([] if _is_said_of_an_event(goal) else plain)


def _is_said_of_an_event(goal: Goal) -> bool:
    """Whether the year follows a verb that names no column, as "nominated" does, or is that of "the 2024 auction"."""
    columns = stems(" ".join(column.name for column in goal.columns.values()))
    verbs = (word for word in _SAID_OF.findall(goal.plan.scope) if word.endswith(("ed", "ing")))
    return any(not stems(verb) <= columns for verb in verbs) or bool(re.search(r"\bthe \d{4} ", goal.plan.scope))


def _holds_dates(offer: LabelOffer) -> bool:
    """Whether a table's column holds dates or years. A rent of 1950 is no year."""
    names_years = offer.label.endswith("ed") or stems(offer.label) & stems("year date")
    is_dated = (is_date(text) or (names_years and YEAR.fullmatch(text)) for text in offer.samples)
    return bool(offer.label and offer.samples) and all(is_dated)


def _by_column(dates: LabelOffer, year: str) -> Dating:
    check = Check(Pick(dates.slot), Column(dates.label, "date"), Condition(dates.label, "=", year))
    return Dating(checks=(check,), stated=f"{dates.label} {year}")


def _by_statements(goal: Goal, period: str, page: Document, table: Table) -> Dating:
    """Date each line as a column's values are dated: by its own cells, what stands over it, and the file's name."""
    line = for_period(Column("Line"), period)
    check = Check(Pick(TEXT), line, Condition(line.name, "present"))
    has_parts = stems(" ".join(column.name for column in goal.columns.values())) & stems("month quarter")
    values = "" if has_parts else period  # in a table by month, no figure is the whole year's
    conflict = ""
    for row in table.rows[:: len(table.rows) // MAX_LINES_DATED + 1]:
        statements = [text for text in qualifiers_of(page, row.span, row.span, "").periods if text]
        if not (conflict := period_conflict(line, *statements)):
            return Dating(period, values, (check,), stated=str(period_in(first_dated(*statements))))
    return Dating(period, values, (check,), conflict=conflict)


def rival_dates(plan: Plan, picked: Mapping[str, LabelMatch], offers: Sequence[LabelOffer]) -> list[str]:
    """Why a bound may be on other dates than those that were asked for: "orders after May" beside "Ship date"."""
    return [
        f"The question's dates may be those under {other.label} or under {picked[name].offer.label}. Ask for both."
        for name, phrase in plan.keywords.items()
        if phrase.startswith(WHEN) and name in picked and specific_stems(plan.column_name(name)) - stems(plan.scope)
        for other in offers
        if other is not picked[name].offer and _holds_dates(other) and specific_stems(other.label) <= stems(phrase)
    ]


def only_latest(goal: Goal, recipe: Recipe, offers: Sequence[LabelOffer]) -> Recipe:
    """For a question on the latest values: the recipe that reads each row's last line within the question's dates."""
    nouns = _LATEST.findall(goal.plan.scope)
    # "Our latest stores" says nothing of which line, though "the latest store count" does.
    if all(noun.endswith("s") and stems(noun) <= stems(goal.columns[goal.key[0]].name) for noun in nouns):
        return recipe
    clocks = _clocks(stems(" ".join(nouns)), offers)
    # A bound that follows a verb, as in "hired before 2020", is about another date.
    stated = read_conditions(goal.plan.scope).conditions
    bounds = [bound for bound in stated if bound.column.startswith(WHEN) and not names_an_event(bound.column)]
    as_of = [Condition(WHEN, "<=", date) for date in _AS_OF.findall(goal.question) if clocks]
    checks = (Check(Pick(clock[0]), DATE, bound) for clock in clocks[:1] for bound in bounds + as_of)
    entity = tuple(name for name in goal.table.key if name in recipe.picks)
    recipe = structs.replace(recipe, latest=Latest(entity, clocks), checks=(*recipe.checks, *checks))
    return structs.replace(recipe, period="") if as_of else recipe  # earlier periods count too


def _clocks(said_of: set[str], offers: Sequence[LabelOffer]) -> tuple[tuple[str, ...], ...]:
    """The columns that may date a line: those that "latest" is `said_of`, or else a plain "Date", or else all."""
    slots = {" ".join(words(offer.header)).removeprefix("fiscal "): offer.slot for offer in offers}
    # A fiscal year may begin in any month.
    is_fiscal = any(re.match(r"(?i)fy|fiscal", text) for offer in offers for text in (offer.header, *offer.samples[:1]))
    parts = ("year", "fy", "period", "quarter", *(() if is_fiscal else ("month", "day")))
    period = tuple(slots[part] for part in parts if part in slots)
    dated = [offer for offer in offers if _holds_dates(offer) and offer.slot not in period]
    named = [offer for offer in dated if specific_stems(offer.label) & said_of]
    plain = [offer for offer in dated if not specific_stems(offer.label)]
    stamps = [offer for offer in dated if plain and stems(offer.label) & stems("time timestamp")]
    if meant := named or plain + stamps:
        return tuple((offer.slot, slots["time"]) if "time" in slots else (offer.slot,) for offer in meant)
    return (*((offer.slot,) for offer in dated if not _SET_AHEAD.search(offer.label)), *filter(None, [period]))

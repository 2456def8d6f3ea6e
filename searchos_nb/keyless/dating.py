"""What the period in a question is about: which lines are wanted, or when their values held."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from searchos_nb.extract import Goal
from searchos_nb.extract.qualifiers import qualifiers_of
from searchos_nb.extract.recipes import Check, Order, Pick
from searchos_nb.extract.records import TEXT
from searchos_nb.keyless.lexicon import YEAR, other_year, specific_stems, stems
from searchos_nb.keyless.matching import LabelOffer
from searchos_nb.keyless.offers import surroundings
from searchos_nb.keyless.question import WHEN
from searchos_nb.pages import Document, Table
from searchos_nb.values import Column, Condition
from searchos_nb.values.dates import is_date
from searchos_nb.values.periods import asked_in, first_dated, for_period, period_conflict, period_in

MAX_LINES_DATED = 200  # spread over the table
_IN_YEAR = re.compile(r"(?:^|\b(?i:in|of|for|from|during|the|which|all) )(\d{4})(?![\w/–-])")  # but not "by 2020"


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
    period = asked_period(goal)
    years = set(YEAR.findall(goal.plan.scope))
    if not (period or years):
        return Dating()
    if (years or set(YEAR.findall(period))) & set(YEAR.findall(" ".join(table.headers))):
        return Dating(labels=period)
    if dates := _dates_meant(goal, offers, listing):
        year = "".join(_IN_YEAR.findall(goal.plan.scope)) if len(years) == 1 else ""
        # The games of "the 2023 season" are all in its table, even those of January.
        return (
            Dating() if dates[1:] or len(year) != 4 or year in surroundings(page, table) else _by_column(dates[0], year)
        )
    if period:
        return _by_statements(period, page, table)
    # The year is a source's or an event's, and says nothing of when each value held.
    return Dating(conflict="its title has another year" if other_year(goal.plan.scope, page.title) else "")


def _dates_meant(goal: Goal, offers: Sequence[LabelOffer], listing: bool) -> list[LabelOffer]:
    """The columns of dates or years that the question names. For a list, a plain "Date" or "Order date" will do."""
    dated = [o for o in offers if o.samples and all(YEAR.fullmatch(text) or is_date(text) for text in o.samples)]
    kind = stems(" ".join(goal.columns[name].name for name in goal.key))
    named = [offer for offer in dated if (specific_stems(offer.label) - kind) & stems(goal.plan.scope)]
    return named or [offer for offer in dated if listing and offer.label and specific_stems(offer.label) <= kind]


def _by_column(dates: LabelOffer, year: str) -> Dating:
    check = Check(Pick(dates.slot), Column(dates.label, "date"), Condition(dates.label, "=", year))
    return Dating(checks=(check,), stated=f"{dates.label} {year}")


def _by_statements(period: str, page: Document, table: Table) -> Dating:
    """Date each line as a column's values are dated: by its own cells, what stands over it, and the file's name."""
    line = for_period(Column("Line"), period)
    check = Check(Pick(TEXT), line, Condition(f"no other period than {period}", "present"))
    conflict = ""
    for row in table.rows[:: len(table.rows) // MAX_LINES_DATED + 1]:
        statements = [text for text in qualifiers_of(page, row.span, row.span, "").periods if text]
        if not (conflict := period_conflict(line, *statements)):
            return Dating(period, period, (check,), stated=str(period_in(first_dated(*statements))))
    return Dating(period, period, (check,), conflict=conflict)


def latest_first(offers: Sequence[LabelOffer]) -> Order | None:
    """For a table with a line for each year: the order that lets the latest line stand for its row."""
    slots = [offer.slot for offer in offers if stems(offer.label) == {"year"}]
    return Order(Pick(slots[0]), Column("Year", "date"), descending=True) if slots else None

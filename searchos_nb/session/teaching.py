"""Teaching by example: words that the user points at become a cell's value, and their place a rule for the column."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice
from typing import TYPE_CHECKING, NamedTuple

from msgspec import structs

from searchos_nb.engine import FetchedPage
from searchos_nb.engine.recorder import as_finding
from searchos_nb.errors import BadInput
from searchos_nb.extract import Claim, Goal, TargetRow, induction, locate
from searchos_nb.extract.entities import match_page, name_key, topic_of
from searchos_nb.pages import Document, Span
from searchos_nb.session.stored_pages import StoredPage, current_pages, pages_of
from searchos_nb.state import Place, Row, Source, State
from searchos_nb.state import events as e
from searchos_nb.state.commands import Command, editable_row
from searchos_nb.state.rows import key_text
from searchos_nb.values import Unreadable, compare, show

if TYPE_CHECKING:
    from searchos_nb.session.session import Session

MAX_PAGES = 500  # that one lesson parses again, while the notebook waits
REASON = "It stands in the place that you pointed at."


class TaughtValue(NamedTuple):
    """What a stored page gives for one row."""

    row: int
    page: FetchedPage
    claim: Claim


@dataclass(frozen=True)
class Teach(Command):
    """The edit that records the value which the user pointed at, and those from the same place for other rows."""

    column: str
    taught: TaughtValue
    others: tuple[TaughtValue, ...] = ()  # from the same place, for other rows

    def events(self, state: State) -> list[e.Event]:
        coverage, value = state.coverage, self.taught.claim.value
        numbers = count(state.next_finding)
        if coverage.is_rejected(coverage.rows[self.taught.row], self.column, value):
            raise BadInput(f"You rejected {show(value, state.plan.columns[self.column])} before. Undo that, or set it.")
        readings = (self.taught, *self.changes(state))
        return [event for reading in readings for event in self._events_for(state, reading, numbers)]

    def changes(self, state: State) -> list[TaughtValue]:
        """Return those of `others` that change a cell. Cells that the user has set, chosen or rejected are left."""
        coverage, column = state.coverage, self.column

        def is_change(reading: TaughtValue) -> bool:
            row = coverage.rows[reading.row]
            value = reading.claim.value
            if row.cell(column).is_set_by_user or coverage.is_rejected(row, column, value):
                return False
            now = coverage.exact_value(row, column)
            return now is None or compare(now, value, state.plan.columns[column]) != "same"

        return list(filter(is_change, self.others))

    def _events_for(self, state: State, reading: TaughtValue, numbers: Iterator[int]) -> Iterator[e.Event]:
        """Record one value, and withdraw other readings of the same page. Other pages' values stay, as rivals."""
        row = state.coverage.rows[reading.row]
        column, plan = self.column, state.plan
        goal = Goal(state.request.question, plan, plan.table(row.table))
        finding = as_finding(next(numbers), goal, reading.page, row, column, reading.claim)
        here = [other for other in state.coverage.live_findings(row, column) if other.source == finding.source]
        place = finding.raw_span[0], finding.value
        same = next((f for f in here if (f.raw_span[0], f.value) == place and not f.doubt), None)
        if wrong := tuple(other.id for other in here if other.value != finding.value):
            yield e.Withdrawn(wrong, "You pointed at another place on this page.", refuted=True)
        if not same:
            yield e.Found(finding)
        # The other rows' values are still a machine's reading, which a sample may draw and a new rival may contest.
        choice = e.Chosen(row.id, column, (same or finding).id, by_user=reading is self.taught, reason=REASON)
        if row.cell(column).ruling != choice or row.cell(column).pin:
            yield choice


def teach_command(
    session: "Session", place: Place, quote: str, url: str | None, start: int | None, *, whole_column: bool
) -> Teach:
    """Build the `Teach` edit for a quote.

    It parses pages, which is slow, so it runs on the caller's thread before the edit is made.
    """
    column = place[1]
    with session.read() as state:
        row = editable_row(state, *place)
        plan = state.plan
        current = current_pages(state)
        if column in plan.table(row.table).key or plan.columns[column].formula:
            raise BadInput(
                f"{plan.column_name(column)!r} is a key or a formula, so it is not read from a quote. Set it."
            )
        if url is not None and url not in current:
            raise BadInput(f"No page of the address {url} is stored, or its site is blocked.")
        sources = pages_of(state, row, column, current) if url is None else [current[url]]
    source, span = _find(session, sources, quote, start)
    page = _fetched(session, source)
    try:
        claim = induction.claim_at(page.document, plan.columns[column], span)
    except Unreadable as why:
        raise BadInput(f"“{quote:.60}” cannot be read as {plan.column_name(column)}: {why}.") from None
    taught = TaughtValue(row.id, page, claim)
    return Teach(column, taught, tuple(_read_others(session, column, taught)) if whole_column else ())


def _find(session: "Session", sources: list[Source], quote: str, start: int | None) -> tuple[Source, Span]:
    """Find the one place where a quote stands on these pages. Raises `BadInput` if there is none, or several."""
    if not isinstance(quote, str) or not quote.strip():
        raise BadInput("Give the value's words as the page has them.")
    texts = ((source, StoredPage(session, source.id).text) for source in sources)
    if start is None:
        found = [(source, span) for source, text in texts for span in islice(_places(text, quote), 5)]
    else:
        span = Span(start, start + len(quote))
        found = [(source, span) for source, text in texts if start >= 0 and text.startswith(quote, start)]
    if not found:
        raise BadInput(f"“{quote:.60}” is not on {'that page' if len(sources) == 1 else 'a page of this row'}.")
    if len(found) > 1:
        choices = "; ".join(f"url={source.url!r}, start={span.start}" for source, span in found[:5])
        raise BadInput(f"“{quote:.60}” stands in several places. Say which: {choices}.")
    return found[0]


def _places(text: str, quote: str) -> Iterator[Span]:
    start = 0
    while span := locate(text, quote, Span(start, len(text))):
        yield span
        start = span.end


def _fetched(session: "Session", source: Source) -> FetchedPage:
    stored = StoredPage(session, source.id)
    document = stored.document().result() or Document(source.url, source.title, stored.text)
    return FetchedPage(source, document, b"")


def _read_others(session: "Session", column: str, taught: TaughtValue) -> Iterator[TaughtValue]:
    """Read the taught place for the other rows: on the taught page if it lists them, or else on their own pages."""
    site = taught.page.source.host
    with session.read() as state:
        row = state.coverage.rows[taught.row]
        plan = state.plan
        current = current_pages(state)
        goal = Goal(state.request.question, plan, plan.table(row.table))
        rows = state.coverage.shown_rows(row.table)
        subjects = {other.id: _subject(state, goal, other) for other in (row, *rows)}
        sources = {other.id: [s for s in pages_of(state, other, column, current) if s.host == site] for other in rows}
    names = Counter(name_key(subject.name) for subject in subjects.values())
    topic = topic_of(goal)

    def is_own(number: int, page: FetchedPage) -> bool:
        return match_page(subjects[number], page.document, topic) == "same"

    def key_of(number: int) -> dict[str, str]:
        return {name: key_text(part, plan.columns[name]) for name, part in subjects[number].key.items()}

    rule = induction.TaughtRule.of(
        column, goal.columns, taught.page.document, taught.claim, key_of(row.id), own=is_own(row.id, taught.page)
    )
    if rule is None:
        raise BadInput("No label or heading marks that place, so the other rows cannot be read from it.")
    # A name alone does not tell which of two namesakes a line or a page is about.
    left = {number for number in sources if number != row.id and names[name_key(subjects[number].name)] == 1}
    readers: dict[Source, list[int]] = {taught.page.source: sorted(left) if rule.lists_rows else []}
    for number in sorted(left):
        for source in sources[number]:
            readers.setdefault(source, []).append(number)
    for parsed, (source, numbers) in enumerate(readers.items()):
        if not left.intersection(numbers):
            continue
        if parsed > MAX_PAGES:
            raise BadInput(f"That would read over {MAX_PAGES} pages. Give the column a label: edit_column(label=).")
        page = _fetched(session, source)
        read = rule.reader(page.document)
        for number in numbers:
            if number in left and (rule.lists_rows or is_own(number, page)) and (claim := read(key_of(number))):
                left.remove(number)
                yield TaughtValue(number, page, structs.replace(claim, recipe=None))


def _subject(state: State, goal: Goal, row: Row) -> TargetRow:
    plan = state.plan
    name = state.coverage.row_name(row)
    parts = {column: part for column, part in zip(goal.table.key, row.key, strict=True) if part is not None}
    context = ", ".join(show(part, plan.columns[column]) for column, part in parts.items() if column in plan.context)
    key = {column: part for column, part in parts.items() if column in goal.key}
    return TargetRow(name, key, (), context, alias=plan.aliases.get(name, ""))

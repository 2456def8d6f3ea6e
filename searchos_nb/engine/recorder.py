"""The only way from a claim to a finding: which row a page's line is about, and whether its values may be recorded.

Claims are dropped for cells that the user has edited since the page was read.
"""

import asyncio
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

from msgspec import structs

from searchos_nb.engine.context import TaskContext
from searchos_nb.engine.pages import FetchedPage
from searchos_nb.extract import Claim, ExtractedRow, Goal
from searchos_nb.extract.entities import match_names, name_key
from searchos_nb.pages import Span
from searchos_nb.state import Finding, Row, Store, shape_of
from searchos_nb.state import events as e
from searchos_nb.state.evidence import WORDS
from searchos_nb.state.rows import key_text
from searchos_nb.state.suggestions import is_worth_suggesting
from searchos_nb.values import Data, as_read, compare, identity

YIELD_EVERY = 50  # rows, so that a long table does not hold up an edit
MAX_ROWS = 200_000


async def record_rows(
    context: TaskContext,
    goal: Goal,
    page: FetchedPage,
    rows: Sequence[ExtractedRow],
    *,
    add_rows: bool = False,
    unchecked: bool = False,
) -> list[tuple[Row, ExtractedRow]]:
    """Record what a list gives under the rows that it names. Gives those that were recorded.

    New rows are added only with `add_rows`. They are `unchecked` if the judge has not seen whether they belong.
    """
    recorded = []
    index = context.services.rows
    written = {identity(extracted_name(goal, extracted)) for extracted in rows}
    for count, extracted in enumerate(rows, 1):
        if context.state.coverage.is_blocked(page.source.host):
            break
        row = index.find(goal, extracted, written)
        if row is None and add_rows:
            row = _add_row(context, goal, page, extracted, unchecked)
        elif row and not row.dropped and not _is_former_name(context, goal, row, extracted):
            record_claims(context, goal, page, row, extracted)
        else:
            row = None
        if row:
            recorded.append((row, extracted))
        if count % YIELD_EVERY == 0:
            await asyncio.sleep(0)
    return recorded


def record_claims(context: TaskContext, goal: Goal, page: FetchedPage, row: Row, extracted: ExtractedRow) -> None:
    """Record claims under a row that they are known to be about."""
    if not context.state.coverage.is_blocked(page.source.host):
        context.store.commit(*_findings(context, goal, page, row, extracted))


def why_refused(context: TaskContext, goal: Goal, row: Row, column: str, value: Data, source: str) -> str | None:
    """Why a value that was read for `goal` may no longer be recorded, if it may not."""
    coverage = context.state.coverage
    now = coverage.plan.columns.get(column)
    then = goal.plan.columns[column]
    if now is None or (now is not then and replace(as_read(then), name=now.name) != as_read(now)):
        return "the user has changed the column"
    if column in goal.plan.context and row.origin != "found":
        return "the user gave it"
    if row.cell(column).pin:
        return "the user has set the cell"
    if coverage.is_rejected(row, column, value):
        return "the user has rejected that value"
    refuted = (f for f in coverage.all_findings(row, column) if f.id in coverage.refuted) if coverage.refuted else ()
    if wrong := next((f for f in refuted if (f.source, f.value) == (source, value)), None):
        return f"a check found that reading wrong ({coverage.withdrawn[wrong.id]})"
    return None


def _add_row(
    context: TaskContext, goal: Goal, page: FetchedPage, extracted: ExtractedRow, unchecked: bool
) -> Row | None:
    """Add a row that a list gives, with its findings. None once the table is full."""
    state, claims = context.state, extracted.claims
    if state.next_row >= MAX_ROWS:
        context.services.note(f"Rows past the first {MAX_ROWS:,} were left out. Narrow the question.", "rows_missing")
        return None
    # The key may have been widened since the page was read.
    key = tuple(map(extracted.value, state.plan.table(goal.table.name).key))
    unchecked |= any(claims[column].doubt for column in goal.table.key if column in claims)
    added = e.RowAdded(state.next_row, goal.table.name, key, "found", extracted.url, unchecked)
    context.store.commit(added, *_findings(context, goal, page, Row(added.id, added.table, key, "found"), extracted))
    context.gained += 1
    return context.state.coverage.rows[added.id]


def _is_former_name(context: TaskContext, goal: Goal, row: Row, extracted: ExtractedRow) -> bool:
    """Whether the line is about a key that the user has changed. It then belongs to no row, old or new."""
    if not row.version:
        return False
    named = context.services.rows.named(row.table, extracted_name(goal, extracted))
    return row not in named or not agrees_on_namesake_columns(goal, row, extracted)


def _findings(context: TaskContext, goal: Goal, page: FetchedPage, row: Row, extracted: ExtractedRow) -> list[e.Event]:
    """The events that record a page's claims under a row, less those that are refused or known."""
    context.services.pages.keep(page)
    coverage, source, number = context.state.coverage, page.source.id, context.state.next_finding
    events: list[e.Event] = []
    for column, why in extracted.unreadable.items():
        context.reasons[row.id, column] = f"{page.source.url} has {why}."
    for column, claim in (*extracted.claims.items(), *extracted.rivals):
        if why_not := why_refused(context, goal, row, column, claim.value, source):
            context.reasons[row.id, column] = f"{page.source.url} gives {claim.value!r}, but {why_not}."
            continue
        cell = row.cell(column)
        is_key = column in goal.table.key
        if claim.suggested and not is_worth_suggesting(coverage, row, column, claim.label, claim.value):
            continue
        standing = [f for f in coverage.live_findings(row, column) if not f.suggested] if cell.findings else []
        if claim.as_words:
            if cell.wants_value:
                context.gained += 1
            if cell.reopened and (cell.words or cell.verdict.winner):
                events.append(_end_of_recheck(row, column))
            events.append(e.Found(as_finding(number, goal, page, row, column, claim)))
            number += 1
            continue
        here = [finding for finding in standing if finding.source == source]
        same = [finding for finding in here if compare(finding.value, claim.value, goal.columns[column]) == "same"]
        if claim.recipe and not same and any(_was_quoted_from(claim.quote, finding) for finding in here):
            continue  # the judge has read these words otherwise, as an exception to the recipe
        if cell.wants_value and cell.verdict.winner and not is_key:  # it is being looked up again
            if stale := tuple(finding.id for finding in here if finding not in same):
                events.append(e.Withdrawn(stale, "The page was read again."))
            is_new_origin = page.source.origin not in coverage.agreeing_origins(row, column)
            if is_new_origin if cell.wants_other_site else not (cell.wants_second_opinion and same):
                events.append(_end_of_recheck(row, column))
        if not same:
            if not (standing or is_key):
                context.gained += 1
            events.append(e.Found(as_finding(number, goal, page, row, column, claim)))
            if cell.ruling and _is_new_copy(context, cell.ruling.finding, page, claim):
                events.append(structs.replace(cell.ruling, finding=number))
            number += 1
    return events


def _end_of_recheck(row: Row, column: str) -> e.Looked:
    """The event that keeps a cell from being looked up yet again. A cell that has a value goes on showing it."""
    return e.Looked(row.id, (column,), "not_found", "Rechecked.", version=row.version)


def _was_quoted_from(words: Span, finding: Finding) -> bool:
    """Whether a finding was read from within these words, and not by a recipe."""
    return not finding.recipe and words.has(finding.raw_span[0])


def _is_new_copy(context: TaskContext, finding: int | None, page: FetchedPage, claim: Claim) -> bool:
    """Whether a claim says what a finding said on an earlier copy of the page. A ruling then passes to it."""
    coverage = context.state.coverage
    old = None if finding is None else coverage.findings.get(finding)
    return old is not None and old.value == claim.value and coverage.sources[old.source].url == page.source.url


def as_finding(number: int, goal: Goal, page: FetchedPage, row: Row, column: str, claim: Claim) -> Finding:
    """A claim as a finding, with its words copied from the page."""
    text = page.document.text
    return Finding(
        id=number,
        row=row.id,
        column=column,
        value=claim.value,
        raw=text[claim.raw.start : claim.raw.end],
        quote=text[claim.quote.start : claim.quote.end],
        source=page.source.id,
        start=claim.quote.start,
        offset=claim.raw.start - claim.quote.start,
        method=claim.method,
        confidence=claim.confidence,
        shape=WORDS if claim.as_words else shape_of(goal.plan.columns[column]),
        label=claim.label,
        section=page.section_at(claim.raw.start),
        how=f"{claim.how}, read by OCR" if page.document.is_ocr(claim.raw.start) else claim.how,
        page=page.document.page_number(claim.raw.start),
        recipe=claim.recipe,
        version=row.version,
        reason=claim.reason,
        formula=claim.formula,
        other_quotes=claim.other_quotes,
        doubt="" if column in goal.table.key else claim.doubt,  # a doubted key has its whole row checked
        suggested=claim.suggested,
    )


class RowIndex:
    """Rows by their names, however a page spells them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_name: dict[tuple[str, str], list[int]] = {}
        self._links: Counter[str | None] = Counter()
        self._revised = -1
        self._next_row = 0

    def named(self, table: str, name: str) -> list[Row]:
        """The rows that are surely the entity of that name."""
        self._catch_up()
        coverage = self._store.state.coverage
        rows = (coverage.rows[number] for number in self._by_name.get((table, name_key(name)), ()))
        same = (row for row in rows if any(match_names(name, known) == "same" for known in self._names(row)))
        return list({kept.id: kept for row in same if (kept := coverage.row(row.id))}.values())

    def find(self, goal: Goal, extracted: ExtractedRow, beside: Container[str] = ()) -> Row | None:
        """The one row that an extracted row is about, even a dropped one.

        `beside` are the names in its list. Where that has both "Watch" and "Watch SE", they are two things.
        """
        key = tuple(map(extracted.value, goal.table.key))
        if row := self._store.state.coverage.find_row(goal.table.name, key):
            return row
        if None not in key and goal.plan.context and not goal.plan.rows_given:  # a namesake that is not a row yet
            return None
        name = extracted_name(goal, extracted)
        coverage = self._store.state.coverage
        fitting = [
            row
            for row in self.named(goal.table.name, name)
            if agrees_on_namesake_columns(goal, row, extracted)
            and ((known := identity(coverage.row_name(row))) == identity(name) or known not in beside)
        ]
        return fitting[0] if len(fitting) == 1 else None

    def linking_to(self, url: str) -> int:
        """How many rows' names link to an address."""
        self._catch_up()
        return self._links[url]

    def _catch_up(self) -> None:
        state = self._store.state
        if self._revised != state.last_revision:
            self._by_name, self._links, self._revised, self._next_row = {}, Counter(), state.last_revision, 0
        for row in filter(None, map(state.coverage.rows.get, range(self._next_row, state.next_row))):
            self._links[row.url] += 1
            for name in self._names(row):
                self._by_name.setdefault((row.table, name_key(name)), []).append(row.id)
        self._next_row = state.next_row

    def _names(self, row: Row) -> Iterable[str]:
        coverage = self._store.state.coverage
        name = coverage.row_name(row)
        return filter(None, (name, coverage.plan.aliases.get(name)))


def extracted_name(goal: Goal, extracted: ExtractedRow) -> str:
    """The name that a page gives a row: its key, as text."""
    parts = ((extracted.value(column), goal.columns[column]) for column in goal.key)
    return " ".join(key_text(value, column) for value, column in parts if value is not None)


def agrees_on_namesake_columns(goal: Goal, row: Row, extracted: ExtractedRow) -> bool:
    """Whether nothing that tells namesakes apart differs between the two."""
    return all(
        compare(extracted.claims[column].value, value, goal.columns[column]) != "different"
        for column, value in zip(goal.table.key, row.key, strict=True)
        if column in goal.plan.context and column in extracted.claims and value is not None
    )

"""Reading pages with a model: one call reads many pages for many rows, and says what it would see next."""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from msgspec import structs

from searchos_nb.agents import replies
from searchos_nb.agents.prompting import (
    PageRequest,
    ShownPages,
    column_numbered,
    describe_goal,
    into_calls,
    wanted_phrases,
)
from searchos_nb.engine import FetchedPage, TaskContext
from searchos_nb.engine.context import gather_or_cancel
from searchos_nb.engine.lookup import is_own_page
from searchos_nb.engine.pages import is_user_document
from searchos_nb.engine.recorder import record_claims
from searchos_nb.errors import ModelError
from searchos_nb.extract import Claim, ExtractedRow, Goal
from searchos_nb.extract.answers import AnswerRefused
from searchos_nb.extract.claims import as_quote
from searchos_nb.extract.entities import topic_of
from searchos_nb.extract.records import AFTER
from searchos_nb.extract.views import Focus
from searchos_nb.llm import Models, utf8_size
from searchos_nb.llm.prompts import build_prompt, clip, fenced, retry_if_too_large
from searchos_nb.settings import Role
from searchos_nb.state import Lead, Quote, Row, events
from searchos_nb.values import Column, is_number_or_date, show

# How much of its pages a prompt shows. In the code below, such a number of characters is called `room`.
MAX_CHARS_PER_CALL = 44_000
CHARS_FOR_ALL_ROWS = 26_000  # what the rows of a small table share in one look
MIN_CHARS_PER_ROW = 1_300
MAX_CHARS_PER_ROW = 7_000
CHARS_PER_COLUMN = 300
CHARS_FOR_A_LONG_DOCUMENT = 6_000
CHARS_FOR_A_GLANCE = 700  # at a page that a recipe has mostly read
CHARS_FOR_FOUND_WORDS = 3_500  # when the model asked to find words
CHARS_FOR_ASKED_LINES = 9_000  # when it asked for a range of lines
CHARS_FOR_INSTRUCTIONS = 4_000  # about what they and the reply's schema take
LONG_DOCUMENT = 150_000  # characters
MAX_BAD_REPLIES = 2  # more than good ones: the model cannot give the full reply
SMALL_WINDOW = 12_000  # a model with less room gets one page at a time and the plain reply

LINES_AROUND_A_GLANCE = 3  # lines
MAX_PAGES_PER_CALL = 60
TOKENS_PER_CELL = 80
RESULTS_SHOWN = 3

ColumnClaim = tuple[str, FetchedPage, Claim]  # a column's id, the page that was quoted for it, and the claim


@dataclass
class RowOutcome:
    """What reading gave one row, besides the values that were recorded."""

    # Columns that the right source lacks, each with why, and whether all of that source could be read.
    absent: dict[str, tuple[str, bool]] = field(default_factory=dict)
    leads: list[Lead] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # why parts of the reply could not be used
    claims: list[tuple[str, FetchedPage, Claim | None]] = field(default_factory=list)  # None where it is absent
    read_its_page: bool = False  # the model answered for the row, having seen all of its own page


class PageReader:
    """Has the model read pages for their rows, and records the values that it quotes.

    A model that is too small or too weak for the full reply gets one page and one row at a time.
    """

    def __init__(self, models: Models) -> None:
        self.models = models
        self.call_slots = models.slots
        self._usable = self._unusable = 0  # full replies

    def room(self, role: Role, goal: Goal, instructions: int = CHARS_FOR_INSTRUCTIONS) -> int:
        """How many characters a prompt has left, once it holds the question, the columns and the instructions."""
        return self.models.max_prompt_size(role) - utf8_size(describe_goal(goal)) - instructions

    async def read(
        self,
        context: TaskContext,
        pages: Mapping[int, Sequence[tuple[FetchedPage, Lead]]],
        results: Mapping[int, list[Lead]],
    ) -> dict[int, RowOutcome]:
        """Read each row's pages and record their values. `results` are search hits that the model may ask for."""
        goal = context.goal()
        outcomes = defaultdict[int, RowOutcome](RowOutcome)
        requests = _requests(context, goal, pages)

        async def read_plainly(requests: Sequence[PageRequest]) -> None:
            await gather_or_cancel(skipping_declined(quote, [request], skip) for request in requests)

        async def quote(requests: list[PageRequest]) -> None:
            await _ReadingCall(self, context, goal, requests, outcomes).read_row_by_row()

        def skip(request: PageRequest, why: str) -> None:
            context.record_step("warning", why)
            for row in context.rows(request.rows):
                outcomes[row.id].problems.append(why)
                # On record as an error, so that no other page can show the value to be absent.
                look = events.Looked(
                    row.id, context.wanted_columns(row.id), "failed", why, final=False, version=row.version
                )
                context.store.commit(look)

        async def read_together(requests: list[PageRequest], room: int) -> None:
            try:
                await _ReadingCall(self, context, goal, requests, outcomes).read(room, results)
                self._usable += 1
            except ModelError as error:
                if error.fault != "bad_reply":
                    raise
                self._unusable += 1
                await read_plainly(requests)

        async def read_all() -> None:
            room = min(MAX_CHARS_PER_CALL, self.room("extract", goal))
            if room < SMALL_WINDOW or self._unusable - self._usable >= MAX_BAD_REPLIES:
                await read_plainly(requests)
            else:
                calls = into_calls(requests, room, MAX_PAGES_PER_CALL)
                await gather_or_cancel(
                    skipping_declined(partial(read_together, room=room), call, skip) for call in calls
                )

        await retry_if_too_large(read_all)
        return outcomes


async def skipping_declined(
    read: Callable[[list[PageRequest]], Awaitable[None]],
    requests: list[PageRequest],
    skip: Callable[[PageRequest, str], None],
) -> None:
    """Read pages in one call. If the provider declines it, read them in halves, and skip only the pages to blame."""
    try:
        await read(requests)
    except ModelError as error:
        if error.fault != "declined":
            raise
        if len(requests) == 1:
            return skip(requests[0], f"{requests[0].page.source.url} was not read: {error}")
        halves = requests[: len(requests) // 2], requests[len(requests) // 2 :]
        await gather_or_cancel(skipping_declined(read, half, skip) for half in halves)


def _requests(
    context: TaskContext, goal: Goal, pages: Mapping[int, Sequence[tuple[FetchedPage, Lead]]]
) -> list[PageRequest]:
    """Say what to show of each page and in how much room. A page comes once, however many rows it is for."""
    requests: dict[str, PageRequest] = {}
    table_rows = sum(row.table == goal.table.name for row in context.state.coverage.rows.values())
    for row in context.rows(pages):
        wanted = context.wanted_columns(row.id)
        share = min(
            MAX_CHARS_PER_ROW, max(CHARS_FOR_ALL_ROWS // table_rows, MIN_CHARS_PER_ROW + CHARS_PER_COLUMN * len(wanted))
        )
        for page, lead in pages[row.id] if wanted else ():
            request = requests.setdefault(page.source.id, PageRequest(page, Focus(), 0))
            names = () if is_own_page(context, row, page, topic_of(goal)) else context.services.target_row(row).names
            if lead.brief:
                lead = _glance(context, goal, row, page, lead)
            own_words = goal.plan.own_keywords.get(context.state.coverage.row_name(row))
            phrases = (own_words,) if own_words else wanted_phrases(goal, wanted)
            request.focus = _widened(request.focus, [goal.columns[column] for column in wanted], phrases, names, lead)
            yes_no = (goal.plan.keywords.get(c, "") for c in wanted if goal.columns[c].type == "bool")
            clauses = (*request.focus.clauses, *(re.sub(r"\s*[,;，；、]\s*", "|", words) for words in yes_no if words))
            request.focus = replace(request.focus, clauses=tuple(dict.fromkeys(clauses)))
            room = _room(page, lead, max(MIN_CHARS_PER_ROW, share * 2 // (1 + len(pages[row.id]))), len(wanted))
            request.room = min(MAX_CHARS_PER_CALL, request.room + (room // 2 if request.rows else room))
            request.rows = list(dict.fromkeys([*request.rows, row.id]))
            request.alone |= lead.alone
    return list(requests.values())


def _glance(context: TaskContext, goal: Goal, row: Row, page: FetchedPage, lead: Lead) -> Lead:
    """Where a recipe found nothing, narrow a lead to its labels and the lines of the row's other values."""
    recipes = context.services.sites.recipes(page.source.host, goal)
    slots = (recipe.picks[c].slot for recipe in recipes for c in context.wanted_columns(row.id) if c in recipe.picks)
    labels = {slot.removeprefix(AFTER).rpartition(" > ")[2] for slot in slots}
    found = (cell.verdict.winner for cell in row.cells.values())
    numbers = sorted(page.view.lines.number_at(f.start) for f in found if f and f.source == page.source.id)
    together = numbers and numbers[-1] - numbers[0] <= 2 * LINES_AROUND_A_GLANCE
    lines = (max(0, numbers[0] - LINES_AROUND_A_GLANCE), numbers[-1] + LINES_AROUND_A_GLANCE) if together else None
    return structs.replace(lead, words="|".join(sorted(label for label in labels if label[0] != "@")), lines=lines)


def _room(page: FetchedPage, lead: Lead, share: int, columns: int) -> int:
    """How many characters of a page to show for one row."""
    if lead.brief:
        return CHARS_FOR_A_GLANCE + CHARS_PER_COLUMN * (columns - 1)
    if lead.lines:
        return CHARS_FOR_ASKED_LINES
    if len(page.document.text) > LONG_DOCUMENT:
        return max(share, CHARS_FOR_A_LONG_DOCUMENT)
    return max(share, CHARS_FOR_FOUND_WORDS) if lead.words else share


def _widened(
    focus: Focus, columns: list[Column], phrases: tuple[str, ...], names: tuple[str, ...], lead: Lead
) -> Focus:
    """Add one more row's wants to a page's focus."""
    return Focus(
        wanted=tuple(dict.fromkeys(focus.wanted + phrases)),
        names=tuple(dict.fromkeys(focus.names + names)),
        words=tuple(dict.fromkeys(filter(None, (*focus.words, lead.words)))),
        clauses=focus.clauses,
        queries=(*focus.queries, lead.query),
        lines=(*focus.lines, lead.lines) if lead.lines else focus.lines,
        figures=focus.figures or all(is_number_or_date(column) for column in columns),
        addresses=focus.addresses or any(column.type == "url" for column in columns),
    )


class _ReadingCall:
    """One call to the model about some pages, and the recording of its reply."""

    def __init__(
        self,
        reader: PageReader,
        context: TaskContext,
        goal: Goal,
        pages: list[PageRequest],
        outcomes: dict[int, RowOutcome],
    ) -> None:
        self._reader, self._context, self._goal, self._pages, self._outcomes = reader, context, goal, pages, outcomes
        self._rows = list(dict.fromkeys(row for page in pages for row in page.rows))
        self._on_the_web = context.services.is_on_the_web
        self._described = describe_goal(goal, private=pages[0].private)

    async def read(self, room: int, results: Mapping[int, list[Lead]]) -> None:
        """Ask for the full reply, about all the pages and rows at once."""
        context, models = self._context, self._reader.models
        shown = await ShownPages.of(self._pages, room, on_the_web=self._on_the_web)
        async with self._reader.call_slots:
            await context.step("read", ", ".join(page.page.source.url for page in self._pages))
            if not (rows := [row for row in context.rows(self._rows) if context.wanted_columns(row.id)]):
                return
            told = fenced("\n".join(self._describe_row(row, results.get(row.id, [])) for row in rows))
            prompt = build_prompt(__package__, ("read", "cells"), self._described, str(shown), told)
            cells = sum(len(context.wanted_columns(row.id)) for row in rows)
            reading = await models.ask("extract", prompt, replies.Reading, max_tokens=600 + TOKENS_PER_CELL * cells)
        self._record_reply(shown, reading.rows)
        note_caveat(context, reading.caveat)

    async def read_row_by_row(self) -> None:
        """The fallback for a small or weak model: ask only for quotes, about one page and one row at a time."""
        context, models, goal = self._context, self._reader.models, self._goal
        for row in context.rows(self._rows):
            names = {
                goal.plan.column_name(column): goal.table.columns.index(column) + 1
                for column in context.wanted_columns(row.id)
            }
            asked = f"The row: {context.state.coverage.row_name(row)!r}. Wanted: {list(names)}"
            room = max(600, self._reader.room("extract", goal, CHARS_FOR_INSTRUCTIONS // 2))
            shown = await ShownPages.of([replace(self._pages[0], rows=[row.id])], room, on_the_web=self._on_the_web)
            lines = [f"A{number}" for number in sorted(shown.excerpts["A"].numbers)]
            if not (names and lines):
                continue
            async with self._reader.call_slots:
                await context.step("read", self._pages[0].page.source.url)
                prompt = build_prompt(__package__, ("quote",), self._described, str(shown), asked)
                reply = await models.ask("extract", prompt, replies.plain_quotes(list(names), lines))
            cells = [
                replies.QuotedCell(**quote | {"column": names[quote["column"]]})
                for quote in reply.model_dump()["quotes"]
            ]
            self._record_reply(shown, [replies.RowReading(row=row.id, cells=cells)])

    def _describe_row(self, row: Row, results: list[Lead]) -> str:
        """Write a row for the prompt: what is wanted of it, what is known, and what earlier looks gave."""
        context, goal, coverage = self._context, self._goal, self._context.state.coverage
        wanted = context.wanted_columns(row.id)
        subject = context.services.target_row(row)
        private = self._pages[0].private
        about = "".join(f" ({part})" for part in (subject.alias, subject.context) if part)
        numbers = ", ".join(str(goal.table.columns.index(column) + 1) for column in wanted)
        lines = [f"Row {row.id}: {subject.name}{about}. Wanted: {numbers}."]
        # What came from the user's documents is not shown beside the web's pages, where a reply may search.
        winners = (cell.verdict.winner for c, cell in row.cells.items() if c not in goal.table.key and not cell.pin)
        known = [f for f in winners if f and (private or not context.services.is_from_documents(f))]
        facts = [
            f"{goal.plan.column_name(f.column)}: {clip(show(f.value, coverage.plan.columns[f.column]), 80)}"
            for f in known
        ]
        looks = (look for column in wanted for look in row.cell(column).looks[-2:])
        earlier = [look.reason for look in looks if private or not look.read_documents]
        others = [
            f"{clip(lead.words, 80)} <{lead.target}>"
            for lead in results
            if not (private or is_user_document(lead.target))
        ]
        for title, items in (("Found", facts), ("Earlier", earlier), ("Other results", others[:RESULTS_SHOWN])):
            if any(items):
                lines.append(f" {title}: {'; '.join(dict.fromkeys(items))}")
        return "\n".join(lines)

    def _record_reply(self, shown: ShownPages, readings: Sequence[replies.RowReading]) -> None:
        """Record the values of a reply, and add all else that it says of each row to that row's outcome."""
        context = self._context
        topic = topic_of(self._goal)
        for reading in readings:
            if reading.row not in self._rows or not (asked := context.row(reading.row)):
                context.record_step("warning", f"The reader answered for row {reading.row}, which is not wanted.")
                continue
            outcome = self._outcomes[asked.id]
            whole = (
                request for request in shown.requests.values() if asked.id in request.rows and shown.is_whole(request)
            )
            outcome.read_its_page |= any(is_own_page(context, asked, request.page, topic) for request in whole)
            self._record_cells(shown, asked, reading.cells, outcome)
            self._note_absent(shown, asked, reading, outcome)
            outcome.leads += shown.leads(reading.next, outcome.problems)
            if reading.note:
                outcome.notes.append(reading.note)
            for problem in outcome.problems:
                context.record_step("warning", f"{context.state.coverage.row_name(asked)}: {problem}")

    def _record_cells(
        self, shown: ShownPages, row: Row, cells: Sequence[replies.QuotedCell], outcome: RowOutcome
    ) -> None:
        context, goal = self._context, self._goal
        found: list[ColumnClaim] = []
        winners = filter(None, (cell.verdict.winner for cell in row.cells.values()))
        earlier = {f.column: Quote(f.source, f.start, f.quote, f.offset, f.raw, f.label, f.page) for f in winners}
        for cell in sorted(cells, key=lambda cell: bool(cell.uses)):
            try:
                column, pages, claim = shown.claim(cell, goal, earlier)
            except AnswerRefused as refusal:
                outcome.problems.append(str(refusal))
                with_line = (page for name, page in shown.requests.items() if cell.line.rstrip("0123456789") == name)
                cited = "|".join([cell.words, *(quote.words for quote in cell.also)])
                outcome.leads += [Lead("page", p.page.source.id, words=cited) for p in with_line if row.id in p.rows]
                continue
            if strays := [page for page in pages if row.id not in page.rows]:
                # A page must not speak for a row that it was not opened for, so it is judged again by itself.
                outcome.notes.append(f"{strays[0].page.source.url}, opened for another row, may be about this one.")
                outcome.leads += [Lead("page", stray.page.source.id, alone=True) for stray in strays]
            elif column in goal.table.key:
                context.record_step("warning", f"The reader gave a key for row {row.id}, which has one.")
            else:
                page = pages[0].page
                found.append((column, page, claim))
                earlier[column] = as_quote(page.source.id, page.document, claim.raw, claim.quote, claim.label)
        found = unite_lists(found)
        record_quoted(context, goal, row, found)
        outcome.claims += [each for each in found if not each[2].as_words]

    def _note_absent(self, shown: ShownPages, row: Row, reading: replies.RowReading, outcome: RowOutcome) -> None:
        """Note the columns that, as the model says, the row's right source lacks."""
        own = [request for request in shown.requests.values() if row.id in request.rows]
        try:
            request = shown.page(reading.page) if reading.page and reading.absent else own[0]
            for column in (column_numbered(self._goal, number) for number in reading.absent):
                if row.id not in request.rows:
                    outcome.leads.append(Lead("page", request.page.source.id, alone=True))
                    break
                url = request.page.source.url
                if unread := " ".join(request.page.document.shortfalls):
                    outcome.absent[column] = f"{url} was not read whole. {unread}".strip(), False
                else:
                    outcome.absent[column] = f"{url} does not give it. {reading.note}".strip(), True
                outcome.claims.append((column, request.page, None))
        except AnswerRefused as refusal:
            outcome.problems.append(str(refusal))


def note_caveat(context: TaskContext, caveat: str) -> None:
    """Tell the user what the model says they should know of its values."""
    if caveat.strip():
        context.services.note(f"The model notes: {clip(caveat, 300)}")


def record_quoted(context: TaskContext, goal: Goal, row: Row, found: list[ColumnClaim]) -> None:
    """Record a row's claims, those of one page in one commit."""
    commits: list[tuple[FetchedPage, dict[str, Claim]]] = []
    for column, page, claim in found:
        if not commits or commits[-1][0] is not page or column in commits[-1][1]:
            commits.append((page, {}))
        commits[-1][1][column] = claim
    for page, claims in commits:
        record_claims(context, goal, page, row, ExtractedRow(claims))


def unite_lists(found: Sequence[ColumnClaim]) -> list[ColumnClaim]:
    """Join several claims for one list column into one, since they are its items and not rivals."""
    united: dict[object, ColumnClaim] = {}
    for place, (column, page, claim) in enumerate(found):
        if not isinstance(claim.value, tuple) or column not in united:
            united[column if isinstance(claim.value, tuple) else place] = column, page, claim
            continue
        _, first_page, first = united[column]
        assert isinstance(first.value, tuple)
        quote = as_quote(page.source.id, page.document, claim.raw, claim.quote, claim.label)
        joined = structs.replace(
            first,
            value=tuple(dict.fromkeys(first.value + claim.value)),
            method="inferred",
            reason="Its items stand in several places.",
            other_quotes=(*first.other_quotes, quote, *claim.other_quotes),
            doubt=first.doubt or claim.doubt,
        )
        united[column] = column, first_page, joined
    return list(united.values())

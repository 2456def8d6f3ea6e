"""The parts of a prompt (the question, the columns and the pages), and what a reply's pointers into them mean."""

import asyncio
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase

from searchos_nb.agents import replies
from searchos_nb.engine import FetchedPage
from searchos_nb.engine.pages import is_user_document
from searchos_nb.extract import Claim, Goal
from searchos_nb.extract.answers import AnswerRefused, CellAnswer, find_quote, to_claim, widest_place
from searchos_nb.extract.claims import as_quote, quote_around
from searchos_nb.extract.entities import title_likeness
from searchos_nb.extract.views import Excerpt, Focus
from searchos_nb.llm.prompts import clip, fenced
from searchos_nb.pages import Span
from searchos_nb.state import Finding, Lead, Quote, State
from searchos_nb.values import Column, show, unit_of

CORRECTIONS_SHOWN = 6

_LINE = re.compile(r"([A-Z]+)(\d+)")
_RANGE = re.compile(r"([A-Z]+)(\d+)(?:\s*[-–]\s*(?:[A-Z]+)?(\d+))?")


def describe_column(column: Column) -> str:
    """Write a column for a prompt: its name, type, unit and description."""
    facts = [column.type, unit_of(column), column.description, column.label and f'pages label it "{column.label}"']
    facts.append("one of: " + " / ".join(column.choices) if column.choices else "")
    return f'"{column.name}" ({"; ".join(filter(None, facts))})'


def describe_goal(goal: Goal, *, private: bool = False) -> str:
    """Write the question, the numbered columns and the user's corrections for a prompt.

    A `private` prompt is one whose reply cannot reach the web, so it may have corrections that tell of the user's own
    data.
    """
    plan = goal.plan
    lines = [f"Question, asked on {goal.asked_on}: {goal.question}", *(f"The user adds: {t}" for t in plan.guidance)]
    if plan.scope and goal.is_main:
        lines.append(f"Rows: {plan.scope}")
    if plan.guidance and plan.conditions:  # the user may have changed those of the question
        lines.append(f"The conditions are now: {'; '.join(map(plan.describe, plan.conditions))}")
    if plan.criteria and goal.is_main:
        tested = "; ".join(map(plan.column_name, plan.criteria))
        lines.append(f"These columns are tested for each row, so leave out no row that may meet them: {tested}")
    if goal.is_main and (tests := [plan.describe(c) for c in plan.conditions if c.column not in goal.columns]):
        lines.append(f"Code tests these afterwards, so leave out no row that may meet them: {'; '.join(tests)}")
    lines.append("Columns:")
    for number, (name, column) in enumerate(goal.columns.items(), 1):
        lines.append(f"{number}. {describe_column(column)}{', key' if name in goal.key else ''}")
    corrections = [fix for fix in goal.corrections if fix.column in goal.columns and (private or not fix.private)]
    for fix in corrections[-CORRECTIONS_SHOWN:]:
        verdicts = (
            f"{is_} {value!r}" for is_, value in (("is not", fix.wrong), ("is", fix.right)) if value is not None
        )
        lines.append(f'The user says: "{plan.column_name(fix.column)}" of {fix.row!r} {" but ".join(verdicts)}.')
    return "\n".join(lines)


def wanted_phrases(goal: Goal, columns: tuple[str, ...]) -> tuple[str, ...]:
    """Return, for each column, the labels that it may stand under."""
    plan = goal.plan
    specs = ((plan.columns[column], plan.keywords.get(column, "")) for column in columns)
    phrases = ((spec.name.partition("(")[0], spec.label, keywords or spec.description) for spec, keywords in specs)
    return tuple("; ".join(filter(None, each)) for each in phrases)


def describe_finding(state: State, finding: Finding) -> str:
    """Write a finding on one line: its id and value, where it stood, and the words around it."""
    source = state.coverage.sources[finding.source]
    column = state.plan.columns[finding.column]
    where = (source.host, clip(source.title or source.url, 70), source.published, finding.section, finding.label)
    quote = finding.quote[max(0, finding.offset - 100) : finding.offset + len(finding.raw) + 70]
    return f"#{finding.id} {show(finding.value, column)} ({'; '.join(filter(None, where))}): {clip(quote, 300)}"


@dataclass
class PageRequest:
    """A page to show, and what for."""

    page: FetchedPage
    focus: Focus
    room: int  # characters
    rows: list[int] = field(default_factory=list)  # that it was opened for
    alone: bool = False

    @property
    def private(self) -> bool:
        return is_user_document(self.page.source.url)

    @property
    def size(self) -> int:
        """About what it will take in a prompt."""
        return 150 + min(self.room, len(self.page.document.text) * 3 // 2)


class ShownPages:
    """The lettered pages of one prompt, and the meaning of a reply's pointers into them, such as "A12".

    A method that reads a reply raises `AnswerRefused`, with the cause, for what cannot be used.
    """

    def __init__(self, requests: Sequence[PageRequest], excerpts: Sequence[Excerpt], may_go_out: bool) -> None:
        self.requests = {page_letter(place): request for place, request in enumerate(requests)}
        self.excerpts = dict(zip(self.requests, excerpts, strict=True))
        self.may_go_out = may_go_out

    @classmethod
    async def of(cls, requests: Sequence[PageRequest], room: int, *, on_the_web: bool) -> "ShownPages":
        """Cut an excerpt of each page, so that all fit in `room`. `on_the_web` says that queries leave the machine."""
        scale = min(1, room / sum(request.size for request in requests))

        def excerpts() -> list[Excerpt]:
            return [r.page.view.excerpt(page_letter(n), r.focus, int(r.room * scale)) for n, r in enumerate(requests)]

        # Whatever has seen the user's documents could put their words in an address or a query.
        may_go_out = not (on_the_web and any(request.private for request in requests))
        return cls(requests, await asyncio.to_thread(excerpts), may_go_out)

    def __str__(self) -> str:
        return "\n".join(map(self._page_text, self.requests))

    def _page_text(self, name: str) -> str:
        request = self.requests[name]
        source = request.page.source
        address = clip(shown_address(source.url), 200)
        rows = f", opened for row {', '.join(map(str, request.rows))}" if request.rows else ""
        return fenced(f"PAGE {name}{rows}: {clip(source.title, 120)} <{address}>\n{self.excerpts[name].text}")

    def page(self, pointer: str) -> PageRequest:
        """Return the page that a letter or a line's id points at."""
        name = re.match(r"[A-Z]*", pointer.strip(" []"))
        if not name or name[0] not in self.requests:
            raise AnswerRefused(f"There is no page {pointer!r}. The pages were {', '.join(self.requests)}.")
        return self.requests[name[0]]

    def line(self, pointer: str) -> tuple[PageRequest, int]:
        """Return the page and the number of the line that an id such as "A12" points at."""
        request = self.page(pointer)
        found = _LINE.search(pointer)
        if not found or int(found[2]) >= len(request.page.view.lines.all):
            raise AnswerRefused(f"There is no line {pointer!r}. Give an id that begins a line.")
        return request, int(found[2])

    def span(self, pointer: str) -> Span:
        """Return the span of a line, or of a range of lines such as "A12-A20"."""
        request = self.page(pointer)
        first, last = self._range(pointer)
        lines = request.page.view.lines.all[first : last + 1]
        return Span(lines[0].span.start, lines[-1].span.end)

    def has_shown(self, request: PageRequest, span: Span) -> bool:
        """Whether the model saw every line of a span."""
        lines = request.page.view.lines
        numbers = range(lines.number_at(span.start), lines.number_at(max(span.start, span.end - 1)) + 1)
        return self._numbers(request).issuperset(numbers)

    def is_whole(self, request: PageRequest) -> bool:
        """Whether the model saw all of the page."""
        lines = request.page.view.lines.all
        return len(self._numbers(request)) == len(lines) and not request.page.document.shortfalls

    def claim(
        self, cell: replies.QuotedCell, goal: Goal, found: Mapping[str, Quote] | None = None
    ) -> tuple[str, list[PageRequest], Claim]:
        """Read a cell of a reply. Return its column, the pages that it rests on (its quote's first) and its claim.

        `found` has the quotes for the row's other values, by column.
        """
        column = column_numbered(goal, cell.column)
        request, number = self.line(cell.line)
        lines = request.page.view.lines
        others = [self._quote(quote, whole=cell.value.lstrip().startswith("=")) for quote in cell.also]
        earlier = filter(None, ((found or {}).get(column_numbered(goal, number)) for number in cell.uses))
        quotes = (*(quote for _, quote in others), *earlier)
        answer = CellAnswer(
            cell.words, cell.value.strip(), cell.why, quotes, cell.as_words and column not in goal.table.key
        )
        claim = to_claim(
            answer, goal.columns[column], lines, find_quote(lines, number, cell.words, self._numbers(request))
        )
        return column, [request, *(other for other, _ in others)], claim

    def _quote(self, quote: replies.QuotedWords, *, whole: bool) -> tuple[PageRequest, Quote]:
        request, number = self.line(quote.line)
        page = request.page
        places = find_quote(page.view.lines, number, quote.words, self._numbers(request))
        place = widest_place(places) if whole else places[0]
        around = quote_around(page.document.text, place.words, place.context)
        return request, as_quote(page.source.id, page.document, place.words, around, place.label)

    def lead(self, step: replies.Next) -> Lead:
        """Turn what the model wants to see next into a lead."""
        if step.do == "find":
            return Lead("page", self.page(step.at).page.source.id, words=step.words)
        if step.do == "lines":
            return Lead("page", self.page(step.at).page.source.id, lines=self._range(step.at))
        if step.do == "search":
            lead = Lead("search", (step.words or step.at).strip())
            if not lead.target:
                raise AnswerRefused("A search needs words.")
        else:
            lead = Lead("open", self._link(step) if step.do == "link" else self._address(step))
        if not self.may_go_out and not (lead.kind == "open" and is_user_document(lead.target)):
            raise AnswerRefused("A reading of the user's own documents cannot choose a web address or a query.")
        return lead

    def leads(self, steps: Iterable[replies.Next], problems: list[str]) -> list[Lead]:
        """Return leads for the steps that can be taken, and add to `problems` why the others cannot."""
        leads = []
        for step in steps:
            try:
                leads.append(self.lead(step))
            except AnswerRefused as refusal:
                problems.append(str(refusal))
        return leads

    def _link(self, step: replies.Next) -> str:
        request, number = self.line(step.at)
        lines = request.page.view.lines
        words = step.words.strip("[] ")
        links = [link for piece in lines.all[number].pieces for link in lines.links_in(piece)]
        if not links:
            raise AnswerRefused(f"The line with {words!r} has no link. Links stand in [brackets].")
        return max(links, key=lambda link: (link.text == words, title_likeness(words, link.text))).url

    def _address(self, step: replies.Next) -> str:
        address = (step.at or step.words).strip("<> ")
        if "://" in address:
            return address
        links = (link.url for request in self.requests.values() for link in request.page.document.links)
        if found := next((url for url in links if address.startswith("/") and url.endswith(address)), None):
            return found
        raise AnswerRefused(f"{address!r} is not a whole address.")

    def _range(self, pointer: str) -> tuple[int, int]:
        _, first = self.line(pointer)
        found = _RANGE.search(pointer)
        return first, max(first, int(found[3])) if found and found[3] else first

    def _numbers(self, request: PageRequest) -> frozenset[int]:
        return next(self.excerpts[name].numbers for name, other in self.requests.items() if other is request)


def shown_address(url: str) -> str:
    """Return an address as a model may see it: one of the user's documents goes by its name alone."""
    return url.rpartition("/")[2] if is_user_document(url) else url


def page_letter(place: int) -> str:
    """Return the name of the page at a position: A, B and on to Z, then AA."""
    before, last = divmod(place, len(ascii_uppercase))
    return (page_letter(before - 1) if before else "") + ascii_uppercase[last]


def column_numbered(goal: Goal, number: int) -> str:
    """Return the id of the column that the model refers to by number."""
    if not 1 <= number <= len(goal.table.columns):
        raise AnswerRefused(f"There is no column {number}.")
    return goal.table.columns[number - 1]


def into_calls(requests: Sequence[PageRequest], room: int, most_pages: int) -> list[list[PageRequest]]:
    """Group pages so that each group fits one prompt. The user's documents never share one with the web's pages."""
    calls = [[request] for request in requests if request.alone]
    for private in (False, True):
        call: list[PageRequest] = []
        for request in (r for r in requests if r.private == private and not r.alone):
            # A row's pages stay together, though each must then be cut a little shorter.
            limit = room * 1.5 if call and set(request.rows) & set(call[-1].rows) else room
            if not call or len(call) == most_pages or sum(r.size for r in (*call, request)) > limit:
                call = []
                calls.append(call)
            call.append(request)
    return calls

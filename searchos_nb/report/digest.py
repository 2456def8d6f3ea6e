"""What a report says, apart from how it is marked up."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from searchos_nb.report.citations import Citation, Citations, shown_finding
from searchos_nb.report.words import words_for
from searchos_nb.state import Finding, Row, State
from searchos_nb.values import show

BLANKS_NAMED = 12  # for each reason

Shape = Literal["table", "item", "set", "list", "survey"]


class Cited(NamedTuple):
    text: str
    citations: tuple[Citation, ...] = ()
    mark: str = ""  # what the reader must know of it: inferred, edited, not found...
    quote: str = ""


class Passage(NamedTuple):
    heading: str
    sentences: list[Cited]


class Conflict(NamedTuple):
    cell: str
    shown: Cited
    rivals: list[Cited]
    ruling: str


class Blanks(NamedTuple):
    verdict: str
    reason: str
    cells: str


@dataclass
class Grid:
    """The main table as text. Building it cites its values."""

    state: State
    citations: Citations
    most_rows: int | None = None
    rows: list[Row] = field(init=False)
    lines: list[list[Cited]] = field(init=False)
    left_out: int = field(init=False)

    def __post_init__(self) -> None:
        shown, plan = self.state.coverage.shown(), self.state.plan
        self.words = words_for(plan.language)
        self.rows, self.columns = shown[: self.most_rows], plan.shown
        self.left_out = len(shown) - len(self.rows)
        self.headers = [plan.name(column) for column in self.columns]
        self.numeric = [plan.columns[column].numeric for column in self.columns]
        self.lines = [[self.cell(row, column) for column in self.columns] for row in self.rows]

    def cell(self, row: Row, column: str) -> Cited:
        state, plan = self.state, self.state.plan
        how, finding = state.cell_state(row, column), shown_finding(state.coverage, row.id, column)
        text = show(state.coverage.value(row, column), plan.columns[column])
        marks = ["empty" if how == "searching" else how]
        if how == "conflict" and finding and finding.method == "inferred":
            marks.insert(0, "inferred")
        if how in ("found", "given") or (not text and column in plan.context):
            marks = []
        mark = ", ".join(getattr(self.words, name) for name in marks)
        return Cited(text, self.citations.cite([finding] if finding else []), mark, finding.quote if finding else "")


class Digest:
    """Parts are built in reading order, so that citations count up from the top."""

    def __init__(self, state: State) -> None:
        self._state, self._citations = state, Citations(state.coverage)
        self.words, self.language = words_for(state.plan.language), state.plan.language
        self.question, self.status, self.reason = state.request.question, state.status, state.reason
        self.summary = list(self._summary())
        self.grid = Grid(state, self._citations)
        self.replies = list(self._replies())
        self.conflicts = list(self._conflicts())
        self.blanks = list(self._blanks())
        self.notes = list(state.notes)
        self.sources = self._citations.all()

    @property
    def shape(self) -> Shape:
        kind = self._state.plan.kind
        if kind == "survey":  # one that the user has reshaped is a table like any other
            return (
                "survey"
                if "text" in self.grid.columns and {*self.grid.columns} <= {"text", "facet", "url"}
                else "table"
            )
        return "table" if kind == "item" and len(self.grid.rows) != 1 else kind

    def entries(self) -> Iterator[tuple[list[Cited], list[tuple[str, Cited]]]]:
        """Each row as its name, and its other values with their headers."""
        key, grid = self._state.plan.main.key, self.grid
        for line in grid.lines:
            cells = list(zip(grid.columns, grid.headers, line, strict=True))
            yield [c for name, _, c in cells if name in key], [(h, c) for name, h, c in cells if name not in key]

    def facets(self) -> list[Passage]:
        """A survey's points, under their facets."""
        facets: dict[str, list[Cited]] = {}
        for line in self.grid.lines:
            cells = dict(zip(self.grid.columns, line, strict=True))
            facets.setdefault(cells.get("facet", Cited("")).text, []).append(cells["text"])
        return [Passage(*facet) for facet in sorted(facets.items(), key=lambda facet: bool(facet[0]))]

    @cached_property
    def _on_show(self) -> set[int]:
        coverage = self._state.coverage
        shown = (shown_finding(coverage, row.id, c) for row in coverage.shown() for c in coverage.plan.columns)
        return {finding.id for finding in shown if finding}

    def _backing(self, findings: Iterable[int]) -> tuple[Citation, ...] | None:
        """None once the table no longer shows them all: prose must not outlive what it rests on."""
        if not all(finding in self._on_show for finding in findings):
            return None
        return self._citations.cite(self._state.coverage.findings[finding] for finding in findings)

    def _summary(self) -> Iterator[Passage]:
        for section in self._state.sections:
            backed = ((text, self._backing(findings)) for text, findings in section.sentences)
            if sentences := [Cited(text, citations) for text, citations in backed if citations]:
                yield Passage(section.heading, sentences)

    def _replies(self) -> Iterator[Passage]:
        talk = self._state.conversation
        asked = {said.text for said in talk if said.kind == "ask"}
        for question, reply in {said.to: said for said in talk if said.kind == "reply" and said.to in asked}.items():
            citations = self._backing(reply.findings)
            mark = self.words.outdated if citations is None else ""
            yield Passage(question, [Cited(reply.text, citations or (), mark)])

    def _places(self) -> Iterator[tuple[Row, str]]:
        """Each cell once, though several rows may be joined to it."""
        coverage = self._state.coverage
        holders = ((coverage.holder(row, c) or row, c) for row in self.grid.rows for c in self.grid.columns)
        return iter({(holder.id, column): (holder, column) for holder, column in holders}.values())

    def _label(self, row: Row, column: str) -> str:
        return f"{self._state.coverage.name(row)}, {self._state.plan.name(column)}"

    def _value(self, finding: Finding) -> Cited:
        text = show(finding.value, self._state.plan.columns[finding.column])
        mark = self.words.inferred if finding.method == "inferred" else ""
        return Cited(text, self._citations.cite([finding]), mark, finding.quote)

    def _conflicts(self) -> Iterator[Conflict]:
        for row, column in self._places():
            cell = row.cell(column)
            if cell.verdict.winner and cell.verdict.rivals and not cell.pin:
                shown, *rivals = map(self._value, (cell.verdict.winner, *cell.verdict.rivals))
                yield Conflict(self._label(row, column), shown, rivals, cell.ruling.reason if cell.ruling else "")

    def _blanks(self) -> Iterator[Blanks]:
        groups: dict[tuple[str, str], list[str]] = {}
        for row, column in self._places() if self.shape != "survey" else ():
            if (how := self._state.cell_state(row, column)) in ("failed", "not_found"):
                looks = row.cell(column).looks
                groups.setdefault((how, looks[-1].reason if looks else ""), []).append(self._label(row, column))
        for (verdict, reason), cells in sorted(groups.items(), key=lambda group: group[0][0]):
            more = [self.words.more.format(len(cells) - BLANKS_NAMED)] * (len(cells) > BLANKS_NAMED)
            yield Blanks(getattr(self.words, verdict), reason, "; ".join(cells[:BLANKS_NAMED] + more))

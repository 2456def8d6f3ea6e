"""What a report says and cites, apart from how it is marked up."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil, floor
from typing import Literal, NamedTuple

from searchos_nb.report.citations import Citation, Citations, CitedText
from searchos_nb.report.sharing import Sharing
from searchos_nb.report.wording import Wording, wording_for
from searchos_nb.state import Finding, Row, State, sampling
from searchos_nb.values import show

MAX_BLANKS_NAMED = 12  # for each reason

Shape = Literal["table", "item", "set", "list", "survey"]


def accuracy_figures(state: State, words: Wording = Wording()) -> str:  # noqa: B008 (immutable)
    """Write the measured accuracy as "38 of 40 checked: 83% to 99%", or "" if no cell was checked.

    The interval is rounded outwards, so that it claims no more than is known.
    """
    if (found := sampling.accuracy(state)) is None:
        return ""
    return words.checked.format(found.right, found.checked, floor(100 * found.low), ceil(100 * found.high))


def accuracy_statement(state: State, words: Wording = Wording()) -> str:  # noqa: B008 (immutable)
    """Write the measured accuracy as a sentence for a report, or "" if no cell was checked."""
    if not (figures := accuracy_figures(state, words)):
        return ""
    statement = words.measured.format(figures)
    if left := len(sampling.unchecked_cells(state)):
        statement += " " + words.unchecked.format(left)
    return statement


class ReportSection(NamedTuple):
    """A heading, and the cited sentences or names under it."""

    heading: str
    sentences: list[CitedText]


class BriefContent(NamedTuple):
    """Every part of a brief, ready to be rendered."""

    question: str
    language: str
    lead: str  # what the points are, or why there are none
    facets: list[ReportSection]
    disagreements: list[tuple[CitedText, CitedText]]
    gaps: list[str]
    warnings: list[str]
    sources: list[Citation]

    @property
    def words(self) -> Wording:
        return wording_for(self.language)


class Conflict(NamedTuple):
    """A cell whose sources disagree: the value that is shown, its rivals, and why it was chosen."""

    cell: str
    shown: CitedText
    rivals: list[CitedText]
    ruling: str


class Blanks(NamedTuple):
    """The cells that are blank for one reason."""

    verdict: str
    reason: str
    cells: str


@dataclass
class CitedTable:
    """The main table as text. Building it cites its values."""

    state: State
    citations: Citations
    most_rows: int | None = None
    rows: Sequence[Row] = field(init=False)
    lines: list[list[CitedText]] = field(init=False)
    left_out: int = field(init=False)

    def __post_init__(self) -> None:
        shown = self.state.coverage.answer_rows()
        plan = self.state.plan
        self.words = wording_for(plan.language)
        self.rows, self.columns = shown[: self.most_rows], plan.shown_columns
        self.left_out = len(shown) - len(self.rows)
        self.headers = [plan.column_name(column) for column in self.columns]
        self.numeric = [plan.columns[column].numeric for column in self.columns]
        self.lines = [[self.cell(row, column) for column in self.columns] for row in self.rows]

    def cell(self, row: Row, column: str) -> CitedText:
        """Return a cell's text with its citations, and a mark such as "edited" or "not found"."""
        state, plan, sharing = self.state, self.state.plan, self.citations.sharing
        how = state.cell_state(row, column)
        grounds = state.coverage.cited_findings(row, column)
        text = sharing.cell_text(row, column)
        marks = ["empty" if how == "searching" else how]
        if how in ("conflict", "computed") and any(finding.method == "inferred" for finding in grounds):
            marks.insert(0, "inferred")
        if how in ("found", "given") or (not text and column in plan.context):
            marks = []
        if not text and (blank := plan.columns[column].blank):
            text = blank
            marks = [] if how == "not_found" else marks
        mark = ", ".join(getattr(self.words, name) for name in marks)
        quote = sharing.quote(grounds[0]) if len(grounds) == 1 else ""
        return CitedText(text, self.citations.cite(grounds), mark, quote)


class ReportContent:
    """Every part of a report, ready to be rendered.

    The parts are built in reading order, so that citations count up from the top.
    """

    def __init__(self, state: State, sharing: Sharing) -> None:
        self._state, self._sharing, self._citations = state, sharing, Citations(state.coverage, sharing)
        self.words, self.language = wording_for(state.plan.language), state.plan.language
        self.question = sharing.text(state.request.question)
        self.status, self.reason = state.status, sharing.text(state.reason)
        self.accuracy = accuracy_statement(state, self.words)
        self.summary = list(self._summary())
        self.grid = CitedTable(state, self._citations)
        self.replies = list(self._replies())
        self.formulas = list(self._formulas())
        self.excluded = list(self._excluded())
        self.conflicts = list(self._conflicts())
        self.blanks = list(self._blanks())
        self.notes = list(map(sharing.text, state.notes))
        self.sources = self._citations.all()

    @property
    def shape(self) -> Shape:
        """How the answer is laid out."""
        kind = self._state.plan.kind
        if kind == "survey":  # one that the user has reshaped is a table like any other
            columns = set(self.grid.columns)
            return "survey" if "text" in columns and columns <= {"text", "facet", "url"} else "table"
        return "table" if kind == "item" and len(self.grid.rows) != 1 else kind

    def entries(self) -> Iterator[tuple[list[CitedText], list[tuple[str, CitedText]]]]:
        """Yield each row as its name, and its other values with their headers."""
        key, grid = self._state.plan.answer_table.key, self.grid
        for line in grid.lines:
            cells = list(zip(grid.columns, grid.headers, line, strict=True))
            yield [c for name, _, c in cells if name in key], [(h, c) for name, h, c in cells if name not in key]

    def facets(self) -> list[ReportSection]:
        """Return a survey's points, grouped under their facets."""
        facets: dict[str, list[CitedText]] = {}
        for line in self.grid.lines:
            cells = dict(zip(self.grid.columns, line, strict=True))
            facets.setdefault(cells.get("facet", CitedText("")).text, []).append(cells["text"])
        return [ReportSection(*facet) for facet in sorted(facets.items(), key=lambda facet: bool(facet[0]))]

    @cached_property
    def _on_show(self) -> set[int]:
        """The ids of the findings whose values the tables now show."""
        coverage = self._state.coverage
        shown: set[int] = set()
        for table in coverage.plan.tables:
            for row in coverage.shown_rows(table.name):
                cells = map(row.cell, table.columns)
                shown.update(cell.verdict.winner.id for cell in cells if cell.verdict.winner and not cell.pin)
        return shown

    def _backing(self, findings: Iterable[int]) -> tuple[Citation, ...] | None:
        """Cite a sentence's findings. Return None if the table no longer shows them all, so it is outdated."""
        if not all(finding in self._on_show for finding in findings):
            return None
        return self._citations.cite(self._state.coverage.findings[finding] for finding in findings)

    def _summary(self) -> Iterator[ReportSection]:
        for section in self._state.sections:
            backed = ((text, self._backing(findings)) for text, findings in section.sentences)
            if sentences := [CitedText(self._sharing.text(text), citations) for text, citations in backed if citations]:
                yield ReportSection(section.heading, sentences)

    def _replies(self) -> Iterator[ReportSection]:
        talk = self._state.conversation
        asked = {said.text for said in talk if said.kind == "ask"}
        latest = {said.to: said for said in talk if said.kind == "reply" and said.to in asked}
        for question, reply in latest.items():
            is_current = reply.table in ("", self._state.coverage.digest())
            citations = self._backing(reply.findings) if is_current else None
            mark = self.words.outdated if citations is None else ""
            yield ReportSection(
                self._sharing.text(question), [CitedText(self._sharing.text(reply.text), citations or (), mark)]
            )

    def _places(self) -> Iterator[tuple[Row, str]]:
        """Each shown cell and each input of a formula, once, though several rows may be joined to it."""
        coverage = self._state.coverage
        holders = [(coverage.row_holding(row, c) or row, c) for row in self.grid.rows for c in self.grid.columns]
        holders += [cell for row, c in holders if coverage.plan.columns[c].formula for cell in coverage.inputs(row, c)]
        return iter({(holder.id, column): (holder, column) for holder, column in holders}.values())

    def _label(self, row: Row, column: str) -> str:
        return ", ".join(filter(None, (self._state.coverage.row_name(row), self._state.plan.column_name(column))))

    def _value(self, finding: Finding) -> CitedText:
        text = show(self._sharing.value(finding.value), self._state.plan.columns[finding.column])
        mark = self.words.inferred if finding.method == "inferred" else ""
        return CitedText(text, self._citations.cite([finding]), mark, self._sharing.quote(finding))

    def _formulas(self) -> Iterator[str]:
        plan, coverage = self._state.plan, self._state.coverage
        yield from (f"{plan.column_name(column)} = {plan.columns[column].formula}" for column in plan.formulas)
        for row, column in self._places():
            if (winner := row.cell(column).verdict.winner) and winner.formula and coverage.cited_findings(row, column):
                yield f"{self._label(row, column)} = {winner.formula}"

    def _excluded(self) -> Iterator[ReportSection]:
        """For each criterion, the rows that it keeps out."""
        plan, coverage = self._state.plan, self._state.coverage
        failures = coverage.excluded_rows() if plan.criteria else []
        for criterion in plan.criteria:
            names = []
            for row in (row for row, test in failures if test.column == criterion):
                mark = self.words.untested if coverage.value(row, criterion) is None else ""
                names.append(
                    CitedText(
                        coverage.row_name(row), self._citations.cite(coverage.cited_findings(row, criterion)), mark
                    )
                )
            if names:
                yield ReportSection(plan.column_name(criterion), names)

    def _conflicts(self) -> Iterator[Conflict]:
        for row, column in self._places():
            cell = row.cell(column)
            if cell.verdict.winner and cell.verdict.rivals and not cell.pin:
                shown, *rivals = map(self._value, (cell.verdict.winner, *cell.verdict.rivals))
                ruling = self._sharing.text(cell.ruling.reason) if cell.ruling else ""
                yield Conflict(self._label(row, column), shown, rivals, ruling)

    def _blanks(self) -> Iterator[Blanks]:
        if self.shape == "survey":
            return
        groups: dict[tuple[str, str], list[str]] = {}
        for row, column in self._places():
            if (how := self._state.cell_state(row, column)) in ("failed", "not_found"):
                groups.setdefault((how, self._state.why_blank(row, column)), []).append(self._label(row, column))
        for (verdict, reason), cells in sorted(groups.items(), key=lambda group: group[0][0]):
            more = [self.words.more.format(len(cells) - MAX_BLANKS_NAMED)] if len(cells) > MAX_BLANKS_NAMED else []
            yield Blanks(
                getattr(self.words, verdict), self._sharing.text(reason), "; ".join(cells[:MAX_BLANKS_NAMED] + more)
            )

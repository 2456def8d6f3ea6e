"""Findings whose label may not be their column's. They stay out of the table until the user accepts them."""

from collections.abc import Sequence
from dataclasses import dataclass

from searchos_nb.errors import BadInput
from searchos_nb.state import events as e
from searchos_nb.state.commands import ChooseFinding, Command
from searchos_nb.state.coverage import Coverage
from searchos_nb.state.evidence import Finding
from searchos_nb.state.rows import Place, Row
from searchos_nb.state.state import State
from searchos_nb.values import Data


def open_suggestions(coverage: Coverage, row: Row, column: str) -> list[Finding]:
    """The suggestions for a blank cell, the likeliest first."""
    if (cell := row.cell(column)).pin or cell.verdict.winner:
        return []
    suggested = (
        finding for finding in coverage.all_findings(row, column) if coverage.finding_status(finding) == "suggested"
    )
    return sorted(suggested, key=lambda finding: -finding.confidence)


def is_worth_suggesting(coverage: Coverage, row: Row, column: str, label: str, value: Data) -> bool:
    """Whether the cell is blank, and has no such suggestion yet."""
    known = ((finding.label, finding.value) for finding in open_suggestions(coverage, row, column))
    return not row.cell(column).verdict.winner and (label, value) not in known


@dataclass(frozen=True)
class AcceptFindings(Command):
    """Take some suggestions as their cells' values."""

    findings: Sequence[int]

    def events(self, state: State) -> list[e.Event]:
        """Choose each suggestion for its cell. If a cell has several, take the first."""
        choices: dict[Place, list[e.Event]] = {}
        for number in self.findings:
            if (finding := state.coverage.findings.get(number)) is None or not finding.suggested:
                raise BadInput(f"Finding {number} is no suggestion. See the `finding` column of `suggestions`.")
            choices.setdefault((finding.row, finding.column), ChooseFinding(number).events(state))
        return [event for choice in choices.values() for event in choice]


@dataclass(frozen=True)
class AcceptLabels(Command):
    """Take all of a column's suggestions under a label, now and for later rows."""

    column: str
    label: str | None = None  # None for each that is suggested

    def events(self, state: State) -> list[e.Event]:
        coverage, column = state.coverage, self.column
        holders = filter(None, (coverage.row_holding(row, column) for row in coverage.shown_rows()))
        labels = sorted({finding.label for row in holders for finding in open_suggestions(coverage, row, column)})
        if self.label is None:
            return [e.LabelAccepted(column, label) for label in labels]
        if coverage.is_accepted(column, self.label):
            return []
        if self.label not in labels:
            others = f"Its suggestions stand under {labels}." if labels else "It has no suggestions."
            raise BadInput(
                f"Nothing is suggested for {state.plan.column_name(column)!r} under {self.label!r}. {others}"
            )
        return [e.LabelAccepted(column, self.label)]

"""Checking a session's results: a random sample of cells, the accuracy that it shows, and every quote."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from searchos_nb import extract
from searchos_nb.errors import BadInput
from searchos_nb.session import background
from searchos_nb.session.frames import Frames
from searchos_nb.session.runner import Runner
from searchos_nb.state import Row, State, Store, sampling
from searchos_nb.state.sampling import Accuracy

ACCURACY_DTYPES = {"checked": "int64", "right": "int64", "low": "float64", "high": "float64"}


def sample_cells(runner: Runner, frames: Frames, count: int) -> pd.DataFrame:
    """Draw cells at random, and return up to `count` that have no verdict yet.

    A draw is not an edit. It is never undone or set aside, so an unwelcome sample cannot be swapped for another.
    """
    if not pd.api.types.is_integer(count) or count < 1:
        raise BadInput(f"Give the number of cells to draw, such as 40, not {count!r}.")

    def draw() -> None:
        if events := sampling.draw_cells(runner.state, int(count)):
            runner.require_writer()
            runner.store.commit(*events)

    background.call(draw)
    with runner.store.lock:
        state = runner.state
        cells = sampling.unchecked_cells(state)[:count]
        labels = _labels(state, frames, [row for row, _ in cells])
        names = [state.plan.column_name(column) for _, column in cells]
    return pd.DataFrame({"row": pd.Series(labels, dtype=object), "column": pd.Series(names, dtype="string")})


def _labels(state: State, frames: Frames, rows: list[Row]) -> list[Any]:
    """Each row's label in `df`, or a dict of its key values if that label would not tell which row is meant."""
    plan = state.plan
    lines = frames.lines(state)
    uses = Counter(line.label for line in lines)
    known = {line.row.id: line.label for line in reversed(lines) if line.row and uses[line.label] == 1}

    def label(row: Row) -> Any:
        key = {
            plan.column_name(column): part
            for column, part in zip(plan.main.key, row.key, strict=True)
            if part is not None
        }
        return known.get(row.id, key)

    return list(map(label, rows))


def accuracy_frame(state: State) -> pd.DataFrame:
    """Return the measured accuracy of each sampled column."""
    found = ((column, state.spot_checks.accuracy({column})) for column in sampling.sampled_columns(state))
    lines = {state.plan.column_name(column): figures for column, figures in found if figures}
    index = pd.Index(list(lines), name="column")
    return pd.DataFrame(list(lines.values()), index=index, columns=list(Accuracy._fields)).astype(ACCURACY_DTYPES)


def failed_quotes(store: Store, evidence: pd.DataFrame) -> pd.DataFrame:
    """Return the lines of `evidence` that the stored pages do not bear out, each with its `problem`."""
    with store.lock:
        findings = sorted(store.state.coverage.findings.values(), key=lambda finding: finding.source)
    problems = {}
    source = None
    text = ""
    for finding in findings:
        if finding.source != source:
            source = finding.source
            text = (store.blob("text", finding.source) or b"").decode()
        if fault := store.citation_fault(finding, text):
            problems[finding.id] = fault
    found = evidence["finding"].map(problems).astype("string").fillna(_miscalculated(store, evidence))
    return evidence.assign(problem=found)[found.notna()].reset_index(drop=True)


def _miscalculated(store: Store, evidence: pd.DataFrame) -> "pd.Series[str]":
    """A problem for each line of `evidence` whose calculation now gives another value."""
    with store.lock:
        coverage, plan = store.state.coverage, store.state.plan
        anew = coverage.recalculated(plan)
        cells = ((row, name) for name in plan.formulas for row in coverage.shown_rows(plan.table_of(name).name))
        stale = [cell for cell in cells if anew.value(*cell) != coverage.value(*cell)]
        wrong = {
            (finding.id, plan.column_name(name))
            for row, name in stale
            for finding in coverage.cited_findings(row, name)
        }
        for finding in map(coverage.as_found, coverage.findings):
            if finding.method == "computed" and not extract.formula_gives(finding.formula, finding.value):
                wrong.add((finding.id, plan.column_name(finding.column)))
    is_wrong = [line in wrong for line in zip(evidence["finding"], evidence["column"], strict=True)]
    return pd.Series("its calculation gives another value", evidence.index, "string").where(np.array(is_wrong, bool))

"""The one object that users hold."""

import os
from collections import Counter
from copy import deepcopy
from heapq import nlargest
from pathlib import Path
from typing import Any, ClassVar, Protocol

import networkx as nx
import pandas as pd

from searchos_nb.errors import BadInput
from searchos_nb.extract import embedded
from searchos_nb.models import limits_of
from searchos_nb.pages import parse
from searchos_nb.report import Report, export, report
from searchos_nb.session import frames
from searchos_nb.session.edits import Edits
from searchos_nb.session.edits.editor import column_named
from searchos_nb.session.projection import Projection, project
from searchos_nb.session.versions import Versions
from searchos_nb.settings import Budget, Settings
from searchos_nb.state import Finding, Plan, Usage, estimate_rows, evidence_graph
from searchos_nb.state.events import Record
from searchos_nb.web import note_export

PAGES_FOR_LABELS = 12


class Views(Protocol):
    """How a session is shown. The notebook layer provides it, since a session knows nothing of widgets."""

    def display(self, session: "Session") -> None: ...
    def coverage(self, session: "Session") -> Any: ...
    def graph(self, session: "Session") -> Any: ...


class Session(Edits, Versions):
    """A question being researched. Make one with `research`, `enrich` or `load`."""

    views: ClassVar[Views]

    @property
    def id(self) -> str:
        return self.path.stem

    @property
    def path(self) -> Path:
        """The one file that holds it."""
        return self._runner.store.path

    @property
    def question(self) -> str:
        return self._runner.state.request.question

    @property
    def plan(self) -> Plan:
        """How the question was read: columns, key, conditions and order."""
        with self.read() as state:
            return state.plan

    @property
    def settings(self) -> Settings:
        return self._runner.settings

    @property
    def read_only(self) -> bool:
        return not self._runner.store.writable

    @property
    def usage(self) -> Usage:
        with self.read() as state:
            return deepcopy(state.usage)

    @property
    def budget(self) -> Budget:
        """The limits in force, defaults included."""
        return limits_of(self._runner.state.budget, self._runner.settings)

    @property
    def download(self) -> tuple[int, int] | None:
        """Bytes fetched and in all, while the embedded reader is being downloaded."""
        return self._runner.scheduler.download

    @property
    def notes(self) -> list[str]:
        """What a reader of the result should know: conditions not applied, engines that failed, rows left out."""
        with self.read() as state:
            return list(state.notes)

    @property
    def estimated_rows(self) -> int | None:
        """How many rows there probably are in all. None, for unknown, until two independent sources list them."""
        with self.read() as state:
            return estimate_rows(state.coverage)

    @property
    def df(self) -> pd.DataFrame:
        """The main table joined along its foreign keys, as it stands now."""
        with self.read() as state:
            return self._frames.df(state)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        with self.read() as state:
            return frames.tables(state)

    @property
    def states(self) -> pd.DataFrame:
        """Shaped like `df`: empty, searching, found, inferred, conflict, given, pinned, not_found or failed."""
        with self.read() as state:
            return self._frames.states(state)

    @property
    def evidence(self) -> pd.DataFrame:
        """One line for each finding. `chosen` marks those that the cells show."""
        with self.read() as state:
            return self._frames.evidence(state)

    @property
    def graph(self) -> "nx.MultiDiGraph[str]":
        with self.read() as state:
            return evidence_graph(state.coverage)

    @property
    def projection(self) -> Projection | None:
        """What the rows that are left would cost, judged by those that are done. None until one is."""
        with self.read() as state:
            return project(state)

    @property
    def coverage(self) -> Any:
        """The table widget alone."""
        return self.views.coverage(self)

    @property
    def graph_view(self) -> Any:
        """The evidence graph widget alone."""
        return self.views.graph(self)

    def events(self) -> list[Record]:
        """The log: each step's number, time and event."""
        with self.read():
            return self._runner.store.records()

    def page_text(self, finding: Finding) -> str:
        """The stored text that a finding's offsets index."""
        return self._runner.store.text(finding.source)

    def labels(self, column: str) -> list[str]:
        """Labels on the stored pages that might hold a column, the likeliest first: see `edit_column(label=)`."""
        with self.read() as state:
            spec, coverage = state.plan.columns[column_named(state, column)], state.coverage
            cited = Counter(finding.source for finding in coverage.findings.values())
            current = (source for source in coverage.sources.values() if source.id not in coverage.replaced)
            sources = nlargest(PAGES_FOR_LABELS, current, key=lambda source: cited[source.id])
            bodies = [self._runner.store.blob("body", source.id) or b"" for source in sources]
        return embedded.labels([parse(b, s.url, s.content_type) for b, s in zip(bodies, sources, strict=True)], spec)

    def report(self) -> Report:
        """The answer as Markdown, with numbered citations, conflicts, blanks and their reasons, and sources."""
        with self.read() as state:
            return report(state)

    def export(self, path: str | os.PathLike[str]) -> Path:
        """Write the result with its citations, as .md, .html, .xlsx, .csv, .parquet, .json, .graphml or .zip."""
        target = Path(path).expanduser()
        still = self.at(self.step) if self.status == "running" else self  # so that the agents need not wait
        with still.read() as state:
            if target.resolve().as_uri() in {source.url for source in state.coverage.sources.values()}:
                raise BadInput(f"{target} is one of this session's sources. Export under another name.")
            export(self._frames.snapshot(state), target, still._runner.store.copy)
        note_export(self.settings, target)
        return target

    def verify(self) -> pd.DataFrame:
        """Check every citation against the pages on disk, offline. Gives those that fail, with the `problem`."""
        store = self._runner.store
        with self.read() as state:
            evidence = self.evidence
            findings = sorted(state.coverage.findings.values(), key=lambda finding: finding.source)
        problems, source, text = {}, None, ""
        for finding in findings:
            if finding.source != source:
                source, text = finding.source, (store.blob("text", finding.source) or b"").decode()
            if fault := store.fault(finding, text):
                problems[finding.id] = fault
        failed = evidence[evidence["finding"].isin(list(problems))]
        return failed.assign(problem=failed["finding"].map(problems).astype("string")).reset_index(drop=True)

    def show(self) -> None:
        """Display the workbench."""
        self.views.display(self)

    def _ipython_display_(self) -> None:
        self.show()

    def __repr__(self) -> str:
        return f"<Session {self.id} {self.status}: {self.question[:60]!r}>"

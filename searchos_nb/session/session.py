"""The one object that users hold."""

from copy import deepcopy
from typing import Any, ClassVar, Protocol

import networkx as nx
import pandas as pd

from searchos_nb.models import limits_of
from searchos_nb.session import frames
from searchos_nb.session.edits import Edits
from searchos_nb.settings import Budget, Settings
from searchos_nb.state import Plan, Usage, estimate_rows, evidence_graph
from searchos_nb.state.events import Record
from searchos_nb.state.evidence import Finding


class Views(Protocol):
    """How a session is shown. The notebook layer provides it, since a session knows nothing of widgets."""

    def display(self, session: "Session") -> None: ...
    def coverage(self, session: "Session") -> Any: ...
    def graph(self, session: "Session") -> Any: ...


class Session(Edits):
    """A question being researched. Make one with `research`, `enrich` or `load`."""

    views: ClassVar[Views]

    @property
    def id(self) -> str:
        return self._store.path.stem

    @property
    def question(self) -> str:
        return self._store.state.request.question

    @property
    def plan(self) -> Plan:
        """How the question was read: columns, key, conditions and order."""
        return self._store.state.plan

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def read_only(self) -> bool:
        return not self._store.writable

    @property
    def usage(self) -> Usage:
        with self.read() as state:
            return deepcopy(state.usage)

    @property
    def budget(self) -> Budget:
        """The limits in force, defaults included."""
        return limits_of(self._store.state.budget, self._settings)

    @property
    def download(self) -> tuple[int, int] | None:
        """Bytes fetched and in all, while the embedded reader is being downloaded."""
        return self._scheduler.download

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
    def conversation(self) -> pd.DataFrame:
        """Each steer and follow-up, with its reply once there is one."""
        with self.read() as state:
            replies = {said.to: said.text for said in state.conversation if said.kind == "reply"}
            asked = {said.text: said.kind for said in state.conversation if said.kind in ("steer", "ask")}
        lines = [(kind, text, replies.get(text)) for text, kind in asked.items()]
        return pd.DataFrame(lines, columns=["kind", "text", "reply"], dtype="string")

    @property
    def answer(self) -> str | None:
        """The reply to the latest steer or follow-up, once there is one."""
        replies = self.conversation["reply"]
        return None if replies.empty or pd.isna(replies.iloc[-1]) else str(replies.iloc[-1])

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
        return self._store.records()

    def page_text(self, finding: Finding) -> str:
        """The stored text that a finding's offsets index."""
        return self._store.text(finding.source)

    def verify(self) -> pd.DataFrame:
        """Check every citation against the pages on disk, offline. Gives those that fail, with the `problem`."""
        store = self._store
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

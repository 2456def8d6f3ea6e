"""Turns a session's events into numbered patches, ten a second at most, for all of its widgets."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable
from contextvars import Context
from itertools import islice
from typing import Any

from searchos_nb.notebook import topics
from searchos_nb.notebook.inspector import cell_topic
from searchos_nb.notebook.topics import OwnColumns, Topic
from searchos_nb.notebook.undo import UndoButton, blocked_rows_note
from searchos_nb.session import Session
from searchos_nb.state import Change, Place, State, estimate_rows

INTERVAL = 0.1  # seconds. Jupyter drops messages past 1,000 a second
MAX_CELLS_PER_PATCH = 5_000  # the agents and the user's edits wait while a patch is made

Patch = dict[str, Any]
Listener = Callable[[Patch], None]

TOPICS = ("run", "rows", "places", "cell", "excluded", "tasks", "steps", "queue", "nodes", "edges")

logger = logging.getLogger("searchos")


class PatchFeed:
    """Watches one session, and sends what has changed in it to each listener."""

    def __init__(self, session: Session, *, detailed: bool = False) -> None:
        self.session = session
        self.shown = session  # or the session at a past step
        self.detailed = detailed
        self.draws_graph = False
        self.selection: Place | None = None
        self.undo = UndoButton(session)
        self._browser = BrowserState()
        self._listeners: list[Listener] = []
        self._sending = threading.RLock()  # keeps patches in order
        self._touched: deque[Collection[int] | None] = deque([None])  # None stands for every row
        self._stale: dict[str, None] = {}  # rows still to be sent, in order
        self._order: list[list[int]] = []
        self._centre: int | None = None
        self._updater = UpdateThread(self._tick, INTERVAL)
        with session.read() as state:
            self.own = OwnColumns(session, state)
        session.watch(self._on_change)

    def attach(self, listener: Listener) -> None:
        """Send a new listener the whole state, and from then on each patch."""
        with self._sending:
            self.flush()
            listener(self._browser.full_patch())
            self._listeners.append(listener)
        self._updater.wake()

    def detach(self, listener: Listener) -> None:
        with self._sending:
            self._listeners.remove(listener)

    def catch_up(self, listener: Listener, seq: int | None) -> None:
        """Send a listener the whole state again if its latest patch, `seq`, is not ours."""
        with self._sending:
            if seq != self._browser.seq:
                listener(self._browser.full_patch())
            self.flush()  # another process's events come only when they are asked for

    def replay(self, step: int | None) -> None:
        """Show the session as it was at a step. None shows it as it is."""
        with self._sending:
            self.shown = self.session if step is None else self.session.at(step)
            self._touched.append(None)

    def flush(self) -> None:
        """Send what has changed, without waiting for the next tick."""
        with self._sending:
            step = self.session.step
            with self.shown.read() as state:
                self._update_topics(state, step)
            if patch := self._browser.patch():
                for listener in self._listeners:
                    listener(patch)
            if self._stale:
                self._updater.wake()

    def _on_change(self, change: Change) -> None:
        if change.rows is None or change.rows:
            self._touched.append(change.rows)
        self._updater.wake()

    def _tick(self) -> bool:
        """Send what has changed. True if it should be called again without a further event."""
        self.flush()
        # A download's progress is no event, so a run under way is looked at again unasked.
        return bool(self._listeners) and self.session.status == "running" and not self.session.read_only

    def _update_topics(self, state: State, step: int) -> None:
        browser = self._browser
        shown = self.shown
        view = {"step": step, "replayed": None if shown is self.session else state.step, "detailed": self.detailed}
        browser.update("run", topics.run_topic(shown, state) | view | {"readOnly": self.session.read_only})
        browser.update(
            "run", {"undo": self.undo.describe(state), "tables": topics.describe_tables(state.plan, self.own)}
        )
        if self._touched:
            self._find_stale_rows(state)
            browser.update("run", {"estimate": estimate_rows(state), "blocked": blocked_rows_note(state)})
            browser.update("excluded", topics.excluded_topic(state))
        cells_per_row = max(1, len(state.plan.columns) + len(self.own.headings))
        batch = list(islice(self._stale, MAX_CELLS_PER_PATCH // cells_per_row))
        rows = {key: topics.describe_row(state, state.coverage.rows[int(key)], self.own) for key in batch}
        browser.update("rows", rows)
        for key in batch:
            del self._stale[key]
        browser.replace("cell", cell_topic(shown, state, self.selection))
        drawn = self._graph(state) if self.draws_graph else {}
        for name, topic in (topics.agent_topics(state) | drawn).items():
            browser.replace(name, topic)

    def _find_stale_rows(self, state: State) -> None:
        """Work out which rows must be sent again, from the changes that have come in."""
        changes = [self._touched.popleft() for _ in range(len(self._touched))]
        touched = {row for rows in changes for row in rows or ()}
        rows = state.coverage.rows
        sent = self._browser.topics["rows"]
        places = self._browser.topics["places"]
        # A row of a joined table shows in every row that refers to it, and a total or a rank follows any row.
        all_stale = None in changes or any(map(state.coverage.calculator.spans_rows, state.plan.formulas))
        all_stale |= any(row in rows and rows[row].table != state.plan.main.name for row in touched)
        # Touched rows go first, so that an edit shows at once even while a large table is being sent.
        stale = [*map(str, touched), *self._stale]
        if self._update_row_order(state) or all_stale:
            stale += (key for key in places if all_stale or key not in sent)
        self._stale = {key: None for key in stale if key in places}

    def _update_row_order(self, state: State) -> bool:
        """Tell the views of rows that have come, gone or moved. True if there are any."""
        if (order := topics.row_order(state)) == self._order:
            return False
        self._order = order
        places = {str(row): place for rows in order for place, row in enumerate(rows)}
        self._browser.replace("places", places)
        self._browser.update("rows", {}, drop=self._browser.topics["rows"].keys() - places.keys())
        return True

    def _graph(self, state: State) -> dict[str, Topic]:
        shown = list(map(int, self._browser.topics["places"]))
        rows = topics.rows_near(state, shown, self._centre)
        if self.selection and all(row.id != self.selection[0] for row in rows):  # it moves only when it must
            self._centre = self.selection[0]
            rows = topics.rows_near(state, shown, self._centre)
        return topics.graph_topics(state, rows)


class BrowserState:
    """What the browser has, so that only differences are sent to it."""

    def __init__(self) -> None:
        self.seq = 0
        self.topics: dict[str, Topic] = {name: {} for name in TOPICS}
        self._put: dict[str, Topic] = {}
        self._drop: dict[str, list[str]] = {}

    def update(self, name: str, items: Topic, drop: Iterable[str] = ()) -> None:
        """Put items into a topic and drop others, noting what differs for the next patch."""
        topic = self.topics[name]
        if changed := {key: item for key, item in items.items() if key not in topic or topic[key] != item}:
            topic.update(changed)
            self._put.setdefault(name, {}).update(changed)
        for key in drop:
            del topic[key]
            self._drop.setdefault(name, []).append(key)

    def replace(self, name: str, items: Topic) -> None:
        self.update(name, items, drop=self.topics[name].keys() - items.keys())

    def patch(self) -> Patch | None:
        """The changes since the last patch, if there were any."""
        if not (self._put or self._drop):
            return None
        self.seq += 1
        patch = {"seq": self.seq, "whole": False, "at": time.time(), "put": self._put, "drop": self._drop}
        self._put = {}
        self._drop = {}
        return patch

    def full_patch(self) -> Patch:
        """The whole state as one patch, for a view that is new or has missed one."""
        put = {name: dict(topic) for name, topic in self.topics.items()}
        return {"seq": self.seq, "whole": True, "at": time.time(), "put": put, "drop": {}}


class UpdateThread:
    """Calls `work` after each `wake`, and again while it returns true, with `interval` seconds between two calls."""

    def __init__(self, work: Callable[[], bool | None], interval: float) -> None:
        self._work = work
        self._interval = interval
        self._lock = threading.Lock()
        self._wanted = self._running = False

    def wake(self) -> None:
        with self._lock:
            self._wanted = True
            if not self._running:
                self._running = True
                # An empty context, or ipykernel would take the work for part of the cell that woke it.
                threading.Thread(target=Context().run, args=(self._run,), name="searchos view", daemon=True).start()

    def _run(self) -> None:
        more = False
        took = 0.0
        while True:
            time.sleep(max(self._interval, took))  # however large the table, the agents keep half of the time
            with self._lock:
                if not (more or self._wanted):
                    self._running = False
                    return
                self._wanted = False
            began = time.monotonic()
            try:
                more = bool(self._work())
            except Exception:  # a traceback from this thread would be printed into some cell
                logger.exception("A view could not be updated")
                more = False
            took = time.monotonic() - began

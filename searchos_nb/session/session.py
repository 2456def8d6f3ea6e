"""The one object that users hold. Its methods read their arguments, and leave the work to other modules."""

import os
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import pandas as pd

from searchos_nb.collector import collector_paused
from searchos_nb.errors import BadInput
from searchos_nb.report import Report, report
from searchos_nb.session import (
    arguments,
    background,
    checking,
    editor,
    exporting,
    frames,
    querying,
    stored_pages,
    teaching,
    workspace,
)
from searchos_nb.session.arguments import IdResolver
from searchos_nb.session.frames import Frames, differences, shown_cells
from searchos_nb.session.projection import Projection, project
from searchos_nb.session.runner import Runner
from searchos_nb.settings import Budget, Settings
from searchos_nb.settings.keys import redact
from searchos_nb.state import (
    Change,
    Finding,
    Plan,
    State,
    Usage,
    column_commands,
    commands,
    estimate_rows,
    evidence_graph,
)
from searchos_nb.state.events import Record, Status
from searchos_nb.values import Column

if TYPE_CHECKING:
    import networkx as nx


class SessionViews(Protocol):
    """How a session is shown. The notebook layer provides it, since a session knows nothing of widgets."""

    def display(self, session: "Session") -> None: ...
    def workbench(self, session: "Session") -> Any: ...
    def coverage(self, session: "Session") -> Any: ...
    def graph(self, session: "Session") -> Any: ...


class Session:
    """One question, with its table, evidence and history. Get one from `research`, `enrich` or `load`.

    You can read results during a run. Each is a copy, so changing it does not change the session.

    An edit takes effect before it returns, and no agent can overrule it. If it leaves a gap, the agents start again.
    A bad edit raises `BadInput` and changes nothing. Name a row by its label in `df.index`, or by a dict of its key.

    Attributes:
        views: The object that draws sessions in a notebook. It is set on the class.

    Example:
        s.add_column("Outflow", "text").wait().df
    """

    views: ClassVar[SessionViews]

    def __init__(self, runner: Runner, frames: Frames) -> None:
        self._runner, self._frames = runner, frames
        runner.scheduler.reserved = frames.other_columns(runner.state)

    # Results

    @property
    def df(self) -> pd.DataFrame:
        """The table as it is now, with typed columns. Any joined tables are merged in."""
        with self.read() as state:
            return self._frames.df(state)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table by its name, before any are joined or grouped."""
        with self.read() as state:
            return frames.tables(state)

    @property
    def states(self) -> pd.DataFrame:
        """Each cell's state, in the shape of `df`: found, inferred, computed, conflict, pinned, given, not_found,
        failed, searching or empty.
        """
        with self.read() as state:
            return self._frames.states(state)

    @property
    def evidence(self) -> pd.DataFrame:
        """A line for each value that was read, with its quote and source. `chosen` marks the values that `df` shows."""
        with self.read() as state:
            return self._frames.evidence(state)

    @property
    def suggestions(self) -> pd.DataFrame:
        """Possible values for blank cells, which a run with no key was not sure of. `accept` takes them. The columns
        are `row`, `key`, `column`, `value`, `label`, `quote`, `url`, `confidence` and `finding`.
        """
        with self.read() as state:
            return frames.suggestions(state, self._frames)

    @property
    def support(self) -> pd.DataFrame:
        """How many independent sources give each value, in the shape of `df`. `confirm` looks for more."""
        with self.read() as state:
            return self._frames.support(state)

    @property
    def excluded(self) -> pd.DataFrame:
        """The rows that a condition or a criterion keeps out of `df`: their key, `condition`, `why`, `quote`, `url`."""
        with self.read() as state:
            return frames.excluded(state)

    def sql(self, query: str) -> pd.DataFrame:
        """Run a query, and return the result as a DataFrame.

        Args:
            query: One DuckDB SELECT. It can read `df`, `evidence` and each of `tables`, and nothing else.

        Example:
            s.sql('SELECT avg("Maximum depth (m)") FROM df')
        """
        with self.read() as state:
            given = querying.frames_for(query, state, self._frames)
        return querying.select(query, given)

    @property
    def graph(self) -> "nx.MultiDiGraph[str]":
        """The sources, findings and rows as a networkx graph, which shows what supports or contradicts what."""
        with self.read() as state:
            return evidence_graph(state.coverage)

    @property
    def notes(self) -> list[str]:
        """What a reader should know, such as conditions that were not applied or search engines that failed."""
        with self.read() as state:
            return list(state.notes)

    @property
    def decisions(self) -> pd.DataFrame:
        """The rows and values that the agents dropped, merged or rejected. The index is the step that `undo` takes."""
        with self.read() as state:
            return frames.decisions(state)

    @property
    def estimated_rows(self) -> int | None:
        """How many rows there probably are, or None until two independent sources have listed them."""
        with self.read() as state:
            return estimate_rows(state)

    @property
    def conversation(self) -> pd.DataFrame:
        """Each `steer` and `ask`, with the columns `kind`, `text` and `reply`."""
        with self.read() as state:
            return frames.conversation(state)

    @property
    def answer(self) -> str | None:
        """The reply to your latest `steer` or `ask`, or None until it comes."""
        talk, said = self.conversation, self._runner.last_said
        replies = (talk[talk["text"] == said] if said else talk)["reply"]
        return None if replies.empty or pd.isna(replies.iloc[-1]) else str(replies.iloc[-1])

    def labels(self, column: str) -> list[str]:
        """Return the labels on the stored pages that might hold a column, the likeliest first.

        Args:
            column: The column's name. To use one of the labels, pass it to `edit_column` as `label`.

        Example:
            s.labels("Maximum depth (m)")
        """
        with self._id_resolver() as labels:
            column = labels.column(column)
        return stored_pages.likely_labels(self._runner.store, column)

    def verify(self) -> pd.DataFrame:
        """Check each quote against its stored page, offline, and work out each formula again.

        Returns the lines of `evidence` that fail, each with its `problem`.

        Example:
            s.verify().empty  # True
        """
        return checking.failed_quotes(self._with_open_file()._runner.store, self.evidence)

    def report(self) -> Report:
        """Return the answer as Markdown text, with citations, conflicts, the reasons for blanks, and sources.

        Example:
            print(s.report())
        """
        with self.read() as state, collector_paused():
            return report(state, exporting.sharing_of(self, state))

    def export(self, path: str | os.PathLike[str], overwrite: bool = False) -> Path:
        """Write the result with its citations to a file, and return the file's path.

        Args:
            path: Its ending picks the format: .md, .html, .xlsx, .csv, .parquet, .json, .graphml or .zip.
            overwrite: True replaces any file. Otherwise only an unchanged earlier export is replaced.

        Example:
            s.export("lakes.xlsx")
        """
        target = Path(path).expanduser()
        if not overwrite:
            exporting.check_replaceable(target, self.settings, exporting.inputs_of(self))
        still = self.at(self.step) if self.status == "running" else self  # so that the agents need not wait
        exporting.export_session(still._with_open_file() if target.suffix.lower() == ".zip" else still, target)
        return target

    def show(self) -> None:
        """Display the workbench, as happens when a session is the last line of a cell.

        Example:
            s.show()
        """
        self.views.display(self)

    @property
    def coverage(self) -> Any:
        """The workbench's table alone, as an ipywidget."""
        return self.views.coverage(self)

    @property
    def graph_view(self) -> Any:
        """The workbench's evidence graph alone, as an ipywidget."""
        return self.views.graph(self)

    # The run

    @property
    def id(self) -> str:
        """The session's name, which `load` takes."""
        return self.path.stem

    @property
    def path(self) -> Path:
        """The file that stores the session."""
        return self._runner.store.path

    @property
    def question(self) -> str:
        """What was asked."""
        return self._runner.state.request.question

    @property
    def plan(self) -> Plan:
        """How the question was understood: its columns, key, conditions and order. Print it for a summary."""
        with self.read() as state:
            return state.plan

    @property
    def settings(self) -> Settings:
        """The model, the sources and the other settings that the session runs with."""
        return self._runner.settings

    @property
    def budget(self) -> Budget:
        """The limits in force, defaults included. `resume(budget=...)` changes them."""
        with self.read() as state:
            return self.settings.limits.fill(state.budget, state.given_rows)

    @property
    def status(self) -> Status:
        """Whether the run is at work, or how it ended. `partial` means that something is missing or unchecked."""
        return self._runner.status

    @property
    def stop_reason(self) -> str | None:
        """Why the run is not running, and what to do if it fell short."""
        with self.read() as state:
            return state.reason or None

    @property
    def usage(self) -> Usage:
        """What was spent: `calls`, `tokens`, `usd`, `searches`, `paid_searches`, `pages`, `seconds` and `by_role`.
        Tokens whose price is unknown are in `unpriced_tokens`, and not in `usd`.
        """
        with self.read() as state:
            return deepcopy(state.usage)

    @property
    def projection(self) -> Projection | None:
        """An estimate of what the remaining rows will cost, or None until one row is done."""
        with self.read() as state:
            return project(state)

    @property
    def download(self) -> tuple[int, int] | None:
        """While the embedded reader downloads, the bytes so far and the bytes in all. Otherwise None."""
        return self._runner.scheduler.download

    @property
    def read_only(self) -> bool:
        """True if this is an earlier state, if it is closed, or if another process is writing it."""
        return not self._runner.store.writable

    def wait(self, timeout: float | None = None) -> Self:
        """Wait until the run ends or pauses. Returns the session.

        It raises `ResearchFailed` if the run failed. Interrupting the wait leaves the agents running. `await s` waits
        too, and lets the workbench take edits meanwhile.

        Args:
            timeout: Raise `TimeoutError` after this many seconds.

        Example:
            s.wait(timeout=60).df
        """
        self._runner.wait(timeout)
        return self

    def __await__(self) -> Generator[Any, None, Self]:
        """As `wait`, but the kernel goes on taking edits from the table."""
        yield from self._runner.until_idle().__await__()
        return self.wait()

    def pause(self) -> Self:
        """Hold each agent at its next step, until you call `resume`. Returns the session.

        Example:
            s.pause()
        """
        background.call(self._runner.pause)
        return self

    def stop(self) -> Self:
        """Cancel the work, and keep what was found. Returns the session.

        Example:
            s.stop()
        """
        background.call(self._runner.stop)
        return self

    def resume(self, budget: Budget | None = None) -> Self:
        """Carry on, and try again what could not be looked up. Returns the session.

        It reads your API keys again first. After a trial, it looks up the other rows.

        Args:
            budget: New limits for the whole session. Those that you leave out stay as they are.

        Example:
            s.resume(searchos.Budget(usd=5)).wait()
        """
        arguments.check_budget(budget)
        background.call(lambda: self._runner.resume_on_request(budget))
        return self

    def refresh(self, budget: Budget | None = None) -> Self:
        """Fetch the sources again in the background, read those that changed, and look for new rows.

        Your edits stay, and `diff` shows what changed. Returns the session.

        Args:
            budget: New limits for the whole session. What it spent before still counts.

        Example:
            s.refresh().wait().diff()
        """
        arguments.check_budget(budget)
        background.call(lambda: self._runner.refresh(budget))
        return self

    def close(self) -> None:
        """Stop the work and release the file, so that another process can write it. You can still read the results.

        Example:
            s.close()
        """
        if not self.read_only:
            self.stop()._runner.scheduler.wait_until_idle()
        background.call(self._runner.close)

    # Edits to cells

    def set(self, row: Any, column: str, value: Any) -> Self:
        """Pin your own value in a cell, and cancel any work on it. Returns the session.

        Setting a key renames the row, and its other cells are looked up again. If a row that is not shown has the
        new name, the two are merged.

        Args:
            row: A label of `df.index`, or a dict of key values.
            column: The column's name.
            value: The value. None pins a blank.

        Example:
            s.set({"Lake": "Lake Geneva"}, "Maximum depth (m)", 309)
        """
        given = None if arguments.is_blank(value) else value
        self._edit("set", (row, column, value), lambda ids: commands.SetValue(*ids.cell(row, column), given))
        return self

    def reject(self, row: Any, column: str, value: Any = None) -> Self:
        """Refuse a cell's value for good, and look for another. Returns the session.

        Args:
            row: A label of `df.index`, or a dict of key values.
            column: The column's name.
            value: By default, the one that the cell shows. To reject a second value in the same cell, name it.

        Example:
            s.reject({"Lake": "Lake Geneva"}, "Maximum depth (m)")
        """
        given = (row, column) if value is None else (row, column, value)
        outcome = self._edit("reject", given, lambda ids: commands.RejectValue(*ids.cell(row, column), value))
        if outcome == "repeated" and value is None:
            warnings.warn("This cell's value was rejected before. Pass value= to reject another.", stacklevel=2)
        return self

    def choose(self, finding: Any) -> Self:
        """Settle a conflict by choosing one of the cell's values. Returns the session.

        Args:
            finding: A line of `evidence`, or the number in its `finding` column.

        Example:
            s.choose(s.evidence.query("value == 251").iloc[0])
        """
        number = arguments.read_finding(finding)
        self._edit("choose", (number,), lambda _: commands.ChooseFinding(number))
        return self

    def accept(self, suggestions: Any, label: str | None = None) -> Self:
        """Take suggested values into the table. Returns the session.

        Args:
            suggestions: Some lines of `suggestions`. Or give a column's name, to accept its suggested labels for
                all rows, including rows that you add later.
            label: With a column's name, accept only this label.

        Example:
            s.accept(s.suggestions.head(3))
        """
        self._edit("accept", *arguments.read_acceptance(suggestions, label))
        return self

    def teach(
        self,
        row: Any,
        column: str,
        quote: str,
        *,
        url: str | None = None,
        start: int | None = None,
        whole_column: bool = False,
    ) -> Self:
        """Fill a cell from words on a stored page, which become its evidence. Returns the session.

        Args:
            row: A label of `df.index`, or a dict of key values.
            column: The column's name.
            quote: The words that give the value.
            url: Which page, if several of the row's pages have those words.
            start: Their offset in the page's text, if it has them more than once.
            whole_column: True also reads the other rows from the same place on their pages.

        Example:
            s.teach({"Lake": "Lake Geneva"}, "Maximum depth (m)", "310 m")
        """
        with self._id_resolver() as labels:
            place = labels.cell(row, column)
        lesson = teaching.teach_command(self, place, quote, url, start, whole_column=whole_column)
        self._edit("teach", (row, column, quote, url, start, whole_column), lambda _: lesson)
        return self

    def repair(self, cells: Iterable[tuple[Any, str]] | None = None, *, again: bool = False) -> Self:
        """Look cells up again, before any other work. Returns the session.

        For a cell that has a value, it looks in a second source.

        Args:
            cells: (row, column) pairs. By default, all that are not found, failed or in conflict.
            again: True repeats a repair that you have made before. Otherwise a repeat does nothing.

        Example:
            s.repair([({"Lake": "Lake Constance"}, "Maximum depth (m)")]).wait()
        """
        if cells is None:
            self._edit("repair", (), lambda _: commands.Repair(again=again))
        else:
            pairs = arguments.read_pairs(cells)
            self._edit("repair", (pairs,), lambda ids: commands.Repair(ids.cells(pairs), again))
        return self

    def confirm(self, cells: Iterable[tuple[Any, str]] | None = None) -> Self:
        """Look for a second, independent source for values that have only one. Returns the session.

        A source that agrees raises `support`, and one that differs makes a conflict. Each cell is tried once.

        Args:
            cells: (row, column) pairs. By default, all.

        Example:
            s.confirm().wait().support
        """
        if cells is None:
            self._edit("confirm", (), lambda _: commands.Confirm())
        else:
            pairs = arguments.read_pairs(cells)
            self._edit("confirm", (pairs,), lambda ids: commands.Confirm(ids.cells(pairs)))
        return self

    def prioritise(self, cells: Iterable[tuple[Any, str]]) -> Self:
        """Move cells that are still waiting to the front of the queue. Returns the session.

        Args:
            cells: (row, column) pairs.

        Example:
            s.prioritise([({"Lake": "Lake Geneva"}, "Maximum depth (m)")])
        """
        pairs = arguments.read_pairs(cells)
        self._edit("prioritise", (pairs,), lambda ids: commands.Prioritise(ids.cells(pairs)))
        return self

    def block(self, host: str) -> Self:
        """Stop using a site, and withdraw its values and the rows that only it listed. Returns the session.

        The agents look for them elsewhere.

        Args:
            host: The site's host name. Its subdomains are blocked too.

        Example:
            s.block("example.org")
        """
        name = arguments.read_host(host)
        self._edit("block", (name,), lambda _: commands.BlockHost(name))
        return self

    # Measuring accuracy

    def sample_cells(self, n: int) -> pd.DataFrame:
        """Draw a random sample of the cells that agents filled, for you to check and `mark`.

        Returns a DataFrame of `row` and `column`. Cells that were drawn before and are still unchecked come first.

        Args:
            n: How many to draw.

        Example:
            cells = s.sample_cells(5)
        """
        return checking.sample_cells(self._runner, self._frames, n)

    def mark(self, row: Any, column: str, right: bool = True) -> Self:
        """Record whether a cell is right. Only cells from `sample_cells` count in `accuracy`. Returns the session.

        Args:
            row: A label of `df.index`, or a dict of key values.
            column: The column's name.
            right: False also rejects the value.

        Example:
            row, column = s.sample_cells(1).iloc[0]
            s.mark(row, column, right=True).accuracy
        """
        if not pd.api.types.is_bool(right):
            raise BadInput(f"`right` is True or False, not {right!r}. To correct the value, use set().")
        self._edit("mark", (row, column, right), lambda ids: commands.MarkCell(*ids.cell(row, column), bool(right)))
        return self

    @property
    def accuracy(self) -> pd.DataFrame:
        """For each column, how many sampled cells were `checked` and `right`, and the 95% interval `low` to `high`."""
        with self.read() as state:
            return checking.accuracy_frame(state)

    # Edits to columns and rows

    def add_column(self, name: str | Column, type: Any = None, *, table: str | None = None, **details: Any) -> Self:
        """Add a column and fill it, from the stored pages first. Returns the session.

        Args:
            name: Its name, or a whole `Column`.
            type: Its type. By default it is guessed from the name, or taken from the formula's result.
            table: Which of `tables` it belongs to. By default, the one whose rows `df` shows.
            **details: Any other argument of `Column`.

        Example:
            s.add_column("Rank", formula='rank() OVER (ORDER BY "Area (km²)" DESC)')
        """
        column = arguments.read_column(name, type, details)
        given = (column.name, column.type, *filter(None, (table, arguments.details_of(column))))
        self._edit("add_column", given, lambda ids: column_commands.AddColumns([column], table, ids.reserved))
        return self

    def edit_column(self, name: str, /, **details: Any) -> Self:
        """Change a column. Returns the session.

        A new `description` or `label` looks the column up again. A new `type` or `unit`, or a new unit in the
        `name`, converts its values and any condition on it. That is refused if a key or a pinned value would not
        fit, or if it would change the unit of values that you passed in.

        Args:
            name: The column's present name.
            **details: The arguments of `Column` to change.

        Example:
            s.edit_column("Maximum depth (m)", name="Maximum depth (ft)")
        """
        arguments.check_details(details)
        given = name, details
        self._edit(
            "edit_column", given, lambda ids: column_commands.EditColumn(ids.column(name), details, ids.reserved)
        )
        return self

    def drop_column(self, name: str) -> Self:
        """Take a column out of the table. Conditions and formulas that use it still work. Returns the session.

        Args:
            name: The column's name. A key cannot be dropped.

        Example:
            s.drop_column("Area (km²)")
        """
        self._edit("drop_column", (name,), lambda ids: column_commands.DropColumn(ids.column(name)))
        return self

    def add_rows(self, keys: Any) -> Self:
        """Add rows, and look up their cells. Returns the session.

        Args:
            keys: The rows' keys, as names, tuples or dicts.

        Example:
            s.add_rows(["Lake Thun", "Lake Zug"]).wait()
        """
        with self._id_resolver() as labels:
            rows = labels.key_list(keys)
        self._edit("add_rows", (rows,), lambda ids: commands.AddRows(ids.keys(rows)))
        return self

    def drop_rows(self, rows: Any) -> Self:
        """Drop rows. The agents will not add them again. Returns the session.

        Args:
            rows: Labels of `df.index`, or dicts of key values.

        Example:
            s.drop_rows([{"Lake": "Lake Lucerne"}])
        """
        labels = [rows] if isinstance(rows, tuple) and self._frames.nested else arguments.as_rows(rows)
        self._edit("drop_rows", (labels,), lambda ids: commands.DropRows(list(map(ids.row, labels))))
        return self

    def merge_rows(self, a: Any, b: Any) -> Self:
        """Merge two rows that are the same thing under different names. Returns the session.

        Args:
            a: The row that keeps its name.
            b: The row that gives `a` its evidence.

        Example:
            s.merge_rows(s.df.index[0], s.df.index[1])
        """
        self._edit("merge_rows", (a, b), lambda ids: commands.MergeRows(ids.row(a), ids.row(b)))
        return self

    # Edits in words, and undoing

    def steer(self, text: str) -> Self:
        """Change the plan in words. The reply goes to `answer` and `conversation`. Returns the session.

        Args:
            text: An order to add or drop columns or rows, change the conditions or the order, or block a site.

        Example:
            s.steer("only Area above 200").wait()
        """
        editor.send_message(self._runner, "steer", text)
        return self

    def ask(self, text: str) -> Self:
        """Ask a follow-up question. The reply goes to `answer` and `conversation`. Returns the session.

        Args:
            text: The question. To answer it, the table may get more rows or columns, but never loses any.

        Example:
            s.ask("How deep is Lake Geneva?").wait().answer
        """
        editor.send_message(self._runner, "ask", text)
        return self

    def undo(self, step: int | None = None) -> Self:
        """Reverse your latest edit or steer. Returns the session.

        After a rejection, a correction, a repair or a new description, this also takes back what the agents read
        because of it. What they spent stays spent.

        Args:
            step: Reverse one of the agents' `decisions` instead. Give its index there.

        Example:
            s.drop_column("Area (km²)").undo()
        """
        editor.undo(self._runner, step)
        return self

    # Versions

    @property
    def step(self) -> int:
        """The number of the latest event in the session's log. Keep it, to come back to this state with `at`."""
        with self.read() as state:
            return state.step

    def events(self) -> list[Record]:
        """Return the session's log, as a list of (`step`, `at`, `event`). `at` is the time.

        Example:
            s.events()[-1]
        """
        with self.read():
            return self._with_open_file()._runner.store.records()

    def at(self, step: int) -> Self:
        """Return the session as it was after a step. The result is read-only.

        Args:
            step: An earlier value of `step`. A negative one counts back from the latest, which is -1.

        Example:
            before = s.step
            s.drop_column("Area (km²)").at(before).df
        """
        last = self.step
        if not pd.api.types.is_integer(step) or not -last <= step <= last:
            raise BadInput(f"There is no step {step!r}. This session has steps 0 to {last:,}.")
        return type(self)(self._runner.at(int(step) % (last + 1)), self._frames)

    def branch(self) -> Self:
        """Return a copy that you can edit separately. It starts with this session's pages and spending.

        A copy made during a run is stopped until you resume it.

        Example:
            copy = s.branch()
        """
        fork = workspace.branch(self._with_open_file()._runner)
        session = fork.session = type(self)(fork, self._frames)
        return session

    def diff(self, other: "Session | int | None" = None) -> pd.DataFrame:
        """Return the values that differ from those of another version, as a DataFrame.

        Its columns are `row`, `key`, `column`, `change`, `old`, `new`, `old_quote`, `new_quote`, `old_url` and
        `new_url`.

        Args:
            other: A session or a step. By default, this session before its latest refresh.

        Example:
            s.refresh().wait().diff()
        """
        if other is None:
            other = Session(self._runner.before_refresh(), self._frames)
        earlier = other if isinstance(other, Session) else self.at(other)
        with earlier.read() as state:
            before = shown_cells(state, earlier._frames, by_id=earlier.path == self.path)
        with self.read() as state:
            return differences(before, shown_cells(state, self._frames, by_id=earlier.path == self.path))

    # For views

    @contextmanager
    def read(self) -> Iterator[State]:
        """Return a context that gives the live state, for a view of your own.

        The agents wait while you hold it, so copy what you need and change nothing.

        Example:
            with s.read() as state:
                status = state.status
        """
        with self._runner.store.lock:
            self._runner.catch_up()
            yield self._runner.state

    def watch(self, watcher: Callable[[Change], None]) -> Callable[[], None]:
        """Have a function called after each event. Returns another function, which stops the calls.

        Args:
            watcher: It is told what changed. It runs on the agents' thread, so it must be quick and never raise.

        Example:
            changes = []
            stop_watching = s.watch(changes.append)
        """
        return self._runner.store.watch(watcher)

    def page_text(self, finding: Finding) -> str:
        """Return the stored text of the page that a finding quotes. The finding's offsets point into this text.

        Args:
            finding: A finding from the state that `read` gives.

        Example:
            with s.read() as state:
                finding = state.coverage.findings[0]
            text = s.page_text(finding)
        """
        return self._runner.store.text(finding.source)

    def by_hand(self) -> AbstractContextManager[None]:
        """Return a context in which edits count as made in the workbench.

        Such an edit is always carried out, and stays in force when the notebook is run again.

        Example:
            with s.by_hand():
                s.set({"Lake": "Lake Geneva"}, "Maximum depth (m)", 309)
        """
        return editor.by_hand()

    def _edit(
        self, name: str, given: Sequence[Any], command: Callable[[IdResolver], commands.Command]
    ) -> editor.EditOutcome:
        with self._id_resolver() as labels:
            call = labels.call(name, given)
        return editor.make_edit(self._runner, call, lambda state: command(IdResolver(state, self._frames)))

    @contextmanager
    def _id_resolver(self) -> Iterator[IdResolver]:
        with self.read() as state:
            yield IdResolver(state, self._frames)

    def _with_open_file(self) -> Self:
        """This session or, if it is closed, a read-only view that has its file open."""
        return self if self._runner.store.close.alive else self.at(-1)

    def _ipython_display_(self) -> None:
        self.show()

    def _display_(self) -> Any:
        """What marimo shows."""
        return self.views.workbench(self)

    def __repr__(self) -> str:
        return f"<Session {self.id} {self.status}: {redact(self.question)[:60]!r}>"

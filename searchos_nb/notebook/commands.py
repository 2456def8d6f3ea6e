"""The commands that the workbench can send. Each edit calls the matching method of Session."""

import re
from base64 import b64encode
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from searchos_nb.errors import BadInput
from searchos_nb.notebook.feed import PatchFeed
from searchos_nb.notebook.inspector import review_queue, sample_queue, source_reliance
from searchos_nb.notebook.page_viewer import PageViewer, teach_arguments, teach_preview
from searchos_nb.notebook.pasting import Paste, PasteReader, read_lines
from searchos_nb.notebook.topics import OWN_PREFIX, Topic
from searchos_nb.notebook.undo import RowsBefore
from searchos_nb.session import Session, teaching
from searchos_nb.session.exporting import sharing_of
from searchos_nb.session.stored_pages import StoredPage
from searchos_nb.settings import Budget
from searchos_nb.state import Row, sampling
from searchos_nb.values import coerce

SAMPLE_SIZE = 20  # cells
MAX_CELLS = 200  # that one action may change: each is an edit of its own, and undoing one reads the whole log again

DOWNLOAD_FORMATS = ("xlsx", "csv", "html")
LARGEST_DOWNLOAD = 50 * 2**20  # bytes
WORDS_IN_A_NAME = 8


def _with_loss_notice(edit: Callable[..., None]) -> Callable[..., str | None]:
    """Make a command reply with a notice of any rows or values that its edit took out of sight."""

    @wraps(edit)
    def perform(self: "WorkbenchCommands", *args: Any, **named: Any) -> str | None:
        with self._session.read() as state:
            before = RowsBefore(state)
        edit(self, *args, **named)
        with self._session.read() as state:
            return before.losses(state)

    return perform


class WorkbenchCommands:
    """The commands, as public methods. They name rows and columns by id."""

    def __init__(self, feed: PatchFeed) -> None:
        self._feed = feed
        self._viewer = PageViewer()

    # Looking

    def select(self, row: int, column: str) -> None:
        self._feed.selection = row, column

    def draw_graph(self) -> None:
        self._feed.draws_graph = True

    def detail(self, detailed: bool) -> None:
        self._feed.detailed = detailed

    def replay(self, step: int | None) -> None:
        self._feed.replay(step)

    def report(self) -> str | None:
        return self._feed.shown.report()._repr_html_()

    def download(self, suffix: str) -> Topic:
        return _export_for_download(self._feed.shown, suffix)

    def reliance(self, url: str) -> Topic:
        with self._feed.shown.read() as state:
            return source_reliance(state, url)

    def labels(self, column: str) -> list[str]:
        return self._feed.session.labels(self._column_name(column))

    def page(self, source: str, finding: int | None, **part: Any) -> Topic:
        with self._feed.shown.read() as state:
            quoted = None if finding is None else state.coverage.findings.get(finding)
        return self._viewer.show(StoredPage(self._feed.shown, source), quoted, **part)

    # The run

    def pause(self) -> None:
        self._session.pause()

    def resume(self, **limits: str) -> None:
        amounts: dict[str, Any] = {
            unit: float(text) if unit == "usd" else int(float(text)) for unit, text in limits.items()
        }
        self._session.resume(Budget(**amounts) if limits else None)

    def stop(self) -> None:
        self._session.stop()

    def steer(self, text: str) -> None:
        self._session.steer(text)

    def ask(self, text: str) -> None:
        self._session.ask(text)

    def undo(self) -> None:
        self._require_present()
        self._feed.undo.undo()

    # Cells

    @_with_loss_notice
    def set(self, row: int, column: str, text: str) -> None:
        self._set(self._row(row), column, text)

    @_with_loss_notice
    def clear(self, rows: list[int], columns: list[str]) -> None:
        """Pin blanks. In a range, keys and cells that have no value are left alone."""
        if len(rows) == len(columns) == 1:
            return self._set(self._row(rows[0]), columns[0], "")
        with self._session.read() as state:
            researched = [column for column in columns if column in state.plan.columns]
            blanks = [
                (row, self._column_name(column), None)
                for row in map(self._row, rows)
                for column in researched
                if column not in state.plan.table(row.table).key and state.coverage.value(row, column) is not None
            ]
        return self._apply(Paste(values=list(blanks)), f"deleting {len(blanks):,} values")

    @_with_loss_notice
    def paste(self, text: str, rows: list[int], columns: list[str], selected: list[int]) -> None:
        """Paste text into the grid.

        `rows` and `columns` are as on the screen, from the selection on. `selected` is its height and width.
        """
        lines = read_lines(text)
        first = self._row(rows[0])
        if selected == [1, 1] and [len(line) for line in lines] == [1]:
            return self._set(first, columns[0], lines[0][0])
        with self._session.read() as state:
            reader = PasteReader(state, first.table, self._feed.own.headings)
            paste = reader.cells(text, [self._row(row) for row in rows], columns, selected)
        return self._apply(paste, "the paste")

    @_with_loss_notice
    def reject(self, row: int, column: str, text: str) -> None:
        found_row, name = self._require_unchanged(row, column, text)
        with self._session.read() as state:
            value = state.coverage.value(found_row, column)
        self._session.reject(found_row, name, value=value)

    @_with_loss_notice
    def choose(self, finding: int) -> None:
        self._session.choose(finding)

    def accept(self, finding: int) -> None:
        self._session.accept(finding)

    def accept_label(self, column: str, label: str) -> None:
        self._session.accept(self._column_name(column), label)

    def repair(self, rows: list[int], columns: list[str]) -> None:
        self._session.repair(self._cells(rows, columns))

    def confirm(self, rows: list[int], columns: list[str]) -> None:
        self._session.confirm(self._cells(rows, columns))

    def prioritise(self, rows: list[int], columns: list[str]) -> None:
        self._session.prioritise(self._cells(rows, columns))

    def block(self, host: str) -> None:
        self._session.block(host)

    # Checking

    def review(self) -> list[Topic]:
        with self._feed.shown.read() as state:
            return review_queue(state)

    def sample(self) -> list[Topic]:
        """The cells of the random sample to check. A new one is drawn only when the last is finished."""
        with self._session.read() as state:
            unchecked = len(sampling.unchecked_cells(state))
        self._session.sample_cells(unchecked or SAMPLE_SIZE)
        with self._session.read() as state:
            return sample_queue(state)

    @_with_loss_notice
    def mark(self, row: int, column: str, text: str, right: bool) -> None:
        self._session.mark(*self._require_unchanged(row, column, text), right=right)

    def approve(self, row: int, column: str, text: str) -> None:
        """Mark a value as right. In a conflict, that chooses it."""
        found_row, name = self._require_unchanged(row, column, text)
        with self._session.read() as state:
            cell = (state.coverage.row_holding(found_row, column) or found_row).cell(column)
            disputed = cell.verdict.winner if cell.in_conflict else None
        if disputed:
            self._session.choose(disputed.id)
        else:
            self._session.mark(found_row, name, right=True)

    @_with_loss_notice
    def teach(self, row: int, column: str, whole_column: bool, **span: Any) -> None:
        words = teach_arguments(self._session, **span)
        self._session.teach(self._row(row), self._column_name(column), **words, whole_column=whole_column)

    def preview(self, row: int, column: str, **span: Any) -> Topic:
        self._column_name(column)  # it may have gone
        words = teach_arguments(self._session, **span)
        lesson = teaching.teach_command(self._session, (self._row(row).id, column), **words, whole_column=True)
        with self._session.read() as state:
            return teach_preview(state, lesson)

    # Columns

    def add_column(self, table: str, details: dict[str, Any]) -> None:
        name = details.pop("name").strip()
        self._session.add_column(name, details.pop("type") or None, table=table, **details)

    @_with_loss_notice
    def edit_column(self, column: str, details: dict[str, Any]) -> None:
        self._session.edit_column(self._column_name(column), **{field: text.strip() for field, text in details.items()})

    def drop_column(self, column: str) -> None:
        self._session.drop_column(self._column_name(column))

    # Rows

    @_with_loss_notice
    def add_rows(self, text: str) -> None:
        """Add a row for each line, as typed or as a spreadsheet copies it. Under headings, lines give values too."""
        with self._session.read() as state:
            paste = PasteReader(state, state.plan.main.name, self._feed.own.headings).rows(text)
        self._apply(paste, "the paste" if paste.values else "adding rows")

    def restore(self, row: int) -> None:
        """Bring an excluded row into the table.

        The criteria that keep it out are overruled. If a condition does, it is added as the user's own, to which none
        applies.
        """
        excluded = self._row(row)
        with self._session.read() as state:
            plan = state.plan
            failed = [test.column for test, met in state.coverage.test_conditions(excluded) if met is False]
            parts = zip(plan.main.key, excluded.key, strict=True)
            key = {plan.column_name(column): part for column, part in parts if part is not None}
            name = state.coverage.row_name(excluded)
        with self._feed.undo.as_one_action(f"restoring {name}"):
            if set(failed) <= set(plan.criteria):
                for criterion in failed:
                    self._session.set(excluded, plan.column_name(criterion), True)
            else:
                self._session.add_rows([key])

    def drop_rows(self, rows: list[int]) -> None:
        self._session.drop_rows([self._row(row) for row in rows])

    @_with_loss_notice
    def merge_rows(self, rows: list[int]) -> None:
        self._session.merge_rows(*map(self._row, rows))

    def _set(self, row: Row, column: str, text: str) -> None:
        """Set a cell from typed text. One of a conflict's values is chosen instead, so that it keeps its citation."""
        name = self._column_name(column)
        with self._session.read() as state:
            holder = state.coverage.row_holding(row, column)
            findings = []
            if holder and text.strip() and holder.cell(column).in_conflict:
                verdict = holder.cell(column).verdict
                value = coerce(text, state.plan.columns[column])
                findings = [found.id for found in (verdict.winner, *verdict.rivals) if found and found.value == value]
        if findings:
            self._session.choose(findings[0])
        else:
            self._session.set(row, name, text)

    def _require_unchanged(self, row: int, column: str, text: str) -> tuple[Row, str]:
        """Find a cell's row and column name, and raise BadInput if it no longer shows the `text` that the user saw."""
        found_row = self._row(row)
        name = self._column_name(column)
        with self._session.read() as state:
            if state.coverage.cell_text(found_row, column) != text:
                raise BadInput("The value has just changed, so nothing was done.")
        return found_row, name

    def _apply(self, paste: Paste, description: str) -> None:
        """Make a paste's edits as one action, which one Undo reverses."""
        if len(paste.values) > MAX_CELLS:
            raise BadInput(f"That would change {len(paste.values):,} cells, and {MAX_CELLS} can be changed at once.")
        with self._feed.undo.as_one_action(description):
            if paste.new_rows:
                self._session.add_rows(paste.new_rows)
            for row, name, value in paste.values:
                self._session.set(row, name, value)

    def _require_present(self) -> None:
        """Raise BadInput while a past step is being replayed."""
        if self._feed.shown is not self._feed.session:
            raise BadInput("This is a replay. Go back to the present to change the session.")

    @property
    def _session(self) -> Session:
        self._require_present()
        return self._feed.session

    def _row(self, row_id: int) -> Row:
        with self._session.read() as state:
            if (row := state.coverage.row(row_id)) is None:
                raise BadInput("That row is no longer in the table.")
            return row

    def _column_name(self, column: str) -> str:
        plan = self._feed.session.plan
        if column not in plan.columns:
            own = column.startswith(OWN_PREFIX)
            raise BadInput("That column is your DataFrame's own." if own else "That column is no longer in the table.")
        return plan.column_name(column)

    def _cells(self, rows: list[int], columns: list[str]) -> list[tuple[Row, str]]:
        """The cells of a range, but for those that wait on a foreign key and so have nothing to look up yet."""
        with self._session.read() as state:
            pairs = ((row, column) for row in map(self._row, rows) for column in columns)
            return [
                (row, name)
                for row, column in pairs
                if (name := self._column_name(column)) and state.coverage.row_holding(row, column)
            ]


def _export_for_download(session: Session, suffix: str) -> Topic:
    """Export a session into a message, since the browser may be on another machine than the kernel."""
    if suffix not in DOWNLOAD_FORMATS:
        raise BadInput(f"There is no download of {suffix!r}.")
    with session.read() as state:
        words = re.findall(r"\w+", sharing_of(session, state).text(session.question).lower())
    name = f"{'-'.join(words[:WORDS_IN_A_NAME])[:60] or 'table'}.{suffix}"
    with TemporaryDirectory() as folder:
        path = session.export(Path(folder, name))
        if path.stat().st_size > LARGEST_DOWNLOAD:
            raise BadInput(f"The file is over {LARGEST_DOWNLOAD // 2**20} MB. Write it with export({name!r}).")
        return {"name": name, "base64": b64encode(path.read_bytes()).decode()}

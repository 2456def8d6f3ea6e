"""Waits for a session while showing its progress on standard error, and then prints and exports its result."""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.live import Live
from rich.markdown import Markdown, MarkdownElement, TableElement
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from searchos_nb.cli import terminal
from searchos_nb.errors import ResearchFailed
from searchos_nb.report import FORMATS
from searchos_nb.session import Session
from searchos_nb.session.exporting import check_replaceable
from searchos_nb.settings import Settings
from searchos_nb.state import Row, State

TICK = 0.1  # seconds
LOG_EVERY = 1.0  # seconds, at first; a long run logs less often
RESERVED_LINES = 7  # of the window, which the table leaves free

FILLED = ("found", "inferred", "computed", "conflict", "given", "pinned")
BLANKS = {"empty": "·", "searching": "…", "not_found": "not found", "failed": "could not look"}


def add_output_options(parser: argparse.ArgumentParser, *, progress: bool = True) -> None:
    """Add the options that say how a result is printed and exported."""
    group = parser.add_argument_group("output")
    group.add_argument("-f", "--format", choices=("markdown", "json", "csv"), default="markdown", help="what to print")
    group.add_argument(
        "-o",
        "--output",
        type=export_path,
        action="append",
        default=[],
        metavar="FILE",
        help=f"export to {', '.join(FORMATS)}; may be repeated",
    )
    group.add_argument("--overwrite", action="store_true", help="replace files that are not earlier exports, too")
    if progress:
        group.add_argument("--quiet", action="store_true", help="show no progress")


def export_path(name: str) -> Path:
    """Read an output file's name. It is checked with the arguments, before anything is spent."""
    path = Path(name).expanduser()
    if path.suffix.lower() not in FORMATS or path.is_dir():
        raise argparse.ArgumentTypeError(f"{name!r} must be a file whose name ends in one of {', '.join(FORMATS)}")
    return path


def wait_and_report(session: Session, args: argparse.Namespace, summary: Callable[[Session], str] | None = None) -> int:
    """Wait for a session, print and export its result, and give the exit status. `summary` adds a closing line."""
    status = 0
    try:
        show_progress(session, quiet=args.quiet)
    except KeyboardInterrupt:
        status = terminal.INTERRUPTED
        if not session.read_only:
            session.stop()
    failed = session.status == "failed"
    has_nothing = failed and session.evidence.empty
    if not has_nothing or args.format == "json":
        print_result(session, args.format)
    if not has_nothing:  # or it would replace an earlier export
        for path in args.output:
            session.export(path, args.overwrite)
    if failed:
        raise ResearchFailed(session.stop_reason)
    if summary:
        terminal.print_stderr(summary(session))
    terminal.print_stderr(_closing_line(session))
    return status


def print_result(session: Session, form: str) -> None:
    """Print a session's result as "markdown", "json" or "csv"."""
    if form == "markdown":
        return print_markdown(session.report())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"result.{form}")
        session.export(path)
        text = path.read_text(encoding="utf-8-sig")
    return terminal.print_json(json.loads(text)) if form == "json" else terminal.print_text(text)


def check_outputs(args: argparse.Namespace, inputs: Sequence[Path] = ()) -> None:
    """Refuse an output that would replace a file of the user's, before anything is spent."""
    if args.overwrite:
        return
    for path in args.output:
        check_replaceable(path, Settings.preview(), inputs)


def _closing_line(session: Session) -> str:
    usage = session.usage
    spent = _cost_in_words(usage.usd, usage.unpriced_tokens)
    cost = f"Model calls: {usage.calls:,}, for {spent}." if usage.calls else ""
    cost += f" Paid searches: {usage.paid_searches:,}." if usage.paid_searches else ""
    more = f"`searchos resume {session.id}` carries on." if session.status == "stopped" else ""
    return f"Session {session.id} is {session.status}. {session.stop_reason or ''} {cost} {more}"


def show_progress(session: Session, *, quiet: bool = False) -> None:
    """Wait until a session ends, drawing its table in a terminal, or writing a line now and then to a log."""
    screen = terminal.console(stderr=True)
    if quiet:
        _draw_until_done(session, lambda: None)
    elif screen.is_interactive:
        with Live(console=screen, auto_refresh=False, transient=True, vertical_overflow="crop") as live:
            _draw_until_done(
                session, lambda: live.update(Group(*_live_view(session, screen.height - RESERVED_LINES)), refresh=True)
            )
    else:
        _draw_until_done(session, _ProgressLog(session).write)


def _draw_until_done(session: Session, draw: Callable[[], None]) -> None:
    with suppress(ResearchFailed):
        while True:
            began = time.monotonic()
            draw()
            with suppress(TimeoutError):  # the agents wait while a view is drawn, so a large table is drawn seldom
                session.wait(max(TICK, 10 * (time.monotonic() - began)))
                return


class _ProgressLog:
    """Progress as occasional lines, for when standard error is a file or a pipe."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._last = ""
        self._began = self._due = time.monotonic()

    def write(self) -> None:
        if (now := time.monotonic()) < self._due:
            return
        with self._session.read() as state:
            counts = _progress_line(state) if state.coverage.findings else ""
        text = " ".join(filter(None, (counts, _download_line(self._session))))
        if text not in ("", self._last):
            terminal.print_stderr(text)
            self._last = text
            self._due = now + max(LOG_EVERY, (now - self._began) / 10)


def _live_view(session: Session, most_rows: int) -> Iterator[RenderableType]:
    with session.read() as state:
        table = _live_table(state, max(1, most_rows))
        counts = _progress_line(state)
        step = state.activity[-1][1] if state.activity else None
    yield from (table, terminal.one_line(counts, "bold"), Text("Ctrl-C stops, and keeps what was found.", "dim"))
    if download := session.download:
        yield from (terminal.one_line(_download_line(session)), ProgressBar(download[1], download[0], width=40))
    elif step:
        doing = terminal.one_line(f"{step.action}: {step.detail}", "dim")
        doing.no_wrap = True
        doing.overflow = "ellipsis"
        yield doing


def _live_table(state: State, most_rows: int) -> Table:
    plan = state.plan
    table = Table(box=None, pad_edge=False)
    for column in plan.shown_columns:
        justify = "right" if plan.columns[column].numeric else "left"
        table.add_column(terminal.one_line(plan.column_name(column)), justify=justify, no_wrap=True, max_width=40)  # type: ignore[arg-type]
    rows = state.coverage.answer_rows() if plan.columns else []
    for row in rows[:most_rows]:
        table.add_row(*(_cell(state, row, column) for column in plan.shown_columns))
    return table


def _cell(state: State, row: Row, column: str) -> Text:
    if (how := state.cell_state(row, column)) in BLANKS:
        return Text(BLANKS[how], "dim")
    return terminal.one_line(state.coverage.cell_text(row, column))


def _progress_line(state: State) -> str:
    plan = state.plan
    usage = state.usage
    if not plan.columns:
        return "Planning."
    rows = state.coverage.answer_rows()
    columns = [column for column in plan.shown_columns if column not in plan.answer_table.key]
    cells = Counter(state.cell_state(row, column) for row in rows for column in columns)
    filled = sum(count for kind, count in cells.items() if kind in FILLED)
    parts = [f"Rows: {len(rows):,}", f"cells: {filled:,} of {cells.total():,}", f"pages read: {usage.pages:,}"]
    if usage.calls:
        parts += [f"model calls: {usage.calls:,}", _cost_in_words(usage.usd, usage.unpriced_tokens)]
    return ", ".join(parts) + "."


def _cost_in_words(usd: float, unpriced_tokens: int) -> str:
    parts = [f"${usd:.4f}"] if usd or not unpriced_tokens else []
    if unpriced_tokens:
        parts.append(f"{unpriced_tokens:,} tokens at an unknown price")
    return " and ".join(parts)


def _download_line(session: Session) -> str:
    if not (download := session.download):
        return ""
    return f"Downloading the reader, once: {download[0] / 1e6:,.0f} of {download[1] / 1e6:,.0f} MB."


class _WrappedTable(TableElement):
    """A table whose long values are wrapped. Rich would cut them short to fit the window."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class _WrappedMarkdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = {**Markdown.elements, "table_open": _WrappedTable}


def print_markdown(text: str) -> None:
    """Print Markdown: formatted in a terminal, and as it is for a file or a pipe."""
    if sys.stdout.isatty():
        terminal.console().print(_WrappedMarkdown(terminal.without_controls(text), hyperlinks=False))
    else:
        terminal.print_text(text)

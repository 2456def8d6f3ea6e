"""A running session on standard error: its table as it fills, or for a log, a line now and then."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from searchos_nb.cli import terminal
from searchos_nb.errors import ResearchFailed
from searchos_nb.session import Session
from searchos_nb.state import Row, State
from searchos_nb.values import show

TICK = 0.1  # seconds
LOG_EVERY = 1.0  # seconds, at first; a long run logs less often
OTHER_LINES = 7  # of the window, which the table leaves free

FILLED = ("found", "inferred", "conflict", "given", "pinned")
BLANKS = {"empty": "·", "searching": "…", "not_found": "not found", "failed": "could not look"}


def follow(session: Session, *, quiet: bool = False) -> None:
    """Return when the session ends, however it does."""
    screen = terminal.console(stderr=True)
    if quiet:
        _poll(session, lambda: None)
    elif screen.is_interactive:
        with Live(console=screen, auto_refresh=False, transient=True, vertical_overflow="crop") as live:
            _poll(session, lambda: live.update(Group(*_view(session, screen.height - OTHER_LINES)), refresh=True))
    else:
        _poll(session, _Log(session).write)


def _poll(session: Session, draw: Callable[[], None]) -> None:
    with suppress(ResearchFailed):
        while True:
            began = time.monotonic()
            draw()
            with suppress(TimeoutError):  # the agents wait while a view is drawn, so a large table is drawn seldom
                session.wait(max(TICK, 10 * (time.monotonic() - began)))
                return


class _Log:
    def __init__(self, session: Session) -> None:
        self._session, self._last = session, ""
        self._began = self._due = time.monotonic()

    def write(self) -> None:
        if (now := time.monotonic()) < self._due:
            return
        with self._session.read() as state:
            counts = _counts(state) if state.coverage.findings else ""
        if (text := " ".join(filter(None, (counts, _download(self._session))))) not in ("", self._last):
            terminal.say(text)
            self._last, self._due = text, now + max(LOG_EVERY, (now - self._began) / 10)


def _view(session: Session, most_rows: int) -> Iterator[RenderableType]:
    with session.read() as state:
        table, counts = _table(state, max(1, most_rows)), _counts(state)
        step = state.activity[-1][1] if state.activity else None
    yield from (table, terminal.line(counts, "bold"), Text("Ctrl-C stops, and keeps what was found.", "dim"))
    if download := session.download:
        yield from (terminal.line(_download(session)), ProgressBar(download[1], download[0], width=40))
    elif step:
        doing = terminal.line(f"{step.action}: {step.detail}", "dim")
        doing.no_wrap, doing.overflow = True, "ellipsis"
        yield doing


def _table(state: State, most_rows: int) -> Table:
    plan, table = state.plan, Table(box=None, pad_edge=False)
    for column in plan.shown:
        justify = "right" if plan.columns[column].numeric else "left"
        table.add_column(terminal.line(plan.name(column)), justify=justify, no_wrap=True, max_width=40)  # type: ignore[arg-type]
    for row in state.coverage.shown()[:most_rows] if plan.columns else ():
        table.add_row(*(_cell(state, row, column) for column in plan.shown))
    return table


def _cell(state: State, row: Row, column: str) -> Text:
    if (how := state.cell_state(row, column)) in BLANKS:
        return Text(BLANKS[how], "dim")
    return terminal.line(show(state.coverage.value(row, column), state.plan.columns[column]))


def _counts(state: State) -> str:
    plan, usage = state.plan, state.usage
    if not plan.columns:
        return "Planning."
    rows, columns = state.coverage.shown(), [column for column in plan.shown if column not in plan.main.key]
    cells = Counter(state.cell_state(row, column) in FILLED for row in rows for column in columns)
    parts = [f"Rows: {len(rows):,}", f"cells: {cells[True]:,} of {cells.total():,}", f"pages read: {usage.pages:,}"]
    if usage.calls:
        parts += [f"model calls: {usage.calls:,}", spent(usage.usd, usage.unpriced_tokens)]
    return ", ".join(parts) + "."


def spent(usd: float, unpriced_tokens: int) -> str:
    parts = [f"${usd:.4f}"] if usd or not unpriced_tokens else []
    return " and ".join(parts + [f"{unpriced_tokens:,} tokens at an unknown price"] * bool(unpriced_tokens))


def _download(session: Session) -> str:
    if not (download := session.download):
        return ""
    return f"Downloading the reader, once: {download[0] / 1e6:,.0f} of {download[1] / 1e6:,.0f} MB."

"""Displays a session: its widget, and the plain table that a saved notebook shows when it has no kernel."""

import logging
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import traitlets
from anywidget import AnyWidget
from IPython.core.getipython import get_ipython
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from searchos_nb.errors import BadInput, SearchOSError
from searchos_nb.notebook.commands import WorkbenchCommands
from searchos_nb.notebook.feed import PatchFeed, UpdateThread
from searchos_nb.report import html_table
from searchos_nb.session import Session
from searchos_nb.session.exporting import sharing_of

Part = Literal["all", "table", "graph"]

SAVED_TABLE_INTERVAL = 2  # seconds

# JupyterLab ignores HTML in a widget's own output, so this is a second one. A live workbench hides it, and it hides
# the "model not found" that a workbench leaves when its kernel has gone.
SAVED_TABLE_STYLE = """<style>
:is(.jp-OutputArea-child, .output_area):has(.searchos-live) + :has(.searchos-saved),
.jp-OutputArea-child:has(+ * .searchos-saved) > .jupyter-widgets:not(:has(*)) { display: none; }
</style>"""

STATIC = Path(__file__).parent / "static"

logger = logging.getLogger("searchos")


class Workbench(AnyWidget):
    """The widget of a session. Its data travels in messages, so its only state is which part it shows."""

    _esm = STATIC / "workbench.js"
    part = traitlets.Unicode().tag(sync=True)

    def __init__(self, feed: PatchFeed, part: Part) -> None:
        self._feed = feed
        self._commands = WorkbenchCommands(feed)
        super().__init__(part=part, layout={"flex": "1 1 auto", "min_width": "0", "width": "100%"})
        self.on_msg(lambda _widget, message, _buffers: self.send(reply_to(message, self._perform)))
        feed.draws_graph |= part == "graph"
        feed.attach(self.send)  # unasked, since a kernel that is busy with the next cell could not answer

    def close(self) -> None:
        if self.comm is not None:
            self._feed.detach(self.send)
        super().close()

    def _perform(self, name: str, args: dict[str, Any]) -> Any:
        if name == "sync":
            return self._feed.catch_up(self.send, **args)
        with self._feed.session.by_hand():
            result = find_command(self._commands, name)(**args)
        self._feed.flush()  # before the reply, so that an edit never flickers back to the old value
        return result


class SavedTable:
    """The cited table as plain HTML beside the workbench. One display id keeps every copy up to date."""

    def __init__(self, session: Session, shell: InteractiveShell) -> None:
        self._session = session
        self._id = f"searchos-{session.id}-{id(self)}"
        self._step_after_cell = 0
        self._lock = threading.Lock()  # so that an older table never overtakes a newer
        updater = UpdateThread(lambda: self._publish(update=True), SAVED_TABLE_INTERVAL)
        session.watch(lambda _: updater.wake())
        shell.events.register("post_run_cell", self._after_cell)

    def show(self) -> None:
        self._publish(update=False)

    def _after_cell(self, _result: object) -> None:
        """Update the table after each cell too, since nbconvert hears no updates from the background."""
        if (step := self._session.step) != self._step_after_cell:
            self._step_after_cell = step
            self._publish(update=True)

    def _publish(self, *, update: bool) -> None:
        with self._lock:
            with self._session.read() as state:
                table = html_table(state, sharing=sharing_of(self._session, state))
                when = datetime.fromtimestamp(state.updated, UTC)
            dated = f"<p><small>As of {when:%F %H:%M} UTC.</small></p>"
            html = f'<div class="searchos-saved">{SAVED_TABLE_STYLE}{table}{dated}</div>'
            bundle = {"text/html": html, "text/plain": repr(self._session)}
            display(bundle, raw=True, display_id=self._id, update=update)  # type: ignore[no-untyped-call]


@dataclass
class _SessionWidgets:
    feed: PatchFeed
    widgets: dict[Part, Workbench] = field(default_factory=dict)
    saved: SavedTable | None = None
    in_marimo: list[Workbench] = field(default_factory=list)


# A widget lives as long as its kernel, and so does its session.
_widgets_by_session: dict[Session, _SessionWidgets] = {}
_detailed = False


def widget_of(session: Session, part: Part) -> Workbench:
    """The session's widget for a part. It is made once, since each widget carries its own copy of the script."""
    if session not in _widgets_by_session:
        _widgets_by_session[session] = _SessionWidgets(PatchFeed(session, detailed=_detailed))
    shown = _widgets_by_session[session]
    if _in_marimo():
        return _for_marimo(shown, part)
    if part not in shown.widgets or shown.widgets[part].comm is None:
        shown.widgets[part] = Workbench(shown.feed, part)
    return shown.widgets[part]


def display_session(session: Session) -> None:
    """Display a session: as the workbench in a notebook, and as text in a terminal."""
    if _in_marimo():
        sys.modules["marimo"].output.append(widget_of(session, "all"))
        return
    shell = get_ipython()
    if shell is None or not hasattr(shell, "kernel"):  # a terminal
        print(repr(session), session.df, sep="\n")
        return
    display(widget_of(session, "all"))  # type: ignore[no-untyped-call]
    shown = _widgets_by_session[session]
    shown.saved = shown.saved or SavedTable(session, shell)
    shown.saved.show()


def set_detailed(detailed: bool | None) -> bool:
    """Set whether every Agents tab lists each step, and give the new setting. None switches it over."""
    global _detailed
    _detailed = not _detailed if detailed is None else detailed
    for shown in _widgets_by_session.values():
        shown.feed.detailed = _detailed
        shown.feed.flush()
    return _detailed


def _in_marimo() -> bool:
    return "marimo" in sys.modules and bool(sys.modules["marimo"].running_in_notebook())


def _for_marimo(shown: _SessionWidgets, part: Part) -> Workbench:
    """Make a widget for one output, since marimo cuts a widget off, unannounced, when its cell runs again."""
    for widget in shown.in_marimo:
        if getattr(widget.comm, "_closed", False):
            widget.close()
    shown.in_marimo = [*(widget for widget in shown.in_marimo if widget.comm), Workbench(shown.feed, part)]
    return shown.in_marimo[-1]


def find_command(commands: object, name: str) -> Callable[..., Any]:
    """Find a command among the public methods of `commands`. Raises BadInput if there is none of that name."""
    if name.startswith("_") or not callable(method := getattr(commands, name, None)):
        raise BadInput(f"There is no command {name!r}. Reload the page.")
    return method  # type: ignore[no-any-return]


def reply_to(message: dict[str, Any], perform: Callable[[str, dict[str, Any]], Any]) -> dict[str, Any]:
    """Perform a command, and make the reply to it. A failure gets one too, since the view is waiting."""
    try:
        return {"reply": message["id"], "result": perform(message["command"], message["args"])}
    except SearchOSError as error:
        return {"reply": message["id"], "error": str(error)}
    except Exception as error:
        logger.exception("A command from a widget failed")
        fault = f"A fault in searchos itself ({type(error).__name__}). The log named 'searchos' has the details."
        return {"reply": message["id"], "error": fault}

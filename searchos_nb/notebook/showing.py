"""Displaying a session. Each has one feed and one widget for each part, since a widget carries its own script."""

from dataclasses import dataclass, field

from IPython.core.getipython import get_ipython
from IPython.display import display

from searchos_nb.notebook.feed import Feed
from searchos_nb.notebook.saved import SavedTable
from searchos_nb.notebook.workbench import Part, Workbench
from searchos_nb.session import Session


@dataclass
class _Shown:
    feed: Feed
    widgets: dict[Part, Workbench] = field(default_factory=dict)
    saved: SavedTable | None = None


_shown: dict[Session, _Shown] = {}  # a widget lives as long as its kernel, and so does its session
_detailed = False


def widget_of(session: Session, part: Part) -> Workbench:
    if session not in _shown:
        _shown[session] = _Shown(Feed(session, detailed=_detailed))
    shown = _shown[session]
    if part not in shown.widgets or shown.widgets[part].comm is None:
        shown.widgets[part] = Workbench(shown.feed, part)
    return shown.widgets[part]


def show(session: Session) -> None:
    shell = get_ipython()
    if shell is None or not hasattr(shell, "kernel"):  # a terminal
        print(repr(session), session.df, sep="\n")
        return
    display(widget_of(session, "all"))  # type: ignore[no-untyped-call]
    shown = _shown[session]
    shown.saved = shown.saved or SavedTable(session, shell)
    shown.saved.show()


def set_detailed(detailed: bool | None) -> bool:
    """Whether the Agents tab lists each step, in every workbench. None switches it over."""
    global _detailed
    _detailed = not _detailed if detailed is None else detailed
    for shown in _shown.values():
        shown.feed.detailed = _detailed
        shown.feed.flush()
    return _detailed

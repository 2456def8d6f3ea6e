"""Magics and widgets. IPython and the widget libraries load when they are first needed."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from searchos_nb.session import Session

__all__ = ["VIEWS", "allow_nested_asyncio", "load_ipython_extension", "settings_widget"]


class _NotebookViews:
    """The widgets that a Session shows of itself. They are handed to it, since it cannot import this layer."""

    def display(self, session: "Session") -> None:
        from searchos_nb.notebook.workbench import display_session

        display_session(session)

    def workbench(self, session: "Session") -> Any:
        from searchos_nb.notebook.workbench import widget_of

        return widget_of(session, "all")

    def coverage(self, session: "Session") -> Any:
        from searchos_nb.notebook.workbench import widget_of

        return widget_of(session, "table")

    def graph(self, session: "Session") -> Any:
        from searchos_nb.notebook.workbench import widget_of

        return widget_of(session, "graph")


VIEWS = _NotebookViews()


def load_ipython_extension(shell: "InteractiveShell") -> None:
    """Add the magics, such as `%research`, to a notebook. IPython calls this for you.

    Args:
        shell: The running IPython shell.

    Example:
        %load_ext searchos
    """
    from searchos_nb.notebook.magics import register

    register(shell)


def settings_widget() -> Any:
    """Return a form in which you choose, test and save a model, a search service and a budget.

    Example:
        searchos.settings_widget()
    """
    from searchos_nb.notebook.forms import SettingsForm

    return SettingsForm()


def allow_nested_asyncio() -> None:
    """Let your own cells call `asyncio.run`. This patches asyncio for the whole process. searchos does not need it.

    Example:
        searchos.allow_nested_asyncio()
    """
    # The original package breaks timeouts on every loop from Python 3.14 on.
    import_module("nest_asyncio2" if sys.version_info >= (3, 14) else "nest_asyncio").apply()

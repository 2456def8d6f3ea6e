"""Magics and widgets. IPython and the widget libraries load when they are first needed."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from searchos_nb.session import Session

__all__ = ["VIEWS", "allow_nested_asyncio", "load_ipython_extension", "settings_widget"]


class _Views:
    def display(self, session: "Session") -> None:
        from searchos_nb.notebook.showing import show

        show(session)

    def coverage(self, session: "Session") -> Any:
        from searchos_nb.notebook.showing import widget_of

        return widget_of(session, "table")

    def graph(self, session: "Session") -> Any:
        from searchos_nb.notebook.showing import widget_of

        return widget_of(session, "graph")


VIEWS = _Views()


def load_ipython_extension(shell: "InteractiveShell") -> None:
    from searchos_nb.notebook.magics import register

    register(shell)


def settings_widget() -> Any:
    """A form that chooses the model, the search service and the budget, tests them and saves them."""
    from searchos_nb.notebook.settings_form import SettingsForm

    return SettingsForm()


def allow_nested_asyncio() -> None:
    """Let your own cells call `asyncio.run`. It patches asyncio for the whole process; searchos does not need it."""
    # The original package breaks timeouts on every loop from Python 3.14 on.
    import_module("nest_asyncio2" if sys.version_info >= (3, 14) else "nest_asyncio").apply()

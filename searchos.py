"""SearchOS for Jupyter: a question becomes a live pandas table in which every value has a quote."""

from typing import TYPE_CHECKING

if __name__ == "__main__":  # before the imports, which most commands do not need
    from searchos_nb.cli import main

    raise SystemExit(main())

from searchos_nb.errors import BadInput, ResearchFailed, SearchOSError, SessionBusy, StorageError
from searchos_nb.lazy import export_lazily
from searchos_nb.notebook import VIEWS, allow_nested_asyncio, load_ipython_extension, settings_widget
from searchos_nb.session import Projection, Session, clear_cache, delete, enrich, history, load, research
from searchos_nb.session.sample import sample
from searchos_nb.settings import Budget
from searchos_nb.values import Column

if TYPE_CHECKING:
    from searchos_nb.session.briefing import Brief, brief

__all__ = [
    "BadInput",
    "Brief",
    "Budget",
    "Column",
    "Projection",
    "ResearchFailed",
    "SearchOSError",
    "Session",
    "SessionBusy",
    "StorageError",
    "allow_nested_asyncio",
    "brief",
    "clear_cache",
    "delete",
    "enrich",
    "history",
    "load",
    "load_ipython_extension",
    "research",
    "sample",
    "settings_widget",
]

Session.views = VIEWS
export_lazily(__name__)

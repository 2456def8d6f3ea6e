"""Session, and the functions that start one."""

from typing import TYPE_CHECKING

from searchos_nb.lazy import export_lazily

if TYPE_CHECKING:
    from searchos_nb.session.enriching import enrich
    from searchos_nb.session.projection import Projection
    from searchos_nb.session.session import Session
    from searchos_nb.session.start import research
    from searchos_nb.session.stored import clear_cache, delete, history, load

__all__ = ["Projection", "Session", "clear_cache", "delete", "enrich", "history", "load", "research"]

export_lazily(__name__)

"""SearchOS for Jupyter: a question becomes a live pandas table in which every value has a quote."""

import logging

from searchos_nb.errors import BadInput, ResearchFailed, SearchOSError, SessionBusy, StorageError
from searchos_nb.session import Session, research
from searchos_nb.settings import Budget
from searchos_nb.values import Column

logging.getLogger("searchos").addHandler(logging.NullHandler())  # background work prints nothing into cells

__all__ = [
    "BadInput",
    "Budget",
    "Column",
    "ResearchFailed",
    "SearchOSError",
    "Session",
    "SessionBusy",
    "StorageError",
    "research",
]

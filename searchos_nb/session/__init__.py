"""Session, and the functions that start one."""

from searchos_nb.session.session import Session
from searchos_nb.session.start import research

__all__ = ["Session", "research"]

"""`brief`, and what it returns."""

from searchos_nb.session.brief.result import Brief
from searchos_nb.session.brief.start import brief

__all__ = ["Brief", "brief"]

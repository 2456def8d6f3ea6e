"""A survey of an open question in verbatim sentences, with no model. Explore shares its follow-up queries."""

from searchos_nb.brief.discovery import new_terms
from searchos_nb.brief.facets import facet_name
from searchos_nb.brief.pipeline import Scout, conduct
from searchos_nb.brief.planning import follow_ups, keywords
from searchos_nb.brief.survey import Disagreement, Gap, Point, Search, Survey

__all__ = [
    "Disagreement",
    "Gap",
    "Point",
    "Scout",
    "Search",
    "Survey",
    "conduct",
    "facet_name",
    "follow_ups",
    "keywords",
    "new_terms",
]

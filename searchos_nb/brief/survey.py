"""What the pipeline gives back."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from searchos_nb.pages import Span
from searchos_nb.web import SEARCH_TEXT, Hit, Page


@dataclass(frozen=True, eq=False)
class Point:
    """A place in a page's text, so it cannot carry words of its own."""

    page: Page
    span: Span
    facet: str
    section: str  # the heading that it stands under
    score: float  # from 0 to 1
    corroboration: int = 0  # other sites that say much the same

    @property
    def text(self) -> str:
        return self.page.document.text[self.span.start : self.span.end]

    @property
    def is_snippet(self) -> bool:
        """Whether the words are a search service's excerpt, which was not checked against the page."""
        return self.page.via == SEARCH_TEXT


class Disagreement(NamedTuple):
    one: Point
    other: Point
    kind: Literal["figures", "negation", "opposites"]


class Gap(NamedTuple):
    facet: str
    reason: Literal["no evidence", "could not look", "not searched"]


class Search(NamedTuple):
    round: int
    query: str
    facet: str
    hits: tuple[Hit, ...] | None  # None if no engine answered


@dataclass(frozen=True)
class Survey:
    question: str
    language: str
    points: tuple[Point, ...]  # by facet, the best of each first
    disagreements: tuple[Disagreement, ...]
    gaps: tuple[Gap, ...]
    searches: tuple[Search, ...]
    pages: tuple[Page, ...]  # all that were read, cited or not
    unread: tuple[str, ...]  # pages that were chosen and could not be had
    fetched: bool  # False if only snippets were asked for

    @property
    def is_whole(self) -> bool:
        """Whether every search was answered and every chosen page was read."""
        return not self.unread and all(search.hits is not None for search in self.searches)

"""What searching and opening give back: hits, downloads and pages, and the state of the sources."""

from dataclasses import dataclass, field

from searchos_nb import pages
from searchos_nb.errors import WebError
from searchos_nb.pages import Document

SEARCH_TEXT = "search text"


@dataclass(frozen=True, slots=True)
class Hit:
    """One result of a search."""

    url: str
    title: str = ""
    snippet: str = ""
    engines: tuple[str, ...] = ()
    score: float = 0.0
    date: str | None = None  # as the service gives it
    text: str = field(default="", repr=False)  # the service's own copy of the page, or its abstract


@dataclass(frozen=True, slots=True)
class Results:
    """A search's merged hits, and the error of each engine that failed."""

    hits: tuple[Hit, ...] = ()
    failures: dict[str, WebError] = field(default_factory=dict)  # by engine, resting ones included


@dataclass(frozen=True, slots=True)
class Download:
    """The bytes of a page or a file, before they are parsed."""

    url: str  # after redirects
    body: bytes = field(repr=False)
    content_type: str
    fetched_at: float  # seconds since the epoch
    via: str  # "http", "file", "jina", "browser" or SEARCH_TEXT, which may be only a part of the page

    def parsed(self) -> "Page":
        """Parse the bytes into a page. It takes a while, so call it off the event loop."""
        document = pages.parse(self.body, self.url, self.content_type)
        _ = document.digest  # worked out now, so that the event loop need not
        return Page(self.url, self.body, self.content_type, self.fetched_at, self.via, document)


@dataclass(frozen=True, slots=True)
class Page(Download):
    """A download with its parsed document."""

    document: Document = field(repr=False)


@dataclass(frozen=True, slots=True)
class EngineInfo:
    """A search service, as it is listed for the user."""

    name: str
    kind: str  # "key", "endpoint", "open API" or "result page"
    intents: tuple[str, ...]
    in_use: bool
    needs: str | None  # what is still to be set


@dataclass(frozen=True, slots=True)
class SourceHealth:
    """The outcome of a test query to one source."""

    name: str
    ok: bool
    detail: str
    seconds: float

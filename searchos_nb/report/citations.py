"""Numbers the sources of a report or a brief, and links to them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import quote

from searchos_nb.report.sharing import Sharing
from searchos_nb.state import Coverage, Finding, Source

URL_SIGNS = "%/:?&=#+,;@~"  # left as they are; none is markup


@dataclass
class Citation:
    """One numbered source of a report, with the quotes that were taken from it."""

    number: int
    url: str  # or a file's name
    title: str
    page: int | None  # of a PDF
    fetched: str  # the day
    quotes: dict[str, None] = field(default_factory=dict)

    @property
    def link(self) -> str | None:
        return link_to(self.url, self.page)


def link_to(url: str, page: int | None = None) -> str | None:
    """Return a link that is safe inside any markup, or None for anything but a web address."""
    if not url.lower().startswith(("http://", "https://")):
        return None
    return at_page(quote(url, safe=URL_SIGNS, errors="replace"), page)


def at_page(url: str, page: int | None) -> str:
    """Return the address of a PDF's page, or with no page the address itself."""
    return f"{url}#page={page}" if page else url


def day_fetched(source: Source) -> str:
    """Return the day on which a source was fetched, in UTC, as "2020-05-03"."""
    return datetime.fromtimestamp(source.fetched_at, UTC).date().isoformat()


class Citations:
    """Numbers a report's sources, in the order in which they are first cited."""

    def __init__(self, coverage: Coverage, sharing: Sharing) -> None:
        self._coverage, self.sharing = coverage, sharing
        self._by_place: dict[tuple[str, int | None], Citation] = {}

    def cite(self, findings: Iterable[Finding]) -> tuple[Citation, ...]:
        """Record that these findings are cited, and return their sources by number."""
        quoted = (quote for finding in findings for quote in (finding, *finding.supporting_findings))
        cited = {citation.number: citation for citation in map(self._cite_quote, quoted)}
        return tuple(cited[number] for number in sorted(cited))

    def cite_source(self, source: Source, page: int | None = None) -> Citation:
        """Record that a source is cited, or one page of it, and return its citation."""
        if (place := (source.url, page)) not in self._by_place:
            url = self.sharing.address(source.url)
            title = self.sharing.text(source.title)
            number = len(self._by_place) + 1
            self._by_place[place] = Citation(number, url, "" if title == url else title, page, day_fetched(source))
        return self._by_place[place]

    def all(self) -> list[Citation]:
        return list(self._by_place.values())

    def _cite_quote(self, finding: Finding) -> Citation:
        citation = self.cite_source(self._coverage.sources[finding.source], finding.page)
        citation.quotes[self.sharing.quote(finding)] = None
        return citation


class CitedText(NamedTuple):
    """A value or a sentence, with the sources that back it."""

    text: str
    citations: tuple[Citation, ...] = ()
    mark: str = ""  # what the reader must know of it: inferred, edited, not found...
    quote: str = ""
    place: str = ""  # the heading that a quoted sentence stood under

"""Numbers for sources, in the order in which they are first cited."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import quote

from searchos_nb.state import Coverage, Finding, Source

URL_SIGNS = "%/:?&=#+,;@~"  # left as they are; none is markup


@dataclass
class Citation:
    number: int
    url: str
    title: str
    page: int | None  # of a PDF
    fetched: str  # the day
    quotes: dict[str, None] = field(default_factory=dict)

    @property
    def link(self) -> str | None:
        return link_to(self.url, self.page)


def link_to(url: str, page: int | None = None) -> str | None:
    """Only web addresses are live, and nothing in one can end the markup around it."""
    if not url.lower().startswith(("http://", "https://")):
        return None
    return quote(url, safe=URL_SIGNS, errors="replace") + (f"#page={page}" if page else "")


def day_fetched(source: Source) -> str:
    return datetime.fromtimestamp(source.fetched_at, UTC).date().isoformat()


class Citations:
    def __init__(self, coverage: Coverage) -> None:
        self._coverage = coverage
        self._by_place: dict[tuple[str, int | None], Citation] = {}

    def cite(self, findings: Iterable[Finding]) -> tuple[Citation, ...]:
        cited = {citation.number: citation for citation in map(self._cite, findings)}
        return tuple(cited[number] for number in sorted(cited))

    def all(self) -> list[Citation]:
        return list(self._by_place.values())

    def _cite(self, finding: Finding) -> Citation:
        source = self._coverage.sources[finding.source]
        if (place := (source.url, finding.page)) not in self._by_place:
            day = day_fetched(source)
            self._by_place[place] = Citation(len(self._by_place) + 1, source.url, source.title, finding.page, day)
        self._by_place[place].quotes[finding.quote] = None
        return self._by_place[place]


def shown_finding(coverage: Coverage, row: int | None, column: str) -> Finding | None:
    """The finding that a main row shows under a column, unless the user's own value stands there."""
    standing = None if row is None else coverage.row(row)
    holder = standing and coverage.holder(standing, column)
    return holder.cell(column).verdict.winner if holder and not holder.cell(column).pin else None

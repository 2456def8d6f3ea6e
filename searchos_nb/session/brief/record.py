"""A brief as plain data. The tables, the JSON and every rendering are made from it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from searchos_nb.agents.run import Opened
from searchos_nb.brief import Point, Survey
from searchos_nb.web import SEARCH_TEXT, Page

Record = dict[str, Any]

# The fields of each list, with their types in a DataFrame.
TABLES = {
    "points": {
        "text": "string",
        "facet": "string",
        "url": "string",
        "source": "Int64",
        "section": "string",
        "score": "Float64",
        "corroboration": "Int64",
        "snippet": "boolean",
        "start": "Int64",
    },
    "sources": {
        "source": "Int64",
        "title": "string",
        "url": "string",
        "published": "string",
        "fetched_at": "string",
        "authority": "Float64",
        "snippet": "boolean",
        "id": "string",
    },
    "disagreements": {
        "kind": "string",
        "text": "string",
        "url": "string",
        "source": "Int64",
        "other_text": "string",
        "other_url": "string",
        "other_source": "Int64",
    },
    "gaps": {"facet": "string", "reason": "string"},
}


def as_record(found: Survey, warnings: Sequence[str], session: str) -> Record:
    quoted = [*found.points, *(point for one, other, _ in found.disagreements for point in (one, other))]
    cited = {point.page.url: point.page for point in quoted}
    numbers = {url: number for number, url in enumerate(cited, 1)}

    def quote(point: Point, prefix: str = "") -> Record:
        fields = {"text": point.text, "url": point.page.url, "source": numbers[point.page.url]}
        return {prefix + name: value for name, value in fields.items()}

    return {
        "question": found.question,
        "id": session,
        "language": found.language,
        "complete": found.is_whole,
        "fetched": found.fetched,
        "points": [quote(point) | _details(point) for point in found.points],
        "disagreements": [{"kind": kind} | quote(a) | quote(b, "other_") for a, b, kind in found.disagreements],
        "gaps": [gap._asdict() for gap in found.gaps],
        "sources": [{"source": numbers[url]} | describe(page) for url, page in cited.items()],
        "warnings": list(warnings),
        "searches": [
            search._asdict() | {"hits": None if search.hits is None else len(search.hits)} for search in found.searches
        ],
    }


def describe(page: Page) -> Record:
    source = Opened.of(page).source
    return {
        "title": source.title,
        "url": source.url,
        "published": source.published,
        "fetched_at": datetime.fromtimestamp(source.fetched_at, UTC).isoformat(timespec="seconds"),
        "authority": source.authority,
        "snippet": source.via == SEARCH_TEXT,
        "id": source.id,
    }


def _details(point: Point) -> Record:
    return {
        "facet": point.facet,
        "section": point.section,
        "score": round(point.score, 3),
        "corroboration": point.corroboration,
        "snippet": point.is_snippet,
        "start": point.span.start,
    }

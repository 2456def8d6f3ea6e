"""A finished survey as the user gets it: as plain data for JSON and DataFrames, and as the content of a report."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from searchos_nb.brief.facets import facet_name
from searchos_nb.brief.selection import Point
from searchos_nb.brief.survey import Survey
from searchos_nb.engine.pages import FetchedPage
from searchos_nb.report import BriefContent, Citations, CitedText, ReportSection, wording_for
from searchos_nb.web import SEARCH_TEXT, Page

MAX_HEADING_LENGTH = 60  # characters, of a heading that is shown beside its sentence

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


def as_record(found: Survey, warnings: Sequence[str], session: str, citations: Citations) -> Record:
    """A survey as JSON values. Its sources are cited in the order of its points."""
    cited: dict[int, Page] = {}

    def quote(point: Point, prefix: str = "") -> Record:
        number = citations.cite_source(FetchedPage.of(point.page).source).number
        cited[number] = point.page
        return {f"{prefix}text": point.text, f"{prefix}url": point.page.url, f"{prefix}source": number}

    points = [quote(point) | _details(point) for point in found.points]
    disagreements = [{"kind": kind} | quote(a) | quote(b, "other_") for a, b, kind in found.disagreements]
    return {
        "question": found.question,
        "id": session,
        "language": found.language,
        "complete": found.is_whole,
        "fetched": found.fetched,
        "points": points,
        "disagreements": disagreements,
        "gaps": [gap._asdict() for gap in found.gaps],
        "sources": [{"source": number} | describe_source(page) for number, page in cited.items()],
        "warnings": list(warnings),
        "searches": [
            search._asdict() | {"hits": None if search.hits is None else len(search.hits)} for search in found.searches
        ],
    }


def describe_source(page: Page) -> Record:
    """A page's entry in the list of sources."""
    source = FetchedPage.of(page).source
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


def as_content(found: Survey, warnings: Sequence[str], citations: Citations) -> BriefContent:
    """A survey as the parts of a report, in the question's language and without keys or local paths."""
    words = wording_for(found.language)
    shared = citations.sharing.text

    def cited(point: Point, place: str = "") -> CitedText:
        citation = citations.cite_source(FetchedPage.of(point.page).source)
        return CitedText(shared(point.text), (citation,), words.snippet if point.is_snippet else "", place=place)

    facets: dict[str, list[CitedText]] = {}
    for point in found.points:
        name = shared(facet_name(point.facet, found.language))
        facets.setdefault(name, []).append(cited(point, shared(_telling_heading(point))))
    disagreements = [(cited(one), cited(other)) for one, other, _ in found.disagreements]
    return BriefContent(
        question=shared(found.question),
        language=found.language,
        lead=_lead(found),
        facets=[ReportSection(*facet) for facet in facets.items()],
        disagreements=disagreements,
        gaps=list(map(shared, _gaps(found))),
        warnings=list(map(shared, warnings)),
        sources=citations.all(),
    )


def _telling_heading(point: Point) -> str:
    """The heading that a sentence stood under, which often says what it is about. "" if the page's title has it."""
    heading = re.sub(r"^(?:\d+\.)+\d*\s*", "", point.section)
    return "" if heading in point.page.document.title or len(heading) > MAX_HEADING_LENGTH else heading


def _lead(found: Survey) -> str:
    words = wording_for(found.language)
    if found.points:
        return words.quoted
    if not found.is_whole:
        return words.incomplete
    return words.no_evidence if found.fetched else words.skimmed


def _gaps(found: Survey) -> Iterator[str]:
    """A line for each reason, with the facets that have no point for that reason."""
    words = wording_for(found.language)
    lines = {
        "no evidence": words.gap_without_evidence,
        "could not look": words.gap_failed,
        "not searched": words.gap_not_searched,
    }
    for reason, line in lines.items():
        if names := [facet_name(gap.facet, found.language) for gap in found.gaps if gap.reason == reason]:
            yield line.format(words.comma.join(names))

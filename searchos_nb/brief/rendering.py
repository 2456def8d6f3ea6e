"""Turns a survey into plain data, and that into Markdown, compact text or HTML. Text from pages stays text in each."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from searchos_nb.brief.facets import facet_name
from searchos_nb.brief.selection import Point
from searchos_nb.brief.survey import Survey
from searchos_nb.engine.pages import FetchedPage
from searchos_nb.report import escape, link_to, render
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
    """A survey as JSON values, with its sources numbered in the order in which they are cited."""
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
        "sources": [{"source": numbers[url]} | describe_source(page) for url, page in cited.items()],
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


class BriefWords(NamedTuple):
    """The brief's own headings and sentences. The defaults are the English ones."""

    found: str = "Sentences quoted from the sources. They are evidence, not conclusions."
    nothing: str = "No evidence was found. Reword the question, or name other sources."
    unknown: str = "Some searches or pages failed, and the rest held no evidence. See the warnings."
    skimmed: str = "The search snippets held no whole sentence on this. The pages may: run it again with fetching."
    snippet: str = "search snippet"
    disagreements: str = "Disagreements"
    against: str = "versus"
    gaps: str = "Gaps"
    sources: str = "Sources"
    warnings: str = "Warnings"
    reasons: tuple[str, ...] = ("Searched, with no evidence: ", "Could not look: ", "Not searched: ")
    comma: str = ", "


_CHINESE = BriefWords(
    found="以下均为来源中的原句，是证据而非结论。",
    nothing="没有找到证据。请换一种问法，或指定其他来源。",
    unknown="部分检索或页面失败，其余内容中没有证据。请查看警告。",
    skimmed="搜索摘要中没有相关的完整句子。正文中可能会有，请开启抓取后重试。",
    snippet="搜索摘要",
    disagreements="分歧",
    against="对比",
    gaps="缺口",
    sources="来源",
    warnings="警告",
    reasons=("已检索但无证据：", "无法查询：", "未检索："),
    comma="、",
)
_REASONS = ("no evidence", "could not look", "not searched")


class BriefOutline:
    """A record's parts as every format shows them, in the question's language."""

    def __init__(self, record: Record) -> None:
        language = record["language"]
        words = self.words = _CHINESE if language == "zh" else BriefWords()
        self.record = record
        if record["points"]:
            self.lead = words.found
        elif not record["complete"]:
            self.lead = words.unknown
        else:
            self.lead = words.nothing if record["fetched"] else words.skimmed
        self.facets: dict[str, list[Record]] = {}
        for point in record["points"]:
            self.facets.setdefault(facet_name(point["facet"], language), []).append(point)
        self.gaps: list[str] = []
        for reason, label in zip(_REASONS, words.reasons, strict=True):
            names = [facet_name(gap["facet"], language) for gap in record["gaps"] if gap["reason"] == reason]
            if names:
                self.gaps.append(label + words.comma.join(names))

    def source(self, number: int) -> Record:
        source: Record = self.record["sources"][number - 1]
        return source

    def place(self, point: Record) -> str:
        """The heading that a sentence stood under, which often says what it is about."""
        section = re.sub(r"^(?:\d+\.)+\d*\s*", "", point["section"])
        return "" if section in self.source(point["source"])["title"] or len(section) > 60 else section

    def mark(self, number: int) -> str:
        """The note that follows a citation of a search snippet. Empty for a page that was fetched."""
        return f" ({self.words.snippet})" if self.source(number)["snippet"] else ""


def markdown(record: Record) -> str:
    """The brief as a Markdown document."""
    return "\n\n".join(_blocks(BriefOutline(record))) + "\n"


def _blocks(outline: BriefOutline) -> Iterator[str]:
    record, words = outline.record, outline.words

    def cited(text: str, number: int) -> str:
        return f"{escape(text)} \\[{number}\\]{outline.mark(number)}"

    def placed(point: Record) -> str:
        place = outline.place(point)
        return cited(point["text"], point["source"]) + (f" — {escape(place)}" if place else "")

    def listed(source: Record) -> str:
        title = escape(source["title"] or source["url"])
        link = link_to(source["url"])
        place = f"[{title}]({link})" if link else f"{title}, {escape(source['url'])}"
        return f"\\[{source['source']}\\] {place}{outline.mark(source['source'])}"

    sections = [(name, [*map(placed, points)]) for name, points in outline.facets.items()]
    pairs = [
        f"{cited(pair['text'], pair['source'])} *{words.against}* {cited(pair['other_text'], pair['other_source'])}"
        for pair in record["disagreements"]
    ]
    sections += [
        (words.disagreements, pairs),
        (words.gaps, [*map(escape, outline.gaps)]),
        (words.sources, [*map(listed, record["sources"])]),
        (words.warnings, [*map(escape, record["warnings"])]),
    ]
    yield f"# {escape(record['question'])}"
    yield outline.lead
    for heading, items in sections:
        if items:
            yield f"## {escape(heading)}"
            yield "\n".join(f"- {item}" for item in items)


def compact(record: Record) -> str:
    """The brief as plain lines, for a terminal or another program."""
    outline = BriefOutline(record)
    words = outline.words

    def cited(text: str, number: int) -> str:
        return f"{text} [{number}]{outline.mark(number)}"

    lines = [f"- {cited(point['text'], point['source'])}" for point in record["points"]] or [outline.lead]
    lines += [
        f"{words.disagreements}: {cited(pair['text'], pair['source'])} {words.against} "
        + cited(pair["other_text"], pair["other_source"])
        for pair in record["disagreements"]
    ]
    lines += [f"[{source['source']}] {source['url']}" for source in record["sources"]]
    lines += [f"{words.warnings}: {warning}" for warning in record["warnings"]]
    return "".join("".join(filter(str.isprintable, " ".join(line.split()))) + "\n" for line in lines)


def html(record: Record) -> str:
    """The brief as HTML for a notebook."""
    return render("brief.html", outline=BriefOutline(record), link_to=link_to)

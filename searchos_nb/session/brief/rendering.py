"""A brief as Markdown, as compact text and as HTML. Text from pages stays text in each."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from searchos_nb.brief import facet_name
from searchos_nb.report import escape, link_to
from searchos_nb.session.brief.record import Record

if TYPE_CHECKING:
    from jinja2 import Template


class Words(NamedTuple):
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


_CHINESE = Words(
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


class Outline:
    """What each form shows, in the question's language."""

    def __init__(self, record: Record) -> None:
        language = record["language"]
        words = self.words = _CHINESE if language == "zh" else Words()
        self.record = record
        empty = words.unknown if not record["complete"] else words.nothing if record["fetched"] else words.skimmed
        self.lead = words.found if record["points"] else empty
        self.facets: dict[str, list[Record]] = {}
        for point in record["points"]:
            self.facets.setdefault(facet_name(point["facet"], language), []).append(point)
        self.gaps = [
            label + words.comma.join(names)
            for reason, label in zip(_REASONS, words.reasons, strict=True)
            if (names := [facet_name(gap["facet"], language) for gap in record["gaps"] if gap["reason"] == reason])
        ]

    def source(self, number: int) -> Record:
        source: Record = self.record["sources"][number - 1]
        return source

    def place(self, point: Record) -> str:
        """The heading that a sentence stood under, which often says what it is about."""
        section = re.sub(r"^(?:\d+\.)+\d*\s*", "", point["section"])
        return "" if section in self.source(point["source"])["title"] or len(section) > 60 else section

    def mark(self, number: int) -> str:
        return f" ({self.words.snippet})" if self.source(number)["snippet"] else ""


def markdown(record: Record) -> str:
    return "\n\n".join(_blocks(Outline(record))) + "\n"


def _blocks(outline: Outline) -> Iterator[str]:
    record, words = outline.record, outline.words

    def cited(text: str, number: int) -> str:
        return f"{escape(text)} \\[{number}\\]{outline.mark(number)}"

    def placed(point: Record) -> str:
        place = outline.place(point)
        return cited(point["text"], point["source"]) + (f" — {escape(place)}" if place else "")

    def listed(source: Record) -> str:
        title, link = escape(source["title"] or source["url"]), link_to(source["url"])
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
    outline = Outline(record)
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
    return _template().render(outline=Outline(record), link_to=link_to)


@cache
def _template() -> "Template":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader(__package__, ".")
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=StrictUndefined)
    return environment.get_template("brief.html")

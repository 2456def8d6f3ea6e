"""Rendering a report or a brief as Markdown, or as HTML that needs no script, kernel or network.

Every text that came from a page, a model or the user is escaped.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from searchos_nb.report.citations import Citation, Citations, CitedText
from searchos_nb.report.content import BriefContent, CitedTable, ReportContent, accuracy_statement
from searchos_nb.report.sharing import Sharing, printable
from searchos_nb.report.wording import Wording
from searchos_nb.state import State

if TYPE_CHECKING:
    from jinja2 import Environment


# Signs that mean something anywhere, and then those that do only at the edge of a word or the start of a line.
_MARKUP = re.compile(r"[\\`*\[\]<>|$~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^#|#$|^[-+=](?![\d.])|:(?=//)")
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")

ROWS_IN_A_NOTEBOOK = 200


class Report(str):
    """A report as a string of Markdown, which a notebook shows formatted."""

    _html = ""

    def _repr_markdown_(self) -> str:
        return str(self)

    def _repr_html_(self) -> str | None:
        return self._html or None


def report(state: State, sharing: Sharing) -> Report:
    """Return the report of a session's state."""
    content = ReportContent(state, sharing)
    text = Report(markdown(content))
    text._html = html_report(content)  # notebooks disagree on how Markdown escapes a dollar sign
    return text


def markdown(content: ReportContent) -> str:
    """Render a report as Markdown."""
    return "\n\n".join(_blocks(content)) + "\n"


def brief_markdown(content: BriefContent) -> str:
    """Render a brief as Markdown."""
    words = content.words
    blocks = [f"# {escape(content.question)}", content.lead]
    for facet, points in content.facets:
        blocks += _section(escape(facet), map(_cited, points))
    pairs = (f"{_cited(one)} *{words.versus}* {_cited(other)}" for one, other in content.disagreements)
    blocks += _section(words.disagreements, pairs)
    blocks += _section(words.gaps, map(escape, content.gaps))
    blocks += _section(words.warnings, map(escape, content.warnings))
    blocks += _section(words.sources, (_source(citation, words) for citation in content.sources))
    return "\n\n".join(blocks) + "\n"


def brief_text(content: BriefContent) -> str:
    """Render a brief as the fewest plain lines, for a terminal or another program."""
    words = content.words

    def cited(point: CitedText) -> str:
        mark = point.mark and f" ({point.mark})"
        return f"{point.text} {_numbers(point)}{mark}"

    lines = [f"- {cited(point)}" for _, points in content.facets for point in points] or [content.lead]
    lines += [f"{words.disagreements}: {cited(a)} {words.versus} {cited(b)}" for a, b in content.disagreements]
    lines += [f"[{citation.number}] {citation.url}" for citation in content.sources]
    lines += [f"{words.warnings}: {warning}" for warning in content.warnings]
    return "".join("".join(filter(str.isprintable, " ".join(line.split()))) + "\n" for line in lines)


def escape(text: str) -> str:
    """Put a text on one line, and escape whatever Markdown would take for markup."""
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split())).strip()))


def _blocks(content: ReportContent) -> Iterator[str]:
    """Yield the report's paragraphs, headings and tables, in order."""
    words = content.words
    yield f"# {escape(content.question)}"
    for heading, sentences in content.summary:
        if heading.strip():
            yield f"## {escape(heading)}"
        yield " ".join(map(_cited, sentences))
    if content.grid.lines:
        yield from _answer(content)
    else:
        yield words.nothing
    yield f"**{words.status}: {content.status}.** {escape(content.reason)}".strip()
    if content.accuracy:
        yield f"**{words.accuracy}.** {content.accuracy}"
    if content.replies:
        yield f"## {words.replies}"
    for question, (reply,) in content.replies:
        yield f"### {escape(question)}\n\n{_cited(reply)}"
    conflicts = (
        f"{escape(cell)}: {_cited(shown)}; {words.rivals} {', '.join(map(_cited, rivals))}. {escape(ruling)}".strip()
        for cell, shown, rivals, ruling in content.conflicts
    )
    blanks = (f"**{verdict}**: {escape(cells)}. {escape(why)}".strip() for verdict, why, cells in content.blanks)
    excluded = (f"**{escape(criterion)}**: {'; '.join(map(_cited, rows))}" for criterion, rows in content.excluded)
    yield from _section(words.formulas, map(escape, content.formulas))
    yield from _section(words.excluded, excluded)
    yield from _section(words.conflicts, conflicts)
    yield from _section(words.blanks, blanks)
    yield from _section(words.notes, map(escape, content.notes))
    yield from _section(words.sources, (_source(citation, words) for citation in content.sources))


def _answer(content: ReportContent) -> Iterator[str]:
    match content.shape:
        case "table":
            yield "\n".join(_table(content.grid))
        case "survey":
            for facet, points in content.facets():
                if facet:
                    yield f"## {escape(facet)}"
                yield "\n".join(f"- {_cited(point)}" for point in points)
        case "item":
            yield _entry(*next(content.entries()))
        case shape:
            lines = enumerate((_entry(*entry) for entry in content.entries()), 1)
            yield "\n".join(f"{place}. {line}" if shape == "list" else f"- {line}" for place, line in lines)


def _table(grid: CitedTable) -> Iterator[str]:
    rules = ["---:" if numeric else "---" for numeric in grid.numeric]
    for cells in (map(escape, grid.headers), rules, *(map(_cited, line) for line in grid.lines)):
        yield f"| {' | '.join(cells)} |"


def _entry(name: list[CitedText], values: list[tuple[str, CitedText]]) -> str:
    rest = "; ".join(f"{escape(header)}: {_cited(value)}" for header, value in values)
    return " — ".join(filter(None, (", ".join(map(_cited, name)), rest)))


def _cited(value: CitedText) -> str:
    mark = value.mark and (f"*({value.mark})*" if value.text else f"*{value.mark}*")
    place = value.place and f"— {escape(value.place)}"
    return " ".join(filter(None, (escape(value.text), _numbers(value), mark, place)))


def _numbers(value: CitedText) -> str:
    return "".join(f"[{citation.number}]" for citation in value.citations)


def _section(heading: str, items: Iterable[str]) -> list[str]:
    lines = "\n".join(f"- {item}" for item in items)
    return [f"## {heading}", lines] if lines else []


def _source(citation: Citation, words: Wording) -> str:
    address = f"<{citation.link}>" if citation.link else escape(citation.url)
    page = citation.page and words.page.format(citation.page)
    parts = (escape(citation.title), page, address, words.fetched.format(citation.fetched))
    return f"[{citation.number}] {', '.join(part for part in parts if part)}"


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("searchos_nb.report")
    return Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=StrictUndefined)


def render(template: str, **values: object) -> str:
    """Fill one of the HTML templates, escaping every value."""
    return printable(_templates().get_template(template).render(values))


def html_table(state: State, most_rows: int | None = ROWS_IN_A_NOTEBOOK, sharing: Sharing | None = None) -> str:
    """Render the cited table with its status and sources, to be saved in a notebook."""
    sharing = sharing or Sharing(state)
    citations = Citations(state.coverage, sharing)
    grid = CitedTable(state, citations, most_rows)
    question = sharing.text(state.request.question)
    reason = sharing.text(state.reason)
    return render(
        "table.html",
        question=question,
        status=state.status,
        reason=reason,
        accuracy=accuracy_statement(state, grid.words),
        grid=grid,
        sources=citations.all(),
    )


def html_report(content: ReportContent) -> str:
    """Render a report as a fragment of HTML, for a notebook."""
    return render("report.html", content=content, standalone=False)


def brief_html(content: BriefContent) -> str:
    """Render a brief as a fragment of HTML, for a notebook."""
    return render("brief.html", content=content)


def html_page(content: ReportContent) -> str:
    """Render a report as a whole HTML page, with each source's quotes."""
    return render("page.html", content=content, standalone=True)

"""The report as Markdown. Every text that came from a page, a model or the user is escaped."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from searchos_nb.report.citations import URL_SIGNS, Citation
from searchos_nb.report.digest import Cited, Digest, Grid
from searchos_nb.report.html import html_report
from searchos_nb.report.words import Words
from searchos_nb.state import State

# Signs that mean something anywhere, and then those that do only at the edge of a word or the start of a line.
_MARKUP = re.compile(r"[\\`*\[\]<>|$~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^#|#$|^[-+=](?![\d.])|:(?=//)")
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")


class Report(str):
    """Markdown, which a notebook shows formatted."""

    _html = ""

    def _repr_markdown_(self) -> str:
        return str(self)

    def _repr_html_(self) -> str | None:
        return self._html or None


def report(state: State) -> Report:
    digest = Digest(state)
    text = Report(markdown(digest))
    text._html = html_report(digest)  # notebooks disagree on how Markdown escapes a dollar sign
    return text


def markdown(digest: Digest) -> str:
    return "\n\n".join(_blocks(digest)) + "\n"


def escape(text: str) -> str:
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


def _blocks(digest: Digest) -> Iterator[str]:
    words = digest.words
    yield f"# {escape(digest.question)}"
    for heading, sentences in digest.summary:
        yield from [f"## {escape(heading)}"] * bool(heading.strip())
        yield " ".join(map(_cited, sentences))
    yield from _answer(digest) if digest.grid.lines else [words.nothing]
    yield f"**{words.status}: {digest.status}.** {escape(digest.reason)}".strip()
    for place, (question, (reply,)) in enumerate(digest.replies):
        yield from [f"## {words.replies}"] * (place == 0)
        yield f"### {escape(question)}\n\n{_cited(reply)}"
    conflicts = (
        f"{escape(cell)}: {_cited(shown)}; {words.rivals} {', '.join(map(_cited, rivals))}. {escape(ruling)}".strip()
        for cell, shown, rivals, ruling in digest.conflicts
    )
    blanks = (f"**{verdict}**: {escape(cells)}. {escape(why)}".strip() for verdict, why, cells in digest.blanks)
    yield from _section(words.conflicts, conflicts)
    yield from _section(words.blanks, blanks)
    yield from _section(words.notes, map(escape, digest.notes))
    yield from _section(words.sources, (_source(citation, words) for citation in digest.sources))


def _answer(digest: Digest) -> Iterator[str]:
    match digest.shape:
        case "table":
            yield "\n".join(_table(digest.grid))
        case "survey":
            for facet, points in digest.facets():
                yield from [f"## {escape(facet)}"] * bool(facet)
                yield "\n".join(f"- {_cited(point)}" for point in points)
        case "item":
            yield _entry(*next(digest.entries()))
        case shape:
            lines = enumerate((_entry(*entry) for entry in digest.entries()), 1)
            yield "\n".join(f"{place}. {line}" if shape == "list" else f"- {line}" for place, line in lines)


def _table(grid: Grid) -> Iterator[str]:
    rules = ["---:" if numeric else "---" for numeric in grid.numeric]
    for cells in (map(escape, grid.headers), rules, *(map(_cited, line) for line in grid.lines)):
        yield f"| {' | '.join(cells)} |"


def _entry(name: list[Cited], values: list[tuple[str, Cited]]) -> str:
    rest = "; ".join(f"{escape(header)}: {_cited(value)}" for header, value in values)
    return " — ".join(filter(None, (", ".join(map(_cited, name)), rest)))


def _cited(value: Cited) -> str:
    numbers = "".join(f"[{citation.number}]" for citation in value.citations)
    mark = value.mark and (f"*({value.mark})*" if value.text else f"*{value.mark}*")
    return " ".join(filter(None, (escape(value.text), numbers, mark)))


def _section(heading: str, items: Iterable[str]) -> list[str]:
    lines = "\n".join(f"- {item}" for item in items)
    return [f"## {heading}", lines] if lines else []


def _source(citation: Citation, words: Words) -> str:
    address = f"<{citation.link}>" if citation.link else f"`{quote(citation.url, safe=URL_SIGNS, errors='replace')}`"
    page = citation.page and words.page.format(citation.page)
    parts = (escape(citation.title), page, address, words.fetched.format(citation.fetched))
    return f"[{citation.number}] {', '.join(part for part in parts if part)}"

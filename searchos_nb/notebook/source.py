"""A stored page as the workbench shows it: only its text and pictures of its pages, so nothing of it runs or loads."""

import re
from base64 import b64encode
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import wait
from itertools import groupby, islice, pairwise
from typing import Any, NamedTuple

from searchos_nb.errors import UnreadablePage
from searchos_nb.notebook.topics import Topic
from searchos_nb.pages import Document, Span, Table
from searchos_nb.pages.document import CELL_BREAK
from searchos_nb.session import Session
from searchos_nb.session.teaching import StoredPage, Teach
from searchos_nb.state import Finding, State
from searchos_nb.values import show

WINDOW_RADIUS = 6_000  # characters that are sent on each side of the place
MAX_HITS = 1_000
PARSER_WAIT = 0.1  # seconds to wait for the parser, after which the text is shown without its tables

LONGEST_ROW = 8_000  # characters. A longer one is shown as text, which can be cut

Marks = Mapping[str, Sequence[Span]]  # by the class that they are drawn with
Piece = tuple[int, str, str]  # its offset in the text, its words, and its classes

MAX_LISTED = 100


class PageViewer:
    """Gives the part of a stored page that is on show. It keeps the last page's outline."""

    def __init__(self) -> None:
        self._outlined: tuple[Document | None, PageOutline] = None, PageOutline(None)

    def show(
        self,
        page: StoredPage,
        finding: Finding | None,
        *,
        query: str = "",
        hit: int = 0,
        around: int | None = None,
        number: int | None = None,
        as_text: bool = False,
    ) -> Topic:
        """The part of a page around a finding's quote, a match of `query`, or a place that was asked for.

        `hit` counts the matches. `around` is an offset in the text, and `number` a page of a PDF.
        """
        parsing = page.document()
        is_parsed = bool(wait([parsing], PARSER_WAIT).done)
        document = parsing.result() if is_parsed else None
        hits = _search(page.text, query)
        marks = _quoted(finding, page.source.id) | {"current": [hits[hit % len(hits)]] if hits else []}
        focus = next(iter(marks["current"] + marks["value"]), Span(0, 0)).start if around is None else around
        if document and document.page_starts:
            focus = document.page_starts[min(number, len(document.page_starts)) - 1] if number else focus
            number = number or document.page_number(focus)
        elif finding and not hits:
            number = number or finding.page
        window = _window(page.text, focus)
        marks["hit"] = [span for span in hits if span.start < window.end and window.start < span.end]
        picture = _picture(page, document, number, marks) if number and not as_text else None
        if self._outlined[0] is not document:
            self._outlined = document, PageOutline(document)
        return {
            "parsing": not is_parsed,
            "blocks": [] if picture else blocks(page.text, self._outlined[1], window, marks),
            "picture": picture,
            "paged": bool(number),
            "focus": focus,
            "earlier": window.start or None,
            "later": window.end if window.end < len(page.text) else None,
            "hits": len(hits),
            "moreHits": len(hits) == MAX_HITS,
        }


def _search(text: str, query: str) -> list[Span]:
    if not (words := query.split()):
        return []
    matches = re.finditer(r"[\s|]+".join(map(re.escape, words)), text, re.IGNORECASE)
    return [Span(*match.span()) for match in islice(matches, MAX_HITS)]


def _quoted(finding: Finding | None, source: str) -> dict[str, list[Span]]:
    here = [one for one in (finding, *finding.supporting_findings) if one.source == source] if finding else []
    return {
        "quote": [Span(one.start, one.start + len(one.quote)) for one in here],
        "value": [Span(one.start + one.offset, one.start + one.offset + len(one.raw)) for one in here],
    }


def _window(text: str, focus: int) -> Span:
    """The stretch of text to show around an offset. It begins and ends with a line, where one ends near."""
    start, end = max(0, focus - WINDOW_RADIUS), min(len(text), focus + WINDOW_RADIUS)
    if start and (near := text.find("\n", start, focus - WINDOW_RADIUS // 2)) >= 0:
        start = near + 1
    if end < len(text) and (near := text.rfind("\n", focus + WINDOW_RADIUS // 2, end)) >= 0:
        end = near
    return Span(start, end)


def _picture(page: StoredPage, document: Document | None, number: int, marks: dict[str, list[Span]]) -> Topic | None:
    """Draw a page of a PDF, with its marks as shares of its width and height. None if it cannot be drawn."""
    from searchos_nb.pages.pdf import draw_page

    try:
        jpeg, width, height, pages = draw_page(page.body, number)
    except UnreadablePage:
        return None
    placed = (
        (name, document.page_box(span)) for name in ("hit", "value", "current") for span in marks[name] if document
    )
    boxes = [
        [name, box.left / width, box.top / height, (box.right - box.left) / width, (box.bottom - box.top) / height]
        for name, box in placed
        if box and box.page == number
    ]
    image = f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
    return {"image": image, "ratio": width / height, "number": number, "pages": pages, "boxes": boxes}


class TableLine(NamedTuple):
    """One row of a table, or one labelled field, in a stored text."""

    span: Span
    cells: tuple[Span, ...]
    table: Table | None  # None for a label and its value, as in an infobox


class PageOutline:
    """Where a document's headings and table rows stand. With no document, the text is only lines."""

    def __init__(self, document: Document | None) -> None:
        self.kinds = {passage.span.start: passage.kind for passage in document.passages} if document else {}
        self._lines: list[TableLine] = []
        for line in sorted(_table_lines(document), key=lambda line: line.span.start) if document else ():
            is_nested = self._lines and line.span.start < self._lines[-1].span.end
            if not is_nested and line.span.end - line.span.start <= LONGEST_ROW:
                self._lines.append(line)

    def lines(self, window: Span) -> Iterator[TableLine]:
        first = bisect_right(self._lines, window.start, key=lambda line: line.span.end)
        yield from self._lines[first : bisect_right(self._lines, window.end - 1, key=lambda line: line.span.start)]


def _table_lines(document: Document) -> Iterator[TableLine]:
    for table in document.tables:
        for row in table.rows if table.layout == "grid" else ():
            yield TableLine(row.span, tuple(cell.span for cell in row.cells), table)
    for field in document.fields:
        label = document.text[field.span.start : field.value.span.start]
        if label.endswith(CELL_BREAK) and label.count(CELL_BREAK) == 1 and "\n" not in label:
            named = Span(field.span.start, field.value.span.start - len(CELL_BREAK))
            yield TableLine(field.span, (named, field.value.span), None)


def blocks(text: str, outline: PageOutline, window: Span, marks: Marks) -> list[Topic]:
    """Lay a stretch of text out as headings, paragraphs and tables, with its marks. See `Block` in protocol.ts."""

    def paragraphs(start: int, end: int) -> Iterator[Topic]:
        for line in re.compile(r"[^\n]+").finditer(text, start, end):
            if line[0].strip(CELL_BREAK):
                kind = outline.kinds.get(line.start(), "paragraph")
                yield {"kind": kind, "pieces": _pieces(text, Span(*line.span()), marks)}

    drawn: list[Topic] = []
    done = window.start
    for _, run in groupby(outline.lines(window), key=lambda line: id(line.table)):
        rows: list[list[list[Piece]]] = []
        for span, cells, table in run:
            # The text has the headers too. They are left out, unless a mark stands in them.
            head = Span(table.span.start, span.start) if table and span == table.rows[0].span else None
            is_repeat = head and any(table.headers if table else ()) and not _classes(head, marks)
            between = list(paragraphs(done, head.start if head and is_repeat else span.start))
            if between or not rows:
                rows = []
                caption = table.caption if table and is_repeat and table.caption in text[slice(*head or span)] else ""
                headers = table.headers if table and any(table.headers) else ()
                drawn += [*between, {"kind": "table", "caption": caption, "headers": headers, "rows": rows}]
            rows.append([_pieces(text, cell, marks) for cell in cells])
            done = span.end
    return [*drawn, *paragraphs(done, window.end)]


def _pieces(text: str, span: Span, marks: Marks) -> list[Piece]:
    """Cut a span wherever a mark begins or ends."""
    edges = {edge for spans in marks.values() for mark in spans for edge in mark if span.start < edge < span.end}
    parts = (Span(*pair) for pair in pairwise([span.start, *sorted(edges), span.end]))
    return [(part.start, text[part.start : part.end], _classes(part, marks)) for part in parts]


def _classes(part: Span, marks: Marks) -> str:
    return " ".join(name for name, spans in marks.items() if any(a < part.end and part.start < b for a, b in spans))


def pointed_at(session: Session, source: str, start: int, end: int) -> dict[str, Any]:
    """Turn a selection in a stored page into the arguments of `Session.teach`."""
    page = StoredPage(session, source)
    words = page.text[start:end]
    return {"quote": words.strip(), "url": page.source.url, "start": end - len(words.lstrip())}


def preview(state: State, lesson: Teach) -> Topic:
    """The cells that teaching a whole column would change, before it is done."""
    coverage, column, changes = state.coverage, lesson.column, lesson.changes(state)
    listed = [
        {
            "name": coverage.row_name(coverage.rows[row]),
            "old": coverage.cell_text(coverage.rows[row], column),
            "text": show(claim.value, state.plan.columns[column]),
            "quote": page.document.text[slice(*claim.quote)],
        }
        for row, page, claim in changes[:MAX_LISTED]
    ]
    return {"count": len(changes), "changes": listed}

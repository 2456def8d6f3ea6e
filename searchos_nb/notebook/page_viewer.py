"""A stored page as the workbench shows it: only its text and pictures of its pages, so nothing of it runs or loads."""

import re
from base64 import b64encode
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice, pairwise
from typing import Any, NamedTuple

from searchos_nb.errors import UnreadablePage
from searchos_nb.notebook.topics import Topic
from searchos_nb.pages import Document, Span, Table
from searchos_nb.pages.document import CELL_BREAK
from searchos_nb.session import Session
from searchos_nb.session.stored_pages import StoredPage
from searchos_nb.session.teaching import Teach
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
        self._document: Document | None = None
        self._outline = PageOutline(None)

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
        is_parsed = parsing.wait(PARSER_WAIT)
        document = parsing.result() if is_parsed else None
        hits = _find_hits(page.text, query)
        marks = _quote_marks(finding, page.source.id) | {"current": [hits[hit % len(hits)]] if hits else []}
        marked = marks["current"] + marks["value"]
        first_mark = marked[0].start if marked else 0
        focus = first_mark if around is None else around
        if document and document.page_starts:
            if number:
                focus = document.page_starts[min(number, len(document.page_starts)) - 1]
            else:
                number = document.page_number(focus)
        elif finding and not hits:
            number = number or finding.page
        window = _window(page.text, focus)
        marks["hit"] = [span for span in hits if span.overlaps(window)]
        picture = _picture(page, document, number, marks) if number and not as_text else None
        if self._document is not document:
            self._document = document
            self._outline = PageOutline(document)
        return {
            "parsing": not is_parsed,
            "blocks": [] if picture else layout_blocks(page.text, self._outline, window, marks),
            "picture": picture,
            "paged": bool(number),
            "focus": focus,
            "earlier": window.start or None,
            "later": window.end if window.end < len(page.text) else None,
            "hits": len(hits),
            "moreHits": len(hits) == MAX_HITS,
        }


def _find_hits(text: str, query: str) -> list[Span]:
    if not (words := query.split()):
        return []
    matches = re.finditer(r"[\s|]+".join(map(re.escape, words)), text, re.IGNORECASE)
    return [Span(*match.span()) for match in islice(matches, MAX_HITS)]


def _quote_marks(finding: Finding | None, source: str) -> dict[str, list[Span]]:
    here = [part for part in (finding, *finding.supporting_findings) if part.source == source] if finding else []
    return {
        "quote": [Span(part.start, part.start + len(part.quote)) for part in here],
        "value": [Span(*part.raw_span) for part in here],
    }


def _window(text: str, focus: int) -> Span:
    """The stretch of text to show around an offset. It begins and ends with a line, where one ends near."""
    start = max(0, focus - WINDOW_RADIUS)
    end = min(len(text), focus + WINDOW_RADIUS)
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
        self.kinds: dict[int, str] = {}  # of the passages, by where they start
        self._lines: list[TableLine] = []
        if not document:
            return
        self.kinds = {passage.span.start: passage.kind for passage in document.passages}
        for line in sorted(_table_lines(document), key=lambda line: line.span.start):
            is_nested = self._lines and line.span.start < self._lines[-1].span.end
            if not is_nested and line.span.end - line.span.start <= LONGEST_ROW:
                self._lines.append(line)

    def lines(self, window: Span) -> Iterator[TableLine]:
        first = bisect_right(self._lines, window.start, key=lambda line: line.span.end)
        yield from self._lines[first : bisect_right(self._lines, window.end - 1, key=lambda line: line.span.start)]


def _table_lines(document: Document) -> Iterator[TableLine]:
    for table in document.tables:
        if table.layout == "grid":
            for row in table.rows:
                yield TableLine(row.span, tuple(cell.span for cell in row.cells), table)
    for field in document.fields:
        label = document.text[field.span.start : field.value.span.start]
        if label.endswith(CELL_BREAK) and label.count(CELL_BREAK) == 1 and "\n" not in label:
            named = Span(field.span.start, field.value.span.start - len(CELL_BREAK))
            yield TableLine(field.span, (named, field.value.span), None)


def layout_blocks(text: str, outline: PageOutline, window: Span, marks: Marks) -> list[Topic]:
    """Lay a stretch of text out as headings, paragraphs and tables, with its marks. See `Block` in protocol.ts."""

    def paragraphs(start: int, end: int) -> Iterator[Topic]:
        for line in re.compile(r"[^\n]+").finditer(text, start, end):
            if line[0].strip(CELL_BREAK):
                kind = outline.kinds.get(line.start(), "paragraph")
                yield {"kind": kind, "pieces": _split_at_marks(text, Span(*line.span()), marks)}

    drawn: list[Topic] = []
    done = window.start
    for _, run in groupby(outline.lines(window), key=lambda line: id(line.table)):
        rows: list[list[list[Piece]]] = []
        for span, cells, table in run:
            head = _repeated_head(table, span, marks) if table else None
            between = list(paragraphs(done, head.start if head else span.start))
            if between or not rows:
                rows = []
                headers = table.headers if table and any(table.headers) else ()
                caption = table.caption if table and head and table.caption in text[head.start : head.end] else ""
                drawn += [*between, {"kind": "table", "caption": caption, "headers": headers, "rows": rows}]
            rows.append([_split_at_marks(text, cell, marks) for cell in cells])
            done = span.end
    return [*drawn, *paragraphs(done, window.end)]


def _repeated_head(table: Table, row: Span, marks: Marks) -> Span | None:
    """The text above a table's first row, which the drawn table's headers repeat, so that it can be left out.

    None for any other row, for a table without headers, and where a mark stands in that text.
    """
    if row != table.rows[0].span or not any(table.headers):
        return None
    head = Span(table.span.start, row.start)
    return None if _mark_classes(head, marks) else head


def _split_at_marks(text: str, span: Span, marks: Marks) -> list[Piece]:
    """Cut a span wherever a mark begins or ends."""
    edges = {edge for spans in marks.values() for mark in spans for edge in mark if span.start < edge < span.end}
    parts = (Span(*pair) for pair in pairwise([span.start, *sorted(edges), span.end]))
    return [(part.start, text[part.start : part.end], _mark_classes(part, marks)) for part in parts]


def _mark_classes(part: Span, marks: Marks) -> str:
    return " ".join(name for name, spans in marks.items() if any(map(part.overlaps, spans)))


def teach_arguments(session: Session, source: str, start: int, end: int) -> dict[str, Any]:
    """Turn a selection in a stored page into the arguments of `Session.teach`."""
    page = StoredPage(session, source)
    words = page.text[start:end]
    return {"quote": words.strip(), "url": page.source.url, "start": end - len(words.lstrip())}


def teach_preview(state: State, lesson: Teach) -> Topic:
    """The cells that teaching a whole column would change, before it is done."""
    coverage = state.coverage
    column = lesson.column
    changes = lesson.changes(state)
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

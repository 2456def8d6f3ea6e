"""Reads a PDF, page by page, into headings, paragraphs and tables."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import mean
from typing import NamedTuple

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages.labels import CAPTION, count_words
from searchos_nb.pages.nodes import Block, Grid, Node, PageBreak, Tree
from searchos_nb.pages.pdf_lines import Row, paragraphs, phrases, to_line, to_rows
from searchos_nb.pages.pdf_tables import aligned_table, extend_table, mark_header, ruled_tables
from searchos_nb.pages.pdf_words import Page, Word, read_pages

_MARGIN = 0.12  # of the page's height, where running heads and page numbers stand
_NEW_COLUMN = 150  # points by which the text jumps back up the page
_PAGE_NOTE = re.compile(r"^\W*(page )?(\d+|[ivx]+)( ?(of|/) ?\d+)?\W*$|\bcontinued\b", re.IGNORECASE)
_NO_TITLE = re.compile(r"\(?(untitled|anonymous|unspecified)\)?|.*\.(docx?|dvi|indd|pdf|tex)", re.IGNORECASE)


class _Parts(NamedTuple):
    """A page's content, and what stands around it."""

    head: list[Node]
    content: list[Node]
    notes: list[Node]
    foot: list[Node]


def read_pdf(body: bytes) -> Tree:
    title, pages = read_pages(body)
    sizes = Counter(round(word.size) for page in pages for word in page.words)
    if not sizes:
        raise UnreadablePage("it is a PDF with no text in it, as a scan is; run it through OCR first", "bad_reply")
    nodes: list[Node] = []
    last = _Parts([], [], [], [])
    for parts in _split_pages(pages, body_size=sizes.most_common(1)[0][0]):
        table = last.content[-1] if last.content else None
        following = parts.content[0] if parts.content else None
        if isinstance(table, Grid) and isinstance(following, Grid) and _continues(table, following):
            # Running heads and page numbers are left out of a table. Footnotes move to just before it.
            nodes[-1:-1] = last.notes
            extend_table(table, following)
            nodes += parts.content[1:]
            # A later page's footnotes could not move there and keep their page number, so they end the table.
            is_open = len(parts.content) == 1 and not parts.notes
            last = parts._replace(content=[table] if is_open else parts.content[1:])
        else:
            nodes += [*last.notes, *last.foot, PageBreak(), *parts.head, *parts.content]
            last = parts
    for node in nodes:
        if isinstance(node, Grid):
            mark_header(node)
    return Tree([*nodes, *last.notes, *last.foot], "" if _NO_TITLE.fullmatch(title) else title)


def _split_pages(pages: list[Page], body_size: float) -> Iterator[_Parts]:
    margins = [_margins(page, body_size) for page in pages]
    heights = Counter(round(row[0].baseline) for rows in margins for row in rows)
    for page, rows in zip(pages, margins, strict=True):
        running = [row for row in rows if heights[round(row[0].baseline)] > 1 or _PAGE_NOTE.search(to_line(row).text)]
        outside = {word for row in running for word in row}
        notes = _footnotes([word for word in page.words if word not in outside], page.height, body_size)
        outside.update(notes)
        lines = [to_line(phrases(row)) for row in running]
        content = list(_content([word for word in page.words if word not in outside], page, body_size))
        yield _Parts(
            head=[Block(line.text) for line in lines if line.baseline < page.height / 2],
            content=content,
            notes=list(paragraphs([to_line(row) for row in to_rows(phrases(notes))], body_size)),
            foot=[Block(line.text) for line in lines if line.baseline >= page.height / 2],
        )


def _margins(page: Page, body_size: float) -> list[Row]:
    """The first and last rows of words, if they stand apart near the page's edge and are no title."""
    rows = to_rows(page.words)
    return [
        outer
        for outer, inner in ([(rows[0], rows[1]), (rows[-1], rows[-2])] if len(rows) > 1 else [])
        if min(outer[0].baseline, page.height - outer[0].baseline) < _MARGIN * page.height
        and abs(outer[0].baseline - inner[0].baseline) > 2.2 * outer[0].size
        and outer[0].size < 1.15 * body_size
        and len(phrases(outer)) <= 3
        and not any(rule.top < outer[0].baseline < rule.bottom for rule in page.rules)  # a table's own row
        and not (CAPTION.match(text := to_line(outer).text) and not _PAGE_NOTE.search(text))
    ]


def _footnotes(words: list[Word], height: float, body_size: float) -> list[Word]:
    """The small print that ends a page."""
    notes: list[Word] = []
    for row in reversed(to_rows(words)):
        if to_line(row).size > 0.9 * body_size:
            return notes
        if row[0].baseline < height / 2 or len(phrases(row)) > 1 + row[0].text.isdigit():
            break
        notes[:0] = row
    return []


def _content(words: list[Word], page: Page, body_size: float) -> Iterator[Node]:
    ruled: dict[Word, Grid] = {}  # each table, under the word that stands in for it
    for grid, held in ruled_tables(words, page.rules):
        inside = set(held)
        first = next(word for word in words if word in inside)
        stand_in = Word("\ufffc", 0, 0, min(word.baseline for word in held), 0.01, False)
        ruled[stand_in] = grid
        words = [stand_in if word is first else word for word in words if word is first or word not in inside]
    for column in _columns(phrases(words)):
        rows: list[Row] = []
        for row in to_rows(column):
            if tables := [ruled[part] for part in row if part in ruled]:
                yield from _flow(rows, body_size)
                yield from tables
                rows = []
            if row := [part for part in row if part not in ruled]:
                rows.append(row)
        yield from _flow(rows, body_size)


def _columns(parts: list[Word]) -> list[list[Word]]:
    """Text that jumps back up the page starts a column of prose, unless it is as terse as a table's cells."""
    starts = [n for n, (last, part) in enumerate(pairwise(parts), 1) if last.baseline - part.baseline > _NEW_COLUMN]
    columns: list[list[Word]] = []
    for start, end in pairwise([0, *starts, len(parts)]):
        if columns and mean(count_words(part.text) for part in parts[start:end]) < 2:
            columns[-1] += parts[start:end]
        else:
            columns.append(parts[start:end])
    return columns


def _flow(rows: list[Row], body_size: float) -> Iterator[Node]:
    done = number = 0
    while number < len(rows):
        grid, end = aligned_table(rows, number)
        if grid:
            yield from paragraphs([to_line(row) for row in rows[done:number]], body_size)
            yield grid
            done = end
        number = end
    yield from paragraphs([to_line(row) for row in rows[done:]], body_size)


def _continues(table: Grid, following: Grid) -> bool:
    return sum(box.columns for box in table.rows[0]) == sum(box.columns for box in following.rows[0])

"""Reads a PDF, page by page, into headings, paragraphs and tables."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages.nodes import Block, Grid, Node, PageBreak, Tree
from searchos_nb.pages.pdf_lines import Row, paragraphs, phrases, to_line, to_rows
from searchos_nb.pages.pdf_tables import aligned_table, mark_header, ruled_tables
from searchos_nb.pages.pdf_words import Page, Word, read_pages

_MARGIN = 0.12  # of the page's height, where running heads and page numbers stand
_NEW_COLUMN = 150  # points by which the text jumps back up the page
_PAGE_NOTE = re.compile(r"\W*(page )?(\d+|[ivx]+)( ?(of|/) ?\d+)?\W*|.*\bcontinued\b.*", re.IGNORECASE)
_NO_TITLE = re.compile(r"\(?(untitled|anonymous|unspecified)\)?|.*\.(docx?|dvi|indd|pdf|tex)", re.IGNORECASE)


def read_pdf(body: bytes) -> Tree:
    title, pages = read_pages(body)
    sizes = Counter(round(word.size) for page in pages for word in page.words)
    if not sizes:
        raise UnreadablePage("it is a PDF with no text in it, as a scan is; run it through OCR first", "bad_reply")
    margins = [_margins(page) for page in pages]
    repeats = Counter(text for rows in margins for text in {_without_numbers(row) for row in rows})

    nodes: list[Node] = []
    footer: list[Node] = []
    open_table: Grid | None = None  # the one that ended the last page
    for page, rows in zip(pages, margins, strict=True):
        running = [row for row in rows if repeats[_without_numbers(row)] > 1 or _PAGE_NOTE.fullmatch(to_line(row).text)]
        skipped = {word for row in running for word in row}
        content = list(_content([word for word in page.words if word not in skipped], page, sizes.most_common(1)[0][0]))
        if open_table and content and isinstance(content[0], Grid) and _continues(open_table, content[0]):
            # What the margins say is left out here, since it would stand in the middle of the table.
            content[0].rows[0][0].nodes.insert(0, PageBreak())
            open_table.rows += content[0].rows
            content = content[1:]
            is_all_table = not content
        else:
            nodes += [*footer, PageBreak(), *_blocks(row for row in running if row[0].baseline < page.height / 2)]
            is_all_table = False
        nodes += content
        footer = _blocks(row for row in running if row[0].baseline >= page.height / 2)
        if not is_all_table:
            open_table = content[-1] if content and isinstance(content[-1], Grid) else None
    for node in nodes:
        if isinstance(node, Grid):
            mark_header(node)
    return Tree(nodes + footer, "" if _NO_TITLE.fullmatch(title) else title)


def _margins(page: Page) -> list[Row]:
    """The first and last rows of words, if they stand apart near the page's edge."""
    rows = to_rows(page.words)
    return [
        outer
        for outer, inner in ([(rows[0], rows[1]), (rows[-1], rows[-2])] if len(rows) > 1 else [])
        if min(outer[0].baseline, page.height - outer[0].baseline) < _MARGIN * page.height
        and abs(outer[0].baseline - inner[0].baseline) > 2.2 * outer[0].size
        and len(phrases(outer)) <= 3
    ]


def _without_numbers(row: Row) -> str:
    return re.sub(r"\d+", "", to_line(row).text)


def _blocks(rows: Iterator[Row]) -> list[Node]:
    return [Block(to_line(phrases(row)).text) for row in rows]


def _content(words: list[Word], page: Page, body_size: float) -> Iterator[Node]:
    ruled: dict[Word, Grid] = {}  # each table, under the word that stands in for it
    for grid, held in ruled_tables(words, page.rules):
        inside = set(held)
        first = next(word for word in words if word in inside)
        stand_in = Word("\ufffc", 0, 0, min(word.baseline for word in held), 0.01, False)
        ruled[stand_in] = grid
        words = [stand_in if word is first else word for word in words if word is first or word not in inside]
    parts = phrases(words)
    starts = [n for n, (last, part) in enumerate(pairwise(parts), 1) if last.baseline - part.baseline > _NEW_COLUMN]
    for start, end in pairwise([0, *starts, len(parts)]):
        rows: list[Row] = []
        for row in to_rows(parts[start:end]):
            if tables := [ruled[part] for part in row if part in ruled]:
                yield from _flow(rows, body_size)
                yield from tables
                rows = []
            if row := [part for part in row if part not in ruled]:
                rows.append(row)
        yield from _flow(rows, body_size)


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

"""Reads a PDF, page by page, into headings, paragraphs and tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages.labels import CAPTION, COLONS, count_words, is_label, is_year
from searchos_nb.pages.nodes import Block, Box, Grid, Node, PageBreak, Tree, row_width
from searchos_nb.pages.pdf.aligned import aligned_tables
from searchos_nb.pages.pdf.opening import open_image, open_pdf
from searchos_nb.pages.pdf.page import PdfPage, PdfWord, RuledLine
from searchos_nb.pages.pdf.phrases import (
    Row,
    attach_item_mark,
    attach_signs,
    to_block,
    to_line,
    to_paragraphs,
    to_phrases,
    to_rows,
)
from searchos_nb.pages.pdf.ruled import ruled_tables
from searchos_nb.text.foreign import ENGLISH_WORDS

_MARGIN = 0.12  # of the page's height, where running heads and page numbers stand
_NEW_COLUMN = 150  # points by which the text jumps back up the page
_PAGE_NOTE = re.compile(r"^\W*(page )?(\d+|[ivx]+)( ?(of|/) ?\d+)?\W*$|\bcontinued\b", re.IGNORECASE)
_CONTINUED = re.compile(r"(^|[(,:–—-] ?)cont(inued|['’]d)\W*$", re.IGNORECASE)
_NO_TITLE = re.compile(r"\(?(untitled|anonymous|unspecified)\)?|.*\.(docx?|dvi|indd|pdf|tex)", re.IGNORECASE)
_LETTERS = re.compile(r"[^\W\d_]+")
_SAMPLE_PAGES = 20  # that show a file's language


class _PageParts(NamedTuple):
    """A page's content, apart from its running head, its footnotes and its foot."""

    head: list[Node]
    content: list[Node]
    notes: list[Node]
    foot: list[Node]


def read_pdf(body: bytes) -> Tree:
    """Read a PDF into a tree of headings, paragraphs and tables. Raises UnreadablePage if no text is found."""
    title, language, pages = open_pdf(body)
    if not any(page.words for page in pages):
        raise UnreadablePage(f"it is a PDF with no text in it{_first_fault(pages)}", "bad_reply")
    tree = _to_tree(pages, "" if _NO_TITLE.fullmatch(title) else title)
    tree.language = language if language and _fits_language(pages, language) else None
    return tree


def read_image(body: bytes) -> Tree:
    """Read the text in a picture into a tree, by OCR. Raises UnreadablePage if no text is found."""
    pages = open_image(body)
    if not any(page.words for page in pages):
        fault = next((page.fault for page in pages if page.fault), "is a picture with no text in it")
        raise UnreadablePage(f"it {fault}", "bad_reply")
    return _to_tree(pages, "")


def _fits_language(pages: list[PdfPage], language: str) -> bool:
    """Whether the text bears out a declared language, which is often only a setting of the author's program.

    Taken on trust, a German setting would make an English report's "1,250" a little more than one.
    """
    words = _LETTERS.findall(" ".join(word.text for page in pages[:_SAMPLE_PAGES] for word in page.words).lower())
    is_english = sum(word in ENGLISH_WORDS for word in words) > 0.02 * len(words)
    if language.lower().startswith("en"):
        return is_english
    return not is_english and sum(not word.isascii() for word in words) > 0.02 * len(words)


def _first_fault(pages: list[PdfPage]) -> str:
    return next((f": page {page.frame.number} {page.fault}" for page in pages if page.fault), "")


def _shortfalls(pages: list[PdfPage]) -> Iterator[str]:
    """Yield a sentence for each cause of unread pages, which names those pages."""
    causes = defaultdict(list)
    for page in pages:
        if page.fault:
            causes[page.fault, bool(page.pictures)].append(page.frame.number)
    for (fault, is_part), numbers in causes.items():
        runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
        named = ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}–{run[-1]}" for run in runs)
        if len(numbers) == 1:
            yield f"{'Part of page' if is_part else 'Page'} {named} was not read: it {fault}."
        else:
            yield f"{'Parts of pages' if is_part else 'Pages'} {named} were not read: each {fault}."


def _to_tree(pages: list[PdfPage], title: str) -> Tree:
    """Put the pages' content in order, and join each table that goes on from one page to the next."""
    sizes = Counter[int]()
    for word in (word for page in pages for word in page.words):
        sizes[round(word.size)] += word.text.count(" ") + 1
    nodes: list[Node] = []
    last = _PageParts([], [], [], [])
    for parts in _split_pages(pages, body_size=sizes.most_common(1)[0][0]):
        table = last.content[-1] if last.content else None
        following = parts.content[0] if parts.content else None
        if isinstance(table, Grid) and isinstance(following, Grid) and _continues(table, following):
            # Running heads and page numbers are left out of a table. Footnotes move to just before it.
            nodes[-1:-1] = last.notes
            following.rows[0][0].nodes.insert(0, PageBreak())
            _extend_table(table, following)
            nodes += parts.content[1:]
            # A later page's footnotes could not move there and keep their page number, so they end the table.
            is_open = len(parts.content) == 1 and not parts.notes
            last = parts._replace(content=[table] if is_open else parts.content[1:])
        else:
            nodes += [*last.notes, *last.foot, PageBreak(), *parts.head, *parts.content]
            last = parts
    for node in nodes:
        if isinstance(node, Grid):
            _mark_header(node)
    return Tree([*nodes, *last.notes, *last.foot], title, shortfalls=list(_shortfalls(pages)))


def _split_pages(pages: list[PdfPage], body_size: float) -> Iterator[_PageParts]:
    margins = [_margin_rows(page, body_size) for page in pages]
    heights = Counter(round(row[0].baseline) for rows in margins for row in rows)
    for page, rows in zip(pages, margins, strict=True):
        try:
            yield _split_page(page, rows, heights, body_size)
        except Exception:  # noqa: BLE001  # whatever a page's odd geometry breaks, the other pages are still read
            page.fault = "has a layout that could not be made out"
            page.pictures = []  # all of it is unread
            yield _PageParts([], [], [], [])


def _split_page(page: PdfPage, rows: list[Row], heights: Counter[int], body_size: float) -> _PageParts:
    """Divide a page into its parts.

    `rows` are those in its margins, and `heights` counts the pages that have such a row at each height.
    """
    running = [row for row in rows if heights[round(row[0].baseline)] > 1 or _PAGE_NOTE.search(to_line(row).text)]
    outside = {word for row in running for word in row}
    notes = _footnotes([word for word in page.words if word not in outside], page.frame.height, body_size)
    outside.update(notes)
    lines = [to_line(parts) for row in running if (parts := to_phrases(row))]
    lines_below = [line for line in lines if line.baseline >= page.frame.height / 2]
    content = list(_content([word for word in page.words if word not in outside], page, body_size))
    if page.pictures:
        content = _join_pictured_rows(content)
    head: list[Node] = [to_block([line]) for line in lines if line.baseline < page.frame.height / 2]
    if content and _says_continued(content[0]):
        head.append(content.pop(0))
    return _PageParts(
        head=head,
        content=content,
        notes=list(to_paragraphs([to_line(row) for row in to_rows(to_phrases(notes))], body_size)),
        foot=[to_block([line]) for line in (*lines_below, *page.watermarks)],
    )


def _margin_rows(page: PdfPage, body_size: float) -> list[Row]:
    """The first and last rows of words, if they could be a running head or a page number."""

    def is_in_margin(row: Row, neighbour: Row) -> bool:
        baseline = row[0].baseline
        size = row[0].size
        height = page.frame.height
        is_near_edge = min(baseline, height - baseline) < _MARGIN * height
        is_apart = abs(baseline - neighbour[0].baseline) > 2.2 * size
        if not (is_near_edge and is_apart and size < 1.15 * body_size and 0 < len(to_phrases(row)) <= 3):
            return False
        text = to_line(row).text
        is_in_table = any(rule.top < baseline < rule.bottom for rule in page.rules)
        is_caption = CAPTION.match(text) and not _PAGE_NOTE.search(text)
        return not (is_in_table or is_caption)

    rows = to_rows(page.words)
    ends = [(rows[0], rows[1]), (rows[-1], rows[-2])] if len(rows) > 1 else []
    return [row for row, neighbour in ends if is_in_margin(row, neighbour)]


def _footnotes(words: list[PdfWord], height: float, body_size: float) -> list[PdfWord]:
    """The small print that ends a page."""
    notes: list[PdfWord] = []
    for row in reversed(to_rows(words)):
        if to_line(row).size > 0.9 * body_size:
            return notes
        most_phrases = 2 if row[0].text.isdigit() else 1  # a note's number may stand apart from its words
        if row[0].baseline < height / 2 or len(to_phrases(row)) > most_phrases:
            break
        notes[:0] = row
    return []


def _content(words: list[PdfWord], page: PdfPage, body_size: float) -> Iterator[Node]:
    """Yield a page's tables and paragraphs in reading order."""
    # Each ruled table and each form's field, under the word that stands in for it.
    ready: dict[PdfWord, Node] = {word: to_block([word]) for word in words if word.is_field}
    for grid, held in ruled_tables(words, page.rules):
        inside = set(held)
        first = next(word for word in words if word in inside)
        placeholder = PdfWord("\ufffc", 0, 0, min(word.baseline for word in held), 0.01, page.frame, rise=0.01)
        ready[placeholder] = grid
        words = [placeholder if word is first else word for word in words if word is first or word not in inside]
    for column in _prose_columns(to_phrases(words, [rule for rule in page.rules if rule.is_vertical])):
        rows: list[Row] = []
        for row in to_rows(column):
            if nodes := [ready[part] for part in row if part in ready]:
                yield from _paragraphs_and_tables(rows, page.rules, body_size)
                yield from nodes
                rows = []
            if row := [part for part in row if part not in ready]:
                rows.append(attach_item_mark(attach_signs(row)))
        yield from _paragraphs_and_tables(rows, page.rules, body_size)


def _prose_columns(parts: list[PdfWord]) -> list[list[PdfWord]]:
    """Divide a page's phrases into its columns of prose.

    Text that jumps back up the page starts a column of prose, unless it is as terse as a table's cells.
    """
    starts = [n for n, (last, part) in enumerate(pairwise(parts), 1) if last.baseline - part.baseline > _NEW_COLUMN]
    columns: list[list[PdfWord]] = []
    for start, end in pairwise([0, *starts, len(parts)] if parts else []):
        if columns and median(count_words(part.text) for part in parts[start:end]) < 2:
            columns[-1] += parts[start:end]
        else:
            columns.append(parts[start:end])
    return columns


def _paragraphs_and_tables(rows: list[Row], rules: list[RuledLine], body_size: float) -> Iterator[Node]:
    done = 0
    for start, end, table in aligned_tables(rows, rules):
        yield from to_paragraphs([to_line(row) for row in rows[done:start]], body_size)
        yield from table
        done = end
    yield from to_paragraphs([to_line(row) for row in rows[done:]], body_size)


def _join_pictured_rows(nodes: list[Node]) -> list[Node]:
    """Join each table to the one just above it, if it goes on from there as a picture."""
    joined = nodes[:1]
    for node in nodes[1:]:
        at = -2 if len(joined) > 1 and _says_continued(joined[-1]) else -1
        last = joined[at]
        if isinstance(last, Grid) and isinstance(node, Grid) and _is_ocr(node) and _continues(last, node):
            _extend_table(last, node)
            joined[at:] = [last]
        else:
            joined.append(node)
    return joined


def _says_continued(node: Node) -> bool:
    """Whether a node is a title such as "Table 2 (continued)", which opens no new section."""
    return isinstance(node, Block) and "\n" not in node.text and bool(_CONTINUED.search(node.text))


def _is_ocr(table: Grid) -> bool:
    blocks = (node for box in table.rows[0] for node in box.nodes if isinstance(node, Block))
    return any(placement.is_ocr for block in blocks for placement in block.placements)


def _continues(table: Grid, following: Grid) -> bool:
    """Whether a table has the columns of the one before it, and no other header."""
    if row_width(table.rows[0]) != row_width(following.rows[0]):
        return False
    count = following.header_rows or 0
    return list(map(_texts, following.rows[:count])) == list(map(_texts, table.rows[:count]))


def _extend_table(table: Grid, following: Grid) -> None:
    """Append the rows that continue a table. A first row that comes again there is the header."""
    if _texts(table.rows[0]) == _texts(following.rows[0]):
        for box in table.rows[0]:
            box.is_header = True
    table.rows += following.rows


def _mark_header(grid: Grid) -> None:
    """Mark a table's first row as its header, if it looks like one.

    A PDF does not say which row is the header. With three columns or more, a first row of names is.
    """
    for inner in (node for row in grid.rows for box in row for node in box.nodes if isinstance(node, Grid)):
        _mark_header(inner)
    texts = _texts(grid.rows[0])
    has_values = any(text.endswith(COLONS) or (text[0].isdigit() and not is_year(text)) for text in texts)
    if len(texts) > 2 and not has_values and all(is_label(text) for text in texts):
        for box in grid.rows[0]:
            box.is_header = True


def _texts(row: list[Box]) -> list[str]:
    return [node.text for box in row for node in box.nodes if isinstance(node, Block)]

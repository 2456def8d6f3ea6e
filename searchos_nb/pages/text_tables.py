"""Finds the tables in plain text, whose columns are parted by tabs, by bars, or by spaces that line up."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from unicodedata import east_asian_width

from searchos_nb.pages import limits
from searchos_nb.pages.document import Link, Span
from searchos_nb.pages.labels import COLONS, figure_unit, has_digit, is_figure, is_label, is_year
from searchos_nb.pages.nodes import Block, Box, Grid, tidy

_RULE = re.compile(r"[-=+|:─═┼╪├┤┌┐└┘┬┴ \t]*[-=─═]{3}[-=+|:─═┼╪├┤┌┐└┘┬┴ \t]*")
_HAS_COLUMNS = re.compile(r"\S(?: {2,}+\S| *+[\t|│])")
_LINE = re.compile(r"[^\n]+|(?<=\n)(?=\n)")
_MAX_HEADER_WORDS = 6

Cells = list[Span]


def split_out_tables(block: Block) -> list[Block | Grid]:
    """Divide a block into its tables and the text between them."""
    parts: list[Block | Grid] = []
    at = 0
    for span, grid in _find_tables(block):
        parts += [*_sub_block(block, at, span.start), grid]
        at = span.end
    return [*parts, *_sub_block(block, at, len(block.text))] if parts else [block]


def _find_tables(block: Block) -> Iterator[tuple[Span, Grid]]:
    """Yield each table in a block, with the span of the lines that it replaces."""
    text = block.text
    lines = [Span(*line.span()) for line in _LINE.finditer(text)]
    start = 0
    while start < len(lines):
        if not _HAS_COLUMNS.search(text, *lines[start]) or _is_rule(text, lines[start]):
            start += 1
            continue
        end = start + 1
        while end < len(lines) and (_HAS_COLUMNS.search(text, *lines[end]) or _is_rule(text, lines[end])):
            end += 1
        if grid := _table(block, lines[start:end]):
            has_border = start > 0 and _is_rule(text, lines[start - 1]) and text[lines[start - 1].start] in "+┌"
            first = start - 1 if has_border else start
            yield Span(lines[first].start, lines[end - 1].end), grid
        start = end


def _is_rule(text: str, line: Span) -> bool:
    return line.end - line.start < 1000 and bool(_RULE.fullmatch(text, *line))


def _table(block: Block, lines: list[Span]) -> Grid | None:
    """The table that some lines make, or None if they are only code or indented text."""
    text = block.text
    is_ruled = len(lines) > 1 and _is_rule(text, lines[1])
    worded = [line for line in lines if not _is_rule(text, line)]
    if len(worded) < (2 if is_ruled else 3):
        return None
    header = text[slice(*worded[0])]
    if separator := next((mark for mark in "\t|│" if mark in header.strip()), None):
        rows = [_split_at(text, line, separator) for line in worded]
        if len({len(row) for row in rows}) > 1:
            return None
    else:
        rows = _split_aligned(text, worded)
    limits.check(len(rows) * len(rows[0]), limits.MAX_CELLS, "table cells")
    texts = [[text[slice(*cell)].strip() for cell in row] for row in rows]
    names = [name for name in texts[0] if name]
    if len(names) < 2 or not all(map(_is_header, names)):
        return None
    columns = list(zip(*texts[1:], strict=True))[1:]
    # A program's output is full of sizes too, so those count only under a plain word for each column.
    is_value = _is_figure_or_measure if _are_plain_names(texts[0]) else is_figure
    has_figures = any(sum(map(is_value, column)) >= 0.7 * len(column) for column in columns)
    is_data = any(
        is_year(name) and all(map(is_year, column)) for name, column in zip(texts[0][1:], columns, strict=True)
    )
    if is_data or not (is_ruled or separator == "\t" or has_figures):
        return None
    return Grid([[_box(block, cell, row is rows[0]) for cell in row] for row in rows], role="data")


def _are_plain_names(names: Sequence[str]) -> bool:
    """Whether each text is words with no digit, and all or none start with a capital."""
    return all(name and not has_digit(name) for name in names) and len({name[0].isupper() for name in names}) == 1


def _is_figure_or_measure(text: str) -> bool:
    return is_figure(text) or (" " in text and bool(figure_unit(text)))


def _is_header(text: str) -> bool:
    is_code = text.endswith(COLONS) or any(mark in text for mark in "={};") or text.startswith(("# ", "//", ">>>"))
    return text in ("#", "%") or (
        is_label(text, _MAX_HEADER_WORDS) and not is_code and not re.fullmatch(r"[\d.,]{5,}", text)
    )


def _split_at(text: str, line: Span, separator: str) -> Cells:
    cells = []
    at = line.start
    for piece in text[slice(*line)].split(separator):
        cells.append(Span(at, at + len(piece)))
        at += len(piece) + 1
    return cells


def _split_aligned(text: str, lines: list[Span]) -> list[Cells]:
    """Cut the lines into cells where all of them have a space, and most have two or more."""
    places = [_screen_offsets(text, line) for line in lines]
    inked = {column for offsets in places for column, at in enumerate(offsets) if text[at] != " "}
    gaps = [list(run) for is_inked, run in groupby(range(min(inked), max(inked)), inked.__contains__) if not is_inked]

    def is_wide(column: int) -> bool:
        around = ("".join(text[at] for at in offsets[max(0, column - 1) : column + 2]) for offsets in places)
        return 2 * sum("  " in three and len(three) == 3 for three in around) > len(lines)

    def is_headed(start: int, end: int) -> bool:
        return any(text[at] != " " for at in places[0][start:end])

    ends = pairwise([*(gap[0] for gap in gaps), max(inked) + 1])
    cuts = [
        start
        for gap, (start, end) in zip(gaps, ends, strict=True)
        if len(gap) > 1 or (is_wide(start) and is_headed(start, end))
    ]
    rows = []
    for line, offsets in zip(lines, places, strict=True):
        edges = [line.start, *(offsets[cut] if cut < len(offsets) else line.end for cut in cuts), line.end]
        rows.append([Span(start, end) for start, end in pairwise(edges)])
    return rows


def _screen_offsets(text: str, line: Span) -> Sequence[int]:
    """For each column of the screen, the offset of the character in it. A Chinese character takes two."""
    if text[slice(*line)].isascii():
        return range(*line)
    return [at for at in range(*line) for _ in range(2 if east_asian_width(text[at]) in "WF" else 1)]


def _box(block: Block, span: Span, is_header: bool) -> Box:
    if not (text := tidy(block.text[slice(*span)])):
        return Box([], is_header)
    first = bisect_left(block.links, span.start, key=lambda link: link.span.start)
    urls = [link.url for link in block.links[first : first + 1] if link.span.end <= span.end]
    return Box([Block(text, links=[Link(text, url, Span(0, len(text))) for url in urls])], is_header)


def _sub_block(block: Block, start: int, end: int) -> list[Block]:
    """A stretch of a block as a block of its own, or none if it is blank."""
    text = block.text[start:end]
    start += len(text) - len(text.lstrip("\n"))
    if not (text := text.lstrip("\n").rstrip()):
        return []
    links = [
        Link(link.text, link.url, link.span.shifted(-start))
        for link in block.links
        if Span(start, start + len(text)).contains(link.span)
    ]
    return [Block(text, block.kind, links=links)]

"""Reads PPTX files."""

import io
import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from lxml.etree import _Element as Element

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages.block_builder import superscript
from searchos_nb.pages.nodes import Block, Box, Grid, Node, PageBreak, Tree, blocks, one_line
from searchos_nb.pages.office.continuations import Gap, as_body, missing_header, says_continued
from searchos_nb.pages.office.symbols import PRIVATE_CHARACTER, as_drawn, settle_pictures
from searchos_nb.pages.sheets.number_formats import cell_text
from searchos_nb.pages.sheets.table import states_measure

DAMAGED_FILE = "it is a damaged or incomplete Office file"

_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_PART_NUMBER = re.compile(r"\W*\b\d\d? ?(/|of) ?\d\d?\W*$| ?\(\d\)$")  # as in "Suppliers (2/3)"


def read_pptx(body: bytes) -> Tree:
    """Read a PowerPoint file's slides into a tree. Raises UnreadablePage if the file is damaged."""
    import pptx
    from pptx.exc import PythonPptxError

    try:
        return _read_slides(pptx.Presentation(io.BytesIO(body)))
    except PythonPptxError as error:
        raise UnreadablePage(DAMAGED_FILE, "bad_reply") from error


def _read_slides(presentation: Any) -> Tree:
    tree = Tree([])
    before: list[Node] = []
    for number, slide in enumerate(presentation.slides, 1):
        tree.nodes.append(PageBreak())
        if slide.element.get("show") in ("0", "false"):
            continue
        title = slide.shapes.title
        # Without a heading of its own, a slide would stand under the title of the one before.
        nodes = blocks(one_line("" if title is None else title.text) or f"Slide {number}", "heading", 1)
        nodes += _read_shapes([shape for shape in slide.shapes if shape != title])
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
            nodes += blocks(notes.text)
        _repeat_header(before, nodes, tree.shortfalls)
        tree.nodes += nodes
        before = nodes
    return tree


def _repeat_header(before: list[Node], slide: list[Node], shortfalls: list[str]) -> None:
    """Give a slide's first table the header of the last one on the slide before, if it goes on from there.

    The tables stay apart, so that a row is cited on its own slide.
    """
    table, following = (
        next((node for node in nodes if isinstance(node, Grid) and node.role == "unknown"), None)
        for nodes in (before[::-1], slide)
    )
    if not (table and following):
        return
    texts, following_texts = ([node.text for node in nodes if isinstance(node, Block)] for nodes in (before, slide))
    title, following_title = (_PART_NUMBER.sub("", lines[0]) for lines in (texts, following_texts))
    is_same_subject = following_title == title or re.fullmatch(r"Slide \d+", following_title)
    gap: Gap = "continued" if says_continued(following_title) else "slide" if is_same_subject else "other"
    if head := missing_header(table, following, gap, shortfalls):
        following.rows = deepcopy(head) + as_body(following.rows)
        if not any(map(states_measure, following_texts)):  # "All figures in thousands" still holds
            following.caption = table.caption or " ".join(filter(states_measure, texts))


def _read_shapes(shapes: list[Any]) -> Iterator[Node]:
    """Yield the shapes' content from the top of the slide down, since the file has them in drawing order."""
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if hasattr(shape, "shapes"):
            yield from _read_shapes(list(shape.shapes))
        elif shape.has_text_frame:
            for paragraph in shape.text_frame.paragraphs:
                yield from blocks(_slide_text(paragraph._p), "item" if paragraph.level else "paragraph")
        elif getattr(shape, "has_table", False):
            yield _read_table(shape.table)
        elif getattr(shape, "has_chart", False):
            yield from _read_chart(shape.chart)


def _slide_text(element: Element) -> str:
    """The text of a paragraph or a cell, without what is struck out, and with raised text as it should stand."""
    text = ""
    parts = list(element.iter(f"{_A}p", f"{_A}br", f"{_A}r", f"{_A}fld"))
    for part, words in zip(parts, settle_pictures(list(map(_run_text, parts))), strict=True):
        look = part.find(f"{_A}rPr")
        if part.tag in (f"{_A}p", f"{_A}br"):
            text += "\n"
        elif look is None or look.get("strike", "noStrike") == "noStrike":
            is_raised = look is not None and look.get("baseline", "0")[:1] not in "0-"
            text += superscript(text, words.strip()) if is_raised else words
    return text


def _run_text(run: Element) -> str:
    """The text that a run shows. Its symbol font draws only the private characters, and its Latin font the others."""
    text = run.findtext(f"{_A}t", "")
    fonts = {font.tag: font.get("typeface", "") for font in run.iterfind(f"{_A}rPr/*")}
    if symbol_font := fonts.get(f"{_A}sym"):
        return "".join(
            as_drawn(one, symbol_font if PRIVATE_CHARACTER.match(one) else fonts.get(f"{_A}latin", "")) for one in text
        )
    return as_drawn(text, fonts.get(f"{_A}latin", ""))


def _read_table(table: Any) -> Grid:
    return Grid(
        [
            [
                Box(blocks(_slide_text(cell._tc)), number == 0 and table.first_row, cell.span_height, cell.span_width)
                for cell in row.cells
                if not cell.is_spanned
            ]
            for number, row in enumerate(table.rows)
        ]
    )


def _read_chart(chart: Any) -> Iterator[Node]:
    """Yield a chart's title, and a table of the figures that it is drawn from."""
    has_title = chart.has_title and chart.chart_title.has_text_frame
    title = one_line(chart.chart_title.text_frame.text) if has_title else ""
    yield from blocks(title)
    try:
        plots = list(chart.plots)
    except ValueError:
        return  # a kind of chart that the library does not know
    for plot in plots:
        series = list(plot.series)
        formats = ["".join(one._element.xpath("c:val//c:formatCode/text()")) for one in series]
        rows = [
            [category, *(cell_text(value, form, True) for value, form in zip(values, formats, strict=True))]
            for category, *values in zip(plot.categories, *(one.values for one in series), strict=False)
        ]
        if rows and series:
            header = [Box(blocks(name), is_header=True) for name in ("Category", *(one.name for one in series))]
            yield Grid([header, *([Box(blocks(text)) for text in row] for row in rows)], title, "data")

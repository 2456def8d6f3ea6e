"""Reads DOCX files."""

import io
import re
from collections.abc import Iterator

from lxml.etree import _Element as Element

from searchos_nb.pages.block_builder import BlockBuilder
from searchos_nb.pages.nodes import Box, Grid, Kind, Node, Tree, has_content, one_line
from searchos_nb.pages.office.continuations import join_split_tables
from searchos_nb.pages.office.symbols import PICTURE, UNKNOWN, as_drawn, settle_pictures, symbol
from searchos_nb.pages.office.word_fields import field_texts
from searchos_nb.pages.office.word_markup import Look, Styles, W, is_on, outermost, setting

_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_LINK_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_GAPS = {f"{W}br": "\n", f"{W}cr": "\n", f"{W}tab": "\t"}
_EQUATION_LOOK = Look(is_shown=True, is_bold=False, is_raised=False, ascii_font="", other_font="")


def read_docx(body: bytes) -> Tree:
    """Read a Word file's paragraphs and tables into a tree."""
    import docx

    document = docx.Document(io.BytesIO(body))
    reader = _DocxReader(
        Styles(document.styles.element),
        field_texts(document.element.body),
        urls={key: rel.target_ref for key, rel in document.part.rels.items() if rel.is_external},
    )
    shortfalls: list[str] = []
    # The library's own paragraphs leave out tracked insertions, content controls and text boxes.
    nodes = join_split_tables(reader.read(document.element.body), shortfalls)
    return Tree(nodes, one_line(document.core_properties.title), shortfalls=shortfalls)


class _DocxReader:
    def __init__(self, styles: Styles, field_texts: dict[Element, str], urls: dict[str, str]) -> None:
        self._styles = styles
        self._field_texts = field_texts
        self._urls = {key: url for key, url in urls.items() if url.startswith(("https://", "http://"))}

    def read(self, parent: Element) -> list[Node]:
        """The paragraphs, tables and text boxes inside an element."""
        nodes: list[Node] = []
        for element in outermost(parent, f"{W}p", f"{W}tbl"):
            if element.tag == f"{W}tbl":
                nodes += self._read_table(element)
            else:
                nodes += self._read_paragraph(element)
                nodes += (node for box in outermost(element, f"{W}txbxContent") for node in self.read(box))
        return nodes

    def _read_paragraph(self, element: Element) -> list[Node]:
        builder = BlockBuilder()
        style_id = setting(element, "pPr", "pStyle") or ""
        parts = list(self._shown_parts(element, style_id))
        texts = settle_pictures([self._text(part, look) for part, look, _ in parts])
        for (part, look, url), text in zip(parts, texts, strict=True):
            builder.url = url
            builder.bold = look.is_bold
            if part.tag in _GAPS:
                builder.gap = "\n" if builder.gap == "\n" else text
            elif look.is_raised and text:
                builder.add_superscript(one_line(text), "")
            else:
                builder.add(text)
        style = self._styles.name(style_id)
        heading = re.fullmatch(r"heading (\d)|title", style)
        is_item = style.startswith("list") or is_on(element, "pPr", "numPr")
        kind: Kind = "heading" if heading else "item" if is_item else "paragraph"
        block = builder.take(kind, int(heading[1] or 0) if heading else 0)
        return [block] if block else []

    def _shown_parts(self, parent: Element, style_id: str) -> Iterator[tuple[Element, Look, str | None]]:
        """Yield the equations and the parts of the runs that are content, each with its look and its link's address."""
        for run in outermost(parent, f"{W}r", f"{_MATH}oMath"):
            if run.tag != f"{W}r":
                yield run, _EQUATION_LOOK, None
            elif (look := self._styles.look(run, style_id)).is_shown and not _is_prompt_or_note_mark(run):
                link = run.getparent()
                url = None if link is None else self._urls.get(link.get(_LINK_ID, ""))
                for part in run:
                    if part.tag == f"{W}ruby":  # words with their pronunciation above them
                        for base in part.iterchildren(f"{W}rubyBase"):
                            yield from self._shown_parts(base, style_id)
                    elif part.tag != f"{W}rPr":
                        yield part, look, url

    def _text(self, part: Element, look: Look) -> str:
        """The text that an equation or a part of a run shows."""
        if part in self._field_texts:
            return self._field_texts[part]
        if part.tag == f"{W}t":
            text = part.text or ""
            if text.isascii() or look.ascii_font == look.other_font:
                return as_drawn(text, look.ascii_font)
            return "".join(as_drawn(one, look.ascii_font if one.isascii() else look.other_font) for one in text)
        if part.tag == f"{W}sym":
            code = part.get(f"{W}char", "")
            is_code = re.fullmatch(r"[\da-fA-F]{1,4}", code)
            return symbol(int(code, 16), part.get(f"{W}font", look.ascii_font)) if is_code else UNKNOWN
        if part.tag == f"{_MATH}oMath":
            return _equation_text(part)
        return "-" if part.tag == f"{W}noBreakHyphen" else _GAPS.get(str(part.tag), "")

    def _read_table(self, element: Element) -> list[Node]:
        rows: list[list[Box]] = []
        above: dict[int, Box] = {}
        look = element.find(f"{W}tblPr/{W}tblLook")
        for row in outermost(element, f"{W}tr"):
            column = int(setting(row, "trPr", "gridBefore") or 0)
            boxes = [Box([], columns=column)] if column else []
            cells = list(outermost(row, f"{W}tc"))
            # Word sets "first row" on every new table, so with two columns it may be a form's first line.
            is_first = not rows and len(cells) > 2 and look is not None and look.get(f"{W}firstRow") == "1"
            for cell in cells:
                width = max(1, int(setting(cell, "tcPr", "gridSpan") or 1))
                if setting(cell, "tcPr", "vMerge") in ("", "continue") and column in above:
                    above[column].rows += 1
                else:
                    above[column] = Box(self.read(cell), is_first or is_on(row, "trPr", "tblHeader"), columns=width)
                    boxes.append(above[column])
                column += width
            rows.append(boxes)
        return [Grid(rows)] if has_content(rows) else []


def _is_prompt_or_note_mark(run: Element) -> bool:
    """Whether a run is the prompt in a control that is unfilled, or a footnote's mark."""
    control = next(run.iterancestors(f"{W}sdt"), None)
    is_prompt = control is not None and is_on(control, "sdtPr", "showingPlcHdr")
    return is_prompt or next(run.iterchildren(f"{W}footnoteReference"), None) is not None


def _equation_text(equation: Element) -> str:
    """The text of an equation that has only plain runs. On one line, a fraction or a power would be another number."""
    if next(equation.iter(f"{_MATH}e", f"{_MATH}num"), None) is not None:  # every structure has one of these
        return PICTURE
    return "".join(piece.text or "" for piece in outermost(equation, f"{_MATH}t"))

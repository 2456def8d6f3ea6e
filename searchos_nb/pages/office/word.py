"""Reads DOCX files."""

import io
import re
from collections.abc import Iterator

from lxml.etree import _Element as Element

from searchos_nb.pages.block_builder import BlockBuilder
from searchos_nb.pages.nodes import Box, Grid, Kind, Node, Tree, has_content, one_line

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_LINK_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_GAPS = {f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}tab": "\t"}


def read_docx(body: bytes) -> Tree:
    """Read a Word file's paragraphs and tables into a tree."""
    import docx

    document = docx.Document(io.BytesIO(body))
    reader = _DocxReader(
        styles={style.style_id: (style.name or "").lower() for style in document.styles},
        superscript_styles={style.style_id for style in document.styles if _is_superscript(style.element)},
        urls={key: rel.target_ref for key, rel in document.part.rels.items() if rel.is_external},
    )
    # The library's own paragraphs leave out tracked insertions, content controls and text boxes.
    return Tree(reader.read(document.element.body), one_line(document.core_properties.title))


class _DocxReader:
    def __init__(self, styles: dict[str, str], superscript_styles: set[str], urls: dict[str, str]) -> None:
        self._superscript_styles = superscript_styles
        self._styles = styles
        self._urls = {key: url for key, url in urls.items() if url.startswith(("https://", "http://"))}

    def read(self, parent: Element) -> list[Node]:
        """The paragraphs, tables and text boxes inside an element."""
        nodes: list[Node] = []
        for element in _outermost(parent, "p", "tbl"):
            if element.tag == f"{_W}tbl":
                nodes += self._read_table(element)
            else:
                nodes += self._read_paragraph(element)
                nodes += (node for box in _outermost(element, "txbxContent") for node in self.read(box))
        return nodes

    def _read_paragraph(self, element: Element) -> list[Node]:
        builder = BlockBuilder()
        for run in filter(_is_content, _outermost(element, "r")):
            parent = run.getparent()
            builder.url = None if parent is None else self._urls.get(parent.get(_LINK_ID, ""))
            builder.bold = _is_on(run, "rPr", "b")
            for part in run:
                if gap := _GAPS.get(str(part.tag)):
                    builder.gap = "\n" if builder.gap == "\n" else gap
                elif part.tag != f"{_W}t":
                    builder.add("-" if part.tag == f"{_W}noBreakHyphen" else "")
                elif _is_superscript(run) or _setting(run, "rPr", "rStyle") in self._superscript_styles:
                    builder.add_superscript(one_line(part.text or ""), "")
                else:
                    builder.add(part.text or "")
        style = self._styles.get(_setting(element, "pPr", "pStyle") or "", "")
        heading = re.fullmatch(r"heading (\d)|title", style)
        is_item = style.startswith("list") or _is_on(element, "pPr", "numPr")
        kind: Kind = "heading" if heading else "item" if is_item else "paragraph"
        block = builder.take(kind, int(heading[1] or 0) if heading else 0)
        return [block] if block else []

    def _read_table(self, element: Element) -> list[Node]:
        rows: list[list[Box]] = []
        above: dict[int, Box] = {}
        look = element.find(f"{_W}tblPr/{_W}tblLook")
        for row in _outermost(element, "tr"):
            column = int(_setting(row, "trPr", "gridBefore") or 0)
            boxes = [Box([], columns=column)] if column else []
            cells = list(_outermost(row, "tc"))
            # Word sets "first row" on every new table, so with two columns it may be a form's first line.
            is_first = not rows and len(cells) > 2 and look is not None and look.get(f"{_W}firstRow") == "1"
            for cell in cells:
                width = max(1, int(_setting(cell, "tcPr", "gridSpan") or 1))
                if _setting(cell, "tcPr", "vMerge") in ("", "continue") and column in above:
                    above[column].rows += 1
                else:
                    above[column] = Box(self.read(cell), is_first or _is_on(row, "trPr", "tblHeader"), columns=width)
                    boxes.append(above[column])
                column += width
            rows.append(boxes)
        return [Grid(rows)] if has_content(rows) else []


def _outermost(parent: Element, *names: str) -> Iterator[Element]:
    """Yield the outermost descendants that have one of these tags, leaving out deleted text."""
    tags = [_W + name for name in names]
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in (f"{_W}del", f"{_W}moveFrom", _FALLBACK):
            yield from _outermost(child, *names)


def _is_content(run: Element) -> bool:
    """False for text that is hidden or struck out, a footnote's mark, and the prompt in a control that is unfilled."""
    control = next(run.iterancestors(f"{_W}sdt"), None)
    is_prompt = control is not None and _is_on(control, "sdtPr", "showingPlcHdr")
    is_note_mark = run.find(f"{_W}footnoteReference") is not None
    return not (is_prompt or is_note_mark or any(_is_on(run, "rPr", name) for name in ("vanish", "strike", "dstrike")))


def _setting(element: Element, group: str, name: str) -> str | None:
    """The value of one of an element's properties: "" if it is set without one, and None if it is not set."""
    setting = element.find(f"{_W}{group}/{_W}{name}")
    return None if setting is None else setting.get(f"{_W}val", "")


def _is_superscript(element: Element) -> bool:
    """Whether a run or a style is a superscript, or lifts a few characters as one."""
    lift = _setting(element, "rPr", "position") or ""  # in half points
    is_lifted = lift.isdecimal() and int(lift) > 4 and len("".join(element.itertext(f"{_W}t"))) < 4
    return is_lifted or _setting(element, "rPr", "vertAlign") == "superscript"


def _is_on(element: Element, group: str, name: str) -> bool:
    return _setting(element, group, name) not in (None, "0", "false", "off")

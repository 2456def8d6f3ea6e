"""Decodes bytes, and reads plain text, Markdown, XML and JSON."""

import html
import json
import re
from collections.abc import Iterator
from typing import TypeAlias

from lxml import etree
from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding

from searchos_nb.pages import limits
from searchos_nb.pages.labels import labelled_values
from searchos_nb.pages.nodes import Block, Box, Definition, Grid, Node, Tree, blocks, one_line, tidy
from searchos_nb.pages.text_tables import around_tables

Value: TypeAlias = "str | bool | list[Value] | dict[str, Value] | None"

# Numbers stay as they were written, so that a quote matches its source.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)

DETECTED_BYTES = 200_000  # of a file, from which its encoding is guessed


def load(text: str) -> Value:
    """Parse JSON text into nested dicts, lists and plain values."""
    value: Value = DECODER.decode(text)
    return value


def to_nodes(value: Value, depth: int = 0) -> list[Node]:
    """Turn a JSON value into nodes: an object's keys become labels, and a list of records becomes a table."""
    limits.check(depth, limits.MAX_DEPTH, "values inside one another")
    if isinstance(value, dict):
        entries = ((one_line(key), to_nodes(inner, depth + 1)) for key, inner in value.items())
        return [Definition(Block(key or '""'), nodes, is_data=True) for key, nodes in entries if nodes]
    if not isinstance(value, list):
        return [] if value is None else blocks(json.dumps(value) if isinstance(value, bool) else value)
    items = [item for item in value if item is not None]
    if items and all(isinstance(item, dict) for item in items):
        return _records([dict(flatten(item, "", depth)) for item in items], depth)
    if items and all(isinstance(item, list) and all(map(_is_scalar, item)) for item in items):
        rows = [[Box(to_nodes(cell)) for cell in item] for item in items if isinstance(item, list)]
        return [Grid(rows)] if any(box.nodes for row in rows for box in row) else []
    nodes = [node for item in items for node in to_nodes(item, depth + 1)]
    if all(isinstance(node, Block) for node in nodes):
        return blocks("\n".join(node.text for node in nodes if isinstance(node, Block)))
    return nodes


def _is_scalar(value: Value) -> bool:
    return not isinstance(value, list | dict)


def flatten(value: Value, path: str = "", depth: int = 0) -> Iterator[tuple[str, Value]]:
    """The values inside nested objects, each with its keys joined by " > "."""
    limits.check(depth, limits.MAX_DEPTH, "values inside one another")
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from flatten(inner, f"{path} > {key}" if path else key, depth + 1)
    else:
        yield path, value


def _records(records: list[dict[str, Value]], depth: int) -> list[Node]:
    names = list(dict.fromkeys(name for record in records for name in record))
    limits.check(len(names) * len(records), limits.MAX_CELLS, "table cells")
    rows = [[Box(to_nodes(record.get(name), depth + 2)) for name in names] for record in records]
    if not any(box.nodes for row in rows for box in row):
        return []
    return [Grid([[Box(blocks(name), is_header=True) for name in names], *rows], role="data")]


def decode(body: bytes, content_type: str = "") -> str:
    """Decode bytes to text by the byte order mark, else the declared charset, else the detected one."""
    charset = http_content_type_encoding(content_type) or html_body_declared_encoding(body) or _detect(body)
    return html_to_unicode(f"charset={charset}", body)[1]


def _detect(body: bytes) -> str | None:
    """Guess from the part that is not UTF-8. Colab's release of chardet is slow, and can mistake UTF-8 itself."""
    if body.isascii() and b"\x00" not in body and b"\x1b" not in body:  # those are signs of UTF-16 and ISO 2022
        return "utf-8"
    start = 0
    try:
        if not body.decode().isascii():
            return "utf-8"
    except UnicodeDecodeError as error:
        start = error.start - error.start % (DETECTED_BYTES // 2)
    import chardet

    return chardet.detect(body[start : start + DETECTED_BYTES])["encoding"]


ITEM = re.compile(r"([-*•·▪◦‣●]|\d{1,3}[.)]) ")
WRAPPED_WIDTH = 50  # a shorter line was ended by its writer, not by a margin

_FRONT_MATTER = re.compile(r"---\r?\n(\w[\w -]*:.*?)\n---\r?\n", re.DOTALL)
_UNDERLINED = re.compile(r"([^\n]+)\n(?:(={3,})|-{3,})(?:\n|$)")
_NO_SPACES = re.compile(r"[\u3000-\u9fff\uff00-\uffef]")


def read_text(text: str) -> Tree:
    """Read plain text into a tree of paragraphs and of the tables that are typed in it."""
    parts = around_tables(Block("\n".join(text.splitlines()).replace("\xa0", " ")))
    return Tree([node for part in parts for node in (_paragraphs(part.text) if isinstance(part, Block) else [part])])


def _paragraphs(text: str) -> list[Node]:
    nodes: list[Node] = []
    for paragraph in map(tidy, re.split(r"\n\s*\n", text)):
        if heading := _UNDERLINED.match(paragraph):
            nodes.append(Block(heading[1], "heading", 1 if heading[2] else 2))
            paragraph = paragraph[heading.end() :]
        lines: list[str] = []
        for line in paragraph.splitlines():
            if lines and (ITEM.match(line) or (lines[-1][-1] in ".。" and len(lines[-1]) > 2 * WRAPPED_WIDTH)):
                nodes.append(_paragraph(lines))
                lines = []
            lines.append(line)
        if lines:
            nodes.append(_paragraph(lines))
    return nodes


def _paragraph(lines: list[str]) -> Block:
    return join_lines(lines, [len(line.encode()) >= WRAPPED_WIDTH for line in lines])


def join_lines(lines: list[str], is_full: list[bool]) -> Block:
    """A paragraph, without the line breaks that only its margin made."""
    pieces = [lines[0]]
    for above, was_full, line in zip(lines, is_full, lines[1:], strict=False):
        if not was_full or (not line[0].islower() and any(labelled_values(Block(line)))):
            pieces.append("\n")
        elif not (_NO_SPACES.match(above[-1]) and _NO_SPACES.match(line[0])):
            pieces.append(" ")
        pieces.append(line)
    return Block("".join(pieces), "item" if ITEM.match(lines[0]) else "paragraph")


def markdown_to_html(text: str) -> str:
    """Render Markdown as HTML, keeping its front matter as text and "Label: value" lines apart."""
    from markdown_it import MarkdownIt

    if front := _FRONT_MATTER.match(text):
        lines = "".join(f"<p>{html.escape(line)}</p>" for line in front[1].splitlines())
        text = f"{lines}\n\n{text[front.end() :]}"
    # "Label: value" lines are typed one under the other, which Markdown would run together.
    text = re.sub(r"(?<=\S)\r?\n(?=(\*\*|__)?[^\W\d_a-z][^\n:：|]{0,40}(:(\*\*|__)? |：))", "  \n", text)
    rendered: str = MarkdownIt("js-default", {"html": True}).render(text)
    return rendered


def read_xml(body: bytes) -> Tree:
    """Read XML into a tree. Elements that repeat, such as a feed's entries, become rows, and the others fields."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
    value = _xml_value(etree.fromstring(body.lstrip(), parser), 0)
    inner = value.get("channel", value) if isinstance(value, dict) else None
    title = inner.get("title") if isinstance(inner, dict) else None
    return Tree(to_nodes(value), " ".join(title.split()) if isinstance(title, str) else "")


def _xml_value(element: etree._Element, depth: int) -> Value:
    limits.check(depth, limits.MAX_DEPTH, "elements inside one another")
    children = [child for child in element if isinstance(child.tag, str)]
    if (element.text or "").strip() or any((child.tail or "").strip() for child in children):
        return " ".join("".join(element.itertext()).split())
    found: dict[str, list[Value]] = {_local(name): [value] for name, value in element.items()}
    for child in children:
        found.setdefault(_local(str(child.tag)), []).append(_xml_value(child, depth + 1))
    return {name: values[0] if len(values) == 1 else values for name, values in found.items()} or None


def _local(name: str) -> str:
    return name.rpartition("}")[2]

"""Decodes bytes, and reads plain text and Markdown."""

import html
import re
from itertools import pairwise
from typing import TYPE_CHECKING

from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding

from searchos_nb.pages.labels import COLONS, LIST_ITEM, is_title_line, labelled_values, opens_with_label
from searchos_nb.pages.nodes import Block, Node, Tree, tidy
from searchos_nb.pages.text_tables import split_out_tables

if TYPE_CHECKING:
    from markdown_it.token import Token

_DETECTED_BYTES = 200_000  # of a file, from which its encoding is guessed

_WRAPPED_WIDTH = 50  # a shorter line was ended by its writer, not by a margin

_FRONT_MATTER = re.compile(r"---\r?\n(\w[\w -]*:.*?)\n---\r?\n", re.DOTALL)
_UNDERLINED = re.compile(r"([^\n]+)\n(?:(={3,})|-{3,})(?:\n|$)")
_UNSPACED_SCRIPT = re.compile(r"[\u3000-\u9fff\uff00-\uffef]")


def decode(body: bytes, content_type: str = "") -> str:
    """Decode bytes to text by the byte order mark, else the declared charset, else the detected one."""
    charset = http_content_type_encoding(content_type) or html_body_declared_encoding(body) or _detect_encoding(body)
    return html_to_unicode(f"charset={charset}", body)[1]


def _detect_encoding(body: bytes) -> str | None:
    """Guess a body's encoding.

    chardet is asked only about the part that is not UTF-8, since Colab's release is slow and can mistake UTF-8 itself.
    """
    if body.isascii() and b"\x00" not in body and b"\x1b" not in body:  # those are signs of UTF-16 and ISO 2022
        return "utf-8"
    start = 0
    try:
        if not body.decode().isascii():
            return "utf-8"
    except UnicodeDecodeError as error:
        start = error.start - error.start % (_DETECTED_BYTES // 2)
    import chardet

    return chardet.detect(body[start : start + _DETECTED_BYTES])["encoding"]


def read_text(text: str) -> Tree:
    """Read plain text into a tree of paragraphs and of the tables that are typed in it."""
    parts = split_out_tables(Block("\n".join(text.splitlines()).replace("\xa0", " ")))
    nodes = [node for part in parts for node in (_paragraphs(part.text) if isinstance(part, Block) else [part])]
    return _titled(nodes)


def _titled(nodes: list[Node]) -> Tree:
    """The tree, with its first line as its title if that is short and stands over all the rest.

    A later line like it, a label that comes twice and fields after the first paragraph may be another thing's.
    """
    if not nodes or not isinstance(first := nodes[0], Block) or first.kind != "paragraph":
        return Tree(nodes)
    title, _, below = first.text.partition("\n")
    rest = [Block(below), *nodes[1:]] if below else nodes[1:]
    if not (rest and is_title_line(title)) or (below and not opens_with_label(below.partition("\n")[0])):
        return Tree(nodes)
    blocks = [node for node in rest if isinstance(node, Block)]
    labels = [pair.label for block in blocks[:1] for pair in labelled_values(block)]
    has_rival = any(is_title_line(line.removesuffix(":")) for block in blocks for line in block.text.splitlines())
    has_rival = has_rival or any(any(labelled_values(block)) for block in blocks[1:])
    return Tree(nodes) if has_rival or len(set(labels)) < len(labels) else Tree([Block(title), *rest], title)


def _paragraphs(text: str) -> list[Node]:
    """Divide plain text into underlined headings, paragraphs and list items."""
    nodes: list[Node] = []
    for paragraph in map(tidy, re.split(r"\n\s*\n", text)):
        if heading := _UNDERLINED.match(paragraph):
            nodes.append(Block(heading[1], "heading", 1 if heading[2] else 2))
            paragraph = paragraph[heading.end() :]
        lines: list[str] = []
        for line in paragraph.splitlines():
            if lines and (LIST_ITEM.match(line) or (lines[-1][-1] in ".。" and len(lines[-1]) > 2 * _WRAPPED_WIDTH)):
                nodes.append(_paragraph(lines))
                lines = []
            lines.append(line)
        if lines:
            nodes.append(_paragraph(lines))
    return nodes


def _paragraph(lines: list[str]) -> Block:
    return join_lines(lines, list(map(_is_full, lines)))


def _is_full(line: str) -> bool:
    return len(line.encode()) >= _WRAPPED_WIDTH


def _starts_field(above: str, line: str) -> bool:
    """Whether a line is a field of its own. In lower case it goes on a sentence, unless the field above is so too."""
    if line[:1].islower():
        return opens_with_label(line) and above[:1].islower() and opens_with_label(above)
    return opens_with_label(line) and (not line.endswith(COLONS) or opens_with_label(above))


def join_lines(lines: list[str], is_full: list[bool]) -> Block:
    """Join lines into a paragraph. A break stays unless its line `is_full`, and so was only wrapped."""
    pieces = [lines[0]]
    for above, was_full, line in zip(lines, is_full, lines[1:], strict=False):
        if not was_full or _starts_field(above, line):
            pieces.append("\n")
        elif not (_UNSPACED_SCRIPT.match(above[-1]) and _UNSPACED_SCRIPT.match(line[0])):
            pieces.append(" ")
        pieces.append(line)
    return Block("".join(pieces), "item" if LIST_ITEM.match(lines[0]) else "paragraph")


def markdown_to_html(text: str) -> str:
    """Render Markdown as HTML, keeping its front matter as text and "Label: value" lines apart."""
    from markdown_it import MarkdownIt

    if front := _FRONT_MATTER.match(text):
        lines = "".join(f"<p>{html.escape(line)}</p>" for line in front[1].splitlines())
        text = f"{lines}\n\n{text[front.end() :]}"
    markdown = MarkdownIt("js-default", {"html": True})
    tokens = markdown.parse(text)
    for token in tokens:
        _keep_field_breaks(token.children or [])
    rendered: str = markdown.renderer.render(tokens, markdown.options, {})
    return rendered


def _keep_field_breaks(tokens: list["Token"]) -> None:
    """Keep the line breaks around a paragraph's "Label: value" lines, which Markdown would run together."""
    breaks = []
    lines = [""]
    for token in tokens:
        if token.type in ("softbreak", "hardbreak"):
            breaks.append(token)
            lines.append("")
        elif token.type in ("text", "code_inline"):
            lines[-1] += token.content
    for token, (above, line) in zip(breaks, pairwise(lines), strict=True):
        ends_field = opens_with_label(above) and not _is_full(above) and (opens_with_label(line) or line[:1].isupper())
        if ends_field or _starts_field(above, line):
            token.type = "hardbreak"

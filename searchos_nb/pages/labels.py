"""Tells a label from prose, and finds "Label: value" in a block's lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from searchos_nb.pages.document import Span
from searchos_nb.pages.nodes import Block

COLONS = (":", "：")
BULLETS = "•·▪◦‣∙*-–—"

_LINE = re.compile(r"[^\n]+")
_COLON = re.compile(r"(?<!:):(?= |$)|：")  # not that of 10:30, https:// or std::map
_LETTER = re.compile(r"[^\W\d_]")
_SENTENCE = re.compile(r"[a-z]{4}[.!?] [A-Z]|[。！，；]|^[^(]*\)|\([^)]*$|^[^“]*”|“[^”]*$")
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")


class Labelled(NamedTuple):
    label: str
    start: int
    value: Span


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def is_label(text: str, max_words: int = 8) -> bool:
    return (
        len(text) <= 12 * max_words
        and count_words(text) <= max_words
        and bool(_LETTER.search(text) or text[:4].isdigit())
        and not _SENTENCE.search(text)
    )


def clean_label(text: str) -> str:
    return re.sub(rf"^(?:[•·▪◦‣∙]|[{re.escape(BULLETS)}] )", "", " ".join(text.split())).strip(" :：")


def labelled_values(block: Block) -> Iterator[Labelled]:
    text = block.text
    if block.kind == "heading" or not (block.label_end or ":" in text or "：" in text):
        return
    bold_labels = {
        colon.end(): start
        for start, end in block.bold
        if (colon := _COLON.search(text, end - 1, end + 2) or _COLON.match(text, end - 1, end))
    }
    lines = [Span(*line.span()) for line in _LINE.finditer(text)]
    heads = [head for line in lines for head in _heads(block, line, bold_labels)]
    for head, following in zip(heads, [*heads[1:], None], strict=False):
        end = following.start if following else len(text)
        # A label alone on its line owns the lines below it. Any other value ends with its line.
        if text[head.end : head.end + 1] != "\n" and (line_end := text.find("\n", head.end, end)) >= 0:
            end = line_end
        value = text[head.end : end]
        start = end - len(value.lstrip())
        if value := value.strip().rstrip(" |,;"):
            yield Labelled(clean_label(text[head.start : head.end]), head.start, Span(start, start + len(value)))


def _heads(block: Block, line: Span, bold_labels: dict[int, int]) -> Iterator[Span]:
    """The labels in a line: one that opens it, and bold ones further along."""
    text, done = block.text, line.start
    first = _COLON.search(text, line.start, line.end)
    if line.start == 0 and block.label_end and not (first and first.start() <= block.label_end + 1):
        if is_label(text[: block.label_end]):
            yield Span(0, done := block.label_end)
    elif first and is_label(text[line.start : first.start()]):
        yield Span(line.start, done := first.end())
    if bold_labels:
        for end in range(done + 1, line.end + 1):
            if (start := bold_labels.get(end, -1)) >= done and is_label(text[start:end]):
                yield Span(start, done := end)

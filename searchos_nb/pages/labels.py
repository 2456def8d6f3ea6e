"""Tells labels and figures from prose, and finds "Label: value" in a block's lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from searchos_nb.pages.document import Span
from searchos_nb.pages.nodes import Block, Group, Node
from searchos_nb.text.patterns import CURRENCY_SIGN, YEAR

MAX_LABEL_WORDS = 14  # of one that the markup sets apart
COLONS = (":", "：")
BULLETS = "•·▪◦‣∙*-–—"
LIST_ITEM = re.compile(r"([-*•·▪◦‣●]|\d{1,3}[.)]) ")
CAPTION = re.compile(r"(Table|Tab\.|Tabelle|Tableau|Tabla|表格?) ?[A-Z]?\.?\d")

_BULLET = re.compile(rf"^(?:[•·▪◦‣∙]|[{re.escape(BULLETS)}] )")
_LINE = re.compile(r"[^\n]+")
_COLON = re.compile(r"(?<!:):(?= |$)|：")  # not that of 10:30, https:// or std::map
_LATER_LABEL = re.compile(r" [·•|] ([^:·•|]{1,40}):(?= )")
_LETTER = re.compile(r"[^\W\d_]")
_MARKS = re.compile(r"[.!?。！，；()“”]")  # a quick first test for the next
_SENTENCE = re.compile(r"[a-z]{4}[.!?] [A-Z]|[。！，；]|^[^(]*\)|\([^)]*$|^[^“]*”|“[^”]*$")
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")

_FIGURE = re.compile(r"[^\w]{0,3}\d[\d\W]*")
_FIGURE_AND_UNIT = re.compile(rf"[-−+(]?({CURRENCY_SIGN}?) ?[-−(]?\d[\d.,' ]*\)?(%|[^\W\d]*)")
_YEARS = re.compile(rf"{YEAR.pattern}([-–/]\d{{2,4}})?")


class LabelledValue(NamedTuple):
    """A "Label: value" pair in a block: the label, where it starts, and the span of the value."""

    label: str
    start: int
    value: Span


# Words that often name a column, and seldom are a value.
_COMMON_LABELS_TEXT = """name title price date time author brand category rating location address city status number sku
code year company summary description phone email size type citation salary score rank"""
COMMON_LABELS = frozenset(_COMMON_LABELS_TEXT.split())
COMMON_LABEL = re.compile(rf"(?i)\b({'|'.join(_COMMON_LABELS_TEXT.split())})\b")


def count_words(text: str) -> int:
    """Count the words in a text. In Chinese and Japanese, which have no spaces, two characters count as one."""
    return len(text.split() if text.isascii() else _WORD.findall(text))


def is_label(text: str, max_words: int = 8) -> bool:
    """Whether a text could be a label: it is short, has a letter or starts with a number, and is no sentence."""
    return (
        len(text) <= 12 * max_words
        and count_words(text) <= max_words
        and bool(_LETTER.search(text) or text[:4].isdigit())
        and not (_MARKS.search(text) and _SENTENCE.search(text))
    )


def opens_with_label(line: str) -> bool:
    """Whether a line starts with a label and its colon, whether or not a value follows."""
    colon = _COLON.search(line)
    return colon is not None and is_label(line[: colon.start()])


def is_title_line(line: str) -> bool:
    """Whether a line of plain text could be a title: a few words that are no sentence, field or list item."""
    is_open = not line.endswith((".", ",", ";", "!", "?")) or line.endswith(("Inc.", "Ltd.", "Co.", "Corp."))
    return is_open and is_label(line) and not (line.islower() or _COLON.search(line) or LIST_ITEM.match(line))


def clean_label(text: str) -> str:
    """A label without its bullet, its colon and extra white space."""
    return _BULLET.sub("", " ".join(text.split())).strip(" :：")


def count_values(block: Block, siblings: list[Node], start: int) -> int:
    """How many of the siblings from `start` on are a block's value. 0 unless the whole block is a label."""
    has_colon = block.text.endswith(COLONS)
    is_marked = block.label_end == len(block.text)
    if not (has_colon or is_marked or block.is_bold) or block.kind in ("heading", "code") or start == len(siblings):
        return 0
    if "\n" in block.text or not is_label(block.text, MAX_LABEL_WORDS if is_marked or block.is_bold else 8):
        return 0
    value = siblings[start]
    if isinstance(value, Group):
        return int(not _is_kind(value.nodes[0], "heading"))
    if not isinstance(value, Block) or value.kind in ("heading", "code") or value.text.endswith(COLONS):
        return 0
    if value.label_end == len(value.text) or (value.is_bold and block.is_bold):
        return 0
    if value.kind == "item":
        end = start
        while block.kind != "item" and end < len(siblings) and _is_kind(siblings[end], "item"):
            end += 1
        return end - start
    return int(has_colon or is_marked or count_words(value.text) <= MAX_LABEL_WORDS)


def mark_pairs(nodes: list[Node]) -> None:
    """Mark the first block of each container as a label, if three or more hold just a few words and a short text."""
    labels = [
        first
        for node in nodes
        if isinstance(node, Group) and len(node.nodes) == 2
        for first, second in [node.nodes]
        if isinstance(first, Block) and isinstance(second, Block) and not first.links
        if is_label(first.text, 4) and len(second.text) < 100
    ]
    if len(labels) >= max(3, len(nodes) / 2):
        for label in labels:
            label.label_end = len(label.text)


def _is_kind(node: Node, kind: str) -> bool:
    return isinstance(node, Block) and node.kind == kind


def labelled_values(block: Block) -> Iterator[LabelledValue]:
    """Yield each pair of a label and a value in a block, where a colon or the markup shows the label."""
    text = block.text
    if block.kind == "heading" or not (block.label_end or block.bold or ":" in text or "：" in text):
        return
    bold_labels = {end: run.start for run in block.bold if (end := _bold_label_end(text, run))}
    lines = [Span(*line.span()) for line in _LINE.finditer(text)]
    labels = [label for line in lines for label in _label_spans(block, line, bold_labels)]
    for label, following in zip(labels, [*labels[1:], None], strict=False):
        end = following.start if following else len(text)
        # A label alone on its line owns the lines below it. Any other value ends with its line.
        if text[label.end : label.end + 1] != "\n" and (line_end := text.find("\n", label.end, end)) >= 0:
            end = line_end
        value = text[label.end : end]
        start = end - len(value.lstrip())
        if value := value.strip().rstrip(" |,;·•"):
            yield LabelledValue(
                clean_label(text[label.start : label.end]), label.start, Span(start, start + len(value))
            )


def _bold_label_end(text: str, run: Span) -> int:
    """Where a label in bold ends, or 0 if the bold words are no label.

    Bold words are a label if a colon ends them, or if they have a line to themselves above a short one.
    """
    if text[run.end - 1] in COLONS:
        return run.end
    if text.startswith(COLONS, run.end) and not text.startswith("::", run.end):
        return run.end + 1
    is_above_value = run.start == 0 and len(text) < run.end + 100 and text.rfind("\n") == run.end
    return run.end if is_above_value else 0


def _label_spans(block: Block, line: Span, bold_labels: dict[int, int]) -> Iterator[Span]:
    """Yield the labels in a line: one that opens it, and those further along that are bold or follow a bullet."""
    text, done = block.text, line.start
    ends = range(line.start + 1, line.end + 1) if bold_labels else ()
    bold = [Span(bold_labels[end], end) for end in ends if end in bold_labels]
    colon = _COLON.search(text, line.start, bold[0].end if bold else line.end)
    if line.start == 0 and block.label_end and not (colon and colon.start() <= block.label_end + 1):
        if is_label(text[: block.label_end]):
            yield Span(0, done := block.label_end)
    elif colon and is_label(text[line.start : colon.start()]):
        yield Span(line.start, done := colon.end())
        for later in _LATER_LABEL.finditer(text, done, line.end) if not bold else ():
            if is_label(later[1], 4):
                yield Span(later.start(1), done := later.end())
    for start, end in bold:
        if start >= done and is_label(text[start:end]):
            yield Span(start, done := end)


def is_figure(text: str) -> bool:
    """Whether a text is a number with only signs and punctuation around it, such as "$1,200" or "45%"."""
    return bool(_FIGURE.fullmatch(text))


def figure_unit(text: str) -> str | None:
    """The unit of a figure such as "$12", "45%" or "850 MB". It is "" for a bare number, and None for other text."""
    figure = _FIGURE_AND_UNIT.fullmatch(text)
    return (figure[1] or figure[2].removesuffix("s")) if figure else None


def is_year(text: str) -> bool:
    """Whether a text is a year or a range of years, such as "2019" or "2019/20"."""
    return bool(_YEARS.fullmatch(text))


def is_quantity(text: str) -> bool:
    """Whether a text is a figure other than a year, and so would be odd in a header."""
    return is_figure(text) and not is_year(text)


def has_digit(text: str) -> bool:
    """Whether any character of a text is a digit."""
    return any(map(str.isdigit, text))

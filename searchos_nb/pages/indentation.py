"""Reads what the indentation of typed text says, which a document's text no longer shows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from searchos_nb.pages.labels import LIST_ITEM, clean_label

_MIN_STEP = 2  # columns; one space is more often a slip
_TAB = 4

_ITEM = re.compile(rf"[ >]*?(?P<bullet>{LIST_ITEM.pattern}|\+ )(?=.*\w)")
_FIELD = re.compile(rf"^[ >]*(?:{LIST_ITEM.pattern})?(?P<label>[^\n:：]{{1,100}})[:：]", re.MULTILINE)


class _Line(NamedTuple):
    """A line that has a label, with the columns of that label's start and of its colon."""

    number: int
    label: str
    indent: int
    colon: int


def item_nesting(source: str) -> list[bool]:
    """For each list item in a text, whether it is indented under another."""
    nesting = []
    outer = None
    for line in _lines(source):
        if item := _ITEM.match(line):
            # The ends count too, since numbers may be aligned on the right.
            step = min(item.start("bullet") - outer.start("bullet"), item.end() - outer.end()) if outer else 0
            nesting.append(step >= _MIN_STEP)
            outer = outer if nesting[-1] else item
        elif line[:1].strip(" >"):
            outer = None
    return nesting


def subfield_parents(source: str, text: str) -> dict[int, str]:
    """Find the fields that are indented under another, and give the labels above each, joined by " > ".

    `text` is that of the document that was read from `source`. The keys are where the fields' lines start in it.
    """
    lines = _lines(source)
    runs = (run for is_filled, run in groupby(enumerate(lines), lambda line: bool(line[1].strip())) if is_filled)
    paragraphs = [(run[0][0], list(_labelled(run))) for run in map(list, runs)]
    # Where most paragraphs align their labels on the colons, a label is indented only by being short.
    several = [(first, fields) for first, fields in paragraphs if len(fields) > 1]
    ragged = [(first, fields) for first, fields in several if len({line.colon for line in fields}) > 1]
    nesting = ragged if 2 * len(ragged) < len(several) else several
    paths = {number: path for first, fields in nesting for number, path in _paths(fields, first)}
    if not paths:
        return {}
    numbers, starts = defaultdict(list), defaultdict(list)
    for line in (line for _, fields in paragraphs for line in fields):
        numbers[line.label].append(line.number)
    for field in _FIELD.finditer(text):
        starts[_bare(field["label"])].append(field.start())
    # The nth line with a label in the source is the nth in the text, unless markup has hidden or made one.
    pairs = (zip(own, starts[label], strict=True) for label, own in numbers.items() if len(own) == len(starts[label]))
    return {start: paths[number] for pair in pairs for number, start in pair if number in paths}


def _lines(source: str) -> list[str]:
    return source.replace("\xa0", " ").replace("\u3000", "  ").expandtabs(_TAB).splitlines()


def _bare(label: str) -> str:
    """A label without Markdown's marks for emphasis."""
    return clean_label(label.strip(" *_`"))


def _labelled(lines: Sequence[tuple[int, str]]) -> Iterator[_Line]:
    for number, line in lines:
        if field := _FIELD.match(line):
            yield _Line(number, _bare(field["label"]), field.start("label"), field.end())


def _paths(fields: Sequence[_Line], first: int) -> Iterator[tuple[int, str]]:
    """Yield the line number and the parents of each subfield in the paragraph that starts in line `first`."""
    if fields[0].number == first and all(line.indent > fields[0].indent for line in fields[1:]):
        fields = fields[1:]  # the first line names the record, and what is indented under it is the record's own
    above: list[_Line] = []
    for line in fields:
        above = [*(outer for outer in above if line.indent - outer.indent >= _MIN_STEP), line]
        if len(above) > 1:
            yield line.number, " > ".join(part.label for part in above[:-1])

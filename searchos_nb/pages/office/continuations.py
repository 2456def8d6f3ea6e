"""Finds the tables that go on from an earlier one without its header."""

import re
from dataclasses import replace
from typing import Literal, NamedTuple

from searchos_nb.pages.labels import figure_unit, has_digit, is_quantity, is_year
from searchos_nb.pages.nodes import Block, Box, Grid, Node, row_width
from searchos_nb.pages.summaries import TOTAL_NAME
from searchos_nb.values.texts import is_placeholder

_CONTINUED = re.compile(r"(^|[(\[,:–—-] ?)cont(inued|['’]?d)?\W*$|\scontinued\W*$|[(（]续[)）]$|^续表", re.IGNORECASE)
_SAMPLE = 50  # rows that show what a column holds

# What stands between two tables: words that call the second a continuation, only the turn of a slide, only blank space
# or a page's end (which also set another table apart), or anything else.
Gap = Literal["continued", "slide", "space", "other"]


class _Parts(NamedTuple):
    """A table's header rows, and the first of the rows below them that have a cell for each column."""

    head: list[list[Box]]
    body: list[list[Box]]


def says_continued(text: str) -> bool:
    """Whether a text is a title such as "Table 2 (continued)"."""
    return len(text) < 150 and bool(_CONTINUED.search(text))


def missing_header(table: Grid, following: Grid, gap: Gap, shortfalls: list[str]) -> list[list[Box]]:
    """A table's header rows, if the following table surely goes on under them. A doubt is added to `shortfalls`."""
    head, body = _parts(table)
    width = row_width(table.rows[0])
    rows = [row for row in following.rows[:_SAMPLE] if _is_full(row, width)]
    if not (body and rows) or row_width(following.rows[0]) != width:
        return []
    first = rows[0]
    names = {_text(box).casefold() for row in head for box in row} - {""}
    if any(_text(box).casefold() in names for box in first) or (_is_bold(first) and not _is_bold(body[0])):
        return []
    columns = [[_text(box) for box in column] for column in zip(*body, strict=True)]
    kinds = list(map(_column_kind, columns))
    following_kinds = [_column_kind([_text(box) for box in column]) for column in zip(*rows, strict=True)]
    if any(one and other and one != other for one, other in zip(kinds, following_kinds, strict=True)):
        return []
    cells = [(_text(box), kind) for box, kind in zip(first, kinds, strict=True) if kind not in ("", "words")]
    if any(_kind(text) == "words" or (is_year(text) and kind != "year") for text, kind in cells):
        return []  # a name above figures is a header of its own

    # Both programs mark the first row of every new table as a header, so figures count for more than that mark.
    is_data = any(_kind(text) == kind for text, kind in cells)
    is_marked = _stands_out(head[-1])
    is_unlike_header = is_marked and not _stands_out(first)
    has_header = is_marked or (width > 2 and _has_names_above_figures(head[-1], kinds))
    is_sure = (is_data and gap in ("continued", "slide")) or (is_unlike_header and gap == "continued")
    if has_header and is_sure and first is following.rows[0]:
        return head
    is_likely = gap == "continued" or (gap != "other" and (is_data or (is_unlike_header and width > 2)))
    if has_header and is_likely and not TOTAL_NAME.fullmatch(_text(first[0])):
        shortfalls.append(
            f"The table that starts with '{_text(first[0])[:60]}' seems to have no header. It may go on from the table "
            "before it, but its rows were not read under that header."
        )
    return []


def _parts(table: Grid) -> _Parts:
    """Divide a table at its header's end: the first row that has no merged cell."""
    count = next(
        (number for number, row in enumerate(table.rows, 1) if all(box.columns == 1 for box in row)), len(table.rows)
    )
    head = table.rows[:count]
    if any(is_quantity(_text(box)) for row in head for box in row):
        return _Parts([], [])
    width = row_width(head[0])
    return _Parts(head, [row for row in table.rows[count : count + _SAMPLE] if _is_full(row, width)])


def _is_full(row: list[Box], width: int) -> bool:
    return len(row) == row_width(row) == width and any(box.nodes for box in row)


def _has_names_above_figures(row: list[Box], kinds: list[str]) -> bool:
    pairs = zip(row, kinds, strict=False)
    return any(kind not in ("", "words") and _kind(_text(box)) not in ("", kind) for box, kind in pairs)


def _kind(text: str) -> str:
    """What a cell holds: "year", "figure" with any unit, "other figure", "words", or "" if it gives no value."""
    if is_year(text):
        return "year"
    if (unit := figure_unit(text)) is not None or is_quantity(text):
        return f"figure {unit or ''}"
    if has_digit(text[:1]):
        return "other figure"
    return "" if is_placeholder(text) else "words"


def _column_kind(texts: list[str]) -> str:
    """The kind of most of a column's cells."""
    kinds = list(filter(None, map(_kind, texts)))
    return max(kinds, key=kinds.count, default="")


def _stands_out(row: list[Box]) -> bool:
    return all(box.is_header for box in row) or _is_bold(row)


def _is_bold(row: list[Box]) -> bool:
    return all(isinstance(node, Block) and node.is_bold for box in row for node in box.nodes)


def _text(box: Box) -> str:
    return " ".join(node.text for node in box.nodes if isinstance(node, Block))


def as_body(rows: list[list[Box]]) -> list[list[Box]]:
    """The rows, of which the first is no longer marked as a header."""
    return [[replace(box, is_header=False) for box in rows[0]], *rows[1:]]


def join_split_tables(nodes: list[Node], shortfalls: list[str]) -> list[Node]:
    """Join each table to the one before it, if it goes on from there without the header."""
    joined: list[Node] = []
    table: Grid | None = None
    end = 0  # of the last table in `joined`
    for node in nodes:
        if not isinstance(node, Grid):
            joined.append(node)
            continue
        between = joined[end:]
        gap: Gap = "space"
        if between:
            is_announced = all(isinstance(part, Block) and says_continued(part.text) for part in between)
            gap = "continued" if is_announced else "other"
        if table and missing_header(table, node, gap, shortfalls):
            table.rows += as_body(node.rows)
            del joined[end:]
        else:
            joined.append(table := node)
            end = len(joined)
    return joined

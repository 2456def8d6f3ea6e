"""Finds the table in a sheet's rows: below its titles, above its notes, and without its empty rows."""

import re
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages import limits
from searchos_nb.pages.labels import COMMON_LABELS, count_words, has_digit, is_figure, is_quantity
from searchos_nb.pages.nodes import Node, SheetGrid, blocks, one_line
from searchos_nb.pages.summaries import NOTE_START, is_total
from searchos_nb.values.scales import stated_measure, statement_in
from searchos_nb.values.texts import is_placeholder

_MAX_TITLE_ROWS = 20
_UNIT_SAMPLE = 6  # rows that show whether a column holds figures

_NAME_HEADER = re.compile(r"\b(names?|id|code)$|名称$", re.IGNORECASE)
_UNITS_LABEL = re.compile(r"(?:\W*units?\W*)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"(?<![\d.,])(?:000|1[,. ]?000(?= \w))(?!\d)")  # as in "£000" and "1,000 tonnes"
_COLUMN_NAMES_TEXT = """area contact country county department employee function group item kind language level manager
member notes office organisation organization owner person place position product project region role sector site state
subject supplier surname task team topic town unit website"""
_COLUMN_NAMES = frozenset(_COLUMN_NAMES_TEXT.split()) | COMMON_LABELS

Row = list[str]
NumberedRows = list[tuple[int, Row]]  # the rows that are not empty, each with its number in the sheet


class BoldRow(Row):
    """A row that its workbook shows wholly in bold, as it does a header."""


class RowUnderMerge(Row):
    """A row under a cell that its workbook merges across columns, as the second row of a header is."""


@dataclass(frozen=True, slots=True)
class Sheet:
    """A sheet's table as text. Every row has one cell for each header."""

    headers: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    titles: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    decimal: Literal[".", ","] | None = None
    decimal_in_doubt: bool = False  # the file leaves open whether 1.234 and 1,234 are thousands or fractions
    inherited: tuple[str, ...] = ()  # the sheet's own titles that give a unit or scale, for a later table on it
    doubt: str = ""  # a sentence, if the header may instead be a row of the table above


def find_table(numbered: NumberedRows, is_delimited: bool, as_source: bool) -> Sheet:
    """Split a sheet's numbered rows into titles, header, body and notes. A last row of totals becomes a note."""
    top = header_index(numbered)
    end = _notes_index(numbered, top)
    header, *rows = (row for _, row in numbered[top:end])
    if is_delimited:
        _refuse_shifted_rows(header, numbered[top + 1 : end])

    width = max(map(len, [header, *rows]))
    limits.check(width * (end - top), limits.MAX_CELLS, "table cells")
    header, *rows = (row if len(row) == width else row + [""] * (width - len(row)) for row in [header, *rows])
    rows = [row for row in rows if row != header]
    is_marked = len(rows) > 1 and _is_marked_as_header(numbered[top + 1][1], numbered[top + 2][1])
    if len(rows) > 1 and _is_second_header(header, rows[0], rows[1], is_marked):
        header = _join_header_rows(header, rows.pop(0))
    elif len(rows) > 1 and (as_source or not rows[0][0]) and _holds_units(rows[0], rows[1:_UNIT_SAMPLE]):
        units = ["", *(unit.strip("()[]-–") for unit in rows.pop(0)[1:])]
        header = [
            f"{name} ({unit})" if unit and f"({unit})" not in name else name
            for name, unit in zip(header, units, strict=True)
        ]
    notes = [row for _, row in numbered[end:]]
    if len(rows) > 2 and is_total(rows[-1], rows[:-1]):
        notes.insert(0, rows.pop())
    used = [column for column in range(width) if header[column] or any(row[column] for row in rows)]
    return Sheet(
        headers=tuple(one_line(header[column]) for column in used),
        rows=tuple(map(tuple, rows if len(used) == width else ([row[column] for column in used] for row in rows))),
        titles=tuple(" ".join(filter(None, row)) for _, row in numbered[:top]),
        notes=tuple(" ".join(filter(None, row)) for row in notes),
    )


def to_nodes(sheet: Sheet) -> list[Node]:
    """Turn a sheet's table into nodes: its titles, its grid and its notes."""
    if not sheet.rows:  # or the header would pass for a row
        return [*blocks("\n".join([*sheet.titles, " | ".join(sheet.headers), *sheet.notes]))]
    # A note such as "* Revenue in $m" says as much of the figures as a title does.
    caption = "; ".join(filter(None, [" ".join(sheet.titles), *sheet.inherited, *filter(states_measure, sheet.notes)]))
    grid = SheetGrid(sheet.headers, sheet.rows, caption)
    return [*blocks("\n".join(sheet.titles)), grid, *blocks("\n".join(sheet.notes))]


def states_measure(line: str) -> bool:
    """Whether a line gives the unit or scale of figures, as "Revenue, in millions" does."""
    return bool(statement_in(line)[0])


def count_filled(row: Row) -> int:
    """The number of cells in a row that are not empty."""
    return sum(map(bool, row))


def is_mostly_column_names(row: Row) -> bool:
    """Whether most of a row's cells are usual English names for columns, such as "Role" and "City"."""
    count = len(_COLUMN_NAMES.intersection(map(str.lower, row)))
    return count > 1 and 2 * count > count_filled(row)


def header_index(numbered: NumberedRows) -> int:
    """The index of the header among the rows, after any titles and remarks above the table."""
    width = max(count_filled(row) for _, row in numbered[: _MAX_TITLE_ROWS + 10])
    if width == 1:
        return _lone_header_index(numbered)
    for index, (number, row) in enumerate(numbered[: min(_MAX_TITLE_ROWS, len(numbered) - 1)]):
        if row[0].startswith("# ") or (count_filled(row) == 1 and not (width == 2 and len(row) > 1 and row[1])):
            continue
        following_number, following = numbered[index + 1]
        stands_apart = following_number > number + 1 and not any(map(is_quantity, following))
        is_remark = _is_labelled_remark(row, numbered[index + 1 : index + 3], width)
        if count_filled(row) == width or not (stands_apart or is_remark):
            return index
    return next(index for index, (_, row) in enumerate(numbered) if count_filled(row) == width)


def _is_labelled_remark(row: Row, below: NumberedRows, width: int) -> bool:
    """Whether a row of two cells above a wider table is a remark such as "Exported: | 5 May", and not a header."""
    if count_filled(row) != 2 or width <= 2:
        return False
    names = list(filter(None, below[0][1]))
    if not row[0] and len(set(names)) < len(names):  # it tells apart the columns under it
        return False
    if row[0].endswith(":") or row[1][:1].isdigit():
        return True
    heads_figures = all(len(cells) > 1 and is_figure(cells[1]) and not cells[0].endswith(":") for _, cells in below)
    return width > 4 and not heads_figures


def _lone_header_index(numbered: NumberedRows) -> int:
    """Which row is the header of a sheet of one column.

    With one column, a title shows only by its "#", or by being a phrase that stands apart.
    """
    texts = ["".join(row) for _, row in numbered[:_MAX_TITLE_ROWS]]
    top = next((index for index, text in enumerate(texts) if not text.startswith("# ")), 0)
    gaps = [index for index in range(top + 1, len(numbered)) if numbered[index][0] > numbered[index - 1][0] + 1]
    if not gaps or gaps[0] > min(top + 3, len(numbered) - 2) or gaps[0] + 1 in gaps:
        return top
    # A header is shorter than the title above it, and a name is seldom shorter than its header.
    title = count_words(texts[top])
    header = count_words("".join(numbered[gaps[0]][1]))
    return gaps[0] if title > header and header <= 3 and not _NAME_HEADER.search(texts[top]) else top


def _notes_index(numbered: NumberedRows, top: int) -> int:
    """Where the remarks under the table begin, with any heading of theirs. A name alone in its row is no remark."""
    end = len(numbered)
    remark_at = None
    if count_filled(numbered[top][1]) == 1:
        return end
    for index in range(len(numbered) - 1, top + 1, -1):
        number, row = numbered[index]
        if count_filled(row) > (2 if row[0].endswith((":", "：")) else 1):
            break
        text = " ".join(filter(None, row))
        above_number, above = numbered[index - 1]
        is_remark = ": " in text or "：" in text or bool(NOTE_START.match(text)) or count_words(text) > 5
        if (is_remark or remark_at == number + 1) and number > above_number + 1 and count_filled(above) > 1:
            end = index
        remark_at = number if is_remark else None
    return end


def _refuse_shifted_rows(header: Row, numbered: NumberedRows) -> None:
    """Raise UnreadablePage if a row has more cells than the header, since its values may be in wrong columns."""
    for number, row in numbered:
        if any(row[len(header) :]):
            raise UnreadablePage(
                f"row {number} has {len(row)} cells but the header has {len(header)}; "
                "put quotation marks around each value that contains the separator",
                "bad_reply",
            )


def _is_marked_as_header(row: Row, below: Row) -> bool:
    """Whether a row of words differs from the next as a header does: by its type, its words or a merged cell above."""
    if isinstance(row, BoldRow) and not isinstance(below, BoldRow):
        return not any(map(is_figure, row))
    if isinstance(row, RowUnderMerge) and any(map(is_figure, below)):
        names = (name for name, cell in zip_longest(row, below, fillvalue="") if is_figure(cell))
        return not any(has_digit(name[:3]) or is_placeholder(name) for name in names)
    return is_mostly_column_names(row) and not is_mostly_column_names(below)


def _is_second_header(header: Row, row: Row, below: Row, is_marked: bool) -> bool:
    """Whether the row names the columns under a header cell that was merged across them."""
    gaps = [column for column in range(1, len(header)) if not header[column] and below[column]]
    # Under a header that spans one column, a word is a value, and so its row is one of data.
    narrow = (n for n in range(1, len(header)) if header[n] and (n + 1 == len(header) or header[n + 1]))
    is_marked = is_marked and all(row[column] in ("", header[column]) for column in narrow)
    if is_marked and not gaps:  # the first row of data may leave those columns empty
        gaps = [column for column in range(1, len(header)) if not header[column] and row[column]]
    has_names = bool(gaps) and all(row[column] and row[column - 1] for column in gaps)
    # A name under the first header is data, unless figures begin only below and this row is no run of "n/a".
    heads_figures = any(map(is_figure, below)) and not any(map(is_figure, row))
    is_labels = 1 in gaps or (len(set(row)) == len(row) and any(is_figure(below[column]) for column in gaps))
    starts_well = not header[0] or row[0] in ("", header[0]) or is_marked or (heads_figures and is_labels)
    return has_names and starts_well and bool(below[0]) and not any(map(is_quantity, row))


def _holds_units(row: Row, below: list[Row]) -> bool:
    """Whether the row under the header gives the units of the figures below it.

    Short words will do. A longer one, or a first cell that says "Unit", needs a known unit in the row.
    """
    if not _UNITS_LABEL.fullmatch(row[0]):
        return False
    units = {column: unit for column, unit in enumerate(row) if column and unit}
    if not row[0] and all(
        len(unit) < 12 and not is_figure(unit) and is_figure(below[0][n]) for n, unit in units.items()
    ):
        return True
    return any(map(stated_measure, units.values())) and all(
        count_words(unit) <= 5
        and not re.search(r"\b\d", _THOUSANDS.sub("", unit))
        and is_figure(next((other[column] for other in below if not is_placeholder(other[column])), ""))
        for column, unit in units.items()
    )


def _join_header_rows(upper: Row, lower: Row) -> Row:
    """Join two header rows with " > ". An upper name also covers the empty cells to its right."""
    names = []
    above = ""
    for high, low in zip(upper, lower, strict=True):
        above = high or (above if low else "")
        names.append(" > ".join(filter(None, dict.fromkeys((above, low)))))
    return names

"""Finds the table in a sheet's rows: below its titles, above its notes, and without its empty rows."""

from dataclasses import dataclass
from typing import Literal

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages import limits
from searchos_nb.pages.labels import count_words
from searchos_nb.pages.nodes import Box, Grid, Node, blocks, one_line, tidy
from searchos_nb.pages.tables import is_quantity

MAX_TITLE_ROWS = 20

Row = list[str]


@dataclass(frozen=True, slots=True)
class Sheet:
    """A sheet's table as text. Every row has one cell for each header."""

    headers: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    titles: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    decimal: Literal[".", ","] | None = None


def find_table(source: list[Row], is_delimited: bool) -> Sheet | None:
    numbered = [(number, [tidy(cell) for cell in row]) for number, row in enumerate(source, 1) if any(row)]
    numbered = [(number, row) for number, row in numbered if any(row)]
    if not numbered:
        return None
    top = _header_index(numbered)
    end = _notes_index(numbered, top)
    header, *rows = (row for _, row in numbered[top:end])
    if is_delimited:
        _refuse_shifted_rows(header, numbered[top + 1 : end])

    width = max(map(len, [header, *rows]))
    limits.check(width * (end - top), limits.MAX_CELLS, "table cells")
    header, *rows = (row + [""] * (width - len(row)) for row in [header, *rows])
    rows = [row for row in rows if row != header]
    if len(rows) > 1 and _is_second_header(header, rows[0], rows[1]):
        header = _stack(header, rows.pop(0))
    used = [column for column in range(width) if header[column] or any(row[column] for row in rows)]
    return Sheet(
        headers=tuple(one_line(header[column]) for column in used),
        rows=tuple(tuple(row[column] for column in used) for row in rows),
        titles=tuple(" ".join(filter(None, row)) for _, row in numbered[:top]),
        notes=tuple(" ".join(filter(None, row)) for _, row in numbered[end:]),
    )


def to_nodes(sheet: Sheet) -> list[Node]:
    header = [Box(blocks(text), is_header=True) for text in sheet.headers]
    grid = Grid([header, *([Box(blocks(text)) for text in row] for row in sheet.rows)], " ".join(sheet.titles), "data")
    return [*blocks("\n".join(sheet.titles)), grid, *blocks("\n".join(sheet.notes))]


def _count(row: Row) -> int:
    return sum(map(bool, row))


def _header_index(numbered: list[tuple[int, Row]]) -> int:
    width = max(_count(row) for _, row in numbered[: MAX_TITLE_ROWS + 10])
    if width == 1:
        # With one column, only a phrase that stands apart can be told from the header.
        apart = [n for n in range(1, min(4, len(numbered) - 1)) if numbered[n][0] > numbered[n - 1][0] + 1]
        is_phrase = count_words(" ".join(numbered[0][1])) > 2
        return apart[0] if apart and is_phrase and numbered[apart[0] + 1][0] == numbered[apart[0]][0] + 1 else 0
    for index, (number, row) in enumerate(numbered[: min(MAX_TITLE_ROWS, len(numbered) - 1)]):
        if row[0].startswith("# ") or (_count(row) == 1 and not (width == 2 and len(row) > 1 and row[1])):
            continue
        following_number, following = numbered[index + 1]
        stands_apart = following_number > number + 1 and not any(map(is_quantity, following))
        is_note = _count(row) == 2 < width and (row[0].endswith(":") or row[1][:1].isdigit() or width > 4)
        if _count(row) == width or not (stands_apart or is_note):
            return index
    return next(index for index, (_, row) in enumerate(numbered) if _count(row) == width)


def _notes_index(numbered: list[tuple[int, Row]], top: int) -> int:
    """Where the remarks under the table begin. A row that has only its name filled in is no remark."""
    end = len(numbered)
    if _count(numbered[top][1]) == 1:
        return end
    for index in range(len(numbered) - 1, top + 1, -1):
        number, row = numbered[index]
        if _count(row) > 1:
            break
        text, (above_number, above) = "".join(row), numbered[index - 1]
        is_remark = ": " in text or "：" in text or text[0] in "#*©" or count_words(text) > 5
        if is_remark and number > above_number + 1 and _count(above) > 1:
            end = index
    return end


def _refuse_shifted_rows(header: Row, numbered: list[tuple[int, Row]]) -> None:
    for number, row in numbered:
        if any(row[len(header) :]):
            raise UnreadablePage(
                f"row {number} has {len(row)} cells but the header has {len(header)}; "
                "put quotation marks around each value that contains the separator",
                "bad_reply",
            )


def _is_second_header(header: Row, row: Row, below: Row) -> bool:
    """Whether the row names the columns under a header cell that was merged across them."""
    gaps = [column for column in range(1, len(header)) if not header[column] and below[column]]
    has_names = bool(gaps) and all(row[column] and row[column - 1] for column in gaps)
    return has_names and not (header[0] and row[0]) and bool(below[0]) and not any(map(is_quantity, row))


def _stack(upper: Row, lower: Row) -> Row:
    names, above = [], ""
    for high, low in zip(upper, lower, strict=True):
        above = high or (above if low else "")
        names.append(" > ".join(filter(None, (above, low))))
    return names

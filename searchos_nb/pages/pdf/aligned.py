"""Finds the tables in a PDF that have no grid of lines, and are only text standing in columns."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from statistics import mean, median_high

from searchos_nb.pages.labels import CAPTION, COLONS, count_words, is_figure, is_year
from searchos_nb.pages.nodes import Box, Grid, Node
from searchos_nb.pages.pdf.columns import (
    TextColumn,
    find_columns,
    header_rows,
    nearest_column,
    overlapped_columns,
    split_at_columns,
)
from searchos_nb.pages.pdf.page import PdfWord, RuledLine
from searchos_nb.pages.pdf.phrases import Row, is_full_line, to_block, to_line
from searchos_nb.values.scales import statement_in

_MAX_ROW_GAP = 3.4  # times the font's size
_MAX_SECTION_GAP = 5.5
_MAX_LONE_ROWS = 4  # in a row, inside a table
_MAX_HEADER_LINES = 8
_UNFINISHED = re.compile(r"(?:[,(/&–-]|\b(?:and|or|of|the|to|for|in|on|from|by|with|at))$")
_SHORT_UNIT = re.compile(r"\W{0,3}[\d.,]+ ?[a-z]")  # as in "$4.2m"
_NOTE_REFERENCE = re.compile(r"\(\d\)|.*\d{4} ?\(\d\)")
_NO_VALUE = re.compile(r"[-–—−*†‡#x]+|\.{1,3}|n/?a|n\.a\.", re.IGNORECASE)

FoundTable = tuple[int, int, list[Node]]  # the first row and the one after the last, and the table with its remarks
Record = list[list[PdfWord]]  # the lines of each of a row's cells


def aligned_tables(rows: list[Row], rules: list[RuledLine]) -> Iterator[FoundTable]:
    """Yield each table that rows of text form by lining up in columns, with the range of rows that it takes."""
    done = 0
    for start, end in _regions(rows):
        for found in _tables(rows, done, start, end, rules):
            yield found
            done = found[1]


def _regions(rows: list[Row]) -> Iterator[tuple[int, int]]:
    """Yield the ranges of rows that may be tables: rows of several phrases, with a few lone phrases among them."""
    start = end = -1  # while no run is open
    edge = 0.0  # where the second column starts, at the furthest
    for number, row in enumerate(rows):
        if start >= 0:
            is_far = row[0].baseline - rows[number - 1][0].baseline > _max_gap(rows, end - 1, number)
            is_text = len(row) == 1 and (_is_sentence(row[0], edge, rows[end - 1]) or number - end >= _MAX_LONE_ROWS)
            if is_far or is_text or (len(row) > 1 and _is_new_header(rows, start, number)):
                yield start, end
                start = -1
        if len(row) > 1:
            if start < 0:
                start = number
                edge = row[1].left
            end = number + 1
            edge = max(edge, row[1].left)
    if start >= 0:
        yield start, end


def _max_gap(rows: list[Row], last: int, number: int) -> float:
    """How far a row may stand below the one above. Figures with no new header go on across a wider gap."""
    following = next((row for row in rows[number : number + _MAX_LONE_ROWS] if len(row) > 1), [])
    goes_on = _has_values(rows[last]) and _has_values(following) and not _is_value(following[0])
    return (_MAX_SECTION_GAP if goes_on else _MAX_ROW_GAP) * max(rows[number][0].size, rows[last][0].size)


def _is_sentence(line: PdfWord, edge: float, above: Row) -> bool:
    """Whether a lone phrase is a caption, or prose that runs across the `edge` of the second column."""
    runs_across = line.left < above[0].right < edge < line.right or line.left < edge < line.right - 4 * line.size
    return bool(CAPTION.match(line.text)) or (runs_across and count_words(line.text) > 9)


def _is_new_header(rows: list[Row], start: int, number: int) -> bool:
    """Whether a row is the header of another table, under the figures of the one before."""
    row, above = rows[number], rows[number - 1]
    if any(map(_is_value, row)) or not any(map(_has_values, rows[max(start, number - 5) : number])):
        return False
    is_apart = row[0].baseline - above[0].baseline > 1.6 * row[0].size or len(above) == 1
    last = next(other for other in reversed(rows[start:number]) if _has_values(other))
    values = [part for part in last[1:] if _is_value(part)]
    over_values = [part for part in row if any(part.left < value.right and value.left < part.right for value in values)]
    is_names = len(over_values) > 1 and not any(_NO_VALUE.fullmatch(part.text) for part in row)
    is_marked = (
        all(part.is_bold for part in row)
        or all(is_year(part.text) for part in over_values)
        or row[0].left > last[0].right
    )
    return is_apart and is_names and is_marked


def _is_value(part: PdfWord) -> bool:
    """Whether a phrase is an amount or a dash in place of one. Years and footnote marks are not: headers have them."""
    text = part.text
    if text in ("—", "$ —"):
        return True
    is_amount = is_figure(text) or (text[-1] == "%" and len(text) < 12) or bool(_SHORT_UNIT.fullmatch(text))
    return is_amount and not is_year(text) and not _NOTE_REFERENCE.fullmatch(text)


def _has_values(row: Row) -> bool:
    return any(map(_is_value, row[1:]))


def _tables(rows: list[Row], floor: int, start: int, end: int, rules: list[RuledLine]) -> Iterator[FoundTable]:
    """Yield the tables in the rows from `start` to `end`. A header may reach further up, as far as `floor`."""
    if end - start < 2:
        return
    first = _body_start(rows, start, end)
    level = _rules_between_rows(rows[first:end], rules)
    if under_header := [n for n in range(start + 1, first + 1) if _is_ruled(rows[n - 1], rows[n], level)]:
        first = under_header[-1]  # a wrapped cell may begin above its row's figures
    body = rows[first:end]
    columns = find_columns(body, rows[start:first])
    if len(columns) < 2:
        return
    body = [split_at_columns(columns, row) for row in body]
    full = [number for number, row in enumerate(body) if len(row) > 1]
    clashes = [n for n in full if _breaks_columns(body[n], columns)]
    if len(clashes) > 0.25 * len(full):  # not one table: try the parts between the rows that do not fit
        for above, below in pairwise([start - 1, *(first + n for n in clashes), end]):
            if inner := [n for n in range(above + 1, below) if len(rows[n]) > 1]:
                for found in _tables(rows, max(floor, above), inner[0], inner[-1] + 1, rules):
                    yield found
                    floor = found[1]
        return

    while end < len(rows) and _ends_last_cell(rows, end, body, columns):
        body.append(rows[end])
        end += 1
    # A title in the first column, just above the figures, heads their group of rows.
    while first - 1 > start and len(rows[first - 1]) == 1 and _is_in_first_column(rows[first - 1][0], columns):
        if rows[first - 1][0].baseline - rows[first - 2][0].baseline < 0.8 * rows[first - 1][0].size:
            break  # the name of the first column, set between two lines of the header
        first -= 1
        body.insert(0, rows[first])
    has_figures = 2 * sum(map(_has_values, body)) > len(full)
    while has_figures and start > floor and first - start < _MAX_HEADER_LINES and _is_title(rows, start - 1, columns):
        start -= 1
    remarks = [row for row in rows[start:first] if _states_scale(row, columns)]
    head = [row for row in rows[start:first] if row not in remarks]
    records = _records(body, columns, rules, has_figures, is_banded=bool(level))
    if _is_table(records, rows[start:end], has_header=bool(head), has_figures=has_figures):
        top = header_rows(head, columns, rules)
        grid = Grid([*top, *(_boxes(record, columns) for record in records)], header_rows=len(top) or None)
        grid.caption = " ".join(row[0].text for row in remarks)
        yield start, end, [*(to_block(row) for row in remarks), grid]


def _rules_between_rows(rows: list[Row], rules: list[RuledLine]) -> list[float]:
    """The heights of the level rules, if one stands between each two rows of figures. Then they part all the rows."""
    level = _rules_across(rules, rows[0][0].right)
    valued = list(filter(_has_values, rows))
    return level if len(valued) > 2 and all(_is_ruled(*pair, level) for pair in pairwise(valued)) else []


def _rules_across(rules: list[RuledLine], x: float) -> list[float]:
    """The heights of the level rules that cross a place on the line."""
    return [rule.top for rule in rules if not rule.is_vertical and rule.left < x < rule.right]


def _is_ruled(above: Row, row: Row, level: list[float]) -> bool:
    return any(above[0].baseline < y < row[0].baseline - 0.5 * row[0].size for y in level)


def _body_start(rows: list[Row], start: int, end: int) -> int:
    """The first row of figures, if a header stands above it. A table of words shows no such row."""
    if all(row[0].text.endswith(COLONS) for row in rows[start : start + 2]):
        return start  # a form
    valued = [n for n in range(start, min(end, start + _MAX_HEADER_LINES + 1)) if _has_values(rows[n])]
    if not valued:
        return start
    below = rows[valued[0] : end]
    if 2 * sum(map(_has_values, below)) < sum(len(row) > 1 for row in below):
        return start
    left = min(row[0].left for row in rows[start:end])

    def opens_body(number: int) -> bool:
        """Whether a row has a name, and at least half as many figures as the next. A header may have a few."""
        row, following = rows[number], rows[min(number + 1, end - 1)]
        has_name = row[0].left < left + 6 * row[0].size or _is_like_last(row, rows[end - 1])
        return has_name and 2 * sum(map(_is_value, row[1:])) >= sum(map(_is_value, following[1:]))

    first = next(filter(opens_body, valued), valued[0])
    # Rows that have a name and all their cells are data even if those are words, such as "n/a".
    while first - 1 > start and _is_data(rows[first - 1], rows[first], rows[start : first - 1]):
        first -= 1
    return first


def _is_like_last(row: Row, last: Row) -> bool:
    """Whether a row starts with a name in the same column as the table's last row does."""
    return row[0].left < last[0].right and not _is_value(row[0])


def _is_data(row: Row, below: Row, above: list[Row]) -> bool:
    """Whether a row with no figures belongs to the body below it, and not to the header above it."""
    if len(row) == 1:
        return False
    if any(_NO_VALUE.fullmatch(part.text) for part in row[1:]) and not all(part.is_bold for part in row):
        return True
    if any(part.is_bold for part in row) or row[1].text.startswith("(") or row[0].text[0].islower():
        return False
    first_column_end = below[0].right
    has_full_header = any(other[0].left < first_column_end and len(other) >= len(row) for other in above)
    is_apart = row[0].baseline - above[-1][0].baseline > 0.9 * (below[0].baseline - row[0].baseline)
    return row[0].left < first_column_end and has_full_header and is_apart


def _breaks_columns(row: Row, columns: list[TextColumn]) -> bool:
    """Whether a row has a phrase across two columns, or several phrases crowded into one."""
    places = [overlapped_columns(columns, part.left, part.right) for part in row]
    return any(len(place) > 1 for place in places) or len({tuple(place) for place in places}) < len(row) - 1


def _is_in_first_column(part: PdfWord, columns: list[TextColumn]) -> bool:
    return part.left < columns[0].right


def _states_scale(row: Row, columns: list[TextColumn]) -> bool:
    """Whether a line of the header gives the measure of the whole table, as "(in millions)" does."""
    if len(row) > 1 or not statement_in(row[0].text)[0].power:
        return False
    middles = [(first.left + columns[-1].right) / 2 for first in columns[:2]]
    is_central = any(abs(row[0].centre - middle) < 0.12 * (columns[-1].right - columns[0].left) for middle in middles)
    return is_central or _is_in_first_column(row[0], columns)


def _is_title(rows: list[Row], number: int, columns: list[TextColumn]) -> bool:
    """Whether a lone row just above a table stands over its columns of figures, as the top of its header."""
    first, last, below = rows[number][0], rows[number][-1], rows[number + 1][0]
    is_near = below.baseline - first.baseline < 2.4 * first.size and first.size < 1.2 * below.size
    left = max(columns[0].right, (columns[0].right + columns[1].left) / 2 - 2 * first.size)
    is_over = left < first.left and last.right < columns[-1].right + 4 * first.size
    return is_near and is_over and not CAPTION.match(first.text)


def _ends_last_cell(rows: list[Row], number: int, body: list[Row], columns: list[TextColumn]) -> bool:
    """Whether a line just below the table is the wrapped end of a cell in its last row."""
    row = rows[number]
    gap = rows[number][0].baseline - rows[number - 1][0].baseline
    if len(row) > 1 or len(overlapped_columns(columns, row[0].left, row[0].right)) != 1 or gap > 1.5 * row[0].size:
        return False
    if abs(row[0].size - rows[number - 1][0].size) > 0.5:
        return False
    return not _is_in_first_column(row[0], columns) or row[0].text[0].islower() or gap < 0.85 * _spacing(body, columns)


def _spacing(rows: list[Row], columns: list[TextColumn]) -> float:
    """The usual distance from a row's last line to the next row."""
    gaps = [below[0].baseline - above[0].baseline for above, below in pairwise(rows)]
    opening = [
        gap for gap, row in zip(gaps, rows[1:], strict=True) if len(row) > 1 and _is_in_first_column(row[0], columns)
    ]
    wide = [gap for gap, row in zip(gaps, rows[1:], strict=True) if gap > 1.45 * row[0].size]
    is_spaced = 2 * len(wide) >= sum(len(row) > 1 for row in rows[1:]) > 0
    return median_high(wide if is_spaced else opening[1:] or opening or [0.0])


def _records(
    rows: list[Row], columns: list[TextColumn], rules: list[RuledLine], has_figures: bool, is_banded: bool
) -> list[Record]:
    """Group a table's lines into its rows.

    A row that holds only the starts or ends of wrapped cells joins its neighbour. Where the table `is_banded`, with a
    rule under each row, lines that are set close together are one row.
    """
    level = _rules_across(rules, columns[0].centre)
    ruled = [row[0].baseline - above[0].baseline for above, row in pairwise(rows) if _is_ruled(above, row, level)]
    spacing = min(ruled) if is_banded and ruled else _spacing(rows, columns)
    records: list[Record] = []
    for number, (above, row) in enumerate(zip([None, *rows], rows, strict=False)):
        cells: Record = [[] for _ in columns]
        for part in row:
            cell = cells[(overlapped_columns(columns, part.left, part.right) or [nearest_column(columns, part)])[0]]
            cell[:] = [to_line([*cell, part])]
        if above is None or _is_ruled(above, row, level):
            records.append(cells)
            continue
        gap = row[0].baseline - above[0].baseline
        is_tight = gap < 0.85 * spacing
        is_close = (is_tight or gap < 1.3 * row[0].size) and row[0].is_bold == above[0].is_bold
        is_wrapped = is_banded and is_close and not _stacks_values(records[-1], cells)
        opens_next = not is_tight and any(records[-1][1:]) and _begins_above_name(rows, number, columns)
        if is_wrapped or (not opens_next and _continues(records[-1], cells, is_tight, columns, has_figures)):
            for lines, more in zip(records[-1], cells, strict=True):
                lines += more
        else:
            records.append(cells)
    return records


def _begins_above_name(rows: list[Row], number: int, columns: list[TextColumn]) -> bool:
    """Whether a line is the top of a cell that is centred in its row or set at its foot.

    Such a line stands apart from the row above, and closely set lines lead from it to a name.
    """
    line = rows[number][0]
    if _is_in_first_column(line, columns):
        return False
    step = min(0.85 * (line.baseline - rows[number - 1][0].baseline), 1.6 * line.size)
    close = takewhile(lambda pair: pair[1][0].baseline - pair[0][0].baseline < step, pairwise(rows[number:]))
    return any(_is_in_first_column(row[0], columns) for _, row in close)


def _wraps(record: Record, cells: Record, columns: list[TextColumn]) -> bool:
    """Whether each of a line's cells could be wrapped text: its first word had no room in the record's line above."""
    return not _stacks_values(record, cells) and all(
        is_full_line(old[-1], new[0], column.right)
        for old, new, column in zip(record, cells, columns, strict=True)
        if old and new
    )


def _stacks_values(record: Record, cells: Record) -> bool:
    """Whether adding a line's cells to a record would put a figure in one cell with other text."""
    stacked = (old + new for old, new in zip(record, cells, strict=True) if old and new)
    return any(_is_value(line) for lines in stacked for line in lines)


def _continues(record: Record, cells: Record, is_tight: bool, columns: list[TextColumn], has_figures: bool) -> bool:
    """Whether a line's cells are the wrapped rest of the record above, and no new row."""

    def is_valued(lines: list[PdfWord]) -> bool:
        return bool(lines) and (is_figure(lines[-1].text) or _is_value(lines[-1]))

    if any(is_valued(old) and is_valued(new) for old, new in zip(record[1:], cells[1:], strict=True)):
        return False
    name, more = record[0][-1:], cells[0]
    if not more:
        return is_tight or not any(record[1:]) or not any(map(is_valued, cells))
    if not name:
        return is_tight and (not any(cells[1:]) or _wraps(record, cells, columns))
    is_near = more[0].baseline - name[0].baseline < 1.7 * more[0].size or is_tight
    if name[0].text.endswith(COLONS) or name[0].is_bold != more[0].is_bold or not is_near:
        return False
    if any(record[1:]) and any(cells[1:]):
        are_both_valued = all(any(map(is_valued, line[1:])) for line in (record, cells))
        may_wrap = " " in name[0].text and not are_both_valued  # one word fills a narrow column too
        return is_tight and (not has_figures or (may_wrap and _wraps(record, cells, columns)))
    runs_on = name[0].is_hyphenated or more[0].text[0].islower() or bool(_UNFINISHED.search(name[0].text))
    is_full = name[0].right > columns[0].right - 2 * name[0].size and count_words(name[0].text) > 5
    return is_tight or runs_on or (not any(record[1:]) and is_full)


def _is_table(records: list[Record], rows: list[Row], has_header: bool, has_figures: bool) -> bool:
    """Whether the records are a table, and not too few, two columns of prose or a table of contents."""
    full = [record for record in records if sum(map(bool, record)) > 1]
    is_form = all(record[0] and record[0][-1].text.endswith(COLONS) for record in full)
    is_headed = all(part.is_bold for part in rows[0])
    if has_header and has_figures and len(records[0]) > 2:
        needed = 1
    elif has_header or is_headed or is_form:
        needed = 2
    else:
        needed = 3
    if len(full) < needed or (len(full) < 0.4 * len(records) and not has_figures):
        return False
    pairs = [row for row in rows if len(row) > 1]
    is_prose = min(mean(count_words(row[side].text) for row in pairs) for side in (0, -1)) >= 6
    return not is_prose and not _is_table_of_contents(full, has_header)


def _is_table_of_contents(records: list[Record], has_header: bool) -> bool:
    """Whether these are the titles of chapters with their page numbers."""
    pages = [record[-1][0].text for record in records if record[-1]]
    if has_header or len(records[0]) > 3 or len(pages) < 5 or not all(map(str.isdecimal, pages[1:])):
        return False
    numbers = [int(page[:9]) for page in pages[1:]]
    follows_dots = all(record[-1][0].follows_dots for record in records[1:] if record[-1])
    return follows_dots and numbers == sorted(numbers)


def _boxes(record: Record, columns: list[TextColumn]) -> list[Box]:
    """A record as a row of cells. A lone title runs across all the columns."""
    filled = [lines for lines in record if lines]
    last = filled[0][-1]
    is_lone = len(filled) == 1 and not _is_value(last)
    if is_lone and (
        last.text.endswith(COLONS) or last.is_bold or len(overlapped_columns(columns, last.left, last.right)) > 1
    ):
        return [Box([to_block(filled[0])], columns=len(columns))]  # the title of the rows below
    return [
        Box([to_block(lines, column.right)] if lines else []) for lines, column in zip(record, columns, strict=True)
    ]

"""Splits CSV and TSV text into rows of text. No cell is converted, so "007" and "NA" stay as they are."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Literal

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages import limits
from searchos_nb.text.patterns import YEAR

_DELIMITERS = "\t;|,"  # a tie goes to the one that is rarer inside values
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 100_000
_CHUNK = 1_000_000  # characters
_FENCED = re.compile(r"\s*```\w*\r?\n(.*)```\s*", re.DOTALL)  # as pasted from a chat
_DECLARED = re.compile(r'"?sep=(.)"?\r?\n')  # the first line that Excel understands
# Numbers that can be read in one way only: 1,5 and 1.234,567 but not 1,234.
_WITH_COMMA = re.compile(r"\D{0,4}(\d[\d. ']*,(\d{1,2}|\d{4,})|0,\d+|\d+([. ']\d{3})+,\d+|\d+(\.\d{3}){2,})\D{0,4}")
_WITH_POINT = re.compile(r"\D{0,4}(\d[\d, ']*\.(\d{1,2}|\d{4,})|0\.\d+|\d+([, ']\d{3})+\.\d+|\d+(,\d{3}){2,})\D{0,4}")
_AMBIGUOUS_NUMBER = re.compile(r"\D{0,4}[1-9]\d{0,2}([.,])\d{3}\D{0,4}")
_LIST = re.compile(r"\d,\d")  # as likely two numbers as one
_PADDED = re.compile(r"[1-9]\d{0,2}\.\d\d0")


def split(text: str) -> tuple[list[list[str]], str]:
    """Split text into rows of cells. Gives the rows, and the delimiter that was found to part them."""
    if fenced := _FENCED.fullmatch(text):
        text = "\n" + fenced[1]
    if declared := _DECLARED.match(text):
        delimiter = declared[1]
        text = "\n" + text[declared.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _delimiter_score(text, candidate))
        if not _delimiter_score(text, delimiter):
            delimiter = "\x1f"  # one column, whose commas belong to its values
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    cells = 0
    try:
        for row in reader:
            rows.append(row)
            if (cells := cells + (len(row) or 1)) > limits.MAX_CELLS:
                break
    except csv.Error as error:
        raise UnreadablePage(f"row {len(rows) + 1} cannot be split into cells ({error})", "bad_reply") from error
    limits.check(cells, limits.MAX_CELLS, "table cells")
    # The reader lets a quotation mark that is never closed swallow the rest of the file.
    if rows and rows[-1] and len(rows[-1][-1].strip().splitlines()) > 1 and '"' not in text.rstrip().splitlines()[-1]:
        raise UnreadablePage(f"row {len(rows)} opens a quotation mark that is never closed", "bad_reply")
    return rows, delimiter


def _lines(text: str) -> Iterator[str]:
    """The text's lines, with their ends. One StringIO of all of it would take four bytes a character."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _CHUNK) + 1 or len(text)
        yield from io.StringIO(text[start:end], newline="")
        start = end


def decimal_mark(rows: list[list[str]], delimiter: str) -> tuple[Literal[".", ","] | None, bool]:
    """The decimal mark that the file's numbers show, if any, and whether the usual point is in doubt.

    A column's own numbers settle that column in any case. In a file that is parted by commas, they say nothing sure of
    another column.
    """
    cells = _cells_with_separators(rows)
    commas = [cell for cell in cells if ("," in cell or cell.count(".") > 1) and _WITH_COMMA.fullmatch(cell)]
    has_point = any(map(_WITH_POINT.fullmatch, cells))
    if has_point:
        return None if commas else ".", False
    open_marks = {found[1] for found in map(_AMBIGUOUS_NUMBER.fullmatch, cells) if found}
    if delimiter == ";":  # spreadsheets write it where the comma is taken for decimals
        is_shown = bool(commas) or open_marks == {","} or _groups_by_points(rows)
        return ("," if is_shown else None), bool(open_marks) and not is_shown
    if delimiter != "," and not all(map(_LIST.fullmatch, commas)):
        return ",", False
    return None, bool(open_marks and commas)


def shows_comma(rows: list[list[str]]) -> bool:
    """Whether some cell holds a number that shows the decimal mark to be a comma, as "3,5" does."""
    return any("," in cell and _WITH_COMMA.fullmatch(cell) for cell in _cells_with_separators(rows))


def _cells_with_separators(rows: list[list[str]]) -> set[str]:
    """The short cells that have a point or a comma."""
    return {cell.strip() for row in rows for cell in row if len(cell) < 40 and ("." in cell or "," in cell)}


def _groups_by_points(rows: list[list[str]]) -> bool:
    """Whether some column shows that its points group thousands.

    A program that writes 2.400 with its zeros for a fraction would write 85.000, not 85, in the same column.
    """
    return any(
        any(map(_PADDED.fullmatch, column)) and any(re.fullmatch(r"[1-9]\d\d?", cell) for cell in column)
        for column in zip_longest(*rows[:_SAMPLE_ROWS], fillvalue="")
    )


def _delimiter_score(text: str, delimiter: str) -> int:
    """How many of the first rows this delimiter splits to the same width; 0 if most are not split."""
    reader = csv.reader(io.StringIO(text[:_SAMPLE_CHARACTERS], newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = [row for row in islice(reader, _SAMPLE_ROWS) if "".join(row).strip()]
    split_rows = [row for row in rows if len(row) > 1]
    if not split_rows:
        return 0
    if len(rows[0]) == 1:
        # Either titles stand above a header, or this is one column with the odd comma in it.
        below = rows[rows.index(split_rows[0]) :]
        after = split_rows[0][1:]
        heads_years = len(after) > 1 and all(map(YEAR.match, after))
        is_prose = (all(cell[:1].isdigit() for cell in after) and not heads_years) or len(below) < 2
        is_prose = is_prose or (delimiter == "," and len(split_rows[0]) == 2 and _reads_as_one_column(text, rows))
        if is_prose or len(split_rows) < 0.7 * len(below):
            return 0
    return Counter(map(len, split_rows)).most_common(1)[0][1]


def _reads_as_one_column(text: str, rows: list[list[str]]) -> bool:
    """Whether the lines are one column whose values have commas in them.

    A word or two right above "Woolf, Virginia" is a header: a title would be longer or stand apart.
    """
    lines = text[:_SAMPLE_CHARACTERS].strip().splitlines()
    return len(rows[0][0].split()) <= 2 and ", " in lines[1]

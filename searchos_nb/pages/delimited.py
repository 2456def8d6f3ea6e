"""Splits CSV and TSV text into rows of text. No cell is converted, so "007" and "NA" stay as they are."""

import csv
import io
import re
from collections import Counter
from itertools import islice, zip_longest
from typing import Literal

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages import limits

_DELIMITERS = "\t;|,"  # a tie goes to the one that is rarer inside values
_SAMPLE_ROWS = 200
_FENCED = re.compile(r"```\w*\r?\n(.*)```", re.DOTALL)  # as pasted from a chat
_DECLARED = re.compile(r'"?sep=(.)"?\r?\n')  # the first line that Excel understands
# Numbers that can be read in one way only: 1,5 and 1.234,567 but not 1,234.
_WITH_COMMA = re.compile(r"\D{0,4}(\d[\d. ']*,(\d{1,2}|\d{4,})|0,\d+|\d+([. ']\d{3})+,\d+|\d+(\.\d{3}){2,})\D{0,4}")
_WITH_POINT = re.compile(r"\D{0,4}(\d[\d, ']*\.(\d{1,2}|\d{4,})|0\.\d+|\d+([, ']\d{3})+\.\d+|\d+(,\d{3}){2,})\D{0,4}")
_DOTTED_DATE = re.compile(r"\d\d\.\d\d\.\d{4}")  # written where the decimal mark is a comma
_PADDED = re.compile(r"[1-9]\d{0,2}\.\d\d0")


def split(text: str) -> list[list[str]]:
    if fenced := _FENCED.fullmatch(text.strip()):
        text = "\n" + fenced[1]
    if declared := _DECLARED.match(text):
        delimiter, text = declared[1], "\n" + text[declared.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _fit(text, candidate))
        if not _fit(text, delimiter):
            delimiter = "\x1f"  # one column, whose commas belong to its values
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    cells = 0
    try:
        for row in reader:
            rows.append(row)
            limits.check(cells := cells + (len(row) or 1), limits.MAX_CELLS, "table cells")
    except csv.Error as error:
        raise UnreadablePage(f"row {len(rows) + 1} cannot be split into cells ({error})", "bad_reply") from error
    # The reader lets a quotation mark that is never closed swallow the rest of the file.
    if rows and rows[-1] and len(rows[-1][-1].strip().splitlines()) > 1 and '"' not in text.rstrip().splitlines()[-1]:
        raise UnreadablePage(f"row {len(rows)} opens a quotation mark that is never closed", "bad_reply")
    return rows


def decimal_mark(rows: list[list[str]], usual: Literal["."] | None) -> Literal[".", ","] | None:
    """The mark that the sheet's numbers show: None if they show both, and the format's usual one if neither."""
    cells = {cell.strip() for row in rows for cell in row if len(cell) < 40}
    comma, point = (any(map(pattern.fullmatch, cells)) for pattern in (_WITH_COMMA, _WITH_POINT))
    if comma:
        return None if point or usual else ","
    if point or usual:
        return "."
    return "," if any(map(_DOTTED_DATE.fullmatch, cells)) or _groups_by_points(rows) else None


def _groups_by_points(rows: list[list[str]]) -> bool:
    """A program that writes 2.400 with its zeros for a fraction would write 85.000, not 85, in the same column."""
    return any(
        any(map(_PADDED.fullmatch, column)) and any(re.fullmatch(r"[1-9]\d\d?", cell) for cell in column)
        for column in zip_longest(*rows[:_SAMPLE_ROWS], fillvalue="")
    )


def _fit(text: str, delimiter: str) -> int:
    """How many of the first rows this delimiter splits to the same width; 0 if most are not split."""
    reader = csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = [row for row in islice(reader, _SAMPLE_ROWS) if "".join(row).strip()]
    split_rows = [row for row in rows if len(row) > 1]
    if not split_rows:
        return 0
    if len(rows[0]) == 1:
        # Either titles stand above a header, or this is one column with the odd comma in it.
        below = rows[rows.index(split_rows[0]) :]
        is_prose = all(cell[:1].isdigit() for cell in split_rows[0][1:]) or len(below) < 2
        is_prose = is_prose or (delimiter == "," and len(split_rows[0]) == 2 and _reads_as_one_column(text, rows))
        if is_prose or len(split_rows) < 0.7 * len(below):
            return 0
    return Counter(map(len, split_rows)).most_common(1)[0][1]


def _reads_as_one_column(text: str, rows: list[list[str]]) -> bool:
    """A word or two right above "Woolf, Virginia" is a header: a title would be longer or stand apart."""
    lines = text[:100_000].strip().splitlines()
    return len(rows[0][0].split()) <= 2 and ", " in lines[1]

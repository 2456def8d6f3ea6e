"""Text from a spreadsheet, read into the edits that it stands for. All are checked before any is made."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from searchos_nb.errors import BadInput
from searchos_nb.notebook.topics import column_heading, columns_of
from searchos_nb.state import Row, State
from searchos_nb.values import Column, Data, coerce, identity, show

PastedLine = list[str]
Key = dict[str, Any]  # by the names of the key's columns

# widgets/src/table/clipboard.ts puts it before text that a spreadsheet would run as a formula.
FORMULA_GUARD = re.compile(r"^'(?=\s*[=+\-@＝＋－＠])")
# Spreadsheets quote a field for the sake of a tab, line break or quotation mark in it. "Heroes" is a title as typed.
QUOTED_FIELD = re.compile(r'(?:^|[\t\r\n])"[^"]*(?:""|[\t\r\n])')


@dataclass
class Paste:
    """The edits that a paste stands for."""

    new_rows: list[Key] = field(default_factory=list)
    values: list[tuple[Row | Key, str, Data | None]] = field(default_factory=list)  # as `Session.set` takes them


def read_lines(text: str, delimiter: str = "\t") -> list[PastedLine]:
    """Split pasted text into lines of fields. Blank lines keep their places, except at the end."""
    lines = [line.split(delimiter) for line in re.split(r"\r\n?|\n", text)]
    if QUOTED_FIELD.search(text):
        with suppress(csv.Error):  # a quotation mark that is never closed is part of the text
            lines = list(csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, strict=True))
    lines = [[FORMULA_GUARD.sub("", part.strip()) for part in line] for line in lines]
    while lines and not any(lines[-1]):
        lines.pop()
    return lines


class PasteReader:
    """Reads one paste into one table. `own` are the headings of columns that are shown but cannot be changed."""

    def __init__(self, state: State, table: str, own: Collection[str]) -> None:
        self._state = state
        self._table = table
        self._key = state.plan.table(table).key
        self._columns = {name: state.plan.columns[name] for name in columns_of(state.plan, table)}
        self._headings: dict[str, str | None] = {name.casefold(): None for name in own}
        self._headings |= {column_heading(column).casefold(): name for name, column in self._columns.items()}
        self._headings |= {column.name.casefold(): name for name, column in self._columns.items()}
        self._paste = Paste()
        self._written: dict[tuple[object, str], Data | None] = {}

    def rows(self, text: str) -> Paste:
        """Read new rows: one key on each line, or a table with headings."""
        lines = read_lines(text, "|" if len(self._key) > 1 and "\t" not in text else "\t")
        lines = [line for line in lines if any(line)]
        if lines and (columns := self._columns_in_heading(lines[0])):
            return self._paste_by_key(columns, lines[1:])
        if wide := next((line for line in lines if any(line[len(self._key) :])), None):
            raise BadInput(
                f"Give only {self._names(self._key)} on each line, not {' | '.join(wide)!r:.80}. "
                "To give other columns too, begin with a line of headings."
            )
        return self._paste_by_key(self._key, lines)

    def cells(self, text: str, rows: Sequence[Row], columns: Sequence[str], selected: Sequence[int]) -> Paste:
        """Read a paste into the grid.

        `rows` and `columns` run from the selection's first cell, and `selected` is its height and width.
        """
        lines = read_lines(text)
        height, width = selected
        filled = [part for line in lines for part in line if part]
        if len(lines) == len(filled) == 1 and lines[0][0]:
            return self._fill_selection(rows[:height], columns[:width], filled[0])
        if lines and (headed := self._columns_in_heading(lines[0])):
            if any(name in self._key for name in headed):
                return self._paste_by_key(headed, lines[1:])
            if columns[0] not in headed:
                raise BadInput(f"To paste under the headings {self._names(headed)}, select a cell in one of them.")
            return self._paste_by_position(rows, headed, lines[1:])
        return self._paste_by_position(rows, columns, lines)

    def _columns_in_heading(self, line: PastedLine) -> list[str | None] | None:
        """The columns that a first line names, with None for those that take nothing. None if it holds values."""
        if not any(part.casefold() in self._headings for part in line):
            return None
        if unknown := [part for part in line if part and part.casefold() not in self._headings]:
            raise BadInput(f"There is no column {unknown[0]!r:.80}. Add it first, or leave it out of the paste.")
        return [self._headings.get(part.casefold()) for part in line]

    def _fill_selection(self, rows: Sequence[Row], columns: Sequence[str], text: str) -> Paste:
        """Put one value into every selected cell but the keys."""
        for name in (name for name in columns if name in self._columns and name not in self._key):
            for row in rows:
                self._add_value(row, name, text)
        return self._paste

    def _paste_by_position(self, rows: Sequence[Row], columns: Sequence[str | None], lines: list[PastedLine]) -> Paste:
        """Put the lines into the rows in their order on the screen."""
        if len(lines) > len(rows):
            raise BadInput(
                f"The paste has {len(lines):,} lines, and there is room for {len(rows):,} from the selected cell down."
            )
        for row, line in zip(rows, lines, strict=False):
            for name, text in self._fields(columns, line).items():
                if name in self._key:
                    raise BadInput(
                        f"The paste would rename rows. Give it headings, to match them by {self._names([name])}."
                    )
                self._add_value(row, name, text)
        return self._paste

    def _paste_by_key(self, columns: Sequence[str | None], lines: list[PastedLine]) -> Paste:
        """Put each line into the row of its key, which is added if there is none."""
        for line in filter(any, lines):
            fields = self._fields(columns, line)
            if lacking := [name for name in self._key if name not in fields and name not in self._state.plan.context]:
                raise BadInput(f"The line {' | '.join(line)!r:.80} gives no {self._names(lacking)}.")
            key = {name: coerce(fields.pop(name), self._columns[name]) for name in self._key if name in fields}
            row = self._find_or_add_row(key, has_values=bool(fields))
            for name, text in fields.items():
                self._add_value(row, name, text)
        return self._paste

    def _find_or_add_row(self, key: dict[str, Data], *, has_values: bool) -> Row | Key:
        """The row that has this key, or else the key of a new row, which is added to the paste."""
        coverage = self._state.coverage
        parts = tuple(key.get(name) for name in self._key)
        row = coverage.find_row(self._table, parts)
        if row and coverage.belongs(row) and not coverage.is_former_key(row, parts):
            return row
        if self._table != self._state.plan.main.name:
            raise BadInput(f"There is no row {' | '.join(map(str, key.values()))!r:.80} in this table.")
        if has_values and not key.keys() >= set(self._key) and self._has_namesake(key):
            raise BadInput(f"To tell which row is meant, the paste needs {self._names(self._key)}.")
        self._paste.new_rows.append({self._columns[name].name: part for name, part in key.items()})
        return self._paste.new_rows[-1]

    def _has_namesake(self, key: dict[str, Data]) -> bool:
        """Whether a row in the table has these parts of a key."""
        coverage = self._state.coverage
        return any(
            all(identity(coverage.value(row, name) or "") == identity(part) for name, part in key.items())
            for row in coverage.shown_rows()
        )

    def _fields(self, columns: Sequence[str | None], line: PastedLine) -> dict[str, str]:
        """A line's texts by column. A blank field changes nothing, so it is left out."""
        if any(line[len(columns) :]):
            raise BadInput(f"The line {' | '.join(line)!r:.80} has more values than there are columns for.")
        fields = {name: text for name, text in zip(columns, line, strict=False) if name and text}
        if not fields.keys() <= self._columns.keys():
            raise BadInput("The paste reaches your DataFrame's own columns, which are not changed here.")
        return fields

    def _add_value(self, row: Row | Key, name: str, text: str) -> None:
        """Add one cell's edit to the paste, unless the cell already shows that value and so can keep its evidence."""
        coverage = self._state.coverage
        column = self._columns[name]
        label = coverage.row_name(row) if isinstance(row, Row) else " ".join(map(str, row.values()))
        before = coverage.value(row, name) if isinstance(row, Row) else None
        value = before if text == show(before, column) else _coerce_for_paste(text, column, label)
        if isinstance(row, Row):
            place: object = (coverage.row_holding(row, name) or row).id  # rows may share a cell of a joined table
        else:
            place = tuple(map(identity, row.values()))
        if (place, name) not in self._written and value != before:
            self._paste.values.append((row, column.name, value))
        if self._written.setdefault((place, name), value) != value:
            raise BadInput(f"The paste gives {label} two values for {column.name!r}.")

    def _names(self, columns: Sequence[str | None]) -> str:
        return " and ".join(self._columns[name].name for name in columns if name)


def _coerce_for_paste(text: str, column: Column, row: str) -> Data:
    try:
        return coerce(text, column)
    except BadInput as error:
        raise BadInput(f"{row}: {error} Nothing was pasted.") from None

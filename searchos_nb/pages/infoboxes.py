"""Reads a grid whose labels run down its side, such as an infobox, as fields."""

from collections.abc import Iterator

from searchos_nb.pages.grids import GridCell, GridRow
from searchos_nb.pages.labels import (
    BULLETS,
    COLONS,
    MAX_LABEL_WORDS,
    clean_label,
    count_words,
    is_label,
)
from searchos_nb.pages.nodes import Block
from searchos_nb.pages.tables import add_tables, count_header_rows
from searchos_nb.pages.writer import TextWriter

_MIN_PROSE_WORDS = 12


def has_labelled_rows(lines: list[GridRow]) -> bool:
    """Whether the labels run down the side of the grid, with none across its top."""
    rows = [line for line in lines if not line.banner]
    if not rows or count_header_rows(rows):
        return False
    paired = sum(len(line.filled) <= 2 or _alternates_labels(line.filled) for line in rows)
    if paired < 0.7 * len(rows):
        return False
    labelled = sum(is_label(line.filled[0].text, MAX_LABEL_WORDS) for line in rows)
    return labelled >= 0.7 * len(rows)


def add_fields(writer: TextWriter, lines: list[GridRow], parents: tuple[str, ...], has_title: bool) -> None:
    """Add the rows of a grid of labels and values, such as an infobox, to the document as fields."""
    for heading, rows in _sections(lines):
        if heading and has_title and (heading is lines[0].banner or not heading.box.is_header):
            writer.add_paragraph(heading.cell)  # the box's title or subtitle, which no label stands under
            heading = None
        has_title = has_title and not any(line.filled[1:] for line in rows)
        name = clean_label(heading.text) if heading else ""
        if heading and rows and (value := rows[0].banner) and not any(line.filled[1:] for line in rows):
            writer.add_field(name, heading.cell.span.start, value.cell, parents)
        if len(rows) > 1 and _is_header(rows[0].filled):
            add_tables(writer, rows, name)
            rows = rows[1:]
        _add_section(writer, rows, parents, name)


def _is_header(filled: list[GridCell]) -> bool:
    if len(filled) == 2:
        return all(slot.box.is_header for slot in filled)
    return len(filled) > 2 and all(slot.stands_out for slot in filled)


def _sections(lines: list[GridRow]) -> Iterator[tuple[GridCell | None, list[GridRow]]]:
    """Yield each heading in the grid with the rows under it. The first rows have no heading."""
    heading: GridCell | None = None
    rows: list[GridRow] = []
    for line in lines:
        slot = line.filled[0]
        if len(line.filled) == 1 and slot.stands_out and is_label(slot.text, MAX_LABEL_WORDS):
            yield heading, rows
            heading = slot
            rows = []
        else:
            rows.append(line)
    yield heading, rows


def _add_section(writer: TextWriter, rows: list[GridRow], outer: tuple[str, ...], section: str) -> None:
    """Add a section's rows as fields. An indented label stands under the last one that is not."""
    above = ""  # the last label that was not indented
    for number, line in enumerate(rows):
        filled = line.filled
        if len(filled) == 1:
            _add_note(writer, filled[0], (*outer, section) if section else outer)
            continue
        indented = filled[0].box.is_indented or filled[0].text[0] in BULLETS
        if not indented:
            if number and not above and rows[number - 1].filled[1:]:
                section = ""  # a heading over indented labels ends with them
            above = clean_label(filled[0].text)
        parents = (*outer, *filter(None, (section, above if indented else "")))
        if len(filled) == 3 and filled[0].box.rows > 1 and filled[1].stands_out:
            parents = (*parents, clean_label(filled[0].text))
            filled = filled[1:]
        pairs = zip(filled[::2], filled[1::2], strict=True) if _alternates_labels(filled) else [(filled[0], filled[1])]
        for label, value in pairs:
            if value in line.own:
                writer.add_field(clean_label(label.text), label.cell.span.start, value.cell, parents)
                _add_note(writer, value, (*parents, clean_label(label.text)), _MIN_PROSE_WORDS)


def _add_note(writer: TextWriter, slot: GridCell, parents: tuple[str, ...], min_words: int = 1) -> None:
    """Keep a cell's prose as a passage, and its own "Label: value" lines as fields."""
    if count_words(slot.text) >= min_words:
        writer.add_paragraph(slot.cell)
    writer.add_inline_fields(Block(slot.text), slot.cell.span.start, parents)


def _alternates_labels(filled: list[GridCell]) -> bool:
    """Whether the cells are a label, a value, a label, a value and so on."""
    marks = [slot.stands_out or slot.text.endswith(COLONS) for slot in filled]
    return len(filled) % 2 == 0 and all(marks[::2]) and not any(marks[1::2])

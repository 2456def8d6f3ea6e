"""Turns a reader's tree into a Document: writes its text, and notes the passages, fields and tables on the way."""

from collections.abc import Iterator, Sequence

from searchos_nb.pages import limits
from searchos_nb.pages.document import CELL_BREAK, Document, Passage, Span, Table, TableCell
from searchos_nb.pages.labels import (
    BULLETS,
    CAPTION,
    COLONS,
    MAX_LABEL_WORDS,
    clean_label,
    count_values,
    count_words,
    is_label,
    labelled_values,
)
from searchos_nb.pages.nodes import Block, Box, Definition, Grid, Group, Node, PageBreak, SheetGrid, Tree
from searchos_nb.pages.tables import (
    GridCell,
    GridRow,
    add_tables,
    as_records,
    count_header_rows,
    is_layout,
    join_signs,
    lay_out,
    transposed,
    unfold,
    with_joined_signs,
)
from searchos_nb.pages.writer import TextWriter

MIN_PROSE_WORDS = 12

MAX_VALUE = 4_000  # characters; what is longer under a label is a section, not a value
MAX_FIELD_ROWS = 60  # a longer two-column table is a list, not the facts of one thing

Parents = tuple[str, ...]


def has_labelled_rows(lines: list[GridRow]) -> bool:
    """Whether the labels run down the side of the grid, with none across its top."""
    rows = [line for line in lines if not line.banner]
    if not rows or count_header_rows(rows):
        return False
    return sum(len(line.filled) <= 2 or _alternates(line.filled) for line in rows) >= 0.7 * len(rows) and (
        sum(is_label(line.filled[0].text, MAX_LABEL_WORDS) for line in rows) >= 0.7 * len(rows)
    )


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
    heading: GridCell | None = None
    rows: list[GridRow] = []
    for line in lines:
        slot = line.filled[0]
        if len(line.filled) == 1 and slot.stands_out and is_label(slot.text, MAX_LABEL_WORDS):
            yield heading, rows
            heading, rows = slot, []
        else:
            rows.append(line)
    yield heading, rows


def _add_section(writer: TextWriter, rows: list[GridRow], outer: tuple[str, ...], section: str) -> None:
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
            parents, filled = (*parents, clean_label(filled[0].text)), filled[1:]
        pairs = zip(filled[::2], filled[1::2], strict=True) if _alternates(filled) else [(filled[0], filled[1])]
        for label, value in pairs:
            if value in line.own:
                writer.add_field(clean_label(label.text), label.cell.span.start, value.cell, parents)
                _add_note(writer, value, (*parents, clean_label(label.text)), MIN_PROSE_WORDS)


def _add_note(writer: TextWriter, slot: GridCell, parents: tuple[str, ...], min_words: int = 1) -> None:
    """Keep a cell's prose as a passage, and its own "Label: value" lines as fields."""
    if count_words(slot.text) >= min_words:
        writer.add_paragraph(slot.cell)
    at = slot.cell.span.start
    for label, start, value in labelled_values(Block(slot.text)):
        writer.add_field(label, at + start, writer.cut(at + value.start, at + value.end), parents)


def _alternates(filled: list[GridCell]) -> bool:
    """Whether the cells are a label, a value, a label, a value and so on."""
    marks = [slot.stands_out or slot.text.endswith(COLONS) for slot in filled]
    return len(filled) % 2 == 0 and all(marks[::2]) and not any(marks[1::2])


def compose(tree: Tree, url: str) -> Document:
    """Write a tree out as a document. This empties the tree."""
    composer = _Composer()
    writer = composer.writer
    if tree.title:
        first = tree.nodes[0] if tree.nodes else None
        if not (isinstance(first, Block) and first.text == tree.title):  # or the text would say it twice
            writer.write(Block(tree.title))
        writer.passages.append(Passage(tree.title, Span(0, len(tree.title)), "title"))
    composer.add(tree.nodes, ())
    while tree.nodes:  # so that a large sheet's cells are freed before its text is copied
        tree.nodes.pop()
    return Document(
        url=url,
        title=tree.title or next((part.text for part in writer.passages[:1] if part.kind == "heading"), ""),
        text=writer.finish(),
        tables=tuple(sorted(writer.tables, key=lambda table: table.span.start)),
        fields=tuple(sorted(writer.fields, key=lambda field: field.span.start)),
        passages=tuple(sorted(writer.passages, key=lambda passage: passage.span.start)),
        links=(*writer.links, *tree.menu_links),
        language=tree.language,
        decimal=tree.decimal,
        decimal_in_doubt=tree.decimal_in_doubt,
        ocr_spans=tuple(writer.ocr_spans),
        placements=tuple(writer.placements),
        shortfalls=tuple(tree.shortfalls),
        page_starts=(0, *composer.page_starts[1:]) if composer.page_starts else (),
    )


class _Composer:
    def __init__(self) -> None:
        self.writer = TextWriter()
        self.page_starts: list[int] = []
        self._levels: list[int] = []  # of the open headings
        self._cells = 0
        self._in_cell = False  # where text belongs to the cell, and is no passage

    def add(self, nodes: list[Node], parents: Parents) -> None:
        number = 0
        while number < len(nodes):
            node, number = nodes[number], number + 1
            if isinstance(node, Block):
                cell = self._add_block(node, parents)
                if not self._in_cell and (count := count_values(node, nodes, number)):
                    first = nodes[number]
                    self._add_value(
                        cell, first.nodes if isinstance(first, Group) else nodes[number : number + count], parents
                    )
                    number += count
            elif isinstance(node, Group):
                self.add(node.nodes, parents)
            elif isinstance(node, Definition):
                self._add_entry(node, parents)
            elif isinstance(node, PageBreak):
                self.page_starts.append(self.writer.size)
            elif isinstance(node, SheetGrid):
                self._add_sheet(node)
            else:
                self._add_grid(node, parents)

    def _add_block(self, block: Block, parents: Parents) -> TableCell:
        writer = self.writer
        cell = writer.write(block)
        if self._in_cell:
            return cell
        if block.kind == "heading":
            self._levels = [level for level in self._levels if level < block.level]
            writer.headings = (*writer.headings[: len(self._levels)], " ".join(block.text.split()))
            self._levels.append(block.level)
        writer.passages.append(Passage(cell.text, cell.span, block.kind, writer.headings, cell.links))
        if block.kind != "code":
            at = cell.span.start
            for label, start, value in labelled_values(block):
                writer.add_field(label, at + start, writer.cut(at + value.start, at + value.end), parents)
        return cell

    def _add_entry(self, entry: Definition, parents: Parents) -> None:
        writer = self.writer
        if entry.is_data:
            parents = (*parents, entry.subject) if entry.subject else parents
            if entry.path:
                writer.write(Block(" > ".join(entry.path)))
                writer.begin(" > ")
                parents = (*parents, *entry.path)
            label = writer.write(entry.label)
            if len(entry.nodes) == 1 and isinstance(entry.nodes[0], Block):
                writer.begin(": ")
                value = writer.write(entry.nodes[0])
                if not self._in_cell:
                    writer.add_field(label.text, label.span.start, value, parents)
                    if " " in value.text or not value.text.isascii():
                        writer.add_paragraph(value)
            else:
                self.add(entry.nodes, (*parents, label.text))
        elif self._in_cell:
            self.add([entry.label, *entry.nodes], parents)
        else:
            label = writer.write(entry.label)
            writer.add_paragraph(label)
            # A term is the subject of its definition's prose, as a heading is of a section's.
            headings, levels = writer.headings, self._levels
            writer.headings, self._levels = (*headings, clean_label(label.text)), [*levels, 7]
            self._add_value(label, entry.nodes, parents, outer_headings=headings)
            writer.headings, self._levels = headings, levels

    def _add_value(
        self, label: TableCell, nodes: list[Node], parents: Parents, outer_headings: Parents | None = None
    ) -> None:
        """Add what stands under a label. The label's own value ends where the first label inside it begins."""
        writer, name = self.writer, clean_label(label.text)
        start, first_field, first_table = writer.size + 1, len(writer.fields), len(writer.tables)
        is_short = is_label(name, MAX_LABEL_WORDS)
        self.add(nodes, (*parents, name) if is_short else parents)
        inner = [field.span.start for field in writer.fields[first_field:]]
        inner += [table.span.start for table in writer.tables[first_table:]]
        end = min(inner, default=writer.size + 1) - 1
        if end <= start and len(nodes) == 1 and isinstance(nodes[0], Block):
            end = writer.size  # a lone line such as "Alien: Covenant" may well be one value
        if is_short and 0 < end - start <= MAX_VALUE:
            inside = writer.headings
            writer.headings = inside if outer_headings is None else outer_headings
            writer.add_field(name, label.span.start, writer.cut(start, end), parents)
            writer.headings = inside

    def _add_grid(self, grid: Grid, parents: Parents) -> None:
        writer = self.writer
        if is_layout(grid):
            for row in grid.rows:
                self.add(
                    [box.nodes[0] if len(box.nodes) == 1 else Group(box.nodes) for box in row if box.nodes], parents
                )
            return
        join_signs(grid)
        caption = grid.caption or self._caption_above() or " > ".join(parents)
        in_cell, self._in_cell = self._in_cell, True
        rows = [self._write_row(row, number, grid.role == "unknown") for number, row in enumerate(grid.rows)]
        self._in_cell = in_cell
        if not (lines := lay_out(rows, self._cells)):
            return
        self._cells += len(lines) * len(lines[0].slots)

        if grid.role == "infobox":
            add_fields(writer, lines, parents, has_title=not grid.caption)
            return
        first = len(writer.tables)
        if not grid.header_rows and has_labelled_rows(lines):
            add_fields(writer, lines, parents, has_title=False)
            if len(writer.tables) == first and len(lines[0].slots) == 2:
                passages = len(writer.passages)
                add_tables(writer, lines, caption)
                del writer.passages[passages:]  # its notes are there already
                writer.tables += list(filter(None, map(as_records, writer.tables[first:])))
        else:
            add_tables(writer, lines, caption, guess=grid.role == "unknown", header_rows=grid.header_rows)
            self._add_other_readings(writer.tables[first:], [slot.cell for slot in lines[0].slots], parents)

    def _add_sheet(self, grid: SheetGrid) -> None:
        writer = self.writer
        self._cells += (len(grid.rows) + 1) * len(grid.headers)
        limits.check(self._cells, limits.MAX_CELLS, "table cells")
        caption = " ".join((grid.caption or self._caption_above()).split())
        (header,), rows = writer.write_rows([grid.headers]), writer.write_rows(with_joined_signs(grid))
        span = Span(header.span.start, writer.size)
        writer.tables.append(unfold(Table(tuple(grid.headers), rows, span, caption, writer.headings)))
        self._add_other_readings(writer.tables[-1:], header.cells, ())

    def _add_other_readings(self, tables: list[Table], first_line: Sequence[TableCell], parents: Parents) -> None:
        """Add the fields and the transposed table that one grid's tables can also be read as."""
        for table in tables:
            self._add_table_fields(table, parents)
        if len(tables) == 1 and (turned := transposed(tables[0], first_line)):
            self.writer.tables.append(turned)

    def _write_row(self, row: list[Box], number: int, may_hold_details: bool) -> list[GridCell]:
        writer = self.writer
        if not any(box.nodes for box in row):
            return [GridCell(TableCell("", Span(writer.size, writer.size)), box, number) for box in row]
        slots: list[GridCell] = []
        for box in row:
            start = writer.begin(CELL_BREAK if slots else None)
            if len(box.nodes) == 1 and isinstance(box.nodes[0], Block):
                cell = writer.write(box.nodes[0])
            else:
                first = len(writer.tables)
                self.add(box.nodes, ())
                # A cell's own words end where a table of its details begins.
                inner = [table.span.start - 1 for table in writer.tables[first:] if any(table.headers)]
                end = min(inner, default=start) if may_hold_details else start
                cell = writer.cut(start, end if end > start else writer.size)
            slots.append(GridCell(cell, box, number))
        writer.end_line()
        return slots

    def _add_table_fields(self, table: Table, parents: Parents) -> None:
        """Add the labels and values of a table of one row, or of a short one of two columns, as fields."""
        if len(table.rows) == 1:
            for header, cell in zip(table.headers, table.rows[0].cells, strict=True):
                *above, label = header.split(" > ")
                self.writer.add_field(label, table.span.start, cell, (*parents, *above))
        elif len(table.headers) == 2 and len(table.rows) <= MAX_FIELD_ROWS:
            for row in table.rows:
                name, value = row.cells
                if name is not value and name.span <= value.span and is_label(name.text):
                    above = list(filter(None, (table.headers[1], row.group.text if row.group else "")))
                    self.writer.add_field(clean_label(name.text), name.span.start, value, (*parents, *above))

    def _caption_above(self) -> str:
        last = self.writer.passages[-1] if self.writer.passages else None
        if last and last.span.end == self.writer.size and CAPTION.match(last.text) and count_words(last.text) < 30:
            return " ".join(last.text.split())
        return ""

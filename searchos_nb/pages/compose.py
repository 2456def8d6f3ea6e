"""Turns a reader's tree into a Document: writes its text, and notes the passages, fields and tables on the way."""

from collections.abc import Sequence

from searchos_nb.pages import limits
from searchos_nb.pages.document import CELL_BREAK, Document, Passage, Span, Table, TableCell
from searchos_nb.pages.grids import GridCell, is_layout, join_signs, lay_out, with_joined_signs
from searchos_nb.pages.infoboxes import add_fields, has_labelled_rows
from searchos_nb.pages.labels import (
    CAPTION,
    MAX_LABEL_WORDS,
    clean_label,
    count_values,
    count_words,
    is_label,
)
from searchos_nb.pages.nodes import Block, Box, Definition, Grid, Group, Node, PageBreak, SheetGrid, Tree
from searchos_nb.pages.tables import add_tables, as_records, simplify_columns, transposed
from searchos_nb.pages.writer import TextWriter

_MAX_VALUE = 4_000  # characters; what is longer under a label is a section, not a value
_MAX_FIELD_ROWS = 60  # a longer two-column table is a list, not the facts of one thing

_TERM_LEVEL = 7  # as a heading, a definition's term ranks below all of HTML's six

Parents = tuple[str, ...]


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
    """Writes nodes in their order. `parents` are always the labels that the nodes stand under."""

    def __init__(self) -> None:
        self.writer = TextWriter()
        self.page_starts: list[int] = []
        self._levels: list[int] = []  # of the open headings
        self._cells = 0
        self._in_cell = False  # where text belongs to the cell, and is no passage

    def add(self, nodes: list[Node], parents: Parents) -> None:
        number = 0
        while number < len(nodes):
            node = nodes[number]
            number = number + 1
            if isinstance(node, Block):
                cell = self._add_block(node, parents)
                if not self._in_cell and (count := count_values(node, nodes, number)):
                    first = nodes[number]
                    value = first.nodes if isinstance(first, Group) else nodes[number : number + count]
                    self._add_value(cell, value, parents)
                    number += count
            elif isinstance(node, Group):
                self.add(node.nodes, parents)
            elif isinstance(node, Definition):
                self._add_definition(node, parents)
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
            writer.add_inline_fields(block, cell.span.start, parents)
        return cell

    def _add_definition(self, entry: Definition, parents: Parents) -> None:
        writer = self.writer
        if entry.is_data:
            self._add_data_entry(entry, parents)
        elif self._in_cell:
            self.add([entry.label, *entry.nodes], parents)
        else:
            label = writer.write(entry.label)
            writer.add_paragraph(label)
            # A term is the subject of its definition's prose, as a heading is of a section's.
            headings, levels = writer.headings, self._levels
            writer.headings = (*headings, clean_label(label.text))
            self._levels = [*levels, _TERM_LEVEL]
            self._add_value(label, entry.nodes, parents, outer_headings=headings)
            writer.headings, self._levels = headings, levels

    def _add_data_entry(self, entry: Definition, parents: Parents) -> None:
        """Write a key of JSON, XML or page data as "outer > key: value", or above its parts if it has several."""
        writer = self.writer
        if entry.subject:
            parents = (*parents, entry.subject)
        if entry.path:
            writer.write(Block(" > ".join(entry.path)))
            writer.begin(" > ")
            parents = (*parents, *entry.path)
        label = writer.write(entry.label)
        if len(entry.nodes) != 1 or not isinstance(entry.nodes[0], Block):
            self.add(entry.nodes, (*parents, label.text))
            return
        writer.begin(": ")
        value = writer.write(entry.nodes[0])
        if not self._in_cell:
            writer.add_field(label.text, label.span.start, value, parents)
            if " " in value.text or not value.text.isascii():
                writer.add_paragraph(value)

    def _add_value(
        self, label: TableCell, nodes: list[Node], parents: Parents, outer_headings: Parents | None = None
    ) -> None:
        """Add what stands under a label. The label's own value ends where the first label inside it begins."""
        writer = self.writer
        name = clean_label(label.text)
        start = writer.size + 1
        first_field = len(writer.fields)
        first_table = len(writer.tables)
        is_short = is_label(name, MAX_LABEL_WORDS)
        self.add(nodes, (*parents, name) if is_short else parents)
        inner = [field.span.start for field in writer.fields[first_field:]]
        inner += [table.span.start for table in writer.tables[first_table:]]
        end = min(inner, default=writer.size + 1) - 1
        if end <= start and len(nodes) == 1 and isinstance(nodes[0], Block):
            end = writer.size  # a lone line such as "Alien: Covenant" may well be one value
        if is_short and 0 < end - start <= _MAX_VALUE:
            inside = writer.headings
            writer.headings = inside if outer_headings is None else outer_headings
            writer.add_field(name, label.span.start, writer.cut(start, end), parents)
            writer.headings = inside

    def _add_grid(self, grid: Grid, parents: Parents) -> None:
        """Write a grid, and add it as tables, as fields or as both. A layout table gives only its content."""
        writer = self.writer
        if is_layout(grid):
            for row in grid.rows:
                contents = [box.nodes[0] if len(box.nodes) == 1 else Group(box.nodes) for box in row if box.nodes]
                self.add(contents, parents)
            return
        join_signs(grid)
        caption = grid.caption or self._caption_above() or " > ".join(parents)
        in_cell = self._in_cell
        self._in_cell = True
        rows = [self._write_row(row, grid.role == "unknown") for row in grid.rows]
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
        (header,) = writer.write_rows([grid.headers])
        rows = writer.write_rows(with_joined_signs(grid))
        span = Span(header.span.start, writer.size)
        writer.tables.append(simplify_columns(Table(tuple(grid.headers), rows, span, caption, writer.headings)))
        self._add_other_readings(writer.tables[-1:], header.cells, ())

    def _add_other_readings(self, tables: list[Table], first_line: Sequence[TableCell], parents: Parents) -> None:
        """Add the fields and the transposed table that one grid's tables can also be read as."""
        for table in tables:
            self._add_table_fields(table, parents)
        if len(tables) == 1 and (turned_table := transposed(tables[0], first_line)):
            self.writer.tables.append(turned_table)

    def _write_row(self, row: list[Box], may_hold_details: bool) -> list[GridCell]:
        """Write a row's cells on one line. With `may_hold_details`, a table inside a cell is no part of its value."""
        writer = self.writer
        if not any(box.nodes for box in row):
            return [GridCell(TableCell("", Span(writer.size, writer.size)), box) for box in row]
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
            slots.append(GridCell(cell, box))
        writer.end_line()
        return slots

    def _add_table_fields(self, table: Table, parents: Parents) -> None:
        """Add the labels and values of a table of one row, or of a short one of two columns, as fields."""
        if len(table.rows) == 1:
            for header, cell in zip(table.headers, table.rows[0].cells, strict=True):
                *above, label = header.split(" > ")
                self.writer.add_field(label, table.span.start, cell, (*parents, *above))
        elif len(table.headers) == 2 and len(table.rows) <= _MAX_FIELD_ROWS:
            for row in table.rows:
                name, value = row.cells
                if name is not value and name.span <= value.span and is_label(name.text):
                    above = list(filter(None, (table.headers[1], row.group.text if row.group else "")))
                    self.writer.add_field(clean_label(name.text), name.span.start, value, (*parents, *above))

    def _caption_above(self) -> str:
        """The passage just written, if it is a caption such as "Table 3: Lakes"."""
        last = self.writer.passages[-1] if self.writer.passages else None
        if last and last.span.end == self.writer.size and CAPTION.match(last.text) and count_words(last.text) < 30:
            return " ".join(last.text.split())
        return ""

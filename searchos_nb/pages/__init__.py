"""Turns the bytes of a page or a file into a Document: its text, with the tables, fields and links in it.

`formats` tells the format and calls its reader. A reader (`html`, `pdf`, `sheets`, `office`, `plain`, `json_xml`)
builds a tree of `nodes`. `compose` writes that tree out as a `document`, with `grids`, `tables`, `infoboxes` and
`labels` to find the tables and fields in it. `record_tables` adds tables for records that are typed one under another.
`walls` and `prose` answer questions about a finished document.
"""

from typing import TYPE_CHECKING

from searchos_nb.lazy import export_lazily

if TYPE_CHECKING:
    from searchos_nb.pages.document import Document, Field, Link, PageBox, Passage, Span, Table, TableCell, TableRow
    from searchos_nb.pages.formats import SUFFIXES, parse, read_sheet
    from searchos_nb.pages.html import embed_frames
    from searchos_nb.pages.plain import decode, markdown_to_html
    from searchos_nb.pages.prose import main_passages, publication_date, sentences
    from searchos_nb.pages.sheets import Sheet
    from searchos_nb.pages.walls import is_wall, soft_failure

__all__ = [
    "SUFFIXES",
    "Document",
    "Field",
    "Link",
    "PageBox",
    "Passage",
    "Sheet",
    "Span",
    "Table",
    "TableCell",
    "TableRow",
    "decode",
    "embed_frames",
    "is_wall",
    "main_passages",
    "markdown_to_html",
    "parse",
    "publication_date",
    "read_sheet",
    "sentences",
    "soft_failure",
]

export_lazily(__name__)

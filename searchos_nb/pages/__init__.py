"""Bytes to a document: tables, labelled fields, passages and links, each with its place in the text."""

from searchos_nb.pages.document import Cell, Document, Field, Link, Passage, Span, Table, TableRow
from searchos_nb.pages.formats import parse

__all__ = ["Cell", "Document", "Field", "Link", "Passage", "Span", "Table", "TableRow", "parse"]

"""Reads Word and PowerPoint files."""

from searchos_nb.pages.office.slides import DAMAGED_FILE, read_pptx
from searchos_nb.pages.office.word import read_docx

__all__ = ["DAMAGED_FILE", "read_docx", "read_pptx"]

"""Reads PDFs and pictures of pages.

`opening` gives each `page` as words with their places, from the file (`words`, `forms`) or from a picture (`pictures`,
`ocr`). `layout` arranges those into paragraphs (`phrases`) and tables, which are drawn with lines (`ruled`) or only
stand in columns (`aligned`, `columns`).
"""

from searchos_nb.pages.pdf.layout import read_image, read_pdf
from searchos_nb.pages.pdf.opening import draw_page

__all__ = ["draw_page", "read_image", "read_pdf"]

"""Tells a body's format and hands it to its reader."""

from w3lib.encoding import html_to_unicode

from searchos_nb.pages.document import Document
from searchos_nb.pages.webpage import read_html


def parse(body: bytes, url: str, content_type: str = "") -> Document:
    return read_html(html_to_unicode(content_type, body)[1], url)

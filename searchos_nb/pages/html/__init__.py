"""Reads web pages.

`page` leads through the steps: `normalise` the markup, read what is visible (`walker`), add what is only stated
(`page_data`, `scripts`), find repeated blocks (`cards`), and find where a list goes on (`paging`, `letter_pager`).
"""

from searchos_nb.pages.html.page import embed_frames, read_html

__all__ = ["embed_frames", "read_html"]

"""What a search service showed of a page, as a page of its own."""

import re
import time
from collections.abc import Iterator

from searchos_nb.pages import Document, Passage, Span, sentences
from searchos_nb.web import SEARCH_TEXT, Hit, Page

# An engine runs headings, menus and prose together.
_AFTER_HEADING = re.compile(r"(?<=\w )(?:The|This|These|An?|In|It|If|When|To) (?=[a-z])")
_RUN_TOGETHER = re.compile(
    r"\s\d+(?:\.\d+)+\.$|\s[.→]\s|[\u4e00-\u9fff] \d+\.$|(?:[\u4e00-\u9fff] [\u4e00-\u9fff].*){2}"
)
_ENDED = re.compile(r"[.!?。！？…][\"”」）)]*$")


def excerpt(hit: Hit) -> Page | None:
    """Each line of the snippet is an excerpt by itself."""
    text = (hit.text or hit.snippet).strip()
    if not text:
        return None
    spans = (span for line in re.finditer(r"\S.*", text) for span in _whole_sentences(text, Span(*line.span())))
    passages = tuple(Passage(text[span.start : span.end], span) for span in spans)
    document = Document(hit.url, hit.title, text, passages=passages, published=hit.date)
    return Page(hit.url, text.encode(errors="replace"), "text/plain; charset=utf-8", time.time(), SEARCH_TEXT, document)


def _whole_sentences(text: str, line: Span) -> Iterator[Span]:
    words = text[line.start : line.end]
    # An excerpt that is cut off without a mark may begin that way too, and Chinese has no capital to tell by.
    is_doubtful = not words[0].isascii() and not _ENDED.search(words)
    for start, end in sentences(Passage(words, line))[is_doubtful:]:
        if heading := _AFTER_HEADING.search(text, start, end):
            start = heading.start()
        if not _RUN_TOGETHER.search(text[start:end]):
            yield Span(start, end)

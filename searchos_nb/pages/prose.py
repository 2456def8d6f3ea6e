"""Finds the main passages of a page, its date of publication and its sentences, for writing briefs."""

import re
import unicodedata
import warnings

from searchos_nb.pages.document import Document, Passage, Span
from searchos_nb.pages.plain import decode
from searchos_nb.text.sentences import sentence_ends

# Importing trafilatura warns of this, though it never fetches for us. catch_warnings would not be safe in a thread.
warnings.filterwarnings("ignore", "SOCKS support in urllib3")

_PIECE = 24  # letters; passages are compared with the main text in pieces, since the two differ in small marks
_HTML = re.compile(rb"<(html|body|div|p|article)[\s>]", re.IGNORECASE)


def sentences(passage: Passage) -> list[Span]:
    """Where the passage's sentences stand in its document's text."""
    text = passage.text
    ends = [] if passage.kind == "code" else sentence_ends(text)
    spans = []
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        if sentence := text[start:end].strip():
            at = passage.span.start + text.index(sentence, start)
            spans.append(Span(at, at + len(sentence)))
    return spans


def main_passages(document: Document, body: bytes) -> tuple[Passage, ...]:
    """The passages without the page's surroundings: teasers, comments, notices. Slower than `parse`."""
    if not _is_web_page(document, body):
        return document.passages
    import trafilatura

    main = _letters(trafilatura.extract(decode(body), include_comments=False, fast=True) or "")
    if not main:
        return document.passages
    pieces = {main[at : at + _PIECE] for at in range(len(main))}

    def is_main(passage: Passage) -> bool:
        letters = _letters(passage.text)
        if len(letters) < _PIECE:
            return bool(letters) and letters in main
        found = [letters[at : at + _PIECE] in pieces for at in range(0, len(letters) - _PIECE + 1, _PIECE // 2)]
        return 2 * sum(found) >= len(found)

    kept = {passage.span for passage in document.passages if passage.kind == "title" or is_main(passage)}
    paths = {passage.headings for passage in document.passages if passage.span in kept}
    return tuple(p for p in document.passages if p.span in kept or (p.kind == "heading" and p.headings in paths))


def publication_date(document: Document, body: bytes) -> str | None:
    """The date that the page declares, or else one in its byline or address, as YYYY-MM-DD."""
    if document.published or not _is_web_page(document, body):
        return document.published
    from trafilatura.metadata import extract_metadata

    # The extensive search would take any date on the page, such as a copyright year.
    search = {"original_date": True, "extensive_search": False}
    return extract_metadata(decode(body), document.url, date_config=search).date


def _is_web_page(document: Document, body: bytes) -> bool:
    start = body[:1024].lstrip(b"\xef\xbb\xbf \t\r\n")  # past a byte order mark
    return not document.page_starts and start.startswith(b"<") and bool(_HTML.search(body))


def _letters(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", unicodedata.normalize("NFKC", text))

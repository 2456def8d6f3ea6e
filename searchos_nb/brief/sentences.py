"""Finds the sentences of a page or a search snippet that can be quoted alone: no menus, code or fragments."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from searchos_nb.brief.question import Topic
from searchos_nb.pages import Document, Passage, Span, main_passages, publication_date, sentences
from searchos_nb.text import terms
from searchos_nb.web import SEARCH_TEXT, Hit, Page, host_of

MIN_WORDS, MAX_WORDS = 5, 70  # words; two Chinese characters count as one

_UNSPACED = re.compile("[\u3041-\u30ff\u4e00-\u9fff]")
_WHOLE = re.compile(r"""(?:(?<!\.\.)[.!]|[。！])["'”’」）)]*$""")
_CODE = re.compile(r">>>|[{}]|==|=>|->|::|\w=\S.*\w=\S|\);|</?\w+>|^[$#%>]|\\\w|://|\s\|\s|[¶→]|\.\.\.|…")
_BOILERPLATE = re.compile(
    r"^(?:see|refer to|for (?:more|further|additional|details)|read more|click here|learn more|copyright|thanks)\b"
    r"|^(?:more|further) (?:information|details)|^(?:changed|new) in version|(?<!\()(?<!can )(?<!to )\bsee (?-i:[A-Z])"
    r"|\bdetails .{0,60}can be found|^th(?:e|is) (?:document|chapter|section) |\bwe(?: will|['’]ll) discuss|我们将"
    r"|all rights reserved|©|\b(?:we use|site uses) cookies|\bour newsletter|last (?:modified|updated|edited) on"
    r"|^let(?: u|['’])s\b|请参[见阅考]|^(?:另?参[见阅考]|详见|更多|让我们)|版权所有|点击这里",
    re.I,
)
_REFERENCE_HEADING = re.compile(
    r"(?:references|see also|external links|further reading|bibliography|参考文献|参见)$", re.I
)

# An engine runs headings, menus and prose together.
_AFTER_HEADING = re.compile(r"(?<=\w )(?:The|This|These|An?|In|It|If|When|To) (?=[a-z])")
_RUN_TOGETHER = re.compile(
    r"\s\d+(?:\.\d+)+\.$|\s[.→]\s|[\u4e00-\u9fff] \d+\.$|(?:[\u4e00-\u9fff] [\u4e00-\u9fff].*){2}"
)
_ENDED = re.compile(r"[.!?。！？…][\"”」）)]*$")


@dataclass(frozen=True, eq=False)
class QuotableSentence:
    """A sentence that makes sense alone, with its place in its page."""

    text: str
    span: Span
    passage: Passage
    prose: "PageProse"

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return tuple(terms(self.text))

    @cached_property
    def term_set(self) -> frozenset[str]:
        return frozenset(self.terms)

    @property
    def section(self) -> str:
        """The heading that the sentence stands under."""
        return self.passage.headings[-1] if self.passage.headings else ""


class PageProse:
    """A page's paragraphs and quotable sentences. Making one takes a while, so do it off the event loop."""

    def __init__(self, page: Page, topics: Sequence[Topic]) -> None:
        document = page.document
        self.page = page
        self.origin = host_of(page.url) or page.url
        first_heading = next((passage.text for passage in document.passages if passage.kind == "heading"), "")
        self.title = f"{document.title} {first_heading}"
        self.site = host_of(page.url).rpartition(".")[0].replace(".", " ")
        self.passages = [passage for passage in document.passages if _is_prose(passage)]
        self.mentions = {topic: [topic.found_in(passage.text) for passage in self.passages] for topic in topics}
        self.sentences: list[QuotableSentence] = []
        if any(self._touches(topic) for topic in topics):
            self.sentences = [one for passage in self.passages for one in self._quotable(passage)]

    # These two are slow, and are needed only for a page that has something to say.
    @cached_property
    def published(self) -> str | None:
        return publication_date(self.page.document, self.page.body)

    @cached_property
    def main(self) -> set[Span]:
        """The passages that are no teaser, comment or notice."""
        return {passage.span for passage in main_passages(self.page.document, self.page.body)}

    @cached_property
    def is_main_sure(self) -> bool:
        """Whether `main` can be believed, which it can if it holds at least half of the sentences.

        On a page with many sections, one of them is sometimes taken for the whole.
        """
        return 2 * sum(one.passage.span in self.main for one in self.sentences) >= len(self.sentences)

    def _touches(self, topic: Topic) -> bool:
        """Whether the page holds more than half of the topic's terms."""
        headings = " ".join({heading for passage in self.passages for heading in passage.headings})
        found = topic.found_in(f"{self.title} {self.site} {headings}").union(*self.mentions[topic])
        return 2 * len(found) > len(topic.terms)

    def _quotable(self, passage: Passage) -> Iterator[QuotableSentence]:
        for span in sentences(passage):
            text = self.page.document.text_at(span)
            linked = sum(max(0, min(span.end, to.span.end) - max(span.start, to.span.start)) for to in passage.links)
            if linked < 0.7 * len(text) and _stands_alone(text):
                yield QuotableSentence(text, span, passage, self)


def opening(text: str) -> str:
    """The first few words of a sentence, where its subject mostly stands."""
    return text[:14] if _UNSPACED.search(text) else " ".join(text.split()[:6])


def length(text: str) -> float:
    """Count a text's words, with two Chinese or Japanese characters as one."""
    return len(_UNSPACED.sub(" ", text).split()) + len(_UNSPACED.findall(text)) / 2


def _is_prose(passage: Passage) -> bool:
    return passage.kind in ("paragraph", "item") and not any(map(_REFERENCE_HEADING.match, passage.headings[-1:]))


def _stands_alone(text: str) -> bool:
    """Whether a text is a whole sentence of ordinary prose."""
    if not (MIN_WORDS <= length(text) <= MAX_WORDS and _WHOLE.search(text)) or _CODE.search(text):
        return False
    if _BOILERPLATE.search(text) or any(text.count(a) != text.count(b) for a, b in ("()", "（）", "[]", "“”")):
        return False
    if sum(map(str.isalpha, text)) < 0.55 * len(text):
        return False
    if _UNSPACED.search(text):
        return text[0].isalnum() or text[0] in '「“《"'
    first, *rest = text.split()
    if re.fullmatch(r"[a-z'’]+\W?", first) or not (first[0].isalnum() or first[0] in "\"“'‘_"):
        return False  # the tail of a sentence, though "iOS" and "os.path" may begin one
    return 3 * sum(not word[0].isupper() for word in rest) >= len(rest)  # a menu or a title is all capitals


def snippet_page(hit: Hit) -> Page | None:
    """Make a page of what a search service showed for a hit. None if it showed no text."""
    text = (hit.text or hit.snippet).strip()
    if not text:
        return None
    spans = (span for line in re.finditer(r"\S.*", text) for span in _whole_sentences(text, Span(*line.span())))
    passages = tuple(Passage(text[span.start : span.end], span) for span in spans)
    document = Document(hit.url, hit.title, text, passages=passages, published=hit.date)
    return Page(hit.url, text.encode(errors="replace"), "text/plain; charset=utf-8", time.time(), SEARCH_TEXT, document)


def _whole_sentences(text: str, line: Span) -> Iterator[Span]:
    """The sentences in one line of a snippet that were neither cut off nor run together with a heading."""
    words = text[line.start : line.end]
    # An excerpt that is cut off without a mark may begin that way too, and Chinese has no capital to tell by.
    is_doubtful = not words[0].isascii() and not _ENDED.search(words)
    spans = sentences(Passage(words, line))
    for start, end in spans[1:] if is_doubtful else spans:
        if heading := _AFTER_HEADING.search(text, start, end):
            start = heading.start()
        if not _RUN_TOGETHER.search(text[start:end]):
            yield Span(start, end)

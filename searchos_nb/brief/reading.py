"""From a page to the sentences that could be quoted alone: no menus, code or fragments."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from searchos_nb.brief.topic import Topic
from searchos_nb.pages import Passage, Span, main_passages, publication_date, sentences
from searchos_nb.values import terms
from searchos_nb.web import Page, host_of

SHORTEST, LONGEST = 5, 70  # words; two Chinese characters count as one

_UNSPACED = re.compile("[\u3041-\u30ff\u4e00-\u9fff]")
_WHOLE = re.compile(r"""(?:(?<!\.\.)[.!]|[。！])["'”’」）)]*$""")
_CODE = re.compile(r">>>|[{}]|==|=>|->|::|\w=\S.*\w=\S|\);|</?\w+>|^[$#%>]|\\\w|://|\s\|\s|[¶→]|\.\.\.|…")
_FURNITURE = re.compile(
    r"^(?:see|refer to|for (?:more|further|additional|details)|read more|click here|learn more|copyright|thanks)\b"
    r"|^(?:more|further) (?:information|details)|^(?:changed|new) in version|(?<!\()(?<!can )(?<!to )\bsee (?-i:[A-Z])"
    r"|\bdetails .{0,60}can be found|^th(?:e|is) (?:document|chapter|section) |\bwe(?: will|['’]ll) discuss|我们将"
    r"|all rights reserved|©|\b(?:we use|site uses) cookies|\bour newsletter|last (?:modified|updated|edited) on"
    r"|^let(?: u|['’])s\b|请参[见阅考]|^(?:另?参[见阅考]|详见|更多|让我们)|版权所有|点击这里",
    re.I,
)
_APPARATUS = re.compile(r"(?:references|see also|external links|further reading|bibliography|参考文献|参见)$", re.I)


@dataclass(frozen=True, eq=False)
class Sentence:
    text: str
    span: Span
    passage: Passage
    reading: "Reading"

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return tuple(terms(self.text))

    @cached_property
    def bag(self) -> frozenset[str]:
        return frozenset(self.terms)

    @property
    def section(self) -> str:
        return self.passage.headings[-1] if self.passage.headings else ""


class Reading:
    """A page's prose. Making one takes a while, so do it off the loop."""

    def __init__(self, page: Page, topics: Sequence[Topic]) -> None:
        document = page.document
        self.page = page
        self.origin = host_of(page.url) or page.url
        first_heading = next((passage.text for passage in document.passages if passage.kind == "heading"), "")
        self.title = f"{document.title} {first_heading}"
        self.site = host_of(page.url).rpartition(".")[0].replace(".", " ")
        self.passages = [passage for passage in document.passages if _is_prose(passage)]
        self.mentions = {topic: [topic.found_in(passage.text) for passage in self.passages] for topic in topics}
        self.sentences: list[Sentence] = []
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
        """On a page with many sections, one of them is sometimes taken for the whole."""
        return 2 * sum(one.passage.span in self.main for one in self.sentences) >= len(self.sentences)

    def _touches(self, topic: Topic) -> bool:
        headings = " ".join({heading for passage in self.passages for heading in passage.headings})
        found = topic.found_in(f"{self.title} {self.site} {headings}").union(*self.mentions[topic])
        return 2 * len(found) > len(topic.terms)

    def _quotable(self, passage: Passage) -> Iterator[Sentence]:
        for span in sentences(passage):
            text = self.page.document.text[span.start : span.end]
            linked = sum(max(0, min(span.end, to.span.end) - max(span.start, to.span.start)) for to in passage.links)
            if linked < 0.7 * len(text) and _stands_alone(text):
                yield Sentence(text, span, passage, self)


def opening(text: str) -> str:
    """Where a sentence's subject mostly stands."""
    return text[:14] if _UNSPACED.search(text) else " ".join(text.split()[:6])


def length(text: str) -> float:
    return len(_UNSPACED.sub(" ", text).split()) + len(_UNSPACED.findall(text)) / 2


def _is_prose(passage: Passage) -> bool:
    return passage.kind in ("paragraph", "item") and not any(map(_APPARATUS.match, passage.headings[-1:]))


def _stands_alone(text: str) -> bool:
    if not (SHORTEST <= length(text) <= LONGEST and _WHOLE.search(text)) or _CODE.search(text):
        return False
    if _FURNITURE.search(text) or any(text.count(a) != text.count(b) for a, b in ("()", "（）", "[]", "“”")):
        return False
    if sum(map(str.isalpha, text)) < 0.55 * len(text):
        return False
    if _UNSPACED.search(text):
        return text[0].isalnum() or text[0] in '「“《"'
    first, *rest = text.split()
    if re.fullmatch(r"[a-z'’]+\W?", first) or not (first[0].isalnum() or first[0] in "\"“'‘_"):
        return False  # the tail of a sentence, though "iOS" and "os.path" may begin one
    return 3 * sum(not word[0].isupper() for word in rest) >= len(rest)  # a menu or a title is all capitals

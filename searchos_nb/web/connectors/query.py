"""`Query`: a search request, in the forms that services can take, and a test of whether hits are related to it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from searchos_nb.text import STOP_WORDS, language_of, terms
from searchos_nb.web.results import Hit
from searchos_nb.web.urls import host_of, on_host, parse_host

MAX_CHARACTERS = 400  # the tightest limit among the general services

_SITE = re.compile(r"(?:\bOR\s+)?\(?(?<![\w-])(-?)site:([^\s)]+)\)?", re.I)
_OPERATOR = re.compile(r"\b(?:filetype|inurl):\S+|\bintitle:|(?<!\S)-\w\S*")
_LATIN_WORD = re.compile(r"[0-9A-Za-z\u00c0-\u024f]+(?:[.'_-][0-9A-Za-z\u00c0-\u024f]+)*[+#]*")

_FEWEST_TO_JUDGE = 3


def without_bangs(text: str) -> str:
    """Take the sign off words such as "!w", which at DuckDuckGo would redirect to another site."""
    return re.sub(r"(?<!\S)[!\\]+", "", text)


@dataclass(frozen=True, slots=True)
class Query:
    """What to search for, and which page of results is wanted."""

    text: str  # without its `site:` words
    page: int = 1
    limit: int = 10
    language: str = "en"
    sites: tuple[str, ...] = ()
    without: tuple[str, ...] = ()  # from `-site:`

    @classmethod
    def parse(cls, written: str, page: int, limit: int, language: str | None) -> "Query":
        """Parse a query as it was typed, taking its `site:` and `-site:` operators out of the text."""
        written = written.encode(errors="replace").decode()
        operators = [(minus, parse_host(site)[0]) for minus, site in _SITE.findall(written)]
        sites = tuple(host for minus, host in operators if host and not minus)
        without = tuple(host for minus, host in operators if host and minus)
        text = " ".join(_SITE.sub(" ", written).split())[:MAX_CHARACTERS]
        # Only letters, since the language's code becomes part of a host name.
        code = re.match(r"[a-z]{2,3}(?![a-z])", (language or "").lower())
        return cls(text, page, limit, code[0] if code else language_of(text), sites, without)

    @property
    def offset(self) -> int:
        """How many results come before this page."""
        return (self.page - 1) * self.limit

    @property
    def written(self) -> str:
        """The text with its `site:` operators, for engines that know them."""
        only = " OR ".join(f"site:{site}" for site in self.sites)
        return " ".join(filter(None, [self.text, only, *(f"-site:{site}" for site in self.without)]))

    @property
    def plain(self) -> str:
        """The text without any operator, for engines that know none."""
        return " ".join(_OPERATOR.sub(" ", self.text).split())

    @property
    def keywords(self) -> list[str]:
        """The Latin words that carry meaning, for English indexes that want every word to match.

        None of them can be taken for query syntax.
        """
        found = [word.lower() for word in _LATIN_WORD.findall(self.plain)]
        kept = [word for word in dict.fromkeys(found) if word not in STOP_WORDS and word != "not"]
        return kept if any(char.isalpha() for word in kept for char in word) else []

    def admits(self, url: str) -> bool:
        """Whether a URL satisfies the query's `site:` and `-site:` operators."""
        if not host_of(url):  # the user's own documents are on no site
            return True
        wanted = not self.sites or any(on_host(url, site) for site in self.sites)
        return wanted and not any(on_host(url, site) for site in self.without)


def is_off_topic(hits: Sequence[Hit], query: Query) -> bool:
    """Whether hits are unrelated to the query, as those that an engine gives a suspected bot often are.

    They are, unless one hit has most of the query's words, or a third of the hits have two of them.
    """
    wanted = set(terms(query.plain))
    if len(hits) < _FEWEST_TO_JUDGE or not wanted:
        return False
    matches = [_words_matched(hit, wanted) for hit in hits]
    related = [count for count in matches if count >= 2]
    return max(matches) <= len(wanted) / 2 and len(related) < len(hits) / 3


def _words_matched(hit: Hit, wanted: set[str]) -> int:
    text = f"{hit.title} {hit.snippet} {hit.url}"
    shown = set(terms(text))
    # Chinese and Japanese may be split into other words in a sentence than in a query.
    return len([word for word in wanted if word in shown or (not word.isascii() and word in text)])

"""A search request, and the forms of it that services can take."""

import re
from dataclasses import dataclass

from searchos_nb.values import language_of
from searchos_nb.values.words import STOP_WORDS
from searchos_nb.web.urls import host_of, on_host, read_host

MAX_CHARACTERS = 400  # the tightest limit among the general services

_SITE = re.compile(r"(?:\bOR\s+)?\(?(?<![\w-])(-?)site:([^\s)]+)\)?", re.I)
_OPERATOR = re.compile(r"\b(?:filetype|inurl):\S+|\bintitle:|(?<!\S)-\w\S*")
_LATIN_WORD = re.compile(r"[0-9A-Za-z\u00c0-\u024f]+(?:[.'_-][0-9A-Za-z\u00c0-\u024f]+)*[+#]*")


@dataclass(frozen=True, slots=True)
class Query:
    text: str  # without its `site:` words
    page: int = 1
    limit: int = 10
    intent: str | None = None
    language: str = "en"
    sites: tuple[str, ...] = ()
    without: tuple[str, ...] = ()  # from `-site:`

    @classmethod
    def read(cls, written: str, page: int, limit: int, intent: str | None, language: str | None) -> "Query":
        written = written.encode(errors="replace").decode()
        found = [(sign, read_host(site)[0]) for sign, site in _SITE.findall(written)]
        text = " ".join(_SITE.sub(" ", written).split())[:MAX_CHARACTERS]
        sites, without = (tuple(host for sign, host in found if host and sign == wanted) for wanted in ("", "-"))
        # The code becomes part of a host name.
        code = re.match(r"[a-z]{2,3}(?![a-z])", (language or "").lower())
        return cls(text, page, limit, intent, code[0] if code else language_of(text), sites, without)

    @property
    def offset(self) -> int:
        return (self.page - 1) * self.limit

    @property
    def written(self) -> str:
        """For engines that know operators."""
        only = " OR ".join(f"site:{site}" for site in self.sites)
        return " ".join(filter(None, [self.text, only, *(f"-site:{site}" for site in self.without)]))

    @property
    def plain(self) -> str:
        """For those that do not."""
        return " ".join(_OPERATOR.sub(" ", self.text).split())

    @property
    def keywords(self) -> list[str]:
        """For English indexes that want every word to match. None of them can be taken for query syntax."""
        found = [word.lower() for word in _LATIN_WORD.findall(self.plain)]
        kept = [word for word in dict.fromkeys(found) if word not in STOP_WORDS and word != "not"]
        return kept if any(char.isalpha() for word in kept for char in word) else []

    def admits(self, url: str) -> bool:
        if not host_of(url):  # the user's own documents are on no site
            return True
        wanted = not self.sites or any(on_host(url, site) for site in self.sites)
        return wanted and not any(on_host(url, site) for site in self.without)

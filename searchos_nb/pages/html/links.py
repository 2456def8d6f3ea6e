"""Makes the addresses of a web page's links absolute."""

import re
from urllib.parse import urljoin, urlsplit

_ABSOLUTE = re.compile(r"https?://[a-z0-9.-]+(/\S*)?")
_FRAGMENT = re.compile(r"#\S+")
_SIMPLE_PATH = re.compile(r"((?:\.\./)*)((?:/?[\w%~-][\w%+,~.()=-]*+)++/?(?:\?[\w%+,=&~.:/-]+)?(?:#[\w.-]+)?)")


def site_of(url: str) -> str:
    return "".join(url.lower().split("/")[2:3]).removeprefix("www.")


class LinkResolver:
    def __init__(self, url: str, base: str = "") -> None:
        self._schemes = ("http:", "https:", f"{urlsplit(url).scheme}:")  # only a file may link to a file
        self._base = self._join(url, base.strip()) or url
        self._page = self._base.partition("#")[0]
        self._folders: dict[str, str | None] = {}

    def __call__(self, href: str) -> str | None:
        """The absolute address, or None if it is malformed or leads to no page."""
        href = href.strip()
        # Most links are of these three simple kinds, and urljoin would take a seventh of a page's parsing time.
        if _ABSOLUTE.fullmatch(href):
            return href
        if _FRAGMENT.fullmatch(href) and self._page.lower().startswith(self._schemes):
            return self._page + href
        if (simple := _SIMPLE_PATH.fullmatch(href)) and not (simple[1] and simple[2][0] == "/"):
            start = "/" if href[0] == "/" else simple[1] or "."
            if start not in self._folders:
                self._folders[start] = self._join(self._base, start)
            if folder := self._folders[start]:
                return folder + simple[2].removeprefix("/")
        return self._join(self._base, href)

    def leaves_site(self, url: str) -> bool:
        return site_of(url) != site_of(self._base)

    def _join(self, base: str, href: str) -> str | None:
        try:
            url = urljoin(base, href)
        except ValueError:
            return None
        return url if url.lower().startswith(self._schemes) else None

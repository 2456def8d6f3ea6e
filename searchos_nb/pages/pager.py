"""Finds where a paginated list goes on. A manual's "next" leads to another subject, and does not count."""

import re
from collections.abc import Sequence
from urllib.parse import parse_qsl, urldefrag, urlsplit

from searchos_nb.pages.document import Link

_NEXT = re.compile(
    r"(next|older|more|load more|show more|weiter|nächste|suivante?|siguiente)"
    r"( (page|posts|entries|results|seite|\d+))?\W*"
    r"|(下一?[页頁]|后页|次へ|다음)\W*|[›»>→]",
    re.IGNORECASE,
)
_PAGING = re.compile(r".*(page|offset|cursor|continue|token).*|p|pg|pn|start\w*|from|skip|after|first", re.IGNORECASE)
_PAGE_IN_PATH = re.compile(r"(?:[-_/](?:page|p|pg|seite)[-_/]?|(?<=index)[-_]|(?<=list)[-_])(\d{1,6})(?=/?$|\.\w+$)")


def next_url(url: str, declared: Sequence[str], links: Sequence[Link]) -> str | None:
    """`declared` holds the targets of rel="next"."""
    url = urldefrag(url).url
    short = [link for link in links if len(link.text) < 20]
    numbered = {link.url: int(link.text) for link in short if link.text.isdecimal() and len(link.text) < 4}
    for target in (*declared, *(link.url for link in short if _NEXT.fullmatch(link.text))):
        in_pager = target in numbered and "#" not in target
        if _same_host(url, target) and target.partition("#")[0] != url and (in_pager or _turns_page(url, target)):
            return target.partition("#")[0]
    following = _page_number(url) + 1
    for target, number in numbered.items():
        if number == following and _same_host(url, target) and _turns_page(url, target):
            return target if _page_number(target) == following else None
    return None


def _same_host(url: str, target: str) -> bool:
    return url.split("/")[2:3] == target.split("/")[2:3]


def _turns_page(url: str, target: str) -> bool:
    here, there = urlsplit(url), urlsplit(target)
    if here.path.rstrip("/") == there.path.rstrip("/"):
        return any(_PAGING.fullmatch(name) for name, _ in set(parse_qsl(there.query)) - set(parse_qsl(here.query)))
    return _page_number(target) == _page_number(url) + 1 and _list_path(here.path) == _list_path(there.path)


def _list_path(path: str) -> str:
    return re.sub(r"/?(index)?(\.\w+)?$", "", _PAGE_IN_PATH.sub("", path))


def _page_number(url: str) -> int:
    parts = urlsplit(url)
    for name, value in parse_qsl(parts.query):
        if re.fullmatch(r"p|pg|pn|page(d|_?no|_?num\w*)?", name, re.IGNORECASE) and re.fullmatch(r"\d{1,6}", value):
            return int(value)
    found = _PAGE_IN_PATH.search(parts.path)
    return int(found[1]) if found else 1

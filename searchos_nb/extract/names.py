"""Telling whether a page is about a row."""

import re
from urllib.parse import urlsplit

from searchos_nb.values import words

OWN = 0.2  # the least `aboutness` of a row's own page

_SEGMENTS = re.compile(r"\s[-–—|:·»]+\s|\s*[|｜]\s*|:\s")


def loose_name(name: str) -> str:
    """Equal for "Gambia, The" and "The Gambia"; never for "GPT-4" and "GPT-4o"."""
    parts = [word for word in words(name) if word != "the"]
    return " ".join(parts if re.search(r"\d", name) else sorted(parts))


def aboutness(name: str, title: str) -> float:
    """From 0, when no part of the title holds the whole name, to 1, when a part is the name and no more."""
    wanted = set(words(name)) - {"the"}
    parts = (set(words(part)) - {"the"} for part in (title, *_SEGMENTS.split(title)))
    return max((len(wanted) / len(part) for part in parts if wanted and wanted <= part), default=0)


def is_own(name: str, title: str) -> bool:
    return aboutness(name, title) >= OWN


def url_shape(url: str) -> str:
    """Equal for sibling pages of a site."""
    parts = urlsplit(url)
    return re.sub(r"\d+", "0", f"{parts.hostname or ''}{parts.path.rstrip('/').rpartition('/')[0]}")

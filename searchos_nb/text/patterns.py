"""Regular expressions that several packages need, and cutting a text by them."""

import re
from collections.abc import Iterable
from itertools import chain

YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)")  # 1500 to 2099, and no part of a longer number
_BRACKETS = re.compile(r"[(（]([^()（）]*)[)）]")
ASIDE = re.compile(rf"\s*{_BRACKETS.pattern}")  # words in brackets, such as a unit, with the space before them
CHINESE_RUN = re.compile("[\u4e00-\u9fff]+")
MONTH = r"(?:(?:Jan|Febr?)(?:uary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|(?:Sept?|Oct|Nov|Dec)(?:\w+ber)?)"


def without_aside(name: str) -> str:
    """Return a name without its bracket, which holds a unit or a remark."""
    return (ASIDE.sub("", name) if "(" in name or "（" in name else name).strip() or name


def mask_asides(text: str) -> str:
    """Return a text of the same length with its brackets blanked, so that nothing in them splits it."""
    return _BRACKETS.sub(lambda aside: "\0" * len(aside[0]), text)


def cut_out(text: str, cuts: Iterable[tuple[int, int]]) -> list[str]:
    """Return the parts of a text that lie before, between and after some spans."""
    edges = [0, *chain.from_iterable(cuts), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]

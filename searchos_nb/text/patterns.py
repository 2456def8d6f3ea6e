"""Patterns of text that several packages need: years, months, brackets, currency signs and addresses."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain

YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)")  # 1500 to 2099, and no part of a longer number
_BRACKETS = re.compile(r"[(（]([^()（）]*)[)）]")
ASIDE = re.compile(rf"(?<!\s)\s*{_BRACKETS.pattern}")  # words in brackets, such as a unit, and the space before them
CHINESE_RUN = re.compile("[\u4e00-\u9fff]+")
CURRENCY_SIGNS = "".join(sign for sign in map(chr, range(0x10000)) if unicodedata.category(sign) == "Sc")
CURRENCY_SIGN = f"[{CURRENCY_SIGNS}]"
EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")

_MONTHS_TEXT = "january february march april may june july august september october november december"
MONTHS = _MONTHS_TEXT.split()
MONTH_NUMBERS = {name[:length]: n for n, name in enumerate(MONTHS, 1) for length in (3, None)} | {"sept": 9}
SHORT_MONTHS = "|".join(name[:3] for name in MONTHS)
MONTH = f"(?:{'|'.join(MONTHS)}|sept|{SHORT_MONTHS})".title()  # in full or short, with a capital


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


def is_under(host: str, domain: str) -> bool:
    """Whether a host is that domain or one of its subdomains. "www.example.org" also covers "example.org"."""
    return domain in (host, f"www.{host}") or host.endswith(f".{domain}")

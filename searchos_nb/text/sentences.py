"""Splits a text into sentences."""

import re

_END = re.compile(r"""[.!?…]+["'”’)\]]*(?=\s)|[。！？]+[”’」』）]*|\n""")
_ABBREVIATION = re.compile(
    r"(?<![\w.°&])([A-Z]|(?:[A-Za-z]{1,2}\.)+[A-Za-z]|Mrs?|Ms|Dr|Prof|St|Mt|Ft|Gen|Col|Lt|Sgt|Capt|Sen|Rep|Gov|Rev|Hon"
    r"|vs?|cf|approx|ca?|Figs?|Eq)$"
)
_BEFORE_NUMBER = re.compile(
    r"\b(nos?|vol|pp?|ch|sec|art|est|ver|al|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|inc|ltd|corp|co|jr|sr)$",
    re.IGNORECASE,
)
_OPENER = re.compile(r"(The|This|That|These|It|Its|He|She|They|We|In|However|But) ")


def sentence_ends(text: str) -> list[int]:
    """The offset after each mark or line break that ends a sentence. An abbreviation's full stop ends none."""
    return [end.end() for end in _END.finditer(text) if _ends_sentence(text, end)]


def _ends_sentence(text: str, end: re.Match[str]) -> bool:
    if end[0][0] in "。！？\n":
        return True
    before = text[max(0, end.start() - 12) : end.start()]
    after = text[end.end() : end.end() + 12].lstrip()
    if after[:1].islower():
        return False
    if end[0] != ".":
        return True
    if re.search(r"(^|\n)(\d{1,2}\.)*\d{1,2}$", before) and (end.start() < 12 or "\n" in before):
        return False  # an item's or a section's number
    if _ABBREVIATION.search(before):
        return bool(_OPENER.match(after))
    return not (_BEFORE_NUMBER.search(before) and not after[:1].isalpha())

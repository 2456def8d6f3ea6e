"""Writes a cell's value as text, by its number format (ECMA-376 part 1, 18.8.31).

A value is written in full, with those parts of the format that change its meaning: it is not rounded or grouped.
"""

import datetime
import operator
import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from searchos_nb.pages.sheets.cells import ScaledFigure

# A quoted or escaped text, a currency in brackets, padding or another bracket, or any one character.
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|([_*].|\[[^\]]*\])|((?i:General)|.)', re.DOTALL)
_CONDITION = re.compile(r"\[(<>|[<>]=?|=) *(-?\d+(?:\.\d+)?)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne}
_PLACES = frozenset("0#?")
_LETTERS = re.compile(r"[^\W\d_]+")
_WORDED = re.compile(r"[^\W\d_]|[$¢-¥₠-₿%°]")
_MAGNITUDE = re.compile(
    r"^\s*(thousands?|millions?|billions?|mio\.?|mrd\.?|tsd\.?|[mb]n|mm|[kmbt]|[百千]?[万萬]|[千亿億])(?![a-z])",
    re.IGNORECASE,
)
_GROUPED = re.compile(r"(?:[#?]+|0)(?:[\s,.'’][#?0]{2,3})*[\s,.'’][#?0]{3}|[#?]*0\.0+")  # thousands or decimals
_ZERO = re.compile(r"nil|none|free|zero", re.IGNORECASE)


class _Section(NamedTuple):
    """The part of a format for some numbers, such as the negative ones."""

    condition: tuple[str, Decimal] | None = None
    before: str = ""
    after: str = ""
    is_percent: bool = False
    power: int = 0  # of ten, by which the number is divided for display
    magnitude: str = ""  # the "M" that names that power
    code: tuple[str, ...] = ()  # the texts around each digit of a code, such as a postcode
    zeros: int = 0  # the digits to which a code is padded
    words: str = ""  # shown in place of the number


def cell_text(value: object, number_format: str, as_source: bool) -> str:
    """A cell's value as text, with dates in ISO form.

    As a source, it has its format's unit or words, and a date is no more exact than it is shown.
    """
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        if as_source and (length := _date_length(number_format)):
            return value.isoformat()[:length]
        return value.date().isoformat() if value.time() == datetime.time() else value.isoformat(" ", "seconds")
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if not isinstance(value, int | float):
        return str(value)
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # all the digits that Excel keeps
    sections = _read_format(number_format)
    return _number_text(number, sections[0] if len(sections) == 1 else _section_for(number, sections), as_source)


def _number_text(number: Decimal, section: _Section, as_source: bool) -> str:
    if section.is_percent:
        return f"{(number * 100).normalize():f}%"
    text = f"{number:f}"
    if section.code and text.isdecimal():
        return _fill(section.code, text.zfill(section.zeros) if number or section.zeros else "") or text
    if not as_source:
        return text
    if section.words:
        return section.words
    start = f"-{section.before}" if number < 0 else section.before
    text = f"{start}{text.lstrip('-')}{section.after}"
    if not section.power:
        return text
    figure = ScaledFigure(text)
    figure.shown = f"{start}{abs(number).scaleb(-section.power).normalize():f}{section.magnitude}{section.after}"
    return figure


def _fill(code: tuple[str, ...], digits: str) -> str:
    """Put digits into a code's places from the right. The first place takes any that are left over."""
    first, *later = code
    extra = max(0, len(digits) - len(later))
    places = [""] * (len(later) - len(digits)) + list(digits[extra:])
    return (first + digits[:extra] + "".join(map(operator.add, places, later))).strip()


def _section_for(number: Decimal, sections: tuple[_Section, ...]) -> _Section:
    """The first section whose condition holds. Without conditions, they are for positive, negative and zero."""
    if any(section.condition for section in sections):
        defaults = [None, ("<", Decimal(0)) if len(sections) > 2 else None, None]
        tests = ((own, own.condition or default) for own, default in zip(sections, defaults, strict=False))
        return next((own for own, test in tests if not test or _TESTS[test[0]](number, test[1])), _Section())
    own = sections[1 if number < 0 else 2 if number == 0 and len(sections) > 2 else 0]
    if number == 0 and _ZERO.fullmatch(own.words) and not sections[0].words:
        return sections[0]
    # The later sections of a figure differ in how they show its sign, as by "CR" or a dash, and not in its unit.
    return own if own.words or sections[0].words else sections[0]


@lru_cache(maxsize=1024)
def _read_format(number_format: str) -> tuple[_Section, ...]:
    """Read a format's sections for numbers."""
    parts: list[list[tuple[str, ...]]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token[-1] == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    sections = [_read_section(part) for part in parts[:3] if not any(token[-1] == "@" for token in part)]
    # An accounting format shows zero as its currency and a dash.
    units = {word for section in sections for word in _LETTERS.findall(section.before + section.after)}
    kept = (own._replace(words="") if units.issuperset(_LETTERS.findall(own.words)) else own for own in sections)
    return tuple(kept) or (_Section(),)


def _read_section(tokens: list[tuple[str, ...]]) -> _Section:
    condition = None
    signs = ""  # those that lay out the number
    texts = [""]  # the literal text before, between and after them
    for quoted, escaped, currency, bracket, sign in tokens:
        if stated := _CONDITION.fullmatch(bracket):
            condition = stated[1], Decimal(stated[2])
        elif sign and (sign in "0#?.,%" or len(sign) > 1 or (signs and sign in "Ee/")):
            signs += sign
            texts.append("")
        else:
            texts[-1] += quoted + escaped + currency + sign
    if not signs.strip("./,"):
        # Letters outside quotation marks are a format's name, such as "Standard", or the fields of a date.
        is_literal = not any(token[-1].isascii() and token[-1].isalpha() for token in tokens)
        return _Section(condition, words=texts[0].strip() if is_literal else "")
    before, after = (text if _WORDED.search(text) else "" for text in (texts[0].lstrip(), texts[-1].rstrip()))
    power = 3 * len("".join(re.findall(r"(?<=[0#?]),+(?=\.|$)", signs)))
    if "." in texts[1:-1] and _MAGNITUDE.match(after):  # a literal point scales too, as in the format for 万
        power += sum(sign in _PLACES for sign in signs[texts.index(".", 1) :])
    if not power and _is_code(signs, texts):
        return _Section(condition, before, after, code=tuple(texts), zeros=len(signs.lstrip("#?")))
    magnitude = named[0] if power and (named := _MAGNITUDE.match(after)) else ""
    return _Section(condition, before, after.removeprefix(magnitude), "%" in signs, power, magnitude)


def _is_code(signs: str, texts: list[str]) -> bool:
    """Whether a section pads a whole number with zeros, or parts its digits otherwise than an amount's."""
    if not _PLACES.issuperset(signs):
        return False
    layout = "".join(map(operator.add, ["", *texts[1:-1]], signs))
    return not _GROUPED.fullmatch(layout) if layout != signs else signs.startswith("00")


@lru_cache(maxsize=1024)
def _date_length(number_format: str) -> int:
    """How many characters of an ISO date a format shows, if it shows only a year or a month of one. Otherwise 0."""
    letters = {sign.lower() for *_, sign in _TOKEN.findall(number_format) if sign.isascii() and sign.isalpha()}
    return len("yyyy") if letters == {"y"} else len("yyyy-mm") if letters == {"y", "m"} else 0

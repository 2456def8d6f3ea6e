"""What a column's name says about its values."""

import re
from functools import lru_cache

from searchos_nb.text.patterns import ASIDE
from searchos_nb.values.column import Column, ColumnType
from searchos_nb.values.units import measure_of, unit_of

# "Release year" and "Year of birth" ask for a year. "Visitors per year" and "Year-end staff" do not.
_YEAR = re.compile(
    r"^year\b(?![- ](?:on|over|to|end|\d))|^(?!.* (?:per|a|and|or|in|for|by|of|this|last|next|each) )(?:[\w.-]+ )+year$"
    r"|年份$|^年度?$|[立生建版行映]年$"
)
_EVENT = re.compile(r"(?:founded|established|built|opened|completed|born|died|released|published)$")
_SPAN_OF_YEARS = re.compile(r"(?:academic|school|fiscal|financial|tax) year$|年度$")
_GUESSES: list[tuple[ColumnType, re.Pattern[str]]] = [
    ("url", re.compile(r"\b(?:url|website|homepage|home page)$|^link$|(?:网址|链接|官网)$")),
    ("date", re.compile(r"^date(?: of | \w+ed$|$)|(?<!to )\bdate$|^birthday$|日期$")),
    ("bool", re.compile(r"^(?:is|has|does|was) |^是否")),
    ("integer", re.compile(r"^(?:number|no\.|#) of |\b(?:count|population)$|^rank$|(?:人数|数量|次数|排名|人口)$")),
    (
        "number",
        re.compile(
            r"(?:^|(?:total|maximum|max|mean|average) )(?:height|depth|width|weight|elevation|revenue)$"
            r"|\b(?:percentage|latitude|longitude|density|(?:total|land|surface) area)$"
            r"|(?:面积|高度|长度|深度|海拔|重量|金额)$"
        ),
    ),
]
# The names of columns whose values are neither names nor quantities.
CODED = re.compile(r"(?i)\b(?:version|release|code|id|zip|phone|isbn|citation|reference|\w+ number)\b|版本|编号|代码")
_CONTACT = re.compile(r"(?i)\b(?:e-?mail|(?:tele)?phone|fax|address|contact|website)(?: number)?$")


def _plain(name: str) -> str:
    return " ".join(ASIDE.sub(" ", name).replace("_", " ").casefold().split())


def _marked_as_year(name: str) -> bool:
    return name.casefold().endswith(("(year)", "(yyyy)"))


@lru_cache(maxsize=4096)
def holds_years(column: Column) -> bool:
    """Whether a number column wants calendar years, as "Release year" and "Founded" do."""
    plain = _plain(column.name)
    asked = bool(_YEAR.search(plain) or _EVENT.match(plain)) and not measure_of(column)
    return column.numeric and (asked or _marked_as_year(column.name))


def holds_contacts(column: Column) -> bool:
    """Whether a column holds addresses or telephone numbers."""
    return not column.choices and bool(_CONTACT.search(column.name))


def guess_type(name: str) -> ColumnType:
    """Guess a column's type from its name. In doubt it is text, which loses nothing."""
    plain = _plain(name)
    if _marked_as_year(name) or (_YEAR.search(plain) and not _SPAN_OF_YEARS.search(plain)):
        return "integer"
    kind: ColumnType = next((kind for kind, pattern in _GUESSES if pattern.search(plain)), "text")
    unit = unit_of(Column(name)) if kind in ("text", "integer") and name.strip() else None
    # The letter in "Winner (M)" and the whole of "Mile" may be no unit at all.
    if unit and not re.fullmatch("[A-Z]", unit) and not (unit == name and name.isalpha()):
        return "number"
    return kind

"""Turning a figure on a page into a column's number: its unit, its sign, and a check of the words beside it."""

import math
import re
import unicodedata
from dataclasses import replace
from decimal import Decimal
from enum import IntEnum
from functools import lru_cache

import regex

from searchos_nb.text import language_of, terms
from searchos_nb.text.lexicon import HEDGES
from searchos_nb.text.patterns import CURRENCY_SIGNS, without_aside
from searchos_nb.text.words import STOP_WORDS
from searchos_nb.values.column import Column, Doubt, Mismatch, Unreadable
from searchos_nb.values.figures import Figure
from searchos_nb.values.locales import Convention, currency_signs
from searchos_nb.values.scales import Rate, is_count, rate_after, rate_shift
from searchos_nb.values.units import (
    CHARGE_NAME,
    NO_MEASURE,
    TIME_UNITS,
    Measure,
    conversion,
    is_money,
    measure_of,
    same_unit,
    show_unit,
    time_unit_in,
)
from searchos_nb.values.vocabulary import LETTER_MAGNITUDES

_LENGTH = re.compile(r"height|length|depth|width|elevation|altitude|distance|span|diameter|高|长|深|宽|海拔", re.I)
_PLAIN_PRICE = re.compile(r"(?:(?:current|sale|selling) )?(?:price|cost)", re.IGNORECASE)
_OTHER_PRICE = re.compile(r"\b(?:sav(?:e|ings?)|(?<!\w )was|(?<=[\d%] )off|rrp|msrp|free \w* ?over)\W*$", re.IGNORECASE)
# The cell's own answer is a word, and any figure after it says something else: "None (2 on order)".
_REMARK = re.compile(r"\s*(none|nil|free|out of stock|sold out)\b(?: ?[(,;–-]| (?:since|in|for|until|after) )", re.I)
_TIMED = re.compile(r"time|duration|ready|deliver|shipping|wait", re.IGNORECASE)
_PERIODS = {"annual": "year", "yearly": "year", "monthly": "month", "weekly": "week", "daily": "day", "hourly": "hour"}
_PERIOD = re.compile(rf"\b(?:{'|'.join(_PERIODS)})\b", re.IGNORECASE)
_STARS_AND_COUNT = re.compile(r"[★☆⭐]{2} ?\(?[\d,]+(?![\d,]| ?[%/])")
_RATING = re.compile(r"(?:rating|score|stars)\b(?! count)", re.IGNORECASE)
_MOST_STARS = 10
_MAX_INTEGER = 2**63 - 1

# What gives a figure its sign.
_PROFIT = re.compile(r"profit|income|earnings|result|ebit|利益|損益|利润|収支", re.IGNORECASE)
_CHANGE = re.compile(
    r"growth|change|\bchg\b|return|varia(nce|tion)|difference|delta|[yqm]o[yqm]\b|[+±Δ]|veränd|増減|涨跌|变化|同比|[年期]比",
    re.IGNORECASE,
)
_SIGNED = re.compile(rf"{_PROFIT.pattern}|{_CHANGE.pattern}|margin|balance|cash ?flow", re.IGNORECASE)
_LOSS = re.compile(r"\bloss(?: of|:)? $", re.IGNORECASE)
_FALL = r"fell|fall\w*|down|drop\w*|decl\w+|decreas\w+|shr[aiu]nk\w*|lost|loss\w*|deficit|negative|lower"
_FALL_BEFORE = re.compile(
    rf"(?:\b({_FALL})(?: by| of|:)? |(下降|下跌|减少|亏损)了?)(?:about |nearly )?$", re.IGNORECASE
)
_FALL_AFTER = re.compile(rf" ?({_FALL}|less|below|CR|DR|[CD]r)\b(?! (?:from|to|by|\d))")
_NAMES_A_FALL = re.compile(rf"\b(?:{_FALL}|depth|discount|below)\b|下降|减少|亏损", re.IGNORECASE)
_RANGE_MARKS = frozenset("-–—~～〜")
_DOWN, _UP, _TRIANGLES = "▼▽▾↓⬇↘🔻", "▴↑⬆↗🔺", "▲△"
ARROWS = _DOWN + _UP + _TRIANGLES
_ARROW_BEFORE = re.compile(rf"([{ARROWS}])\ufe0f? ?$")
_ARROW_AFTER = re.compile(rf" ?([{ARROWS}])(?!\ufe0f? ?[\d{CURRENCY_SIGNS}])")

# What may stand beside a figure without changing it.
_QUALIFIERS = """c ca ea est estimated exactly just only over more plus total now up net gross per since after before
during until between across including incl excluding excl versus vs 共 第 超过 多 余 以上"""
_COUNTED_THINGS = """people person persons inhabitants residents employees staff workers units items pieces pcs servings
portions points pts votes times 个 名 位 次 座 届 家 人 层 条 项 所 种 件"""
_NEUTRAL = STOP_WORDS | HEDGES | frozenset(_QUALIFIERS.split()) | frozenset(_COUNTED_THINGS.split())
_NEUTRAL_SIGNS = f"+~≈=|±>≥★☆⭐✓✔°©®™{ARROWS}"  # arrows are read as signs

_WORD = r"\p{Han}|[\p{L}--\p{Han}][[\p{L}\p{M}]--\p{Han}]*"
_WORD_AFTER = regex.compile(rf" ?(?:({_WORD})|([\p{{S}}‰‱]))", regex.V1)
_WORD_BEFORE = regex.compile(rf"(?:^\s*({_WORD})\.?|(\p{{S}})) ?$", regex.V1)


class Fit(IntEnum):
    """How well a figure suits a column, best first."""

    EXACT = 0
    CONVERTIBLE = 1
    FOREIGN = 2  # ahead of the rest, so that "580 m (12)" is refused as an area and not read as 12
    UNSTATED = 3
    YEAR = 4


def stated_measure(figure: Figure, text: str, heading: Measure, column: Column) -> Measure:
    """Return what a figure is counted in, by the words beside it and then by its `heading`."""
    own = figure.measure
    wanted = measure_of(column)
    letter = text[figure.end - 1]
    if own.unit == letter and letter in LETTER_MAGNITUDES and not own.power:
        attached = text[figure.end - 2].isdecimal()
        counted = not (wanted.unit or heading.unit)
        if counted and (wanted or heading or is_money(column) or letter == "B" or (attached and letter != "m")):
            own = Measure(LETTER_MAGNITUDES[letter])
        elif counted and attached and not _LENGTH.search(column.name):
            raise Doubt('its "m" could be metres or millions')
    if own.power < 0 and letter in "pc" and not (heading.currency or is_money(column)):
        raise Doubt(f'its "{letter}" may not mean {"pence" if letter == "p" else "cents"}')
    if heading.unit in LETTER_MAGNITUDES and not heading.power and (own.currency or is_money(column)):
        heading = Measure(LETTER_MAGNITUDES[heading.unit], heading.currency)  # "Revenue (m)"
    if own.power < 0 or (heading.power < 0 and own.currency):
        return own  # "£2" under "Price (p)"
    if not heading or own.unit:
        return own
    return Measure(own.power or heading.power, own.currency or heading.currency, heading.unit)


def fit_of(measure: Measure, column: Column) -> Fit:
    """Rank how well a figure in this measure suits a column."""
    wanted = measure_of(column)
    if _mismatch(measure, wanted):
        return Fit.FOREIGN
    if is_money(column):
        return Fit.EXACT if measure.currency else Fit.UNSTATED
    if wanted.unit and measure.unit:
        return Fit.EXACT if same_unit(measure.unit, wanted.unit) else Fit.CONVERTIBLE
    return Fit.UNSTATED if wanted.unit or measure.unit == "percent" else Fit.EXACT


def in_column_unit(
    figure: Figure, measure: Measure, column: Column, rate: Rate | None, heading: Measure | None
) -> tuple[int | float, bool]:
    """Convert a figure to the column's unit. Return the value, and whether code had to work it out.

    `heading` is what the figure's label and surroundings state, or None if it has no label.
    """
    wanted = measure_of(column)
    if measure.unit in TIME_UNITS and not wanted:
        # Beside days or years, the "min" of "Min age" is a minimum.
        is_minimum = measure.unit in ("day", "week", "month", "year") and re.search(r"(?i)\bmin\b", column.name)
        wanted = NO_MEASURE if is_minimum else Measure(unit=time_unit_in(column))
        if figure.needs_unit and not wanted.unit:
            raise Doubt("it is a length of time, and the column names no unit for it")
    if measure.unit == "nm" and wanted.unit in ("km", "mile", "nautical_mile"):
        measure = replace(measure, unit="nautical_mile")
    if reason := _mismatch(measure, wanted):
        raise Mismatch(reason)
    if (measure.currency or measure.unit not in ("", "percent")) and is_count(column, measure):
        raise Mismatch(f"it is {f'in {show_unit(measure.unit)}' if measure.unit else 'a sum of money'}, not a count")
    power = measure.power - wanted.power
    if wanted.power > 0 and not (measure.power or measure.unit) and figure.value:
        # A statement "in millions" puts a "$" before its first figure, so a sign alone does not show plain units.
        is_small = abs(figure.value) < 10 ** (min(wanted.power, 6) if measure.currency else wanted.power)
        if is_small and heading is None and measure == NO_MEASURE:
            power = 0
        elif is_small and not (heading and heading.currency):
            raise Doubt("the page does not give its magnitude", float(figure.value))
    elif wanted.power < 0 and measure == NO_MEASURE:
        power = 0
    value = figure.value.scaleb(power)
    other_unit = bool(measure.unit and wanted.unit and not same_unit(measure.unit, wanted.unit))
    if other_unit and (line := conversion(measure.unit, wanted.unit)):
        base = float(figure.value.scaleb(measure.power)) * line[0] + line[1]
        # More digits would claim a precision that the page does not have.
        digits = max(6, len(figure.value.as_tuple().digits) + 1, len(f"{abs(base):.0f}"))
        value = Decimal(f"{base:.{digits}g}").scaleb(-wanted.power)
    if shift := rate_shift(rate, measure, column):
        value = value.scaleb(shift)
        power = power + shift
    converted = other_unit or bool(power) or not figure.plain
    if not math.isfinite(value) or (column.type == "integer" and abs(value) > _MAX_INTEGER):
        raise Unreadable("it is too large")
    if column.type != "integer":
        return float(value) + 0.0, converted
    if value != value.to_integral_value() and not (other_unit or power < 0):
        raise Unreadable("it is not a whole number")
    return round(value), converted


def _mismatch(measure: Measure, wanted: Measure) -> str:
    """Say why a figure is of another kind than the column wants, or return ""."""
    if measure.currency and wanted.currency:
        if not measure.currency & wanted.currency:
            return "it is in another currency"
        if measure.unit and wanted.unit and measure.unit != wanted.unit:
            return "it is a price for another period or amount"
    elif measure.currency and wanted.unit:
        return "" if measure.unit == wanted.unit else "it is a sum of money"  # "$900/month" for "Rent (per month)"
    elif wanted.currency and measure.unit:
        sterling = measure.unit == "pound" and "GBP" in wanted.currency
        if not (sterling or measure.unit == wanted.unit or same_unit(measure.unit, "1")):
            return "it is not a sum of money"
    elif measure.unit and wanted.unit:
        if not (same_unit(measure.unit, wanted.unit) or conversion(measure.unit, wanted.unit)):
            return f"it is in {show_unit(measure.unit)}, not {show_unit(wanted.unit)}"
    elif wanted.power and measure.unit == "percent":
        return "it is a percentage"
    return ""


def apply_sign(
    figure: Figure, text: str, measure: Measure, column: Column, label: str, language: str | None, style: Convention
) -> tuple[Figure, str]:
    """Make a figure negative where accounting brackets, an arrow or a word such as "loss" say so.

    Return the figure and a doubt, which is "" unless the sign is unclear.
    """
    if figure.value <= 0 or (figure.start == 0 and figure.end == len(text)):
        return figure, ""
    names = f"{column.name} {label}"
    reach = max(0, figure.start - 24)

    def negative(start: int, end: int) -> tuple[Figure, str]:
        return replace(figure, value=-figure.value, start=start, end=end, plain=False), ""

    before = text[: figure.start].lstrip()
    after = text[figure.end :].rstrip()
    if (before.rstrip(), after.lstrip()) in (("(", ")"), ("(", ")%")):
        if measure.currency or style.is_money or is_money(column) or _SIGNED.search(names):
            return negative(figure.start - len(before), figure.end + len(after))
        return figure, f'"{text.strip()}" may be negative, as in accounts'
    if after.lstrip() in _RANGE_MARKS and not before:
        if after == "-" and _is_trailing_minus(text, measure, column, names, style):
            return negative(figure.start, figure.end + 1)
        return figure, f'"{text.strip()}" may be an open range, or negative as in accounts'
    if arrow := _ARROW_BEFORE.search(text, reach, figure.start) or _ARROW_AFTER.match(text, figure.end):
        start = min(arrow.start(1), figure.start)
        end = max(arrow.end(1), figure.end)
        # In Japanese accounts a triangle that points up is a minus. Beside a level, an arrow only shows its trend.
        is_japanese = (language or "").startswith("ja") or language_of(names) in ("ja", "zh")
        if arrow[1] in _UP or (arrow[1] == "▲" and not is_japanese):
            return figure, ""
        if arrow[1] in _DOWN and _CHANGE.search(names):
            return negative(start, end)
        is_in_accounts = (language or "").startswith("ja") or "益" in names or language_of(names) == "ja"
        if arrow[1] in _TRIANGLES and is_in_accounts and (_SIGNED.search(names) or measure.currency):
            return negative(start, end)
        return figure, f'its "{arrow[1]}" may be a minus or only a trend'
    if (loss := _LOSS.search(text, reach, figure.start)) and _PROFIT.search(column.name):
        return negative(loss.start(), figure.end)
    fall = _FALL_BEFORE.search(text, reach, figure.start) or _FALL_AFTER.match(text, figure.end)
    if fall and not _NAMES_A_FALL.search(column.name):
        return figure, f'"{fall[1] or fall[2]}" may make it negative'
    return figure, ""


def _is_trailing_minus(text: str, measure: Measure, column: Column, names: str, style: Convention) -> bool:
    """Whether the hyphen after a figure is the minus of accounts, and does not open a range."""
    if style.has_ranges:
        return False
    if _SIGNED.search(names):
        return True
    if CHARGE_NAME.search(names):
        return False
    has_cents = bool(re.search(r"[.,]\d\d-", text))
    return is_money(column) or (has_cents and (bool(measure.currency) or style.is_money or style.has_cents))


def why_another_amount(figure: Figure, text: str, measure: Measure, column: Column) -> str:
    """Say why a figure may be only a part of the column's amount, or another amount than that. "" if it is neither."""
    if figure.together:
        return f'"{figure.together}" may be one amount, written in parts'
    if figure.is_ordinal and measure_of(column).unit not in ("", "percent"):
        return f'"{text[figure.start : figure.end]}" may be a place in an order'
    if remark := _REMARK.match(text, 0, figure.start):
        return f'it stands in a remark on "{remark[1]}"'
    if figure.value > _MOST_STARS and _STARS_AND_COUNT.search(text) and _RATING.search(column.name):
        return "it may count the ratings"
    is_wait = measure.unit in TIME_UNITS and text.endswith(" in ", 0, figure.start)  # "Back in 2 weeks"
    if is_wait and not (measure_of(column) or time_unit_in(column) or _TIMED.search(column.name)):
        return "it is a length of time"
    per = measure.unit.removeprefix("1/") if measure.currency else ""
    if per in TIME_UNITS and (period := _PERIOD.search(column.name)) and per != _PERIODS[period[0].lower()]:
        return f"it is per {per}, and not {period[0].lower()}"
    if measure.unit not in ("", "percent") and not (measure.currency or measure_of(column)) and _is_price(column):
        return f"it is in {show_unit(measure.unit)}, and may be no sum of money"
    if (other := _OTHER_PRICE.search(text, max(0, figure.start - 24), figure.start)) and _is_price(column):
        return f'"{other[0].strip()}" may not give the price'
    return ""


def _is_price(column: Column) -> bool:
    return bool(_PLAIN_PRICE.fullmatch(without_aside(column.name)))


def is_named_after(text: str, end: int, column: Column) -> bool:
    """Whether the figure that stops at `end` is followed by the last word of the column's name."""
    after = _WORD_AFTER.match(text, end)
    return after is not None and after[0].casefold().split() == without_aside(column.name).casefold().split()[-1:]


def unknown_word_beside(
    figure: Figure, text: str, column: Column, label: str, language: str | None, in_prose: bool
) -> str:
    """Return the word or symbol next to a figure that is not understood, or "".

    Such a word may be a magnitude, a unit or a sign, so the figure cannot be trusted without it.
    """
    own = figure.measure

    def is_known(word: str, rest: str) -> bool:
        is_currency = unicodedata.category(word[0]) == "Sc" or (
            language and word.casefold() in currency_signs(language)
        )
        return bool(is_currency and not measure_of(column)) or _is_known(word, rest, column, label)

    # After a unit, or money with its magnitude, nothing can change the size of a figure.
    is_complete = own.unit or (own.currency and (own.power or not text[figure.end - 1].isdecimal()))
    if not is_complete and (after := _WORD_AFTER.match(text, figure.end)):
        word = after[1] or after[2]
        is_prose = in_prose and word.islower() and len(word) > 3 and not measure_of(column).unit
        is_rate = (rate := rate_after(text, figure.end)) is not None and rate.power > 0
        is_next = after[2] and text[after.end() : after.end() + 1].isdecimal()  # the sign of the next figure
        if not (is_prose or is_rate or is_next or is_known(word, text[after.start() :].lstrip())):
            return word
    if figure.start and (before := _WORD_BEFORE.search(text, max(0, figure.start - 24), figure.start)):
        word = before[1] or before[2]
        is_prose = before[1] and (in_prose or own.unit or own.currency or len(text[figure.end :].split()) > 1)
        if not (is_prose or is_known(word, word)):
            return word
    return ""


def _is_known(word: str, rest: str, column: Column, label: str) -> bool:
    """Whether a word beside a figure leaves its value alone: a hedge, a counted thing, or a word of the column."""
    if unicodedata.category(word[0])[0] in "SP":
        return word in _NEUTRAL_SIGNS
    if word.casefold() in _NEUTRAL or (rest[:2] in _NEUTRAL and not word.isascii()):
        return word.islower() or word.istitle() or not word.isascii() or len(word) > 3  # "AS" and "IN" may be codes
    names = f"{column.name} {column.unit or ''} {column.label or ''} {column.description} {label}"
    if re.match("[\u3400-\u9fff]", word):
        return word in names
    return not _terms(names).isdisjoint(terms(word))


@lru_cache(maxsize=4096)
def _terms(names: str) -> frozenset[str]:
    return frozenset(terms(names))

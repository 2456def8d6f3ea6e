"""Finding the figures in a text, each with its sign, magnitude and unit."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise
from unicodedata import numeric

from searchos_nb.text.patterns import CURRENCY_SIGN, YEAR
from searchos_nb.text.words import STOP_WORDS
from searchos_nb.values.units import (
    NO_MEASURE,
    TIME_UNITS,
    Measure,
    conversion,
    currency_before,
    measure_after,
    show_unit,
)


@dataclass(slots=True)
class Figure:
    """A number as a text writes it, with its measure and its place in the text."""

    value: Decimal  # as written, before its magnitude
    measure: Measure
    start: int
    end: int
    plain: bool = True  # written as one ordinary numeral
    doubt: str = ""  # why it cannot stand as a value
    is_name: bool = False  # letters touch it that are no known unit, as in "3D" or "5Cr"
    is_ordinal: bool = False
    needs_unit: bool = False  # its unit is not one that its writer chose, so a column without one cannot take it
    together: str = ""  # its text with a neighbour's, if they may be parts of one amount, as in "1 m 80"


_FRACTIONS = "½⅓⅔¼¾⅛⅜⅝⅞"
_NUMERAL = re.compile(
    r"(?P<digits>[1-9]\d{0,2}(?:[ '’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.)])\.\d+"
    rf"|(?:^|(?<={CURRENCY_SIGN})|(?<={CURRENCY_SIGN} )),\d\d(?!\d)"
    rf"|(?=[{_FRACTIONS}]))(?: ?(?P<fraction>[{_FRACTIONS}])| (?P<top>\d\d?)[/⁄](?P<bottom>[2348]|16|32|64)(?![\d/]))?"
    r"(?: ?(?:±|\+/-) ?\d+(?:[.,]\d+)?)?"
    r"(?:[eE](?P<e>[-+]?\d{1,3})(?!\w)"
    # A page's raised exponent may have been flattened, as in "5.97×1024", but "1920×1080" has none.
    r"| ?[×x*·] ?10(?P<exponent>\^[-+]?\d{1,3}|[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3}|(?P<flat>-?[1-9]\d?)(?!\d)))?"
)
_POWER_OF_TEN = re.compile(r"\^-?\d{1,3}|⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3}")
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+", "^")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{3})(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3}")
_ORDINAL = re.compile(r"(?:st|nd|rd|th|er|e|º|x|×)(?![A-Za-z\d])")
_DECADE = re.compile(r"[12]\d\d0(?:['’]?s\b|年代)")
_IN_NAME = re.compile(r"(?:[A-Za-z_]|[A-Za-z]-|[\d][x×])$")
_SIGN = re.compile(r"(?:(?<![\w%)°])(?<![\d%] )|(?<=[\u4e00-\u9fff]))(?:[-–]|minus |负)$")
_BOUND = re.compile(
    r"(?:[<>≤≥]=?|\b(?:(?:less|fewer) than|below|under|up to|at most)|不足|不到|少于|低于) ?$", re.IGNORECASE
)
_RANGE = re.compile(r" ?(?:[-–—~～]|to|through|bis|à|至|到) ?", re.IGNORECASE)
_BETWEEN = re.compile(r"between $", re.IGNORECASE)
_PARTS = {
    ("foot", "inch"): 12,
    ("pound", "ounce"): 16,
    ("year", "month"): 12,
} | {
    (big, small): TIME_UNITS[big] // TIME_UNITS[small]
    for big in TIME_UNITS
    for small in TIME_UNITS
    if TIME_UNITS[big] > TIME_UNITS[small] > 0
}
_COUNT = r"(\d{1,9}(?:\.\d{1,9})?)"
_ISO_DURATION = re.compile(
    rf"P(?=T?\d)(?:{_COUNT}Y)?(?:{_COUNT}M)?(?:{_COUNT}W)?(?:{_COUNT}D)?(?:T(?:{_COUNT}H)?(?:{_COUNT}M)?(?:{_COUNT}S)?)?"
)
_ISO_UNITS = ("year", "month", "week", "day", "hour", "minute", "s")
_MINUTES = re.compile(r" ?([0-5]\d|\d(?= ?m\b))(?: ?m\b|(?![\d.,:]| ?[^\W\d]))")  # of "1h30" and "1h 5m"
_ANGLE = re.compile(r"(?: ?(\d+(?:\.\d+)?)[′'])?(?: ?(\d+(?:\.\d+)?)[″\"])?(?: ?([NSEW])\b)?")
_CLOCK = re.compile(r":([0-5]\d):([0-5]\d(?:\.\d+)?)(?!\d)")
_CENTS = re.compile(r"\d\d(?![\d.,]\d|\d)")
_MULTIPLE = re.compile(r" ?(?:for|[x×]|für|pour|(?:\w+ )?(?:payments|instal+ments) of) ?", re.IGNORECASE)
_UNREAD_PART = re.compile(r"\d\d+| and an? (?:half|quarter)\b")  # of "1m80" and "1 hour and a half"
_UNREAD_TERM = re.compile(r"[^\W\d]+ \+ $")  # of "base rate + 2%"
_COUNTED = re.compile(r" [A-Za-z]")
_MAX_PARTS = 20  # in an old unit, such as the pounds in a stone
_SHORT_WORD = re.compile(r" ?[^\W\d_]{1,2}\.? ?")
_FEET = re.compile(r"[′'] ?(\d\d?(?:\.\d)?)(?:[″\"]|'')")

_SMALL_TEXT = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen"""
_TENS_TEXT = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS_TEXT = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
CARDINALS = {word: n for n, word in enumerate(_SMALL_TEXT.split())} | {
    word: n * 10 for n, word in enumerate(_TENS_TEXT.split(), 2)
}
ORDINALS = {word: n for n, word in enumerate(_ORDINALS_TEXT.split(), 1)}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_TO_99 = r"(?:(?:{})(?:[ -](?:{}))?|{})\b".format(
    *("|".join(words) for words in (_TENS_TEXT.split(), _SMALL_TEXT.split()[1:10], _SMALL_TEXT.split()))
)
_TO_999 = rf"{_TO_99}(?: hundred\b(?: (?:and )?{_TO_99})?)?"
# A pattern for a whole number in English words, and no part of a fraction or an ordinal. It stops before a last
# magnitude, as in "two million".
SPELLED_NUMBER = (
    rf"{_TO_999}(?: (?:thousand|million|billion),? (?:and )?{_TO_999})*"
    r"(?!(?:[ -]| and a )(?:half|third|quarter|fifth|point|dozen)|-(?:first|second|\w+th)\b)"
)
_SPELLED = re.compile(rf"\b(?<!-)(?!one of\b){SPELLED_NUMBER}", re.IGNORECASE | re.ASCII)
# Chinese numerals also spell ordinary words, so they count only when they are the whole text.
_CHINESE = re.compile(r"\s*[约第共]?([零一二两三四五六七八九十][零一二两三四五六七八九十百千万亿点]*)")
_COUNTERS = ("", *"个名位次座届家人年层条项所种")


def find_figures(text: str, decimal_comma: bool = False, language: str | None = None) -> list[Figure]:
    """Return every figure that is written in digits, in order."""
    if "P" in text and (duration := _ISO_DURATION.fullmatch(text.strip())):
        return [_iso_duration(duration, text.index("P"))]
    figures: list[Figure] = []
    at = 0
    while match := _NUMERAL.search(text, at):
        figure = _figure(text, match, decimal_comma, at, language)
        at = max(figure.end if figure else match.end(), match.start() + 1)
        if figure and figures and (whole := _joined(text, figures[-1], figure)):
            figures[-1] = whole
        elif figure:
            figures.append(figure)
    # Alone, such a figure is a doubt. Among other words it is a name.
    return _mark_pairs(text, [f for f in figures if not f.is_name or (len(figures) == 1 and len(text.split()) == 1)])


def units_in(texts: Iterable[str]) -> list[str]:
    """The units of the texts' first figures, as a column would name them, the commonest first. [] if any has none."""
    counts: Counter[str] = Counter()
    for figure in (figure for text in texts for figure in find_figures(text)[:1]):
        if not figure.measure.unit:
            return []
        counts[re.sub("^1/", "per ", show_unit(figure.measure.unit))] += 1
    return [unit for unit, _ in counts.most_common()]


def _iso_duration(match: re.Match[str], start: int) -> Figure:
    """Read an ISO 8601 duration, such as "PT1H30M", as a figure in its smallest unit."""
    parts = [(Decimal(count), unit) for count, unit in zip(match.groups(), _ISO_UNITS, strict=True) if count]
    parts = [part for part in parts if part[0]] or parts[-1:]
    smallest = parts[-1][1]
    figure = Figure(parts[-1][0], Measure(unit=smallest), start, start + match.end(), plain=False, needs_unit=True)
    for count, unit in parts[:-1]:
        if ratio := _PARTS.get((unit, smallest)):
            figure.value += count * ratio
        else:
            figure.doubt = "its months have no fixed number of days"
    return figure


def find_spelled(text: str) -> list[Figure]:
    """Return every figure that is written in English or Chinese words."""
    if place := ORDINALS.get(text.strip().lower()):
        return [Figure(Decimal(place), NO_MEASURE, len(text) - len(text.lstrip()), len(text.rstrip()), plain=False)]
    if match := _CHINESE.match(text):
        return _chinese(text, match)
    figures = []
    for match in _SPELLED.finditer(text):
        measure, end = measure_after(text, match.end())
        total, group = _add_up(match[0])
        figures.append(Figure(Decimal(total).scaleb(-measure.power) + group, measure, match.start(), end, plain=False))
    return _mark_pairs(text, figures)


def spelled_value(words: str) -> int:
    """The number that English words such as "two hundred and five" spell."""
    return sum(_add_up(words))


def _add_up(words: str) -> tuple[int, int]:
    """Return what a spelled number's thousands and millions come to, and what its last group of up to 999 does."""
    total = group = 0
    for word in re.findall("[a-z]+", words.lower()):
        if word in _SCALES:
            total += group * _SCALES[word]
            group = 0
        elif word == "hundred":
            group *= 100
        else:
            group += CARDINALS.get(word, 0)
    return total, group


def _chinese(text: str, match: re.Match[str]) -> list[Figure]:
    import cn2an  # type: ignore[import-untyped]

    stop = match.end()
    if text.startswith(("千米", "千克", "千瓦"), stop - 1):  # that "千" is the "kilo" of a unit
        stop -= 1
    measure, end = measure_after(text, stop)
    if text[end:].strip() not in _COUNTERS:
        return []
    try:
        value = cn2an.cn2an(text[match.start(1) : stop], "normal")
    except ValueError:
        return []
    return [Figure(Decimal(str(value)), measure, match.start(1), end, plain=False)]


def _decimal(digits: str, decimal_comma: bool) -> Decimal | None:
    """Read digits with their grouping and decimal marks. Return None if they are not one number."""
    if digits.isdecimal():
        return Decimal(digits)
    spaced = re.sub("[ '’]", "", digits)
    mark = max(spaced.rfind("."), spaced.rfind(","))
    if mark < 0:
        return Decimal(spaced or 0)
    whole, part = spaced[:mark], spaced[mark + 1 :]
    alone = whole.isdecimal() or not whole
    if spaced == digits and _GROUPED.fullmatch(digits) and not (alone and (digits[mark] == ",") == decimal_comma):
        return Decimal(re.sub("[.,]", "", digits))
    if alone or (_GROUPED.fullmatch(whole) and spaced[mark] not in whole):
        return Decimal(f"{re.sub('[.,]', '', whole)}.{part}")
    return None


def _figure(text: str, match: re.Match[str], decimal_comma: bool, floor: int, language: str | None) -> Figure | None:
    """Read a numeral with the sign, currency and unit around it. Return None if it is part of a name or a decade.

    Text before `floor` belongs to the previous figure.
    """
    start, end = match.span()
    value = _decimal(match["digits"], decimal_comma) if end - start < 60 else None
    if value is None or (match["flat"] and not (1 <= value < 10 and value % 1)):
        return Figure(Decimal(0), NO_MEASURE, start, end, doubt="it is not one number")
    if value == 10 and (raised := _POWER_OF_TEN.match(text, end)):
        value = Decimal(1).scaleb(int(raised[0].translate(_RAISED)))
        end = raised.end()
    if match["fraction"]:
        value += Decimal(f"{numeric(match['fraction']):.4g}")
    elif match["top"]:
        value += Decimal(match["top"]) / int(match["bottom"])
    if exponent := match["e"] or match["exponent"]:
        value = value.scaleb(int(exponent.translate(_RAISED)))

    negative = False
    money = NO_MEASURE
    doubt = ""
    if start:
        is_bracketed = text[start - 1] == "(" and text.startswith(")", end)
        inner = start - 1 if text[start - 1] == "-" or is_bracketed else start  # "$-5" and "$(5)"
        money, sign_at = currency_before(text, inner)
        if money and sign_at >= floor:
            negative = inner < start
            start = sign_at
            end = end + 1 if is_bracketed else end
        elif _IN_NAME.search(text, max(0, start - 2), start):
            return None
        else:
            money = NO_MEASURE
        if sign := _SIGN.search(text, max(floor, start - 6), start):
            negative = True
            start = sign.start()
        if _BOUND.search(text, max(0, start - 12), start):
            doubt = "it is a bound, not a value"

    if _DECADE.match(text, start):
        return None
    measure, after = measure_after(text, end, money.currency, language)
    if money.power:
        measure = replace(measure, power=measure.power + money.power)
    is_plain = not (exponent or match["fraction"] or match["top"] or end > match.end())
    figure = Figure(value, measure, start, after, is_plain, doubt)
    if after == end < len(text):
        if ordinal := _ORDINAL.match(text, end):
            figure.end = ordinal.end()
            figure.is_ordinal = ordinal[0] not in ("x", "×")
        elif text[end].isascii() and text[end].isalpha():
            figure.is_name = True
    if figure.end < len(text):
        _add_parts(text, figure)
    if figure.measure.unit and start > 3 and (term := _UNREAD_TERM.search(text, max(floor, start - 24), start)):
        figure.together = text[term.start() : figure.end]
    if rest := _UNREAD_PART.match(text, figure.end):
        figure.together = text[start : rest.end()]
    if negative:
        figure.value = -figure.value
    return figure


def _add_parts(text: str, figure: Figure) -> None:
    """Extend a figure over its smaller parts, as in 46°26′N, 1:30:00, 1h30, 19€99 and 6′2″."""
    if figure.measure.unit == "degree" and (match := _ANGLE.match(text, figure.end)) and match[0]:
        figure.value += Decimal(match[1] or 0) / 60 + Decimal(match[2] or 0) / 3600
        figure.value *= -1 if match[3] in ("S", "W") else 1
    elif not figure.measure and (match := _CLOCK.match(text, figure.end)):
        figure.value = figure.value * 3600 + int(match[1]) * 60 + Decimal(match[2])
        figure.measure = Measure(unit="s")
    elif figure.measure.unit == "hour" and (match := _MINUTES.match(text, figure.end)):
        figure.value = figure.value * 60 + int(match[1])
        figure.measure = Measure(unit="minute")
    elif text[figure.end - 1] in "€$" and figure.value % 1 == 0 and (match := _CENTS.match(text, figure.end)):
        figure.value += Decimal(match[0]) / 100
    elif not figure.measure and (match := _FEET.match(text, figure.end)):
        figure.value = figure.value * 12 + Decimal(match[1])
        figure.measure = Measure(unit="inch")
    else:
        return
    figure.end = match.end()
    figure.plain = False


def _joined(text: str, big: Figure, small: Figure) -> Figure | None:
    """Join two figures that state one amount, such as "6 ft 2 in" or "1亿2000万". Otherwise return None."""
    gap = text[big.end : small.start]
    if gap not in ("", " ", ", ", ". ", " and "):
        return None
    if (big.measure.unit, small.measure.unit) == ("m", "s") and gap in ("", " "):  # "5m 30s"
        big = replace(big, measure=Measure(unit="minute"))
    if ratio := _PARTS.get((big.measure.unit, small.measure.unit)):
        value = big.value * ratio + small.value
        return replace(big, value=value, measure=small.measure, end=small.end, plain=False, together="")
    if not gap and big.measure.power > small.measure.power and not big.measure.unit:
        value = big.value.scaleb(big.measure.power - small.measure.power) + small.value
        measure = replace(small.measure, currency=big.measure.currency or small.measure.currency)
        return replace(big, value=value, measure=measure, end=small.end, plain=False, together="")
    return None


def _is_smaller_part(big: Figure, small: Figure) -> bool:
    """Whether the second figure comes to less than one of the first's unit, as in "2 m 50 cm"."""
    units = big.measure.unit, small.measure.unit
    slope, offset = (all(units) and conversion(*units)) or (0, 0)
    # "1 mi 1,600 m" says one thing twice, in two systems, which have no whole ratio.
    return not offset and abs(slope - round(slope)) < 1e-6 and small.value < round(slope)


def _may_be_parts(text: str, first: Figure, second: Figure) -> bool:
    """Whether two figures that were not joined may still state one amount: "£2 10s", "11 st 4 lb" or "5 kg × 2"."""
    gap = text[first.end : second.start]
    if any(YEAR.fullmatch(text, figure.start, figure.end) for figure in (first, second)):
        return False
    if gap.strip() in ("+", "x", "×"):
        return bool(first.measure.unit or second.measure.unit)
    if first.value % 1 or first.measure.unit == "percent" or not text[second.start].isdecimal():
        return False
    if not first.measure:  # its unit may be one that is not known, or that was taken for the "st" of "1st"
        has_odd_unit = gap == " " if first.is_ordinal else _SHORT_WORD.fullmatch(gap) and gap.strip() not in STOP_WORDS
        return bool(has_odd_unit and second.measure.unit) and second.value < _MAX_PARTS
    if gap not in ("", " "):
        return False
    if not second.measure:  # unless it follows a price and counts something else, as in "$5 2 left"
        return not (second.is_ordinal or (first.measure.currency and _COUNTED.match(text, second.end)))
    is_shillings = bool(first.measure.currency) and second.measure.unit == "s"
    return is_shillings or _is_smaller_part(first, second)


def is_range(text: str, start: int, end: int, next_start: int) -> bool:
    """Whether the words between two values, such as a dash or "to", make them the ends of a range."""
    gap = text[end:next_start]
    return bool(_RANGE.fullmatch(gap) or (gap == " and " and _BETWEEN.search(text, max(0, start - 8), start)))


def _mark_pairs(text: str, figures: list[Figure]) -> list[Figure]:
    """Put a doubt on the figures that are the ends of a range, or the parts of a ratio or of one amount."""
    for first, second in pairwise(figures):
        # The dash of "5 km -10 km" has been taken for a sign.
        dashed = text[second.start] in "-–" and second.start - first.end < 2
        if dashed or is_range(text, first.start, first.end, second.start):
            first.doubt = second.doubt = "it is a range"
        elif text[first.end : second.start] in ("/", ":", "⁄") and not (first.measure and second.measure):
            first.doubt = second.doubt = "it is a ratio or a time, not one number"
        elif second.measure.currency and _is_several(text, first, second):
            first.doubt = second.doubt = "it is a price for several"
        elif _may_be_parts(text, first, second):
            first.together = second.together = text[first.start : second.end]
    return figures


def _is_several(text: str, count: Figure, price: Figure) -> bool:
    """Whether an offer such as "2 for £5" leaves open what one costs."""
    is_count = not count.measure and count.value < 100 and len(text[: count.start].split()) < 2
    return is_count and bool(_MULTIPLE.fullmatch(text, count.end, price.start))

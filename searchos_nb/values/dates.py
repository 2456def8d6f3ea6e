"""Finding dates in a text, each at the precision that it was written with."""

import datetime
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from searchos_nb.text import fold
from searchos_nb.text.patterns import MONTH_NUMBERS
from searchos_nb.values.figures import is_range
from searchos_nb.values.locales import locale_of
from searchos_nb.values.units import currency_before, measure_after


@dataclass(slots=True)
class DateInText:
    """A date as a text writes it, with its place in the text."""

    iso: str
    start: int
    end: int
    doubt: str = ""  # why it cannot stand as a value
    is_ambiguous: bool = False  # its doubt is one that the rest of the page may settle
    year: int | None = None  # known even when the day is in doubt; negative before the common era


# Tried when a page does not state its language.
_COMMON_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl", "ru", "tr")

_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|\.)?"
_LETTER = r"(?:[^\W\d_]|[\u0900-\u0963\u0981-\u09cd\u0e31-\u0e4e])"  # Indic and Thai vowel signs are no `\w`
_MONTH = rf"(?P<name>{_LETTER}{{3,12}}|[\u0e01-\u0e4e]{{1,3}}\.[\u0e01-\u0e4e])\.?"
_YEAR = r"(?P<year>\d{4}|(?<= )\d{3}(?! ?[a-z]))(?!\d|[.,]\d{3}|s\b)"
_ALONE = r"(?<![\dA-Za-z])(?<!\d[.,/:])"
_FORMS = [
    re.compile(form)
    for form in (
        rf"{_ALONE}(?P<year>\d{{4}})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?!\d)"
        r"(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[-+]\d\d:?\d\d)?)?",
        r"(?<!\d)(?P<year>\d{3,4}) ?[年년] ?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日号일])?",
        rf"{_ALONE}(?P<first>\d\d?)(?P<mark>[-/]|\. ?)(?P<second>\d\d?)(?P=mark)(?P<year>\d{{4}}|\d\d)(?!\d|\.\d)",
        rf"{_ALONE}{_DAY}(?: (?:day )?of | de |[ /-])?{_MONTH}(?:,? | del? | ค\.ศ\. ?|[/-]|){_YEAR}",
        rf"{_ALONE}{_DAY} {_MONTH} \((?P<year>\d{{4}})\)",
        rf"\b{_MONTH}[ -]?{_DAY}(?:, ?|[ -]){_YEAR}",
        rf"{_ALONE}(?P<year>\d{{4}})(?:[,.]? |-){_MONTH}[ -]{_DAY}(?!\d)",
        rf"{_ALONE}{_DAY}-{_MONTH}-(?P<year>\d\d)(?!\d)",
        rf"\b{_MONTH}(?:,? | of | del? |[/-])(?P<year>\d{{4}})(?!\d|s\b)",
        rf"{_ALONE}(?P<year>[12]\d{{3}})[-/](?P<month>0[1-9]|1[0-2])(?![\d/-])",
        rf"{_ALONE}(?P<month>0?[1-9]|1[0-2])/(?P<year>[12]\d{{3}})(?![\d/])",
        rf"{_ALONE}{_DAY}(?: of | de |[ -]){_MONTH}",
        rf"\b{_MONTH} {_DAY}(?!\d|[.,]\d)",
        r"(?<!\d)(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日号일]",
    )
]
_BARE_YEAR = re.compile(
    rf"{_ALONE}(?<![A-Za-z]-)(?<!\b\d\d\d-)(?:(?:AD|A\.D\.) ?(?P<ad>\d{{1,4}})\b|(?P<bc>公元前)(?P<old>\d{{1,4}})"
    r"|(?P<era_year>\d{1,4}) ?(?P<era>BCE?|B\.C\.|AD|CE)(?![A-Za-z])"
    r"|(?P<year>1\d{3}|2[01]\d\d|\d{3}(?=年))(?![\dA-Za-z]|[.,]\d|年代|['’]s)|^(?P<short>[1-9]\d\d)$)"
)
_RUNS_ON = re.compile(r"年? ?(?:[-–—~～/至]|to\b) ?(?:\d\d?(?![\d:]|[,.]\d)|present|now|today|今|$)", re.IGNORECASE)
_RUNS_FROM = re.compile(r"(?<![\d:])\d\d?(?:st|nd|rd|th)? ?(?:[-–—/&]|to|and) ?$")
# "平成10年" before a month and day, and the marks of the Buddhist, Islamic, Hebrew and Nepali eras.
_ERA_BEFORE = re.compile(r"(?:[\u4e00-\u9fff]{2}(?:\d\d?|元)年|\b(?:AH|A\.H\.|B\.E\.)|พ\.ศ\.) ?$")
_ERA_AFTER = re.compile(r" ?(?:A\.?H|B\.?[ES]|S\.?H|A\.M)\b")
_HAN_NAME = re.compile(r"(?:民国|民國|主体|主體)$")
_ARABIC = re.compile("[\u0600-\u06ff]")
_OTHER_YEARS = (range(2400, 2700), range(5600, 5900))  # today's, in the Buddhist and Hebrew calendars
_DAY_AND_WORD = re.compile(r"[0-3]?\d\.? [^\d(:;–-]{2,16}(?:\d\d? \D{2,5})?|\.? ?[^\d\s(]{3,12} [0-3]?\d\.?")
_TIME = re.compile(
    r"(?:^|T|,? (?:at |[-–] )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?"
    r"(?: ?(?P<half>[apAP])\.?[mM]\.?)? ?(?P<zone>Z|[A-Z]{2,4}|[-+]\d\d:?\d\d)?\Z"
)
_WEEKDAY = re.compile(r"\A(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:\w*day|\.)?,? ")
_OPEN = re.compile(r"\b(?:before|after) $", re.IGNORECASE)


@lru_cache(maxsize=64)
def _months_in(language: str) -> dict[str, int]:
    if not (locale := locale_of(language)):
        return {}
    months: dict[str, int] = {}
    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            months |= {fold(name).rstrip("."): number for number, name in locale.months[context][width].items()}
    return months


def _month(name: str, language: str | None, guess: bool) -> int | None:
    """Return the number of a month's name. With `guess`, try common languages if the page states none."""
    name = fold(name)
    if language and not language.lower().startswith("en"):
        return _months_in(language).get(name) or MONTH_NUMBERS.get(name)
    if name in MONTH_NUMBERS or language or not guess or len(name) < 3:
        return MONTH_NUMBERS.get(name)
    return next((number for other in _COMMON_LANGUAGES if (number := _months_in(other).get(name))), None)


def _date(
    match: re.Match[str], language: str | None, day_first: bool | None, usual_year: str | None
) -> DateInText | None:
    """Read a match of one of the `_FORMS`. Return None if its word is no month."""
    parts = match.groupdict()
    year = parts.get("year") or usual_year
    day = parts.get("day")
    month = parts.get("month")
    if name := parts.get("name"):
        # Other languages' months are English words too ("Mars 2020", "5 years ago"), so they need a full date.
        month = _month(name, language, guess=bool(day and len(parts.get("year", "")) == 4))
        if not month or (name in ("may", "march") and "year" not in parts):
            return None
    date = DateInText("", *match.span(), year=int(year) if year and len(year) > 2 else None)
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        if max(first, second) > 12 or first == second:
            day_first = first > 12
        elif day_first is None and parts["mark"][0] == ".":
            day_first = True  # nobody writes the month first with dots
        elif day_first is None:
            date.doubt = "its day and month could be either way round"
            date.is_ambiguous = True
        day, month = (first, second) if day_first else (second, first)
    if date.year is None:
        date.doubt = "its century is not given" if year else "it has no year"
        date.is_ambiguous = True
    try:
        iso = datetime.date(date.year or 2000, int(month or 1), 1 if day is None else int(day)).isoformat()
        date.iso = iso[:7] if day is None else iso
    except ValueError:
        date.doubt = "there is no such date"
        date.year = None
        date.is_ambiguous = False
    return date


def is_date(text: str) -> bool:
    """Whether a text is one date, with at most its weekday and time, even one whose day is in doubt."""
    text = _WEEKDAY.sub("", time_of_day(text)[0])
    return [(date.start, date.end) for date in find_dates(text)] == [(0, len(text))]


def time_of_day(text: str) -> tuple[str, tuple[int, ...]]:
    """Split a text into what comes before a time that ends it, and that time's hour, minute and second.

    The time is empty if there is none, or if it is in a zone other than UTC, since the next may be in another.
    """
    if not (time := _TIME.search(text)):
        return text, ()
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + (12 if time["half"] in "pP" else 0)
    is_utc = time["zone"] in (None, "Z", "UTC", "GMT", "+00:00", "+0000")
    return text[: time.start()], (hour, int(time["minute"]), int(time["second"] or 0)) if is_utc else ()


def find_dates(
    text: str, language: str | None = None, day_first: bool | None = None, usual_year: str | None = None
) -> list[DateInText]:
    """Return every date that names a month, in order. `usual_year` completes those that have no year."""
    dates = []
    for form in _FORMS:
        at = 0
        while match := form.search(text, at):
            if date := _date(match, language, day_first, usual_year):
                dates.append(date)
                text = mask(text, date.start, date.end)
                if not text.strip("\0 "):
                    return sorted(dates, key=lambda date: date.start)
            at = match.end() if date else match.start() + 1
    return sorted(dates, key=lambda date: date.start)


def with_years(text: str, dates: list[DateInText], language: str | None = None) -> list[DateInText]:
    """Add the years that stand alone to `dates`, and put a doubt on ranges, bounds and other calendars."""
    rest = text
    for date in dates:
        rest = mask(rest, date.start, date.end)
    found = list(dates)
    for match in _BARE_YEAR.finditer(rest):
        measure = measure_after(text, match.end())[0]
        if measure.power or measure.unit or measure.currency or currency_before(text, match.start())[0]:
            continue
        year = int(match["year"] or match["ad"] or match["old"] or match["era_year"] or match["short"])
        early = bool(match["bc"]) or (match["era"] or "").startswith("B")
        if year:
            found.append(DateInText(f"{year:04}", *match.span(), year=-year if early else year))
    found.sort(key=lambda date: date.start)
    for date in found:
        if sign := _other_calendar(text, date, language):
            date.doubt = f'"{sign}" seems to be of another calendar'
            date.year = None
            date.is_ambiguous = True
        elif len(date.iso) == 4 and (unread := _unread_month(text, date)):
            date.doubt = f'"{unread}" may be a day and a month'
            date.is_ambiguous = True
        elif _RUNS_ON.match(text, date.end) or _RUNS_FROM.search(text, max(0, date.start - 10), date.start):
            # "3–5 May 2020" still tells its year.
            date.doubt, date.year = "it is a range", date.year if len(date.iso) == 10 else None
        elif _OPEN.search(text, max(0, date.start - 7), date.start):
            date.doubt, date.year = "it is a bound, not a date", None
    for first, second in pairwise(found):
        first_end = first.end + 1 if text.startswith("年", first.end) else first.end
        if is_range(text, first.start, first_end, second.start):
            first.doubt = second.doubt = "it is a range"
            if first.year not in (None, second.year):
                first.year = second.year = None
    return found


def _unread_month(text: str, year: DateInText) -> str:
    """The day and the unknown word that make a whole text with this year, and so are likely the rest of its date."""
    before, after = text[: year.start].strip(), text[year.end :].strip()
    rest = before if len(after) < 3 else "" if before else after
    return rest.strip(" .,") if _DAY_AND_WORD.fullmatch(rest) else ""


def _other_calendar(text: str, date: DateInText, language: str | None) -> str:
    """The era's name, or the year, that shows a date not to be Gregorian."""
    era = _ERA_BEFORE.search(text, max(0, date.start - 8), date.start) or _ERA_AFTER.match(text, date.end)
    if era:
        return era[0].strip()
    year = date.year or 0
    is_counted_from_era = 0 < year < 1000 and _HAN_NAME.search(text, max(0, date.start - 2), date.start)
    is_far = any(year in years for years in _OTHER_YEARS)
    is_hijri = 1300 <= year < 1500 and ((language or "")[:2] in ("fa", "ar", "ps", "ur") or _ARABIC.search(text))
    return text[date.start : date.end] if is_far or is_counted_from_era or is_hijri else ""


def mask(text: str, start: int, end: int) -> str:
    """Replace a span with NUL characters, so that no pattern matches there and every position stays."""
    return text[:start] + "\0" * (end - start) + text[end:]

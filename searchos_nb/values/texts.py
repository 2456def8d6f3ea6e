"""Reading values that are words: text, categories, lists, web addresses, and yes or no."""

import re
import unicodedata
from functools import cache

from searchos_nb.text.patterns import cut_out, mask_asides
from searchos_nb.values.column import Column, Data, Unreadable

ValueSpan = tuple[Data, int, int]

_MARKS = str.maketrans(
    dict.fromkeys("‘’‚‛`´ʼ", "'")
    | dict.fromkeys("“”„«»「」『』《》", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff", "")
)
_LOOSE_SPACE = re.compile(r" (?=[^\w.])|(?<=\W) |(?<=[\u3040-\u9fff]) | (?=[\u3040-\u9fff])")
_FOOTNOTES = re.compile(r"(?:\s?\[(?:\^?\d{1,3}|[a-z]|(?:note|nb|n|注) ?\d*|citation needed)\]|[†‡])+$")
_STAND_INS = (
    r"[-–—−?.…_/\s]*",
    r"(?i:n/a|n\.a\.?|n/d|unknown|tba|tbd|tbc|no data|to be (?:announced|determined|confirmed)|#n/a"
    r"|not (?:available|applicable|known|stated|specified|provided|given|disclosed|reported|recorded|set))\.?",
    ',,|["〃]',  # a ditto mark
    "未知|不详|暂无|待定|暂无数据",
    # What a program leaves where it has failed, and a template's slot.
    r"null|NULL|\\N|000[01]-0[01]-0[01](?:[T ]00:00.*)?|NaN|undefined|\[object \w+\]|Invalid [Dd]ate",
    r"#(?:DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC|ERROR|WERT|BEZUG|ZAHL)!|#NAME\?|#NV|#{3,}|Err:\d{3}",
    r"\{\{.*\}\}|\$\{.*\}|<%.*%>",
    # What stands until a script or a click brings the value.
    r"(?i:(?:loading|please wait)(?: \w+)?(?:\.{3}|…)|[(\[](?:\w+\s)?(?:hidden|redacted|withheld)[)\]])",
    r"(?i:\[e-?mail\s(?:protected|removed)\])",
    r"(?i:.*\b(?:enable javascript|javascript (?:enabled|required))\W*(?:to \w+.*)?|.*protected from spam.*)",
    r"(?i:(?:please )?(?:click|tap|log ?in|sign ?in|subscribe) to (?:view|see|show|reveal).*)",
    r"(?i:(?:show|reveal) (?:e-?mail|phone|number|price)(?: address| number)?)",
    # A value that is masked, wholly or in part. A few stars alone are a rating.
    r"[*•]{6,}|\S*[*•]{3}\S*@\S+",
    r"(?=.*[*•xX]{3})[+(\d][*•xX\d ()-]*(?i:(?:show|reveal|view)(?: \w+)?)?",
)
_PLACEHOLDER = re.compile("|".join(_STAND_INS))
# A promise of the value. In a column that says how things stand, it is the value itself.
_PROMISE = re.compile(
    r"(?:[^\W\d]+ )?(?:coming|available) (?:soon|shortly)"
    r"|(?:details |more )?to (?:follow|come|be (?:added|advised|updated))"
    r"|not yet (?:available|known|announced|published)|check back (?:soon|later)|敬请期待",
    re.IGNORECASE,
)
_STATE_COLUMN = re.compile(r"status|state|stage|availab|stock|progress|状态", re.IGNORECASE)
_TICKS, _CROSSES = "✓✔✅☑🗸🗹√", "✗✘❌❎✕✖×⨯🗙🗴🚫⛔☐"
_YES = f"yes|y|true|included|:(?:white|heavy)_check_mark:|1|[{_TICKS}]|是|有|支持|ja|oui|sí"
_NO = f"no|n|false|not included|:x:|0|[{_CROSSES}]|否|无|不支持|不是|没有|nein|non"
_BOOL = re.compile(rf"(?:({_YES})|({_NO}))\ufe0f?(?=\**$|[.!。]$|[,;:，；](?!\d)| ?[(（\[]| [-–—] )", re.IGNORECASE)
_NO_LONGER = re.compile(r"\b(?:no longer|until|formerly|previously)\b", re.IGNORECASE)  # so the answer may have changed
_MARK_AND_WORDS = re.compile(rf"(?:([{_TICKS}])|[{_CROSSES}])\ufe0f? ((?:not )?[^\W\d]+)$", re.IGNORECASE)
_WORD_AND_MARK = re.compile(rf"([^\W\d]+) ([{_TICKS}{_CROSSES}])\ufe0f?$")
_URL = re.compile(
    r"https?://[^\s<>\"，。；）]+|(?<![\w@.:/-])(?:[a-z\d][a-z\d-]{0,62}\.){1,6}[a-z]{2,24}(?![\w@])(?:/[^\s<>\"]*)?"
)
_NEGATION = re.compile(r"\b(?:not|non|no|never|formerly|former)\b|[非不未]", re.IGNORECASE)
_STRONG_BREAK = re.compile(r"[\n;；•|]| · | / ")
_COMMA = re.compile(r"(?:,(?!\d{3}\b| ?(?:Inc|Ltd|LLC|Jr|Sr)\b)|[，、])(?: and | & )?")


def identity(data: Data) -> str:
    """Return a value without case, spacing or kinds of quote and dash, so that two spellings compare equal.

    Letters, digits and signs such as + and # all count.
    """
    if isinstance(data, tuple | list):
        return "\n".join(sorted({identity(item) for item in data}))
    if not isinstance(data, str):
        return str(int(data) if isinstance(data, float) and data.is_integer() else data).lower()
    text = " ".join(unicodedata.normalize("NFKC", data.translate(_MARKS)).casefold().split())
    return _LOOSE_SPACE.sub("", text.replace('"', "")).rstrip(".,;:。、").strip() or text


def trimmed_span(text: str) -> tuple[int, int]:
    """Return a text's span without the space around it and the footnote marks after it.

    Raises `Unreadable` if it is empty, or a placeholder such as "n/a".
    """
    start = len(text) - len(text.lstrip())
    end = len(text.rstrip())
    if text[end - 1 : end] in ("]", "†", "‡") and (notes := _FOOTNOTES.search(text, max(start + 1, end - 80), end)):
        end = notes.start()
    if is_placeholder(text[start:end]):
        raise Unreadable("it gives no value")
    return start, end


def is_placeholder(text: str) -> bool:
    """Whether a text is empty, or only marks the place of a value, as "–" and "n/a" do."""
    return len(text) < 160 and _PLACEHOLDER.fullmatch(text) is not None


def is_promise(text: str, column: Column) -> bool:
    """Whether a text such as "Coming soon" only promises the column's value."""
    if not _PROMISE.fullmatch(text.strip(" .!…()[]")):
        return False
    return not (column.choices or _STATE_COLUMN.search(column.name))


def match_choice(text: str, column: Column) -> str:
    """Return a text as the column's choices spell it. Raises `Unreadable` if it is none of them."""
    if not column.choices or text in column.choices:
        return text
    key = identity(text)
    for option in column.choices:
        if identity(option) == key:
            return option
    raise Unreadable(f"it is not one of {', '.join(column.choices)}")


def find_choices(text: str, column: Column) -> list[ValueSpan]:
    """Find the column's choices that a text names and does not deny."""
    options = "|".join(map(re.escape, sorted(column.choices, key=len, reverse=True)))
    return [
        (match_choice(match[0], column), *match.span())
        for match in re.finditer(rf"(?<![A-Za-z\d-])(?:{options})(?![A-Za-z\d+#-])", text, re.IGNORECASE)
        if not _NEGATION.search(text, max(0, match.start() - 20), match.start())
    ]


def find_bool(text: str, start: int, end: int) -> list[ValueSpan]:
    """Find a yes or a no at the start of a span."""
    if marked := _MARK_AND_WORDS.match(text, start, end):  # "✓ Included", unless the word says otherwise
        word = _BOOL.match(marked[2])
        is_ticked = marked[1] is not None
        agrees = (word[1] is not None) == is_ticked if word else not (is_ticked and _NEGATION.search(marked[2]))
        return [(is_ticked, start, end)] if agrees else []
    if marked := _WORD_AND_MARK.match(text, start, end):  # "Yes ✓"
        word = _BOOL.match(marked[1])
        is_ticked = marked[2] in _TICKS
        return [(is_ticked, start, end)] if word and (word[1] is not None) == is_ticked else []
    match = None if _NO_LONGER.search(text, start, end) else _BOOL.match(text, start, end)
    return [(match[1] is not None, *match.span())] if match else []


def find_urls(text: str) -> list[ValueSpan]:
    """Find the web addresses in a text, without the punctuation after them."""
    found: list[ValueSpan] = []
    for match in _URL.finditer(text):
        url = match[0].rstrip(".,;:!?'")
        if url.count(")") > url.count("("):
            url = url[: url.rindex(")")]
        found.append((url, match.start(), match.start() + len(url)))
    return found


@cache
def _countries_with_and() -> tuple[str, ...]:
    from babel import Locale

    parted = (name.partition(" & ") for name in Locale("en").territories.values())
    return tuple(f"{left.split()[-1]} and {right}" for left, _, right in parted if right)


def list_items(text: str, column: Column) -> tuple[str, ...]:
    """Split a text into a list's items. Commas part them only if nothing stronger does, and never in brackets."""
    masked = mask_asides(text)
    cuts = [match.span() for match in list(_STRONG_BREAK.finditer(masked)) or _COMMA.finditer(masked)]
    last = cuts[-1][1] if cuts else 0
    # "A, B and C" and "Ann Lee and Bo Ek" end in two items. "Rock and roll" is one.
    joint = r" and " if cuts else r"(?<=[a-z]) and (?=[A-Z]\S* [A-Z])"
    closed = cuts and masked[slice(*cuts[-1])] not in (",", "，")
    match = None if closed else re.compile(joint).search(masked, last)
    if match and not any(name in text[last:] for name in _countries_with_and()):
        cuts.append(match.span())
    parts = (" ".join(part.split()).strip(",") for part in cut_out(text, cuts))
    kept = (_FOOTNOTES.sub("", part) for part in parts if not is_placeholder(part))
    return tuple(dict.fromkeys(match_choice(part, column) for part in kept if part))

"""Takes the data that is written out in a page's scripts, and picks its subject and its lists. No script is run."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Literal, NamedTuple

from lxml.etree import _Element as Element

from searchos_nb.pages.json_xml import JSON_DECODER, JsonValue, flatten
from searchos_nb.pages.labels import has_digit

_MAX_LITERALS = 50  # tried in one script
_MAX_SCRIPT = 300_000  # characters; a longer script is a program, in which only strict JSON is looked for
_MAX_REFERENCES = 200_000
_MIN_ATTRIBUTE = 100  # characters; a shorter one holds settings

_ASSIGNMENT = re.compile(
    r"""(?<![\w$])([\w$]{1,60})["'\]]{0,2}\s*[=(:]\s*"""
    r"""(?:JSON\.parse\((?=["'])|(?=\[\s*(?://.{0,200}\s*+)?[\[{]|\{\s*["']|\{\s*\w+\s*:))"""
)
_HAS_RECORDS = re.compile(r"[}\]]\s*,\s*[\[{]")
_TOKEN = re.compile(
    r"""(?:\s|//[^\n]*|/\*.*?\*/)*+(?:(?P<text>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`$]*+`)"""
    r"""|(?P<word>[-+.\w$]+)|(?P<mark>[\[\]{}:,]))""",
    re.DOTALL,
)
_NUMBER = re.compile(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_ESCAPE = re.compile(r'\\x(..)|\\(.)|"', re.DOTALL)
_ANGULAR_ESCAPES = {"&q;": '"', "&s;": "'", "&l;": "<", "&g;": ">", "&a;": "&"}
_NEXT_JS_PUSH = re.compile(r'self\.__next_f\.push\(\[1, ?(?=")')
_NEXT_JS_ROW = re.compile(r"(?:^|\n)[\da-f]+:(?=[\[{])")

# A "bare" page is drawn by its scripts, so all their content is taken. A page about "one thing" gives only short lists.
PageKind = Literal["bare", "one thing", "other"]

_MAX_DEPTH = 30  # of the state that is searched
_MAX_FACTS = 40
_MAX_ASIDE = 3_000  # characters
_MAX_NESTING = 3  # of the keys under a record

_NAME_KEYS = {"name", "title", "headline"}
# A key that has one of these words is about running the page or about its visitor, and not about its subject.
_TECHNICAL_WORDS = frozenset(
    """ad ads advert analytics api auth breadcrumb breadcrumbs cache class component config consent cookie cookies csrf
    css env experiment experiments flags footer gtm guid hash header i18n icon icons image images img key layout locale
    locales logo media menu menus messages nav navigation nonce password path photo photos picture route router routes
    routing secret seo session settings share slug social src style styles targeting template theme thumbnail token
    tracking translations typename uri user uuid video videos""".split()  # noqa: SIM905
)
_MACHINE_TEXT = re.compile(
    r"(?=.*\d)(?=.*[a-zA-Z])[\w+/=:.-]{30,}|[\da-f-]{20,}|#[\da-fA-F]{3,8}|[A-Z]+(_[A-Z\d]+)+|(data:|[{\[]).*"
)
_ADDRESS = re.compile(r"(https?:)?/\S*")
_FIGURE = re.compile(r"[^\w\s]{0,2} ?\d[\d.,:TZ+ -]*\D{0,6}")


class ScriptValue(NamedTuple):
    """A value found in a script's data, with the key that it stands under."""

    name: str  # of the variable, key or attribute that it stands under
    value: JsonValue


def script_data(root: Element, names: list[str], is_shown: Callable[[str], bool], page: PageKind) -> list[ScriptValue]:
    """The records in a page's scripts that describe its subject, and the lists that hold more than it shows.

    A record describes the subject if its name or title is one of `names`.
    """
    subjects: list[ScriptValue] = []
    lists: list[ScriptValue] = []
    states = list(_script_values(root))
    for name, value in (found for state in states for found in _nested_values(*state, 0)):
        if isinstance(value, dict) and any(_is_page_name(value.get(key), names) for key in _NAME_KEYS):
            subjects.append(ScriptValue(name, _own_facts(value, 0)))
        elif (rows := _as_records(value)) and _is_worth_reading(rows, is_shown, page):
            lists.append(ScriptValue(name, list(rows)))
    if page == "bare":
        return [*subjects[:2], *lists] or [ScriptValue(name, _own_facts(value, -_MAX_DEPTH)) for name, value in states]
    fullest = max(subjects, key=lambda found: len(str(found.value)), default=None)
    facts = [ScriptValue(fullest.name, _shallowest_facts(fullest.value))] if fullest else []
    return facts + ([found for found in lists if len(str(found.value)) < _MAX_ASIDE] if page == "one thing" else lists)


def _script_values(root: Element) -> Iterator[ScriptValue]:
    """Yield the JSON and JavaScript literals in a page's scripts and attributes, each with a name."""
    stream = []
    for script in root.iter("script"):
        kind = script.get("type", "").lower()
        text = (script.text or "").strip()
        if kind.startswith("application/ld+json") or kind in ("importmap", "speculationrules"):
            continue
        if text.startswith("{&q;"):
            text = re.sub(r"&[qslga];", lambda escape: _ANGULAR_ESCAPES[escape[0]], text)
        if script.get("id") == "__NUXT_DATA__":
            yield from (ScriptValue("data", _expand_nuxt_data(value)) for _, value in _read_json("", text))
        elif "json" in kind:
            yield from _read_json(script.get("id") or "data", text)
        elif piece := _NEXT_JS_PUSH.match(text):  # Next.js sends one long text in many scripts
            stream += [value for _, value in _read_json("", text, piece.end()) if isinstance(value, str)]
        elif '":' in text or _HAS_RECORDS.search(text):
            yield from _find_literals(text)
    for row in _NEXT_JS_ROW.finditer(streamed := "".join(stream)):
        yield from _read_json("data", streamed, row.end())
    for text in root.xpath("//@*[starts-with(., '{\"') or starts-with(., '[{')]"):
        name = text.attrname.removeprefix("data-").lstrip(":")
        is_props = name in ("props", "page", "react-props")
        if is_props or (len(text) > _MIN_ATTRIBUTE and _HAS_RECORDS.search(text)):
            yield from _read_json("data" if is_props else name, str(text))


def _read_json(name: str, text: str, at: int = 0) -> Iterator[ScriptValue]:
    """Yield the JSON value that starts at an offset, or nothing if it is malformed."""
    with suppress(ValueError, RecursionError):
        yield ScriptValue(name, JSON_DECODER.raw_decode(text, at)[0])


def _find_literals(script: str) -> Iterator[ScriptValue]:
    """Yield the objects and arrays that a script assigns to a name or passes to a function."""
    at = 0
    for _ in range(_MAX_LITERALS):
        if not (found := _ASSIGNMENT.search(script, at)):
            return
        at = found.end()
        try:
            value, at = JSON_DECODER.raw_decode(script, at)
        except (ValueError, RecursionError):
            if len(script) > _MAX_SCRIPT:
                continue
            try:
                value, at = _read_javascript(script, at)
            except (ValueError, RecursionError):
                continue
        yield from _read_json(found[1], value) if isinstance(value, str) else [ScriptValue(found[1], value)]


def _read_javascript(script: str, at: int) -> tuple[JsonValue, int]:
    """Parse a literal in JavaScript's looser syntax, and give where it ends. Raises ValueError if it holds code."""
    pieces: list[str] = []
    depth = 0
    while token := _TOKEN.match(script, at):
        at = token.end()
        mark = token["mark"]
        if mark:
            if mark in "[{":
                depth += 1
            elif mark in "]}":
                depth -= 1
            if mark in "]}" and pieces[-1:] == [","]:
                pieces.pop()
            pieces.append(mark)
        elif text := token["text"]:
            pieces.append(f'"{_ESCAPE.sub(_as_json_escape, text[1:-1])}"')
        else:
            word = token["word"]
            following = _TOKEN.match(script, at)
            if _NUMBER.fullmatch(word) or (following and following["mark"] == ":"):
                pieces.append(json.dumps(word))
            else:
                pieces.append(word if word in ("true", "false") else "null")  # a variable's value is unknown
        if depth <= 0:
            return JSON_DECODER.decode(" ".join(pieces)), at
    raise ValueError("it is not a literal")


def _as_json_escape(escape: re.Match[str]) -> str:
    if escape[1]:
        return f"\\u00{escape[1]}"
    letter = escape[2] or '"'
    return f"\\{letter}" if letter in '"\\/bfnrtu' else letter


def _expand_nuxt_data(flat: JsonValue) -> JsonValue:
    """Rebuild Nuxt's data as a tree. It is sent as one list, whose items refer to one another by index."""
    items = flat if isinstance(flat, list) else []
    left = _MAX_REFERENCES

    def at(place: JsonValue, path: tuple[int, ...]) -> JsonValue:
        nonlocal left
        left -= 1
        number = int(place) if isinstance(place, str) and place.isdecimal() and len(place) < 10 else len(items)
        if number >= len(items) or number in path or left < 0:
            return None
        item = items[number]
        path = (*path, number)
        if isinstance(item, dict):
            return {key: at(inner, path) for key, inner in item.items()}
        if not isinstance(item, list):
            return item
        if len(item) == 2 and isinstance(item[0], str) and item[0].isalpha():  # a type's name, and its content
            return item[1] if item[0] == "Date" else at(item[1], path)
        return [at(inner, path) for inner in item]

    return at("0", ())


def _shallowest_facts(record: JsonValue) -> JsonValue:
    """A limited number of a record's facts, with its own before those of its parts."""
    facts = [(key, value) for key, value in flatten(record) if len(str(value)) < _MAX_ASIDE or isinstance(value, str)]
    return dict(sorted(facts, key=lambda fact: fact[0].count(" > "))[:_MAX_FACTS])


def _nested_values(name: str, value: JsonValue, depth: int) -> Iterator[ScriptValue]:
    """Yield a value and each object and array inside it, but for those under technical keys."""
    if depth > _MAX_DEPTH:
        return
    yield ScriptValue(name, value)
    if isinstance(value, dict):
        for key, inner in value.items():
            if isinstance(inner, dict | list) and inner and not _is_technical(key):
                yield from _nested_values(key if key.isidentifier() else name, inner, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            if isinstance(inner, dict | list):
                yield from _nested_values(name, inner, depth + 1)


@lru_cache(maxsize=4096)
def _words(key: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall(r"i18n|[A-Z]?[a-z]+|[A-Z]+(?![a-z])", key))


def _is_technical(key: str) -> bool:
    return not _TECHNICAL_WORDS.isdisjoint(_words(key))


def _is_page_name(value: JsonValue, names: list[str]) -> bool:
    return isinstance(value, str) and " ".join(value.casefold().split()) in names


def _own_facts(value: JsonValue, depth: int) -> JsonValue:
    """A value without its ids, addresses and technical keys, and without lists of records, which are read apart."""
    if isinstance(value, str):
        return None if _MACHINE_TEXT.fullmatch(value[:200]) or _ADDRESS.fullmatch(value) else value
    if isinstance(value, list):
        items: list[JsonValue] = [item for inner in value if (item := _own_facts(inner, depth + 1))]
        if all(isinstance(item, str) for item in items):
            return items
        return items[0] if len(items) == 1 else None
    if not isinstance(value, dict) or depth >= _MAX_NESTING:
        return None
    kept = ((key, _own_facts(inner, depth + 1)) for key, inner in value.items() if not _is_internal(key))
    return {key: inner for key, inner in kept if inner}


def _is_internal(key: str) -> bool:
    return key.startswith(("_", "$", "@")) or _is_technical(key) or _words(key)[-1:] in (("id",), ("ids",))


def _as_records(value: JsonValue) -> list[dict[str, JsonValue]]:
    """The records of an array, or of an object that keeps them under their ids, if they share their keys."""
    value = _records_of_arrays(value) or value
    if not isinstance(value, dict | list):
        return []
    items = list(value.values()) if isinstance(value, dict) else value
    records = [item for item in items if isinstance(item, dict)]
    if len(records) < 2 or len(records) < len(items):
        return []
    shared = Counter(key for record in records for key in record)
    if 2 * sum(count for count in shared.values() if count >= 0.8 * len(records)) < shared.total():
        return []
    if isinstance(value, dict) and not all(has_digit(key) for key in value):
        return []
    rows = []
    for record in records:
        if isinstance(row := _own_facts(record, 0), dict):
            flags = {key: inner for key, inner in record.items() if isinstance(inner, bool) and not _is_internal(key)}
            address = record.get("url") or record.get("href")
            rows.append(row | flags | ({"url": address} if isinstance(address, str) else {}))
    return rows


def _records_of_arrays(value: JsonValue) -> list[JsonValue]:
    """Turn rows that are arrays into records, with the names from a list beside them or from the first row."""
    lists = [inner for inner in value.values() if isinstance(inner, list) and inner] if isinstance(value, dict) else []
    options = [(list(map(_column_name, names)), rows) for rows in lists if isinstance(rows[0], list) for names in lists]
    if isinstance(value, list) and len(value) > 2:
        top = [row for row in value[:2] if isinstance(row, list)]
        has_figures = [any(isinstance(cell, str) and _FIGURE.fullmatch(cell) for cell in row) for row in top]
        options = [(list(map(_column_name, top[0])), value[1:])] if has_figures == [False, True] else []
    for names, rows in options:
        cells = [row for row in rows if isinstance(row, list) and len(row) == len(names)]
        if all(names) and len(cells) == len(rows):
            return [dict(zip(names, row, strict=True)) for row in cells]
    return []


def _column_name(column: JsonValue) -> str:
    names = [column.get(key) for key in ("title", "label", "name")] if isinstance(column, dict) else [column]
    return next((name for name in names if isinstance(name, str)), "")


def _is_worth_reading(rows: list[dict[str, JsonValue]], is_shown: Callable[[str], bool], page: PageKind) -> bool:
    """Whether a list of records in a script is content.

    A list is content if it has a column of names, and beside it figures that the page does not show.
    """
    sample = rows[:: max(1, len(rows) // 10)] + rows[-1:]
    columns: dict[str, list[str]] = {}
    for row in sample:
        for key, value in flatten(row):
            if isinstance(value, str) and key != "url":
                columns.setdefault(key, []).append(value)
    varied = [texts for texts in columns.values() if len(set(texts)) > 1 and 2 * len(texts) > len(sample)]
    figures = [texts for texts in varied if all(map(_FIGURE.fullmatch, texts))]
    if page == "bare":
        return len(varied) > 1
    if len(varied) < 2 or not figures or (len(figures) == len(varied) and len(rows) < 5):
        return False
    if page == "one thing" and 2 * len(figures) < len(columns):
        return False  # teasers and comments
    return not all(is_shown(text) for texts in varied for text in texts)

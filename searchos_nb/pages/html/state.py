"""Picks from the data in a page's scripts what a reader would want: the page's subject and its lists."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from lxml.etree import _Element as Element

from searchos_nb.pages.html.scripts import script_values
from searchos_nb.pages.records import Value, flatten

# A "bare" page is drawn by its scripts, so all that reads as content is taken. Beside "one thing", lists are asides.
PageKind = Literal["bare", "one thing", "other"]

MAX_DEPTH = 30  # of the state that is searched
_MAX_FACTS = 40
_MAX_ASIDE = 3_000  # characters
_MAX_NESTING = 3  # of the keys under a record

_NAME_KEYS = {"name", "title", "headline"}
# Keys, by any of their words, of what runs the page or belongs to its visitor.
_MACHINERY = frozenset(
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
    name: str  # the key that it stands under
    value: Value


def script_data(root: Element, names: list[str], is_shown: Callable[[str], bool], page: PageKind) -> list[ScriptValue]:
    """The records that have one of the page's names, and the lists that hold more than the page shows."""
    subjects: list[ScriptValue] = []
    lists: list[ScriptValue] = []
    states = list(script_values(root))
    for name, value in (found for state in states for found in _descend(*state, 0)):
        if isinstance(value, dict) and any(_is_name(value.get(key), names) for key in _NAME_KEYS):
            subjects.append(ScriptValue(name, _content(value, 0)))
        elif (rows := _rows(value)) and _is_worth_reading(rows, is_shown, page):
            lists.append(ScriptValue(name, list(rows)))
    if page == "bare":
        return [*subjects[:2], *lists] or [ScriptValue(name, _content(value, -MAX_DEPTH)) for name, value in states]
    fullest = max(subjects, key=lambda found: len(str(found.value)), default=None)
    facts = [ScriptValue(fullest.name, _nearest_facts(fullest.value))] if fullest else []
    return facts + ([found for found in lists if len(str(found.value)) < _MAX_ASIDE] if page == "one thing" else lists)


def _nearest_facts(record: Value) -> Value:
    """A record's own facts before those of its parts, as many as do not drown the page."""
    facts = [(key, value) for key, value in flatten(record) if len(str(value)) < _MAX_ASIDE or isinstance(value, str)]
    return dict(sorted(facts, key=lambda fact: fact[0].count(" > "))[:_MAX_FACTS])


def _descend(name: str, value: Value, depth: int) -> Iterator[ScriptValue]:
    """Every object and array outside the machinery."""
    if depth > MAX_DEPTH:
        return
    yield ScriptValue(name, value)
    if isinstance(value, dict):
        for key, inner in value.items():
            if isinstance(inner, dict | list) and inner and not _is_machinery(key):
                yield from _descend(key if key.isidentifier() else name, inner, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            if isinstance(inner, dict | list):
                yield from _descend(name, inner, depth + 1)


@lru_cache(maxsize=4096)
def _words(key: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall(r"i18n|[A-Z]?[a-z]+|[A-Z]+(?![a-z])", key))


def _is_machinery(key: str) -> bool:
    return not _MACHINERY.isdisjoint(_words(key))


def _is_name(value: Value, names: list[str]) -> bool:
    return isinstance(value, str) and " ".join(value.casefold().split()) in names


def _content(value: Value, depth: int) -> Value:
    """A record's own facts. Its lists of records are found apart."""
    if isinstance(value, str):
        return None if _MACHINE_TEXT.fullmatch(value[:200]) or _ADDRESS.fullmatch(value) else value
    if isinstance(value, list):
        items: list[Value] = [item for inner in value if (item := _content(inner, depth + 1))]
        return items if all(isinstance(item, str) for item in items) else items[0] if len(items) == 1 else None
    if not isinstance(value, dict) or depth >= _MAX_NESTING:
        return None
    kept = ((key, _content(inner, depth + 1)) for key, inner in value.items() if not _is_internal(key))
    return {key: inner for key, inner in kept if inner}


def _is_internal(key: str) -> bool:
    return key.startswith(("_", "$", "@")) or _is_machinery(key) or _words(key)[-1:] in (("id",), ("ids",))


def _rows(value: Value) -> list[dict[str, Value]]:
    """The records of an array, or of an object that keeps them under their ids, if they share their keys."""
    value = _named_rows(value) or value
    items = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    records = [item for item in items if isinstance(item, dict)]
    if len(records) < 2 or len(records) < len(items):
        return []
    shared = Counter(key for record in records for key in record)
    if 2 * sum(count for count in shared.values() if count >= 0.8 * len(records)) < shared.total():
        return []
    if isinstance(value, dict) and not all(any(map(str.isdigit, key)) for key in value):
        return []
    rows = []
    for record in records:
        if isinstance(row := _content(record, 0), dict):
            flags = {key: inner for key, inner in record.items() if isinstance(inner, bool) and not _is_internal(key)}
            address = record.get("url") or record.get("href")
            rows.append(row | flags | ({"url": address} if isinstance(address, str) else {}))
    return rows


def _named_rows(value: Value) -> list[Value]:
    """The records of rows that are lists. Their columns' names are in a list beside them, or in the first row."""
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


def _column_name(column: Value) -> str:
    names = [column.get(key) for key in ("title", "label", "name")] if isinstance(column, dict) else [column]
    return next((name for name in names if isinstance(name, str)), "")


def _is_worth_reading(rows: list[dict[str, Value]], is_shown: Callable[[str], bool], page: PageKind) -> bool:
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

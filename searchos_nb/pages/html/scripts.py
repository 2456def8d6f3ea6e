"""Takes the data that is written out in a page's scripts and attributes. No script is run."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from lxml.etree import _Element as Element

from searchos_nb.pages.records import DECODER, Value

Named = tuple[str, Value]  # with the name of the variable, key or attribute that it is given to

_MAX_LITERALS = 50  # tried in one script
_MAX_SCRIPT = 300_000  # characters; a longer script is a program, in which only strict JSON is looked for
_MAX_REFERENCES = 200_000
_MIN_ATTRIBUTE = 100  # characters; a shorter one holds settings

_START = re.compile(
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
_STREAMED = re.compile(r'self\.__next_f\.push\(\[1, ?(?=")')
_STREAMED_ROW = re.compile(r"(?:^|\n)[\da-f]+:(?=[\[{])")


def script_values(root: Element) -> Iterator[Named]:
    stream = []
    for script in root.iter("script"):
        kind, text = script.get("type", "").lower(), (script.text or "").strip()
        if kind.startswith("application/ld+json") or kind in ("importmap", "speculationrules"):
            continue
        if text.startswith("{&q;"):
            text = re.sub(r"&[qslga];", lambda escape: _ANGULAR_ESCAPES[escape[0]], text)
        if script.get("id") == "__NUXT_DATA__":
            yield from (("data", _dereferenced(value)) for _, value in _decoded("", text))
        elif "json" in kind:
            yield from _decoded(script.get("id") or "data", text)
        elif piece := _STREAMED.match(text):  # Next.js sends one long text in many scripts
            stream += [value for _, value in _decoded("", text, piece.end()) if isinstance(value, str)]
        elif '":' in text or _HAS_RECORDS.search(text):
            yield from _literals(text)
    for row in _STREAMED_ROW.finditer(streamed := "".join(stream)):
        yield from _decoded("data", streamed, row.end())
    for text in root.xpath("//@*[starts-with(., '{\"') or starts-with(., '[{')]"):
        name = text.attrname.removeprefix("data-").lstrip(":")
        is_props = name in ("props", "page", "react-props")
        if is_props or (len(text) > _MIN_ATTRIBUTE and _HAS_RECORDS.search(text)):
            yield from _decoded("data" if is_props else name, str(text))


def _decoded(name: str, text: str, at: int = 0) -> Iterator[Named]:
    with suppress(ValueError, RecursionError):
        yield name, DECODER.raw_decode(text, at)[0]


def _literals(script: str) -> Iterator[Named]:
    at = 0
    for _ in range(_MAX_LITERALS):
        if not (found := _START.search(script, at)):
            return
        at = found.end()
        try:
            value, at = DECODER.raw_decode(script, at)
        except (ValueError, RecursionError):
            if len(script) > _MAX_SCRIPT:
                continue
            try:
                value, at = _javascript(script, at)
            except (ValueError, RecursionError):
                continue
        yield from _decoded(found[1], value) if isinstance(value, str) else [(found[1], value)]


def _javascript(script: str, at: int) -> tuple[Value, int]:
    """A literal in JavaScript's looser syntax, and where it ends. Raises ValueError where it holds code."""
    pieces: list[str] = []
    depth = 0
    while token := _TOKEN.match(script, at):
        at, mark = token.end(), token["mark"]
        if mark:
            depth += (mark in "[{") - (mark in "]}")
            if mark in "]}" and pieces[-1:] == [","]:
                pieces.pop()
            pieces.append(mark)
        elif text := token["text"]:
            pieces.append(f'"{_ESCAPE.sub(_as_json_escape, text[1:-1])}"')
        else:
            word, following = token["word"], _TOKEN.match(script, at)
            is_text = _NUMBER.fullmatch(word) or (following and following["mark"] == ":")
            pieces.append(json.dumps(word) if is_text else word if word in ("true", "false") else "null")
        if depth <= 0:
            return DECODER.decode(" ".join(pieces)), at
    raise ValueError("it is not a literal")


def _as_json_escape(escape: re.Match[str]) -> str:
    if escape[1]:
        return f"\\u00{escape[1]}"
    letter = escape[2] or '"'
    return f"\\{letter}" if letter in '"\\/bfnrtu' else letter


def _dereferenced(flat: Value) -> Value:
    """Nuxt's data as a tree. It comes as one list, in which each object and array gives its parts by their places."""
    items, left = flat if isinstance(flat, list) else [], _MAX_REFERENCES

    def at(place: Value, path: tuple[int, ...]) -> Value:
        nonlocal left
        left -= 1
        number = int(place) if isinstance(place, str) and place.isdecimal() and len(place) < 10 else len(items)
        if number >= len(items) or number in path or left < 0:
            return None
        item, path = items[number], (*path, number)
        if isinstance(item, dict):
            return {key: at(inner, path) for key, inner in item.items()}
        if not isinstance(item, list):
            return item
        if len(item) == 2 and isinstance(item[0], str) and item[0].isalpha():  # a type's name, and its content
            return item[1] if item[0] == "Date" else at(item[1], path)
        return [at(inner, path) for inner in item]

    return at("0", ())

"""Reads JSON and XML, whose keys become labels and whose lists of records become tables."""

import json
import re
from collections.abc import Iterator
from typing import TypeAlias

from lxml import etree

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages import limits
from searchos_nb.pages.nodes import Block, Box, Definition, Grid, Node, Tree, blocks, has_content, one_line

JsonValue: TypeAlias = "str | bool | list[JsonValue] | dict[str, JsonValue] | None"

# Numbers stay as they were written, so that a quote matches its source.
JSON_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)

_HAS_MORE = re.compile(r"has_?(?:more|next(?:_?page)?)$", re.IGNORECASE)
_LEADS_ON = re.compile(
    r"(?i)next=(?:http|[/?])|next_?(?:page|cursor|url|link|token)(?:_?token|_?url)?=(?!0$|-1$|false$)."
)
_TOTAL = re.compile(r"total(?:_?(?:count|items|results))?$", re.IGNORECASE)
_HEADERS = ("columns", "fields", "headers")  # keys of the names for a list of rows beside them


def read_json(text: str, by_line: bool) -> Tree:
    """Read JSON, or JSON Lines if `by_line`, into a tree. Raises UnreadablePage."""
    values: list[JsonValue] = []
    for number, part in enumerate(text.split("\n") if by_line else [text]):
        try:
            values.append(load_json(part) if part.strip() else None)
        except json.JSONDecodeError as error:
            cause = f"it is not valid JSON ({error.msg} in line {number + error.lineno})"
            raise UnreadablePage(cause, "bad_reply") from error
    whole = values if by_line else values[0]
    return Tree(json_to_nodes(whole), decimal=".", shortfalls=_further_pages(whole))


def _further_pages(reply: JsonValue) -> list[str]:
    """A sentence if a reply with a list says that it is one page of several, as `"has_more": true` does."""
    entries = dict(flatten(reply))
    length = max((len(value) for value in entries.values() if isinstance(value, list)), default=0)
    stated = {path: str(value).lower() for path, value in entries.items() if value is not None and _is_scalar(value)}
    if not length or any(value == str(length) for path, value in stated.items() if _TOTAL.search(path)):
        return []
    flags = {path: value in ("true", "1", "y", "yes") for path, value in stated.items() if _HAS_MORE.search(path)}
    signs = flags or {path: bool(_LEADS_ON.search(f"{path}={value}")) for path, value in stated.items()}
    paths = [one_line(path) for path, is_set in signs.items() if is_set]
    return [f'Its "{path}" says that the list goes on in a further reply, which was not read.' for path in paths[:1]]


def load_json(text: str) -> JsonValue:
    """Parse JSON text into nested dicts, lists and plain values."""
    value: JsonValue = JSON_DECODER.decode(text)
    return value


def json_to_nodes(value: JsonValue, depth: int = 0) -> list[Node]:
    """Turn a JSON value into nodes: an object's keys become labels, and a list of records becomes a table."""
    limits.check(depth, limits.MAX_DEPTH, "values inside one another")
    if isinstance(value, dict):
        names = next((value[key] for key in _HEADERS if key in value), None)
        entries = ((one_line(key), json_to_nodes(_as_records(inner, names), depth + 1)) for key, inner in value.items())
        return [Definition(Block(key or '""'), nodes, is_data=True) for key, nodes in entries if nodes]
    if not isinstance(value, list):
        return [] if value is None else blocks(json.dumps(value) if isinstance(value, bool) else value)
    items = [item for item in value if item is not None]
    if items and all(isinstance(item, dict) for item in items):
        return _records_to_table([dict(flatten(item, "", depth)) for item in items], depth)
    if items and all(isinstance(item, list) and all(map(_is_scalar, item)) for item in items):
        rows = [[Box(json_to_nodes(cell)) for cell in item] for item in items if isinstance(item, list)]
        return [Grid(rows)] if has_content(rows) else []
    nodes = [node for item in items for node in json_to_nodes(item, depth + 1)]
    if all(isinstance(node, Block) for node in nodes):
        return blocks("\n".join(node.text for node in nodes if isinstance(node, Block)))
    return nodes


def _as_records(rows: JsonValue, names: JsonValue) -> JsonValue:
    """Rows as records, if each is a list with a value for each of some names (not letters). Any other value stays."""
    if not (isinstance(rows, list) and isinstance(names, list)):
        return rows
    keys = dict.fromkeys(name for name in names if isinstance(name, str) and len(name) > 1)
    lists = [row for row in rows if isinstance(row, list) and len(row) == len(keys) == len(names)]
    return [dict(zip(keys, row, strict=True)) for row in lists] if len(lists) == len(rows) else rows


def _is_scalar(value: JsonValue) -> bool:
    return not isinstance(value, list | dict)


def flatten(value: JsonValue, path: str = "", depth: int = 0) -> Iterator[tuple[str, JsonValue]]:
    """The values inside nested objects, each with its keys joined by " > "."""
    limits.check(depth, limits.MAX_DEPTH, "values inside one another")
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from flatten(inner, f"{path} > {key}" if path else key, depth + 1)
    else:
        yield path, value


def _records_to_table(records: list[dict[str, JsonValue]], depth: int) -> list[Node]:
    """A table with a row for each record, and a column for each key that any of them has."""
    names = list(dict.fromkeys(name for record in records for name in record))
    limits.check(len(names) * len(records), limits.MAX_CELLS, "table cells")
    rows = [[Box(json_to_nodes(record.get(name), depth + 2)) for name in names] for record in records]
    if not has_content(rows):
        return []
    return [Grid([[Box(blocks(name), is_header=True) for name in names], *rows], role="data")]


def read_xml(body: bytes) -> Tree:
    """Read XML into a tree. Elements that repeat, such as a feed's entries, become rows, and the others fields."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
    value = _xml_value(etree.fromstring(body.lstrip(), parser), 0)
    inner = value.get("channel", value) if isinstance(value, dict) else None
    title = inner.get("title") if isinstance(inner, dict) else None
    return Tree(json_to_nodes(value), " ".join(title.split()) if isinstance(title, str) else "")


def _xml_value(element: etree._Element, depth: int) -> JsonValue:
    """An element in the shape of JSON: its text, or else its attributes and children by their names."""
    limits.check(depth, limits.MAX_DEPTH, "elements inside one another")
    children = [child for child in element if isinstance(child.tag, str)]
    if (element.text or "").strip() or any((child.tail or "").strip() for child in children):
        return " ".join("".join(element.itertext()).split())
    found: dict[str, list[JsonValue]] = {_without_namespace(name): [value] for name, value in element.items()}
    for child in children:
        found.setdefault(_without_namespace(str(child.tag)), []).append(_xml_value(child, depth + 1))
    return {name: values[0] if len(values) == 1 else values for name, values in found.items()} or None


def _without_namespace(name: str) -> str:
    return name.rpartition("}")[2]

"""Reads JSON: an array of records becomes a table, and an object becomes fields."""

import json
from collections.abc import Iterator
from typing import TypeAlias

from searchos_nb.pages import limits
from searchos_nb.pages.nodes import Block, Box, Entry, Grid, Node, blocks, one_line

Value: TypeAlias = "str | bool | list[Value] | dict[str, Value] | None"

_ABOUT_THE_SITE = {"BreadcrumbList", "WebSite", "SiteNavigationElement", "ImageObject"}


def load(text: str) -> Value:
    """Numbers stay as they were written, so that a quote matches its source."""
    value: Value = json.loads(text, parse_int=str, parse_float=str, parse_constant=str, strict=False)
    return value


def to_nodes(value: Value, depth: int = 0) -> list[Node]:
    limits.check(depth, limits.MAX_DEPTH, "values inside one another")
    if isinstance(value, dict):
        entries = ((one_line(key), to_nodes(inner, depth + 1)) for key, inner in value.items())
        return [Entry(Block(key or '""'), nodes, is_data=True) for key, nodes in entries if nodes]
    if not isinstance(value, list):
        return [] if value is None else blocks(json.dumps(value) if isinstance(value, bool) else value)
    items = [item for item in value if item is not None]
    if items and all(isinstance(item, dict) for item in items):
        return _records([dict(_flatten(item, "", depth)) for item in items], depth)
    if items and all(isinstance(item, list) and all(map(_is_scalar, item)) for item in items):
        rows = [[Box(to_nodes(cell)) for cell in item] for item in items if isinstance(item, list)]
        return [Grid(rows)] if any(box.nodes for row in rows for box in row) else []
    nodes = [node for item in items for node in to_nodes(item, depth + 1)]
    if all(isinstance(node, Block) for node in nodes):
        return blocks("\n".join(node.text for node in nodes if isinstance(node, Block)))
    return nodes


def linked_data(text: str) -> list[Node]:
    """The things that a page's JSON-LD describes, each under the name of its type."""
    try:
        value = load(text)
    except ValueError:
        return []  # a browser shows the page all the same
    if isinstance(value, dict):
        value = value.get("@graph", [value])
    nodes: list[Node] = []
    for thing in value if isinstance(value, list) else [value]:
        if isinstance(thing, dict):
            kind = thing.get("@type")
            name = str(kind[0] if isinstance(kind, list) and kind else kind or "Thing")
            if name not in _ABOUT_THE_SITE:
                nodes += to_nodes({name: _without_keywords(thing)})
    return nodes


def _without_keywords(value: Value) -> Value:
    if isinstance(value, dict):
        if "@value" in value:
            return value["@value"]
        return {key: _without_keywords(inner) for key, inner in value.items() if not key.startswith("@")}
    if isinstance(value, list):
        return _without_keywords(value[0]) if len(value) == 1 else [_without_keywords(item) for item in value]
    return value


def _is_scalar(value: Value) -> bool:
    return not isinstance(value, list | dict)


def _flatten(value: Value, path: str, depth: int) -> Iterator[tuple[str, Value]]:
    limits.check(depth, limits.MAX_DEPTH, "values inside one another")
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flatten(inner, f"{path} > {key}" if path else key, depth + 1)
    else:
        yield path, value


def _records(records: list[dict[str, Value]], depth: int) -> list[Node]:
    names = list(dict.fromkeys(name for record in records for name in record))
    limits.check(len(names) * len(records), limits.MAX_CELLS, "table cells")
    rows = [[Box(to_nodes(record.get(name), depth + 2)) for name in names] for record in records]
    if not any(box.nodes for row in rows for box in row):
        return []
    return [Grid([[Box(blocks(name), is_header=True) for name in names], *rows], role="data")]

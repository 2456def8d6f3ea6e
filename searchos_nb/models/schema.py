"""A pydantic model as the smallest JSON schema that does its job."""

from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import BaseModel

Node = dict[str, Any]

_UNUSED = {"title", "default", "discriminator", "uniqueItems", "$defs"}
_SCALARS = [{"type": name} for name in ("string", "integer", "number", "boolean", "null")]


class Shape(NamedTuple):
    name: str
    schema: Node
    strict: bool  # false if it has a part that strict mode cannot state: a mapping, a fixed tuple or Any


@lru_cache(128)
def shape_of(reply: type[BaseModel], *, strict: bool) -> Shape:
    """OpenAI's strict mode makes every field required. Descriptions of fields are kept, but not docstrings."""
    all_required = strict
    full = reply.model_json_schema()
    definitions: dict[str, Node] = full.get("$defs", {})
    shared: dict[str, Node] = {}

    def compact(node: Node) -> Node:
        nonlocal strict
        node = {keyword: value for keyword, value in node.items() if keyword not in _UNUSED}
        if "$ref" in node:
            return resolve(node)
        if "properties" in node:
            fields = {name: compact(field) for name, field in node["properties"].items()}
            required = list(fields) if all_required else node.get("required", [])
            return {"type": "object", "properties": fields, "required": required, "additionalProperties": False}
        if choices := node.pop("anyOf", None) or node.pop("oneOf", None):
            choices = [compact(choice) for choice in choices]
            if all(choice in _SCALARS for choice in choices):
                return {"type": [choice["type"] for choice in choices], **node}
            return {"anyOf": choices, **node}
        if "const" in node:
            node["enum"] = [node.pop("const")]
        for keyword in ("items", "additionalProperties"):
            if isinstance(node.get(keyword), dict):
                node[keyword] = compact(node[keyword])
        if "prefixItems" in node:
            node["prefixItems"] = [compact(item) for item in node["prefixItems"]]
        strict = strict and node.get("type", "object") != "object" and "prefixItems" not in node
        return node

    def resolve(node: Node) -> Node:
        reference = node.pop("$ref")
        name = reference.rpartition("/")[2]
        definition = {keyword: value for keyword, value in definitions[name].items() if keyword != "description"}
        if str(full).count(repr(reference)) == 1:
            return compact(definition) | node
        if name not in shared:
            shared[name] = {}  # it may refer to itself
            shared[name] = compact(definition)
        return {"anyOf": [{"$ref": reference}], **node} if node else {"$ref": reference}  # a $ref must stand alone

    schema = compact(definitions[reply.__name__] if "$ref" in full else full)
    name = "".join(letter if letter.isascii() and letter.isalnum() else "_" for letter in reply.__name__)[:64]
    return Shape(name, schema | {"$defs": shared} if shared else schema, strict)

"""Structured replies: the JSON schema that a model is sent, and parsing what it writes into the object asked for."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

SchemaNode = dict[str, Any]

_DROPPED_KEYWORDS = {"title", "default", "discriminator", "uniqueItems", "$defs"}
_SCALARS = [{"type": name} for name in ("string", "integer", "number", "boolean", "null")]

T = TypeVar("T", bound=BaseModel)

_TAG = r"(?:think|thinking|reasoning|thought)"
# Some chat templates open the tag themselves, so that the reply only closes it.
_THOUGHTS = re.compile(rf"\A.*?</{_TAG}>|\A\s*<{_TAG}>.*", re.DOTALL | re.IGNORECASE)
_OBJECT = re.compile(r'\{\s*["}]')
_DECODER = json.JSONDecoder(strict=False)  # models copy line breaks into strings

# Pydantic's names for mistakes that a server which enforced the schema could not have let through.
_SCHEMA_ERRORS = re.compile(r"missing|enum|literal_error|extra_forbidden|union_tag_.*|.*_type|(int|float|bool)_parsing")


class JsonSchema(NamedTuple):
    """A schema, with the fields that `response_format` takes."""

    name: str
    schema: SchemaNode
    strict: bool  # false if it has a part that strict mode cannot state: a mapping, a fixed tuple or Any


@lru_cache(128)
def json_schema_of(reply: type[BaseModel], *, strict: bool) -> JsonSchema:
    """The smallest JSON schema for a pydantic model. Descriptions of fields are kept, but not docstrings.

    With `strict`, every field is required, as OpenAI's strict mode demands.
    """
    full = reply.model_json_schema()
    compactor = _SchemaCompactor(full, all_required=strict)
    schema = compactor.compact(full["$defs"][reply.__name__] if "$ref" in full else full)
    if compactor.shared:
        schema |= {"$defs": compactor.shared}
    name = re.sub(r"[^0-9A-Za-z]", "_", reply.__name__)[:64]
    return JsonSchema(name, schema, strict and compactor.fits_strict_mode)


class _SchemaCompactor:
    """Rewrites the nodes of one of pydantic's schemas in fewer tokens."""

    def __init__(self, full: SchemaNode, *, all_required: bool) -> None:
        self._full = full
        self._all_required = all_required
        self.shared: dict[str, SchemaNode] = {}  # the definitions that are used more than once
        self.fits_strict_mode = True

    def compact(self, node: SchemaNode) -> SchemaNode:
        node = {keyword: value for keyword, value in node.items() if keyword not in _DROPPED_KEYWORDS}
        if "$ref" in node:
            return self._resolve(node)
        if "properties" in node:
            fields = {name: self.compact(field) for name, field in node["properties"].items()}
            required = list(fields) if self._all_required else node.get("required", [])
            return {"type": "object", "properties": fields, "required": required, "additionalProperties": False}
        if choices := node.pop("anyOf", None) or node.pop("oneOf", None):
            choices = [self.compact(choice) for choice in choices]
            if all(choice in _SCALARS for choice in choices):
                return {"type": [choice["type"] for choice in choices], **node}
            return {"anyOf": choices, **node}
        if "const" in node:
            node["enum"] = [node.pop("const")]
        for keyword in ("items", "additionalProperties"):
            if isinstance(node.get(keyword), dict):
                node[keyword] = self.compact(node[keyword])
        if "prefixItems" in node:
            node["prefixItems"] = [self.compact(item) for item in node["prefixItems"]]
        if node.get("type", "object") == "object" or "prefixItems" in node:
            self.fits_strict_mode = False
        return node

    def _resolve(self, node: SchemaNode) -> SchemaNode:
        """Put a definition in the place of its only reference, or else keep it among the shared ones."""
        reference = node.pop("$ref")
        name = reference.rpartition("/")[2]
        definition = dict(self._full["$defs"][name])
        definition.pop("description", None)
        if str(self._full).count(repr(reference)) == 1:
            return self.compact(definition) | node
        if name not in self.shared:
            self.shared[name] = {}  # it may refer to itself
            self.shared[name] = self.compact(definition)
        return {"anyOf": [{"$ref": reference}], **node} if node else {"$ref": reference}  # a $ref must stand alone


class SchemaMismatch(ValueError):
    """A reply so far from the schema that the model may never have been shown it."""


def without_thoughts(text: str) -> str:
    """A reply without the <think> block that some models put first."""
    text = text.strip()
    try:
        _DECODER.decode(text)
    except (ValueError, RecursionError):
        return _THOUGHTS.sub("", text, count=1).strip()
    return text  # a tag inside it is quoted from a page


def parse_reply(text: str, reply: type[T]) -> T:
    """Find the object in a reply: of several, the last that fits. Raises ValueError, with words meant for the model."""
    faults = []
    for candidate in reversed(list(_json_objects(without_thoughts(text)))):
        try:
            return _validate(candidate, reply)
        except ValueError as fault:
            faults.append(fault)
    raise faults[0] if faults else SchemaMismatch("It holds no JSON object.")


def _json_objects(text: str) -> Iterator[dict[str, object]]:
    """The top-level JSON objects in a text, among fences and chatter. No part of a broken object or a list counts."""
    if text.removeprefix("```").removeprefix("json").lstrip().startswith("["):
        return
    end = 0
    while opening := _OBJECT.search(text, end):
        try:
            found, end = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError) as error:
            raise SchemaMismatch(f"It is not valid JSON: {error}.") from None
        yield found


def _validate(found: dict[str, object], reply: type[T]) -> T:
    try:
        # Half a surrogate pair is valid JSON, but cannot be stored.
        answer = reply.model_validate_json(json.dumps(found, ensure_ascii=False).encode(errors="replace"))
    except ValidationError as error:
        faults = error.errors()
        words = "; ".join(f"{'.'.join(map(str, fault['loc'])) or 'reply'}: {fault['msg']}" for fault in faults[:5])
        kind = SchemaMismatch if any(_SCHEMA_ERRORS.fullmatch(fault["type"]) for fault in faults) else ValueError
        raise kind(f"{words}.") from None
    if found and not answer.model_fields_set:  # the defaults would pass for "nothing found"
        raise SchemaMismatch("It has none of the schema's fields.")
    return answer

"""From what a model wrote to the object that was asked for."""

import json
import re
from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel, ValidationError

T = TypeVar("T", bound=BaseModel)

_TAG = r"(?:think|thinking|reasoning|thought)"
# Some chat templates open the tag themselves, so that the reply only closes it.
_THOUGHTS = re.compile(rf"\A.*?</{_TAG}>|\A\s*<{_TAG}>.*", re.DOTALL | re.IGNORECASE)
_OBJECT = re.compile(r'\{\s*["}]')
_DECODER = json.JSONDecoder(strict=False)  # models copy line breaks into strings

# Pydantic's names for mistakes that a server which enforced the schema could not have let through.
_MISSHAPEN = re.compile(r"missing|enum|literal_error|extra_forbidden|union_tag_.*|.*_type|(int|float|bool)_parsing")


class Misshapen(ValueError):
    """A reply by a model that may never have seen the schema."""


def without_thoughts(text: str) -> str:
    text = text.strip()
    try:
        _DECODER.decode(text)
    except (ValueError, RecursionError):
        return _THOUGHTS.sub("", text, count=1).strip()
    return text  # a tag inside it is quoted from a page


def parse(text: str, reply: type[T]) -> T:
    """Raises ValueError, with words meant for the model. Of several objects, the last that fits is the answer."""
    faults = []
    for candidate in reversed(list(_objects(without_thoughts(text)))):
        try:
            return _validate(candidate, reply)
        except ValueError as fault:
            faults.append(fault)
    raise faults[0] if faults else Misshapen("It holds no JSON object.")


def _objects(text: str) -> Iterator[dict[str, object]]:
    """Those at the top level, among fences and chatter. No part of a broken object or of a list counts."""
    if text.removeprefix("```").removeprefix("json").lstrip().startswith("["):
        return
    end = 0
    while opening := _OBJECT.search(text, end):
        try:
            found, end = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError) as error:
            raise Misshapen(f"It is not valid JSON: {error}.") from None
        yield found


def _validate(found: dict[str, object], reply: type[T]) -> T:
    try:
        # Half a surrogate pair is valid JSON, but cannot be stored.
        answer = reply.model_validate_json(json.dumps(found, ensure_ascii=False).encode(errors="replace"))
    except ValidationError as error:
        faults = error.errors()
        words = "; ".join(f"{'.'.join(map(str, fault['loc'])) or 'reply'}: {fault['msg']}" for fault in faults[:5])
        kind = Misshapen if any(_MISSHAPEN.fullmatch(fault["type"]) for fault in faults) else ValueError
        raise kind(f"{words}.") from None
    if found and not answer.model_fields_set:  # the defaults would pass for "nothing found"
        raise Misshapen("It has none of the schema's fields.")
    return answer

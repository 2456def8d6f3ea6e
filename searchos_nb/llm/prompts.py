"""Builds prompts: their messages, the fence around text from the web, and keeping them within a size."""

import re
from collections.abc import Awaitable, Callable
from functools import cache
from importlib.resources import files
from typing import Literal, TypedDict, TypeVar

from searchos_nb.errors import ModelError

T = TypeVar("T")


class Message(TypedDict):
    """One message of a chat, in the form that a model's API takes."""

    role: Literal["system", "user", "assistant"]
    content: str


def utf8_size(text: str) -> int:
    """A text's size in UTF-8 bytes, which prompts are measured in: 1 for a Latin letter and 3 for a CJK character."""
    return len(text.encode(errors="replace"))


@cache
def _instructions(package: str, names: tuple[str, ...]) -> str:
    return "\n".join((files(package) / "prompts" / f"{name}.md").read_text(encoding="utf-8") for name in names).strip()


def build_prompt(package: str, names: tuple[str, ...], *parts: str) -> list[Message]:
    """Build a prompt: instructions from a package's prompt files, and then `parts` as the user's message.

    Put what changes most last, for the sake of providers' prompt caches.
    """
    particulars = "\n\n".join(filter(None, parts))
    return [{"role": "system", "content": _instructions(package, names)}, {"role": "user", "content": particulars}]


def fenced(text: str) -> str:
    """Wrap text from the web in <web> tags, which mark it as data. It cannot close the tags itself."""
    return "<web>\n" + re.sub(r"<(?=\s*/?\s*web\b)", "‹", text, flags=re.IGNORECASE) + "\n</web>"


def clip(text: str, most: int, *, flat: bool = True) -> str:
    """Cut a text to `most` bytes, on one line if `flat`. Bytes follow the cost in tokens better than characters do."""
    data = (" ".join(text.split()) if flat else text).encode(errors="replace")
    return data[: max(0, most)].decode(errors="ignore") + ("…" if len(data) > most else "")


async def retry_if_too_large(attempt: Callable[[], Awaitable[T]]) -> T:
    """Run `attempt` again if its prompt overflows the model's window. It is allowed a smaller one each time."""
    for _ in range(2):
        try:
            return await attempt()
        except ModelError as error:
            if error.fault != "too_large":
                raise
    return await attempt()

"""Works out what a Word file's fields show: their results, and none of their codes."""

import re
from dataclasses import dataclass, field

from lxml.etree import _Element as Element

from searchos_nb.pages.office.symbols import symbol
from searchos_nb.pages.office.word_markup import LEFT_OUT, W, is_on, setting

_SYMBOL_CODE = re.compile(r'\s*SYMBOL\s+(0x[\da-f]{1,4}|\d{1,5})\b(?:.*\\f\s*"([^"]*)")?', re.IGNORECASE)
# A list has no unfilled state, so a form's author makes its first entry a prompt, and sets that apart or words it so.
_PROMPT = re.compile(
    r"\s*([-–—<\[(_.*]+\s*[^\W\d]|(please|select|choose|pick|click|bitte)\b|请选择)|.*(\.\.\.|…)$", re.I
)


@dataclass
class _Field:
    """A field that has begun. Its code comes first, and then, after a separator, its result."""

    begin: Element
    code: list[Element] = field(default_factory=list)
    result: list[Element] | None = None


def field_texts(body: Element) -> dict[Element, str]:
    """The text to show for each part of a run that a field changes.

    That is nothing for a part of a code, as a nested field's result is, and the value for the start of a field that
    stores no result. A field that never ends changes nothing, or it would hide the rest of the file.
    """
    texts: dict[Element, str] = {}
    if next(body.iter(f"{W}fldChar"), None) is None:
        return texts
    opened: list[_Field] = []
    for part in body.iter(*(W + name for name in ("fldChar", "instrText", "t", "sym", "noBreakHyphen"))):
        mark = part.get(f"{W}fldCharType")
        if not (mark or opened) or next(part.iterancestors(*LEFT_OUT), None) is not None:
            continue
        if mark == "begin":
            opened.append(_Field(part))
        elif opened and mark == "separate":
            opened[-1].result = []
        elif opened and mark == "end":
            ended = opened.pop()
            texts.update(dict.fromkeys(ended.code, ""))
            result = ended.result or []
            if not any(piece.tag != f"{W}t" or (piece.text or "").strip() for piece in result):
                texts[ended.begin] = _unstored_result(ended)
                result.append(ended.begin)
            if opened:
                _current_parts(opened[-1]).extend(result)
        elif opened:
            _current_parts(opened[-1]).append(part)
    return texts


def _current_parts(opened: _Field) -> list[Element]:
    return opened.code if opened.result is None else opened.result


def _unstored_result(ended: _Field) -> str:
    """What Word draws for a form's check box or drop-down list, or for a SYMBOL field."""
    if (form := ended.begin.find(f"{W}ffData")) is None:
        if not (code := _SYMBOL_CODE.match("".join(part.text or "" for part in ended.code))):
            return ""
        return symbol(int(code[1], 10 if code[1].isdecimal() else 16), code[2] or "")
    if form.find(f"{W}checkBox") is not None:
        state = "default" if setting(form, "checkBox", "checked") is None else "checked"
        return "☑" if is_on(form, "checkBox", state) else "☐"
    entries = {str(n): entry.get(f"{W}val", "") for n, entry in enumerate(form.iter(f"{W}listEntry"))}
    if _PROMPT.match(entries.get("0", "")):
        del entries["0"]
    return entries.get(setting(form, "ddList", "result") or setting(form, "ddList", "default") or "0", "")

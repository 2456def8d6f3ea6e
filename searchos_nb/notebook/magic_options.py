"""Reads a magic's options. They stand before or after its words, which are taken exactly as typed."""

import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any

from searchos_nb.errors import BadInput
from searchos_nb.settings import Budget

Options = Mapping[str, Callable[[str], Any] | None]  # how each value is read; None for a switch

LEADING_OPTION = re.compile(r"\s*--([a-z][\w-]*)")
TRAILING_OPTION = re.compile(r"(?<=\s)--([a-z][\w-]*)(?=[\s=]|$)")
VALUE = re.compile(r"""(?:=|\s+)(?:"([^"]*)"|'([^']*)'|(?!--)(\S+))""")


def parse_list(text: str) -> list[str]:
    """Split a list at its commas, except those inside brackets, as in "Area (km², land)"."""
    return [name.strip() for name in re.split(r"[,，](?![^()]*\))", text) if name.strip()]


def parse_number(text: str) -> float:
    """Read a number, which may have a dollar sign in front."""
    return float(text.removeprefix("$"))


TURNS_OFF = {"draft": "start", "no-fetch": "fetch"}
BUDGET: Options = {"usd": parse_number, "tokens": int, "calls": int, "searches": int, "seconds": parse_number}
WEB: Options = {"sources": parse_list, "allow": parse_list, "block": parse_list, "fresh": None}
BRIEF: Options = {"rounds": int, "breadth": int, "results": int, "pages": int, "no-fetch": None, **WEB}
RESEARCH: Options = {
    "columns": parse_list,
    "key": parse_list,
    "rows": parse_list,
    "model": str,
    "effort": str,
    "agents": int,
    "draft": None,
    **WEB,
    **BUDGET,
}


def take_leading(line: str, known: Options, variables: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
    """The leading options, and the rest of the line. A value of `$name` is that variable."""
    options: dict[str, Any] = {}
    while match := LEADING_OPTION.match(line):
        name = match[1]
        line = line[match.end() :]
        if name not in known:
            advice = get_close_matches(name, known, 1) or known
            raise BadInput(f"There is no option --{name}. Try {', '.join(f'--{other}' for other in advice)}.")
        if (read := known[name]) is None:
            options[name] = True
        elif value := VALUE.match(line):
            options[name] = _parse_value(name, value, read, variables)
            line = line[value.end() :]
        else:
            raise BadInput(f"--{name} needs a value.")
    return options, line.strip()


def take_trailing(text: str, known: Options, variables: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
    """The options that follow the words, and the words. `--force`, being no option of ours, is one of the words."""
    ours = (match for match in TRAILING_OPTION.finditer(text) if get_close_matches(match[1], known, 1, cutoff=0.8))
    if not (first := next(ours, None)):
        return {}, text
    words = text[: first.start()].rstrip()
    tail = text[first.start() :].rstrip()
    options, rest = take_leading(tail, known, variables)
    if rest or tail.endswith(("?", "？")):
        raise BadInput(
            f"{first[0]} stands inside the question. Move it to the front, or put it in quotes if it is no option."
        )
    return options, words


def take_options(line: str, known: Options, variables: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
    """The options on both sides of the words, and the words."""
    before, rest = take_leading(line, known, variables)
    after, words = take_trailing(rest, known, variables)
    return before | after, words


def _parse_value(name: str, match: re.Match[str], read: Callable[[str], Any], variables: Mapping[str, Any]) -> Any:
    """An option's value: the variable that an unquoted `$name` names, or else what `read` makes of the text."""
    double_quoted, single_quoted, bare = match.groups()
    text = double_quoted or single_quoted or bare or ""
    if bare and text.startswith("$") and text[1:].isidentifier():
        if text[1:] not in variables:
            raise BadInput(f"--{name} names the variable {text[1:]}, which is not defined.")
        return variables[text[1:]]
    if bare and text.endswith(","):  # the rest of the list would be taken for the question
        raise BadInput(f'Put the value of --{name} in quotes, as in --{name} "a, b".')
    try:
        return read(text)
    except ValueError:
        kind = "whole number" if read is int else "number"
        raise BadInput(f"--{name} needs a {kind}, not {text!r}.") from None


def to_arguments(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options as `research` and `brief` take them."""
    given = {name: value for name, value in options.items() if name not in (*BUDGET, *TURNS_OFF)}
    if limits := {name: options[name] for name in BUDGET if name in options}:
        given["budget"] = Budget(**limits)
    return given | {argument: False for name, argument in TURNS_OFF.items() if name in options}

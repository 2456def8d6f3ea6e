"""All output goes through here, so that text from pages stays text in a terminal."""

import argparse
import io
import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NoReturn, TypeAlias

from rich.console import Console
from rich.table import Table
from rich.text import Text

from searchos_nb.errors import BadInput

if TYPE_CHECKING:
    Commands: TypeAlias = argparse._SubParsersAction["Parser"]
else:
    Commands = argparse.Action

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
PIPE_WIDTH = 1000  # wide enough that another program gets a line for each row

# What a terminal obeys, and what reorders the text around it.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# The library's remedies name Python calls.
_SHELL_WORDS = {
    r"(?:call )?resume\(budget=(?:searchos\.)?Budget\((\w+)=([\d.]+)\)\)": r"`searchos resume --\1 \2`",
    r"\bresume\(\)": "`searchos resume`",
    r"\bhistory\(\)": "`searchos history`",
    r"\bfresh=True": "--fresh",
    r"(?:(?<=as )|(?<=in ))(key|context)=": r"--\1",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def prepare() -> None:
    """Files and pipes get UTF-8 whatever the locale, and a terminal a stand-in for what it cannot show."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def harmless(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def line(value: object, style: str = "") -> Text:
    """A value on one line. Rich reads no markup in a Text."""
    return Text(harmless(" ".join(str(value).split())), style)


def console(*, stderr: bool = False) -> Console:
    is_piped = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=PIPE_WIDTH if is_piped else None)


def say(message: str) -> None:
    """One line on standard error."""
    for python, shell in _SHELL_WORDS.items():
        message = re.sub(python, shell, message)
    print(line(message).plain, file=sys.stderr, flush=True)


def print_text(text: str) -> None:
    print(harmless(text).rstrip("\n"))


def print_markdown(text: str) -> None:
    """Formatted in a terminal, and as it is for a file or a pipe."""
    if sys.stdout.isatty():
        from searchos_nb.cli.markdown import WholeMarkdown

        console().print(WholeMarkdown(harmless(text), hyperlinks=False))
    else:
        print_text(text)


def print_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=1, default=str)
    print(_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, pad_edge=False, show_header=any(headers))
    for header in headers:
        table.add_column(line(header), overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else line(cell) for cell in row))
    with (screen := console()).capture() as captured:
        screen.print(table)
    print("\n".join(text.rstrip() for text in captured.get().splitlines()))

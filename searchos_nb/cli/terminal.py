"""Prints and prompts. All output goes through here, so that text from pages stays text in a terminal."""

import argparse
import io
import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import NoReturn

from rich.console import Console
from rich.table import Table
from rich.text import Text

from searchos_nb.errors import BadInput

# Exit statuses.
FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130

PIPE_WIDTH = 1000  # wide enough that another program gets a line for each row

# What a terminal obeys, and what reorders the text around it.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# The library's remedies name Python calls.
_SHELL_WORDS = {
    r"(?:call )?resume\(budget=(?:searchos\.)?Budget\((\w+)=([\d.]+)\)\)": r"`searchos resume --\1 \2`",
    r"\bresume\(\)": "`searchos resume`",
    r"\bhistory\(\)": "`searchos history`",
    r"\b(fresh|overwrite)=True": r"--\1",
    r"load\(\) (?:it|the session) with sources=": "name them with --source",
    r" Then load\(\) the session again\.": "",
    r"(?:(?<=as )|(?<=in ))(key|context)=": r"--\1",
}


class CommandParser(argparse.ArgumentParser):
    """An argument parser that raises BadInput, so that its errors are printed as all others are."""

    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def set_output_encoding() -> None:
    """Set the output's encoding: UTF-8 for files and pipes, and in a terminal a stand-in for what it cannot show."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def without_controls(text: str) -> str:
    """Replace the characters that a terminal would obey."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(value: object, style: str = "") -> Text:
    """A value as one line of harmless text, in which Rich reads no markup."""
    return Text(without_controls(" ".join(str(value).split())), style)


def console(*, stderr: bool = False) -> Console:
    """A Rich console that reads no markup, and does not wrap lines for a pipe."""
    is_piped = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=PIPE_WIDTH if is_piped else None)


def print_stderr(message: str) -> None:
    """Print one line on standard error, with any remedy in it reworded for the command line."""
    for python, shell in _SHELL_WORDS.items():
        message = re.sub(python, shell, message)
    print(one_line(message).plain, file=sys.stderr, flush=True)


def read_answer(prompt: str) -> str:
    """Print a prompt and read an answer. Raises EOFError if the input has ended."""
    print(without_controls(prompt), end="" if sys.stdin.isatty() else "\n", file=sys.stderr, flush=True)
    return input().strip()


def print_text(text: str) -> None:
    """Print text on standard output, with the characters that a terminal would obey replaced."""
    print(without_controls(text).rstrip("\n"))


def print_json(value: object) -> None:
    """Print a value as JSON, with control characters escaped."""
    text = json.dumps(value, ensure_ascii=False, indent=1, default=str)
    print(_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows in aligned columns, under the headers unless all are blank."""
    table = Table(box=None, pad_edge=False, show_header=any(headers))
    for header in headers:
        table.add_column(one_line(header), overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else one_line(cell) for cell in row))
    with (screen := console()).capture() as captured:
        screen.print(table)
    print("\n".join(text.rstrip() for text in captured.get().splitlines()))

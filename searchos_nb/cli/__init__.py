"""The `searchos` command. Results go to standard output, and all else to standard error."""

import argparse
import difflib
import os
import sys
from collections.abc import Collection, Sequence
from importlib.metadata import version

from searchos_nb.cli import brief, lab, research, sessions, setup, skills, terminal
from searchos_nb.errors import BadInput, SearchOSError


def main(arguments: Sequence[str] | None = None) -> int:
    terminal.prepare()
    try:
        options = parse(sys.argv[1:] if arguments is None else arguments)
        status: int = options.perform(options)
        sys.stdout.flush()
    except SearchOSError as error:
        terminal.say(str(error))
        return terminal.BAD_INPUT if isinstance(error, BadInput) else terminal.FAILED
    except KeyboardInterrupt:
        terminal.say("Interrupted.")
        return terminal.INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has seen enough; Python would flush to it again on exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return terminal.FAILED
    return status


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = terminal.Parser(
        prog="searchos",
        description="Turn a question into a table in which every value has a quote.",
        epilog='`searchos "a question"` means `run`. Each command has its own --help.',
    )
    parser.add_argument("--version", action="version", version=f"searchos {version('searchos-nb')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (research, brief, lab, setup, sessions, skills):
        module.add_commands(commands)
    return parser.parse_args(_with_command(arguments, commands.choices))


def _with_command(arguments: Sequence[str], commands: Collection[str]) -> list[str]:
    first = arguments[0] if arguments else "help"
    if first in commands or first in ("-h", "--help", "--version"):
        return list(arguments)
    if first == "help":
        return [*arguments[1:], "--help"]
    if first.isascii() and first.isalpha():  # a mistyped command must not start a paid run
        close = difflib.get_close_matches(first.lower(), commands, n=1)
        hint = f"Did you mean `searchos {close[0]}`?" if close else "To ask a question, put it in quotation marks."
        raise BadInput(f"There is no command {first!r}. {hint}")
    return ["run", *arguments]

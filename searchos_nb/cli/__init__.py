"""The `searchos` command. Results go to standard output, and all else to standard error."""

import argparse
import difflib
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pkgutil import resolve_name

from searchos_nb.cli import terminal
from searchos_nb.errors import BadInput, SearchOSError

# Each with the function that sets up its parser. Only the one that is run is imported, since that takes seconds.
COMMANDS = {
    "demo": ("sessions:configure_demo", "fill a cited table from the sample pages, with no key"),
    "run": ("sessions:configure_run", "research a question, or fill the gaps of a sheet"),
    "resume": ("sessions:configure_resume", "carry on with a session that was stopped or ran out of budget"),
    "refresh": ("sessions:configure_refresh", "fetch a session's sources again, and read those that changed"),
    "brief": ("brief:configure_brief", "survey an open question in quoted sentences, with no model"),
    "lab": ("servers:configure_lab", "copy the example notebooks here, and open JupyterLab"),
    "mcp": ("servers:configure_mcp", "serve an assistant over the Model Context Protocol, on stdio"),
    "setup": ("setup:configure_setup", "choose a model, a search service and a budget; test and save them"),
    "doctor": ("setup:configure_doctor", "check each piece"),
    "trust": ("setup:configure_trust", "review this folder's settings, and let them use your keys and money"),
    "history": ("sessions:configure_history", "list the sessions in the workspace, the latest first"),
    "export": ("sessions:configure_export", "write a session's result with its citations"),
    "skills": ("setup:configure_skills", "list the skills, and turn them on or off"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and give its exit status."""
    terminal.set_output_encoding()
    try:
        args = parse_arguments(sys.argv[1:] if arguments is None else arguments)
        status: int = args.handler(args)
        sys.stdout.flush()
    except SearchOSError as error:
        terminal.print_stderr(str(error))
        return terminal.BAD_INPUT if isinstance(error, BadInput) else terminal.FAILED
    except KeyboardInterrupt:
        terminal.print_stderr("Interrupted.")
        return terminal.INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has seen enough; Python would flush to it again on exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return terminal.FAILED
    return status


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    """Parse the command line, importing only the command that it names. The result's `handler` runs it."""
    parser = terminal.CommandParser(
        prog="searchos",
        description="Turn a question into a table in which every value has a quote.",
        epilog='`searchos "a question"` means `run`. Each command has its own --help.',
    )
    parser.add_argument("--version", action="version", version=f"searchos {version('searchos-nb')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    words = _with_command(arguments)
    for name, (configure, purpose) in COMMANDS.items():
        command = commands.add_parser(name, help=purpose)
        if name == words[0]:
            resolve_name(f"{__name__}.{configure}")(command)
    return parser.parse_args(words)


def _with_command(arguments: Sequence[str]) -> list[str]:
    """The arguments with a command in front: `run` for a bare question. Raises BadInput for a mistyped one."""
    first = arguments[0] if arguments else "help"
    if first in COMMANDS or first in ("-h", "--help", "--version"):
        return list(arguments)
    if first == "help":
        return [*arguments[1:], "--help"]
    if first.isascii() and first.isalpha():  # a mistyped command must not start a paid run
        close = difflib.get_close_matches(first.lower(), COMMANDS, n=1)
        hint = f"Did you mean `searchos {close[0]}`?" if close else "To ask a question, put it in quotation marks."
        raise BadInput(f"There is no command {first!r}. {hint}")
    return ["run", *arguments]

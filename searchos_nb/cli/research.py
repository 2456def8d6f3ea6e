"""`demo`, `run` and `resume`."""

import argparse
import io
from collections.abc import Callable
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from searchos_nb.cli import options as shared
from searchos_nb.cli import results, terminal
from searchos_nb.cli.rows import enrich_file
from searchos_nb.cli.sessions import add_session_argument, open_session
from searchos_nb.errors import BadInput
from searchos_nb.session import Session, research
from searchos_nb.session.sample import sample
from searchos_nb.settings import Settings

DEMO_QUESTION = "Which lakes in Switzerland are larger than 10 km²? Columns: Lake, Area (km²), Maximum depth (m)"
DEMO_KEEPS = ("home", "reader", "variables")  # of the user's settings: they say where things are, not what to do


def add_commands(commands: terminal.Commands) -> None:
    demo = commands.add_parser("demo", help="fill a cited table from the sample pages, with no key")
    results.add_output_options(demo)
    demo.set_defaults(perform=_demo)

    run = commands.add_parser("run", help="research a question, or fill the gaps of a sheet")
    run.add_argument("question", nargs="?")
    table = run.add_argument_group("the table", "Each but --rows may be repeated.")
    several: dict[str, Any] = {"action": "append", "metavar": "NAME"}
    table.add_argument("-c", "--column", dest="columns", help="a name, or NAME:TYPE as in Depth:number", **several)
    table.add_argument("-k", "--key", help="a column that tells rows apart", **several)
    table.add_argument("--row", help="a row to look up; with rows given, no others are sought", **several)
    table.add_argument(
        "--rows",
        type=lambda name: Path(name).expanduser(),
        metavar="FILE",
        help="a CSV or XLSX file whose gaps are to be filled",
    )
    table.add_argument("--context", help="a column of that file that tells namesakes apart", **several)
    shared.add_source_options(run)
    shared.add_model_options(run)
    shared.add_budget_options(run)
    results.add_output_options(run)
    run.add_argument("--fresh", action="store_true", help="start again, though the same command was run before")
    run.set_defaults(perform=_run)

    resume = commands.add_parser("resume", help="carry on with a session that was stopped or ran out of budget")
    add_session_argument(resume)
    shared.add_budget_options(resume)
    results.add_output_options(resume)
    resume.set_defaults(perform=_resume)


def _demo(options: argparse.Namespace) -> int:
    defaults = {name: field.default for name, field in Settings.model_fields.items() if name not in DEMO_KEEPS}
    defaults["sources"] = [sample()]
    session = research(DEMO_QUESTION, fresh=True, **defaults)
    if not options.quiet:
        terminal.say(f"Asking the sample pages: {DEMO_QUESTION}")
    return results.finish(session, options)


def _run(options: argparse.Namespace) -> int:
    columns = [shared.read_column(column) for column in options.columns or ()]
    chosen: dict[str, Any] = shared.model_settings(options) | shared.source_settings(options)
    chosen |= {"budget": shared.budget_of(options, Settings.read(**chosen).budget), "fresh": options.fresh}
    if options.rows and options.row:
        raise BadInput("Give the rows either with --rows FILE or with --row, not both.")
    if options.rows:
        results.refuse_overwriting(options.rows, options.output)
        chosen["question"] = options.question
        session = _begin(lambda: enrich_file(options.rows, columns, options.key, options.context, **chosen))
    elif options.context:
        raise BadInput("--context names a column of the file that --rows gives.")
    elif options.question is None:
        raise BadInput("Give a question in quotation marks, or --rows FILE. See `searchos run --help`.")
    else:
        session = _begin(lambda: research(options.question, columns or None, options.key, options.row, **chosen))
    return results.finish(session, options)


def _begin(start: Callable[[], Session]) -> Session:
    """Running a command again after Ctrl-C carries on."""
    with redirect_stderr(io.StringIO()) as said:  # that it attached, in Python's words
        session = start()
    if said.getvalue():
        terminal.say(said.getvalue())
    return session.resume() if session.status in ("stopped", "paused") and not session.read_only else session


def _resume(options: argparse.Namespace) -> int:
    return results.finish(open_session(options.session).resume(shared.budget_of(options)), options)

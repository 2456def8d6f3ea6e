"""The commands that start, carry on, list and export sessions: demo, run, resume, refresh, history and export."""

import argparse
import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Callable
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from searchos_nb.cli import options as shared
from searchos_nb.cli import results, terminal
from searchos_nb.errors import BadInput
from searchos_nb.report import FORMATS
from searchos_nb.session import Session, history, load, research
from searchos_nb.session.exporting import inputs_of
from searchos_nb.session.rows_file import enrich_file
from searchos_nb.session.sample import sample
from searchos_nb.settings import EFFORTS, Budget, Settings

DEMO_QUESTION = "Which lakes in Switzerland are larger than 10 km²? Columns: Lake, Area (km²), Maximum depth (m)"
DEMO_KEEPS = ("home", "reader", "variables")  # of the user's settings: they say where things are, not what to do

QUESTION_SHOWN = 80  # characters


def add_demo(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos demo`, which runs the example session."""
    results.add_output_options(parser)
    parser.set_defaults(perform=_demo)


def add_run(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos run`, which researches a question or fills a table."""
    parser.add_argument("question", nargs="?")
    table = parser.add_argument_group("the table", "Each but --rows may be repeated.")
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
    shared.add_source_options(parser)
    shared.add_model_options(parser)
    shared.add_budget_options(parser)
    results.add_output_options(parser)
    parser.add_argument("--fresh", action="store_true", help="start again, though the same command was run before")
    parser.set_defaults(perform=_run)


def add_resume(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos resume`, which carries on a saved session."""
    _add_carrying_on(parser)
    parser.set_defaults(perform=_resume)


def add_refresh(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos refresh`, which brings a saved session up to date."""
    _add_carrying_on(parser)
    parser.set_defaults(perform=_refresh)


def _add_carrying_on(parser: argparse.ArgumentParser) -> None:
    add_session_argument(parser)
    shared.add_source_options(parser)
    shared.add_model_options(parser)
    shared.add_budget_options(parser)
    results.add_output_options(parser)


def _demo(options: argparse.Namespace) -> int:
    defaults = {name: field.default for name, field in Settings.model_fields.items() if name not in DEMO_KEEPS}
    effort = EFFORTS[defaults["effort"]]
    defaults |= {"sources": [sample()], "budget": Budget(effort.usd, effort.tokens, seconds=effort.seconds)}
    results.check_outputs(options)
    session = research(DEMO_QUESTION, fresh=True, **defaults)
    if not options.quiet:
        terminal.print_stderr(f"Asking the sample pages: {DEMO_QUESTION}")
    return results.finish(session, options)


def _run(options: argparse.Namespace) -> int:
    columns = [shared.read_column(column) for column in options.columns or ()]
    chosen: dict[str, Any] = shared.model_settings(options) | shared.source_settings(options)
    chosen |= {"budget": shared.budget_of(options), "fresh": options.fresh}
    if options.rows and options.row:
        raise BadInput("Give the rows either with --rows FILE or with --row, not both.")
    named = [Path(source).expanduser() for source in chosen["sources"] or () if "://" not in source]
    results.check_outputs(options, [*filter(None, [options.rows]), *named])
    if options.rows:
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
    """Start a session. If the same command was interrupted before, attach to its session and carry on."""
    with redirect_stderr(io.StringIO()) as said:  # that it attached, in Python's words
        session = start()
    if said.getvalue():
        terminal.print_stderr(said.getvalue())
    return session.resume() if session.status in ("stopped", "paused") and not session.read_only else session


def _resume(options: argparse.Namespace) -> int:
    return results.finish(_open(options).resume(shared.budget_of(options)), options)


def _refresh(options: argparse.Namespace) -> int:
    session = _open(options).refresh(shared.budget_of(options))
    return results.finish(session, options, _changes)


def _changes(session: Session) -> str:
    counts = Counter(session.diff()["change"])
    return f"Values changed: {counts['changed']:,}, added: {counts['added']:,}, removed: {counts['removed']:,}."


def _open(options: argparse.Namespace) -> Session:
    session = open_session(options.session, **shared.source_settings(options), **shared.model_settings(options))
    results.check_outputs(options, inputs_of(session))
    return session


def add_history(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos history`, which lists the saved sessions."""
    parser.add_argument("--json", action="store_true")
    parser.set_defaults(perform=_history)


def add_export(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos export`, which writes out a saved session's results."""
    add_session_argument(parser)
    parser.add_argument("file", nargs="?", type=results.export_path, help="its suffix picks the format")
    results.add_output_options(parser, progress=False)
    parser.set_defaults(perform=_export)


def add_session_argument(parser: argparse.ArgumentParser) -> None:
    """Add the optional argument that says which saved session a command works on."""
    parser.add_argument("session", nargs="?", help="an id, the start of one, or an exported ZIP; by default the latest")


def open_session(name: str | None, **options: Any) -> Session:
    """Load a session by its id, the start of its id, or a ZIP's path. With no name, load the latest."""
    options = {option: value for option, value in options.items() if value is not None}
    if name and not re.fullmatch("[0-9a-z]+", name):  # a whole id needs no listing, which reads every session
        return load(name, **options)
    ids = [found for found in history()["id"] if found.startswith(name or "")]
    if not ids and not name:
        raise BadInput("There is no session in this workspace yet. `searchos run` makes one.")
    if name and len(ids) > 1:
        raise BadInput(f"{len(ids)} sessions begin with {name!r}. Give more of the id.")
    return load(ids[0] if ids else str(name), **options)


def _history(options: argparse.Namespace) -> int:
    sessions = history()
    if options.json:
        terminal.print_json(json.loads(sessions.to_json(orient="records", date_format="iso")))
    elif sessions.empty:
        terminal.print_stderr("There is no session in this workspace yet.")
    else:
        rows = map(_history_row, sessions.astype(object).where(sessions.notna(), None).to_dict("records"))
        terminal.print_table(("Session", "Updated", "Status", "Rows", "Cost", "Question"), rows)
    return 0


def _history_row(session: dict[Any, Any]) -> tuple[object, ...]:
    updated = f"{session['updated'].to_pydatetime().astimezone():%Y-%m-%d %H:%M}" if session["updated"] else ""
    question = terminal.line(session["question"] or session["stop_reason"])
    question.truncate(QUESTION_SHOWN, overflow="ellipsis")
    cost = "unknown" if session["usd"] is None else f"${session['usd']:.2f}"
    return session["id"], updated, session["status"], session["rows"] or 0, cost, question


def _export(options: argparse.Namespace) -> int:
    name, paths = options.session, [*filter(None, [options.file]), *options.output]
    if name and not paths and Path(name).suffix.lower() in FORMATS and not zipfile.is_zipfile(name):
        paths, name = [Path(name)], None  # `searchos export lakes.xlsx`
    session = open_session(name)
    for path in paths:
        terminal.print_stderr(f"Wrote {session.export(path, options.overwrite)} from session {session.id}.")
    if not paths:
        results.print_result(session, options.format)
    return 0

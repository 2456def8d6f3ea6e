"""The commands that start, carry on, list and export sessions: demo, run, resume, refresh, history, export."""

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

from searchos_nb.cli import options, results, terminal
from searchos_nb.errors import BadInput
from searchos_nb.report import FORMATS
from searchos_nb.session import Session, history, load, research
from searchos_nb.session.exporting import inputs_of
from searchos_nb.session.rows_file import enrich_file
from searchos_nb.session.sample import sample
from searchos_nb.settings import EFFORTS, Budget, Settings

DEMO_QUESTION = "Which lakes in Switzerland are larger than 10 km²? Columns: Lake, Area (km²), Maximum depth (m)"
# The demo keeps these of the user's settings. They say where things are, not what to do.
DEMO_KEPT_SETTINGS = ("home", "reader", "variables")

QUESTION_SHOWN = 80  # characters


def configure_demo(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos demo`, which runs the example session."""
    results.add_output_options(parser)
    parser.set_defaults(handler=_handle_demo)


def configure_run(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos run`, which researches a question or fills a table."""
    parser.add_argument("question", nargs="?")
    table = parser.add_argument_group("the table", "Each but --rows may be repeated.")
    repeatable: dict[str, Any] = {"action": "append", "metavar": "NAME"}
    table.add_argument("-c", "--column", dest="columns", help="a name, or NAME:TYPE as in Depth:number", **repeatable)
    table.add_argument("-k", "--key", help="a column that tells rows apart", **repeatable)
    table.add_argument("--row", help="a row to look up; with rows given, no others are sought", **repeatable)
    table.add_argument(
        "--rows",
        type=lambda name: Path(name).expanduser(),
        metavar="FILE",
        help="a CSV or XLSX file whose gaps are to be filled",
    )
    table.add_argument("--context", help="a column of that file that tells namesakes apart", **repeatable)
    options.add_source_options(parser)
    options.add_model_options(parser)
    options.add_budget_options(parser)
    results.add_output_options(parser)
    parser.add_argument("--fresh", action="store_true", help="start again, though the same command was run before")
    parser.set_defaults(handler=_handle_run)


def configure_resume(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos resume`, which carries on a saved session."""
    _add_resume_options(parser)
    parser.set_defaults(handler=_handle_resume)


def configure_refresh(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos refresh`, which brings a saved session up to date."""
    _add_resume_options(parser)
    parser.set_defaults(handler=_handle_refresh)


def _add_resume_options(parser: argparse.ArgumentParser) -> None:
    _add_session_argument(parser)
    options.add_source_options(parser)
    options.add_model_options(parser)
    options.add_budget_options(parser)
    results.add_output_options(parser)


def _handle_demo(args: argparse.Namespace) -> int:
    defaults = {name: field.default for name, field in Settings.model_fields.items() if name not in DEMO_KEPT_SETTINGS}
    effort = EFFORTS[defaults["effort"]]
    defaults |= {"sources": [sample()], "budget": Budget(effort.usd, effort.tokens, seconds=effort.seconds)}
    results.check_outputs(args)
    session = research(DEMO_QUESTION, fresh=True, **defaults)
    if not args.quiet:
        terminal.print_stderr(f"Asking the sample pages: {DEMO_QUESTION}")
    return results.wait_and_report(session, args)


def _handle_run(args: argparse.Namespace) -> int:
    columns = [options.read_column(column) for column in args.columns or ()]
    chosen: dict[str, Any] = options.model_settings(args) | options.source_settings(args)
    chosen |= {"budget": options.budget_of(args), "fresh": args.fresh}
    if args.rows and args.row:
        raise BadInput("Give the rows either with --rows FILE or with --row, not both.")
    named = [Path(source).expanduser() for source in chosen["sources"] or () if "://" not in source]
    results.check_outputs(args, [*filter(None, [args.rows]), *named])
    if args.rows:
        chosen["question"] = args.question
        session = _start_or_resume(lambda: enrich_file(args.rows, columns, args.key, args.context, **chosen))
    elif args.context:
        raise BadInput("--context names a column of the file that --rows gives.")
    elif args.question is None:
        raise BadInput("Give a question in quotation marks, or --rows FILE. See `searchos run --help`.")
    else:
        session = _start_or_resume(lambda: research(args.question, columns or None, args.key, args.row, **chosen))
    return results.wait_and_report(session, args)


def _start_or_resume(start: Callable[[], Session]) -> Session:
    """Start a session. If the same command was interrupted before, attach to its session and carry on."""
    with redirect_stderr(io.StringIO()) as printed:  # that it attached, in Python's words
        session = start()
    if printed.getvalue():
        terminal.print_stderr(printed.getvalue())
    return session.resume() if session.status in ("stopped", "paused") and not session.read_only else session


def _handle_resume(args: argparse.Namespace) -> int:
    return results.wait_and_report(_open_for_work(args).resume(options.budget_of(args)), args)


def _handle_refresh(args: argparse.Namespace) -> int:
    session = _open_for_work(args).refresh(options.budget_of(args))
    return results.wait_and_report(session, args, _changes_line)


def _changes_line(session: Session) -> str:
    counts = Counter(session.diff()["change"])
    return f"Values changed: {counts['changed']:,}, added: {counts['added']:,}, removed: {counts['removed']:,}."


def _open_for_work(args: argparse.Namespace) -> Session:
    session = _open_session(args.session, **options.source_settings(args), **options.model_settings(args))
    results.check_outputs(args, inputs_of(session))
    return session


def configure_history(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos history`, which lists the saved sessions."""
    parser.add_argument("--json", action="store_true")
    parser.set_defaults(handler=_handle_history)


def configure_export(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos export`, which writes out a saved session's results."""
    _add_session_argument(parser)
    parser.add_argument("file", nargs="?", type=results.export_path, help="its suffix picks the format")
    results.add_output_options(parser, progress=False)
    parser.set_defaults(handler=_handle_export)


def _add_session_argument(parser: argparse.ArgumentParser) -> None:
    """Add the optional argument that says which saved session a command works on."""
    parser.add_argument("session", nargs="?", help="an id, the start of one, or an exported ZIP; by default the latest")


def _open_session(name: str | None, **settings: Any) -> Session:
    """Load a session by its id, the start of its id, or a ZIP's path. With no name, load the latest."""
    given = {setting: value for setting, value in settings.items() if value is not None}
    if name and not re.fullmatch("[0-9a-z]+", name):  # a whole id needs no listing, which reads every session
        return load(name, **given)
    ids = [found for found in history()["id"] if found.startswith(name or "")]
    if not ids and not name:
        raise BadInput("There is no session in this workspace yet. `searchos run` makes one.")
    if name and len(ids) > 1:
        raise BadInput(f"{len(ids)} sessions begin with {name!r}. Give more of the id.")
    return load(ids[0] if ids else str(name), **given)


def _handle_history(args: argparse.Namespace) -> int:
    sessions = history()
    if args.json:
        terminal.print_json(json.loads(sessions.to_json(orient="records", date_format="iso")))
    elif sessions.empty:
        terminal.print_stderr("There is no session in this workspace yet.")
    else:
        rows = map(_history_row, sessions.astype(object).where(sessions.notna(), None).to_dict("records"))
        terminal.print_table(("Session", "Updated", "Status", "Rows", "Cost", "Question"), rows)
    return 0


def _history_row(session: dict[Any, Any]) -> tuple[object, ...]:
    updated = f"{session['updated'].to_pydatetime().astimezone():%Y-%m-%d %H:%M}" if session["updated"] else ""
    question = terminal.one_line(session["question"] or session["stop_reason"])
    question.truncate(QUESTION_SHOWN, overflow="ellipsis")
    cost = "unknown" if session["usd"] is None else f"${session['usd']:.2f}"
    return session["id"], updated, session["status"], session["rows"] or 0, cost, question


def _handle_export(args: argparse.Namespace) -> int:
    name = args.session
    paths = [*filter(None, [args.file]), *args.output]
    if name and not paths and Path(name).suffix.lower() in FORMATS and not zipfile.is_zipfile(name):
        # The only argument is the file, as in `searchos export lakes.xlsx`.
        paths = [Path(name)]
        name = None
    session = _open_session(name)
    for path in paths:
        terminal.print_stderr(f"Wrote {session.export(path, args.overwrite)} from session {session.id}.")
    if not paths:
        results.print_result(session, args.format)
    return 0

"""`history` and `export`."""

import argparse
import json
import re
import zipfile
from pathlib import Path
from typing import Any

from searchos_nb.cli import results, terminal
from searchos_nb.errors import BadInput
from searchos_nb.report import FORMATS
from searchos_nb.session import Session, history, load

QUESTION_SHOWN = 80  # characters


def add_commands(commands: terminal.Commands) -> None:
    listing = commands.add_parser("history", help="list the sessions in the workspace, the latest first")
    listing.add_argument("--json", action="store_true")
    listing.set_defaults(perform=_history)

    export = commands.add_parser("export", help="write a session's result with its citations")
    add_session_argument(export)
    export.add_argument("file", nargs="?", type=results.export_path, help="its suffix picks the format")
    results.add_output_options(export, progress=False)
    export.set_defaults(perform=_export)


def add_session_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", help="an id, the start of one, or an exported ZIP; by default the latest")


def open_session(name: str | None) -> Session:
    if name and not re.fullmatch("[0-9a-z]+", name):  # a whole id needs no listing, which reads every session
        return load(name)
    ids = [found for found in history()["id"] if found.startswith(name or "")]
    if not ids and not name:
        raise BadInput("There is no session in this workspace yet. `searchos run` makes one.")
    if name and len(ids) > 1:
        raise BadInput(f"{len(ids)} sessions begin with {name!r}. Give more of the id.")
    return load(ids[0] if ids else str(name))


def _history(options: argparse.Namespace) -> int:
    sessions = history()
    if options.json:
        terminal.print_json(json.loads(sessions.to_json(orient="records", date_format="iso")))
    elif sessions.empty:
        terminal.say("There is no session in this workspace yet.")
    else:
        rows = map(_summary, sessions.astype(object).where(sessions.notna(), None).to_dict("records"))
        terminal.print_table(("Session", "Updated", "Status", "Rows", "Cost", "Question"), rows)
    return 0


def _summary(session: dict[Any, Any]) -> tuple[object, ...]:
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
        terminal.say(f"Wrote {session.export(path)} from session {session.id}.")
    if not paths:
        results.print_result(session, options.format)
    return 0

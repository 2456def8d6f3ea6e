"""Waiting for a session, and handing over what it found."""

import argparse
import json
import tempfile
from pathlib import Path

from searchos_nb.cli import progress, terminal
from searchos_nb.errors import BadInput, ResearchFailed
from searchos_nb.report import FORMATS
from searchos_nb.session import Session


def add_output_options(parser: argparse.ArgumentParser, *, progress: bool = True) -> None:
    group = parser.add_argument_group("output")
    group.add_argument("-f", "--format", choices=("markdown", "json", "csv"), default="markdown", help="what to print")
    group.add_argument(
        "-o",
        "--output",
        type=export_path,
        action="append",
        default=[],
        metavar="FILE",
        help=f"export to {', '.join(FORMATS)}; may be repeated",
    )
    if progress:
        group.add_argument("--quiet", action="store_true", help="show no progress")


def export_path(name: str) -> Path:
    """Checked as the arguments are read, before anything is spent."""
    path = Path(name).expanduser()
    if path.suffix.lower() not in FORMATS or path.is_dir():
        raise argparse.ArgumentTypeError(f"{name!r} must be a file whose name ends in one of {', '.join(FORMATS)}")
    return path


def finish(session: Session, options: argparse.Namespace) -> int:
    """Returns the exit status."""
    status = 0
    try:
        progress.follow(session, quiet=options.quiet)
    except KeyboardInterrupt:
        status = terminal.INTERRUPTED
        if not session.read_only:
            session.stop()
    failed = session.status == "failed"
    is_worthless = failed and session.evidence.empty  # it must not replace an earlier export
    if not is_worthless or options.format == "json":
        print_result(session, options.format)
    for path in () if is_worthless else options.output:
        session.export(path)
    if failed:
        raise ResearchFailed(session.stop_reason)
    terminal.say(_last_word(session))
    return status


def print_result(session: Session, form: str) -> None:
    if form == "markdown":
        return terminal.print_markdown(session.report())
    with tempfile.TemporaryDirectory() as folder:
        session.export(path := Path(folder, f"result.{form}"))
        text = path.read_text(encoding="utf-8-sig")
    return terminal.print_json(json.loads(text)) if form == "json" else terminal.print_text(text)


def refuse_overwriting(source: Path, outputs: list[Path]) -> None:
    if source.exists() and any(path.exists() and path.samefile(source) for path in outputs):
        raise BadInput(f"The export would replace {source}, which the rows come from. Give it another name.")


def _last_word(session: Session) -> str:
    usage = session.usage
    cost = f"Model calls: {usage.calls:,}, for {progress.spent(usage.usd, usage.unpriced_tokens)}." * bool(usage.calls)
    more = f"`searchos resume {session.id}` carries on." * (session.status == "stopped")
    return f"Session {session.id} is {session.status}. {session.stop_reason or ''} {cost} {more}"

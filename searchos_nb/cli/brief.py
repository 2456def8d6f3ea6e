"""The `searchos brief` command."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from searchos_nb.cli import options, results, terminal
from searchos_nb.errors import BadInput
from searchos_nb.session.briefing import brief
from searchos_nb.settings import Settings
from searchos_nb.web import list_engines

BRIEF_SETTINGS = {"home", "sources", "allow", "block", "fetcher", "cache_hours", "brief"}


def configure_brief(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos brief`, which surveys a topic with no model."""
    parser.add_argument("question", nargs="?")
    depth = parser.add_argument_group("depth", "The defaults are under [brief] in searchos.toml.").add_argument
    depth("-r", "--rounds", type=int, metavar="N", help="of searching; later ones ask about gaps and new terms")
    depth("-b", "--breadth", type=int, metavar="N", help="queries a round")
    depth("-k", "--results", type=int, metavar="N", help="hits for each query")
    depth("-n", "--pages", type=int, metavar="N", help="fetched a round")
    depth("--fetch", action=argparse.BooleanOptionalAction, help="open pages, or quote only the engines' snippets")
    depth("-q", "--query", dest="queries", nargs="+", action="extend", metavar="TEXT", help="your own sub-queries")
    options.add_source_options(parser)
    output = parser.add_argument_group("output").add_argument
    output("-f", "--format", choices=("markdown", "json", "brief"), default="markdown", help="what to print")
    output("-o", "--output", metavar="DIR", help="also save the brief, every hit and every page there")
    output("--overwrite", action="store_true", help="replace files there that are not from an earlier brief, too")
    output("--quiet", action="store_true", help="show no progress")
    parser.add_argument("--fresh", action="store_true", help="ask the engines and sites again, past the cache")
    parser.add_argument("--list-engines", action="store_true", help="list the search services, and ask none")
    parser.add_argument("--show-config", action="store_true", help="print the settings in force, and search nothing")
    parser.set_defaults(handler=_handle_brief)


def _handle_brief(args: argparse.Namespace) -> int:
    sources = options.source_settings(args)
    depth = {name: getattr(args, name) for name in ("rounds", "breadth", "results", "pages", "fetch")}
    if args.list_engines:
        _print_engines(Settings.preview(**sources), as_json=args.format == "json")
    elif args.show_config:
        given = {name: value for name, value in depth.items() if value is not None}
        settings = Settings.preview(**sources, brief=given)
        shown = settings.model_dump(mode="json", include=BRIEF_SETTINGS)
        terminal.print_json(shown | {"sources": list(map(settings.redact, settings.sources))})
    elif args.question is None:
        raise BadInput("Give a question in quotation marks, before any -q. See `searchos brief --help`.")
    else:
        _run_brief(args, sources | depth)
    return 0


def _run_brief(args: argparse.Namespace, chosen: dict[str, Any]) -> None:
    with _brief_progress(args.quiet) as show_step:
        found = brief(args.question, queries=args.queries, fresh=args.fresh, progress=show_step, **chosen)
    if args.format == "json":
        terminal.print_json(json.loads(found.to_json()))
    elif args.format == "brief":
        terminal.print_text(found.to_text())
    else:
        results.print_markdown(found.to_markdown())
    if args.output:
        terminal.print_stderr(f"The evidence is in {found.save(args.output, args.overwrite)}.")


@contextmanager
def _brief_progress(quiet: bool) -> Iterator[Callable[[str], None]]:
    """Give a function that shows the current step, in a terminal only. A calling program wants little to read."""
    if quiet or not sys.stderr.isatty():
        yield lambda step: None
        return
    with terminal.console(stderr=True).status("") as status:
        yield lambda step: status.update(terminal.one_line(step))


def _print_engines(settings: Settings, *, as_json: bool) -> None:
    found = list_engines(settings)
    if as_json:
        return terminal.print_json(list(map(asdict, found)))
    rows = (
        (engine.name, engine.kind, "yes" if engine.in_use else "no", ", ".join(engine.intents), engine.needs or "")
        for engine in found
    )
    return terminal.print_table(("Engine", "Kind", "In use", "Intents", "Needs"), rows)

"""Options that several commands share."""

import argparse
from pathlib import Path
from typing import Any

from searchos_nb.settings import EFFORTS, Budget
from searchos_nb.values import Column

_LIMITS = {"usd": float, "tokens": int, "calls": int, "seconds": float, "searches": int}


def add_source_options(parser: argparse.ArgumentParser) -> None:
    """Add --source, --allow and --block to a command."""
    group = parser.add_argument_group("where to look", "Each may be repeated.")
    repeatable: dict[str, Any] = {"action": "append"}
    group.add_argument(
        "-s",
        "--source",
        "--sources",
        dest="sources",
        metavar="SOURCE",
        help="a search service, folder, file or URL",
        **repeatable,
    )
    group.add_argument("--allow", metavar="HOST", help="open pages only there", **repeatable)
    group.add_argument("--block", metavar="HOST", help="never open pages there", **repeatable)


def source_settings(args: argparse.Namespace) -> dict[str, list[str] | None]:
    """The settings that `add_source_options` gave, with None for those left out."""
    settings = {}
    for name in ("sources", "allow", "block"):
        settings[name] = [part for given in getattr(args, name) or () for part in _split_names(given)] or None
    return settings


def _split_names(given: str) -> list[str]:
    """Split names that are joined by commas, as in SEARCHOS_SOURCES. A URL or a path keeps its commas."""
    if any(sign in given for sign in "/\\") or Path(given).exists():
        return [given]
    return [name.strip() for name in given.split(",")]


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Add --model, --effort and --agents to a command."""
    group = parser.add_argument_group("who looks")
    group.add_argument("-m", "--model", help="a litellm name, or 'local' for the embedded judge")
    group.add_argument("-e", "--effort", choices=list(EFFORTS))
    group.add_argument("--agents", type=int, metavar="N", help="how many work at once")


def model_settings(args: argparse.Namespace) -> dict[str, Any]:
    """The settings that `add_model_options` gave, with None for those left out."""
    return {name: getattr(args, name) for name in ("model", "effort", "agents")}


def add_budget_options(parser: argparse.ArgumentParser, scope: str = "Hard limits on the whole session.") -> None:
    """Add an option for each limit of a budget. `scope` tells the user what they limit."""
    group = parser.add_argument_group("budget", f"{scope} The effort level sets the defaults.")
    for name, kind in _LIMITS.items():
        flags = ["--usd", "--budget"] if name == "usd" else [f"--{name}"]
        group.add_argument(
            *flags, type=kind, metavar="N", help="queries to paid search services" if name == "searches" else None
        )


def budget_of(args: argparse.Namespace) -> Budget | None:
    """The limits given as options. None if there are none."""
    given = {name: limit for name in _LIMITS if (limit := getattr(args, name)) is not None}
    return Budget(**given) if given else None


def read_column(given: str) -> str | Column:
    """Read a --column, which is a name, or a name and a type after a colon."""
    name, colon, kind = given.rpartition(":")
    if not colon or not (kind.isascii() and kind.isalpha() and kind.islower()):  # as in "Note: source" or "Ratio 1:2"
        return given.strip()
    return Column(name.strip(), kind)  # type: ignore[arg-type]

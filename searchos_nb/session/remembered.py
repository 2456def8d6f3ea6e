"""The settings that a session's log keeps, so that it can be carried on. Never a key or an endpoint."""

import os
from pathlib import Path
from typing import Any

from searchos_nb.errors import BadInput
from searchos_nb.settings import LOCAL, Settings
from searchos_nb.web import check_sources, configured, read_sources

REMEMBERED = {"model", "fast_model", "allow", "block", "effort", "agents"}


def remember(settings: Settings) -> dict[str, Any]:
    given = read_sources(settings)
    paths = (*given.folders, *given.files)
    return settings.model_dump(mode="json", include=REMEMBERED) | {
        "sources": [*given.services, *given.urls],
        # Each path also as it lies from the workspace, so that the two can move together.
        "paths": [[str(path), _seen_from(settings.home, path)] for path in paths],
        "set_up": [] if settings.sources else list(configured(settings)),  # the services that stood in for sources
        "own_endpoint": bool(settings.api_base),
    }


def same_paths(a: dict[str, Any], b: dict[str, Any]) -> bool:
    pairs = zip(a.get("paths", ()), b.get("paths", ()), strict=False)
    return all(one[0] == other[0] or one[1] == other[1] for one, other in pairs)


def recall(options: dict[str, Any], home: Path, overrides: dict[str, Any]) -> tuple[Settings, str]:
    """The settings to carry on with, and why they will not do, if they will not. A session can always be read."""
    kept = {name: options[name] for name in REMEMBERED & options.keys()}
    if options:
        paths = (os.path.normpath(home / near if (home / near).exists() else far) for far, near in options["paths"])
        kept["sources"] = [*options["sources"], *paths, *options["set_up"]]
    given = {name: value for name, value in overrides.items() if value is not None}
    if "model" in given:
        kept.pop("fast_model", None)
    settings = Settings.read(**kept | given | {"home": home})
    try:
        check_sources(settings)
    except BadInput as error:
        if "sources" in given:
            raise
        return settings, f"{error} To carry on, load() the session with sources=."
    if options.get("own_endpoint") and not settings.api_base and "model" not in given and settings.model != LOCAL:
        # The same name would otherwise send the user's rows to its public provider.
        return settings, f"{settings.model} was reached at an address of yours. To carry on, load() with api_base=."
    return settings, ""


def _seen_from(home: Path, path: Path) -> str:
    return os.path.relpath(path, home) if path.drive == home.drive else str(path)

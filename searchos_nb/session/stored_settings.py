"""The settings that a session stores so that it can be carried on. They never include a key or an endpoint.

A session's model and budget decide what is paid with the user's keys, so they must not come from someone else's file.
When the user chooses them, the session gets a *seal*: a digest of the choice under a secret that is kept outside every
workspace.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from searchos_nb.errors import BadInput, Untrusted, WebError
from searchos_nb.settings import AUTOMATIC, LOCAL, Settings
from searchos_nb.settings.private import signature
from searchos_nb.settings.trust import untrusted_entries
from searchos_nb.state import Request, Store
from searchos_nb.state.log import Blob
from searchos_nb.web import Keyring, check_sources, configured_services, is_public_service, read_sources

SPENDING = {"model", "fast_model", "effort", "agents"}
STORED = SPENDING | {"allow", "block"}


def settings_to_store(settings: Settings) -> dict[str, Any]:
    """Return the options that go in a session's request."""
    given = read_sources(settings)
    paths = (*given.folders, *given.files)
    set_up = [] if settings.sources else list(configured_services(settings))  # the services that stood in for sources
    return settings.model_dump(mode="json", include=STORED) | {
        "sources": list(map(Keyring(settings).keep, remote_sources(settings))),
        # Each path also as it lies from the workspace, so that the two can move together.
        "paths": [[str(path), _seen_from(settings.home, path)] for path in paths],
        "set_up": set_up,
        "own_endpoint": bool(settings.api_base),
    }


def remote_sources(settings: Settings) -> list[str]:
    """Return the search services and URLs among the sources, with any keys still in them."""
    given = read_sources(settings)
    return [*given.services, *given.urls]


def same_paths(a: dict[str, Any], b: dict[str, Any]) -> bool:
    """Whether two sessions' options name the same local sources, though the workspace may have moved with them."""
    pairs = zip(a.get("paths", ()), b.get("paths", ()), strict=False)
    return all(one[0] == other[0] or one[1] == other[1] for one, other in pairs)


def spending_choices(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that decide what is paid. They are trusted only under the user's seal."""
    return {name: options[name] for name in SPENDING & options.keys()}


def restore_settings(
    options: dict[str, Any], first: dict[str, Any], home: Path, overrides: dict[str, Any], *, sealed: bool
) -> tuple[Settings, str]:
    """Return the settings to carry a session on with, and why it cannot run with them, or "".

    A session can still be read when it cannot run. `first` has the options that it began with. One that was imported
    from a ZIP has no others, until it is given some.
    """
    kept = {name: options[name] for name in (STORED if sealed else STORED - SPENDING) & options.keys()}
    if options.get("model") == LOCAL:  # it costs nothing, whoever chose it
        kept["model"] = LOCAL
    if "sources" in options:
        paths = (os.path.normpath(home / near if (home / near).exists() else far) for far, near in options["paths"])
        kept["sources"] = [*options["sources"], *paths, *options["set_up"]] or AUTOMATIC
    given = {name: value for name, value in overrides.items() if value is not None}
    if "model" in given:
        kept.pop("fast_model", None)
    arguments = kept | given | {"home": home}
    try:
        settings = Settings.read(**arguments)
    except Untrusted as error:
        layers = Settings.layers(**arguments)
        return Settings.of(layers.without(untrusted_entries(layers))), f"{error} Then resume() the session."
    try:
        check_sources(settings)
        for source in settings.sources:
            Keyring(settings).reveal(source)
    except (BadInput, WebError) as error:
        if "sources" in given:
            raise BadInput(str(error)) from None
        return settings, f"{error} To carry on, load() the session with sources=."
    if "sources" not in arguments and has_only_private_sources(options, first) and not _are_private(settings.sources):
        return settings, "This session kept to private sources, and still does. To carry on, load() it with sources=."
    return settings, "" if "model" in given else _model_obstacle(options, settings)


def _model_obstacle(options: dict[str, Any], settings: Settings) -> str:
    """Say why the session's model cannot be used as it was, or return ""."""
    if (model := options.get("model", settings.model)) != settings.model:
        return (
            f"This session's model, {model!r:.80}, was chosen by someone else, on another machine or in an earlier "
            "release. To carry on, load() it with model=."
        )
    if options.get("own_endpoint") and not settings.api_base and settings.model != LOCAL:
        # The same name would otherwise send the user's rows to its public provider.
        return f"{settings.model} was reached at an address of yours. To carry on, load() with api_base=."
    return ""


def with_new_sources(
    options: dict[str, Any], first: dict[str, Any], overrides: dict[str, Any], settings: Settings
) -> dict[str, Any]:
    """Return the options to store once `load` has named other sources or hosts. Private ones stay private."""
    now = settings_to_store(settings)
    named = {name for name in ("allow", "block") if overrides.get(name) is not None}
    if overrides.get("sources") is not None and (
        _are_private(settings.sources) or not has_only_private_sources(options, first)
    ):
        named |= {"sources", "paths", "set_up"}
    return options | {name: now[name] for name in named}


def has_only_private_sources(options: dict[str, Any], first: dict[str, Any]) -> bool:
    """Whether a session keeps off the public services. If its options do not say, assume that it does."""
    if "sources" not in options:
        return bool(options.get("private", not first or has_only_private_sources(first, {})))
    return _are_private([*options["sources"], *options["set_up"], *(far for far, _ in options["paths"])])


def _are_private(sources: Sequence[str]) -> bool:
    """Whether no source is a public service. With none named, the public engines are used."""
    return bool(sources) and not any(map(is_public_service, sources))


def _seen_from(home: Path, path: Path) -> str:
    return os.path.relpath(path, home) if path.drive == home.drive else str(path)


def seal(question: str, choice: object) -> Blob:
    """Return the seal of a choice, as a blob to commit with it."""
    return "seal", _digest(question, choice), b"sealed"


def seals_for_call(request: Request, settings: Settings) -> list[Blob]:
    """Return the seals of the model and the budget that a call chose."""
    return [seal(request.question, choice) for choice in (spending_choices(request.options), settings.budget)]


def is_sealed(store: Store, choice: object) -> bool:
    """Whether this user made a choice for this session."""
    return store.blob("seal", _digest(store.state.request.question, choice)) is not None


def _digest(question: str, choice: object) -> str:
    return signature(msgspec.json.encode((question, choice), order="sorted"))

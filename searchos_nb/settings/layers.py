"""Reads settings from each place that they can come from, noting where each value came from.

Arguments override SEARCHOS_* variables, which override `.env` and then `searchos.toml`, both in the working folder.
"""

import io
import json
import os
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from dotenv.parser import parse_stream
from dotenv.variables import Variable, parse_variables

from searchos_nb.errors import BadInput

ENV_FILE = Path(".env")
SETTINGS_FILE = Path("searchos.toml")
PREFIX = "SEARCHOS_"
CONTACT_VARIABLE = f"{PREFIX}CONTACT"  # it is saved with the keys, since searchos.toml is for sharing

# These say where things are, and hold no secret.
_PATH_VARIABLES = ("HOME", "USERPROFILE", "USER", "PWD", "PATH")
_MISNAMED = re.compile(r"\.?searchos\.toml(\.txt)?", re.IGNORECASE)

SettingPath = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class SettingEntry:
    """One value of a setting, or one variable."""

    name: str  # as the user wrote it: "budget.usd" or "SEARCHOS_BUDGET__USD"
    path: SettingPath  # ("budget", "usd"). Empty for a variable that is no setting, such as a service's key
    value: Any = field(repr=False)
    file: Path | None = None  # None for an argument or the environment
    template: str = field(default="", repr=False)  # the value with its ${NAME}s, if it takes any from the environment
    uses: frozenset[str] = frozenset()  # the earlier variables of its own file that it takes values from


@dataclass(frozen=True)
class SettingLayers:
    """Every setting and variable that was given anywhere, including those that are overridden."""

    entries: tuple[SettingEntry, ...]  # a later one overrides an earlier
    variables: tuple[SettingEntry, ...]  # those of .env, then those of the environment

    @classmethod
    def read(cls, arguments: Mapping[str, Any], keys: Mapping[str, str] | None = None) -> "SettingLayers":
        """Read the files, the environment and a call's arguments. `keys` count as part of the environment."""
        environment = {**os.environ, **(keys or {})}
        variables = (*_read_env(ENV_FILE), *(SettingEntry(name, (), text) for name, text in environment.items()))
        return cls((*_read_toml(SETTINGS_FILE), *_settings_in(variables), *entries_of(arguments)), variables)

    @cached_property
    def in_force(self) -> list[SettingEntry]:
        """The entries that no later one overrides."""
        kept: list[SettingEntry] = []
        for entry in self.entries:
            kept = [*(other for other in kept if not _paths_overlap(entry.path, other.path)), entry]
        return kept

    @cached_property
    def variables_in_force(self) -> dict[str, SettingEntry]:
        """The last value of each variable, by name. An empty one counts as unset."""
        latest = {entry.name: entry for entry in self.variables}
        return {name: entry for name, entry in latest.items() if entry.value}

    @property
    def from_files(self) -> list[SettingEntry]:
        """Each setting of searchos.toml and each line of .env."""
        in_toml = (entry for entry in self.entries if entry.file == SETTINGS_FILE)
        return [*in_toml, *(entry for entry in self.variables if entry.file)]

    def without(self, dropped: Collection[SettingEntry]) -> "SettingLayers":
        """These layers as they would be if the `dropped` lines were not in their files."""
        names = {(entry.file, entry.name) for entry in dropped}

        def kept(entries: Iterable[SettingEntry]) -> tuple[SettingEntry, ...]:
            return tuple(entry for entry in entries if (entry.file, entry.name) not in names)

        return SettingLayers(kept(self.entries), kept(self.variables))


def variable_name(setting: str) -> str:
    """The variable that gives a setting, such as SEARCHOS_BUDGET__USD for "budget.usd"."""
    return PREFIX + setting.replace(".", "__").upper()


def entries_of(table: Mapping[str, Any], file: Path | None = None) -> Iterator[SettingEntry]:
    """Flatten nested settings into one entry for each value."""
    return (SettingEntry(".".join(map(str, path)), path, value, file) for path, value in _leaves((), table))


def as_table(entries: Iterable[SettingEntry]) -> dict[str, Any]:
    """Nest entries into a dictionary, as `Settings` takes them."""
    whole: dict[str, Any] = {}
    for entry in entries:
        table = whole
        for name in entry.path[:-1]:
            table = table.setdefault(name, {})
        table[entry.path[-1]] = entry.value
    return whole


def unread_sources() -> Iterator[tuple[Path, list[str]]]:
    """The sources named by files that look like settings but are not read: misnamed, or in a folder further up."""
    if SETTINGS_FILE.exists():
        return
    here = Path.cwd()
    misnamed = (path for path in here.glob("*[lLtT]") if _MISNAMED.fullmatch(path.name))
    for path in (*misnamed, *(folder / name for folder in here.parents for name in (SETTINGS_FILE, ENV_FILE))):
        with suppress(BadInput, OSError):
            if path.is_file():
                entries = _settings_in(_read_env(path)) if path.name == ENV_FILE.name else _read_toml(path)
                for given in (entry.value for entry in entries if entry.path == ("sources",)):
                    sources = list(map(str, given)) if isinstance(given, list) else str(given).split(",")
                    yield path, sources


def _paths_overlap(one: SettingPath, other: SettingPath) -> bool:
    """Whether two paths are the same, or one is a table that holds the other."""
    return one[: len(other)] == other[: len(one)]


def _leaves(path: SettingPath, value: Any) -> Iterator[tuple[SettingPath, Any]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves((*path, name), inner)
    else:
        yield path, value


def _settings_in(variables: Iterable[SettingEntry]) -> Iterator[SettingEntry]:
    """The settings that the SEARCHOS_* variables among these give."""
    for variable in variables:
        if variable.name.upper().startswith(PREFIX) and (value := variable.value):
            if value.lstrip().startswith("{"):  # a whole table
                with suppress(ValueError):
                    value = json.loads(value)
            for path, leaf in _leaves(tuple(variable.name[len(PREFIX) :].lower().split("__")), value):
                yield SettingEntry(variable.name, path, leaf, variable.file, variable.template, variable.uses)


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig") if path.exists() and not path.is_dir() else ""
    except (OSError, UnicodeDecodeError) as error:
        raise BadInput(f"Could not read the settings in {path}: {error}") from None


def _read_toml(path: Path) -> Iterator[SettingEntry]:
    try:
        return entries_of(tomllib.loads(_read_text(path)), path)
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"Could not read the settings in {path}: {error}") from None


def _read_env(path: Path) -> Iterator[SettingEntry]:
    """Read a .env file as `dotenv_values` does, but note which values take something from the environment."""
    values = dict(os.environ)
    templates = {name: text if name in _PATH_VARIABLES else f"${{{name}}}" for name, text in values.items()}
    uses: dict[str, frozenset[str]] = {}
    for line in parse_stream(io.StringIO(_read_text(path))):
        text = line.original.string
        if (line.error or (line.key and line.value is None)) and PREFIX in text.upper():
            number = line.original.line + text[: text.upper().index(PREFIX)].count("\n")
            raise BadInput(f"Line {number} of {path} cannot be read. Write it like SEARCHOS_EFFORT=low.")
        if line.key and line.value is not None:
            parts = list(parse_variables(line.value))
            value = "".join(part.resolve(values) for part in parts)
            template = "".join(part.resolve(templates) for part in parts)
            values[line.key] = value
            templates[line.key] = template
            named = [part.name for part in parts if isinstance(part, Variable) and part.name in uses]
            uses[line.key] = frozenset(named).union(*(uses[name] for name in named))
            yield SettingEntry(line.key, (), value, path, "" if template == value else template, uses[line.key])

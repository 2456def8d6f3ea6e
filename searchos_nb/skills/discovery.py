"""Finds the skills in their folders, and applies the user's switches."""

import difflib
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from searchos_nb.errors import BadInput
from searchos_nb.settings import Settings
from searchos_nb.skills.skill import KINDS, MANIFEST, RECIPES, SCRIPT, InvalidSkill, Origin, Skill, load_skill

PROJECT_FOLDER = Path("searchos_skills")
HOME_FOLDER = Path("~/.searchos/skills")


@dataclass(frozen=True)
class SkillCatalogue:
    """The skills that were found, whether on or off, and the folders that could not be loaded."""

    entries: tuple[Skill, ...]
    broken: dict[str, str]  # by name, with the reason
    staged: tuple[Skill, ...]  # written by the builder, and unused until approved
    warnings: tuple[str, ...]

    @property
    def summary(self) -> str:
        """A sentence on how many skills are on."""
        enabled = [skill for skill in self.entries if skill.enabled]
        return f"{len(enabled)} of {len(self.entries)} skills are on."


def workspace_folder(settings: Settings) -> Path:
    """The folder for the skills that were learned or approved in this workspace."""
    return settings.home / "skills"


def staging_folder(settings: Settings) -> Path:
    """The folder for built skills that wait for approval."""
    return settings.home / "staged_skills"


def catalogue(settings: Settings) -> SkillCatalogue:
    """Every skill, and whether these settings use it. Of two with one name, the user's own wins."""
    places: dict[Origin, Path] = {
        "workspace": workspace_folder(settings),
        "home": HOME_FOLDER.expanduser(),
        "project": PROJECT_FOLDER,
    }
    skills = {skill.name: skill for skill in _library()}
    broken = dict[str, str]()
    for origin, folder in places.items():
        skills |= {skill.name: skill for skill in _scan(folder, origin, broken)}
    staged = tuple(replace(skill, enabled=False) for skill in _scan(staging_folder(settings), "staged", broken))
    found = sorted(skills.values(), key=lambda skill: (KINDS.index(skill.kind), skill.name))
    only = _match_names(found, settings.skill_only)
    off = _match_names(found, settings.skill_off)
    layers = {layer.lower() for layer in settings.skill_layers_disabled}

    def is_on(skill: Skill) -> bool:
        is_off = settings.skills_disabled or skill.kind in layers or skill.name in off
        return not is_off and (not settings.skill_only or skill.name in only)

    warnings = [f"The skill {name} was not loaded: {reason}." for name, reason in broken.items()]
    warnings += [
        _unknown_skill_message(found, name)
        for name in settings.skill_only + settings.skill_off
        if not _match_names(found, [name])
    ]
    warnings += [f"There is no skill layer {name!r}. Use {', '.join(KINDS)}." for name in sorted(layers - set(KINDS))]
    entries = tuple(skill if is_on(skill) else replace(skill, enabled=False) for skill in found)
    return SkillCatalogue(entries, broken, staged, tuple(warnings))


def switch(settings: Settings, verb: str, names: Sequence[str] = ()) -> dict[str, Any]:
    """Work out the settings that turn skills on or off. `verb` is "only", "on" or "off" with some names, or "all"."""
    all_on = {"skills_disabled": False, "skill_layers_disabled": (), "skill_only": (), "skill_off": ()}
    if verb == "all":
        return all_on
    if verb not in ("only", "on", "off") or not names:
        raise BadInput('Say "all", or "only", "on" or "off" with the names of skills.')
    found = catalogue(settings).entries
    for name in names:
        if not _match_names(found, [name]):
            raise BadInput(_unknown_skill_message(found, name))
    named = _match_names(found, names)
    on = {skill.name for skill in found if skill.enabled}
    on = {"only": named, "on": on | named, "off": on - named}[verb]
    # What is learned later must stay off under an allow list, and come on under a deny list.
    if verb == "only" or settings.skill_only or settings.skills_disabled:
        return all_on | {"skill_only": tuple(sorted(on)), "skills_disabled": not on}
    layers = tuple(sorted(set(settings.skill_layers_disabled) - {skill.kind for skill in found if skill.name in on}))
    off = tuple(skill.name for skill in found if skill.name not in on and skill.kind not in layers)
    return all_on | {"skill_layers_disabled": layers, "skill_off": off}


def approve(settings: Settings, name: str) -> Skill:
    """Put a staged skill to use."""
    skill = _find_staged(settings, name)
    target = workspace_folder(settings) / name
    if target.exists():
        raise BadInput(f"There is already a skill at {target}. Remove it first.")
    target.parent.mkdir(parents=True, exist_ok=True)
    return load_skill(skill.path.rename(target), "workspace")


def discard(settings: Settings, name: str) -> None:
    """Delete a staged skill."""
    shutil.rmtree(_find_staged(settings, name).path)


def _find_staged(settings: Settings, name: str) -> Skill:
    broken: dict[str, str] = {}
    waiting = {skill.name: skill for skill in _scan(staging_folder(settings), "staged", broken)}
    if name in broken:
        raise BadInput(f"The staged skill {name} is broken: {broken[name]}.")
    if name not in waiting:
        raise BadInput(f"No skill named {name!r} is staged. Waiting for approval: {', '.join(waiting) or 'none'}.")
    return waiting[name]


def _match_names(skills: Sequence[Skill], names: Iterable[str]) -> set[str]:
    """The skills that the user means by some names.

    A name stands for the skill so called, else for all that begin so, else for those of that host.
    """
    found = set[str]()
    for given in names:
        name = given.lower().replace("_", "-")
        url = "//" + given.replace("_", ".")
        found.update(
            [skill.name for skill in skills if skill.name == name]
            or [skill.name for skill in skills if name and skill.name.startswith(name)]
            or [skill.name for skill in skills if skill.covers(url)]
        )
    return found


def _unknown_skill_message(skills: Sequence[Skill], name: str) -> str:
    close = difflib.get_close_matches(name, [skill.name for skill in skills], n=1)
    return f"There is no skill {name!r}." + (f" Did you mean {close[0]}?" if close else "")


@cache
def _library() -> tuple[Skill, ...]:
    """The skills that ship with the package."""
    shipped = Path(__file__).parent / "library"
    root = shipped if shipped.is_dir() else Path(__file__).parents[2] / "skills"  # a wheel, or a checkout
    return tuple(load_skill(path.parent, "library") for kind in KINDS for path in (root / kind).glob(f"*/{MANIFEST}"))


def _scan(root: Path, origin: Origin, broken: dict[str, str]) -> Iterator[Skill]:
    """Load the skills in a folder. Those that cannot be loaded are put in `broken`, with the reason."""
    try:
        paths = sorted(path for path in root.absolute().iterdir() if not path.name.startswith((".", "_")))
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        broken[f"folder {root}"] = str(error.strerror)
        return
    for path in filter(Path.is_dir, paths):
        if path.name in KINDS and not (path / MANIFEST).exists():  # laid out like the library
            yield from _scan(path, origin, broken)
            continue
        try:
            yield _load_once(path, origin, _stamp(path))
        except InvalidSkill as error:
            broken[path.name] = str(error)


def _stamp(folder: Path) -> tuple[object, ...]:
    stamps = []
    for name in (MANIFEST, SCRIPT, RECIPES):
        with suppress(OSError):
            status = (folder / name).stat()
            stamps.append((name, status.st_ino, status.st_mtime_ns, status.st_size))
    return tuple(stamps)


@lru_cache(maxsize=4096)
def _load_once(folder: Path, origin: Origin, stamp: tuple[object, ...]) -> Skill:
    """Load a skill, unless it was loaded with the same `stamp`, which changes when its files do."""
    return load_skill(folder, origin)

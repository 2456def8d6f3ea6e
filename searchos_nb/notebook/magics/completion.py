"""Tab completion."""

from collections.abc import Iterable
from typing import Any

from IPython.core.error import TryNext

from searchos_nb import skills
from searchos_nb.models import PRESETS
from searchos_nb.notebook.magics import options
from searchos_nb.notebook.magics.subcommands import COMMANDS, SETTINGS, SKILL_VERBS
from searchos_nb.session import history
from searchos_nb.settings import EFFORTS, LOCAL, Settings
from searchos_nb.web import engines


def complete_searchos(_shell: object, event: Any) -> list[str]:
    return list(_values(_earlier_words(event)[1:]))


def complete_options(_shell: object, event: Any) -> list[str]:
    if event.symbol.startswith("-"):
        return [f"--{name}" for name in options.RESEARCH]
    if (last := _earlier_words(event)[-1]).startswith("--"):
        return list(_values([last.removeprefix("--")]))
    raise TryNext


def _earlier_words(event: Any) -> list[str]:
    typed: str = event.text_until_cursor
    return typed.split() if typed.endswith(" ") else typed.split()[:-1] or [""]


def _values(words: list[str]) -> Iterable[str]:
    match words:
        case []:
            return COMMANDS
        case ["effort"]:
            return EFFORTS
        case ["model"]:
            return [LOCAL, *(preset.main for preset in PRESETS.values())]
        case ["search" | "sources"]:
            return [*(["auto"] if words == ["search"] else []), *(engine.name for engine in engines(Settings.read()))]
        case ["resume"]:
            return map(str, history()["id"])
        case ["config"]:
            return SETTINGS
        case ["verbose"]:
            return "on", "off"
        case ["skill"]:
            return SKILL_VERBS
        case ["skill", *_]:
            return (skill.name for skill in skills.catalogue(Settings.read()).entries)
    return ()

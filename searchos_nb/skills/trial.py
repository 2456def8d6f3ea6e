"""Runs one access skill outside any session, for whoever writes or reviews it."""

from collections.abc import Mapping
from typing import Any

from searchos_nb.errors import BadInput
from searchos_nb.settings import Settings
from searchos_nb.skills.calling import Caller
from searchos_nb.skills.folders import catalogue
from searchos_nb.state import State
from searchos_nb.web import Web


async def try_out(name: str, given: str | Mapping[str, Any], **options: Any) -> str:
    """The text that a skill, staged or not, gives for a URL or for its arguments. `options` are settings."""
    settings = Settings.read(**options)
    found = catalogue(settings)
    if name in found.broken:
        raise BadInput(f"The skill {name} is broken: {found.broken[name]}.")
    skill = next((s for s in (*found.entries, *found.staged) if s.name == name and (s.script or s.module)), None)
    if skill is None:
        raise BadInput(f"There is no skill {name!r} with code to run.")
    async with Web(settings) as web:
        caller = Caller(settings, web)
        if not caller.may_ask(skill, State()):
            raise BadInput(f"The settings sources, allow or block rule out the skill {name}.")
        if isinstance(given, str):
            if not (skill.matches(given) and (page := await caller.read(skill, given))):
                raise BadInput(f"The skill {name} does not read that URL. Check its hosts, its paths and read().")
        elif skill.signature:
            page = await caller.run(skill, skill.signature.check(given))
        else:
            raise BadInput(f"The skill {name} has no run(). Give it a URL.")
    return page.document.text

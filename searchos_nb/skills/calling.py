"""Calls access skills, ours in this process and all others in the sandbox, within the user's sources and host lists."""

import asyncio
from collections.abc import Awaitable
from typing import Any

from lxml import etree

from searchos_nb.errors import BadInput, CouldNotLook, SkillError
from searchos_nb.settings import Settings
from searchos_nb.skills import scripts
from searchos_nb.skills.access.api import Api
from searchos_nb.skills.result import Result, to_page
from searchos_nb.skills.skill import Skill
from searchos_nb.state import State
from searchos_nb.web import Download, Page, Web, on_host

CALL_SECONDS = 60.0
SERVICE_SECONDS, SCRIPT_SECONDS = 6.0, 30.0  # for a URL, where the general reader is waiting for its turn


class Caller:
    def __init__(self, settings: Settings, web: Web) -> None:
        self._settings, self._web = settings, web

    def may_ask(self, skill: Skill, state: State) -> bool:
        settings = self._settings
        if state.memory.avoids("skill", skill.name):
            return False
        for blocked in (*settings.block, *state.coverage.blocked):
            if any(on_host(f"//{host}", blocked) for host in skill.hosts):
                return False
        if settings.allow and skill.service and not any(self._web.permits(f"https://{h}/") for h in skill.hosts):
            return False
        if not settings.sources:
            return True
        if skill.service:
            return skill.service in map(str.lower, settings.sources)
        return any(map(skill.covers, settings.sources)) if skill.hosts else bool(self._sites())

    async def run(self, skill: Skill, arguments: dict[str, Any]) -> Page:
        if skill.module:
            work = skill.module.run(self._api(skill), **arguments)
        else:
            work = scripts.run(skill, arguments, self._web.open)
        page = await self._finish(skill, work, CALL_SECONDS)
        assert page
        return page

    async def read(self, skill: Skill, url: str) -> Page | None:
        if skill.module:
            return await self._finish(skill, skill.module.read(self._api(skill), url), SERVICE_SECONDS)
        return await self._finish(skill, scripts.read(skill, url, self._web.open), SCRIPT_SECONDS)

    def _sites(self) -> list[str]:
        return [source for source in self._settings.sources if source.lower().startswith(("http://", "https://"))]

    def _api(self, skill: Skill) -> Api:
        return Api(self._web, self._settings, skill.service, self._sites() if self._settings.sources else None)

    async def _finish(self, skill: Skill, work: Awaitable[Result | Download | None], seconds: float) -> Page | None:
        try:
            async with asyncio.timeout(seconds):
                got = await work
            return await to_page(got, skill.name) if got else None
        except BadInput:
            raise
        except TimeoutError:
            error = CouldNotLook(f"it took over {seconds:g} s")
        except CouldNotLook as fault:
            error = fault
        except (LookupError, TypeError, ValueError, AttributeError, etree.LxmlError) as fault:
            error = CouldNotLook(f"the reply is not in its known form ({type(fault).__name__})", "bad_reply")
        raise SkillError(
            self._settings.redact(f"The skill {skill.name} failed: {str(error).rstrip('.')}."), error.fault
        )

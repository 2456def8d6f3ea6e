"""`Skills`: all that one run asks of the library."""

import asyncio
from itertools import islice

from searchos_nb.errors import BadInput, BudgetSpent, CouldNotLook, SkillError
from searchos_nb.extract import Goal, Recipe
from searchos_nb.models import Models
from searchos_nb.settings import Settings
from searchos_nb.skills import builder, folders, routing
from searchos_nb.skills.calling import Caller
from searchos_nb.skills.sites import Sites
from searchos_nb.skills.skill import Skill, name_for
from searchos_nb.state import Store
from searchos_nb.state import events as e
from searchos_nb.web import Page, Web, host_of

PLAYBOOK_ROOM = 4000  # characters
_NOT_ITS_FAULT = ("missing", "refused")


class Skills:
    def __init__(self, settings: Settings, web: Web, models: Models | None, store: Store) -> None:
        self._settings, self._models, self._store = settings, models, store
        catalogue = folders.catalogue(settings)
        self.warnings = [] if settings.skills_disabled else list(catalogue.warnings)
        self._names = {skill.name for skill in (*catalogue.entries, *catalogue.staged)} | catalogue.broken.keys()
        self._on = {skill.name: skill for skill in catalogue.entries if skill.enabled}
        self._caller = Caller(settings, web)
        self._sites = Sites(folders.workspace(settings), list(self._on.values()), store, models is not None)
        # The user's own come first, so that one of theirs can take over a URL from one of ours.
        self._readers = sorted((s for s in self._on.values() if s.reads_urls), key=lambda s: s.origin == "library")
        self._shortlist: list[Skill] | None = None  # None while it leaves nothing out
        self._routed, self._routing = "", asyncio.Lock()

    def playbooks(self) -> str:
        """For the planner."""
        text = "\n".join(skill.text for skill in self._on.values() if skill.kind == "orchestrator")
        if len(text) > PLAYBOOK_ROOM:
            self.warnings.append(f"The orchestrator skills were cut to {PLAYBOOK_ROOM:,} characters. Turn some off.")
        return text[:PLAYBOOK_ROOM]

    async def shortlist(self, question: str) -> None:
        """Where more skills bear on the question than the effort level allows, keep the best for `advice`."""
        async with self._routing:
            if question != self._routed:
                ranked = await asyncio.to_thread(routing.rank, self._offered(), question)
                most = self._settings.limits.skills
                too_many = len(ranked) > most
                self._shortlist = await routing.narrow(ranked, question, most, self._models) if too_many else None
                self._routed = question

    def advice(self, task: str) -> str:
        """For a search agent's brief. What has gone wrong so far counts as part of the task."""
        memory = self._store.state.memory
        trouble = " no results." * bool(memory.count("query")) + " dead link." * bool(memory.count("host"))
        return routing.advice(routing.rank(self._offered(self._shortlist), task + trouble))

    async def open(self, url: str) -> Page | None:
        """The page as its access skill gives it, or None if it has none. Raises SkillError."""
        url = url.strip().partition("#")[0]
        for skill in self._readers if host_of(url) else ():
            if skill.matches(url) and self._may_ask(skill):
                try:
                    if page := await self._caller.read(skill, url):
                        return page
                except BadInput:  # the URL is not of a form that the service takes
                    continue
                except SkillError as error:
                    if error.fault not in _NOT_ITS_FAULT:
                        self._store.commit(e.Remembered("skill", skill.name, str(error)))
                        raise
        return None

    async def call(self, name: str, arguments: object) -> Page:
        """Raises BadInput where other arguments might work, and SkillError where the skill could not look."""
        skill = self._on.get(name.strip().replace("_", "-"))
        if not (skill and skill.signature and self._may_ask(skill)):
            usable = [other.name for other in self._offered(self._shortlist) if other.signature]
            raise BadInput(f"The skill {name!r} cannot be called here. These can: {', '.join(usable[:20]) or 'none'}.")
        try:
            return await self._caller.run(skill, skill.signature.check(arguments))
        except SkillError as error:
            if error.fault in (*_NOT_ITS_FAULT, "bad_request"):
                raise BadInput(str(error)) from None
            raise

    def recall(self, host: str, goal: Goal) -> list[Recipe]:
        """The recipes that earlier sessions proved on this site, and that hold for this goal."""
        return self._sites.recall(host, goal)

    async def learn(self) -> None:
        """Keep what this session proved, forget what it disproved, and build skills if the user asked for that."""
        settings = self._settings
        if settings.skills_disabled or "access" in map(str.lower, settings.skill_layers_disabled):
            return
        if settings.recipes:
            for fault in await self._sites.learn():
                self._note(fault)
        if settings.build_skills and self._models:
            await self._build(self._models)
        elif settings.build_skills:
            self._note("No skill was built, since that takes a language model.")

    async def _build(self, models: Models) -> None:
        hosts = builder.badly_read(self._store.state)
        for host in islice((host for host in hosts if name_for(host, "read") not in self._names), builder.SITES):
            try:
                folder = await builder.build(host, hosts[host], folders.staging(self._settings), self._store, models)
            except (CouldNotLook, BudgetSpent, OSError) as error:
                self._note(f"No skill was built for {host}: {error}")
                return
            self._names.add(name_for(host, "read"))
            if folder:
                self._note(f"A skill for {host} waits in {folder}. Use it with: searchos skills approve {folder.name}")

    def _offered(self, among: list[Skill] | None = None) -> list[Skill]:
        skills = self._on.values() if among is None else among
        return [s for s in skills if s.kind == "strategy" or (s.signature and self._may_ask(s))]

    def _may_ask(self, skill: Skill) -> bool:
        return self._caller.may_ask(skill, self._store.state)

    def _note(self, text: str) -> None:
        if (text := self._settings.redact(text)) not in self._store.state.notes:
            self._store.commit(e.Noted(text))

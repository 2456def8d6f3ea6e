"""`Skills`, through which a run uses the library, and the routing that chooses which skills an agent is told of.

Shared words decide the routing. A model is asked only when they leave too many skills.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from pydantic import BaseModel

from searchos_nb.errors import BadInput, BudgetSpent, CouldNotLook, ModelError, SkillError
from searchos_nb.extract import Goal, Recipe
from searchos_nb.llm import Models
from searchos_nb.llm.prompts import build_prompt
from searchos_nb.settings import Settings
from searchos_nb.skills import builder, discovery
from searchos_nb.skills.learning import LearnedSites
from searchos_nb.skills.runner import SkillRunner
from searchos_nb.skills.skill import Skill, skill_name_for
from searchos_nb.state import Store
from searchos_nb.state import events as e
from searchos_nb.text import fold, language_of, rarity, terms
from searchos_nb.web import Page, Web, host_of

PLAYBOOK_ROOM = 4000  # characters
_NOT_ITS_FAULT = ("missing", "refused")

SHARED_WORDS = 2  # with its description, for a skill that has no keywords
SHOWN_TO_MODEL = 3  # times as many as it may keep
MAX_SKILLS_PER_TASK = 3
MAX_ADVICE_CHARACTERS = 2000


class Skills:
    """The skills that are on for one run."""

    def __init__(self, settings: Settings, web: Web, models: Models | None, store: Store) -> None:
        self._settings = settings
        self._models = models
        self._store = store
        catalogue = discovery.catalogue(settings)
        self.warnings = [] if settings.skills_disabled else list(catalogue.warnings)
        self._taken_names = {skill.name for skill in (*catalogue.entries, *catalogue.staged)} | catalogue.broken.keys()
        self._enabled = {skill.name: skill for skill in catalogue.entries if skill.enabled}
        self._runner = SkillRunner(settings, web)
        self._sites = LearnedSites(
            discovery.workspace_folder(settings), list(self._enabled.values()), store, models is not None
        )
        # The user's own come first, so that one of theirs can take over a URL from one of ours.
        self._url_readers = [skill for skill in self._enabled.values() if skill.reads_urls]
        self._url_readers.sort(key=lambda skill: skill.origin == "library")
        self._shortlist: list[Skill] | None = None  # None while it leaves nothing out
        self._shortlisted_for = ""
        self._shortlist_lock = asyncio.Lock()

    def playbooks(self) -> str:
        """The text of the orchestrator skills, for the planner's prompt."""
        text = "\n".join(skill.text for skill in self._enabled.values() if skill.kind == "orchestrator")
        if len(text) > PLAYBOOK_ROOM:
            self.warnings.append(f"The orchestrator skills were cut to {PLAYBOOK_ROOM:,} characters. Turn some off.")
        return text[:PLAYBOOK_ROOM]

    async def shortlist(self, question: str) -> None:
        """Where more skills bear on the question than the effort level allows, keep the best for `advice`."""
        async with self._shortlist_lock:
            if question != self._shortlisted_for:
                ranked = await asyncio.to_thread(rank_skills, self._offered(), question)
                most = self._settings.limits.skills
                too_many = len(ranked) > most
                self._shortlist = await narrow_shortlist(ranked, question, most, self._models) if too_many else None
                self._shortlisted_for = question

    def advice(self, task: str) -> str:
        """The text of the skills that suit a task, for a search agent's prompt.

        What has gone wrong so far counts as part of the task.
        """
        memory = self._store.state.memory
        if memory.count("query"):
            task += " no results."
        if memory.count("host"):
            task += " dead link."
        return advice_text(rank_skills(self._offered(self._shortlist), task))

    async def open(self, url: str) -> Page | None:
        """Read a URL through its access skill. None if it has none. Raises SkillError."""
        url = url.strip().partition("#")[0]
        if not host_of(url):
            return None
        for skill in self._url_readers:
            if skill.matches(url) and self._may_use(skill):
                try:
                    if page := await self._runner.read(skill, url):
                        return page
                except BadInput:  # the URL is not of a form that the service takes
                    continue
                except SkillError as error:
                    if error.fault not in _NOT_ITS_FAULT:
                        self._store.commit(e.Remembered("skill", skill.name, str(error)))
                        raise
        return None

    async def call(self, name: str, arguments: object) -> Page:
        """Run an access skill for an agent, and give its result as a page.

        Raises BadInput where other arguments might work, and SkillError where the skill could not look.
        """
        skill = self._enabled.get(name.strip().replace("_", "-"))
        if not (skill and skill.signature and self._may_use(skill)):
            usable = [other.name for other in self._offered(self._shortlist) if other.signature]
            raise BadInput(f"The skill {name!r} cannot be called here. These can: {', '.join(usable[:20]) or 'none'}.")
        try:
            return await self._runner.run(skill, skill.signature.check(arguments))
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
        hosts = builder.badly_read_hosts(self._store.state)
        without_skill = (host for host in hosts if skill_name_for(host, "read") not in self._taken_names)
        for host in islice(without_skill, builder.MAX_SITES):
            try:
                folder = await builder.build_skill(
                    host, hosts[host], discovery.staging_folder(self._settings), self._store, models
                )
            except (CouldNotLook, BudgetSpent, OSError) as error:
                self._note(f"No skill was built for {host}: {error}")
                return
            self._taken_names.add(skill_name_for(host, "read"))
            if folder:
                self._note(f"A skill for {host} waits in {folder}. Use it with: searchos skills approve {folder.name}")

    def _offered(self, among: list[Skill] | None = None) -> list[Skill]:
        """The skills that an agent may be told of: strategies, and access skills that it may call."""
        skills = self._enabled.values() if among is None else among
        return [skill for skill in skills if skill.kind == "strategy" or (skill.signature and self._may_use(skill))]

    def _may_use(self, skill: Skill) -> bool:
        return self._runner.may_use(skill, self._store.state)

    def _note(self, text: str) -> None:
        if (text := self._settings.redact(text)) not in self._store.state.notes:
            self._store.commit(e.Noted(text))


class Shortlist(BaseModel):
    skills: list[str]


def rank_skills(skills: Sequence[Skill], text: str) -> list[Skill]:
    """The skills that bear on the text, best first."""
    folded = fold(text)
    asked = terms(text)
    spaced = f" {' '.join(asked)} "
    shared = [skill.vocabulary.intersection(asked) for skill in skills]
    spread = Counter(word for common in shared for word in common)
    scored = []
    for skill, common in zip(skills, shared, strict=True):
        hits = len([keyword for keyword in skill.keywords if _has_keyword(keyword, folded, spaced)])
        if any(host in folded for host in skill.hosts):
            hits += 2
        if hits or (not skill.keywords and len(common) >= SHARED_WORDS):
            weight = sum(rarity(spread[word] - 1, len(skills)) for word in common) / rarity(0, len(skills))
            scored.append((hits + weight / 2, skill))
    return [skill for _, skill in sorted(scored, key=lambda pair: -pair[0])]


async def narrow_shortlist(candidates: Sequence[Skill], question: str, most: int, models: Models | None) -> list[Skill]:
    """Have a model keep the best `most` of the ranked candidates. If it fails, their order decides."""
    chosen: list[Skill] = []
    if models:
        shown = {skill.name: skill for skill in candidates[: SHOWN_TO_MODEL * most]}
        listed = "\n".join(f"{name}: {skill.description[:100]}" for name, skill in shown.items())
        prompt = build_prompt(__package__, ("route",), listed, f"Question: {question}", f"Keep at most {most}.")
        with suppress(ModelError):
            reply = await models.ask("router", prompt, Shortlist, max_tokens=1000)
            chosen = [shown[name] for name in dict.fromkeys(reply.skills) if name in shown]
    return (chosen or list(candidates))[:most]


def advice_text(ranked: Sequence[Skill]) -> str:
    """The best few skills as text for an agent's prompt."""
    texts = [
        f"Skill {skill.signature}: {skill.text or skill.description}" if skill.signature else skill.text
        for skill in ranked[:MAX_SKILLS_PER_TASK]
    ]
    while len(texts) > 1 and len("\n\n".join(texts)) > MAX_ADVICE_CHARACTERS:
        texts.pop()
    return "\n\n".join(texts)[:MAX_ADVICE_CHARACTERS]


def _has_keyword(keyword: str, folded: str, spaced: str) -> bool:
    phrase = _phrase(keyword)
    return phrase in spaced if phrase else fold(keyword) in folded


@lru_cache(maxsize=20_000)
def _phrase(keyword: str) -> str:
    """A keyword as the terms to look for. Empty for a script without spaces, where it is sought as it stands."""
    return "" if language_of(keyword) in ("zh", "ja", "ko", "th") else f" {' '.join(terms(keyword)) or '-'} "

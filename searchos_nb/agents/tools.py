"""What a search agent can do. Each tool returns text for the agent; only `read` leads to evidence."""

import asyncio
import json
import re
from typing import Literal

from pydantic import BaseModel

from searchos_nb.agents.agent import Agent
from searchos_nb.agents.context import clip
from searchos_nb.agents.explore import read_listings
from searchos_nb.agents.reading import read_by_recipes, read_for_row
from searchos_nb.agents.run import Opened
from searchos_nb.errors import BadInput, CouldNotLook
from searchos_nb.extract.model import View, wanted_words
from searchos_nb.extract.names import is_own
from searchos_nb.state import events as e

NO_PAGE = "There is no such page, or it is not allowed."
PAGE_ROOM = 5_000
MATCHES, AROUND = 8, 160


class Call(BaseModel):
    tool: Literal["search", "open", "find", "read", "skill"]
    target: str
    words: str = ""
    rows: list[int] = []

    def __str__(self) -> str:
        return " ".join(filter(None, (self.tool, self.target, self.words, str(self.rows or ""))))


class Tools:
    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self._pages: dict[str, Opened] = {}
        self._dead_link_advice = agent.run.skills.advice("dead link")  # given once, when it is needed

    async def use(self, call: Call) -> str:
        tool = {"search": self.search, "open": self.open, "find": self.find, "read": self.read, "skill": self.skill}
        return await tool[call.tool](call)

    async def search(self, call: Call) -> str:
        agent = self.agent
        if agent.searches >= agent.run.settings.limits.searches:
            return "No searches are left."
        hits = await agent.search(call.target, page=int(call.words) if call.words.isdecimal() else 1)
        lines = (f"{clip(hit.title, 100)} <{hit.url}> {clip(hit.snippet, 200)}" for hit in hits)
        return "\n".join(lines) or self._why("No results.")

    async def open(self, call: Call) -> str:
        if not (page := await self._page(call.target)):
            advice, self._dead_link_advice = self._dead_link_advice, ""
            return f"{self._why(NO_PAGE)}\n{advice}".strip()
        for row in self._own_rows(page):  # recipes cost nothing
            await read_by_recipes(self.agent, row, page, own=True)
        return await self._show(page, call.words)

    async def find(self, call: Call) -> str:
        if not (page := await self._page(call.target)):
            return self._why(NO_PAGE)
        await self.agent.step("find", call.words)
        text, shown_to = page.document.text, 0
        lines: list[str] = []
        patterns = [re.escape(word.strip()) for word in call.words.split("|") if word.strip()]
        for match in re.finditer("|".join(patterns) or "$^", text, re.IGNORECASE):
            if match.start() >= shown_to and len(lines) < MATCHES:
                shown_to = match.end() + AROUND
                lines.append(f"…{clip(text[max(0, match.start() - AROUND) : shown_to], 8 * AROUND)}…")
        links = [k for k in page.document.links if patterns and re.search("|".join(patterns), k.text, re.IGNORECASE)]
        lines += [f"Link: {clip(link.text, 60)} <{link.url}>" for link in links[:MATCHES]]
        return "\n".join(lines) or "No match."

    async def read(self, call: Call) -> str:
        agent, before = self.agent, len(self.agent.run.state.coverage.rows)
        if not (page := await self._page(call.target)):
            return self._why(NO_PAGE)
        if not agent.task.rows:
            listing = await read_listings(agent, [page], hint=call.words)
            added = len(agent.run.state.coverage.rows) - before
            return f"Added {added} rows." + " The reader thinks that the list is now whole." * listing.complete
        rows = [row for row in call.rows if row in agent.task.rows] or self._own_rows(page) or agent.task.rows[:1]
        wanted = sum(len(agent.wanted(row)) for row in rows)
        for row in rows:
            await read_for_row(agent, row, page, row in self._own_rows(page), hint=call.words or " ")
        return f"Filled {wanted - sum(len(agent.wanted(row)) for row in rows)} of {wanted} cells."

    async def skill(self, call: Call) -> str:
        agent = self.agent
        if agent.run.state.memory.avoids("skill", call.target):
            return "That skill keeps failing."
        await agent.step("skill", str(call))
        try:
            page = Opened.of(await agent.run.skills.call(call.target, json.loads(call.words or "{}")))
        except (BadInput, json.JSONDecodeError) as error:
            return f"Bad arguments: {error}"
        except CouldNotLook as error:
            agent.run.store.commit(e.Remembered("skill", call.target, agent.run.settings.redact(str(error))))
            await agent.failed(error)
            return agent.run.settings.redact(str(error))
        self._pages[page.source.url] = page
        return await self._show(page, "")

    async def _page(self, url: str) -> Opened | None:
        url = url.strip("<> ")
        if url not in self._pages and (page := await self.agent.open(url)):
            self._pages[url] = page
        return self._pages.get(url)

    async def _show(self, page: Opened, words: str) -> str:
        goal = self.agent.goal()
        columns = [column for column in self.agent.task.columns if column in goal.columns]
        wanted = [words] if words else wanted_words(goal, columns) or [goal.plan.scope or goal.question]
        text = await asyncio.to_thread(View(wanted).show, page.document, PAGE_ROOM, links=True)
        return text + (f"\nNext page: {page.document.next_url}" if page.document.next_url else "")

    def _own_rows(self, page: Opened) -> list[int]:
        coverage = self.agent.run.state.coverage
        rows = filter(None, map(self.agent.row, self.agent.task.rows))
        own = [row.id for row in rows if row.url == page.source.url or is_own(coverage.name(row), page.document.title)]
        return own if len(own) == 1 else []

    def _why(self, otherwise: str) -> str:
        fault, self.agent.latest_fault = self.agent.latest_fault, None
        return clip(self.agent.run.settings.redact(str(fault)), 100) if fault else otherwise

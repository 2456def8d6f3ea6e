"""The search agent: a model that searches and opens pages in a loop, for what plain lookups did not find.

What it opens goes to the `PageReader`, so nothing that it says becomes a value.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from searchos_nb.agents.explore import Explorer
from searchos_nb.agents.lookup import close_absent
from searchos_nb.agents.read import PageReader
from searchos_nb.agents.replies import ReplyModel
from searchos_nb.agents.search_turns import SearchMemory, Sensors, Turn
from searchos_nb.engine import FetchedPage, TaskContext
from searchos_nb.engine.context import gather_or_cancel
from searchos_nb.engine.pages import is_user_document
from searchos_nb.engine.queue import Looped
from searchos_nb.errors import BadInput, CouldNotLook, ModelError
from searchos_nb.llm.prompts import build_prompt, clip, fenced, retry_if_too_large
from searchos_nb.state import Lead, State
from searchos_nb.state import events as e

STALLED_AGENTS = 3

CUT_SHORT = "The search agent reached its limits before it had finished."
CONFIDENTIAL = "Its name comes from your documents, so it was not sought on the web. To allow that, ask with rows=."
MAX_CALLS_PER_TURN = 6
SHARE_OF_TIME = 1 / 3  # of the effort level's, for one agent
MAX_POST_MORTEMS = 5  # in a session


def coverage_stalled(state: State) -> bool:
    """Whether the last few search agents since the user's last edit all came back empty."""
    return state.fruitless_searches >= STALLED_AGENTS


class Call(ReplyModel):
    tool: Literal["search", "open", "skill"]
    target: str
    words: str = ""
    rows: list[int] = []

    def __str__(self) -> str:
        return " ".join(filter(None, (self.tool, self.target, self.words, str(self.rows or ""))))


class Step(ReplyModel):
    note: str = ""
    calls: list[Call] = []
    complete: bool = False


class Lesson(ReplyModel):
    lesson: str


async def explore_then_search(reader: PageReader, context: TaskContext, queries: Sequence[str]) -> bool:
    """Explore, and send a search agent if that does not give the whole list. Return whether the list is whole."""
    explorer = Explorer(reader, context)
    progress = await explorer.explore(queries)
    if progress.complete and progress.problems:
        context.services.note(f"Rows may be missing. {progress.problems[0]}", "rows_missing")
    if progress.complete or (context.fault and not context.opened):
        return progress.complete
    context.services.wake_scheduler()
    try:
        last = await SearchAgent(reader, context, explorer).run(progress.leads)
    except Looped:
        if not context.gained:
            raise
        last = Step(note=CUT_SHORT)
    coverage = context.state.coverage
    if explorer.unread_lists:
        lists = "; ".join(explorer.unread_lists.values())
        context.services.note(f"The table lacks the rows of these lists, in whole or in part: {lists}.", "rows_missing")
        return False
    if coverage.rows and not last.complete and len(coverage.shown_rows()) != context.state.plan.limit:
        context.services.note(
            f"No source listed all the rows, so some may be missing. {last.note}".strip(), "rows_missing"
        )
    return last.complete


async def browse(reader: PageReader, context: TaskContext) -> str:
    """Run the "browse" job: send a search agent after a task's empty cells.

    Once several agents in a row have found nothing, no more are sent, and cells keep the verdict of their earlier
    looks.
    """
    for row in filter(context.services.is_confidential, context.rows()):
        context.store.commit(
            e.Looked(row.id, context.wanted_columns(row.id), "failed", CONFIDENTIAL, (), True, row.version, True)
        )
    if not any(map(context.wanted_columns, context.task.rows)):
        return ""
    if context.settings.sensors and coverage_stalled(context.state):
        note = "Not started: the last search agents found nothing."
    else:
        note = clip((await SearchAgent(reader, context).run()).note, 200)
    for number in context.task.rows:
        context.leave_blank(number, note if context.tried else "", shows_absence=False)
    return note


class SearchAgent:
    """A loop of thinking and tool calls that fills its task's cells or, given an explorer, finds rows."""

    def __init__(self, reader: PageReader, context: TaskContext, explorer: Explorer | None = None) -> None:
        self._reader, self._context, self._explorer = reader, context, explorer
        self._models, self._skills = reader.models, context.services.skills
        self._complete = False

    async def run(self, leads: Sequence[Lead] = ()) -> Step:
        """Take turns until done or at a limit, and return the last step. Raises `Looped` if the sensors stop it."""
        context, limits = self._context, self._context.settings.limits
        sensors = Sensors()
        memory = SearchMemory(context, self._models, await self._describe_task(leads))
        deadline = context.state.usage.seconds + limits.seconds * SHARE_OF_TIME
        last = Step(note=CUT_SHORT)
        try:
            for turns_left in range(limits.turns, 0, -1):
                if context.state.usage.seconds > deadline:
                    break
                step = await self._think(memory, turns_left)
                if not step.calls:
                    last = step
                    break
                memory.turns.append(await self._act(step))
                if self._is_finished():
                    last = Step(note="Done.", complete=True)
                    break
                memory.reminder = sensors.check(memory.turns) if context.settings.sensors else ""
                if memory.reminder:
                    await context.step("warning", memory.reminder)
        except Looped as loop:
            await context.step("warning", f"Stopped as looped. {loop}")
            await self._finish(memory, stuck=True)
            raise
        await self._finish(memory, stuck=not context.gained and len(memory.turns) > 3)
        return last

    def _is_finished(self) -> bool:
        return self._complete if self._explorer else not any(map(self._context.wanted_columns, self._context.task.rows))

    async def _think(self, memory: SearchMemory, turns_left: int) -> Step:
        await self._context.step("think", "Choosing the next step")
        return await retry_if_too_large(
            lambda: self._models.ask("search", memory.messages(turns_left), Step, max_tokens=1000)
        )

    async def _act(self, step: Step) -> Turn:
        tools = {"search": self._search, "open": self._open, "skill": self._skill}
        before = self._context.gained
        calls = step.calls[:MAX_CALLS_PER_TURN]
        results = await gather_or_cancel(tools[call.tool](call) for call in calls)
        results += [f"Not run: a turn has up to {MAX_CALLS_PER_TURN} calls."] * (len(step.calls) - len(calls))
        return Turn(list(map(str, step.calls)), results, self._context.gained - before, step.note)

    async def _search(self, call: Call) -> str:
        context = self._context
        faults = len(self._context.faults)
        if context.searches >= context.settings.limits.searches:
            return "No searches are left."
        hits = await context.search(call.target, page=max(1, int(call.words)) if call.words.isdecimal() else 1)
        # This agent writes queries for the web, so it sees nothing of the user's documents but that they match.
        lines = (
            f"A document of the user's <{hit.url}>"
            if is_user_document(hit.url) and context.services.is_on_the_web
            else f"{clip(hit.title, 100)} <{hit.url}> {clip(hit.snippet, 200)}"
            for hit in hits
        )
        return "\n".join(lines) or self._latest_fault(faults, "No results.")

    async def _open(self, call: Call) -> str:
        faults = len(self._context.faults)
        if page := await self._context.open(call.target.strip("<> ")):
            return await self._read(page, call.rows, call.words)
        missing = self._latest_fault(faults, "There is no such page, or it is not allowed.")
        return f"{missing}\n{self._skills.advice('dead link')}".strip()

    async def _skill(self, call: Call) -> str:
        context = self._context
        if context.state.memory.avoids("skill", call.target):
            return "That skill keeps failing."
        await context.step("skill", str(call))
        try:
            page = FetchedPage.of(await self._skills.call(call.target, json.loads(call.words or "{}")))
        except (BadInput, json.JSONDecodeError) as error:
            return f"Bad arguments: {error}"
        except CouldNotLook as error:
            context.store.commit(e.Remembered("skill", call.target, context.settings.redact(str(error))))
            await context.record_fault(error)
            return context.settings.redact(str(error))
        return await self._read(page, call.rows, "")

    async def _read(self, page: FetchedPage, rows: Sequence[int], words: str) -> str:
        """Hand a page to the reader, and tell the agent what came of it."""
        context = self._context
        lead = Lead("page", page.source.id, words=words)
        before = self._context.gained
        context.services.pages.keep(page)
        if self._explorer:
            progress = await self._explorer.read([(page, lead)])
            self._complete |= progress.complete and not progress.leads
            said = [*progress.notes, *progress.problems]
            leads = progress.leads
            context.services.wake_scheduler()
        else:
            rows = [row for row in rows if row in context.task.rows] or context.task.rows
            outcomes = await self._reader.read(context, {row: [(page, lead)] for row in rows}, {})
            for row in context.rows(list(outcomes)):
                close_absent(context, row, outcomes[row.id], context.tried)
            said = [text for outcome in outcomes.values() for text in (*outcome.notes, *outcome.problems)]
            leads = [lead for outcome in outcomes.values() for lead in outcome.leads]
        gained = f"The reader read {page.source.url} and added {context.gained - before} rows and values."
        if is_user_document(page.source.url) and context.services.is_on_the_web:
            return gained
        return " ".join(dict.fromkeys([gained, *said, *(f"It suggests: {self._suggestion(lead)}." for lead in leads)]))

    def _suggestion(self, lead: Lead) -> str:
        if lead.kind != "page":
            return f"{lead.kind} {lead.target}"
        return f"open {self._context.state.coverage.sources[lead.target].url} with the words {lead.words!r}"

    def _latest_fault(self, faults: int, otherwise: str) -> str:
        """The latest fault since there were `faults` of them, or `otherwise` if there is none."""
        new = self._context.faults[faults:]
        return clip(self._context.settings.redact(str(new[-1])), 100) if new else otherwise

    async def _describe_task(self, leads: Sequence[Lead]) -> str:
        """Write the agent's task, with the advice of the skills that bear on it."""
        context, question = self._context, self._context.state.request.question
        task = "Find the rows that are still missing." if self._explorer else "Fill the cells that are still needed."
        if context.task.attempt > 1:
            task += " An earlier agent got stuck on this: take another angle than the lessons describe."
        await self._skills.shortlist(question)
        advice = self._skills.advice(f"{context.state.plan.scope or question} {context.task.brief}")
        untried = "; ".join(self._suggestion(lead) for lead in leads if lead.kind != "page") or "none"
        tried = "; ".join(dict.fromkeys(context.tried))
        return "\n\n".join(
            filter(None, (task, advice, tried and fenced(f"Tried: {tried}\nNot yet followed: {untried}")))
        )

    async def _finish(self, memory: SearchMemory, *, stuck: bool) -> None:
        """Record what the agent gained. If it got stuck, have the model write a lesson for the next."""
        context = self._context
        context.store.commit(e.Searched(context.gained))
        if stuck and context.state.memory.count("lesson") < MAX_POST_MORTEMS:
            steps = clip("\n".join(turn.folded() for turn in memory.turns), 3000, flat=False)
            prompt = build_prompt(
                __package__, ("post_mortem",), f"Question: {context.state.request.question}", fenced(steps)
            )
            with suppress(ModelError):  # a lesson is not worth failing for
                lesson = await self._models.ask("post_mortem", prompt, Lesson, max_tokens=300)
                context.store.commit(e.Remembered("lesson", clip(lesson.lesson, 300), context.task.brief))

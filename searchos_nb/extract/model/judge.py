"""The four questions that a model is asked."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from pydantic import BaseModel

from searchos_nb.errors import ModelError
from searchos_nb.extract.judge import Amendment, Extract, Goal, Listing, Subject
from searchos_nb.extract.model import planning
from searchos_nb.extract.model.prompting import describe, describe_column, fenced, messages
from searchos_nb.extract.model.replies import Change, Draft, ListReading, RowReading, quotes_among
from searchos_nb.extract.model.translate import try_out
from searchos_nb.extract.model.view import View
from searchos_nb.extract.plans import plain_plan
from searchos_nb.extract.recipes import apply
from searchos_nb.models import Models, size
from searchos_nb.pages import Document, Link
from searchos_nb.settings import Role
from searchos_nb.state import Plan, Request
from searchos_nb.values import Data, identity

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

ROOM_FOR_A_ROW, ROOM_FOR_LISTS = 7_000, 18_000  # characters of pages in one call
INSTRUCTIONS = 5_000  # about what the instructions and the reply's schema take
NAMES_SHOWN = 60


def wanted_words(goal: Goal, columns: Sequence[str]) -> list[str]:
    plan = goal.plan
    specs = ((plan.columns[column], plan.keywords.get(column, "")) for column in columns)
    return [f"{spec.name} {spec.label or ''} {keywords or spec.description}" for spec, keywords in specs]


async def shrinking(attempt: Callable[[], Awaitable[T]]) -> T:
    """A window turns out smaller than was thought only by overflowing. `Models.room` then gives less."""
    for _ in range(2):
        try:
            return await attempt()
        except ModelError as error:
            if error.fault != "too_large":
                raise
    return await attempt()


class ModelJudge:
    patience: int | None = 2

    def __init__(self, models: Models, playbooks: str = "") -> None:
        self.models, self.playbooks = models, playbooks

    async def draft(self, request: Request) -> tuple[Plan, list[tuple[Data, ...]], list[str]]:
        given = [f"Question: {request.question}"]
        if request.columns:
            given.append("The user fixed these columns: " + ", ".join(map(describe_column, request.columns)))
        if request.key:
            given.append(f"The key is {list(request.key)}.")
        if request.rows_given:
            given.append("The user supplied the rows.")
        advice = self.playbooks if self.models.room("orchestrator") > 3 * INSTRUCTIONS else ""

        def check(draft: Draft) -> None:
            planning.to_plan(draft, request)

        prompt = messages(__package__, ("draft",), advice, "\n".join(given))
        try:
            draft = await self.models.ask("orchestrator", prompt, Draft, max_tokens=2500, check=check)
        except ModelError as error:
            if error.fault != "bad_reply" or not (request.columns and request.rows_given):
                raise
            return plain_plan(request), [], []  # the call says all that the work needs
        return (*planning.to_plan(draft, request), [])

    async def amend(self, question: str, plan: Plan, rows: Sequence[str], text: str) -> Amendment:
        def check(change: Change) -> None:
            planning.to_amendment(change, plan, text)

        names = fenced("; ".join(rows)[: self.models.room("orchestrator") // 4][:6000])
        parts = (f"Question: {question}", str(plan), f"The rows so far:\n{names}", f"The user now says: {text}")
        change = await self.models.ask("orchestrator", messages(__package__, ("amend",), *parts), Change, check=check)
        return planning.to_amendment(change, plan, text)

    async def list_rows(self, goal: Goal, pages: Sequence[Document], known: Sequence[str], hint: str = "") -> Listing:
        wanted = [hint, goal.plan.scope or goal.question, *wanted_words(goal, goal.table.columns)]
        found = f"{len(known)} rows are known:\n{fenced('; '.join(known[:NAMES_SHOWN]))}" if known else ""

        async def ask(wanted: list[str], pages: Sequence[Document], feedback: str) -> tuple[ListReading, View]:
            view, room = View(wanted), min(ROOM_FOR_LISTS, self._room("explore", goal) - size(found))
            shares = [1 / (rank + 1.5) for rank in range(len(pages))]  # the best-ranked pages get the most
            rooms = [int(room * share / sum(shares)) for share in shares]
            texts = await asyncio.to_thread(
                lambda: [view.show(p, r, links=True) for p, r in zip(pages, rooms, strict=True)]
            )
            parts = (describe(goal), found, *map(fenced, texts), feedback)
            prompt = messages(__package__, ("list", "rules"), *parts)
            return await self.models.ask("explore", prompt, ListReading, max_tokens=4000), view

        listing, feedback = Listing(), ""
        for _ in range(2):
            reading, view = await shrinking(lambda: ask(wanted, pages, feedback))  # noqa: B023 (awaited at once)
            extracts, problems = await asyncio.to_thread(try_out, goal, view, reading.rules, reading.rows, None)
            parts = (view.parts.get(name.strip("[] ")) for name in reading.follow)
            listing.extracts += extracts
            listing.follow += [shown.part.url for shown in parts if shown and isinstance(shown.part, Link)]
            listing.queries = list(dict.fromkeys(listing.queries + reading.queries))[:4]
            listing.complete = reading.complete or (listing.complete and not reading.queries)
            if not (problems or reading.look_for):
                break
            wanted, feedback = [reading.look_for] * 2 + wanted, _feedback(reading, problems)
            pages = _concerned(reading, view, pages)
        else:
            listing.complete &= not problems
        return listing

    async def read_row(self, goal: Goal, subject: Subject, page: Document, own: bool) -> Extract:
        row = f"The row: {subject.name!r}" + (f" ({subject.context})" if subject.context else "")
        row += f". Wanted: {[goal.plan.name(column) for column in subject.wanted]}"
        if subject.companions:
            row += f"\nOther rows that this page may also answer for: {list(subject.companions)}"

        async def ask(prompts: tuple[str, ...], shape: Callable[[View], type[M]]) -> tuple[M, View]:
            view = View([*wanted, *subject.companions], "" if own else subject.name)
            room = min(ROOM_FOR_A_ROW + 1000 * len(subject.companions), self._room("extract", goal))
            text = await asyncio.to_thread(view.show, page, room)
            prompt = messages(__package__, prompts, describe(goal), fenced(text), row, feedback)
            return await self.models.ask("extract", prompt, shape(view)), view

        extract, wanted, feedback = Extract(page), [subject.hint, *wanted_words(goal, subject.wanted)], ""
        for _ in range(2):
            reading, view = await shrinking(lambda: ask(("row", "rules"), lambda _: RowReading))
            if reading.about == "something else":
                return extract
            problems = await asyncio.to_thread(_gather, extract, reading, goal, subject, view)
            if not (problems or reading.look_for):
                return extract
            wanted, feedback = [reading.look_for] * 2 + wanted, _feedback(reading, problems)
        if problems and view.parts and not (extract.sightings or extract.recipes):
            # A small model that cannot write a rule can still quote, if the schema holds it to real ids.
            names, feedback = [goal.plan.name(column) for column in subject.wanted], ""
            reply, view = await ask(("quote",), lambda view: quotes_among(names, list(view.parts)))
            _gather(extract, RowReading(about="many rows", **reply.model_dump()), goal, subject, view)
        return extract

    def _room(self, role: Role, goal: Goal) -> int:
        return max(600, self.models.room(role) - INSTRUCTIONS - size(describe(goal)))


def _feedback(reading: ListReading | RowReading, problems: list[str]) -> str:
    earlier = f"Your first reply, whose ids may have changed: {reading.model_dump_json(exclude_defaults=True)[:1200]}"
    faults = f"\nWhat did not work:\n{fenced(' '.join(problems)[:800])}" if problems else ""
    return f"This is your second and last look. What worked is kept; give only the rest. {earlier}{faults}"


def _concerned(reading: ListReading, view: View, pages: Sequence[Document]) -> Sequence[Document]:
    """The pages that a second look is about."""
    names = [rule.source for rule in reading.rules] + [quote.part for row in reading.rows for quote in row]
    used = {view.parts[name].page.url for name in names if name in view.parts}
    return [page for page in pages if page.url in used or page.url in reading.look_for] or pages


def _gather(extract: Extract, reading: RowReading, goal: Goal, subject: Subject, view: View) -> list[str]:
    """Add to `extract` what holds of a reply. Gives what the model should hear about the rest."""
    page, problems = extract.page, []
    quotes = [quote for quote in reading.quotes if quote.column not in map(goal.plan.name, goal.key)]
    for name in (subject.name, *subject.companions):
        own = [quote for quote in quotes if identity(quote.row or subject.name) == identity(name)]
        found, faults = try_out(goal, view, reading.rules if name == subject.name else [], [own], page, name)
        problems += faults
        for part in found:
            sightings = extract.sightings if name == subject.name else extract.companions.setdefault(name, [])
            sightings += part.sightings
            for recipe in part.recipes:
                if recipe.lists(goal.key) or reading.about == "this row":
                    extract.recipes.append(recipe)
                else:  # it singles out this row, so it would give the same value for any other
                    sightings += apply(recipe, page, goal.columns, goal.key)
    return problems

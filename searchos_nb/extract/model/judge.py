"""The four questions that a model is asked."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from searchos_nb.errors import ModelError
from searchos_nb.extract.judge import Amendment, Extract, Goal, Listing, Subject
from searchos_nb.extract.model import planning, translate
from searchos_nb.extract.model.prompting import describe, describe_column, fenced, messages
from searchos_nb.extract.model.replies import Change, Draft, ListReading, Quote, RowReading, Rule, quotes_among
from searchos_nb.extract.model.view import View
from searchos_nb.extract.recipes import Sighting, apply
from searchos_nb.models import Models, size
from searchos_nb.pages.document import Document, Link
from searchos_nb.settings import Role
from searchos_nb.state import Plan, Request
from searchos_nb.values import Data

T = TypeVar("T")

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
        draft = await self.models.ask("orchestrator", prompt, Draft, max_tokens=2500, check=check)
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
            extracts, problems = await asyncio.to_thread(_translate, goal, view, reading.rules, reading.rows, None)
            parts = (view.parts.get(name.strip("[] ")) for name in reading.follow)
            follow = [shown.part.url for shown in parts if shown and isinstance(shown.part, Link)]
            listing = Listing(listing.extracts + extracts, reading.complete, follow, reading.queries[:4])
            if not (problems or reading.look_for):
                break
            listing.complete &= not problems
            wanted, feedback = [reading.look_for] * 2 + wanted, _feedback(reading, problems)
            pages = [page for page in pages if page.url in reading.look_for] or pages
        return listing

    async def read_row(self, goal: Goal, subject: Subject, page: Document, own: bool) -> Extract:
        row = f"The row: {subject.name!r}" + (f" ({subject.context})" if subject.context else "")
        row += f". Wanted: {[goal.plan.name(column) for column in subject.wanted]}"

        async def ask(wanted: list[str], feedback: str) -> tuple[RowReading, View]:
            view = View(wanted, "" if own else subject.name)
            text = await asyncio.to_thread(view.show, page, min(ROOM_FOR_A_ROW, self._room("extract", goal)))
            prompt = messages(__package__, ("row", "rules"), describe(goal), fenced(text), row, feedback)
            return await self.models.ask("extract", prompt, RowReading), view

        extract, wanted, feedback = Extract(page), [subject.hint, *wanted_words(goal, subject.wanted)], ""
        for _ in range(2):
            reading, view = await shrinking(lambda: ask(wanted, feedback))  # noqa: B023 (awaited at once)
            if reading.about == "something else":
                break
            quotes = [[quote for quote in reading.quotes if quote.column not in map(goal.plan.name, goal.key)]]
            found, problems = await asyncio.to_thread(_translate, goal, view, reading.rules, quotes, page)
            for part in found:
                extract.sightings += part.sightings
                for recipe in part.recipes:
                    if recipe.lists(goal.key) or reading.about == "this row":
                        extract.recipes.append(recipe)
                    else:  # it singles out this row, so it would give the same value for any other
                        extract.sightings += apply(recipe, page, goal.columns, goal.key)
            if not (problems or reading.look_for):
                break
            wanted, feedback = [reading.look_for] * 2 + wanted, _feedback(reading, problems)
        else:
            if problems and view.parts and not (extract.sightings or extract.recipes):
                extract.sightings = await self._quote(goal, subject, page, own, row)
        return extract

    async def _quote(self, goal: Goal, subject: Subject, page: Document, own: bool, row: str) -> list[Sighting]:
        """A small model that cannot write a rule can still quote, if the schema holds it to real ids."""
        view = View(wanted_words(goal, subject.wanted), "" if own else subject.name)
        text = await asyncio.to_thread(view.show, page, min(ROOM_FOR_A_ROW, self._room("extract", goal)))
        shape = quotes_among([goal.plan.name(column) for column in subject.wanted], list(view.parts))
        prompt = messages(__package__, ("quote",), describe(goal), fenced(text), row)
        reply = await self.models.ask("extract", prompt, shape)
        quotes = [Quote(**quote) for quote in reply.model_dump()["quotes"]]
        found, _ = await asyncio.to_thread(_translate, goal, view, [], [quotes], page)
        return [sighting for part in found for sighting in part.sightings]

    def _room(self, role: Role, goal: Goal) -> int:
        return max(600, self.models.room(role) - INSTRUCTIONS - size(describe(goal)))


def _feedback(reading: ListReading | RowReading, problems: list[str]) -> str:
    earlier = f"Your first reply, whose ids may have changed: {reading.model_dump_json(exclude_defaults=True)[:1200]}"
    faults = f"\nWhat did not work:\n{fenced(' '.join(problems)[:800])}" if problems else ""
    return f"This is your second and last look. What worked is kept; give only the rest. {earlier}{faults}"


def _translate(
    goal: Goal, view: View, rules: list[Rule], rows: list[list[Quote]], own_page: Document | None
) -> tuple[list[Extract], list[str]]:
    """Try a reply on the pages. Gives what holds, and what the model should hear about the rest."""
    extracts: dict[int, Extract] = {}
    problems: list[str] = []

    def extract_of(page: Document) -> Extract:
        return extracts.setdefault(id(page), Extract(page))

    for rule in rules:
        try:
            page, recipe = translate.to_recipe(rule, goal, view, own_page)
        except ValueError as error:
            problems.append(str(error))
            continue
        sightings = apply(recipe, page, goal.columns, goal.key)
        if sightings:
            extract_of(page).recipes.append(recipe)
        elif recipe.picks:
            problems.append(f"The rule on {rule.source} matched nothing.")
        for column in recipe.picks if sightings else ():
            if not any(column in sighting.claims for sighting in sightings):
                why = next((s.unreadable[column] for s in sightings if column in s.unreadable), "no match")
                problems.append(f"The rule on {rule.source} gave no {goal.plan.name(column)!r}: {why}.")
    for quotes in rows:
        by_page: dict[int, Sighting] = {}
        for quote in quotes:
            try:
                page, column, claim = translate.to_claim(quote, goal, view)
            except ValueError as error:
                problems.append(str(error))
                continue
            if id(page) not in by_page:
                extract_of(page).sightings.append(by_page.setdefault(id(page), Sighting()))
            by_page[id(page)].claims.setdefault(column, claim)
    return list(extracts.values()), problems

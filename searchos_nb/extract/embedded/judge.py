"""The four decisions, made without a language model."""

import re
from collections.abc import Callable, Sequence

from msgspec import structs

from searchos_nb.errors import ResearchFailed
from searchos_nb.extract.judge import Amendment, Extract, Goal, Listing, Subject
from searchos_nb.extract.plans import plain_plan, survey_plan
from searchos_nb.extract.recipes import Pick, Recipe
from searchos_nb.extract.records import path_of
from searchos_nb.pages import Document
from searchos_nb.settings import Settings
from searchos_nb.state import Plan, Request
from searchos_nb.values import Column, Data, guess_type, terms
from searchos_nb.web import host_of


def _picks(goal: Goal, labels: dict[str, str]) -> dict[str, Pick]:
    picks = {}
    for name, column in goal.columns.items():
        wanted = set(terms(column.label or column.name.partition("(")[0]))
        if slots := [slot for slot, label in labels.items() if wanted and wanted <= set(terms(label))]:
            picks[name] = Pick(slots[0])
    return picks


def _tables(goal: Goal, page: Document) -> list[Recipe]:
    found = ((t, _picks(goal, {str(n): header for n, header in enumerate(t.headers)})) for t in page.tables)
    return [Recipe("table", host_of(page.url), picks, t.headers) for t, picks in found if set(goal.key) <= set(picks)]


class EmbeddedJudge:
    patience: int | None = None

    def __init__(self, settings: Settings, on_download: Callable[[int, int], None]) -> None:
        self._avoided: set[tuple[str, str]] = set()

    async def draft(self, request: Request) -> tuple[Plan, list[tuple[Data, ...]], list[str]]:
        if not request.columns and (listed := re.search(r"(?i)columns?:(.+)", request.question)):
            names = [name.strip(" .") for name in listed[1].split(",") if name.strip(" .")]
            request = structs.replace(request, columns=tuple(Column(name, guess_type(name)) for name in names))
        if not request.columns and re.search(r"(?i)\btable\b", request.question):
            raise ResearchFailed("The columns could not be told. End the question with 'Columns: A, B, C'.")
        return plain_plan(request) if request.columns else survey_plan(request), [], []

    async def list_rows(self, goal: Goal, pages: Sequence[Document], known: Sequence[str], hint: str = "") -> Listing:
        found = [Extract(page, [recipe]) for page in pages for recipe in _tables(goal, page)]
        return Listing([max(found, key=lambda e: len(e.recipes[0].picks))], complete=True) if found else Listing()

    async def read_row(self, goal: Goal, subject: Subject, page: Document, own: bool) -> Extract:
        picks = _picks(goal, {path_of(field): path_of(field) for field in page.fields})
        picks = {name: pick for name, pick in picks.items() if own and name not in goal.table.key}
        return Extract(page, _tables(goal, page) + [Recipe("page", host_of(page.url), picks)] * bool(picks))

    async def read_closely(self, goal: Goal, subject: Subject, page: Document, own: bool) -> Extract:
        return await self.read_row(goal, subject, page, own)

    def avoid(self, column: str, label: str) -> None:
        self._avoided.add((column, label))

    async def amend(self, question: str, plan: Plan, rows: Sequence[str], text: str) -> Amendment:
        if added := re.fullmatch(r"(?i)add (?:a |the )?column (.+)", text.strip(" .")):
            return Amendment([Column(added[1], guess_type(added[1]))], reply=f"Added the column {added[1]}.")
        return Amendment(reply="Without a model, only 'add column NAME' is understood.")

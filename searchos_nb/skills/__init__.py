"""The skills of one run. The library is empty, so every page goes to the general reader."""

from collections.abc import Mapping
from typing import Any

from searchos_nb.errors import BadInput
from searchos_nb.extract import Goal, Recipe
from searchos_nb.models import Models
from searchos_nb.settings import Settings
from searchos_nb.state import Store
from searchos_nb.web import Page, Web


class Skills:
    def __init__(self, settings: Settings, web: Web, models: Models | None, store: Store) -> None:
        self.warnings: list[str] = []

    def playbooks(self) -> str:
        return ""

    async def shortlist(self, question: str) -> None:
        return None

    def advice(self, task: str) -> str:
        return ""

    async def open(self, url: str) -> Page | None:
        return None

    async def call(self, name: str, arguments: Mapping[str, Any]) -> Page:
        raise BadInput(f"There is no access skill {name!r}.")

    def recall(self, host: str, goal: Goal) -> list[Recipe]:
        return []

    async def learn(self) -> None:
        return None

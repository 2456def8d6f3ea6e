"""RAGFlow: chunks of the user's own datasets. They have no page, so they open from the text given here."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import quote

from searchos_nb.errors import Fault
from searchos_nb.web.connectors.query import Query
from searchos_nb.web.connectors.service import Service, json_field
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit

if TYPE_CHECKING:
    import httpx

_DATASETS = "RAGFLOW_DATASET_IDS"
_BAD_KEY_CODES = (109, 401, 403)


class RAGFlow(Service):
    """Searches the user's datasets on a RAGFlow server, and gives each matching chunk as a hit."""

    name = "ragflow"
    kind = "endpoint"
    intents = ("general", "knowledge")
    key_variable = "RAGFLOW_API_KEY"
    url_variable = "RAGFLOW_URL"
    pace = Pace(at_once=8)

    @property
    def datasets(self) -> list[str]:
        return (self.variable(_DATASETS) or "").replace(",", " ").split()

    @property
    def needs(self) -> str | None:
        parts = {self.url_variable: self.endpoint, self.key_variable: self.key, _DATASETS: self.datasets}
        return " and ".join(str(name) for name, value in parts.items() if not value) or None

    @property
    def cache_scope(self) -> str:
        return f"{self.endpoint} {self.datasets}"

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"}

    async def search(self, query: Query) -> list[Hit]:
        body = {"question": query.plain, "dataset_ids": self.datasets, "page": query.page, "page_size": query.limit}
        found = (await self.call("POST", f"{self.endpoint}/api/v1/retrieval", json=body)).json()
        return [
            Hit(
                f"ragflow:///{quote(chunk['document_id'])}/{quote(chunk['id'])}",
                chunk.get("document_keyword"),
                text=chunk["content"],
            )
            for chunk in found["data"]["chunks"]
        ]

    def fault(self, reply: httpx.Response) -> Fault | None:
        if not (reply.is_success and (code := json_field(reply, "code"))):
            return None
        is_key = code in _BAD_KEY_CODES or "api key" in str(json_field(reply, "message")).lower()
        return "bad_key" if is_key else "bad_request"

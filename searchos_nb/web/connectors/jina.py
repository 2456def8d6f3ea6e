"""Jina Reader: fetches a page for us and gives it as Markdown."""

import time

from searchos_nb.errors import WebError
from searchos_nb.web.connectors.service import Service, json_field
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Download


class Jina(Service):
    """Fetches a page as Markdown through the Jina Reader service."""

    name = "jina"
    hosts = ("r.jina.ai",)
    key_variable = "JINA_API_KEY"
    attempts = 3

    @property
    def pace(self) -> Pace:
        return Pace(500, 60, at_once=8) if self.key else Pace(20, 60, at_once=2)

    def headers(self) -> dict[str, str]:
        return {"Accept": "application/json"} | ({"Authorization": f"Bearer {self.key}"} if self.key else {})

    async def read(self, url: str) -> Download:
        reply = await self.call("GET", f"https://r.jina.ai/{url}")
        title, final, content, warning = (
            json_field(reply, "data", name) for name in ("title", "url", "content", "warning")
        )
        # What went wrong at the page itself comes with status 200.
        if "CAPTCHA" in str(warning) or "returned error" in str(warning):
            raise WebError(f"Jina Reader could not read {url}: {warning}", "blocked")
        if not (content and isinstance(content, str)):
            raise WebError(f"Jina Reader gave no text for {url}.", "bad_reply")
        body = (f"# {title}\n\n{content}" if title else content).encode(errors="replace")
        return Download(str(final or url), body, "text/markdown; charset=utf-8", time.time(), "jina")

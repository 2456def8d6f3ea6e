"""What an access skill of the library is given to work with."""

import json
from collections.abc import Sequence
from typing import Any

import httpx

from searchos_nb.errors import BadInput, WebError
from searchos_nb.settings import Settings
from searchos_nb.web import Page, Web, host_of, on_host

PER_PAGE = 50


class Api:
    def __init__(self, web: Web, settings: Settings, service: str, sites: Sequence[str] | None) -> None:
        self.web, self.settings = web, settings
        self.url = ""  # of the latest reply, with no key in it
        self._service, self._sites = service, sites

    async def get(self, url: str, /, **params: Any) -> httpx.Response:
        """Ask the skill's service, with its key and within its rate limit. Empty parameters are left out."""
        given = {name: value for name, value in params.items() if value not in (None, "")}
        reply = await self.web.request(self._service, "GET", url, params=given)
        self.url = str(reply.url)
        return reply

    async def json(self, url: str, /, **params: Any) -> Any:
        """Fractions stay as they were written, so that a quote matches its source."""
        return json.loads((await self.get(url, **params)).content, parse_float=str)

    async def open(self, url: str) -> Page:
        """A page of any other site. Where the user named the sources, it must be one of them."""
        if self._sites is not None and not any(on_host(url, host_of(site)) for site in self._sites):
            raise WebError(f"{host_of(url)} is not among the sources.", "refused")
        page = await self.web.open(url)
        self.url = page.url
        return page


def skipped(page: int) -> int:
    """How many results come before a page."""
    if page < 1:
        raise BadInput("Pages count from 1.")
    return (page - 1) * PER_PAGE


def one_of(**choices: object) -> None:
    if sum(map(bool, choices.values())) != 1:
        raise BadInput(f"Give exactly one of {', '.join(choices)}.")

"""`Api`, the base of a connector that is also an access skill, and the result that such a skill gives.

A result becomes a page, which is stored and quoted like any other. Each skill also has a folder in skills/access.
"""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from searchos_nb.errors import BadInput, WebError
from searchos_nb.settings import Settings
from searchos_nb.web.connectors.service import Service, ServiceClient
from searchos_nb.web.results import Download, Page
from searchos_nb.web.urls import host_of, on_host

if TYPE_CHECKING:
    import httpx

HTML = "text/html; charset=utf-8"

PER_PAGE = 50


class Hyperlink(NamedTuple):
    """A value in a result that links to a page."""

    text: str | None
    url: str | None


Record = Mapping[str, object]  # values are text, numbers, booleans, links, lists of these, or None


@dataclass(frozen=True)
class ApiResult:
    """What a service answered, as labelled fields, a table, or both."""

    title: str
    url: str  # where a user can check it
    fields: Record = field(default_factory=dict)
    rows: Sequence[Record] = ()
    note: str = ""
    markup: str = ""  # a service's own HTML, such as an article's
    language: str = "en"  # it also says how numbers are written

    def content(self) -> str:
        """The note, fields and rows as a fragment of HTML."""
        parts = [f"<p>{escape(self.note)}</p>"] if self.note else []
        cells = {label: _to_html(value) for label, value in self.fields.items()}
        if fields := {label: cell for label, cell in cells.items() if cell}:
            parts += ["<dl>", *(f"<dt>{escape(label)}</dt><dd>{cell}</dd>" for label, cell in fields.items()), "</dl>"]
        if headers := list(dict.fromkeys(header for row in self.rows for header in row)):
            parts += ["<table><thead><tr>", *(f"<th>{escape(header)}</th>" for header in headers), "</tr></thead>"]
            for row in self.rows:
                parts.append("<tr>" + "".join(f"<td>{_to_html(row.get(header))}</td>" for header in headers) + "</tr>")
            parts.append("</table>")
        return "\n".join([*parts, self.markup])

    def download(self) -> Download:
        """The result as a whole HTML page."""
        title = escape(" ".join(self.title.split()))
        text = f'<!doctype html><html lang="{escape(self.language)}"><title>{title}</title><h1>{title}</h1>\n'
        return Download(self.url, (text + self.content()).encode(errors="replace"), HTML, time.time(), "")


def range_note(shown: int, total: int | str | None, skipped: int = 0) -> str:
    """A sentence that says which part of a list this is, so that a part is not taken for the whole."""
    if not shown:
        return "Nothing was found."
    return f"Results {skipped + 1} to {skipped + shown} of {'more' if total is None else total}."


async def to_page(result: ApiResult | Download, skill: str) -> Page:
    """Parse a skill's result into a page, whose `via` names the skill."""

    def build() -> Page:
        raw = result.download() if isinstance(result, ApiResult) else result
        return Download(raw.url, raw.body, raw.content_type, raw.fetched_at, f"skill {skill}").parsed()

    return await asyncio.to_thread(build)


def _to_html(value: object) -> str:
    match value:
        case Hyperlink(text, url) if url:
            return f'<a href="{escape(url)}">{_to_html(text or url)}</a>'
        case Hyperlink(text, _):
            return _to_html(text)
        case list() | tuple():
            return "<br>".join(filter(None, map(_to_html, value)))
        case bool():
            return str(value).lower()
    return "" if value is None else escape(" ".join(str(value).split()))


class PageOpener(Protocol):
    """The part of `Web` that a skill may use to open pages."""

    async def open(self, url: str) -> Page: ...

    def permits(self, url: str) -> bool: ...

    def check_page(self, url: str) -> None: ...


class JsonReply(NamedTuple):
    """A service's decoded reply, with the URL that was asked."""

    data: Any
    url: str  # where a user can check it, with no key in it


class Api(Service):
    """A service that agents can call as a tool, through `run`. It may also `search`, and `read` its site's URLs."""

    skill: ClassVar[str]

    def __init__(
        self, settings: Settings, client: ServiceClient | None = None, pages: PageOpener | None = None
    ) -> None:
        """Set up the connector. `pages` is given only when it serves as a skill."""
        super().__init__(settings, client)
        self._pages = pages

    async def run(self, *arguments: Any, **named: Any) -> ApiResult | Download:
        """Answer an agent's call. An override's parameters are the tool's parameters."""
        raise NotImplementedError

    async def read(self, url: str) -> ApiResult | None:
        """Give one of the site's pages through its API. None leaves the URL to the general reader."""
        return None

    @property
    def pages(self) -> PageOpener:
        assert self._pages, "only a skill opens pages"
        return self._pages

    async def call(self, method: str, url: str, **options: Any) -> httpx.Response:
        if self._pages:  # a skill's reply is cited, so `allow` holds for it, as it does not for a search
            self._pages.check_page(url)
        return await super().call(method, url, **options)

    async def get_json(self, url: str, /, **params: Any) -> JsonReply:
        """GET a URL and decode its JSON, leaving out empty parameters.

        Fractions stay as they were written, so that a quote matches its source.
        """
        reply = await self.call("GET", url, params={name: value for name, value in params.items() if value != ""})
        return JsonReply(json.loads(reply.content, parse_float=str), str(reply.url))

    async def open(self, url: str) -> Page:
        """Open a page of any other site. Where the user named the sources, it must be on one of them."""
        sources = self.settings.sources
        if sources and not any(on_host(url, host) for source in sources if (host := _site_of(source))):
            raise WebError(f"{host_of(url)} is not among the sources.", "refused")
        return await self.pages.open(url)


def offset_of(page: int, per_page: int = PER_PAGE) -> int:
    """How many results come before a page."""
    if page < 1:
        raise BadInput("Pages count from 1.")
    return (page - 1) * per_page


def require_one_of(**choices: object) -> None:
    """Raise BadInput unless exactly one of the arguments has a value."""
    if len([value for value in choices.values() if value]) != 1:
        raise BadInput(f"Give exactly one of {', '.join(choices)}.")


def _site_of(source: str) -> str:
    return host_of(source) if source.lower().startswith(("http://", "https://")) else ""

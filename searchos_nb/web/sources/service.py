"""What a search service must say about itself. docs/sources.md shows how to add one."""

import base64
import html
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from importlib.metadata import version
from typing import Any, ClassVar
from urllib.parse import unquote, urlsplit

import httpx
from lxml import etree

from searchos_nb.errors import BadInput, Fault, WebError
from searchos_nb.settings import Settings
from searchos_nb.web.pace import Pace
from searchos_nb.web.results import Hit
from searchos_nb.web.sources.query import Query
from searchos_nb.web.urls import host_of, on_host, port_of

PRODUCT = f"searchos/{version('searchos-nb')}"

_FAULT_WORDS: dict[Fault, str] = {
    "unreachable": "is out of order",
    "throttled": "is limiting our rate",
    "blocked": "turned us away",
    "out_of_quota": "is out of quota",
    "bad_key": "did not accept the key",
    "bad_request": "did not accept the request",
    "missing": "has nothing at that address",
}
_TAG = re.compile(r"</?(?:jats:\w+|span|b|i|em|strong|mark|sub|sup|p|br|a|code|pre)\b[^<>]*>", re.I)


class Service:
    name: ClassVar[str]
    kind: ClassVar[str] = "open API"
    hosts: ClassVar[tuple[str, ...]] = ()  # where it is called; its key goes nowhere else
    covers: ClassVar[tuple[str, ...]] = ()  # the hosts of all its hits, if it has only some
    intents: ClassVar[tuple[str, ...]] = ("general",)
    languages: ClassVar[tuple[str, ...]] = ()  # the only ones for which it is picked unasked
    is_general: ClassVar[bool] = False  # it searches the whole web
    english_only: ClassVar[bool] = False
    asks_who_calls: ClassVar[bool] = False  # it is sent `user_agent`
    weight: ClassVar[float] = 1.0
    attempts: ClassVar[int] = 6
    key_variable: ClassVar[str | None] = None
    url_variable: ClassVar[str | None] = None

    def __init__(self, settings: Settings, call: Callable[..., Awaitable[httpx.Response]] | None = None) -> None:
        self.settings = settings
        self._call = call
        self.key = self.variable(self.key_variable)
        self._base = (settings.endpoints.get(self.name) or self.variable(self.url_variable) or "").rstrip("/")
        if self._base and not (host_of(self._base) and port_of(self._base) and self._base.startswith("http")):
            raise BadInput(f"The endpoint of {self.name} must be a URL that begins with http:// or https://.")
        self.endpoint = re.sub(r"(?<=://)[^/]*@", "", self._base)  # the user's base URL without its login, or ""

    # What a service defines.

    async def search(self, query: Query) -> list[Hit]:
        raise NotImplementedError

    @property
    def pace(self) -> Pace:
        return Pace(calls=1, seconds=1, at_once=2)

    @property
    def needs(self) -> str | None:
        """The variable that must be set before it can be used."""
        return self.key_variable if self.kind == "key" and not self.key else None

    def headers(self) -> dict[str, str]:
        return self.user_agent if self.asks_who_calls else {}

    def params(self) -> dict[str, str | None]:
        return {}

    def fault(self, reply: httpx.Response) -> Fault | None:
        """What is wrong with a reply, where its status alone would mislead."""
        return None

    def pause(self, reply: httpx.Response) -> float:
        """The seconds that a reply tells us to wait, other than by Retry-After."""
        return 0.0

    def advice(self, fault: Fault) -> str:
        if self.key_variable and fault in ("bad_key", "out_of_quota"):
            return f"{'Check' if self.key else 'Set'} {self.key_variable}."
        return ""

    # What it is given.

    async def call(self, method: str, url: str, **options: Any) -> httpx.Response:
        """Takes `params`, `headers`, `json` and `data`."""
        assert self._call, "only a Web's services can call"
        return await self._call(self, method, url, **options)

    async def get(self, url: str, **params: Any) -> httpx.Response:
        return await self.call("GET", url, params=params)

    def variable(self, name: str | None) -> str | None:
        return (self.settings.variable(name) or "").strip() or None if name else None

    @property
    def user_agent(self) -> dict[str, str]:
        contact = " ".join((self.settings.contact or "").split())
        return {"User-Agent": f"{PRODUCT} ({contact})" if contact else PRODUCT}

    @property
    def email(self) -> str | None:
        found = re.search(r"[\w.+-]+@[\w.-]+\w", self.settings.contact or "")
        return found[0] if found else None

    # How it is run.

    @property
    def scope(self) -> str:
        """What its results depend on, besides the query."""
        return self.endpoint

    @property
    def limit_name(self) -> str:
        """Services with the same one share a rate limit."""
        return f"{self.name} at {urlsplit(self.endpoint).netloc}" if self.endpoint else self.name

    def can_answer(self, query: Query) -> bool:
        pairs = [(f"https://{site}", f"https://{host}") for site in query.sites for host in self.covers]
        if pairs and not any(on_host(site, host) or on_host(host, site) for site, host in pairs):
            return False
        return bool(query.keywords if self.english_only else query.plain or self.is_general)

    async def find(self, query: Query) -> list[Hit]:
        try:
            return [_tidy(hit) for hit in await self.search(query) if hit.url]
        except (LookupError, TypeError, ValueError, AttributeError, etree.LxmlError) as error:
            message = f"{self.name} sent a reply that is not in its known form ({type(error).__name__})."
            raise WebError(message, "bad_reply") from None

    def serves(self, url: str) -> bool:
        own = bool(self.endpoint) and f"{url}/".startswith(f"{self.endpoint}/")
        return own or (url.startswith("https://") and any(on_host(url, host) for host in self.hosts))

    def locate(self, url: str) -> str:
        """The URL under the user's endpoint, if there is one. "{host}" there stands for the host that it replaces."""
        if not self.endpoint or f"{url}/".startswith(f"{self.endpoint}/"):
            return url
        return self.endpoint.replace("{host}", host_of(url)) + re.sub(r"^https://[^/?#]*", "", url)

    def login(self) -> dict[str, str]:
        given = unquote(urlsplit(self._base).netloc.rpartition("@")[0])
        return {"Authorization": f"Basic {base64.b64encode(given.encode()).decode()}"} if given else {}

    def error(self, fault: Fault, reply: httpx.Response, retry_after: float | None = None) -> WebError:
        is_page = "html" in reply.headers.get("Content-Type", "")
        # Keys go before the text is cut, or half of one could remain.
        said = "" if is_page else self.settings.redact(reply.text[:5000])
        said = " ".join(re.sub(r"<[^<>]*>", " ", said.replace(self.key, "[key]") if self.key else said).split())[:200]
        cause = f"HTTP {reply.status_code}{': ' if said else ''}{said}"
        message = f"{self.name} {_FAULT_WORDS.get(fault, 'failed')} ({cause}). {self.advice(fault)}"
        return WebError(message.strip(), fault, retry_after)


def field(reply: httpx.Response, *path: str) -> Any:
    """A value from a JSON reply, or None where the reply is not JSON or lacks it."""
    try:
        value = reply.json()
        for name in path:
            value = value[name]
    except (ValueError, LookupError, TypeError):
        return None
    return value


def unmark(markup: str | None) -> str:
    """A snippet without its highlighting and entities."""
    spaced = re.sub(r"</?(?:p|br|jats:p|jats:title)\b[^<>]*>", " ", markup or "")
    return html.unescape(_TAG.sub("", spaced))


def xml(reply: httpx.Response, root: str) -> etree._Element:
    found = etree.fromstring(reply.content, etree.XMLParser(resolve_entities=False, no_network=True))
    if etree.QName(found).localname != root:  # an error page would otherwise pass for no results
        raise ValueError(root)
    return found


def _tidy(hit: Hit) -> Hit:
    """Services send null for what they lack, and JSON can carry halves of characters."""

    def clean(text: str | None) -> str:
        return (text or "").encode(errors="replace").decode().strip()

    title, snippet = (" ".join(clean(text).split()) for text in (hit.title, hit.snippet or hit.text))
    date = clean(hit.date) or None
    return replace(hit, url=clean(hit.url), title=title, snippet=snippet[:500], date=date, text=clean(hit.text))

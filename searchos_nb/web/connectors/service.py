"""`Service`, the base of every connector. docs/sources.md shows how to add one."""

from __future__ import annotations

import base64
import html
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar
from urllib.parse import unquote, urlsplit

from lxml import etree

from searchos_nb.errors import BadInput, Fault, WebError
from searchos_nb.settings import Settings
from searchos_nb.text.patterns import EMAIL
from searchos_nb.web.connectors.query import Query
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit
from searchos_nb.web.urls import host_of, on_host, port_of

if TYPE_CHECKING:
    import httpx

PRODUCT = f"searchos/{version('searchos-nb')}"

ACCEPT_PAGES = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"

T = TypeVar("T")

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


class ServiceClient(Protocol):
    """Makes a service's requests: guarded, within its rate limit, and retried."""

    async def call(
        self,
        service: Service,
        method: str,
        url: str,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        json: Any = None,
        data: Mapping[str, str] | None = None,
    ) -> httpx.Response: ...

    async def call_library(self, service: Service, url: str, request: Callable[[], T]) -> T: ...


class Service:
    """An outside search service. A subclass sets `name` and `hosts`, and defines `search`."""

    name: ClassVar[str]
    kind: ClassVar[str] = "open API"
    hosts: ClassVar[tuple[str, ...]] = ()  # where it is called; its key goes nowhere else
    searched_sites: ClassVar[tuple[str, ...]] = ()  # the sites that it searches, unless it searches the whole web
    intents: ClassVar[tuple[str, ...]] = ("general",)
    languages: ClassVar[tuple[str, ...]] = ()  # if any, it is picked automatically only for queries in these
    is_general: ClassVar[bool] = False  # it searches the whole web
    english_only: ClassVar[bool] = False
    wants_contact: ClassVar[bool] = False  # it is sent `user_agent_header`
    weight: ClassVar[float] = 1.0
    attempts: ClassVar[int] = 6
    key_variable: ClassVar[str | None] = None
    url_variable: ClassVar[str | None] = None

    def __init__(self, settings: Settings, client: ServiceClient | None = None) -> None:
        self.settings = settings
        self._client = client
        self.key = self.variable(self.key_variable)
        given = (settings.endpoints.get(self.name) or self.variable(self.url_variable) or "").rstrip("/")
        if given and not (host_of(given) and port_of(given) and given.startswith("http")):
            raise BadInput(f"The endpoint of {self.name} must be a URL that begins with http:// or https://.")
        self._endpoint_with_login = given
        self.endpoint = re.sub(r"(?<=://)[^/]*@", "", given)  # the user's base URL without its login, or ""

    # What a service defines.

    async def search(self, query: Query) -> list[Hit]:
        """Ask the service through `get` or `call`, and give its hits, best first."""
        raise NotImplementedError

    @property
    def pace(self) -> Pace:
        """The service's rate limit."""
        return Pace(calls=1, seconds=1, at_once=2)

    @property
    def needs(self) -> str | None:
        """The variable that must be set before it can be used."""
        return self.key_variable if self.kind == "key" and not self.key else None

    @property
    def is_paid(self) -> bool:
        """Whether its queries count against `Budget.searches`."""
        return self.kind == "key"

    def headers(self) -> dict[str, str]:
        """The headers to send with each request, such as the key's."""
        return self.user_agent_header if self.wants_contact else {}

    def params(self) -> dict[str, str | None]:
        """The URL parameters to send with each request. They are kept out of citations."""
        return {}

    def fault(self, reply: httpx.Response) -> Fault | None:
        """What is wrong with a reply, where its status alone would mislead."""
        return None

    def requested_pause(self, reply: httpx.Response) -> float:
        """The seconds that a reply tells us to wait, other than by Retry-After."""
        return 0.0

    def requested_spacing(self, reply: httpx.Response) -> float | None:
        """The seconds to keep between requests from now on, if a reply states the limit in force."""
        return None

    def remedy_for(self, fault: Fault) -> str:
        """A sentence that tells the user how to mend a fault, or ""."""
        if self.key_variable and fault in ("bad_key", "out_of_quota"):
            return f"{'Check' if self.key else 'Set'} {self.key_variable}."
        return ""

    # What a service can use.

    @property
    def client(self) -> ServiceClient:
        assert self._client, "only a Web's services can call"
        return self._client

    async def call(self, method: str, url: str, **options: Any) -> httpx.Response:
        """Send a request to the service. Takes `params`, `headers`, `json` and `data`, and raises WebError."""
        return await self.client.call(self, method, url, **options)

    async def get(self, url: str, **params: Any) -> httpx.Response:
        """Send a GET request with these URL parameters, leaving out those that are None."""
        return await self.call("GET", url, params=params)

    def variable(self, name: str | None) -> str | None:
        """The value of a variable from the environment or .env. None if it is unset or blank."""
        value = self.settings.variable(name) if name else None
        return (value or "").strip() or None

    @property
    def user_agent_header(self) -> dict[str, str]:
        """A User-Agent header that names the product and the user's contact."""
        contact = " ".join((self.settings.contact or "").split())
        return {"User-Agent": f"{PRODUCT} ({contact})" if contact else PRODUCT}

    @property
    def email(self) -> str | None:
        """The email address in the user's `contact` setting, if it has one."""
        found = EMAIL.search(self.settings.contact or "")
        return found[0] if found else None

    # How it is run.

    @property
    def cache_scope(self) -> str:
        """What its results depend on besides the query, as a part of their key in the cache."""
        return self.endpoint

    @property
    def name_and_address(self) -> str:
        address = urlsplit(self.endpoint).netloc or next(iter(self.hosts), "")
        return f"{self.name} at {address}" if address else self.name

    @property
    def rate_limit_name(self) -> str:
        """The name of its rate limit. Services with the same one share the limit."""
        return f"{self.name} at {urlsplit(self.endpoint).netloc}" if self.endpoint else self.name

    def rate_limit_for(self, url: str) -> tuple[str, Pace]:
        """The name and pace of the rate limit on a request. An empty URL stands for a search."""
        return self.rate_limit_name, self.pace

    def can_answer(self, query: Query) -> bool:
        """Whether the query has words that this service can use, and asks for no site that it does not cover."""
        pairs = [(f"https://{site}", f"https://{host}") for site in query.sites for host in self.searched_sites]
        if pairs and not any(on_host(site, host) or on_host(host, site) for site, host in pairs):
            return False
        if self.english_only:
            return bool(query.keywords)
        return bool(query.plain) or self.is_general

    async def checked_search(self, query: Query) -> list[Hit]:
        """Call `search` and clean its hits. A reply of an unexpected form becomes a WebError."""
        try:
            return [_clean_hit(hit) for hit in await self.search(query) if hit.url]
        except (LookupError, TypeError, ValueError, AttributeError, etree.LxmlError) as error:
            message = f"{self.name_and_address} sent a reply that is not in its known form ({type(error).__name__})."
            raise WebError(message, "bad_reply") from None

    def is_own_url(self, url: str) -> bool:
        """Whether a URL is the service's own, so that its key may be sent there."""
        if self._is_under_endpoint(url):
            return True
        return url.startswith("https://") and any(on_host(url, host) for host in self.hosts)

    def redirect_to_endpoint(self, url: str) -> str:
        """Move a URL to the user's endpoint, if there is one. "{host}" there stands for the host that it replaces."""
        if not self.endpoint or self._is_under_endpoint(url):
            return url
        return self.endpoint.replace("{host}", host_of(url)) + re.sub(r"^https://[^/?#]*", "", url)

    def login_header(self) -> dict[str, str]:
        """The header for a login in the user's endpoint, if it has one."""
        given = unquote(urlsplit(self._endpoint_with_login).netloc.rpartition("@")[0])
        return {"Authorization": f"Basic {base64.b64encode(given.encode()).decode()}"} if given else {}

    def error_for(self, fault: Fault, reply: httpx.Response, retry_after: float | None = None) -> WebError:
        """Make the error for a failed reply, with its cause and remedy and without any key."""
        cause = f"HTTP {reply.status_code} from {reply.url.netloc.decode()}"
        if excerpt := self._error_excerpt(reply):
            cause += f": {excerpt}"
        message = f"{self.name} {_FAULT_WORDS.get(fault, 'failed')} ({cause}). {self.remedy_for(fault)}"
        return WebError(message.strip(), fault, retry_after)

    def _error_excerpt(self, reply: httpx.Response) -> str:
        """The start of what a failed reply says, without keys or tags. Empty for an HTML page."""
        if "html" in reply.headers.get("Content-Type", ""):
            return ""
        # Keys go before the text is cut, or half of one could remain.
        text = self.settings.redact(reply.text[:5000])
        if self.key:
            text = text.replace(self.key, "[key]")
        return " ".join(re.sub(r"<[^<>]*>", " ", text).split())[:200]

    def _is_under_endpoint(self, url: str) -> bool:
        return bool(self.endpoint) and f"{url}/".startswith(f"{self.endpoint}/")


def json_field(reply: httpx.Response, *path: str) -> Any:
    """A value from a JSON reply, or None where the reply is not JSON or lacks it."""
    try:
        value = reply.json()
        for name in path:
            value = value[name]
    except (ValueError, LookupError, TypeError):
        return None
    return value


def strip_markup(markup: str | None) -> str:
    """Take the highlighting and entities out of a snippet."""
    spaced = re.sub(r"</?(?:p|br|jats:p|jats:title)\b[^<>]*>", " ", markup or "")
    return html.unescape(_TAG.sub("", spaced))


def xml_root(reply: httpx.Response, root: str) -> etree._Element:
    """Parse an XML reply. Raises ValueError unless its root element has the expected name."""
    found = etree.fromstring(reply.content, etree.XMLParser(resolve_entities=False, no_network=True))
    if etree.QName(found).localname != root:  # an error page would otherwise pass for no results
        raise ValueError(root)
    return found


def _clean_hit(hit: Hit) -> Hit:
    """Clean a hit's fields. Services send null for what they lack, and JSON can carry halves of characters."""

    def clean(text: str | None) -> str:
        return (text or "").encode(errors="replace").decode().strip()

    title, snippet = (" ".join(clean(text).split()) for text in (hit.title, hit.snippet or hit.text))
    date = clean(hit.date) or None
    return replace(hit, url=clean(hit.url), title=title, snippet=snippet[:500], date=date, text=clean(hit.text))

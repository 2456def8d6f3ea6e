"""Sends requests for pages and to services. Each is guarded at every redirect, rate-limited and retried."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urljoin

import httpx
from w3lib.html import get_meta_refresh

from searchos_nb.errors import CouldNotLook, Fault, WebError
from searchos_nb.settings import Settings
from searchos_nb.settings.keys import STAND_IN
from searchos_nb.web.connectors import ACCEPT_PAGES, PRODUCT, Service, publisher_of
from searchos_nb.web.guard import AddressGuard
from searchos_nb.web.keyring import Keyring
from searchos_nb.web.ratelimit import MAX_WAIT, Backoff, Pace, RateLimiter, rate_limiter, retry_after, with_retries
from searchos_nb.web.transport import HttpTransport, NoConnection, resolve_host
from searchos_nb.web.urls import host_of, is_private_host, parse_host, port_of

MAX_REDIRECTS = 10
PAGE_ATTEMPTS = 6
HOST_PACE = Pace(at_once=4)

T = TypeVar("T")

_HEADERS = {"User-Agent": f"Mozilla/5.0 (compatible; {PRODUCT})", "Accept": "*/*", "Accept-Encoding": "gzip"}
_PAGE_HEADERS = {"Accept": ACCEPT_PAGES, "Accept-Language": "en,*;q=0.5"}
_CREDENTIAL_HEADER = re.compile("auth|cookie|key|token|secret", re.IGNORECASE)
_MAX_REFRESH_PAGE_BYTES = 2048  # a longer page with a <meta> refresh has content of its own

FIRST_PAUSE = 0.06  # seconds

_FAULT_BY_STATUS: dict[int, Fault] = {
    **dict.fromkeys((401, 402, 403, 407, 451), "blocked"),
    **dict.fromkeys((404, 410), "missing"),
    **dict.fromkeys((408, 425), "unreachable"),
    429: "throttled",
}


class HttpClient:
    """The HTTP client that all of a `Web`'s requests go through."""

    def __init__(self, settings: Settings, guard: AddressGuard, keyring: Keyring, warn: Callable[[str], None]) -> None:
        self._settings = settings
        self._guard = guard
        self._keyring = keyring
        self._warn = warn
        self._transport = HttpTransport(guard)

    async def fetch(
        self,
        url: str,
        check_url: Callable[[str], Awaitable[None]] | None = None,
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
    ) -> httpx.Response:
        """Request a page, and follow its redirects. Raises WebError for a status that is an error.

        `check_url` is awaited for the URL and for each redirect, and may refuse them. Keys in the URL go only to the
        site: the reply's URL and content have stand-ins for them.
        """
        cookies = httpx.Cookies()  # some sites set one and redirect to themselves
        for _ in range(MAX_REDIRECTS + 1):
            url = self._keyring.hide(url)
            self._guard.check_page(url)
            if check_url:
                await check_url(url)
            publisher = publisher_of(url, self._settings)
            contact = publisher.user_agent_header if publisher else {}
            sent = _merge_headers(_HEADERS, _PAGE_HEADERS, contact, headers or {}, self._user_headers(url))
            request = httpx.Request(method, self._keyring.reveal(url), headers=sent, content=content, cookies=cookies)
            reply = await _send_with_retries(
                partial(self._send_for_page, request, url), self.host_limiter(url), PAGE_ATTEMPTS
            )
            if not (target := _redirect_target(reply, url) or _meta_refresh_target(reply, url)):
                return reply
            cookies.extract_cookies(reply)
            url = target
            method = "GET"
            content = None
        raise WebError(f"{host_of(url)} redirected more than {MAX_REDIRECTS} times.", "bad_reply")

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
    ) -> httpx.Response:
        """Send a request to a service, signed with its key. The key is not in the reply's `url` or `request`."""
        if not service.is_own_url(url):
            raise WebError(f"{host_of(url)} is not a host of {service.name}.", "refused")
        try:
            target = httpx.URL(service.redirect_to_endpoint(url))
            target = target.copy_merge_params(_without_none(params)) if params else target
        except (httpx.InvalidURL, ValueError):
            raise WebError(
                f"The request to {service.name_and_address} is too long or malformed.", "bad_request"
            ) from None
        first_url = target
        cookies = httpx.Cookies()
        limiter = self.service_limiter(service, url)
        for _ in range(MAX_REDIRECTS + 1):
            self._guard.check_address(str(target))
            unsigned = httpx.Request(
                method, target, headers=_merge_headers(_HEADERS, headers or {}), json=json, data=data, cookies=cookies
            )
            signed = self._sign(unsigned, service) if _same_site(first_url, target) else unsigned
            send = partial(self._send_for_service, signed, service, limiter)
            reply = await _send_with_retries(send, limiter, service.attempts)
            limiter.hold(service.requested_pause(reply))
            if not (location := _redirect_target(reply, str(target))):
                reply.request = unsigned
                return self._without_keys(reply, unsigned, [service.key]) if service.key else reply
            self._guard.check_address(location)
            cookies.extract_cookies(reply)
            target = httpx.URL(location)
            for name in service.params():  # a redirect may echo them
                if name in target.params:
                    target = target.copy_remove_param(name)
            if reply.status_code == 303:
                method = "GET"
                json = None
                data = None
        raise WebError(f"{service.name_and_address} redirected more than {MAX_REDIRECTS} times.", "bad_reply")

    async def call_library(self, service: Service, url: str, request: Callable[[], T]) -> T:
        """Run a library's blocking request to a service at that URL, if the URL is permitted and in its turn."""
        self._guard.check_address(url)
        return await _send_with_retries(
            partial(asyncio.to_thread, request), self.service_limiter(service), service.attempts
        )

    async def is_privileged(self, url: str) -> bool:
        """Whether we would read the URL with the user's login or key, or inside the user's network."""
        host = host_of(url)
        if self._user_headers(url) or is_private_host(host) or STAND_IN.search(url):
            return True
        return self._guard.is_named_by_user(host, port_of(url)) and any(map(is_private_host, await resolve_host(host)))

    def host_limiter(self, url: str) -> RateLimiter:
        """The rate limiter for pages on the URL's host."""
        host = host_of(url)
        port = port_of(url)
        return rate_limiter(host if port in (80, 443) else f"{host}:{port}", HOST_PACE.scaled(self._settings.share))

    def service_limiter(self, service: Service, url: str = "") -> RateLimiter:
        """The rate limiter for a service's request to a URL or, with no URL, for its searches."""
        name, pace = service.rate_limit_for(url)
        return rate_limiter(name, pace.scaled(self._settings.share))

    async def aclose(self) -> None:
        await self._transport.aclose()

    def _user_headers(self, url: str) -> dict[str, str]:
        """The user's headers for exactly this host. Without TLS they go only where the user pointed us."""
        host = host_of(url)
        port = port_of(url)
        if not (url.lower().startswith("https:") or self._guard.is_named_by_user(host, port)):
            return {}
        return {
            name: secret.get_secret_value()
            for named, headers in self._settings.headers.items()
            if parse_host(named) in ((host, None), (host, port))
            for name, secret in headers.items()
        }

    def _sign(self, request: httpx.Request, service: Service) -> httpx.Request:
        """Copy a request, adding the service's key and login and the user's own headers."""
        params = _without_none(service.params())
        url = request.url.copy_merge_params(params) if params else request.url
        headers = httpx.Headers(request.headers)
        headers.update(_merge_headers(service.login_header(), service.headers(), self._user_headers(str(url))))
        return httpx.Request(request.method, url, headers=headers, content=request.content)

    async def _send_for_page(self, request: httpx.Request, url: str) -> httpx.Response:
        reply = await self._transport.send(request)
        if fault := _status_fault(reply):
            status = f"{reply.status_code} {reply.reason_phrase}".strip()
            publisher = publisher_of(url, self._settings)
            advice = publisher.remedy_for(fault) if publisher else ""
            if advice:
                self._warn(advice)  # the page's own error may be hidden by a copy, or by another page that answers
            raise WebError(f"{url} answered {status}. {advice}".strip(), fault, retry_after(reply.headers))
        login = self._user_headers(url)
        if login or STAND_IN.search(url):
            values = [value for name, value in login.items() if _CREDENTIAL_HEADER.search(name)]
            keys = values + [value.rpartition(" ")[2] for value in values]  # with and without "Bearer"
            return self._without_keys(reply, httpx.Request(request.method, url), keys)
        return reply

    def _without_keys(self, reply: httpx.Response, unsigned: httpx.Request, keys: list[str]) -> httpx.Response:
        """Copy a reply, with stand-ins for any `keys` in its body and with the unsigned request as its own."""
        body = self._keyring.hide_in_body(reply.content, str(unsigned.url), keys)
        return httpx.Response(reply.status_code, headers=reply.headers, content=body, request=unsigned)

    async def _send_for_service(self, request: httpx.Request, service: Service, limiter: RateLimiter) -> httpx.Response:
        try:
            reply = await self._transport.send(request)
        except WebError as error:
            raise type(error)(f"{service.name} failed. {error}", error.fault) from None
        if (spacing := service.requested_spacing(reply)) is not None:
            limiter.spacing = spacing / self._settings.share
        if fault := service.fault(reply) or _service_fault(reply, service):
            raise service.error_for(fault, reply, retry_after(reply.headers) or service.requested_pause(reply) or None)
        return reply


async def _send_with_retries(send: Callable[[], Awaitable[T]], limiter: RateLimiter, tries: int) -> T:
    """Send when the rate limit allows it, and again after a fault that may pass."""

    async def attempt() -> T:
        async with limiter.turn():
            return await send()

    return await with_retries(attempt, partial(_backoff_for, tries=tries), limiter, MAX_WAIT)


def _service_fault(reply: httpx.Response, service: Service) -> Fault | None:
    if service.key and reply.status_code in (401, 403):
        return "bad_key"
    return "out_of_quota" if reply.status_code == 402 else _status_fault(reply)


def _same_site(first_url: httpx.URL, url: httpx.URL) -> bool:
    """Whether a redirect stays on the same host and port, or only moves from http to https there."""
    upgraded = (first_url.scheme, first_url.port, url.scheme, url.port) == ("http", None, "https", None)
    return first_url.host == url.host and (upgraded or (first_url.scheme, first_url.port) == (url.scheme, url.port))


def _redirect_target(reply: httpx.Response, url: str) -> str | None:
    """Where a reply's Location header leads, if it is a redirect."""
    if not reply.has_redirect_location:
        return None
    try:
        return urljoin(url, reply.headers["Location"])
    except ValueError:
        raise WebError(f"{host_of(url)} redirected to a malformed URL.", "bad_reply") from None


def _meta_refresh_target(reply: httpx.Response, url: str) -> str | None:
    """Where a short page sends its reader with a <meta> refresh, if it does."""
    if len(reply.content) > _MAX_REFRESH_PAGE_BYTES or "html" not in reply.headers.get("Content-Type", ""):
        return None
    try:
        seconds, target = get_meta_refresh(reply.text, url)
    except ValueError:
        return None
    return target if seconds is not None and seconds <= 5 and target != url else None


def _without_none(params: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in params.items() if value is not None}


def _merge_headers(*layers: Mapping[str, str]) -> httpx.Headers:
    merged = httpx.Headers(encoding="utf-8")
    for layer in layers:
        merged.update(httpx.Headers(layer, encoding="utf-8"))
    return merged


def _status_fault(reply: httpx.Response) -> Fault | None:
    """The kind of failure that a reply's status stands for. None for a success."""
    if reply.headers.get("cf-mitigated") == "challenge":
        return "blocked"
    if reply.status_code < 400:
        return None
    return _FAULT_BY_STATUS.get(reply.status_code, "bad_request" if reply.status_code < 500 else "unreachable")


def _backoff_for(error: CouldNotLook, tries: int) -> Backoff | None:
    """How to retry after a failed request. None if another try would not help."""
    if isinstance(error, NoConnection):
        return Backoff(min(tries, 2), FIRST_PAUSE)
    if error.fault == "unreachable":
        return Backoff(tries, FIRST_PAUSE)
    return Backoff(tries, 5 * FIRST_PAUSE) if error.fault == "throttled" else None

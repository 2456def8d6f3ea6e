"""Requests for pages and to services: guarded at each redirect, paced and retried."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any
from urllib.parse import urljoin

import httpx
from w3lib.html import get_meta_refresh

from searchos_nb.errors import Fault, WebError
from searchos_nb.settings import Settings
from searchos_nb.web.guard import Guard, is_private
from searchos_nb.web.pace import Gate, Pace, gate
from searchos_nb.web.retry import fault_of, persist, retry_after
from searchos_nb.web.sources import PRODUCT, Service, page_headers
from searchos_nb.web.transport import Transport, resolve
from searchos_nb.web.urls import host_of, port_of, read_host

MAX_REDIRECTS = 10
PER_HOST = Pace(at_once=4)

_HEADERS = {"User-Agent": f"Mozilla/5.0 (compatible; {PRODUCT})", "Accept": "*/*", "Accept-Encoding": "gzip"}
_STUB_BYTES = 2048  # a longer page with a <meta> refresh has content of its own


class Http:
    def __init__(self, settings: Settings, guard: Guard) -> None:
        self._settings = settings
        self._guard = guard
        self._transport = Transport(guard)

    async def fetch(
        self,
        url: str,
        before: Callable[[str], Awaitable[None]] | None = None,
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
    ) -> httpx.Response:
        """A page. `before` is awaited for its URL and for each redirect, and may refuse them."""
        cookies = httpx.Cookies()  # some sites set one and redirect to themselves
        for _ in range(MAX_REDIRECTS + 1):
            self._guard.check_page(url)
            if before:
                await before(url)
            sent = _merge(_HEADERS, page_headers(self._settings, url), headers or {}, self._own_headers(url))
            request = httpx.Request(method, url, headers=sent, content=content, cookies=cookies)
            reply = await persist(partial(self._send_for_page, request), self.host_gate(url))
            if not (target := _redirect(reply, url) or _refresh(reply, url)):
                return reply
            cookies.extract_cookies(reply)
            url, method, content = target, "GET", None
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
        """A service's reply, signed with its key. The key is not in the reply's `url` or `request`."""
        if not service.serves(url):
            raise WebError(f"{host_of(url)} is not a host of {service.name}.", "refused")
        try:
            target = httpx.URL(service.locate(url))
            target = target.copy_merge_params(_given(params)) if params else target
        except (httpx.InvalidURL, ValueError):
            raise WebError(f"The request to {service.name} is too long or malformed.", "bad_request") from None
        home, cookies = target, httpx.Cookies()
        for _ in range(MAX_REDIRECTS + 1):
            self._guard.check_address(str(target))
            shown = httpx.Request(
                method, target, headers=_merge(_HEADERS, headers or {}), json=json, data=data, cookies=cookies
            )
            signed = self._sign(shown, service) if _same_site(home, target) else shown
            turns = self.service_gate(service)
            reply = await persist(partial(self._send_for_service, signed, service), turns, service.attempts)
            turns.hold(service.pause(reply))
            if not (location := _redirect(reply, str(target))):
                reply.request = shown
                return reply
            self._guard.check_address(location)
            cookies.extract_cookies(reply)
            target = httpx.URL(location)
            for name in service.params():  # a redirect may echo them
                target = target.copy_remove_param(name) if name in target.params else target
            if reply.status_code == 303:
                method, json, data = "GET", None, None
        raise WebError(f"{service.name} redirected more than {MAX_REDIRECTS} times.", "bad_reply")

    async def is_privileged(self, url: str) -> bool:
        """Whether we would read the URL with the user's login, or inside the user's network."""
        host = host_of(url)
        if self._own_headers(url) or is_private(host):
            return True
        return self._guard.is_named(host, port_of(url)) and any(map(is_private, await resolve(host)))

    def host_gate(self, url: str) -> Gate:
        host, port = host_of(url), port_of(url)
        return gate(host if port in (80, 443) else f"{host}:{port}", PER_HOST.scaled(self._settings.share))

    def service_gate(self, service: Service) -> Gate:
        return gate(service.limit_name, service.pace.scaled(self._settings.share))

    async def aclose(self) -> None:
        await self._transport.aclose()

    def _own_headers(self, url: str) -> dict[str, str]:
        """The user's headers for exactly this host. Without TLS they go only where the user pointed us."""
        host, port = host_of(url), port_of(url)
        if not (url.lower().startswith("https:") or self._guard.is_named(host, port)):
            return {}
        return {
            name: secret.get_secret_value()
            for given, headers in self._settings.headers.items()
            if read_host(given) in ((host, None), (host, port))
            for name, secret in headers.items()
        }

    def _sign(self, request: httpx.Request, service: Service) -> httpx.Request:
        url = request.url.copy_merge_params(params) if (params := _given(service.params())) else request.url
        headers = httpx.Headers(request.headers)
        headers.update(_merge(service.login(), service.headers(), self._own_headers(str(url))))
        return httpx.Request(request.method, url, headers=headers, content=request.content)

    async def _send_for_page(self, request: httpx.Request) -> httpx.Response:
        reply = await self._transport.send(request)
        if fault := fault_of(reply):
            status = f"{reply.status_code} {reply.reason_phrase}".strip()
            raise WebError(f"{request.url} answered {status}.", fault, retry_after(reply))
        return reply

    async def _send_for_service(self, request: httpx.Request, service: Service) -> httpx.Response:
        reply = await self._transport.send(request)
        if fault := service.fault(reply) or _service_fault(reply, service):
            raise service.error(fault, reply, retry_after(reply) or service.pause(reply) or None)
        return reply


def _service_fault(reply: httpx.Response, service: Service) -> Fault | None:
    if service.key and reply.status_code in (401, 403):
        return "bad_key"
    return "out_of_quota" if reply.status_code == 402 else fault_of(reply)


def _same_site(home: httpx.URL, url: httpx.URL) -> bool:
    upgraded = (home.scheme, home.port, url.scheme, url.port) == ("http", None, "https", None)
    return home.host == url.host and (upgraded or (home.scheme, home.port) == (url.scheme, url.port))


def _redirect(reply: httpx.Response, url: str) -> str | None:
    if not reply.has_redirect_location:
        return None
    try:
        return urljoin(url, reply.headers["Location"])
    except ValueError:
        raise WebError(f"{host_of(url)} redirected to a malformed URL.", "bad_reply") from None


def _refresh(reply: httpx.Response, url: str) -> str | None:
    if len(reply.content) > _STUB_BYTES or "html" not in reply.headers.get("Content-Type", ""):
        return None
    try:
        seconds, target = get_meta_refresh(reply.text, url)
    except ValueError:
        return None
    return target if seconds is not None and seconds <= 5 and target != url else None


def _given(params: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in params.items() if value is not None}


def _merge(*layers: Mapping[str, str]) -> httpx.Headers:
    merged = httpx.Headers(encoding="utf-8")
    for layer in layers:
        merged.update(httpx.Headers(layer, encoding="utf-8"))
    return merged

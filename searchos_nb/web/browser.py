"""Runs a page's scripts in Chromium. The browser has no network: our own guarded client answers its requests."""

import asyncio
import importlib.util
import re
import shutil
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from searchos_nb.errors import WebError
from searchos_nb.web.http import HttpClient
from searchos_nb.web.results import Download
from searchos_nb.web.urls import host_of, port_of

if TYPE_CHECKING:
    from playwright import async_api

UrlCheck = Callable[[str], Awaitable[None]]

_MAX_TABS = 3
_MAX_SECONDS = 45
_SETTLE_MS = 10_000  # pages that poll never fall quiet
_FORWARDED_HEADERS = re.compile("accept|content-type|x-.*")  # of those that a script sends
_MAX_REQUESTS = 100
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_NO_NETWORK = ["--host-resolver-rules=MAP * ~NOTFOUND", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp"]
_FETCHED_RESOURCES = ("script", "xhr", "fetch")  # pictures, fonts and styles add no text


def is_browser_installed() -> bool:
    """Whether the `browser` extra is installed."""
    return importlib.util.find_spec("playwright") is not None


class HeadlessBrowser:
    """One headless Chromium, started when it is first needed."""

    def __init__(self, http: HttpClient) -> None:
        self._http = http
        self._chromium: async_api.Browser | None = None
        self._starting = asyncio.Lock()
        self._tabs = asyncio.Semaphore(_MAX_TABS)
        self._running = AsyncExitStack()

    async def render(self, download: Download, check_robots: UrlCheck) -> Download:
        """Run a downloaded page's scripts, and give the HTML that results."""
        chromium = await self.start()
        from playwright.async_api import Error

        try:
            async with self._tabs, await chromium.new_context(offline=True, service_workers="block") as context:
                tab = await context.new_page()
                router = _TabRouter(self._http, download, check_robots, tab)
                await context.route("**/*", router.handle)
                async with asyncio.timeout(_MAX_SECONDS):
                    await tab.goto(download.url, wait_until="domcontentloaded")
                    with suppress(Error):
                        await tab.wait_for_load_state("networkidle", timeout=_SETTLE_MS)
                    if router.refusal:
                        raise router.refusal
                    markup = await tab.content()
        except TimeoutError:
            raise WebError(f"The scripts of {download.url} ran for more than {_MAX_SECONDS} s.") from None
        except Error as error:
            raise WebError(f"The browser failed on {download.url}: {error.message.splitlines()[0]}.") from None
        body = markup.encode(errors="replace")
        return replace(download, url=router.url, body=body, content_type="text/html; charset=utf-8", via="browser")

    async def aclose(self) -> None:
        await self._running.aclose()

    async def start(self) -> "async_api.Browser":
        """Launch Chromium if it is not running. Raises WebError, with the remedy, if it cannot."""
        try:
            from playwright.async_api import Error, async_playwright
        except ImportError:
            raise WebError('The browser needs `pip install "searchos-nb[browser]"`.', "bad_request") from None
        async with self._starting:
            if not (self._chromium and self._chromium.is_connected()):
                await self._running.aclose()
                playwright = await self._running.enter_async_context(async_playwright())
                program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
                try:
                    self._chromium = await playwright.chromium.launch(executable_path=program, args=_NO_NETWORK)
                except Error as error:
                    remedy = "Install Chromium, or run `playwright install chromium`."
                    raise WebError(f"{error.message.splitlines()[0]}. {remedy}", "bad_request") from None
                self._running.push_async_callback(self._chromium.close)
            return self._chromium


class _TabRouter:
    """Answers one tab's requests: the first with the page that was downloaded, and the others through our client."""

    def __init__(self, http: HttpClient, first: Download, check_robots: UrlCheck, tab: "async_api.Page") -> None:
        self._http = http
        self._first = first
        self._check_robots = check_robots
        self._tab = tab
        self._requests = 0
        self.url = first.url
        self.refusal: WebError | None = None  # why the page that a script navigated to could not be fetched

    async def handle(self, route: "async_api.Route") -> None:
        from playwright.async_api import Error

        with suppress(Error):  # the tab may close first
            await self._route(route, route.request)

    async def _route(self, route: "async_api.Route", request: "async_api.Request") -> None:
        self._requests += 1
        if self._requests == 1:
            return await route.fulfill(body=self._first.body, content_type=self._first.content_type)
        is_navigation = request.is_navigation_request() and request.frame == self._tab.main_frame
        if self._requests > _MAX_REQUESTS or not (is_navigation or request.resource_type in _FETCHED_RESOURCES):
            return await route.abort()
        headers = {name: text for name, text in request.headers.items() if _FORWARDED_HEADERS.fullmatch(name)}
        # A script may ask and query, but must not act in the user's name.
        methods = ("GET",) if await self._http.is_privileged(request.url) else ("GET", "POST")
        if request.method not in methods:
            return await route.abort()
        try:
            reply = await self._http.fetch(
                request.url,
                self._check_navigation if is_navigation else self._check_cross_site,
                method=request.method,
                headers=headers,
                content=request.post_data_buffer,
            )
        except WebError as error:
            if is_navigation:
                self.refusal = error
            return await route.abort()
        if is_navigation:
            self.url = str(reply.url)
        return await route.fulfill(body=reply.content, content_type=reply.headers.get("Content-Type"))

    async def _check_navigation(self, url: str) -> None:
        await self._check_cross_site(url)
        await self._check_robots(url)

    async def _check_cross_site(self, url: str) -> None:
        """Refuse a script's request to another site that we would read with the user's login or network."""
        first = self._first.url
        if (host_of(url), port_of(url)) != (host_of(first), port_of(first)) and await self._http.is_privileged(url):
            raise WebError(f"A script of {host_of(first)} may not read {host_of(url)}.", "refused")

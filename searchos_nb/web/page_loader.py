"""Turns a URL into a parsed page, by the cheapest way that works and that the site's robots.txt allows."""

import asyncio
import re
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from urllib.parse import urljoin

from protego import Protego

from searchos_nb.errors import UnreadablePage, WebError
from searchos_nb.pages import Document, Field, Table, decode, embed_frames, is_wall, soft_failure
from searchos_nb.pages.limits import MAX_BYTES
from searchos_nb.settings import Settings
from searchos_nb.web.browser import HeadlessBrowser, is_browser_installed
from searchos_nb.web.cache import SingleFlight, WebCache
from searchos_nb.web.connectors.jina import Jina
from searchos_nb.web.guard import AddressGuard
from searchos_nb.web.http import HttpClient
from searchos_nb.web.results import SEARCH_TEXT, Download, Hit, Page
from searchos_nb.web.source_config import local_path_of
from searchos_nb.web.urls import canonical_url, host_of

_RECENT_PAGES = 32
_RECENT_BYTES = 2 * MAX_BYTES  # or two large files would put each other out at every row
_MAX_FRAMES = 4
_MAX_SHELL_CHARACTERS = 200  # characters
_LOADING_NOTICE = re.compile(
    r"(enable|turn on|requires?|need\w*|启用|开启).{0,20}javascript"
    r"|^(loading( \w+)?|please wait|wird geladen|lädt|chargement( en cours)?|cargando|正在加载|加载中)"
    r"\W*(please wait\W*)?$",
    re.IGNORECASE,
)

# Not the loop's own threads, where a long PDF would hold up name look-ups and the cache.
_parsers = ThreadPoolExecutor(4, thread_name_prefix="searchos-parse")

ROBOTS_AGENT = "searchos"
_MAX_ROBOTS_BYTES = 500 * 1024  # the least that the RFC has a crawler read


class PageLoader:
    """Opens pages and files, from the cache where it can, and keeps the latest ones parsed."""

    def __init__(
        self, settings: Settings, guard: AddressGuard, http: HttpClient, cache: WebCache, warn: Callable[[str], None]
    ) -> None:
        self._settings = settings
        self._guard = guard
        self._http = http
        self._cache = cache
        self._warn = warn
        self._robots = RobotsRules(http, cache, settings.share, warn)
        self.browser = HeadlessBrowser(http)
        self._in_flight: SingleFlight[Page] = SingleFlight()
        self._recent: OrderedDict[str, Page] = OrderedDict()  # so that a list page is parsed once for all its rows
        self._search_texts: dict[str, Download] = {}

    async def open(self, url: str, fresh: bool) -> Page:
        """Give the page at a URL: from memory, the cache or its site. With `fresh`, always from its site."""
        url = url.strip().partition("#")[0]
        self._guard.check_url(url)
        page = self._recent.pop(url, None)
        if fresh or page is None or not self._is_up_to_date(page):
            page = await self._in_flight.run((url, fresh), partial(self._load_and_remember, url, fresh, page))
        self._guard.check_url(page.url)  # a kept page may have come by a redirect to a host that is now blocked
        self.remember(url, page)
        return page

    async def keep_search_text(self, hit: Hit) -> None:
        """Store the text that a search service gave for a page, to fall back on if the page cannot be fetched."""
        if not hit.text:
            return
        body = f"{hit.title}\n\n{hit.text}".strip().encode()
        copy = Download(hit.url, body, "text/plain; charset=utf-8", time.time(), SEARCH_TEXT)
        await self._cache.put(("copy", canonical_url(hit.url)), copy)
        if not (self._cache.seconds and host_of(hit.url)):  # a hit without a page must not depend on the cache
            self._search_texts[canonical_url(hit.url)] = copy

    def remember(self, url: str, page: Page) -> None:
        """Keep a parsed page, so that opening it need not parse it again. The least recently used ones make room."""
        self._recent[url] = page
        while len(self._recent) > 1 and self._holds_too_much():
            self._recent.popitem(last=False)

    async def aclose(self) -> None:
        self._recent.clear()
        await self.browser.aclose()

    def _holds_too_much(self) -> bool:
        pages = self._recent.values()
        return len(pages) > _RECENT_PAGES or sum(len(page.body) for page in pages) > _RECENT_BYTES

    async def _load_and_remember(self, url: str, fresh: bool, earlier: Page | None) -> Page:
        """Load a page and keep it.

        Both are one piece of shared work, or a caller who came between the two would load the page again.
        """
        page = await self._load(url, fresh, earlier)
        self.remember(url, page)
        return page

    async def _load(self, url: str, fresh: bool, earlier: Page | None) -> Page:
        if url.startswith("file:"):
            return await _in_parser_thread(read_file, url, earlier)
        if url.startswith("ragflow:"):
            if page := await self._open_search_text(url):
                return page
            raise WebError(f"{url} opens only after a search has found it.")
        try:
            return await self._open_web_page(url, fresh)
        except (WebError, UnreadablePage) as error:
            if error.fault in ("refused", "missing") or not (page := await self._open_search_text(url)):
                raise
            self._warn(f"Pages of {host_of(url)} could not be read, so a search service's text of them was used.")
            return page

    async def _open_web_page(self, url: str, fresh: bool) -> Page:
        key = ("page", url, self._settings.fetcher, self._login_cache_key())
        if not fresh and (kept := await self._cache.get(key, Download)):
            return await _in_parser_thread(_parse, kept)
        try:
            page = await self._parse_completely(await self._download(url))
        except WebError as error:
            if fresh and error.fault == "missing":
                await self._cache.put(key, None)  # or the copy would outlive the page
            raise
        await self._cache.put(key, Download(page.url, page.body, page.content_type, page.fetched_at, page.via))
        return page

    async def _parse_completely(self, download: Download) -> Page:
        """Parse a download, adding what its frames or scripts hold. Raises if it is a wall, an error or has no text."""
        page = await _in_parser_thread(_parse, download)
        _raise_for_wall_or_error_page(page)
        if page.document.frames:
            page = await self._with_frames(page)
        if not _is_empty_shell(page.document):
            return page
        remedy = "If scripts draw it, install the `browser` extra."
        if page.via == "http" and "html" in page.content_type and is_browser_installed():
            try:
                rendered = await self.browser.render(download, self._robots.check_url)
            except WebError as error:
                if error.fault == "refused":
                    raise
                remedy = str(error)
            else:
                return await self._parse_completely(rendered)
        if _has_script_data(page.document):
            return page
        if page.via == "browser":
            remedy = "Its scripts were run."
        raise UnreadablePage(f"{page.url} has no text. {remedy}", "bad_reply")

    async def _with_frames(self, page: Page) -> Page:
        """The page with its frames' content in their places.

        A frame that cannot be had stays among the document's shortfalls.
        """
        urls = page.document.frames[:_MAX_FRAMES]
        texts = await asyncio.gather(*(self._fetch_frame(url, page.url) for url in urls))
        if not (frames := {url: text for url, text in zip(urls, texts, strict=True) if text}):
            return page

        def joined() -> Page:
            body = embed_frames(_html_of(page), page.url, frames).encode(errors="replace")
            return _parse(Download(page.url, body, "text/html; charset=utf-8", page.fetched_at, page.via))

        return await _in_parser_thread(joined)

    async def _fetch_frame(self, url: str, page_url: str) -> str | None:
        """A frame's HTML. None if it cannot be fetched, is on another site or has no content."""

        async def check_url(target: str) -> None:
            if host_of(target).removeprefix("www.") != host_of(page_url).removeprefix("www."):
                raise WebError(f"The frame {url} leads to another site.", "refused")  # its words are not this site's
            await self._robots.check_url(target)

        try:
            reply = await self._http.fetch(url, check_url)
            content_type = reply.headers.get("Content-Type", "")
            if "html" not in content_type:
                return None
            frame = await _in_parser_thread(_parse, Download(url, reply.content, content_type, time.time(), "http"))
            _raise_for_wall_or_error_page(frame)
        except (WebError, UnreadablePage):
            return None
        has_content = not _is_empty_shell(frame.document) or _has_script_data(frame.document)
        return _html_of(frame) if has_content else None

    async def _download(self, url: str) -> Download:
        """Fetch a page's bytes with the fetcher that the settings name."""
        if self._settings.fetcher == "jina" and not await self._http.is_privileged(url):
            await self._robots.check_url(url)
            try:
                download = await Jina(self._settings, self._http).read(url)
            except WebError as error:
                self._warn(f"Jina Reader failed ({error.fault.replace('_', ' ')}), so pages were fetched directly.")
            else:
                self._guard.check_page(download.url)
                await self._robots.check_url(download.url)
                return download
        reply = await self._http.fetch(url, self._robots.check_url)
        download = Download(
            str(reply.url).partition("#")[0], reply.content, reply.headers.get("Content-Type", ""), time.time(), "http"
        )
        if self._settings.fetcher == "browser" and "html" in download.content_type:
            return await self.browser.render(download, self._robots.check_url)
        return download

    async def _open_search_text(self, url: str) -> Page | None:
        key = canonical_url(url)
        copy = self._search_texts.get(key) or await self._cache.get(("copy", key), Download)
        if copy is None:
            return None
        page = await _in_parser_thread(_parse, copy)
        return None if is_wall(page.document) else page

    def _login_cache_key(self) -> tuple[str, ...]:
        """The user's logins, as a part of a page's cache key, so that what was read with one is kept apart.

        All hosts' are included, since a redirect may have led to any of them.
        """
        hosts = self._settings.headers.items()
        return tuple(f"{host} {secret.get_secret_value()}" for host, headers in hosts for secret in headers.values())

    def _is_up_to_date(self, page: Page) -> bool:
        if page.via != "file":
            return page.via != SEARCH_TEXT and time.time() - page.fetched_at < self._cache.seconds
        try:
            return local_path_of(page.url).stat().st_ctime < page.fetched_at - 1  # file times lag the clock
        except OSError:
            return False


def read_file(url: str, earlier: Page | None = None) -> Page:
    """Read and parse a local file. If its bytes are still those of the `earlier` page, that parse is used."""
    path = local_path_of(url)
    now = time.time()
    try:
        if not path.is_file():  # reading a pipe would never end
            raise UnreadablePage(f"{path} is no longer there.")
        with path.open("rb") as file:
            body = file.read(min(path.stat().st_size, MAX_BYTES) + 1)  # the parser refuses what is over the limit
    except OSError as error:
        raise UnreadablePage(f"{path} cannot be read: {error.strerror}.") from None
    if earlier and earlier.body == body:
        return replace(earlier, fetched_at=now)
    return _parse(Download(path.as_uri(), body, "", now, "file"))


def _raise_for_wall_or_error_page(page: Page) -> None:
    """Raise WebError for a page that came with a good status, but is a login wall, a challenge or an error."""
    if is_wall(page.document):
        raise WebError(f"{page.url} shows a login wall or a bot challenge.", "blocked")
    if failure := soft_failure(page.document):
        fault, words = failure
        raise WebError(f'{page.url} is an error page: it says "{words}".', fault)


def _is_empty_shell(document: Document) -> bool:
    """Whether the page shows nothing but its title, or that it is loading or needs scripts."""
    end = len(document.text) if document.data_start is None else document.data_start
    if document.page_starts or any(part.span.start < end for part in _tables_and_fields(document)):
        return False
    passages = [passage for passage in document.passages if passage.span.start < end and passage.kind != "title"]
    texts = [passage.text for passage in passages if passage.kind != "heading"]
    if sum(map(len, texts)) >= _MAX_SHELL_CHARACTERS:
        return False
    is_waiting = any(_LOADING_NOTICE.search(passage.text) for passage in passages)
    return is_waiting or not passages


def _has_script_data(document: Document) -> bool:
    """Whether the page's data says more than its meta tags do."""
    return any(
        part.span.start >= (document.data_start or 0) and part.headings[-1:] != ("Meta tags",)
        for part in _tables_and_fields(document)
    )


def _tables_and_fields(document: Document) -> list[Table | Field]:
    return [*document.tables, *document.fields]


def _html_of(page: Page) -> str:
    return decode(page.body, page.content_type)


def _parse(download: Download) -> Page:
    try:
        return download.parsed()
    except UnreadablePage:
        raise
    except Exception as error:  # the libraries meet anything here, and one document must not end a run
        raise UnreadablePage(f"Cannot read {download.url}: {error!r}.", "bad_reply") from error


def _in_parser_thread(parse: Callable[..., Page], *arguments: object) -> Awaitable[Page]:
    return asyncio.get_running_loop().run_in_executor(_parsers, parse, *arguments)


class RobotsRules:
    """The robots.txt of each site that has been visited, fetched once and obeyed as RFC 9309 describes."""

    def __init__(self, http: HttpClient, cache: WebCache, share: float, warn: Callable[[str], None]) -> None:
        self._http = http
        self._cache = cache
        self._share = share
        self._warn = warn
        self._rules: dict[str, Protego] = {}
        self._in_flight: SingleFlight[Protego] = SingleFlight()

    async def check_url(self, url: str) -> None:
        """Raise WebError if the site forbids this URL. Its crawl delay is applied to its rate limit."""
        address = urljoin(url, "/robots.txt")
        if address not in self._rules:
            self._rules[address] = await self._in_flight.run(address, partial(self._load, address))
        rules = self._rules[address]
        if not rules.can_fetch(url, ROBOTS_AGENT):
            self._warn(f"The robots.txt of {host_of(url)} forbids pages that were wanted, so they were not read.")
            raise WebError(f"The robots.txt of {host_of(url)} forbids {url}.", "refused")
        self._http.host_limiter(url).spacing = (rules.crawl_delay(ROBOTS_AGENT) or 0) / self._share

    async def _load(self, address: str) -> Protego:
        text = await self._cache.get(("robots", address), str)
        if text is None:
            text = await self._fetch(address)
        return Protego.parse(text)

    async def _fetch(self, address: str) -> str:
        try:
            reply = await self._http.fetch(address)
            text = reply.content[:_MAX_ROBOTS_BYTES].decode("utf-8-sig", "replace")
        except WebError as error:
            if error.fault in ("unreachable", "throttled"):
                raise  # the rules are unknown: the page waits, and the next one asks again
            if error.fault != "missing":
                return ""  # no rules to be had, but another session may fare better
            text = ""
        await self._cache.put(("robots", address), text)
        return text

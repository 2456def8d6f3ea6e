"""Engines that are read from their result pages. They need no key, and may change or turn us away at any time."""

from __future__ import annotations

import base64
import json
import re
from typing import TYPE_CHECKING, ClassVar
from urllib.parse import parse_qs, urljoin, urlsplit

import lxml.html

from searchos_nb.errors import Fault, WebError
from searchos_nb.web.connectors.query import Query, is_off_topic, without_bangs
from searchos_nb.web.connectors.service import ACCEPT_PAGES, Service, strip_markup
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit
from searchos_nb.web.urls import host_of

if TYPE_CHECKING:
    import httpx


class ResultPage(Service):
    """An engine that is read from its page of results. A subclass gives the address and the CSS selectors."""

    kind = "result page"
    is_general = True
    attempts = 2
    pace = Pace(2, 3, at_once=2)

    url: ClassVar[str]
    fields: ClassVar[dict[str, str]]  # filled with text, page (from 1), skip (pages before) and offset
    item: ClassVar[str]  # CSS, as are the next three, which are sought inside it
    link: ClassVar[str]
    title: ClassVar[str]
    snippet: ClassVar[str]
    url_attribute: ClassVar[str] = ""  # holds the real URL, where links go through the engine
    no_results_pattern: ClassVar[str]  # in a page that found nothing
    challenge_pattern: ClassVar[str]  # in a bot challenge, or in the URL that we are sent to

    def headers(self) -> dict[str, str]:
        return {"Accept": ACCEPT_PAGES, "Accept-Language": ",".join([*self.languages, "en;q=0.9"])}

    async def search(self, query: Query) -> list[Hit]:
        if query.page > 1 and not re.search(r"\{(page|skip|offset)\}", str(self.fields)):
            return []
        reply = await self.request_page(query)
        hits = self.parse_hits(reply)
        # A page that neither lists results nor says that there are none has changed, or hides a block.
        if not hits and not re.search(self.no_results_pattern, reply.text, re.I):
            raise WebError(f"{self.name_and_address} sent a page with no results that we can read.", "bad_reply")
        if is_off_topic(hits, query):
            raise WebError(f"{self.name_and_address} sent results that are not for the query.", "bad_reply")
        return hits

    async def request_page(self, query: Query) -> httpx.Response:
        """Request the page of results."""
        return await self.get(self.url, **self.request_fields(query))

    def request_fields(self, query: Query) -> dict[str, str]:
        """The URL parameters or form fields for a query."""
        values = {"text": query.written, "page": query.page, "skip": query.page - 1, "offset": (query.page - 1) * 10}
        first = query.page == 1  # a first page is asked for without an offset
        return {
            name: form.format(**values)
            for name, form in self.fields.items()
            if not (first and form in ("{skip}", "{offset}"))
        }

    def parse_hits(self, reply: httpx.Response) -> list[Hit]:
        """Take the hits out of a page of results."""
        page = lxml.html.fromstring(reply.content, parser=lxml.html.HTMLParser(encoding=reply.encoding))
        hits = []
        for item in page.cssselect(self.item):
            stated = item.xpath(f"descendant-or-self::*/@{self.url_attribute}") if self.url_attribute else []
            links = [*stated, *(link.get("href", "") for link in item.cssselect(self.link))]
            url = self.unwrap(urljoin(self.url, links[0])) if links else ""
            if url.startswith("http") and host_of(url) not in self.hosts:  # what stays on the engine is an advert
                hits.append(Hit(url, _text(item, self.title), _text(item, self.snippet)))
        return hits

    def unwrap(self, url: str) -> str:
        """The real address behind a link that goes through the engine."""
        return url

    def fault(self, reply: httpx.Response) -> Fault | None:
        # Snippets may quote the signs of a challenge, so a page with results is none.
        is_marked = re.search(self.challenge_pattern, reply.headers.get("Location", "") + reply.text)
        return "blocked" if is_marked and not self._has_results(reply) else None

    def _has_results(self, reply: httpx.Response) -> bool:
        try:
            return bool(reply.status_code == 200 and self.parse_hits(reply))
        except (ValueError, LookupError, lxml.etree.LxmlError):
            return False


def _text(item: lxml.html.HtmlElement, selector: str) -> str:
    return next((found.text_content() for found in item.cssselect(selector)), "")


def _parameter(url: str, name: str) -> str:
    return parse_qs(urlsplit(url).query).get(name, [""])[0]


class Bing(ResultPage):
    """Searches the web by reading Bing's result page."""

    name = "bing"
    hosts: ClassVar[tuple[str, ...]] = ("www.bing.com",)
    intents = ("general", "news", "finance", "advanced")
    url = "https://www.bing.com/search"
    fields: ClassVar = {"q": "{text}"}
    item = "#b_results > li.b_algo"
    link = "h2 a"
    title = "h2"
    snippet = "p"
    no_results_pattern = r'class="b_no\b'
    challenge_pattern = r'class="[^"]*\bcaptcha\b'

    def unwrap(self, url: str) -> str:
        packed = _parameter(url, "u") if urlsplit(url).path == "/ck/a" else ""
        return base64.urlsafe_b64decode(packed[2:] + "==").decode(errors="replace") if packed[:2] == "a1" else url


class BingChina(Bing):
    """Searches in Chinese by reading the result page of Bing's site for China."""

    name = "bing_cn"
    hosts = ("cn.bing.com",)
    languages = ("zh",)
    url = "https://cn.bing.com/search"


class DuckDuckGo(ResultPage):
    """Searches the web by reading DuckDuckGo's plain HTML result page."""

    name = "duckduckgo"
    hosts = ("html.duckduckgo.com", "duckduckgo.com")
    intents = ("general", "advanced")
    url = "https://html.duckduckgo.com/html/"
    fields: ClassVar = {"q": "{text}", "kl": "wt-wt"}
    item = "#links .web-result"
    link = "h2 a"
    title = "h2"
    snippet = ".result__snippet"
    no_results_pattern = r"no-results|result--no-result"
    challenge_pattern = r"challenge-form|anomaly-modal"

    async def request_page(self, query: Query) -> httpx.Response:
        form = self.request_fields(query)
        form["q"] = without_bangs(form["q"])
        return await self.call("POST", self.url, data=form)

    def unwrap(self, url: str) -> str:
        return _parameter(url, "uddg") or url


class BravePage(ResultPage):
    """Searches the web by reading Brave's result page, which unlike its API needs no key."""

    name = "brave_web"
    hosts = ("search.brave.com",)
    intents = ("general", "advanced")
    weight = 0.9
    url = "https://search.brave.com/search"
    fields: ClassVar = {"q": "{text}", "source": "web", "offset": "{skip}"}
    item = "div.snippet"
    link = "a"
    title = "div.title"
    snippet = "div.content"
    no_results_pattern = r"not many great matches|no results found"
    challenge_pattern = r"/captcha|pow-captcha"


class Mojeek(ResultPage):
    """Searches the web by reading Mojeek's result page."""

    name = "mojeek"
    hosts = ("www.mojeek.com",)
    weight = 0.7
    url = "https://www.mojeek.com/search"
    fields: ClassVar = {"q": "{text}", "s": "{offset}"}
    item = "ul.results-standard > li"
    link = "a.ob, h2 a"
    title = "h2"
    snippet = "p.s"
    no_results_pattern = r"no pages found"
    challenge_pattern = r"altcha|captcha-wrap"


class Ecosia(ResultPage):
    """Searches the web by reading Ecosia's result page."""

    name = "ecosia"
    hosts = ("www.ecosia.org",)
    weight = 0.8
    url = "https://www.ecosia.org/search"
    fields: ClassVar = {"method": "index", "q": "{text}", "p": "{skip}"}
    item = "[data-test-id=mainline-result-web]"
    link = "[data-test-id=result-link]"
    title = "[data-test-id=result-title]"
    snippet = "[data-test-id$=result-description]"
    no_results_pattern = r"web-no-results"
    challenge_pattern = r"cf-turnstile-response"


class Baidu(ResultPage):
    """Searches in Chinese by reading Baidu's results, which it asks for as JSON."""

    name = "baidu"
    hosts = ("www.baidu.com",)
    intents = ("general", "news", "finance")
    languages = ("zh",)
    url = "https://www.baidu.com/s"
    fields: ClassVar = {"wd": "{text}", "rn": "10", "pn": "{offset}", "tn": "json"}
    no_results_pattern = r'"entry"\s*:'
    challenge_pattern = r'wappass\.baidu\.com|"antiFlag"\s*:\s*1|百度安全验证'

    def parse_hits(self, reply: httpx.Response) -> list[Hit]:
        entries = json.loads(reply.text.replace("\\'", "'"), strict=False)["feed"]["entry"]
        return [
            Hit(entry["url"], strip_markup(entry.get("title")), strip_markup(entry.get("abs")))
            for entry in entries
            if entry.get("url")
        ]


class So360(ResultPage):
    """Searches in Chinese by reading the result page of 360 Search (so.com)."""

    name = "360"
    hosts = ("www.so.com",)
    languages = ("zh",)
    weight = 0.7
    url = "https://www.so.com/s"
    fields: ClassVar = {"q": "{text}", "pn": "{page}"}
    item = "li.res-list"
    link = "h3 a"
    title = "h3"
    snippet = "p.res-desc, span.res-list-summary"
    url_attribute = "data-mdurl"
    no_results_pattern = r"未找到|没有找到"
    challenge_pattern = r"qcaptcha\.so\.com"
    _cookie = ""

    async def request_page(self, query: Query) -> httpx.Response:
        """Request the page twice if need be, since it answers only those who return an earlier request's cookie."""
        for _ in range(2):
            headers = {"Cookie": self._cookie} if self._cookie else {}
            reply = await self.call("GET", self.url, params=self.request_fields(query), headers=headers)
            given = [cookie.partition(";")[0] for cookie in reply.headers.get_list("Set-Cookie")]
            self._cookie = self._cookie or "; ".join(given)
            if reply.content.strip():
                return reply
        raise self.error_for("blocked", reply)  # outside China it answers with nothing


class Sogou(ResultPage):
    """Searches in Chinese by reading Sogou's result page."""

    name = "sogou"
    hosts = ("www.sogou.com",)
    languages = ("zh",)
    weight = 0.7
    url = "https://www.sogou.com/web"
    fields: ClassVar = {"query": "{text}", "page": "{page}"}
    item = "div.vrwrap, div.rb"
    link = "h3 a"
    title = "h3"
    snippet = "div.fz-mid, div.ft"
    url_attribute = "data-url"
    no_results_pattern = r"未找到|没有找到"
    challenge_pattern = r"/antispider"


CHINESE_PAGES: tuple[type[Service], ...] = (BingChina, Baidu, So360, Sogou)
# These mostly turn away a client that is no browser, so they are asked only if they are named.
OTHER_PAGES: tuple[type[Service], ...] = (Bing, DuckDuckGo, BravePage, Mojeek, Ecosia)

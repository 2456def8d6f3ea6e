"""Runs access skills: ours in this process, and all others in a sandbox.

The sandbox is a Monty process, where a script has no files, no environment and no network but `fetch`, which keeps to
the user's sources and the skill's hosts. It may give only values that stand in what it fetched.
"""

import asyncio
import html
import json
import re
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import httpx
from lxml import etree
from w3lib.encoding import html_to_unicode

from searchos_nb.errors import BadInput, CouldNotLook, SkillError, WebError
from searchos_nb.settings import Settings
from searchos_nb.skills.discovery import catalogue
from searchos_nb.skills.skill import Skill
from searchos_nb.state import State
from searchos_nb.web import Download, Page, Web, host_of, on_host
from searchos_nb.web.connectors.api import ApiResult, Hyperlink, Record, to_page

OpenPage = Callable[[str], Awaitable[Page]]

_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["/\\nt])+')

CALL_SECONDS = 60.0
# For reading a URL, where the general reader is waiting for its turn.
SERVICE_SECONDS = 6.0
SCRIPT_SECONDS = 30.0

Fetch = Callable[[str, Mapping[str, Any]], Awaitable[dict[str, Any]]]
_CALL = "import json as _json\n_json.dumps({function}(**_arguments), ensure_ascii=False)[:{room}]"
# Not the loop's own threads: a script holds its thread while a fetch needs one of those.
_threads = ThreadPoolExecutor(4, thread_name_prefix="searchos-skill")


@dataclass(frozen=True)
class SandboxLimits:
    """What one call of a script may use."""

    seconds: float = 5  # of the script's own running; waiting for a page does not count
    memory: int = 200_000_000  # bytes
    output: int = 1_000_000  # characters of JSON
    fetches: int = 20


LIMITS = SandboxLimits()


class SkillRunner:
    """Runs access skills under time limits, and turns their results into pages."""

    def __init__(self, settings: Settings, web: Web) -> None:
        self._settings = settings
        self._web = web

    def may_use(self, skill: Skill, state: State) -> bool:
        """Whether the user's sources and host lists permit the skill, and it has not failed in this session."""
        settings = self._settings
        if state.memory.avoids("skill", skill.name):
            return False
        for blocked in (*settings.block, *state.coverage.blocked):
            if any(on_host(f"//{host}", blocked) for host in skill.hosts):
                return False
        if settings.allow and skill.service and not any(self._web.permits(f"https://{host}/") for host in skill.hosts):
            return False
        if not settings.sources:
            return True
        if skill.service:
            return skill.service in map(str.lower, settings.sources)
        if skill.hosts:
            return any(map(skill.covers, settings.sources))
        return any(source.lower().startswith(("http://", "https://")) for source in settings.sources)

    async def run(self, skill: Skill, arguments: dict[str, Any]) -> Page:
        """Call a skill with arguments that have been checked. Raises BadInput or SkillError."""
        if skill.connector:
            work = self._web.connector(skill.connector).run(**arguments)
        else:
            work = run_script(skill, arguments, self._web.open)
        page = await self._page_from(skill, work, CALL_SECONDS)
        assert page
        return page

    async def read(self, skill: Skill, url: str) -> Page | None:
        """Have a skill read a URL. None if it leaves the URL to the general reader."""
        if skill.connector:
            return await self._page_from(skill, self._web.connector(skill.connector).read(url), SERVICE_SECONDS)
        return await self._page_from(skill, read_with_script(skill, url, self._web.open), SCRIPT_SECONDS)

    async def _page_from(
        self, skill: Skill, work: Awaitable[ApiResult | Download | None], seconds: float
    ) -> Page | None:
        """Await a skill's result within a time limit, and parse it. Any failure but BadInput becomes a SkillError."""
        try:
            async with asyncio.timeout(seconds):
                result = await work
            return await to_page(result, skill.name) if result else None
        except BadInput:
            raise
        except TimeoutError:
            error = CouldNotLook(f"it took over {seconds:g} s")
        except CouldNotLook as fault:
            error = fault
        except (LookupError, TypeError, ValueError, AttributeError, etree.LxmlError) as fault:
            error = CouldNotLook(f"the reply is not in its known form ({type(fault).__name__})", "bad_reply")
        raise SkillError(
            self._settings.redact(f"The skill {skill.name} failed: {str(error).rstrip('.')}."), error.fault
        )


async def try_out(name: str, given: str | Mapping[str, Any], **options: Any) -> str:
    """Run one access skill outside any session, and give the text of its result.

    `given` is a URL for it to read, or its arguments. The skill may be a staged one. `options` are settings.
    """
    settings = Settings.read(**options)
    found = catalogue(settings)
    if name in found.broken:
        raise BadInput(f"The skill {name} is broken: {found.broken[name]}.")
    runnable = (skill for skill in (*found.entries, *found.staged) if skill.script or skill.connector)
    skill = next((skill for skill in runnable if skill.name == name), None)
    if skill is None:
        raise BadInput(f"There is no skill {name!r} with code to run.")
    async with Web(settings) as web:
        runner = SkillRunner(settings, web)
        if not runner.may_use(skill, State()):
            raise BadInput(f"The settings sources, allow or block rule out the skill {name}.")
        if isinstance(given, str):
            if not (skill.matches(given) and (page := await runner.read(skill, given))):
                raise BadInput(f"The skill {name} does not read that URL. Check its hosts, its paths and read().")
        elif skill.signature:
            page = await runner.run(skill, skill.signature.check(given))
        else:
            raise BadInput(f"The skill {name} has no run(). Give it a URL.")
    return page.document.text


async def run_script(skill: Skill, arguments: Mapping[str, Any], opener: OpenPage) -> ApiResult:
    """Call the script's `run` with an agent's arguments."""
    records, pages = await _call_script(skill, "run", arguments, opener)
    return _to_api_result(skill, records or [], pages)


async def read_with_script(skill: Skill, url: str, opener: OpenPage) -> ApiResult | Download | None:
    """Call the script's `read` on a URL. None if it finds nothing.

    What it finds is added to the page, so that columns which it does not know can still be read.
    """
    records, pages = await _call_script(skill, "read", {"url": url}, opener)
    if not records:
        return None
    result = _to_api_result(skill, records, pages)
    page = pages.get(url)
    if page is None or "html" not in page.content_type:
        return result
    added = f"\n<h2>Read by the skill {skill.name}</h2>\n{result.content()}"
    return replace(page, body=page.body + added.encode("ascii", "xmlcharrefreplace"))


def page_source(page: Page) -> str:
    """A page's HTML or JSON, as text."""
    return html_to_unicode(page.content_type, page.body)[1]


async def _call_script(
    skill: Skill, function: str, arguments: Mapping[str, Any], opener: OpenPage
) -> tuple[Record | list[Record] | None, dict[str, Page]]:
    """Run one of the script's functions, and give its checked result with the pages that it fetched."""
    pages: dict[str, Page] = {}

    def check_host(url: str) -> str:
        if not skill.covers(url):
            raise WebError(f"{host_of(url) or url[:80]} is not among the skill's hosts.", "refused")
        return url

    async def fetch(url: str, params: Mapping[str, Any]) -> dict[str, Any]:
        url = check_host(str(httpx.URL(url).copy_merge_params(params)) if params else url)
        page = await opener(url)
        check_host(page.url)  # it may have been redirected
        pages[url] = page
        return await asyncio.to_thread(_page_for_script, page)

    output = await run_in_sandbox(skill.script, function, arguments, fetch)
    records = [output] if isinstance(output, dict) else output or []
    if not (isinstance(records, list) and all(isinstance(record, dict) for record in records)):
        raise SkillError(f"{function}() must return a dict, a list of dicts or None", "bad_reply")
    await asyncio.to_thread(_check_values, records, list(pages.values()))
    return output, pages


def _page_for_script(page: Page) -> dict[str, Any]:
    """A page as a script sees it."""
    document = page.document
    source = page_source(page)
    data = None
    with suppress(ValueError, RecursionError):
        data = json.loads(source)
    return {
        "url": page.url,
        "title": document.title,
        "text": document.text,
        "source": source,
        "json": data,
        "fields": {field.label: field.value.text for field in reversed(document.fields)},
        "tables": [
            [dict(zip(table.headers, (cell.text for cell in row.cells), strict=False)) for row in table.rows]
            for table in document.tables
        ],
        "links": [{"text": link.text, "url": link.url} for link in document.links],
    }


def _to_api_result(skill: Skill, records: Record | list[Record], pages: dict[str, Page]) -> ApiResult:
    """A script's records as a result that cites the last page that it fetched, and links to the others."""
    if not pages:
        raise SkillError("it fetched no page, so there is nothing to cite", "bad_reply")
    *others, last = pages.values()
    cited = {"Also read": [Hyperlink(None, page.url) for page in others]}
    title = last.document.title or skill.name
    if isinstance(records, list):
        return ApiResult(title, last.url, cited, records, "" if records else "Nothing was found.")
    return ApiResult(title, last.url, {**records, **cited})


def _check_values(records: list[Record], pages: list[Page]) -> None:
    """Raise SkillError for a value that is in none of the pages. A script may select, but not invent."""
    forms = "\n".join(form for page in pages for form in _spellings_of(page))
    text = " ".join(forms.split())
    position = 0
    deadline = time.monotonic() + LIMITS.seconds
    for value in _flat_texts([value for record in records for value in record.values()]):
        pattern = _whole_value_pattern(value)
        found = pattern.search(text, position) or pattern.search(text)  # values mostly come in the page's order
        if not found:
            raise SkillError(f"it gave {value[:80]!r}, which is in no page that it fetched", "bad_reply")
        if time.monotonic() > deadline:
            raise SkillError("its result is too large to check", "too_large")
        position = found.start()


def _whole_value_pattern(value: str) -> re.Pattern[str]:
    """A pattern for the value where it is no part of a longer number."""
    pattern = re.escape(value)
    if value[-1].isdecimal():
        pattern += r"(?!\d)"
    if value[0].isdecimal():
        pattern += rf"(?<!\d.{{{len(value)}}})"  # looks back from the end, since a leading literal is found faster
    return re.compile(pattern)


def _flat_texts(values: list[object], nested: bool = False) -> Iterator[str]:
    """Each value of a script's result as text, with lists flattened. Raises SkillError for deeper nesting."""
    for value in values:
        if isinstance(value, dict) or (isinstance(value, list) and nested):
            raise SkillError("a value must be text, a number or a list of these", "bad_reply")
        if isinstance(value, list):
            yield from _flat_texts(value, nested=True)
        elif value is not None and (text := " ".join(str(value).split())):
            yield text.lower() if isinstance(value, bool) else text


def _spellings_of(page: Page) -> Iterator[str]:
    """A page's words in each spelling that a script may have decoded them to."""
    source = page_source(page)
    yield from (page.document.text, page.url, *(link.url for link in page.document.links), source)
    unescaped = _ESCAPE.sub(lambda found: json.loads(f'"{found[0]}"'), html.unescape(source))
    if unescaped != source:
        yield unescaped


async def run_in_sandbox(script: str, function: str, arguments: Mapping[str, Any], fetch: Fetch) -> Any:
    """Call a script's function in the sandbox, and give what it returns, passed through JSON. Raises SkillError."""
    bridge = _FetchBridge(fetch)
    try:
        output = await bridge.loop.run_in_executor(_threads, _run_blocking, script, function, dict(arguments), bridge)
    finally:
        bridge.close()
    # The script can rebind any name in `_CALL`, so nothing that comes back is trusted.
    if not isinstance(output, str) or len(output) > LIMITS.output:
        raise SkillError(f"its result is over the limit of {LIMITS.output:,} characters", "too_large")
    try:
        return json.loads(output, parse_float=str)
    except (ValueError, RecursionError):
        raise SkillError("its result is not JSON", "bad_reply") from None


class _FetchBridge:
    """Takes a script's fetches from its thread to the event loop."""

    def __init__(self, fetch: Fetch) -> None:
        self.loop = asyncio.get_running_loop()
        self.fault: CouldNotLook | None = None  # of the latest fetch
        self._fetch = fetch
        self._fetches_left = LIMITS.fetches
        self._waiting: Future[dict[str, Any]] | None = None

    def fetch(self, url: str, params: Mapping[str, Any] | None = None) -> dict[str, Any]:
        if not (isinstance(url, str) and isinstance(params, dict | None)):
            raise TypeError("fetch takes a URL and a dict of parameters")
        self._fetches_left -= 1
        self.fault = None
        if self._fetches_left < 0:
            raise RuntimeError(f"a call may fetch at most {LIMITS.fetches} pages")

        async def ask() -> dict[str, Any]:
            return await self._fetch(url, params or {})

        self._waiting = asyncio.run_coroutine_threadsafe(ask(), self.loop)
        if self._fetches_left < 0:  # closed meanwhile
            self._waiting.cancel()
        try:
            return self._waiting.result()
        except CouldNotLook as error:
            self.fault = error
            raise RuntimeError(str(error)) from None

    def close(self) -> None:
        self._fetches_left = -1
        if self._waiting:
            self._waiting.cancel()


def _run_blocking(script: str, function: str, arguments: dict[str, Any], bridge: _FetchBridge) -> object:
    """Run the script on this thread, and give its output unchecked."""
    # The blocking interface, since the threads of the async one can abort the interpreter as it exits.
    from pydantic_monty import Monty, MontyError, MontyRuntimeError, ResourceLimits

    limits = ResourceLimits(
        max_feed_duration_secs=LIMITS.seconds, max_total_sleep_secs=LIMITS.seconds, max_memory=LIMITS.memory
    )
    try:
        with Monty(max_processes=1) as pool, pool.checkout(limits=limits) as session:
            return session.feed_run(
                f"{script}\n{_CALL.format(function=function, room=LIMITS.output + 1)}",
                inputs={"_arguments": arguments},
                external_lookup={"fetch": bridge.fetch},
                print_callback=lambda stream, text: None,
            )
    except (MontyError, OSError) as error:
        frames = error.traceback() if isinstance(error, MontyRuntimeError) else []
        place = f" (line {frames[-1].line})" if len(frames) > 1 else ""
        raise SkillError(f"{str(error)[:300]}{place}", bridge.fault.fault if bridge.fault else "bad_reply") from None

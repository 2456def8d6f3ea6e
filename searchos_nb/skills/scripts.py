"""Calls a skill's script. It may fetch only from its hosts, and give only values that stand in what it fetched."""

import asyncio
import html
import json
import re
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import httpx
from w3lib.encoding import html_to_unicode

from searchos_nb.errors import SkillError, WebError
from searchos_nb.skills import sandbox
from searchos_nb.skills.result import Link, Record, Result
from searchos_nb.skills.skill import Skill
from searchos_nb.web import Download, Page, host_of

Opener = Callable[[str], Awaitable[Page]]

_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["/\\nt])+')


async def run(skill: Skill, arguments: Mapping[str, Any], opener: Opener) -> Result:
    records, pages = await _call(skill, "run", arguments, opener)
    return _result(skill, records or [], pages)


async def read(skill: Skill, url: str, opener: Opener) -> Result | Download | None:
    """What the script finds is added to the page, so that columns which it does not know can still be read."""
    records, pages = await _call(skill, "read", {"url": url}, opener)
    if not records:
        return None
    result, page = _result(skill, records, pages), pages.get(url)
    if page is None or "html" not in page.content_type:
        return result
    added = f"\n<h2>Read by the skill {skill.name}</h2>\n{result.content()}"
    return replace(page, body=page.body + added.encode("ascii", "xmlcharrefreplace"))


def source_of(page: Page) -> str:
    return html_to_unicode(page.content_type, page.body)[1]


async def _call(
    skill: Skill, function: str, arguments: Mapping[str, Any], opener: Opener
) -> tuple[Record | list[Record] | None, dict[str, Page]]:
    pages: dict[str, Page] = {}

    def check(url: str) -> str:
        if not skill.covers(url):
            raise WebError(f"{host_of(url) or url[:80]} is not among the skill's hosts.", "refused")
        return url

    async def fetch(url: str, params: Mapping[str, Any]) -> dict[str, Any]:
        url = check(str(httpx.URL(url).copy_merge_params(params)) if params else url)
        page = await opener(url)
        check(page.url)  # it may have been redirected
        pages[url] = page
        return await asyncio.to_thread(_shown, page)

    output = await sandbox.execute(skill.script, function, arguments, fetch)
    records = [output] if isinstance(output, dict) else output or []
    if not (isinstance(records, list) and all(isinstance(record, dict) for record in records)):
        raise SkillError(f"{function}() must return a dict, a list of dicts or None", "bad_reply")
    await asyncio.to_thread(_check_values, records, list(pages.values()))
    return output, pages


def _shown(page: Page) -> dict[str, Any]:
    """A page as a script sees it."""
    document, source, data = page.document, source_of(page), None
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


def _result(skill: Skill, records: Record | list[Record], pages: dict[str, Page]) -> Result:
    if not pages:
        raise SkillError("it fetched no page, so there is nothing to cite", "bad_reply")
    *others, last = pages.values()
    cited = {"Also read": [Link(None, page.url) for page in others]}
    title = last.document.title or skill.name
    if isinstance(records, list):
        return Result(title, last.url, cited, records, "" if records else "Nothing was found.")
    return Result(title, last.url, {**records, **cited})


def _check_values(records: list[Record], pages: list[Page]) -> None:
    """A script's result is quoted as evidence, so it may select and rearrange but not invent."""
    forms = "\n".join(form for page in pages for form in _forms(page))
    text, at = " ".join(forms.split()), 0
    deadline = time.monotonic() + sandbox.LIMITS.seconds
    for value in _values([value for record in records for value in record.values()]):
        whole = r"(?!\d)" * value[-1].isdecimal() + rf"(?<!\d.{{{len(value)}}})" * value[0].isdecimal()
        pattern = re.compile(re.escape(value) + whole)
        if not (found := pattern.search(text, at) or pattern.search(text)):  # values mostly come in the page's order
            raise SkillError(f"it gave {value[:80]!r}, which is in no page that it fetched", "bad_reply")
        if time.monotonic() > deadline:
            raise SkillError("its result is too large to check", "too_large")
        at = found.start()


def _values(values: list[object], nested: bool = False) -> Iterator[str]:
    for value in values:
        if isinstance(value, dict) or (isinstance(value, list) and nested):
            raise SkillError("a value must be text, a number or a list of these", "bad_reply")
        if isinstance(value, list):
            yield from _values(value, nested=True)
        elif value is not None and (text := " ".join(str(value).split())):
            yield text.lower() if isinstance(value, bool) else text


def _forms(page: Page) -> Iterator[str]:
    """A page's words in each spelling that a script may have decoded them to."""
    source = source_of(page)
    yield from (page.document.text, page.url, *(link.url for link in page.document.links), source)
    unescaped = _ESCAPE.sub(lambda found: json.loads(f'"{found[0]}"'), html.unescape(source))
    if unescaped != source:
        yield unescaped

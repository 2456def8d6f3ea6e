"""Has a model write a script for a site that was opened often and read badly, tests it, and stages it."""

import asyncio
import re
from collections import defaultdict
from pathlib import Path
from posixpath import commonpath, dirname
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel

from searchos_nb.errors import SkillError, WebError
from searchos_nb.llm import Models
from searchos_nb.llm.prompts import build_prompt, fenced
from searchos_nb.skills.learning import stored_page
from searchos_nb.skills.runner import page_source, read_with_script
from searchos_nb.skills.skill import MANIFEST, SCRIPT, InvalidSkill, Skill, render_manifest, skill_name_for, with_script
from searchos_nb.state import Source, State, Store
from searchos_nb.text import words
from searchos_nb.web import Page
from searchos_nb.web.connectors.api import to_page

MIN_PAGES = 3  # pages of a host
MAX_SITES = 2
ATTEMPTS = 3
PAGES_TESTED = 8
PAGES_SHOWN = 2  # fewer, so that a script is tested on pages which its writer never saw
EXCERPT_CHARACTERS = 5000  # of a page's source
STRETCH_CHARACTERS = 500


class Script(BaseModel):
    description: str = ""
    script: str = ""


def badly_read_hosts(state: State) -> dict[str, list[Source]]:
    """Find the hosts where fewer than half of the pages gave a value. Each comes with the pages that gave none."""
    coverage = state.coverage
    keys = {column for table in state.plan.tables for column in table.key}
    values = (finding for finding in coverage.findings.values() if finding.column not in keys)
    useful = {coverage.sources[finding.source].url for finding in values}
    pages: defaultdict[str, dict[str, Source]] = defaultdict(dict)
    for source in coverage.sources.values():
        if source.via in ("http", "browser") and not coverage.is_blocked(source.host):
            pages[source.host][source.url] = source
    hosts = {}
    for host, opened in sorted(pages.items(), key=lambda pair: -len(pair[1])):
        useless = [source for url, source in opened.items() if url not in useful]
        if len(useless) >= MIN_PAGES and len(useless) > len(opened) / 2:
            hosts[host] = useless
    return hosts


async def build_skill(host: str, sources: list[Source], staging: Path, store: Store, models: Models) -> Path | None:
    """Have a model write a script that reads a host's pages, and stage it. Gives its folder, or None if none passed."""
    pages = [await stored_page(store, source) for source in sources[:PAGES_TESTED]]
    name = skill_name_for(host, "read")
    plan = store.state.plan
    columns = [column.name for column in plan.columns.values()]
    wanted = set(words(" ".join([*columns, *plan.keywords.values()])))
    room = min(EXCERPT_CHARACTERS, models.max_prompt_size("builder") // (2 * PAGES_SHOWN))
    shown = [fenced(f"{page.url}\n{_excerpt(page_source(page), wanted, room)}") for page in pages[:PAGES_SHOWN]]
    feedback = ""
    for _ in range(ATTEMPTS):
        prompt = build_prompt(__package__, ("build",), f"Wanted: {', '.join(columns)}", *shown, feedback)
        reply = await models.ask("builder", prompt, Script, max_tokens=2000)
        if not reply.script.strip():
            return None
        try:
            skill = with_script(Skill(name, "access", "", "staged", staging / name, hosts=(host,)), reply.script)
            passed = await _test_on_pages(skill, pages)
        except (InvalidSkill, SkillError) as error:
            feedback = f"Your last script:\n{reply.script}\nIt failed:\n{fenced(str(error))}"
            continue
        await asyncio.to_thread(_stage, skill, reply.description, passed)
        return skill.path
    return None


def _excerpt(source: str, wanted: set[str], room: int) -> str:
    """The stretches of a page's source that use most of the wanted words, in their order."""
    source = " ".join(re.sub(r"<(style|svg)\b[^>]*>[^<]*", " ", source).split())
    stretches = [source[start : start + STRETCH_CHARACTERS] for start in range(0, len(source), STRETCH_CHARACTERS)]
    counts = [len([word for word in wanted if word in stretch]) for stretch in map(str.lower, stretches)]
    ranked = sorted(range(len(stretches)), key=lambda index: -counts[index])
    kept = sorted(ranked[: max(1, room // STRETCH_CHARACTERS)])
    return "".join(stretches[index] + ("" if index + 1 in kept else "…") for index in kept)


async def _test_on_pages(skill: Skill, pages: list[Page]) -> list[str]:
    """Run a script on the stored pages, fetching nothing, and give the URLs that it read.

    Raises SkillError if it fails.
    """
    stored = {page.url: page for page in pages}

    async def opener(url: str) -> Page:
        if url not in stored:
            raise WebError("Only the page itself may be fetched.", "refused")
        return stored[url]

    found: dict[str, str] = {}
    for page in pages:
        if result := await read_with_script(skill, page.url, opener):
            own = page.document
            added = (await to_page(result, skill.name)).document
            shown = own.text[: own.data_start].rstrip()
            found[page.url] = added.text[: added.data_start].removeprefix(shown)
    if len(found) < MIN_PAGES or len(found) <= len(pages) / 2:
        raise SkillError(f"it read only {len(found)} of {len(pages)} pages")
    if len(set(found.values())) == 1:
        raise SkillError("it gave the same for every page")
    return list(found)


def _stage(skill: Skill, description: str, passed: list[str]) -> None:
    """Write a skill's folder, where it waits for the user's approval."""
    folder = commonpath([dirname(unquote(urlsplit(url).path)) or "/" for url in passed]).rstrip("/")
    pattern = re.sub(r"[\[\],]", "?", folder) + "/*"
    text = "A model wrote this skill. Read its script before you approve it. It passed on these stored pages:\n\n"
    text += "\n".join(f"- {url}" for url in passed)
    description = description.strip()[:300] or f"Reads pages of {skill.hosts[0]}."
    (skill.path / SCRIPT).parent.mkdir(parents=True, exist_ok=True)
    (skill.path / SCRIPT).write_text(skill.script, encoding="utf-8")
    written = render_manifest(skill.name, description, text, hosts=skill.hosts[0], paths=pattern)
    (skill.path / MANIFEST).write_text(written, encoding="utf-8")

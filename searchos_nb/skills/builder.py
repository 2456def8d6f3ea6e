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
from searchos_nb.skills.sandbox import read_with_script, source_of
from searchos_nb.skills.skill import MANIFEST, SCRIPT, InvalidSkill, Skill, manifest, name_for, with_script
from searchos_nb.state import Source, State, Store
from searchos_nb.text import words
from searchos_nb.web import Page
from searchos_nb.web.connectors.api import to_page

MIN_PAGES = 3  # pages of a host
MAX_SITES, ATTEMPTS = 2, 3
PAGES_TESTED, PAGES_SHOWN = 8, 2  # so that a script is tested on pages which its writer never saw
EXCERPT_CHARACTERS, STRETCH = 5000, 500  # characters of a page's source


class Script(BaseModel):
    description: str = ""
    script: str = ""


def badly_read(state: State) -> dict[str, list[Source]]:
    """Find the hosts where fewer than half of the pages gave a value. Each comes with the pages that gave none."""
    coverage, keys = state.coverage, {column for table in state.plan.tables for column in table.key}
    useful = {coverage.sources[f.source].url for f in coverage.findings.values() if f.column not in keys}
    pages: defaultdict[str, dict[str, Source]] = defaultdict(dict)
    for source in coverage.sources.values():
        if source.via in ("http", "browser") and not coverage.is_blocked(source.host):
            pages[source.host][source.url] = source
    return {
        host: [source for url, source in found.items() if url not in useful]
        for host, found in sorted(pages.items(), key=lambda pair: -len(pair[1]))
        if len(found.keys() - useful) >= MIN_PAGES and 2 * len(useful & found.keys()) < len(found)
    }


async def build(host: str, sources: list[Source], staging: Path, store: Store, models: Models) -> Path | None:
    """Have a model write a script that reads a host's pages, and stage it. Gives its folder, or None if none passed."""
    pages = [await stored_page(store, source) for source in sources[:PAGES_TESTED]]
    name, plan = name_for(host, "read"), store.state.plan
    columns = [column.name for column in plan.columns.values()]
    wanted = set(words(" ".join([*columns, *plan.keywords.values()])))
    room = min(EXCERPT_CHARACTERS, models.room("builder") // (2 * PAGES_SHOWN))
    shown = [fenced(f"{page.url}\n{_excerpt(source_of(page), wanted, room)}") for page in pages[:PAGES_SHOWN]]
    feedback = ""
    for _ in range(ATTEMPTS):
        prompt = build_prompt(__package__, ("build",), f"Wanted: {', '.join(columns)}", *shown, feedback)
        reply = await models.ask("builder", prompt, Script, max_tokens=2000)
        if not reply.script.strip():
            return None
        try:
            skill = with_script(Skill(name, "access", "", "staged", staging / name, hosts=(host,)), reply.script)
            passed = await _test(skill, pages)
        except (InvalidSkill, SkillError) as error:
            feedback = f"Your last script:\n{reply.script}\nIt failed:\n{fenced(str(error))}"
            continue
        await asyncio.to_thread(_stage, skill, reply.description, passed)
        return skill.path
    return None


def _excerpt(source: str, wanted: set[str], room: int) -> str:
    """The stretches of a page's source that use most of the wanted words, in their order."""
    source = " ".join(re.sub(r"<(style|svg)\b[^>]*>[^<]*", " ", source).split())
    windows = {at: source[at : at + STRETCH].lower() for at in range(0, len(source), STRETCH)}
    best = sorted(windows, key=lambda at: -sum(word in windows[at] for word in wanted))[: max(1, room // STRETCH)]
    return "".join(source[at : at + STRETCH] + ("" if at + STRETCH in best else "…") for at in sorted(best))


async def _test(skill: Skill, pages: list[Page]) -> list[str]:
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
        if got := await read_with_script(skill, page.url, opener):
            own, added = page.document, (await to_page(got, skill.name)).document
            shown = own.text[: own.data_start].rstrip()
            found[page.url] = added.text[: added.data_start].removeprefix(shown)
    if len(found) < MIN_PAGES or 2 * len(found) <= len(pages):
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
    written = manifest(skill.name, description, text, hosts=skill.hosts[0], paths=pattern)
    (skill.path / MANIFEST).write_text(written, encoding="utf-8")

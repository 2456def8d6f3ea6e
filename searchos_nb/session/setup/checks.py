"""Tries each piece that a session needs, and says how to mend those that fail."""

import asyncio
import platform
import tempfile
from collections.abc import AsyncIterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from searchos_nb import skills
from searchos_nb.errors import SearchOSError
from searchos_nb.models import Models, Reader, profile_for
from searchos_nb.models.weights import WEIGHTS, is_folder
from searchos_nb.session import background
from searchos_nb.settings import LOCAL, Role, Settings
from searchos_nb.state import Store
from searchos_nb.web import Web, configured, engines

CHECK_COST = "The check makes one small call to each model and sends one query to each source."


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str  # with the remedy, where it failed


class Greeting(BaseModel):
    word: str


def check(settings: Settings) -> list[Check]:
    """Try every piece. See CHECK_COST for what it spends."""
    return background.submit(_check_all(settings)).result()


async def _check_all(settings: Settings) -> list[Check]:
    async def results(name: str, checks: AsyncIterator[Check]) -> list[Check]:
        found = []
        try:
            async for one in checks:
                found.append(one)
        except SearchOSError as error:
            found.append(Check(name, False, str(error)))
        return found

    pieces = {
        "workspace": _workspace,
        "model": _models,
        "reader": _reader,
        "search": _sources,
        "skills": _skills,
        "browser": _browser,
    }
    groups = await asyncio.gather(*(results(name, piece(settings)) for name, piece in pieces.items()))
    python = Check("python", True, f"{platform.python_version()}, with searchos {version('searchos-nb')}")
    return [python, *(one._replace(detail=settings.redact(one.detail)) for group in groups for one in group)]


async def _workspace(settings: Settings) -> AsyncIterator[Check]:
    try:
        nearest = next(folder for folder in (settings.home, *settings.home.parents) if folder.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        yield Check("workspace", False, f"Cannot write in {settings.home}: {error.strerror}. Set SEARCHOS_HOME.")
    else:
        yield Check("workspace", True, str(settings.home))


async def _models(settings: Settings) -> AsyncIterator[Check]:
    if settings.model == LOCAL:
        yield Check("model", True, "None is set, so the embedded judge works. `searchos setup` chooses one.")
        return
    roles: tuple[Role, ...] = ("extract", "orchestrator", *settings.roles)
    with tempfile.TemporaryDirectory() as folder:  # a log of its own, so that no stored reply answers
        store = Store(Path(folder, "check.db"))
        try:
            models = Models(settings, store)
            for name, role in {profile_for(role, settings).model: role for role in roles}.items():
                await models.ask(role, [{"role": "user", "content": 'Reply with {"word": "hello"}.'}], Greeting)
                yield Check("model", True, f"{name} answers.")
        finally:
            store.close()


async def _reader(settings: Settings) -> AsyncIterator[Check]:
    if settings.model != LOCAL:
        yield Check("reader", True, "Not needed with a language model.")
    elif is_folder(settings.reader) or _is_downloaded(settings.reader):
        await Reader(settings).ready()
        yield Check("reader", True, f"{settings.reader} loads.")
    else:
        yield Check("reader", True, f"{settings.reader} will be downloaded when it is first needed.")


def _is_downloaded(name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    try:
        return isinstance(try_to_load_from_cache(name, WEIGHTS), str)
    except ValueError as error:
        raise SearchOSError(f"{name!r} is no folder and no model's name. Check SEARCHOS_READER.") from error


async def _sources(settings: Settings) -> AsyncIterator[Check]:
    async with Web(settings) as web:
        health = await web.health()
    # Some of the keyless engines are always throttled or blocked somewhere.
    has_spares = not (settings.sources or configured(settings)) and any(source.ok for source in health)
    for source in health:
        if has_spares and not source.ok:
            yield Check(f"search: {source.name}", True, f"Down, so the others take its place. {source.detail}")
        else:
            yield Check(f"search: {source.name}", source.ok, source.detail)
    if unused := [engine.name for engine in engines(settings) if not engine.in_use]:
        yield Check("search: not in use", True, ", ".join(unused))


async def _skills(settings: Settings) -> AsyncIterator[Check]:
    found = await asyncio.to_thread(skills.catalogue, settings)
    count = f"{sum(entry.enabled for entry in found.entries)} of {len(found.entries)} are on."
    yield Check("skills", not found.broken, " ".join([count, *found.warnings]))


async def _browser(settings: Settings) -> AsyncIterator[Check]:
    if settings.fetcher != "browser":
        yield Check("browser", True, f"Not needed: pages are fetched with {settings.fetcher}.")
        return
    async with Web(settings) as web:
        yield Check("browser", True, f"Chromium {await web.browser_version()} starts.")

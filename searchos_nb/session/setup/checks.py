"""The checks of `searchos doctor`: each piece that a session needs, and then one small real question."""

import asyncio
import platform
import tempfile
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple
from urllib.request import getproxies

import pandas as pd
from pydantic import BaseModel

from searchos_nb import skills
from searchos_nb.errors import ResearchFailed, SearchOSError
from searchos_nb.keyless.models import Reader
from searchos_nb.keyless.models.loading import WEIGHTS, is_folder
from searchos_nb.llm import Models, profile_for
from searchos_nb.report import Sharing
from searchos_nb.session import background
from searchos_nb.session.sample import sample
from searchos_nb.session.session import Session
from searchos_nb.session.start import research
from searchos_nb.settings import AUTOMATIC, LOCAL, Budget, Role, Settings
from searchos_nb.state import State, Store
from searchos_nb.web import Web, configured_services, is_public_service, list_engines

CHECK_COST = "The check makes one small call to each model and sends one query to each source."

QUESTION = "What is the maximum depth of each of these lakes?"
COLUMN = "Maximum depth (m)"
DEPTHS = {"Lake Geneva": 310, "Lake Constance": 251}  # to check the answer against; the run is never shown them
TOLERANCE = 0.03  # sources differ by a few metres
LIVE_BUDGET = Budget(usd=0.5, calls=30, searches=10, seconds=300)
LIBRARIES = ("litellm", "httpx", "pandas", "pydantic")

LIVE_COST = (
    f"It then looks up two lakes, for at most ${LIVE_BUDGET.usd:.2f}, {LIVE_BUDGET.searches} paid searches and "
    f"{(LIVE_BUDGET.seconds or 0) / 60:g} minutes."
)


class CheckResult(NamedTuple):
    """The outcome of one check."""

    name: str
    ok: bool
    detail: str  # with the remedy, where it failed


class Greeting(BaseModel):
    word: str


def check(settings: Settings) -> list[CheckResult]:
    """Try the workspace, the models, the sources and the rest, each by itself. CHECK_COST says what this spends."""
    work = background.submit(_check_all(settings))
    try:
        return work.result()
    finally:
        work.cancel()  # after an interrupt, nothing more is spent


async def _check_all(settings: Settings) -> list[CheckResult]:
    async def results(name: str, checks: AsyncIterator[CheckResult]) -> list[CheckResult]:
        found = []
        try:
            async for one in checks:
                found.append(one)
        except SearchOSError as error:
            found.append(CheckResult(name, False, str(error)))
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
    python = CheckResult("python", True, f"{platform.python_version()}, with searchos {version('searchos-nb')}")
    return [python, *(one._replace(detail=settings.redact(one.detail)) for group in groups for one in group)]


async def _workspace(settings: Settings) -> AsyncIterator[CheckResult]:
    try:
        nearest = next(folder for folder in (settings.home, *settings.home.parents) if folder.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        yield CheckResult("workspace", False, f"Cannot write in {settings.home}: {error.strerror}. Set SEARCHOS_HOME.")
    else:
        yield CheckResult("workspace", True, str(settings.home))


async def _models(settings: Settings) -> AsyncIterator[CheckResult]:
    if settings.model == LOCAL:
        yield CheckResult("model", True, "None is set, so the embedded judge works. `searchos setup` chooses one.")
        return
    roles: tuple[Role, ...] = ("extract", "orchestrator", *settings.roles)
    with tempfile.TemporaryDirectory() as folder:  # a log of its own, so that no stored reply answers
        store = Store(Path(folder, "check.db"))
        try:
            models = Models(settings, store)
            for name, role in {profile_for(role, settings).model: role for role in roles}.items():
                await models.ask(role, [{"role": "user", "content": 'Reply with {"word": "hello"}.'}], Greeting)
                yield CheckResult("model", True, f"{name} answers.")
        finally:
            store.close()


async def _reader(settings: Settings) -> AsyncIterator[CheckResult]:
    if settings.model != LOCAL:
        yield CheckResult("reader", True, "Not needed with a language model.")
    elif is_folder(settings.reader) or _is_downloaded(settings.reader):
        await Reader(settings).ready()
        yield CheckResult("reader", True, f"{settings.reader} loads.")
    else:
        yield CheckResult("reader", True, f"{settings.reader} will be downloaded when it is first needed.")


def _is_downloaded(name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    try:
        return isinstance(try_to_load_from_cache(name, WEIGHTS), str)
    except ValueError as error:
        raise SearchOSError(f"{name!r} is no folder and no model's name. Check SEARCHOS_READER.") from error


async def _sources(settings: Settings) -> AsyncIterator[CheckResult]:
    async with Web(settings) as web:
        health = await web.health()
    # Some of the keyless engines are always throttled or blocked somewhere.
    has_spares = not (settings.sources or configured_services(settings)) and any(source.ok for source in health)
    for source in health:
        if has_spares and not source.ok:
            yield CheckResult(f"search: {source.name}", True, f"Down, so the others take its place. {source.detail}")
        else:
            yield CheckResult(f"search: {source.name}", source.ok, source.detail)
    if unused := [engine.name for engine in list_engines(settings) if not engine.in_use]:
        yield CheckResult("search: not in use", True, ", ".join(unused))


async def _skills(settings: Settings) -> AsyncIterator[CheckResult]:
    found = await asyncio.to_thread(skills.catalogue, settings)
    count = f"{sum(entry.enabled for entry in found.entries)} of {len(found.entries)} are on."
    yield CheckResult("skills", not found.broken, " ".join([count, *found.warnings]))


async def _browser(settings: Settings) -> AsyncIterator[CheckResult]:
    if settings.fetcher != "browser":
        yield CheckResult("browser", True, f"Not needed: pages are fetched with {settings.fetcher}.")
        return
    async with Web(settings) as web:
        yield CheckResult("browser", True, f"Chromium {await web.browser_version()} starts.")


def check_live(settings: Settings) -> list[CheckResult]:
    """Research one small question with the user's own model and search service, and check the answer.

    LIVE_COST says what this spends. It uses no cache, reads none of the user's documents and leaves no session.
    """
    sources, where = _live_sources(settings)
    checks = [_system(), CheckResult("live: question", True, f"{QUESTION} Model: {settings.model}. Sources: {where}.")]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        try:
            columns = {"Lake": "text", COLUMN: "number"}
            session = research(
                QUESTION, columns, rows=list(DEPTHS), sources=sources, budget=_live_budget(settings), home=home
            )
        except SearchOSError as error:
            return [*checks, CheckResult("live: run", False, str(error))]
        with closing(session):
            with suppress(ResearchFailed):  # the report says why
                session.wait()
            return [*checks, _run(session), *_values(session), *_quotes(session), *_notes(session)]


def shareable(checks: Iterable[CheckResult], settings: Settings) -> list[CheckResult]:
    """Remove keys, the user's contact address and their folders' paths from results, so that they can be shared."""
    sharing = Sharing(State(), settings)

    def cleaned(text: str) -> str:
        text = sharing.text(settings.redact(text))
        return text.replace(settings.contact, "[contact]") if settings.contact else text

    return [check._replace(name=cleaned(check.name), detail=cleaned(check.detail)) for check in checks]


def _live_sources(settings: Settings) -> tuple[object, str]:
    """The sources for the live check, and words for them. A user who keeps off the web gets the sample pages."""
    chosen = settings.sources or configured_services(settings)
    services = list(filter(is_public_service, chosen))
    if settings.allow or (chosen and not services):
        return [sample()], "the sample pages, since your settings do not search the whole web"
    return services or AUTOMATIC, ", ".join(services) or "the keyless engines"


def _live_budget(settings: Settings) -> Budget:
    """LIVE_BUDGET, lowered wherever the user's own limits are lower."""
    own = settings.limits.fill(settings.budget)
    lower = (name for name in LIVE_BUDGET.higher_than(own) if name != "tokens")  # whose default follows the dollars
    return replace(LIVE_BUDGET, **{name: getattr(own, name) for name in lower})


def _system() -> CheckResult:
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    proxy = "A proxy is set." if getproxies().keys() - {"no"} else "No proxy is set."
    return CheckResult("system", True, f"{platform.system()} {platform.machine()}, with {libraries}. {proxy}")


def _run(session: Session) -> CheckResult:
    usage = session.usage
    price = "an unknown price" if usage.unpriced_tokens else f"${usage.usd:.4f}"
    spent = f"Searches: {usage.searches}. Pages: {usage.pages}. Model calls: {usage.calls}, for {price}."
    ending = f"{session.status.capitalize()} after {usage.seconds:.0f} s. {session.stop_reason or ''}"
    return CheckResult("live: run", session.status == "done", f"{ending} {spent}")


def _values(session: Session) -> Iterator[CheckResult]:
    table, evidence = session.df, session.evidence
    for row, lake, depth, state in zip(table.index, table["Lake"], table[COLUMN], session.states[COLUMN], strict=True):
        cited = evidence[evidence["chosen"] & (evidence["row"] == row) & (evidence["column"] == COLUMN)]
        if cited.empty or pd.isna(depth):
            yield CheckResult(f"live: {lake}", False, f"No value: the cell is {state}.")
            continue
        is_right = bool(abs(depth - DEPTHS[lake]) <= TOLERANCE * DEPTHS[lake])
        verdict = "" if is_right else f", but it is about {DEPTHS[lake]} m deep"
        source = f"“{cited['quote'].iloc[0]:.200}” ({cited['url'].iloc[0]})"
        yield CheckResult(f"live: {lake}", is_right, f"{depth:g} m{verdict}. {source}")


def _quotes(session: Session) -> Iterator[CheckResult]:
    if total := len(session.evidence):
        failed = len(session.verify())
        yield CheckResult("live: quotes", not failed, f"{total - failed} of {total} are on their stored pages.")


def _notes(session: Session) -> Iterator[CheckResult]:
    return (CheckResult("live: note", True, note) for note in session.notes)

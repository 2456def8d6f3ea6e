"""Running a brief: on the background loop, while the caller waits and shows progress."""

import hashlib
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from msgspec import structs

from searchos_nb.agents.agent import Agent
from searchos_nb.agents.run import Run
from searchos_nb.agents.survey import file_survey
from searchos_nb.brief import Survey, conduct
from searchos_nb.errors import BadInput, ResearchFailed
from searchos_nb.extract.plans import survey_plan
from searchos_nb.session import background, workspace
from searchos_nb.session.arguments import make_request
from searchos_nb.session.brief.progress import Tell, shown
from searchos_nb.session.brief.result import Brief
from searchos_nb.session.brief.scout import WebScout
from searchos_nb.session.remembered import remember
from searchos_nb.settings import LOCAL, BriefDefaults, Settings
from searchos_nb.state import Request, Store, Task
from searchos_nb.state import events as e
from searchos_nb.web import Web

LIMITS = {"rounds": 10, "breadth": 20, "results": 50, "pages": 100}
MOST_QUERIES = 20


def brief(
    question: str,
    *,
    rounds: int | None = None,
    breadth: int | None = None,
    results: int | None = None,
    pages: int | None = None,
    fetch: bool | None = None,
    queries: str | Sequence[str] | None = None,
    sources: Any = None,
    allow: Sequence[str] | None = None,
    block: Sequence[str] | None = None,
    fresh: bool = False,
    progress: bool | Tell = True,
    **options: Any,
) -> Brief:
    """Survey a topic in cited, verbatim sentences, with no model and no key. Returns when it is done.

    rounds: of searching; each after the first asks about gaps and new terms.
    breadth, results, pages: queries a round, hits a query, and pages fetched a round.
    fetch: False quotes the engines' snippets and opens no page.
    queries: your own sub-queries, which take the place of the facets.
    sources: search services, folders, files and URLs. `allow` and `block` are lists of hosts.
    fresh: ask the engines and sites again, whatever the cache holds.
    progress: False for none, or a function that is given a line for each step.
    options: any other setting.

    Raises ResearchFailed if nothing could be searched or read.
    """
    request = make_request(question, None, None, rows_given=False)
    depth = {"rounds": rounds, "breadth": breadth, "results": results, "pages": pages, "fetch": fetch}
    settings = Settings.read(**options | {"sources": sources, "allow": allow, "block": block, "model": LOCAL})
    settings = settings.model_copy(update={"brief": _depth(settings.brief, depth)})
    request = structs.replace(request, options=remember(settings))
    own = _own_queries(queries)

    steps: SimpleQueue[str | None] = SimpleQueue()
    work = background.submit(_run(request, own, settings, fresh, steps.put))
    work.add_done_callback(lambda _: steps.put(None))
    try:
        with shown(progress) as tell:  # in the caller's thread, so that it lands in the caller's cell
            for step in iter(steps.get, None):
                tell(step)
        return work.result()
    finally:
        work.cancel()  # after an interrupt, nothing goes on fetching


def _depth(defaults: BriefDefaults, given: dict[str, Any]) -> BriefDefaults:
    chosen = defaults.model_dump() | {name: value for name, value in given.items() if value is not None}
    for name, most in LIMITS.items():
        if chosen[name] not in range(1, most + 1):
            raise BadInput(f"A brief's {name} must be a whole number from 1 to {most}, not {chosen[name]!r}.")
    if chosen["fetch"] not in (True, False):
        raise BadInput(f"fetch is True or False, not {chosen['fetch']!r}.")
    return BriefDefaults(**chosen)


def _own_queries(given: object) -> tuple[str, ...]:
    queries: list[Any] = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(query, str) and query.strip() for query in queries):
        raise BadInput("queries= is a list of texts, none of them blank.")
    if len(queries) > MOST_QUERIES:
        raise BadInput(f"A brief takes up to {MOST_QUERIES} queries, not {len(queries)}.")
    return tuple(dict.fromkeys(" ".join(query.split()) for query in queries))


async def _run(request: Request, queries: Sequence[str], settings: Settings, fresh: bool, tell: Tell) -> Brief:
    async with Web(settings) as web:
        scout = WebScout(web, tell, fresh)
        found = await conduct(request.question, scout, settings.brief, queries, web.seeds)
        warnings = [settings.redact(warning) for warning in scout.warnings]
    if not found.pages and all(search.hits is None for search in found.searches):
        raise ResearchFailed(settings.redact(f"Could not search. {scout.search_fault or ' '.join(warnings)}"))
    return Brief(found, warnings, settings, await _keep(request, found, warnings, settings))


async def _keep(request: Request, found: Survey, warnings: Sequence[str], settings: Settings) -> Path:
    """A brief is stored as a finished session, so its points are anchored, checked and listed as any other's."""
    stem = f"brief{hashlib.sha256(request.question.encode(errors='replace')).hexdigest()[:8]}"
    with workspace.turn(settings.home):
        store = Store(workspace.next_path(settings.home, stem))
        store.commit(e.Started(request), e.Planned(survey_plan(request)), e.Reached("plan"))
    with closing(store):
        run = Run(store, settings, lambda done, total: None)
        async with run.web:
            await file_survey(Agent(run, Task("rows", request.question)), found)
        ended = e.StatusChanged("done" if found.is_whole else "partial", f"A brief of {len(found.points)} points.")
        store.commit(*map(e.Noted, warnings), e.Reached("rows"), ended)
    return store.path

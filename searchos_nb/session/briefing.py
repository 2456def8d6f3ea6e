"""`brief`, which surveys an open question and stores it as a finished session, and the `Brief` that it returns."""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import pandas as pd
from msgspec import structs

from searchos_nb.brief.recording import record_survey
from searchos_nb.brief.results import TABLES, as_content, as_record, describe_source
from searchos_nb.brief.survey import DirectAccess, Survey, run_survey
from searchos_nb.engine import Services, TaskContext, lifecycle
from searchos_nb.errors import BadInput, ResearchFailed, StorageError
from searchos_nb.extract.plans import survey_plan
from searchos_nb.report import Citations, Sharing, brief_html, brief_markdown, brief_text, mark_controls, printable
from searchos_nb.session import background, exporting, stored_settings, workspace
from searchos_nb.session.arguments import Columns, make_request
from searchos_nb.session.exporting import check_replaceable
from searchos_nb.session.session import Session
from searchos_nb.session.start import research
from searchos_nb.session.stored import load
from searchos_nb.session.stored_settings import settings_to_store
from searchos_nb.settings import LOCAL, BriefDefaults, Settings
from searchos_nb.state import Request, State, Store, Task
from searchos_nb.state import events as e
from searchos_nb.web import Hit, Web, configured_services, host_of, note_export

LIMITS = {"rounds": 10, "breadth": 20, "results": 50, "pages": 100}
MAX_QUERIES = 20

ShowStep = Callable[[str], None]


class Brief:
    """What `brief` returns: quoted sentences, called points, and their sources.

    Attributes:
        id: The id of the session that stores its evidence.
        question: What was asked.
        warnings: Search engines that failed, and pages that could not be read.

    Example:
        b.points[["text", "url"]]
    """

    def __init__(self, found: Survey, warnings: Sequence[str], settings: Settings, path: Path) -> None:
        self.id = path.stem  # of the session that holds its evidence
        self.question = found.question
        self.warnings = list(warnings)  # engines that failed, and pages that could not be read
        self._found, self._settings = found, settings
        no_table = State()
        self._sharing = Sharing(no_table, settings)
        citations = Citations(no_table.coverage, self._sharing)
        self._record = as_record(found, warnings, self.id, citations)
        self._content = as_content(found, warnings, citations)

    @property
    def points(self) -> pd.DataFrame:
        """A line for each sentence: `text`, `facet` (the aspect that it covers), `url`, `source` (its citation number),
        `section` (its heading), `score`, `corroboration` (other sites that say much the same), `start` (its place in
        the page's text) and `snippet` (True for a search engine's excerpt, which was not checked against the page).
        """
        return self._table("points")

    @property
    def sources(self) -> pd.DataFrame:
        """The cited pages: `source`, `title`, `url`, `published`, `fetched_at`, `authority`, `snippet` and `id`."""
        return self._table("sources")

    @property
    def disagreements(self) -> pd.DataFrame:
        """Pairs of sentences that disagree: `kind` ("figures", "negation" or "opposites"), `text`, `url`, `source`,
        `other_text`, `other_url` and `other_source`.
        """
        return self._table("disagreements")

    @property
    def gaps(self) -> pd.DataFrame:
        """Each `facet` that has no point, with a `reason`: "no evidence", "could not look" or "not searched"."""
        return self._table("gaps")

    @property
    def session(self) -> Session:
        """The brief as a stored `Session`, with its evidence, graph and exports."""
        return load(self.id, home=self._settings.home)

    def verify(self) -> pd.DataFrame:
        """Check each point against its stored page, offline. Returns those that fail.

        Example:
            b.verify().empty  # True
        """
        return self.session.verify()

    def to_markdown(self) -> str:
        """Return the brief as Markdown, with numbered citations.

        Example:
            print(b.to_markdown())
        """
        return brief_markdown(self._content)

    def to_json(self) -> str:
        """Return the brief as JSON text. Its field `complete` is false if a search or a page failed.

        Example:
            print(b.to_json())
        """
        return _json(self._shared(self._record))

    def to_text(self) -> str:
        """Return the shortest form: points, disagreements, addresses and warnings, one to a line.

        Example:
            print(b.to_text())
        """
        return brief_text(self._content)

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> Path:
        """Write `brief.md`, `brief.json`, `evidence.json` (the search results and pages) and `pages/ID.txt`.

        Your own documents are saved only if they are cited. Returns the folder.

        Args:
            folder: Where to write them.
            overwrite: True also replaces files that are not from an earlier brief.

        Example:
            b.save("lakes")
        """
        target = Path(folder).expanduser()
        files = {target / name: text for name, text in self._files().items()}
        for path in () if overwrite else files:
            check_replaceable(path, self._settings)
        try:
            (target / "pages").mkdir(parents=True, exist_ok=True)
            for path, text in files.items():
                path.write_bytes(text.encode())  # changed line ends would shift offsets
                note_export(self._settings, path)
        except OSError as error:
            raise StorageError(f"Could not save the brief in {target}: {error.strerror}.") from error
        if own := [source["title"] for source in self._record["sources"] if not host_of(source["url"])]:
            print(exporting.local_files_notice(str(target), own), file=sys.stderr)
        return target

    def research(self, columns: Columns, *, question: str | None = None, **options: Any) -> Session:
        """Start a table from the pages that the brief cites, and return its `Session`.

        It also uses the sources that you named or set up. It asks the keyless engines only if you name them.

        Args:
            columns: As for `searchos.research`.
            question: By default, the brief's.
            **options: Any other argument of `searchos.research`.

        Example:
            b.research(["Lake", "Maximum depth (m)"]).wait().df
        """
        settings = self._settings
        # Naming a page as a source trusts its host, so one that was never opened is left for a search to find.
        opened = (source["url"] for source in self._record["sources"] if not source["snippet"])
        sources = [
            *(url for url in opened if url.startswith("http")),
            *(settings.sources or configured_services(settings)),
        ]
        kept = settings.model_dump(include={"home", "allow", "block", "endpoints", "headers", "fetcher", "contact"})
        kept["sources"] = sources or None
        return research(question or self.question, columns, **kept | options)

    def _files(self) -> dict[str, str]:
        """The text of each file that `save` writes, by its name."""
        cited = {source["url"] for source in self._record["sources"]}

        def is_saved(url: str) -> bool:
            return bool(host_of(url)) or url in cited

        def listed(hits: Sequence[Hit]) -> list[dict[str, str]]:
            return [{"url": hit.url, "title": hit.title, "snippet": hit.snippet} for hit in hits if is_saved(hit.url)]

        pages = [(describe_source(page), page) for page in self._found.pages if is_saved(page.url)]
        searches = [search._asdict() | {"hits": search.hits and listed(search.hits)} for search in self._found.searches]
        return {f"pages/{about['id']}.txt": mark_controls(page.document.text) for about, page in pages} | {
            "evidence.json": _json(self._shared({"searches": searches, "pages": [about for about, _ in pages]})),
            "brief.json": self.to_json(),
            "brief.md": self.to_markdown(),
        }

    def _shared(self, part: Any) -> Any:
        """A copy of any part of the record, without local paths, keys or control characters."""
        if isinstance(part, dict):
            return {name: self._shared(inner) for name, inner in part.items()}
        if isinstance(part, list):
            return list(map(self._shared, part))
        return printable(self._sharing.text(part)) if isinstance(part, str) else part

    def _table(self, name: str) -> pd.DataFrame:
        return pd.DataFrame(self._record[name], columns=list(TABLES[name])).astype(TABLES[name])

    def _repr_html_(self) -> str:
        return brief_html(self._content)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.to_text())

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<Brief {self.id}, {len(self._found.points)} points: {self.question[:60]!r}>"


def _json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, indent=2) + "\n"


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
    progress: bool | ShowStep = True,
    **options: Any,
) -> Brief:
    """Answer an open question with quoted sentences, and return them as a `Brief`. It uses no model.

    The call waits until the brief is done. It raises `ResearchFailed` if nothing could be searched or read.

    Args:
        question: A question or a topic, in English or Chinese.
        rounds: Rounds of searching, 2 by default. Later rounds ask about gaps and new terms.
        breadth: Queries in each round, 4 by default.
        results: Results for each query, 10 by default.
        pages: Pages fetched in each round, 10 by default.
        fetch: False opens no page, and quotes the search engines' snippets.
        queries: Your own queries. All are asked, and the points are grouped by them.
        sources: Where to look, as for `research`.
        allow: Open pages only on these hosts.
        block: Never open pages on these hosts.
        fresh: True uses nothing from the cache.
        progress: False shows no progress. A function is called with a line for each step.
        **options: Any other setting.

    Example:
        b = searchos.brief("How deep are the lakes of Switzerland?", sources=[searchos.sample()])
    """
    request = make_request(question, None, None, rows_given=False)
    depth = {"rounds": rounds, "breadth": breadth, "results": results, "pages": pages, "fetch": fetch}
    settings = Settings.read(**options | {"sources": sources, "allow": allow, "block": block, "model": LOCAL})
    settings = settings.model_copy(update={"brief": _depth(settings.brief, depth)})
    request = structs.replace(request, options=settings_to_store(settings))
    own = _own_queries(queries)

    steps: SimpleQueue[str | None] = SimpleQueue()
    work = background.submit(_run(request, own, settings, fresh, steps.put), on_end=lambda: steps.put(None))
    try:
        with _progress_line(progress) as tell:  # in the caller's thread, so that it lands in the caller's cell
            for step in iter(steps.get, None):
                tell(step)
        return work.result()
    finally:
        work.cancel()  # after an interrupt, nothing goes on fetching


def _depth(defaults: BriefDefaults, given: dict[str, Any]) -> BriefDefaults:
    """The depth settings with the call's own in their place. Raises BadInput for one that is out of range."""
    chosen = defaults.model_dump() | {name: value for name, value in given.items() if value is not None}
    for name, most in LIMITS.items():
        if chosen[name] not in range(1, most + 1):
            raise BadInput(f"A brief's {name} must be a whole number from 1 to {most}, not {chosen[name]!r}.")
    if chosen["fetch"] not in (True, False):
        raise BadInput(f"fetch is True or False, not {chosen['fetch']!r}.")
    return BriefDefaults(**chosen)


def _own_queries(given: object) -> tuple[str, ...]:
    if given is None:
        return ()
    queries: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(query, str) and query.strip() for query in queries):
        raise BadInput("queries= is a list of texts, none of them blank.")
    if len(queries) > MAX_QUERIES:
        raise BadInput(f"A brief takes up to {MAX_QUERIES} queries, not {len(queries)}.")
    return tuple(dict.fromkeys(" ".join(query.split()) for query in queries))


async def _run(request: Request, queries: Sequence[str], settings: Settings, fresh: bool, tell: ShowStep) -> Brief:
    async with Web(settings) as web:
        access = DirectAccess(web, tell, fresh)
        found = await run_survey(request.question, access, settings.brief, queries, web.named_urls)
        warnings = [settings.redact(warning) for warning in access.warnings]
    if not found.pages and all(search.hits is None for search in found.searches):
        raise ResearchFailed(settings.redact(f"Could not search. {access.search_fault or ' '.join(warnings)}"))
    return Brief(found, warnings, settings, await _store_as_session(request, found, warnings, settings))


async def _store_as_session(request: Request, found: Survey, warnings: Sequence[str], settings: Settings) -> Path:
    """Store a survey as a finished session, so that its points are checked and listed as any other's."""
    stem = f"brief{hashlib.sha256(request.question.encode(errors='replace')).hexdigest()[:8]}"
    with workspace.lock(settings.home):
        store = Store(workspace.next_path(settings.home, stem))
        opening = e.Started(request), e.BudgetSet(settings.budget), e.Planned(survey_plan(request)), e.Reached("plan")
        store.commit(*opening, blobs=stored_settings.seals_for_call(request, settings))
    with closing(store):
        services = Services(store, settings)
        async with services.web:
            await record_survey(TaskContext(services, Task("rows", request.question)), found)
        store.commit(*map(e.Noted, warnings), e.Reached("rows"))
        lifecycle.end_brief(store, len(found.points), whole=found.is_whole)
    return store.path


@contextmanager
def _progress_line(progress: bool | ShowStep) -> Iterator[ShowStep]:
    """Give a function that shows the current step on one line, which is gone when the block ends."""
    if callable(progress) or not progress:
        yield progress or (lambda step: None)
        return
    ipython = sys.modules.get("IPython")
    line = _in_cell(ipython.display) if ipython and hasattr(ipython.get_ipython(), "kernel") else _in_terminal()
    with line as tell:
        yield lambda step: tell("".join(filter(str.isprintable, step))[:100])


@contextmanager
def _in_cell(display: Any) -> Iterator[ShowStep]:
    """Show the line in a notebook. It is plain text, since a widget would leave an error in the saved notebook."""
    line = display.display({"text/plain": "Planning"}, raw=True, display_id=True)
    try:
        yield lambda step: line.update({"text/plain": step}, raw=True)
    finally:
        line.update({"text/plain": ""}, raw=True)


@contextmanager
def _in_terminal() -> Iterator[ShowStep]:
    from tqdm import tqdm

    with tqdm(bar_format="{elapsed} {desc}", leave=False, disable=None) as line:  # None: not into a file or a pipe
        yield line.set_description_str

"""What the agents of one run share."""

import asyncio
import hashlib
from bisect import bisect_right
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from searchos_nb.errors import StorageError
from searchos_nb.extract import Correction, Goal, Judge, Subject
from searchos_nb.extract.embedded import EmbeddedJudge
from searchos_nb.extract.model import ModelJudge
from searchos_nb.models import Models
from searchos_nb.pages import Document, Passage
from searchos_nb.settings import LOCAL, Settings
from searchos_nb.skills import Skills
from searchos_nb.state import Row, Source, State, Store
from searchos_nb.state import events as e
from searchos_nb.values import show
from searchos_nb.web import Download, Page, Web, authority, host_of

PAGES_IN_MEMORY = 64
NEIGHBOURS = 20  # on each side: the other rows whose names may end a row's passage


@dataclass(frozen=True)
class Opened:
    """A page with its record in the log. That is written only once the page has been read."""

    source: Source
    document: Document
    body: bytes

    @cached_property
    def _headings(self) -> list[Passage]:
        return [passage for passage in self.document.passages if passage.kind == "heading"]

    def section_at(self, offset: int) -> str:
        """The heading that a place in the text stands under."""
        before = bisect_right(self._headings, offset, key=lambda heading: heading.span.start)
        return self._headings[before - 1].text[:120] if before else ""

    @classmethod
    def of(cls, page: Page) -> "Opened":
        document = page.document
        digest = hashlib.sha256(document.text.encode(errors="replace")).hexdigest()[:16]
        source = Source(
            id=hashlib.sha256(f"{page.url} {digest}".encode()).hexdigest()[:16],
            url=page.url,
            host=host_of(page.url),
            title=document.title,
            fetched_at=page.fetched_at,
            content_type=page.content_type,
            via=page.via,
            authority=authority(page.url),
            published=document.published,
            language=document.language,
            decimal=document.decimal,
            digest=digest,
        )
        return cls(source, document, page.body)


class Run:
    def __init__(self, store: Store, settings: Settings, on_download: Callable[[int, int], None]) -> None:
        self.store, self.settings = store, settings
        self.web = Web(settings)
        self.models = None if settings.model == LOCAL else Models(settings, store)
        self.skills = Skills(settings, self.web, self.models, store)
        self.judge: Judge = (
            ModelJudge(self.models, self.skills.playbooks()) if self.models else EmbeddedJudge(settings, on_download)
        )
        self.unpaused = asyncio.Event()
        self.live_hosts: set[str] = set()  # one that has answered is not given up for a few bad pages

        # What reading has taught this run about each site; see `reading`.
        self.learning: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.prose_hosts: set[str] = set()
        self.fruitless: Counter[tuple[str, bool, str, int]] = Counter()
        self.false_cues: defaultdict[tuple[str, bool, str, int], set[frozenset[str]]] = defaultdict(set)
        self.fit: defaultdict[tuple[str, bool], set[str]] = defaultdict(set)
        self.listing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.applied: set[tuple[object, ...]] = set()
        self.own_pages: Counter[str] = Counter()  # by the shape of their URLs
        self.names: dict[tuple[object, ...], dict[str, list[Row]]] = {}

        self._pages: OrderedDict[str, asyncio.Future[Opened]] = OrderedDict()
        self._corrections: tuple[int, tuple[Correction, ...]] = (0, ())

    @property
    def state(self) -> State:
        return self.store.state

    @property
    def last_edit(self) -> int:
        return self.state.revised

    def note(self, text: str, *, serious: bool = False) -> None:
        if (text := self.settings.redact(text)) not in self.state.notes:
            self.store.commit(e.Noted(text, serious))

    def goal(self, table: str | None = None) -> Goal:
        plan = self.state.plan
        if self._corrections[0] != self.last_edit:
            self._corrections = self.last_edit, self._gather_corrections()
        return Goal(self.state.request.question, plan, plan.table(table) if table else plan.main, self._corrections[1])

    def subject(self, row: Row, wanted: tuple[str, ...]) -> Subject:
        coverage, plan = self.state.coverage, self.state.plan
        key = {c: v for c, v in zip(plan.table(row.table).key, row.key, strict=True) if v is not None}
        context = ", ".join(show(value, plan.columns[c]) for c, value in key.items() if c in plan.context)
        others = tuple(map(coverage.name, self.neighbours(row)))
        return Subject(coverage.name(row), key, wanted, context, others)

    def neighbours(self, row: Row) -> list[Row]:
        near = map(self.state.coverage.rows.get, range(row.id - NEIGHBOURS, row.id + NEIGHBOURS + 1))
        return [other for other in near if other and other.id != row.id and other.table == row.table]

    async def stored(self, source: Source) -> Opened:
        """A page as it was when it was stored."""
        if source.id not in self._pages:
            self._hold(source.id, asyncio.ensure_future(self._parse_again(source)))
        self._pages.move_to_end(source.id)
        return await asyncio.shield(self._pages[source.id])

    def keep(self, page: Opened) -> None:
        self.store.add_page(page.source, page.document.text, page.body)
        ready = asyncio.get_running_loop().create_future()
        ready.set_result(page)
        self._hold(page.source.id, ready)

    def _hold(self, source: str, page: "asyncio.Future[Opened]") -> None:
        self._pages[source] = page
        if len(self._pages) > PAGES_IN_MEMORY:
            self._pages.popitem(last=False)

    async def _parse_again(self, source: Source) -> Opened:
        if (body := self.store.blob("body", source.id)) is None:
            raise StorageError(f"The stored copy of {source.url} is missing from {self.store.path}.")
        stored = Download(source.url, body, source.content_type, source.fetched_at, source.via)
        # A newer parser may give other text, and so another record: old offsets must keep their old text.
        return Opened.of(await asyncio.to_thread(stored.parsed))

    def _gather_corrections(self) -> tuple[Correction, ...]:
        coverage, found = self.state.coverage, []
        for row in coverage.rows.values():
            for column, cell in row.cells.items():
                right = cell.pin.value if cell.pin and not cell.pin.given else None
                winner = cell.verdict.winner
                read = [
                    f.value for f in coverage.evidence(row, column) if f.value in cell.rejected
                ]  # never a given one
                wrong = read[-1] if read else winner.value if winner else None
                if column in coverage.plan.columns and (read or right is not None) and wrong != right:
                    found.append(Correction(coverage.name(row), column, wrong, right))
        return tuple(found)

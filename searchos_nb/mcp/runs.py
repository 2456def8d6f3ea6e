"""The sessions that clients have begun. Each is held open only while it works, so that a notebook can take it over."""

import hashlib
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from searchos_nb.errors import BadInput, ResearchFailed, SessionBusy
from searchos_nb.mcp.permissions import Amounts, DailyAllowance, ReservedAllowance, SourceAccess, spent_by
from searchos_nb.session import Session, load
from searchos_nb.session.briefing import Brief, brief
from searchos_nb.settings import Budget, Settings
from searchos_nb.web import configured_services, list_engines

# The parts of the day's remaining budget that work may take. Half leaves something for the next question.
HALF, ALL = 0.5, 1.0


class _ActiveRun(NamedTuple):
    session: Session
    share: ReservedAllowance
    spent_before: Amounts
    ended: Future[None]
    call: str = ""  # the one that began it


class _ClosedSession(NamedTuple):
    session: Session
    stamp: object  # of its file, when it was closed


class ClientSessions:
    """Starts, opens and closes the sessions of clients, and charges their work to the daily allowance.

    Its methods block briefly, and may be called from any thread.
    """

    def __init__(self, settings: Settings, options: dict[str, Any], access: SourceAccess) -> None:
        """`options` are the user's settings, as the command line gave them."""
        self.allowance = DailyAllowance(settings)
        self._settings, self._options, self._access = settings, options, access
        self._register = settings.home / "mcp" / "sessions"  # an empty file for each session that a client began
        self._at_work: dict[str, _ActiveRun] = {}
        self._briefs: dict[str, Future[Brief]] = {}
        self._last: _ClosedSession | None = None  # so that a long table's log is not read again for each page
        self._lock = threading.RLock()

    def begin(self, call: object, start: Callable[..., Session], usd: float | None, **options: Any) -> str:
        """Start a session and give its id. A client that repeats a `call` during its run is given the same one."""
        digest = _digest(call)
        with self._lock:
            for id, run in self._at_work.items():
                if run.call == digest:
                    return id
            share = self.allowance.take(HALF, usd=usd)
            try:
                # Fresh, or the same question would attach to the user's own session, with its edits and its budget.
                session = start(**self._arguments(share.after({}), options), fresh=True)
            except Exception:  # its arguments or its file were refused, so nothing began
                self.allowance.settle(share, {})
                raise
            self._follow(_ActiveRun(session, share, {}, Future(), digest))
            self._register_session(session.id)
            return session.id

    def change(
        self, id: str, action: Callable[[Session], object], part: float = HALF, usd: float | None = None
    ) -> None:
        """Do something that may set the agents going. A session that is at work goes on within the share it has."""
        with self._lock:
            if id in self._at_work:
                _by_hand(action, self._at_work[id].session)
                return
            session = self._load(id)
            try:
                if session.read_only:
                    raise SessionBusy(f"Session {id} is open in another program, so it can only be read.")
                self._access.check_sources(session)
                run = _ActiveRun(session, self.allowance.take(part, usd=usd), spent_by(session), Future())
            except Exception:
                session.close()
                raise
            try:
                hosts = {"allow": self._settings.allow, "block": self._settings.block}
                load(id, home=self._settings.home, budget=self._with_time(run.share.after(run.spent_before)), **hosts)
                _by_hand(action, session)
            finally:
                self._follow(run)

    def stop(self, id: str) -> None:
        with self.reading(id) as session:
            session.stop()

    @contextmanager
    def reading(self, id: str) -> Iterator[Session]:
        """Give a session to read: the running one, or else one that is loaded for the length of the block."""
        with self._lock:
            if id in self._at_work:
                yield self._at_work[id].session
            elif self._last and self._last.session.id == id and self._last.stamp == _stamp(self._last.session):
                yield self._last.session
            else:
                session = self._load(id)
                try:
                    yield session
                finally:
                    self._close(session)

    def ending(self, id: str) -> Future[None] | None:
        """A future that is done once the session's work has ended and is paid for. None if it has no work."""
        run = self._at_work.get(id)
        return run.ended if run else None

    def ids(self) -> set[str]:
        """The ids of the sessions that clients began."""
        return {path.name for path in self._register.glob("*")}

    def brief(self, question: str, **options: Any) -> Future[Brief]:
        """Start a brief on a thread. The same call gives the same future, until `forget` is called for it."""
        digest = _digest((question, options))
        with self._lock:
            if digest not in self._briefs:
                share = self.allowance.take(HALF, searches=self._most_paid_searches(options), calls=0, tokens=0)
                self._briefs[digest] = outcome = _running()
                arguments = self._arguments(share.after({}), options)
                threading.Thread(target=self._survey, args=(question, arguments, share, outcome), daemon=True).start()
            return self._briefs[digest]

    def forget(self, outcome: Future[Brief]) -> None:
        """Drop a brief that has been handed over, so that the same call starts a new one."""
        with self._lock:
            self._briefs = {digest: other for digest, other in self._briefs.items() if other is not outcome}

    def close(self) -> None:
        """Stop every session, so that nothing is spent once the client has gone. They can be resumed."""
        with self._lock:
            for run in self._at_work.values():
                run.session.stop()
            for run in list(self._at_work.values()):
                self._end(run)

    def _arguments(self, budget: Budget, options: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in options.items() if value is not None}
        return self._options | given | {"budget": self._with_time(budget), "home": self._settings.home}

    def _with_time(self, budget: Budget) -> Budget:
        """Add the user's limit on time to a budget. Time is not shared out: the limit holds for each session."""
        return budget.overlaid(Budget(seconds=self._settings.budget.seconds))

    def _load(self, id: str) -> Session:
        # `load` would also take a path, or one of the user's own sessions.
        if not (re.fullmatch(r"[a-z0-9-]{1,200}", id) and (self._register / id).exists()):
            raise BadInput(f"No client began a session {id!r:.80}. `history` lists those that one did.")
        session = load(id, home=self._settings.home)
        try:
            self._access.check_session(session)
        except BadInput:
            session.close()
            raise
        return session

    def _register_session(self, id: str) -> None:
        self._register.mkdir(exist_ok=True)
        (self._register / id).touch()

    def _follow(self, run: _ActiveRun) -> None:
        run.ended.set_running_or_notify_cancel()  # so that a client which stops waiting cannot cancel it
        self._at_work[run.session.id] = run
        threading.Thread(target=self._end_when_idle, args=(run,), daemon=True).start()

    def _end_when_idle(self, run: _ActiveRun) -> None:
        while not run.ended.done():
            _is_idle(run.session, timeout=None)
            with self._lock:
                if not run.ended.done() and _is_idle(run.session, timeout=0):  # an edit may have come meanwhile
                    self._end(run)

    def _end(self, run: _ActiveRun) -> None:
        try:
            self._close(run.session)
            spent = spent_by(run.session)
            self.allowance.settle(run.share, {name: n - run.spent_before.get(name, 0) for name, n in spent.items()})
        finally:
            del self._at_work[run.session.id]
            run.ended.set_result(None)

    def _close(self, session: Session) -> None:
        was_ours = not session.read_only
        session.close()
        self._last = _ClosedSession(session, _stamp(session)) if was_ours else None

    def _most_paid_searches(self, options: dict[str, Any]) -> int:
        """The most paid searches that a brief could make. It is charged for these, as it keeps no count."""
        settings = Settings.preview(**self._arguments(Budget(), {"sources": options["sources"]}))
        set_up = configured_services(settings)  # with a key, or at a server of the user's, which costs nothing
        used = (engine for engine in list_engines(settings) if engine.in_use and engine.kind != "endpoint")
        services = sum(engine.kind == "key" or engine.name in set_up for engine in used)
        queries = (options["rounds"] or settings.brief.rounds) * settings.brief.breadth + len(options["queries"] or ())
        return int(services * queries)

    def _survey(
        self, question: str, arguments: dict[str, Any], share: ReservedAllowance, outcome: Future[Brief]
    ) -> None:
        try:
            searches = share.amounts["searches"]
            try:
                found = brief(question, progress=False, **arguments)
            except BadInput:
                searches = 0
                raise
            finally:
                self.allowance.settle(share, {"searches": searches})
            self._register_session(found.id)
            outcome.set_result(found)
        except Exception as error:  # noqa: BLE001 (it is raised in the call that asks for the result)
            outcome.set_exception(error)


def _by_hand(action: Callable[[Session], object], session: Session) -> None:
    """Make an edit as the workbench does: it takes effect even if the same one was made before."""
    with session.by_hand():
        action(session)


def _is_idle(session: Session, timeout: float | None) -> bool:
    try:
        with suppress(ResearchFailed):  # its status says so
            session.wait(timeout)
    except TimeoutError:
        return False
    return True


def _stamp(session: Session) -> object:
    """A value that changes when another program writes to the session, which SQLite does in a second file first."""
    files = (path.stat() for path in (session.path, session.path.with_suffix(".db-wal")) if path.exists())
    return [(file.st_size, file.st_mtime_ns) for file in files if file.st_size]


def _running() -> Future[Brief]:
    future: Future[Brief] = Future()
    future.set_running_or_notify_cancel()
    return future


def _digest(call: object) -> str:
    return hashlib.sha256(ascii(call).encode()).hexdigest()

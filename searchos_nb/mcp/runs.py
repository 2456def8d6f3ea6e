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
HALF = 0.5
ALL = 1.0


class _ActiveRun(NamedTuple):
    session: Session
    share: ReservedAllowance
    spent_before: Amounts
    ended: Future[None]
    call: str = ""  # the one that began it


class _ClosedSession(NamedTuple):
    session: Session
    stamp: object  # of its file, when it was closed

    def is_current(self, session_id: str) -> bool:
        """Whether this is that session, and no other program has written to it since."""
        return self.session.id == session_id and self.stamp == _file_stamp(self.session)


class ClientSessions:
    """Starts, opens and closes the sessions of clients, and charges their work to the daily allowance.

    Its methods block briefly, and may be called from any thread.
    """

    def __init__(self, settings: Settings, options: dict[str, Any], access: SourceAccess) -> None:
        """`options` are the user's settings, as the command line gave them."""
        self.allowance = DailyAllowance(settings)
        self._settings = settings
        self._options = options
        self._access = access
        self._registry_folder = settings.home / "mcp" / "sessions"  # an empty file for each session that a client began
        self._active: dict[str, _ActiveRun] = {}
        self._briefs: dict[str, Future[Brief]] = {}
        self._last_closed: _ClosedSession | None = None  # so that a long table's log is not read again for each page
        self._lock = threading.RLock()

    def start_session(self, call: object, start: Callable[..., Session], usd: float | None, **options: Any) -> str:
        """Start a session and give its id. A client that repeats a `call` during its run is given the same one."""
        digest = _digest(call)
        with self._lock:
            for session_id, run in self._active.items():
                if run.call == digest:
                    return session_id
            share = self.allowance.reserve(HALF, usd=usd)
            try:
                # Fresh, or the same question would attach to the user's own session, with its edits and its budget.
                session = start(**self._arguments(share.on_top_of({}), options), fresh=True)
            except Exception:  # its arguments or its file were refused, so nothing began
                self.allowance.settle(share, {})
                raise
            self._track(_ActiveRun(session, share, {}, _uncancellable_future(), digest))
            self._register_session(session.id)
            return session.id

    def apply(
        self, session_id: str, action: Callable[[Session], object], part: float = HALF, usd: float | None = None
    ) -> None:
        """Apply an action that may set the agents going, with a `part` of what is left of the allowance.

        A session that is at work goes on within the share that it has.
        """
        with self._lock:
            if session_id in self._active:
                _edit_by_hand(action, self._active[session_id].session)
                return
            session = self._load(session_id)
            try:
                if session.read_only:
                    raise SessionBusy(f"Session {session_id} is open in another program, so it can only be read.")
                self._access.check_sources(session)
                share = self.allowance.reserve(part, usd=usd)
                run = _ActiveRun(session, share, spent_by(session), _uncancellable_future())
            except Exception:
                session.close()
                raise
            try:
                hosts = {"allow": self._settings.allow, "block": self._settings.block}
                budget = self._with_time_limit(share.on_top_of(run.spent_before))
                load(session_id, home=self._settings.home, budget=budget, **hosts)
                _edit_by_hand(action, session)
            finally:
                self._track(run)

    def stop(self, session_id: str) -> None:
        with self.open_to_read(session_id) as session:
            session.stop()

    @contextmanager
    def open_to_read(self, session_id: str) -> Iterator[Session]:
        """Give a session to read: the running one, or else one that is loaded for the length of the block."""
        with self._lock:
            if session_id in self._active:
                yield self._active[session_id].session
            elif self._last_closed and self._last_closed.is_current(session_id):
                yield self._last_closed.session
            else:
                session = self._load(session_id)
                try:
                    yield session
                finally:
                    self._close(session)

    def end_of_work(self, session_id: str) -> Future[None] | None:
        """A future that is done once the session's work has ended and is paid for. None if it has no work."""
        run = self._active.get(session_id)
        return run.ended if run else None

    def session_ids(self) -> set[str]:
        """The ids of the sessions that clients began."""
        return {path.name for path in self._registry_folder.glob("*")}

    def start_brief(self, question: str, **options: Any) -> Future[Brief]:
        """Start a brief on a thread. The same call gives the same future, until `forget_brief` is called for it."""
        digest = _digest((question, options))
        with self._lock:
            if digest not in self._briefs:
                share = self.allowance.reserve(HALF, searches=self._most_paid_searches(options), calls=0, tokens=0)
                outcome: Future[Brief] = _uncancellable_future()
                self._briefs[digest] = outcome
                arguments = self._arguments(share.on_top_of({}), options)
                threading.Thread(
                    target=self._run_brief, args=(question, arguments, share, outcome), daemon=True
                ).start()
            return self._briefs[digest]

    def forget_brief(self, outcome: Future[Brief]) -> None:
        """Drop a brief that has been handed over, so that the same call starts a new one."""
        with self._lock:
            self._briefs = {digest: other for digest, other in self._briefs.items() if other is not outcome}

    def close(self) -> None:
        """Stop every session, so that nothing is spent once the client has gone. They can be resumed."""
        with self._lock:
            for run in self._active.values():
                run.session.stop()
            for run in list(self._active.values()):
                self._end(run)

    def _arguments(self, budget: Budget, options: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in options.items() if value is not None}
        return self._options | given | {"budget": self._with_time_limit(budget), "home": self._settings.home}

    def _with_time_limit(self, budget: Budget) -> Budget:
        """Add the user's limit on time to a budget. Time is not shared out: the limit holds for each session."""
        return budget.overlaid(Budget(seconds=self._settings.budget.seconds))

    def _load(self, session_id: str) -> Session:
        # `load` would also take a path, or one of the user's own sessions.
        if not (re.fullmatch(r"[a-z0-9-]{1,200}", session_id) and (self._registry_folder / session_id).exists()):
            raise BadInput(f"No client began a session {session_id!r:.80}. `history` lists those that one did.")
        session = load(session_id, home=self._settings.home)
        try:
            self._access.check_session(session)
        except BadInput:
            session.close()
            raise
        return session

    def _register_session(self, session_id: str) -> None:
        self._registry_folder.mkdir(exist_ok=True)
        (self._registry_folder / session_id).touch()

    def _track(self, run: _ActiveRun) -> None:
        """Count a run as active, and start the thread that closes it and settles its share when it ends."""
        self._active[run.session.id] = run
        threading.Thread(target=self._end_when_idle, args=(run,), daemon=True).start()

    def _end_when_idle(self, run: _ActiveRun) -> None:
        while not run.ended.done():
            _wait_until_idle(run.session, timeout=None)
            with self._lock:
                if not run.ended.done() and _wait_until_idle(run.session, timeout=0):  # an edit may have come meanwhile
                    self._end(run)

    def _end(self, run: _ActiveRun) -> None:
        try:
            self._close(run.session)
            spent = spent_by(run.session)
            in_this_run = {name: amount - run.spent_before.get(name, 0) for name, amount in spent.items()}
            self.allowance.settle(run.share, in_this_run)
        finally:
            del self._active[run.session.id]
            run.ended.set_result(None)

    def _close(self, session: Session) -> None:
        was_ours = not session.read_only
        session.close()
        self._last_closed = _ClosedSession(session, _file_stamp(session)) if was_ours else None

    def _most_paid_searches(self, options: dict[str, Any]) -> int:
        """The most paid searches that a brief could make. It is charged for these, as it keeps no count."""
        settings = Settings.preview(**self._arguments(Budget(), {"sources": options["sources"]}))
        set_up = configured_services(settings)  # with a key, or at a server of the user's, which costs nothing
        used = (engine for engine in list_engines(settings) if engine.in_use and engine.kind != "endpoint")
        paid = [engine for engine in used if engine.kind == "key" or engine.name in set_up]
        queries = (options["rounds"] or settings.brief.rounds) * settings.brief.breadth + len(options["queries"] or ())
        return int(len(paid) * queries)

    def _run_brief(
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


def _edit_by_hand(action: Callable[[Session], object], session: Session) -> None:
    """Make an edit as the workbench does: it takes effect even if the same one was made before."""
    with session.by_hand():
        action(session)


def _wait_until_idle(session: Session, timeout: float | None) -> bool:
    """Wait for a session's work to end, well or badly. False if the time ran out first."""
    try:
        with suppress(ResearchFailed):  # its status says so
            session.wait(timeout)
    except TimeoutError:
        return False
    return True


def _file_stamp(session: Session) -> object:
    """A value that changes when another program writes to the session, which SQLite does in a second file first."""
    files = (path.stat() for path in (session.path, session.path.with_suffix(".db-wal")) if path.exists())
    return [(file.st_size, file.st_mtime_ns) for file in files if file.st_size]


def _uncancellable_future() -> Future[Any]:
    """Make a future that a client which stops waiting cannot cancel."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()
    return future


def _digest(call: object) -> str:
    return hashlib.sha256(ascii(call).encode()).hexdigest()

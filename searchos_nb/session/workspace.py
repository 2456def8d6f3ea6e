"""The folder in which sessions are kept: their names, finding the one that a call means, and opening it."""

import hashlib
import re
import tempfile
import threading
import traceback
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock
from msgspec import structs

from searchos_nb.errors import BadInput, SessionBusy, StorageError
from searchos_nb.session.runner import Runner
from searchos_nb.session.stored_settings import same_paths
from searchos_nb.settings import Settings
from searchos_nb.settings.private import make_in_workspace
from searchos_nb.state import Request, Store
from searchos_nb.state.log import damaged

LATER_FIELDS = ("formula", "hidden", "decimals", "blank")  # of Column
FAMILY_LENGTH = 8  # the characters of an id that calls share if they differ only in their rows

_threads = threading.Lock()
_open: weakref.WeakValueDictionary[Path, Runner] = weakref.WeakValueDictionary()


def sessions_folder(home: Path) -> Path:
    """Return the folder of a workspace's sessions."""
    return home / "sessions"


def session_path(home: Path, session_id: object) -> Path:
    """Return the file of the session with this id. Raises `BadInput` if there is none."""
    path = sessions_folder(home) / f"{session_id}.db"
    if not re.fullmatch(r"[\w-]{1,200}", str(session_id)) or not path.is_file():
        raise BadInput(f"There is no session {session_id!r} in {home}. history() lists them.")
    return path


@contextmanager
def lock(home: Path) -> Iterator[None]:
    """Lock the workspace against other threads and processes.

    Hold it from looking for a session to its first commit, so that nobody else meets half of one.
    """
    with _threads, ExitStack() as stack:
        try:
            make_in_workspace(sessions_folder(home))
            stack.enter_context(FileLock(sessions_folder(home) / ".turn"))
        except OSError as error:
            raise StorageError(f"Could not write in {home}: {error.strerror}. Set SEARCHOS_HOME.") from error
        yield


def stem_for(request: Request, rows: object, sources: Sequence[str]) -> str:
    """Hash a call into the start of its session's id, so that the same call finds the same session.

    Folders count here by name alone, and `find_session` then checks where they lie. `sources` still have their keys.
    """
    options: dict[str, Any] = request.options | {"sources": list(sources)}
    where = [options[name] for name in ("model", "sources")], [Path(far).name for far, _ in options["paths"]]
    family = request.question, request.key, request.context, where, sorted(options["allow"]), sorted(options["block"])
    return _digest(family) + _digest(
        _without_unset_fields(msgspec.to_builtins((structs.replace(request, options={}), rows)))
    )


def _without_unset_fields(part: Any) -> Any:
    """Leave out a column's `LATER_FIELDS` where unset, so that a call keeps its hash of earlier releases."""
    if isinstance(part, list | tuple):
        return [_without_unset_fields(item) if type(item) in (list, tuple, dict) else item for item in part]
    if not isinstance(part, dict):
        return part
    later = {name for name in LATER_FIELDS if part.keys() >= {"choices", *LATER_FIELDS} and _is_unset(part[name])}
    return {name: _without_unset_fields(value) for name, value in part.items() if name not in later}


def _is_unset(value: Any) -> bool:
    return value is None or value is False


def _digest(call: Any) -> str:
    try:
        return hashlib.sha256(msgspec.json.encode(call, order="sorted")).hexdigest()[:FAMILY_LENGTH]
    except UnicodeEncodeError as error:
        raise BadInput(
            f"{error.object!r:.80} is not valid text. Read its file again with the right encoding."
        ) from None


def find_session(home: Path, stem: str, request: Request) -> Path | None:
    """Return the latest session with this stem that read the same folders."""
    return next((path for path in reversed(_numbered(home, stem)) if _reads_the_same(path, request)), None)


def related_sessions(home: Path, stem: str, request: Request) -> Iterator[Path]:
    """Yield the sessions of the same call on other rows, the latest first."""
    paths = (path for path in sessions_folder(home).glob(f"{stem[:FAMILY_LENGTH]}*.db") if path.stem.count("-") == 1)
    for path in sorted(paths, key=lambda path: -path.stat().st_mtime):
        with suppress(StorageError):  # one that cannot be read only has nothing to offer
            if not path.stem.startswith(stem) and _reads_the_same(path, request):
                yield path


def next_path(home: Path, stem: str) -> Path:
    """Return the file for a new session with this stem."""
    return sessions_folder(home) / f"{stem}-{max(map(_number, _numbered(home, stem)), default=0) + 1}.db"


def _numbered(home: Path, stem: str) -> list[Path]:
    """The sessions named `stem-1`, `stem-2` and so on, oldest first."""
    paths = (
        path for path in sessions_folder(home).glob(f"{stem}-*.db") if path.stem.removeprefix(f"{stem}-").isdecimal()
    )
    return sorted(paths, key=_number)


def _number(path: Path) -> int:
    return int(path.stem.rpartition("-")[2])


def _reads_the_same(path: Path, request: Request) -> bool:
    with reporting_damage(path), closing(Store(path, writable=False, until=1)) as store:
        return same_paths(store.state.request.options, request.options)


@contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    """Turn an error in opening a session into a `StorageError` that says the file is damaged.

    Damage can leave events that each decode, but that do not fit together.
    """
    try:
        yield
    except (StorageError, LookupError, ValueError, TypeError, AttributeError) as error:
        traceback.clear_frames(error.__traceback__)  # or a notebook's last error would keep the file locked
        if isinstance(error, StorageError):
            raise
        raise damaged(path, f"its log does not hold together: {error!r}") from error


def first_request(path: Path) -> Request:
    """Return a session's call as it was first made, even if it has since been imported from a ZIP."""
    with reporting_damage(path), closing(Store(path, writable=False, until=1)) as store:
        if not store.state.step:
            raise StorageError(f"There is nothing in {path}. If it was copied mid-run, copy its -wal file with it.")
        return store.state.request


def writer_of(path: Path) -> Runner | None:
    """Return the runner through which this process writes a file, if it has one."""
    runner = _open.get(path)
    return runner if runner and runner.store.writable and path.exists() else None


def branch(runner: Runner) -> Runner:
    """Copy a session under the next number, and open the copy."""
    home = runner.store.path.parent.parent
    with lock(home), tempfile.TemporaryDirectory(dir=sessions_folder(home)) as scratch:
        draft = Path(scratch, "branch")
        runner.store.copy(draft)
        fork = open_runner(draft.replace(next_path(home, runner.store.path.stem)), runner.settings)
    fork.cannot_run_reason = runner.cannot_run_reason
    fork.cap_foreign_budget()  # the log may have been cut before the parent's was capped
    return fork


def open_runner(path: Path, settings: Settings) -> Runner:
    """Open a session as its one writer, or read-only if another process is writing it."""
    if runner := writer_of(path):
        return runner
    with reporting_damage(path):
        try:
            runner = _open[path] = Runner(Store(path), settings)
        except SessionBusy:
            runner = Runner(Store(path, writable=False), settings)
    return runner

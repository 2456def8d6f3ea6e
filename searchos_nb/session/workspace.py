"""Where sessions are kept, and which of them a call means."""

import hashlib
import re
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock
from msgspec import structs

from searchos_nb.errors import BadInput, SessionBusy, StorageError
from searchos_nb.session.remembered import same_paths
from searchos_nb.session.runner import Runner
from searchos_nb.settings import Settings
from searchos_nb.state import Request, Store

FAMILY = 8  # the characters of an id that calls share if they differ only in their rows

_threads = threading.Lock()
_open: weakref.WeakValueDictionary[Path, Runner] = weakref.WeakValueDictionary()


def folder(home: Path) -> Path:
    return home / "sessions"


def path_of(home: Path, session_id: object) -> Path:
    path = folder(home) / f"{session_id}.db"
    if not re.fullmatch(r"[\w-]{1,200}", str(session_id)) or not path.is_file():
        raise BadInput(f"There is no session {session_id!r} in {home}. history() lists them.")
    return path


@contextmanager
def turn(home: Path) -> Iterator[None]:
    """Held from looking for a session to its first commit, so that no other process meets half of one."""
    with _threads, ExitStack() as stack:
        try:
            folder(home).mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder(home) / ".turn"))
        except OSError as error:
            raise StorageError(f"Could not write in {home}: {error.strerror}. Set SEARCHOS_HOME.") from error
        yield


def stem_for(request: Request, rows: object) -> str:
    """Folders count here by name alone. `find` then checks where they lie."""
    options = request.options
    where = [options[name] for name in ("model", "sources")], [Path(far).name for far, _ in options["paths"]]
    family = request.question, request.key, request.context, where, sorted(options["allow"]), sorted(options["block"])
    return _digest(family) + _digest((structs.replace(request, options={}), rows))


def _digest(call: Any) -> str:
    try:
        return hashlib.sha256(msgspec.json.encode(call, order="sorted")).hexdigest()[:FAMILY]
    except UnicodeEncodeError as error:
        raise BadInput(
            f"{error.object!r:.80} is not valid text. Read its file again with the right encoding."
        ) from None


def find(home: Path, stem: str, request: Request) -> Path | None:
    """The latest session of that stem that read the same folders."""
    return next((path for path in reversed(_numbered(home, stem)) if _reads_the_same(path, request)), None)


def relatives(home: Path, stem: str, request: Request) -> Iterator[Path]:
    """Sessions of the same call on other rows, the latest first."""
    paths = (path for path in folder(home).glob(f"{stem[:FAMILY]}*.db") if path.stem.count("-") == 1)
    for path in sorted(paths, key=lambda path: -path.stat().st_mtime):
        with suppress(StorageError):  # one that cannot be read only has nothing to offer
            if not path.stem.startswith(stem) and _reads_the_same(path, request):
                yield path


def next_path(home: Path, stem: str) -> Path:
    return folder(home) / f"{stem}-{max(map(_number, _numbered(home, stem)), default=0) + 1}.db"


def _numbered(home: Path, stem: str) -> list[Path]:
    """The sessions named `stem-1`, `stem-2` and so on, oldest first."""
    paths = (path for path in folder(home).glob(f"{stem}-*.db") if path.stem.removeprefix(f"{stem}-").isdecimal())
    return sorted(paths, key=_number)


def _number(path: Path) -> int:
    return int(path.stem.rpartition("-")[2])


def _reads_the_same(path: Path, request: Request) -> bool:
    with closing(Store(path, writable=False, until=1)) as store:
        return same_paths(store.state.request.options, request.options)


def held(path: Path) -> Runner | None:
    """This process's writer of a file, if it has one."""
    runner = _open.get(path)
    return runner if runner and runner.store.writable and path.exists() else None


def open_runner(path: Path, settings: Settings) -> Runner:
    """The one writer of a file, or a read-only view of one that another process is writing."""
    if runner := held(path):
        return runner
    try:
        runner = _open[path] = Runner(Store(path), settings)
    except SessionBusy:
        runner = Runner(Store(path, writable=False), settings)
    return runner

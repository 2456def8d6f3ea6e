"""Where sessions are kept, and which of them a call means."""

import hashlib
import os
import re
import threading
import weakref
from pathlib import Path

import msgspec

from searchos_nb.errors import BadInput, SessionBusy
from searchos_nb.session.session import Session
from searchos_nb.settings import Settings
from searchos_nb.state import Request, Store

REMEMBERED = ("model", "fast_model", "sources", "allow", "block", "effort", "agents")  # never a key or an endpoint

lock = threading.RLock()  # held from looking for a session to opening it
_open: weakref.WeakValueDictionary[Path, Session] = weakref.WeakValueDictionary()


def folder(settings: Settings) -> Path:
    return settings.home / "sessions"


def path_of(settings: Settings, session_id: str) -> Path:
    path = folder(settings) / f"{session_id}.db"
    if not re.fullmatch(r"[\w-]+", session_id) or not path.is_file():
        raise BadInput(f"There is no session {session_id!r} in {settings.home}. history() lists them.")
    return path


def fingerprint(request: Request, rows: object, settings: Settings) -> str:
    """Folders count by where they lie from the workspace, so that the two can move together."""
    sources = [os.path.relpath(s, settings.home) if os.path.exists(s) else s for s in settings.sources]  # noqa: PTH110
    call = (request, rows, settings.model, sources, sorted(settings.allow), sorted(settings.block))
    return hashlib.sha256(msgspec.json.encode(call, order="sorted")).hexdigest()[:12]


def numbered(settings: Settings, stem: str) -> list[Path]:
    """The sessions named `stem-1`, `stem-2` and so on, oldest first."""
    paths = (path for path in folder(settings).glob(f"{stem}-*.db") if path.stem.removeprefix(f"{stem}-").isdecimal())
    return sorted(paths, key=_number)


def next_path(settings: Settings, stem: str) -> Path:
    return folder(settings) / f"{stem}-{max(map(_number, numbered(settings, stem)), default=0) + 1}.db"


def _number(path: Path) -> int:
    return int(path.stem.rpartition("-")[2])


def open_session(path: Path, settings: Settings) -> Session:
    """The one Session of this process for a file, or a read-only view of one that another process is writing."""
    with lock:
        if (session := _open.get(path)) is not None and path.exists():
            return session
        try:
            session = _open[path] = Session(Store(path), settings)
        except SessionBusy:
            session = Session(Store(path, writable=False), settings)
        return session

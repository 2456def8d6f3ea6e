"""The sessions of a workspace: listing, loading and deleting them."""

import os
import shutil
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd
from msgspec import structs

from searchos_nb import web
from searchos_nb.errors import BadInput, SessionBusy, StorageError
from searchos_nb.report import LOG_IN_A_ZIP
from searchos_nb.session import workspace
from searchos_nb.session.remembered import recall
from searchos_nb.session.repeats import Repeats
from searchos_nb.session.session import Session
from searchos_nb.session.start import session_of
from searchos_nb.settings import Settings
from searchos_nb.state import Store
from searchos_nb.state import events as e
from searchos_nb.state.store import is_claimed

Home = str | os.PathLike[str] | None

LARGEST_IMPORT = 20 * 2**30  # bytes, unpacked
HISTORY = {
    "id": "string",
    "question": "string",
    "status": "string",
    "rows": "Int64",
    "findings": "Int64",
    "usd": "Float64",
    "model": "string",
    "created": "float64",
    "updated": "float64",
    "stop_reason": "string",
}


def history(home: Home = None) -> pd.DataFrame:
    """The workspace's sessions, the latest first. `load(id)` opens one."""
    paths = workspace.folder(Settings.read(home=home).home).glob("*.db")
    frame = pd.DataFrame([_summary(path) for path in paths], columns=list(HISTORY)).astype(HISTORY)
    frame = frame.sort_values("updated", ascending=False, ignore_index=True)
    return frame.assign(**{n: pd.to_datetime(frame[n].round(), unit="s", utc=True) for n in ("created", "updated")})


def load(id: str | os.PathLike[str], *, home: Home = None, **options: Any) -> Session:
    """Open a session by its id, or take in one that was exported as a ZIP. Nothing runs until it is resumed or edited.

    It keeps the model, sources and host lists that it began with, unless `options` name others.
    """
    settings = Settings.read(home=home, **options)
    place = settings.home
    path = _take_in(Path(id), place) if str(id).lower().endswith(".zip") else workspace.path_of(place, id)
    with workspace.turn(place):
        known = workspace.held(path)
        runner = workspace.open_runner(path, settings)
    if options or not known:  # one that is open here keeps its key and endpoint
        runner.configure(*recall(runner.state.request.options, place, options))
    if (budget := options.get("budget")) and runner.store.writable:
        runner.store.commit(*runner.budgeted(budget))
    runner.repeats = Repeats(runner.store, runner.state.step)
    return session_of(runner)


def delete(session: str | Session, *, home: Home = None) -> None:
    """Remove a session and its stored pages, for good. One that is running here is stopped first."""
    path = session.path if isinstance(session, Session) else workspace.path_of(Settings.read(home=home).home, session)
    if runner := workspace.held(path):
        session_of(runner).close()
    with workspace.turn(path.parent.parent):
        if is_claimed(path):
            raise SessionBusy(f"Session {path.stem} is open in another process. Close it there first.")
        for suffix in (".db", ".db-wal", ".db-shm", ".lock"):
            path.with_suffix(suffix).unlink(missing_ok=True)


def clear_cache(home: Home = None) -> None:
    """Forget fetched pages and search results. Sessions keep the pages that they cite."""
    web.clear_cache(Settings.read(home=home))


def _summary(path: Path) -> dict[str, Any]:
    try:
        with closing(Store(path, writable=False)) as store:
            store.catch_up()  # to tell one that is running from one whose process died
            state = store.state
    except StorageError as error:
        return {"id": path.stem, "status": "unreadable", "stop_reason": str(error)}
    return {
        "id": path.stem,
        "question": state.request.question,
        "status": state.status,
        "rows": len(state.coverage.shown()),
        "findings": len(state.coverage.findings),
        "usd": None if state.usage.unpriced_tokens else state.usage.usd,
        "model": state.request.options.get("model"),
        "created": state.created,
        "updated": state.updated,
        "stop_reason": state.reason,
    }


def _take_in(archive: Path, home: Path) -> Path:
    """The same archive always gives the same session."""
    try:
        with zipfile.ZipFile(archive.expanduser()) as zipped, workspace.turn(home):
            member = zipped.getinfo(LOG_IN_A_ZIP)
            if member.file_size > LARGEST_IMPORT:
                raise BadInput(f"{archive} unpacks to more than {LARGEST_IMPORT // 2**30} GB.")
            path = workspace.folder(home) / f"zip{member.CRC:08x}{member.file_size:x}-1.db"
            if not path.exists():
                with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                    draft = Path(folder, LOG_IN_A_ZIP)
                    with zipped.open(member) as source, draft.open("wb") as target:
                        shutil.copyfileobj(source, target)
                    with closing(Store(draft)) as store:
                        # A stranger's file must not choose the model that is paid or the folders that are read.
                        store.commit(e.Started(structs.replace(store.state.request, options={})))
                    draft.replace(path)
            return path
    except (KeyError, zipfile.BadZipFile):
        raise BadInput(f"{archive} is not a session. export('name.zip') makes one.") from None
    except OSError as error:
        raise StorageError(f"Could not take in {archive}: {error.strerror}.") from error

"""The sessions of a workspace: listing, loading and deleting them."""

import os
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from msgspec import structs

from searchos_nb import web
from searchos_nb.errors import SessionBusy, StorageError
from searchos_nb.session import editor, exporting, stored_settings, workspace
from searchos_nb.session.reruns import RerunDetector
from searchos_nb.session.runner import Runner
from searchos_nb.session.session import Session
from searchos_nb.session.start import session_of
from searchos_nb.session.stored_settings import restore_settings, spending_choices, with_new_sources
from searchos_nb.settings import Settings
from searchos_nb.state import Store
from searchos_nb.state import events as e
from searchos_nb.state.store import SessionSummary, has_writer, stored_summary

Home = str | os.PathLike[str] | None

HISTORY_DTYPES = {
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
    """Return the stored sessions as a DataFrame, the latest first.

    Its columns are `id`, `question`, `status`, `rows`, `findings`, `usd`, `model`, `created`, `updated` and
    `stop_reason`.

    Args:
        home: The workspace folder. By default, the one in your settings.

    Example:
        searchos.history()[["id", "question", "status"]]
    """
    paths = workspace.sessions_folder(Settings.preview(home=home).home).glob("*.db")
    frame = pd.DataFrame([_summary(path) for path in paths], columns=list(HISTORY_DTYPES)).astype(HISTORY_DTYPES)
    frame = frame.sort_values("updated", ascending=False, ignore_index=True)
    return frame.assign(**{n: pd.to_datetime(frame[n].round(), unit="s", utc=True) for n in ("created", "updated")})


def load(id: str | os.PathLike[str], *, home: Home = None, **options: Any) -> Session:
    """Open a stored session with all its edits, and return it. Nothing runs until you resume, refresh or edit it.

    Args:
        id: The session's id, or the path of a ZIP export.
        home: The workspace folder.
        **options: Any setting. The session keeps its model, sources and host lists unless you name others.

    Example:
        s = searchos.load(searchos.history()["id"][0])
    """
    settings = Settings.preview(home=home, **options)
    place = settings.home
    path = (
        exporting.import_zip(Path(id), place) if str(id).lower().endswith(".zip") else workspace.session_path(place, id)
    )
    with workspace.lock(place):
        known = workspace.writer_of(path)
        first = workspace.first_request(path)
        runner = workspace.open_runner(path, settings)
    if options or not known or known.cannot_run_reason:  # one that is open here keeps its key and endpoint
        _configure(runner, first.options, place, options)
    if runner.store.writable:
        runner.cap_foreign_budget()
        runner.set_budget(options.get("budget"))
    if not exporting.is_imported(path):  # a ZIP gives the table that was exported
        editor.restore_edits(runner)
    runner.rerun = RerunDetector(runner.store)
    return session_of(runner)


def _configure(runner: Runner, first: dict[str, Any], home: Path, overrides: dict[str, Any]) -> None:
    """Give a loaded session its stored settings, with the caller's `overrides`."""
    store, request = runner.store, runner.state.request
    sealed = stored_settings.is_sealed(store, spending_choices(request.options))
    read = partial(restore_settings, request.options, first, home, overrides, sealed=sealed)
    runner.configure(*read(), read_again=read)
    if store.writable and not runner.cannot_run_reason:
        store.commit(*exporting.relocate_files(runner.state, runner.settings))
    if store.writable and overrides.keys() & {"sources", "allow", "block"}:
        options = with_new_sources(request.options, first, overrides, runner.settings)
        if options != request.options:
            store.commit(e.Started(structs.replace(request, options=options)))


def delete(session: str | Session, *, home: Home = None) -> None:
    """Remove a session and its stored pages for good. If it is running in this process, it is stopped first.

    Args:
        session: The session, or its id.
        home: The workspace folder.

    Example:
        searchos.delete(s.id)
    """
    if isinstance(session, Session):
        path = session.path
    else:
        path = workspace.session_path(Settings.preview(home=home).home, session)
    if runner := workspace.writer_of(path):
        session_of(runner).close()
    with workspace.lock(path.parent.parent):
        if has_writer(path):
            raise SessionBusy(f"Session {path.stem} is open in another process. Close it there first.")
        for suffix in (".db", ".db-wal", ".db-shm", ".lock"):
            path.with_suffix(suffix).unlink(missing_ok=True)


def clear_cache(home: Home = None) -> None:
    """Empty the cache of fetched pages and search results. Sessions keep their own copies of the pages they cite.

    Args:
        home: The workspace folder.

    Example:
        searchos.clear_cache()
    """
    web.clear_cache(Settings.preview(home=home))


def _summary(path: Path) -> dict[str, Any]:
    try:
        summary = stored_summary(path) or _folded_summary(path)
    except StorageError as error:
        return {"id": path.stem, "status": "unreadable", "stop_reason": str(error)}
    return {"id": path.stem, **structs.asdict(summary)}


def _folded_summary(path: Path) -> SessionSummary:
    """Summarise a session from its log, for one that is running, was cut off, or is of an earlier release."""
    if runner := workspace.writer_of(path):
        with runner.store.lock:
            if runner.state.step:
                return SessionSummary.of(runner.state)
    workspace.first_request(path)
    with workspace.reporting_damage(path), closing(Store(path, writable=False)) as store:
        store.catch_up()  # to tell one that is running from one whose process died
        return SessionSummary.of(store.state)

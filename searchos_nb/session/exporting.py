"""Exporting a session, and importing one from a ZIP.

A ZIP holds a copy of the log without API keys, local paths or pages that are not cited.
"""

import errno
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar
from urllib.parse import quote, unquote

import msgspec
from msgspec import structs

from searchos_nb.errors import BadInput, StorageError
from searchos_nb.report import LOG_IN_A_ZIP, SHARED_FOLDER, Sharing, export, printable
from searchos_nb.session import attachment, workspace
from searchos_nb.session.frames import Frames
from searchos_nb.session.overlay import Overlay
from searchos_nb.session.stored_settings import has_only_private_sources
from searchos_nb.settings import Settings
from searchos_nb.state import Finding, Quote, State, Store
from searchos_nb.state import events as e
from searchos_nb.state.log import EventLog
from searchos_nb.web import is_export, note_export, read_sources
from searchos_nb.web.source_config import local_path_of

if TYPE_CHECKING:
    from searchos_nb.session.session import Session


Quoted = TypeVar("Quoted", Finding, Quote)

MAX_IMPORT_BYTES = 20 * 2**30  # bytes, unpacked
FILES_NAMED = 5  # in the line that is printed; README.txt has them all

_SHARED_URL = f"file://{SHARED_FOLDER}/"
_IMPORTED = "zip"  # begins the id of such a session. Any other's is hexadecimal, or a brief's
_GONE = "(the sender's files)"
_NOTHING = e.NoteCleared("")  # in the place of an event that is left out, since steps refer to each other by number
# All that zipfile raises for damaged headers and data.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, KeyError, OSError)


def sharing_of(session: "Session", state: State) -> Sharing:
    """Return what cuts this session's quotes, paths and keys for others to see."""
    frames = session._frames
    return Sharing(state, session.settings, frames.own_texts(state) if isinstance(frames, Overlay) else None)


def export_session(session: "Session", target: Path) -> None:
    """Export a session to `target`, and tell the user if a ZIP holds whole local files."""
    store, frames = session._runner.store, session._frames
    files: list[str] = []
    with session.read() as state:
        sharing = sharing_of(session, state)

        def write_session(folder: Path) -> None:
            files.extend(_write_session_files(store, frames, sharing, folder))

        export(state, sharing, target, frames.export_tables, write_session)
    note_export(session.settings, target)
    if files:
        print(local_files_notice(target.name, files), file=sys.stderr)


def inputs_of(session: "Session") -> list[Path]:
    """Return the local files that a session's rows came from or that it read."""
    frames = session._frames
    rows_file = [Path(frames.file.path)] if isinstance(frames, Overlay) and frames.file.path else []
    with session.read() as state:
        urls = [source.url for source in state.coverage.sources.values()]
    return rows_file + [local_path_of(url) for url in urls if url.startswith("file:")]


def check_replaceable(target: Path, settings: Settings, inputs: Iterable[Path] = ()) -> None:
    """Raise `BadInput` unless `target` is new, empty, or an export that nobody has changed."""
    try:
        if not (target.is_file() and target.stat().st_size):
            return
        if any(path.exists() and path.samefile(target) for path in inputs):
            why = "which holds the session's rows or is one of its sources"
        elif not is_export(settings, target):
            why = "which is not an earlier export, or has been changed since"
        else:
            return
    except OSError as error:
        raise StorageError(f"Could not write {target}: {error.strerror}.") from error
    raise BadInput(f"The export would replace {target}, {why}. Give another name, or overwrite=True.")


def _write_session_files(store: Store, frames: Frames, sharing: Sharing, folder: Path) -> list[str]:
    """Put the log and a README for a ZIP in `folder`, and return the names of the user's own documents that it holds.

    The log is built anew, so nothing left out lingers.
    """
    records = store.records()
    copy = _SharedCopy(store.state, sharing, _cited(records))
    with closing(EventLog(folder / LOG_IN_A_ZIP, writable=True)) as log:
        for source in copy.cited:
            text, body = (store.blob(shelf, source) or b"" for shelf in ("text", "body"))
            log.append([], [("text", source, copy.page_text(source, text)), ("body", source, copy.masked(body))])
        frame = [attachment.pack(frames, with_path=False)] if isinstance(frames, Overlay) else []
        log.append([e.Record(step, at, copy.event(event)) for step, at, event in records], frame)
    own = (source for source in map(store.state.coverage.sources.__getitem__, copy.cited) if not source.host)
    if files := sorted({sharing.address(s.url) if s.url.startswith("file:") else s.title for s in own}):
        lines = ["This archive holds whole copies of these local files, not only the parts that are quoted:", *files]
        (folder / "README.txt").write_text(printable("\n".join(lines)) + "\n", encoding="utf-8")
    return files


def local_files_notice(archive: str, files: list[str]) -> str:
    """Return the warning that an archive holds whole copies of local files."""
    return printable(f"{archive} holds whole copies of the local files that it cites: {first_few(files, FILES_NAMED)}.")


def first_few(names: Sequence[str], count: int) -> str:
    """List some names for a message, as in "a, b, c and 12 more"."""
    more = f" and {len(names) - count:,} more" if len(names) > count else ""
    return ", ".join(names[:count]) + more


def _cited(records: list[e.Record]) -> list[str]:
    """The pages behind any finding of any step, so that `at` and `undo` work on the copy."""
    findings = (event.finding for _, _, event in records if isinstance(event, e.Found))
    return list(dict.fromkeys(source for finding in findings for source in sorted(finding.sources)))


class _SharedCopy:
    """Rewrites a session's events and pages so that they may be shared."""

    def __init__(self, state: State, sharing: Sharing, cited: list[str]) -> None:
        self.cited = dict.fromkeys(cited)
        self._sharing = sharing
        self._urls = {state.coverage.sources[source].url for source in cited}
        self._has_own_documents = bool(state.request.options.get("paths")) or any(
            not source.host for source in state.coverage.sources.values()
        )
        self._secrets = [secret.encode() for secret in sharing.secrets if secret.isascii()]
        self._changed: dict[str, str] = {}  # the texts that had a key in them

    def masked(self, data: bytes) -> bytes:
        """Replace API keys with asterisks. The length stays, since findings hold offsets."""
        for secret in self._secrets:
            data = data.replace(secret, b"*" * len(secret))
        return data

    def page_text(self, source: str, text: bytes) -> bytes:
        if (masked := self.masked(text)) != text:
            self._changed[source] = masked.decode()
        return masked

    def event(self, event: e.Event) -> e.Event:
        """Return an event as it may be shared, or a placeholder if it may not."""
        match event:
            case e.Found(finding=finding):
                return e.Found(self._finding(finding))
            case e.PageStored(source=source) if source.id not in self.cited:
                return _NOTHING
            case e.PageReplaced(old=old, new=new) if old not in self.cited or new not in self.cited:
                return e.PageReplaced(old, None) if old in self.cited else _NOTHING
            case e.Led():  # leads name pages that are not cited. A row without them is looked up afresh
                return _NOTHING
            case e.Started(request=request) if request.options.get("paths"):  # that there were any must be known
                event = e.Started(structs.replace(request, options=request.options | {"paths": [[_GONE, _GONE]]}))
            # What agents say of their work may repeat a document that is not cited.
            case e.Stepped(action="find" | "read" | "think") if self._has_own_documents:
                event = structs.replace(event, detail="")
            case e.TaskEnded() | e.Remembered() if self._has_own_documents:
                event = structs.replace(event, note="")
        return self._shared(event)

    def _finding(self, finding: Finding) -> Finding:
        others = tuple(map(self._masked_quote, finding.other_quotes))
        shared = {"value": self._walk(finding.value), "reason": self._walk(finding.reason), "other_quotes": others}
        return structs.replace(self._masked_quote(finding), **shared)

    def _masked_quote(self, quoted: Quoted) -> Quoted:
        if text := self._changed.get(quoted.source):
            words = text[quoted.start :][: len(quoted.quote)]
            return structs.replace(quoted, quote=words, raw=words[quoted.offset :][: len(quoted.raw)])
        return quoted

    def _shared(self, event: e.Event) -> e.Event:
        plain = msgspec.to_builtins(event)
        return event if (shared := self._walk(plain)) == plain else msgspec.convert(shared, type(event))

    def _walk(self, value: Any) -> Any:
        match value:
            case str() if value.startswith("file://") and " " not in value:
                name = self._sharing.address(value) if value in self._urls else ""
                return _SHARED_URL + quote(name, errors="replace")
            case str():
                return self._sharing.text(value)
            case dict():
                return {name: self._walk(inner) for name, inner in value.items()}
            case list() | tuple():
                return type(value)(map(self._walk, value))
        return value


def import_zip(archive: Path, home: Path) -> Path:
    """Copy a ZIP's session into the workspace, and return its path. The same archive gives the same session."""
    try:
        with archive.expanduser().open("rb") as file, workspace.lock(home):
            with tempfile.TemporaryDirectory(dir=workspace.sessions_folder(home)) as folder:
                draft = Path(folder, LOG_IN_A_ZIP)
                path = workspace.sessions_folder(home) / _unpack(archive, file, draft)
                if not path.exists():
                    _drop_foreign_settings(archive, draft)
                    draft.replace(path)
            return path
    except OSError as error:
        raise StorageError(f"Could not take in {archive}: {error.strerror}.") from error


def is_imported(path: Path) -> bool:
    """Whether a session came from a ZIP."""
    return path.name.startswith(_IMPORTED)


def _unpack(archive: Path, file: BinaryIO, target: Path) -> str:
    """Extract the archive's log to `target`, and return the file name that its session should have."""
    not_a_session = BadInput(f"{archive} is not a session. export('name.zip') makes one.")
    if file.read(2) != b"PK" and not zipfile.is_zipfile(file):
        raise not_a_session
    try:
        with zipfile.ZipFile(file) as zipped:
            if LOG_IN_A_ZIP not in zipped.namelist():
                raise not_a_session
            member = zipped.getinfo(LOG_IN_A_ZIP)
            if member.file_size > MAX_IMPORT_BYTES:
                raise BadInput(f"{archive} unpacks to more than {MAX_IMPORT_BYTES // 2**30} GB.")
            with zipped.open(member) as source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy)
    except _DAMAGE as error:
        if isinstance(error, BadInput) or getattr(error, "errno", None) not in (None, errno.EINVAL):
            raise  # ours, or the disk's
        raise BadInput(f"{archive} is damaged or incomplete. Get another copy, or export it again.") from None
    return f"{_IMPORTED}{member.CRC:08x}{member.file_size:x}-1.db"


def _drop_foreign_settings(archive: Path, draft: Path) -> None:
    """Remove the sender's settings, which must not choose the model that is paid or the folders read."""
    try:
        first = workspace.first_request(draft)
        with workspace.reporting_damage(draft), closing(Store(draft)) as store:
            request = store.state.request
            options = {"private": has_only_private_sources(request.options, first.options)}
            store.commit(e.Started(structs.replace(request, options=options)))
    except StorageError as error:
        raise StorageError(str(error).replace(str(draft), f"the session in {archive}")) from None


def relocate_files(state: State, settings: Settings) -> Iterator[e.Event]:
    """Yield events that tie an imported session's files to those of the same names among the sources.

    `refresh` can then read them again.
    """
    given = read_sources(settings)
    for source in state.coverage.sources.values():
        if source.url.startswith(_SHARED_URL):
            name = unquote(source.url.removeprefix(_SHARED_URL))
            roots = (*given.folders, *given.files)
            places = ((root, (folder / name).resolve()) for root in roots for folder in (root, root.parent))
            if path := next((path for root, path in places if path.is_relative_to(root) and path.is_file()), None):
                yield e.PageStored(structs.replace(source, url=path.as_uri()))

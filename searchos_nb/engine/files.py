"""Noticing that the user's own files have changed since a session last read them.

A session keeps a digest of each file, by its name within its source. So neither moving the folder nor saving a file
unchanged counts as a change.
"""

import hashlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

import msgspec

from searchos_nb.settings import Settings
from searchos_nb.state import Source, Store
from searchos_nb.web import read_sources
from searchos_nb.web.folders import list_documents
from searchos_nb.web.source_config import local_path_of


class Version(NamedTuple):
    """Identifies a file's content at one time, so that a later change can be noticed."""

    stamp: str  # while it is the same, the file need not be read for its digest
    digest: str


@dataclass
class FileChanges:
    """The user's files that are new, changed, moved or gone since a session last read them."""

    urls: set[str] = field(default_factory=set)  # of the files that are changed, new or gone, where they now belong
    moved: dict[str, str] = field(default_factory=dict)  # by a stored page's id, the address that its file now has
    versions: bytes | None = None  # of the files as they are now; None if the session has those already

    def touches(self, source: Source) -> bool:
        return self.moved.get(source.id, source.url) in self.urls

    def mark_as_read(self, store: Store) -> None:
        if self.versions is not None:
            store.commit(blobs=[("files", "versions", self.versions)])


def file_changes(store: Store, settings: Settings) -> FileChanges:
    """Which of the user's files are new, changed, moved or gone since the session read them.

    It reads files, so call it off the loop.
    """
    given = read_sources(settings)
    roots = [*given.folders, *given.files]
    if not roots:
        return FileChanges()
    kept = store.blob("files", "versions")
    before = msgspec.json.decode(kept or b"{}", type=dict[str, Version])
    documents = {_name(roots, d.root, d.path): d for d in list_documents(given, settings.home).documents}
    changes = FileChanges()
    now = {}
    stored = _stored_copies(store, roots, {*before, *documents}, changes.moved)
    for name, document in documents.items():
        if (old := before.get(name)) and old.stamp == document.stamp:
            now[name] = old
            continue
        new = now[name] = Version(document.stamp, _digest(document.path))
        known = [hashlib.sha256(store.blob("body", source.id) or b"").hexdigest() for source in stored.get(name, ())]
        known += [old.digest] if old else []
        # With no list of its files, as in format 1, a session knows only those that it stored.
        is_new = kept is not None or (bool(stored) and _is_newer(document.path, store.state.created))
        if any(digest != new.digest for digest in known) if known else is_new:
            changes.urls.add(document.url)
    gone = (_path(roots, name) for name in {*before, *stored} - documents.keys())
    changes.urls |= {path.as_uri() for path in gone if path}
    changes.versions = msgspec.json.encode(now) if kept is None or now != before else None
    return changes


def _stored_copies(store: Store, roots: list[Path], names: set[str], moved: dict[str, str]) -> dict[str, list[Source]]:
    """The latest stored pages of each file. Those whose folder has moved are entered in `moved`."""
    with store.lock:
        coverage = store.state.coverage
        sources = [s for s in coverage.sources.values() if s.url.startswith("file:") and s.id not in coverage.replaced]
    copies = defaultdict(list)
    for source in sources:
        path = local_path_of(source.url)
        here = (_name(roots, root, path) for root in roots if path.is_relative_to(root))
        old_roots = ((root, old) for root in roots for old in (path, *path.parents) if old.name == root.name)
        elsewhere = (_name(roots, root, root / path.relative_to(old)) for root, old in old_roots)
        if name := next(here, None):
            copies[name].append(source)
        elif (name := next(filter(names.__contains__, elsewhere), None)) and (place := _path(roots, name)):
            copies[name].append(source)
            moved[source.id] = place.as_uri()
    return copies


def _name(roots: list[Path], root: Path, path: Path) -> str:
    """The name under which a session knows a file: its source's place and name, and its path within that.

    Two sources may have one name, so their places in the list tell them apart.
    """
    within = Path(root.name, path.relative_to(root)).as_posix()
    return f"{roots.index(root)}/{quote(within, errors='surrogateescape')}"


def _path(roots: list[Path], name: str) -> Path | None:
    """Where the file of that name now belongs, or None if its source is no longer among the session's."""
    place, root_name, *within = unquote(name, errors="surrogateescape").split("/")
    root = dict(enumerate(roots)).get(int(place))
    return root.joinpath(*within) if root and root.name == root_name else None


def _digest(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def _is_newer(path: Path, moment: float) -> bool:
    with suppress(OSError):
        return path.stat().st_mtime > moment
    return False

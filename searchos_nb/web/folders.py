"""Lists the documents in the user's folders and files, and keeps a register of the files that we exported.

An export may be replaced by a later one. It is also left out of the sources, where it would be cited as evidence for
itself.
"""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from searchos_nb import pages
from searchos_nb.settings import Settings
from searchos_nb.web.source_config import SourceConfig, is_hidden

EXPORT_REGISTER = "exports.txt"

# Kinds that cannot be read but may hold an answer, as a script or a font would not.
_OTHER_DOCUMENTS = """
    .7z .accdb .dbf .djvu .doc .docm .eml .epub .feather .gz .heic .mbox .mdb .mht .mhtml .msg .numbers .odp .odt .pages
    .parquet .ppt .rar .rtf .sav .wps .xlsb .xps .zip
""".split()  # noqa: SIM905
_ONLINE_DOCUMENTS = (".gdoc", ".gsheet", ".gslides")  # Google Drive keeps only a link to these on the disk
_NOT_DOWNLOADED = re.compile(r"\.(.+)\.icloud")  # iCloud's stand-in for a file
_KINDS_SHOWN = 8


def _export_stamp(path: Path) -> str:
    """Identify a file by its size, time and name. These survive a move, and change when the user saves the file."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {path.name!r}"


def note_export(settings: Settings, path: Path) -> None:
    """Enter a file that has just been written in the register."""
    register = settings.home / EXPORT_REGISTER
    with suppress(OSError), register.open("a", encoding="utf-8") as file:  # the workspace may be read-only
        file.write(f"{_export_stamp(path)}\n{_digest(path)}\n")


def is_export(settings: Settings, path: Path) -> bool:
    """Whether the file is as an export left it, though a copy or a checkout may have changed its date."""
    return _is_registered(path, _read_register(settings.home))


def _is_registered(path: Path, register: set[str]) -> bool:
    return _export_stamp(path) in register or _digest(path) in register


def _read_register(home: Path) -> set[str]:
    """The stamps and digests of all that was exported from a workspace."""
    register = home / EXPORT_REGISTER
    return set(register.read_text(encoding="utf-8").splitlines()) if register.is_file() else set()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class LocalDocument(NamedTuple):
    """One of the user's files that serves as a source, with a stamp that shows when it has changed."""

    path: Path
    root: Path  # the source that it is, or lies in
    stamp: str  # changes whenever the file does

    @property
    def url(self) -> str:
        return self.path.as_uri()


@dataclass
class FolderListing:
    """The documents found in the user's folders and files, with notes on what could not be read."""

    documents: list[LocalDocument] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # a sentence for each document or folder that is out of reach
    warnings: list[str] = field(default_factory=list)


def list_documents(sources: SourceConfig, home: Path) -> FolderListing:
    """The documents in the user's sources, without hidden files, the workspace `home` and its exports."""
    return _FolderScanner(sources, home).scan()


class _FolderScanner:
    """Makes one listing of the user's folders and files."""

    def __init__(self, sources: SourceConfig, home: Path) -> None:
        self._sources = sources
        self._home = home
        self._exports = _read_register(home)
        stamps = (line for line in self._exports if " " in line)  # the other lines are digests
        self._export_sizes = {stamp.partition(" ")[0] for stamp in stamps}
        self._listing = FolderListing()
        self._skipped = Counter[str]()  # by the kind of file

    def scan(self) -> FolderListing:
        for file in self._sources.files:
            self._add_document(file, root=file)
        for folder in self._sources.folders:
            for path in self._walk(folder):
                self._add_document(path, root=folder)
        if self._skipped:
            kinds = ", ".join(f"{count} {kind}" for kind, count in self._skipped.most_common(_KINDS_SHOWN))
            self._listing.warnings.append(f"Files that cannot be read were left out: {kinds}.")
        return self._listing

    def _walk(self, folder: Path) -> Iterator[Path]:
        """Yield the readable files in and below a folder, and note the others."""
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            self._note_out_of_reach(f"The folder {folder} cannot be read: {error.strerror}.")
            return
        for entry in sorted(entries, key=lambda entry: entry.name):
            path = folder / entry.name
            in_icloud = _NOT_DOWNLOADED.fullmatch(entry.name)
            if in_icloud and Path(in_icloud[1]).suffix.lower() in pages.SUFFIXES:
                self._note_out_of_reach(f"{folder / in_icloud[1]} is only in iCloud. Download it.")
            elif is_hidden(entry.name):
                continue
            elif entry.is_symlink():  # what it points to is found in its own place, if that was named
                target = Path(os.path.realpath(path))
                if not any(target.is_relative_to(root) for root in self._sources.folders):
                    self._skipped["linked from outside the folder"] += 1
            elif entry.is_dir():
                if path != self._home:
                    yield from self._walk(path)
            elif self._is_export(path):
                continue
            elif entry.is_file() and path.suffix.lower() in pages.SUFFIXES:
                yield path
            else:
                self._note_unreadable_kind(path)

    def _add_document(self, path: Path, root: Path) -> None:
        with suppress(FileNotFoundError):
            status = path.stat()
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            self._listing.documents.append(LocalDocument(path, root, stamp))

    def _is_export(self, path: Path) -> bool:
        """Whether the file is an export or a copy of one. It is read only if it has the size of one."""
        with suppress(OSError):
            has_exports_size = bool(self._exports) and str(path.stat().st_size) in self._export_sizes
            return has_exports_size and path.is_file() and _is_registered(path, self._exports)
        return False

    def _note_out_of_reach(self, sentence: str) -> None:
        self._listing.unread.append(sentence)
        self._listing.warnings.append(sentence)

    def _note_unreadable_kind(self, path: Path) -> None:
        suffix = path.suffix.lower()
        self._skipped[suffix or "without a suffix"] += 1
        copies = map(path.with_suffix, pages.SUFFIXES)  # one that was saved in another kind beside it has been read
        if suffix in (*_OTHER_DOCUMENTS, *_ONLINE_DOCUMENTS) and not any(copy.exists() for copy in copies):
            self._listing.unread.append(f"{path} is of a kind that cannot be read. Save it as PDF, DOCX, XLSX or CSV.")

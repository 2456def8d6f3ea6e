"""Which documents the user's folders and files hold now. A register of exports keeps those from becoming sources.

Such a file may be replaced by a later export. It is also left out of the sources, where it would be cited as evidence
for itself.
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

REGISTER = "exports.txt"

# Kinds that cannot be read but may hold an answer, as a script or a font would not.
_OTHER_DOCUMENTS = """
    .7z .accdb .dbf .djvu .doc .docm .eml .epub .feather .gz .heic .mbox .mdb .mht .mhtml .msg .numbers .odp .odt .pages
    .parquet .ppt .rar .rtf .sav .wps .xlsb .xps .zip
""".split()  # noqa: SIM905
_ONLINE_DOCUMENTS = (".gdoc", ".gsheet", ".gslides")  # Google Drive keeps only a link to these on the disk
_NOT_DOWNLOADED = re.compile(r"\.(.+)\.icloud")  # iCloud's stand-in for a file
_KINDS_SHOWN = 8


def stamp(path: Path) -> str:
    """Identify a file by its size, time and name. These survive a move, and change when the user saves the file."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {path.name!r}"


def note_export(settings: Settings, path: Path) -> None:
    """Enter a file that has just been written in the register."""
    with suppress(OSError), (settings.home / REGISTER).open("a", encoding="utf-8") as register:  # it may be read-only
        register.write(f"{stamp(path)}\n{_digest(path)}\n")


def is_export(settings: Settings, path: Path) -> bool:
    """Whether the file is as an export left it, though a copy or a checkout may have changed its date."""
    known = exported(settings.home)
    return stamp(path) in known or _digest(path) in known


def exported(home: Path) -> set[str]:
    """The stamps and digests of all that was exported from a workspace."""
    register = home / REGISTER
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


def list_documents(given: SourceConfig, home: Path) -> FolderListing:
    """The documents in the user's sources, without hidden files, the workspace `home` and its exports."""
    listing, skipped, ours = FolderListing(), Counter[str](), exported(home)

    def walk(folder: Path) -> Iterator[Path]:
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            listing.unread.append(f"The folder {folder} cannot be read: {error.strerror}.")
            listing.warnings.append(listing.unread[-1])
            return
        for entry in sorted(entries, key=lambda entry: entry.name):
            path = folder / entry.name
            if (absent := _NOT_DOWNLOADED.fullmatch(entry.name)) and Path(absent[1]).suffix.lower() in pages.SUFFIXES:
                listing.unread.append(f"{folder / absent[1]} is only in iCloud. Download it.")
                listing.warnings.append(listing.unread[-1])
            elif is_hidden(entry.name):
                continue
            elif entry.is_symlink():  # what it points to is found in its own place, if that was named
                if not any(Path(os.path.realpath(path)).is_relative_to(root) for root in given.folders):
                    skipped["linked from outside the folder"] += 1
            elif entry.is_dir():
                yield from walk(path) if path != home else ()
            elif not is_export(path):
                if entry.is_file() and path.suffix.lower() in pages.SUFFIXES:
                    yield path
                else:
                    skip(path)

    def is_export(path: Path) -> bool:
        with suppress(FileNotFoundError):
            return bool(ours) and stamp(path) in ours
        return False

    def skip(path: Path) -> None:
        skipped[path.suffix.lower() or "without a suffix"] += 1
        copies = map(path.with_suffix, pages.SUFFIXES)  # one that was saved in another kind beside it has been read
        if path.suffix.lower() in (*_OTHER_DOCUMENTS, *_ONLINE_DOCUMENTS) and not any(copy.exists() for copy in copies):
            listing.unread.append(f"{path} is of a kind that cannot be read. Save it as PDF, DOCX, XLSX or CSV.")

    for root in (*given.files, *given.folders):
        for path in walk(root) if root in given.folders else [root]:
            with suppress(FileNotFoundError):
                status = path.stat()
                version = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
                listing.documents.append(LocalDocument(path, root, version))
    if skipped:
        kinds = ", ".join(f"{count} {kind}" for kind, count in skipped.most_common(_KINDS_SHOWN))
        listing.warnings.append(f"Files that cannot be read were left out: {kinds}.")
    return listing

"""The files that sessions have exported. Saved among the sources, one would be cited as evidence for itself."""

from contextlib import suppress
from pathlib import Path

from searchos_nb.settings import Settings

REGISTER = "exports.txt"


def stamp(path: Path) -> str:
    """It holds when the file is moved, and changes when the user saves it as their own."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {path.name!r}"


def note_export(settings: Settings, path: Path) -> None:
    with suppress(OSError), (settings.home / REGISTER).open("a", encoding="utf-8") as register:  # it may be read-only
        register.write(f"{stamp(path)}\n")


def exported(home: Path) -> set[str]:
    register = home / REGISTER
    return set(register.read_text(encoding="utf-8").splitlines()) if register.is_file() else set()

"""Files and folders that only their owner may read, and the signatures made with the user's own secret."""

import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

DEFAULT_HOME = Path("searchos_workspace")
_FALLBACK_SECRET = secrets.token_hex()


def user_folder() -> Path:
    """Where this user's own records are kept, outside every project."""
    given = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    return (given if given.is_absolute() else Path.home() / ".config") / "searchos"


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read. A reader finds the old file or the new one, never half of it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent)
    with os.fdopen(handle, "w", encoding="utf-8") as file:
        file.write(text)
    Path(draft).replace(path)


def signature(message: bytes) -> str:
    """A digest of a message that only this user can make, since it takes a secret kept outside every workspace."""
    return hmac.new(_secret(user_folder() / "seal"), message, "sha256").hexdigest()


def _secret(path: Path) -> bytes:
    """The secret in a file, which is made on first use."""
    with suppress(OSError):  # where it cannot be kept, a later process only distrusts what this one signed
        if not path.exists():
            write_private(path, secrets.token_hex())
        return path.read_bytes()
    return _FALLBACK_SECRET.encode()


def make_in_workspace(folder: Path) -> None:
    """Make a folder of the workspace, such as `sessions`, and the workspace itself if it is not there."""
    home = folder.parent
    # A folder that the user made and named may be their whole project, so only our parts of it are hidden from git.
    if not home.exists() or home.name == DEFAULT_HOME.name:
        _make_private(home)
    _make_private(folder)


def _make_private(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # It may be there already, or the folder may be one that can only be read.
    with suppress(OSError), (folder / ".gitignore").open("x", encoding="utf-8") as file:
        file.write("# Made by searchos. This folder holds your documents and questions.\n*\n")

"""What a client may use: the files and sources that the user gave, and the user's budget for each day."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import NamedTuple

import msgspec
from filelock import FileLock

from searchos_nb.errors import BadInput, StorageError
from searchos_nb.session import Session
from searchos_nb.session.exporting import inputs_of
from searchos_nb.settings import Budget, Settings
from searchos_nb.settings.private import make_in_workspace, write_private
from searchos_nb.web import Keyring, list_engines, read_sources
from searchos_nb.web.source_config import is_hidden

_URL = re.compile(r"\s*(file:|[a-z][\w+.-]+://)", re.IGNORECASE)

Amounts = dict[str, float]  # by the names of Budget's limits


class SourceAccess:
    """Checks the paths and sources that a client names.

    It may read and write in `folders`, and read the sources in the settings.
    """

    def __init__(self, folders: Sequence[Path], settings: Settings) -> None:
        given = read_sources(settings)
        self.folders = tuple(folder.resolve() for folder in folders)
        self.readable = tuple(dict.fromkeys((*self.folders, *given.folders, *given.files)))
        self.services = (*(engine.name for engine in list_engines(settings) if engine.in_use), *given.apis)
        self._urls = tuple(map(Keyring(settings).keep, given.urls))  # with stand-ins for their keys
        self._workspace = settings.home

    def path_to_read(self, name: str) -> Path:
        """Resolve a path that the client wants read. Raises BadInput if it is out of reach."""
        return self._checked_path(name, self.readable, "read")

    def path_to_write(self, name: str) -> Path:
        """Resolve a path that the client wants written. Raises BadInput if it is out of reach."""
        return self._checked_path(name, self.folders, "write")

    def checked_sources(self, names: Sequence[str] | None) -> list[str] | None:
        """Check the sources that a client names. With none, it gives None, so that the user's own are used."""
        return [self._checked_source(name) for name in names] if names else None

    def check_session(self, session: Session) -> None:
        """Refuse a session that read files which the user has since stopped giving."""
        with session.read() as state:
            named = [Path(path) for path, _ in state.request.options.get("paths", ())]
        if not all(self._is_within(self.readable, path) for path in (*named, *inputs_of(session))):
            raise BadInput(f"Session {session.id} read files outside the folders that the user now gives.")

    def check_sources(self, session: Session) -> None:
        """Refuse to carry on with a service or an address that the user has since stopped giving."""
        used = SourceAccess((), session.settings)
        if not {*used.services, *used._urls} <= {*self.services, *self._urls}:
            raise BadInput(f"Session {session.id} used sources that the user no longer gives. Start a new one.")

    def _checked_source(self, name: str) -> str:
        if name.lower() in self.services or name in self._urls:
            return name
        if _URL.match(name):  # the web's guards take a named address to be the user's, even a private one
            raise BadInput(
                "Only the user can name a URL as a source. Give a path, or mention the page in the question."
            )
        try:
            if (path := self.path_to_read(name)).exists():
                return str(path)
        except BadInput:
            if not name.isidentifier():  # or it may have meant a service
                raise
        services = ", ".join(self.services) or "none"
        raise BadInput(
            f"{name!r:.200} is no file or folder within reach, and none of the user's services ({services})."
        )

    def _checked_path(self, name: str, roots: Sequence[Path], verb: str) -> Path:
        """Resolve a path's links, and check that it is within `roots`. A refusal does not show whether it exists."""
        path = _resolve_locally(name, roots)
        if path and self._is_within(roots, path):
            return path
        if not roots:
            raise BadInput(f"The user has given no folder to {verb} in. They can, with `searchos mcp --folder`.")
        raise BadInput(
            f"Cannot {verb} {name!r:.200}. Give a path within {', '.join(map(str, roots))}. Hidden files, the "
            "workspace and links that lead elsewhere are out of reach."
        )

    def _is_within(self, roots: Sequence[Path], path: Path) -> bool:
        """Whether a path lies under one of the roots, with no hidden part and outside the workspace."""
        inside = (path.relative_to(root) for root in roots if path.is_relative_to(root))
        return any(not any(map(is_hidden, rest.parts)) for rest in inside) and not self._is_in_workspace(path)

    def _is_in_workspace(self, path: Path) -> bool:
        """Whether a path is in the workspace, whatever the case of its letters, which macOS and Windows ignore."""
        return Path(str(path).casefold()).is_relative_to(str(self._workspace).casefold())


def _resolve_locally(name: str, roots: Sequence[Path]) -> Path | None:
    """Resolve a path that is on one of the roots' drives. None for any other, or for one that is malformed."""
    try:
        path = Path(name).expanduser().absolute()
        # Resolving \\host\share would already send the user's login to that host.
        is_local = not _URL.match(name) and any(path.drive.lower() == root.drive.lower() for root in roots)
        return path.resolve() if is_local else None
    except (OSError, RuntimeError, ValueError):  # a loop of links, an unknown ~user or a null byte
        return None


class ReservedAllowance(NamedTuple):
    """The part of one day's allowance that was set aside for a piece of work."""

    day: date
    amounts: Amounts

    def on_top_of(self, spent: Amounts) -> Budget:
        """The limits for a session that has already spent so much."""
        limits = {name: spent.get(name, 0) + amount for name, amount in self.amounts.items()}
        return Budget(**limits)  # type: ignore[arg-type]  # it makes whole numbers of those that are counts


class _DaySpending(msgspec.Struct):
    day: date
    taken: Amounts = {}


class DailyAllowance:
    """The user's budget as one allowance for each day, shared by all that clients start in a workspace.

    A share is written down as spent before any work begins, and what the work leaves of it is given back. So neither a
    second server, a restart nor a crash frees anything that may have been spent.
    """

    def __init__(self, settings: Settings) -> None:
        limits = settings.limits.fill(settings.budget)
        daily = {
            "usd": limits.usd,
            "searches": limits.searches,
            "calls": limits.calls,
            "tokens": settings.budget.tokens,
        }
        self.daily: Amounts = {name: limit for name, limit in daily.items() if limit is not None}
        self._file = settings.home / "mcp" / "allowance.json"

    def left(self) -> Amounts:
        """What is still free today."""
        with self._locked_today() as today:
            return self._free(today)

    def reserve(self, part: float, **most: float | None) -> ReservedAllowance:
        """Set aside a `part` of what is left, up to the limits in `most`."""
        with self._locked_today() as today:
            amounts = {name: free * part for name, free in self._free(today).items()}
            amounts |= {name: math.ceil(amount) for name, amount in amounts.items() if name != "usd"}
            for name, limit in most.items():
                if limit is not None and name in amounts:
                    amounts[name] = min(amounts[name], limit)
            self._add(today, amounts)
            return ReservedAllowance(today.day, amounts)

    def settle(self, share: ReservedAllowance, spent: Amounts) -> None:
        """Give back what was not spent. Work that ran past midnight counts for the day on which it began."""
        with self._locked_today() as today:
            if today.day == share.day:
                self._add(today, {name: spent.get(name, 0) - amount for name, amount in share.amounts.items()})

    def _free(self, today: _DaySpending) -> Amounts:
        return {name: max(0, limit - today.taken.get(name, 0)) for name, limit in self.daily.items()}

    def _add(self, today: _DaySpending, amounts: Amounts) -> None:
        today.taken |= {name: max(0, today.taken.get(name, 0) + amount) for name, amount in amounts.items()}
        write_private(self._file, msgspec.json.encode(today).decode())

    @contextmanager
    def _locked_today(self) -> Iterator[_DaySpending]:
        """Lock the allowance's file, and give today's record."""
        try:
            make_in_workspace(self._file.parent)
            with FileLock(self._file.with_suffix(".lock")):
                kept = msgspec.json.decode(self._file.read_bytes(), type=_DaySpending) if self._file.exists() else None
                yield kept if kept and kept.day >= date.today() else _DaySpending(date.today())
        except OSError as error:
            raise StorageError(
                f"Could not write {self._file}: {error.strerror}. Name a folder with --folder."
            ) from error
        except msgspec.DecodeError:
            raise BadInput(f"{self._file} is damaged, so today's spending is unknown. Delete it to go on.") from None


def spent_by(session: Session) -> Amounts:
    """What a session has spent, with tokens of unknown price counted as dollars as in its own budget."""
    usage = session.usage
    effort = session.settings.limits
    usd = max(usage.usd, effort.usd_for(usage.unpriced_tokens))
    return {"usd": usd, "searches": usage.paid_searches, "calls": usage.calls, "tokens": usage.tokens}

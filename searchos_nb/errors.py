"""What can go wrong, each with a message that names the cause and the remedy.

SearchOSError
├── BadInput          an argument, setting, file or edit that cannot be used
├── StorageError      a session that cannot be opened or written
│   └── SessionBusy   another process is writing it
├── BudgetSpent
├── ResearchFailed    a run that could not do the job at all
└── CouldNotLook      never to be shown as "not there"
    ├── WebError      a search or a fetch
    ├── UnreadablePage
    ├── ModelError
    └── SkillError
"""

from typing import Literal

Fault = Literal[
    "unreachable",  # no connection, a time-out or a server error
    "throttled",
    "blocked",  # a bot challenge or a login wall
    "out_of_quota",
    "bad_key",
    "bad_request",
    "bad_reply",
    "missing",  # the server says that there is no such page or model
    "refused",  # by our own guards: host lists, private addresses, robots.txt
    "too_large",
]


class SearchOSError(Exception):
    pass


class BadInput(SearchOSError, ValueError):
    pass


class StorageError(SearchOSError):
    pass


class SessionBusy(StorageError):
    pass


class BudgetSpent(SearchOSError):
    pass


class ResearchFailed(SearchOSError):
    pass


class CouldNotLook(SearchOSError):
    def __init__(self, message: str, fault: Fault = "unreachable", retry_after: float | None = None) -> None:
        super().__init__(message)
        self.fault: Fault = fault
        self.retry_after = retry_after


class WebError(CouldNotLook):
    pass


class UnreadablePage(CouldNotLook):
    pass


class ModelError(CouldNotLook):
    pass


class SkillError(CouldNotLook):
    pass

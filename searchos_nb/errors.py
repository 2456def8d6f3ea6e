"""What can go wrong, each with a message that names the cause and the remedy.

SearchOSError
├── BadInput          an argument, setting, file or edit that cannot be used
│   └── Untrusted     a settings file that asks for more than it may until it is trusted
├── StorageError      a session that cannot be opened or written
│   └── SessionBusy   another process is writing it
├── BudgetSpent
├── ResearchFailed    a run that could not do the job at all
└── CouldNotLook      never to be shown as "not there"
    ├── WebError      a search or a fetch
    │   └── SearchesSpent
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
    "declined",  # a model's provider will not process this content, though it would other content
    "missing",  # the server says that there is no such page or model
    "refused",  # by our own guards: host lists, private addresses, robots.txt
    "too_large",
]


class SearchOSError(Exception):
    """The base class of searchos's errors. The message gives the cause and, where there is one, the remedy."""


class BadInput(SearchOSError, ValueError):
    """An argument, a setting, a file or an edit cannot be used. This is also a `ValueError`."""


class Untrusted(BadInput):
    """A settings file asks for more than it may until `searchos trust` is run."""


class StorageError(SearchOSError):
    """A session or an export cannot be opened or written."""


class SessionBusy(StorageError):
    """Another process is writing the session, so this one can only read it. This is a `StorageError`."""


class BudgetSpent(SearchOSError):
    """The budget cannot cover the next model call."""


class ResearchFailed(SearchOSError):
    """A run or a brief could not do its job at all, for example because no source could be reached."""


class CouldNotLook(SearchOSError):
    """Something could not be searched, read or asked. It must never be shown as "not there".

    `fault` is the kind of failure, and `retry_after` the seconds that the server asked us to wait.
    """

    def __init__(self, message: str, fault: Fault = "unreachable", retry_after: float | None = None) -> None:
        super().__init__(message)
        self.fault: Fault = fault
        self.retry_after = retry_after


class WebError(CouldNotLook):
    """A search or a fetch failed."""


class SearchesSpent(WebError):
    """The budget allows no more queries to paid search services."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "refused")


class UnreadablePage(CouldNotLook):
    """A page or file was found, but its text could not be read."""


class ModelError(CouldNotLook):
    """A language model failed, or gave no usable reply."""


class SkillError(CouldNotLook):
    """An access skill failed."""

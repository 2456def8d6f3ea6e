"""Which session a magic means when it names none."""

from collections.abc import Mapping
from typing import Any
from weakref import WeakSet

from searchos_nb.errors import BadInput
from searchos_nb.session import Session


class Current:
    """The session that a magic last began or resumed, or that was last given a name in Python."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self._variables = variables
        self._session: Session | None = None
        self._seen: WeakSet[Session] = WeakSet()

    def set(self, session: Session | None) -> None:
        self.look()
        self._session = session
        self._seen.update(filter(None, [session]))

    def get(self, name: str | None = None) -> Session:
        if name:
            if not isinstance(session := self._variables.get(name.removeprefix("$")), Session):
                raise BadInput(f"The variable {name} holds no session.")
            return session
        self.look()
        if self._session is None:
            raise BadInput("There is no session yet. Start one with %research, or open one with %searchos resume.")
        return self._session

    def look(self) -> None:
        for name, value in list(self._variables.items()):
            if isinstance(value, Session) and value not in self._seen and not name.startswith("_"):
                self._seen.add(value)
                self._session = self._session if value.read_only else value  # a view of the past cannot be steered

"""Telling a notebook that is run again from a user who edits anew.

After a call has attached, each edit in the log excuses one identical call, until an edit that is really new.
Without that, `set(1); set(2)` or `add_rows(...); undo()` would reopen work on every run.
"""

from collections import defaultdict, deque
from functools import cached_property

from searchos_nb.state import Store
from searchos_nb.state import events as e


class Repeats:
    def __init__(self, store: Store, until: int = 0) -> None:
        self._store, self._until = store, until
        self._matched: list[tuple[int, str]] = []  # what `undo` would have met, the first time
        self.active = until > 0
        self.said = ""  # the latest words, which in a second run are not the last in the log

    @cached_property
    def _log(self) -> tuple[dict[str, deque[int]], set[int]]:
        """The steps of each call not yet repeated, and those that were undone."""
        steps: dict[str, deque[int]] = defaultdict(deque)
        undone = set()
        for step, _, event in self._store.records()[: self._until] if self._until else ():
            if isinstance(event, e.Edited):
                steps[event.call].append(step)
            elif isinstance(event, e.Undone):
                undone.add(event.step)
        return steps, undone

    def take(self, call: str) -> bool:
        """Whether the log holds this call, beyond the times that it has been repeated."""
        if steps := self._log[0].get(call):
            self._matched.append((steps.popleft(), call))
            return True
        return False

    def take_undo(self) -> str | None:
        """The call that an `undo` here reversed the first time, if it did."""
        if self.active and self._matched and self._matched[-1][0] in self._log[1]:
            return self._matched.pop()[1]
        return None

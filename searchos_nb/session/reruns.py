"""Running a notebook again: which of the earlier edits a call makes again.

On attaching, the edits that Python made are set aside, so the notebook starts from the table that it had the first
time. A call that matches one restores it, with what the agents found for it. Edits that stay in force, as they do
after `load` and in a session of format 1, are matched too, so that they are not made twice.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from msgspec import structs

from searchos_nb.state import State, Store
from searchos_nb.state import events as e
from searchos_nb.state.edits import UNDO, Edit


class RerunDetector:
    """Matches the calls of one run of a notebook to the edits of earlier runs, each edit once."""

    def __init__(self, store: Store) -> None:
        self._store, self._began = store, store.state.step
        self._earlier: defaultdict[str, list[Edit]] = defaultdict(list)  # by call
        self._matched: set[int] = set()
        self._said = Counter(said.text for said in store.state.conversation if said.by == "python")
        history = store.state.history.values()
        undone_by_hand = {edit.undoes for edit in history if edit.by == "hand"}
        # One that was undone by hand comes last, since the user may have made it once more.
        for edit in sorted(history, key=lambda edit: edit.step in undone_by_hand):
            if edit.by != "hand":
                self._earlier[edit.call].append(edit)

    def match(self, call: str, events: Callable[[], Sequence[e.Event]] | None = None) -> Edit | None:
        """Return the earlier edit that a call repeats. `events` gives what the call would do now, if known."""
        return self._take(next((edit for edit in self._earlier[call] if self._fits(edit, events)), None))

    def says_again(self, text: str) -> bool:
        """Whether an earlier run said these words too. Each time that it did is matched once."""
        self._said[text] -= 1
        return self._said[text] >= 0

    def match_undo(self, decision: int | None = None) -> Edit | None:
        """Return the earlier undo of the same decision, or of what is now the notebook's latest edit."""
        state = self._state
        latest = max((edit.step for edit in filter(self._is_ours, state.history.values())), default=0)

        def fits(undo: Edit) -> bool:
            if decision or undo.undoes == latest:
                return undo.undoes == (decision or latest)
            target = state.history.get(undo.undoes or 0)
            took_back_a_click = bool(target and target.by != "python" and target.step in state.edits)
            return took_back_a_click and (undo.undoes or 0) > latest

        if undo := self._take(next(filter(fits, self._earlier[UNDO]), None)):
            self._matched -= {undo.step, undo.undoes}
        return undo

    @property
    def _state(self) -> State:
        return self._store.state

    def _take(self, edit: Edit | None) -> Edit | None:
        if edit:
            self._earlier[edit.call].remove(edit)
            self._matched.add(edit.step)
        return edit

    def _is_ours(self, edit: Edit) -> bool:
        """Whether this run has made or repeated an edit, and has not undone it."""
        is_new = edit.by == "python" and edit.step > self._began and edit.step in self._state.edits
        return is_new or edit.step in self._matched

    def _fits(self, edit: Edit, events: Callable[[], Sequence[e.Event]] | None) -> bool:
        """Whether an earlier edit can stand for a call.

        The edit goes back in its old place in the log, so what stands after that place must not upset it.
        """
        since = edit.awaited_since if edit.step in self._state.edits_aside else self._began
        later = [other for step, other in self._state.history.items() if step > edit.step and other.overlaps(edit)]
        # The notebook has changed: these came before the call, or were made in its stead.
        displacing = [other for other in later if (other.by == "python" and other.step > since) or self._is_ours(other)]
        if any(other.subjects & edit.subjects for other in displacing):
            return False
        if edit.step not in self._state.edits_aside or any(other.by != "python" for other in later):
            return True  # making it anew would overrule what was done by hand since
        if displacing:
            return False
        if now := events() if events else ():
            return _gist(now) == _gist(edit.events)
        # A call that would do nothing may have done nothing then either, and the edit be that of a later line.
        does_nothing = events is not None or edit.call in self._state.edits.values()
        history = self._state.history
        earlier_aside = (history[step] for step in self._state.edits_aside if step < edit.step)
        return not (does_nothing and any(other.awaited_since == since for other in earlier_aside))


def _gist(events: Sequence[e.Event]) -> list[e.Event]:
    """An edit's events reduced to what the user stated, so that two runs' edits can be compared."""
    stated = (
        event
        for event in events
        if not isinstance(event, e.Rejected | e.Reopened | e.Withdrawn | e.RecipeDropped | e.RecipeQuestioned)
    )
    taught = {event.finding.id for event in events if isinstance(event, e.Found)}  # they are numbered anew each time

    def unnumbered(event: e.Event) -> e.Event:
        match event:
            case e.KeyChanged():
                return structs.replace(event, version=0)
            case e.Found():
                return e.Found(structs.replace(event.finding, id=0))
            case e.Chosen() if event.finding in taught:
                return structs.replace(event, finding=None)
        return event

    return list(map(unnumbered, stated))

"""Signs that a search agent is going round in circles. They look at its own progress, never its peers'."""

from collections import Counter
from collections.abc import Callable, Sequence

from searchos_nb.agents.context import Turn
from searchos_nb.errors import SearchOSError
from searchos_nb.state import State
from searchos_nb.values import words

THIN = 100  # characters: a result this short is an error or an empty list
STALLED_AGENTS = 3


class Looped(SearchOSError):
    pass


def _calls(turns: Sequence[Turn]) -> list[str]:
    return [" ".join(sorted(words(call))) for turn in turns for call in turn.calls]


def no_progress(turns: Sequence[Turn]) -> bool:
    results = [result for turn in turns for result in turn.results][-5:]
    return len(results) == 5 and all(len(result) <= THIN for result in results)


def not_reading(turns: Sequence[Turn]) -> bool:
    return len(turns) >= 3 and all(call.startswith("search") for turn in turns[-3:] for call in turn.calls)


def repetition(turns: Sequence[Turn]) -> bool:
    counts = Counter(call for turn in turns[-5:] for call in set(_calls([turn])))
    return any(counts[call] >= 3 for call in _calls(turns[-1:]))


def hard_loop(turns: Sequence[Turn]) -> bool:
    return any(len(turns) >= 2 * n and _calls(turns[-n:]) == _calls(turns[-2 * n : -n]) for n in (2, 3))


def state_stall(turns: Sequence[Turn]) -> bool:
    return len(turns) >= 6


DETECTORS: dict[Callable[[Sequence[Turn]], bool], str] = {
    hard_loop: "You are going round the same steps. Take another route, or finish.",
    repetition: "You have made the same call three times. Its result will not change.",
    not_reading: "You keep searching without reading. Open the best result.",
    no_progress: "Your last five calls gave nothing. Try other words, another language or another site.",
    state_stall: "Six turns have added nothing to the table. Read a page that holds the answer, or finish.",
}


class Sensors:
    def __init__(self) -> None:
        self._since = 0  # turns up to the last gain do not count
        self._reminded: dict[object, int] = {}  # at which turn

    def check(self, turns: Sequence[Turn]) -> str:
        """A reminder the first time that a detector fires. If it fires on after the agent has had time to change
        course, raises `Looped`."""
        if turns[-1].gained:
            self._since, self._reminded = len(turns), {}
        firing = [detector for detector in DETECTORS if detector(turns[self._since :])]
        for detector in firing:
            grace = 2 if detector is state_stall else 1
            if len(turns) - self._reminded.setdefault(detector, len(turns)) >= grace:
                raise Looped(DETECTORS[detector])
        return DETECTORS[firing[0]] if firing else ""


def coverage_stalled(state: State) -> bool:
    """Whether the last few search agents since the user's last edit all came back empty."""
    return state.fruitless_searches >= STALLED_AGENTS

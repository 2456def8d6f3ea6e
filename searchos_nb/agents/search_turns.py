"""A search agent's turns: how they are written into its next prompt, and the sensors that tell when it loops.

The prompt has its older turns folded to a line each, its recent ones whole, and a view of the state.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from searchos_nb.agents.prompting import describe_goal
from searchos_nb.engine import TaskContext
from searchos_nb.engine.queue import Looped
from searchos_nb.llm import Message, Models
from searchos_nb.llm.prompts import build_prompt, clip, fenced
from searchos_nb.state import Row
from searchos_nb.state.frontier import MemoryKind
from searchos_nb.text import words

MAX_PROMPT_LENGTH = 24_000  # characters, however large the window: a long prompt is paid for at every turn
MEMORY_TITLES: dict[MemoryKind, str] = {"query": "Useless queries", "host": "Dead hosts", "lesson": "Lessons"}
RECENT_TURNS = 2  # turns shown in full
THIN_RESULT = 100  # characters: a result this short is an error or an empty list


@dataclass
class Turn:
    """One turn of a search agent: its tool calls, their results, and how many rows and values they added."""

    calls: list[str]
    results: list[str]
    gained: int
    note: str = ""  # the agent's own

    def folded(self) -> str:
        """Write the turn as one line. No model need summarise it, since what it found is in the state."""
        calls = (f"{call} -> {clip(result, 90)}" for call, result in zip(self.calls, self.results, strict=True))
        note = f" Your note: {clip(self.note, 300)}" if self.note else ""
        return f"{'; '.join(calls)} (gained {self.gained}){note}"

    def whole(self, room: int) -> str:
        """Write the turn with its results, in about `room` characters."""
        share = room // max(1, len(self.calls))
        calls = (
            f"{call}\n{clip(result, share, flat=False)}" for call, result in zip(self.calls, self.results, strict=True)
        )
        return "\n\n".join(filter(None, [self.note and f"Your note: {clip(self.note, 300)}", *calls]))


@dataclass
class SearchMemory:
    """A search agent's memory of its turns, from which each prompt is built."""

    context: TaskContext
    models: Models
    brief: str  # stays the same from turn to turn, as the instructions do
    turns: list[Turn] = field(default_factory=list)
    reminder: str = ""

    def messages(self, turns_left: int) -> list[Message]:
        room = min(MAX_PROMPT_LENGTH, self.models.max_prompt_size("search") - 3_000)
        task = clip(f"{describe_goal(self.context.goal())}\n\n{self.brief}", room // 4, flat=False)
        state = self._state_view(room * 2 // 5)
        older, recent = self.turns[:-RECENT_TURNS], self.turns[-RECENT_TURNS:]
        folded = "\n".join(turn.folded() for turn in older)[-(room // 8) :]
        room -= sum(len(part.encode(errors="replace")) for part in (task, state, folded))
        shares = [room // 4, room * 3 // 4] if len(recent) > 1 else [room] * len(recent)
        steps = "\n\n".join(turn.whole(share) for turn, share in zip(recent, shares, strict=True))
        left = self.context.settings.limits.searches - self.context.searches
        return build_prompt(
            __package__,
            ("search",),
            f"{task}\n</web>" if task.count("<web>") > task.count("</web>") else task,  # it was cut inside a fence
            folded and f"Earlier:\n{fenced(folded)}",
            steps and f"Your last steps:\n{fenced(steps)}",
            fenced(state),
            f"{turns_left} turns and {left} searches are left. {self.reminder}".strip(),
        )

    def _state_view(self, room: int) -> str:
        context, state = self.context, self.context.state
        coverage = state.coverage
        lines = []
        for kind, title in MEMORY_TITLES.items():
            if recent := state.memory.recent(kind):
                lines.append(clip(f"{title}: {'; '.join(recent)}", room // 8))
        wanted = {row: columns for row in context.task.rows if (columns := context.wanted_columns(row))}
        for row, columns in wanted.items():
            names = list(map(state.plan.column_name, columns))
            needs = f"Row {row} {coverage.row_name(coverage.rows[row])!r} still needs {names}"
            lines.append(
                clip(
                    f"{needs}\n{self._describe_earlier_looks(coverage.rows[row])}",
                    room * 3 // 4 // len(wanted),
                    flat=False,
                )
            )
        if not context.task.rows:
            names = [coverage.row_name(row) for row in coverage.shown_rows()]
            lines.append(f"{len(names)} rows so far: {clip('; '.join(names), min(2000, room // 2))}")
        return "\n".join(lines)

    def _describe_earlier_looks(self, row: Row) -> str:
        """Say what is known of a row and what was tried for it, leaving out the user's documents."""
        context, coverage = self.context, self.context.state.coverage
        hides = context.services.is_on_the_web
        found = [cell.verdict.winner for cell in row.cells.values() if cell.verdict.winner and not cell.pin]
        public = [f for f in found if not (hides and context.services.is_from_documents(f))]
        known = "; ".join(f"{coverage.plan.column_name(f.column)}: {f.raw}" for f in public)
        looks = [look for column in context.wanted_columns(row.id) for look in row.cell(column).looks]
        looks = [look for look in looks if not (hides and look.read_documents)]
        tried = "; ".join(dict.fromkeys(step for look in looks for step in look.tried))
        about = context.services.target_row(row).context
        lines = [about and f"Context: {about}", known and f"Known: {clip(known, 300)}", f"Tried: {clip(tried, 400)}"]
        return "\n".join(filter(None, dict.fromkeys([*lines, *(look.reason for look in looks)])))


def _calls(turns: Sequence[Turn]) -> list[str]:
    return [" ".join(sorted(words(call))) for turn in turns for call in turn.calls]


def no_progress(turns: Sequence[Turn]) -> bool:
    """Whether the last five calls all gave next to nothing."""
    results = [result for turn in turns for result in turn.results][-5:]
    return len(results) == 5 and all(len(result) <= THIN_RESULT for result in results)


def not_reading(turns: Sequence[Turn]) -> bool:
    """Whether the last three turns only searched."""
    return len(turns) >= 3 and all(call.startswith("search") for turn in turns[-3:] for call in turn.calls)


def repetition(turns: Sequence[Turn]) -> bool:
    """Whether the latest turn has a call that was made in three of the last five turns."""
    counts = Counter(call for turn in turns[-5:] for call in set(_calls([turn])))
    return any(counts[call] >= 3 for call in _calls(turns[-1:]))


def hard_loop(turns: Sequence[Turn]) -> bool:
    """Whether the last two or three turns repeat those before them."""
    return any(len(turns) >= 2 * n and _calls(turns[-n:]) == _calls(turns[-2 * n : -n]) for n in (2, 3))


def state_stall(turns: Sequence[Turn]) -> bool:
    """Whether six turns have added nothing. Like every detector, it is given only the turns since the last gain."""
    return len(turns) >= 6


DETECTORS: dict[Callable[[Sequence[Turn]], bool], str] = {
    hard_loop: "You are going round the same steps. Take another route, or finish.",
    repetition: "You have made the same call three times. Its result will not change.",
    not_reading: "You keep searching without reading. Open the best result.",
    no_progress: "Your last five calls gave nothing. Try other words, another language or another site.",
    state_stall: "Six turns have added nothing to the table. Read a page that holds the answer, or finish.",
}


class Sensors:
    """Watches one search agent's own progress, never that of its peers."""

    def __init__(self) -> None:
        self._since = 0  # turns up to the last gain do not count
        self._reminded: dict[object, int] = {}  # at which turn

    def check(self, turns: Sequence[Turn]) -> str:
        """Return a reminder for the agent if a detector fires, or "".

        Raises `Looped` if the detector still fires after the agent has had time to change course.
        """
        if turns[-1].gained:
            self._since = len(turns)
            self._reminded = {}
        firing = [detector for detector in DETECTORS if detector(turns[self._since :])]
        for detector in firing:
            grace = 2 if detector is state_stall else 1
            if len(turns) - self._reminded.setdefault(detector, len(turns)) >= grace:
                raise Looped(DETECTORS[detector])
        return DETECTORS[firing[0]] if firing else ""

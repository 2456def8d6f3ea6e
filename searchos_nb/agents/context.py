"""What a search agent sees, in three layers: folded episodes, its recent steps, and a view of the state."""

from dataclasses import dataclass, field

from searchos_nb.agents.agent import Agent
from searchos_nb.extract.model import describe, fenced, messages
from searchos_nb.models import Message
from searchos_nb.state import Finding, Row, State
from searchos_nb.state.memory import Subject
from searchos_nb.values import show

ROOM = 24_000  # characters, however large the window: a long prompt is paid for at every turn
MEMORY_TITLES: dict[Subject, str] = {"query": "Useless queries", "host": "Dead hosts", "lesson": "Lessons"}
RECENT = 2  # turns shown in full


def clip(text: str, most: int, *, flat: bool = True) -> str:
    """Cut to `most` bytes, which count a Chinese character as the three Latin ones that it costs."""
    data = (" ".join(text.split()) if flat else text).encode(errors="replace")
    return data[: max(0, most)].decode(errors="ignore") + "…" * (len(data) > most)


def table_view(state: State, room: int, *, citations: bool = False) -> str:
    """The main table, a line a row: with row ids, or with the id of each value's finding."""
    plan, coverage = state.plan, state.coverage
    width = 500 if plan.kind == "survey" else 80
    columns = [column for column in plan.columns if plan.columns[column].type != "url" or plan.kind != "survey"]

    def cell(row: Row, column: str) -> str:
        value, holder = coverage.value(row, column), coverage.holder(row, column)
        if value is None or holder is None:
            return ""
        pin, winner = holder.cell(column).pin, holder.cell(column).verdict.winner
        if pin and pin.given:  # of the caller's own data, only keys leave the machine
            return "(given)"
        text = clip(show(value, plan.columns[column]), width).replace("|", "¦")
        return f"{text} #{winner.id}" if citations and winner and not pin else text

    rows = coverage.shown()
    lines = ["|".join(["row"] * (not citations) + [plan.name(column) for column in columns])]
    for row in rows:
        line = "|".join([str(row.id)] * (not citations) + [cell(row, column) for column in columns])
        if (room := room - len(line.encode(errors="replace"))) < 0:
            lines.append(f"({len(rows) - len(lines) + 1} more rows are not shown)")
            break
        lines.append(line)
    return "\n".join(lines)


@dataclass
class Turn:
    calls: list[str]
    results: list[str]
    gained: int
    note: str = ""  # the agent's own

    def folded(self) -> str:
        """No model is needed to fold: what a turn found is in the state."""
        calls = (f"{call} -> {clip(result, 90)}" for call, result in zip(self.calls, self.results, strict=True))
        return f"{'; '.join(calls)} (gained {self.gained})" + (
            f" Your note: {clip(self.note, 300)}" if self.note else ""
        )

    def whole(self, room: int) -> str:
        share = room // max(1, len(self.calls))
        calls = (
            f"{call}\n{clip(result, share, flat=False)}" for call, result in zip(self.calls, self.results, strict=True)
        )
        return "\n\n".join(filter(None, [self.note and f"Your note: {clip(self.note, 300)}", *calls]))


@dataclass
class Context:
    agent: Agent
    brief: str  # stays the same from turn to turn, as the instructions do
    first_looks: dict[int, str]  # by row
    turns: list[Turn] = field(default_factory=list)
    reminder: str = ""

    def messages(self, turns_left: int) -> list[Message]:
        assert self.agent.run.models
        room = min(ROOM, self.agent.run.models.room("search") - 3_000)
        task = clip(f"{describe(self.agent.goal())}\n\n{self.brief}", room // 4, flat=False)
        state = self._state_view(room * 2 // 5)
        older, recent = self.turns[:-RECENT], self.turns[-RECENT:]
        folded = "\n".join(turn.folded() for turn in older)[-(room // 8) :]
        room -= sum(len(part.encode(errors="replace")) for part in (task, state, folded))
        shares = [room // 4, room * 3 // 4][-len(recent) :] if len(recent) > 1 else [room] * len(recent)
        steps = "\n\n".join(turn.whole(share) for turn, share in zip(recent, shares, strict=True))
        left = self.agent.run.settings.limits.searches - self.agent.searches
        return messages(
            __package__,
            ("search",),
            task + "\n</web>" * (task.count("<web>") > task.count("</web>")),
            folded and f"Earlier:\n{fenced(folded)}",
            steps and f"Your last steps:\n{fenced(steps)}",
            fenced(state),
            f"{turns_left} turns and {left} searches are left. {self.reminder}".strip(),
        )

    def _state_view(self, room: int) -> str:
        agent, state = self.agent, self.agent.run.state
        coverage, lines = state.coverage, []
        for kind, title in MEMORY_TITLES.items():
            if recent := state.memory.recent(kind):
                lines.append(clip(f"{title}: {'; '.join(recent)}", room // 8))
        wanted = {row: columns for row in agent.task.rows if (columns := agent.wanted(row))}
        for row, columns in wanted.items():
            needs = f"Row {row} {coverage.name(coverage.rows[row])!r} still needs {list(map(state.plan.name, columns))}"
            lines.append(clip(f"{needs}\n{self.first_looks.get(row, '')}", room * 3 // 4 // len(wanted), flat=False))
        if not agent.task.rows:
            names = [coverage.name(row) for row in coverage.shown()]
            lines.append(f"{len(names)} rows so far: {clip('; '.join(names), min(2000, room // 2))}")
        return "\n".join(lines)


def cite(state: State, finding: Finding) -> str:
    """A finding in a line: its value, where it stood, and the words around it."""
    source, column = state.coverage.sources[finding.source], state.plan.columns[finding.column]
    about = "; ".join(
        filter(
            None, (source.host, clip(source.title or source.url, 70), source.published, finding.section, finding.label)
        )
    )
    quote = finding.quote[max(0, finding.offset - 100) : finding.offset + len(finding.raw) + 70]
    return f"#{finding.id} {show(finding.value, column)} ({about}): {clip(quote, 300)}"

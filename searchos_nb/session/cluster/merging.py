"""What a shard is sent, and how its news is filed. The user's edits turn late news away, as they do an agent's."""

from collections.abc import Iterator

from msgspec import structs

from searchos_nb.agents.agent import Agent
from searchos_nb.session.cluster.worker import News
from searchos_nb.session.transfer import refiled
from searchos_nb.settings import Budget
from searchos_nb.state import Finding, Row
from searchos_nb.state import events as e


def opening(agent: Agent, allowance: Budget) -> list[e.Event]:
    """Keys, columns and recipes. No other value of a row leaves this process."""
    state = agent.run.state
    plan, main = state.plan, state.plan.main
    columns = {column: plan.columns[column] for column in main.columns}
    alone = structs.replace(plan, columns=columns, tables=(main,), conditions=(), order=None, limit=None)
    events: list[e.Event] = [
        e.Started(structs.replace(state.request, options={})),
        e.BudgetSet(allowance),
        e.Planned(structs.replace(alone, rows_given=True)),
        *(e.Reached(stage) for stage in ("plan", "rows", "audit", "write")),
        *(e.RecipeDropped(*dropped) for dropped in state.dropped_recipes.items()),
        *state.recipes.values(),
        *(e.Blocked(*blocked) for blocked in state.coverage.blocked.items()),
    ]
    for row in filter(None, map(agent.row, agent.task.rows)):
        if wanted := agent.wanted(row.id):
            events.append(e.RowAdded(row.id, row.table, row.key, "given", row.url))
            events += [e.Pinned(row.id, c, None, given=True) for c in columns if c not in (*wanted, *main.key)]
    return events


class Merger:
    """Filing the same news twice adds no finding."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._theirs: dict[int, Finding] = {}

    def file(self, news: News) -> None:
        agent, store = self._agent, self._agent.run.store
        for page in news.pages:
            store.add_page(*page)
        findings = [event.finding for event in news.events if isinstance(event, e.Found)]
        self._theirs |= {finding.id: finding for finding in findings}
        found = list(refiled(store.state, ((row, f) for f in findings if (row := self._admits(f)))))
        store.commit(*found, *(event for event in news.events if isinstance(event, e.Called)))
        store.commit(*(ours for event in news.events for ours in self._translate(event)))
        agent.gained += len(found)

    def _admits(self, finding: Finding) -> Row | None:
        agent, coverage = self._agent, self._agent.run.state.coverage
        row, column = agent.row(finding.row), finding.column
        if not row or coverage.plan.columns.get(column) != agent.columns[column] or row.cell(column).pin:
            return None
        return None if coverage.is_rejected(row, column, finding.value) else row

    def _translate(self, event: e.Event) -> Iterator[e.Event]:
        agent, state = self._agent, self._agent.run.state
        match event:
            case e.Stepped():
                yield structs.replace(event, task=agent.task.id)
            case e.Noted() if event.text not in state.notes:
                yield event
            case e.RecipeLearned() if event.id not in state.recipes and event.id not in state.dropped_recipes:
                yield event
            case e.RecipeDropped() if event.id in state.recipes:
                yield event
            case e.Looked(final=True) if row := agent.row(event.row):
                if columns := tuple(column for column in event.columns if column in agent.wanted(row.id)):
                    yield structs.replace(event, columns=columns, version=row.version)
            case e.Chosen(finding=int(number)) if row := agent.row(event.row):
                chosen = self._theirs[number]
                for ours in state.coverage.active(row, event.column):
                    if (ours.source, ours.value) == (chosen.source, chosen.value):
                        yield structs.replace(event, finding=ours.id)

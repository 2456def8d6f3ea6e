"""The events that set a shard up, and filing what it reports in the session's own log."""

from collections.abc import Iterable, Iterator
from itertools import count

from msgspec import structs

from searchos_nb.engine.context import TaskContext
from searchos_nb.engine.recorder import refusal
from searchos_nb.session.cluster.worker import ShardReport
from searchos_nb.session.transfer import renumbered
from searchos_nb.settings import Budget
from searchos_nb.state import Finding, Row
from searchos_nb.state import events as e

Spending = e.Called | e.CallSent | e.CallEnded | e.SearchPaid


def opening_events(context: TaskContext, allowance: Budget) -> list[e.Event]:
    """The events that begin a shard's session: keys, columns and recipes. No other value of a row is sent."""
    state = context.state
    plan, main = state.plan, state.plan.main
    columns = {column: plan.columns[column] for column in main.columns}
    alone = structs.replace(plan, columns=columns, tables=(main,), conditions=(), order=None, limit=None)
    fresh = {"fresh_since": state.request.options.get("fresh_since", 0)}
    events: list[e.Event] = [
        e.Started(structs.replace(state.request, options=fresh)),
        e.BudgetSet(allowance),
        e.Planned(structs.replace(alone, rows_given=True)),
        *(e.Reached(stage) for stage in ("plan", "rows", "audit", "write")),
        *(e.RecipeDropped(*dropped) for dropped in state.dropped_recipes.items()),
        *state.recipes.values(),
        *(e.Blocked(*blocked) for blocked in state.coverage.blocked.items()),
    ]
    for row in filter(None, map(context.row, context.task.rows)):
        if wanted := context.wanted(row.id):
            events.append(e.RowAdded(row.id, row.table, row.key, "given", row.url))
            events.append(e.Led(row.id, state.coverage.leads.get(row.id, ())))
            events += [e.Pinned(row.id, c, None, given=True) for c in columns if c not in (*wanted, *main.key)]
    return events


class ReportMerger:
    """Files one shard's reports. The user's edits turn late findings away, as they do an agent's."""

    def __init__(self, context: TaskContext) -> None:
        self._context, self._goal = context, context.goal()
        self._theirs: dict[int, Finding] = {}
        self._calls: list[str] = []

    def file(self, report: ShardReport) -> None:
        """Commit a report's pages, findings and spending. Filing the same report twice adds no finding."""
        context, store = self._context, self._context.store
        for page in report.pages:
            store.add_page(*page)
        findings = [event.finding for event in report.events if isinstance(event, e.Found)]
        self._theirs |= {finding.id: finding for finding in findings}
        admitted = ((row, finding) for finding in findings if (row := self._admits(finding)))
        found = list(renumbered(store.state, admitted, count(store.state.next_finding)))
        spending = [event for event in report.events if isinstance(event, Spending)]
        self._calls += [event.id for event in spending if isinstance(event, e.CallSent)]
        store.commit(*found, *spending)
        for event in report.events:
            if isinstance(event, e.DoubtsSettled):
                store.commit(structs.replace(event, findings=self._ours(event.findings)))
            elif isinstance(event, e.Withdrawn) and (wrong := self._ours(event.findings)):
                store.decide(
                    f"Rejected {len(wrong)} of a worker's values: {event.reason}",
                    [structs.replace(event, findings=wrong)],
                )
        store.commit(*(ours for event in report.events for ours in self._translate(event)))
        context.gained += len(found)

    def charge_lost_calls(self) -> None:
        """Charge the estimated cost of the calls that were under way when the shard was last heard of."""
        store = self._context.store
        lost = [(call, cost) for call in self._calls if (cost := store.state.calls_under_way.get(call))]
        store.commit(*(event for call, cost in lost for event in (e.CallEnded(call), cost)))

    def _admits(self, finding: Finding) -> Row | None:
        """The row that a worker's finding belongs to, or None if the finding may no longer be filed."""
        row = self._context.row(finding.row)
        if row and not refusal(self._context, self._goal, row, finding.column, finding.value, finding.source):
            return row
        return None

    def _ours(self, numbers: Iterable[int]) -> tuple[int, ...]:
        """The numbers under which a shard's findings were filed here."""
        coverage = self._context.state.coverage
        return tuple(
            ours.id
            for theirs in map(self._theirs.__getitem__, numbers)
            if (row := self._context.row(theirs.row))
            for ours in coverage.standing(row, theirs.column)
            if (ours.source, ours.value) == (theirs.source, theirs.value)
        )

    def _translate(self, event: e.Event) -> Iterator[e.Event]:
        """A worker's event as it is to be logged here, if at all."""
        context, state = self._context, self._context.state
        match event:
            case e.Stepped():
                yield structs.replace(event, task=context.task.id)
            case e.Noted() if event.text not in state.notes:
                yield event
            case e.RecipeLearned() if event.id not in state.recipes and event.id not in state.dropped_recipes:
                yield event
            case e.RecipeDropped() if event.id in state.recipes:
                yield event
            case e.RecipeQuestioned():  # it is checked here too, on what every shard has read by it
                yield event
            case e.Looked(final=True) if row := context.row(event.row):
                if columns := tuple(column for column in event.columns if column in context.wanted(row.id)):
                    yield structs.replace(event, columns=columns, version=row.version)
            case e.Chosen(finding=int(number)):
                yield from (structs.replace(event, finding=ours) for ours in self._ours([number]))

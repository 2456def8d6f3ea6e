"""A model checks the table against the question: which rows belong, and how the values were read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec import structs
from pydantic import BaseModel

from searchos_nb.agents import changes, dispatch
from searchos_nb.agents.agent import Agent
from searchos_nb.agents.context import cite, clip, table_view
from searchos_nb.errors import ModelError
from searchos_nb.extract import locate
from searchos_nb.extract.model import describe, fenced, messages
from searchos_nb.state import Finding, State, estimate_rows
from searchos_nb.state import events as e

AUDITS = 2  # a second one checks the rows that the first sent for
SPOT_CHECKS = 10  # for each column, of values that no recipe read
ROOM = 24_000


class Drop(BaseModel):
    row: int
    reason: str


class Trim(BaseModel):
    row: int
    column: str
    keep: str


class Audit(BaseModel):
    drop: list[Drop] = []
    merge: list[list[int]] = []
    trim: list[Trim] = []
    wrong: list[int] = []
    queries: list[str] = []


async def audit(agent: Agent) -> str:
    run, samples = agent.run, {finding.id: finding for finding in _spot_checks(agent.run.state)}
    verdict = await _consult(agent, list(samples.values()))
    run.store.commit(*_row_events(run.state, verdict))
    for finding in filter(None, map(samples.get, verdict.wrong)):
        if _shown_on_our_word(run.state, finding):
            row = run.state.coverage.rows[finding.row]
            run.store.commit(*changes.reject(run.state, row, finding.column, finding.value))
    for trim in verdict.trim:
        run.store.commit(*_trim(run.state, trim))
    audits = 1 + sum(
        entry.task.job == "audit" and entry.state == "done" for entry in run.state.frontier.entries.values()
    )
    seeks = verdict.queries and audits < AUDITS and not run.state.plan.rows_given
    run.store.commit(e.RowsSought(tuple(verdict.queries[:4])) if seeks else e.Reached("audit"))
    return f"{len(verdict.drop)} dropped, {len(verdict.merge)} merged, {len(verdict.wrong)} doubted"


async def vet_rows(agent: Agent) -> None:
    """Rows from several pages hold aliases and strays, each of which would cost a look-up of its own."""
    state = agent.run.state
    rows, key = state.coverage.shown(), state.plan.main.key[0]
    pages = {winner.source for row in rows if (winner := row.cell(key).verdict.winner)}
    if len(pages) > 1 and any(dispatch.open_columns(state, row) for row in rows):
        with suppress(ModelError):  # the audit proper is still to come
            verdict = await _consult(agent, [])
            agent.run.store.commit(*_row_events(agent.run.state, verdict))


async def _consult(agent: Agent, samples: Sequence[Finding]) -> Audit:
    run = agent.run
    assert run.models
    coverage, plan, room = run.state.coverage, run.state.plan, min(ROOM, run.models.room("orchestrator") // 2)
    if plan.rows_given:
        count = "The rows were given: leave them alone."
    elif len(coverage.shown()) == plan.limit:
        count = "The table has as many rows as were asked for."
    else:
        count = f"Rows: {len(coverage.shown())}. Estimated from overlap: {estimate_rows(coverage) or 'unknown'}."
    read = "\n".join(
        f"{coverage.name(coverage.rows[f.row])}, {plan.name(f.column)}: {cite(run.state, f)}" for f in samples
    )
    parts = (
        describe(run.goal()),
        count,
        fenced(table_view(run.state, room * 2 // 3)),
        read and f"How values were read:\n{fenced(clip(read, room // 3, flat=False))}",
    )
    await agent.step("think", "Checking the table against the question")
    return await run.models.ask("orchestrator", messages(__package__, ("audit",), *parts), Audit, max_tokens=3000)


def _shown_on_our_word(state: State, finding: Finding) -> bool:
    """The user may have had their say on a cell while the model thought."""
    if not (row := state.coverage.rows.get(finding.row)) or finding.column in state.plan.table(row.table).key:
        return False
    cell = row.cell(finding.column)
    return cell.verdict.winner == finding and not cell.pin and not cell.ruling


def _trim(state: State, trim: Trim) -> Iterator[e.Event]:
    """Cut a remark off a text value. What is kept is a part of the same words on the same page."""
    plan, row = state.plan, state.coverage.rows.get(trim.row)
    column = next((c for c in plan.shown if plan.name(c) == trim.column and plan.columns[c].type == "text"), None)
    holder = state.coverage.holder(row, column) if row and column else None
    old = holder.cell(column).verdict.winner if holder and column else None
    if old and old.method == "verbatim" and _shown_on_our_word(state, old) and (span := locate(old.raw, trim.keep)):
        kept = old.raw[span.start : span.end]
        new = structs.replace(old, id=state.next_finding, value=kept, raw=kept, offset=old.offset + span.start)
        yield from (e.Withdrawn((old.id,), "It held a remark besides the value."), e.Found(new))


def _spot_checks(state: State) -> Iterator[Finding]:
    """Of each recipe's values for a column, the first and the last: the one that it was learned on, and a sibling."""
    groups: dict[tuple[str | None, str], list[Finding]] = {}
    for row in dispatch.standing_rows(state):
        for column, cell in row.cells.items():
            if (winner := cell.verdict.winner) and not cell.pin and not cell.ruling:
                groups.setdefault((winner.recipe, column), []).append(winner)
    for (recipe, _), findings in groups.items():
        yield from (findings[0], findings[-1]) if recipe else findings[:SPOT_CHECKS]


def _row_events(state: State, verdict: Audit) -> Iterator[e.Event]:
    """A row that the user gave or touched is theirs."""
    names = {row.id: state.coverage.name(row) for row in state.coverage.shown()}
    found = (row for row in state.coverage.shown() if row.origin == "found")
    ours = {row.id for row in found if not any(cell.pin for cell in row.cells.values())}
    gone: set[int] = set()
    for drop in (drop for drop in verdict.drop if drop.row in ours - gone):
        gone.add(drop.row)
        yield from (e.RowDropped(drop.row, drop.reason), e.Noted(f"Left out {names[drop.row]}: {drop.reason}"))
    for kept, *aliases in (group for group in verdict.merge if group and group[0] in names.keys() - gone):
        for alias in (alias for alias in aliases if alias in ours - gone and alias != kept):
            gone.add(alias)
            yield from (e.RowsMerged(kept, alias), e.Noted(f"Took {names[alias]} as another name for {names[kept]}."))

"""A model's second thoughts: weighing conflicts, and auditing the table against the question."""

from collections import Counter
from collections.abc import Iterator

from pydantic import BaseModel

from searchos_nb.agents import changes, dispatch
from searchos_nb.agents.agent import Agent
from searchos_nb.agents.context import clip, table_view
from searchos_nb.extract.model import describe, fenced, messages
from searchos_nb.state import Finding, State, estimate_rows
from searchos_nb.state import events as e
from searchos_nb.values import show
from searchos_nb.web import host_of

AUDITS = 2  # a second one checks the rows that the first sent for
SPOT_CHECKS = 10  # for each column, of values that no recipe read
BAD_SOURCE = 3  # wrong values, if they are also most of a host's


class Ruling(BaseModel):
    finding: int
    reason: str


class Rulings(BaseModel):
    rulings: list[Ruling] = []


class Drop(BaseModel):
    row: int
    reason: str


class Audit(BaseModel):
    drop: list[Drop] = []
    merge: list[list[int]] = []
    wrong: list[int] = []
    queries: list[str] = []


def _cite(state: State, finding: Finding) -> str:
    source, column = state.coverage.sources[finding.source], state.plan.columns[finding.column]
    about = "; ".join(
        filter(
            None, (source.host, clip(source.title or source.url, 70), source.published, finding.section, finding.label)
        )
    )
    quote = finding.quote[max(0, finding.offset - 100) : finding.offset + len(finding.raw) + 70]
    return f"#{finding.id} {show(finding.value, column)} ({about}): {clip(quote, 300)}"


async def arbitrate(agent: Agent) -> str:
    run = agent.run
    assert run.models
    coverage = run.state.coverage
    cells = [
        (row, column) for row in filter(None, map(agent.row, agent.task.rows)) for column in dispatch.unweighed(row)
    ]
    cases, room = [], run.models.room("orchestrator") // 2
    for row, column in cells:
        case = "\n".join(_cite(run.state, finding) for finding in coverage.active(row, column)[:8])
        cases.append(f"{coverage.name(row)}, {coverage.plan.name(column)}:\n{case}")
        if (room := room - len(cases[-1].encode())) < 0:
            break
    cells = cells[: len(cases)]  # the rest come round again
    await agent.step("think", f"Weighing {len(cells)} conflicts")
    prompt = messages(__package__, ("arbitrate",), describe(run.goal()), fenced("\n\n".join(cases)))
    reasons = {r.finding: r.reason for r in (await run.models.ask("orchestrator", prompt, Rulings)).rulings}
    for row, column in cells:
        chosen = next((finding for finding in row.cell(column).findings if finding in reasons), None)
        reason = "The sources do not settle it." if chosen is None else reasons[chosen]
        run.store.commit(e.Chosen(row.id, column, chosen, reason=reason))
    _block_bad_sources(agent)
    return f"{len(reasons)} of {len(cells)} settled"


async def audit(agent: Agent) -> str:
    run = agent.run
    assert run.models
    room = min(24_000, run.models.room("orchestrator") // 2)
    samples = {finding.id: finding for finding in _spot_checks(run.state)}
    coverage = run.state.coverage
    read = "\n".join(
        f"{coverage.name(coverage.rows[f.row])}, {coverage.plan.name(f.column)}: {_cite(run.state, f)}"
        for f in samples.values()
    )
    estimate = estimate_rows(run.state.coverage)
    count = f"Rows: {len(run.state.coverage.shown())}. Estimated from overlapping sources: {estimate or 'unknown'}."
    if len(coverage.shown()) == run.state.plan.limit:
        count = "The table has as many rows as were asked for."
    rows = "The rows were given: leave them alone." if run.state.plan.rows_given else count
    table = table_view(run.state, room * 2 // 3)
    await agent.step("think", "Checking the table against the question")
    parts = (
        describe(run.goal()),
        rows,
        fenced(table),
        f"How values were read:\n{fenced(clip(read, room // 3, flat=False))}",
    )
    verdict = await run.models.ask("orchestrator", messages(__package__, ("audit",), *parts), Audit, max_tokens=3000)

    state = run.state
    again = (
        sum(entry.task.job == "audit" and entry.state == "done" for entry in state.frontier.entries.values()) + 1
        < AUDITS
    )
    run.store.commit(*_row_events(state, verdict))
    for finding in filter(None, map(samples.get, verdict.wrong)):
        if not (row := state.coverage.rows.get(finding.row)):
            continue
        cell = row.cell(finding.column)  # the user may have had their say while the model thought
        ours = cell.verdict.winner == finding and not cell.pin and not cell.ruling
        if ours and finding.column not in state.plan.table(row.table).key:
            run.store.commit(*changes.reject(state, row, finding.column, finding.value))
    _block_bad_sources(agent)
    if verdict.queries and again and not state.plan.rows_given:
        run.store.commit(e.RowsSought(tuple(verdict.queries[:4])))
    else:
        run.store.commit(e.Reached("audit"))
    return f"{len(verdict.drop)} dropped, {len(verdict.merge)} merged, {len(verdict.wrong)} doubted"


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


def _block_bad_sources(agent: Agent) -> None:
    """By a count and not by a model's word, so that no page can have another site blocked."""
    run, coverage = agent.run, agent.run.state.coverage
    given: Counter[str] = Counter()
    wrong: Counter[str] = Counter()
    for finding in coverage.findings.values():
        row, host = coverage.rows[finding.row], coverage.sources[finding.source].host
        cell = row.cell(finding.column)
        winner = cell.verdict.winner
        outvoted = winner and finding in cell.verdict.rivals and not cell.in_conflict and not cell.pin
        given[host] += finding.column not in coverage.plan.table(row.table).key
        wrong[host] += bool(outvoted and winner and coverage.sources[winner.source].host != host)
    winners = (row.cell(column).verdict.winner for row in coverage.shown() for column in coverage.plan.main.key)
    listings = {coverage.sources[winner.source].host for winner in winners if winner}  # the rows rest on these
    named = {*map(host_of, run.web.seeds), *run.settings.allow, *listings, ""}
    for host, count in wrong.items():
        if count >= BAD_SOURCE and 2 * count > given[host] and host not in named and host not in coverage.blocked:
            reason = f"{count} of its {given[host]} values lost to other sources."
            run.store.commit(e.Blocked(host, reason), e.Noted(f"Stopped using {host}: {reason}"))

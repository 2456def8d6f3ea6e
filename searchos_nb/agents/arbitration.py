"""A model weighs conflicting values. Code blocks a site that keeps losing."""

from collections import Counter

from pydantic import BaseModel

from searchos_nb.agents import dispatch
from searchos_nb.agents.agent import Agent
from searchos_nb.agents.context import cite
from searchos_nb.extract.model import describe, fenced, messages
from searchos_nb.state import events as e
from searchos_nb.web import host_of

BAD_SOURCE = 3  # lost values, if they are also most of a host's


class Ruling(BaseModel):
    finding: int
    reason: str


class Rulings(BaseModel):
    rulings: list[Ruling] = []


async def arbitrate(agent: Agent) -> str:
    run = agent.run
    assert run.models
    coverage = run.state.coverage
    cells = [
        (row, column) for row in filter(None, map(agent.row, agent.task.rows)) for column in dispatch.unweighed(row)
    ]
    cases, room = [], run.models.room("orchestrator") // 2
    for row, column in cells:
        case = "\n".join(cite(run.state, finding) for finding in coverage.active(row, column)[:8])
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

"""The only way from a claim to a finding. Here the user's edits turn late answers away."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace

from searchos_nb.agents.agent import Agent
from searchos_nb.agents.namesakes import tell_apart
from searchos_nb.agents.run import Opened, Run
from searchos_nb.extract import Claim, Goal, Sighting
from searchos_nb.extract.names import loose_name
from searchos_nb.state import Finding, Row, shape_of
from searchos_nb.state import events as e
from searchos_nb.values import compare, show

BREATH = 50  # sightings between pauses, so that a long table does not hold up an edit
MOST_ROWS = 50_000


async def record(
    agent: Agent,
    goal: Goal,
    page: Opened,
    sightings: Sequence[Sighting],
    *,
    subject: int | None = None,
    add_rows: bool = False,
) -> int:
    """File each sighting under the row that it names, or under `subject` if it names none. Gives how many were."""
    run, filed = agent.run, 0
    if sightings:
        run.keep(page)
    if add_rows:
        tell_apart(run, _rekeyed(run, goal), sightings)
    goal = _rekeyed(run, goal)
    for count, sighting in enumerate(sightings, 1):
        if run.state.coverage.is_blocked(page.source.host):
            break
        if any(column in sighting.claims for column in goal.key):
            row = _named_row(run, goal, sighting)
        else:
            row = None if subject is None else agent.row(subject)
        if row and not row.dropped and not _renamed(run, goal, row, sighting):
            _file(agent, goal, page, sighting, row, [])
            filed += 1
        elif row is None and add_rows and all(column in sighting.claims for column in goal.table.key):
            filed += _add_row(agent, goal, page, sighting)
        if count % BREATH == 0:
            await asyncio.sleep(0)
    return filed


def _rekeyed(run: Run, goal: Goal) -> Goal:
    """The goal with the table's present key, which `tell_apart` may have widened."""
    plan = run.state.plan
    return goal if plan.context == goal.plan.context else run.goal(goal.table.name)


def _add_row(agent: Agent, goal: Goal, page: Opened, sighting: Sighting) -> bool:
    state = agent.run.state
    if state.next_row >= MOST_ROWS:
        agent.run.note(f"Rows past the first {MOST_ROWS:,} were left out. Narrow the question.", serious=True)
        return False
    key = tuple(sighting.claims[column].value for column in goal.table.key)
    added = e.RowAdded(state.next_row, goal.table.name, key, "found", sighting.url)
    _file(agent, goal, page, sighting, Row(added.id, added.table, key, "found"), [added])
    return True


def _named_row(run: Run, goal: Goal, sighting: Sighting) -> Row | None:
    coverage, claims = run.state.coverage, sighting.claims
    if not all(column in claims for column in goal.key):
        return None
    key = tuple(claims[column].value if column in claims else None for column in goal.table.key)
    if row := coverage.find(goal.table.name, key):
        return row
    if None not in key and goal.plan.context and not goal.plan.rows_given:  # a namesake that is not a row yet
        return None
    # The user's spelling of a name may differ from a page's. Only one row may fit.
    namesakes = _supplied_rows(run, goal).get(_name(goal, sighting), ())
    fitting = [row for row in namesakes if _in_context(goal, row, sighting)]
    return fitting[0] if len(fitting) == 1 else None


def _renamed(run: Run, goal: Goal, row: Row, sighting: Sighting) -> bool:
    """Whether the sighting is of a key that the user has changed: it then belongs to no row, old or new."""
    if not row.version or not all(column in sighting.claims for column in goal.key):
        return False
    return _name(goal, sighting) != loose_name(run.state.coverage.name(row)) or not _in_context(goal, row, sighting)


def _name(goal: Goal, sighting: Sighting) -> str:
    return loose_name(" ".join(show(sighting.claims[column].value, goal.columns[column]) for column in goal.key))


def _in_context(goal: Goal, row: Row, sighting: Sighting) -> bool:
    return all(
        compare(sighting.claims[column].value, value, goal.columns[column]) != "different"
        for column, value in zip(goal.table.key, row.key, strict=True)
        if column in goal.plan.context and column in sighting.claims and value is not None
    )


def _supplied_rows(run: Run, goal: Goal) -> dict[str, list[Row]]:
    coverage = run.state.coverage
    growing = goal.table is not goal.plan.main or bool(goal.plan.context)
    when = (goal.table.name, run.last_edit, run.state.next_row if growing else 0)
    if when not in run.names:
        run.names = {when: {}}
        for row in coverage.rows.values():
            if (
                row.table == goal.table.name
                and (row.origin != "found" or goal.plan.context)
                and row.merged_into is None
            ):
                run.names[when].setdefault(loose_name(coverage.name(row)), []).append(row)
    return run.names[when]


def _file(agent: Agent, goal: Goal, page: Opened, sighting: Sighting, row: Row, events: list[e.Event]) -> None:
    run, next_id = agent.run, agent.run.state.next_finding
    agent.gained += len(events)
    for column, claim in _admissible(run, goal, row, sighting):
        cell, active = row.cell(column), run.state.coverage.active(row, column)
        same = [f for f in active if compare(f.value, claim.value, goal.columns[column]) == "same"]
        if cell.wants_value and cell.verdict.winner and column not in goal.table.key:  # it is being rechecked
            stale = tuple(f.id for f in active if f.source == page.source.id and f not in same)
            events.append(e.Withdrawn(stale, "The page was read again after a correction."))
            if not (cell.wants_second_opinion and any(finding.source == page.source.id for finding in same)):
                events.append(e.Looked(row.id, (column,), "not_found", "Rechecked.", version=row.version))
        if not any(finding.source == page.source.id for finding in same):
            agent.gained += not active and column not in goal.table.key
            events.append(e.Found(_finding(next_id, goal, page, row, column, claim)))
            next_id += 1
    for column, why in sighting.unreadable.items():
        agent.reasons[row.id, column] = f"{page.source.url} has {why}"
    if events:
        run.store.commit(*events)


def _admissible(run: Run, goal: Goal, row: Row, sighting: Sighting) -> Iterator[tuple[str, Claim]]:
    coverage = run.state.coverage
    for name, claim in sighting.claims.items():
        now, then = coverage.plan.columns.get(name), goal.plan.columns[name]
        if (
            now is None
            or replace(then, name=now.name, format=now.format) != now
            or (name in goal.plan.context and row.origin != "found")
        ):
            continue
        if not row.cell(name).pin and not coverage.is_rejected(row, name, claim.value):
            yield name, claim


def _finding(finding_id: int, goal: Goal, page: Opened, row: Row, column: str, claim: Claim) -> Finding:
    text = page.document.text
    return Finding(
        id=finding_id,
        row=row.id,
        column=column,
        value=claim.value,
        raw=text[claim.raw.start : claim.raw.end],
        quote=text[claim.quote.start : claim.quote.end],
        source=page.source.id,
        start=claim.quote.start,
        offset=claim.raw.start - claim.quote.start,
        method=claim.method,
        confidence=claim.confidence,
        shape=shape_of(goal.plan.columns[column]),
        label=claim.label,
        section=page.section_at(claim.raw.start),
        how=claim.how,
        page=page.document.page_number(claim.raw.start),
        recipe=claim.recipe,
        version=row.version,
    )

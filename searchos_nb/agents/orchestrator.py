"""The decisions about the whole: the plan, the row set, the user's words, and giving up."""

from searchos_nb.agents import changes, dispatch
from searchos_nb.agents.agent import Agent
from searchos_nb.agents.audit import vet_rows
from searchos_nb.agents.explore import explore
from searchos_nb.agents.run import Run
from searchos_nb.agents.search import CUT_SHORT, browse
from searchos_nb.agents.sensors import Looped
from searchos_nb.agents.survey import survey
from searchos_nb.extract import Amendment
from searchos_nb.extract.names import loose_name
from searchos_nb.state import Plan, State
from searchos_nb.state import events as e
from searchos_nb.state.frontier import Job
from searchos_nb.web import host_of

STAGES: dict[Job, e.Stage] = {"plan": "plan", "rows": "rows", "refresh": "refresh", "audit": "audit", "write": "write"}


async def plan(agent: Agent) -> str:
    run = agent.run
    await agent.step("think", "Reading the question")
    drafted, rows, caveats = await run.judge.draft(run.state.request)
    run.store.commit(e.Planned(drafted))
    notes = [e.Noted(caveat, serious=True) for caveat in caveats]
    run.store.commit(*changes.add_rows(run.state, rows, given=True), *notes, e.Reached("plan"))
    return ""


async def find_rows(agent: Agent) -> str:
    run, earlier = agent.run, set(agent.run.state.notes)
    await run.skills.shortlist(run.state.request.question)
    if run.state.plan.kind == "survey":
        await survey(agent)
        complete = False
    else:
        complete = await _seek_rows(agent)
    # A gap that a failure left belongs to the stage, which `resume` tries again.
    gaps = [text for text, serious in run.state.notes.items() if agent.fault and serious and text not in earlier]
    if agent.fault and (gaps or not (complete and agent.gained)):
        missing = " ".join(gaps) or "Rows may be missing." * bool(run.state.coverage.rows)
        reached = e.Reached("rows", "failed", run.settings.redact(f"{missing} {agent.fault}".strip()))
    elif agent.gained or run.state.coverage.shown() or run.state.plan.kind == "survey":  # a survey notes its own gaps
        reached = e.Reached("rows")
    else:
        reached = e.Reached("rows", "not_found", _nothing_listed(agent))
    run.store.commit(*map(e.NoteCleared, gaps), reached)
    return f"{len(run.state.coverage.shown())} rows"


async def _seek_rows(agent: Agent) -> bool:
    """Gives whether a judge found the list whole."""
    run = agent.run
    listing = await explore(agent, run.state.row_queries or run.state.plan.queries or (run.state.request.question,))
    if run.models and not listing.complete and (agent.opened or not agent.fault):
        try:
            last_words = await browse(agent, [*listing.follow, *listing.queries])
        except Looped:
            if not agent.gained:
                raise
            last_words = CUT_SHORT
        if run.state.coverage.rows and len(run.state.coverage.shown()) != run.state.plan.limit:
            run.note(
                f"No one source listed all the rows. The search ended: {last_words}", serious=last_words == CUT_SHORT
            )
    if run.models:
        await vet_rows(agent)
    return listing.complete


def _nothing_listed(agent: Agent) -> str:
    if reasons := [note for note, serious in agent.run.state.notes.items() if serious]:
        return " ".join(reasons)
    found = f"None of the {agent.opened} pages read lists the rows" if agent.opened else "The search found no pages"
    return f"{found}. Reword the question, name a page or folder in sources=, or give the rows."


async def steer(agent: Agent) -> str:
    run, text = agent.run, agent.task.brief
    await agent.step("think", text)
    names = [run.state.coverage.name(row) for row in run.state.coverage.shown()]
    amendment = await run.judge.amend(run.state.request.question, run.state.plan, names, text)
    asks = dispatch.unanswered(run.state)[text].kind == "ask"
    if events := _extend(run.state, amendment) + ([] if asks else _narrow(run.state, amendment, text)):
        run.store.edit(f"said {text}", events)
    reply = amendment.reply or ("Done." if events else "Nothing needed to change.")
    run.store.commit(e.Said("progress" if asks else "reply", reply, to=text))
    return reply


def _extend(state: State, amendment: Amendment) -> list[e.Event]:
    events = changes.add_rows(state, amendment.rows)
    shown = set(map(state.plan.name, state.plan.shown))
    for column in {column.name: column for column in amendment.columns if column.name not in shown}.values():
        events += changes.add_column(state, column)[1]
    if amendment.seek:
        events += [e.RowsSought(tuple(amendment.seek)), e.Reached("audit", None)]
    return events


def _narrow(state: State, amendment: Amendment, text: str) -> list[e.Event]:
    """Only a steer narrows the table. A follow-up question leaves what is there."""
    plan, coverage = state.plan, state.coverage
    events: list[e.Event] = [e.ColumnDropped(name) for name in amendment.drop_columns if name not in plan.main.key]
    unwanted = set(map(loose_name, amendment.drop_rows))
    events += [e.RowDropped(row.id, text) for row in coverage.shown() if loose_name(coverage.name(row)) in unwanted]
    # The model has seen names from pages, so only a site that the user's own words point at is blocked.
    hosts = (host_of(host if "//" in host else f"https://{host}") for host in amendment.block)
    events += [e.Blocked(host, text) for host in hosts if host and max(host.split("."), key=len) in text.lower()]
    rescoped = amendment.conditions is not None or amendment.ranking is not None
    guidance = amendment.guidance or text * rescoped
    if (
        rescoped
        and _may_widen(plan, amendment)
        and any(r.recipe.get("checks") or r.recipe.get("limit") for r in state.recipes.values())
    ):
        events.append(e.RowsSought())  # a recipe has left out rows that may now qualify
    narrowed = e.Narrowed(
        plan.conditions if amendment.conditions is None else tuple(amendment.conditions),
        *(amendment.ranking or (plan.order, plan.descending, plan.limit)),
        (*plan.guidance, guidance) if guidance else plan.guidance,
    )
    if narrowed != e.Narrowed(plan.conditions, plan.order, plan.descending, plan.limit, plan.guidance):
        events.append(narrowed)
    for column in (name for name in amendment.reread if name in plan.columns and name not in plan.main.key):
        events += changes.reread(state, column, text)
    return events


def _may_widen(plan: Plan, amendment: Amendment) -> bool:
    dropped = amendment.conditions is not None and not set(plan.conditions) <= set(amendment.conditions)
    return dropped or bool(plan.limit and amendment.ranking)


def close_gaps(agent: Agent) -> str:
    """Search agents have stopped gaining, so cells keep the verdict of their first look."""
    for row in agent.task.rows:
        agent.give_up(row)
    return "Not started: the last search agents found nothing."


def abandon(agent: Agent, reason: str) -> None:
    """A task has used up its attempts. Record that, or it would be dispatched again."""
    task, store = agent.task, agent.run.store
    if task.job in STAGES:
        store.commit(e.Reached(STAGES[task.job], "failed", reason))
    elif task.job in ("steer", "answer"):
        store.commit(e.Said("reply", f"This could not be done. {reason}", to=task.brief, failed=True))
    for row in task.rows:
        agent.give_up(row)
        if task.job == "arbitrate" and (standing := agent.row(row)):
            store.commit(*(e.Chosen(row, column, None, reason=reason) for column in dispatch.unweighed(standing)))


def abandon_all(run: Run, reason: str, *, failed: bool) -> None:
    """The run cannot go on. Out of budget, cells stay empty; otherwise they could not be looked up."""
    state = run.state
    events: list[e.Event] = [
        e.Said("reply", f"This could not be done. {reason}", to=text, failed=True)
        for text in dispatch.unanswered(state)
    ]
    if failed and "plan" not in state.stages:
        events.append(e.Reached("plan", "failed", reason))
    for row in dispatch.standing_rows(state) if failed else ():
        if columns := tuple(dispatch.open_columns(state, row)):
            events.append(e.Looked(row.id, columns, "failed", reason, version=row.version))
    run.store.commit(*events)

"""Starting a session, or attaching to the one that the same call made before."""

import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from babel.dates import format_timedelta
from msgspec import structs

from searchos_nb.errors import BadInput
from searchos_nb.extract.plans import plain_plan
from searchos_nb.session import attachment, background, workspace
from searchos_nb.session.arguments import Columns, as_rows, check_budget, is_blank, make_request, read_key
from searchos_nb.session.frames import Frames
from searchos_nb.session.overlay import Overlay
from searchos_nb.session.remembered import remember
from searchos_nb.session.repeats import Repeats
from searchos_nb.session.runner import Runner, overlaid
from searchos_nb.session.session import Session
from searchos_nb.session.transfer import inherit
from searchos_nb.settings import Budget, EffortName, Settings
from searchos_nb.state import Request, Store
from searchos_nb.state import events as e
from searchos_nb.state.coverage import key_identity
from searchos_nb.values import coerce

if TYPE_CHECKING:
    from searchos_nb.agents.scheduler import Crew

AGAIN = "fresh=True starts again."
RELATIVES = 5  # earlier sessions from which finished rows are taken over
NOT_STARTED = e.StatusChanged("paused", "Not started. resume() starts.")


def research(
    question: str,
    columns: Columns | None = None,
    key: str | Sequence[str] | None = None,
    rows: Any = None,
    *,
    model: str | None = None,
    sources: Any = None,
    allow: Sequence[str] | None = None,
    block: Sequence[str] | None = None,
    effort: EffortName | None = None,
    agents: int | None = None,
    budget: Budget | None = None,
    start: bool = True,
    fresh: bool = False,
    **options: Any,
) -> Session:
    """Research a question in the background, and return its session at once.

    columns: a dict of names and types, or a list of names or of `Column`. Left out, they are read from the question.
    key: the columns that tell rows apart; the first, if left out.
    rows: the keys of the rows, which need `columns`. With them, no others are sought.
    model: a litellm name, or "local" for the embedded judge.
    sources: search services, folders, files and URLs. `allow` and `block` are lists of hosts.
    start: False only drafts the plan; `resume()` starts.
    fresh: start again, where the same call would attach to the session that it made before.
    options: any other setting.
    """
    check_budget(budget)
    chosen = {"model": model, "sources": sources, "allow": allow, "block": block, "effort": effort, "agents": agents}
    settings = Settings.read(**chosen, budget=budget, **options)
    request = make_request(question, columns, key, rows_given=rows is not None)
    if rows is not None and not (rows := as_rows(rows)):
        raise BadInput("rows= is empty. Leave it out to have the rows found.")
    return begin(request, _first_events(request, rows or []), settings, start=start, fresh=fresh)


def _first_events(request: Request, rows: list[object]) -> list[e.Event]:
    plan = plain_plan(request)
    events: list[e.Event] = [e.Planned(plan)] if plan.columns else []
    keys: dict[object, int] = {}
    for row in rows:
        key = read_key(plan, row)
        if (name := key_identity(plan.main.name, key)) not in keys:
            events.append(e.RowAdded(keys.setdefault(name, len(keys)), plan.main.name, key, "given"))
        for column, value in row.items() if isinstance(row, Mapping) else ():
            if column in plan.columns and column not in plan.main.key and not is_blank(value):
                events.append(e.Pinned(keys[name], column, coerce(value, plan.columns[column]), given=True))
    return events


def begin(
    request: Request,
    events: list[e.Event],
    settings: Settings,
    *,
    start: bool,
    fresh: bool,
    frames: Overlay | None = None,
    held: Iterable[int] = (),
    crew: "Crew | None" = None,
) -> Session:
    """`events` state the plan and rows that came with the call. A trial leaves the `held` rows alone."""
    given = {event.column for event in events if isinstance(event, e.Pinned)}
    private = tuple(column.name for column in request.columns if column.name in {*given, *request.private})
    request = structs.replace(request, private=private, options=remember(settings))
    home, stem, held = settings.home, workspace.stem_for(request, events), frozenset(held)
    blobs = [attachment.pack(frames)] if frames else []
    with workspace.turn(home):
        path = (not fresh and workspace.find(home, stem, request)) or workspace.next_path(home, stem)
        runner = workspace.open_runner(path, settings)
        store, is_new = runner.store, runner.store.writable and not runner.state.step
        if is_new:
            trial = [e.Held(tuple(sorted(held)))] if held else []
            store.commit(e.Started(request), e.BudgetSet(settings.budget), *events, *trial, NOT_STARTED, blobs=blobs)
        if is_new and request.rows_given and not fresh:
            for relative in islice(workspace.relatives(home, stem, request), RELATIVES):
                _take_over(store, relative)
    if not runner.scheduler.active:
        runner.scheduler.crew = crew
    if is_new:
        store.commit(*[e.StatusChanged("running")] * start)
        runner.start()
    else:
        if blobs and store.writable and store.blob(*blobs[0][:2]) != blobs[0][2]:
            store.commit(blobs=blobs)
        _attach(runner, settings, start, held)
    return session_of(runner, frames)


def session_of(runner: Runner, frames: Frames | None = None) -> Session:
    """Each table that a caller passes has a Session of its own, though two may share their research."""
    if frames is None and isinstance(runner.session, Session):
        return runner.session
    session = runner.session = Session(runner, frames or attachment.frames_of(runner.store))
    return session


def _take_over(store: Store, path: Path) -> None:
    with closing(Store(path, writable=False)) as earlier:
        if rows := inherit(store, earlier):
            age = _age(earlier.state.created)
            print(f"Took {rows:,} of the rows from session {path.stem}, begun {age} ago. {AGAIN}", file=sys.stderr)


def _attach(runner: Runner, settings: Settings, start: bool, held: frozenset[int]) -> None:
    view = "" if runner.store.writable else " Another process is writing it, so this view is read-only."
    age = _age(runner.state.created)
    print(f"Attached to session {runner.store.path.stem}, begun {age} ago.{view} {AGAIN}", file=sys.stderr)
    runner.repeats = Repeats(runner.store, runner.state.step)
    runner.configure(settings)
    if start and runner.store.writable:
        background.call(lambda: _carry_on(runner, settings.budget, held))


def _carry_on(runner: Runner, budget: Budget, held: frozenset[int]) -> None:
    """Only what was cut short goes on. A session that the user stopped, or that spent its budget, stays as it is."""
    state = runner.state
    only_drafted = state.status == "paused" and all(x.task.job == "plan" for x in state.frontier.entries.values())
    new_budget = budget if _is_new(runner, budget) else None
    widened = [e.Held(tuple(sorted(state.held & held)))] if state.held - held else []
    if widened or state.cut_off or only_drafted or state.status == "failed":
        runner.resume(new_budget, *widened)
    elif new_budget and state.status in ("running", "partial"):
        runner.resume(new_budget)
    elif new_budget:
        runner.store.commit(*runner.budgeted(new_budget))


def _is_new(runner: Runner, budget: Budget) -> bool:
    """The budget that a notebook began with must not take back what a later `resume` allowed."""
    if budget in (Budget(), runner.state.budget):
        return False
    earlier = (event.budget for _, _, event in runner.store.records() if isinstance(event, e.BudgetSet))
    return all(overlaid(other, budget) != other for other in earlier)


def _age(moment: float) -> str:
    return format_timedelta(timedelta(seconds=time.time() - moment), locale="en")

"""Starting a session, or attaching to the one that the same call made before."""

import sys
import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from babel.dates import format_timedelta
from msgspec import structs

from searchos_nb.extract.plans import plain_plan
from searchos_nb.session import background, workspace
from searchos_nb.session.arguments import Columns, as_rows, is_blank, make_request, read_key
from searchos_nb.session.session import Session
from searchos_nb.settings import Budget, EffortName, Settings
from searchos_nb.state import Request
from searchos_nb.state import events as e
from searchos_nb.state.coverage import key_identity
from searchos_nb.values import coerce
from searchos_nb.web import check_sources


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
    rows: the keys of the rows. With them, no others are sought.
    model: a litellm name, or "local" for the embedded judge.
    sources: search services, folders, files and URLs. `allow` and `block` are lists of hosts.
    start: False only drafts the plan; `resume()` starts.
    fresh: start again, where the same call would attach to the session that it made before.
    options: any other setting.
    """
    chosen = {"model": model, "sources": sources, "allow": allow, "block": block, "effort": effort, "agents": agents}
    settings = Settings.read(**chosen, budget=budget, **options)
    request = make_request(question, columns, key, rows_given=rows is not None)
    return begin(
        request, _first_events(request, [] if rows is None else as_rows(rows)), settings, start=start, fresh=fresh
    )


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


def begin(request: Request, events: list[e.Event], settings: Settings, *, start: bool, fresh: bool) -> Session:
    check_sources(settings)
    stem = workspace.fingerprint(request, events, settings)
    with workspace.lock:
        earlier = [] if fresh else workspace.numbered(settings, stem)
        session = workspace.open_session(earlier[-1] if earlier else workspace.next_path(settings, stem), settings)
        if session._store.state.step or session.read_only:
            return _attach(session, settings, start)
        options = settings.model_dump(mode="json", include=set(workspace.REMEMBERED))
        status = e.StatusChanged("running") if start else e.StatusChanged("paused", "Not started. resume() starts.")
        session._store.commit(
            e.Started(structs.replace(request, options=options)), e.BudgetSet(settings.budget), *events, status
        )
    session._scheduler.expect_work()
    background.soon(session._scheduler.wake)
    return session


def _attach(session: Session, settings: Settings, start: bool) -> Session:
    with session.read() as state:
        age = format_timedelta(timedelta(seconds=time.time() - state.created), locale="en")
        only_drafted = state.status == "paused" and all(x.task.job == "plan" for x in state.frontier.entries.values())
        new_budget = settings.budget not in (Budget(), state.budget)
        carries_on = (
            state.cut_off or only_drafted or state.status == "failed" or (new_budget and state.status == "partial")
        )
    view = " Another process is writing it, so this view is read-only." * session.read_only
    print(f"Attached to session {session.id}, begun {age} ago.{view} fresh=True starts again.", file=sys.stderr)
    if not session.read_only:
        session._settings = session._scheduler.settings = settings
        if start and (carries_on or (new_budget and session.status == "running")):
            session.resume(settings.budget if new_budget else None)
    return session

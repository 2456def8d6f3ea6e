"""Starting a session, or attaching to the one that the same call made before."""

import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from searchos_nb.engine import lifecycle
from searchos_nb.engine.files import file_changes
from searchos_nb.errors import BadInput, StorageError
from searchos_nb.extract.plans import plain_plan
from searchos_nb.report import printable
from searchos_nb.session import attachment, background, editor, stored_settings, workspace
from searchos_nb.session.arguments import Columns, as_rows, check_budget, is_blank, make_request, read_key
from searchos_nb.session.exporting import first_few
from searchos_nb.session.frames import Frames
from searchos_nb.session.overlay import Overlay
from searchos_nb.session.runner import Runner
from searchos_nb.session.session import Session
from searchos_nb.session.stored_settings import remote_sources, settings_to_store
from searchos_nb.session.transfer import copy_settled_rows
from searchos_nb.settings import Budget, EffortName, Settings
from searchos_nb.state import Request, Store
from searchos_nb.state import events as e
from searchos_nb.state.rows import key_identity
from searchos_nb.values import coerce
from searchos_nb.web.source_config import local_path_of

if TYPE_CHECKING:
    from searchos_nb.engine.scheduler import Executor

FRESH_HINT = "fresh=True starts again."
FILES_NAMED = 3
MAX_RELATIVES = 5  # earlier sessions from which finished rows are taken over


def research(
    question: str,
    columns: Columns | None = None,
    key: str | Sequence[str] | None = None,
    rows: Any = None,
    *,
    criteria: str | Sequence[str] | None = None,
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
    """Start to research a question in the background, and return its `Session` at once.

    If you have made the same call before, you get that session back, and it is not paid for again.

    Args:
        question: What you want to know, in words.
        columns: A dict of names and types, or a list of names or `Column`s. By default they come from the question.
        key: The column or columns that tell rows apart. By default, the first.
        rows: The rows to look up, as names, tuples, dicts or a DataFrame. This needs `columns`. By default the
            rows are searched for.
        criteria: Statements that each row must meet, such as "is not a reservoir". They need a model.
        model: A litellm model name, or "local" to work with no key.
        sources: Where to look: search services, folders, files and URLs. By default, the web.
        allow: Open pages only on these hosts.
        block: Never open pages on these hosts.
        effort: How hard to try. It also sets the default budget.
        agents: How many tasks run at once.
        budget: Limits on what the session spends.
        start: False only drafts the plan. `resume()` then starts the work.
        fresh: True starts a new session, and uses nothing from the cache.
        **options: Any other setting.

    Example:
        s = searchos.research(
            "Which lakes in Switzerland are larger than 100 km²?",
            columns={"Lake": "text", "Area (km²)": "number", "Maximum depth (m)": "number"},
            sources=[searchos.sample()],
        ).wait()
    """
    check_budget(budget)
    chosen = {"model": model, "sources": sources, "allow": allow, "block": block, "effort": effort, "agents": agents}
    settings = Settings.read(**chosen, budget=budget, **options)
    request = make_request(question, columns, key, rows_given=rows is not None, criteria=criteria)
    if rows is not None and not (rows := as_rows(rows)):
        raise BadInput("rows= is empty. Leave it out to have the rows found.")
    return start_or_attach(request, _first_events(request, rows or []), settings, start=start, fresh=fresh)


def _first_events(request: Request, rows: list[object]) -> list[e.Event]:
    """The events that state the plan, rows and values that came with a call."""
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


def start_or_attach(
    request: Request,
    events: list[e.Event],
    settings: Settings,
    *,
    start: bool,
    fresh: bool,
    frames: Overlay | None = None,
    held: Iterable[int] = (),
    executor: "Executor | None" = None,
) -> Session:
    """Start a new session for a request, or attach to the one that the same request made before.

    `events` state the plan and rows that came with the call. A trial leaves the `held` rows alone.
    """
    given = {event.column for event in events if isinstance(event, e.Pinned)}
    private = tuple(column.name for column in request.columns if column.name in {*given, *request.private})
    options = settings_to_store(settings) | ({"fresh_since": time.time()} if fresh else {})
    request = structs.replace(request, private=private, options=options)
    home = settings.home
    held = frozenset(held)
    stem = workspace.stem_for(request, events, remote_sources(settings))
    blobs = stored_settings.seals_for_call(request, settings)
    if frames:
        blobs.append(attachment.pack(frames))
    with workspace.lock(home):
        path = (not fresh and workspace.find_session(home, stem, request)) or workspace.next_path(home, stem)
        runner = workspace.open_runner(path, settings)
        store = runner.store
        is_new = runner.store.writable and not runner.state.step
        if is_new:
            trial = [e.Held(tuple(sorted(held)))] if held else []
            lifecycle.draft(store, [e.Started(request), e.BudgetSet(settings.budget), *events, *trial], blobs)
        if is_new and request.rows_given and not fresh:
            for relative in islice(workspace.related_sessions(home, stem, request), MAX_RELATIVES):
                _copy_finished_rows(store, relative, settings)
    repeated_or_keyless = len(frames.rows) - len(set(frames.rows) - {None}) if frames else 0
    if store.writable and repeated_or_keyless != runner.state.uncounted_lines:
        store.commit(e.LinesUncounted(repeated_or_keyless))
    if not runner.scheduler.active:
        runner.scheduler.executor = executor
    if is_new:
        runner.configure(settings)  # the file may have been open here, empty, with other settings
        if start:
            lifecycle.start(store)
        runner.start()
    else:
        if store.writable:
            store.commit(blobs=[blob for blob in blobs if store.blob(*blob[:2]) != blob[2]])
        _attach(runner, settings, start, held)
    return session_of(runner, frames)


def session_of(runner: Runner, frames: Frames | None = None) -> Session:
    """Return a runner's `Session`. Each table that a caller passes gets its own, though two may share a runner."""
    if frames is None and isinstance(runner.session, Session):
        return runner.session
    session = runner.session = Session(runner, frames or attachment.frames_of(runner.store))
    return session


def _copy_finished_rows(store: Store, path: Path, settings: Settings) -> None:
    """Copy the finished rows of an earlier session into a new one, and tell the user."""
    try:
        with workspace.reporting_damage(path):
            earlier = Store(path, writable=False)
    except StorageError:  # a damaged one only has nothing to offer
        return
    with closing(earlier):
        if rows := copy_settled_rows(store, earlier, file_changes(earlier, settings)):
            age = _age(earlier.state.created)
            taken = (
                f"Took {rows:,} of the rows from session {path.stem}, begun {age} ago, with any edits to their cells."
            )
            print(f"{taken} {FRESH_HINT}", file=sys.stderr)


def _attach(runner: Runner, settings: Settings, start: bool, held: frozenset[int]) -> None:
    """Take up a session that the same call made before, and carry it on if it has work left."""
    view = "" if runner.store.writable else " Another process is writing it, so this view is read-only."
    age = _age(runner.state.created)
    print(f"Attached to session {runner.store.path.stem}, begun {age} ago.{view} {FRESH_HINT}", file=sys.stderr)
    runner.configure(settings)
    editor.set_edits_aside(runner)
    if runner.store.writable:
        runner.cap_foreign_budget()
        has_changed_files = _notice_files(runner)
        if start:
            background.call(lambda: _carry_on(runner, settings.budget, held, has_changed_files))


def _notice_files(runner: Runner) -> bool:
    """Tell the user if local files have changed, and have the next run read them first. Return whether any has."""
    changes = file_changes(runner.store, runner.settings)
    state = runner.state
    if not changes.urls:
        changes.mark_as_read(runner.store)
        return False
    background.call(runner.reread_files)
    names = sorted(local_path_of(url).name for url in changes.urls)
    waits = state.status in ("paused", "stopped") and not state.cut_off
    remedy = "resume() reads them again." if waits else "They are read again, and diff() shows what that changes."
    print(printable(f"Files have changed: {first_few(names, FILES_NAMED)}. {remedy}"), file=sys.stderr)
    return True


def _carry_on(runner: Runner, budget: Budget, held: frozenset[int], has_changed_files: bool) -> None:
    """Resume a session that was cut short or is out of date. One that was stopped or spent its budget stays so."""
    state = runner.state
    only_drafted = state.status == "paused" and all(x.task.job == "plan" for x in state.frontier.entries.values())
    new_budget = budget if _is_new_budget(runner, budget) else None
    released = [e.Held(tuple(sorted(state.held_rows & held)))] if state.held_rows - held else []
    was_cut_short = released or state.cut_off or only_drafted or state.status == "failed"
    is_outdated = has_changed_files and state.status in ("done", "partial")
    if was_cut_short or is_outdated or (new_budget and state.status in ("running", "partial")):
        runner.resume(new_budget, *released)
    else:
        runner.set_budget(new_budget)


def _is_new_budget(runner: Runner, budget: Budget) -> bool:
    """Whether a call's budget is one that the session has not had before.

    The budget that a notebook began with must not take back what a later `resume` allowed.
    """
    if budget in (Budget(), runner.state.budget):
        return False
    earlier = (event.budget for event in runner.store.events_of(e.BudgetSet).values())
    return all(other.overlaid(budget) != other for other in earlier if stored_settings.is_sealed(runner.store, other))


def _age(moment: float) -> str:
    from babel.dates import format_timedelta

    return format_timedelta(timedelta(seconds=time.time() - moment), locale="en")

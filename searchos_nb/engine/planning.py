"""The user's words: the question becomes a plan, and a steer or follow-up becomes commands."""

import re
from collections.abc import Collection, Hashable, Iterator
from typing import Literal

from searchos_nb.engine import dispatch
from searchos_nb.engine.context import TaskContext
from searchos_nb.engine.pages import domain_of
from searchos_nb.errors import BadInput
from searchos_nb.extract import Amendment, Judge
from searchos_nb.extract.entities import match_names
from searchos_nb.extract.plans import with_criteria
from searchos_nb.state import State, column_commands, commands
from searchos_nb.state import events as e
from searchos_nb.state.commands import Command
from searchos_nb.state.edits import said_call
from searchos_nb.web.urls import parse_host


async def plan(judge: Judge, context: TaskContext) -> str:
    """The "plan" job: have the judge read the question as a plan, and record it."""
    coverage = context.state.coverage
    await context.step("think", "Reading the question")
    drafted = await judge.draft(context.state.request, [coverage.row_name(row) for row in coverage.shown_rows()])
    context.store.commit(e.Planned(with_criteria(drafted.plan, context.state.request.criteria)))
    rows = commands.AddRows(drafted.rows, given=True).events(context.state)
    notes = [e.Noted(caveat, True, "unchecked") for caveat in drafted.caveats]
    context.store.commit(*rows, *notes, e.Reached("plan"))
    return ""


async def steer(judge: Judge, reserved: Collection[Hashable], context: TaskContext) -> str:
    """The "steer" job: have the judge turn the user's words into commands, carry those out, and reply.

    `reserved` names the other columns of the caller's own table.
    """
    text = context.task.brief
    await context.step("think", text)
    names = [context.state.coverage.row_name(row) for row in context.state.coverage.answer_rows()]
    amendment = await judge.amend(context.state.request.question, context.state.plan, names, text)
    state = context.state
    said = dispatch.unanswered_messages(context.state)[text]
    refusals = list(amendment.refusals)
    wanted = list(_extensions(state, amendment, reserved))
    if said.kind == "steer":  # a follow-up question leaves what is there
        wanted += _narrowings(state, amendment, text, refusals)
    events: list[e.Event] = []
    for command in wanted:
        try:
            events += command.events(state)
        except BadInput as error:
            refusals.append(str(error))
    if events:
        context.store.edit(said_call(text), events, said.by)
        context.services.wake_scheduler()
    reply = amendment.reply or ("Done." if events else "Nothing needed to change.")
    if refusals:  # the judge's own reply would claim what was not done
        reply = " ".join(["Only part of this was done." if events else "This could not be done.", *refusals])
    if refusals and said.kind == "ask":  # its reply will be the answer
        context.services.note(f"The table was not extended as {text!r} asks. {' '.join(refusals)}")
    kind: Literal["progress", "reply"] = "progress" if said.kind == "ask" else "reply"
    context.store.commit(e.Said(kind, reply, to=text, table=context.state.coverage.digest(values=False)))
    return reply


def _extensions(state: State, amendment: Amendment, reserved: Collection[Hashable]) -> Iterator[Command]:
    shown = set(map(state.plan.column_name, state.plan.shown_columns))
    new = {column.name: column for column in amendment.columns if column.name not in shown}
    yield commands.AddRows(amendment.rows)
    yield column_commands.AddColumns(list(new.values()), reserved=reserved)
    yield commands.SeekRows(amendment.seek)


def _narrowings(state: State, amendment: Amendment, text: str, refusals: list[str]) -> Iterator[Command]:
    """The commands that take something away or restrict it. Why one cannot be done is added to `refusals`."""
    coverage = state.coverage
    yield from map(column_commands.DropColumn, amendment.drop_columns)
    named = {
        name: [row.id for row in coverage.answer_rows() if match_names(coverage.row_name(row), name) == "same"]
        for name in amendment.drop_rows
    }
    refusals += [f"No row is called {name!r}." for name, rows in named.items() if not rows]
    yield commands.DropRows([row for rows in named.values() for row in rows], text)
    for site in amendment.block:
        host = parse_host(site)[0].removeprefix("www.")
        # The model has seen names from pages, so only a site that the user's own words point at is blocked.
        name = re.escape(domain_of(host).partition(".")[0])
        if host and re.search(rf"(?<![a-z\d]){name}(?![a-z\d])", text.lower()):
            yield commands.BlockHost(host, text)
        else:
            refusals.append(f"{site!r} was not blocked, since your words do not name it.")
    rescoped = amendment.conditions is not None or amendment.ranking is not None
    yield commands.Rescope(amendment.conditions, amendment.ranking, amendment.guidance or (text if rescoped else ""))
    yield from (column_commands.RereadColumn(name, text) for name in amendment.reread if name in state.plan.columns)

"""Carrying out the user's edits, steers, questions and undos, between two steps of the agents."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Literal

from searchos_nb.errors import BadInput
from searchos_nb.session import background
from searchos_nb.session.arguments import MAX_QUESTION_LENGTH
from searchos_nb.session.reruns import RerunDetector
from searchos_nb.session.runner import Runner
from searchos_nb.state import Place, State
from searchos_nb.state import events as e
from searchos_nb.state.commands import Command
from searchos_nb.state.edits import Edit, said_call

# "repeated": the same call already stands. "overruled": it was made before, and a later edit of it still holds.
EditOutcome = Literal["made", "unchanged", "repeated", "overruled"]

_author: ContextVar[e.Author] = ContextVar("author", default="python")


@contextmanager
def by_hand() -> Iterator[None]:
    """Record the edits inside this block as made by hand, so that a rerun of the notebook leaves them in force."""
    token = _author.set("hand")
    try:
        yield
    finally:
        _author.reset(token)


def set_edits_aside(runner: Runner) -> None:
    """Set aside the edits that Python made, because the notebook is being run again.

    Each is restored when its call is made again. See `reruns`.
    """
    state = runner.state
    ours = [edit for edit in state.history.values() if edit.by == "python"]
    if runner.store.writable and any(edit.step not in state.edits_aside for edit in ours):
        background.call(lambda: runner.rewind(e.SetAside(tuple(edit.step for edit in ours))))
    if count := len({edit.call for edit in ours if edit.step in runner.state.edits_aside}):
        edits = "1 edit that Python made is" if count == 1 else f"{count:,} edits that Python made are"
        _notify(f"{edits} set aside until made again. searchos.load({runner.store.path.stem!r}) gives them all.")
    if any(state.history[step].by == "unknown" for step in state.edits):
        _notify("Edits from an earlier release stay in force, so `df` already has them.")
    runner.rerun = RerunDetector(runner.store)


def restore_edits(runner: Runner) -> None:
    """Put every edit that was set aside back in force."""
    if runner.store.writable and runner.state.edits_aside:
        background.call(lambda: runner.rewind(e.SetAside()))


def make_edit(runner: Runner, call: str, command: Callable[[State], Command]) -> EditOutcome:
    """Make an edit, or restore the earlier one that it repeats.

    `call` names the edit in the log. `command` finds its rows and columns, and may raise `BadInput`.
    """
    by = _author.get()
    outcome = background.call(lambda: _make_edit(runner, call, command, by))
    if outcome == "overruled":
        _notify(f"{call:.100} was made before, and a later edit or undo of it is kept. Call it again to overrule that.")
    return outcome


def _make_edit(runner: Runner, call: str, command: Callable[[State], Command], by: e.Author) -> EditOutcome:
    first_time = cache(lambda: command(runner.state).events(runner.state))

    def again() -> list[e.Event]:
        try:
            return command(runner.state).events_again(runner.state)
        except BadInput:  # it was made, and it or a later edit has taken its row or column away
            return []

    stands = by == "python" and call in runner.state.edits.values()
    if by == "python" and (earlier := runner.rerun.match(call, again if stands else first_time)):
        _restore(runner, earlier)
        return "overruled" if _is_overruled(runner.state, earlier) else "made"
    if not (events := again() if stands else first_time()):
        return "repeated" if stands else "unchanged"
    runner.require_writer()
    runner.store.edit(call, events, by)
    runner.after_edit()
    return "made"


def _is_overruled(state: State, edit: Edit) -> bool:
    """Whether an edit was undone, or a later one has changed the same thing."""
    later = (state.history[step] for step in state.edits if step > edit.step)
    return edit.step not in state.edits or any(other.subjects & edit.subjects for other in later)


def undo(runner: Runner, decision: int | None) -> None:
    """Undo the latest edit, or the agents' decision at the given step."""
    by = _author.get()

    def reverse() -> None:
        state = runner.state
        if by == "python" and (earlier := runner.rerun.match_undo(decision)):
            _restore(runner, earlier)
            return
        if decision is None and not state.edits:
            raise BadInput("There is nothing to undo." + (" Earlier edits are set aside." if state.edits_aside else ""))
        if decision is None or decision in state.decisions:
            runner.require_writer()
            runner.store.commit(e.Undone(next(reversed(state.edits)) if decision is None else int(decision), by))
            runner.after_edit()
        elif decision not in runner.store.events_of(e.Decided):
            raise BadInput(f"The agents made no decision at step {decision!r}. See `decisions`.")

    background.call(reverse)


def send_message(runner: Runner, kind: Literal["steer", "ask"], text: str) -> None:
    """Log a steer or a follow-up question, so that the agents answer it unless an earlier reply still holds."""
    if not isinstance(text, str) or not 0 < len(text.strip()) <= MAX_QUESTION_LENGTH:
        raise BadInput(f"Say something, in up to {MAX_QUESTION_LENGTH:,} characters.")
    said = e.Said(kind, text.strip(), by=_author.get())

    def tell() -> None:
        earlier = runner.rerun.match(said_call(said.text)) if said.by == "python" else None
        if earlier:
            _restore(runner, earlier)
        is_rerun = said.by == "python" and runner.rerun.says_again(said.text)
        if reply := _earlier_answer(runner.state, said):
            runner.store.commit(said, reply)
        elif _needs_reply(runner.state, said, made_again=earlier is not None, is_rerun=is_rerun):
            runner.require_writer()
            runner.store.commit(said)
            runner.after_edit()
        runner.last_said = said.text

    background.call(tell)


def _earlier_answer(state: State, said: e.Said) -> e.Said | None:
    """Find an older reply to a question, if the table has gone back to what it was at that reply."""
    talk = [other for other in state.conversation if said.text in (other.text, other.to)]
    if said.kind != "ask" or not talk or talk[-1].kind != "reply":
        return None
    now = state.coverage.digest()
    if talk[-1].table == now:
        return None
    fitting = (other for other in reversed(talk) if other.kind == "reply" and other.table == now)
    return next((reply for reply in fitting if all(_is_shown(state, f) for f in reply.findings)), None)


def _needs_reply(state: State, said: e.Said, *, made_again: bool, is_rerun: bool) -> bool:
    """Whether words must go to the judge: they are new, the table has changed, or their result has lapsed.

    A notebook that is run again must pay nothing, so there a changed table does not make a steer new.
    """
    talk = [other for other in state.conversation if said.text in (other.text, other.to)]
    if not any((other.kind, other.text) == (said.kind, said.text) for other in talk):
        return True
    if (reply := talk[-1]).kind != "reply":
        return False
    has_changed = reply.table not in ("", state.coverage.digest(values=said.kind == "ask"))
    if has_changed and not (is_rerun and said.kind == "steer"):
        return True
    call = said_call(said.text)
    lapsed = call not in state.edits.values() and any(edit.call == call for edit in state.history.values())
    return reply.failed or (lapsed and not made_again) or not all(_is_shown(state, f) for f in reply.findings)


def _is_shown(state: State, number: int) -> bool:
    """Whether the table now shows the value of the finding with this id."""
    finding = state.coverage.findings.get(number)
    if finding is None or finding.column not in state.plan.columns:
        return False
    row = state.coverage.rows[finding.row]
    return state.coverage.belongs(row) and finding in state.coverage.cited_findings(row, finding.column)


def _restore(runner: Runner, edit: Edit) -> None:
    """Put an edit that was set aside back in force, with what the agents found for it."""
    state, since = runner.state, edit.awaited_since
    if edit.step not in state.edits_aside:
        return
    runner.require_writer()
    if state.ran_until < since and len(state.edits_aside) > 1:
        # Nothing has run since, so any gap is one that a later edit closes, such as a column dropped before its turn.
        runner.rewind(e.Restored(edit.step))
        return
    seen = _blanks(state) if state.refreshed and state.refreshed[0] > since else None
    runner.store.commit(e.Restored(edit.step))
    if seen is not None and (unseen := _blanks(runner.state) - seen):  # the sources may now have them
        runner.store.commit(e.Reopened(tuple(sorted(unseen))))
    runner.after_edit()


def _blanks(state: State) -> set[Place]:
    """The cells that were looked up and still have no value."""
    cells = ((row.id, column, cell) for row in state.coverage.rows.values() for column, cell in row.cells.items())
    return {(row, column) for row, column, cell in cells if cell.looks and not (cell.pin or cell.verdict.winner)}


def _notify(line: str) -> None:
    print(line, file=sys.stderr)

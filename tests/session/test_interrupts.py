"""Ctrl-C may come between any two steps of the user's thread."""

import asyncio
import sys
import threading
from contextlib import suppress

import pytest

import searchos
from searchos_nb.session import background, briefing
from searchos_nb.session.setup import checks
from tests.support.held import QUESTION, HeldSite

STEPS = 120  # more than one slice of a wait has


def interrupt_at(step, action, counted_from=None):
    seen = 0

    def trace(frame, event, value):
        nonlocal seen
        if seen or counted_from is None or frame.f_code is counted_from.__code__:
            seen += event in ("call", "return")
        if seen == step:
            raise KeyboardInterrupt
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        action()
    finally:
        sys.settrace(before)


def test_a_run_can_be_stopped_wherever_a_wait_for_it_was_interrupted():
    with HeldSite() as site:
        session = searchos.research(QUESTION, **site.options)
        for step in range(1, STEPS):
            with suppress(KeyboardInterrupt, TimeoutError):
                interrupt_at(step, lambda: session.wait(0.001))
        stopping = threading.Thread(target=lambda: session.stop().wait(), daemon=True)
        stopping.start()
        stopping.join(20)
        assert (stopping.is_alive(), session.status) == (False, "stopped")


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # an interrupt in a weakref's callback
@pytest.mark.parametrize(
    ("module", "work", "action"),
    [
        (briefing, "_run", lambda: briefing.brief("heat pumps", progress=False)),
        (checks, "_check_all", lambda: checks.check(None)),
    ],
    ids=["brief", "check"],
)
def test_the_agents_thread_goes_on_wherever_a_wait_for_its_work_was_interrupted(monkeypatch, module, work, action):
    monkeypatch.setattr(module, work, lambda *_: asyncio.sleep(0.005))
    interrupted = []
    for step in range(1, STEPS):
        try:
            interrupt_at(step, action, counted_from=background.submit)
        except KeyboardInterrupt:
            interrupted.append(step)
        later = threading.Thread(target=action, daemon=True)
        later.start()
        later.join(10)
        assert not later.is_alive(), f"blocked after an interrupt at step {step}"
    assert 0 < max(interrupted) < STEPS - 1  # so every step was tried

"""Ctrl-C may come between any two steps of the user's thread."""

import sys
import threading
from contextlib import suppress

import searchos
from tests.support.held import QUESTION, HeldSite

STEPS = 120  # more than one slice of a wait has


def interrupt_at(step, action):
    seen = 0

    def trace(frame, event, value):
        nonlocal seen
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

import pytest

import searchos
from tests.support import lakes


@pytest.fixture
def research():
    """Start a session on a loopback site with a scripted model. Whatever still runs is stopped afterwards."""
    sessions = []

    def start(server, model, question="List the Alpine lakes with their area and depth.", **options):
        sessions.append(searchos.research(question, **{**lakes.through(server), **model.options, **options}))
        return sessions[-1]

    yield start
    for session in sessions:
        session.stop()

"""Sessions that commit 9be5f8d wrote, and what it showed for each. Never write them again with later code."""

import json
import shutil
from pathlib import Path

import pytest

import searchos
from tests.stored.calls import assert_shows

STORED = Path(__file__).with_name("format-2")
EXPECTED = json.loads((STORED / "expected.json").read_text(encoding="utf-8"))
NEW_EVENTS = """
    CallEnded CallSent Decided DoubtsSettled KeyWidened LabelAccepted Led LinesUncounted Marked RecipeChecked
    RecipeQuestioned Restored RowsChecked Sampled SearchPaid SetAside
"""


@pytest.fixture
def load(tmp_path):
    def load(name):
        shutil.copytree(STORED / name, tmp_path / name / "sessions")
        return searchos.load(EXPECTED[name]["id"], home=tmp_path / name)

    return load


def test_the_sessions_use_every_event_that_the_format_added(load):
    used = {type(record.event).__name__ for name in EXPECTED for record in load(name).events()}
    assert used >= set(NEW_EVENTS.split())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_session_opens_as_it_was(load, name):
    assert_shows(load(name), EXPECTED[name])

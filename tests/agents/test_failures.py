import threading

import pytest

import searchos
from tests.support import lakes
from tests.support.lakes import DRAFT, LAKES, calls, path, reader
from tests.support.model import BAD_KEY, NO_QUOTA, Fault, throttled
from tests.support.model import Reply as ModelReply
from tests.support.server import Reply, Server, in_turn

DEPTH = {"columns": {"Lake": "text", "Depth (m)": "number"}, "rows": list(LAKES)}
KEY = "sk-made-up-for-this-test-0123456789"


def test_a_bad_key_fails_at_once_and_is_written_nowhere(site, research, tmp_path):
    with reader(Draft=Fault(401, f"Incorrect API key provided: {KEY}", BAD_KEY.code)) as model:
        s = research(site, model, api_key=KEY, **DEPTH)
        with pytest.raises(searchos.ResearchFailed, match="key") as failure:
            s.wait(60)
    assert len(model.requests) == 1
    assert set(s.states["Depth (m)"]) == {"failed"}
    assert KEY not in str(failure.value)
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_quota_that_runs_out_keeps_what_was_found_and_resumes(site, research):
    paid = threading.Event()
    with reader(RowReading=lambda request: lakes.read_row(request) if paid.is_set() else NO_QUOTA) as model:
        s = research(site, model).wait(60)
        assert s.status == "partial"
        assert s.df["Area (km²)"].notna().all()
        assert set(s.states["Depth (m)"]) == {"failed"}
        paid.set()
        assert s.resume().wait(60).status == "done"
    assert s.df["Depth (m)"].notna().all()


def test_throttling_and_bad_replies_are_survived(site, research):
    draft = in_turn(throttled(), "Sure! Here is a plan.", ModelReply('{"scope": "Alp', "length"), DRAFT)
    with reader(Draft=draft) as model:
        assert research(site, model).wait(60).status == "done"


def test_a_model_that_never_makes_sense_ends_the_run(site, research):
    with reader(Draft="No.") as model, pytest.raises(searchos.ResearchFailed, match="no usable reply"):
        research(site, model).wait(60)


def test_a_search_service_that_refuses_is_not_absence(site, research):
    site.routes["/search"] = Reply("Forbidden", 403)
    with reader() as model:
        s = research(site, model, **DEPTH)
        with pytest.raises(searchos.ResearchFailed, match=r"(?i)searxng"):
            s.wait(60)
    assert set(s.states["Depth (m)"]) == {"failed"}
    assert not calls(model, "Step")


def test_one_page_that_cannot_be_had_makes_the_run_partial(site, research):
    site.routes[path("Lake Como")] = Reply("Forbidden", 403)
    with reader() as model:
        s = research(site, model).wait(60)
    assert s.status == "partial"
    assert s.states["Depth (m)"].tolist() == ["found", "failed", "found", "found", "found"]
    assert "1 could not be looked up" in s.stop_reason


def test_no_results_says_so(research):
    with Server() as site, reader() as model, pytest.raises(searchos.ResearchFailed, match="found no pages"):
        research(site, model).wait(60)


def test_a_spent_budget_is_partial_and_a_larger_one_goes_on(site, research):
    with reader() as model:
        s = research(site, model, budget=searchos.Budget(calls=2)).wait(60)
        assert (s.status, len(model.requests)) == ("partial", 2)
        assert "budget" in s.stop_reason
        assert set(s.states["Depth (m)"]) == {"empty"}
        s.resume(searchos.Budget(calls=10)).wait(60)
    assert (s.status, len(model.requests)) == ("done", 5)


def test_the_time_budget_cuts_a_slow_call_short(site, research):
    with reader(Draft=ModelReply(DRAFT, delay=60)) as model:
        s = research(site, model, budget=searchos.Budget(seconds=0.5)).wait(30)
    assert s.status == "partial"
    assert "time budget" in s.stop_reason


@pytest.mark.parametrize(
    "draft", ["No.", DRAFT | {"columns": [{"name": "Lake", "unit": "m", "minimum": 0, "maximum": 0}]}]
)
def test_a_poor_plan_does_not_stop_a_call_that_gave_columns_and_rows(site, research, draft):
    with reader(Draft=draft) as model:
        assert research(site, model, **DEPTH).wait(60).df["Depth (m)"].notna().all()

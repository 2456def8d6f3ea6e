"""A LocalCluster of separate processes."""

import os
import signal
import threading
import time
from collections import Counter

import pytest
from pandas.testing import assert_frame_equal

import searchos
from searchos_nb.session.cluster.coordinator import shard_budget
from searchos_nb.settings import Budget, Settings
from searchos_nb.state import State
from tests.support import lakes, prompts, registry, serper
from tests.support.model import BAD_KEY

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(folder), "silence_logs": 40}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, cluster.get_client() as it:
        yield it


def enrich(rows, site, client, **options):
    return searchos.enrich(registry.firms(rows), registry.COLUMNS, cluster=client, **lakes.through(site), **options)


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_workers_start_from_the_recipes_of_the_first_rows(client):
    site = lakes.site({f"Lake L{n}": (1, 100 + n, "Italy") for n in range(40)})
    with site, lakes.steady_reader() as model:
        df = registry.firms(40).assign(Lake=lambda df: "Lake L" + df.index.astype(str))
        s = searchos.enrich(df, ["Depth (m)"], "Lake", cluster=client, **lakes.through(site), **model.options).wait(120)
    assert list(s.df["Depth (m)"]) == list(range(100, 140))
    assert len(lakes.calls(model, "Reading")) == 1
    assert s.usage.calls == len(model.requests)


def test_the_budget_is_divided_and_what_it_left_can_be_resumed(client):
    with registry.site(60) as site, registry.reader() as model:
        s = enrich(60, site, client, budget=Budget(calls=4), recipes=False, **model.options).wait(120)
        assert (s.status, s.usage.calls, len(model.requests)) == ("partial", 4, 4)
        assert 0 < s.df["Founded"].count() < 60
        assert_frame_equal(s.resume(Budget(calls=40)).wait(120).df, registry.truth(60))
        assert sum(len(prompts.rows(request)) for request in lakes.calls(model, "Reading")) == 60


def test_with_a_model_each_worker_gets_one_shard_and_they_read_side_by_side(client):
    together = threading.Barrier(2)
    with registry.site(16) as site, registry.reader() as model:
        script = model.script

        def reply_once_both_have_asked(request):
            if prompts.rows(request):
                together.wait(60)
            return script(request)

        model.script = reply_once_both_have_asked
        s = enrich(16, site, client, recipes=False, **model.options).wait(120)
    assert_frame_equal(s.df, registry.truth(16))
    assert [len(prompts.rows(request)) for request in lakes.calls(model, "Reading")] == [8, 8]


def test_a_steer_does_not_wait_for_the_shards_to_end(client):
    searched = []

    def revise(_):
        searched.append(len(set(site.queries)))
        return {"reply": "Noted."}

    with registry.site(80, latency=0.05) as site, registry.reader(Revision=revise) as model:
        s = enrich(80, site, client, recipes=False, agents=1, **model.options)
        until(lambda: site.queries)
        assert_frame_equal(s.steer("Prefer the register.").wait(120).df, registry.truth(80))
    assert len(searched) == 1 and searched[0] < 70


def test_pause_and_stop_reach_the_workers(client):
    with registry.site(60, latency=0.05) as site:
        s = enrich(60, site, client, agents=1)
        for halt in (s.pause, s.stop):
            found = s.df["Founded"].count()
            until(lambda found=found: s.df["Founded"].count() > found + 4)
            halt().wait(30)
            until(lambda: not any(client.processing().values()))
            requests = len(site.log)
            time.sleep(0.3)
            assert len(site.log) == requests
            assert s.df["Founded"].count() < 60
            s.resume()
        assert_frame_equal(s.wait(120).df, registry.truth(60))


def quote_each(request):
    (page,) = prompts.pages(request)
    lines = {column: page.line(column) for column in registry.COLUMNS}
    return {"quotes": [{"column": c, "line": at, "words": page.lines[at].split()[-1]} for c, at in lines.items()]}


def test_a_models_rate_limit_is_divided(client):
    # With a small window, each row is a call.
    with registry.site(20) as site, lakes.reader(Draft={}, Quotes=quote_each) as model:
        times, script = [], model.script
        model.script = lambda request: (times.append(time.monotonic()), script(request))[1]
        enrich(20, site, client, profiles={"main": {"rpm": 480, "window": 4096}}, **model.options).wait(120)
    shared = times[5:21]  # well after the plan
    assert shared[-1] - shared[0] > 10 / 8  # at twice the limit it could take 7/8 s


def test_a_bad_key_on_the_workers_ends_the_run_with_its_reason(client):
    with registry.site(12) as site, lakes.reader(Draft={}, Reading=BAD_KEY) as model:
        s = enrich(12, site, client, **model.options)
        with pytest.raises(searchos.ResearchFailed, match=r"On the cluster.*key"):
            s.wait(120)
    assert set(s.states["Founded"]) == {"failed"}


def test_without_its_cluster_a_session_carries_on_here(client):
    with registry.site(24, latency=0.05) as site:
        with distributed.Client(client.scheduler.address, set_as_default=False) as own:
            s = enrich(24, site, own, agents=1)
            until(lambda: s.df["Founded"].count())
        assert "resume()" in s.wait(60).stop_reason
        assert_frame_equal(s.resume().wait(60).df, registry.truth(24))


def test_an_unknown_price_does_not_give_each_shard_a_fresh_allowance():
    state, settings = State(budget=Budget(usd=2)), Settings.read()
    state.usage.add(settings.limits.tokens // 2, 0, None)
    assert shard_budget(state, settings, [Budget(usd=0.5)], parts=2).usd == 0.25


def test_shards_share_the_paid_searches(client, monkeypatch):
    monkeypatch.setenv("SERPER_API_KEY", serper.KEY)
    client.run(lambda key: os.environ.update(SERPER_API_KEY=key), serper.KEY)
    with serper.site(40) as site:
        options = {"cluster": client, "budget": Budget(searches=25), **serper.through(site)}
        s = searchos.enrich(registry.firms(40), registry.COLUMNS, **options).wait(120)
        assert (s.status, s.usage.paid_searches, len(site.requests("/search"))) == ("partial", 25, 25)
        assert s.df["Founded"].count() == 25
        assert_frame_equal(s.resume(Budget(searches=40)).wait(120).df, registry.truth(40))
        assert (s.status, len(site.requests("/search"))) == ("done", 40)


def test_the_table_stays_live_and_whole_though_a_worker_is_killed(client):
    """This comes last, since on a busy machine dask may never replace the worker."""
    with registry.site(80, latency=0.03) as site:
        s = enrich(80, site, client, agents=2)
        until(lambda: s.df["Founded"].count() > 6 and all(client.processing().values()))
        s.set(79, "Founded", 1979).drop_rows(78)
        os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)
        assert s.df["Founded"].count() < 79
        assert_frame_equal(s.wait(120).df, registry.truth(80).drop(78))
    assert (s.status, s.states.loc[79, "Founded"]) == ("done", "pinned")
    assert not s.evidence.duplicated(["row", "column"]).any()
    assert s.verify().empty
    assert sum(count > 1 for count in Counter(site.queries).values()) <= 6  # only rows under way were lost

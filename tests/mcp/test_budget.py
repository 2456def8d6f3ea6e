import asyncio
import json
from datetime import date, timedelta

import pytest

from searchos_nb.errors import BadInput
from searchos_nb.mcp.permissions import DailyAllowance
from searchos_nb.settings import Budget, Settings
from tests.support import serper
from tests.support.model import Reply
from tests.support.server import Server


def questions(call, name, count):
    return asyncio.gather(*(call("research", question=f"Alpine lakes, {name} {n}", wait=50) for n in range(count)))


async def test_no_run_edit_or_second_server_passes_the_limit_on_calls(connect, site, model):
    edits = {"resume": {}, "ask": {"text": "Which?"}, "add_column": {"column": "Country"}, "refresh": {}, "confirm": {}}
    async with connect("--calls", 9) as one, connect("--calls", 9) as other:
        begun, _ = await asyncio.gather(questions(one, "first", 3), questions(other, "second", 2))
        for status in begun:
            await one("resume", session=status["session"], usd=1000, wait=50)
        assert len(model.requests) == 9

        [last] = await questions(other, "third", 1)
        assert last["left_today"]["calls"] == 0 and "only the user can raise" in last["stop_reason"]
        for status in begun:
            for tool, arguments in edits.items():
                await other.client.call_tool(tool, {"session": status["session"], **arguments})
    assert len(model.requests) == 9


@pytest.mark.parametrize(
    ("price", "usd_a_token"), [({"usd_per_million_in": 3, "usd_per_million_out": 3}, 3e-6), ({}, 2e-6)], ids=str
)
async def test_dollars_hold_over_all_sessions_whether_or_not_the_price_is_known(
    connect, site, model, monkeypatch, price, usd_a_token
):
    monkeypatch.setenv("SEARCHOS_PROFILES", json.dumps({"main": price | {"max_output": 1000}}))
    script, tokens = model.script, []

    def at_full_length(request):
        tokens.append(usage := (request.characters // 4, request.max_tokens))
        return Reply(script(request), tokens=usage)

    model.script = at_full_length
    async with connect("--usd", 0.08) as call:
        for status in await questions(call, "all", 5):
            status = await call("resume", session=status["session"], wait=50)
    spent = sum(map(sum, tokens)) * usd_a_token
    assert 0.04 < spent <= 0.08 and status["status"] == "partial"
    assert status["left_today"]["usd"] == pytest.approx(0.08 - spent, abs=1e-4)


async def test_paid_searches_are_shared_by_tables_and_briefs_however_many_rows_are_given(connect, monkeypatch):
    with serper.site(20) as site:
        monkeypatch.setenv("SERPER_API_KEY", serper.KEY)
        monkeypatch.setenv("SEARCHOS_ENDPOINTS__SERPER", site.url())
        async with connect("--searches", 8) as call:
            for first in (1, 2):
                await call.client.call_tool("brief", {"question": f"Firm {first} history", "wait": 50})
                rows = [{"Firm": f"Firm {n}"} for n in range(first, 20)]
                status = await call("enrich", rows=rows, columns=["Founded"], wait=50)
            status = await call("resume", session=status["session"], wait=50)
        assert 0 < len(site.requests("/search")) <= 8 and status["left_today"]["searches"] == 0


async def test_a_brief_may_pay_a_service_that_is_free_without_its_key(connect, monkeypatch):
    with Server({"/search": {"results": []}}) as site:
        monkeypatch.setenv("TAVILY_API_KEY", "dummy-tavily")
        monkeypatch.setenv("SEARCHOS_ENDPOINTS__TAVILY", site.url())
        async with connect() as call:
            found = await call("brief", question="How do glaciers form lakes?", wait=50)
            status = await call("status", session=found["session"])
    assert 0 < len(site.requests("/search")) <= 250 - status["left_today"]["searches"]


@pytest.fixture
def allowance():
    return DailyAllowance(Settings.read(budget=Budget(usd=4, calls=3)))


def test_a_share_counts_as_spent_until_it_is_settled(allowance):
    share = allowance.reserve(0.5)
    assert allowance.left() == {"usd": 2, "searches": 125, "calls": 1}  # as a crash would leave it
    assert allowance.reserve(1, usd=0.5).amounts == {"usd": 0.5, "searches": 125, "calls": 1}
    allowance.settle(share, {"usd": 0.25, "calls": 1})
    assert allowance.left() == {"usd": 3.25, "searches": 125, "calls": 1}


def test_the_next_day_has_the_whole_budget_and_no_more(allowance, monkeypatch):
    share = allowance.reserve(1)
    tomorrow = date.today() + timedelta(1)
    monkeypatch.setattr("searchos_nb.mcp.permissions.date", type("Tomorrow", (), {"today": lambda: tomorrow}))
    allowance.reserve(0.5)
    allowance.settle(share, {})
    assert allowance.left()["usd"] == 2


def test_a_damaged_record_frees_nothing(allowance, tmp_path):
    allowance.reserve(1)
    (tmp_path / "searchos_workspace/mcp/allowance.json").write_text("")
    with pytest.raises(BadInput, match="spending is unknown"):
        allowance.reserve(1)

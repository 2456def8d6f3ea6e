import asyncio

import pytest

from searchos_nb.errors import BudgetSpent
from searchos_nb.settings import Budget, Settings
from searchos_nb.state import events
from tests.support.model import Reply

LIMA = {"city": "Lima"}
PRICED = {"usd_per_million_in": 10, "usd_per_million_out": 100}


@pytest.mark.parametrize(("measure", "limit"), [("usd", 0.5), ("tokens", 6000), ("calls", 4)])
async def test_concurrent_calls_cannot_overshoot(rig, measure, limit):
    gateway = rig(Reply(LIMA, delay=0.02, tokens=(300, 1000)), budget=Budget(**{measure: limit}), profile=PRICED)
    asking = (gateway.ask(f"Question {number}", max_tokens=1000) for number in range(20))
    outcomes = await asyncio.gather(*asking, return_exceptions=True)
    assert getattr(gateway.usage, measure) <= limit
    assert len(gateway.requests) == 4
    assert sum(isinstance(outcome, BudgetSpent) for outcome in outcomes) == 16


async def test_a_call_waits_for_what_others_have_only_reserved(rig):
    gateway = rig(Reply(LIMA, delay=0.02), budget=Budget(usd=0.2), profile=PRICED)
    await asyncio.gather(*(gateway.ask(letter) for letter in "abcde"))
    assert (gateway.usage.calls, gateway.server.peak) == (5, 1)


async def test_a_spent_budget_says_how_to_go_on(rig):
    gateway = rig(LIMA, budget=Budget(usd=0), profile=PRICED)
    with pytest.raises(BudgetSpent, match=r"resume\(budget=searchos.Budget\(usd=1.4\)\)"):
        await gateway.ask()
    assert not gateway.requests
    gateway.store.commit(events.BudgetSet(Budget(usd=1.4)))
    assert (await gateway.ask()).city == "Lima"


# litellm prices the second at zero, from the look of its name.
@pytest.mark.parametrize("model", ["openai/scripted", "openai/gpt-99"])
async def test_tokens_are_capped_where_the_price_is_unknown(rig, model):
    gateway = rig(Reply(LIMA, tokens=(124_500, 10)), model=model, effort="low")
    await gateway.ask("one")
    await gateway.ask("two")
    with pytest.raises(BudgetSpent, match="price is unknown"):
        await gateway.ask("three")


async def test_dollars_are_capped_by_default_and_then_tokens_are_not(rig):
    profile = {"usd_per_million_in": 1, "usd_per_million_out": 1}
    gateway = rig(Reply(LIMA, tokens=(249_500, 10)), profile=profile, effort="low")
    await gateway.ask("one", max_tokens=1000)
    await gateway.ask("two", max_tokens=1000)
    with pytest.raises(BudgetSpent, match=r"\$0.5 "):
        await gateway.ask("three")


async def test_usage_is_priced_and_kept_by_role(rig):
    gateway = rig(Reply(LIMA, tokens=(1000, 100)), profile=PRICED)
    await gateway.ask("one", role="extract")
    await gateway.ask("two", role="writer")
    assert gateway.usage.usd == pytest.approx(0.04)
    assert gateway.usage.by_role["extract"].tokens == 1100


async def test_a_server_that_reports_no_usage_is_not_free(rig):
    gateway = rig(Reply(LIMA, tokens=(0, 0)))
    await gateway.ask("x" * 3000)
    assert gateway.usage.tokens_in > 750


async def test_a_cancelled_call_is_charged_and_frees_its_twin(rig):
    gateway = rig(Reply(LIMA, delay=30), LIMA, profile=PRICED)
    first, twin = asyncio.create_task(gateway.ask()), asyncio.create_task(gateway.ask())
    while not gateway.requests:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    first.cancel()
    assert (await twin).city == "Lima"
    assert gateway.usage.calls == 2
    assert gateway.usage.usd > 0.15


def test_limits_take_the_efforts_defaults():
    settings = Settings.read(effort="low")
    assert settings.limits.fill(Budget()) == Budget(usd=0.5, tokens=250_000, seconds=600, searches=60)
    assert settings.limits.fill(Budget(usd=0.1, calls=0, seconds=0)) == Budget(0.1, 50_000, 0, 0, 60)

import asyncio

import pytest

from tests.support.model import BAD_KEY, ScriptedModel


async def test_the_playbooks_are_short_and_can_be_turned_off(make):
    assert 600 < len(make().playbooks()) < 1200
    assert make(skill_layers_disabled="orchestrator").playbooks() == ""


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("The ten tallest lighthouses", "Ranking:"),
        ("世界上最高的灯塔排名", "Ranking:"),
        ("How many ferries serve the island?", "Counting:"),
        ("Preprints on arXiv about tides", "Skill arxiv(query?: str"),
        ("Life expectancy in the Andean states", "Skill worldbank("),
    ],
)
async def test_advice_follows_the_task(make, task, expected):
    assert expected in make().advice(task)


async def test_there_is_no_advice_when_none_is_relevant(make):
    assert make().advice("Depth and area of Lake Orta") == ""


async def test_a_task_carries_at_most_three_skills_in_2000_characters(make, write):
    task = "Compare the top cited papers on arXiv and PubMed, their GitHub repos and every version"
    assert make().advice(task).count("\n\n") == 2
    write("long", "word " * 1000, keywords="compare, top, cited, papers, repos")
    assert 1000 < len(make().advice(task)) <= 2000


async def test_a_skill_without_keywords_is_found_by_its_description(make, write):
    write("harbours", "Ask the harbour master.", description="Find tide tables for a port.")
    assert make().advice("Tide times in each port") == "Ask the harbour master."


@pytest.mark.parametrize(
    ("options", "offered"),
    [
        ({}, True),
        ({"sources": ["arxiv"]}, True),
        ({"sources": ["wikipedia"]}, False),
        ({"sources": ["."]}, False),
        ({"block": ["arxiv.org"]}, False),
        ({"allow": ["example.org"]}, False),
        ({"skill_off": ["arxiv"]}, False),
    ],
)
async def test_only_a_skill_that_may_be_asked_is_offered(make, options, offered):
    assert ("Skill arxiv(" in make(**options).advice("preprints on arXiv")) == offered


@pytest.fixture
def many(write):
    for number in range(30):
        write(f"tides-{number:02}", f"Advice {number}.", keywords="tide")


async def test_the_model_is_not_asked_while_there_are_few_candidates(make):
    with ScriptedModel(lambda request: {"skills": []}) as model:
        await make(**model.options, effort="low").shortlist("The top papers on tides")
    assert not model.requests


async def test_the_model_shortlists_once_for_all_callers(make, many):
    with ScriptedModel(lambda request: {"skills": ["tides-27", "made-up"]}) as model:
        skills = make(**model.options, effort="low")
        await asyncio.gather(*(skills.shortlist("tides") for _ in range(4)))
    assert len(model.requests) == 1 and "at most 20" in model.requests[0].text
    assert skills.advice("tides") == "Advice 27."


async def test_the_router_fails_open(make, many):
    with ScriptedModel(lambda request: BAD_KEY) as model:
        skills = make(**model.options, effort="low")
        await skills.shortlist("tides")
    assert model.requests and skills.advice("tides") == "Advice 0.\n\nAdvice 1.\n\nAdvice 2."

"""How many reading calls run at once."""

import asyncio
import threading

import pytest

import searchos
from searchos_nb.llm.gateway import CallSlots
from tests.support import lakes


async def free_turns(slots):
    taken = 0
    while not slots.locked():
        taken += await asyncio.wait_for(slots.acquire(), 1)
    return taken


@pytest.mark.parametrize(("agents", "seconds", "turns"), [(8, 5, 32), (8, 60, 14), (8, 400, 8), (2, 5, 2), (64, 5, 64)])
async def test_a_quick_model_gets_more_turns_unless_the_user_asked_for_few(agents, seconds, turns):
    slots = CallSlots(agents)
    slots.note_reply(seconds, timeout=1800)
    assert await free_turns(slots) == turns


@pytest.mark.parametrize(("workers", "first", "later"), [(2, 8, 32), (10, 3, 17), (100, 1, 1)])
async def test_workers_together_take_no_more_turns_than_a_server_could_answer_one_by_one(workers, first, later):
    slots = CallSlots(8, share=1 / workers)
    assert await free_turns(slots) == first
    slots.note_reply(5, timeout=1800)
    assert first + await free_turns(slots) == later


def test_many_rows_are_read_in_more_calls_at_once_than_there_are_agents(tmp_path):
    many, together = lakes.many_lakes(240), threading.Barrier(11)
    (folder := tmp_path / "lakes").mkdir()
    for name, (_, depth, _) in many.items():
        (folder / f"{name}.html").write_text(lakes.infobox(name, {"Max. depth": f"{depth} m"}))

    def read(request):
        if request is not lakes.calls(model, "Reading")[0]:
            together.wait(120)  # so the other eleven calls end only if all are under way together
        return lakes.read_rows(request)

    with lakes.reader(Reading=read) as model:
        options = {"sources": [folder], "recipes": False, "synthesis": False, "effort": "max", **model.options}
        s = searchos.research("Depths?", {"Lake": "text", "Depth (m)": "number"}, rows=list(many), **options).wait(200)
    assert s.df["Depth (m)"].tolist() == [depth for _, depth, _ in many.values()]
    s.close()

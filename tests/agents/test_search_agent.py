import itertools

import pytest

from searchos_nb.agents.context import Turn
from searchos_nb.agents.sensors import Looped, Sensors
from tests.support.lakes import calls, page, part, reader
from tests.support.model import overflow
from tests.support.server import Server, in_turn

DEPTH = {"columns": {"Lake": "text", "Depth (m)": "number"}, "rows": ["Lake Orta"]}
FILLER = "".join(f"<p>Paragraph {n} speaks of boats, weather and fish at some length.</p>" for n in range(3000))


@pytest.fixture
def hard_site():
    """The answer is in Italian, far down a page that does not name the lake in English."""
    routes = {
        "/orta": page("Lake Orta", "<p>Lake Orta is also called Cusio.</p>"),
        "/about": page("Lake Orta for visitors", "<p>Lake Orta is a lake to visit.</p>"),
        "/cusio": page("Cusio", f"{FILLER}<p>Il Cusio ha una profondità massima di 143 m.</p>"),
    }
    with Server(routes) as server:
        yield server


def read_italian(request):
    place = part(request, "profondità")
    quotes = [{"column": "Depth (m)", "part": place, "raw": "143 m"}] if place else []
    return {"about": "this row", "quotes": quotes}


def step(tool, target, words=""):
    return {"calls": [{"tool": tool, "target": target, "words": words}]}


def test_an_agent_finds_the_page_and_only_extraction_writes(hard_site, research):
    url = hard_site.url("/cusio")
    steps = in_turn(
        step("search", "Cusio profondità"),
        step("open", url, "profondità"),
        step("find", url, "massima|minima") | {"note": "The depth is 999 m."},
        step("read", url, "profondità massima"),
    )
    with reader(Step=steps, RowReading=read_italian) as model:
        s = research(hard_site, model, **DEPTH).wait(60)
    assert s.df["Depth (m)"].tolist() == [143]
    assert s.evidence.url.tolist() == [url]
    _, searched, opened, found = (request.messages for request in calls(model, "Step"))
    assert url in searched[1]["content"]
    assert "profondità massima di 143 m" in opened[1]["content"]  # the relevant passage, not the top of the page
    assert "Earlier:" in found[1]["content"]
    assert searched[0] == found[0]
    assert max(request.characters for request in model.requests) < 20_000


def test_a_looping_agent_is_reminded_then_stopped_and_another_angle_is_tried(hard_site, research):
    with reader(Step=step("open", hard_site.url("/orta")), RowReading=read_italian) as model:
        s = research(hard_site, model, **DEPTH).wait(60)
    with s.read() as state:
        assert [x.state for x in state.frontier.entries.values() if x.task.job == "browse"] == ["looped", "looped"]
    prompts = [request.text for request in calls(model, "Step")]
    assert len(prompts) == 8
    assert "same call three times" in prompts[3]
    assert "another angle" in prompts[4]
    assert "Lessons: Try elsewhere." in prompts[4]
    assert s.states["Depth (m)"].tolist() == ["not_found"]


def test_without_sensors_the_turn_cap_still_holds(hard_site, research):
    with reader(Step=step("open", hard_site.url("/orta")), RowReading=read_italian) as model:
        research(hard_site, model, sensors=False, effort="low", **DEPTH).wait(60)
    assert len(calls(model, "Step")) == 25


def test_a_useless_query_is_not_sent_twice(hard_site, research):
    steps = in_turn(step("search", "zzz qqq"), step("search", "QQQ zzz"), {})
    with reader(Step=steps, RowReading=read_italian) as model:
        research(hard_site, model, **DEPTH).wait(60)
    assert [query for query in hard_site.queries if "zzz" in query] == ["zzz qqq"]
    assert "Useless queries: zzz qqq" in calls(model, "Step")[1].text


def test_a_column_that_no_page_gives_costs_few_calls(research):
    names = [f"Lake No{n}" for n in range(80)]
    routes = {f"/wiki/{n}": page(name, f"<p>{name} is a lake.</p>") for n, name in enumerate(names)}
    with Server(routes) as site, reader(RowReading={"about": "this row"}) as model:
        s = research(site, model, columns=DEPTH["columns"], rows=names, agents=1).wait(120)
    assert set(s.states["Depth (m)"]) == {"not_found"}
    assert s.status == "done"
    assert len(calls(model, "RowReading")) <= 4
    assert len(calls(model, "Step")) == 3


def test_an_overflow_is_retried_with_less_of_the_page(hard_site, research):
    rambling = "".join(f"<p>{f'Tale {n} is of boats and fish. ' * 20}</p>" for n in range(30))
    hard_site.routes["/orta"] = page("Lake Orta", f"{rambling}<p>Its depth (profondità) is 143 m.</p>")
    with reader(RowReading=lambda r: overflow(2048) if r.characters > 6000 else read_italian(r)) as model:
        s = research(hard_site, model, **DEPTH).wait(60)
    assert s.df["Depth (m)"].tolist() == [143]
    assert calls(model, "RowReading")[0].characters > 6000


def turns(*calls, result="x" * 200):
    return [Turn([call], [result], 0) for call in calls]


@pytest.mark.parametrize(
    ("history", "words"),
    [
        (turns("search a", "search b", "search c", "search d"), "without reading"),
        (turns("open a", "open a", "open a", "open a"), "three times"),
        (turns("open a", "open b", "open a", "open b", "open a"), "round the same steps"),
        (turns(*(f"open {n}" for n in range(6)), result="No match."), "last five calls"),
        (turns(*(f"open {n}" for n in range(8))), "Six turns"),
    ],
)
def test_each_detector_reminds_before_it_stops(history, words):
    sensors = Sensors()
    reminders = [sensors.check(history[:n]) for n in range(1, len(history))]
    assert words in next(filter(None, reminders))
    with pytest.raises(Looped):
        sensors.check(history)


def test_an_agents_own_progress_quiets_the_sensors():
    sensors, history = Sensors(), []
    for gained in itertools.islice(itertools.cycle([0, 0, 1]), 12):
        history.append(Turn(["open a"], ["x" * 200], gained))
        assert sensors.check(history) == ""

import itertools

import pytest

from searchos_nb.agents.search_agent import Sensors, Turn
from searchos_nb.engine.queue import Looped
from tests.support import lakes, prompts
from tests.support.lakes import calls, page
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


read_italian = prompts.quoting("143 m", on="profondità")


def reader(**replies):
    return lakes.reader(**{"Reading": read_italian, "Lesson": {"lesson": "Try elsewhere."}} | replies)


def step(tool, target, words=""):
    return {"calls": [{"tool": tool, "target": target, "words": words}]}


def test_an_agent_finds_the_page_and_only_the_reader_writes(hard_site, research):
    url = hard_site.url("/cusio")
    steps = in_turn(
        step("search", "Cusio profondità") | {"note": "The depth is 999 m."},
        step("open", hard_site.url("/about")),
        step("open", hard_site.url("/gone")),
        step("open", url, "profondità massima"),
    )
    with reader(Step=steps) as model:
        s = research(hard_site, model, **DEPTH).wait(60)
    assert (s.df["Depth (m)"].tolist(), s.evidence.url.tolist()) == ([143], [url])
    _, searched, opened, last = (request.messages for request in calls(model, "Step"))
    assert url in searched[1]["content"]
    assert "added 0 rows and values" in opened[1]["content"]
    assert "Earlier:" in last[1]["content"] and "no such page" in last[1]["content"]
    assert searched[0] == last[0]
    assert max(request.characters for request in model.requests) < 20_000


def test_a_looping_agent_is_reminded_then_stopped_and_another_angle_is_tried(hard_site, research):
    with reader(Step=step("open", hard_site.url("/orta"))) as model:
        s = research(hard_site, model, **DEPTH).wait(60)
    with s.read() as state:
        assert [x.state for x in state.frontier.entries.values() if x.task.job == "browse"] == ["looped", "looped"]
    texts = [request.text for request in calls(model, "Step")]
    assert len(texts) == 8
    assert "same call three times" in texts[3]
    assert "another angle" in texts[4]
    assert "Lessons: Try elsewhere." in texts[4]
    assert s.states["Depth (m)"].tolist() == ["failed"]


def test_without_sensors_the_turn_cap_still_holds(hard_site, research):
    with reader(Step=step("open", hard_site.url("/orta"))) as model:
        research(hard_site, model, sensors=False, effort="low", **DEPTH).wait(60)
    assert len(calls(model, "Step")) == 25


def test_a_useless_query_is_not_sent_twice(hard_site, research):
    steps = in_turn(step("search", "zzz qqq"), step("search", "QQQ zzz"), {})
    with reader(Step=steps) as model:
        research(hard_site, model, **DEPTH).wait(60)
    assert [query for query in hard_site.queries if "zzz" in query] == ["zzz qqq"]
    assert "Useless queries: zzz qqq" in calls(model, "Step")[1].text


def test_search_agents_that_gain_nothing_are_not_sent_for_every_row(research):
    names = [f"Lake No{n}" for n in range(80)]
    routes = {f"/wiki/{n}": page(name, f"<p>{name} is a lake.</p>") for n, name in enumerate(names)}
    nothing = {"rows": [{"row": row} for row in range(80)]}
    with Server(routes) as site, reader(Step={}, Reading=nothing) as model:
        s = research(site, model, columns=DEPTH["columns"], rows=names, agents=1).wait(200)
    assert (s.status, set(s.states["Depth (m)"])) == ("done", {"not_found"})
    assert len(calls(model, "Step")) == 3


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

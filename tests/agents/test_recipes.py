"""Recipes for many rows are learned from the reader's quotes, and must prove themselves."""

import pytest

import searchos
from searchos_nb.agents.lookup import address_pattern
from searchos_nb.engine import scheduler
from tests.support import lakes, prompts
from tests.support.lakes import DRAFT, calls, infobox, many_lakes, page, path
from tests.support.server import Server

DEPTH = {"Lake": "text", "Depth (m)": "number"}
MANY = many_lakes(40)
DEPTHS = [depth for _, depth, _ in MANY.values()]
GIVEN = {"columns": DEPTH, "rows": list(MANY), "synthesis": False}


def reader(**replies):
    return lakes.reader(**{"Verdicts": prompts.all_right} | replies)


def rows_read(model):
    return [row.name for request in calls(model, "Reading") for row in prompts.rows(request)]


@pytest.fixture
def site():
    with lakes.site(MANY) as server:
        yield server


def test_a_few_rows_teach_the_layout_and_the_addresses_of_the_rest(site, research):
    with reader() as model:
        s = research(site, model, **GIVEN).wait(60)
    assert (s.status, s.df["Depth (m)"].tolist()) == ("done", DEPTHS)
    assert [request.wants for request in model.requests] == ["Draft", "Reading", "Verdicts"]
    assert len(rows_read(model)) == len(site.queries) == 8


def test_the_first_rows_are_waited_for_though_the_site_is_slow(site, research, monkeypatch):
    monkeypatch.setattr(scheduler, "QUIET_AFTER", 0.05)
    site.latency = 0.2
    with reader() as model:
        s = research(site, model, **GIVEN).wait(90)
    assert (s.df["Depth (m)"].tolist(), len(rows_read(model))) == (DEPTHS, 8)


def test_addresses_that_follow_no_pattern_are_taken_from_an_index(research):
    routes = {
        f"/lakes/{hash_}": infobox(n, {"Max. depth": f"{MANY[n][1]} m"})
        for hash_, n in zip(range(977, 0, -7), MANY, strict=False)
    }
    links = "".join(f"<li><a href='{url}'>{name}</a></li>" for url, name in zip(routes, MANY, strict=True))
    with Server(routes | {"/all": page("Index", f"<ul>{links}</ul>")}) as site, reader() as model:
        s = research(site, model, **GIVEN).wait(60)
    assert (s.df["Depth (m)"].tolist(), len(site.queries)) == (DEPTHS, 9)


def test_without_recipes_every_page_is_read_in_batches(site, research):
    with reader() as model:
        s = research(site, model, recipes=False, **GIVEN).wait(60)
    assert s.df["Depth (m)"].tolist() == DEPTHS
    assert (len(rows_read(model)), len(calls(model, "Reading"))) == (40, 2)


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Lake No7", infobox("Lake No7", {"Max. depth": "99 m"}, "<h2>The bay</h2><p>Max. depth: 5 m</p>")),
        ("No7 Lake", infobox("No7 Lake", {"Max. depth": "99 m"})),
        ("Lake No7 sailing club", infobox("Lake No7 sailing club", {"Max. depth": "99 m"})),
        ("Lake No7", infobox("Lake No7", {"Max. depth": "not yet sounded"})),
        ("Lake No7", infobox("Lake No7", {"Deepest point": "99 m"})),
    ],
    ids=["label twice", "words in another order", "a longer name", "unreadable", "another label"],
)
def test_a_page_that_a_recipe_cannot_be_sure_of_goes_to_the_reader(site, research, title, body):
    site.routes[path("Lake No7")] = body

    def read(request):
        return {"rows": [{"row": 7, "absent": [2]}]} if len(prompts.rows(request)) == 1 else lakes.read_rows(request)

    with reader(Reading=read) as model:
        s = research(site, model, **GIVEN).wait(60)
    assert s.states["Depth (m)"].tolist() == ["found"] * 7 + ["not_found"] + ["found"] * 32
    assert title in [shown.title for shown in prompts.pages(calls(model, "Reading")[1])]


def test_no_page_is_called_blank_because_its_siblings_were(site, research):
    for name in list(MANY)[:-1]:
        site.routes[path(name)] = infobox(name, {"Country": "Italy"})
    with reader() as model:
        s = research(site, model, **GIVEN).wait(60)
    assert s.states["Depth (m)"].tolist() == ["not_found"] * 39 + ["found"]
    assert sorted(rows_read(model)) == sorted(MANY)


def test_a_recipe_keeps_to_each_rows_own_section(research):
    sections = "".join(f"<h2>{n}</h2><p>A quiet place.</p><dl><dt>Max. depth<dd>{f[1]} m</dl>" for n, f in MANY.items())

    def read(request):
        cells = {r.id: f"{MANY[r.name][1]} m" for r in prompts.rows(request)}
        return {
            "rows": [
                {"row": r, "cells": [{"column": 2, "line": prompts.line(request, f" {w}"), "words": w}]}
                for r, w in cells.items()
            ]
        }

    with Server({"/guide": page("A guide", sections)}) as site, reader(Reading=read) as model:
        s = research(site, model, **GIVEN).wait(60)
    assert (s.df["Depth (m)"].tolist(), len(calls(model, "Reading"))) == (DEPTHS, 1)


def test_a_value_is_cut_from_its_remark_as_the_reader_cut_it(site, research):
    for number, name in enumerate(MANY):
        site.routes[path(name)] = infobox(name, {"Grade": f"{'ABC'[number % 3]}+ (rated in {1990 + number})"})

    def read(request):
        cells = {
            r.id: {"column": 2, "line": r.own_page.line("Grade"), "words": f"{'ABC'[r.id % 3]}+"}
            for r in prompts.rows(request)
        }
        return {"rows": [{"row": row, "cells": [cell]} for row, cell in cells.items()]}

    with reader(Reading=read) as model:
        s = research(site, model, **GIVEN | {"columns": ["Lake", "Grade"]}).wait(60)
    assert (s.df["Grade"].tolist(), len(rows_read(model))) == ([f"{'ABC'[n % 3]}+" for n in range(40)], 8)


def test_the_judge_sees_every_outlier_and_a_wrong_one_goes_alone(site, research):
    site.routes[path("Lake No7")] = infobox("Lake No7", {"Max. depth": "17000000 m"})

    def judge(request):
        wrong = [number for number, text in prompts.values(request).items() if "17,000,000" in text]
        return {
            "right": list(prompts.values(request).keys() - wrong),
            "wrong": [{"id": n, "why": "A slip."} for n in wrong],
        }

    def read(request):
        return {"rows": [{"row": 7, "absent": [2]}]} if "A slip." in request.text else lakes.read_rows(request)

    with reader(Verdicts=judge, Reading=read) as model:
        s = research(site, model, **GIVEN).wait(60)
        assert s.df["Depth (m)"].isna().tolist() == [number == 7 for number in range(40)]
        assert s.decisions.decision.tolist() == ["Rejected 17,000,000 for Lake No7, Depth (m): A slip."]
        assert s.undo(s.decisions.index[0]).wait(60).df["Depth (m)"][7] == 17_000_000


def test_a_doubt_is_settled_once_for_the_whole_recipe(site, research):
    for name, (_, depth, _) in MANY.items():
        site.routes[path(name)] = infobox(name, {"Fee, set in 2022": f"${depth}"})
    with reader(Reading=prompts.by_labels({"Fee 2023 (USD)": "Fee"})) as model:
        s = research(site, model, **GIVEN | {"columns": {"Lake": "text", "Fee 2023 (USD)": "number"}}).wait(60)
    assert (s.status, s.df["Fee 2023 (USD)"].tolist()) == ("done", DEPTHS)
    assert 0 < sum(request.text.count("Code's doubt:") for request in calls(model, "Verdicts")) <= 8 + 3


@pytest.fixture
def corrected(site, research):
    """Gives a function that corrects one depth to the lake's mean, with a judge that does or does not agree."""
    for name, (_, depth, _) in MANY.items():
        site.routes[path(name)] = infobox(name, {"Max. depth": f"{depth} m", "Mean depth": f"{depth // 2} m"})
    agrees = []

    def judge(request):
        values = list(prompts.values(request))
        return (
            {"wrong": [{"id": n, "why": "Not the mean."} for n in values]}
            if agrees and agrees.pop()
            else {"right": values}
        )

    read = prompts.by_labels(lambda request: {"Depth (m)": "Mean" if "The user says" in request.text else "Max."})
    with reader(Reading=read, Verdicts=judge) as model:

        def correct(agreed):
            s = research(site, model, **GIVEN).wait(60)
            agrees.append(agreed)
            return s.set(1, "Depth (m)", 5).wait(60)

        yield correct


def test_one_correction_leaves_the_column_alone_unless_the_judge_confirms_it(corrected):
    assert corrected(False).df["Depth (m)"].tolist() == [10, 5, *DEPTHS[2:]]


def test_a_confirmed_correction_has_the_column_read_again_and_undo_takes_that_back(corrected):
    s = corrected(True)
    assert s.df["Depth (m)"].tolist() == [depth // 2 for depth in DEPTHS]
    assert s.undo().wait(60).df["Depth (m)"].tolist() == DEPTHS
    assert s.decisions.empty


def test_what_was_learned_of_a_site_survives_a_restart(site, research):
    with reader() as model:
        s = research(site, model, skills_disabled=True, **GIVEN | {"rows": list(MANY)[:30]}).wait(60)
        s.close()
        before = len(model.requests)
        again = searchos.load(s.id, skills_disabled=True, **lakes.through(site), **model.options)
        assert again.add_rows(list(MANY)[30:]).wait(60).df["Depth (m)"].tolist() == DEPTHS
    assert not [request for request in model.requests[before:] if request.wants == "Reading"]


def test_one_table_serves_all_given_rows_after_one_call(site, research):
    for name in MANY:
        del site.routes[path(name)]

    def read(request):
        lines = {r.id: prompts.line(request, f"{r.name}]") for r in prompts.rows(request)}
        return {
            "rows": [{"row": r, "cells": [{"column": 2, "line": at, "words": str(100 + r)}]} for r, at in lines.items()]
        }

    with reader(Draft=DRAFT, Reading=read) as model:
        s = research(site, model, **GIVEN | {"columns": {"Lake": "text", "Area (km²)": "number"}}).wait(60)
    assert (s.df["Area (km²)"].tolist(), len(calls(model, "Reading"))) == (list(range(100, 140)), 1)


def test_a_column_that_the_planner_computes_costs_a_large_table_no_reading(site, research):
    plan = DRAFT | {"columns": [{"name": "Depth (ft)", "formula": '"Depth (m)" * 3.25'}]}
    with reader(Draft=plan) as model:
        s = research(site, model, **GIVEN | {"columns": DEPTH | {"Depth (ft)": "number"}}).wait(60)
    assert (s.status, s.df["Depth (m)"].tolist(), len(rows_read(model))) == ("done", DEPTHS, 8)
    assert s.df["Depth (ft)"].tolist() == [depth * 3.25 for depth in DEPTHS]


@pytest.mark.parametrize(
    ("examples", "name", "address"),
    [
        (
            {"4": "rfc-0004", "302": "rfc-0302", "385": "rfc-0385", "460": "rfc-0460", "554": "rfc-0554"},
            "3001",
            "rfc-3001",
        ),
        ({"Lac Léman": "lac-leman", "Lake Zug": "lake-zug", "Orta": "orta"}, "Lac d'Annecy", "lac-d-annecy"),
        ({"Lake Como": "co", "Lake Zug": "zg", "Orta": "orta"}, "Iseo", None),
    ],
)
def test_an_address_pattern_fits_all_the_examples_that_it_can(examples, name, address):
    pattern = address_pattern([(name, f"https://example.org/{end}/") for name, end in examples.items()])
    assert (pattern and pattern(name)) == (address and f"https://example.org/{address}/")

"""Groups, criteria, calculations and second sources, with a scripted model."""

import re

import pandas as pd
import pytest

import searchos
from searchos_nb.agents.plan import Draft, to_plan
from searchos_nb.state import Request
from tests.analysis.conftest import values
from tests.support import lakes, prompts
from tests.support.lakes import DRAFT, LAKES, calls, steady_reader
from tests.support.scripts import DEPTH, ORTA, rule, table, turns
from tests.support.server import Server

MEMBERS = [{"name": "Lake", "hidden": True}, {"name": "Area (km²)", "type": "number", "hidden": True}]
BY_COUNTRY = DRAFT | {
    "columns": [
        *MEMBERS,
        {"name": "Country"},
        {"name": "Lakes", "formula": "count(*)"},
        {"name": "Total (km²)", "formula": 'sum("Area (km²)")'},
        {"name": "Largest", "formula": 'arg_max("Lake", "Area (km²)")'},
        {"name": "Mean", "formula": 'round("Total (km²)" / "Lakes", 1)'},
    ],
    "group_by": ["Country"],
    "ranking": {"column": "Lakes", "descending": True},
}


# Groups


def test_groups_are_worked_out_from_a_table_of_their_members(site, research, tmp_path):
    with steady_reader(Draft=BY_COUNTRY) as model:
        s = research(site, model).wait(60)
        assert s.status == "done" and s.df.to_numpy().tolist() == [
            ["Italy", 3, 534.2, "Lake Garda", 178.1],
            ["Switzerland", 2, 78.1, "Lake Thun", 39.1],
        ]
        members, swiss = s.tables["main"], s.df.index[1]
        assert members["Lake"].tolist() == list(LAKES) and list(members) == ["Lake", "Area (km²)", "Country"]
        assert s.evidence.query(f"row == {swiss} and column == 'Total (km²)'")["raw"].tolist() == ["48.3", "29.8"]
        assert s.verify().empty and "| Switzerland [" in s.report()
        assert len(pd.read_csv(s.export(tmp_path / "groups.csv"))) == 2

        s.set({"Lake": "Lake Orta"}, "Country", "France").wait(60)
        assert s.df[["Country", "Lakes"]].to_numpy().tolist() == [["Italy", 2], ["Switzerland", 2], ["France", 1]]
        s.undo().add_column("Least (km²)", formula='min("Area (km²)")').wait(60)
        assert s.df["Least (km²)"].tolist() == [18.2, 29.8]
        assert s.add_column("Code", formula='upper("Country"[:2])').df["Code"].tolist() == ["IT", "SW"]
        with pytest.raises(searchos.BadInput, match="Add a member"):
            s.add_rows(["France"])
        assert s.drop_rows([{"Country": "Italy"}]).wait(60).df["Country"].tolist() == ["Switzerland"]


def test_a_group_may_be_named_by_a_formula_and_kept_by_a_condition(site, research):
    columns = [
        *MEMBERS,
        {"name": "Size", "formula": """CASE WHEN "Area (km²)" > 100 THEN 'large' ELSE 'small' END"""},
        {"name": "Lakes", "formula": "count(*)"},
    ]
    conditions = [{"column": "Lakes", "op": ">=", "value": "3"}]
    with steady_reader(Draft=DRAFT | {"columns": columns, "group_by": ["Size"], "conditions": conditions}) as model:
        s = research(site, model).wait(60)
    assert (s.status, s.df.to_numpy().tolist()) == ("done", [["small", 3]])
    assert s.states.to_numpy().tolist() == [["computed", "computed"]]
    assert s.excluded[["Size", "why"]].to_numpy().tolist() == [["large", "Its Lakes is 2."]]


def test_a_total_that_lacks_a_member_says_so(site, research):
    site.routes[lakes.path("Lake Orta")] = lakes.infobox("Lake Orta", {"Country": "Italy"})
    columns = [MEMBERS[0], {"name": "Depth (m)", "type": "number", "hidden": True}]
    columns.append({"name": "Total", "formula": 'sum("Depth (m)")'})
    take = lambda r: {"rules": [{"source": prompts.line(r, "2:Surface"), "take": lakes.TAKE[:1]}], "complete": True}  # noqa: E731
    with steady_reader(Draft=DRAFT | {"columns": columns, "group_by": []}, Listing=take) as model:
        s = research(site, model).wait(60)
    assert (s.status, s.df["Total"].tolist()) == ("partial", [346 + 425 + 217 + 260])
    assert "Total leaves out 1 row for want of a value, such as Lake Orta" in s.stop_reason


def test_the_top_of_each_group(site, research):
    rank = {"name": "Rank", "hidden": True, "formula": 'rank() over (partition by "Country" order by "Depth (m)" desc)'}
    top = {"columns": [*DRAFT["columns"], {"name": "Country"}, rank]}
    with steady_reader(Draft=DRAFT | top | {"conditions": [{"column": "Rank", "op": "<=", "value": "1"}]}) as model:
        s = research(site, model).wait(60)
        assert (s.status, s.df["Lake"].tolist()) == ("done", ["Lake Como", "Lake Brienz"])
        assert s.set({"Lake": "Lake Como"}, "Depth (m)", 1).wait(60).df["Lake"].tolist() == [
            "Lake Garda",
            "Lake Brienz",
        ]


def test_the_planner_is_told_what_is_wrong_with_its_formula(site, research):
    def draft(formula):
        return DRAFT | {"columns": [*DRAFT["columns"], {"name": "Bulk", "formula": formula}]}

    with steady_reader(Draft=turns(draft('"Area" * 2'), draft('"Area (km²)" * 2'))) as model:
        s = research(site, model).wait(60)
    assert "no column 'Area'" in calls(model, "Draft")[1].text and s.df.loc[0, "Bulk"] == 740
    assert not any("Bulk" in call.text for kind in ("Listing", "Reading") for call in calls(model, kind))


# Criteria

ITALIAN = "lies in Italy"


def judge(request):
    readings = lakes.read_rows(request)["rows"]
    for row, reading in zip(prompts.rows(request), readings, strict=True):
        if ITALIAN in row.wanted and (line := row.own_page.line("Country")):
            country = re.split(r" \| |: ", row.own_page.lines[line])[-1]
            verdict = {"value": "yes" if country == "Italy" else "no", "why": f"It is in {country}."}
            reading |= {
                "absent": [],
                "cells": [{"column": row.wanted[ITALIAN], "line": line, "words": country, **verdict}],
            }
    return {"rows": readings}


def test_criteria_are_judged_with_a_quote_before_other_cells_are_paid_for(site, research):
    site.routes[lakes.path("Lake Orta")] = lakes.infobox("Lake Orta", {"Max. depth": "143 m"})
    with steady_reader(Reading=judge) as model:
        s = research(site, model, criteria=[ITALIAN]).wait(60)
        assert s.df[["Lake", "Depth (m)"]].to_numpy().tolist() == [["Lake Garda", 346], ["Lake Como", 425]]
        asked = {
            row.name for call in calls(model, "Reading") for row in prompts.rows(call) if "Depth (m)" in row.wanted
        }
        assert asked == {"Lake Garda", "Lake Como"}
        thun, _, orta = s.excluded.itertuples()
        assert (thun.Lake, thun.condition, thun.why) == (
            "Lake Thun",
            ITALIAN,
            "It does not hold. It is in Switzerland.",
        )
        assert "Switzerland" in thun.quote and orta.why.startswith("It could not be tested.")
        assert s.status == "partial" and "could not be tested" in s.stop_reason
        assert s.evidence.query("column == @ITALIAN")["value"].tolist() == [True, True]
        assert "Lake Orta *(could not be tested)*" in s.report()

        s.set(orta.Index, ITALIAN, True).wait(60)
        assert (s.status, s.df["Depth (m)"].tolist()) == ("done", [346, 425, 143])


def test_with_no_key_no_row_passes_for_meeting_a_criterion(site):
    s = searchos.research("Lakes", DEPTH, rows=list(LAKES), criteria=ITALIAN, **lakes.through(site))
    s.wait(60)
    assert (s.status, len(s.df), len(s.excluded)) == ("partial", 0, 5) and "needs a model" in s.stop_reason


# A row's own calculation


def test_code_does_the_readers_arithmetic_and_refuses_a_figure_that_is_in_no_quote(site, research):
    def reply(value):
        return prompts.quoting("143 m", value=value, why="Its depth, halved.")

    with steady_reader(Reading=turns(reply("=143 * 1234 / 2"), reply("=143 / 2"))) as model:
        s = research(site, model, **ORTA).wait(60)
    assert "1234 is in none of the quotes" in calls(model, "Reading")[1].text
    assert (s.df.loc[0, "Depth (m)"], s.states.loc[0, "Depth (m)"]) == (71.5, "computed")
    assert "= 143 / 2" in s.report() and s.verify().empty
    assert s.edit_column("Depth (m)", name="Depth (cm)").df.loc[0, "Depth (cm)"] == 7150 and s.verify().empty


@pytest.mark.parametrize(("formula", "checks"), [("=143 * 0 + 999", 1), ("=143 * 365 / 1000", 0)])
def test_a_calculation_with_an_unusual_figure_that_no_quote_gives_is_checked(site, research, formula, checks):
    with steady_reader(Reading=prompts.quoting("143 m", value=formula, why="Worked out.")) as model:
        s = research(site, model, **ORTA).wait(60)
    audits = [call.text for call in calls(model, "Verdicts")]
    assert len(audits) == checks and all("uses 999, which no quote gives" in text for text in audits)
    assert s.states.loc[0, "Depth (m)"] == "computed"


@pytest.mark.parametrize("formula", ["=143 * 1000 * 1000 * 1000", "=round(143*1000*1000*1000, 2)"])
def test_a_product_of_small_figures_does_not_overflow(site, research, formula):
    with steady_reader(Reading=prompts.quoting("143 m", value=formula, why="In nanometres.")) as model:
        s = research(site, model, **ORTA).wait(60)
    assert s.df.loc[0, "Depth (m)"] == 143e9 and s.verify().empty


# Follow-ups

AVERAGE = {"calculations": [{"title": "Average depth", "sql": 'SELECT avg("Depth (m)") FROM df'}]}


def test_a_follow_up_is_calculated_and_cited_and_is_free_while_the_table_is_the_same(site, research):
    with steady_reader(Answer=AVERAGE) as model:
        s = research(site, model).wait(60).ask("What is the average depth?").wait(60)
        assert s.answer == 'Average depth: 278.2. (SQL: SELECT avg("Depth (m)") FROM df)'
        assert re.search(r"FROM df\) (\[\d+\]){5}", s.report())
        spent = s.usage.calls
        assert s.ask("What is the average depth?").wait(60).usage.calls == spent
        s.drop_rows([4]).wait(60)
        assert "The table has changed since this reply" in s.report()
        assert "Average depth: 312." in s.ask("What is the average depth?").wait(60).answer
        spent = s.undo().wait(60).usage.calls
        assert "278.2" in s.ask("What is the average depth?").wait(60).answer and s.usage.calls == spent


def test_a_follow_ups_sql_never_reaches_an_enriched_frames_other_columns(site):
    own = pd.DataFrame({"Lake": ["Lake Orta", "Lake Thun"], "Fee": [8123, 9456], "Depth (m)": [7777, None]})
    prying = {"calculations": [{"title": "Fees", "sql": 'SELECT sum("Fee") FROM df'}]}
    with steady_reader(Answer=turns(prying, AVERAGE)) as model:
        columns = ["Depth (m)", searchos.Column("Twice", formula='"Depth (m)" * 2')]
        s = searchos.enrich(own, columns, "Lake", **lakes.through(site), **model.options).wait(60)
        assert "3997" in s.ask("And on average?").wait(60).answer
    assert not any(
        re.search(r"8123|9456|7777|15,?554", call.text.replace(str(site.port), "")) for call in model.requests
    )


def test_a_figure_that_the_model_wrote_into_its_query_gets_no_citation(site, research):
    made_up = {"calculations": [{"title": "Depth", "sql": "SELECT 4242 FROM df LIMIT 1"}]}
    with steady_reader(Answer=turns(made_up, AVERAGE)) as model:
        s = research(site, model).wait(60).ask("What is the average depth?").wait(60)
    assert "must read cells" in calls(model, "Answer")[1].text and "4242" not in s.answer


def test_a_blank_is_explained_from_its_recorded_reason(site, research):
    site.routes[lakes.path("Lake Orta")] = lakes.infobox("Lake Orta", {"Country": "Italy"})
    with steady_reader(Answer={"explain_blanks": True}) as model:
        s = research(site, model).wait(60).ask("Why is there no depth for Lake Orta?").wait(60)
    assert s.answer.startswith("Lake Orta, Depth (m) is blank.") and "/wiki/Lake_Orta does not give it" in s.answer


def test_a_repeated_steer_acts_on_the_rows_that_have_come_since(site, research):
    with steady_reader(Revision=lambda r: {"drop_rows": re.findall(r"Lake (?:Thun|Brienz)", r.text)}) as model:
        s = research(site, model, columns=DEPTH, rows=["Lake Orta", "Lake Thun"]).wait(60)
        s.steer("No Swiss lakes").wait(60).steer("No Swiss lakes").wait(60)
        assert len(calls(model, "Revision")) == 1
        assert s.add_rows(["Lake Brienz"]).wait(60).steer("No Swiss lakes").wait(60).df["Lake"].tolist() == [
            "Lake Orta"
        ]


# Second sources


@pytest.mark.parametrize("asked_in_the_question", [False, True])
def test_confirm_seeks_another_site_and_support_counts_them(research, asked_in_the_question):
    def infobox(name, depth, note):
        return lakes.infobox(name, {"Max. depth": f"{depth} m", "Note": note})

    pages = {"/orta": infobox("Lake Orta", 143, "a"), "/orta-2": infobox("Lake Orta", 143, "b")}
    pages |= {"/thun": infobox("Lake Thun", 217, "a"), "/other/orta": infobox("Lake Orta", 143, "c")}
    with Server(pages) as site, steady_reader(Draft=DRAFT | {"confirm": asked_in_the_question}) as model:
        other = f"http://localhost:{site.port}/other/orta"
        hits = {"Orta": [site.url("/orta"), site.url("/orta-2"), other], "Thun": [site.url("/thun")]}
        site.routes["/search"] = lambda request: {
            "results": [
                {"url": url, "title": f"Lake {name}"}
                for name in hits
                if name in request.query["q"]
                for url in hits[name]
            ]
        }
        s = research(
            site, model, columns=DEPTH, rows=["Lake Orta", "Lake Thun"], allow=["127.0.0.1", "localhost"]
        ).wait(60)
        if not asked_in_the_question:
            assert s.support["Depth (m)"].tolist() == [1, 1]
            s.confirm().wait(60)
        assert (s.status, s.support["Depth (m)"].tolist(), values(s.df["Depth (m)"])) == ("done", [2, 1], [143, 217])
        assert s.evidence["url"].tolist() == [site.url("/orta"), other, site.url("/thun")]
        step = s.step
        assert s.confirm().wait(60).step == step


# Cells as the question asks


def test_a_stated_rounding_holds_in_df_and_formulas_take_the_exact_figure(site, research):
    area = {"name": "Area (km²)", "type": "number", "decimals": 0, "format": "{:.0f} km²"}
    columns = [{"name": "Lake"}, area, {"name": "Tenfold", "formula": '"Area (km²)" * 10'}]
    with steady_reader(Draft=DRAFT | {"columns": columns}) as model:
        s = research(site, model).wait(60)
        assert values(s.df.loc[3]) == ["Lake Brienz", 30, 298] and "| 30 km² [1] |" in s.report()
        s.reject(3, "Area (km²)").wait(60)
    assert values(s.df.loc[3]) == ["Lake Brienz", None, None]


def test_a_word_in_place_of_a_number_is_kept_with_its_quote_and_shown(site, research, tmp_path):
    site.routes[lakes.path("Lake Orta")] = lakes.infobox("Lake Orta", {"Max. depth": "Unfathomed"})
    with steady_reader(Reading=prompts.quoting("Unfathomed", as_words=True)) as model:
        s = research(site, model, **ORTA).wait(60)
        assert (s.status, values(s.df["Depth (m)"]), s.df["Depth (m)"].dtype) == ("done", [None], "Float64")
        assert s.evidence[["raw", "chosen"]].to_numpy().tolist() == [["Unfathomed", True]] and s.verify().empty
        assert "| Unfathomed [1] |" in s.report()
        assert pd.read_excel(s.export(tmp_path / "t.xlsx"))["Depth (m)"].tolist() == ["Unfathomed"]
        for suffix in ("json", "graphml", "csv", "html"):
            assert "Unfathomed" in s.export(tmp_path / f"t.{suffix}").read_text(encoding="utf-8")
        assert s.edit_column("Depth (m)", type="text").df["Depth (m)"].tolist() == ["Unfathomed"]
        assert "Unfathomed [1]" not in s.undo().reject(0, "Depth (m)").wait(60).report()


# Rows of other shapes


def test_each_separate_list_is_opened_and_one_that_is_lacking_is_named(research):
    regions = ["Aosta", "Bergell", "Carnia", "Dauphine", "Engadin", "Fassa"]
    routes = {f"/{name}": lakes.listing({f"Lake {name}": (n + 1,)}, f"{name} waters") for n, name in enumerate(regions)}
    plan = DRAFT | {"columns": DRAFT["columns"][:2], "lists": [*regions, "Gastein"]}

    def listing(request):
        return lakes.read_lists(request) | {"lists": list(range(1, len(regions) + 1))}

    with Server(routes) as site, steady_reader(Draft=plan, Listing=listing) as model:
        s = research(site, model).wait(60)
    assert sorted(s.df["Lake"]) == [f"Lake {name}" for name in regions] and len(calls(model, "Listing")) == 1
    assert s.status == "partial" and "lacks the rows of these lists, in whole or in part: Gastein." in s.stop_reason


def test_lists_that_a_page_names_are_each_read_and_one_that_is_lacking_is_named(research):
    regions = ["Aosta", "Bergell", "Carnia", "Dauphine", "Engadin", "Fassa"]
    routes = {f"/{name}": lakes.listing({f"Lake {name}": (n + 1,)}, f"{name} waters") for n, name in enumerate(regions)}
    routes["/regions"] = lakes.page("Alpine regions", "<p>There are seven.</p>")
    plan = DRAFT | {"columns": DRAFT["columns"][:2], "queries": ["Alpine regions"]}
    named = [{"name": name, "next": {"do": "search", "words": name}} for name in (*regions, "Gastein")]

    def lists(request):
        assert "1. Aosta\n" in request.text and "7. Gastein" in request.text
        return lakes.read_lists(request) | {"lists": list(range(1, len(regions) + 1))}

    script = turns({"more_lists": named, "complete": True}, lists)
    with Server(routes) as site, steady_reader(Draft=plan, Listing=script) as model:
        s = research(site, model).wait(60)
    assert sorted(s.df["Lake"]) == [f"Lake {name}" for name in regions] and len(calls(model, "Listing")) == 2
    assert s.status == "partial" and "lacks the rows of these lists, in whole or in part: Gastein." in s.stop_reason


LEVELS = {"Lake Orta": {2021: 290, 2022: 291, 2023: 292}, "Lake Thun": {2021: 557, 2022: 558, 2023: 559}}
YEARLY = "The level of each Alpine lake in every year from 2021 to 2023"
PANEL = DRAFT | {
    "columns": [{"name": "Lake"}, {"name": "Year", "type": "integer"}, {"name": "Level", "type": "number"}],
    "key": ["Lake", "Year"],
    "for_each": [{"column": "Year", "values": [2021, 2022, 2023]}],
    "row_queries": ["{Lake} gauge"],
}
WHOLE_PANEL = [[lake, year, level] for lake, years in LEVELS.items() for year, level in years.items()]


@pytest.fixture
def gauges():
    """A list with the latest level of each lake, and a page for each lake with its level in every year."""
    latest = [[lake, 2023, years[2023]] for lake, years in LEVELS.items()]
    routes = {lakes.path(lake): table(f"{lake} gauge", ["Year", "Level"], LEVELS[lake].items()) for lake in LEVELS}
    with Server({"/list": table("List of Alpine lakes", ["Name", "As of", "Level"], latest), **routes}) as site:
        yield site


def read_levels(request):
    def reading(row):
        lake, _, year = row.name.rpartition(" ")
        words = str(LEVELS[lake][int(year)])
        if gauge := next((page for page in row.pages if page.title == f"{lake} gauge"), None):
            return {"row": row.id, "cells": [{"column": 3, "line": gauge.line(words), "words": words}]}
        return {"row": row.id, "next": [{"do": "search", "words": f"{lake} gauge"}]}

    return {"rows": [reading(row) for row in prompts.rows(request)]}


def listed_by_rule(columns):
    take = [{"column": number, "slot": str(number)} for number in columns]
    return lambda request: {"rules": [{"source": prompts.line(request, "2:As of"), "take": take}], "complete": True}


def listed_by_quotes(columns):
    def row(request, lake):
        words = {1: lake, 2: "2023", 3: str(LEVELS[lake][2023])}
        line = prompts.line(request, f"{lake} | 2023")
        return {"cells": [{"column": number, "line": line, "words": words[number]} for number in columns]}

    return lambda request: {"rows": [row(request, lake) for lake in LEVELS], "complete": True}


@pytest.mark.parametrize("listed", [listed_by_rule, listed_by_quotes])
@pytest.mark.parametrize(("columns", "looked_up"), [([1], 6), ([1, 2, 3], 4)])
def test_every_entity_that_is_found_gets_a_row_for_each_period(gauges, research, listed, columns, looked_up):
    with steady_reader(Draft=PANEL, Listing=listed(columns), Reading=read_levels) as model:
        s = research(gauges, model, YEARLY).wait(60)
    assert (s.status, s.df.to_numpy().tolist()) == ("done", WHOLE_PANEL) and s.verify().empty
    assert s.states.iloc[0].tolist() == ["found", "given", "found"] and "For each Year: 2021, 2022" in str(s.plan)
    assert sum(len(prompts.rows(call)) for call in calls(model, "Reading")) == looked_up
    s.close()
    assert searchos.load(s.id).df.to_numpy().tolist() == WHOLE_PANEL


@pytest.mark.parametrize("listed", [listed_by_rule, listed_by_quotes])
def test_a_figure_that_was_listed_with_no_period_is_checked_before_it_stands_for_each(gauges, research, listed):
    def check(request):
        assert "the same figure was given for every Year" in request.text
        return {"wrong": [{"id": number, "why": "It is for one year."} for number in prompts.values(request)]}

    with steady_reader(Draft=PANEL, Listing=listed([1, 3]), Reading=read_levels, Verdicts=check) as model:
        s = research(gauges, model, YEARLY).wait(60)
    assert s.df.to_numpy().tolist() == WHOLE_PANEL


def test_named_rows_are_crossed_with_the_periods_that_the_question_names(gauges, research):
    named = PANEL | {"rows": [[lake] for lake in LEVELS]}
    from_memory = named | {"for_each": [{"column": "Year", "values": [2020, 2021]}]}
    with steady_reader(Draft=turns(from_memory, named), Reading=read_levels) as model:
        s = research(gauges, model, "The levels of Lake Orta and Lake Thun from 2021 to 2023").wait(60)
    assert "does not name '2020'" in calls(model, "Draft")[1].text and s.df.to_numpy().tolist() == WHOLE_PANEL


@pytest.mark.parametrize(
    "rows",
    [
        {"rows": [[lake] for lake in LEVELS]},
        {"rows": [[lake, year] for lake in LEVELS for year in (2021, 2022, 2023)], "for_each": []},
    ],
)
def test_a_hint_for_an_entity_holds_for_each_of_its_periods(rows):
    hint = {"row": "Lake Orta", "means": "Cusio"}
    draft = Draft.model_validate(PANEL | rows | {"hints": [hint]})
    plan = to_plan(draft, Request("The levels of Lake Orta and Lake Thun from 2021 to 2023"), []).plan
    assert plan.aliases == {f"Lake Orta {year}": "Cusio" for year in (2021, 2022, 2023)}


def test_one_entity_that_all_rows_are_compared_with_is_looked_up_once(site, research):
    columns = [
        *DRAFT["columns"][:2],
        {"name": "Other", "hidden": True, "formula": "'Lake Orta'"},
        {"name": "Depth (m)", "type": "number", "hidden": True},
        {"name": "Ratio", "formula": 'round("Area (km²)" / "Depth (m)", 2)'},
    ]
    with steady_reader(
        Draft=DRAFT | {"columns": columns, "lookups": [{"key": ["Other"], "columns": ["Depth (m)"]}]}
    ) as model:
        s = research(site, model).wait(60)
    assert (s.status, s.df["Ratio"].tolist()[:2]) == ("done", [2.59, 1.02])
    assert [row.name for call in calls(model, "Reading") for row in prompts.rows(call)] == ["Lake Orta"]


def test_rows_may_cross_names_with_places_that_only_count(site, research):
    plan = {"columns": [{"name": "Lake"}, {"name": "Quarter"}], "key": ["Lake", "Quarter"]}
    rows = [[lake, f"Q{number}"] for lake in ("Lake Orta", "Lake Thun") for number in (1, 2)]
    from_memory = plan | {"rows": [*rows, ["Lake Como", "Q1"]]}
    with steady_reader(Draft=turns(from_memory, plan | {"rows": rows})) as model:
        s = research(site, model, "Lake Orta and Lake Thun, by quarter in the first half-year").wait(60)
    assert "does not name all those rows" in calls(model, "Draft")[1].text and s.df.to_numpy().tolist() == rows


def test_a_list_may_say_that_a_row_has_no_value(site, research):
    def listing(request):
        cell = {"column": 1, "line": prompts.line(request, "Lake Orta"), "words": "Lake Orta"}
        return {"rows": [{"cells": [cell], "absent": [2, 3]}], "complete": True}

    with steady_reader(Listing=listing) as model:
        s = research(site, model).wait(60)
    assert s.states.loc[0].tolist() == ["found", "not_found", "not_found"] and not calls(model, "Reading")


@pytest.mark.parametrize("months", [["2021-11", "2022-01"], ["November 2021", "Jan 2022"], ["2021年11月", "2022年1月"]])
def test_a_range_of_months_may_be_written_out_as_rows(site, research, months):
    with steady_reader(Draft={"columns": [{"name": "Period"}], "rows": [[month] for month in months]}) as model:
        s = research(site, model, "Each month from autumn 2021 to spring 2022").wait(60)
    assert s.df["Period"].tolist() == months


def test_a_long_document_shows_every_line_on_a_clause_and_what_stands_under_its_heading(site, research):
    filler = "".join(
        f"<p>Term {n} binds both sides to keep the boats in good repair at all times.</p>" for n in range(900)
    )
    clause = "<p>7. Insurance</p><p>" + "The tenant shall hold a policy against storms and the like. " * 5 + "</p>"
    site.routes[lakes.path("Lake Orta")] = lakes.page(
        "Lake Orta", filler + clause + filler + "<p>Freight is insured.</p>"
    )
    columns = [{"name": "Lake"}, {"name": "Covered", "type": "bool", "keywords": "insurance, insured"}]
    with steady_reader(Draft=DRAFT | {"columns": columns, "rows": [["Lake Orta"]]}) as model:
        research(site, model, "Is Lake Orta covered?").wait(60)
    shown = calls(model, "Reading")[0].text
    assert "shall hold a policy" in shown and "Every line with the words 'insurance|insured' is shown." in shown


def test_the_planner_may_round_a_fixed_column_and_need_not_repeat_its_type(site, research):
    with steady_reader(Draft=DRAFT | {"columns": [{"name": "Lake"}, {"name": "Area (km²)", "decimals": 0}]}) as model:
        s = research(site, model, columns=["Lake", "Area (km²)"]).wait(60)
    assert s.df["Area (km²)"].tolist() == [370, 146, 48, 30, 18]


def test_members_that_share_a_name_are_both_counted(research):
    page = table("Alpine lakes", ["Name", "Surface", "Land"], [["Black", 3, "Italy"], ["Black", 4, "Italy"]])
    columns = [{"name": "Land"}, {"name": "Total", "formula": 'sum("Surface")'}, MEMBERS[0]]
    columns.append({"name": "Surface", "type": "integer", "hidden": True})
    take = [{"column": 1, "slot": "3"}, {"column": 2, "slot": "1"}, {"column": 3, "slot": "2"}]
    plan = DRAFT | {"columns": columns, "group_by": ["Land"]}
    with Server({"/lakes": page}) as site, steady_reader(Draft=plan, Listing=rule(take=take)) as model:
        s = research(site, model, columns={"Land": "text", "Total": "integer"}, key="Land").wait(60)
    assert (s.status, s.df.to_numpy().tolist()) == ("done", [["Italy", 7]])

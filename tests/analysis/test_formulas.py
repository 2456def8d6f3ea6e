import json

import openpyxl
import pandas as pd
import pytest

import searchos
from searchos import Column
from searchos_nb import sql
from tests.analysis.conftest import COLUMNS, DENSITY, NAMES, TOWNS, values


def test_a_formula_is_computed_with_no_search_and_is_blank_where_an_input_is_or_the_result_is_not_finite(s):
    searches = s.usage.searches
    s.add_column("Density", formula=DENSITY).wait(60)
    assert values(s.df["Density"]) == [300, None, 250, None, 1.01]  # 1.005 rounds up, as in a spreadsheet
    assert (s.df["Density"].dtype, s.usage.searches) == ("Float64", searches)
    assert s.states["Density"].tolist()[:3] == ["computed", "not_found", "computed"]
    assert "divides by zero" in s.report() and "computed from People, which has no value" in s.report()


def test_evidence_has_a_chosen_line_for_each_input(s):
    lines = s.add_column("Density", formula=DENSITY).evidence.query("column == 'Density' and row == 0")
    assert lines["raw"].tolist() == ["1200", "4"]
    assert set(zip(lines["value"], lines["method"], lines["chosen"], strict=True)) == {(300, "computed", True)}
    assert s.verify().empty
    inputs = [s.graph.nodes[node]["value"] for node in s.graph.predecessors("computed:0:Density")]
    assert inputs == [1200, 4]


def test_verify_finds_a_result_that_is_not_its_formulas(s):
    assert s.add_column("Density", formula=DENSITY).df.loc[0, "Density"] == 300
    with s.read() as state:
        state.coverage.calculator._by_inputs["Density"][1200, 4] = 7.0
    assert s.verify()[["row", "column"]].drop_duplicates().to_numpy().tolist() == [[0, "Density"]]


def test_a_result_follows_edits_undo_and_renames_and_is_there_after_loading(s):
    s.add_column("Density", formula=DENSITY).add_column("Dense", formula='"Density" > 260')
    assert values(s.set(0, "People", 400).df.loc[0, ["Density", "Dense"]]) == [100, False]
    assert values(s.undo().df.loc[0, ["Density", "Dense"]]) == [300, True]
    s.edit_column("People", name='The "locals"').edit_column("Density", name="Crowding").wait(60)
    assert '"The ""locals"""' in s.plan.columns["Density"].formula
    assert values(s.df.loc[0, ["Crowding", "Dense"]]) == [300, True]
    s.close()
    pd.testing.assert_frame_equal(searchos.load(s.id).df, s.df)


def test_a_result_with_a_unit_keeps_it_when_an_input_changes_its_own(s):
    s.add_column("Half (km²)", formula='"Area (km²)" / 2').add_column("Twice", formula='"Area (km²)" * 2')
    s.edit_column("Area (km²)", name="Area (ha)")
    assert values(s.df.loc[0, ["Area (ha)", "Half (km²)", "Twice"]]) == [400, 2, 800]
    assert s.edit_column("Half (km²)", name="Half (ha)").df.loc[0, "Half (ha)"] == 200


def test_a_result_follows_a_changed_file(s, folder):
    s.add_column("Density", formula=DENSITY).wait(60)
    (folder / "towns.csv").write_text(TOWNS.replace("1200", "1600"), encoding="utf-8")
    changed = s.refresh().wait(60).diff().query("column == 'Density'")
    assert (changed["old"].tolist(), changed["new"].tolist()) == ([300], [400])


def test_a_dropped_input_is_hidden_and_a_typed_value_outranks_the_formula(s):
    s.add_column("Density", formula=DENSITY).drop_column("People").set(2, "Density", 1)
    assert "People" not in s.df and values(s.df["Density"])[:3] == [300, None, 1]
    assert s.states.loc[2, "Density"] == "pinned"
    assert "People" in s.edit_column("People", hidden=False).df


def test_a_date_that_lacks_its_day_gives_only_what_does_not_depend_on_the_day(s):
    s.add_column("Year", formula='year("Founded")')
    s.add_column("Days", formula="""date_diff('day', "Founded", DATE '2002-01-01')""")
    assert values(s.df["Year"]) == [1901, 1950, 1888, 1990, 2001]
    assert values(s.df["Days"]) == [36830, None, None, 4383, 1]


def test_one_rows_error_costs_that_row_alone(s):
    s.add_column("Share", formula='"People" // "Area (km²)"::INTEGER')
    assert values(s.df["Share"]) == [300, None, 250, None, 1]


def test_a_rank_follows_the_other_rows_and_says_which_it_left_out(s):
    s.add_column("Rank", formula='rank() OVER (PARTITION BY "County" ORDER BY "People" DESC)').wait(60)
    assert values(s.df["Rank"]) == [1, 2, 1, None, 2]
    assert s.status == "partial" and "Rank leaves out 1 row for want of a value, such as Dunmore" in s.stop_reason
    assert values(s.set(3, "People", 9000).wait(60).df["Rank"]) == [1, 2, 2, 1, 3]
    assert values(s.drop_rows([3]).df["Rank"]) == [1, 2, 1, 2]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ('"People" +', "cannot be read"),
        ('"Peeple" * 2', "no column 'Peeple'"),
        ('"Town" * 2', "No function matches"),
        ("1 + 1", "uses no column"),
        ('"New" + 1', "circle"),
        ('sum("People")', "OVER"),
        ('"People" * random()', "always give the same"),
        ('current_date - "Founded"', "always give the same"),
        ('age("Founded")', "always give the same"),
        ("(SELECT content FROM read_text('towns.csv')) || \"Town\"", "one expression"),
        ('"People"; DROP TABLE cells', "one SELECT"),
        ('"People") FROM cells --', "cannot be read"),
        ('"People" FROM cells', "one expression"),
        ("COLUMNS(*)", "name each column"),
        ("\"Town\" || getenv('HOME')", "getenv"),
        ('"People" + ' * 2000 + "1", "up to 10,000"),
        ('length(repeat("Town", 400000000))', "was stopped"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_formula_gets_its_cause_and_changes_nothing(s, monkeypatch, formula, cause):
    monkeypatch.setattr(sql, "MAX_MEMORY", 600 * 1024**2)
    step = s.step
    with pytest.raises(searchos.BadInput, match=cause):
        s.add_column("New", formula=formula)
    assert s.step == step
    assert s.add_column("New", formula='"People" + 1').df.loc[0, "New"] == 1201


def test_a_circle_cannot_be_made_by_an_edit(s):
    s.add_column("A", formula='"People" + 1').add_column("B", formula='"A" + 1')
    with pytest.raises(searchos.BadInput, match="circle"):
        s.edit_column("A", formula='"B" + 1')
    assert s.df.loc[0, "B"] == 1202


def test_the_call_may_hide_inputs_and_attaches_again_for_nothing(folder):
    def call():
        columns = ["Town", Column("People", "integer", hidden=True), "Area (km²)", Column("Density", formula=DENSITY)]
        session = searchos.research("Towns", columns, rows=NAMES, sources=[folder]).wait(60)
        return session.add_column("Twice", formula='"Density" * 2').wait(60)

    first = call()
    df, searches, again = first.df, first.usage.searches, call()
    assert list(df) == ["Town", "Area (km²)", "Density", "Twice"] and df.loc[0, "Twice"] == 600
    assert (again.id, again.usage.searches) == (first.id, searches)
    pd.testing.assert_frame_equal(again.df, df)


def test_a_bad_formula_in_the_call_starts_no_session(folder):
    with pytest.raises(searchos.BadInput, match="no column 'Size'"):
        searchos.research("Towns", COLUMNS | {"X": Column("X", formula='"Size" * 2')}, sources=[folder])
    assert searchos.history().empty


def test_enriching_computes_from_the_callers_values_and_never_from_a_duplicates(folder):
    own = pd.DataFrame({"Town": ["Ashby", "Calder", "Calder"], "People": [None, 40, 60]})
    columns = ["People", "Area (km²)", Column("Density", formula=DENSITY)]
    s = searchos.enrich(own, columns, "Town", sources=[folder]).wait(60)
    assert values(s.df["Density"]) == [300, 2, None]


def test_every_export_has_the_result_with_its_inputs_citations(s, tmp_path):
    s.add_column("Density", formula=DENSITY, format="{:,.1f} per km²", blank="N/A").wait(60)
    csv = pd.read_csv(s.export(tmp_path / "t.csv"))
    assert csv.loc[0, "Density"] == 300 and csv.loc[0, "Density [quote]"].count("Ashby") == 2
    assert pd.read_parquet(s.export(tmp_path / "t.parquet")).loc[0, "Density [source]"] == "towns.csv"
    assert len(json.loads(s.export(tmp_path / "t.json").read_text())["citations"][0]["Density"]) == 2
    assert "round(" in s.export(tmp_path / "t.graphml").read_text()
    for text in (s.report(), s.export(tmp_path / "t.html").read_text()):
        assert "300.0 per km²" in text and "N/A" in text and "Density = round(" in text
    book = openpyxl.load_workbook(s.export(tmp_path / "t.xlsx"))
    first, second = book["Table"]["F2"], book["Table"]["F3"]
    assert (first.value, first.number_format.replace("\\", ""), second.value) == (300, "#,##0.0 per km²", "N/A")
    assert values(searchos.load(s.export(tmp_path / "t.zip")).df["Density"]) == values(s.df["Density"])


def test_a_result_shows_its_inputs_conflict(folder):
    (folder / "census.csv").write_text("Town,People,Area (km²)\nAshby,1600,4\nCalder,5000,20\n", encoding="utf-8")
    columns = {"Town": "text", "People": Column("People", "integer", hidden=True), "Area (km²)": "number"}
    columns["Density"] = Column("Density", formula=DENSITY)
    s = searchos.research("Towns", columns, rows=["Ashby", "Calder"], sources=[folder]).wait(60).confirm().wait(60)
    assert s.states["Density"].tolist() == ["conflict", "computed"]
    assert "Ashby, People" in s.report().partition("## Conflicts")[2]
    assert s.support.loc[1, "Density"] == 2


@pytest.mark.parametrize(
    ("pattern", "written", "in_excel"),
    [("Month Day, Year", "March 2, 1901", "mmmm d, yyyy"), ("%d.%m.%Y", "02.03.1901", "dd.mm.yyyy")],
)
def test_a_date_is_written_by_its_pattern_and_stays_a_date_in_excel(s, tmp_path, pattern, written, in_excel):
    s.edit_column("Founded", format=pattern).drop_rows([1, 2])
    cell = openpyxl.load_workbook(s.export(tmp_path / "t.xlsx"))["Table"]["E2"]
    assert written in s.report() and (cell.value.year, cell.number_format.replace("\\", "")) == (1901, in_excel)


def test_the_word_for_a_blank_is_not_put_where_nobody_could_look(folder, tmp_path):
    (folder / "broken.xlsx").write_bytes(b"PK\x03\x04 cut off")
    columns = ["Town", Column("People", "integer", blank="none")]
    s = searchos.research("Towns", columns, rows=["Ashby", "Dunmore"], sources=[folder]).wait(60)
    assert "none *(could not look)*" in s.report()
    assert openpyxl.load_workbook(s.export(tmp_path / "t.xlsx"))["Table"]["B3"].value is None


def given(folder, rows, columns):
    """A session whose cells all come with the call."""
    return searchos.research("Figures", {"Name": "text"} | columns, rows=rows, sources=[folder]).wait(60)


@pytest.mark.parametrize(
    ("a", "b", "formula", "result"),
    [
        (1000000.05, 1000000, 'round("a" - "b", 1)', 0.1),
        (1.15, 100, 'floor("a" * "b")', 115),
        (110, 100, '"a" / "b" - 1 > 0.1', False),
        (100.1, 100, '"a" / "b" - 1', 0.001),
        (201, 200, 'round("a" / "b", 2)', 1.01),
        (12.34, 0, """round("a", 1) || '%'""", "12.3%"),
        (5, 0, '"a" / "b" > 100', None),
        (5, 0, """CASE WHEN "a" / "b" > 100 THEN 'high' ELSE 'low' END""", None),
        (5, 0, """CASE WHEN "b" = 0 THEN 0 ELSE "a" / "b" END""", 0),
        (3e-12, 2e20, '"a" * "b"', 6e8),
        (9e14, 9e14, '"a" * "b" * 10', 8.1e30),
    ],
)
def test_arithmetic_comes_out_as_on_paper(folder, a, b, formula, result):
    s = given(folder, [{"Name": "x", "a": a, "b": b}], {"a": "number", "b": "number"})
    assert values(s.add_column("c", formula=formula).df["c"]) == [result]


def test_a_type_that_came_from_the_result_follows_it(s):
    s.add_column("A", formula='"People" + 1').add_column("B", formula='"A" * 2')
    assert s.df["B"].dtype == "Int64"
    assert values(s.edit_column("A", formula='"People" / 1000').df.loc[0, ["A", "B"]]) == [1.2, 2.4]
    assert s.edit_column("B", formula='"A" > 1').df["B"].dtype == "boolean"


def test_a_threshold_keeps_its_meaning_when_its_input_changes_its_unit(s):
    s.add_column("Large", formula='"Area (km²)" > 10').edit_column("Area (km²)", name="Area (ha)")
    assert values(s.df["Large"]) == [False, False, True, False, True]


def test_lag_reaches_past_no_blank_and_cites_the_row_that_it_reads(s):
    s.add_column("Gain", formula='"People" - lag("People") OVER (ORDER BY "Town")')
    assert values(s.df["Gain"]) == [None, -900, 4700, None, None]
    assert s.evidence.query("column == 'Gain' and row == 2")["raw"].tolist() == ["5000", "Calder", "300", "Birch"]


def test_no_result_rests_on_a_day_or_a_month_that_was_not_given(folder):
    s = given(folder, [{"Name": "x", "a": "1950", "b": "1953"}], {"a": "date", "b": "date"})
    formulas = ['month("a") BETWEEN 6 AND 8', 'dayname("a")', '"b" - "a"', 'year("b") - year("a")', '"a" < "b"']
    for number, formula in enumerate(formulas):
        s.add_column(f"c{number}", formula=formula)
    assert values(s.df.iloc[0, 3:]) == [None, None, None, 3, True]


def test_columns_that_differ_only_in_case_are_not_taken_for_one(folder):
    s = given(folder, [{"Name": "x", "a": 5, "A": 3}], {"a": "number", "A": "number"})
    with pytest.raises(searchos.BadInput, match="differ only in case"):
        s.add_column("c", formula='"a" - "A"')


def test_a_total_says_that_it_leaves_out_an_enriched_frames_repeated_rows(folder):
    own = pd.DataFrame({"Town": ["Ashby", "Calder", "Calder", None]})
    s = searchos.enrich(own, ["People", Column("All", formula='sum("People") OVER ()')], "Town", sources=[folder])
    assert s.wait(60).status == "partial" and "repeat a key or have none (2)" in s.stop_reason


def test_a_day_may_be_written_as_an_ordinal(s):
    report = s.edit_column("Founded", format="mmm dth, yyyy").report()
    assert all(day in report for day in ("Mar 2nd, 1901", "Jan 1st, 1990", "Dec 31st, 2001", "1888-06"))

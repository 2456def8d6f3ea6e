"""Whole runs over small folders. Unless a test is marked `reader`, no model can be had."""

import pandas as pd
import pytest

import searchos
from searchos_nb.keyless import likely_labels
from searchos_nb.keyless.offers import table_offers
from searchos_nb.pages import parse
from tests.support.lakes import infobox, page, through
from tests.support.server import Server


def table(*rows):
    head, *body = (row.split("|") for row in rows)
    lines = ["".join(f"<th>{cell}</th>" for cell in head), *("".join(f"<td>{c}</td>" for c in row) for row in body)]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def cells(session, column):
    return {row[0]: row[1] for row in session.df[[session.df.columns[0], column]].dropna().itertuples(index=False)}


TOWNS = table(
    "Name|Region|Population (2010)|Population (2020)|Elevation (m)",
    "Alder †|North|900|1,200|410",
    "Birch|South|5,100|4,800|95",
    "Cedar (new town)|North|7,000|9,300|230",
    "Total||13,000|15,300|",
)
FILES = {"towns.html": page("Towns of Arden", TOWNS)}


def test_a_table_gives_rows_without_its_total_or_remarks(research):
    session = research("List the towns of Arden. Columns: Town, Population in 2010", FILES)
    assert cells(session, "Population in 2010") == {"Alder": 900, "Birch": 5100, "Cedar": 7000}
    assert session.status == "done"
    assert session.verify().empty


@pytest.mark.parametrize(
    ("question", "towns"),
    [
        ("Which towns of Arden have a population above 5,000?", ["Cedar"]),
        ("Which towns of Arden had a population above 5,000 in 2010?", ["Birch", "Cedar"]),
        ("Which towns of Arden are in the North?", ["Alder", "Cedar"]),
        ("List the towns of Arden, excluding Birch.", ["Alder", "Cedar"]),
        ("Top 2 towns of Arden by population.", ["Cedar", "Birch"]),
    ],
)
def test_conditions_are_tested_on_the_sources_own_columns(research, question, towns):
    session = research(question, FILES, columns=["Town"])
    assert (list(session.df["Town"]), session.status) == (towns, "done")


def test_a_condition_that_no_column_shows_makes_the_run_partial(research):
    session = research("List the towns of Arden, excluding coastal ones. Columns: Town, Region", FILES)
    assert session.status == "partial"
    assert "coastal" in session.stop_reason


def test_tables_alike_are_one_list_unless_the_question_names_a_heading(research):
    parts = f"<h2>Round one</h2>{table('Player|Club', 'Ann|Reds', 'Bo|Blues')}"
    files = {"d.html": page("Arden draft", f"{parts}<h2>Round two</h2>{table('Player|Club', 'Cy|Reds', 'Di|Blues')}")}
    assert len(research("The Arden draft. Columns: Player, Club", files).df) == 4
    assert list(research("The second round of the Arden draft. Columns: Player, Club", files).df.Player) == ["Cy", "Di"]


def test_files_with_the_same_headers_are_one_list(research):
    files = {"a.csv": "Town,Region\nAlder,North\nBirch,South\n", "b.csv": "Town,Region\nCedar,North\n"}
    assert sorted(research("All towns. Columns: Town, Region", files).df["Town"]) == ["Alder", "Birch", "Cedar"]


def test_a_row_of_sums_is_no_row_whatever_its_name(research):
    rows = table("Town|Schools|Shops", "Alder|1|10", "Birch|2|20", "Cedar|3|30", "Elm|4|40", "Arden|10|100")
    session = research("Which town has the most shops?", {"t.html": page("Towns", rows)}, columns=["Town"])
    assert list(session.df["Town"]) == ["Elm"]


@pytest.mark.parametrize("suffix", ["csv", "html"])
@pytest.mark.parametrize(
    ("foot", "kept"),
    [
        (["Average staff|370|", "Sites|3|"], []),
        (["Notes||", "1. Staff in May||"], []),
        (["* Staff in May||"], []),
        (["Source: survey||"], []),
        (["Median||120"], []),
        (["Total||513", "Per site||171"], []),
        (["Mean|1896|171", "Min|1874|88", "Max|1911|305"], []),
        (["League average|1896|171"], []),
        (["Prepared by the clerk||", "Page 1 of 1||"], []),
        ([".. not available||"], []),
        (["North subtotal||513", "Dale|1920|40", "Elm|1933|7", "South subtotal||47"], ["Dale", "Elm"]),
        (["Notes|2003|"], ["Notes"]),
        (["Total|1900|41"], ["Total"]),
        (["Mean Works|1896|45"], ["Mean Works"]),
        (["Dale Works|1920|", "Elm Works||"], ["Dale Works", "Elm Works"]),
        (["Total Castings|1920|45"], ["Total Castings"]),
    ],
)
def test_summaries_and_notes_under_a_table_are_no_rows(research, suffix, foot, kept):
    lines = ["Foundry|Opened|Staff", "Alder|1874|120", "Birch|1902|305", "Cedar|1911|88", *foot]
    text = page("Foundries", table(*lines)) if suffix == "html" else "\n".join(lines).replace("|", ",")
    session = research("Foundries. Columns: Foundry, Opened, Staff", {f"f.{suffix}": text})
    assert list(session.df["Foundry"]) == ["Alder", "Birch", "Cedar", *kept]


def test_the_lines_that_were_left_out_are_named(research):
    session = research("List the towns of Arden. Columns: Town, Region", FILES)
    assert session.notes[0].endswith("as totals, notes or exclusions: 'Total'.")


def test_a_firm_called_total_is_a_row(research):
    rows = table("Firm|Country|Wells", "Alder|Peru|12", "Total|France|30", "Birch|Chile|7")
    assert len(research("Firms. Columns: Firm, Country, Wells", {"t.html": page("Firms", rows)}).df) == 3


def test_a_tick_beside_a_value_is_no_part_of_it_unless_it_marks_a_choice(research):
    rows = table("Shop|Status", "Alder|✓ Open", "Birch|✗ Open", "Cedar|☑ Open ☐ Closed", "Dale ✔|Open")
    session = research("Shops. Columns: Shop, Status", {"t.html": page("Shops", rows)})
    assert list(session.df["Status"]) == ["Open", "✗ Open", "☑ Open ☐ Closed", "Open"]
    assert session.df["Shop"].iloc[-1] == "Dale"


def test_a_first_row_that_has_the_columns_names_is_the_header(research):
    rows = table("Town|Region", "Alder|North", "Birch|South").replace("th>", "td>")
    session = research("Towns. Columns: Town, Region", {"t.html": page("Towns", rows)})
    assert list(session.df.itertuples(index=False)) == [("Alder", "North"), ("Birch", "South")]


def test_a_title_is_no_reference_number(research):
    rows = table("Title|Judge", "Lee v. Berg|Ann", "Dahl v. Lee|Bo")
    with pytest.raises(searchos.ResearchFailed):
        research("Cases", {"t.html": page("Cases", rows)}, columns=["Reference number", "Judge"])


def test_a_card_with_no_labels_gives_its_code_and_its_date(research):
    permits = [("24-101", "Quay repair", "3 May 2024"), ("24-117", "New barn", "9 May 2024"), ("24-120", "Kiln", "")]
    card = "<div class='a'><div><b>{}</b></div><div><i>{}</i></div><div><span>{}</span></div></div>"
    files = {"t.html": page("Permits", "".join(card.format(*permit) for permit in permits))}
    session = research("Permits, with permit number and date", files, columns={"Permit": "text", "Date": "date"})
    assert list(session.df["Permit"]) == ["24-101", "24-117", "24-120"]
    assert [day.day for day in session.df["Date"].dropna()] == [3, 9]


def test_a_year_in_the_question_chooses_rows_only_by_a_column_of_years(research):
    files = {"t.csv": "Mill,Closed,Staff\nAlder,1999,2001\nBirch,2001,40\nCedar,1999,75\n"}
    assert list(research("Mills closed in 1999", files, columns=["Mill"]).df["Mill"]) == ["Alder", "Cedar"]
    assert "Staff is" not in " ".join(research("Mills and their staff in 2001", files, columns=["Mill"]).notes)


def test_a_part_of_a_name_chooses_no_rows(research):
    files = {"t.csv": "Shop,Town\nAlder,York\nBirch,Hull\n"}
    assert list(research("Shops in York", files, columns=["Shop"]).df["Shop"]) == ["Alder"]
    session = research("Shops in New York", files, columns=["Shop"])
    assert "a condition: New, York" in session.stop_reason


def test_a_word_between_a_ranking_and_its_noun_is_not_passed_over(research):
    files = {"lakes.csv": "Lake,Depth (m)\nAlder,30\nBirch,20\nCedar,10\n"}
    assert research("The two deepest lakes", files, columns=["Lake", "Depth (m)"]).status == "done"
    assert (
        "a condition: alpine"
        in research("The two deepest alpine lakes", files, columns=["Lake", "Depth (m)"]).stop_reason
    )


def test_a_name_is_read_without_the_links_in_brackets_after_it(research):
    rows = table("Permit|Holder", "AB12<br>[PDF]<br>[DOC]|Ann", "AB13 [PDF]|Bo")
    session = research("Permits. Columns: Permit, Holder", {"t.html": page("Permits", rows)})
    assert cells(session, "Holder") == {"AB12": "Ann", "AB13": "Bo"}


def test_of_two_columns_that_count_from_one_the_first_is_the_rank(research):
    rows = table("#|Prev.|Town", *(f"{n}|{n if n < 7 else 15 - n}|Town {n}x" for n in range(1, 9)))
    session = research("Top 7 towns", {"t.html": page("Towns", rows)}, columns={"Town": "text", "Position": "integer"})
    assert cells(session, "Position") == {f"Town {n}x": n for n in range(1, 8)}


def test_a_header_that_stands_twice_is_not_guessed_at(research):
    files = {"t.html": page("Towns", table("Town|Founded|Share|Share", "Alder|1200|1|2", "Birch|1300|3|4"))}
    session = research("Towns. Columns: Town, Founded, Share", files)
    assert (len(cells(session, "Founded")), cells(session, "Share")) == (2, {})


def test_a_column_given_by_name_takes_the_type_of_its_values(research):
    files = {"t.csv": 'Town,Shops,Zone\nAlder,"1,200",007\nBirch,35,012\n'}
    session = research("Towns. Columns: Town, Shops, Zone", files)
    assert (cells(session, "Shops")["Alder"], cells(session, "Zone")["Alder"]) == (1200, "007")


def test_a_list_of_extremes_does_not_stand_for_the_whole(research):
    some = page("Oldest towns of Arden", table("Town|Region|Founded", "Alder|North|1200", "Birch|South|1300"))
    assert len(research("List the towns of Arden. Columns: Town, Region, Founded", FILES | {"o.html": some}).df) == 3


def test_items_under_a_heading_are_rows(research):
    items = "<h2>Rivers</h2><p>There are three.</p><ul><li>Aln, in the north</li><li>Bure</li><li>Cam (40 km)</li></ul>"
    files = {"a.html": page("Arden", f"{items}<h2>Hills</h2><ul><li>Tor</li><li>Pike</li><li>Fell</li></ul>")}
    assert list(research("List all rivers of Arden.", files).df["River"]) == ["Aln", "Bure", "Cam"]


def test_a_sheet_is_read_as_its_columns_write_numbers_and_dates(research):
    sheet = "Town;Budget;Founded\nAlder;1.200;01/02/1990\nBirch;2.300,5;25/12/1991\n"
    columns = {"Town": "text", "Budget": "number", "Founded": "date"}
    session = research("Town budgets", {"t.csv": sheet}, columns=columns, rows=["Alder", "Birch"])
    assert cells(session, "Budget") == {"Alder": 1200, "Birch": 2300.5}
    assert cells(session, "Founded")["Alder"].month == 2


def test_an_opposite_label_is_not_taken_and_no_reader_is_not_absence(research):
    files = {
        "a.html": infobox("Alder", {"Max. depth": "30 m", "Mean depth": "9 m"}),
        "b.html": infobox("Birch", {"Mean depth": "4 m"}, "<p>Birch is 12 m deep at most.</p>"),
    }
    session = research("Lakes", files, columns=["Lake", "Maximum depth (m)"], rows=["Alder", "Birch"])
    assert cells(session, "Maximum depth (m)") == {"Alder": 30}
    assert (session.states.iloc[1, 1], session.status) == ("failed", "partial")


def test_a_rows_page_shows_where_it_disagrees_with_the_list(research):
    files = FILES | {"alder.html": infobox("Alder", {"Elevation": "450 m", "Mayor": "Ann Lee"})}
    session = research("List the towns of Arden. Columns: Town, Elevation (m), Mayor", files)
    assert list(session.states.iloc[0]) == ["found", "conflict", "found"]


def test_a_threshold_on_a_column_that_a_named_list_lacks_is_tested_on_the_rows_pages(research):
    fleets = {
        f"{n}.html": infobox(n, {"Buses": buses, "Mayor": "Ann"}) for n, buses in (("Alder", "9"), ("Birch", "2"))
    }
    files = {"towns.html": page("Towns", table("Town|Region", "Alder|North", "Birch|South"))} | fleets
    assert cells(research("Towns with over 5 buses. Columns: Town, Region, Buses", files), "Buses") == {"Alder": 9}


def test_a_link_to_another_rows_page_gives_no_value():
    rows = table("Town|Region", "<a href='/alder'>Alder</a>|North", "<a href='/alder'>Birch</a>|South")
    with Server({"/towns": page("Towns of Arden", rows), "/alder": infobox("Alder", {"Mayor": "Ann"})}) as server:
        session = searchos.research("Towns of Arden. Columns: Town, Region, Mayor", **through(server)).wait(60)
    assert cells(session, "Mayor") == {"Alder": "Ann"}


def test_pages_that_were_named_but_not_read_are_owned_up_to(monkeypatch):
    monkeypatch.setattr("searchos_nb.keyless.explore.LINKS_PER_WAVE", 1)
    routes = {f"/{n}": page("Towns", table("Town|Region", f"A{n}|North", f"B{n}|South")) for n in range(5)}
    with Server(routes) as server:
        session = searchos.research("Towns. Columns: Town, Region", sources=list(map(server.url, routes))).wait(60)
    assert (len(session.df), session.status) == (6, "partial")
    assert "2 pages" in session.stop_reason


def test_a_namesakes_page_is_passed_over(tmp_path):
    (tmp_path / "a.html").write_text(infobox("Springfield", {"State": "Ohio", "Mayor": "Ann"}), encoding="utf-8")
    towns = pd.DataFrame({"Town": "Springfield", "State": ["Ohio", "Maine"]})
    session = searchos.enrich(towns, ["Mayor"], key=["Town"], context=["State"], sources=["a.html"]).wait(60)
    assert list(session.df["Mayor"].fillna("")) == ["Ann", ""]


def test_a_label_that_the_user_picked_is_used(research):
    columns = ["Town", searchos.Column("Size", "integer", label="Population (2010)")]
    assert cells(research("Towns of Arden", FILES, columns=columns), "Size")["Alder"] == 900


def test_two_corrections_that_agree_move_the_whole_column_to_their_label(research):
    session = research("List the towns of Arden. Columns: Town, Population", FILES)
    assert cells(session, "Population")["Birch"] == 4800
    session.set({"Town": "Alder"}, "Population", 900)
    assert cells(session.wait(60), "Population")["Birch"] == 4800  # one may stand there by chance
    session.set({"Town": "Birch"}, "Population", 5100)
    assert cells(session.wait(60), "Population") == {"Alder": 900, "Birch": 5100, "Cedar": 7000}
    assert cells(session.undo().wait(60), "Population") == {"Alder": 900, "Birch": 4800, "Cedar": 9300}


def test_labels_on_offer_fit_the_type_and_come_best_first():
    document = parse(FILES["towns.html"].encode(), "https://example.org/towns", "text/html")
    offered = likely_labels([document], searchos.Column("Population in 2010", "integer"))
    assert offered[0] == "Population (2010)"
    assert "Region" not in offered


@pytest.mark.reader
def test_paraphrases_are_matched_and_an_absent_column_stays_blank(research):
    files = {"f.html": page("Films of Ann Lee", table("Film|Role|Year", "Dusk|Mary|1990", "Dawn|Dr. Shaw|1994"))}
    session = research("Films of Ann Lee. Columns: Movie, Character, Director", files)
    assert cells(session, "Character") == {"Dusk": "Mary", "Dawn": "Dr. Shaw"}
    assert set(session.states["Director"]) == {"not_found"}


@pytest.mark.reader
def test_prose_is_read_for_the_row_that_it_is_about(research):
    text = "<p>Lake Alder lies in the north. It reaches a depth of 31 m. Lake Birch is popular with anglers.</p>"
    rows = ["Lake Alder", "Lake Birch"]
    session = research("Lakes", {"p.html": page("Notes", text)}, columns=["Lake", "Depth (m)"], rows=rows)
    assert cells(session, "Depth (m)") == {"Lake Alder": 31}
    assert session.evidence.quote.iloc[0] == "It reaches a depth of 31 m."


def test_one_header_holds_a_column_for_each_year_only_where_its_lines_are_dated(research):
    columns = {"Town": "text", "Shops 2024": "integer", "Shops 2025": "integer"}
    files = {"t.csv": "Town,Year,Shops\nAlder,2024,10\nAlder,2025,12\n"}
    assert list(research("Towns", files, columns=columns, rows=["Alder"]).df.iloc[0]) == ["Alder", 10, 12]
    undated = research("Shops", {"t.csv": "Town,Shops\nAlder,10\nBirch,4\n"}, columns=columns, rows=["Alder"])
    assert undated.df.iloc[0].isna().any()


def test_a_plain_columns_conflict_stays_though_a_sibling_names_a_year(research):
    files = {"years.csv": "Name,Year,Revenue\nAlder,2022,10\nAlder,2023,20\nAlder,2024,30\nBirch,2023,5\n"}
    columns = {"Name": "text", "Revenue": "number", "Revenue 2023": "number"}
    session = research("Revenues", files, columns=columns, rows=["Alder", "Birch"])
    assert session.df["Revenue 2023"].tolist() == [20, 5]
    assert session.states["Revenue"].tolist() == ["conflict", "found"]


@pytest.mark.parametrize("years", [(2010, 2020), (2020, 2010)])
def test_of_two_columns_with_one_label_a_field_fills_the_one_for_its_year(research, years):
    files = {"alder.html": infobox("Alder", {"Residents": "1,200 (2020)", "Region": "North"})}
    columns = ["Town", *(searchos.Column(f"Population in {year}", "integer", label="Residents") for year in years)]
    session = research("Towns", files, columns=columns, rows=["Alder"])
    assert cells(session, "Population in 2020") == {"Alder": 1200}
    assert cells(session, "Population in 2010") == {}


@pytest.mark.parametrize(
    ("cells", "found"),
    [
        (["$ 480", "(310)", "$ 170"], [480, -310, 170]),
        (["4.80", "3.10-", "1.70"], [4.8, -3.1, 1.7]),
        (["48", "(31)", "17"], [48, 17]),
    ],
)
def test_the_signs_of_accounts_are_read_where_the_column_shows_money(research, cells, found):
    files = {"a.csv": "Line,Value\n" + "".join(f"{name},{cell}\n" for name, cell in zip("ABC", cells, strict=True))}
    assert list(research("Lines", files, columns={"Line": "text", "Value": "number"}).df["Value"].dropna()) == found


@pytest.mark.reader
def test_cards_are_read_by_their_markups_english_names_and_may_be_called_by_an_address(research):
    card = "<div><h3>{} Alder Close</h3><span class='product-price'>{},00 €</span></div>"
    files = {"a.html": page("Häuser", "".join(card.format(number, 10 * number) for number in (2, 14, 77)))}
    session = research("Häuser", files, columns={"Haus": "text", "Preis": "number"})
    assert session.df.to_numpy().tolist() == [["2 Alder Close", 20], ["14 Alder Close", 140], ["77 Alder Close", 770]]


def test_a_comparison_with_its_things_across_the_top_gives_them_as_rows(research):
    files = {"a.csv": "Feature,Basic,Team\nUsers,1,10\nSSO,No,Yes\n"}
    session = research("Plans", files, columns={"Plan": "text", "Users": "integer", "SSO": "bool"})
    assert session.df.to_numpy().tolist() == [["Basic", 1, False], ["Team", 10, True]]


def test_a_yes_that_no_longer_holds_is_left_blank(research):
    files = {"a.csv": "Shop,Delivers\nAlder,Yes (weekdays)\nBirch,Yes; no longer\nCedar,No\n"}
    found = research("Shops", files, columns={"Shop": "text", "Delivers": "bool"}).df["Delivers"]
    assert found.dropna().to_dict() == {0: True, 2: False}


def test_a_label_may_begin_with_what_the_rows_are(research):
    files = {"a.csv": "Store,Store revenue\nAlder,110\nBirch,165\n"}
    assert list(research("Stores", files, columns={"Store": "text", "Revenue": "number"}).df["Revenue"]) == [110, 165]


def test_a_price_with_no_label_is_quoted_with_the_line_above_it(research):
    files = {"a.html": page("Heron lamp", "<p>$34.00</p><p>A lamp for a desk.</p>")}
    session = research("Lamps", files, columns={"Lamp": "text", "Price": "number"}, rows=["Heron lamp"])
    assert session.evidence[["value", "quote"]].to_numpy().tolist() == [[34, "Heron lamp\n$34.00"]]


@pytest.mark.parametrize("rows", [None, ["Loose chain", "Flat tyre"]])
@pytest.mark.parametrize("cell", ["<a href=/t>{}</a><br>Workshop", "<p>{}</p><p>ann@example.org</p>"])
def test_a_line_under_every_name_is_no_part_of_it(research, cell, rows):
    lines = "".join(f"<tr><td>{cell.format(name)}<td>{len(name)}" for name in ("Loose chain", "Flat tyre"))
    files = {"a.html": page("Topics", f"<table><tr><th>Topic<th>Replies{lines}</table>")}
    session = research("Topics", files, columns=["Topic", "Replies"], rows=rows)
    assert cells(session, "Replies") == {"Loose chain": 11, "Flat tyre": 9}


@pytest.mark.reader
def test_a_cards_title_names_its_row_though_a_brand_stands_above_it(research):
    cards = "".join(
        f"<li><p>{name} Works</p><h3>{name} lamp</h3><p>$1{len(name)}</p>" for name in ("Ash", "Birch", "Cedars")
    )
    session = research("Products", {"a.html": page("Products", f"<ul>{cards}</ul>")}, columns=["Name", "Price"])
    assert list(session.df["Name"]) == ["Ash lamp", "Birch lamp", "Cedars lamp"]


@pytest.mark.parametrize(
    ("column", "header", "filled"),
    [
        ("Quantity", "Qty", 2),
        ("Year built", "YR_BUILT", 2),
        ("Fold change", "fold_change", 2),
        ("Annual revenue", "AR", 0),
        ("Quality", "Qty", 0),
    ],
)
def test_a_header_may_be_a_contraction_of_a_name(research, column, header, filled):
    files = {"a.csv": f"Item,{header}\nAlder,1950\nBirch,1964\n"}
    assert research("Items", files, columns={"Item": "text", column: "number"}).df[column].count() == filled


def test_a_key_takes_its_titles_and_not_its_values(research):
    files = {"a.csv": "Contract title,Contract value\nRoad salt,84000\nSchool meals,12500\n"}
    assert list(research("Contracts", files, columns=["Contract"]).df["Contract"]) == ["Road salt", "School meals"]


@pytest.mark.parametrize("rows", [None, ["Alder", "Birch"]])
def test_the_question_may_give_a_columns_fuller_name(research, rows):
    files = {"a.csv": "Site,Planned spend,Actual spend\nAlder,1,10\nBirch,2,20\n"}
    session = research("Actual spend of each site", files, columns={"Site": "text", "Spend": "number"}, rows=rows)
    assert (list(session.df["Spend"]), session.status) == ([10, 20], "done")


def test_a_last_row_for_all_that_adds_up_the_others_is_no_row(research):
    files = {"a.csv": "Show,Plays,Fans\nA,1,9\nB,2,8\nC,3,7\nD,4,6\nAll shows,10,12\n"}
    assert list(research("Top 1 shows by plays", files, columns=["Show"]).df["Show"]) == ["D"]


@pytest.mark.parametrize(
    ("question", "column", "headers"),
    [
        ("Takings of each site, excluding online sales", "Sales", "Online sales,Counter sales"),
        ("Non-food sales of each site", "Sales", "Food sales,Staff"),
        ("Net weight at each site", "Weight (gross)", "Net weight,Staff"),
        ("Price at each site", "Price", "shipping > price,Staff"),
    ],
)
def test_a_label_that_is_not_the_one_wanted_fills_nothing(research, question, column, headers):
    files = {"a.csv": f"Site,{headers}\nAlder,1,10\nBirch,2,20\n"}
    session = research(question, files, columns={"Site": "text", column: "number"}, rows=["Alder", "Birch"])
    assert session.df[column].count() == 0


def test_the_questions_fuller_name_wins_over_the_plain_one(research):
    files = {"a.csv": "Site,Cost,Shipping cost\nAlder,10,1\nBirch,20,2\n"}
    session = research("Shipping cost of each site", files, columns={"Site": "text", "Cost": "number"})
    assert list(session.df["Cost"]) == [1, 2]


def test_a_columns_bracket_chooses_a_table_unless_it_rules_that_out(research):
    part = "## {}\n\n| Site | Spend |\n|--|--|\n| Alder | {} |\n\n"
    files = {"a.md": part.format("Office", 10) + part.format("Travel", 1)}
    session = research("Sites", files, columns={"Site": "text", "Spend (excl. travel)": "number"})
    assert list(session.df["Spend (excl. travel)"]) == [10]
    session = research("Sites", files, columns={"Site": "text", "Spend (travel)": "number"})
    assert list(session.df["Spend (travel)"]) == [1]


@pytest.mark.parametrize(("keys", "rows"), [(("Ann Lee", "Bo Ray"),) * 2, (("e1", "e2"), ("Buyer", "Clerk"))])
def test_a_title_names_a_record_only_if_its_key_is_no_name(research, keys, rows):
    entries = '"{}": {{"title": "Buyer", "office": "Leeds"}}, "{}": {{"title": "Clerk", "office": "York"}}'
    files = {"a.json": f'{{"staff": {{{entries.format(*keys)}}}}}'}
    assert tuple(research("List the staff", files, columns=["Staff", "Office"]).df["Staff"]) == rows


@pytest.mark.parametrize(
    "text",
    [
        "Land,Output,UNIT_MEASURE,UNIT_MULT\nAlder,12,USD,3\nBirch,7,USD,0\n",
        "Land,UOM,SCALAR_FACTOR,Output\nAlder,Dollars,thousands,12\nBirch,Dollars,units,7\n",
    ],
)
def test_a_statistics_offices_column_for_the_scale_is_applied(research, text):
    session = research("Lands", {"a.csv": text}, columns={"Land": "text", "Output (USD)": "number"})
    assert cells(session, "Output (USD)") == {"Alder": 12000, "Birch": 7}


def test_a_tables_only_row_is_no_header():
    document = parse(b"<table><tr><th>Brand<td>Alder</table>", "https://example.org/", "text/html")
    assert [offer.samples for offer in table_offers(document, document.tables[0], [searchos.Column("Brand")])] == [
        ("Brand",),
        ("Alder",),
    ]


def test_a_scale_is_not_applied_to_a_period_nor_lost_after_one(research):
    files = {"a.csv": "Land,TIME_PERIOD,UNIT_MULT,OBS_VALUE\nAlder,2023,3,12\nBirch,2023,3,7\n"}
    session = research("Lands", files, columns={"Land": "text", "TIME_PERIOD": "number", "OBS_VALUE": "number"})
    assert list(session.df.iloc[0]) == ["Alder", 2023, 12000]
    files = {"a.csv": "Land,Period,Unit,Value\nAlder,2023,thousands,12\nBirch,2023,thousands,7\n"}
    assert cells(research("Lands", files, columns={"Land": "text", "Value": "number"}), "Value")["Alder"] == 12000

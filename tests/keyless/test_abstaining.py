"""Near misses, where a blank is the right answer."""

from contextlib import suppress

import pytest

import searchos
from tests.support.lakes import infobox, page


def values(session, column):
    return list(session.df[column].dropna())


@pytest.mark.parametrize(
    ("column", "header"),
    [
        ("Employees", "Employees growth (%)"),
        ("Employees", "Female employees"),
        ("Employees", "Employees (forecast)"),
        ("Revenue", "Revenue per employee"),
        ("Revenue per employee", "Revenue"),
        ("Country", "Parent country"),
        ("CEO", "Former CEO"),
        ("Goals", "Goals against"),
        ("Unit price", "Unit cost"),
        ("Monthly rent", "Weekly rent"),
        ("Price incl. VAT", "Price excl. VAT"),
        ("Profit after tax", "Profit before tax"),
    ],
)
def test_a_qualified_label_is_another_fact(research, column, header):
    files = {"a.csv": f"Company,{header}\nAlpha,5\nBeta,7\n"}
    assert values(research("Companies", files, columns=["Company", column], rows=["Alpha"]), column) == []
    assert len(values(research("Companies", files, columns=["Company", header], rows=["Alpha"]), header)) == 1


def test_a_header_that_is_a_year_takes_its_measure_from_the_heading(research):
    sheet = "# Revenue (in thousands of EUR)\n\n| Company | 2025 | 2024 |\n|-|-|-|\n| Alpha | 8,400 | 7,900 |\n"
    columns = ["Company", "Revenue 2024 (million EUR)"]
    assert values(research("Companies", {"a.md": sheet}, columns=columns, rows=["Alpha"]), columns[1]) == [7.9]


def test_a_ranking_that_cannot_be_made_gives_no_rows_and_says_why(tmp_path):
    (tmp_path / "t.csv").write_text("Town,Farms,Mills\nAlder,1,5\nBirch,2,4\nCedar,3,6\n", encoding="utf-8")
    session = searchos.research("The two towns with the most shops", columns=["Town"], sources=["t.csv"])
    with pytest.raises(searchos.ResearchFailed):
        session.wait(60)
    assert session.df.empty
    assert "ordered by shops" in session.stop_reason


@pytest.mark.parametrize("place", ["in North Arden, Wessex", "of North Arden, Wessex,"])
def test_a_place_with_a_comma_is_no_list_of_rows(research, place):
    question, teams = f"Name the two teams {place} with the most points.", ["Blues", "Reds"]
    files = {"t.md": "# North Arden, Wessex\n\n|Team|Points|\n|-|-|\n|Reds|3|\n|Blues|6|\n|Greens|0|\n"}
    assert list(research(question, files, columns=["Team"]).df["Team"]) == teams


def test_the_question_narrows_the_one_value_that_it_asks_for(research):
    files = {"t.csv": "Year,Foreign visitors,Total visitors\n2020,5,50\n2021,7,60\n"}
    session = research("How many foreign visitors came in 2021?", files, columns={"Visitors": "integer"})
    assert values(session, "Visitors") == [7]


def test_a_top_few_do_not_pass_for_the_list_though_they_have_more_columns(research):
    files = {
        "all.md": "# Lakes of Arden\n\n|Lake|Region|\n|-|-|\n|Alder|North|\n|Birch|South|\n|Cedar|North|\n",
        "top.md": "# Deepest lakes of Arden\n\n|Lake|Depth (m)|\n|-|-|\n|Alder|30|\n|Birch|20|\n",
    }
    session = research("How deep are the lakes of Arden?", files, columns=["Lake", "Depth (m)"])
    assert (len(session.df), values(session, "Depth (m)")) == (3, [30, 20])


def test_a_file_with_other_rows_that_was_not_used_is_named(research):
    files = {"a.csv": "Company,Country,Staff\nAlpha,Peru,5\nBeta,Chile,7\n", "b.csv": "Company,Staff\nGamma,9\n"}
    session = research("All companies. Columns: Company, Country, Staff", files)
    assert session.status == "partial"
    assert "b.csv" in session.stop_reason


def test_the_scope_has_no_stump_of_a_condition(research):
    session = research("Which lakes in Arden are deeper than 10 m?", {"a.csv": "Lake,Depth (m)\nAlder,30\n"})
    assert session.plan.scope == "Which lakes in Arden?"


@pytest.mark.reader
def test_prose_must_state_the_figure_of_this_row(research):
    texts = {
        "Alpha": "Alpha plans to have 500 employees by 2030.",
        "Beta": "Beta laid off 40 employees in March.",
        "Gamma Holding": "Gamma Holding has 9,000 employees.",
        "Delta": "Delta competes with Sigma, which has 700 employees.",
        "Omega": "Omega has 120 employees.",
    }
    files = {f"{name}.html": page(name, f"<p>{text}</p>") for name, text in texts.items()}
    rows, columns = ["Alpha", "Beta", "Gamma", "Delta", "Omega"], {"Company": "text", "Employees": "integer"}
    assert values(research("Companies", files, columns=columns, rows=rows), "Employees") == [120]


@pytest.mark.reader
def test_a_header_that_is_only_a_unit_is_no_columns(research):
    files = {"a.csv": "Farm,(tonnes)\nAlder,500\nBirch,700\n"}
    columns = {"Farm": "text", "Wheat sold (tonnes)": "number"}
    assert values(research("Farms", files, columns=columns, rows=["Alder"]), "Wheat sold (tonnes)") == []


@pytest.mark.reader
def test_on_a_long_page_a_sentence_must_name_the_row(research):
    story = "<p>The weather was fine and the crowd was large.</p>" * 80
    prose = f"<h1>Arden Cup</h1><p>Lee led for a total of 24 laps.</p>{story}"
    columns = {"Race": "text", "Laps": "integer"}
    assert (
        values(research("Races", {"a.html": page("Arden Cup", prose)}, columns=columns, rows=["Arden Cup"]), "Laps")
        == []
    )


@pytest.mark.reader
@pytest.mark.parametrize(
    ("column", "kind", "fields", "prose"),
    [
        ("Youth literacy (%)", "number", {"Literacy": "93%"}, ""),
        ("Winner", "text", {"Winner's share": "$150,000"}, ""),
        ("Release date", "date", {}, "<p>As of 2021-12-23, Arden has reached the end of its release cycle.</p>"),
        ("Laps", "integer", {}, "<p>Lee took the lead on lap 15.</p>"),
    ],
)
def test_what_only_looks_like_the_column_is_left(research, column, kind, fields, prose):
    files = {"a.html": infobox("Arden", fields | {"Region": "North"}, prose)}
    session = research("Facts", files, columns={"Name": "text", column: kind}, rows=["Arden"])
    assert list(session.states[column]) == ["not_found"]


@pytest.mark.reader
def test_a_list_fills_no_column_from_a_label_at_even_odds(research):
    files = {"a.csv": "Rider,Team,Party\nAnn Lee,Alder Wheelers,Liberal\nBo Berg,Birch Racing,Labour\n"}
    session = research("Riders", files, columns=["Rider", "Based in"])
    assert (len(session.df), values(session, "Based in")) == (2, [])
    assert set(session.suggestions.label) == {"Team"}


def test_thousands_are_no_percentages(research):
    files = {"a.csv": 'Town,Turnout\nAlder,"17,400"\nBirch,950\n'}
    assert values(research("Towns", files, columns={"Town": "text", "Turnout (%)": "number"}), "Turnout (%)") == []


@pytest.mark.reader
@pytest.mark.parametrize(
    ("column", "header"),
    [
        ("Height (cm)", "Seat height (cm)"),
        ("Price", "Cost price"),
        ("Starting salary", "Salary"),
        ("Beds", "Beds (ICU)"),
        ("Beds", "Beds occupied"),
        ("Revenue", "Revenue from services"),
        ("Tuition (out-of-state)", "Tuition (in-state)"),
    ],
)
def test_a_figure_whose_label_has_a_word_more_or_less_is_only_suggested(research, column, header):
    files = {"a.csv": f"Item,{header}\nAlder,45\nBirch,50\n"}
    session = research("Items", files, columns={"Item": "text", column: "number"})
    assert (values(session, column), set(session.suggestions.label)) == ([], {header})


@pytest.mark.parametrize(("column", "header"), [("Price", "Unit price"), ("Population", "Population (est.)")])
def test_a_word_that_leaves_a_figure_what_it_is(research, column, header):
    files = {"a.csv": f"Item,{header}\nAlder,45\nBirch,50\n"}
    assert values(research("Items", files, columns={"Item": "text", column: "number"}), column) == [45, 50]


@pytest.mark.reader
@pytest.mark.parametrize("rows", [None, ["Alder", "Birch"]])
def test_a_heading_may_give_the_word_that_a_label_lacks(research, rows):
    sheet = "# {}\n\n|Store|Sales|\n|-|-|\n|Alder|{}|\n|Birch|{}|\n\n"
    files = {"a.md": sheet.format("Budget", 10, 20) + sheet.format("Actual", 11, 19)}
    session = research("Stores", files, columns={"Store": "text", "Actual sales": "number"}, rows=rows)
    assert (values(session, "Actual sales"), set(session.states["Actual sales"])) == ([11, 19], {"found"})


def test_a_file_of_another_year_is_read_only_if_it_also_has_the_year_asked(research):
    files = {"sales_2023.csv": "Store,Sales\nAlder,10\nBirch,20\n"}
    columns = {"Store": "text", "Sales": "number"}
    assert values(research("Sales in 2025", files, columns=columns, rows=["Alder"]), "Sales") == []
    files = {"sales_2023.csv": "Store,Sales 2023,Sales 2022\nAlder,10,8\nBirch,20,9\n"}
    assert values(research("Stores in 2022", files, columns=["Store", "Sales 2022"]), "Sales 2022") == [8, 9]


@pytest.mark.reader
@pytest.mark.parametrize(
    ("column", "header", "filled"),
    [("Delivery date", "Order date", 0), ("Payment date", "Due date", 0), ("Founded", "Established", 2)],
)
def test_a_date_of_another_event_is_only_suggested(research, column, header, filled):
    files = {"a.csv": f"Item,{header}\nAlder,2024-01-15\nBirch,2024-02-11\n"}
    session = research("Items", files, columns={"Item": "text", column: "date"})
    assert (len(values(session, column)), len(session.suggestions)) == (filled, 2 - filled)


@pytest.mark.reader
@pytest.mark.parametrize(("column", "header"), [("ISBN-13", "ISBN-10"), ("CO2e", "CO2"), ("p99 delay", "p95_delay")])
def test_a_code_that_differs_by_a_character_is_another_fact(research, column, header):
    files = {"a.csv": f"Book,{header}\nAlder,0141439513\n"}
    assert values(research("Books", files, columns=["Book", column]), column) == []


@pytest.mark.reader
@pytest.mark.parametrize("heading", ["Related products", "Similar pumps", "Related parts"])
def test_a_related_products_price_is_not_the_pages_own(research, heading):
    body = f"<p>Weight: 3 kg</p><p>Colour: red</p><h2>{heading}</h2><h3>Hose kit</h3><p>Price: $15</p>"
    columns = {"Item": "text", "Price": "number", "Colour": "text"}
    session = research("Pumps", {"a.html": page("Vortex pump", body)}, columns=columns, rows=["Vortex pump"])
    assert (values(session, "Price"), values(session, "Colour")) == ([], ["red"])


def test_a_folder_called_after_a_year_dates_its_files(tmp_path):
    for year, output in (("2023", 100), ("2024", 200)):
        (tmp_path / "plants" / year).mkdir(parents=True)
        (tmp_path / "plants" / year / "output.csv").write_text(f"Plant,Output\nAlder,{output}\n", encoding="utf-8")
    columns = {"Plant": "text", "Output 2024": "number"}
    session = searchos.research("Plants", columns, rows=["Alder"], sources=[tmp_path / "plants"]).wait(60)
    assert (values(session, "Output 2024"), list(session.states["Output 2024"])) == ([200], ["found"])


@pytest.mark.reader
@pytest.mark.parametrize(
    ("column", "kind", "header", "filled"),
    [
        ("Manager", "text", "Manager ID", 0),
        ("Manager", "text", "Assistant manager", 0),
        ("Manager", "text", "Manager name", 2),
        ("Cost", "number", "Cost centre", 0),
        ("Votes", "number", "Voters", 0),
        ("Price", "number", "List price", 0),
        ("Orders", "number", "Order value", 0),
        ("Orders", "number", "Order count", 2),
        ("Orders", "number", "Orders shipped", 0),
        ("Orders", "number", "Order total", 0),
        ("Six-year graduation rate", "number", "Four-year graduation rate", 0),
        ("Annual water bill", "number", "Annual phone bill", 0),
        ("Manager", "text", "Manager address", 0),
    ],
)
def test_a_label_that_only_speaks_of_the_column_does_not_fill_it(research, column, kind, header, filled):
    first, second = ("Ash", "Elm") if kind == "text" else (110, 165)
    files = {"a.csv": f"Store,{header}\nAlder,{first}\nBirch,{second}\n"}
    assert len(values(research("Stores", files, columns={"Store": "text", column: kind}), column)) == filled


@pytest.mark.reader
@pytest.mark.parametrize(
    ("body", "found"),
    [
        ("<ul><li>Shipping weight: 3 kg</li><li>Colour: red</li></ul>", []),
        ("<h2>Packaging</h2><ul><li>Weight: 3 kg</li><li>Colour: red</li></ul>", []),
        ("<h2>Charger</h2><ul><li>Weight: 3 kg</li><li>Colour: red</li></ul>", []),
        ("<h2>Details</h2><ul><li>Weight: 3 kg</li><li>Colour: red</li></ul>", [3]),
    ],
)
def test_a_bullet_is_judged_by_its_label_and_its_heading(research, body, found):
    columns = {"Item": "text", "Weight (kg)": "number"}
    session = research("Pumps", {"a.html": page("Vortex pump", body)}, columns=columns, rows=["Vortex pump"])
    assert values(session, "Weight (kg)") == found


@pytest.mark.reader
@pytest.mark.parametrize(("key", "found"), [("Firm", []), ("Supplier", ["555 0100"])])
def test_a_field_under_another_partys_heading_is_not_the_rows(research, key, found):
    files = {"a.html": page("Alder", "<h2>Supplier</h2><ul><li>Phone: 555 0100</li><li>Town: York</li></ul>")}
    assert values(research("Phones", files, columns=[key, "Phone"], rows=["Alder"]), "Phone") == found


@pytest.mark.parametrize(("remark", "found"), [("refurbished", []), ("2-pack", []), ("see note", [90])])
def test_a_line_for_a_variant_is_not_the_rows(research, remark, found):
    files = {"a.csv": f"Item,Price\nDesk ({remark}),90\nLamp,20\n"}
    assert (
        values(research("Prices", files, columns={"Item": "text", "Price": "number"}, rows=["Desk"]), "Price") == found
    )


@pytest.mark.reader
@pytest.mark.parametrize(("product", "found"), [("Heron lamp - XL", []), ("Heron lamp - Black", [34])])
def test_a_shop_that_declares_nothing_has_its_product_in_its_heading(research, product, found):
    files = {"a.html": f"<title>{product} | Lumo</title><h1>{product}</h1><p>Price: $34</p><p>Weight: 2 kg</p>"}
    session = research("Lamps", files, columns={"Lamp": "text", "Price": "number"}, rows=["Heron lamp"])
    assert values(session, "Price") == found


@pytest.mark.reader
@pytest.mark.parametrize(("place", "found"), [("footer", []), ("main", ["555 0100 22"])])
def test_a_sites_own_phone_in_a_sentence_is_not_the_rows(research, place, found):
    body = f"<h1>Ann Lee</h1><p>She teaches Latin.</p><{place}><p>The phone is 555 0100 22.</p></{place}>"
    session = research("Staff", {"a.html": page("Ann Lee", body)}, columns=["Name", "Phone"], rows=["Ann Lee"])
    assert values(session, "Phone") == found


@pytest.mark.reader
def test_a_labelled_line_among_others_is_not_read_as_a_sentence(research):
    files = {"a.txt": "Santa Dash\n\nTown: York\nRaised last year: £13,900\nRunners: 820\n"}
    session = research("Events", files, columns={"Event": "text", "Raised (GBP)": "number"}, rows=["Santa Dash"])
    assert values(session, "Raised (GBP)") == []


@pytest.mark.parametrize(("heading", "found"), [("Stores", ["Alder", "Birch"]), ("Regions", [])])
def test_unheaded_names_of_records_are_rows_only_under_their_own_noun(tmp_path, heading, found):
    (tmp_path / "a.md").write_text(f"# {heading}\n\n- Alder: sales 200, cost 90\n- Birch: sales 70, cost 30\n", "utf-8")
    session = searchos.research("Stores", columns=["Store", "Sales"], sources=["a.md"])
    with suppress(searchos.ResearchFailed):
        session.wait(60)
    assert values(session, "Store") == found


@pytest.mark.reader
@pytest.mark.parametrize(
    ("question", "column", "table"),
    [
        ("Manager age of each shop", {"Age": "number"}, "Shop,Manager,Shop age\nAlder,Ann Lee,12\n"),
        ("The audit date of each shop", {"Date": "date"}, "Shop,Audit ID,Opening date\nAlder,A1,2024-01-05\n"),
        ("The actual spend of each shop", {"Spend": "number"}, "Shop,Budget,Actual\nAlder,12,120\n"),
        ("The tax rate of each shop", {"Rate": "number"}, "Shop,Tax,Staff\nAlder,12000,8\n"),
    ],
)
def test_a_label_that_goes_against_the_questions_word_for_a_column_gives_no_value(research, question, column, table):
    session = research(question, {"a.csv": table}, columns={"Shop": "text"} | column, rows=["Alder"])
    assert values(session, *column) == []


def two_rows(header, value):
    return {"a.csv": f"Item,{header},Qty\nAlder,{value},3\nBirch,Other,4\n"}


@pytest.mark.reader
@pytest.mark.parametrize(
    ("column", "header"),
    [
        ("Publisher", "Published"),
        ("Author", "Authority"),
        ("Manager", "Management"),
        ("Design", "Designer"),
        ("Manager", "Manager level"),
        ("Manager", "Manager title"),
        ("Docket", "District court docket"),
        ("List price", "Price"),
        ("Edition", "About this edition"),
        ("Market", "Brand"),
    ],
)
def test_a_text_is_not_taken_from_a_label_that_only_resembles_its_column(research, column, header):
    session = research("List the items", two_rows(header, "Some"), columns={"Item": "text", column: "text"})
    assert values(session, column) == []


@pytest.mark.reader
@pytest.mark.parametrize(
    ("column", "header"),
    [
        ("Publisher", "Published by"),
        ("Location", "Located in"),
        ("Colour", "Color"),
        ("Email", "Email address"),
        ("Manager", "Manager name"),
        ("Status", "Item status"),
        ("ISBN", "ISBN-13"),
        ("Region", "Sales region"),
    ],
)
def test_a_text_is_taken_from_another_form_of_its_columns_name(research, column, header):
    session = research("List the items", two_rows(header, "Some"), columns={"Item": "text", column: "text"})
    assert values(session, column) == ["Some", "Other"]


@pytest.mark.reader
def test_numbers_that_skip_are_no_ranks(research):
    lines = "".join(f"{bib},Rider {name}\n" for bib, name in zip([1, 2, 3, 4, 5, 6, 11, 12], "ABCDEFGH", strict=True))
    session = research("List the riders", {"a.csv": f"Bib,Rider\n{lines}"}, columns=["Rider", "Rank"])
    assert values(session, "Rank") == []


@pytest.mark.reader
def test_a_pages_field_with_a_word_more_is_only_suggested(research):
    files = {"a.html": infobox("Harbours", {"Original language": "Swedish", "Pages": "300"})}
    session = research("Facts", files, columns={"Book": "text", "Language": "text"}, rows=["Harbours"])
    assert (values(session, "Language"), list(session.suggestions["value"])) == ([], ["Swedish"])


@pytest.mark.parametrize(
    ("heading", "figure", "found"),
    [
        ("Boote für Gäste", "12.400", []),
        ("Veerboten, 3,50 per dag", "12.400", []),
        ("Ferries, piers 1,2", "12.400", [12.4]),
        ("Boten voor gasten", "12.400", []),
        ("Boote für Gäste und Post, mit Deck", "12,400", []),
        ("Boote für Gäste", "12.40", [12.4]),
        ("Ferries", "12.400", [12.4]),
        ("Zürich ferries, by José", "12.400", [12.4]),
        ("Ferries, with a café", "12.400", [12.4]),
        ("Ferry café", "12,400", [12400]),
    ],
)
def test_a_lone_separator_is_not_read_as_english_in_a_document_that_looks_foreign(research, heading, figure, found):
    files = {"a.md": f"# {heading}\n\n|Boat|Load|\n|-|-|\n|Möwe|{figure}|\n"}
    assert values(research("Boats", files, columns={"Boat": "text", "Load": "number"}, rows=["Möwe"]), "Load") == found


@pytest.mark.reader
def test_one_of_two_equal_headers_is_not_chosen_by_the_reader(research):
    files = {"a.md": "Summer Winter\n\n|Boat|Trips|Crew|Trips|\n|-|-|-|-|\n|Tern|9|3|4|\n|Skua|7|2|1|\n"}
    session = research("Boats", files, columns={"Boat": "text", "Summer trips": "integer"})
    assert values(session, "Summer trips") == []


def test_a_currency_before_the_rows_noun_chooses_rows_though_a_header_has_it_too(research):
    files = {"a.csv": "Loan,Currency,Sum (CHF)\nAlder,CHF,10\nBirch,USD,20\n"}
    assert values(research("CHF loans", files, columns=["Loan", "Sum (CHF)"]), "Loan") == ["Alder"]
    assert values(research("Loans, with sums in CHF", files, columns=["Loan", "Sum (CHF)"]), "Loan") == [
        "Alder",
        "Birch",
    ]


def test_a_magnitude_after_a_count_does_not_scale_the_money_beyond_it(research):
    files = {"a.csv": "Mill,Bales,Unit,Sales (USD)\nAlder,4,thousand,900\nBirch,7,thousand,1500\n"}
    session = research("Mills", files, columns={"Mill": "text", "Bales": "number", "Sales (USD)": "number"})
    assert (values(session, "Bales"), values(session, "Sales (USD)")) == ([4000, 7000], [])

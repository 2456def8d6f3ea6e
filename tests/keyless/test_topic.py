"""A source must be about what the question names, and what played no part in the answer is owned up to."""

import pytest

import searchos
from tests.support.lakes import infobox, page, through
from tests.support.server import Server

PERMITS = (
    "<table><tr><th>Permit</th><th>Holder</th></tr><tr><td>Quay repair</td><td>Ann Lee</td></tr>"
    "<tr><td>New barn</td><td>Bo Berg</td></tr><tr><td>Mill roof</td><td>Cy Dahl</td></tr></table>"
)


def on_the_web(question, routes):
    with Server(routes) as server:
        return searchos.research(f"{question} Columns: Permit, Holder", fresh=True, **through(server)).wait(60)


def test_a_list_that_has_the_questions_names_is_taken():
    session = on_the_web("Building permits of Norland.", {"/permits": page("Building permits of Norland", PERMITS)})
    assert (len(session.df), session.status) == (3, "done")


@pytest.mark.parametrize(
    ("question", "title"),
    [
        ("Building permits of Sudmark.", "Building permits of Norland"),
        ("Norland's permits to Sudmark.", "Permits of Sudmark to Norland"),
        ("Building permits of Norland in 2021.", "Building permits of Norland, 2020"),
    ],
)
def test_a_list_of_another_place_or_year_is_not(question, title):
    with pytest.raises(searchos.ResearchFailed):
        on_the_web(question, {"/permits": page(title, PERMITS)})


@pytest.mark.parametrize(
    "question",
    [
        "Building permits of Norland for quarter 2.",
        "Building permits of Norland granted in 2021.",
        "Building permits of Norland in the first quarter of 2021.",
        "Expired permits of Norland.",
        "Norland women's building permits.",
        "Sudmark building permits.",
        "The latest building permits of Norland.",
        "Building permits of Norland that lapsed while their holders lived far abroad.",
    ],
)
def test_a_list_that_may_hold_more_than_was_asked_for_is_not(question):
    dated = (
        PERMITS.replace("Quay repair", "Quay 2021").replace("New barn", "Barn 2020").replace("Mill roof", "Mill 2020")
    )
    with pytest.raises(searchos.ResearchFailed, match="No rows were taken"):
        on_the_web(question, {"/permits": page("Building permits of Norland", dated)})


@pytest.mark.reader
@pytest.mark.parametrize(("title", "found"), [("Harbour reopens after repairs", 1), ("News of the week", 0)])
def test_a_page_is_a_rows_by_its_heading_if_its_title_only_rewords_that(research, title, found):
    name = "Harbour reopens after a long winter of repairs"
    html = f"<title>{title}</title><h1>{name}</h1><p>Author: Ann Lee</p>"
    assert research("Stories", {"a.html": html}, columns=["Story", "Author"], rows=[name]).df["Author"].count() == found


def test_a_bulleted_list_that_a_search_found_must_leave_no_word_unmatched():
    routes = {"/a": page("Norland", "<h2>Permits</h2><ul><li>Quay</li><li>Barn</li><li>Kiln</li></ul>")}
    assert len(on_the_web("Permits of Norland.", routes).df) == 3
    with pytest.raises(searchos.ResearchFailed):
        on_the_web("Permits of Norland that lapsed.", routes)


def test_a_list_of_the_top_few_is_not_called_whole():
    html = page("Building permits of Norland", f"<h2>Largest</h2>{PERMITS}")
    session = on_the_web("Building permits of Norland.", {"/permits": html})
    assert (session.status, "only a part" in session.stop_reason) == ("partial", True)


def test_a_word_that_played_no_part_is_named():
    routes = {"/permits": page("Building permits of Norland", PERMITS)}
    session = on_the_web("The expired building permits of Norland that were appealed.", routes)
    assert session.status == "partial"
    assert "applied as a condition: expired, appealed." in session.stop_reason


def test_two_lists_that_fit_alike_are_neither_joined_nor_chosen_between():
    other = PERMITS.replace("Quay repair", "Dam wall")
    routes = {"/a": page("Building permits", PERMITS), "/b": page("Building permits", other)}
    with pytest.raises(searchos.ResearchFailed, match="Other rows fit the question as well"):
        on_the_web("Building permits.", routes)


def test_a_part_of_a_list_does_not_pass_for_the_whole():
    other = PERMITS.replace("Quay repair", "Dam wall").replace("New barn", "Kiln").replace("Mill roof", "Gate")
    routes = {"/a": page("Building permits: B-M", other), "/b": page("Building permits: N-Z", PERMITS)}
    with pytest.raises(searchos.ResearchFailed, match="Name the right pages in sources="):
        on_the_web("Building permits.", routes)


def test_a_table_that_repeats_the_key_lists_something_else():
    html = page("Holders of building permits", PERMITS.replace("Bo Berg", "Ann Lee").replace("Cy Dahl", "Ann Lee"))
    with Server({"/permits": html}) as server, pytest.raises(searchos.ResearchFailed):
        searchos.research("Holders of building permits", columns=["Holder", "Age"], **through(server)).wait(60)


def test_a_list_that_lacks_the_column_of_a_threshold_gives_no_rows():
    with Server({"/permits": page("Building permits", PERMITS)}) as server:
        columns = {"Permit": "text", "Fee": "number"}
        session = searchos.research("Building permits with a fee above 50", columns=columns, **through(server))
        with pytest.raises(searchos.ResearchFailed, match="Fee is above 50"):
            session.wait(60)


@pytest.mark.reader
@pytest.mark.parametrize(("title", "suggested"), [("Norby Choir Trust", 1), ("Norby Band", 0)])
def test_a_longer_title_gives_only_suggestions(research, title, suggested):
    files = {"a.html": infobox(title, {"Town": "Norby", "Year": "2020"})}
    session = research("Facts", files, columns=["Choir", "Town"], rows=["Norby Choir"])
    assert (session.df["Town"].count(), len(session.suggestions)) == (0, suggested)


@pytest.mark.parametrize(
    ("question", "prices"), [("Price of Heron lamp", 1), ("Price of Heron lamp (lumo.example)", 0)]
)
def test_a_row_whose_site_is_named_takes_no_value_from_another_site(question, prices):
    with Server({"/lamp": infobox("Heron lamp", {"Price": "49", "Weight": "2 kg"})}) as server:
        columns = {"Item": "text", "Price": "number"}
        session = searchos.research(question, columns, rows=["Heron lamp"], **through(server)).wait(60)
    assert session.df["Price"].count() == prices


def test_a_key_is_matched_in_the_keys_column(research):
    files = {"firms.csv": "Company,Parent,Staff\nAlpha,Omega,5\nBeta,Alpha,7\n"}
    session = research("Companies", files, columns={"Company": "text", "Staff": "integer"}, rows=["Alpha", "Omega"])
    assert session.states["Staff"].tolist() == ["found", "not_found"]
    assert session.df["Staff"][0] == 5


@pytest.mark.parametrize(
    ("phones", "status"), [(["555 0100"] * 3, "partial"), (["555 01", "555 02", "555 03"], "done")]
)
def test_one_value_on_every_page_is_suspect(research, phones, status):
    names = ["Alder", "Birch", "Cedar"]
    files = {f"{n}.html": infobox(n, {"Phone": phone, "Town": n}) for n, phone in zip(names, phones, strict=True)}
    session = research("Hotels", files, columns={"Hotel": "text", "Phone": "text"}, rows=names)
    assert (session.status, "same value for Phone" in session.stop_reason) == (status, status == "partial")


@pytest.mark.reader
def test_many_blanks_say_what_a_model_would_add_until_they_are_gone(research):
    files = {"towns.csv": "Town,Mayor\nAlder,Ann\nBirch,Bo\n"}
    session = research("Towns", files, columns=["Town", "Mayor", "Rainfall (mm)"], rows=["Alder", "Birch"])
    assert "A model would also read" in " ".join(session.notes)
    assert session.drop_column("Rainfall (mm)").wait(60).notes == []


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        (
            "Fifth Ward building permits.",
            "Building permits of the 5th Ward",
            "Ninth Ward building permits",
        ),
        ("Building permits of Zone B.", "Building permits, Zone B", "Building permits, Zone C"),
        ("Building permits of the N.T. region.", "NT region building permits", "Region building permits, N to T"),
        ("Building permits of South Arden.", "South Arden building permits", "North Arden building permits"),
        ("Permits of the Arden Trust.", "Permits of the Arden Trust", "Permits of the Arden Youth Trust"),
        ("Permits for stage 4 of Arden.", "Arden permits, stage 4", "Arden permits (second phase)"),
        ("Permits of St. Olave.", "St. Olave permits", "Permits of the parish of Norby"),
        ("Watermill permits of Arden.", "Watermill permits of Arden", "Windmill permits of Arden"),
    ],
)
def test_a_siblings_list_is_not_taken_though_its_page_names_the_right_one(question, right, wrong):
    assert len(on_the_web(question, {"/permits": page(right, f"<p>{question}</p>{PERMITS}")}).df) == 3
    with pytest.raises(searchos.ResearchFailed):
        on_the_web(question, {"/permits": page(wrong, f"<p>{question}</p>{PERMITS}")})


@pytest.mark.parametrize(("name", "status"), [("sea.csv", "partial"), ("air.csv", "done")])
def test_a_word_that_the_question_puts_to_a_column_must_be_met_for_given_rows_too(research, name, status):
    files = {name: "City,Transit time\nDubai,21\nLagos,19\n"}
    columns = {"City": "text", "Transit time": "number"}
    assert research("Transit time by air", files, columns=columns, rows=["Dubai"]).status == status


def test_a_tab_that_leads_to_the_wanted_list_does_not_make_this_page_that_list():
    tabs = "<p><a href='/farmers'>For farmers</a> <a href='/builders'>For builders</a></p>"
    routes = {"/permits": page("Building permits of Norland", tabs + PERMITS)}
    with pytest.raises(searchos.ResearchFailed, match=r"farmers.*sources="):
        on_the_web("Building permits of Norland for farmers.", routes)
    assert len(on_the_web("Building permits of Norland.", routes).df) == 3


@pytest.mark.reader
def test_rows_that_the_wording_gave_and_no_page_bears_out_do_not_end_done(research):
    files = {"a.md": "# Thick and Fluffy Pancakes\n\nStir and fry.\n"}
    session = research("What do I need for Thick and Fluffy Pancakes?", files, columns=["Ingredient", "Amount"])
    assert (session.status, "rows=" in session.stop_reason) == ("partial", True)


@pytest.mark.parametrize(
    ("remark", "title", "pages"),
    [
        ("(Maine)", "Harbours", [300]),
        ("(Oregon)", "Harbours", []),
        ("(ISBN 555)", "Harbours (555)", [300]),
        ("(ISBN 556)", "Harbours", []),
    ],
)
def test_a_remark_after_a_rows_name_says_which_one_is_meant(remark, title, pages):
    html = infobox(title, {"Pages": "300", "ISBN": "555", "Printed in": "Maine"})
    question = f"Give the pages for: Harbours {remark}; Rivers (Ohio); Lakes (Utah)"
    with Server({"/book": html}) as server:
        rows, columns = ["Harbours", "Rivers", "Lakes"], {"Book": "text", "Pages": "integer"}
        session = searchos.research(question, columns, rows=rows, **through(server)).wait(60)
    assert list(session.df["Pages"].dropna()) == pages


def test_a_column_for_each_site_is_filled_from_that_site(monkeypatch):
    prices = {"http://alder.example/lamp": "49", "http://birch.example/lamp": "52"}
    routes = {url: infobox("Heron lamp", {"Price": price, "Weight": "2 kg"}) for url, price in prices.items()}
    columns = {"Product": "text", "Birch price": "number", "Cedar price": "number", "Alder price": "number"}
    with Server(routes) as server:
        monkeypatch.setenv("HTTP_PROXY", server.url())
        question = "Prices at Alder, Birch and Cedar"
        session = searchos.research(question, columns, rows=["Heron lamp"], sources=list(prices)).wait(60)
    assert session.df.iloc[0, 1:].dropna().to_dict() == {"Birch price": 52, "Alder price": 49}


@pytest.mark.reader
def test_one_of_a_named_pages_lists_is_not_taken_for_its_names_alone():
    def teasers(heading):
        cards = "".join(f"<li><h3>{heading} dish {n}</h3><p>{n} minutes</p></li>" for n in "123")
        return f"<h2>{heading}</h2><ul>{cards}</ul>"

    html = page("Pea soup", f"{teasers('Popular')}<p>{'More to read. ' * 40}</p>{teasers('New')}")
    with Server({"/soup": html}) as server, pytest.raises(searchos.ResearchFailed, match="which of its lists"):
        searchos.research("List the ingredients", ["Ingredient", "Brand"], sources=[server.url("/soup")]).wait(60)


def test_what_a_remark_rules_out_does_not_stand_in_the_rows_title(research):
    files = {"lamp.html": infobox("Heron lamp Pro", {"Price": "49", "Weight": "2 kg"})}
    columns = {"Product": "text", "Price": "number"}
    session = research("The price of the Heron lamp (not the Pro)", files, columns=columns, rows=["Heron lamp"])
    assert session.df["Price"].isna().all()


@pytest.mark.reader
def test_reviews_are_no_products(research):
    reviews = "".join(f"<li><h3 class='shop-review-title'>Fine {n}</h3><p class='rating'>{n}</p></li>" for n in "345")
    files = {"lamp.html": page("Products and reviews", f"<ul>{reviews}</ul>")}
    with pytest.raises(searchos.ResearchFailed):
        research("List the products", files, columns=["Product", "Rating"])
    assert len(research("List the reviews", files, columns=["Review", "Rating"]).df) == 3


@pytest.mark.parametrize(("site", "found"), [("Harbour Board", [40]), ("Board games by the harbour", [])])
@pytest.mark.parametrize("source", ["From the Harbour Board's pages", "According to the Harbour Board"])
@pytest.mark.reader
def test_a_rows_page_must_have_the_source_that_the_question_names(source, site, found):
    html = infobox(f"Oban | {site}", {"Berths": "40", "Depth": "9 m"}, "<p>Oban has 40 berths.</p>")
    with Server({"/oban": html}) as server:
        columns = {"Port": "text", "Berths": "integer"}
        session = searchos.research(f"{source}, give the berths", columns, rows=["Oban"], **through(server)).wait(60)
    assert list(session.df["Berths"].dropna()) == found

"""What a row's own page declares in JSON-LD and meta tags."""

import json

import pytest

from tests.support.lakes import infobox

pytestmark = pytest.mark.reader


def declaring(title, *things):
    scripts = "".join(f'<script type="application/ld+json">{json.dumps(thing)}</script>' for thing in things)
    return f"<html><head><title>{title}</title>{scripts}</head><body><h1>{title}</h1><p>Welcome.</p></body></html>"


def found(research, name, html, columns):
    session = research("Facts", {"page.html": html}, columns={"Name": "text"} | columns, rows=[name])
    assert session.verify().empty
    return session.df.iloc[0, 1:].dropna().to_dict()


def lamp(price):
    offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR"}
    return {"@type": "Product", "name": "Heron lamp", "brand": {"@type": "Brand", "name": "Lumo"}, "offers": offer}


@pytest.mark.parametrize(("price", "brand"), [("Price", "Brand"), ("Preis", "Marke"), ("价格", "品牌")])
def test_a_property_is_known_by_its_names_in_several_languages(research, price, brand):
    html = declaring("Heron lamp", lamp("49.90"))
    assert found(research, "Heron lamp", html, {price: "number", brand: "text"}) == {price: 49.9, brand: "Lumo"}


@pytest.mark.parametrize(
    ("title", "price"),
    [
        ("Lumo Heron lamp", 9),
        ("Heron LUMO lamp", 9),
        ("Heron lamp - Black & Silver", 9),
        ("Lumo Heron lamp (Dark Green)", 9),
        ("Lumo Heron lamp XL", None),
        ("Heron lamp Gold", None),
        ("Lamp heron", None),
        ("Heron lamp - Spare Shade", None),
        ("Heron lamp | Refurbished", None),
    ],
)
def test_a_products_title_may_have_its_brand_and_colour_but_no_other_word(research, title, price):
    html = declaring(title, lamp("9") | {"name": title})
    assert found(research, "Heron lamp", html, {"Price": "number"}).get("Price") == price


def test_the_price_of_the_only_offer_in_an_aggregate_is_the_products(research):
    product = lamp("9") | {"offers": {"@type": "AggregateOffer", "offers": [lamp("9")["offers"]]}}
    assert found(research, "Heron lamp", declaring("Heron lamp", product), {"Price": "number"}) == {"Price": 9}


def test_a_declared_figure_that_reads_two_ways_is_left(research):
    assert found(research, "Heron lamp", declaring("Heron lamp", lamp("1.299")), {"Price": "number"}) == {}


def test_a_duration_is_read_in_the_columns_unit(research):
    soup = {"@type": "Recipe", "name": "Pea soup", "prepTime": "PT10M", "totalTime": "PT1H15M"}
    columns = {"Total time (min)": "number", "Cooking time (min)": "number"}
    assert found(research, "Pea soup", declaring("Pea soup", soup), columns) == {"Total time (min)": 75}


def test_an_articles_author_is_not_that_of_its_subject(research):
    def article(headline):
        return declaring(headline, {"@type": "Article", "headline": headline, "author": {"name": "Ann Lee"}})

    headline = "Harbour reopens after a winter of repairs"
    assert found(research, headline, article(headline), {"Author": "text"}) == {"Author": "Ann Lee"}
    assert found(research, "Middlemarch", article("Middlemarch"), {"Author": "text"}) == {}


def test_the_sites_owner_is_not_the_row(research):
    owner = {"@type": "Organization", "name": "Inn Finder", "telephone": "555 0100"}
    inn = {"@type": "Hotel", "name": "Alder Inn", "telephone": "555 0199"}
    assert found(research, "Alder Inn", declaring("Alder Inn", owner), {"Telephone": "text"}) == {}
    columns = {"Phone number": "text"}
    assert found(research, "Alder Inn", declaring("Alder Inn", owner, inn), columns) == {"Phone number": "555 0199"}


@pytest.mark.parametrize(("column", "label"), [("Manufacturer", "Hersteller"), ("Fabricant", "Made by")])
def test_a_label_that_is_shown_may_be_another_name_of_the_property(research, column, label):
    html = infobox("Heron lamp", {label: "Lumo", "Weight": "2 kg"})
    assert found(research, "Heron lamp", html, {column: "text"}) == {column: "Lumo"}


def test_a_brand_stands_in_for_a_maker_that_is_not_declared(research):
    assert found(research, "Heron lamp", declaring("Heron lamp", lamp("9")), {"Maker": "text"}) == {"Maker": "Lumo"}


@pytest.mark.parametrize(("column", "kind"), [("Shipping cost", "number"), ("Shop sign", "text")])
def test_a_column_that_only_shares_a_word_with_a_property_is_not_it(research, column, kind):
    assert found(research, "Heron lamp", declaring("Heron lamp", lamp("49.90")), {column: kind}) == {}


@pytest.mark.parametrize(("written", "servings"), [("4 Portionen", 4), ("4 personnes", 4), ("4 Dutzend", None)])
def test_a_word_after_a_figure_is_understood_if_it_is_one_of_the_propertys(research, written, servings):
    html = declaring("Pea soup", {"@type": "Recipe", "name": "Pea soup", "recipeYield": written})
    assert found(research, "Pea soup", html, {"Servings": "number"}).get("Servings") == servings


def test_a_news_article_is_known_by_its_heading_whatever_its_title(research):
    headline = "Harbour reopens after a winter of repairs"
    html = declaring("Ships are back", {"@type": "NewsArticle", "headline": "Ships are back", "author": "Ann Lee"})
    html = html.replace("<h1>Ships are back", f"<h1>{headline}")
    assert found(research, headline, html, {"Author": "text"}) == {"Author": "Ann Lee"}


def test_a_recipes_nutrients_are_told_apart(research):
    nutrition = {"fatContent": "13 g", "saturatedFatContent": "2 g", "carbohydrateContent": "11 g"}
    soup = declaring("Pea soup", {"@type": "Recipe", "name": "Pea soup", "nutrition": nutrition})
    stated = {"Fat (g)": 13, "Saturated fat (mg)": 2000, "Carbs (g)": 11}
    others = ["Net carbs (g)", "Trans fat (g)", "Unsaturated fat (g)", "Fat per 100 g", "Fat (per 100 g)", "Fat (%)"]
    assert found(research, "Pea soup", soup, dict.fromkeys([*stated, *others], "number")) == stated
    for other in others:
        assert found(research, "Pea soup", soup, {other: "number"}) == {}, other


@pytest.mark.parametrize(("title", "price"), [("Heron Lamp - birch", 9), ("Lamp Heron - birch", None)])
def test_a_products_finish_may_stand_last(research, title, price):
    html = declaring(title, lamp("9") | {"name": title})
    assert found(research, "Heron birch lamp", html, {"Price": "number"}).get("Price") == price


@pytest.mark.parametrize(
    ("columns", "values"),
    [({"Rating": "number"}, [4.5]), ({"Ratings": "integer"}, [31]), ({"Ratings": "number"}, [])],
)
def test_ratings_may_be_the_scores_or_their_number(research, columns, values):
    rated = lamp("9") | {"aggregateRating": {"ratingValue": 4.5, "ratingCount": 31}}
    assert list(found(research, "Heron lamp", declaring("Heron lamp", rated), columns).values()) == values


@pytest.mark.parametrize("column", ["Author", "Written by"])
def test_an_articles_author_comes_before_its_pages(research, column):
    headline = "Harbour reopens after a winter of repairs"
    article = {"@type": "NewsArticle", "headline": headline, "author": {"name": "Ann Lee", "jobTitle": "Reporter"}}
    html = declaring(headline, {"@type": "WebPage", "name": headline, "author": "Bo Berg"}, article)
    assert found(research, headline, html, {column: "text"}) == {column: "Ann Lee"}


def test_the_label_of_another_property_is_not_suggested(research):
    files = {"soup.html": infobox("Pea soup", {"Servings": "4", "Course": "Main"})}
    session = research("Facts", files, columns={"Recipe": "text", "Calories per portion": "number"}, rows=["Pea soup"])
    assert session.suggestions.empty


@pytest.mark.parametrize("column", ["Market", "Precision", "Current", "Stock", "List price"])
def test_a_word_that_begins_or_is_part_of_a_propertys_name_is_not_that_property(research, column):
    product = lamp("9") | {"sku": "A-100"}
    product["offers"]["highPrice"] = "12"
    assert found(research, "Heron lamp", declaring("Heron lamp", product), {column: "text"}) == {}


@pytest.mark.parametrize(
    ("facts", "column", "value"),
    [
        ({"recipeYield": ["8", "8 bowls"]}, "Servings", "8 bowls"),
        ({"author": [{"name": "Ann Lee"}, {"name": "Bo Berg"}]}, "Author", "Ann Lee; Bo Berg"),
        ({"author": "$authorName"}, "Author", None),
        ({"totalTime": "PT-470000H10M"}, "Total time", None),
        ({"aggregateRating": {"ratingValue": 0, "ratingCount": 0}}, "Rating", None),
        ({"aggregateRating": {"ratingValue": "4.588", "ratingCount": 9}}, "Rating", None),
    ],
)
def test_a_declared_value_is_taken_once_and_a_placeholder_never(research, facts, column, value):
    html = declaring("Pea soup", {"@type": "Recipe", "name": "Pea soup"} | facts)
    assert found(research, "Pea soup", html, {column: "text"}).get(column) == value


def test_a_review_with_the_rows_name_is_not_the_rows_line(research):
    reviews = [{"@type": "Review", "name": name, "author": who} for name, who in [("Pea soup", "bo7"), ("Yum", "cy2")]]
    html = declaring("Pea soup", {"@type": "Recipe", "name": "Pea soup", "review": reviews})
    assert found(research, "Pea soup", html, {"Author": "text"}) == {}


def test_a_button_is_no_price(research):
    html = infobox("Heron lamp", {"Price": "<a href='/cart'>See in basket</a>", "Colour": "Red"})
    assert found(research, "Heron lamp", html, {"Price": "text", "Colour": "text"}) == {"Colour": "Red"}

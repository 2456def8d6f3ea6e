import random

import pytest

from searchos_nb.extract import Check, Order, Pick, Recipe, apply_recipe, locate
from searchos_nb.extract.claims import MAX_QUOTE_LENGTH, quote_around
from searchos_nb.pages import Span, parse
from searchos_nb.values import Column, Condition


@pytest.mark.parametrize(
    ("text", "words", "found"),
    [
        ("GPT-4o came after GPT-4.", "GPT-4", 18),
        ("It has 1,200 or 200.", "200", 16),
        ("Python 3.10 and 3.1", "3.1", 16),
        ("Nigeria and Niger", "niger", 12),
        ("It is 580km wide", "580", 6),
        ("the 1921–22\u00a0season", "1921-22 season", 4),
        ("面积为580平方公里", "580 平方公里", 3),
        ("Only GPT-4o", "GPT-4", None),
        ("Anything", " ", None),
    ],
)
def test_words_are_located_whole(text, words, found):
    span = locate(text, words)
    assert (span and span.start) == found


@pytest.mark.parametrize("seed", range(20))
def test_a_quote_holds_its_value_and_stays_in_its_context(seed):
    dice = random.Random(seed)
    text = "".join(dice.choices("ab 湖,.1", k=2000))
    for _ in range(50):
        first, start, end, last = sorted(dice.sample(range(2001), 4))
        end = min(end, start + dice.randrange(1, 500))
        quote = quote_around(text, Span(start, end), Span(first, last))
        assert first <= quote.start <= start < end <= quote.end <= last
        assert quote.end - quote.start <= max(MAX_QUOTE_LENGTH, end - start)
        if located := locate(text, text[start:end]):
            assert "".join(text[slice(*located)].split()) == "".join(text[start:end].split())


PAGE = parse(
    b"""<title>Lakes</title><table><tr><th>Name</th><th>Land</th><th>Area (sq mi)</th></tr>
    <tr><td><a href="/garda">Garda</a> (Benaco)</td><td rowspan="2">Italy</td><td>143</td></tr>
    <tr><td>Orta</td><td>7</td></tr><tr><td>Thun</td><td>Switzerland</td><td>19</td></tr>
    <tr><td>Total</td><td></td><td>169</td></tr></table>""",
    "https://lakes.example/list",
    "text/html",
)
COLUMNS = {"Lake": Column("Lake"), "Land": Column("Land"), "Area": Column("Area (km²)", "number")}


def table_recipe(name_pattern=r"^\w+", **more):
    picks = {"Lake": Pick("0", name_pattern), "Land": Pick("1"), "Area": Pick("2")}
    return Recipe("table", "lakes.example", picks, PAGE.tables[0].headers, **more)


def test_a_recipe_filters_sorts_trims_and_converts():
    no_total = Check(Pick("0"), Column("x"), Condition("x", "!=", "Total"))
    recipe = table_recipe(checks=(no_total,), order=Order(Pick("2"), Column("x", "number"), descending=True), limit=2)
    garda, thun = apply_recipe(recipe, PAGE, COLUMNS, ("Lake",))
    assert (garda.claims["Lake"].value, garda.url) == ("Garda", "https://lakes.example/garda")
    assert (round(thun.claims["Area"].value), thun.claims["Area"].method) == (49, "converted")
    assert PAGE.text[slice(*thun.claims["Area"].quote)] == "Thun | Switzerland | 19"


def test_a_merged_cell_is_quoted_where_it_stands():
    orta = apply_recipe(table_recipe(), PAGE, COLUMNS, ("Lake",))[1]
    assert orta.claims["Land"].value == "Italy"
    assert "Italy" in PAGE.text[slice(*orta.claims["Land"].quote)]


def test_a_pattern_that_would_never_end_matches_nothing():
    page = parse(f"<p>{'a' * 60}!</p>".encode(), "https://lakes.example/", "text/html")
    recipe = Recipe("page", "lakes.example", {"Land": Pick("@text", r"^(a|aa)+$")})
    assert apply_recipe(recipe, page, COLUMNS) == []


def test_an_address_read_from_the_title_is_the_pages_own():
    recipe = Recipe("page", "lakes.example", {"Link": Pick("@title")})
    (sighting,) = apply_recipe(recipe, PAGE, {"Link": Column("Link", "url")})
    assert sighting.claims["Link"].value == "https://lakes.example/list"
    assert PAGE.text[slice(*sighting.claims["Link"].quote)] == "Lakes"

import pytest

from searchos_nb.extract.entities import match_names, match_title, mentions, title_likeness


@pytest.mark.parametrize(
    ("name", "title", "topic", "own"),
    [
        ("Peru", "South America :: Peru — Atlas", "", True),
        ("The Gambia", "Gambia, The | Atlas", "", True),
        ("Acme", "Acme Inc. annual report", "Annual reports", True),
        ("Acme", "Acme Inc.", "", True),
        ("Jordan", "Jordan national football team", "countries", False),
        ("Miami University", "University of Miami", "universities", False),
        ("Georgia", "Georgia (U.S. state)", "countries", False),
        ("Mercury", "Mercury (planet)", "planets", True),
        ("Rivers: a history", "Books: Rivers: a history | Alder Press", "", True),
        ("Rivers: a history", "Rivers: a history of boats | Alder Press", "", False),
        ("3M", "3M", "companies", True),
        ("Geneva", "Lake Geneva", "Swiss lakes", True),
        ("Geneva", "Lake Geneva", "Swiss cities", False),
        ("Sudan", "South Sudan", "countries", False),
        ("Niger", "Niger River", "countries", False),
        ("3.1", "Ruby 3.1 released", "Ruby versions", True),
        ("3.1", "Ruby 3.10 released", "Ruby versions", False),
        ("8", "RFC 686: UTF-8", "the RFC series", False),
        ("5", "Rule 7: amending Rule 5", "Rules", False),
        ("7", "Rule 7: amending Rule 5", "Rules", True),
        ("3.1", "Perl 3.1 released", "Ruby versions", False),
    ],
)
def test_whose_page_it_is(name, title, topic, own):
    assert (match_title(name, title, topic) == "same") is own


@pytest.mark.parametrize(
    ("a", "b", "match"),
    [
        ("Korea, South", "South Korea", "same"),
        ("Nokia Oyj", "Nokia", "same"),
        ("Ferrari S.p.A.", "Ferrari", "same"),
        ("Zürich", "ZURICH", "same"),
        ("Trinidad & Tobago", "Trinidad and Tobago", "same"),
        ("Acme AG", "Acme Inc.", "unsure"),
        ("Miami University", "University of Miami", "unsure"),
        ("London-Paris", "Paris-London", "unsure"),
        ("AB+", "AB-", "unsure"),
        ("Sudan", "South Sudan", "unsure"),
        ("GPT-4", "GPT-4o", "different"),
        ("Niger", "Nigeria", "different"),
    ],
)
def test_whether_two_names_are_one_entity(a, b, match):
    assert match_names(a, b) == match_names(b, a) == match


def test_the_bare_name_comes_first():
    assert title_likeness("Peru", "Peru - Atlas") > title_likeness("Peru", "Peru national football team - Atlas")


@pytest.mark.parametrize(
    ("text", "name", "named"),
    [
        ("GPT-4 Turbo has a longer context.", "GPT-4", False),
        ("GPT-4 Turbo followed GPT-4 in 2023.", "GPT-4", True),
        ("South Sudan is landlocked.", "Sudan", False),
        ("In Sudan it seldom rains.", "Sudan", True),
        ("Acme Inc. makes anvils.", "Acme", True),
        ("Lake Geneva is deep.", "Geneva", True),
    ],
)
def test_a_longer_name_is_no_mention(text, name, named):
    assert mentions(text, name, "lakes") is named

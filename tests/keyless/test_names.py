import pytest

from searchos_nb.extract.names import aboutness, is_own, mentions


@pytest.mark.parametrize(
    ("name", "title", "topic", "own"),
    [
        ("Peru", "South America :: Peru — Atlas", "", True),
        ("The Gambia", "Gambia, The | Atlas", "", True),
        ("Acme", "Acme Inc. annual report", "", True),
        ("3M", "3M", "companies", True),
        ("Geneva", "Lake Geneva", "Swiss lakes", True),
        ("Geneva", "Lake Geneva", "Swiss cities", False),
        ("Sudan", "South Sudan", "countries", False),
        ("Niger", "Niger River", "countries", False),
        ("3.1", "Ruby 3.1 released", "Ruby versions", True),
        ("3.1", "Ruby 3.10 released", "Ruby versions", False),
        ("8", "RFC 686: UTF-8", "the RFC series", False),
        ("3.1", "Perl 3.1 released", "Ruby versions", False),
    ],
)
def test_whose_page_it_is(name, title, topic, own):
    assert is_own(name, title, topic) is own


def test_the_bare_name_comes_first():
    assert aboutness("Peru", "Peru - Atlas") > aboutness("Peru", "Peru national football team - Atlas")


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

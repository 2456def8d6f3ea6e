"""The quick test of whether any file has a name must never miss one that a look-up would find."""

import random

import pytest

from searchos_nb.pages import parse
from searchos_nb.web.local_search import FullTextIndex

NAME = ["harbour", "light", "press"]


def index_of(text, name="notes.txt"):
    index = FullTextIndex()
    index.add(name, "", parse(text.encode(), f"file:///{name}"))
    return index


@pytest.mark.parametrize(
    "spelling",
    ["Harbour Light Press", "Press, Harbour Light", "Harbour (North America) Light Press", "HARBOUR\nLIGHT PRESS"],
)
def test_a_name_is_seen_wherever_the_text_is_cut_into_pieces(spelling):
    chance = random.Random(0)
    filler = " ".join(chance.choices(["ship", "cargo", "sails", "at", "dawn"], k=400))
    for length in range(940, 1010):
        assert index_of(f"{filler[:length]} {spelling} {filler}").may_name(NAME), length


def test_a_name_is_seen_in_the_name_of_a_file():
    assert index_of("Founded in 1901.", "harbour and the old grey coastal town light press.txt").may_name(NAME)


def test_words_that_stand_far_apart_are_no_name():
    index = index_of(" one two three four five six seven eight nine ".join(NAME))
    assert index.may_name(["harbour"]) and not index.may_name(NAME)

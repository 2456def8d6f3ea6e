"""A list that is split over one page for each letter."""

from string import ascii_uppercase

import pytest

from tests.support.documents import read

A = ["Aegeri", "Alpnach", "Ägelsee"]
B = ["Biel", "Brienz", "Lac de Bret"]


def table(names):
    rows = "".join(f"<tr><td>{name}<td>Available<td>{70 + n}" for n, name in enumerate(names))
    return f"<table><tr><th>Lake<th>Map<th>Depth{rows}</table>"


def links(letters, href="?letter={}"):
    return " ".join(f'<a href="{href.format(letter)}">{letter}</a>' for letter in letters)


def page(content, pager, name="lakes"):
    return read(f"<div>{pager}</div><main>{content}</main>", name)


@pytest.mark.parametrize(
    ("pager", "there"),
    [
        (f"<b>A</b> {links('BCD')}", "lakes?letter=B"),
        (links(ascii_uppercase), "lakes?letter=B"),
        (f"A | B | {links('CD', '/lakes/{}.html')}", "lakes/C.html"),
        ('<nav><ul><li class="active"><a href="#">A–C</a><li><a href="?part=2">D – F</a></ul></nav>', "lakes?part=2"),
        (f'A <a class="disabled" href="?letter=B">B</a> {links("C")}', "lakes?letter=C"),
        ('<select><option selected>a<option value="?l=b">b<option value="?l=c">c</select>', "lakes?l=b"),
        (f'<p>A {links("BC")}</p><p>1 <a href="?page=2">2</a></p>', "lakes?page=2"),
    ],
)
@pytest.mark.parametrize("content", [table(A), "<ul>" + "".join(f"<li>{name}" for name in A) + "</ul>"])
def test_the_first_letter_leads_to_the_next(content, pager, there):
    document = page(content, pager)
    assert (document.next_url, document.shortfalls) == (f"https://example.org/{there}", ())


def test_a_later_letter_leads_on_and_says_that_earlier_ones_are_elsewhere():
    document = page(table(B), links("ABC"), "lakes?letter=B")
    assert document.next_url == "https://example.org/lakes?letter=C"
    assert ['before "B"' in shortfall for shortfall in document.shortfalls] == [True]


@pytest.mark.parametrize(
    "pager", [links("ABC", "#"), links("ABC", "javascript:go()"), "A <button>B</button><button>C</button>"]
)
def test_letters_with_no_address_are_a_shortfall(pager):
    document = page(table(A), pager)
    assert (document.next_url, ['behind "B"' in shortfall for shortfall in document.shortfalls]) == (None, [True])


@pytest.mark.parametrize(
    ("content", "pager"),
    [
        (table(["Thun", "Aegeri", "Zug"]), f"Group: A {links('BCD', '/group-{}')}"),
        (table([*A, *B, "Thun"]), links(ascii_uppercase)),  # the letters only filter a whole list
        (table(A) + table(B), links("ABC", "#")),
        (table(A), links("ABC", "#{}")),
        (table(A), links("ABC", "https://example.com/{}")),
        (table(A), links(ascii_uppercase, "/towns/{}")),  # another list's pager
        (table(A), f"A {links('VTE')}"),
        (table(A), "A <button>X</button>"),
        ("<p>About the lakes.", links(ascii_uppercase)),
    ],
)
def test_other_links_that_are_named_by_letters_are_no_pager(content, pager):
    document = page(content, pager)
    assert (document.next_url, document.shortfalls) == (None, ())


@pytest.mark.parametrize(
    ("names", "pager"),
    [(B[:1], links("ABC")), (B[:1], f"{links('A')} B {links('C')}"), (["Thun", "Zug"], links(ascii_uppercase))],
)
def test_a_letter_with_few_or_odd_names_does_not_end_the_list(names, pager):
    assert page(table(names), pager, "lakes?letter=B").next_url == "https://example.org/lakes?letter=C"

"""Values that have no label, on cards and under a page's heading."""

import re

import pytest

from searchos_nb.extract.records import own_fields
from tests.support.documents import grid, read

NAMES = ("Alder", "Birch", "Cedar", "Damson")
FACTS = "<p class=price>$5</p><p class=location>{0} Road</p>"


def lead(html):
    document = read(f"<title>Heron lamp | Shop</title><h1>Heron lamp</h1>{html}")
    assert all(document.text_at(field.value.span) == field.value.text for field in document.fields)
    return {field.label: field.value.text for field in own_fields(document)}


def listed(*cards):
    html = "".join(card.format(name) for name, card in zip(NAMES, cards * 4, strict=False))
    [table] = (table for table in read(f"<h1>Shop</h1><div>{html}</div>").tables if table.layout == "cards")
    return table


@pytest.mark.parametrize(
    ("html", "found"),
    [
        ("<p>$34.00</p><p>A lamp.</p>", {"price": "$34.00"}),
        ("<p>A lamp.</p><p class=price>$34.00</p>", {"price": "$34.00"}),
        ("<p>Free post over</p><p>$50</p>", {}),
        ("<p class=deposit>$20</p>", {}),
        ("<p>$10</p><p>per month</p>", {}),
        ("<p>$40.00</p><p>Now $34.00</p>", {}),
        ("<p>$34.00</p><h2>Spares</h2><p>$5.00</p>", {"price": "$34.00"}),
        ("<p>$40.00</p><p>$34.00 Save $6</p>", {}),
        ("<p>$34.00 a month</p>", {}),
        ("<p>Post:</p><p>$5.00</p>", {"Post": "$5.00"}),
        ("<div class='meta location'>Leeds /</div>", {"location": "Leeds"}),
        ("by <a rel=author href=/ann>Ann Lee</a>", {"author": "Ann Lee"}),
        ("<p class=location>Leeds</p><p class=location>York</p>", {}),
        ("<p class=location>View on map</p>", {}),
        ("<p class=location>Leeds</p><p>Location: York</p>", {"Location": "York"}),
    ],
)
def test_the_only_fact_of_its_kind_under_the_heading_is_a_field(html, found):
    assert lead(html) == found


def test_labelled_values_side_by_side_are_each_a_field():
    html = "<p><span>SKU: <b>A1</b></span> <span>Colour: <a href=/c>red</a></span></p>"
    assert lead(html) == {"SKU": "A1", "Colour": "red"}


def test_the_fields_of_other_things_cards_do_not_rival_the_pages_own():
    cards = "".join(f"<div><h3>{name}</h3><p>Town: {name}by</p><p>Size: {len(name)}</p></div>" for name in NAMES)
    assert lead(f"<p>Town: Leeds</p><h2>More</h2><div>{cards}</div>")["Town"] == "Leeds"


@pytest.mark.parametrize("byline", ["By {0} Lee", "By {0} Lee on Monday", "<span>by</span> <a href='/{0}'>{0} Lee</a>"])
def test_a_byline_names_a_cards_author(byline):
    table = listed(f"<article><h3>On {{0}}</h3><p>{byline}</p><time>3 May 2024</time></article>")
    assert grid(table)[:2] == [["title", "author", "date"], ["On Alder", "Alder Lee", "3 May 2024"]]


@pytest.mark.parametrize("reduced", ["<p>Was: $9</p><p>Now: $6</p>", "<p><i class=price-new>$6</i> <s>$9</s></p>"])
def test_the_price_to_pay_has_one_column(reduced):
    table = listed("<li><h3>{0}</h3><p>$7</p></li>", f"<li><h3>{{0}}</h3>{reduced}</li>")
    assert table.column([header.lower() for header in table.headers].index("price")) == ["$7", "$6", "$7", "$6"]


def test_a_word_that_differs_from_card_to_card_is_no_label():
    card = "<li><h3>{{0}}</h3><ul><li class=type>{}</li><li class=when>3 May 2024</li></ul></li>"
    assert listed(card.format("Full time"), card.format("Part time")).column(1) == ["Full time", "Part time"] * 2


@pytest.mark.parametrize(
    "name",
    ["<span class=rounded-full>AL</span> <span>Ann Lee</span>", "<a href=/a>Ann Lee<span class=badge>New</span></a>"],
)
def test_initials_and_a_badge_are_no_part_of_a_name(name):
    assert read(f"<table><tr><th>Name<th>Age<tr><td>{name}<td>40</table>").tables[0].column(0) == ["Ann Lee"]


def test_labels_in_one_box_name_the_values_in_the_next():
    labels = "<div><span>Status:</span><br><span>Closes:</span></div>"
    table = listed(
        f"<div><h3>{{0}}</h3><div>{labels}<div><span>Open</span><br><span>3 May 2024</span></div></div></div>"
    )
    assert grid(table)[:2] == [["title", "Status", "Closes"], ["Alder", "Open", "3 May 2024"]]


def test_a_version_in_a_cards_heading_is_a_column_of_its_own():
    table = listed("<div><h3>{0} <span class=pack__version>2.4</span></h3><p>About {0}.</p></div>")
    assert grid(table)[:2] == [["title", "version", ""], ["Alder", "2.4", "About Alder."]]


def test_a_test_hook_or_a_tag_names_a_column_whose_classes_are_made_up():
    table = listed(
        "<div><address class=x1>1 {0} Road</address><p class=x2 data-testid=card-size>3 m</p><p>At {0}</p></div>"
    )
    assert table.headers == ("address", "card size", "")


def test_a_link_of_a_title_and_a_date_is_a_card():
    card = "<li><a href='/{0}'><span class=item-title>{0} opens</span><span class=item-date>3 May 2024</span></a></li>"
    assert grid(listed(card))[1] == ["Alder opens", "3 May 2024"]


def test_a_short_form_for_small_screens_and_a_footers_links_are_left_out():
    names = "<p><span class=name--long>Ashby Rovers</span><span class=name--short>ASH</span></p>"
    footer = "<footer><p>Write to us at the Old Mill in Ashby.</p><ul><li><a href=/t>Terms</a></ul></footer>"
    assert read(names + footer).text.splitlines() == ["Ashby Rovers", "Write to us at the Old Mill in Ashby."]


@pytest.mark.parametrize(
    "title",
    [
        "<div><span role=heading><span class=LIGHT>New Listing</span>{0}</span></div>",
        "<div class=card-title><span class=x1>Sponsored</span><span>{0}</span></div>",
        "<h3><a href=/{0}><span class=badge>New</span> {0}</a></h3>",
        "<h3><span class='label label-info'>Sale!</span> {0}</h3>",
    ],
)
def test_a_badge_before_a_cards_title_is_no_part_of_it(title):
    plain = re.sub("<span class=[^>]+>[^<]+</span>", "", title)
    assert listed(f"<div>{title}{FACTS}</div>", f"<div>{plain}{FACTS}</div>").column(0) == list(NAMES)


@pytest.mark.parametrize(
    "title",
    [
        "<h3>@{0}</h3>",
        "<h3><a href=/{0}>@{0}</a></h3>",
        "<h3>@<a href=/{0}>{0}</a></h3>",
        "<div class=title>@{0}</div>",
    ],
)
@pytest.mark.parametrize("badged", [1, 2, 4])
def test_any_other_badge_before_a_title_is_a_value_of_its_own(title, badged):
    badges = ["<span class=badge>Sold out</span> "] * badged + [""] * (4 - badged)
    table = listed(*(f"<div>{title.replace('@', badge)}{FACTS}</div>" for badge in badges))
    assert table.column(table.headers.index("title")) == list(NAMES)
    assert badged == 4 or table.column(0).count("Sold out") == badged  # one on every card says nothing


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<h3><span class=match>New</span> York</h3>", "New York"),
        ("<h3><span class=match>Hot</span>Spot router</h3>", "HotSpot router"),
        ("<h3><span class=match>Featured</span> Artists</h3>", "Featured Artists"),
        ("<h3><span class=badge>New</span></h3>", "New"),
        ("<p><span class=badge>New</span> with tags</p>", "New with tags"),
    ],
)
def test_marked_words_that_are_no_badge_on_a_title_stay(html, text):
    assert read(html).text == text

"""Tabs, controls, icons and prices, and what a page says of its own gaps."""

import pytest

from searchos_nb.pages import soft_failure
from tests.support.documents import grid, read

HEAD = "<tr><th>Lake<th>Depth"


def cell(html):
    return read(f"<table>{HEAD}<tr><td>Thun<td>{html}<tr><td>Zug<td>198</table>").tables[0].rows[0].cells[1].text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<s>59</s><b>44</b>", "44"),
        ('<span style="text-decoration: line-through">59</span> 44', "44"),
        ('<span class="price--old">59</span><span>44</span>', "44"),
        ("$19<sup>99</sup>", "$19.99"),
        ("1.049<sup>95</sup> €", "1.049,95 €"),
        ("$19.<sup>99</sup>", "$19.99"),
        ('<span class="price">83<sup>30</sup> Lei</span>', "83.30 Lei"),
        ('<span>$</span><span class="whole">19</span><span class="price-cents">99</span>', "$19.99"),
        ('<span class="off">$19.99</span><span aria-hidden="true">$19<span>99</span></span>', "$19.99"),
        ('<span class="a">12</span><span class="b">300</span>', "12\N{EM SPACE}300"),
        ("<span>2</span><span>1</span><span>7</span>", "217"),
        ('<i class="material-symbols-outlined">place</i>Bern', "Bern"),
        ('<i class="material-icons">check</i>', "✓"),
        ('<span class="icon" aria-hidden="true">place</span> Bern', "Bern"),
        ('<span class="icon">Bern</span>', "Bern"),
        ('<span class="icon">open</span>', "open"),
        ('<span class="icon"> <i>place</i> </span>Bern', "Bern"),
        ('<span aria-hidden="true"><span>filter_2</span></span> Bern', "Bern"),
        ('<span class="card-ico">flag</span><a href="/bern">Bern</a>', "Bern"),
        ('<style>.g{font-family:"Town Icons"}</style><span class="g">flag</span> Bern', "Bern"),
        ('<style>.g{font-family:"Town Icons"}</style><span class="g">Old</span> Bern', "Old Bern"),
        ('<style>.g{font-family:Arial,"Noto Symbols"}</style><span class="g">near</span> Bern', "near Bern"),
        ("<i>near</i> Bern", "near Bern"),
        ('<span class="field">max_depth</span> Bern', "max_depth Bern"),
        ('<i class="fa fa-caret-down"></i> 3%', "▼ 3%"),
        ("<span>$</span><span>12</span><small>50</small>", "$12.50"),
        ('$5<span style="vertical-align: super">25</span>', "$5.25"),
        ("<span class=a><span>Depth</span></span><span>217</span>", "217"),
        ('<i class="fa fa-times"></i>', "✗"),
        ('<svg><use href="#icon-check"/></svg>', "✓"),
        ('<svg aria-label="Included"></svg>', "Included"),
        ('<img src="a.png" alt="No">', "No"),
        ('<i class="dot"></i><span class="sr-only">Yes</span>', "Yes"),
        ('<input type="checkbox" checked disabled>', "☑"),
        ('<div class="navbar"><a href="/t" title="Template">v</a></div>', ""),
        ('<input type="checkbox">', "☐"),
        ('<span role="img" aria-label="4.5 stars"></span> 98', "4.5 stars 98"),
        ('<a title="Deepest in the Alps">Deepest in t…</a>', "Deepest in the Alps"),
        ('<a title="Opens a new page">More...</a>', "More..."),
        ('<time datetime="2024-05-03T09:00">2 days ago</time>', "2 days ago (2024-05-03)"),
        ('21<span style="color: transparent">.00</span>', "21"),
        ('<span style="color:transparent;background-clip:text">217</span>', "217"),
        ('<span class="counter" data-target="217">0</span>', "217"),
        ('<span class="raised" data-target="217">0</span>', "0"),
        ('<span title="Loading, please wait">Loading...</span>', "Loading..."),
        ('Hotel Thun <span role="img" aria-label="4 stars"></span>', "Hotel Thun"),
        ('<span data-target="#depth">0</span>', "0"),
        ('<p class="slick-cloned">9</p>217', "217"),
        ('<input value="217" placeholder="0">', "217"),
        ('<input placeholder="e.g. 100"><input type="hidden" value="7"><input type="password" value="x">', ""),
        ("<select><option>Low<option selected>High</select>", "High"),
        ("<select><option>Low<option>High</select>", "Low"),
        ('<select><option value="">Choose<option>High</select>', ""),
        ("<textarea>Deep</textarea>", "Deep"),
        ('<b class="cell-label">Depth</b>217', "217"),
        ("<span>Depth:</span> 217", "217"),
        ('<span class="md:hidden">Max</span>217', "217"),
    ],
)
def test_what_a_cell_shows(html, text):
    assert cell(html) == text


def test_struck_out_text_is_kept_apart():
    document = read("<p>Now <del>$20</del> $15")
    assert document.text[: document.data_start] == "Now $15\n"
    assert grid(document.tables[0]) == [["struck out", "beside"], ["$20", "$15"]]


def test_a_flag_beside_a_name_is_no_value():
    html = '<table><tr><th colspan=2>Lake<th>Depth<tr><td><img alt="Italy"><td>Orta<td>143</table>'
    assert grid(read(html).tables[0]) == [["Lake", "Depth"], ["Orta", "143"]]


@pytest.mark.parametrize(
    "html",
    [
        '<button role="tab" aria-controls="s">South</button><div role="tabpanel" id="s" hidden>Orta</div>',
        '<nav><a data-toggle="tab" href="#s">South</a></nav><div id="s" style="display: none">Orta</div>',
    ],
)
def test_a_closed_tab_is_read_under_its_name(html):
    last = read(html).passages[-1]
    assert (last.text, last.headings) == ("Orta", ("South",))


@pytest.mark.parametrize(
    ("html", "is_read"),
    [
        (f"<table>{HEAD}<tr><td>Thun<td>217<tr hidden><td>Orta<td>143</table>", True),
        (f'<table>{HEAD}<tr><td>Thun<td>217<tbody class="d-none"><tr><td>Orta<td>143</table>', True),
        (f"<div hidden><table>{HEAD}<tr><td>Orta<td>143</table></div>", True),
        ('<div class="accordion-body" hidden>Orta</div>', True),
        ('<ul><li><b>Thun</b><li><b>Zug</b><li class="hidden"><b>Orta</b></ul>', True),
        (f"<noscript><table>{HEAD}<tr><td>Orta<td>143</table></noscript>", True),
        (f"<table>{HEAD}<tr><td>Thun<td>217<tr hidden><td colspan=2>No Orta found</table>", False),
        (f"<table>{HEAD}<tr><td>Thun<td>217<tr hidden><td>Orta<td>{{{{ depth }}}}</table>", False),
        ('<table style="display: none"><tr><th colspan=2>Metadata<tr><td>Name<td>Orta</table>', False),
        ('<div role="dialog">Orta</div><div hidden>Orta</div>', False),
    ],
)
def test_collapsed_content_is_read_and_other_hidden_text_is_not(html, is_read):
    assert ("Orta" in read(f"<p>Lakes</p>{html}").text) == is_read


def test_a_header_in_a_table_of_its_own_joins_the_rows_below():
    html = "<div><table><tr><th>Lake<th>Canton</table></div><div><table><tr><td>Thun<td>Bern<tr><td>Zug<td>Zug</table>"
    assert [grid(table) for table in read(html).tables] == [[["Lake", "Canton"], ["Thun", "Bern"], ["Zug", "Zug"]]]


def test_signs_in_cells_of_their_own_join_their_figures():
    html = """<table><tr><th><th colspan=3>2024<th colspan=2>Change
    <tr><td>Sales<td>$<td>615<td><td>4.5<td>%<tr><td>Loss<td colspan=2>(240<td>)<td>(2<td>)%
    <tr><td>Net<td>$<td>(1,370<td>)<td>—<td></table>"""
    assert grid(read(html).tables[0]) == [
        ["", "2024", "Change"],
        ["Sales", "$615", "4.5%"],
        ["Loss", "(240)", "(2)%"],
        ["Net", "$(1,370)", "—"],
    ]


def test_a_column_of_signs_with_its_own_header_stays():
    html = "<table><tr><th>Currency<th>Sign<th>Rate<tr><td>Euro<td>€<td>1.08</table>"
    assert grid(read(html).tables[0])[1] == ["Euro", "€", "1.08"]


def test_a_table_with_a_column_for_each_thing_is_also_given_transposed():
    html = "<table><tr><th>Lake<th>Thun<th>Orta<tr><td>Depth<td>217<td>1900<tr><td>Region<td>Bern<td>Piedmont</table>"
    stated, turned = read(html).tables
    assert (stated.layout, turned.layout) == ("grid", "transposed")
    assert grid(turned) == [["Lake", "Depth", "Region"], ["Thun", "217", "Bern"], ["Orta", "1900", "Piedmont"]]
    assert len(read(html.replace("Bern", "1901").replace("Piedmont", "1887")).tables) == 2
    assert len(read(html.replace("Bern", "48").replace("Piedmont", "18")).tables) == 1


def test_a_comparison_with_a_blank_corner_is_transposed_without_its_buttons():
    html = "<table><tr><td><th>Solo<th>Team<tr><th>Users<td>1<td>9<tr><th>Sites<td>2<td>5"
    html += "<tr><td><td><a href=/solo>Buy</a><td><a href=/team>Buy</a></table>"
    assert grid(read(html).tables[-1]) == [["", "Users", "Sites"], ["Solo", "1", "2"], ["Team", "9", "5"]]


@pytest.mark.parametrize(
    ("note", "falls_short"),
    [
        ("Showing 1 to 2 of 283 entries", True),
        ("1–2 of 1,204", True),
        ("2 of 40 results", True),
        ("Page 1 of 6", True),
        ("Zeige 1 bis 2 von 90 Einträgen", True),
        ('Showing 1 to 2 of 283 <a href="?page=2">Next</a>', False),
        ("Showing 282 to 283 of 283", False),
        ("Showing 1 to 1 of 2", False),
        ("Rated 4 of 5", False),
    ],
)
def test_a_list_that_says_it_goes_on_is_a_shortfall(note, falls_short):
    document = read(f"<p>{note}</p><table>{HEAD}<tr><td>Thun<td>217<tr><td>Zug<td>198</table>")
    assert document.shortfalls == ((f'The page says "{note}", and has no link to the rest.',) if falls_short else ())


@pytest.mark.parametrize(
    ("html", "fault"),
    [
        ("<title>Shop</title><h1>Page not found</h1><h2>You may like</h2><p>Price: $999", "missing"),
        ("<title>404 | Shop</title><p>Try the search.", "missing"),
        ("<h1>Sorry, we couldn’t find that page</h1>", "missing"),
        ("<h2>Fehler 404: Seite nicht gefunden</h2>", "missing"),
        ("<h1>429 Too Many Requests</h1><p>Slow down.", "throttled"),
        ("<h1>Oops! Something went wrong.</h1>", "unreachable"),
        ("<h1>404 Not Found</h1>" + f"<p>{'This status says that the server has no such resource. ' * 4}" * 3, None),
        ("<h1>Peugeot 404</h1><p>A car.", None),
        ("<h1>Missing hiker not found</h1><p>The search goes on.", None),
    ],
)
def test_error_pages(html, fault):
    failure = soft_failure(read(html))
    assert (failure and failure[0]) == fault


@pytest.mark.parametrize(
    ("html", "fault"),
    [
        ("<h1>Hmm, we can’t seem to find that page</h1>", "missing"),
        ("<h1>Page Not Found (404)</h1>", "missing"),
        ("<h1>The page you’re looking for can’t be found.</h1>", "missing"),
        ("<h1>Our bad</h1><p>The page you requested was not found, and we know why.", "missing"),
        ("<h1>Slow down!</h1><p>You have made too many requests. Please try again later.", "throttled"),
        ("<h1>Error establishing a database connection</h1>", "unreachable"),
        ("<h1>Back soon</h1>", "unreachable"),
        ("<h1>Oops! Nothing here</h1>", "missing"),
        ("<p>There has been a critical error on this website.</p>", "unreachable"),
        ("<h1>Lakes</h1><p>The website encountered an unexpected error. Try again later.", "unreachable"),
        ("<h1>Thun chart</h1><p>This product is no longer available.", None),
    ],
)
def test_an_error_page_is_known_by_its_opening_whatever_it_suggests(html, fault):
    failure = soft_failure(read(f"<title>Lakes</title>{html}<h3>Popular</h3><p>Price: £4"))
    assert (failure and failure[0]) == fault


def test_an_empty_box_in_a_titled_wrapper_is_unticked_and_a_pager_under_it_is_a_shortfall():
    rows = "".join(f"<tr><td>{name}<td><span title='Open'><input type=checkbox disabled></span>" for name in "ABC")
    pager = "<tr class=pager><td colspan=2><span>1</span> <a href=\"javascript:__doPostBack('g','Page$2')\">2</a>"
    document = read(f"<table><tr><th>Lake<th>Open{rows}{pager}</table>")
    assert grid(document.tables[0])[1] == ["A", "☐"]
    assert len(document.shortfalls) == 1


def test_what_a_site_builder_hides_by_a_condition_is_left_out():
    assert read("<p>£2.20</p><div class='w-condition-invisible'>Free</div>").text.strip() == "£2.20"


def test_a_button_that_loads_rows_from_another_path_is_a_shortfall():
    table = "<table><tr><th>Lake<th>Depth<tr><td>Thun<td>217<tr><td>Orta<td>143<tr><td>Zug<td>198</table>"
    assert '"Load more"' in read(f"{table}<button hx-get='/rows?from=3'>Load more</button>").shortfalls[0]
    assert not read(f"{table}<a href='/rivers'>See more</a>").shortfalls

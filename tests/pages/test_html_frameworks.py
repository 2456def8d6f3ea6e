"""Lists as frameworks and site builders write them."""

import json

import pytest

from searchos_nb.pages import embed_frames
from tests.support.documents import grid, read

LAKES = [["Lake", "Depth", "Area"], ["Thun", "217", "48"], ["Zug", "198", "38"], ["Biel", "74", "39"]]
RECORDS = [dict(zip(LAKES[0], row, strict=True)) for row in LAKES[1:]]
NAMES = "<th>Lake<th>Depth<th>Area"
ROWS = "".join(f"<tr><td>{'<td>'.join(row)}</tr>" for row in LAKES[1:])
TABLE = f"<table><tr>{NAMES}</tr>{ROWS}</table>"


def aria_rows(places):
    return "".join(
        f'<div role="row" aria-rowindex="{number}">'
        + "".join(
            f'<div role="{"gridcell" if number > 1 else "columnheader"}" aria-colindex="{n + 1}">{row[n]}</div>'
            for n in places
        )
        + "</div>"
        for number, row in enumerate(LAKES, 1)
    )


@pytest.mark.parametrize(
    "html",
    [
        f'<table><tr>{NAMES}<th class="gutter"></table><table>{ROWS}</table>',
        f"<table><tr><td>Lake<td>Depth<td>Area</table><table>{ROWS}</table>",
        f'<div class="thead"><div>Lake</div><div>Depth</div><div>Area</div></div><table>{ROWS}</table>',
        f'<table><tr>{NAMES}<tr><td colspan="3"><div><table>{ROWS}</table></div></table>',
        f"<table><tr>{NAMES.replace('<th>', '<th rowspan=2>')}</tr>{ROWS}</table>",
        f"<table><tr>{NAMES.replace('<th>', '<th rowspan=2>', 1)}</tr>{ROWS}</table>",
        f"<table><tr>{NAMES}</table><p>Loading…</p><table>{ROWS}</table>",
        f"<dialog>{TABLE}</dialog>",
        TABLE.replace("</table>", '<tr><td><a href="#">Show 3 more</a><td><td></table>'),
        TABLE.replace("<tr><td>", '<tr><td><button aria-expanded="false">+</button>'),
        f"<table><tr>{NAMES}</tr><template>{ROWS}</template></table>",
        f'<table><tr>{NAMES}</tr>{ROWS}<tr class="template" hidden><td>Name<td>0<td>0</table>',
        f'<div style="display:none"><table><tr><td>Lake<td>Depth<td>Area{ROWS}</table></div>',
        f'<div role="grid">{aria_rows([0])}{aria_rows([2, 1])}</div>',
        "<style>.t{grid-template-columns:2fr 1fr 1fr}</style><div class=t>"
        + "".join(f"<div>{text}</div>" for row in LAKES for text in row),
        "<table>" + "".join(f"<tr><td>{label}<td>{text}" for record in RECORDS for label, text in record.items()),
    ],
)
def test_one_table_in_many_markups(html):
    assert grid(read(html).tables[-1]) == LAKES


def test_a_row_of_words_above_another_table_of_words_is_no_header():
    document = read("<table><tr><td>Thun<td>Bern</table><table><tr><td>Zug<td>Zug<tr><td>Biel<td>Bern</table>")
    assert [table.headers for table in document.tables] == [("", "")]


NUXT = [{"lakes": 1}, [2, 6, 10]] + [
    item for n, row in enumerate(LAKES[1:]) for item in (dict(zip(LAKES[0], range(3 + 4 * n, 99), strict=False)), *row)
]
STREAM = f'5:["$","div",null,{json.dumps({"lakes": RECORDS})}]\n'


@pytest.mark.parametrize(
    "html",
    [
        "<script>const lakes = [ // deepest first\n"
        + "".join(f"{{Lake: '{name}', Depth: {depth}, Area: {area},}}," for name, depth, area in LAKES[1:])
        + "]</script>",
        f"<script>start({json.dumps({'lakes': RECORDS})})</script>",
        f"<script>state = JSON.parse('{json.dumps(RECORDS)}')</script>",
        f"<script>draw({json.dumps(LAKES)})</script>",
        f"<script>grid({{data: {LAKES[1:]}, columns: {[{'title': name} for name in LAKES[0]]}}})</script>",
        "".join(f"<script>self.__next_f.push({json.dumps([1, part])})</script>" for part in (STREAM[:50], STREAM[50:])),
        f'<script type="application/json" id="__NUXT_DATA__">{json.dumps(NUXT)}</script>',
        f"<lake-list :rows='{json.dumps(RECORDS)}'></lake-list>",
    ],
)
def test_one_list_in_many_scripts(html):
    assert [grid(table) for table in read(html).tables] == [LAKES]


def test_a_figure_that_a_script_works_out_is_not_taken():
    rows = "".join(f"{{Lake: '{name}', Depth: {depth} * FOOT}}," for name, depth, _ in LAKES[1:])
    assert "217" not in read(f"<script>lakes = [{rows}]</script>").text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<span class="key">0217</span>217', "217"),
        ('<span class="gone">230</span> 217', "217"),
        ('217<span class="note">2</span>', "217"),
        ('<span class="wide">217</span>', "217"),
        ('6:18<span class="hide">6:18</span>', "6:18"),
        ("<mat-icon>place</mat-icon>Bern", "Bern"),
        ('<span aria-hidden="true">📍</span> Bern', "Bern"),
        ("<i>\ue55f</i>Bern", "Bern"),
        ('<font face="Wingdings">ü</font>', "✓"),
        ('<svg data-testid="CloseIcon"></svg>', "✗"),
        ('<span role="switch" aria-checked="false"></span>', "☐"),
        ("<label><input type=radio name=a>Open</label><label><input type=radio name=a checked>Shut</label>", "Shut"),
        ('<div role="option">Open</div><div role="option" aria-selected="true">Shut</div>', "Shut"),
        ('<select aria-hidden="true"><option selected>Shut</select><span>Shut</span>', "Shut"),
        ("<select><option>-- Choose --<option>Shut</select>", ""),
        ('<a href="https://thun.example/"><svg></svg></a>', "https://thun.example/"),
        ('<a href="mailto:thun@example.org?subject=Depth">Email us</a>', "thun@example.org"),
        ('<a href="mailto:thun@example.org">Harbour office</a>', "Harbour office"),
        ('<button>Open</button><button aria-pressed="true">Shut</button>', "Shut"),
        ('<span class="icon">place</span>Bern', "Bern"),
        ('<span class="has-icon">open</span>', "open"),
        ("217<table><tr><th>Basin<th>Depth<tr><td>East<td>9<tr><td>West<td>8</table>", "217"),
        ('<a href="/edit/5"><svg></svg></a>', ""),
    ],
)
def test_a_cell_holds_what_a_reader_sees(html, text):
    style = (
        "<style>.key,.wide{display:none} td .gone{text-decoration:line-through} .note{vertical-align:super}"
        "@media (min-width:40em){.wide{display:inline}}</style>"
    )
    assert grid(read(f"{style}<table><tr><th>Lake<th>Note<tr><td>Thun<td>{html}</table>").tables[0])[1][1] == text


@pytest.mark.parametrize(
    "html",
    [
        '<object data="lakes.html"></object>',
        '<embed src="lakes.html"><p>The register',
        '<turbo-frame src="lakes.html">Loading</turbo-frame>',
        '<div hx-get="lakes.html" hx-trigger="load"></div>',
        '<iframe src="about:blank" data-src="lakes.html"></iframe>',
        '<meta http-equiv="refresh" content="10; url=lakes.html"><p>This page has moved.',
        '<script>setTimeout(function () { window.location.href = "lakes.html" }, 900)</script>',
        '<script>location.replace("lakes.html")</script>',
    ],
)
def test_a_page_that_another_loads_is_its_frame(html):
    [url] = read(html).frames
    whole = read(embed_frames(html, "https://example.org/page.html", {url: TABLE}))
    assert (url, grid(whole.tables[0]), whole.shortfalls) == ("https://example.org/lakes.html", LAKES, ())


@pytest.mark.parametrize(
    ("html", "there"),
    [
        ('<ul><li class="active"><a href="?page=0">1</a><li><a href="?page=1">Page 2</a></ul>', "list?page=1"),
        ('<b>1-3</b> <a href="?o=3">4-6</a>', "list?o=3"),
        ('[1] <a href="list2">[2]</a>', "list2"),
        ('<a href="?cursor=x" aria-label="Go to next page"><svg></svg></a>', "list?cursor=x"),
        ('<nav class="pagination"><a href="/list/2">Next</a></nav>', "list/2"),
        ('<button hx-get="?page=2">Show more lakes</button>', "list?page=2"),
        ('<select><option selected>1<option value="?n=2">2</select>', "list?n=2"),
        ('<form><button name="n" value="1">Last</button>1<button name="n" value="2">2</button></form>', "list?n=2"),
        ('1 <a href="/page2.html">2</a>', "page2.html"),
        ('1 <a href="?id=2">2</a>', None),
        ('1 <a href="Highway_2">2</a>', None),
        ('1 <a href="chapter">2</a>', None),
        ('<table><tr><td>1<td><a href="?d=2">2</a><td>3<td>4<td>5<td>6<td>7</table>', None),
    ],
)
def test_a_pager_leads_on(html, there):
    assert read(f"{TABLE}<div>{html}</div>", "list").next_url == (there and f"https://example.org/{there}")


@pytest.mark.parametrize(
    ("html", "named"),
    [
        ("<p>3 of 52 lakes", "3 of 52 lakes"),
        ("<p>Page 1 / 12", "Page 1 / 12"),
        ("<p>Only the first 3 are shown.", "first 3"),
        ('<nav class="pagination"><span>Showing 1-3 of 48</span></nav>', "of 48"),
        ("<button>Show 24 more</button>", "Show 24 more"),
        ("1 <a href=\"javascript:__doPostBack('g','Page$2')\">2</a>", '"2"'),
        ("<p>… and 277 more", "277 more"),
        ("<p>Total: 283 records", "283 records"),
        ("<p>3 results", None),
        ("<p>3 of 5 stars", None),
        ("<button disabled>Load more</button>", None),
        ("<p>Showing 1 to 3 of 3</p><button>Load more</button>", None),
    ],
)
def test_a_list_that_goes_on_out_of_reach_is_a_shortfall(html, named):
    assert [named in shortfall for shortfall in read(TABLE + html).shortfalls] == ([True] if named else [])


def test_a_button_that_only_unfolds_rows_is_no_shortfall():
    document = read(f"<table><tr>{NAMES}</tr>{ROWS.replace('<tr>', '<tr hidden>')}</table><button>Show more</button>")
    assert (grid(document.tables[0]), document.shortfalls) == (LAKES, ())


@pytest.mark.parametrize(
    "head",
    [
        "<thead><tr><th rowspan=2>Lake<th colspan=2>Size</thead><tbody><tr><th>Depth<th>Area",
        "<tr><th rowspan=2>Lake<th colspan=2>Size<tr><td>Depth<td>Area",
    ],
)
def test_a_headers_second_row_may_stand_in_the_body(head):
    assert grid(read(f"<table>{head}{ROWS}</table>").tables[0]) == [["Lake", "Size > Depth", "Size > Area"], *LAKES[1:]]


def test_one_header_serves_each_group_of_rows_under_it():
    groups = "".join(f"<h3>{name}</h3><table>{ROWS}</table>" for name in ("North", "South"))
    assert [grid(table) for table in read(f"<table><tr>{NAMES}</table>{groups}").tables] == [LAKES, LAKES]


def test_cards_in_a_hidden_box_go_on_the_list():
    cards = [f'<div class="card"><h3>Lake {n}</h3><p>Depth: {n}0</p><p>Area: {n}</p></div>' for n in range(1, 6)]
    [table] = read(f"<div>{''.join(cards[:3])}</div><div hidden>{''.join(cards[3:])}</div>").tables
    assert table.column(1) == ["10", "20", "30", "40", "50"]


@pytest.mark.parametrize("script", ['if (!user) location = "in.html"', 'location = "in.html?from=" + here'])
def test_a_redirect_that_depends_on_a_script_is_no_frame(script):
    assert read(f"<p>Lakes</p><script>{script}</script>").frames == ()


def test_a_control_character_in_an_attribute_costs_nothing():
    assert grid(read(f'<font face="Wing&#1;dings"></font><embed src="&#1;.html">{TABLE}').tables[0]) == LAKES


def test_a_header_that_comes_again_in_another_order_needs_no_markup():
    again = "<tr><td>Lake<td>Area<td>Depth<tr><td>Biel<td>39<td>74"
    html = f"<table><tr>{NAMES}</tr>{ROWS.rpartition('<tr>')[0]}{again}</table>"
    assert grid(read(html, "a.html").tables[0]) == LAKES


@pytest.mark.parametrize("name", ["block", "d-block"])
def test_figures_on_lines_of_their_own_are_not_joined(name):
    cell = f'<span class="{name}">27</span> <span class="{name}">415</span>'
    assert grid(read(TABLE.replace("217", cell), "a.html").tables[0])[1][1] == "27\n415"


def test_a_comparison_whose_names_are_not_marked_is_turned():
    lines = [("Lake", "Thun", "Zug"), ("Depth", "217 m", "198 m"), ("Canton", "Bern", "Zug"), ("Area", "48", "38")]
    html = "".join(f"<tr><td><b>{label}</b><td>{'<td>'.join(cells)}" for label, *cells in lines)
    assert grid(read(f"<table>{html}</table>", "a.html").tables[-1]) == [list(row) for row in zip(*lines, strict=True)]


def test_a_link_that_loads_more_may_say_so_only_in_its_title():
    link = '<ul class="pager"><li><a href="?page=1" title="Load more items">Further lakes</a></ul>'
    assert read(TABLE + link, "lakes.html").next_url.endswith("lakes.html?page=1")

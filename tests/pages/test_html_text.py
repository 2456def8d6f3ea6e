import pytest

from searchos_nb.pages import parse
from tests.support.documents import read


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<div>one</div><div>two<br>three</div>four", "one\ntwo\nthree\nfour"),
        ("un<b>believ</b>able,\n   <i>really</i>&nbsp;so", "unbelievable, really so"),
        ('<span class="count">7</span> <span class="count">250</span>', "7\N{EM SPACE}250"),
        ('<span class="whole">7</span>&nbsp;<span class="whole">250</span>', "7 250"),
        ('Seats <span class="ag-sort-order ag-hidden">1</span>', "Seats"),
        ("<li><span>Founded</span><span>1999</span></li>", "Founded 1999"),
        ('<span style="display: none">0042</span>42<span class="sortkey">!</span><b hidden>no</b>', "42"),
        ('5<span class="tooltip"> km<span class="tooltiptext">kilometres</span></span>', "5 km"),
        ('<span role="tooltip" aria-hidden="true">Area<span class="tooltip-content">A tip</span></span>', "Area"),
        ('<h2>Use<a href="#use">¶</a><span class="mw-editsection">[edit]</span></h2>', "Use"),
        ('<div class="hidden md:block">wide</div><div class="hidden">never</div>', "wide"),
        (
            '1,204<sup><a href="#n">3</a></sup> and 7<sup>[a]</sup> and 9<a href="#n"><sup>2</sup></a>',
            "1,204 and 7 and 9",
        ),
        ("France<sup>1</sup> had 1,234<sup>2</sup> in all<sup>†</sup>", "France had 1,234 in all"),
        ("France<sup>a,b</sup> and Spain<sup>1, c</sup>", "France and Spain"),
        ("3 km<sup>2</sup>, 2×10<sup>−6</sup>, 1<sup>st</sup>, <sup>14</sup>C", "3 km², 2×10⁻⁶, 1st, ¹⁴C"),
        ("5<sup>1</sup>⁄<sub>2</sub>", "5 1⁄2"),
        ("$15<script>x</script><!-- y --> each", "$15 each"),
        ("<pre>\ndef f():\n    <b>pass</b>\n</pre>", "def f():\n    pass"),
        ("<html><body>before</body></html><p>after</p>", "before\nafter"),
        ("<font>x " * 1000, "x " * 999 + "x"),
        ("Zu\u0308\xadrich", "Zürich"),
        ("<h1>Lakes</h1>Thun", "Lakes\nThun"),
    ],
)
def test_text_is_what_a_browser_shows(html, text):
    assert read(html).text == text


def test_passages_know_their_kind_and_headings():
    document = read(
        "<title>Lakes</title><h1>Alps</h1><h2>West</h2><ul><li><p>Geneva</p></li></ul><h2>East</h2><pre>x = 1</pre>"
    )
    assert [(p.kind, p.text, p.headings) for p in document.passages] == [
        ("title", "Lakes", ()),
        ("heading", "Alps", ("Alps",)),
        ("heading", "West", ("Alps", "West")),
        ("item", "Geneva", ("Alps", "West")),
        ("heading", "East", ("Alps", "East")),
        ("code", "x = 1", ("Alps", "East")),
    ]


def test_menus_leave_the_text_but_keep_their_links():
    document = read(
        '<nav><a href="/about">About</a></nav><ul class="main-menu"><li><a href="/shop">Shop</a></ul>'
        '<div class="menu">Soup of the day, 6 euros</div><p>See <a href="lakes">the <b>lakes</b></a>.</p>'
    )
    assert document.text == "Soup of the day, 6 euros\nSee the lakes."
    assert [(link.text, link.url, link.span.end > 0) for link in document.links] == [
        ("the lakes", "https://example.org/lakes", True),
        ("About", "https://example.org/about", False),
        ("Shop", "https://example.org/shop", False),
    ]


def test_a_table_of_contents_is_a_menu_unless_it_is_the_page():
    contents = '<div class="toc"><a href="west">Western lakes</a></div>'
    assert read(f"<h1>Guide</h1>{contents}").text.endswith("Western lakes")
    assert "Western" not in read(f"{contents}<p>This guide describes the lakes of the Alps.").text


def test_links_follow_the_base_and_lead_only_to_the_web():
    document = read(
        '<head><base href="/docs/"></head><a href="a">a</a> <a href="javascript:go()">b</a> '
        '<a href="file:///notes.txt">c</a> <a href="http://[broken">d</a>'
    )
    assert [link.url for link in document.links] == ["https://example.org/docs/a"]


@pytest.mark.parametrize(
    ("charset", "text"), [("gbk", "北京的人口"), ("shift_jis", "東京の人口"), ("latin1", "Genève")]
)
def test_declared_charsets(charset, text):
    assert read(f"<p>{text}".encode(charset), content_type=f"text/html; charset={charset}").text == text
    assert read(f'<meta charset="{charset}"><p>{text}'.encode(charset)).text == text


def test_language_and_declared_date():
    document = read('<html lang="de"><meta property="article:published_time" content="2021-03-04T10:00Z"><p>Hallo')
    assert (document.language, document.published) == ("de", "2021-03-04")


@pytest.mark.parametrize(
    ("here", "html", "there"),
    [
        ("list", '<link rel="next" href="?page=2">', "list?page=2"),
        ("list?offset=50", '<nav><a href="?offset=100">Next »</a></nav>', "list?offset=100"),
        ("news/", '<a href="page/2/">Older posts</a>', "news/page/2/"),
        ("news/index_2.html", '<a href="index_3.html">下一页</a>', "news/index_3.html"),
        ("list?page=2", '<a href="?page=1">1</a> 2 <a href="?page=3">3</a>', "list?page=3"),
        ("a.html", '1 <a href="b.html">2</a> <a href="b.html">Next</a>', "b.html"),
        ("list?page=3", '<a href="?page=2">2</a> 3', None),
        ("ch01.html", '<link rel="next" href="ch02.html"><a href="ch02.html">Next</a>', None),
        ("1984", '<a href="1985">1985</a> <a href="1985">Next season</a>', None),
        ("item?id=5", '<a rel="next" href="?id=6">Next</a>', None),
        ("list", '<a rel="next" href="https://other.example/list?page=2">Next</a>', None),
    ],
)
def test_next_url_continues_a_list_only(here, html, there):
    document = parse(html.encode(), f"https://example.org/{here}", "text/html")
    assert document.next_url == (there and f"https://example.org/{there}")

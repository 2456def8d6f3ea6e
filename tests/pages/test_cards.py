import pytest

from tests.support.documents import grid, read

LAKES = [("Thun", "217", "Bern"), ("Zug", "198", "Zug"), ("Orta", "143", "Piedmont"), ("Garda", "346", "Veneto")]
ROWS = [list(lake) for lake in LAKES]
HEADER = ("Lake", "Depth", "Region")


def repeated(card, lakes=LAKES):
    return "".join(card.format(*lake) for lake in lakes)


def cards(html):
    return [table for table in read(f"<h1>Lakes</h1>{html}").tables if table.layout == "cards"]


@pytest.mark.parametrize(
    "card",
    [
        "<article><h3>{}</h3><dl><dt>Depth<dd>{}<dt>Region<dd>{}</dl></article>",
        "<li><h3>{}</h3><dl><div><dt>Depth</dt><dd>{}</dd></div><div><dt>Region</dt><dd>{}</dd></div></dl></li>",
        "<div><h3>{}</h3><p>Depth: {}</p><p>Region: {}</p><a href='/map'>Map</a></div>",
        "<div><h3>{}</h3><p><b>Depth:</b> {}<br><b>Region:</b> {}</p></div>",
        "<div><h2>{}</h2><ul><li><span>Depth</span> <span>{}</span><li><span>Region</span> <em>{}</em></ul></div>",
        "<h3>{}</h3><p>Depth: {}</p><p>Region: {}</p>",
        "<div><h3>{}</h3><p>Depth: {} · Region: {}</p></div>",
        "<div><h3>{}</h3><table><tr><th>Depth<td>{}<tr><th>Region<td>{}</table></div>",
        "<div><h3>{}</h3><div><p>{}</p><p>Depth</p></div><p>Region: {}</p></div>",
        "<x-card><h3>{}</h3><x-fact><small>Depth</small><b>{}</b></x-fact><p>Region: {}</p></x-card>",
    ],
)
def test_labels_in_cards_become_headers(card):
    [table] = cards(f"<div>{repeated(card)}</div>")
    assert grid(table) == [["title", "Depth", "Region"], *ROWS]
    assert table.headings == ("Lakes",)


def test_cards_keep_their_passages_and_fields():
    document = read(repeated("<div><h3>{}</h3><p>Depth: {}</p><p>Region: {}</p></div>"))
    assert document.text.startswith("Thun\nDepth: 217\nRegion: Bern\nZug")
    assert [field.headings for field in document.fields if field.value.text == "143"] == [("Orta",)]


@pytest.mark.parametrize(
    "html",
    [
        "<div>" + repeated("<div class=r><div>{}</div><div>{}</div><div>{}</div></div>", [HEADER, *LAKES]) + "</div>",
        "<ul>" + repeated("<li><span>{}</span><span>{}</span><span>{}</span>", [HEADER, *LAKES]) + "</ul>",
        "<div class=head><b>Lake</b> <b>Depth</b> <b>Region</b></div><div>"
        + repeated("<div><p>{}</p><p>{}</p><p>{}</p></div>")
        + "</div>",
        '<div class="grid grid-cols-3">' + repeated("<div>{}</div>" * 3, [HEADER, *LAKES]) + "</div>",
        '<div style="grid-template-columns: 2fr 1fr 1fr">' + repeated("<p>{}</p>" * 3, [HEADER, *LAKES]) + "</div>",
        "<div>" + repeated("<div class=th>{}</div>" * 3, [HEADER]) + repeated("<div class=td>{}</div>" * 3) + "</div>",
    ],
)
def test_a_grid_of_divs_with_a_header(html):
    [table] = cards(html)
    assert grid(table) == [list(HEADER), *ROWS]


def test_a_missing_part_shifts_no_other():
    lakes = [*LAKES[:3], ("Garda", "", "Veneto")]
    for card in (
        "<div><h3>{}</h3><p>Depth: {}</p><p>Region: {}</p></div>",
        "<div><h3>{}</h3><p>{}</p><p>{}</p></div>",
        "<div><h3>{}</h3><i class=a>{}</i> <i class=b>{}</i></div>",
    ):
        for gone in ("<p>Depth: </p>", "<p></p>", "never there"):
            if "Depth" in card and "Depth" not in gone:
                continue
            [table] = cards(repeated(card, lakes).replace(gone, ""))
            assert grid(table)[1:] == [list(lake) for lake in lakes]


def test_columns_without_labels_are_named_by_their_markup():
    card = '<li><h4>{}</h4><div class="card__maxSize p-2">{} m</div><div itemprop="region">{}</div>'
    assert cards(repeated(card))[0].headers == ("title", "max size", "region")


@pytest.mark.parametrize(
    "card",
    [
        '<div><h3><a href="/{0}">{0}</a></h3><p>{1} m</p></div>',
        '<a href="/{0}"><h3>{0}</h3><p>{1} m</p></a>',
        '<div><a href="/{0}"><img src="a.png"></a><div><h3>{0}</h3><p>{1} m</p></div></div>',
    ],
)
def test_cards_keep_their_links(card):
    [table] = cards(repeated(card))
    assert [row.cells[0].links[0].url for row in table.rows] == [f"https://example.org/{lake[0]}" for lake in LAKES]


def test_the_labelled_figures_in_cards_are_no_list_of_their_own():
    figure = "<div class=s><p>{{1}}</p><p>{}</p></div>"
    [table] = cards(repeated(f"<div><h3>{{0}}</h3>{figure.format('Depth')}{figure.format('Piers')}</div>"))
    assert grid(table)[:2] == [["title", "Depth", "Piers"], ["Thun", "217", "217"]]


def test_cards_on_shelves_are_one_list():
    shelves = [repeated("<div class=col><h3>{}</h3><p>{} m</p></div>", LAKES[n : n + 2]) for n in (0, 2, 0)]
    [table] = cards("".join(f"<div class=row>{shelf}</div>" for shelf in shelves).replace("Thun", "Como", 1))
    assert [row.cells[0].text for row in table.rows] == ["Como", "Zug", "Orta", "Garda", "Thun", "Zug"]


def test_a_line_between_cards_is_their_group():
    item = '<li><span class=name>{}</span> <span class="depth">{}</span>'
    [table] = cards(
        f"<p>Swiss</p><ul>{repeated(item, LAKES[:2])}</ul><p>Italian</p><ul>{repeated(item, LAKES[2:])}</ul>"
    )
    assert [row.group.text for row in table.rows] == ["Swiss", "Swiss", "Italian", "Italian"]


@pytest.mark.parametrize(
    "html",
    [
        repeated("<section><h2>{}</h2><p>" + "It is a deep lake, and cold in winter. " * 5 + "</p></section>"),
        repeated("<p>The <b>{}</b> is a lake that is {} m deep, and lies in <a href='/a'>{}</a>.</p>"),
        repeated("<li><a href='/a'>{}</a></li>"),
        repeated("<div><div class=label>{}</div><div>{}</div></div>"),
        "<table><tr><th>A<th>B<th>C" + repeated("<tr><td>{}<td>{}<td>{}") + "</table>",
    ],
)
def test_what_is_no_list_of_cards(html):
    assert cards(html) == []


def test_a_reduced_price_is_in_the_column_of_the_other_prices():
    prices = {"Oolong": "$8.50", "Sencha": "<del>$9.00</del> <ins>$6.00</ins>", "Chai": "$7.25", "White": "$11.00"}
    cards = "".join(f"<li><h2>{name}</h2><span class=price>{price}</span></li>" for name, price in prices.items())
    assert read(f"<ul>{cards}</ul>").tables[0].column(1) == ["$8.50", "$6.00", "$7.25", "$11.00"]


def test_a_posts_linked_title_in_its_own_header_is_no_menu():
    card = "<article><header><h2><a href='/{0}'>{0}</a></h2></header><p>Depth: {1}</p><p>Region: {2}</p></article>"
    [table] = cards(repeated(card))
    assert grid(table) == [["title", "Depth", "Region"], *ROWS]


def test_a_reduced_price_in_a_wrapper_of_its_own_stays_in_its_column():
    amount = "<span class='shop-price-amount'><bdi>£{}</bdi></span>"
    prices = [f"<del>£9</del> <ins>{amount.format(6)}</ins>", amount.format(7)] * 2
    card = "<li><a class='shop-link' href='/{0}'><h2>{0}</h2><span class='cost'>{1}</span></a></li>"
    [table] = cards(f"<ul>{repeated(card, zip('ABCD', prices, strict=True))}</ul>")
    assert grid(table) == [["title", "price"], ["A", "£6"], ["B", "£7"], ["C", "£6"], ["D", "£7"]]


def test_values_that_say_what_they_are_name_their_column():
    homes = [
        ("Alder", "£325", "3 beds", "Leeds"),
        ("Birch", "£189", "1 bed", "York"),
        ("Cedar", "£540", "4 beds", "Hull"),
    ]
    [table] = cards(repeated("<div><h3>{}</h3><p>{}</p><p>{}</p><p>{}</p></div>", homes))
    assert table.headers == ("title", "price", "beds", "")


def test_of_two_sums_of_money_neither_is_taken_for_the_price():
    [table] = cards(repeated("<div><h3>{0}</h3><p class=rrp>£{1}0</p><p class=now>£{1}</p></div>"))
    assert table.headers == ("title", "", "")


def test_cards_in_slides_are_rows_and_the_slides_are_not():
    def card(n):
        facts = f"<div class='votes'>({n + 50})</div><div class='now'>£{n + 10}</div>"
        offer = f"<div><span class='off'>Save 1/3</span><span class='then'>Was £{n + 40}</span></div>"
        offer = [offer, offer, offer.replace("1/3", f"{n}0%")][n % 3]
        return f"<li><a itemprop='name' href='/{n}'>Lamp {n}</a>{facts}{offer}</li>"

    slides = "".join(f"<div class='slide'><ul>{''.join(map(card, range(n, n + 3)))}</ul></div>" for n in (0, 3, 6))
    [table] = cards(f"<div>{slides}</div>")
    assert table.column(0) == [f"Lamp {n}" for n in range(9)]


def test_cents_in_an_element_of_their_own_stay_in_a_cards_price():
    card = "<li><h3>{0}</h3><p><span class='whole'>{1}</span><span class='part'>,99</span> <i>zł /szt.</i></p></li>"
    [table] = cards(f"<ul>{repeated(card)}</ul>")
    assert table.column(1)[0] == "217,99 zł /szt."

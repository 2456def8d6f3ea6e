"""Signs, magnitudes, durations and calendars: each is read, or is a doubt that names it."""

import pytest

from searchos_nb.values import Column, Convention, Doubt, Unreadable, convention_of, read, read_all


def number(text, name, **options):
    return read(text, Column(name, "number"), **options).data


@pytest.mark.parametrize(
    ("text", "name", "language", "value"),
    [
        ("$(500)", "Q1", None, -500),
        ("$ (1,200)", "Q1", None, -1200),
        ("$(1.2) million", "Result", None, -1.2e6),
        ("($500)", "Q1", None, -500),
        ("(1,234)", "Variance", None, -1234),
        ("▼ 2.3%", "Change (%)", None, -2.3),
        ("2.3% ↓", "Growth", None, -2.3),
        ("▲ 2.3%", "Change (%)", None, 2.3),
        ("△340", "営業利益", None, -340),
        ("▲1,020", "Profit", "ja", -1020),
        ("fell to 3.2%", "Rate (%)", None, 3.2),
        ("fell 3.2%", "Decline (%)", None, 3.2),
        ("₹3.5 Cr", "Cost (INR)", None, 3.5e7),
        ("Rs 85 lakh", "Cost (INR)", None, 85e5),
        ("₹2 lakh crore", "Cost (INR)", None, 2e12),
        ("12,5 Mio. €", "Umsatz", None, 12.5e6),
        ("8,5 тыс.", "Население", None, 8500),
        ("2 miliony", "Value", None, 2e6),
        ("3 mil millones", "Value", "es", 3e9),
        ("3 mil.", "Value", "cs", 3e6),
        ("5 bin", "Value", "tr", 5000),
        ("1,2 Billionen", "Value", None, 1.2e12),
        ("1 Billion", "Value", "de", 1e12),
        ("1 billion", "Value", None, 1e9),
        ("3兆円", "Value", None, 3e12),
        ("5 लाख", "Value", None, 5e5),
        ("499 Kč", "Cena", "cs", 499),
        ("₴500", "Price", None, 500),
        ("75¢", "Price (USD)", None, 0.75),
        ("40 cents", "Price", None, 0.4),
        ("35p", "Price (GBP)", None, 0.35),
        ("£2.40", "Price (pence)", None, 240),
        ("75", "Price (cents)", None, 75),
        ("2 pairs from $34", "Price", None, 34),
        ("١٢٬٤٥٠", "Value", None, 12450),
        ("٣٫٥", "Value", None, 3.5),
        ("12 km, 650 m of climbing", "Distance (km)", None, 12),
        ("1 TB, 16 GB RAM", "RAM (GB)", None, 16),
        ("£250,000 3 bedrooms", "Price", None, 250000),
        ("2 bd 850 sq ft", "Area (sq ft)", None, 850),
        ("The price was $20", "Price", None, 20),
        ("3.2 t", "Sales", None, 3.2),
        ("5m 30s", "Duration (min)", None, 5.5),
        ("Ready in 20 min", "Total time", None, 20),
        ("1,299,-", "Price", None, 1299),
        ("4.5 (120 ratings)", "Rating", None, 4.5),
        ("8/10", "Rating 2023/24", None, 8),
        ("1,200 per year", "Number of visitors", None, 1200),
        ("450 nm", "Range (km)", None, 833.4),
        ("450 nm", "Wavelength (µm)", None, 0.45),
        ("2 m 200 cm", "Height (m)", None, 2),
        ("1 mi 1,609 m", "Length (m)", None, 1609),
        ("$5 12 oz", "Price", None, 5),
        ("$40 2019", "Price", None, 40),
        ("$25 10% off", "Price", None, 25),
        ("1.299,- €", "Price", None, 1299),
        ("$900/month", "Monthly rent", None, 900),
        ("4.5 (1,203 reviews)", "Rating", None, 4.5),
        ("$9.99 (was $20)", "Price", None, 9.99),
        ("RRP £40", "List price", None, 40),
        ("1h30m", "Time (min)", None, 90),
        ("7 1/4", "Width (in)", None, 7.25),
        ("PT5M", "Time (min)", None, 5),
        ("P0DT1H30M", "Getting ready (min)", None, 90),
        ("PT90S", "Minutes in all", None, 1.5),
        ("P1Y6M", "Term (months)", None, 18),
        ("1 hr", "Start to finish (min)", None, 60),
        ("1h30", "Minutos en total", None, 90),
        ("1h 5m", "Time (minutes)", None, 65),
        ("1 hr 20 mins", "Time (minutes)", None, 80),
        ("1 Std. 30 Min.", "Dauer (Minuten)", "de", 90),
        ("2 horas", "Duração (minutos)", None, 120),
        ("1 day 2 hours", "Time (hours)", None, 26),
        ("$58,000 per academic year", "Tuition", None, 58000),
        ("250 calories per serving", "Energy per portion (kcal)", None, 250),
        ("45 seats", "Number of seats", None, 45),
        ("about 45 people", "Capacity", None, 45),
        ("310 m deep", "Depth (m)", None, 310),
    ],
)
def test_what_stands_beside_a_figure_is_read(text, name, language, value):
    assert number(text, name, language=language) == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "name", "named"),
    [
        ("3.5 Cr", "Cost", "Cr"),
        ("5 dozen", "Eggs", "dozen"),
        ("$5 grand", "Price (USD)", "grand"),
        ("5 mil", "Value", "mil"),
        ("5 bill.", "Value", "bill"),
        ("5 bin", "Value", "bin"),
        ("12 furlongs", "Length (km)", "furlongs"),
        ("12bps", "Spread (%)", "bps"),
        ("Ksh 500", "Price (USD)", "Ksh"),
        ("₴500", "Price (USD)", "₴"),
        ("1080p", "Resolution", "pence"),
        ("(1,234)", "Q1", "negative"),
        ("▼ 1,234", "Staff", "trend"),
        ("△340", "Profit", "trend"),
        ("Revenue fell 3.2%", "Growth (%)", "fell"),
        ("430 m below sea level", "Elevation (m)", "below"),
        ("$500 DR", "Balance", "DR"),
        ("£2 10s 6d", "Price (GBP)", "in parts"),
        ("£2.10s.6d", "Price", "no sum of money"),
        ("12 oz", "Price", "no sum of money"),
        ("3 € 50", "Price", "in parts"),
        ("$19 99", "Price", "in parts"),
        ("3元5角", "Price", "in parts"),
        ("1 m 80", "Height (m)", "in parts"),
        ("11 st 4 lb", "Weight (kg)", "in parts"),
        ("2 m 50 cm", "Height (m)", "in parts"),
        ("1 kg 250 g", "Weight (g)", "in parts"),
        ("2 and a half hours", "Time (min)", "in parts"),
        ("None (2 on order)", "Copies", "remark"),
        ("Free (normally $25)", "Fee (USD)", "remark"),
        ("Back in 2 weeks", "Stock", "length of time"),
        ("2 yrs 6 mos", "Experience (years)", "in parts"),
        ("None since 2019", "Claims", "remark"),
        ("1m80", "Height (m)", "in parts"),
        ("11st 4lb", "Weight (kg)", "in parts"),
        ("11st", "Weight (kg)", "place in an order"),
        ("500 g x 2", "Weight (kg)", "in parts"),
        ("6 x 330 g", "Weight (kg)", "in parts"),
        ("20 min + 1 h", "Time (min)", "in parts"),
        ("1 hour and a half", "Time (min)", "in parts"),
        ("Base rate + 2%", "Rate (%)", "in parts"),
        ("$25/hr", "Annual salary", "per hour"),
        ("8/10", "Rating (out of 5)", "out of 10"),
        ("4.5 (1,203 reviews)", "Reviews", "several"),
        ("Ended (was $9.99)", "Price", "was"),
        ("20% off $50", "Price (USD)", "off"),
        ("Save $20", "Price", "Save"),
        ("Was: £30", "Price (GBP)", "Was"),
        ("PT1H", "Total time", "no unit"),
        ("250 per serving", "Calories", "per serving"),
        ("$5,324", "Revenue (USD m)", "magnitude"),
    ],
)
def test_what_is_not_understood_is_a_doubt_that_names_it(text, name, named):
    with pytest.raises(Doubt, match=named):
        number(text, name)


@pytest.mark.parametrize(("text", "name"), [("1,234/km²", "Population"), ("4 payments of $25", "Price")])
def test_a_rate_or_a_part_is_not_the_whole(text, name):
    with pytest.raises(Unreadable):
        number(text, name)


def test_a_doubt_carries_the_value_that_holds_if_the_word_changes_nothing():
    with pytest.raises(Doubt) as caught:
        read("4 personnes", Column("Feeds", "integer"))
    assert caught.value.otherwise == 4


def test_a_sentence_gives_no_figure_that_is_in_doubt():
    found = read_all("It cost 3.5 Cr, and has 40 rooms.", Column("Value", "number"))
    assert [reading.data for reading in found] == [40]


@pytest.mark.parametrize(
    ("name", "label", "around", "language", "value"),
    [
        ("Revenue (USD m)", "Net sales", "(In millions, except shares, which are in thousands)", None, 5324),
        ("Revenue (USD m)", "Net sales", "(amounts in millions, except per share data)", None, 5324),
        ("Revenue (USD m)", "Net sales", "$ in millions, except per share amounts", None, 5324),
        ("Revenue (USD m)", "Net sales", "(Dollars in thousands)", None, 5.324),
        ("Revenue (USD m)", "Revenue (USD)", "", None, 0.005324),
        ("Revenue", "Revenue (MM)", "", None, 5324e6),
        ("Revenue", "Revenue (m)", "", None, 5324e6),
        ("Revenue", "Revenue", "* Revenue in $m", None, 5324e6),
        ("Default", "max_locks_per_transaction", "", None, 5324),
    ],
)
def test_a_figure_under_its_label(name, label, around, language, value):
    assert number("$5,324", name, label=label, around=around, language=language) == pytest.approx(value)


def test_a_label_is_read_in_the_pages_language():
    assert number("12", "Receita", label="Receita (R$ mil)", language="pt") == 12_000


def test_a_name_from_a_program_is_still_a_rate_of_its_own_subject():
    with pytest.raises(Doubt, match="rate"):
        number("12", "Output", label="output_per_worker")


@pytest.mark.parametrize(
    ("text", "language", "named"),
    [
        ("16/06/2554", None, "calendar"),
        ("14 January 2545", None, "calendar"),
        ("令和元年7月27日", None, "calendar"),
        ("平成10年4月1日", None, "平成10年"),
        ("民國108年5月3日", None, "calendar"),
        ("Postponed (was 4 April 2024)", None, "given up"),
        ("1445 AH", None, "AH"),
        ("1402/05/03", "fa", "calendar"),
        ("05/09/25", None, "century"),
        ("01/02/2024", None, "either way"),
    ],
)
def test_a_date_that_needs_more_than_its_text_is_a_doubt(text, language, named):
    with pytest.raises(Doubt, match=named):
        read(text, Column("Opened", "date"), label="Opened in 2020", language=language)


@pytest.mark.parametrize("text", ["[email protected]", "[phone hidden]", "{{ product.price }}", "Loading…"])
def test_a_placeholder_is_no_text(text):
    with pytest.raises(Unreadable, match="no value"):
        read(text, Column("Contact"))


@pytest.mark.parametrize("text", ["Call us", "$9 $7", "under 50", "up to 50"])
def test_a_text_without_the_value_is_no_doubt(text):
    with pytest.raises(Unreadable) as caught:
        number(text, "Price")
    assert not isinstance(caught.value, Doubt)


def test_a_lone_separator_is_a_doubt_where_its_source_puts_it_in_doubt():
    unsure = Convention(decimal_in_doubt=True)
    with pytest.raises(Doubt, match="may group thousands"):
        number("1.234", "Value", convention=unsure)
    assert number("1.23", "Value", convention=unsure) == 1.23
    assert number("1.234", "Value", convention=Convention(decimal_comma=True, decimal_in_doubt=True)) == 1234


@pytest.mark.parametrize(
    ("label", "around", "millions"),
    [
        ("Year Ended December 31, > 2014", "CONSOLIDATED STATEMENTS OF CASH FLOWS (in thousands)", 1091.63),
        ("2016", "(In thousands, except per share amounts)", 1091.63),
    ],
)
def test_a_statements_magnitude_holds_under_its_usual_headers(label, around, millions):
    assert number("1,091,630", "Cash flow (USD m)", label=label, around=around) == millions


def test_a_contracts_date_keeps_its_day():
    assert read("this 31st day of March, 2000", Column("Dated", "date")).data == "2000-03-31"


@pytest.mark.parametrize(
    ("text", "label", "value"),
    [
        ("Pack of 6 £11.25", "", 11.25),
        ("4 €", "", 4),
        ("19€99", "", 19.99),
        ("€,75", "", 0.75),
        ("45c", "", 0.45),
        ("১২,৩৪৫", "", 12345),
        ("١٢،٤٥٠", "", 12450),
        ("１，２３４", "", 1234),
        ("١٫٢٣٤", "", 1.234),
        ("7 × 10⁺²", "", 700),
        ("12.5", "Price (INR Crs.)", 12.5e7),
        ("12.5", "Price (in Cr.)", 12.5e7),
        ("12.5", "Price (Lacs)", 12.5e5),
    ],
)
def test_a_price_is_read_however_its_sign_and_digits_are_set(text, label, value):
    assert number(text, "Price", label=label) == value


@pytest.mark.parametrize("text", ["2 for £5", "6 x £2.00", "Any 3 for 90p"])
def test_a_price_for_several_is_not_the_price(text):
    with pytest.raises(Unreadable, match="for several"):
        number(text, "Price")


@pytest.mark.parametrize("text", ["14 stycznia 2002", "14 tháng 1 năm 2002", "2002. január 14."])
def test_a_date_with_an_unknown_month_is_not_cut_down_to_its_year(text):
    with pytest.raises(Doubt, match="a day and a month"):
        read(text, Column("Opened", "date"), language="en")
    assert read(text, Column("Year", "integer"), language="en").data == 2002


@pytest.mark.parametrize(
    ("text", "language"),
    [("14 जनवरी 2002", "hi"), ("14 ม.ค. 2002", "th"), ("14 มกราคม ค.ศ. 2002", "th"), ("2002. január 14.", "hu")],
)
def test_months_are_read_in_the_script_and_order_of_the_page(text, language):
    assert read(text, Column("Opened", "date"), language=language).data == "2002-01-14"


@pytest.mark.parametrize("label", ["Price (US cents/lb)", "Price p", "Price (USc)", "Price (Cr)"])
def test_a_scale_in_a_label_that_was_not_applied_is_a_doubt(label):
    with pytest.raises(Doubt, match="in its label"):
        number("35", "Price (USD)", label=label)


@pytest.mark.parametrize("line", ["(Rs. in Lakhs)", "Amount in Rs. lakh", "Rs. Lacs"])
def test_the_point_of_rupees_ends_no_statement(line):
    assert number("12.5", "Budget (INR)", label="Budget", around=line) == 12.5e5


@pytest.mark.parametrize(
    ("text", "name", "others"),
    [
        ("0.50-", "Level", ["0.10-0.49", "0.05"]),
        ("0.50-", "Level", ["0.00-", "0.10-"]),
        ("0.50-", "Level", []),
        ("0.50–", "Level", []),
        ("0.50 -", "Level", []),
        ("5.00-", "Margin", ["1.00% to 4.99%"]),
        ("$500-", "Revenue", ["$100 - $499"]),
        ("500-", "Revenue", ["<500"]),
        ("$500-", "Band", []),
        ("9.99-", "Price", ["4.50"]),
        ("¥1,000-", "Fee", []),
    ],
)
def test_a_dash_that_may_open_a_range_is_a_doubt(text, name, others):
    with pytest.raises(Doubt, match="open range"):
        number(text, name, convention=convention_of([text, *others]))


@pytest.mark.parametrize(
    ("text", "name", "others", "value"),
    [
        ("240-", "Balance", ["310"], -240),
        ("240-", "Amount (EUR)", [], -240),
        ("3.10-", "Line", ["4.80", "1.70-"], -3.1),
        ("$3.10-", "Q1", [], -3.1),
        ("0.50-", "Price change", [], -0.5),
    ],
)
def test_a_hyphen_after_a_figure_in_accounts_is_a_minus(text, name, others, value):
    assert number(text, name, convention=convention_of([text, *others])) == value


@pytest.mark.parametrize(("text", "language"), [("12,5 B", "tr"), ("Rp 5 M", "id")])
def test_a_letter_that_the_language_uses_for_another_magnitude_is_a_doubt(text, language):
    with pytest.raises(Doubt, match="another magnitude"):
        number(text, "Value", language=language)
    assert number("5 M€", "Value", language="fr") == 5e6


def test_a_count_beside_stars_is_no_rating():
    with pytest.raises(Doubt, match="count the ratings"):
        number("★★★☆☆ (86)", "Rating")
    assert (number("★★★☆☆ (86)", "Reviews"), number("★★★☆☆ 3.2", "Rating")) == (86, 3.2)
    assert number("★★★☆☆ 64%", "Score (%)") == 64


def test_a_markdown_footnote_is_no_part_of_a_figure():
    assert number("86[^2]", "Staff") == 86

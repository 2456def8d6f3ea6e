"""The judge's value is the value. Code checks its quote, and says where it would read that otherwise."""

import pytest

from searchos_nb.extract.answers import AnswerRefused, CellAnswer, find_quote, to_claim
from searchos_nb.extract.lines import Lines
from searchos_nb.pages import parse
from searchos_nb.values import Column

NUMBER = Column("Figure", "number")
REVENUE = Column("Revenue 2025 (million EUR)", "number")
TABLE = """<table><tr><th>Name<th>Length (km)<th>Depth (m)<th>Map</tr>
<tr><td>Lake Garda<td>52<td>346<td><a href='/garda.pdf'>PDF</a></tr>
<tr><td>Lake Orta<td>13<td>52<td><a href='/orta.pdf'>PDF</a> <a href='/orta.png'>Image</a></tr></table>"""


def answered(body, column, words, value="", reason="", on=None):
    """The claim, with its quote. `on` picks the line, where the words stand on several or on none."""
    page = parse(f"<html lang='en'><title>A page</title>{body}".encode(), "https://example.org/a", "text/html")
    lines = Lines(page)
    number = next(n for n, line in enumerate(lines.all) if (on or words) in lines.text(line))
    claim = to_claim(CellAnswer(words, value, reason), column, lines, find_quote(lines, number, words))
    return claim, page.text[slice(*claim.quote)]


@pytest.mark.parametrize(
    ("text", "column", "words", "value", "expected"),
    [
        ("Revenue fell 3.2% in the year.", Column("Growth (%)", "number"), "3.2%", "-3.2", -3.2),
        ("It lies 430 m below sea level.", Column("Elevation (m)", "number"), "430 m", "-430", -430),
        ("It has 7,191,685 people.", Column("Density", "number"), "7,191,685", "17.7", 17.7),
        ("Net income was $50.5 million.", Column("Margin (%)", "number"), "$50.5 million", "12.4", 12.4),
        ("The module Data Classes is new.", Column("Module"), "Data Classes", "dataclasses", "dataclasses"),
        ("Filed under Data.", Column("Area"), "Data", "data", "data"),
        ("It costs $58,000 per academic year.", Column("Tuition (USD)", "number"), "$58,000", "58000", 58000),
        ("250 calories per serving", Column("Calories", "integer"), "250 calories", "250", 250),
        ("The default of max_files_per_process is 1000.", Column("Default", "integer"), "1000", "1000", 1000),
        (
            "Revenue was $5 million, it said in February 2024.",
            Column("Revenue 2023", "number"),
            "$5 million",
            "5000000",
            5e6,
        ),
        ("Filed 05/09/25", Column("Filed", "date"), "05/09/25", "2025-05-09", "2025-05-09"),
        ("Preparation PT5M", Column("Time (min)", "number"), "PT5M", "5", 5),
        ("It renews monthly.", Column("Term (months)", "integer"), "monthly", "1", 1),
        ("It takes 1 hr in all.", Column("Minutes", "number"), "1 hr", "60", 60),
        ("It is 900 ft deep.", Column("Depth (m)", "number"), "900 ft", "274", 274),
    ],
)
def test_the_judges_value_is_never_replaced_or_refused(text, column, words, value, expected):
    claim, quote = answered(f"<p>{text}</p>", column, words, value, "It follows.")
    assert claim.value == expected
    assert words in quote


@pytest.mark.parametrize(("value", "doubted"), [("4", False), ("", True)])
def test_a_word_that_code_does_not_know_is_settled_by_the_judges_own_value(value, doubted):
    claim, _ = answered("<p>Genug für 4 Leckermäuler.</p>", Column("Serves", "integer"), "4 Leckermäuler", value)
    assert (claim.value, bool(claim.doubt)) == (4, doubted)


def test_a_sign_that_code_does_not_see_is_inferred_and_doubted():
    claim, _ = answered("<p>It lost 3.2% of it.</p>", Column("Change (%)", "number"), "3.2%", "-3.2", "It lost.")
    assert (claim.method, claim.reason, claim.doubt) == ("inferred", "It lost.", "code reads the quote as 3.2")


def test_a_value_that_code_reads_too_is_not_doubted():
    claim, _ = answered("<p>It is 143 metres deep.</p>", Column("Depth (m)", "number"), "143 metres", "143")
    assert (claim.method, claim.doubt) == ("verbatim", "")


@pytest.mark.parametrize(
    ("heading", "doubt"),
    [
        ("Results 2025 (in thousands of EUR)", "code reads the quote as 1.5"),
        ("2024 (million EUR)", "another period"),
        ("2025 (million USD)", "another currency"),
    ],
)
def test_a_scale_period_or_currency_that_differs_is_a_doubt(heading, doubt):
    table = "<table><tr><th>Company<th>Revenue<th>Staff<tr><td>Alder<td>1500<td>3<tr><td>Birch<td>900<td>4</table>"
    claim, _ = answered(f"<h2>{heading}</h2>{table}", REVENUE, "1500", "1500")
    assert claim.value == 1500
    assert doubt in claim.doubt


@pytest.mark.parametrize("words", ["Lyon, France", "Lyon 3"])
def test_a_comma_or_a_stray_digit_is_no_grounds(words):
    with pytest.raises(AnswerRefused, match="cannot give 48,213"):
        answered(f"<p>Its seat is in {words}.</p>", Column("Employees", "integer"), words, "48213", "It is large.")


def test_a_small_figure_that_is_not_in_its_quote_is_doubted():
    claim, _ = answered("<p>It borders Mali, Niger and Chad.</p>", NUMBER, "Mali, Niger and Chad", "7", "Counted.")
    assert claim.doubt == "code cannot read it in the quote"


@pytest.mark.parametrize(
    ("text", "words", "metres"),
    [("900 ft", "900", 274.32), ("−28 m", "28", -28), ("1.2 thousand m", "1.2", 1200), ("1\u00a0200 m", "200", 1200)],
)
def test_with_no_value_code_reads_the_whole_figure(text, words, metres):
    claim, _ = answered(f"<p>The bottom lies at {text} or so.</p>", Column("Depth (m)", "number"), words)
    assert claim.value == pytest.approx(metres)


@pytest.mark.parametrize(
    ("words", "on", "value", "quote"),
    [
        ("52", "Lake Orta", "52", "Lake Orta | 13 | 52 | PDF Image"),
        ("Lake Orta | 13 | 52", "Lake Orta", "52", "Lake Orta | 13 | 52 | PDF Image"),
        (
            "346 | [PDF] ⏎ Lake Orta",
            "Lake Garda",
            "346",
            "Lake Garda | 52 | 346 | PDF\nLake Orta | 13 | 52 | PDF Image",
        ),
    ],
)
def test_a_cell_a_row_and_several_rows_can_be_quoted(words, on, value, quote):
    claim, quoted = answered(TABLE, Column("Depth (m)", "number"), words, value, on=on)
    assert (claim.value, claim.doubt, quoted) == (float(value), "", quote)


def test_a_header_can_be_quoted():
    assert answered(TABLE, Column("Measure"), "Length (km)")[0].value == "Length (km)"


@pytest.mark.parametrize(
    ("words", "value", "address"),
    [("Image", "", "/orta.png"), ("[PDF](/orta.pdf)", "", "/orta.pdf"), ("Lake Orta", "https://example.org/a", "/a")],
)
def test_an_address_is_a_link_on_the_line_or_the_pages_own(words, value, address):
    claim, _ = answered(TABLE, Column("Map", "url"), words, value, on="Lake Orta")
    assert claim.value == f"https://example.org{address}"


@pytest.mark.parametrize(
    ("column", "words", "value", "cause"),
    [
        (NUMBER, "143 m", "143", "not on that line, which reads 'Lake Orta | 13"),
        (NUMBER, "Lake Orta", "", "Give the value and why"),
        (Column("Depth", "number", maximum=10), "13", "13", "above the maximum"),
        (Column("Map", "url"), "PDF", "https://example.org/garda.pdf", "no link on that line"),
    ],
)
def test_a_refusal_gives_its_cause(column, words, value, cause):
    with pytest.raises(AnswerRefused) as refusal:
        answered(TABLE, column, words, value, on="Lake Orta")
    assert cause in str(refusal.value)

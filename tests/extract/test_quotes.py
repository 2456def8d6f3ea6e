"""A model's quote is held to what the page says around it."""

import pytest

from searchos_nb.extract.model.quotes import to_claim
from searchos_nb.extract.model.replies import Quote
from searchos_nb.pages import parse
from searchos_nb.values import Column

REVENUE = Column("Revenue 2025 (million EUR)", "number")


def quoted(heading):
    text = f"# {heading}\n\n| Company | Revenue | Staff |\n|-|-|-|\n| Alder | 1500 | 3 |\n| Birch | 900 | 4 |\n"
    page = parse(text.encode(), "file:///report.md", "")
    quote = Quote(column=REVENUE.name, part="T1", raw="1500", value="1500")
    return to_claim(quote, REVENUE, page, page.tables[0], "Alder")


def test_the_pages_scale_outranks_the_models_figure():
    assert quoted("Results 2025 (in thousands of EUR)").value == 1.5


@pytest.mark.parametrize(("heading", "reason"), [("2024 (million EUR)", "period"), ("2025 (million USD)", "currency")])
def test_a_refused_figure_does_not_come_back_as_inferred(heading, reason):
    with pytest.raises(ValueError, match=f"another {reason}"):
        quoted(heading)

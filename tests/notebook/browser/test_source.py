"""A cell's stored page, beside the table."""

import pytest
from playwright.sync_api import expect
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, Table

from tests.support import lakes
from tests.support.files import RULED, pdf_of

pytestmark = pytest.mark.browser

DEPTH = "Depth (m)"


def research(lab, folder, rows=("Lake Thun", "Lake Como")):
    lab.run(
        f"s = searchos.research('Lakes', ['Lake', {DEPTH!r}], rows={list(rows)}, sources=[{str(folder)!r}]).wait()\ns"
    )


@pytest.fixture
def pages(tmp_path_factory):
    return tmp_path_factory.mktemp("pages")


def test_a_page_opens_at_its_quote_follows_the_selection_and_is_searched(lab, bench, pages):
    prose = "".join(f"<p>Paragraph {n} is on something else.</p>" for n in range(600))
    rows = "".join(f"<tr><td>{name}</td><td>{depth}</td></tr>" for name, (_, depth, _) in lakes.LAKES.items())
    table = f"<table><tr><th>Lake</th><th>{DEPTH}</th></tr>{rows}</table>"
    active = "<script>window.hacked = 1</script><img src='http://localhost:9/a.png'><p>&lt;img src=x&gt;</p>"
    (pages / "lakes.html").write_text(lakes.page("Lakes", prose + table + active))
    research(lab, pages)
    bench.cell("Lake Thun", DEPTH).click()
    bench.press("Show in page")
    value = bench.source.locator("td .value")
    expect(value).to_have_text("217")
    expect(value).to_be_in_viewport()
    expect(bench.source.locator("th")).to_have_text(["Lake", DEPTH])
    expect(bench.source).to_contain_text("<img src=x>")
    expect(bench.source).not_to_contain_text("Paragraph 12 ")
    assert lab.page.evaluate("window.hacked") is None

    bench.cell("Lake Como", DEPTH).click()
    expect(value).to_have_text("425")
    bench.source.get_by_label("Search the page").fill("paragraph 12")
    expect(bench.source.get_by_role("status")).to_have_text("1 of 11")
    lab.page.keyboard.press("Enter")
    expect(bench.source.locator("p:has(.current)")).to_contain_text("Paragraph 120 ")
    expect(bench.source.locator(".current")).to_be_in_viewport()
    lab.page.keyboard.press("Escape")
    expect(bench.details.locator("mark")).to_have_text("425")


def test_a_pdf_shows_its_page_with_the_value_boxed(lab, bench, pages):
    lines = [["Lake", DEPTH], *([name, str(depth)] for name, (_, depth, _) in lakes.LAKES.items())]
    cover = Paragraph("A survey of lakes", getSampleStyleSheet()["Title"])
    table = Table(lines, style=RULED)
    (pages / "survey.pdf").write_bytes(pdf_of(cover, PageBreak(), table))
    research(lab, pages)
    tops = []
    for name in ("Lake Como", "Lake Thun"):
        bench.cell(name, DEPTH).click()
        if not tops:
            bench.press("Show in page")
        expect(bench.source.get_by_label("Page", exact=True)).to_contain_text(str(lakes.LAKES[name][1]))
        expect(bench.source.locator(".box.value")).to_be_in_viewport()
        tops.append(bench.source.locator(".box.value").evaluate("box => parseFloat(box.style.top)"))
    assert 1.5 < tops[1] - tops[0] < 2.5  # a row of 18 points, as a percentage of the page
    expect(bench.source.get_by_role("img", name="Page 2")).to_be_visible()
    bench.press("Previous page")
    expect(bench.source).to_contain_text("Page 1 of 2")
    expect(bench.source.locator(".box")).to_have_count(0)
    bench.press("Show its text")
    expect(bench.source.locator("td .value")).to_have_text("217")


def test_pointing_sets_a_value_and_then_the_column_after_a_preview(lab, bench, pages):
    rows = "<tr><td>Lake Thun</td><td>217</td><td>135</td></tr><tr><td>Lake Como</td><td>425</td><td>154</td></tr>"
    table = f"<table><tr><th>Lake</th><th>{DEPTH}</th><th>Typical (m)</th></tr>{rows}</table>"
    (pages / "lakes.html").write_text(lakes.page("Lakes", f"<p>🌊🌊 Divers reached 9876</p>{table}"))
    research(lab, pages)
    bench.cell("Lake Thun", DEPTH).click()
    bench.press("Show in page")
    bench.source.get_by_role("cell", name="135").click()
    bench.press("Use as the value")
    bench.expect("Lake Thun", DEPTH, "found", "135")
    expect(bench.source.locator("td .value")).to_have_text("135")
    bench.press("Preview")
    expect(bench.source.locator(".changes td")).to_have_text(["Lake Como", "425", "154"])
    bench.expect("Lake Como", DEPTH, "found", "425")
    bench.press("Apply")
    bench.expect("Lake Como", DEPTH, "found", "154")
    bench.press("Undo")
    bench.expect("Lake Como", DEPTH, "found", "425")

    words = bench.source.get_by_text("Divers reached")
    words.dblclick(position={"x": words.bounding_box()["width"] - 10, "y": 6})
    expect(bench.source.locator(".words")).to_have_text("“9876”")
    lab.page.keyboard.press("Enter")
    expect(bench.source.locator("p .value")).to_have_text("9876")

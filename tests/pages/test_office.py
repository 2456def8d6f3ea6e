import docx
import pptx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from lxml import etree

from tests.support.documents import grid, read
from tests.support.files import saved

HEADER = ["Lake", "Country", "Depth"]
UPPER = [["Garda", "Italy", "346"], ["Bled", "Slovenia", "30"]]
LOWER = [["Ness", "Scotland", "227"], ["Annecy", "France", "82"]]


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def sym(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def font(name):
    return f'<w:rFonts w:ascii="{name}" w:hAnsi="{name}"/>'


def mark(kind, form=""):
    data = f"<w:ffData>{form}</w:ffData>" if form else ""
    return f'<w:r><w:fldChar w:fldCharType="{kind}">{data}</w:fldChar></w:r>'


def code(text):
    return f"<w:r><w:instrText>{text}</w:instrText></w:r>"


def field(instruction, result=None, form=""):
    return mark("begin", form) + instruction + ("" if result is None else mark("separate") + result) + mark("end")


def equation(content):
    return f"<m:oMath>{content}</m:oMath>"


def math(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


def word_text(*paragraphs, file=None):
    file = file or docx.Document()
    for content in paragraphs:
        file.element.body.sectPr.addprevious(parse_xml(f"<w:p {nsdecls('w', 'm')}>{content}</w:p>"))
    return read(saved(file), "a.docx").text


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (sym("Symbol", "F02D") + run("4.2"), "−4.2"),
        (run("7 ") + sym("Symbol", "006D") + run("m"), "7 µm"),
        (run("7 k") + run("W", font("Symbol")), "7 kΩ"),
        (run("\uf0b3 18", font("Symbol")), "≥ 18"),
        (run("7 μ", font("Symbol")), "7 μ"),
        (run("7 mm", font("Segoe UI Symbol")), "7 mm"),
        (run("7 mm", '<w:rFonts w:cs="Symbol" w:eastAsia="Symbol"/>'), "7 mm"),
        (run("7 mm", '<w:rFonts w:ascii="Symbol" w:asciiTheme="minorHAnsi"/>'), "7 mm"),
        (run("10") + run("-3", font("Symbol") + '<w:vertAlign w:val="superscript"/>'), "10⁻³"),
        (sym("Calibri", "2212") + run("4"), "−4"),
        (sym("Wingdings", "F0FC") + sym("Wingdings 2", "F0A3") + run("û", font("Wingdings")), "✓☐✗"),
        (sym("Wingdings", "F028") + run(" 555 0100"), "555 0100"),
        (sym("Wingdings", "F051") + run(" Airport"), "Airport"),
        (sym("Wingdings 3", "F0C8") + run(" 4.2"), "\ufffd 4.2"),
        (run("Mass (") + sym("Lab Signs", "F021") + run("g)"), "Mass (\ufffdg)"),
        (run("\uf02d4", font("Arial")), "\ufffd4"),
        (sym("Symbol", "none") + run("4"), "\ufffd4"),
        (field(code('SYMBOL 45 \\f "Symbol" \\s 10')) + run("4"), "−4"),
        (run("7 ") + equation(math("μ")) + run("g"), "7 μg"),
        (run("7") + equation(f"<m:f><m:num>{math(1)}</m:num><m:den>{math(2)}</m:den></m:f>"), "7\ufffd"),
        (f"<w:r><w:ruby><w:rt>{run('びわ')}</w:rt><w:rubyBase>{run('琵琶')}</w:rubyBase></w:ruby></w:r>", "琵琶"),
    ],
)
def test_a_docx_gives_the_characters_that_word_draws(content, text):
    assert word_text(content) == text


@pytest.mark.parametrize(
    ("paragraph_style", "properties", "is_shown"),
    [
        ("", '<w:rStyle w:val="Aside"/>', False),
        ("", '<w:rStyle w:val="Derived"/>', False),
        ("", '<w:rStyle w:val="Struck"/>', False),
        ("Guidance", "", False),
        ("", '<w:rStyle w:val="Aside"/><w:vanish w:val="0"/>', True),
        ("Guidance", '<w:rStyle w:val="Aside"/>', True),
        ("", '<w:rStyle w:val="Circle"/>', True),
        ("Missing", "", True),
    ],
)
def test_a_style_hides_text(paragraph_style, properties, is_shown):
    file = docx.Document()
    add = file.styles.add_style
    add("Guidance", WD_STYLE_TYPE.PARAGRAPH).font.hidden = True
    add("Aside", WD_STYLE_TYPE.CHARACTER).font.hidden = True
    add("Struck", WD_STYLE_TYPE.CHARACTER).font.strike = True
    add("Derived", WD_STYLE_TYPE.CHARACTER).base_style = file.styles["Aside"]
    circle = add("Circle", WD_STYLE_TYPE.CHARACTER)
    circle.base_style = circle
    content = f'<w:pPr><w:pStyle w:val="{paragraph_style}"/></w:pPr>' + run("draft", properties)
    assert ("draft" in word_text(run("Lakes"), content, file=file)) == is_shown


BOX = '<w:checkBox><w:default w:val="{}"/>{}</w:checkBox>'
LIST = '<w:ddList>{}<w:listEntry w:val="Fresh"/><w:listEntry w:val="Salt"/></w:ddList>'


@pytest.mark.parametrize(
    ("paragraphs", "text"),
    [
        ([field(code("IF ") + field(code("REF a"), run("9")) + code("= 9"), run("346"))], "346"),
        ([field(code("HYPERLINK"), run("Page ") + field(code("PAGEREF a"), run("3")))], "Page 3"),
        ([mark("begin") + code("TOC") + mark("separate") + run("One"), run("Two") + mark("end")], "One\nTwo"),
        ([mark("begin") + code("PAGE"), field(code("REF a"), run("One")), run("Two")], "One\nTwo"),
        ([mark("end") + run("One")], "One"),
        ([field(code("FORMCHECKBOX"), form=BOX.format(0, "<w:checked/>"))], "☑"),
        ([field(code("FORMCHECKBOX"), "", BOX.format(1, ""))], "☑"),
        ([field(code("FORMCHECKBOX"), form=BOX.format(1, '<w:checked w:val="0"/>'))], "☐"),
        ([field(code("FORMDROPDOWN"), form=LIST.format('<w:result w:val="1"/>'))], "Salt"),
        ([field(code("FORMDROPDOWN"), form=LIST.format(""))], "Fresh"),
        ([field(code("FORMDROPDOWN"), run("Fresh"), LIST.format(""))], "Fresh"),
        ([run("Water:") + field(code("FORMDROPDOWN"), form=LIST.format('<w:result w:val="5"/>'))], "Water:"),
        ([run("Water:") + field(code("FORMDROPDOWN"), form=LIST.format('<w:listEntry w:val="Pick one"/>'))], "Water:"),
        ([field(code("FORMTEXT"), run("346"), "<w:textInput/>")], "346"),
    ],
)
def test_a_field_gives_only_its_result(paragraphs, text):
    assert word_text(*paragraphs) == text


def fill(table, rows):
    for number, row in enumerate(rows):
        for column, text in enumerate(row):
            table.cell(number, column).text = text


def word_tables(upper, between, lower):
    file = docx.Document()
    fill(file.add_table(len(upper), len(upper[0])), upper)
    file.add_paragraph(between)
    file.add_page_break()
    fill(file.add_table(len(lower), len(lower[0])), lower)
    return read(saved(file), "a.docx")


@pytest.mark.parametrize("lower", [LOWER, LOWER[:1], [["Ness", "", "1,227.5"], ["Annecy", "France", "n/a"]]])
def test_a_split_table_is_one_table(lower):
    document = word_tables([HEADER, *UPPER], "Table 1 (continued)", lower)
    assert grid(document.tables[0]) == [HEADER, *UPPER, *lower]
    assert not document.shortfalls


@pytest.mark.parametrize(
    "lower",
    [
        [HEADER, *LOWER],
        [["River", "Source", "Length"], *LOWER],
        [["River", "Source", "2020"], *LOWER],
        [["River", "Source", "2020 length"], *LOWER],
        [["Ness", "Scotland", "12%"], ["Annecy", "France", "8%"]],
        [["Ness", "227", "Scotland"], ["Annecy", "82", "France"]],
        [["Ness", "227"], ["Annecy", "82"]],
    ],
)
def test_another_table_stays_apart(lower):
    document = word_tables([HEADER, *UPPER], "", lower)
    assert grid(document.tables[0]) == [HEADER, *UPPER]
    assert not document.shortfalls


def test_two_forms_stay_apart():
    document = word_tables([["Lake", "Garda"], ["Depth", "346"], ["Area", "370"]], "", [["Boats", "4"], ["Piers", "2"]])
    assert not any("Garda" in table.headers and len(table.rows) > 2 for table in document.tables)
    assert not document.shortfalls


def test_rows_that_may_be_another_table_are_a_shortfall():
    assert not word_tables([HEADER, *UPPER], "Reservoirs", LOWER).shortfalls
    assert not word_tables([HEADER, *UPPER], "", [["Total", "", "376"]]).shortfalls
    document = word_tables([HEADER, *UPPER], "", LOWER)
    assert grid(document.tables[0]) == [HEADER, *UPPER]
    assert "'Ness' seems to have no header" in document.shortfalls[0]


def deck(*slides):
    file = pptx.Presentation()
    for title, rows in slides:
        slide = file.slides.add_slide(file.slide_layouts[5])
        slide.shapes.title.text = title
        fill(slide.shapes.add_table(len(rows), len(rows[0]), 0, 2_000_000, 6_000_000, 2_000_000).table, rows)
    return file


@pytest.mark.parametrize("title", ["Lakes (cont.)", "Lakes", "Lakes (2/2)", ""])
def test_a_table_keeps_its_header_on_the_next_slides(title):
    document = read(saved(deck(("Lakes", [HEADER, *UPPER]), (title, LOWER[:1]), (title, LOWER[1:]))), "a.pptx")
    assert list(map(grid, document.tables)) == [[HEADER, *UPPER], [HEADER, LOWER[0]], [HEADER, LOWER[1]]]
    assert [document.page_number(table.rows[0].span.start) for table in document.tables] == [1, 2, 3]


def test_a_continued_table_keeps_its_scale():
    document = read(saved(deck(("Lakes (in thousands)", [HEADER, *UPPER]), ("Continued", LOWER))), "a.pptx")
    assert document.tables[-1].caption == "Lakes (in thousands)"


def test_rows_without_a_header_under_another_title_are_another_table():
    document = read(saved(deck(("Lakes", [HEADER, *UPPER]), ("Reservoirs", LOWER))), "a.pptx")
    assert [list(table.headers) for table in document.tables].count(HEADER) == 1
    assert not document.shortfalls


@pytest.mark.parametrize(("script", "typed", "text"), [("latin", "7 m", "7 µ"), ("sym", "7 \uf06dm", "7 µm")])
def test_a_slide_gives_the_characters_of_a_symbol_font(script, typed, text):
    file = deck(("Lakes", [HEADER, ["Garda", "Italy", typed]]))
    look = file.slides[0].shapes[1].table.cell(1, 2).text_frame.paragraphs[0].runs[0].font._element
    etree.SubElement(look, etree.QName(look.nsmap["a"], script), typeface="Symbol")
    assert grid(read(saved(file), "a.pptx").tables[0])[1][2] == text
